package notelith_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

func TestEveryRPCIsReachable(t *testing.T) {
	reached := map[string]bool{}
	note := func(_ int, stream grpc.ServerStream) error {
		path, _ := grpc.MethodFromServerStream(stream)
		reached[path] = true
		return status.Error(codes.Aborted, "reached")
	}
	withServer(t, notelith.Config{Source: "work"}, note, func(t *testing.T, client *notelith.Client) {
		for field, service := range reflect.ValueOf(client).Elem().Fields() {
			for i := 0; field.IsExported() && i < service.NumMethod(); i++ {
				method := service.Method(i)
				arguments := []reflect.Value{reflect.ValueOf(t.Context())}
				if method.Type().NumIn() == 3 {
					arguments = append(arguments, reflect.Zero(method.Type().In(1)))
				}
				if stream, ok := method.Call(arguments)[0].Interface().(grpc.ClientStream); ok {
					is(t, stream.RecvMsg(&pb.File{}), notelith.ErrAborted)
				}
			}
		}
	})
	declared := 0
	protoregistry.GlobalFiles.RangeFilesByPackage("notelith.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				declared++
				if path := "/" + string(service.FullName()) + "/" + string(service.Methods().Get(j).Name()); !reached[path] {
					t.Errorf("%s is unreachable: give Client a field for %s", path, service.Name())
				}
			}
		}
		return true
	})
	equal(t, len(reached), declared)
}

// NewClient makes no connection, so nothing here is dialled.
func TestConfigurations(t *testing.T) {
	t.Setenv("NOTELITH_SERVER", "")
	t.Setenv("NOTELITH_TOKEN", "")
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(notPEM, []byte("text"), 0o600))
	far := []string{"localhost:1, notes.invalid:1"}
	for _, each := range []struct {
		config notelith.Config
		fault  string
	}{
		{notelith.Config{Token: "secret\n"}, ""},
		{notelith.Config{Token: "secret", Addresses: []string{"[::1]:1,LOCALHOST:1", ":1", "unix:socket"}}, ""},
		{notelith.Config{Token: "secret", Addresses: far, TLS: &tls.Config{}}, ""},
		{notelith.Config{Token: "secret", Addresses: far, AllowCleartextToken: true}, ""},
		{notelith.Config{Addresses: far}, ""},
		{notelith.Config{Token: "secret", Addresses: far}, "notes.invalid:1 in the clear"},
		{notelith.Config{Token: "sec\nret"}, "printable ASCII"},
		{notelith.Config{Addresses: []string{"localhost"}}, `"localhost" is not HOST:PORT`},
		{notelith.Config{Addresses: []string{"http://localhost:1"}}, "not HOST:PORT"},
		{notelith.Config{Addresses: []string{"localhost:65536"}}, "not HOST:PORT"},
		{notelith.Config{Addresses: []string{"localhost:1,"}}, "not HOST:PORT"},
		{notelith.Config{Consistency: "soon"}, `"soon"`},
		{notelith.Config{CAFile: notPEM}, "no PEM certificate"},
		{notelith.Config{KeyFile: notPEM}, "both CertFile and KeyFile"},
		{notelith.Config{CertFile: notPEM, KeyFile: notPEM}, notPEM},
	} {
		client, err := notelith.NewClient(each.config)
		if each.fault == "" {
			must(t, err)
			must(t, client.Close())
		} else {
			is(t, err, notelith.ErrInvalidArgument)
			mentions(t, err, each.fault)
		}
	}
	_, err := notelith.NewClient(notelith.Config{CAFile: notPEM + ".missing"})
	is(t, err, notelith.ErrInvalidArgument, fs.ErrNotExist)

	t.Setenv("NOTELITH_SERVER", "notes.invalid:2")
	t.Setenv("NOTELITH_TOKEN", "secret")
	_, err = notelith.NewClient(notelith.Config{})
	mentions(t, err, "notes.invalid:2 in the clear")
}

func TestDefaultsFillACopy(t *testing.T) {
	batch := func(source string) *pb.BatchWriteRequest {
		return &pb.BatchWriteRequest{Operations: []*pb.Operation{
			{Kind: &pb.Operation_Write{Write: &pb.WriteNoteRequest{Source: source}}},
			{Kind: &pb.Operation_Delete{Delete: &pb.DeleteNoteRequest{Source: "home"}}},
		}}
	}
	got := &pb.BatchWriteRequest{}
	var headers metadata.MD
	keep := func(_ int, stream grpc.ServerStream) error {
		headers, _ = metadata.FromIncomingContext(stream.Context())
		return errors.Join(stream.RecvMsg(got), stream.SendMsg(&pb.BatchWriteResponse{Revision: 5}))
	}
	config := notelith.Config{Source: "work", Actor: "Tomás 100%+", Token: "secret"}
	withServer(t, config, keep, func(t *testing.T, client *notelith.Client) {
		client.AdvanceRevision(7)
		request := batch("")
		_, err := client.Notes.BatchWrite(metadata.AppendToOutgoingContext(t.Context(), "trace", "1"), request)
		must(t, err)
		equal(t, request, batch(""))
		equal(t, got.RequestId != "", true)
		got.RequestId = ""
		equal(t, got, batch("work"))
		equal(t, client.Revision(), 7)

		actor, err := url.PathUnescape(headers["notelith-actor"][0])
		must(t, err)
		equal(t, actor, config.Actor)
		equal(t, headers["authorization"], []string{"Bearer secret"})
		equal(t, headers["notelith-consistency"], []string{"7"})
		equal(t, headers["trace"], []string{"1"})
	})
}

func TestErrorsMatchByReasonAndCode(t *testing.T) {
	answer := func(call int, _ grpc.ServerStream) error {
		return refusal(codes.NotFound, []string{"notelith.dev", "proxy.invalid"}[call-1], "NOTE_NOT_FOUND")
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		_, err := client.Notes.GetNote(t.Context(), nil)
		is(t, err, notelith.ErrNoteNotFound, notelith.ErrNotFound)
		equal(t, errors.Is(err, notelith.ErrSourceNotFound) || errors.Is(err, notelith.ErrAborted), false)
		e, _ := errors.AsType[*notelith.Error](err)
		equal(t, e.Metadata["ref"], "Ada")
		equal(t, len(status.Convert(err).Details()), 1)

		_, err = client.Notes.GetNote(t.Context(), nil)
		is(t, err, notelith.ErrNotFound)
		equal(t, errors.Is(err, notelith.ErrNoteNotFound), false)
	})
}

func TestTextThatIsNotUTF8IsNamed(t *testing.T) {
	withServer(t, notelith.Config{}, hang, func(t *testing.T, client *notelith.Client) {
		_, err := client.Graph.QueryNotes(t.Context(), &pb.QueryNotesRequest{Filter: &pb.NoteFilter{Tags: []string{"a", "\xff"}}})
		is(t, err, notelith.ErrInvalidArgument)
		mentions(t, err, "filter.tags[1] is not valid UTF-8")
	})
}

func TestDeadlines(t *testing.T) {
	for _, each := range []struct{ timeout, context, want time.Duration }{
		{0, 0, time.Minute},
		{time.Second, 0, time.Second},
		{time.Second, 2 * time.Minute, 2 * time.Minute},
	} {
		withServer(t, notelith.Config{Timeout: each.timeout}, hang, func(t *testing.T, client *notelith.Client) {
			ctx, start := t.Context(), time.Now()
			if each.context != 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, each.context)
				defer cancel()
			}
			_, err := client.Store.GetStatus(ctx, nil)
			is(t, err, notelith.ErrDeadlineExceeded, context.DeadlineExceeded)
			equal(t, time.Since(start), each.want)
		})
	}
}

func TestRetriesBackOffAndGiveUp(t *testing.T) {
	calls := 0
	count := func(call int, _ grpc.ServerStream) error { calls = call; return unavailable }
	withServer(t, notelith.Config{}, count, func(t *testing.T, client *notelith.Client) {
		start := time.Now()
		_, err := client.Store.GetStatus(t.Context(), nil)
		is(t, err, notelith.ErrUnavailable)
		if waited := time.Since(start); waited < 28*time.Second || waited > 30*time.Second || calls < 15 || calls > 40 {
			t.Fatalf("%d calls in %v", calls, waited)
		}
	})
}

func TestCancellingOrClosingEndsACall(t *testing.T) {
	for _, handle := range []handler{hang, refuse(unavailable)} {
		withServer(t, notelith.Config{}, handle, func(t *testing.T, client *notelith.Client) {
			ctx, cancel := context.WithCancelCause(t.Context())
			why := errors.New("no longer wanted")
			time.AfterFunc(5*time.Second, func() { cancel(why) })
			_, err := client.Store.GetStatus(ctx, nil)
			is(t, err, context.Canceled, why)

			time.AfterFunc(5*time.Second, func() { client.Close() })
			for range 2 {
				_, err = client.Store.GetStatus(t.Context(), nil)
				is(t, err, notelith.ErrClosed)
			}
		})
	}
}
