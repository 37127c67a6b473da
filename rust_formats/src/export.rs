//! From the replies of `ExportGraph` to files.
//!
//! A header must name every column, and an edge the path of a note that may come later. So the
//! replies wait in a temporary file until all have come.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use notelith_graph::proto::query_value::Kind;
use notelith_graph::proto::{ExportGraphResponse, Node, QueryRelationship, QueryValue};
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Format;
use crate::spool::Queue;
use crate::values::{Literal, Value};
use crate::write::{self, Columns, Fields, Shapes};

/// An edge's own columns, which an attribute must not take.
const EDGE_COLUMNS: [&str; 4] = ["source", "target", "type", "id"];
const FLUSH_BYTES: usize = 1 << 16;

/// The ids of a relationship's ends, and its verb.
pub type Ends = (String, String, String);

/// An export that is gathering its replies.
pub struct GraphExport {
    replies: Queue,
    /// The path of each note, by id.
    paths: FxHashMap<String, String>,
    /// With `Some`, only these relationships are written.
    only: Option<FxHashSet<Ends>>,
    columns: [BTreeMap<String, Shapes>; 2],
}

fn decoded(reply: &[u8]) -> io::Result<ExportGraphResponse> {
    ExportGraphResponse::decode(reply).map_err(io::Error::other)
}

fn value_of(value: QueryValue) -> Value {
    match value.kind {
        None | Some(Kind::Relationship(_) | Kind::Path(_)) => Value::Null,
        Some(Kind::Boolean(truth)) => Value::Literal(Literal::Boolean, truth.to_string()),
        Some(Kind::Integer(number)) => Value::Literal(Literal::Integer, number.to_string()),
        Some(Kind::Real(number)) => Value::float(number),
        Some(Kind::Date(text) | Kind::Datetime(text) | Kind::LocalDatetime(text)) => {
            Value::Literal(Literal::Date, text)
        }
        Some(
            Kind::Text(text) | Kind::LocalTime(text) | Kind::Time(text) | Kind::Duration(text),
        ) => Value::Text(text),
        // Its link is an edge of its own.
        Some(Kind::Note(note)) => Value::Text(note.title),
        Some(Kind::List(list)) => Value::List(list.values.into_iter().map(value_of).collect()),
        Some(Kind::Map(map)) => {
            let entries = map.entries.into_iter();
            Value::Map(
                entries
                    .map(|own| (own.key, value_of(own.value.unwrap_or_default())))
                    .collect(),
            )
        }
    }
}

/// A note's path, and its fields with its type and title.
fn node(mut note: Node) -> (String, Fields) {
    let types = note.fields.remove("type").map(value_of);
    let mut fields = vec![
        ("type".into(), types.unwrap_or(Value::Text(note.r#type))),
        ("title".into(), Value::Text(note.title)),
    ];
    fields.extend(
        note.fields
            .into_iter()
            .map(|(name, value)| (name, value_of(value))),
    );
    (note.path, fields)
}

fn edge(relationship: QueryRelationship) -> Fields {
    let mut fields = vec![("type".into(), Value::Text(relationship.r#type))];
    for entry in relationship.properties.unwrap_or_default().entries {
        let prefix = if EDGE_COLUMNS.contains(&&*entry.key) {
            "edge_"
        } else {
            ""
        };
        fields.push((
            format!("{prefix}{}", entry.key),
            value_of(entry.value.unwrap_or_default()),
        ));
    }
    fields
}

impl GraphExport {
    /// An export of all the relationships that it is given, or `only` some.
    pub fn new(only: Option<FxHashSet<Ends>>) -> io::Result<Self> {
        Ok(Self {
            replies: Queue::new()?,
            paths: FxHashMap::default(),
            only,
            columns: Default::default(),
        })
    }

    /// Takes a serialised `ExportGraphResponse`.
    pub fn add(&mut self, reply: &[u8]) -> io::Result<()> {
        let ExportGraphResponse {
            notes,
            relationships,
            ..
        } = decoded(reply)?;
        for note in notes {
            self.paths.insert(note.id.clone(), note.path.clone());
            self.survey(0, node(note).1);
        }
        for relationship in relationships {
            if self.is_wanted(&relationship) {
                self.survey(1, edge(relationship));
            }
        }
        self.replies.push(reply)
    }

    fn survey(&mut self, side: usize, fields: Fields) {
        for (name, value) in fields {
            self.columns[side].entry(name).or_default().add(&value);
        }
    }

    fn is_wanted(&self, own: &QueryRelationship) -> bool {
        let ends = || (own.from_id.clone(), own.to_id.clone(), own.r#type.clone());
        self.only.as_ref().is_none_or(|only| only.contains(&ends()))
    }

    /// Writes the graph, and gives how many nodes and edges it has. CSV takes two paths.
    pub fn write(&mut self, format: Format, paths: &[PathBuf]) -> io::Result<(u64, u64)> {
        let [nodes, edges] = std::mem::take(&mut self.columns);
        let columns = [
            Columns::new(nodes, &["type", "title"]),
            Columns::new(edges, &["type"]),
        ];
        let writer = write::of(format, &columns);
        let files: io::Result<Vec<_>> = paths
            .iter()
            .map(|path| File::create(path).map(BufWriter::new))
            .collect();
        let (mut files, mut text, mut counts) = (files?, String::new(), [0; 2]);
        // Other tools want every node before the first edge.
        for side in [0, 1] {
            let file = if side == 0 {
                files.first_mut()
            } else {
                files.last_mut()
            }
            .expect("a path");
            writer.begin(&mut text, side == 1);
            let mut replies = self.replies.records()?;
            while let Some(reply) = replies.next()? {
                let ExportGraphResponse {
                    notes,
                    relationships,
                    ..
                } = decoded(reply)?;
                for note in notes.into_iter().filter(|_| side == 0) {
                    let (path, fields) = node(note);
                    writer.node(&mut text, &path, &fields);
                    counts[0] += 1;
                }
                for own in relationships
                    .into_iter()
                    .filter(|own| side == 1 && self.is_wanted(own))
                {
                    if let (Some(from), Some(to)) =
                        (self.paths.get(&own.from_id), self.paths.get(&own.to_id))
                    {
                        writer.edge(&mut text, [from, to], &edge(own));
                        counts[1] += 1;
                    }
                }
                if text.len() > FLUSH_BYTES {
                    file.write_all(std::mem::take(&mut text).as_bytes())?;
                }
            }
            text.push_str(if side == 1 { writer.ending() } else { "" });
            file.write_all(std::mem::take(&mut text).as_bytes())?;
            file.flush()?;
        }
        Ok(counts.into())
    }
}
