package notelith

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// QueryOptions says what a statement reads, and limits it. A limit of zero is the server's default.
type QueryOptions struct {
	// Sources are those whose notes are the nodes. The default is the client's source.
	Sources []string
	// AllSources reads every source that the caller may, in place of Sources.
	AllSources bool
	// TypeMatch says how labels are widened by the aliases of each source's pack.
	TypeMatch pb.TypeMatch
	// Revision, or At, reads the notes as they were. Zero is the present.
	Revision uint64
	At       time.Time
	// ValidAt is when a memory pack's facts must hold. Zero is now.
	ValidAt time.Time
	// MaxRows leaves out further rows, and the result is then Truncated.
	MaxRows        uint32
	MaxMemoryBytes uint64
	// MaxTime is for planning and running.
	MaxTime time.Duration
}

// A QueryResult is all that a statement gave.
type QueryResult struct {
	Columns []string
	Rows    []Row
	// Notices say what is probably a mistake, such as a label that no note has.
	Notices []*pb.QueryNotice
	// Plan is empty without EXPLAIN or PROFILE.
	Plan []*pb.QueryPlanStep
	// Truncated means that there were more rows than MaxRows.
	Truncated bool
	// Revision is the one that was read.
	Revision uint64
}

// A Row has a value for each column, of a type that [ToNative] gives.
type Row struct {
	Values  []any
	columns []string
}

// Get is the value in the column of this name. It is not ok if there is no such column.
func (r Row) Get(column string) (value any, ok bool) {
	if i := slices.Index(r.columns, column); i >= 0 {
		return r.Values[i], true
	}
	return nil, false
}

// Map has the values by their columns' names.
func (r Row) Map() map[string]any {
	values := make(map[string]any, len(r.columns))
	for i, column := range r.columns {
		values[column] = r.Values[i]
	}
	return values
}

// Execute runs a statement, such as "MATCH (b:book) WHERE b.rating > $least RETURN b.title". Both
// parameters and options may be nil.
//
// A parameter may be what [ToNative] gives, apart from the parts of the graph; any other integer or
// float; a [time.Duration]; or a pointer to, slice of or string-keyed map of these.
func (c *Client) Execute(ctx context.Context, statement string, parameters map[string]any, options *QueryOptions) (*QueryResult, error) {
	request, err := cmp.Or(options, &QueryOptions{}).request(c.channel.source)
	if err != nil {
		return nil, err
	}
	request.Statement, request.Parameters = statement, make(map[string]*pb.QueryValue, len(parameters))
	for name, value := range parameters {
		if request.Parameters[name], err = encodeParameter(value, "parameters."+name, 0); err != nil {
			return nil, err
		}
	}
	var result *QueryResult
	for reply, err := range Replies(ctx, c.Queries.RunQuery, request) {
		if err != nil {
			return nil, err
		}
		if result == nil {
			result = &QueryResult{
				Columns:   reply.Columns,
				Notices:   reply.Notices,
				Plan:      reply.Plan,
				Truncated: reply.Truncated,
				Revision:  reply.Revision,
			}
		}
		for _, row := range reply.Rows {
			result.Rows = append(result.Rows, Row{convertAll(row.Values, ToNative), result.Columns})
		}
	}
	if result == nil {
		return nil, &Error{Code: codes.Internal, Message: "the server ended the call without a reply"}
	}
	return result, nil
}

// request has all but the statement and its parameters. The source is the client's own.
func (o *QueryOptions) request(source string) (*pb.RunQueryRequest, error) {
	request := &pb.RunQueryRequest{
		Sources:        o.Sources,
		AllSources:     o.AllSources,
		TypeMatch:      o.TypeMatch,
		MaxRows:        o.MaxRows,
		MaxMemoryBytes: o.MaxMemoryBytes,
		MaxSeconds:     o.MaxTime.Seconds(),
	}
	if source != "" && len(o.Sources) == 0 && !o.AllSources {
		request.Sources = []string{source}
	}
	switch {
	case o.Revision != 0 && !o.At.IsZero():
		return nil, invalid("as_of", "give Revision or At, not both")
	case o.Revision != 0:
		request.AsOf = &pb.AsOf{Point: &pb.AsOf_Revision{Revision: o.Revision}}
	case !o.At.IsZero():
		request.AsOf = &pb.AsOf{Point: &pb.AsOf_Time{Time: timestamppb.New(o.At)}}
	}
	if !o.ValidAt.IsZero() {
		request.ValidAt = timestamppb.New(o.ValidAt)
	}
	return request, nil
}
