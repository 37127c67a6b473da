// Load makes small reads from many goroutines for a while, and prints their rate as JSON. It picks
// at random from the refs on its standard input, one a line.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

var (
	address = flag.String("address", "", "the server")
	kind    = flag.String("read", "get", "get, text or hop")
	callers = flag.Int("callers", 64, "how many goroutines share the client")
	length  = flag.Duration("time", 2*time.Second, "how long to count for, after a fifth as long to warm up")
	plain   = flag.Bool("plain", false, "make each read a call of its own")
	profile = flag.String("profile", "", "a file for a CPU profile")
)

// Each read checks that the reply is the one for its ref, which is a title.
var reads = map[string]func(*notelith.Client, string) (title string, err error){
	"get": func(client *notelith.Client, ref string) (string, error) {
		reply, err := client.Notes.GetNote(context.Background(), &pb.GetNoteRequest{Ref: ref})
		return reply.GetNote().GetTitle(), err
	},
	"text": func(client *notelith.Client, ref string) (string, error) {
		reply, err := client.Notes.GetNote(context.Background(), &pb.GetNoteRequest{Ref: ref, NoteOnly: true})
		return reply.GetNote().GetTitle(), err
	},
	"hop": func(client *notelith.Client, ref string) (string, error) {
		reply, err := client.Graph.Traverse(context.Background(), &pb.TraverseRequest{Ref: ref, Depth: 1})
		if err != nil {
			return "", err
		}
		return reply.Starts[0].Title, nil
	},
}

func main() {
	flag.Parse()
	read := reads[*kind]
	if read == nil {
		log.Fatalf("-read is %q, not get, text or hop", *kind)
	}
	input, err := io.ReadAll(os.Stdin)
	must(err)
	refs := strings.Split(strings.TrimSpace(string(input)), "\n")
	config := notelith.Config{Addresses: []string{*address}}
	if *plain {
		config.GatherReads = notelith.GatherNever
	}
	client, err := notelith.NewClient(config)
	must(err)
	defer client.Close()
	if *profile != "" {
		file, err := os.Create(*profile)
		must(err)
		defer file.Close()
		must(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	once := func(random *rand.Rand) {
		ref := refs[random.IntN(len(refs))]
		title, err := read(client, ref)
		must(err)
		if title != ref {
			log.Fatalf("the reply for %q is about %q", ref, title)
		}
	}
	rate(once, *length/5, 0)
	must(json.NewEncoder(os.Stdout).Encode(map[string]float64{"rate": rate(once, *length, 1)}))
}

// rate has every caller repeat a read for so long, and returns the reads a second.
func rate(once func(*rand.Rand), length time.Duration, seed uint64) float64 {
	var count atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for caller := range *callers {
		running.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(caller)))
			for more := true; more; more = time.Since(start) < length {
				once(random)
				count.Add(1)
			}
		})
	}
	running.Wait()
	return float64(count.Load()) / time.Since(start).Seconds()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
