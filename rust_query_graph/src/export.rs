//! Notes and relationships with their properties, a part of a source at a time.

use std::collections::BTreeMap;

use notelith_graph::proto::query_value::Kind;
use notelith_graph::proto::{
    ExportGraphResponse, Node, QueryEntry, QueryList, QueryMap, QueryRelationship, QueryValue,
};
use notelith_graph::{DEFAULT_LANE, Id, id_text};
use notelith_query::{NodeSet, Value};
use prost::Message;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoding::decode;
use crate::messages::scalar;
use crate::record::BUILT_IN;
use crate::sketch::Sketch;

/// The built-in properties that a copy of the graph needs besides those of a `Node`.
const KEPT: [&str; 5] = ["tags", "aliases", "lane", "created", "updated"];
/// The frontmatter keys that built-in properties hide.
const HIDDEN: [&str; 4] = ["id", "source", "path", "folder"];
/// Few enough for a reply to stay under gRPC's default limit.
const NOTES_PER_REPLY: usize = 256;

/// The titles of the notes that values name.
pub(crate) type Titles = FxHashMap<Id, String>;

fn message(value: &Value, titles: &Titles) -> QueryValue {
    let kind = match value {
        Value::Node(id) => {
            let title = titles.get(id).cloned().unwrap_or_default();
            Kind::Note(Node {
                id: id_text(*id),
                title,
                ..Node::default()
            })
        }
        Value::List(items) => Kind::List(QueryList {
            values: items.iter().map(|item| message(item, titles)).collect(),
        }),
        Value::Map(_) => Kind::Map(map(value, titles, |_, _| true)),
        _ => {
            return QueryValue {
                kind: scalar(value),
            };
        }
    };
    QueryValue { kind: Some(kind) }
}

fn map(value: &Value, titles: &Titles, keeps: impl Fn(&str, &Value) -> bool) -> QueryMap {
    let entries = value
        .entries()
        .iter()
        .filter(|(key, value)| keeps(key, value));
    let entry = |(key, value): &(notelith_query::Text, Value)| QueryEntry {
        key: key.to_string(),
        value: Some(message(value, titles)),
    };
    QueryMap {
        entries: entries.map(entry).collect(),
    }
}

fn is_empty_list(value: &Value) -> bool {
    matches!(value, Value::List(items) if items.is_empty())
}

fn node(sketch: &Sketch, titles: &Titles) -> Node {
    let (mut node, mut fields) = (
        Node {
            id: id_text(sketch.id),
            ..Node::default()
        },
        BTreeMap::new(),
    );
    for (key, bytes) in sketch.built_in() {
        let (name, text) = (BUILT_IN[key as usize], || {
            decode(bytes).as_str().unwrap_or_default().into()
        });
        match name {
            "source" => node.source = text(),
            "path" => node.path = text(),
            "title" => node.title = text(),
            "type" => node.r#type = text(),
            "frontmatter" => {
                let hidden = map(&decode(bytes), titles, |key, value| {
                    HIDDEN.contains(&key) && !value.is_null()
                });
                fields.extend(
                    hidden
                        .entries
                        .into_iter()
                        .filter_map(|own| Some((format!("node_{}", own.key), own.value?))),
                );
            }
            "\0types" => {
                let Value::List(all) = decode(bytes) else {
                    continue;
                };
                let labels = all
                    .iter()
                    .filter_map(|own| Some(own.as_str()?.split_once('\0')?.1));
                let labels: Vec<&str> = labels.collect();
                if labels != [notelith_parser::snake(&node.r#type)] {
                    fields.insert(
                        "type".into(),
                        message(&labels.into_iter().map(Value::text).collect(), titles),
                    );
                }
            }
            _ if KEPT.contains(&name) => {
                let value = decode(bytes);
                if !is_empty_list(&value) && value.as_str() != Some(DEFAULT_LANE) {
                    fields.insert(name.into(), message(&value, titles));
                }
            }
            _ => {}
        }
    }
    fields.extend(
        sketch
            .fields()
            .map(|(name, bytes)| (name.into(), message(&decode(bytes), titles))),
    );
    Node { fields, ..node }
}

/// What a note states. Lines that differ only in where they are give one relationship.
fn relationships(
    sketch: &Sketch,
    titles: &Titles,
    only: Option<&NodeSet>,
) -> Vec<QueryRelationship> {
    let is_given = |key: &str, value: &Value| {
        !["line", "inferred", "note"].contains(&key) && !is_empty_list(value)
    };
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut ends: Vec<_> = sketch.links().map(|own| (own.0, own.2)).collect();
    ends.sort_unstable();
    let may_repeat = ends.windows(2).any(|pair| pair[0] == pair[1]);
    for (from, verb, to, bytes) in sketch.links() {
        let properties = map(&decode(bytes), titles, is_given);
        let is_wanted = only.is_none_or(|only| only.contains(from) && only.contains(to));
        if is_wanted && (!may_repeat || seen.insert((from, verb, to, properties.encode_to_vec()))) {
            found.push(QueryRelationship {
                r#type: verb.into(),
                from_id: id_text(from),
                to_id: id_text(to),
                properties: Some(properties),
            });
        }
    }
    found
}

/// The notes that some notes' values name.
pub(crate) fn named(sketches: &[Sketch]) -> Vec<Id> {
    let mut found: Vec<Id> = sketches.iter().flat_map(Sketch::named).collect();
    found.sort_unstable();
    found.dedup();
    found
}

/// Serialised `ExportGraphResponse`s for some notes, or for those of them that are in `only`.
pub(crate) fn replies(
    sketches: &[Sketch],
    titles: &Titles,
    only: Option<&NodeSet>,
    revision: u64,
) -> Vec<Vec<u8>> {
    let reply = |some: &[Sketch]| {
        let wanted = some
            .iter()
            .filter(|own| only.is_none_or(|only| only.contains(own.id)));
        let notes: Vec<Node> = wanted.map(|sketch| node(sketch, titles)).collect();
        let relationships: Vec<_> = some
            .iter()
            .flat_map(|own| relationships(own, titles, only))
            .collect();
        let is_empty = notes.is_empty() && relationships.is_empty();
        (!is_empty).then(|| {
            ExportGraphResponse {
                notes,
                relationships,
                revision,
            }
            .encode_to_vec()
        })
    };
    sketches
        .par_chunks(NOTES_PER_REPLY)
        .filter_map(reply)
        .collect()
}
