// Helpers calls every helper for tests/clients/test_helpers.py. Its arguments are an address and a source.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
	"time"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

func main() {
	client := must(notelith.NewClient(notelith.Config{Addresses: os.Args[1:2], Source: os.Args[2]}))
	defer client.Close()
	useNotes(context.Background(), client)
	useMemory(context.Background(), client)
}

func useNotes(ctx context.Context, client *notelith.Client) {
	edited := must(client.Edit(ctx, "Plan", []notelith.Edit{
		notelith.Append{Content: "The end."},
		notelith.Prepend{Content: "The start."},
		notelith.FindReplace{Find: "teh", Replace: "the", ExpectedCount: 2},
		notelith.ReplaceSection{Heading: "One", Content: "new words", KeepSubsections: true},
		notelith.InsertBeforeSection{Heading: "Two", Content: "before two"},
		notelith.InsertAfterHeading{Heading: "Two", Content: "under two"},
		notelith.AppendToSection{Heading: "One", Content: "after one", KeepSubsections: true},
		notelith.SetField{Key: "Due Days", Value: 3},
		notelith.RemoveField{Key: "draft"},
		notelith.AddObservation{Category: "risk", Content: "wind", Tags: []string{"sky"}, Context: "at sea"},
		notelith.RemoveObservation{Category: "risk", Content: "rain"},
		notelith.AddRelation{Type: "cites", Target: "Types", Context: "twice"},
		notelith.RemoveRelation{Type: "blocks", Target: "Gone"},
		notelith.SetInlineField{Key: "owner", Value: "Oda"},
		notelith.RemoveInlineField{Key: "stale"},
		notelith.SetTask{Text: "pack", Done: true},
		notelith.SetTask{Text: "book", Marker: "/"},
	}, nil))
	equal(must(client.Fields(ctx, "Plan", nil)), map[string]any{"due_days": int64(3), "owner": "Oda", "risk": "wind"})

	values := map[string]any{
		"text":   "7",
		"count":  int64(9007199254740993),
		"reals":  []any{2.0, 2.5, 1e21, 1e-7},
		"flag":   true,
		"none":   nil,
		"nested": map[string]any{"list": []any{int64(1), "1", false, "a \"b\"\n\\"}},
		"day":    notelith.Date(year(2026)),
		"moment": year(2026).Add(time.Hour),
	}
	var settings []notelith.Edit
	for key, value := range values {
		settings = append(settings, notelith.SetField{Key: key, Value: value})
	}
	batch := must(client.Batch(ctx, []notelith.Operation{
		notelith.WriteNote{Path: "Types.md", Content: "# Types\n", CreateOnly: true},
		notelith.EditNote{Ref: "Types", Edits: settings},
		notelith.MoveNote{Ref: "Old", Path: "New.md"},
		notelith.DeleteNote{Ref: "Gone"},
	}, nil))
	fmt.Printf("batch: %d results in %d revision\n", len(batch.Results), batch.Revision-edited.Revision)
	equal(must(client.Frontmatter(ctx, "Types", nil)), values)
	equal(must(client.Fields(ctx, "Soup", &notelith.FieldOptions{Source: "shared"})), map[string]any{"serves": int64(4)})

	stale := []notelith.Operation{notelith.DeleteNote{Ref: "Plan"}, notelith.DeleteNote{Ref: "Types", Etag: edited.Note.Etag}}
	fmt.Println("stale batch:", reason(client.Batch(ctx, stale, nil)))
	trial := must(client.Edit(ctx, "Plan", []notelith.Edit{notelith.Append{Content: "Tried."}},
		&notelith.EditOptions{ValidateOnly: true}))
	fmt.Println("trial:", strings.Contains(trial.Note.Content, "Tried."))
	fmt.Println("missing:", reason(client.Frontmatter(ctx, "Gone", nil)))

	near := must(client.BuildContext(ctx, "Plan", &notelith.ContextOptions{Depth: new(int32(0))}))
	fmt.Println("context:", join(near.Notes, (*pb.ContextNote).GetPath))
	late := must(client.BuildContext(ctx, "new words", &notelith.ContextOptions{Since: year(2100)}))
	fmt.Println("context since 2100:", len(late.Notes))
}

func useMemory(ctx context.Context, client *notelith.Client) {
	first := must(client.Observe(ctx, notelith.Event{Text: "I live in Oslo.", Speaker: "Oda", Time: year(2020)}, nil))
	fmt.Println("observe:", first.Ingested.Created)
	must(client.Observe(ctx, notelith.Event{Text: "I live in Lisbon.", Speaker: "Oda", Time: year(2024)}, nil))
	facts := func(options *notelith.FactOptions) string {
		return join(must(client.Facts(ctx, "Oda", options)).Facts, (*pb.Fact).GetValue)
	}
	fmt.Println("facts:", facts(nil))
	fmt.Println("facts in 2021:", facts(&notelith.FactOptions{ValidAt: year(2021)}))
	fmt.Println("facts known before:", facts(&notelith.FactOptions{Revision: first.Revision}))
	fmt.Println("facts of every page:", len(must(client.Facts(ctx, "Bo", &notelith.FactOptions{Source: "shared"})).Facts))

	note := must(client.Remember(ctx, "Oda prefers tea.", &notelith.RememberOptions{Keywords: []string{"drinks"}})).Note
	fmt.Println("remember:", note.Content, strings.Join(note.Keywords, ","))
	recalled := must(client.Recall(ctx, "Where do I live, and do I like tea?", &notelith.RecallOptions{Speaker: "Oda"}))
	fmt.Printf("recall: %s, %s\n", join(recalled.Facts, (*pb.Fact).GetValue), recalled.Notes[0].Content)
	mail := notelith.Event{
		FileName: "a.eml", Format: pb.EventFormat_EVENT_FORMAT_EMAIL,
		Data: []byte("From: bo@example.test\nSubject: Hello\n\nHello.\n"),
	}
	ingested := must(client.Ingest(ctx, []notelith.Event{{Text: "It rains."}, mail, {}}, nil))
	fmt.Printf("ingest: %d created, %d failed\n", ingested.Created, len(ingested.Failed))
}

func year(number int) time.Time { return time.Date(number, 1, 1, 0, 0, 0, 0, time.UTC) }

func join[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, ",")
}

func reason(_ any, err error) string {
	if refusal, ok := errors.AsType[*notelith.Error](err); ok {
		return refusal.Reason
	}
	return fmt.Sprint(err)
}

func equal(got, want map[string]any) {
	if !reflect.DeepEqual(got, want) {
		log.Panicf("got %#v, want %#v", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
