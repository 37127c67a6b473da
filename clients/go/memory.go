package notelith

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// ContextOptions shapes and limits a context. Its fields are those of [pb.BuildContextRequest], and
// zero is the server's default.
type ContextOptions struct {
	Source string
	Kind   pb.QueryKind
	// Depth is in hops. Nil means 1, and new(int32(0)) follows no link.
	Depth               *int32
	MaxTokens, MaxNotes int32
	Since, Until        time.Time
	Types, Relations    []string
	TypeMatch           pb.TypeMatch
	Direction           pb.Direction
	Mode                pb.SearchMode
	AllSources, Rerank  bool
}

// BuildContext fits the notes around a ref or a question into a token budget. The options may be nil.
func (c *Client) BuildContext(ctx context.Context, query string, options *ContextOptions) (*pb.BuildContextResponse, error) {
	o := cmp.Or(options, &ContextOptions{})
	return c.Context.BuildContext(ctx, &pb.BuildContextRequest{
		Source: o.Source, Query: query, Kind: o.Kind, Depth: o.Depth,
		MaxTokens: o.MaxTokens, MaxNotes: o.MaxNotes, Since: timestamp(o.Since), Until: timestamp(o.Until),
		Types: o.Types, TypeMatch: o.TypeMatch, Direction: o.Direction, Relations: o.Relations,
		AllSources: o.AllSources, Mode: o.Mode, Rerank: o.Rerank,
	})
}

// An Event is something that was said, sent or written down. Its fields are those of [pb.Event].
type Event struct {
	Text, Speaker string
	// Time is when it happened. Zero is the date in Data, or else now.
	Time                      time.Time
	ID, Thread, Lane, Profile string
	Candidates                []*pb.Candidate
	Extra                     map[string]string
	// Data is a file in place of Text, such as a mailbox or a calendar. It needs a Format.
	Data     []byte
	FileName string
	Format   pb.EventFormat
	// Note is a ref to a stored note, in place of Text.
	Note string
}

func (e Event) message() *pb.Event {
	return &pb.Event{
		Text: e.Text, Speaker: e.Speaker, Time: timestamp(e.Time), Id: e.ID, Thread: e.Thread,
		Lane: e.Lane, Profile: e.Profile, Candidates: e.Candidates, Extra: e.Extra,
		Data: e.Data, FileName: e.FileName, Format: e.Format, Note: e.Note,
	}
}

// EventOptions says where events go, and how they are read.
type EventOptions struct {
	// Source replaces the client's.
	Source string
	// UseModel also asks the server's language model for candidates.
	UseModel bool
}

// Observe stores what was said as an event, and remembers what is meant to last. The options may be nil.
func (c *Client) Observe(ctx context.Context, event Event, options *EventOptions) (*pb.ObserveResponse, error) {
	o := cmp.Or(options, &EventOptions{})
	return c.Agent.Observe(ctx, &pb.ObserveRequest{Source: o.Source, Event: event.message(), UseModel: o.UseModel})
}

// Ingest stores events in one revision. One that cannot be stored is listed in the reply's Failed.
// The options may be nil.
func (c *Client) Ingest(ctx context.Context, events []Event, options *EventOptions) (*pb.IngestResponse, error) {
	o := cmp.Or(options, &EventOptions{})
	return c.Memory.Ingest(ctx, &pb.IngestRequest{
		Source: o.Source, Events: convertAll(events, Event.message), UseModel: o.UseModel,
	})
}

// RecallOptions shapes and limits a recall. Its fields are those of [pb.RecallRequest], and zero is
// the server's default.
type RecallOptions struct {
	Source, Lane, Speaker         string
	Subjects                      []string
	MaxNotes, MaxFacts, MaxTokens int32
	// MaxPassages is 10 if nil, and new(int32(0)) asks for none.
	MaxPassages *int32
	ValidAt     time.Time
	Mode        pb.SearchMode
}

// Recall gives the facts, memory notes and passages that bear on a question. The options may be nil.
func (c *Client) Recall(ctx context.Context, query string, options *RecallOptions) (*pb.RecallResponse, error) {
	o := cmp.Or(options, &RecallOptions{})
	return c.Agent.Recall(ctx, &pb.RecallRequest{
		Source: o.Source, Query: query, Subjects: o.Subjects, Lane: o.Lane, Speaker: o.Speaker,
		MaxNotes: o.MaxNotes, MaxFacts: o.MaxFacts, MaxTokens: o.MaxTokens, MaxPassages: o.MaxPassages,
		ValidAt: timestamp(o.ValidAt), Mode: o.Mode,
	})
}

// RememberOptions has what helps to find a claim, as in [pb.MemoryNote].
type RememberOptions struct {
	Source                                        string
	ID, Context, Category, Timestamp, Lane, Event string
	Keywords, Tags                                []string
	Links                                         []*pb.MemoryLink
	// ValidateOnly answers, and stores nothing.
	ValidateOnly bool
}

// Remember stores one claim as a memory note. The options may be nil.
func (c *Client) Remember(ctx context.Context, content string, options *RememberOptions) (*pb.RememberResponse, error) {
	o := cmp.Or(options, &RememberOptions{})
	return c.Agent.Remember(ctx, &pb.RememberRequest{Source: o.Source, ValidateOnly: o.ValidateOnly, Note: &pb.MemoryNote{
		Content: content, Id: o.ID, Context: o.Context, Category: o.Category, Timestamp: o.Timestamp,
		Lane: o.Lane, Event: o.Event, Keywords: o.Keywords, Tags: o.Tags, Links: o.Links,
	}})
}

// FactOptions chooses among a subject's facts.
type FactOptions struct {
	Source, Slot, Lane string
	// ValidAt is when the facts must hold. Zero is now.
	ValidAt time.Time
	// All also gives those that do not hold then.
	All bool
	// Revision, or KnownAt, reads the notes as they were. Zero is the present.
	Revision uint64
	KnownAt  time.Time
}

// Facts gives a subject's facts and relations, with every page in one reply. The options may be nil.
func (c *Client) Facts(ctx context.Context, subject string, options *FactOptions) (*pb.ListFactsResponse, error) {
	o := cmp.Or(options, &FactOptions{})
	request := &pb.ListFactsRequest{
		Source: o.Source, Subject: subject, Slot: o.Slot, Lane: o.Lane, ValidAt: timestamp(o.ValidAt), All: o.All,
	}
	switch {
	case o.Revision != 0 && !o.KnownAt.IsZero():
		return nil, invalid("known_at", "give Revision or KnownAt, not both")
	case o.Revision != 0:
		request.KnownAt = &pb.AsOf{Point: &pb.AsOf_Revision{Revision: o.Revision}}
	case !o.KnownAt.IsZero():
		request.KnownAt = &pb.AsOf{Point: &pb.AsOf_Time{Time: timestamp(o.KnownAt)}}
	}
	var whole *pb.ListFactsResponse
	for page, err := range Pages(ctx, c.Memory.ListFacts, request) {
		if err != nil {
			return nil, err
		}
		if whole == nil {
			whole = &pb.ListFactsResponse{Subject: page.Subject, Revision: page.Revision}
		}
		whole.Facts = append(whole.Facts, page.Facts...)
		whole.Relations = append(whole.Relations, page.Relations...)
	}
	return whole, nil
}

// timestamp leaves the zero time unset.
func timestamp(moment time.Time) *timestamppb.Timestamp {
	if moment.IsZero() {
		return nil
	}
	return timestamppb.New(moment)
}
