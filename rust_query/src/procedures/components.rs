//! Connected components, weak and strong.

use crate::error::Result;
use crate::functions::Context;
use crate::procedures::Settings;
use crate::procedures::topology::Topology;

/// The groups that are joined by edges in either direction, by union and find.
pub(super) fn weak(topology: &Topology, _: &Settings, context: &Context) -> Result<Vec<u32>> {
    fn root(parents: &mut [u32], mut node: u32) -> u32 {
        while parents[node as usize] != node {
            parents[node as usize] = parents[parents[node as usize] as usize];
            node = parents[node as usize];
        }
        node
    }
    let nodes = 0..topology.len() as u32;
    let mut parents: Vec<u32> = nodes.clone().collect();
    for node in nodes.clone() {
        context.budget.spend(1)?;
        for &source in topology.sources(node as usize) {
            let (a, b) = (root(&mut parents, node), root(&mut parents, source));
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    Ok(nodes.map(|node| root(&mut parents, node)).collect())
}

/// The groups in which each node can reach each other, by Tarjan's method without recursion.
pub(super) fn strong(topology: &Topology, _: &Settings, context: &Context) -> Result<Vec<u32>> {
    const NONE: u32 = u32::MAX;
    let count = topology.len();
    let (mut groups, mut arrival, mut low) = (vec![NONE; count], vec![NONE; count], vec![0; count]);
    let (mut open, mut clock) = (Vec::new(), 0);
    for root in 0..count {
        // The path of the search, with how many of each node's edges have been followed.
        let mut path = Vec::from_iter((arrival[root] == NONE).then_some((root, 0)));
        while let Some((node, followed)) = path.pop() {
            context.budget.spend(1)?;
            if arrival[node] == NONE {
                (arrival[node], low[node]) = (clock, clock);
                clock += 1;
                open.push(node);
            }
            match topology
                .sources(node)
                .get(followed)
                .map(|&next| next as usize)
            {
                // The edge is looked at again when the search comes back along it.
                Some(next) if arrival[next] == NONE => path.extend([(node, followed), (next, 0)]),
                Some(next) => {
                    if groups[next] == NONE {
                        low[node] = low[node].min(low[next]);
                    }
                    path.push((node, followed + 1));
                }
                None if low[node] == arrival[node] => {
                    while let Some(member) = open.pop_if(|member| arrival[*member] >= arrival[node])
                    {
                        groups[member] = node as u32;
                    }
                }
                None => {}
            }
        }
    }
    Ok(groups)
}
