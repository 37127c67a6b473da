//! PageRank, by power iteration. The scores sum to 1.

use crate::error::Result;
use crate::functions::Context;
use crate::procedures::Settings;
use crate::procedures::topology::Topology;

/// Each node's score. A node that points nowhere shares its score among all.
///
/// It stops after `iterations`, or once the scores change by less than `tolerance` in sum.
pub(super) fn scores(
    topology: &Topology,
    settings: &Settings,
    context: &Context,
) -> Result<Vec<f64>> {
    let damping = settings.number("damping", 0.85, 1.0)?;
    let tolerance = settings.number("tolerance", 1e-6, 1.0)?;
    let (count, even) = (topology.len(), 1.0 / topology.len() as f64);
    let mut degrees = vec![0.0; count];
    for node in 0..count {
        (topology.sources(node).iter()).for_each(|&source| degrees[source as usize] += 1.0);
    }
    let (mut scores, mut shares) = (vec![even; count], vec![0.0; count]);
    for _ in 0..settings.number("iterations", 100.0, 1e6)? as usize {
        context.budget.spend(1 + topology.size())?;
        let mut stranded = 0.0;
        for ((share, score), &degree) in shares.iter_mut().zip(&scores).zip(&degrees) {
            *share = score / degree;
            stranded += if degree == 0.0 { *score } else { 0.0 };
        }
        let (base, mut change) = ((1.0 - damping + damping * stranded) * even, 0.0);
        for (node, score) in scores.iter_mut().enumerate() {
            let given: f64 = topology
                .sources(node)
                .iter()
                .map(|&s| shares[s as usize])
                .sum();
            change += (base + damping * given - *score).abs();
            *score = base + damping * given;
        }
        if change < tolerance {
            break;
        }
    }
    Ok(scores)
}
