package main

import (
	"context"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

func execute(ctx context.Context, client *notelith.Client, c command) (any, error) {
	request := decode(c.Request, &pb.RunQueryRequest{})
	parameters := object{}
	for name, value := range request.Parameters {
		parameters[name] = notelith.ToNative(value)
	}
	options := &notelith.QueryOptions{
		Sources:        request.Sources,
		AllSources:     request.AllSources,
		TypeMatch:      request.TypeMatch,
		Revision:       request.AsOf.GetRevision(),
		MaxRows:        request.MaxRows,
		MaxMemoryBytes: request.MaxMemoryBytes,
		MaxTime:        time.Duration(request.MaxSeconds * float64(time.Second)),
	}
	if at := request.AsOf.GetTime(); at != nil {
		options.At = at.AsTime()
	}
	if request.ValidAt != nil {
		options.ValidAt = request.ValidAt.AsTime()
	}
	result, err := client.Execute(ctx, request.Statement, parameters, options)
	if err != nil {
		return nil, err
	}
	last := object{}
	if count := len(result.Rows); count > 0 {
		for _, column := range result.Columns {
			last[column], _ = result.Rows[count-1].Get(column)
		}
	}
	return object{
		"columns":   result.Columns,
		"rows":      showAll(result.Rows),
		"last":      show(last),
		"notices":   encodeAll(result.Notices),
		"plan":      encodeAll(result.Plan),
		"truncated": result.Truncated,
		"revision":  strconv.FormatUint(result.Revision, 10),
	}, nil
}

// show gives a native value in the protocol's form.
func show(value any) any {
	switch v := value.(type) {
	case nil:
		return "null"
	case bool:
		return fmt.Sprint("boolean ", v)
	case int64:
		return fmt.Sprint("integer ", v)
	case float64:
		return fmt.Sprint("real ", v)
	case string:
		return "text " + v
	case []any:
		return showAll(v)
	case notelith.Row:
		return showAll(v.Values)
	case object:
		entries := object{}
		for key, item := range v {
			entries[key] = show(item)
		}
		return entries
	case notelith.GraphNote:
		return object{"note": []string{v.ID, v.Source, v.Path, v.Title, v.Type}}
	case notelith.GraphRelationship:
		return object{"relationship": []string{v.FromID, v.Type, v.ToID}, "properties": show(v.Properties)}
	case notelith.GraphPath:
		return object{"notes": showAll(v.Notes), "relationships": showAll(v.Relationships)}
	case notelith.CalendarDuration:
		nanos := big.NewInt(v.Seconds)
		nanos.Mul(nanos, big.NewInt(1e9)).Add(nanos, big.NewInt(v.Nanoseconds))
		return fmt.Sprint("duration ", v.Months, v.Days, nanos)
	}
	return fmt.Sprintf("%T %v", value, value)
}

func showAll[T any](values []T) []any {
	shown := make([]any, len(values))
	for i, value := range values {
		shown[i] = show(value)
	}
	return shown
}
