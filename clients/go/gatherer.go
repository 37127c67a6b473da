package notelith

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

const (
	batchReads     = 1_000
	readBatchBytes = 64 << 10
	// A larger request is a plain call.
	smallRequestBytes = 16 << 10
	// Reads queue up behind this many unanswered batches, but no longer than longestHold, since
	// those may be slow.
	batchesInFlight = 2
	longestHold     = 2 * time.Millisecond
	idleTime        = time.Second
	// How long reads are plain calls once a server has refused the stream, or has not known it.
	afterRefusal       = time.Second
	afterUnimplemented = time.Minute
)

// smallReads has the name in a batch of each RPC that is gathered.
var smallReads = map[string]string{
	pb.NoteService_GetNote_FullMethodName:         "GetNote",
	pb.GraphService_Traverse_FullMethodName:       "Traverse",
	pb.GraphService_FindPath_FullMethodName:       "FindPath",
	pb.GraphService_QueryNotes_FullMethodName:     "QueryNotes",
	pb.MemoryService_ListFacts_FullMethodName:     "ListFacts",
	pb.HistoryService_ListVersions_FullMethodName: "ListVersions",
}

// errNotGathered tells the caller to make a plain call instead.
var errNotGathered = errors.New("notelith: the read was not gathered")

// A gatherer sends the small reads for one node in batches, on a ReadStream that is open while
// there are any.
type gatherer struct {
	channel *channel
	conn    *grpc.ClientConn

	// mutex also guards the fields of each readStream.
	mutex      sync.Mutex
	stream     *readStream
	lastRead   time.Time
	plainUntil time.Time
}

// A readStream is the state of one ReadStream call.
type readStream struct {
	lastID uint64
	// waiting has every read whose caller waits, and queue those of them that are not yet sent.
	waiting   map[uint64]*read
	queue     []*read
	cancelled []uint64
	inFlight  int
	wake      chan struct{}
}

type read struct {
	message  pb.Read
	deadline time.Time
	// One of result and err is set before done is closed.
	result *pb.ReadResult
	err    error
	done   chan struct{}
}

// invoke makes one attempt at a read. It fails as [grpc.ClientConn.Invoke] would, or with
// errNotGathered.
func (g *gatherer) invoke(ctx context.Context, name string, request, reply any) error {
	question, isMessage := request.(proto.Message)
	answer, wantsMessage := reply.(proto.Message)
	if !isMessage || !wantsMessage || ctx.Err() != nil {
		return errNotGathered
	}
	data, err := proto.Marshal(question)
	if err != nil || len(data) > smallRequestBytes {
		return errNotGathered
	}
	r := &read{message: pb.Read{Method: name, Request: data}, done: make(chan struct{})}
	r.deadline, _ = ctx.Deadline()
	s := g.add(r)
	if s == nil {
		return errNotGathered
	}
	select {
	case <-r.done:
		return r.decode(answer)
	case <-ctx.Done():
		g.withdraw(s, r)
		return status.FromContextError(ctx.Err()).Err()
	}
}

func (r *read) decode(reply proto.Message) error {
	if r.err != nil {
		return r.err
	}
	switch outcome := r.result.Outcome.(type) {
	case *pb.ReadResult_Response:
		if err := proto.Unmarshal(outcome.Response, reply); err != nil {
			return status.Errorf(codes.Internal, "cannot decode the reply: %v", err)
		}
		return nil
	case *pb.ReadResult_Status:
		if failure := new(spb.Status); proto.Unmarshal(outcome.Status, failure) == nil && failure.Code != 0 {
			return status.ErrorProto(failure)
		}
	}
	return errNotGathered
}

// add queues a read and returns its stream, or nil while reads are plain calls.
func (g *gatherer) add(r *read) *readStream {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	now, last := time.Now(), g.lastRead
	g.lastRead = now
	if g.stream == nil {
		// A lone read would only pay for opening the stream.
		if now.Sub(last) > idleTime || now.Before(g.plainUntil) {
			return nil
		}
		g.stream = &readStream{waiting: map[uint64]*read{}, wake: make(chan struct{}, 1)}
		go g.run(g.stream)
	}
	s := g.stream
	s.lastID++
	r.message.Id = s.lastID
	s.waiting[s.lastID] = r
	if s.queue = append(s.queue, r); len(s.queue) == 1 {
		s.signal()
	}
	return s
}

// withdraw forgets a read whose caller has left, and tells the server if it has been sent.
func (g *gatherer) withdraw(s *readStream, r *read) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if s.waiting[r.message.Id] == nil {
		return
	}
	delete(s.waiting, r.message.Id)
	if at := slices.Index(s.queue, r); at >= 0 {
		s.queue = slices.Delete(s.queue, at, at+1)
	} else {
		s.cancelled = append(s.cancelled, r.message.Id)
		s.signal()
	}
}

func (s *readStream) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// run opens the call, and hands out its results until it ends.
func (g *gatherer) run(s *readStream) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	call, err := pb.NewReadServiceClient(g.conn).ReadStream(g.channel.withHeaders(ctx))
	if err == nil {
		go g.send(ctx, s, call)
	}
	for err == nil {
		var reply *pb.ReadStreamResponse
		if reply, err = call.Recv(); err == nil {
			g.deliver(s, reply.Results)
		}
	}
	g.end(s, err)
}

func (g *gatherer) deliver(s *readStream, results []*pb.ReadResult) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, result := range results {
		if r := s.waiting[result.Id]; r != nil {
			delete(s.waiting, result.Id)
			r.result = result
			close(r.done)
		}
	}
	s.inFlight = max(s.inFlight-1, 0)
	if len(s.queue) > 0 {
		s.signal()
	}
}

// end passes a break on to the unanswered reads. After any other ending they become plain calls,
// so that each gets its own answer or error.
func (g *gatherer) end(s *readStream, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var pause time.Duration
	switch status.Code(err) {
	case codes.Unavailable:
	case codes.Unimplemented:
		pause, err = afterUnimplemented, errNotGathered
	default:
		pause, err = afterRefusal, errNotGathered
	}
	if g.stream == s {
		g.stream, g.plainUntil = nil, time.Now().Add(pause)
	}
	for _, r := range s.waiting {
		r.err = err
		close(r.done)
	}
	s.waiting, s.queue = nil, nil
}

// send sends batches until the call ends, or closes it once it is idle.
func (g *gatherer) send(ctx context.Context, s *readStream, call pb.ReadService_ReadStreamClient) {
	idle, hold := time.NewTicker(idleTime), time.NewTimer(longestHold)
	defer idle.Stop()
	defer hold.Stop()
	var lastID uint64
	for overdue := false; ; {
		batch, held := g.take(s, overdue)
		overdue = false
		if batch != nil {
			// If this fails the call has ended, and Recv says why.
			if call.Send(batch) != nil {
				return
			}
			hold.Reset(longestHold)
			continue
		}
		var holding <-chan time.Time
		if held {
			holding = hold.C
		}
		select {
		case <-s.wake:
		case <-holding:
			overdue = true
			hold.Reset(longestHold)
		case <-idle.C:
			if g.retire(s, &lastID) {
				call.CloseSend()
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// take returns the next batch, or else says whether there is one that must wait for an answer.
func (g *gatherer) take(s *readStream, overdue bool) (batch *pb.ReadStreamRequest, held bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if overdue {
		s.inFlight = 0
	}
	if len(s.cancelled) == 0 && (len(s.queue) == 0 || s.inFlight >= batchesInFlight) {
		return nil, len(s.queue) > 0
	}
	// The client's revision only grows, so its present one serves every read that is queued.
	batch = &pb.ReadStreamRequest{Consistency: g.channel.wantedConsistency(), CancelledIds: s.cancelled}
	batch.Reads = make([]*pb.Read, 0, min(len(s.queue), batchReads))
	now, size := time.Now(), 0
	for _, r := range s.queue[:cap(batch.Reads)] {
		if size += len(r.message.Request); size > readBatchBytes {
			break
		}
		if !r.deadline.IsZero() {
			r.message.TimeoutMs = uint32(min(max(r.deadline.Sub(now).Milliseconds(), 0)+1, math.MaxUint32))
		}
		batch.Reads = append(batch.Reads, &r.message)
	}
	s.queue, s.cancelled = slices.Delete(s.queue, 0, len(batch.Reads)), nil
	if len(batch.Reads) > 0 {
		s.inFlight++
	}
	return batch, false
}

// retire stops giving reads to a stream that has had none since the one with lastID.
func (g *gatherer) retire(s *readStream, lastID *uint64) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	idle := s.lastID == *lastID && len(s.waiting) == 0 && len(s.cancelled) == 0
	*lastID = s.lastID
	if idle && g.stream == s {
		g.stream = nil
	}
	return idle
}
