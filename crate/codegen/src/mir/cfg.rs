//! The edges of one of a function's two graphs. Blocks are named by their positions in the layout.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Buckets, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    /// Where a single lane goes.
    Logical,
    /// Where the wave goes.
    Linear,
}

type Edges = SmallVec<[usize; 2]>;

pub struct Cfg {
    pub successors: Vec<Edges>,
    /// In order, so those along back edges come last.
    pub predecessors: Vec<Edges>,
}

impl Cfg {
    pub fn new(func: &Function, graph: Graph) -> Cfg {
        let mut positions: SecondaryMap<Block, Option<usize>> = SecondaryMap::new();
        positions.resize(func.blocks.len());
        func.order.iter().enumerate().for_each(|(position, &block)| positions[block] = Some(position));
        let empty = || func.order.iter().map(|_| Edges::new()).collect();
        let mut cfg = Cfg { successors: empty(), predecessors: empty() };
        for (from, &block) in func.order.iter().enumerate() {
            let add_edge = |target: Block| {
                if let Some(to) = positions[target].filter(|to| !cfg.successors[from].contains(to)) {
                    cfg.successors[from].push(to);
                    cfg.predecessors[to].push(from);
                }
            };
            match graph {
                Graph::Logical => func.blocks[block].logical_successors.iter().copied().for_each(add_edge),
                Graph::Linear => func.linear_successors(block).for_each(add_edge),
            }
        }
        cfg
    }

    pub fn predecessor_lists(&self) -> Buckets<u32> {
        let mut edges = Vec::with_capacity(2 * self.successors.len());
        for (successors, from) in self.successors.iter().zip(0..) {
            edges.extend(successors.iter().map(|&to| (to as u32, from)));
        }
        Buckets::new(self.successors.len(), &edges)
    }

    /// One past the last block of the loop that a block heads. A loop's blocks lie together in the layout.
    pub fn loop_end(&self, header: usize) -> Option<usize> {
        self.predecessors[header].last().filter(|&&latch| latch >= header).map(|latch| latch + 1)
    }
}
