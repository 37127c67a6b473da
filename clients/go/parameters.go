package notelith

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// Protobuf reads 100 messages deep, and each map takes three. This also stops a cycle.
const mostLevels = 30

// encodeParameter converts a native value, or names the place of what cannot be sent.
func encodeParameter(value any, place string, level int) (*pb.QueryValue, error) {
	message := &pb.QueryValue{}
	switch value := value.(type) {
	case nil:
	case time.Time:
		message.Kind = &pb.QueryValue_Datetime{Datetime: writeDatetime(value)}
	case Date:
		message.Kind = &pb.QueryValue_Date{Date: value.String()}
	case LocalTime:
		message.Kind = &pb.QueryValue_LocalTime{LocalTime: value.String()}
	case OffsetTime:
		message.Kind = &pb.QueryValue_Time{Time: value.String()}
	case LocalDateTime:
		message.Kind = &pb.QueryValue_LocalDatetime{LocalDatetime: value.String()}
	case time.Duration:
		message.Kind = &pb.QueryValue_Duration{Duration: CalendarDuration{Nanoseconds: int64(value)}.String()}
	case CalendarDuration:
		message.Kind = &pb.QueryValue_Duration{Duration: value.String()}
	case GraphNote, GraphRelationship, GraphPath:
		return nil, invalid(place, "%s is a %T: pass a note's ID instead", place, value)
	default:
		return encodeByKind(reflect.ValueOf(value), place, level)
	}
	return message, nil
}

// encodeByKind goes by the underlying type, so that named types and typed collections work too.
func encodeByKind(value reflect.Value, place string, level int) (*pb.QueryValue, error) {
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		return &pb.QueryValue{Kind: &pb.QueryValue_Boolean{Boolean: value.Bool()}}, nil
	case value.CanInt():
		return &pb.QueryValue{Kind: &pb.QueryValue_Integer{Integer: value.Int()}}, nil
	case value.CanUint():
		if value.Uint() > math.MaxInt64 {
			return nil, invalid(place, "%s does not fit a signed integer of 64 bits", place)
		}
		return &pb.QueryValue{Kind: &pb.QueryValue_Integer{Integer: int64(value.Uint())}}, nil
	case value.CanFloat():
		return &pb.QueryValue{Kind: &pb.QueryValue_Real{Real: value.Float()}}, nil
	case kind == reflect.String:
		if !utf8.ValidString(value.String()) {
			return nil, invalid(place, "%s is not valid UTF-8", place)
		}
		return &pb.QueryValue{Kind: &pb.QueryValue_Text{Text: value.String()}}, nil
	case kind == reflect.Pointer && value.IsNil():
		return &pb.QueryValue{}, nil
	case level == mostLevels:
		return nil, invalid(place, "%s is over %d levels deep, or contains itself", place, mostLevels)
	case kind == reflect.Pointer:
		return encodeParameter(value.Elem().Interface(), place, level+1)
	case (kind == reflect.Slice || kind == reflect.Array) && value.Type().Elem().Kind() != reflect.Uint8:
		return encodeList(value, place, level+1)
	case kind == reflect.Map && value.Type().Key().Kind() == reflect.String:
		return encodeMap(value, place, level+1)
	}
	return nil, invalid(place, "%s has the type %s, which no statement or field takes", place, value.Type())
}

func encodeList(list reflect.Value, place string, level int) (_ *pb.QueryValue, err error) {
	values := make([]*pb.QueryValue, list.Len())
	for i := range values {
		values[i], err = encodeParameter(list.Index(i).Interface(), fmt.Sprintf("%s[%d]", place, i), level)
		if err != nil {
			return nil, err
		}
	}
	return &pb.QueryValue{Kind: &pb.QueryValue_List{List: &pb.QueryList{Values: values}}}, nil
}

func encodeMap(entries reflect.Value, place string, level int) (*pb.QueryValue, error) {
	message := &pb.QueryMap{}
	for key, item := range entries.Seq2() {
		if !utf8.ValidString(key.String()) {
			return nil, invalid(place, "%s has a key that is not valid UTF-8", place)
		}
		value, err := encodeParameter(item.Interface(), place+"."+key.String(), level)
		if err != nil {
			return nil, err
		}
		message.Entries = append(message.Entries, &pb.QueryEntry{Key: key.String(), Value: value})
	}
	slices.SortFunc(message.Entries, func(a, b *pb.QueryEntry) int { return cmp.Compare(a.Key, b.Key) })
	return &pb.QueryValue{Kind: &pb.QueryValue_Map{Map: message}}, nil
}
