package notelith

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// A CalendarDuration has months, days and clock time, kept apart because none is a fixed number of
// another.
type CalendarDuration struct {
	Months, Days int64
	// The clock time is their sum. In a result they have one sign, and Nanoseconds is under a second.
	Seconds, Nanoseconds int64
}

// Duration is the length, with days of 24 hours. It is not ok if there are months, or if the length
// is beyond time.Duration's 292 years.
func (d CalendarDuration) Duration() (length time.Duration, ok bool) {
	sum := big.NewInt(d.Days)
	sum.Mul(sum, big.NewInt(86400)).Add(sum, big.NewInt(d.Seconds))
	sum.Mul(sum, big.NewInt(1e9)).Add(sum, big.NewInt(d.Nanoseconds))
	if d.Months != 0 || !sum.IsInt64() {
		return 0, false
	}
	return time.Duration(sum.Int64()), true
}

// String gives ISO 8601, with a sign on each part: P1Y2M-3DT4H0.5S.
func (d CalendarDuration) String() string {
	part := func(amount int64, unit string) string {
		if amount == 0 {
			return ""
		}
		return fmt.Sprint(amount, unit)
	}
	seconds, nanos := d.Seconds+d.Nanoseconds/1e9, d.Nanoseconds%1e9
	if seconds > 0 && nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	} else if seconds < 0 && nanos > 0 {
		seconds, nanos = seconds+1, nanos-1e9
	}
	days := part(d.Months/12, "Y") + part(d.Months%12, "M") + part(d.Days, "D")
	clock := part(seconds/3600, "H") + part(seconds/60%60, "M")
	if rest := seconds%60*1e9 + nanos; rest != 0 {
		if rest < 0 {
			clock, rest = clock+"-", -rest
		}
		clock += fmt.Sprint(rest/1e9) + strings.TrimRight(fmt.Sprintf(".%09d", rest%1e9), ".0") + "S"
	}
	if days != "" && clock == "" {
		return "P" + days
	}
	return "P" + days + "T" + cmp.Or(clock, "0S")
}

// MarshalText gives the same as String.
func (d CalendarDuration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

var durationPattern = regexp.MustCompile(`^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?` +
	`(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+)(?:\.(\d{1,9}))?S)?)?$`)

// readDuration gives a CalendarDuration. What is not ISO 8601 stays text.
func readDuration(text string) any {
	found := durationPattern.FindStringSubmatch(text)
	if found == nil {
		return text
	}
	nanos := int64(nanosOf(found[7]))
	if strings.HasPrefix(found[6], "-") {
		nanos = -nanos
	}
	return CalendarDuration{
		Months:      12*number(found[1]) + number(found[2]),
		Days:        number(found[3]),
		Seconds:     3600*number(found[4]) + 60*number(found[5]) + number(found[6]),
		Nanoseconds: nanos,
	}
}
