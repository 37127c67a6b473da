package notelith_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

// numbered gives the same File and bytes each time, and stops where `before` gives an error.
func numbered(count int, before func(int) error) iter.Seq2[*pb.File, error] {
	return func(yield func(*pb.File, error) bool) {
		file := &pb.File{}
		for i := range count {
			file.Path, file.Data = fmt.Sprint(i, ".md"), fmt.Append(file.Data[:0], i)
			if !yield(file, before(i)) {
				return
			}
		}
	}
}

func failures(total notelith.ImportResult) (list []string) {
	for _, failed := range total.Failed {
		list = append(list, failed.Path+" "+failed.ErrorReason)
	}
	return list
}

func TestFilesBeforeAnIteratorsErrorAreStored(t *testing.T) {
	var stored []string
	withServer(t, notelith.Config{}, storing(&stored), func(t *testing.T, client *notelith.Client) {
		broken := errors.New("broken")
		files := numbered(9, func(i int) error { return map[int]error{3: broken}[i] })
		total, err := client.Import(t.Context(), files, &notelith.ImportOptions{BatchFiles: 2})
		equal(t, err, broken)
		equal(t, total.Created, 3)
		equal(t, stored, []string{"0.md=0", "1.md=1", "2.md=2"})
	})
}

func TestAnIteratorsPanicReachesTheCallerAndEndsTheCall(t *testing.T) {
	ended := false
	answer := func(call int, stream grpc.ServerStream) error {
		defer func() { ended = true }()
		return hang(call, stream)
	}
	withServer(t, notelith.Config{}, answer, func(t *testing.T, client *notelith.Client) {
		defer func() {
			equal(t, recover(), "broken")
			synctest.Wait()
			equal(t, ended, true)
		}()
		client.Import(t.Context(), numbered(2, func(i int) error {
			if synctest.Wait(); i == 1 {
				panic("broken")
			}
			return nil
		}), &notelith.ImportOptions{BatchFiles: 1})
	})
}

func TestAStalledImportStopsReadingAndCanBeEnded(t *testing.T) {
	withServer(t, notelith.Config{}, hang, func(t *testing.T, client *notelith.Client) {
		read := 0
		files := numbered(100, func(i int) error { read = i + 1; return nil })
		options := &notelith.ImportOptions{BatchFiles: 2}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := client.Import(ctx, files, options)
		is(t, err, context.Canceled)
		equal(t, read, 10) // Four batches are unanswered, and one waits.

		time.AfterFunc(time.Second, func() { client.Close() })
		_, err = client.Import(t.Context(), files, options)
		is(t, err, notelith.ErrClosed)
	})
}

func TestAnImportOutlastsBreaksWhileItMakesProgress(t *testing.T) {
	var stored []string
	oneBatch := func(call int, stream grpc.ServerStream) error {
		batch := &pb.ImportNotesRequest{}
		if call%12 == 0 && stream.RecvMsg(batch) == nil {
			stored = append(stored, string(batch.Files[0].Data))
			stream.SendMsg(&pb.ImportNotesResponse{Created: 1})
		}
		return unavailable
	}
	for _, gap := range []time.Duration{0, time.Minute} {
		stored = nil
		withServer(t, notelith.Config{}, oneBatch, func(t *testing.T, client *notelith.Client) {
			files := numbered(8, func(i int) error { time.Sleep(gap); return nil })
			total, err := client.Import(t.Context(), files, &notelith.ImportOptions{BatchFiles: 1})
			must(t, err)
			equal(t, total.Created, 8)
			equal(t, strings.Join(stored, ""), "01234567")
		})
	}
}

func TestFilesThatCannotBeSentAreListed(t *testing.T) {
	var stored []string
	withServer(t, notelith.Config{}, storing(&stored), func(t *testing.T, client *notelith.Client) {
		total, err := client.Import(t.Context(), func(yield func(*pb.File, error) bool) {
			_ = yield(nil, nil) &&
				yield(&pb.File{Path: "a\xff.md"}, nil) &&
				yield(&pb.File{Path: "etag.md", Etag: "\xff"}, nil) &&
				yield(&pb.File{Path: "fine.md", Data: []byte("text")}, nil) &&
				yield(&pb.File{Path: "over.md", Data: make([]byte, 16<<20+1)}, nil)
		}, nil)
		must(t, err)
		equal(t, total.Files, 5)
		equal(t, stored, []string{"fine.md=text"})
		equal(t, failures(total), []string{
			" INVALID_ARGUMENT", "a\uFFFD.md INVALID_PATH", "etag.md INVALID_ARGUMENT", "over.md LIMIT_EXCEEDED",
		})
	})
}

func TestFolders(t *testing.T) {
	root := t.TempDir()
	for path, text := range map[string]string{
		".gitignore":        "\uFEFFgone.md\n",
		"gone.md":           "",
		"[a]*/.gitignore":   "/own.md\n!gone.md\n",
		"[a]*/own.md":       "",
		"[a]*/gone.md":      "back",
		"[a]*/inner/own.md": "deep",
		"limit.md":          "12345678",
		"over.md":           "",
		"note.txt":          "",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	must(t, os.Truncate(filepath.Join(root, "limit.md"), 16<<20))
	must(t, os.Truncate(filepath.Join(root, "over.md"), 16<<20+1))
	t.Chdir(root)
	var stored []string
	withServer(t, notelith.Config{}, storing(&stored), func(t *testing.T, client *notelith.Client) {
		total, err := client.ImportFolder(t.Context(), ".", nil)
		must(t, err)
		equal(t, stored, []string{"[a]*/gone.md=back", "[a]*/inner/own.md=deep", "limit.md=12345678"})
		equal(t, failures(total), []string{"over.md LIMIT_EXCEEDED"})
		equal(t, total.Skipped, 5)

		stored = nil
		_, err = client.ImportFolder(t.Context(), "[a]*/inner/own.md", nil)
		must(t, err)
		equal(t, stored, []string{"own.md=deep"})

		_, err = client.ImportFolder(t.Context(), "missing", nil)
		is(t, err, notelith.ErrFailedPrecondition, fs.ErrNotExist)
		mentions(t, err, "cannot read missing")
		_, err = client.ImportFolder(t.Context(), "note.txt", nil)
		mentions(t, err, "not a folder or a Markdown file")
	})
}
