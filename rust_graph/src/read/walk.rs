//! Breadth-first traversal.

use notelith_parser::snake;
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::graph::edges::{Adjacency, Edge, Follow, admits, verb_name};
use crate::ids::{Id, set_id};
use crate::memory::relations::ValidityFilter;
use crate::memory::standpoint::Standpoint;
use crate::notes::messages::{node, set_node};
use crate::proto::{self, TraverseResponse};
use crate::read::links::Unresolved;
use crate::storage::records::{Head, Label, Version};
use crate::storage::tables::Tables;

const NOTES_AHEAD: usize = 4;

/// A traversal to run: where it starts, what it follows, and its limits.
pub struct Walk<'a> {
    pub starts: Vec<Id>,
    pub depth: u32,
    pub follow: Follow,
    /// The types to walk through in each source, in snake case. `None` is any.
    pub types: Option<FxHashMap<String, Vec<String>>>,
    pub max_nodes: usize,
    /// Bounds the unresolved links too.
    pub max_edges: usize,
    pub as_of: Option<u64>,
    /// Decides which memory relations hold.
    pub memory: Option<Standpoint<'a>>,
}

/// A set of ids, one bit each.
#[derive(Default)]
pub struct Marks(Vec<u64>);

impl Marks {
    /// Whether the set has this id.
    #[inline]
    pub fn has(&self, id: Id) -> bool {
        let word = self.0.get(id as usize / 64);
        word.is_some_and(|word| word >> (id % 64) & 1 == 1)
    }

    /// Adds an id.
    #[inline]
    pub fn add(&mut self, id: Id) {
        let word = id as usize / 64;
        if word >= self.0.len() {
            self.0.resize((word + 1).next_power_of_two(), 0);
        }
        self.0[word] |= 1 << (id % 64);
    }
}

#[derive(Default)]
struct Reached {
    /// The starts, and then the notes at each depth.
    levels: Vec<Vec<Id>>,
    /// How many of the levels were left.
    expanded: usize,
    edges: Vec<Edge>,
    truncated: bool,
}

impl Walk<'_> {
    fn label<'t>(&self, tables: &'t dyn Tables, id: Id) -> Result<Option<Label<'t>>> {
        Ok(match self.as_of {
            None => Some(Label::load(tables, id)?),
            Some(revision) => Version::as_of(tables, id, revision)?.map(|v| v.label()),
        })
    }

    /// In the past, an edge may lead to a note that has since been purged.
    fn admits(&self, tables: &dyn Tables, id: Id) -> Result<bool> {
        let Some(label) = self.label(tables, id)? else {
            return Ok(false);
        };
        let Some(types) = &self.types else {
            return Ok(true);
        };
        let wanted = types.get(label.source);
        let is_wanted = |name: &str| wanted.is_some_and(|wanted| wanted.contains(&snake(name)));
        // A version keeps a list of types only in its joined form.
        Ok(is_wanted(label.note_type)
            || match self.as_of {
                None => Head::load(tables, id)?.listed_types.iter().any(is_wanted),
                Some(_) => label.note_type.split(", ").any(is_wanted),
            })
    }

    fn run<const WITH_EDGES: bool, const IN_VALID_TIME: bool>(
        &self,
        tables: &dyn Tables,
    ) -> Result<Reached> {
        let mut adjacency = Adjacency::new(tables, self.follow.clone(), self.as_of);
        let filtered = self.types.is_some() || self.as_of.is_some();
        let (mut seen, mut refused) = (Marks::default(), Marks::default());
        let mut validity = self.memory.map(|at| ValidityFilter::new(tables, at));
        let mut crossed = FxHashSet::default();
        let mut reached = Reached::default();
        let mut room = self.max_nodes;
        let mut full = false;
        self.starts.iter().for_each(|&id| seen.add(id));
        reached.levels.push(self.starts.clone());
        while !full && reached.expanded < self.depth as usize {
            let frontier = &mut reached.levels[reached.expanded];
            if frontier.is_empty() {
                break;
            }
            frontier.sort_unstable();
            tables.spend(frontier.len() / 4)?;
            let mut next = Vec::new();
            for (at, &id) in frontier.iter().enumerate() {
                if let Some(&soon) = frontier.get(at + NOTES_AHEAD) {
                    adjacency.read_ahead(soon)?;
                }
                full = !adjacency.each(id, |far, edge| {
                    if IN_VALID_TIME
                        && let Some(validity) = &mut validity
                        && !validity.admits(edge)?
                    {
                        return Ok(true);
                    }
                    if !seen.has(far) {
                        if filtered && (refused.has(far) || !self.admits(tables, far)?) {
                            refused.add(far);
                            return Ok(true);
                        }
                        if room == 0 {
                            return Ok(false);
                        }
                        room -= 1;
                        seen.add(far);
                        next.push(far);
                    }
                    if WITH_EDGES {
                        if reached.edges.len() == self.max_edges {
                            reached.truncated |= !crossed.contains(&edge);
                        } else if crossed.insert(edge) {
                            reached.edges.push(edge);
                        }
                    }
                    Ok(true)
                })?;
                if full {
                    break;
                }
            }
            reached.levels.push(next);
            reached.expanded += 1;
        }
        reached.truncated |= full;
        Ok(reached)
    }

    /// The ids of the notes reached, nearest first, without the starts.
    pub fn reach(&self, tables: &dyn Tables) -> Result<Vec<Id>> {
        let reached = match self.memory {
            Some(_) => self.run::<false, true>(tables)?,
            None => self.run::<false, false>(tables)?,
        };
        Ok(reached.levels[1..].concat())
    }

    /// A serialised `TraverseResponse`, without its revision and types.
    pub fn traverse(&self, tables: &dyn Tables) -> Result<Vec<u8>> {
        let reached = self.run::<true, true>(tables)?;
        let mut rest = TraverseResponse {
            truncated: reached.truncated,
            ..TraverseResponse::default()
        };
        for &id in &self.starts {
            let label = self.label(tables, id)?;
            rest.starts.extend(label.map(|label| node(id, &label, 0)));
        }
        if self.as_of.is_none() && self.follow.outward.as_ref().is_none_or(|v| !v.is_empty()) {
            let mut unresolved = Unresolved::new(tables);
            for &id in reached.levels[..reached.expanded].iter().flatten() {
                let complete = unresolved.each((id, 0), |_, link| {
                    let wanted = admits(&self.follow.outward, &link.r#type);
                    let fits = rest.unresolved.len() < self.max_edges;
                    rest.unresolved.extend((wanted && fits).then_some(link));
                    fits || !wanted
                })?;
                if !complete {
                    rest.truncated = true;
                    break;
                }
            }
        }

        // Serialised messages merge when joined, so one node and one edge are encoded again and
        // again, and nothing is allocated for each.
        let mut out = Vec::with_capacity(128 * reached.edges.len() + 512);
        let mut part = TraverseResponse::default();
        part.nodes.push(proto::Node::default());
        for (depth, level) in (0..).zip(&reached.levels).skip(1) {
            for &id in level {
                let label = self.label(tables, id)?.unwrap_or_default();
                set_node(&mut part.nodes[0], id, &label, depth);
                part.encode_raw(&mut out);
            }
        }
        part.nodes.clear();
        part.edges.push(proto::Edge::default());
        let mut verbs = Verbs::new(tables);
        for edge in reached.edges {
            verbs.set_edge(&mut part.edges[0], edge)?;
            part.encode_raw(&mut out);
        }
        rest.encode_raw(&mut out);
        Ok(out)
    }
}

/// Converts edges to the API's messages, reading each verb's name once.
pub(crate) struct Verbs<'t> {
    tables: &'t dyn Tables,
    names: FxHashMap<u32, &'t str>,
}

impl<'t> Verbs<'t> {
    /// A converter with an empty cache.
    pub fn new(tables: &'t dyn Tables) -> Self {
        Self {
            tables,
            names: FxHashMap::default(),
        }
    }

    /// Overwrites a message, keeping its buffers.
    pub fn set_edge(&mut self, message: &mut proto::Edge, edge: Edge) -> Result<()> {
        let name = match self.names.get(&edge.verb) {
            Some(name) => *name,
            None => {
                let name = verb_name(self.tables, edge.verb)?;
                *self.names.entry(edge.verb).or_insert(name)
            }
        };
        name.clone_into(&mut message.r#type);
        set_id(&mut message.from_id, edge.from);
        set_id(&mut message.to_id, edge.to);
        message.asserter_id.clear();
        if edge.asserter != edge.from {
            set_id(&mut message.asserter_id, edge.asserter);
        }
        message.inferred = edge.inferred();
        Ok(())
    }
}
