package notelith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "notelith.dev/notelith/gen/notelith/v1"
	"notelith.dev/notelith/internal/folder"
)

const (
	maxNoteBytes  = 16 << 20
	maxBatchBytes = 16 << 20
	maxBatchFiles = 20000
)

// ImportOptions adjust an import. The zero value and nil are the defaults.
type ImportOptions struct {
	// Source is where the notes go. The default is the client's.
	Source string
	// Strict refuses each file that has a finding under the schemas stored so far.
	Strict bool
	// BatchFiles is the most files in one revision. Zero means 20,000.
	BatchFiles int
	// Progress is given the totals after each batch is stored, on the goroutine of the import's
	// caller. It must not change them.
	Progress func(ImportResult)
}

// An ImportResult is the totals of an import.
type ImportResult struct {
	// Files is how many files have been stored or have failed.
	Files int
	// A file whose batch was stored just before a break, and sent again, counts as unchanged.
	Created, Updated, Unchanged int
	// Skipped counts what a folder has besides its notes. A folder that is left out counts once.
	Skipped int
	// Revision is the store's, after the last batch.
	Revision uint64
	Failed   []*pb.FailedFile
	Findings []*pb.Finding
	Warnings []*pb.Warning
	// UnknownTypes counts the notes written with each type that nothing declares.
	UnknownTypes map[string]int
	// SourceFolder is the source's folder, if another was imported. A binding writes the notes there.
	SourceFolder string
	// NewDialect is the dialect that the source took from the folder, if it had no notes and no dialect.
	NewDialect pb.Dialect
	// SuggestedDialect is the folder's, if the source has notes and no dialect. It is told only once.
	SuggestedDialect pb.Dialect
}

// Import stores files in batches, and after a break sends the unanswered ones again. A bad file is
// listed in Failed and the rest go in. With an error, the result is what is known to be stored.
//
// The iterator runs on the caller's goroutine, and may use the same File and bytes for each item. If
// it gives an error, the files before it are stored, and Import returns that error.
func (c *Client) Import(ctx context.Context, files iter.Seq2[*pb.File, error], options *ImportOptions) (ImportResult, error) {
	up, err := c.newUpload(ctx, options)
	if err != nil {
		return ImportResult{}, err
	}
	defer up.hangUp()
	var stopped error
	for file, err := range files {
		if stopped = err; stopped != nil {
			break
		}
		if err := up.add(file); err != nil {
			return up.result(), err
		}
	}
	err = up.finish()
	if stopped != nil && err != nil {
		return up.result(), errors.Join(stopped, err)
	}
	return up.result(), cmp.Or(stopped, err)
}

// ImportFolder is [Client.Import] for the notes that `notelith import` finds at a path: Markdown
// files, without dot-folders and what an ignore file or the source's dialect leaves out. It changes
// no file.
func (c *Client) ImportFolder(ctx context.Context, path string, options *ImportOptions) (ImportResult, error) {
	tree, err := folder.Walk(ctx, path)
	if ctx.Err() != nil {
		return ImportResult{}, fromContext(ctx)
	}
	if err != nil {
		return ImportResult{}, &Error{
			Code:     codes.FailedPrecondition,
			Message:  fmt.Sprintf("cannot read %s: %s", path, cause(err)),
			Reason:   "FOLDER_REFUSED",
			Metadata: map[string]string{"path": path},
			cause:    err,
		}
	}
	up, err := c.newUpload(ctx, options)
	if err != nil {
		return ImportResult{}, err
	}
	defer up.hangUp()
	if root := tree.Root(); root != "" {
		inspected, err := c.inspect(ctx, root, up.options.Source)
		if err != nil {
			return ImportResult{}, err
		}
		tree.Skip(patternsOf(inspected))
		up.marks, up.total.Warnings, up.open.refused = inspected.GetMarks(), inspected.GetWarnings(), inspected.GetFailed()
	}
	up.folder, up.total.Skipped = tree.Folder(), tree.Skipped
	for _, failure := range tree.Failures {
		up.refuse(failure.Path, "UNREADABLE_NOTE", cause(failure.Err))
	}
	file := &pb.File{}
	for _, name := range tree.Paths {
		data, modified, err := tree.Read(name, file.Data, maxNoteBytes)
		switch {
		case err == folder.ErrTooLarge:
			up.refuse(name, "LIMIT_EXCEEDED", overNoteLimit)
		case err != nil:
			up.refuse(name, "UNREADABLE_NOTE", cause(err))
		default:
			file.Path, file.Data, file.WriteTime = name, data, timestamppb.New(modified)
			if err := up.add(file); err != nil {
				return up.result(), err
			}
		}
	}
	err = up.finish()
	return up.result(), err
}

var overNoteLimit = fmt.Sprintf("over the limit note_bytes (%d)", maxNoteBytes)

// cause leaves out the path, which stands beside it.
func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err.Error()
	}
	return err.Error()
}

// add puts a file in the open batch, which is sent first if it is full.
func (up *upload) add(file *pb.File) error {
	size := proto.Size(file)
	switch {
	case file == nil:
		up.refuse("", "INVALID_ARGUMENT", "the file is nil")
	case len(file.Data) > maxNoteBytes:
		up.refuse(file.Path, "LIMIT_EXCEEDED", overNoteLimit)
	case size > maxRequestBytes/2:
		up.refuse(file.Path, "LIMIT_EXCEEDED", "its path or etag is too long to send")
	case !utf8.ValidString(file.Path):
		up.refuse(file.Path, "INVALID_PATH", "the name is not valid UTF-8")
	default:
		if !up.open.fits(size) {
			if err := up.send(); err != nil {
				return err
			}
		}
		if err := up.open.append(file, size); err != nil {
			up.refuse(file.Path, "INVALID_ARGUMENT", err.Error())
		}
		// A full batch does not wait for a slow iterator's next file.
		if up.open.files == up.options.BatchFiles {
			if err := up.send(); err != nil {
				return err
			}
		}
	}
	return up.poll()
}

// refuse lists a file that will not be sent. It joins the totals with the open batch's answer.
func (up *upload) refuse(path, reason, message string) {
	failed := &pb.FailedFile{Path: strings.ToValidUTF8(path, "\uFFFD"), Reason: message, ErrorReason: reason}
	up.open.refused = append(up.open.refused, failed)
}

func (r *ImportResult) add(sent *batch, answer *pb.ImportNotesResponse) {
	r.Files += sent.files + len(sent.refused)
	r.Created += int(answer.GetCreated())
	r.Updated += int(answer.GetUpdated())
	r.Unchanged += int(answer.GetUnchanged())
	r.Revision = answer.GetRevision()
	r.SourceFolder = cmp.Or(answer.GetSourceFolder(), r.SourceFolder)
	r.NewDialect = cmp.Or(r.NewDialect, answer.GetNewDialect())
	r.SuggestedDialect = cmp.Or(r.SuggestedDialect, answer.GetSuggestedDialect())
	r.Failed = append(append(r.Failed, sent.refused...), answer.GetFailed()...)
	r.Findings = append(r.Findings, answer.GetFindings()...)
	r.Warnings = append(r.Warnings, answer.GetWarnings()...)
	// A new map, because Progress may have kept the old one.
	types := make(map[string]int, len(r.UnknownTypes))
	maps.Copy(types, r.UnknownTypes)
	for name, count := range answer.GetUnknownTypes() {
		types[name] += int(count)
	}
	r.UnknownTypes = types
}

func (up *upload) result() ImportResult {
	total := up.total
	total.Failed = slices.SortedStableFunc(slices.Values(total.Failed), func(a, b *pb.FailedFile) int {
		return strings.Compare(a.GetPath(), b.GetPath())
	})
	return total
}
