//! Parsing typical notes on one core, against a bare CommonMark pass over the same bytes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use notelith_parser::{Options, Text, commonmark_events, parse};

const WORDS: [&str; 12] = [
    "harbour", "the", "survey", "of", "tide", "and", "northern", "count", "in", "season", "wall",
    "a",
];

/// About 1.5 KB, with five frontmatter keys, six observations and five links.
fn note(n: usize) -> String {
    let words = |from: usize, count: usize| {
        let picked = (from..from + count).map(|at| WORDS[(n + at * at + at / 5) % WORDS.len()]);
        picked.collect::<Vec<_>>().join(" ")
    };
    let mut text = format!(
        "---\ntitle: Note {n}\ntype: report\ntags: [coast, birds]\ncreated: 2026-03-14\n\
         status: open\n---\n# Note {n}\n\n{} [[Note {}]] {}.\n\n{} [[Note {}|it]].\n\n## Observations\n",
        words(0, 50),
        n + 1,
        words(1, 40),
        words(2, 70),
        n + 2,
    );
    for (at, tail) in [
        " #tide",
        "",
        " (seen twice)",
        " #wall #north",
        "",
        " #tide (at dusk)",
    ]
    .iter()
    .enumerate()
    {
        text += &format!("- [finding] {}{tail}\n", words(at, 9));
    }
    text += "\n## Relations\n";
    for (at, verb) in ["part_of", "cites", "follows"].iter().enumerate() {
        text += &format!("- {verb} [[Note {}]]\n", n + at + 3);
    }
    text
}

fn main() {
    let notes: Vec<String> = (0..1000).map(note).collect();
    let bytes: usize = notes.iter().map(String::len).sum();
    let time = |work: &dyn Fn(&str)| {
        let start = Instant::now();
        notes.iter().for_each(|note| work(black_box(note)));
        start.elapsed()
    };
    // The best of many short, alternating rounds, so that a busy machine slows neither side alone.
    let (mut bare, mut full) = (Duration::MAX, Duration::MAX);
    for _ in 0..200 {
        bare = bare.min(time(&|note| _ = black_box(commonmark_events(note))));
        full = full.min(time(&|note| {
            let text = Text::decode(note.as_bytes()).expect("text");
            black_box(
                parse("reports/Harbour Survey.md", &text, &Options::default()).expect("a note"),
            );
        }));
    }
    let rate = |time: Duration| bytes as f64 / time.as_secs_f64() / 1e6;
    println!("{} bytes a note", bytes / notes.len());
    println!("CommonMark alone  {:.0} MB/s", rate(bare));
    println!(
        "decode and parse  {:.0} MB/s ({:.2}x)",
        rate(full),
        rate(full) / rate(bare)
    );
}
