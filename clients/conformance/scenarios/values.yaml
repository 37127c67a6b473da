# The driver makes each parameter native before the SDK sends it. So `toString` shows what the server
# was given, and the value beside it what the SDK makes of the server's.

plain_values:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: RETURN $nothing, $yes, $no, $zero, $small, $odd, $least, $most, $half, $text, $empty
      parameters:
        nothing: {}
        "yes": {boolean: true}
        "no": {boolean: false}
        zero: {integer: "0"}
        small: {integer: "-7"}
        odd: {integer: "9007199254740993"}
        least: {integer: "-9223372036854775808"}
        most: {integer: "9223372036854775807"}
        half: {real: 2.5}
        text: {text: "Tromsø 🦉 '\0\n"}
        empty: {text: ""}
      ok:
        rows:
          - - "null"
            - boolean true
            - boolean false
            - integer 0
            - integer -7
            - integer 9007199254740993
            - integer -9223372036854775808
            - integer 9223372036854775807
            - real 2.5
            - "text Tromsø 🦉 '\0\n"
            - "text "
    - execute: UNWIND $reals AS x RETURN toString(x)
      parameters:
        reals:
          list: {values: [{real: NaN}, {real: -Infinity}, {real: 1e300}, {real: 0.1}, {real: 2}]}
      ok:
        rows:
          - [text NaN]
          - [text -Infinity]
          - [text 1e300]
          - [text 0.1]
          - [!language {python: text 2.0, typescript: text 2, go: text 2.0, java: text 2.0}]

lists_and_maps:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: RETURN $nested, $nested.list[3].k + 1, size(keys($nested.map))
      parameters:
        nested:
          map:
            entries:
              - {key: __proto__, value: {text: a key like any other}}
              - key: list
                value:
                  list:
                    values: [{}, {list: {}}, {text: a}, {map: {entries: [{key: k, value: {integer: "1"}}]}}]
              - {key: map, value: {map: {}}}
              - {key: none, value: {}}
      ok:
        rows:
          - - {__proto__: text a key like any other, list: ["null", [], text a, {k: integer 1}], map: {}, none: "null"}
            - integer 2
            - integer 0

dates_and_times:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: &each UNWIND $values AS x RETURN toString(x), x
      parameters:
        values:
          list:
            values:
              - date: "2026-07-20"
              - local_time: "14:30:05.250"
              - time: "14:30-03:30"
              - local_datetime: "2026-07-20T14:30"
              - datetime: "2026-07-20T14:30:05.250Z"
              - datetime: "2026-07-20T14:30+02:00"
              # The first and the second time that the clock showed this.
              - datetime: "2026-10-25T02:30+02:00[Europe/Oslo]"
              - datetime: "2026-10-25T02:30+01:00[Europe/Oslo]"
      ok:
        rows:
          - - text 2026-07-20
            - !language
              python: date 2026-07-20
              typescript: TemporalText 2026-07-20
              go: notelith.Date 2026-07-20
              java: LocalDate 2026-07-20
          - - text 14:30:05.250
            - !language
              python: time 14:30:05.250000
              typescript: TemporalText 14:30:05.250
              go: notelith.LocalTime 14:30:05.25
              java: LocalTime 14:30:05.250
          - - text 14:30-03:30
            - !language
              python: time 14:30:00-03:30
              typescript: TemporalText 14:30-03:30
              go: notelith.OffsetTime 14:30:00-03:30
              java: OffsetTime 14:30-03:30
          - - text 2026-07-20T14:30
            - !language
              python: datetime 2026-07-20 14:30:00 None
              typescript: TemporalText 2026-07-20T14:30
              go: notelith.LocalDateTime 2026-07-20T14:30:00
              java: LocalDateTime 2026-07-20T14:30
          - - text 2026-07-20T14:30:05.250Z
            - !language
              python: datetime 2026-07-20 14:30:05.250000+00:00 UTC
              typescript: Date 2026-07-20T14:30:05.250Z
              go: time.Time 2026-07-20 14:30:05.25 +0000 UTC
              java: ZonedDateTime 2026-07-20T14:30:05.250Z
          - - text 2026-07-20T14:30+02:00
            - !language
              python: datetime 2026-07-20 14:30:00+02:00 UTC+02:00
              typescript: TemporalText 2026-07-20T14:30+02:00
              go: time.Time 2026-07-20 14:30:00 +0200 +0200
              java: ZonedDateTime 2026-07-20T14:30+02:00
          - - text 2026-10-25T02:30+02:00[Europe/Oslo]
            - !language
              python: datetime 2026-10-25 02:30:00+02:00 Europe/Oslo
              typescript: TemporalText 2026-10-25T02:30+02:00[Europe/Oslo]
              go: time.Time 2026-10-25 02:30:00 +0200 CEST
              java: ZonedDateTime 2026-10-25T02:30+02:00[Europe/Oslo]
          - - text 2026-10-25T02:30+01:00[Europe/Oslo]
            - !language
              python: datetime 2026-10-25 02:30:00+01:00 Europe/Oslo
              typescript: TemporalText 2026-10-25T02:30+01:00[Europe/Oslo]
              go: time.Time 2026-10-25 02:30:00 +0100 CET
              java: ZonedDateTime 2026-10-25T02:30+01:00[Europe/Oslo]

times_that_a_language_may_not_hold:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: *each
      parameters:
        values:
          list:
            values:
              - datetime: "2026-07-20T14:30:05.000001Z"
              - datetime: "2026-07-20T14:30:05.000000001Z"
              - date: "0000-02-29"
              - time: "14:30+00:53:28"
              - time: "14:30+25:00"
      ok:
        rows:
          - - text 2026-07-20T14:30:05.000001Z
            - !language
              python: datetime 2026-07-20 14:30:05.000001+00:00 UTC
              typescript: TemporalText 2026-07-20T14:30:05.000001Z
              go: time.Time 2026-07-20 14:30:05.000001 +0000 UTC
              java: ZonedDateTime 2026-07-20T14:30:05.000001Z
          - - text 2026-07-20T14:30:05.000000001Z
            - !language
              python: TemporalText 2026-07-20T14:30:05.000000001Z
              typescript: TemporalText 2026-07-20T14:30:05.000000001Z
              go: time.Time 2026-07-20 14:30:05.000000001 +0000 UTC
              java: ZonedDateTime 2026-07-20T14:30:05.000000001Z
          - - text 0000-02-29
            - !language
              python: TemporalText 0000-02-29
              typescript: TemporalText 0000-02-29
              go: notelith.Date 0000-02-29
              java: LocalDate 0000-02-29
          - - text 14:30+00:53:28
            - !language
              python: time 14:30:00+00:53:28
              typescript: TemporalText 14:30+00:53:28
              go: notelith.OffsetTime 14:30:00+00:53:28
              java: OffsetTime 14:30+00:53:28
          - - text 14:30+25:00
            - !language
              python: TemporalText 14:30+25:00
              typescript: TemporalText 14:30+25:00
              go: notelith.OffsetTime 14:30:00+25:00
              java: TemporalText 14:30+25:00
    - execute: "RETURN date({year: -44, month: 3, day: 15}), datetime({year: -44, month: 3, day: 15})"
      ok:
        rows:
          - !language
            python: [TemporalText -000044-03-15, "TemporalText -000044-03-15T00:00Z"]
            typescript: [TemporalText -000044-03-15, "Date -000044-03-15T00:00:00.000Z"]
            go: [notelith.Date -000044-03-15, "time.Time -0044-03-15 00:00:00 +0000 UTC"]
            java: [LocalDate -0044-03-15, "ZonedDateTime -0044-03-15T00:00Z"]

durations:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: *each
      parameters:
        values:
          list:
            values:
              - duration: PT0S
              - duration: P1D
              - duration: PT24H
              - duration: PT10S
              - duration: PT-0.5S
              - duration: P1Y2M-3DT4H5M6.000000007S
              - duration: P-1Y-2M3DT-4H-5M-6.000000007S
              # Its nanoseconds do not fit in 64 bits.
              - duration: PT87660000H0.000000001S
      ok:
        rows:
          - [text PT0S, duration 0 0 0]
          - [text P1D, duration 0 1 0]
          - [text PT24H, duration 0 0 86400000000000]
          - [text PT10S, duration 0 0 10000000000]
          - [text PT-0.5S, duration 0 0 -500000000]
          - [text P1Y2M-3DT4H5M6.000000007S, duration 14 -3 14706000000007]
          - [text P-1Y-2M3DT-4H-5M-6.000000007S, duration -14 3 -14706000000007]
          - [text PT87660000H0.000000001S, duration 0 0 315576000000000000001]

notes_relationships_and_paths:
  steps:
    - call: NoteService/WriteNote
      request: {path: people/Ada.md, content: "---\ntype: person\n---\n- designed [[Engine]] (in 1843)\n"}
      name: ada
    - call: NoteService/WriteNote
      request: {path: Engine.md, content: text}
      name: engine
    - execute: MATCH p = (e)<-[r]-(a:person) RETURN a, r, p, [e]
      ok:
        rows:
          - - &ada {note: [$ada.note.id, $source, people/Ada.md, Ada, person]}
            - &designed
              relationship: [$ada.note.id, designed, $engine.note.id]
              properties: {context: text in 1843, line: integer 4}
            - notes: [&engine {note: [$engine.note.id, $source, Engine.md, Engine, note]}, *ada]
              relationships: [*designed]
            - [*engine]
