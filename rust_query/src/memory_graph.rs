//! A plain graph in memory: the reference for what a [`Graph`] must answer.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::graph::{
    Direction, Graph, Hop, Key, Lookup, NodeId, RelId, Relationship, Verb, VerbUse, Vocabulary,
};
use crate::node_set::NodeSet;
use crate::values::Value;
use crate::values::compare::order;

type Properties = Vec<(String, Value<'static>)>;
type Index = Rc<Vec<(Value<'static>, NodeId)>>;

#[derive(Default)]
struct Node {
    labels: Vec<String>,
    properties: Properties,
    hops: [Vec<Hop>; 2],
}

/// A graph that is built a node and a relationship at a time. Names are compared exactly.
#[derive(Default)]
pub struct MemoryGraph {
    all: NodeSet,
    nodes: Vec<Node>,
    relationships: Vec<(Relationship, Properties)>,
    verbs: Vec<String>,
    keys: Vec<String>,
    indexes: RefCell<BTreeMap<(Key, bool), Index>>,
}

fn number(names: &mut Vec<String>, name: &str) -> u32 {
    let known = names.iter().position(|own| own == name);
    known.unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    }) as u32
}

fn borrowed(properties: &Properties) -> Vec<(&str, Value<'_>)> {
    let pairs = properties.iter();
    pairs
        .map(|(name, value)| (&**name, value.clone()))
        .collect()
}

impl MemoryGraph {
    /// Adds a node. Null properties are left out.
    pub fn add_node(&mut self, labels: Vec<String>, mut properties: Properties) -> NodeId {
        properties.retain(|(_, value)| !value.is_null());
        for (name, _) in &properties {
            number(&mut self.keys, name);
        }
        let node = self.nodes.len() as NodeId;
        self.nodes.push(Node {
            labels,
            properties,
            ..Node::default()
        });
        self.all.insert(node);
        self.indexes.get_mut().clear();
        node
    }

    /// Adds a relationship between two nodes that exist. Null properties are left out.
    pub fn add_relationship(
        &mut self,
        (from, verb, to): (NodeId, &str, NodeId),
        mut properties: Properties,
    ) -> RelId {
        properties.retain(|(_, value)| !value.is_null());
        let verb = number(&mut self.verbs, verb);
        let rel = self.relationships.len() as RelId;
        for (near, node, direction) in [(from, to, Direction::Out), (to, from, Direction::In)] {
            let hops = &mut self.nodes[near as usize].hops[direction as usize];
            let hop = Hop { verb, node, rel };
            hops.insert(hops.partition_point(|own| *own < hop), hop);
        }
        let ends = Relationship { from, verb, to };
        self.relationships.push((ends, properties));
        rel
    }

    fn value(&self, node: NodeId, key: Key) -> Option<&Value<'static>> {
        let mut properties = self.nodes[node as usize].properties.iter();
        let found = properties.find(|(name, _)| *name == self.keys[key as usize]);
        found.map(|(_, value)| value)
    }

    fn index(&self, &Lookup { key, members, .. }: &Lookup) -> Index {
        let build = || {
            let mut entries = Vec::new();
            for node in self.holders(key).iter() {
                let value = self.value(node, key).expect("a holder has a value");
                let values = match members {
                    true => value.members(),
                    false => std::slice::from_ref(value),
                };
                entries.extend(values.iter().map(|value| (value.clone(), node)));
            }
            entries.sort_by(|a, b| order(&a.0, &b.0));
            entries.dedup();
            Rc::new(entries)
        };
        let mut indexes = self.indexes.borrow_mut();
        indexes.entry((key, members)).or_insert_with(build).clone()
    }
}

impl Graph for MemoryGraph {
    fn nodes(&self) -> &NodeSet {
        &self.all
    }

    fn labelled(&self, label: &str) -> Option<NodeSet> {
        let has = |&node: &NodeId| self.nodes[node as usize].labels.iter().any(|l| l == label);
        Some(self.all.iter().filter(has).collect()).filter(|set: &NodeSet| !set.is_empty())
    }

    fn labels(&self, node: NodeId) -> Vec<&str> {
        let labels = &self.nodes[node as usize].labels;
        labels.iter().map(String::as_str).collect()
    }

    fn hops(&self, node: NodeId, direction: Direction) -> &[Hop] {
        &self.nodes[node as usize].hops[direction as usize]
    }

    fn relationship(&self, rel: RelId) -> Relationship {
        self.relationships[rel as usize].0
    }

    fn verbs(&self, name: &str) -> Vec<VerbUse> {
        let verb = self.verbs.iter().position(|own| own == name);
        Vec::from_iter(verb.map(|verb| (verb as Verb, Direction::Out)))
    }

    fn verb_name(&self, verb: Verb) -> &str {
        &self.verbs[verb as usize]
    }

    fn relationship_count(&self, verb: Option<Verb>) -> usize {
        let verbs = self.relationships.iter().map(|(ends, _)| ends.verb);
        verbs.filter(|own| verb.is_none_or(|v| v == *own)).count()
    }

    fn key(&self, name: &str) -> Option<Key> {
        let key = self.keys.iter().position(|own| own == name);
        key.map(|key| key as Key)
    }

    fn key_name(&self, key: Key) -> &str {
        &self.keys[key as usize]
    }

    fn property(&self, node: NodeId, key: Key) -> Value<'_> {
        self.value(node, key).cloned().unwrap_or_default()
    }

    fn properties(&self, node: NodeId) -> Vec<(&str, Value<'_>)> {
        borrowed(&self.nodes[node as usize].properties)
    }

    fn relationship_properties(&self, rel: RelId) -> Vec<(&str, Value<'_>)> {
        borrowed(&self.relationships[rel as usize].1)
    }

    fn holders(&self, key: Key) -> NodeSet {
        let holds = |&node: &NodeId| self.value(node, key).is_some();
        self.all.iter().filter(holds).collect()
    }

    fn estimate(&self, lookup: &Lookup) -> Option<usize> {
        Some(lookup.within(&self.index(lookup), |e| e.0.clone()).len())
    }

    fn seek(&self, lookup: &Lookup, descending: bool, visit: &mut dyn FnMut(NodeId) -> bool) {
        let index = self.index(lookup);
        let entries = &index[lookup.within(&index, |entry| entry.0.clone())];
        let mut nodes = entries.iter().map(|entry| entry.1);
        match descending {
            true => nodes.rev().all(visit),
            false => nodes.all(visit),
        };
    }

    fn names(&self, vocabulary: Vocabulary) -> Vec<&str> {
        let mut names: Vec<&String> = match vocabulary {
            Vocabulary::Labels => self.nodes.iter().flat_map(|node| &node.labels).collect(),
            Vocabulary::Verbs => self.verbs.iter().collect(),
            Vocabulary::NodeKeys => self.keys.iter().collect(),
            Vocabulary::RelationshipKeys => {
                let properties = self.relationships.iter().flat_map(|(_, own)| own);
                properties.map(|(name, _)| name).collect()
            }
        };
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(String::as_str).collect()
    }
}
