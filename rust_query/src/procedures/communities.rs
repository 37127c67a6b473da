//! Communities: groups with more edges inside than chance would give. Both methods are
//! deterministic, and ignore direction.

use crate::error::Result;
use crate::functions::Context;
use crate::procedures::Settings;
use crate::procedures::topology::Topology;

/// The most passes over the nodes at one level of Louvain's method.
const PASSES: usize = 16;

/// Label propagation as Graphalytics defines it: all nodes at once take the commonest label among
/// their neighbours, and the lowest of those that tie.
pub(super) fn propagated(
    topology: &Topology,
    settings: &Settings,
    context: &Context,
) -> Result<Vec<u32>> {
    let neighbours = topology.neighbours();
    let (mut labels, mut heard): (Vec<u32>, _) = ((0..topology.len() as u32).collect(), Vec::new());
    for _ in 0..settings.number("iterations", 10.0, 1e6)? as usize {
        context.budget.spend(1 + topology.size())?;
        let choose = |(list, own): (&Vec<u32>, &u32)| {
            heard.clear();
            heard.extend(list.iter().map(|&other| labels[other as usize]));
            heard.sort_unstable();
            let commonest = heard
                .chunk_by(|a, b| a == b)
                .rev()
                .max_by_key(|run| run.len());
            commonest.map_or(*own, |run| run[0])
        };
        labels = neighbours.iter().zip(&labels).map(choose).collect();
    }
    Ok(labels)
}

/// For each node, its neighbours and the weight of the edge to each.
type Weighted = Vec<Vec<(u32, u32)>>;

/// Moves each node to the neighbouring group that raises modularity most, until none moves.
fn local_moves(graph: &Weighted, resolution: f64, context: &Context) -> Result<Vec<u32>> {
    let degree = |list: &Vec<(u32, u32)>| list.iter().map(|edge| f64::from(edge.1)).sum();
    let degrees: Vec<f64> = graph.iter().map(degree).collect();
    let (scale, mut totals) = (resolution / degrees.iter().sum::<f64>(), degrees.clone());
    let mut groups: Vec<u32> = (0..graph.len() as u32).collect();
    let (mut ties, mut near) = (vec![0.0; graph.len()], Vec::new());
    for _ in 0..PASSES {
        let mut moved = false;
        for (node, list) in graph.iter().enumerate() {
            context.budget.spend(1 + list.len())?;
            for &(other, weight) in list.iter().filter(|edge| edge.0 as usize != node) {
                near.push(groups[other as usize] as usize);
                ties[groups[other as usize] as usize] += f64::from(weight);
            }
            let own = groups[node] as usize;
            totals[own] -= degrees[node];
            let gain = |group: usize| ties[group] - scale * totals[group] * degrees[node];
            let best =
                (near.iter()).fold(own, |best, &g| if gain(g) > gain(best) { g } else { best });
            totals[best] += degrees[node];
            (groups[node], moved) = (best as u32, moved || best != own);
            near.drain(..).for_each(|group| ties[group] = 0.0);
        }
        if !moved {
            break;
        }
    }
    Ok(groups)
}

/// Louvain's method: local moves, and then the same on the graph of the groups.
pub(super) fn louvain(
    topology: &Topology,
    settings: &Settings,
    context: &Context,
) -> Result<Vec<u32>> {
    let resolution = settings.number("resolution", 1.0, 1e6)?;
    let unit = |list: Vec<u32>| list.into_iter().map(|other| (other, 1)).collect();
    let mut graph: Weighted = topology.neighbours().into_iter().map(unit).collect();
    let mut membership: Vec<u32> = (0..graph.len() as u32).collect();
    loop {
        let mut groups = local_moves(&graph, resolution, context)?;
        let (mut numbers, mut count) = (vec![None; graph.len()], 0);
        for group in &mut groups {
            let number = *numbers[*group as usize].get_or_insert(count);
            (*group, count) = (number, count.max(number + 1));
        }
        if count as usize == graph.len() {
            return Ok(membership);
        }
        membership
            .iter_mut()
            .for_each(|own| *own = groups[*own as usize]);
        let mut merged: Weighted = vec![Vec::new(); count as usize];
        for (list, &group) in graph.into_iter().zip(&groups) {
            merged[group as usize].extend(list.iter().map(|e| (groups[e.0 as usize], e.1)));
        }
        for list in &mut merged {
            list.sort_unstable();
            let runs = list.chunk_by(|a, b| a.0 == b.0);
            *list = runs
                .map(|run| (run[0].0, run.iter().map(|e| e.1).sum()))
                .collect();
        }
        graph = merged;
    }
}
