//! Puts neighbouring accesses of one kind back to back, where the hardware can run them as a clause.
//!
//! What stands between two of them, which is mostly the second one's address, moves ahead of the first.

use gfxc_isa::{Generation, Target, Unit};
use smallvec::SmallVec;

use super::cost::{Cost, Kinds};
use super::graph::{CLASSES, Graph, Level};

/// How many instructions a load, and a store, may be put off by for the sake of the next.
const LONGEST_DELAY: [usize; 2] = [8, 24];

/// How many accesses of this kind make a full cluster.
pub fn size_limit(cost: &Cost, target: &Target) -> usize {
    let is_store = cost.kinds.intersects(Kinds::MEMORY_WRITE | Kinds::LDS_WRITE);
    match cost.unit {
        Some(Unit::VectorMemory) if !is_store => 16,
        Some(Unit::VectorMemory) if target.generation() >= Generation::Gfx11 => 16,
        Some(Unit::Lds) if target.generation() >= Generation::Gfx10 => 8,
        Some(Unit::ScalarMemory) => 8,
        _ => 1,
    }
}

pub fn are_alike(a: &Cost, b: &Cost) -> bool {
    (a.unit, a.kinds) == (b.unit, b.kinds)
}

/// Whether any two neighbours could be in one cluster.
pub fn has_any(costs: &[Cost], target: &Target) -> bool {
    costs.windows(2).any(|pair| size_limit(&pair[0], target) > 1 && are_alike(&pair[0], &pair[1]))
}

/// `levels` are the pressures along `order`. Nothing if it stays as it is.
pub fn form_clusters(graph: &Graph, order: &[u32], levels: &[Level], room: Level, target: &Target) -> Option<Vec<u32>> {
    graph.costs.iter().filter(|cost| size_limit(cost, target) > 1).nth(1)?;
    let (mut result, mut changed) = (Vec::with_capacity(order.len()), false);
    let mut is_member = vec![false; order.len()];
    let mut last_read = vec![0; graph.values.len()];
    for (at, &node) in order.iter().enumerate() {
        graph.uses(node).iter().for_each(|&value| last_read[value as usize] = at);
    }
    let mut at = 0;
    while let Some(&first) = order.get(at) {
        if size_limit(graph.cost(first), target) == 1 {
            result.push(first);
            at += 1;
            continue;
        }
        let (cost, mut cluster) = (graph.cost(first), SmallVec::<[u32; 16]>::from_elem(first, 1));
        let is_alike = |node: &u32| are_alike(graph.cost(*node), cost);
        let delay = LONGEST_DELAY[usize::from(graph.nodes[first as usize].load.is_none())];
        is_member[first as usize] = true;
        while cluster.len() < size_limit(cost, target) {
            let Some(gap) = order[at + 1..].iter().take(delay + 1).position(is_alike) else { break };
            let (between, next) = (&order[at + 1..at + 1 + gap], order[at + 1 + gap]);
            // While the cluster is put off, its sources stay in registers and its results do not yet take any.
            let mut held = [0; CLASSES + 1];
            for &member in &cluster {
                let dying = graph.uses(member).iter().filter(|&&value| last_read[value as usize] <= at + gap);
                dying.for_each(|&value| held[graph.values[value as usize].class()] += 1);
                graph.defs(member).iter().for_each(|&value| held[graph.values[value as usize].class()] -= 1);
            }
            let follows_cluster = |node: &u32| graph.predecessors(*node).iter().any(|&it| is_member[it as usize]);
            let is_in_the_way = |node: &u32| {
                let data = &graph.nodes[*node as usize];
                data.has_effect
                    || data.load.is_some()
                    || graph.cost(*node).unit == Some(Unit::Matrix)
                    || follows_cluster(node)
            };
            let fits =
                |level: &Level| (0..CLASSES).all(|class| held[class] <= 0 || level[class] + held[class] <= room[class]);
            if between.iter().any(is_in_the_way) || !levels[at + 1..at + 1 + gap].iter().all(fits) {
                break;
            }
            result.extend(between);
            cluster.push(next);
            is_member[next as usize] = true;
            (at, changed) = (at + 1 + gap, changed || gap > 0);
        }
        cluster.iter().for_each(|&node| is_member[node as usize] = false);
        result.extend(cluster);
        at += 1;
    }
    changed.then_some(result)
}
