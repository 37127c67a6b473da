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
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Format;
use crate::spool::Queue;
use crate::values::{Literal, Value};
use crate::write::{self, Columns, Fields, Shapes, Writer};

/// An edge's own columns, which an attribute must not take.
const EDGE_COLUMNS: [&str; 4] = ["source", "target", "type", "id"];
const REPLIES_AT_ONCE: usize = 8;

/// The shapes of each column of the nodes, and of the edges.
type Sides = [BTreeMap<String, Shapes>; 2];

/// An `ExportGraphResponse` of which only the notes are decoded.
#[derive(Message)]
struct Nodes {
    #[prost(message, repeated, tag = "1")]
    notes: Vec<Node>,
}

/// One of which only the relationships are.
#[derive(Message)]
struct Edges {
    #[prost(message, repeated, tag = "2")]
    relationships: Vec<QueryRelationship>,
}

/// The ids of a relationship's ends, and its verb.
pub type Ends = (String, String, String);

/// An export that is gathering its replies.
pub struct GraphExport {
    replies: Queue,
    /// The path of each note, by id.
    paths: FxHashMap<String, String>,
    /// With `Some`, only these relationships are written.
    only: Option<FxHashSet<Ends>>,
    columns: Sides,
}

fn decoded<M: Message + Default>(reply: &[u8]) -> io::Result<M> {
    M::decode(reply).map_err(io::Error::other)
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
    let entries = relationship.properties.unwrap_or_default().entries;
    let mut fields = Vec::with_capacity(entries.len() + 1);
    fields.push(("type".into(), Value::Text(relationship.r#type)));
    for entry in entries {
        let name = match EDGE_COLUMNS.contains(&&*entry.key) {
            true => format!("edge_{}", entry.key),
            false => entry.key,
        };
        fields.push((name, value_of(entry.value.unwrap_or_default())));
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

    /// Takes some serialised `ExportGraphResponse`s, which are read across cores.
    pub fn add(&mut self, replies: &[Vec<u8>]) -> io::Result<()> {
        let surveys = replies.par_iter().map(|reply| self.survey(reply));
        for (paths, columns) in surveys.collect::<io::Result<Vec<_>>>()? {
            self.paths.extend(paths);
            for (all, own) in self.columns.iter_mut().zip(columns) {
                own.into_iter()
                    .for_each(|(name, shapes)| all.entry(name).or_default().join(shapes));
            }
        }
        replies
            .iter()
            .try_for_each(|reply| self.replies.push(reply))
    }

    /// A reply's ids with their paths, and the columns of its nodes and of its edges.
    fn survey(&self, reply: &[u8]) -> io::Result<(Vec<(String, String)>, Sides)> {
        let (reply, mut columns) = (decoded::<ExportGraphResponse>(reply)?, Sides::default());
        let paths = reply
            .notes
            .iter()
            .map(|note| (note.id.clone(), note.path.clone()))
            .collect();
        let nodes = reply.notes.into_iter().map(|note| (0, node(note).1));
        let edges = reply
            .relationships
            .into_iter()
            .filter(|own| self.is_wanted(own));
        for (side, fields) in nodes.chain(edges.map(|own| (1, edge(own)))) {
            for (name, value) in fields {
                columns[side].entry(name).or_default().add(&value);
            }
        }
        Ok((paths, columns))
    }

    /// The text of a reply's nodes or edges, and their number.
    fn text(&self, writer: &dyn Writer, reply: &[u8], is_edges: bool) -> io::Result<(String, u64)> {
        let (mut text, mut count) = (String::new(), 0);
        if is_edges {
            for own in decoded::<Edges>(reply)?.relationships {
                let ends = self.paths.get(&own.from_id).zip(self.paths.get(&own.to_id));
                if let Some((from, to)) = ends.filter(|_| self.is_wanted(&own)) {
                    writer.edge(&mut text, [from, to], &edge(own));
                    count += 1;
                }
            }
        } else {
            for (path, fields) in decoded::<Nodes>(reply)?.notes.into_iter().map(node) {
                writer.node(&mut text, &path, &fields);
                count += 1;
            }
        }
        Ok((text, count))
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
            file.write_all(std::mem::take(&mut text).as_bytes())?;
            loop {
                let some = replies.take(REPLIES_AT_ONCE)?;
                if some.is_empty() {
                    break;
                }
                let texts = some
                    .par_iter()
                    .map(|reply| self.text(&*writer, reply, side == 1));
                for (own, count) in texts.collect::<io::Result<Vec<_>>>()? {
                    file.write_all(own.as_bytes())?;
                    counts[side] += count;
                }
            }
            text.push_str(if side == 1 { writer.ending() } else { "" });
            file.write_all(std::mem::take(&mut text).as_bytes())?;
            file.flush()?;
        }
        Ok(counts.into())
    }
}
