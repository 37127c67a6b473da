package notelith

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// An Error is a refusal by the server or the client, or a failure between them. Tell its kind with
// [errors.Is], or by its Reason, and never by its Message.
type Error struct {
	Code    codes.Code
	Message string
	// Reason is the name of a [pb.ErrorReason] without its prefix, such as "STALE_ETAG". It is empty
	// for what gRPC itself reports.
	Reason string
	// Metadata has the keys that the reason lists.
	Metadata map[string]string
	// Findings say how a note departs from the schema that refused it.
	Findings []*pb.Finding

	status *status.Status
	cause  error
}

// These match an [*Error] by its reason.
var (
	ErrNoteNotFound    error = byReason("NOTE_NOT_FOUND")
	ErrSourceNotFound  error = byReason("SOURCE_NOT_FOUND")
	ErrStaleEtag       error = byReason("STALE_ETAG")
	ErrAmbiguousRef    error = byReason("AMBIGUOUS_REF")
	ErrSchemaViolation error = byReason("SCHEMA_VIOLATION")
)

// These match an [*Error] by its code, whatever its reason.
var (
	ErrInvalidArgument    error = byCode(codes.InvalidArgument)
	ErrNotFound           error = byCode(codes.NotFound)
	ErrAlreadyExists      error = byCode(codes.AlreadyExists)
	ErrAborted            error = byCode(codes.Aborted)
	ErrFailedPrecondition error = byCode(codes.FailedPrecondition)
	ErrOutOfRange         error = byCode(codes.OutOfRange)
	ErrUnauthenticated    error = byCode(codes.Unauthenticated)
	ErrPermissionDenied   error = byCode(codes.PermissionDenied)
	ErrResourceExhausted  error = byCode(codes.ResourceExhausted)
	ErrDeadlineExceeded   error = byCode(codes.DeadlineExceeded)
	ErrUnavailable        error = byCode(codes.Unavailable)
)

// ErrClosed matches the [*Error] of a call that met [Client.Close].
var ErrClosed = errors.New("the client is closed")

type byReason string

func (r byReason) Error() string { return "notelith: " + string(r) }

type byCode codes.Code

func (c byCode) Error() string { return "notelith: " + codes.Code(c).String() }

func (e *Error) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("notelith: %s (%s)", e.Message, e.Code)
	}
	return fmt.Sprintf("notelith: %s (%s)", e.Message, e.Reason)
}

// Is matches this package's Err values, [context.Canceled] and [context.DeadlineExceeded].
func (e *Error) Is(target error) bool {
	switch target {
	case context.Canceled:
		return e.Code == codes.Canceled
	case context.DeadlineExceeded:
		return e.Code == codes.DeadlineExceeded
	}
	return target == byCode(e.Code) || target == byReason(e.Reason)
}

// Unwrap returns the cause on this machine, if there is one.
func (e *Error) Unwrap() error { return e.cause }

// GRPCStatus lets [status.FromError] give the status with all its details.
func (e *Error) GRPCStatus() *status.Status {
	if e.status == nil {
		return status.New(e.Code, e.Message)
	}
	return e.status
}

func fromStatus(s *status.Status) *Error {
	e := &Error{Code: s.Code(), Message: s.Message(), status: s}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			// A proxy's reasons may be spelt like ours.
			if detail.GetDomain() == "notelith.dev" {
				e.Reason, e.Metadata = detail.GetReason(), detail.GetMetadata()
			}
		case *pb.Finding:
			e.Findings = append(e.Findings, detail)
		}
	}
	return e
}

func fromContext(ctx context.Context) *Error {
	e := fromStatus(status.FromContextError(ctx.Err()))
	e.cause = context.Cause(ctx)
	return e
}

func closedError() *Error {
	return &Error{Code: codes.Canceled, Message: ErrClosed.Error(), cause: ErrClosed}
}
