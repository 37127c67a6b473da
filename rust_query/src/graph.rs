//! What the engine asks of a graph.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

use crate::node_set::NodeSet;
use crate::values::Value;
use crate::values::compare::{Comparison, order, rank};

/// A node's number. Numbers should be dense: sets and caches are arrays indexed by them.
pub type NodeId = u32;
/// A relationship's number.
pub type RelId = u32;
/// The number of a relationship's type.
pub type Verb = u32;
/// The number of a property's name.
pub type Key = u32;

/// Along relationships, or against them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Out,
    In,
}

impl Direction {
    /// The other direction.
    pub fn reversed(self) -> Self {
        match self {
            Self::Out => Self::In,
            Self::In => Self::Out,
        }
    }
}

/// A relationship as one of its ends lists it. `node` is the other end.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Hop {
    pub verb: Verb,
    pub node: NodeId,
    pub rel: RelId,
}

/// A relationship's ends and type.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Relationship {
    pub from: NodeId,
    pub verb: Verb,
    pub to: NodeId,
}

/// One meaning of a type's name: a verb, and the direction of its relationships when the
/// pattern's arrow points out. An inverse name has `In`.
pub type VerbUse = (Verb, Direction);

/// A kind of name that a graph knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    Labels,
    Verbs,
    NodeKeys,
    RelationshipKeys,
}

/// A range of one property's values.
#[derive(Clone, Debug)]
pub struct Lookup<'v> {
    pub key: Key,
    /// Whether it is about the members of lists. A lone value is then a list of one.
    pub members: bool,
    /// What the value must satisfy. With none, it is every value.
    pub conditions: SmallVec<[(Comparison, Value<'v>); 2]>,
}

impl Lookup<'_> {
    /// Every value of a property.
    pub fn all(key: Key) -> Self {
        Self {
            key,
            members: false,
            conditions: SmallVec::new(),
        }
    }

    /// Whether some condition puts `value` on this side of the range.
    fn excludes(&self, value: &Value, side: Ordering) -> bool {
        self.conditions.iter().any(|(comparison, bound)| {
            let ordering = order(value, bound);
            let inside = rank(value) == rank(bound)
                && match comparison {
                    Comparison::StartsWith => comparison.test(value, bound) == Some(true),
                    Comparison::SameType => true,
                    _ => comparison.holds(ordering),
                };
            let own_side = ordering.then(match comparison {
                Comparison::Greater => Ordering::Less,
                _ => Ordering::Greater,
            });
            !inside && own_side == side
        })
    }

    /// The entries that are in the range, of a list sorted by the [`order`] of their values.
    pub fn within<'v, T>(&self, sorted: &[T], value: impl Fn(&T) -> Value<'v>) -> Range<usize> {
        let start = sorted.partition_point(|entry| self.excludes(&value(entry), Ordering::Less));
        let is_inside = |entry: &T| !self.excludes(&value(entry), Ordering::Greater);
        start..start + sorted[start..].partition_point(is_inside)
    }
}

/// A property graph that does not change while a statement runs.
///
/// Whatever it answers can show in a row, a plan or a suggestion. So a graph for a caller with
/// limited rights must hold only what that caller may see.
pub trait Graph {
    /// Every node.
    fn nodes(&self) -> &NodeSet;

    /// The nodes that a label matches. `None` if the graph knows no such label.
    fn labelled(&self, label: &str) -> Option<NodeSet>;

    /// A node's own labels.
    fn labels(&self, node: NodeId) -> Vec<&str>;

    /// The relationships at a node, sorted by verb and then by their other end.
    fn hops(&self, node: NodeId, direction: Direction) -> &[Hop];

    /// A relationship's ends and type.
    fn relationship(&self, rel: RelId) -> Relationship;

    /// What a type's name in a pattern matches.
    fn verbs(&self, name: &str) -> Vec<VerbUse>;

    /// A verb's name.
    fn verb_name(&self, verb: Verb) -> &str;

    /// The number of relationships with a verb, or with any.
    fn relationship_count(&self, verb: Option<Verb>) -> usize;

    /// The number of a property of nodes. `None` if no node has it.
    fn key(&self, name: &str) -> Option<Key>;

    /// A property's name.
    fn key_name(&self, key: Key) -> &str;

    /// A node's value for a property, or null.
    fn property(&self, node: NodeId, key: Key) -> Value<'_>;

    /// All of a node's properties.
    fn properties(&self, node: NodeId) -> Vec<(&str, Value<'_>)>;

    /// All of a relationship's properties.
    fn relationship_properties(&self, rel: RelId) -> Vec<(&str, Value<'_>)>;

    /// A relationship's value for a property, or null.
    fn relationship_property(&self, rel: RelId, name: &str) -> Value<'_> {
        let mut properties = self.relationship_properties(rel).into_iter();
        let found = properties.find(|(own, _)| *own == name);
        found.map_or(Value::Null, |(_, value)| value)
    }

    /// The nodes whose value for a property is not null.
    fn holders(&self, key: Key) -> NodeSet;

    /// About how many nodes `seek` would visit. `None` if the property has no index.
    fn estimate(&self, lookup: &Lookup) -> Option<usize>;

    /// Visits the nodes whose values are in a range, in the order of those values, until `visit`
    /// returns false. Equal members of one list count once.
    fn seek(&self, lookup: &Lookup, descending: bool, visit: &mut dyn FnMut(NodeId) -> bool);

    /// A property of a text, where the text stands for a node that does not exist.
    fn text_property<'v>(&self, _text: &Value<'v>, _name: &str) -> Option<Value<'v>> {
        None
    }

    /// What to ask instead, if no node has this text as a property but some have it in another way.
    fn advice(&self, _key: Key, _text: &str) -> Option<String> {
        None
    }

    /// The names of one kind, for suggestions and for negated labels.
    fn names(&self, vocabulary: Vocabulary) -> Vec<&str>;
}
