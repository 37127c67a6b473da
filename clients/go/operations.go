package notelith

import (
	"cmp"
	"context"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// An Operation is one step of a batch: [WriteNote], [EditNote], [MoveNote] or [DeleteNote]. Its
// Source, Etag and IgnoreLock are as in [EditOptions].
type Operation interface {
	operation(place string) (*pb.Operation, error)
}

// WriteNote creates a note, or replaces its bytes with those of Content.
type WriteNote struct {
	Path, Content string
	// CreateOnly refuses the batch if the path is taken.
	CreateOnly   bool
	Source, Etag string
	IgnoreLock   bool
}

// EditNote applies edits to a note, in order.
type EditNote struct {
	Ref          string
	Edits        []Edit
	Source, Etag string
	IgnoreLock   bool
}

// MoveNote moves or retitles a note, and rewrites the links to it.
type MoveNote struct {
	Ref string
	// Path is a folder if it ends in a slash. An empty Path or Title stays as it is.
	Path, Title string
	// KeepLinks changes no other note, and PathOnly no bytes at all.
	KeepLinks, PathOnly bool
	Source, Etag        string
}

// DeleteNote deletes a note. Its versions stay in history.
type DeleteNote struct {
	Ref          string
	Source, Etag string
	IgnoreLock   bool
}

// BatchOptions applies to a whole batch. Its fields are as in [EditOptions].
type BatchOptions struct {
	RequestID    string
	ValidateOnly bool
}

// Batch applies operations in order as one revision, all or none. The options may be nil.
func (c *Client) Batch(ctx context.Context, operations []Operation, options *BatchOptions) (*pb.BatchWriteResponse, error) {
	messages, err := encodeEach(operations, "operations", Operation.operation)
	if err != nil {
		return nil, err
	}
	o := cmp.Or(options, &BatchOptions{})
	return c.Notes.BatchWrite(ctx, &pb.BatchWriteRequest{
		Operations: messages, RequestId: o.RequestID, ValidateOnly: o.ValidateOnly,
	})
}

func (o WriteNote) operation(string) (*pb.Operation, error) {
	return &pb.Operation{Kind: &pb.Operation_Write{Write: &pb.WriteNoteRequest{
		Source: o.Source, Path: o.Path, Body: &pb.WriteNoteRequest_Data{Data: []byte(o.Content)},
		Etag: o.Etag, CreateOnly: o.CreateOnly, IgnoreLock: o.IgnoreLock,
	}}}, nil
}

func (o EditNote) operation(place string) (*pb.Operation, error) {
	edits, err := encodeEach(o.Edits, place+".Edits", Edit.edit)
	return &pb.Operation{Kind: &pb.Operation_Edit{Edit: &pb.EditNoteRequest{
		Source: o.Source, Ref: o.Ref, Edits: edits, Etag: o.Etag, IgnoreLock: o.IgnoreLock,
	}}}, err
}

func (o MoveNote) operation(string) (*pb.Operation, error) {
	return &pb.Operation{Kind: &pb.Operation_Move{Move: &pb.MoveNoteRequest{
		Source: o.Source, Ref: o.Ref, Path: o.Path, Title: o.Title,
		KeepLinks: o.KeepLinks, PathOnly: o.PathOnly, Etag: o.Etag,
	}}}, nil
}

func (o DeleteNote) operation(string) (*pb.Operation, error) {
	return &pb.Operation{Kind: &pb.Operation_Delete{Delete: &pb.DeleteNoteRequest{
		Source: o.Source, Ref: o.Ref, Etag: o.Etag, IgnoreLock: o.IgnoreLock,
	}}}, nil
}
