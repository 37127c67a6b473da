//! The parser through its public interface.

mod commonmark;
mod dates;
mod dialects;
mod encodings;
mod fields;
mod frontmatter;
mod fuzzed;
mod hostile;
mod invariants;
mod manual;
mod names;
mod observations;
mod relations;
mod structure;
mod yaml;

use notelith_parser::{Data, Dialect, Note, Options, Refusal, Text, Value, parse};

fn try_read(markdown: &str, options: &Options) -> Result<Note, Refusal> {
    parse("dir/Note.md", &Text::decode(markdown.as_bytes())?, options)
}

fn read(markdown: &str) -> Note {
    try_read(markdown, &Options::default()).unwrap()
}

fn read_as(dialect: Dialect, markdown: &str) -> Note {
    try_read(
        markdown,
        &Options {
            dialect,
            ..Options::default()
        },
    )
    .unwrap()
}

/// Each link as `verb:target#heading`, with `?` if it may be missing and `+` if it is a file.
fn targets(note: &Note) -> String {
    list(&note.relations, |link| {
        let verb = link
            .verb
            .as_ref()
            .map_or(String::new(), |verb| format!("{verb}:"));
        let heading = link
            .heading
            .as_ref()
            .map_or(String::new(), |name| format!(" #{name}"));
        let defined = link
            .defined_path
            .as_ref()
            .map_or(String::new(), |path| format!(" ={path}"));
        let sign = if link.optional {
            "?"
        } else if link.attachment {
            "+"
        } else {
            ""
        };
        format!("{verb}{}{sign}{heading}{defined}", link.target)
    })
}

/// Checks every row of input and expected description, and reports all that differ.
#[track_caller]
fn table(describe: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    let mut report = String::new();
    for (input, want) in rows {
        let got = describe(input);
        if got != *want {
            report += &format!("\n{input:?}\n   got {got:?}\n  want {want:?}");
        }
    }
    assert!(report.is_empty(), "{report}");
}

fn list<T>(items: &[T], describe: impl Fn(&T) -> String) -> String {
    items.iter().map(describe).collect::<Vec<_>>().join("; ")
}

/// ` name=value`, or nothing.
fn field(name: &str, value: &Option<String>) -> String {
    value
        .as_ref()
        .map_or(String::new(), |value| format!(" {name}={value}"))
}

/// The fields that observations and relations share.
fn extras(
    tags: &[String],
    context: &Option<String>,
    subject: &Option<String>,
    attributes: &[(String, String)],
) -> String {
    let mut out = field("tags", &(!tags.is_empty()).then(|| tags.join(",")));
    out += &(field("context", context) + &field("subject", subject));
    attributes
        .iter()
        .fold(out, |out, (key, value)| format!("{out} .{key}={value}"))
}

fn show(value: &Value) -> String {
    match &value.data {
        Data::Null => "~".into(),
        Data::Text(text) => format!("<{text}>"),
        Data::List(items) => format!("[{}]", list(items, show)),
        Data::Map(entries) => format!(
            "{{{}}}",
            list(entries, |e| format!("{}: {}", e.key, show(&e.value)))
        ),
    }
}
