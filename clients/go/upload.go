package notelith

import (
	"cmp"
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

const maxUnanswered = 4

// A batch keeps its files as the encoded `files` of an ImportNotesRequest, so it shares no memory
// with the caller and its size is known.
type batch struct {
	encoded []byte
	files   int
	refused []*pb.FailedFile
}

const filesField protowire.Number = 2

func (b *batch) fits(size int) bool {
	return b.files == 0 || len(b.encoded)+protowire.SizeTag(filesField)+protowire.SizeBytes(size) <= maxBatchBytes
}

// append takes the size that proto.Size has just given.
func (b *batch) append(file *pb.File, size int) error {
	encoded := protowire.AppendVarint(protowire.AppendTag(b.encoded, filesField, protowire.BytesType), uint64(size))
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(encoded, file)
	if err == nil {
		b.encoded = encoded
		b.files++
	}
	return err
}

// An upload sends batches down ImportNotes streams, one stream after another. All of it runs on the
// caller's goroutine, except the reading of answers.
type upload struct {
	ctx     context.Context
	options ImportOptions
	retry   retrier
	total   ImportResult
	// folder is where the files were read from, and is empty for loose files.
	folder string
	marks  *pb.FolderMarks

	open       *batch
	unanswered []*batch
	started    bool
	// spare is the memory of the last batch that was answered.
	spare []byte

	// The present stream, if there is one, which has been sent every unanswered batch.
	stream  *stream
	answers chan answer
	cancel  context.CancelFunc
}

type answer struct {
	reply *pb.ImportNotesResponse
	err   error
}

func (c *Client) newUpload(ctx context.Context, options *ImportOptions) (*upload, error) {
	up := &upload{ctx: ctx, options: *cmp.Or(options, &ImportOptions{}), retry: retrier{channel: c.channel}, open: &batch{}}
	if up.options.BatchFiles < 0 {
		return nil, invalid("batch_files", "BatchFiles is %d, and may not be negative", up.options.BatchFiles)
	}
	up.options.BatchFiles = cmp.Or(up.options.BatchFiles, maxBatchFiles)
	up.options.Source = cmp.Or(up.options.Source, c.channel.source)
	return up, nil
}

// send sends the open batch, once there is room for it.
func (up *upload) send() error {
	for len(up.unanswered) == maxUnanswered {
		if err := up.take(<-up.answers); err != nil {
			return err
		}
	}
	full := up.open
	up.open, up.spare = &batch{encoded: up.spare[:0]}, nil
	up.unanswered, up.started = append(up.unanswered, full), true
	if up.stream == nil {
		return up.connect()
	}
	return up.write(full)
}

// poll takes the answers that have come, and waits for none.
func (up *upload) poll() error {
	if up.ctx.Err() != nil {
		return fromContext(up.ctx)
	}
	for len(up.answers) > 0 {
		if err := up.take(<-up.answers); err != nil {
			return err
		}
	}
	return nil
}

func (up *upload) finish() error {
	// Even an import of nothing asks the server, which gives a revision or a refusal.
	if up.open.files > 0 || len(up.open.refused) > 0 || !up.started {
		if err := up.send(); err != nil {
			return err
		}
	}
	for len(up.unanswered) > 0 {
		if err := up.take(<-up.answers); err != nil {
			return err
		}
	}
	// All is stored, so how the stream ends does not matter. A cancelled one would look like a
	// failure in the server's log.
	if up.stream != nil {
		up.stream.CloseSend()
		<-up.answers
	}
	return nil
}

func (up *upload) take(next answer) error {
	switch {
	case next.err == io.EOF:
		next.err = &Error{Code: codes.Unavailable, Message: "the server ended the import"}
		fallthrough
	case next.err != nil:
		up.hangUp()
		if len(up.unanswered) == 0 {
			// Nothing is lost, and the next batch opens another stream.
			return nil
		}
		if err := up.retry.after(up.ctx, next.err); err != nil {
			return err
		}
		return up.connect()
	case len(up.unanswered) == 0:
		return &Error{Code: codes.Internal, Message: "the server answered a batch that was not sent"}
	}
	up.retry.succeeded()
	done := up.unanswered[0]
	up.unanswered[0], up.unanswered, up.spare = nil, up.unanswered[1:], done.encoded
	up.total.add(done, next.reply)
	if up.options.Progress != nil {
		up.options.Progress(up.total)
	}
	return nil
}

// connect opens a stream and sends it every unanswered batch.
func (up *upload) connect() error {
	var ctx context.Context
	ctx, up.cancel = context.WithCancel(up.ctx)
	shape := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	for up.stream == nil {
		var err error
		if up.stream, err = up.retry.channel.open(ctx, shape, pb.NoteService_ImportNotes_FullMethodName); err != nil {
			if err := up.retry.after(ctx, err); err != nil {
				return err
			}
		}
	}
	up.answers = make(chan answer, maxUnanswered+1)
	go readAnswers(up.stream, up.answers)
	for _, batch := range up.unanswered {
		if err := up.write(batch); err != nil {
			return err
		}
	}
	// A run of failures is seen to its end here, or a slow iterator would use up the time for retries.
	if up.retry.failing() {
		return up.take(<-up.answers)
	}
	return nil
}

// readAnswers keeps a server that has long answers from stalling while we are blocked in a send. The
// channel has room for every answer that can be due and for the error, so it never waits.
func readAnswers(s *stream, answers chan<- answer) {
	for {
		reply := &pb.ImportNotesResponse{}
		err := s.RecvMsg(reply)
		answers <- answer{reply, err}
		if err != nil {
			return
		}
	}
}

func (up *upload) write(b *batch) error {
	request := &pb.ImportNotesRequest{Source: up.options.Source, Strict: up.options.Strict, Folder: up.folder, Marks: up.marks}
	request.ProtoReflect().SetUnknown(b.encoded)
	// A stream that has broken says so again in its last answer, after those that are still to be taken.
	if err := up.stream.SendMsg(request); err != io.EOF && !errors.Is(err, ErrUnavailable) {
		return err
	}
	return nil
}

func (up *upload) hangUp() {
	if up.cancel != nil {
		up.cancel()
	}
	up.stream, up.answers = nil, nil
}
