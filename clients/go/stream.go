package notelith

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// A stream is one attempt at a streaming call, on one node. Its errors are io.EOF or an *Error.
type stream struct {
	grpc.ClientStream
	channel *channel
	ctx     context.Context
	turn    uint64
}

func (ch *channel) open(ctx context.Context, shape *grpc.StreamDesc, method string, options ...grpc.CallOption) (*stream, error) {
	turn := ch.turn.Load()
	inner, err := ch.node(turn).conn.NewStream(ch.withHeaders(ctx), shape, method, options...)
	if err != nil {
		return nil, ch.failure(ctx, turn, nil, err)
	}
	return &stream{inner, ch, ctx, turn}, nil
}

// ask opens a stream of replies to one request.
func (ch *channel) ask(ctx context.Context, method string, request any, options ...grpc.CallOption) (*stream, error) {
	s, err := ch.open(ctx, &grpc.StreamDesc{ServerStreams: true}, method, options...)
	if err != nil {
		return nil, err
	}
	// io.EOF means that the stream has ended, and RecvMsg says why.
	if err := s.SendMsg(request); err != nil && err != io.EOF {
		return nil, err
	}
	return s, s.CloseSend()
}

func (s *stream) SendMsg(request any) error {
	err := s.ClientStream.SendMsg(withDefaults(request, s.channel.source))
	if err == nil || err == io.EOF {
		return err
	}
	return s.channel.failure(s.ctx, s.turn, request, err)
}

func (s *stream) RecvMsg(reply any) error {
	switch err := s.ClientStream.RecvMsg(reply); err {
	case nil:
		s.channel.noteRevision(reply)
		return nil
	case io.EOF:
		return err
	default:
		return s.channel.failure(s.ctx, s.turn, nil, err)
	}
}

func (ch *channel) NewStream(ctx context.Context, shape *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if !shape.ClientStreams {
		retry := retrier{channel: ch, never: !repeatable(method)}
		return &replyStream{retry: retry, ctx: ctx, method: method, options: options}, nil
	}
	s, err := ch.open(ctx, shape, method, options...)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// A replyStream is a server's stream. Its request is sent again only until the first reply, since
// after that the caller would get replies twice.
type replyStream struct {
	retry   retrier
	ctx     context.Context
	method  string
	options []grpc.CallOption

	request any
	attempt *stream
}

var errNoRequest = errors.New("notelith: the stream's request has not been sent")

func (s *replyStream) SendMsg(request any) error {
	// It is copied because the caller may change it before it is sent again.
	if message, ok := request.(proto.Message); ok {
		request = copyOf(message)
	}
	s.request = withDefaults(request, s.retry.channel.source)
	return s.open()
}

func (s *replyStream) open() error {
	for {
		attempt, err := s.retry.channel.ask(s.ctx, s.method, s.request, s.options...)
		if err == nil {
			s.attempt = attempt
			return nil
		}
		if err := s.retry.after(s.ctx, err); err != nil {
			return err
		}
	}
}

func (s *replyStream) RecvMsg(reply any) error {
	if s.attempt == nil {
		return errNoRequest
	}
	for {
		err := s.attempt.RecvMsg(reply)
		if err != nil {
			if err = s.retry.after(s.ctx, err); err == nil {
				if err = s.open(); err == nil {
					continue
				}
			}
		}
		s.retry.never = true
		return err
	}
}

func (s *replyStream) CloseSend() error         { return nil }
func (s *replyStream) Context() context.Context { return s.ctx }

func (s *replyStream) Header() (metadata.MD, error) {
	if s.attempt == nil {
		return nil, errNoRequest
	}
	return s.attempt.Header()
}

func (s *replyStream) Trailer() metadata.MD {
	if s.attempt == nil {
		return nil
	}
	return s.attempt.Trailer()
}
