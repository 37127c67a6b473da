//! Conversion of a parsed note to the API's `ParsedNote`.

use notelith_parser as parser;
use notelith_parser::{Data, Millis, Text};
use prost_types::Timestamp;

use crate::error::Result;
use crate::notes::rules::{Reading, Role, Rules};
use crate::proto::{self, ParsedNote, value::Kind};
use crate::storage::records::DEFAULT_LANE;

/// The years 1 to 9999, which are all that a `Timestamp` may hold.
const TIMES: (Millis, Millis) = (-62_135_596_800_000, 253_402_300_799_999);

/// Milliseconds as a protobuf time, clamped to its range.
pub(crate) fn timestamp(time: Millis) -> Timestamp {
    let time = time.clamp(TIMES.0, TIMES.1);
    Timestamp {
        seconds: time.div_euclid(1000),
        nanos: time.rem_euclid(1000) as i32 * 1_000_000,
    }
}

/// A protobuf time as milliseconds, clamped to its range.
pub(crate) fn millis(time: &Timestamp) -> Millis {
    let whole = time.seconds.saturating_mul(1000);
    let time = whole.saturating_add((time.nanos / 1_000_000).into());
    time.clamp(TIMES.0, TIMES.1)
}

/// Reads a note that is not stored, so its links bind to nothing.
pub fn parse(rules: &Rules, path: &str, data: &[u8], written: Millis) -> Result<ParsedNote> {
    let reading = rules.read_as(parser::Origin::New, path, data, written)?;
    Ok(parsed_note(reading))
}

/// A YAML document's value. Its spans count bytes of UTF-8.
pub fn value(value: parser::Value) -> proto::Value {
    Spans(None).value(value)
}

/// The note as a message, with spans as offsets in its file and with no link resolved.
pub(crate) fn parsed_note(reading: Reading) -> ParsedNote {
    let (note, spans) = (reading.note, Spans(Some(&reading.text)));
    let top_heading = note.top_heading().unwrap_or_default().into();
    let relations = note.relations.into_iter().zip(&reading.roles);
    ParsedNote {
        title: note.title,
        r#type: reading.note_type,
        type_declared: note.declared_type.is_some(),
        tags: note.tags,
        inline_tags: note.inline_tags,
        aliases: note.aliases,
        names: note.names,
        top_heading,
        listed_types: note.listed_types,
        toml_frontmatter: note.is_toml,
        fields: each(note.fields, |field| proto::InlineField {
            key: field.key,
            value: field.value,
            line: field.line,
            span: spans.span(field.span),
            value_span: spans.span(field.value_span),
        }),
        tasks: each(note.tasks, |task| spans.task(task)),
        permalink: note.permalink,
        permalink_generated: note.permalink_generated,
        lane: note.lane.unwrap_or_else(|| DEFAULT_LANE.into()),
        locked: note.locked,
        create_time: note.created.map(timestamp),
        update_time: note.modified.map(timestamp),
        frontmatter: spans.entries(note.frontmatter),
        frontmatter_span: note.frontmatter_span.and_then(|span| spans.span(span)),
        observations: each(note.observations, |o| spans.observation(o)),
        relations: relations.map(|(r, role)| spans.relation(r, role)).collect(),
        headings: each(note.headings, |heading| proto::Heading {
            level: heading.level.into(),
            text: heading.text,
            line: heading.line,
            span: spans.span(heading.span),
        }),
        blocks: each(note.blocks, |block| proto::Block {
            id: block.id,
            line: block.line,
            span: spans.span(block.span),
        }),
        warnings: each(note.warnings, |warning| proto::Warning {
            line: warning.line,
            message: warning.message,
            path: String::new(),
        }),
        encoding: match reading.text.encoding() {
            parser::Encoding::Utf8 => proto::Encoding::Utf8,
            parser::Encoding::Utf16Le => proto::Encoding::Utf16Le,
            parser::Encoding::Utf16Be => proto::Encoding::Utf16Be,
            parser::Encoding::Windows1252 => proto::Encoding::Windows1252,
        }
        .into(),
        has_bom: reading.text.has_bom(),
    }
}

fn each<A, B>(items: Vec<A>, convert: impl FnMut(A) -> B) -> Vec<B> {
    items.into_iter().map(convert).collect()
}

fn attributes(pairs: Vec<(String, String)>) -> Vec<proto::Attribute> {
    each(pairs, |(key, value)| proto::Attribute { key, value })
}

/// Converts the parts that hold spans, from offsets in the text to offsets in the file.
struct Spans<'a>(Option<&'a Text<'a>>);

impl Spans<'_> {
    fn span(&self, span: parser::Span) -> Option<proto::Span> {
        let in_file = |at| self.0.map_or(at, |text| text.byte_offset(at)) as u32;
        Some(proto::Span {
            start: in_file(span.start),
            end: in_file(span.end),
        })
    }

    fn entries(&self, entries: Vec<parser::Entry>) -> Vec<proto::Entry> {
        each(entries, |entry| proto::Entry {
            key: entry.key,
            value: Some(self.value(entry.value)),
            line: entry.line,
            span: self.span(entry.span),
        })
    }

    fn value(&self, value: parser::Value) -> proto::Value {
        let kind = match value.data {
            Data::Null => None,
            Data::Text(text) => Some(Kind::Text(text)),
            Data::List(values) => Some(Kind::List(proto::ValueList {
                values: each(values, |value| self.value(value)),
            })),
            Data::Map(entries) => Some(Kind::Map(proto::ValueMap {
                entries: self.entries(entries),
            })),
        };
        proto::Value {
            kind,
            line: value.line,
        }
    }

    fn task(&self, task: parser::Task) -> proto::Task {
        proto::Task {
            status: match task.status {
                parser::TaskStatus::Open => proto::TaskStatus::Open,
                parser::TaskStatus::Done => proto::TaskStatus::Done,
                parser::TaskStatus::Other => proto::TaskStatus::Other,
            }
            .into(),
            marker: task.marker,
            text: task.text,
            tags: task.tags,
            fields: attributes(task.fields),
            due_time: task.due.map(timestamp),
            line: task.line,
            span: self.span(task.span),
            marker_span: self.span(task.marker_span),
        }
    }

    fn observation(&self, observation: parser::Observation) -> proto::Observation {
        proto::Observation {
            category: observation.category.unwrap_or_default(),
            content: observation.content,
            tags: observation.tags,
            context: observation.context.unwrap_or_default(),
            value: observation.value,
            period: observation.period.map(|period| proto::Period {
                kind: period.kind.into(),
                start_time: period.from.map(timestamp),
                end_time: period.until.map(timestamp),
            }),
            subject: observation.subject.unwrap_or_default(),
            attributes: attributes(observation.attributes),
            line: observation.line,
            span: self.span(observation.span),
            url: String::new(),
        }
    }

    fn relation(&self, relation: parser::Relation, role: &Role) -> proto::Relation {
        let mut inferences = role.inferences.chunks(2);
        let inferred = inferences.find(|pair| pair[1].is_empty()).map(|p| p[0]);
        let verb = inferred.or(role.verb).map(String::from).or(relation.verb);
        proto::Relation {
            r#type: verb.unwrap_or_default(),
            target: relation.target,
            heading: relation.heading.unwrap_or_default(),
            label: relation.label.unwrap_or_default(),
            context: relation.context.unwrap_or_default(),
            tags: relation.tags,
            subject: relation.subject.unwrap_or_default(),
            attributes: attributes(relation.attributes),
            form: match relation.form {
                _ if role.plain => proto::LinkForm::FrontmatterName,
                parser::LinkForm::Wikilink => proto::LinkForm::Wikilink,
                parser::LinkForm::Embed => proto::LinkForm::Embed,
                parser::LinkForm::Markdown => proto::LinkForm::Markdown,
                parser::LinkForm::Frontmatter => proto::LinkForm::Frontmatter,
                parser::LinkForm::MarkdownEmbed => proto::LinkForm::MarkdownEmbed,
                parser::LinkForm::FrontmatterMarkdown => proto::LinkForm::FrontmatterMarkdown,
                parser::LinkForm::Tag => proto::LinkForm::Tag,
                parser::LinkForm::Id => proto::LinkForm::Id,
            }
            .into(),
            attachment: relation.attachment,
            optional: relation.optional,
            defined_path: relation.defined_path.unwrap_or_default(),
            defined_span: relation.defined_span.and_then(|span| self.span(span)),
            inferred: inferred.is_some(),
            inbound: role.inbound,
            line: relation.line,
            span: self.span(relation.span),
            target_span: self.span(relation.target_span),
            subject_span: relation.subject_span.and_then(|span| self.span(span)),
            ..proto::Relation::default()
        }
    }
}
