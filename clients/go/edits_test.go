package notelith_test

import (
	"math"
	"testing"
	"time"

	"notelith.dev/notelith"
)

func TestHelpersRefuseBadArgumentsWithTheirPlace(t *testing.T) {
	withServer(t, notelith.Config{}, hang, func(t *testing.T, client *notelith.Client) {
		for message, edit := range map[string]notelith.Edit{
			" is nil":                          nil,
			".Value[1] is not a finite number": notelith.SetField{Key: "a", Value: []float64{1, math.NaN()}},
			".Value.at is a time.Time":         notelith.SetField{Key: "a", Value: map[string]any{"at": time.Now().UTC()}},
			".Value has the type []uint8":      notelith.SetField{Key: "a", Value: []byte("a")},
			": give Done or Marker, not both":  notelith.SetTask{Text: "a", Done: true, Marker: "/"},
		} {
			edits := []notelith.Edit{notelith.Append{Content: "a"}, edit}
			_, err := client.Edit(t.Context(), "a", edits, nil)
			is(t, err, notelith.ErrInvalidArgument)
			mentions(t, err, "edits[1]"+message)
			_, err = client.Batch(t.Context(), []notelith.Operation{notelith.EditNote{Ref: "a", Edits: edits}}, nil)
			mentions(t, err, "operations[0].Edits[1]"+message)
		}
		_, err := client.Facts(t.Context(), "a", &notelith.FactOptions{Revision: 1, KnownAt: time.Now()})
		mentions(t, err, "give Revision or KnownAt, not both")
	})
}
