package notelith

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	patience     = 30 * time.Second
)

// A retrier paces the attempts of one call.
type retrier struct {
	channel        *channel
	never, forever bool

	// These describe the present run of failures.
	since time.Time
	pause time.Duration
}

// after waits and returns nil if the failure is worth another attempt. Otherwise it returns the
// error to report.
func (r *retrier) after(ctx context.Context, failure error) error {
	e, ours := failure.(*Error)
	if r.never || !ours || e.Code != codes.Unavailable && e.Reason != "OVERLOADED" {
		return failure
	}
	if !r.failing() {
		r.since = time.Now()
	}
	r.pause = min(max(2*r.pause, firstPause), longestPause)
	pause := r.pause/2 + rand.N(r.pause/2)
	// The failure tells the caller more than a deadline that passes during the pause would.
	if deadline, has := ctx.Deadline(); has && time.Until(deadline) <= pause {
		return failure
	}
	if !r.forever && time.Since(r.since)+pause > patience {
		return failure
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return fromContext(ctx)
	case <-r.channel.closed:
		return closedError()
	}
}

func (r *retrier) failing() bool { return r.pause != 0 }

// succeeded ends a run of failures.
func (r *retrier) succeeded() { r.pause = 0 }
