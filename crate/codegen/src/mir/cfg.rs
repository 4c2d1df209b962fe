//! The edges of one of a function's two graphs. Blocks are named by their positions in the layout.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Function};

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
        func.order.iter().enumerate().for_each(|(position, &block)| positions[block] = Some(position));
        let empty = vec![Edges::new(); func.order.len()];
        let mut cfg = Cfg { successors: empty.clone(), predecessors: empty };
        for (from, &block) in func.order.iter().enumerate() {
            let targets: SmallVec<[Block; 2]> = match graph {
                Graph::Logical => func.blocks[block].logical_successors.clone(),
                Graph::Linear => func.linear_successors(block).collect(),
            };
            for to in targets.into_iter().filter_map(|target| positions[target]) {
                if !cfg.successors[from].contains(&to) {
                    cfg.successors[from].push(to);
                    cfg.predecessors[to].push(from);
                }
            }
        }
        cfg
    }

    /// One past the last block of the loop that a block heads. A loop's blocks lie together in the layout.
    pub fn loop_end(&self, header: usize) -> Option<usize> {
        self.predecessors[header].last().filter(|&&latch| latch >= header).map(|latch| latch + 1)
    }
}
