//! The types of a parsed note. Nothing here depends on a pack or on other notes.

use std::ops::Range;

/// Offsets into the decoded text. `Text::byte_offset` maps one back to the file's bytes.
pub type Span = Range<usize>;

/// Milliseconds since the Unix epoch. A date or time with no offset is read as UTC, so that
/// every machine derives the same graph.
pub type Millis = i64;

/// A source's settings for parsing its notes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `None` makes `03/04/2026` a warning instead of a date.
    pub date_order: Option<DateOrder>,
    /// `None` recognises Dendron's order per note, from its frontmatter.
    pub link_order: Option<LinkOrder>,
    pub dialect: Dialect,
    /// The moment that `yesterday` counts from.
    pub written: Millis,
}

/// The tool whose conventions a source's notes follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Plain,
    Obsidian,
    Logseq,
    Notion,
}

/// Which of the day and the month comes first in a date such as `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Which side of a wikilink's bar names its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkOrder {
    /// `[[target|label]]`
    TargetFirst,
    /// `[[label|target]]`
    LabelFirst,
}

/// A parsed note: its frontmatter, statements and structure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub title: String,
    /// `None` leaves the type to the pack.
    pub declared_type: Option<String>,
    /// More types that a filter finds it by: each of a list, and those of a Logseq page.
    pub listed_types: Vec<String>,
    pub tags: Vec<String>,
    /// Hashtags of the body, each once.
    pub inline_tags: Vec<String>,
    pub aliases: Vec<String>,
    /// What its dialect calls the page or its blocks. Links find these as they find a title.
    pub names: Vec<String>,
    pub permalink: String,
    pub permalink_generated: bool,
    pub lane: Option<String>,
    pub locked: bool,
    pub created: Option<Millis>,
    pub modified: Option<Millis>,
    pub frontmatter: Vec<Entry>,
    /// Both fences and the closing line end; `None` when the note has no frontmatter.
    pub frontmatter_span: Option<Span>,
    /// The frontmatter is TOML between `+++` lines, and not YAML.
    pub is_toml: bool,
    pub fields: Vec<InlineField>,
    pub tasks: Vec<Task>,
    pub observations: Vec<Observation>,
    pub relations: Vec<Relation>,
    pub headings: Vec<Heading>,
    pub blocks: Vec<BlockId>,
    pub warnings: Vec<Warning>,
}

impl Note {
    /// The first heading, if it has level 1. It is the name of last resort.
    pub fn top_heading(&self) -> Option<&str> {
        let first = self.headings.first().filter(|heading| heading.level == 1)?;
        Some(first.text.as_str()).filter(|text| (1..=HEADING_NAME_BYTES).contains(&text.len()))
    }
}

/// A longer heading is a paragraph that happens to be underlined, and no name.
const HEADING_NAME_BYTES: usize = 1024;

/// A `key:: value` in the body, or a property of a Notion row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InlineField {
    pub key: String,
    pub value: String,
    pub line: u32,
    /// The whole field, with any brackets.
    pub span: Span,
    pub value_span: Span,
}

/// A list item with a checkbox, or a Logseq block that starts with a marker such as `TODO`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub status: TaskStatus,
    /// The character in the checkbox, or Logseq's word.
    pub marker: String,
    pub text: String,
    pub tags: Vec<String>,
    /// Its inline fields, and the dates that task plugins write.
    pub fields: Vec<(String, String)>,
    pub due: Option<Millis>,
    pub line: u32,
    /// The item's text, without its list marker.
    pub span: Span,
    pub marker_span: Span,
}

/// Whether a task is still to be done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskStatus {
    #[default]
    Open,
    Done,
    /// Any other marker, such as `[/]`, `[-]` or `CANCELLED`.
    Other,
}

/// A YAML or TOML value. Scalars keep the text as typed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub data: Data,
    pub line: u32,
    /// The value as written, quotes included. An alias has the line and span of its anchor's value.
    pub span: Span,
}

/// The content of a YAML value.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Data {
    #[default]
    Null,
    Text(String),
    List(Vec<Value>),
    Map(Vec<Entry>),
}

/// A key and its value in a YAML map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub key: String,
    pub value: Value,
    pub line: u32,
    /// From the key to the end of its value.
    pub span: Span,
}

/// A list item that states something, such as `- [category] content #tag`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// `None` for a list item that only has a hashtag.
    pub category: Option<String>,
    pub content: String,
    /// The content without its trailing hashtags, or a quoted value's text: what schemas check.
    pub value: String,
    pub tags: Vec<String>,
    pub context: Option<String>,
    pub period: Option<Period>,
    pub subject: Option<String>,
    pub attributes: Vec<(String, String)>,
    pub line: u32,
    /// The item's text, without its list marker.
    pub span: Span,
}

/// A time qualifier, as a half-open period.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Period {
    /// `valid`, `effective`, `occurred`, `due` or `mentioned`.
    pub kind: &'static str,
    pub from: Option<Millis>,
    pub until: Option<Millis>,
}

/// The syntax in which a link is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinkForm {
    #[default]
    Wikilink,
    Embed,
    /// `[label](path)`; the target is the percent-decoded path, with no `./` added.
    Markdown,
    /// A wikilink in a frontmatter value; the verb is its top-level key.
    Frontmatter,
    /// `![label](path)`, of a note.
    MarkdownEmbed,
    /// A Markdown link in a frontmatter value; the verb is its top-level key.
    FrontmatterMarkdown,
    /// A tag or mention that its tool takes for a page: `#x` in Logseq, `#x` or `@y` in Dendron.
    Tag,
    /// A reference by id: Logseq's `((uuid))`, or the web address of a Notion page.
    Id,
}

impl LinkForm {
    /// Whether the target is a path and not a name.
    pub fn is_path(self) -> bool {
        matches!(
            self,
            Self::Markdown | Self::MarkdownEmbed | Self::FrontmatterMarkdown
        )
    }

    /// Whether it is a link in a frontmatter value, which its key types.
    pub fn is_in_frontmatter(self) -> bool {
        matches!(self, Self::Frontmatter | Self::FrontmatterMarkdown)
    }
}

/// A link to another note or a file, with its verb if it has one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relation {
    /// `None` for an untyped link, which the pack names.
    pub verb: Option<String>,
    /// Empty for `[[#Heading]]`. Keeps a `source::` or `memory://` prefix.
    pub target: String,
    /// What follows the first `#`; a block id keeps its `^`.
    pub heading: Option<String>,
    /// For a wikilink with a heading, target and heading as written (`C# Basics`), because that
    /// may be a note's whole name.
    pub whole_target: Option<String>,
    pub label: Option<String>,
    pub context: Option<String>,
    pub tags: Vec<String>,
    pub subject: Option<String>,
    pub attributes: Vec<(String, String)>,
    pub form: LinkForm,
    /// The target is a web address, or has the extension of a file other than a note.
    pub attachment: bool,
    /// It is not broken if it fits no note: a tag needs no page, and a folder no index.
    pub optional: bool,
    /// For a wikilink, the path that a link definition gives it. It is tried before the name.
    pub defined_path: Option<String>,
    /// Where that path is written.
    pub defined_span: Option<Span>,
    pub line: u32,
    /// The whole link, brackets included.
    pub span: Span,
    /// The part of the link that a move rewrites.
    ///
    /// Relations can share one: the uses of a link definition, or of a YAML anchor.
    pub target_span: Span,
    /// What a move rewrites instead, when it is `whole_target` that names the note.
    pub whole_target_span: Option<Span>,
    /// The part of a `subject=[[…]]` attribute that a move rewrites.
    pub subject_span: Option<Span>,
    /// The text block that holds the link.
    pub block: Span,
}

/// A Markdown heading.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    pub level: u8,
    pub text: String,
    pub line: u32,
    /// The heading's lines, markers included, without the last line end.
    pub span: Span,
}

/// A block that ends in `^id`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockId {
    pub id: String,
    pub line: u32,
    pub span: Span,
}

/// A problem that did not stop the note from being read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warning {
    pub line: u32,
    pub message: String,
}

/// Why a file is not a note that can be stored, or not YAML that can be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The name of the limit that was passed, if that is the cause.
    pub limit: Option<&'static str>,
    /// 0 when the cause has no one place.
    pub line: u32,
    pub message: String,
}
