package notelith

import (
	"time"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// A GraphNote is a note in a result. Its ID is a ref for any other call.
type GraphNote struct {
	ID, Source, Path, Title, Type string
}

// A GraphRelationship is a verb from one note to another.
type GraphRelationship struct {
	Type, FromID, ToID string
	// Properties are those of the first line that states it.
	Properties map[string]any
}

// A GraphPath has notes in order, and the relationship between each and the next, in either
// direction.
type GraphPath struct {
	Notes         []GraphNote
	Relationships []GraphRelationship
}

// ToNative converts a value of a row, or of a note's Fields. It gives nil, bool, int64, float64,
// string, []any, map[string]any, [time.Time], [Date], [LocalTime], [OffsetTime], [LocalDateTime],
// [CalendarDuration], [GraphNote], [GraphRelationship] or [GraphPath]. A field that is absent is nil.
func ToNative(value *pb.QueryValue) any {
	switch kind := value.GetKind().(type) {
	case *pb.QueryValue_Boolean:
		return kind.Boolean
	case *pb.QueryValue_Integer:
		return kind.Integer
	case *pb.QueryValue_Real:
		return kind.Real
	case *pb.QueryValue_Text:
		return kind.Text
	case *pb.QueryValue_List:
		return convertAll(kind.List.GetValues(), ToNative)
	case *pb.QueryValue_Map:
		return nativeMap(kind.Map)
	case *pb.QueryValue_Note:
		return nativeNote(kind.Note)
	case *pb.QueryValue_Relationship:
		return nativeRelationship(kind.Relationship)
	case *pb.QueryValue_Path:
		notes := convertAll(kind.Path.GetNotes(), nativeNote)
		return GraphPath{notes, convertAll(kind.Path.GetRelationships(), nativeRelationship)}
	case *pb.QueryValue_Date:
		return readMoment[Date](kind.Date)
	case *pb.QueryValue_LocalTime:
		return readMoment[LocalTime](kind.LocalTime)
	case *pb.QueryValue_Time:
		return readMoment[OffsetTime](kind.Time)
	case *pb.QueryValue_LocalDatetime:
		return readMoment[LocalDateTime](kind.LocalDatetime)
	case *pb.QueryValue_Datetime:
		return readMoment[time.Time](kind.Datetime)
	case *pb.QueryValue_Duration:
		return readDuration(kind.Duration)
	}
	return nil
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func nativeMap(message *pb.QueryMap) map[string]any {
	entries := make(map[string]any, len(message.GetEntries()))
	for _, entry := range message.GetEntries() {
		entries[entry.GetKey()] = ToNative(entry.GetValue())
	}
	return entries
}

func nativeNote(node *pb.Node) GraphNote {
	return GraphNote{node.GetId(), node.GetSource(), node.GetPath(), node.GetTitle(), node.GetType()}
}

func nativeRelationship(link *pb.QueryRelationship) GraphRelationship {
	return GraphRelationship{link.GetType(), link.GetFromId(), link.GetToId(), nativeMap(link.GetProperties())}
}
