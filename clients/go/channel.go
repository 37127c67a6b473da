package notelith

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A channel is what generated clients call through: a ring of connections, and all that the client
// adds to a call.
type channel struct {
	nodes []node
	// turn counts moves round the ring. It never wraps, so a late failure cannot cause a second move.
	turn     atomic.Uint64
	revision atomic.Uint64

	headers     map[string]string
	source      string
	consistency Consistency
	timeout     time.Duration

	closed chan struct{}
	close  func() error
}

type node struct {
	name string
	conn *grpc.ClientConn
	// reads is nil if small reads are plain calls.
	reads *gatherer
}

func newChannel(config Config) (*channel, error) {
	if c := config.Consistency; c != ReadYourWrites && c != Fastest && c != Newest {
		return nil, invalid("consistency", "the consistency %q is neither %q nor %q", c, Fastest, Newest)
	}
	gathers, err := config.gathers()
	if err != nil {
		return nil, err
	}
	addresses, err := config.addresses()
	if err != nil {
		return nil, err
	}
	token, err := config.token(addresses)
	if err != nil {
		return nil, err
	}
	options, err := config.dialOptions()
	if err != nil {
		return nil, err
	}
	ch := &channel{
		headers:     map[string]string{},
		source:      config.Source,
		consistency: config.Consistency,
		timeout:     cmp.Or(config.Timeout, defaultTimeout),
		closed:      make(chan struct{}),
	}
	if token != "" {
		ch.headers["authorization"] = "Bearer " + token
	}
	if config.Actor != "" {
		ch.headers["notelith-actor"] = url.PathEscape(config.Actor)
	}
	ch.close = sync.OnceValue(func() (err error) {
		close(ch.closed)
		for _, node := range ch.nodes {
			err = errors.Join(err, node.conn.Close())
		}
		return err
	})
	for _, address := range addresses {
		conn, err := grpc.NewClient(address.target, options...)
		if err != nil {
			ch.close()
			return nil, invalid("address", "cannot use the address %q: %w", address.name, err)
		}
		next := node{name: address.name, conn: conn}
		if gathers {
			next.reads = &gatherer{channel: ch, conn: conn}
		}
		ch.nodes = append(ch.nodes, next)
	}
	return ch, nil
}

func (ch *channel) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if _, has := ctx.Deadline(); !has && ch.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, ch.timeout)
		defer cancel()
	}
	request = withDefaults(request, ch.source)
	retry := retrier{channel: ch}
	for {
		turn := ch.turn.Load()
		err := ch.attempt(ctx, ch.node(turn), method, request, reply, options)
		if err == nil {
			ch.noteRevision(reply)
			return nil
		}
		retry.never = !repeatable(method)
		if err := retry.after(ctx, ch.failure(ctx, turn, request, err)); err != nil {
			return err
		}
	}
}

// attempt gathers a small read with others if it can, and else makes a plain call.
func (ch *channel) attempt(ctx context.Context, to node, method string, request, reply any, options []grpc.CallOption) error {
	if name := smallReads[method]; name != "" && to.reads != nil && isOrdinary(ctx, options) {
		if err := to.reads.invoke(ctx, name, request, reply); err != errNotGathered {
			return err
		}
	}
	return to.conn.Invoke(ch.withHeaders(ctx), method, request, reply, options...)
}

// isOrdinary says that a call has no headers or options of its own, which a batch could not carry.
func isOrdinary(ctx context.Context, options []grpc.CallOption) bool {
	for _, option := range options {
		// Generated clients add this one to every call.
		if _, static := option.(grpc.StaticMethodCallOption); !static {
			return false
		}
	}
	headers, _ := metadata.FromOutgoingContext(ctx)
	return len(headers) == 0
}

func (ch *channel) node(turn uint64) node { return ch.nodes[turn%uint64(len(ch.nodes))] }

// withHeaders adds the client's headers, except those that the caller has put in the context.
func (ch *channel) withHeaders(ctx context.Context) context.Context {
	headers, has := metadata.FromOutgoingContext(ctx)
	if !has {
		headers = metadata.MD{}
	}
	offer := func(key, value string) {
		if len(headers[key]) == 0 {
			headers[key] = []string{value}
		}
	}
	for key, value := range ch.headers {
		offer(key, value)
	}
	offer("notelith-consistency", ch.wantedConsistency())
	return metadata.NewOutgoingContext(ctx, headers)
}

func (ch *channel) wantedConsistency() string {
	return cmp.Or(string(ch.consistency), strconv.FormatUint(ch.revision.Load(), 10))
}

// failure explains what gRPC reported of a call made at this turn, and moves on from a node that is
// unavailable.
func (ch *channel) failure(ctx context.Context, turn uint64, request any, err error) *Error {
	e := fromStatus(status.Convert(err))
	if e.Reason == "" {
		select {
		case <-ch.closed:
			return closedError()
		default:
		}
		switch e.Code {
		case codes.Canceled, codes.DeadlineExceeded:
			e.cause = context.Cause(ctx)
		case codes.Unavailable:
			e.Message = "cannot reach " + ch.node(turn).name + ": " + e.Message
		case codes.Internal:
			// gRPC blames itself for a request that it cannot encode, and names no field.
			if field := invalidText(request); field != "" {
				return invalid(field, "%s is not valid UTF-8", field)
			}
		}
	}
	if e.Code == codes.Unavailable {
		ch.turn.CompareAndSwap(turn, turn+1)
	}
	return e
}

func (ch *channel) noteRevision(reply any) {
	if reply, ok := reply.(proto.Message); ok {
		message := reply.ProtoReflect()
		if field := singular(message.Descriptor(), "revision", protoreflect.Uint64Kind); field != nil {
			ch.advanceRevision(message.Get(field).Uint())
		}
	}
}

func (ch *channel) advanceRevision(revision uint64) {
	for {
		seen := ch.revision.Load()
		if revision <= seen || ch.revision.CompareAndSwap(seen, revision) {
			return
		}
	}
}
