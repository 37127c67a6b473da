//! One object a line: flat, or as Neo4j's APOC or the MCP memory server writes it.

use std::io::BufRead;
use std::rc::Rc;

use notelith_parser::snake;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use super::Sink;
use super::lines::Lines;
use crate::columns::{Cell, Column, Item, Role, Row};
use crate::values::{Declared, Value};
use crate::{Problem, Settings};

/// Past this many distinct keys, the columns made so far are forgotten.
const MOST_KEPT: usize = 10_000;

struct Reader<'s> {
    settings: &'s Settings,
    columns: FxHashMap<String, Rc<Column>>,
}

impl Reader<'_> {
    fn cell(&mut self, (name, json): (String, Json)) -> Result<Cell, String> {
        if self.columns.len() == MOST_KEPT {
            self.columns.clear();
        }
        let column =
            self.columns.entry(name).or_insert_with_key(|name| {
                Rc::new(self.settings.renamed(name).unwrap_or_else(
                    || match name.starts_with(':') {
                        true => Column::from_header(name),
                        false => Column::named(name),
                    },
                ))
            });
        let value = match Value::from_json(json) {
            Value::Text(text) | Value::Literal(_, text) if column.declared != Declared::ByText => {
                Value::parse(&text, column.declared)
                    .map_err(|why| format!("in `{}`, {why}", column.name))?
            }
            value => value,
        };
        Ok((column.clone(), value))
    }

    fn item(&mut self, mut object: Map<String, Json>, is_edges: bool) -> Result<Item, String> {
        let kind = object.get("type").and_then(Json::as_str).map(snake);
        let kind = kind.as_deref().map(|kind| kind.trim_matches('_'));
        let has = |key| object.contains_key(key);
        let is_loose = has("relationType") && has("from") && has("to");
        let roles: &[(&str, Role)] = match kind {
            None | Some("entity") if has("entityType") => &[("entityType", Role::Labels)],
            _ if is_loose => &[
                ("from", Role::Start),
                ("to", Role::End),
                ("relationType", Role::Verb),
            ],
            Some("node") if has("labels") || has("properties") => {
                &[("id", Role::Id), ("labels", Role::Labels)]
            }
            Some("relationship") if has("start") && has("end") => &[
                ("start", Role::Start),
                ("end", Role::End),
                ("label", Role::Verb),
                ("id", Role::Ignored),
            ],
            _ => &[],
        };
        let mut cells = Vec::with_capacity(object.len());
        if !roles.is_empty() {
            object.shift_remove("type");
        }
        for (key, role) in roles {
            let value = match object.shift_remove(*key).unwrap_or_default() {
                // APOC repeats an end's labels and properties beside its id.
                Json::Object(mut end) => end.shift_remove("id").unwrap_or_default(),
                plain => plain,
            };
            cells.push((Column::of(*role), Value::from_json(value)));
        }
        let inner = match object.get_mut("properties") {
            Some(Json::Object(inner)) if !roles.is_empty() => std::mem::take(inner),
            _ => Map::new(),
        };
        object.retain(|key, _| roles.is_empty() || key != "properties");
        for entry in object.into_iter().chain(inner) {
            cells.push(self.cell(entry)?);
        }
        let mut item = Row(cells).item(is_edges)?;
        if let Item::Edge(edge) = &mut item {
            edge.is_loose = is_loose;
        }
        Ok(item)
    }
}

pub fn read<R: BufRead>(
    lines: &mut Lines<R>,
    is_edges: bool,
    settings: &Settings,
    sink: &mut dyn Sink,
) -> Result<(), Problem> {
    let (mut reader, mut is_first) = (
        Reader {
            settings,
            columns: FxHashMap::default(),
        },
        true,
    );
    while let Some(line) = lines.next()? {
        let text = line.text.trim();
        if text.is_empty() || line.is_fence() {
            continue;
        }
        if std::mem::take(&mut is_first) && (text == "{" || text.starts_with('[')) {
            let why = "it is one JSON document, and must have one object on each line";
            return Err(Problem::at(line.number, why));
        }
        let item = match serde_json::from_str(text) {
            Ok(Json::Object(object)) => reader.item(object, is_edges),
            Ok(_) => Err("it is not a JSON object".into()),
            Err(error) => {
                Err(format!("it is not JSON: {error}").replace("at line 1 column", "at column"))
            }
        };
        sink.row(line.number, item)?;
    }
    Ok(())
}
