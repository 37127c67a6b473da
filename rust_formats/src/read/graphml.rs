//! The nodes and edges of a GraphML document. Nested graphs are read as one.

use std::io::{self, BufRead, Read};
use std::rc::Rc;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::Sink;
use crate::columns::{self, Cell, Column, Role, Row};
use crate::values::{Declared, Value};
use crate::{Problem, Settings};

/// A reader that knows which line it has reached.
struct Counting<R> {
    inner: R,
    line: u32,
}

impl<R: BufRead> Read for Counting<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: BufRead> BufRead for Counting<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.inner.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        if let Ok(buffer) = self.inner.fill_buf() {
            self.line += memchr::memchr_iter(b'\n', &buffer[..count]).count() as u32;
        }
        self.inner.consume(count);
    }
}

/// A `<key>`: a column, and the value of the elements that give none.
#[derive(Default)]
struct Key {
    column: Rc<Column>,
    scope: String,
    default: Option<String>,
    /// yEd's, which holds a shape with the label somewhere in it.
    is_drawing: bool,
}

/// A `<node>` or an `<edge>` that has not ended yet.
struct Element {
    line: u32,
    is_edge: bool,
    cells: Vec<Cell>,
    problem: Option<String>,
}

struct Reader<'s> {
    settings: &'s Settings,
    sink: &'s mut dyn Sink,
    keys: Vec<Key>,
    key_places: FxHashMap<String, usize>,
    open: Vec<Element>,
    /// The key whose `<key>` or `<data>` is open.
    key: Option<usize>,
    text: String,
    is_directed: bool,
    roles: [Rc<Column>; 4],
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, quick_xml::Error> {
    let found = tag.try_get_attribute(name)?;
    found
        .map(|own| Ok(own.normalized_value(XmlVersion::Implicit1_0)?.into()))
        .transpose()
}

impl Key {
    fn cell(&self, text: &str) -> Result<Cell, String> {
        let value = match self.column.declared {
            Declared::ByText | Declared::Text if text.is_empty() => Value::Null,
            Declared::ByText => Value::string(text.into()),
            other => Value::parse(text, other)
                .map_err(|why| format!("in `{}`, {why}", self.column.name))?,
        };
        Ok((self.column.clone(), value))
    }
}

impl Element {
    fn add(&mut self, cell: Result<Cell, String>) {
        match cell {
            Ok(cell) => self.cells.push(cell),
            Err(problem) => _ = self.problem.get_or_insert(problem),
        }
    }
}

impl Reader<'_> {
    fn declare(&mut self, id: String, key: Key) {
        self.key = Some(self.keys.len());
        self.key_places.insert(id, self.keys.len());
        self.keys.push(key);
    }

    fn start(&mut self, tag: &BytesStart, line: u32) -> Result<(), quick_xml::Error> {
        let name = tag.local_name().into_inner();
        match name {
            "key" => {
                let id = attribute(tag, "id")?.unwrap_or_default();
                let drawing = attribute(tag, "yfiles.type")?;
                let name =
                    attribute(tag, "attr.name")?.or(drawing.as_ref().map(|_| "label".into()));
                let name = name.unwrap_or_else(|| id.clone());
                let kind = attribute(tag, "attr.type")?.and_then(|kind| columns::declared(&kind));
                let mut column = self
                    .settings
                    .renamed(&name)
                    .unwrap_or_else(|| Column::named(&name));
                if column.declared == Declared::ByText {
                    // Neo4j writes a list as JSON.
                    let list = attribute(tag, "attr.list")?.map(|_| Declared::Json);
                    column.declared = list
                        .or(kind.filter(|own| *own != Declared::Text))
                        .unwrap_or_default();
                }
                let scope = attribute(tag, "for")?.unwrap_or_else(|| "all".into());
                self.declare(
                    id,
                    Key {
                        column: column.into(),
                        scope,
                        default: None,
                        is_drawing: drawing.is_some(),
                    },
                );
            }
            "graph" => {
                self.is_directed = attribute(tag, "edgedefault")?.as_deref() != Some("undirected")
            }
            "node" | "edge" => {
                let ([id, start, end, labels], mut cells) = (&self.roles, Vec::new());
                let wanted = if name == "node" {
                    &[("id", id)][..]
                } else {
                    &[("source", start), ("target", end)]
                };
                for (name, column) in wanted {
                    cells.push((
                        (*column).clone(),
                        attribute(tag, name)?.map_or(Value::Null, Value::Text),
                    ));
                }
                cells.extend(
                    attribute(tag, "labels")?.map(|text| (labels.clone(), Value::Text(text))),
                );
                let directed =
                    attribute(tag, "directed")?.map_or(self.is_directed, |own| own == "true");
                if name == "edge" && !directed {
                    self.sink.notice(super::UNDIRECTED);
                }
                self.open.push(Element {
                    line,
                    is_edge: name == "edge",
                    cells,
                    problem: None,
                });
            }
            "data" => {
                let id = attribute(tag, "key")?.unwrap_or_default();
                self.key = self.key_places.get(&id).copied();
                if self.key.is_none() {
                    self.declare(
                        id.clone(),
                        Key {
                            column: Column::named(&id).into(),
                            ..Key::default()
                        },
                    );
                }
                self.text.clear();
            }
            "default" | "desc" => self.text.clear(),
            "hyperedge" => self.sink.notice("hyperedges, left out"),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<(), Problem> {
        match (name, self.key.map(|at| &mut self.keys[at])) {
            ("default", Some(key)) => key.default = Some(self.text.trim().into()),
            // Our own mark on a key whose strings are JSON, since GraphML has no lists.
            ("desc", Some(key)) if self.text == "json" => {
                Rc::make_mut(&mut key.column).declared = Declared::Json
            }
            ("data", Some(key)) => {
                let text = if key.is_drawing {
                    self.text.trim()
                } else {
                    &self.text
                };
                match self.open.last_mut() {
                    // Neo4j gives the labels twice.
                    Some(own)
                        if key.column.key == "labels"
                            && own.cells.iter().any(|c| c.0.role == Some(Role::Labels)) => {}
                    Some(element) => element.add(key.cell(text)),
                    None if text.trim().is_empty() => {}
                    None => self.sink.notice("values of a whole graph, left out"),
                }
            }
            ("node" | "edge", _) => {
                let mut element = self.open.pop().expect("the reader matches the tags");
                for key in self
                    .keys
                    .iter()
                    .filter(|key| key.scope == name || key.scope == "all")
                {
                    if let Some(text) = &key.default
                        && element
                            .cells
                            .iter()
                            .all(|cell| cell.0.name != key.column.name)
                    {
                        element.add(key.cell(text));
                    }
                }
                let item = element
                    .problem
                    .map_or_else(|| Row(element.cells).item(element.is_edge), Err);
                self.sink.row(element.line, item)?;
            }
            _ => {}
        }
        if matches!(name, "key" | "data") {
            self.key = None;
        }
        Ok(())
    }
}

pub fn read(text: impl BufRead, settings: &Settings, sink: &mut dyn Sink) -> Result<(), Problem> {
    let mut xml = quick_xml::Reader::from_reader(Counting {
        inner: text,
        line: 1,
    });
    xml.config_mut().expand_empty_elements = true;
    let mut reader = Reader {
        settings,
        sink,
        keys: Vec::new(),
        key_places: FxHashMap::default(),
        open: Vec::new(),
        key: None,
        text: String::new(),
        is_directed: true,
        roles: [Role::Id, Role::Start, Role::End, Role::Labels].map(Column::of),
    };
    let (mut buffer, mut depth, mut has_root) = (Vec::new(), 0_usize, false);
    loop {
        buffer.clear();
        let line = xml.get_ref().line;
        let broken =
            |why: &dyn std::fmt::Display| Problem::at(line, format!("it is not XML: {why}"));
        match xml
            .read_event_into(&mut buffer)
            .map_err(|error| broken(&error))?
        {
            Event::Start(tag) => {
                if !std::mem::replace(&mut has_root, true)
                    && tag.local_name().into_inner() != "graphml"
                {
                    return Err(Problem::at(
                        line,
                        "it is not GraphML, which begins with <graphml>",
                    ));
                }
                depth += 1;
                reader.start(&tag, line).map_err(|error| broken(&error))?;
            }
            Event::End(tag) => {
                depth -= 1;
                reader.end(tag.local_name().into_inner())?;
            }
            Event::Text(text) if reader.key.is_some() => {
                reader.text.push_str(&text.xml10_content())
            }
            Event::CData(text) => reader.text.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", &*name);
                reader.text.push_str(
                    &quick_xml::escape::unescape(&entity).map_err(|error| broken(&error))?,
                );
            }
            Event::Eof if !has_root => {
                return Err(Problem::at(0, "it is not GraphML: it has no element"));
            }
            Event::Eof if depth > 0 => return Err(broken(&"it ends inside an element")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
