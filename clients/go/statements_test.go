package notelith_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"google.golang.org/grpc"

	"notelith.dev/notelith"
	pb "notelith.dev/notelith/gen/notelith/v1"
)

// echo answers with one row, whose column p has the parameter p.
func echo(_ int, stream grpc.ServerStream) error {
	request := &pb.RunQueryRequest{}
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	row := &pb.QueryRow{Values: []*pb.QueryValue{request.Parameters["p"]}}
	return stream.SendMsg(&pb.RunQueryResponse{Columns: []string{"p"}, Rows: []*pb.QueryRow{row}})
}

func TestParametersOfOtherGoTypes(t *testing.T) {
	type status string
	summer := func(zone *time.Location) time.Time { return time.Date(2026, 7, 20, 23, 30, 0, 0, zone) }
	withServer(t, notelith.Config{}, echo, func(t *testing.T, client *notelith.Client) {
		for _, each := range [][2]any{
			{uint8(7), int64(7)},
			{float32(0.5), 0.5},
			{new(status("open")), "open"},
			{(*int)(nil), nil},
			{[]string(nil), []any{}},
			{map[status][2]int{"k": {1, 2}}, map[string]any{"k": []any{int64(1), int64(2)}}},
			{-36*time.Hour - 10*time.Second - 1, notelith.CalendarDuration{Seconds: -129610, Nanoseconds: -1}},
			{notelith.CalendarDuration{Seconds: 60, Nanoseconds: -1}, notelith.CalendarDuration{Seconds: 59, Nanoseconds: 999999999}},
			{notelith.Date(summer(time.FixedZone("", -7200))), notelith.Date(time.Date(2026, 7, 20, 0, 0, 0, 0, time.UTC))},
			// In July the zone of this name is at +02:00, so the name would change the instant.
			{summer(time.FixedZone("CET", 3600)), summer(time.FixedZone("", 3600))},
			{summer(time.FixedZone("Mars/Olympus", -30)), summer(time.FixedZone("Mars/Olympus", -30))},
		} {
			result, err := client.Execute(t.Context(), "", map[string]any{"p": each[0]}, nil)
			must(t, err)
			equal(t, result.Rows[0].Map(), map[string]any{"p": each[1]})
			_, ok := result.Rows[0].Get("q")
			equal(t, ok, false)
		}
	})
}

func TestWhatCannotBeSentIsRefusedWithItsPlace(t *testing.T) {
	cycle := []any{nil}
	cycle[0] = cycle
	withServer(t, notelith.Config{}, refuse(unavailable), func(t *testing.T, client *notelith.Client) {
		for cause, value := range map[string]any{
			"parameters.p.k[1] has the type []uint8": []byte("a"),
			"type struct {}":                         struct{}{},
			"type map[int]int":                       map[int]int{},
			"64 bits":                                uint64(math.MaxUint64),
			"UTF-8":                                  "\xff",
			"note's ID":                              notelith.GraphNote{},
			"contains itself":                        cycle,
		} {
			_, err := client.Execute(t.Context(), "", map[string]any{"p": map[string]any{"k": []any{0, value}}}, nil)
			is(t, err, notelith.ErrInvalidArgument)
			mentions(t, err, cause)
		}
		_, err := client.Execute(t.Context(), "", nil, &notelith.QueryOptions{Revision: 1, At: time.Now()})
		mentions(t, err, "not both")
	})
}

func TestDurationsAndDatesConvert(t *testing.T) {
	length, ok := notelith.CalendarDuration{Days: 1, Seconds: -60}.Duration()
	equal(t, []any{length, ok}, []any{24*time.Hour - time.Minute, true})
	for _, unfit := range []notelith.CalendarDuration{{Months: 1}, {Days: 110_000}} {
		_, ok = unfit.Duration()
		equal(t, ok, false)
	}
	at := time.Date(2026, 7, 20, 14, 30, 0, 0, time.FixedZone("", 7200))
	text, err := json.Marshal([]any{
		notelith.Date(at), notelith.LocalTime(at), notelith.OffsetTime(at), notelith.LocalDateTime(at),
		notelith.CalendarDuration{Months: 14, Seconds: 10},
	})
	must(t, err)
	equal(t, string(text), `["2026-07-20","14:30:00","14:30:00+02:00","2026-07-20T14:30:00","P1Y2MT10S"]`)
}
