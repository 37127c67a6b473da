package notelith

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Date is a day of the calendar, in no zone. Date(t) is the day that t shows. One from a result is
// at midnight in UTC.
type Date time.Time

// A LocalTime is a time of day, in no zone. One from a result is on 1 January of year 0, in UTC.
type LocalTime time.Time

// An OffsetTime is a time of day with an offset from UTC. One from a result is on 1 January of year 0.
type OffsetTime time.Time

// A LocalDateTime is a date and a time of day, in no zone. One from a result is in UTC.
type LocalDateTime time.Time

// String gives ISO 8601, such as 2026-07-20.
func (d Date) String() string {
	year, month, day := time.Time(d).Date()
	if year < 0 || year > 9999 {
		return fmt.Sprintf("%+07d-%02d-%02d", year, month, day)
	}
	return fmt.Sprintf("%04d-%02d-%02d", year, month, day)
}

// String gives ISO 8601, such as 14:30:05.25.
func (t LocalTime) String() string { return time.Time(t).Format("15:04:05.999999999") }

// String gives ISO 8601, such as 14:30:00+02:00.
func (t OffsetTime) String() string {
	_, offset := time.Time(t).Zone()
	sign := '+'
	if offset == 0 {
		return LocalTime(t).String() + "Z"
	} else if offset < 0 {
		sign, offset = '-', -offset
	}
	text := fmt.Sprintf("%s%c%02d:%02d:%02d", LocalTime(t), sign, offset/3600, offset/60%60, offset%60)
	return strings.TrimSuffix(text, ":00")
}

// String gives ISO 8601, such as 2026-07-20T14:30:00.
func (t LocalDateTime) String() string { return Date(t).String() + "T" + LocalTime(t).String() }

// MarshalText gives the same as String.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText gives the same as String.
func (t LocalTime) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalText gives the same as String.
func (t OffsetTime) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalText gives the same as String.
func (t LocalDateTime) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// time.Parse takes no year before 0 and no zone's name, and needs a layout for each precision.
var momentPattern = regexp.MustCompile(`^(?:([+-]\d{6}|\d{4})-(\d\d)-(\d\d)T?)?` +
	`(?:(\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?` +
	`(?:Z|([+-])(\d\d):(\d\d)(?::(\d\d))?)?(?:\[(.+)\])?$`)

// readMoment gives a date, a time or both as a T. What is not ISO 8601 stays text.
func readMoment[T time.Time | Date | LocalTime | OffsetTime | LocalDateTime](text string) any {
	found := momentPattern.FindStringSubmatch(text)
	if found == nil || text == "" {
		return text
	}
	part := func(group int) int { return int(number(found[group])) }
	offset, zone := part(9)*3600+part(10)*60+part(11), time.UTC
	if found[8] == "-" {
		offset = -offset
	}
	name := found[12]
	if offset != 0 || name != "" {
		// This keeps the name and the offset where this machine lacks the zone, or reads it otherwise.
		zone = time.FixedZone(name, offset)
	}
	month, day := time.Month(max(part(2), 1)), max(part(3), 1)
	moment := time.Date(part(1), month, day, part(4), part(5), part(6), nanosOf(found[7]), zone)
	if known := location(name); known != nil && sameOffset(moment, known) {
		moment = moment.In(known)
	}
	return T(moment)
}

// writeDatetime names the zone too, if that is one of the IANA's.
func writeDatetime(moment time.Time) string {
	text, name := Date(moment).String()+"T"+OffsetTime(moment).String(), moment.Location().String()
	known := location(name)
	if known != nil && sameOffset(moment, known) || known == nil && zonePattern.MatchString(name) {
		return text + "[" + name + "]"
	}
	return text
}

var zonePattern = regexp.MustCompile(`^[A-Z]\w+(/[\w+-]+)+$`)

func sameOffset(moment time.Time, zone *time.Location) bool {
	_, own := moment.Zone()
	_, other := moment.In(zone).Zone()
	return own == other
}

// locations remembers zones, since time.LoadLocation reads a file each time.
var locations sync.Map

// location is nil if this machine knows no such zone.
func location(name string) *time.Location {
	if name == "" || name == "UTC" || name == "Local" {
		return nil
	}
	zone, has := locations.Load(name)
	if !has {
		zone, _ = time.LoadLocation(name)
		locations.Store(name, zone)
	}
	return zone.(*time.Location)
}

// number reads the digits that a pattern matched. None are zero.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func nanosOf(fraction string) int { return int(number((fraction + "000000000")[:9])) }
