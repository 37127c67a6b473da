//! A packed graph as the engine's `Graph`, for one statement.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use notelith_graph::Id;
use notelith_parser::snake;
use notelith_query::{
    Comparison, Direction, Graph, Hop, Key, Lookup, NodeSet, RelId, Relationship, Text, Value,
    Verb, VerbUse, Vocabulary, order,
};
use rustc_hash::FxHashMap;

use crate::encoding::{decode, members};
use crate::packed::PackedGraph;
use crate::record::{
    ALIASES, ATTRIBUTES, BUILT_IN, LINKS, Links, TITLE, TYPE, TYPES, is_indexed, is_public,
};

/// The properties of every relationship. Its first line's attributes come besides.
const RELATIONSHIP_KEYS: [&str; 5] = ["context", "tags", "inferred", "line", "statements"];

/// What a source's pack makes of the names in a pattern. All are in snake form.
#[derive(Default)]
pub struct PackNames {
    pub source: String,
    /// For a label, the types that it matches. One that is absent matches only itself.
    pub closures: FxHashMap<String, Vec<String>>,
    /// For an inverse name, the verbs that it reverses.
    pub inverses: FxHashMap<String, Vec<String>>,
}

/// How the overlay changes one index: the base's entries that are gone, and those that are new.
struct Patch<'a> {
    gone: Vec<(Value<'a>, Id)>,
    new: Vec<(Value<'a>, Id)>,
}

/// The graph that a statement runs on.
pub struct NoteGraph<'a> {
    packed: &'a PackedGraph,
    packs: Vec<&'a PackNames>,
    patches: RefCell<FxHashMap<(Key, bool), Rc<Patch<'a>>>>,
}

/// A stored text, which borrows from the graph.
fn borrowed<'a>(value: &Value<'a>) -> Option<&'a str> {
    match value {
        Value::Text(Text::Borrowed(text)) => Some(text),
        _ => None,
    }
}

fn without_source(name: &str) -> &str {
    name.split_once('\0').map_or(name, |split| split.1)
}

impl<'a> NoteGraph<'a> {
    /// A view with one pack for each of the graph's sources.
    pub fn new(packed: &'a PackedGraph, packs: Vec<&'a PackNames>) -> Self {
        Self {
            packed,
            packs,
            patches: RefCell::default(),
        }
    }

    fn patch(&self, key: Key, of_members: bool) -> Rc<Patch<'a>> {
        let packed = self.packed;
        let sorted = |cell: &dyn Fn(Id) -> &'a [u8]| {
            let mut entries = Vec::new();
            for (id, bytes) in packed.changed.iter().map(|id| (id, cell(id))) {
                match of_members {
                    true => entries.extend(members(bytes).map(|member| (member.0, id))),
                    false => entries.extend((!bytes.is_empty()).then(|| (decode(bytes), id))),
                }
            }
            entries.sort_by(|a, b| order(&a.0, &b.0));
            entries.dedup();
            entries
        };
        let make = || Patch {
            gone: sorted(&|id| packed.base.cell(id, key)),
            new: sorted(&|id| packed.cell(id, key)),
        };
        let mut patches = self.patches.borrow_mut();
        patches
            .entry((key, of_members))
            .or_insert_with(|| Rc::new(make()))
            .clone()
    }

    /// The notes that have a text among a key's members, or with `None` any value.
    fn set(&self, key: Key, member: Option<&str>) -> NodeSet {
        let mut set = NodeSet::clone(&self.packed.base.set(key, member));
        for id in self.packed.changed.iter() {
            let bytes = self.packed.cell(id, key);
            let is_in = |text| members(bytes).any(|own| own.0.as_str() == Some(text));
            match member.map_or(!bytes.is_empty(), is_in) {
                true => _ = set.insert(id),
                false => set.remove(id),
            }
        }
        set
    }

    /// Each text among the members of a key's values, with the number of notes that have it.
    pub(crate) fn texts(&self, key: Key) -> BTreeMap<&'a str, usize> {
        let (base, patch, mut counts) = (&self.packed.base, self.patch(key, true), BTreeMap::new());
        let mut rest = base.index(key, true);
        while let Some(value) = rest.first().map(|first| base.value(key, first)) {
            let count = rest.partition_point(|entry| base.value(key, entry) == value);
            counts.extend(borrowed(&value).map(|text| (text, count)));
            rest = &rest[count..];
        }
        for text in patch.new.iter().filter_map(|entry| borrowed(&entry.0)) {
            *counts.entry(text).or_default() += 1;
        }
        for text in patch.gone.iter().filter_map(|entry| borrowed(&entry.0)) {
            *counts.entry(text).or_default() -= 1;
        }
        counts.retain(|_, count| *count > 0);
        counts
    }

    /// Each type, with the number of notes that have it.
    pub(crate) fn types(&self) -> BTreeMap<&'a str, usize> {
        let mut counts = BTreeMap::new();
        for (name, count) in self.texts(TYPES) {
            *counts.entry(without_source(name)).or_default() += count;
        }
        counts
    }

    /// Each line that states a relationship, as its note and its map.
    fn lines(&self, rel: RelId) -> impl Iterator<Item = (Id, Value<'a>)> {
        let (packed, ends) = (self.packed, self.packed.relationship(rel));
        packed.staters(rel).iter().flat_map(move |&id| {
            Links::new(packed.cell(id, LINKS))
                .lines(ends)
                .map(move |map| (id, decode(map)))
        })
    }

    /// The properties of a relationship's first line.
    pub(crate) fn first_line(&self, rel: RelId) -> Vec<(&'a str, Value<'a>)> {
        let first = self
            .lines(rel)
            .next()
            .map(|line| line.1)
            .unwrap_or_default();
        let entries = first
            .entries()
            .iter()
            .filter(|e| !["note", "statements"].contains(&&*e.0));
        let entry = |(key, value): &(Text<'a>, Value<'a>)| {
            Some((borrowed(&Value::Text(key.clone()))?, value.clone()))
        };
        entries.filter_map(entry).collect()
    }

    fn statements(&self, rel: RelId) -> Value<'a> {
        let with_note = |(id, map): (Id, Value<'a>)| {
            let note = [(Text::from("note"), Value::Node(id))];
            Value::map(note.into_iter().chain(map.entries().iter().cloned()))
        };
        self.lines(rel).map(with_note).collect()
    }

    fn verb(&self, name: &str) -> Option<Verb> {
        let verb = self.packed.verbs.get(name);
        verb.filter(|verb| self.packed.verb_counts[*verb as usize] > 0)
    }

    fn is_known(&self, key: Key) -> bool {
        is_public(key)
            && ((key as usize) < BUILT_IN.len() || self.packed.key_counts[key as usize] > 0)
    }

    /// The keys that statements can name.
    pub(crate) fn keys(&self) -> impl Iterator<Item = (Key, &'a str)> {
        let names = self.packed.keys.names.iter().map(String::as_str);
        (0..).zip(names).filter(|(key, _)| self.is_known(*key))
    }
}

impl Graph for NoteGraph<'_> {
    fn nodes(&self) -> &NodeSet {
        &self.packed.nodes
    }

    fn labelled(&self, label: &str) -> Option<NodeSet> {
        let (label, mut all) = ([snake(label)], NodeSet::default());
        for pack in &self.packs {
            for name in pack.closures.get(&label[0]).map_or(&label[..], |wide| wide) {
                let set = self.set(TYPES, Some(&format!("{}\0{name}", pack.source)));
                all = if all.is_empty() {
                    set
                } else if set.is_empty() {
                    all
                } else {
                    all.union(&set)
                };
            }
        }
        (!all.is_empty()).then_some(all)
    }

    fn labels(&self, node: Id) -> Vec<&str> {
        let types = members(self.packed.cell(node, TYPES));
        types
            .filter_map(|own| borrowed(&own.0))
            .map(without_source)
            .collect()
    }

    fn hops(&self, node: Id, direction: Direction) -> &[Hop] {
        self.packed.hops(node, direction)
    }

    fn relationship(&self, rel: RelId) -> Relationship {
        self.packed.relationship(rel)
    }

    fn verbs(&self, name: &str) -> Vec<VerbUse> {
        let name = snake(name);
        let inverted = self
            .packs
            .iter()
            .filter_map(|pack| pack.inverses.get(&name))
            .flatten();
        let names = [(&name, Direction::Out)]
            .into_iter()
            .chain(inverted.map(|own| (own, Direction::In)));
        names
            .filter_map(|(name, direction)| Some((self.verb(name)?, direction)))
            .collect()
    }

    fn verb_name(&self, verb: Verb) -> &str {
        &self.packed.verbs.names[verb as usize]
    }

    fn relationship_count(&self, verb: Option<Verb>) -> usize {
        let counts = &self.packed.verb_counts;
        verb.map_or_else(|| counts.iter().sum(), |verb| counts[verb as usize])
    }

    fn key(&self, name: &str) -> Option<Key> {
        self.packed
            .keys
            .get(&snake(name))
            .filter(|key| self.is_known(*key))
    }

    fn key_name(&self, key: Key) -> &str {
        &self.packed.keys.names[key as usize]
    }

    fn property(&self, node: Id, key: Key) -> Value<'_> {
        decode(self.packed.cell(node, key))
    }

    fn properties(&self, node: Id) -> Vec<(&str, Value<'_>)> {
        let all = self
            .keys()
            .map(|(key, name)| (name, self.property(node, key)));
        all.filter(|(_, value)| !value.is_null()).collect()
    }

    fn relationship_properties(&self, rel: RelId) -> Vec<(&str, Value<'_>)> {
        let mut properties = self.first_line(rel);
        properties.push(("statements", self.statements(rel)));
        properties
    }

    fn relationship_property(&self, rel: RelId, name: &str) -> Value<'_> {
        if name == "statements" {
            return self.statements(rel);
        }
        let first = self.lines(rel).next().filter(|_| name != "note");
        first
            .and_then(|line| line.1.get(name).cloned())
            .unwrap_or_default()
    }

    fn holders(&self, key: Key) -> NodeSet {
        self.set(key, None)
    }

    /// A link that binds no note is its target as text. It reads as a note with only that title.
    fn text_property<'v>(&self, text: &Value<'v>, name: &str) -> Option<Value<'v>> {
        let is_title = self.key(name)? == TITLE;
        Some(if is_title { text.clone() } else { Value::Null })
    }

    fn advice(&self, key: Key, text: &str) -> Option<String> {
        let is_held = |key| {
            let (mut lookup, mut is_found) = (Lookup::all(key), false);
            lookup.members = true;
            lookup
                .conditions
                .push((Comparison::Equal, Value::text(text)));
            self.seek(&lookup, false, &mut |_| {
                is_found = true;
                false
            });
            is_found
        };
        match key {
            TITLE if !is_held(TITLE) && is_held(ALIASES) => Some(format!(
                "no note has the title `{text}`, but one has it among its `aliases`"
            )),
            TYPE if !is_held(TYPE) && self.types().contains_key(&*snake(text)) => {
                let label = snake(text);
                Some(format!(
                    "no note's own `type` is `{text}`; the label :{label}, or a filter by type, \
                     also finds other spellings and lists of types"
                ))
            }
            _ => None,
        }
    }

    fn estimate(&self, lookup: &Lookup) -> Option<usize> {
        let (base, key) = (
            &self.packed.base,
            Some(lookup.key).filter(|key| is_indexed(*key))?,
        );
        let packed = lookup.within(base.index(key, lookup.members), |entry| {
            base.value(key, entry)
        });
        let patch = self.patch(key, lookup.members);
        let [new, gone] =
            [&patch.new, &patch.gone].map(|own| lookup.within(own, |e| e.0.clone()).len());
        Some(packed.len() + new - gone)
    }

    fn seek(&self, lookup: &Lookup, descending: bool, visit: &mut dyn FnMut(Id) -> bool) {
        let (base, key, patch) = (
            &self.packed.base,
            lookup.key,
            self.patch(lookup.key, lookup.members),
        );
        let index = base.index(key, lookup.members);
        let mut packed = &index[lookup.within(index, |entry| base.value(key, entry))];
        let mut new = &patch.new[lookup.within(&patch.new, |entry| entry.0.clone())];
        // Each entry of the overlay is visited between the two parts of the base that it divides.
        loop {
            let next = if descending {
                new.split_off_last()
            } else {
                new.split_off_first()
            };
            let cut = next.map_or(if descending { 0 } else { packed.len() }, |(value, id)| {
                packed.partition_point(|e| {
                    order(&base.value(key, e), value).then(e[0].cmp(id)).is_lt()
                })
            });
            let (low, high) = packed.split_at(cut);
            let part;
            (part, packed) = if descending { (high, low) } else { (low, high) };
            let mut ids = part
                .iter()
                .map(|e| e[0])
                .filter(|id| !self.packed.changed.contains(*id));
            let goes_on = if descending {
                ids.rev().all(&mut *visit)
            } else {
                ids.all(&mut *visit)
            };
            if !goes_on || !next.is_some_and(|entry| visit(entry.1)) {
                return;
            }
        }
    }

    fn names(&self, vocabulary: Vocabulary) -> Vec<&str> {
        match vocabulary {
            Vocabulary::Labels => self.types().into_keys().collect(),
            Vocabulary::Verbs => {
                let names = self.packed.verbs.names.iter().map(String::as_str);
                names.filter(|name| self.verb(name).is_some()).collect()
            }
            Vocabulary::NodeKeys => self.keys().map(|key| key.1).collect(),
            Vocabulary::RelationshipKeys => self
                .texts(ATTRIBUTES)
                .into_keys()
                .chain(RELATIONSHIP_KEYS)
                .collect(),
        }
    }
}
