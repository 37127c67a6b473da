use notelith_parser::{DateOrder, Options, parse_date};

/// 2024-03-31T12:00:00Z
const WRITTEN: i64 = 1_711_886_400_000;

fn date(text: &str, date_order: Option<DateOrder>) -> Result<i64, String> {
    parse_date(
        text,
        &Options {
            date_order,
            written: WRITTEN,
            ..Options::default()
        },
    )
}

#[test]
fn ways_to_write_one_moment() {
    for text in [
        "2024-03-31T12:00:00Z",
        "2024-03-31 12:00",
        "2024-03-31T14:30:00.000+02:30",
        "2024-03-31 07:00 -0500",
        "1711886400",
        "1711886400000",
        "202403311200",
        "March 31, 2024 at 12:00 PM",
        "Sun, 31 Mar 2024 12:00:00 GMT",
        "now",
    ] {
        assert_eq!(date(text, None), Ok(WRITTEN), "{text}");
    }
}

#[test]
fn days() {
    for (text, iso) in [
        ("Feb. 29, 2024", "2024-02-29"),
        ("3rd of July 1901", "1901-07-03"),
        ("May 2024", "2024-05-01"),
        ("2024/3/9", "2024-03-09"),
        ("20240309", "2024-03-09"),
        ("Yesterday", "2024-03-30"),
        ("2 days ago", "2024-03-29"),
        ("a week ago", "2024-03-24"),
        ("last month", "2024-02-29"),
        ("3 years ago", "2021-03-31"),
        ("25/12/2024", "2024-12-25"),
        ("12/25/2024", "2024-12-25"),
        ("04.04.2024", "2024-04-04"),
    ] {
        assert_eq!(date(text, None), Ok(date(iso, None).unwrap()), "{text}");
    }
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    assert!(date("03/04/2026", None).unwrap_err().contains("ambiguous"));
    assert_eq!(
        date("03/04/2026", Some(DateOrder::DayFirst)),
        date("2026-04-03", None)
    );
    assert_eq!(
        date("03/04/2026", Some(DateOrder::MonthFirst)),
        date("2026-03-04", None)
    );
    assert!(date("25/12/2026", Some(DateOrder::MonthFirst)).is_err());
}

#[test]
fn not_dates() {
    for text in [
        "",
        "soon",
        "17",
        "1.2.3",
        "2023-02-29",
        "1900-02-29",
        "2024-13",
        "2024-01-01T25:00",
        "May",
    ] {
        assert!(date(text, None).is_err(), "{text}");
    }
}
