//! Moves loads up, in batches.
//!
//! We follow the given order until an instruction is about to wait for a load. That wait comes anyway, so first we
//! issue as many later loads of the same kind as registers allow, with the arithmetic for their addresses.

use gfxc_ir::SharedSort;
use smallvec::SmallVec;

use super::graph::{CLASSES, Counter, Graph, Level};
use crate::analysis::pressure::Pressure;

/// The most instructions that may move up with one load.
const LARGEST_SLICE: usize = 64;
/// For each counter, how many later loads are looked at. LDS and scalar loads are quick, and count to less.
const LOOK_AHEAD: [usize; 3] = [64, 14, 12];

struct Hoister<'a> {
    graph: &'a Graph,
    positions: Vec<usize>,
    pressures: [Pressure; 2],
    room: Level,
    is_placed: Vec<bool>,
    /// For each load, the batch that it went out in; for each counter, the batch that nothing has waited for yet.
    batches: Vec<u32>,
    open_batch: [u32; 3],
    order: Vec<u32>,
}

/// Nothing if there are too few loads.
pub fn batch_loads(graph: &Graph, given: &[u32], levels: &[Level], room: Level) -> Option<Vec<u32>> {
    let mut loads: [Vec<u32>; 3] = Default::default();
    for &node in given {
        graph.nodes[node as usize].load.inspect(|&counter| loads[counter as usize].push(node));
    }
    if loads.iter().all(|loads| loads.len() < 2) {
        return None;
    }
    let mut hoister = Hoister {
        graph,
        positions: vec![0; given.len()],
        pressures: [0, 1].map(|class| Pressure::new(&levels.iter().map(|level| level[class]).collect::<Vec<_>>())),
        room,
        is_placed: vec![false; given.len()],
        batches: vec![0; given.len()],
        open_batch: [1; 3],
        order: Vec::with_capacity(given.len()),
    };
    given.iter().enumerate().for_each(|(position, &node)| hoister.positions[node as usize] = position);
    let mut later = loads.each_ref().map(Vec::as_slice);
    for (position, &node) in given.iter().enumerate() {
        for counter in [Counter::Scalar, Counter::Lds, Counter::Memory] {
            if !later[counter as usize].is_empty()
                && !hoister.is_placed[node as usize]
                && hoister.waits_for(node, counter)
            {
                let later = &mut later[counter as usize];
                *later = &later[later.iter().take_while(|&&load| hoister.is_placed[load as usize]).count()..];
                hoister.fill_batch(counter, later, position);
            }
        }
        hoister.place(node);
    }
    Some(hoister.order)
}

impl Hoister<'_> {
    fn place(&mut self, node: u32) {
        if !std::mem::replace(&mut self.is_placed[node as usize], true) {
            self.order.push(node);
            self.batches[node as usize] =
                self.graph.nodes[node as usize].load.map_or(0, |counter| self.open_batch[counter as usize]);
        }
    }

    /// Whether a node needs a load of the open batch, or one that would join it.
    fn waits_for(&self, node: u32, counter: Counter) -> bool {
        let mut sources =
            self.graph.uses(node).iter().filter_map(|&value| self.graph.values[value as usize].definition);
        sources.any(|source| {
            let is_open =
                !self.is_placed[source as usize] || self.batches[source as usize] == self.open_batch[counter as usize];
            self.graph.nodes[source as usize].load == Some(counter) && is_open
        })
    }

    fn fill_batch(&mut self, counter: Counter, later: &[u32], position: usize) {
        for &load in later.iter().take(LOOK_AHEAD[counter as usize]) {
            let Some(slice) = self.slice(load, counter) else { continue };
            let (growth, end) = (self.growth(&slice), self.positions[load as usize]);
            let fits = |class: usize| {
                growth[class] <= 0 || self.pressures[class].max(position, end) + growth[class] <= self.room[class]
            };
            if !fits(0) || !fits(1) {
                break;
            }
            (0..2).for_each(|class| self.pressures[class].add(position, end, growth[class]));
            slice.into_iter().for_each(|node| self.place(node));
        }
        self.open_batch[counter as usize] += 1;
    }

    /// A load and all that must come before it, in order, unless some of that would wait or has an effect.
    fn slice(&self, load: u32, counter: Counter) -> Option<SmallVec<[u32; 8]>> {
        let (mut slice, mut next) = (SmallVec::<[u32; 8]>::from_slice(&[load]), 0);
        while let Some(&index) = slice.get(next) {
            let node = &self.graph.nodes[index as usize];
            let waits = self.waits_for(index, counter)
                || (counter != Counter::Memory && self.waits_for(index, Counter::Memory));
            if self.is_placed[index as usize] || node.has_effect || waits || slice.len() > LARGEST_SLICE {
                return None;
            }
            for &predecessor in
                self.graph.predecessors(index).iter().filter(|&&predecessor| !self.is_placed[predecessor as usize])
            {
                if !slice.contains(&predecessor) {
                    slice.push(predecessor);
                }
            }
            next += 1;
        }
        slice.sort_shared_by_key(|&node| self.positions[node as usize]);
        Some(slice)
    }

    /// The results of a slice that stay live after it, less the sources that only it reads.
    fn growth(&self, slice: &[u32]) -> [i32; CLASSES + 1] {
        let (graph, values) = (self.graph, &self.graph.values);
        let is_used_up = |value: u32| {
            slice.iter().filter(|&&node| graph.uses(node).contains(&value)).count() as u32
                == values[value as usize].readers
        };
        let mut growth = [0; CLASSES + 1];
        for &node in slice {
            graph
                .defs(node)
                .iter()
                .filter(|&&value| graph.nodes[node as usize].load.is_some() || !is_used_up(value))
                .for_each(|&value| growth[values[value as usize].class()] += 1);
            let is_outer = |&&value: &&u32| {
                values[value as usize].readers == 1
                    && values[value as usize].definition.is_none_or(|node| self.is_placed[node as usize])
            };
            graph.uses(node).iter().filter(is_outer).for_each(|&value| growth[values[value as usize].class()] -= 1);
        }
        growth
    }
}
