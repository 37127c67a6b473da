//! The part of a graph that an analysis runs on, renumbered and packed.

use crate::error::{Error, Result, suggestion};
use crate::functions::Context;
use crate::graph::{Direction, NodeId, Vocabulary};
use crate::limits::Charge;
use crate::node_set::NodeSet;
use crate::plan::step::Way;
use crate::procedures::Settings;
use crate::run::expand::hops_by;
use crate::values::Value;
use crate::values::types::Types;

/// About the bytes that an analysis and its result take for each node, and for each edge.
const NODE_BYTES: usize = 128;
const EDGE_BYTES: usize = 32;

/// Nodes numbered from 0, and for each those that point to it. Parallel relationships are one edge.
pub struct Topology {
    nodes: Vec<NodeId>,
    starts: Vec<usize>,
    sources: Vec<u32>,
    _charge: Charge,
}

fn unknown(context: &Context, name: &str, vocabulary: Vocabulary) -> Error {
    let hint = suggestion(name, context.graph.names(vocabulary));
    Error::argument(format!("nothing has the label or type `{name}`{hint}"))
}

fn chosen_nodes(context: &Context, settings: &Settings) -> Result<NodeSet> {
    let Some(labels) = settings.names("labels")? else {
        return Ok(context.graph.nodes().clone());
    };
    labels
        .into_iter()
        .try_fold(NodeSet::default(), |all, label| {
            context.budget.spend(1 + all.bound() / 64)?;
            let set = context.graph.labelled(label);
            Ok(all.union(&set.ok_or_else(|| unknown(context, label, Vocabulary::Labels))?))
        })
}

/// The lists that hold the nodes which point to a node.
fn inward_ways(context: &Context, settings: &Settings) -> Result<Vec<Way>> {
    let (names, mut verbs) = (settings.names("types")?, Vec::new());
    verbs.extend(names.is_none().then_some((None, Direction::Out)));
    for name in names.unwrap_or_default() {
        let found = context.graph.verbs(name);
        if found.is_empty() {
            return Err(unknown(context, name, Vocabulary::Verbs));
        }
        verbs.extend(found.into_iter().map(|own| (Some(own.0), own.1)));
    }
    match settings.0.get("undirected") {
        None | Some(Value::Bool(false)) => {}
        Some(Value::Bool(true)) => {
            verbs.extend(verbs.clone().iter().map(|v| (v.0, v.1.reversed())))
        }
        Some(other) => return Err(Types::BOOL.refusal("undirected", other)),
    }
    verbs.sort_unstable();
    verbs.dedup();
    let way = |(verb, direction): (_, Direction)| Way {
        direction: direction.reversed(),
        verb,
        skips_loops: false,
    };
    Ok(verbs.into_iter().map(way).collect())
}

impl Topology {
    /// The nodes and relationships that the settings choose.
    pub(super) fn new(context: &Context, settings: &Settings) -> Result<Self> {
        const ABSENT: u32 = u32::MAX;
        let nodes: Vec<NodeId> = chosen_nodes(context, settings)?.iter().collect();
        let ways = inward_ways(context, settings)?;
        let mut charge = Charge::new(nodes.len() * NODE_BYTES);
        context.budget.reserve(0)?;
        // For each id: its number, and the last node that it was found to point to.
        let mut numbers = vec![(ABSENT, ABSENT); context.graph.nodes().bound()];
        (0..)
            .zip(&nodes)
            .for_each(|(number, &node)| numbers[node as usize].0 = number);
        let (mut starts, mut sources) = (vec![0], Vec::new());
        for &node in &nodes {
            for way in &ways {
                let hops = hops_by(context.graph, node, way);
                context.budget.spend(1 + hops.len() / 4)?;
                for hop in hops {
                    let (number, last) = &mut numbers[hop.node as usize];
                    if *number != ABSENT && std::mem::replace(last, node) != node {
                        sources.push(*number);
                    }
                }
            }
            starts.push(sources.len());
            charge.set(nodes.len() * NODE_BYTES + sources.len() * EDGE_BYTES);
        }
        Ok(Self {
            nodes,
            starts,
            sources,
            _charge: charge,
        })
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The work of one pass over it.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.sources.len()
    }

    /// The nodes that point to a node.
    #[inline]
    pub fn sources(&self, node: usize) -> &[u32] {
        &self.sources[self.starts[node]..self.starts[node + 1]]
    }

    /// For each node, its neighbours either way. One that is joined both ways occurs twice.
    pub fn neighbours(&self) -> Vec<Vec<u32>> {
        let mut lists: Vec<Vec<u32>> = (0..self.len()).map(|n| self.sources(n).into()).collect();
        for node in 0..self.len() {
            (self.sources(node).iter())
                .for_each(|&source| lists[source as usize].push(node as u32));
        }
        lists
    }

    /// For each node, the lowest id in its group, which names the group.
    pub fn lowest_ids<'g>(&self, groups: &[u32]) -> impl Iterator<Item = Value<'g>> {
        let mut lowest = vec![None; self.len()];
        let members = groups.iter().zip(&self.nodes);
        members.map(move |(&group, &node)| {
            Value::Int(*lowest[group as usize].get_or_insert(node.into()))
        })
    }

    /// A row for each node: the node, and its value.
    pub fn rows<'g>(&self, values: impl Iterator<Item = Value<'g>>) -> Vec<Value<'g>> {
        let rows = self.nodes.iter().zip(values);
        rows.flat_map(|(&node, value)| [Value::Node(node), value])
            .collect()
    }
}
