package notelith

import (
	"cmp"
	"context"
	"fmt"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// An Edit is one change to a note, such as [Append] or [SetField]. What it looks for must fit
// exactly once. A Line counts from 1, and zero fits any.
type Edit interface {
	edit(place string) (*pb.Edit, error)
}

// Append adds Markdown at the end, on a line of its own.
type Append struct{ Content string }

// Prepend adds Markdown just after the frontmatter.
type Prepend struct{ Content string }

// FindReplace replaces literal text, which must occur once, or ExpectedCount times.
type FindReplace struct {
	Find, Replace string
	ExpectedCount uint32
}

// ReplaceSection keeps a heading, and replaces what is under it.
type ReplaceSection struct {
	Heading, Content string
	// KeepSubsections ends the section at the next heading of any level.
	KeepSubsections bool
}

// InsertBeforeSection adds Markdown above a heading.
type InsertBeforeSection struct{ Heading, Content string }

// InsertAfterHeading adds Markdown directly under a heading.
type InsertAfterHeading struct{ Heading, Content string }

// AppendToSection adds Markdown at the end of a section.
type AppendToSection struct {
	Heading, Content string
	// KeepSubsections ends the section at the next heading of any level.
	KeepSubsections bool
}

// SetField sets a top-level frontmatter key.
type SetField struct {
	Key string
	// Value is a string, a number, a bool or nil; a pointer to, slice of or string-keyed map of
	// these; or a [Date] or a [time.Time].
	Value any
}

// RemoveField removes a top-level frontmatter key.
type RemoveField struct{ Key string }

// AddObservation adds "- [category] content #tag (context)".
type AddObservation struct {
	Category, Content, Context string
	Tags                       []string
}

// RemoveObservation removes an observation. An empty part fits any.
type RemoveObservation struct {
	Category, Content string
	Line              uint32
}

// AddRelation adds "- type [[target]] (context)".
type AddRelation struct{ Type, Target, Context string }

// RemoveRelation removes a relation. An empty part fits any.
type RemoveRelation struct {
	Type, Target string
	Line         uint32
}

// SetInlineField sets or adds "key:: value". The value is one line of Markdown.
type SetInlineField struct {
	Key, Value string
	Line       uint32
}

// RemoveInlineField removes "key:: value".
type RemoveInlineField struct {
	Key  string
	Line uint32
}

// SetTask ticks or unticks the task that has this text, this line or both.
type SetTask struct {
	Text string
	Line uint32
	Done bool
	// Marker, such as "/" or "DOING", is given in place of Done.
	Marker string
}

// EditOptions guards an edit.
type EditOptions struct {
	// Source replaces the client's.
	Source string
	// Etag refuses the edit with [ErrStaleEtag] unless the note is still at this version.
	Etag string
	// RequestID makes a repeat get the first answer. The default is a random one.
	RequestID string
	// ValidateOnly answers as the edit would, and stores nothing.
	ValidateOnly bool
	// IgnoreLock edits a note that says "locked: true".
	IgnoreLock bool
}

// Edit applies edits to a note in order, all or none. The options may be nil.
func (c *Client) Edit(ctx context.Context, ref string, edits []Edit, options *EditOptions) (*pb.EditNoteResponse, error) {
	messages, err := encodeEach(edits, "edits", Edit.edit)
	if err != nil {
		return nil, err
	}
	o := cmp.Or(options, &EditOptions{})
	return c.Notes.EditNote(ctx, &pb.EditNoteRequest{
		Source: o.Source, Ref: ref, Edits: messages, Etag: o.Etag,
		RequestId: o.RequestID, ValidateOnly: o.ValidateOnly, IgnoreLock: o.IgnoreLock,
	})
}

// encodeEach tells each item its place, for its errors.
func encodeEach[Item, Message any](items []Item, name string, encode func(Item, string) (Message, error)) (_ []Message, err error) {
	messages := make([]Message, len(items))
	for i, item := range items {
		place := fmt.Sprintf("%s[%d]", name, i)
		if any(item) == nil {
			return nil, invalid(place, "%s is nil", place)
		}
		if messages[i], err = encode(item, place); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (e Append) edit(string) (*pb.Edit, error) {
	return &pb.Edit{Kind: &pb.Edit_Append{Append: e.Content}}, nil
}

func (e Prepend) edit(string) (*pb.Edit, error) {
	return &pb.Edit{Kind: &pb.Edit_Prepend{Prepend: e.Content}}, nil
}

func (e FindReplace) edit(string) (*pb.Edit, error) {
	message := &pb.FindReplace{Find: e.Find, Replace: e.Replace, ExpectedCount: e.ExpectedCount}
	return &pb.Edit{Kind: &pb.Edit_FindReplace{FindReplace: message}}, nil
}

func (e ReplaceSection) edit(string) (*pb.Edit, error) {
	message := &pb.SectionEdit{Heading: e.Heading, Content: e.Content, KeepSubsections: e.KeepSubsections}
	return &pb.Edit{Kind: &pb.Edit_ReplaceSection{ReplaceSection: message}}, nil
}

func (e InsertBeforeSection) edit(string) (*pb.Edit, error) {
	message := &pb.SectionEdit{Heading: e.Heading, Content: e.Content}
	return &pb.Edit{Kind: &pb.Edit_InsertBeforeSection{InsertBeforeSection: message}}, nil
}

func (e InsertAfterHeading) edit(string) (*pb.Edit, error) {
	message := &pb.SectionEdit{Heading: e.Heading, Content: e.Content}
	return &pb.Edit{Kind: &pb.Edit_InsertAfterHeading{InsertAfterHeading: message}}, nil
}

func (e AppendToSection) edit(string) (*pb.Edit, error) {
	message := &pb.SectionEdit{Heading: e.Heading, Content: e.Content, KeepSubsections: e.KeepSubsections}
	return &pb.Edit{Kind: &pb.Edit_AppendToSection{AppendToSection: message}}, nil
}

func (e RemoveField) edit(string) (*pb.Edit, error) {
	return &pb.Edit{Kind: &pb.Edit_RemoveField{RemoveField: e.Key}}, nil
}

func (e AddObservation) edit(string) (*pb.Edit, error) {
	message := &pb.NewObservation{Category: e.Category, Content: e.Content, Tags: e.Tags, Context: e.Context}
	return &pb.Edit{Kind: &pb.Edit_AddObservation{AddObservation: message}}, nil
}

func (e RemoveObservation) edit(string) (*pb.Edit, error) {
	message := &pb.ObservationMatch{Category: e.Category, Content: e.Content, Line: e.Line}
	return &pb.Edit{Kind: &pb.Edit_RemoveObservation{RemoveObservation: message}}, nil
}

func (e AddRelation) edit(string) (*pb.Edit, error) {
	message := &pb.NewRelation{Type: e.Type, Target: e.Target, Context: e.Context}
	return &pb.Edit{Kind: &pb.Edit_AddRelation{AddRelation: message}}, nil
}

func (e RemoveRelation) edit(string) (*pb.Edit, error) {
	message := &pb.RelationMatch{Type: e.Type, Target: e.Target, Line: e.Line}
	return &pb.Edit{Kind: &pb.Edit_RemoveRelation{RemoveRelation: message}}, nil
}

func (e SetInlineField) edit(string) (*pb.Edit, error) {
	message := &pb.InlineFieldEdit{Key: e.Key, Value: e.Value, Line: e.Line}
	return &pb.Edit{Kind: &pb.Edit_SetInlineField{SetInlineField: message}}, nil
}

func (e RemoveInlineField) edit(string) (*pb.Edit, error) {
	message := &pb.InlineFieldMatch{Key: e.Key, Line: e.Line}
	return &pb.Edit{Kind: &pb.Edit_RemoveInlineField{RemoveInlineField: message}}, nil
}

func (e SetField) edit(place string) (*pb.Edit, error) {
	message, err := encodeField(e.Key, e.Value, place+".Value")
	return &pb.Edit{Kind: &pb.Edit_SetField{SetField: message}}, err
}

func (e SetTask) edit(place string) (*pb.Edit, error) {
	message := &pb.TaskEdit{Text: e.Text, Line: e.Line, State: &pb.TaskEdit_Done{Done: e.Done}}
	if e.Marker != "" {
		if e.Done {
			return nil, invalid(place, "%s: give Done or Marker, not both", place)
		}
		message.State = &pb.TaskEdit_Marker{Marker: e.Marker}
	}
	return &pb.Edit{Kind: &pb.Edit_SetTask{SetTask: message}}, nil
}
