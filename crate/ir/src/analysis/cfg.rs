//! Predecessors and reverse post-order of the blocks that the entry reaches.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Body};

const UNREACHED: u32 = u32::MAX;

pub struct Cfg {
    /// By block.
    preds: Vec<SmallVec<[Block; 4]>>,
    rpo: Vec<Block>,
    rpo_index: SecondaryMap<Block, u32>,
}

impl Cfg {
    pub fn new(body: &Body) -> Cfg {
        let mut rpo = Vec::with_capacity(body.layout.len());
        let mut rpo_index = SecondaryMap::with_default(UNREACHED);
        rpo_index.resize(body.blocks.len());
        rpo_index[body.entry()] = 0;
        // The last successor is visited first, so that the first one comes first in the order.
        let mut stack = Vec::with_capacity(body.layout.len());
        stack.push((body.entry(), body.successors(body.entry())));
        while let Some((block, successors)) = stack.pop() {
            let Some((&next, rest)) = successors.split_last() else {
                rpo.push(block);
                continue;
            };
            stack.push((block, rest));
            if rpo_index[next] == UNREACHED {
                rpo_index[next] = 0;
                stack.push((next, body.successors(next)));
            }
        }
        rpo.reverse();

        let mut preds: Vec<SmallVec<[Block; 4]>> = (0..body.blocks.len()).map(|_| SmallVec::new()).collect();
        for (index, &block) in (0..).zip(&rpo) {
            rpo_index[block] = index;
            for &successor in body.successors(block) {
                let preds = &mut preds[successor.index()];
                if preds.last() != Some(&block) {
                    preds.push(block);
                }
            }
        }
        Cfg { preds, rpo, rpo_index }
    }

    /// The reachable predecessors, each once, in reverse post-order.
    pub fn preds(&self, block: Block) -> &[Block] {
        self.preds.get(block.index()).map_or(&[], SmallVec::as_slice)
    }

    /// The reachable blocks in reverse post-order.
    pub fn rpo(&self) -> &[Block] {
        &self.rpo
    }

    /// The block's place in [`Cfg::rpo`]; `u32::MAX` if it is unreachable.
    pub fn rpo_index(&self, block: Block) -> u32 {
        self.rpo_index[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rpo_index[block] != UNREACHED
    }
}
