package notelith

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// A Watch follows a store's changes. After a break it goes on from its last revision, for as long
// as it takes.
type Watch struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	retry    retrier
	request  *pb.WatchRequest
	stream   *stream
	revision atomic.Uint64
	failure  error
}

var errWatchClosed = errors.New("the watch is closed")

// Watch returns once the server is watching, so no later change is missed. A nil request asks for
// every change from now on. The watch lasts until it is closed or the context ends.
func (c *Client) Watch(ctx context.Context, request *pb.WatchRequest) (*Watch, error) {
	w := &Watch{retry: retrier{channel: c.channel}, request: copyOf(request)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if _, err := w.receive(); err != nil {
		w.cancel(nil)
		return nil, err
	}
	w.retry.forever = true
	return w, nil
}

// Changes gives each change whole, once and in order. A loop that is left can be taken up by another,
// but only one may run at a time. It ends without an error when the watch is closed.
func (w *Watch) Changes() iter.Seq2[*pb.Change, error] {
	return func(yield func(*pb.Change, error) bool) {
		for w.failure == nil {
			var change *pb.Change
			if change, w.failure = w.receive(); change != nil && !yield(change, nil) {
				return
			}
		}
		w.cancel(nil)
		if context.Cause(w.ctx) != errWatchClosed {
			yield(nil, w.failure)
		}
	}
}

// Revision is how far [Watch.Changes] has come. A later watch can go on from it as AfterRevision.
func (w *Watch) Revision() uint64 { return w.revision.Load() }

// Close ends the watch. Any goroutine may call it.
func (w *Watch) Close() { w.cancel(errWatchClosed) }

// receive returns the next change, or nil for a checkpoint.
func (w *Watch) receive() (*pb.Change, error) {
	for {
		if w.ctx.Err() != nil {
			return nil, fromContext(w.ctx)
		}
		reply, err := w.receiveWhole()
		if err == nil {
			w.retry.succeeded()
			w.request.AfterRevision = proto.Uint64(reply.GetRevision())
			w.revision.Store(reply.GetRevision())
			return reply.GetChange(), nil
		}
		w.stream = nil
		if err == io.EOF {
			err = &Error{Code: codes.Unavailable, Message: "the server ended the watch"}
		}
		if err := w.retry.after(w.ctx, err); err != nil {
			return nil, err
		}
	}
}

// receiveWhole joins partial replies. A break drops them, since the next stream starts before them.
func (w *Watch) receiveWhole() (_ *pb.WatchResponse, err error) {
	if w.stream == nil {
		if w.stream, err = w.retry.channel.ask(w.ctx, pb.HistoryService_Watch_FullMethodName, w.request); err != nil {
			return nil, err
		}
	}
	var versions []*pb.Version
	for {
		reply := &pb.WatchResponse{}
		if err := w.stream.RecvMsg(reply); err != nil {
			return nil, err
		}
		versions = append(versions, reply.GetChange().GetVersions()...)
		if !reply.GetPartial() {
			if reply.Change != nil {
				reply.Change.Versions = versions
			}
			return reply, nil
		}
	}
}
