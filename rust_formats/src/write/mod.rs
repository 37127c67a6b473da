//! Each format's text.

pub mod csv;
mod graphml;
mod json_lines;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Format;
use crate::values::{Literal, Value, literal_in};

/// The named values of a node or an edge.
pub type Fields = Vec<(String, Value)>;

/// As much of a value's type as decides how a format must write it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Integer,
    Float,
    Boolean,
    Date,
    Text,
    /// Text that a reader of untyped cells would take for something else, such as `"12"`.
    Lookalike,
    /// Text with a character that XML cannot hold.
    Unprintable,
    /// A list of texts that can stand with `;` between them.
    Texts,
    Structure,
}

impl Shape {
    fn of(value: &Value) -> Self {
        let is_item = |item: &Value| matches!(item, Value::Text(text) if !text.is_empty() && !text.contains(';'));
        match value {
            Value::Literal(Literal::Integer, _) => Self::Integer,
            Value::Literal(Literal::Float, _) => Self::Float,
            Value::Literal(Literal::Boolean, _) => Self::Boolean,
            Value::Literal(Literal::Date, _) => Self::Date,
            Value::Text(text) if !text.chars().all(graphml::is_allowed) => Self::Unprintable,
            Value::Text(text) if literal_in(text).is_some() => Self::Lookalike,
            Value::Text(_) => Self::Text,
            Value::List(items) if !items.is_empty() && items.iter().all(is_item) => Self::Texts,
            _ => Self::Structure,
        }
    }
}

/// The shapes of a column's values.
#[derive(Clone, Copy, Default)]
pub struct Shapes(u16);

impl Shapes {
    /// Counts a value in.
    pub fn add(&mut self, value: &Value) {
        self.0 |= 1 << Shape::of(value) as u16;
    }

    /// Counts in all the values of another.
    pub fn join(&mut self, other: Self) {
        self.0 |= other.0;
    }

    fn has(self, shape: Shape) -> bool {
        self.0 & (1 << shape as u16) != 0
    }

    fn has_only(self, shapes: &[Shape]) -> bool {
        self.0 & !shapes.iter().fold(0, |all, shape| all | 1 << *shape as u16) == 0
    }
}

/// The columns of the nodes or of the edges, in order.
pub struct Columns {
    all: Vec<(String, Shapes)>,
    places: FxHashMap<String, usize>,
}

impl Columns {
    /// Those of `first` come first, even if nothing has them.
    pub fn new(mut found: BTreeMap<String, Shapes>, first: &[&str]) -> Self {
        let first = first
            .iter()
            .map(|name| (name.to_string(), found.remove(*name).unwrap_or_default()));
        let mut all: Vec<_> = first.collect();
        all.extend(found);
        let places = all
            .iter()
            .enumerate()
            .map(|(at, own)| (own.0.clone(), at))
            .collect();
        Self { all, places }
    }
}

/// Appends a graph's text: the start of the nodes, each node, the start of the edges, each edge.
pub trait Writer: Sync {
    /// Starts the nodes, or the edges.
    fn begin(&self, out: &mut String, is_edges: bool);
    /// Appends a node.
    fn node(&self, out: &mut String, id: &str, fields: &Fields);
    /// Appends an edge.
    fn edge(&self, out: &mut String, ends: [&str; 2], fields: &Fields);
    /// What follows the last edge.
    fn ending(&self) -> &'static str {
        ""
    }
}

/// The writer of a format, for the columns of the nodes and of the edges.
pub fn of<'c>(format: Format, columns: &'c [Columns; 2]) -> Box<dyn Writer + 'c> {
    match format {
        Format::Csv => Box::new(csv::Csv(columns)),
        Format::JsonLines => Box::new(json_lines::JsonLines),
        Format::GraphMl => Box::new(graphml::GraphMl(columns)),
    }
}
