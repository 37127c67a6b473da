package notelith

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// A statement's properties(n) has these beside the fields.
var builtInProperties = strings.Fields(
	"id source path folder title type permalink lane tags aliases created updated observations tasks frontmatter")

// FieldOptions says where a note is.
type FieldOptions struct {
	// Source replaces the client's.
	Source string
}

// Frontmatter gives a note's frontmatter, with keys as written and values of the types that
// [ToNative] gives. The options may be nil.
func (c *Client) Frontmatter(ctx context.Context, ref string, options *FieldOptions) (map[string]any, error) {
	return c.readMap(ctx, "n.frontmatter", ref, options)
}

// Fields gives a note's fields, from its frontmatter, observations and inline fields, by their
// names in snake form. The options may be nil.
func (c *Client) Fields(ctx context.Context, ref string, options *FieldOptions) (map[string]any, error) {
	fields, err := c.readMap(ctx, "properties(n)", ref, options)
	for _, name := range builtInProperties {
		delete(fields, name)
	}
	return fields, err
}

// readMap has a statement give the types, since GetNote's frontmatter cannot tell 7 from "7".
func (c *Client) readMap(ctx context.Context, expression, ref string, options *FieldOptions) (map[string]any, error) {
	source := cmp.Or(options, &FieldOptions{}).Source
	found, err := c.Notes.GetNote(ctx, &pb.GetNoteRequest{Source: source, Ref: ref, NoteOnly: true})
	if err != nil {
		return nil, err
	}
	note := found.GetNote()
	result, err := c.Execute(ctx, "MATCH (n {id: $id}) RETURN "+expression,
		map[string]any{"id": note.GetId()}, &QueryOptions{Sources: []string{note.GetSource()}})
	if err != nil {
		return nil, err
	}
	if len(result.Rows) == 0 {
		return nil, &Error{
			Code: codes.NotFound, Reason: "NOTE_NOT_FOUND",
			Message:  fmt.Sprintf("the note '%s' was deleted while it was read", ref),
			Metadata: map[string]string{"ref": ref},
		}
	}
	values, _ := result.Rows[0].Values[0].(map[string]any)
	return values, nil
}

// encodeField converts a native value, or names the place of what frontmatter cannot hold.
func encodeField(key string, value any, place string) (*pb.Field, error) {
	message, err := encodeParameter(value, place, 0)
	if err != nil {
		return nil, err
	}
	switch kind := message.Kind.(type) {
	case *pb.QueryValue_Text:
		return &pb.Field{Key: key, Value: &pb.Field_Text{Text: kind.Text}}, nil
	case *pb.QueryValue_Date:
		return &pb.Field{Key: key, Value: &pb.Field_Typed{Typed: kind.Date}}, nil
	case *pb.QueryValue_Datetime:
		// Frontmatter has offsets, and no names of zones.
		moment, _, _ := strings.Cut(kind.Datetime, "[")
		return &pb.Field{Key: key, Value: &pb.Field_Typed{Typed: moment}}, nil
	}
	plain, err := jsonValue(message, place)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(plain)
	return &pb.Field{Key: key, Value: &pb.Field_Json{Json: string(text)}}, err
}

func jsonValue(message *pb.QueryValue, place string) (_ any, err error) {
	switch kind := message.Kind.(type) {
	case nil, *pb.QueryValue_Boolean, *pb.QueryValue_Integer, *pb.QueryValue_Text:
		return ToNative(message), nil
	case *pb.QueryValue_Real:
		if math.IsNaN(kind.Real) || math.IsInf(kind.Real, 0) {
			return nil, invalid(place, "%s is not a finite number", place)
		}
		return json.Number(writeReal(kind.Real)), nil
	case *pb.QueryValue_List:
		return encodeEach(kind.List.Values, place, jsonValue)
	case *pb.QueryValue_Map:
		entries := make(map[string]any, len(kind.Map.Entries))
		for _, entry := range kind.Map.Entries {
			if entries[entry.Key], err = jsonValue(entry.Value, place+"."+entry.Key); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return nil, invalid(place, "%s is a %T, which cannot be set here: pass its text", place, ToNative(message))
}

// writeReal always writes a point. Without one, 2 would read back as an integer and 1e+21 as text.
func writeReal(number float64) string {
	format := byte('f')
	if size := math.Abs(number); size >= 1e21 || 0 < size && size < 1e-6 {
		format = 'e'
	}
	text := strconv.FormatFloat(number, format, -1, 64)
	switch {
	case strings.Contains(text, "."):
		return text
	case format == 'e':
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text + ".0"
}
