//! No input panics, overflows the stack, or takes more than linear time.

use std::time::{Duration, Instant};

use notelith_parser::{Dialect, Options, limits, load_yaml};

use crate::{invariants, list, read, try_read};

const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    "\n- ",
    "\n- [n] ",
    "\n- r ",
    "\n  ",
    "\n    ",
    "\n> ",
    "\n# ",
    "\n1. ",
    "\n---\n",
    " ",
    " ",
    "\t",
    "[[",
    "]]",
    "[[A]]",
    "![[",
    "[",
    "]",
    "](",
    "(",
    ")",
    " (c)",
    "[r]",
    "\n[r]: ",
    "[^f]",
    "\n[^f]: ",
    "|",
    "\\",
    "#",
    " #t",
    " #bm:links_to",
    " ^id",
    "`",
    "```",
    "$",
    "$$",
    "%%",
    "<!--",
    "-->",
    "<i>",
    "<div>",
    "<",
    ">",
    "*",
    "**",
    "_",
    "=",
    "=\"",
    "\"",
    "'",
    " {",
    "}",
    "k=",
    " {k=v}",
    " {subject=[[S]]}",
    "@",
    "@2030 ",
    "@[",
    ",",
    ":",
    ": ",
    "\nk: ",
    "\nj:",
    "\ntags: ",
    "\ntype: ",
    "\ncreated: ",
    "&a ",
    "*a",
    "<<: ",
    "!",
    "? ",
    "{",
    "-",
    "%",
    "a",
    "b.md",
    "é",
    "語",
    "🌱",
    "\u{a0}",
    "\u{3000}",
    "\u{c}",
    "\\u00",
    "&amp;",
    "12",
    "/",
    "::",
    "k:: ",
    "\n  alias:: ",
    "\n  tags:: ",
    "\n- [ ] ",
    "\n\t- TODO ",
    "due:: ",
    "📅 ",
    "DEADLINE: <",
    "#+BEGIN_SRC",
    "((60ab6f5b-4bdc-4ef0-a0f8-6cad9dcad2b2))",
    "\n  id:: 60ab6f5b-4bdc-4ef0-a0f8-6cad9dcad2b2",
    ".md)",
    "%20",
    "<aside>",
    "<a href=",
    "\n...\n",
    " (https://notion.so/0123456789abcdef0123456789abcdef)",
];

struct Random(u64);

impl Random {
    fn below(&mut self, n: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % n as u64) as usize
    }

    fn text(&mut self, most: usize) -> String {
        (0..self.below(most))
            .map(|_| PIECES[self.below(PIECES.len())])
            .collect()
    }
}

/// `FUZZ_ROUNDS=5000000 cargo test --release` searches for longer.
fn rounds() -> usize {
    std::env::var("FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap())
}

#[test]
fn any_text_has_valid_spans_and_one_meaning_under_every_line_end() {
    let mut random = Random(0x2545_F491_4F6C_DD1D);
    for round in 0..rounds() {
        let text = match round % 6 {
            3 => format!("+++\nk = '{}'\n{}\n+++\n", random.text(4), random.text(3)),
            4 => format!("# T\n\nk: {}", random.text(12)),
            0 => format!("---\nk: {}\n---\n{}", random.text(12), random.text(8)),
            1 => format!("- {}", random.text(12)),
            _ => random.text(40),
        };
        let check = || invariants::check(text.as_bytes());
        assert!(std::panic::catch_unwind(check).is_ok(), "{text:?}");
    }
}

#[test]
fn any_bytes_are_read_or_refused() {
    let mut random = Random(7);
    for round in 0..rounds() {
        let mut bytes = [&b""[..], b"\xff\xfe", b"\xfe\xff", b"---\n"][round % 4].to_vec();
        bytes.extend((random.text(20) + "\n---\n").bytes());
        for _ in 0..random.below(4) {
            bytes.insert(random.below(bytes.len()), random.below(256) as u8);
        }
        let check = || invariants::check(&bytes);
        assert!(std::panic::catch_unwind(check).is_ok(), "{bytes:?}");
    }
}

#[test]
fn a_json_string_holds_any_text() {
    let mut random = Random(11);
    for _ in 0..rounds() {
        let (value, quote) = (random.text(10), random.text(10));
        let json = |text: &str| {
            let escaped = text
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            format!("\"{escaped}\"")
        };
        let quote_json = json(&quote);
        let text = format!(
            "- [n] @2030 ={} #t (c) {{q={quote_json} subject=[[S]]}}\n- r [[A]] {{q={quote_json}}}\n",
            json(&value)
        );
        let note = read(&text);
        let targets = list(&note.relations, |r| format!("{:?} {}", r.verb, r.target));
        assert_eq!(
            (&*targets, &*note.inline_tags.join(" ")),
            ("None S; Some(\"r\") A", "t"),
            "{text}"
        );
        let [observation] = &note.observations[..] else {
            panic!("{text}")
        };
        assert_eq!(
            (&observation.value, &observation.attributes[0].1),
            (&value, &quote),
            "{text}"
        );
        assert_eq!(observation.context.as_deref(), Some("c"), "{text}");
    }
}

/// Sixteen times the input may take well over sixteen times as long on a busy machine, but not the
/// 256 times of a quadratic pass.
#[test]
fn time_is_linear() {
    let frames = [
        ("", ""),
        ("- [n] a ", ")"),
        ("- r [[A]]", " {k=v}"),
        ("---\nk: ", "\n---\n"),
        ("<div>", ""),
    ];
    let units = [
        "[[",
        "[",
        "]]",
        "(",
        ")",
        "#",
        " #a",
        "#a",
        "$",
        "$a ",
        "$$ ",
        " $$$",
        "%% ",
        " %%\n\n",
        "`",
        "` `` ",
        "\\`` ",
        "<!--",
        "<!-- -->",
        "<a ",
        "> ",
        "- ",
        "*a ",
        "*a_ ",
        "[a](",
        "[a](b) ",
        "![",
        "[[a]]",
        ", [[a]]",
        "[[a[]]",
        "[^a]",
        "[^a]: ",
        " {a=\"",
        " {a=[[",
        " {a=b",
        " ^a",
        " #bm:links_to",
        "\r",
        "\n#",
        "\n- [a] @1/2/2030 b",
        "\nk: @",
        "\nk: *a",
        "\n- a",
        "\n  a: b",
        "&a ",
        "{",
        "? ",
        "é",
        " ",
    ];
    assert_linear(Dialect::Plain, &frames, &units);
}

#[test]
fn time_is_linear_in_every_dialect() {
    let units = [
        "::",
        "a:: ",
        "[a::",
        "(a:: b)",
        "[a:: [[b]]] ",
        "](a",
        "[](a%20.md",
        "#.md",
        ")%20",
        "href=",
        " @a",
        "((",
        " #[[a]]",
        ", a",
        "\n\t- a",
        "\n- [ ] 📅",
        "\n  a:: b",
        "\n- ```",
        "\n\t> >[",
        "\nk: (a.md)",
        "\na.a = 1",
        "\n[[a]]",
    ];
    let frames = [
        ("", ""),
        ("tags:: ", ""),
        ("# T\n\nk: [", ""),
        ("---\nid: a\ndesc: a\n---\n- [ ] [a](", ")"),
        ("+++", "\n+++\n"),
    ];
    for dialect in [Dialect::Obsidian, Dialect::Logseq, Dialect::Notion] {
        assert_linear(dialect, &frames, &units);
    }
}

#[track_caller]
fn assert_linear(dialect: Dialect, frames: &[(&str, &str)], units: &[&str]) {
    let size = if cfg!(debug_assertions) {
        1 << 17
    } else {
        1 << 20
    };
    let time = |text: &str| {
        let start = Instant::now();
        _ = try_read(
            text,
            &Options {
                dialect,
                ..Options::default()
            },
        );
        start.elapsed()
    };
    let mut slow = Vec::new();
    for (before, after) in frames {
        for unit in units {
            let text = |size: usize| format!("{before}{}{after}", unit.repeat(size / unit.len()));
            let is_linear =
                || time(&text(size)) < 64 * time(&text(size / 16)) + Duration::from_millis(20);
            if !(0..3).any(|_| is_linear()) {
                slow.push((before, unit));
            }
        }
    }
    assert!(slow.is_empty(), "{slow:?}");
}

#[test]
fn each_limit_refuses_by_name() {
    let mut laughs = "---\na0: &a0 [ha, ha]\n".to_owned();
    for level in 1..40 {
        laughs += &format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    }
    let cases = [
        ("note_bytes", "a".repeat(limits::NOTE_BYTES + 1)),
        (
            "links_per_note",
            "[[a]] ".repeat(limits::LINKS_PER_NOTE + 1),
        ),
        (
            "observations_per_note",
            "- [a] b\n".repeat(limits::OBSERVATIONS_PER_NOTE + 1),
        ),
        (
            "relation_bytes",
            format!(
                "- r [[a]]{} ({})",
                ", [[a]]".repeat(999),
                "c".repeat(99_999)
            ),
        ),
        (
            "yaml_depth",
            format!("---\na:\n{}b\n---\n", "- ".repeat(100_000)),
        ),
        ("yaml_alias_expansion", laughs + "---\n"),
        (
            "block_depth",
            "> 1. [^a]: - ".repeat(100_000) + &"lazy\n".repeat(100_000),
        ),
    ];
    assert_eq!(cases.len(), limits::ALL.len());
    for (name, text) in cases {
        let refusal = try_read(&text, &Options::default()).map(drop).unwrap_err();
        assert_eq!(refusal.limit, Some(name));
        assert!(refusal.message.contains(name));
    }
    assert_eq!(
        load_yaml(&"[".repeat(100_000)).unwrap_err().limit,
        Some("yaml_depth")
    );
    assert_eq!(
        read(&("- ".repeat(limits::BLOCK_DEPTH) + "r [[a]]"))
            .relations
            .len(),
        1
    );
    assert_eq!(read(&"- r [[a]]\n".repeat(50_000)).relations.len(), 50_000);
}

#[test]
fn markers_in_code_nest_nothing() {
    let rule = ">".repeat(4 * limits::BLOCK_DEPTH);
    for code in [
        format!("```\n{rule}\n{rule}\n```"),
        format!("> - ~~~\n>   {rule}\n>   ~~~"),
        format!("    {rule}"),
        format!("<!--\n{rule}\n-->"),
    ] {
        assert_eq!(read(&format!("{code}\n\n[[A]]")).relations.len(), 1);
    }
    for (text, line) in [
        (format!("```\n{rule}\n```\n{rule}\n\n    code"), 4),
        (format!("- ```\n{rule}\n```"), 2),
    ] {
        let refusal = try_read(&text, &Options::default()).map(drop).unwrap_err();
        assert_eq!((refusal.limit, refusal.line), (Some("block_depth"), line));
    }
}

#[test]
fn a_flood_of_warnings_is_counted() {
    let warnings = read(&"- [a] @1/2/2030 b\n".repeat(1500)).warnings;
    assert_eq!(
        (warnings.len(), &*warnings[1000].message),
        (1001, "500 more warnings are not listed")
    );
}

#[test]
#[ignore = "a search that takes minutes; run it in release mode"]
fn no_repeated_text_is_slow() {
    let mut random = Random(13);
    let mut slow = Vec::new();
    for round in 0..rounds() {
        let (before, unit, after) = (random.text(3), random.text(6), random.text(3));
        let (open, close) =
            [("", ""), ("", ""), ("- [n] a", ""), ("---\nk: ", "\n---\n")][round % 4];
        let time = |size: usize| {
            let text = format!(
                "{open}{before}{}{after}{close}",
                unit.repeat(size / unit.len().max(1))
            );
            let start = Instant::now();
            _ = try_read(&text, &Options::default());
            start.elapsed()
        };
        let is_linear = || time(160_000) < 24 * time(20_000) + Duration::from_millis(5);
        if time(20_000) > Duration::from_millis(3) && !(0..2).any(|_| is_linear()) {
            eprintln!("{:?}", (open, &before, &unit, &after));
            slow.push(unit);
        }
    }
    assert!(slow.is_empty(), "{slow:?}");
}
