package notelith

import (
	"context"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Pages iterates over the replies of an RPC that has a page token, such as client.Graph.QueryNotes.
// It asks for a page only when the loop wants it, and an error is the last item.
func Pages[Request interface {
	proto.Message
	GetPageToken() string
}, Page interface{ GetNextPageToken() string }](
	ctx context.Context,
	call func(context.Context, Request, ...grpc.CallOption) (Page, error),
	request Request,
	options ...grpc.CallOption,
) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		next := copyOf(request)
		field := next.ProtoReflect().Descriptor().Fields().ByName("page_token")
		for {
			page, err := call(ctx, next, options...)
			if err != nil {
				yield(page, err)
				return
			}
			token := page.GetNextPageToken()
			if !yield(page, nil) || token == "" {
				return
			}
			next.ProtoReflect().Set(field, protoreflect.ValueOfString(token))
		}
	}
}

// Replies iterates over a server's stream, such as client.Notes.ExportNotes. Leaving the loop ends
// the call, and an error is the last item.
func Replies[Request, Reply any](
	ctx context.Context,
	call func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Reply], error),
	request Request,
	options ...grpc.CallOption,
) iter.Seq2[*Reply, error] {
	return func(yield func(*Reply, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		replies, err := call(ctx, request, options...)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			reply, err := replies.Recv()
			if err == io.EOF || !yield(reply, err) || err != nil {
				return
			}
		}
	}
}
