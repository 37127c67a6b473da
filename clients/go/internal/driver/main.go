// Driver speaks the protocol of clients/conformance/README.md through the SDK's public API.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

type command struct {
	Op string

	Address, Source, Actor, Token string
	CAFile                        string `json:"ca_file"`
	CertFile                      string `json:"cert_file"`
	KeyFile                       string `json:"key_file"`
	TimeoutMS                     int    `json:"timeout_ms"`
	Consistency                   notelith.Consistency
	PlainReads                    bool `json:"plain_reads"`

	Commands []command

	Method   string
	Request  json.RawMessage
	Requests []json.RawMessage

	Folder     *string
	Files      []json.RawMessage
	BatchFiles int `json:"batch_files"`
	Pause      bool

	Count int
}

type object = map[string]any

type driver struct {
	in     *bufio.Reader
	out    *json.Encoder
	client *notelith.Client
	watch  *notelith.Watch
}

func main() {
	d := &driver{in: bufio.NewReader(os.Stdin), out: json.NewEncoder(os.Stdout)}
	for {
		line, err := d.in.ReadBytes('\n')
		if len(line) == 0 && err == io.EOF {
			return
		}
		var c command
		must(json.Unmarshal(line, &c))
		must(d.out.Encode(d.answer(c)))
	}
}

func (d *driver) answer(c command) object {
	result, err := d.run(context.Background(), c)
	if err != nil {
		return object{"error": describe(err)}
	}
	return object{"ok": result}
}

func (d *driver) together(commands []command) []object {
	answers := make([]object, len(commands))
	var running sync.WaitGroup
	for at, c := range commands {
		running.Go(func() { answers[at] = d.answer(c) })
	}
	running.Wait()
	return answers
}

// must is for faults of the harness, which no scenario should take for an SDK's error.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (d *driver) run(ctx context.Context, c command) (any, error) {
	switch c.Op {
	case "connect":
		return object{}, d.connect(c)
	case "call":
		return call(ctx, d.client, c)
	case "together":
		return d.together(c.Commands), nil
	case "pages":
		return pages(ctx, d.client, c)
	case "execute":
		return execute(ctx, d.client, c)
	case "import":
		return d.runImport(ctx, c)
	case "watch":
		if d.watch != nil {
			d.watch.Close()
		}
		var err error
		d.watch, err = d.client.Watch(ctx, decode(c.Request, &pb.WatchRequest{}))
		return object{}, err
	case "changes":
		return d.changes(c.Count)
	}
	return nil, fmt.Errorf("unknown op %q", c.Op)
}

func (d *driver) connect(c command) (err error) {
	if d.client != nil {
		must(d.client.Close())
	}
	gathering := notelith.GatherByDefault
	if c.PlainReads {
		gathering = notelith.GatherNever
	}
	d.client, err = notelith.NewClient(notelith.Config{
		Addresses:   []string{c.Address},
		Source:      c.Source,
		Actor:       c.Actor,
		Token:       c.Token,
		CAFile:      c.CAFile,
		CertFile:    c.CertFile,
		KeyFile:     c.KeyFile,
		Timeout:     time.Duration(c.TimeoutMS) * time.Millisecond,
		Consistency: c.Consistency,
		GatherReads: gathering,
	})
	return err
}

func (d *driver) runImport(ctx context.Context, c command) (_ any, err error) {
	options := &notelith.ImportOptions{Source: c.Source, BatchFiles: c.BatchFiles}
	if c.Pause {
		options.Progress = func(total notelith.ImportResult) {
			must(d.out.Encode(object{"progress": total.Files}))
			_, err := d.in.ReadBytes('\n')
			must(err)
		}
	}
	var total notelith.ImportResult
	if c.Folder != nil {
		total, err = d.client.ImportFolder(ctx, *c.Folder, options)
	} else {
		total, err = d.client.Import(ctx, func(yield func(*pb.File, error) bool) {
			for _, file := range c.Files {
				if !yield(decode(file, &pb.File{}), nil) {
					return
				}
			}
		}, options)
	}
	return object{
		"created":           total.Created,
		"updated":           total.Updated,
		"unchanged":         total.Unchanged,
		"revision":          strconv.FormatUint(total.Revision, 10),
		"failed":            encodeAll(total.Failed),
		"source_folder":     total.SourceFolder,
		"new_dialect":       int(total.NewDialect),
		"suggested_dialect": int(total.SuggestedDialect),
	}, err
}

func (d *driver) changes(count int) (any, error) {
	var changes []*pb.Change
	if count > 0 {
		for change, err := range d.watch.Changes() {
			if err != nil {
				return nil, err
			}
			if changes = append(changes, change); len(changes) == count {
				break
			}
		}
	}
	return encodeAll(changes), nil
}

// The first that matches names the error, so those by reason come first.
var errorTypes = []struct {
	name string
	err  error
}{
	{"NoteNotFound", notelith.ErrNoteNotFound},
	{"SourceNotFound", notelith.ErrSourceNotFound},
	{"StaleEtag", notelith.ErrStaleEtag},
	{"AmbiguousRef", notelith.ErrAmbiguousRef},
	{"SchemaViolation", notelith.ErrSchemaViolation},
	{"InvalidArgument", notelith.ErrInvalidArgument},
	{"NotFound", notelith.ErrNotFound},
	{"AlreadyExists", notelith.ErrAlreadyExists},
	{"Aborted", notelith.ErrAborted},
	{"FailedPrecondition", notelith.ErrFailedPrecondition},
	{"OutOfRange", notelith.ErrOutOfRange},
	{"Unauthenticated", notelith.ErrUnauthenticated},
	{"PermissionDenied", notelith.ErrPermissionDenied},
	{"ResourceExhausted", notelith.ErrResourceExhausted},
	{"DeadlineExceeded", notelith.ErrDeadlineExceeded},
	{"Unavailable", notelith.ErrUnavailable},
}

func describe(err error) object {
	e, ok := errors.AsType[*notelith.Error](err)
	if !ok {
		log.Fatal(err)
	}
	name := "NotelithError"
	for _, each := range errorTypes {
		if errors.Is(err, each.err) {
			name = each.name
			break
		}
	}
	metadata := map[string]string{}
	maps.Copy(metadata, e.Metadata)
	return object{
		"type":     name,
		"code":     code.Code(e.Code).String(),
		"reason":   e.Reason,
		"metadata": metadata,
		"findings": encodeAll(e.Findings),
	}
}

func decode[M proto.Message](text json.RawMessage, message M) M {
	if text != nil {
		must(protojson.Unmarshal(text, message))
	}
	return message
}

func encodeAll[M proto.Message](messages []M) []json.RawMessage {
	texts := []json.RawMessage{}
	for _, message := range messages {
		text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
		must(err)
		texts = append(texts, text)
	}
	return texts
}
