package notelith_test

import (
	"context"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

// These tests cover what is Go's own, and what needs a clock. They use gRPC in memory, under
// synctest's clock, which also fails a test that leaves a goroutine behind. The conformance scenarios
// cover the rest against a real server.

// A handler answers any RPC. Calls are numbered from 1.
type handler func(call int, stream grpc.ServerStream) error

var unavailable = status.Error(codes.Unavailable, "not now")

func withServer(t *testing.T, config notelith.Config, handle handler, test func(*testing.T, *notelith.Client)) {
	t.Setenv("NOTELITH_TOKEN", "")
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		calls := 0
		server := grpc.NewServer(grpc.MaxRecvMsgSize(64<<20), grpc.WaitForHandlers(true),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
			grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
				mutex.Lock()
				calls++
				call := calls
				mutex.Unlock()
				return handle(call, stream)
			}))
		listener := bufconn.Listen(1 << 20)
		go server.Serve(listener)
		defer server.Stop()
		config.Addresses = []string{"unix:memory"}
		config.DialOptions = []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return listener.DialContext(ctx)
		})}
		client, err := notelith.NewClient(config)
		must(t, err)
		defer client.Close()
		test(t, client)
	})
}

func hang(_ int, stream grpc.ServerStream) error {
	<-stream.Context().Done()
	return stream.Context().Err()
}

func refuse(err error) handler {
	return func(int, grpc.ServerStream) error { return err }
}

func refusal(code codes.Code, domain, reason string) error {
	info := &errdetails.ErrorInfo{Domain: domain, Reason: reason, Metadata: map[string]string{"ref": "Ada"}}
	s, _ := status.New(code, "refused").WithDetails(info)
	return s.Err()
}

// storing answers each batch of an import as created, and keeps `path=data` for short files.
func storing(stored *[]string) handler {
	return func(_ int, stream grpc.ServerStream) error {
		for {
			batch := &pb.ImportNotesRequest{}
			if err := stream.RecvMsg(batch); err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			for _, file := range batch.Files {
				*stored = append(*stored, file.Path+"="+string(file.Data[:min(len(file.Data), 8)]))
			}
			if err := stream.SendMsg(&pb.ImportNotesResponse{Created: uint32(len(batch.Files))}); err != nil {
				return err
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Fatalf("got %v, want %v", err, target)
		}
	}
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	same := reflect.DeepEqual(got, want)
	if message, ok := any(got).(proto.Message); ok {
		same = proto.Equal(message, any(want).(proto.Message))
	}
	if !same {
		t.Fatalf("got %v, want %v", got, want)
	}
}
