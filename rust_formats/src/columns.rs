//! What a column's name says, and a row as a node or an edge.

use std::rc::Rc;
use std::sync::LazyLock;

use notelith_parser::snake;
use regex::Regex;

use crate::values::{Declared, Literal, Value};

/// What a column is for, if it is not a plain field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Id,
    Labels,
    Start,
    End,
    Verb,
    Ignored,
}

// The plain names of those columns, in snake form, the preferred first.
const IDS: &[&str] = &["id", "_id", "~id", "node_id"];
const TITLES: &[&str] = &["title", "name", "label"];
const LABELS: &[&str] = &["type", "labels", "_labels", "~label"];
const VERBS: &[&str] = &[
    "type",
    "_type",
    "verb",
    "relation",
    "relationship",
    "relation_type",
    "predicate",
    "label",
    "~label",
];
const ENDS: &[[&str; 2]] = &[
    ["source", "target"],
    ["source_id", "target_id"],
    ["_start", "_end"],
    ["~from", "~to"],
    ["start_id", "end_id"],
    ["from_id", "to_id"],
    ["src", "dst"],
    ["from", "to"],
];
/// A table of nodes may well have the last pair, as mail and timetables do.
const CLEAR_ENDS: usize = ENDS.len() - 1;

/// A column of a table, or a key of an object.
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub name: String,
    /// The name in snake form.
    pub key: String,
    pub role: Option<Role>,
    /// For an id or an end: the set of nodes among which it is unique. Empty is all.
    pub space: Rc<str>,
    pub declared: Declared,
    /// Its cells are lists, with `;` between the items.
    pub is_array: bool,
}

/// `name:TYPE(space){options}`, as Neo4j's importer has it.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(.*?):([A-Za-z_]+)(\[\])?(?:\(([^()]*)\))?(?:\{.*\})?$").expect("valid")
});

impl Column {
    /// A column whose name is only a name.
    pub fn named(name: &str) -> Self {
        let (name, key) = (name.to_owned(), snake(name));
        Self {
            name,
            key,
            ..Self::default()
        }
    }

    /// One that has a role, and no name under which its values are kept.
    pub fn of(role: Role) -> Rc<Self> {
        Rc::new(Self {
            role: Some(role),
            ..Self::default()
        })
    }

    /// Reads a header's cell, which may give a type or a role after a colon.
    pub fn from_header(text: &str) -> Self {
        let Some(parts) = HEADER.captures(text) else {
            return Self::named(text);
        };
        let mut column = Self::named(parts[1].trim());
        column.is_array = parts.get(3).is_some();
        column.space = parts.get(4).map_or("", |space| space.as_str()).into();
        match &*parts[2].to_ascii_lowercase() {
            "id" => column.role = Some(Role::Id),
            "label" => column.role = Some(Role::Labels),
            "start_id" => column.role = Some(Role::Start),
            "end_id" => column.role = Some(Role::End),
            "type" => column.role = Some(Role::Verb),
            "ignore" => column.role = Some(Role::Ignored),
            other => match declared(other) {
                Some(declared) => column.declared = declared,
                None => return Self::named(text),
            },
        }
        // `dc:type` and `skos:label` are names.
        let is_role = column.name.is_empty() || !parts[2].contains(char::is_lowercase);
        if column.role.is_some() && !is_role {
            Self::named(text)
        } else {
            column
        }
    }

    /// Whether a row with this column could be a header.
    pub fn is_known(&self) -> bool {
        let names = [IDS, TITLES, ENDS.as_flattened()];
        self.role.is_some() || names.iter().any(|some| some.contains(&&*self.key))
    }
}

/// The type of this name in a Neo4j header or in GraphML.
pub fn declared(name: &str) -> Option<Declared> {
    Some(match name {
        "int" | "integer" | "long" | "short" | "byte" => Declared::Literal(Literal::Integer),
        "float" | "double" => Declared::Literal(Literal::Float),
        "boolean" | "bool" => Declared::Literal(Literal::Boolean),
        "date" | "datetime" | "localdatetime" => Declared::Literal(Literal::Date),
        "string" | "char" | "time" | "localtime" | "duration" | "point" => Declared::Text,
        "json" => Declared::Json,
        _ => return None,
    })
}

/// A column with its value in one row.
pub type Cell = (Rc<Column>, Value);

/// An id within its space.
#[derive(Debug, Default)]
pub struct Key {
    pub space: Rc<str>,
    pub id: String,
}

/// A row that describes a node.
#[derive(Debug, Default)]
pub struct Node {
    pub key: Key,
    /// Its row has no id, so edges name it by its title.
    pub is_named_by_title: bool,
    pub title: Option<String>,
    pub labels: Vec<String>,
    pub fields: Vec<Cell>,
}

/// A row that describes an edge.
#[derive(Debug, Default)]
pub struct Edge {
    pub from: Key,
    pub to: Key,
    pub verb: Option<String>,
    pub attributes: Vec<Cell>,
    /// Its format never checked the ends: one that is missing is made, and of two the first counts.
    pub is_loose: bool,
    pub is_undirected: bool,
}

/// What a row describes.
#[derive(Debug)]
pub enum Item {
    Node(Node),
    Edge(Edge),
}

/// The cells of one row, from which those with a role are taken.
pub struct Row(pub Vec<Cell>);

impl Row {
    fn with_role(&self, role: Role) -> Option<usize> {
        self.0.iter().position(|cell| cell.0.role == Some(role))
    }

    fn named(&self, names: &[&str]) -> Option<usize> {
        let place = |name| {
            self.0
                .iter()
                .position(|c| c.0.role.is_none() && c.0.key == name)
        };
        names.iter().copied().find_map(place)
    }

    fn find(&self, role: Role, names: &[&str]) -> Option<usize> {
        self.with_role(role).or_else(|| self.named(names))
    }

    fn take(&mut self, at: usize) -> Value {
        std::mem::take(&mut self.0[at].1)
    }

    fn key(&self, at: usize, what: &str) -> Result<Key, String> {
        let (column, value) = &self.0[at];
        let id = value.as_str().ok_or_else(|| match value {
            Value::List(_) | Value::Map(_) => format!("its {what} is not a text or a number"),
            _ => format!("its {what} is empty"),
        })?;
        Ok(Key {
            space: column.space.clone(),
            id: id.into(),
        })
    }

    /// The places of an edge's ends, if the row has them.
    fn ends(&self, is_edge: bool) -> Option<(usize, usize)> {
        let is_titled = || self.named(&TITLES[..2]).is_some();
        let is_node = |rank| match rank < CLEAR_ENDS {
            true => self.find(Role::Id, IDS).is_some() && is_titled(),
            false => self.find(Role::Id, IDS).is_some() || is_titled(),
        };
        let (start, end) = (self.with_role(Role::Start), self.with_role(Role::End));
        ENDS.iter().enumerate().find_map(|(rank, [from, to])| {
            let ends = start
                .or_else(|| self.named(&[from]))
                .zip(end.or_else(|| self.named(&[to])))?;
            (is_edge || start.is_some() || from.starts_with('_') || !is_node(rank)).then_some(ends)
        })
    }

    /// Says what a table with these columns lacks, if its rows could be neither nodes nor edges.
    pub fn check_header(&self, is_edge: bool) -> Result<(), String> {
        let is_node = self
            .find(Role::Id, IDS)
            .or_else(|| self.named(TITLES))
            .is_some();
        if self.ends(is_edge).is_some() || (is_node && !is_edge) {
            return Ok(());
        }
        let names: Vec<&str> = self.0.iter().take(12).map(|cell| &*cell.0.name).collect();
        let (lacked, role) = match is_edge {
            true => ("`source` and `target`", "source"),
            false => (
                "`id`, `title` or `name`, nor `source` and `target`",
                "title, which rows may share, or --column NAME=id",
            ),
        };
        let names = names.join(", ");
        Err(format!(
            "it has no {lacked}, only: {names}. Say which is meant, as in --column NAME={role}"
        ))
    }

    /// The row as a node or an edge. `is_edge` says that it can only be an edge.
    pub fn item(self, is_edge: bool) -> Result<Item, String> {
        // One table may have both, and then a node's ends are empty.
        let has_value = |at: usize| self.0[at].1 != Value::Null;
        let has_id = || !is_edge && self.find(Role::Id, IDS).is_some_and(has_value);
        match self.ends(is_edge) {
            Some((from, to)) if has_value(from) || has_value(to) || !has_id() => {
                self.edge(from, to).map(Item::Edge)
            }
            None if is_edge => Err(self.check_header(true).unwrap_err()),
            _ => self.node().map(Item::Node),
        }
    }

    fn edge(mut self, from: usize, to: usize) -> Result<Edge, String> {
        let ends = (self.key(from, "source")?, self.key(to, "target")?);
        _ = (self.take(from), self.take(to));
        // Gephi's `Type` is the direction.
        let is_direction =
            |at: &usize| matches!(self.0[*at].1.as_str(), Some("Directed" | "Undirected"));
        let first = self.find(Role::Verb, VERBS);
        let is_undirected = first.is_some_and(|at| self.0[at].1.as_str() == Some("Undirected"));
        let verb = (first.filter(|at| !is_direction(at))).or_else(|| self.named(&VERBS[1..]));
        let verb = verb.and_then(|at| self.take(at).as_str().map(String::from));
        Ok(Edge {
            from: ends.0,
            to: ends.1,
            verb,
            attributes: self.rest(),
            is_loose: false,
            is_undirected,
        })
    }

    fn node(mut self) -> Result<Node, String> {
        let (id, titled) = (self.find(Role::Id, IDS), self.named(TITLES));
        let Some(at) = id.or(titled) else {
            return Err(self.check_header(false).unwrap_err());
        };
        let key = self.key(
            at,
            if id.is_some() {
                "id"
            } else {
                &self.0[at].0.name
            },
        )?;
        let title = titled
            .and_then(|at| self.0[at].1.as_str())
            .map(String::from);
        // A `name` stays a field too, since statements will ask for it.
        if let Some(at) = titled.filter(|at| self.0[*at].0.key == TITLES[0] && title.is_some()) {
            self.take(at);
        }
        let mut labels = Vec::new();
        let explicit = (0..self.0.len()).filter(|at| self.0[*at].0.role == Some(Role::Labels));
        let places = Some(explicit.collect::<Vec<_>>()).filter(|all| !all.is_empty());
        for at in places.unwrap_or_else(|| self.named(LABELS).into_iter().collect()) {
            let is_one = self.0[at].0.key == LABELS[0];
            let value = self.take(at);
            let texts = value.items().iter().filter_map(Value::as_str);
            let names =
                texts.flat_map(|text| text.split(move |c| !is_one && matches!(c, ';' | ':')));
            labels.extend(
                names
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .map(String::from),
            );
        }
        Ok(Node {
            key,
            is_named_by_title: id.is_none(),
            title,
            labels,
            fields: self.rest(),
        })
    }

    fn rest(mut self) -> Vec<Cell> {
        self.0
            .retain(|(column, value)| *value != Value::Null && column.role != Some(Role::Ignored));
        self.0
    }
}
