package notelith_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

func TestPagesAreLazyAndCanBeRunAgain(t *testing.T) {
	var tokens []string
	answer := func(_ int, stream grpc.ServerStream) error {
		request := &pb.QueryNotesRequest{}
		err := stream.RecvMsg(request)
		tokens = append(tokens, request.PageToken)
		next := map[string]string{"": "a", "a": "b"}[request.PageToken]
		return errors.Join(err, stream.SendMsg(&pb.QueryNotesResponse{NextPageToken: next}))
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		request := &pb.QueryNotesRequest{}
		pages := notelith.Pages(t.Context(), client.Graph.QueryNotes, request)
		for range pages {
			break
		}
		for _, err := range pages {
			must(t, err)
		}
		equal(t, tokens, []string{"", "", "a", "b"})
		equal(t, request.PageToken, "")
	})
}

func TestAStreamIsRetriedOnlyBeforeItsFirstReply(t *testing.T) {
	answer := func(call int, stream grpc.ServerStream) error {
		if call > 2 {
			stream.SendMsg(&pb.ExportNotesResponse{Revision: uint64(call)})
		}
		return unavailable
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		var revisions []uint64
		var last error
		for reply, err := range notelith.Replies(t.Context(), client.Notes.ExportNotes, nil) {
			revisions, last = append(revisions, reply.GetRevision()), err
		}
		equal(t, revisions, []uint64{3, 0})
		is(t, last, notelith.ErrUnavailable)
	})
}

func TestLeavingRepliesEndsTheCall(t *testing.T) {
	ended := false
	answer := func(call int, stream grpc.ServerStream) error {
		defer func() { ended = true }()
		stream.SendMsg(&pb.ExportNotesResponse{})
		return hang(call, stream)
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		for range notelith.Replies(t.Context(), client.Notes.ExportNotes, nil) {
			break
		}
		synctest.Wait()
		equal(t, ended, true)
	})
}

func TestAWatchOutlastsALongBreakInsideAChange(t *testing.T) {
	part := func(path string, revision uint64) *pb.WatchResponse {
		change := &pb.Change{Revision: 5, Versions: []*pb.Version{{Path: path}}}
		return &pb.WatchResponse{Change: change, Revision: revision, Partial: revision < 5}
	}
	var after uint64
	answer := func(call int, stream grpc.ServerStream) error {
		request := &pb.WatchRequest{}
		if err := stream.RecvMsg(request); err != nil || call > 1 && call < 100 {
			return unavailable
		}
		after = request.GetAfterRevision()
		stream.SendMsg(&pb.WatchResponse{Revision: 4})
		stream.SendMsg(part("a.md", 4))
		if call == 1 {
			return nil
		}
		stream.SendMsg(part("b.md", 5))
		return refusal(codes.OutOfRange, "notelith.dev", "REVISION_OUT_OF_RANGE")
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		watch, err := client.Watch(t.Context(), nil)
		must(t, err)
		var changes []*pb.Change
		for change, failure := range watch.Changes() {
			changes, err = append(changes, change), failure
		}
		is(t, err, notelith.ErrOutOfRange)
		equal(t, len(changes), 2)
		equal(t, changes[0], &pb.Change{Revision: 5, Versions: []*pb.Version{{Path: "a.md"}, {Path: "b.md"}}})
		equal(t, []uint64{after, watch.Revision()}, []uint64{4, 5})
	})
}

func TestEndingAWatch(t *testing.T) {
	for _, then := range []handler{hang, refuse(unavailable)} {
		answer := func(call int, stream grpc.ServerStream) error {
			stream.SendMsg(&pb.WatchResponse{})
			return then(call, stream)
		}
		withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
			endedBy := func(ctx context.Context, end func(*notelith.Watch)) error {
				watch, err := client.Watch(ctx, nil)
				must(t, err)
				time.AfterFunc(time.Second, func() { end(watch) })
				for _, err := range watch.Changes() {
					return err
				}
				return nil
			}
			must(t, endedBy(t.Context(), (*notelith.Watch).Close))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			is(t, endedBy(ctx, func(*notelith.Watch) { cancel() }), context.Canceled)
			is(t, endedBy(t.Context(), func(*notelith.Watch) { client.Close() }), notelith.ErrClosed)
		})
	}
}
