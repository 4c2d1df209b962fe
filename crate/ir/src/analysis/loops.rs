//! Natural loops. A cycle with several entries is no loop here; [`LoopForest::is_irreducible`] reports it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, DomTree};
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The blocks that branch back to the header.
    pub latches: Vec<Block>,
    /// The loop and those in it have the numbers `start..start + size`.
    start: u32,
    size: u32,
}

pub struct LoopForest {
    /// An inner loop comes before the loops around it.
    pub loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    irreducible: bool,
}

impl LoopForest {
    pub fn new(cfg: &Cfg, dom: &DomTree) -> LoopForest {
        let mut forest = LoopForest { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), irreducible: false };
        let mut outermost = PrimaryMap::new();
        for &header in cfg.rpo().iter().rev() {
            let retreating = cfg.preds(header).iter().filter(|&&pred| cfg.rpo_index(pred) >= cfg.rpo_index(header));
            let (latches, others): (Vec<Block>, Vec<Block>) =
                retreating.partition(|&&pred| dom.dominates(header, pred));
            forest.irreducible |= !others.is_empty();
            if !latches.is_empty() {
                forest.add_loop(cfg, header, latches, &mut outermost);
            }
        }
        forest.number();
        forest
    }

    /// Walks back from the latches, stepping over the loops found so far. `outermost` is a union-find forest.
    fn add_loop(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>, outermost: &mut PrimaryMap<Loop, Loop>) {
        let mut pending = latches.clone();
        let id = self.loops.push(LoopData { header, parent: None, depth: 1, latches, start: 0, size: 1 });
        outermost.push(id);
        self.innermost[header] = id.into();
        while let Some(block) = pending.pop() {
            let Some(mut inner) = self.innermost(block) else {
                self.innermost[block] = id.into();
                pending.extend(cfg.preds(block));
                continue;
            };
            while outermost[inner] != inner {
                inner = std::mem::replace(&mut outermost[inner], id);
            }
            if inner != id {
                outermost[inner] = id;
                self.loops[inner].parent = Some(id);
                self.loops[id].size += self.loops[inner].size;
                pending.extend(cfg.preds(self.loops[inner].header));
            }
        }
    }

    fn number(&mut self) {
        let mut next_root = 0;
        let mut next_child: SecondaryMap<Loop, u32> = SecondaryMap::new();
        for id in self.loops.keys().rev() {
            let parent = self.loops[id].parent;
            let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            let start = std::mem::replace(next, *next + self.loops[id].size);
            next_child[id] = start + 1;
            self.loops[id].start = start;
            self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
        }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// How many loops the block is in.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// The loop whose header this is.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.loops[id].header == block)
    }

    /// Whether the block is in this loop or in one nested in it.
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let outer = &self.loops[outer];
        self.innermost(block).is_some_and(|inner| self.loops[inner].start.wrapping_sub(outer.start) < outer.size)
    }

    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }
}
