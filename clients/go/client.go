// Package notelith is the Go client of a Notelith server.
//
// A [Client] has the generated client of each service as a field. Calls through them get the
// client's token, defaults, deadline and retries, and fail with an [*Error]. The messages are in
// [notelith.dev/notelith/gen/notelith/v1].
package notelith

import (
	"google.golang.org/grpc"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

// A Client reaches one store. It is safe for concurrent use, and is meant to be shared.
type Client struct {
	Access  pb.AccessServiceClient
	Agent   pb.AgentServiceClient
	Context pb.ContextServiceClient
	Folders pb.FolderServiceClient
	Graph   pb.GraphServiceClient
	History pb.HistoryServiceClient
	Memory  pb.MemoryServiceClient
	Notes   pb.NoteServiceClient
	Packs   pb.PackServiceClient
	Queries pb.QueryServiceClient
	Reads   pb.ReadServiceClient
	Schemas pb.SchemaServiceClient
	Search  pb.SearchServiceClient
	Store   pb.StoreServiceClient

	channel *channel
}

// NewClient checks the configuration and reads its certificates. The first call connects.
func NewClient(config Config) (*Client, error) {
	ch, err := newChannel(config)
	if err != nil {
		return nil, err
	}
	return &Client{
		Access:  pb.NewAccessServiceClient(ch),
		Agent:   pb.NewAgentServiceClient(ch),
		Context: pb.NewContextServiceClient(ch),
		Folders: pb.NewFolderServiceClient(ch),
		Graph:   pb.NewGraphServiceClient(ch),
		History: pb.NewHistoryServiceClient(ch),
		Memory:  pb.NewMemoryServiceClient(ch),
		Notes:   pb.NewNoteServiceClient(ch),
		Packs:   pb.NewPackServiceClient(ch),
		Queries: pb.NewQueryServiceClient(ch),
		Reads:   pb.NewReadServiceClient(ch),
		Schemas: pb.NewSchemaServiceClient(ch),
		Search:  pb.NewSearchServiceClient(ch),
		Store:   pb.NewStoreServiceClient(ch),
		channel: ch,
	}, nil
}

// Conn is what the client's services call through. Give it to any other generated client, such as
// that of gRPC's health service.
func (c *Client) Conn() grpc.ClientConnInterface { return c.channel }

// Revision is the highest revision of any reply so far.
func (c *Client) Revision() uint64 { return c.channel.revision.Load() }

// AdvanceRevision makes later calls see at least this revision, such as another client's.
func (c *Client) AdvanceRevision(revision uint64) { c.channel.advanceRevision(revision) }

// Close ends every call, import and watch that is under way. Closing again does nothing.
func (c *Client) Close() error { return c.channel.close() }
