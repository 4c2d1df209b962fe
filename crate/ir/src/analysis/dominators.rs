//! The dominator tree, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Cfg;
use crate::Block;

const UNKNOWN: usize = usize::MAX;

#[derive(Clone, Copy, Default)]
struct Node {
    idom: PackedOption<Block>,
    /// The node's subtree is `preorder[start..start + size]`. An unreachable block has size 0.
    start: u32,
    size: u32,
    depth: u32,
}

pub struct DomTree {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

impl DomTree {
    pub fn new(cfg: &Cfg) -> DomTree {
        let mut idoms = vec![UNKNOWN; cfg.rpo().len()];
        idoms[0] = 0;
        improve(cfg, &mut idoms);
        // The first round leaves out the edges that go backwards, which change nothing if they close natural loops.
        let tree = DomTree::from_parents(cfg.rpo(), &idoms);
        let is_harmless = |from: Block, to: Block| cfg.rpo_index(from) < cfg.rpo_index(to) || tree.dominates(to, from);
        if cfg.rpo().iter().all(|&block| cfg.preds(block).iter().all(|&pred| is_harmless(pred, block))) {
            return tree;
        }
        while improve(cfg, &mut idoms) {}
        DomTree::from_parents(cfg.rpo(), &idoms)
    }

    fn from_parents(rpo: &[Block], idoms: &[usize]) -> DomTree {
        let mut nodes: SecondaryMap<Block, Node> = SecondaryMap::new();
        for (index, &block) in rpo.iter().enumerate().rev() {
            nodes[block].size += 1;
            if index > 0 {
                let parent = rpo[idoms[index]];
                nodes[block].idom = parent.into();
                nodes[parent].size += nodes[block].size;
            }
        }
        let mut preorder = rpo.to_vec();
        let mut next_child_start = vec![1; rpo.len()];
        for (index, &block) in rpo.iter().enumerate().skip(1) {
            let start = next_child_start[idoms[index]];
            next_child_start[idoms[index]] += nodes[block].size;
            next_child_start[index] = start + 1;
            nodes[block].start = start;
            nodes[block].depth = nodes[rpo[idoms[index]]].depth + 1;
            preorder[start as usize] = block;
        }
        DomTree { nodes, preorder }
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[block].idom.expand()
    }

    /// A reachable block dominates itself. False if either block is unreachable.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.nodes[above], self.nodes[below]);
        below.size > 0 && below.start.wrapping_sub(above.start) < above.size
    }

    /// 0 for the entry.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// Parents before children, and siblings in reverse post-order.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let node = self.nodes[block];
        let at = move |index: u32| (index < node.start + node.size).then(|| self.preorder[index as usize]);
        std::iter::successors(at(node.start + 1), move |&child| at(self.nodes[child].start + self.nodes[child].size))
    }

    /// The nearest block that dominates two reachable blocks.
    pub fn common_dominator(&self, mut a: Block, b: Block) -> Block {
        while let Some(parent) = self.idom(a).filter(|_| !self.dominates(a, b)) {
            a = parent;
        }
        a
    }
}

/// One round. Immediate dominators are indexed by, and give, places in reverse post-order. Tells whether any changed.
fn improve(cfg: &Cfg, idoms: &mut [usize]) -> bool {
    let mut changed = false;
    for (index, &block) in cfg.rpo().iter().enumerate().skip(1) {
        // Going from the last predecessor to the first walks a long chain of early exits only once.
        let preds = cfg.preds(block).iter().rev().map(|&pred| cfg.rpo_index(pred) as usize);
        let idom = preds.filter(|&pred| idoms[pred] != UNKNOWN).reduce(|mut a, mut b| {
            while a != b {
                if a > b { a = idoms[a] } else { b = idoms[b] }
            }
            a
        });
        let idom = idom.expect("a predecessor comes earlier in reverse post-order");
        changed |= std::mem::replace(&mut idoms[index], idom) != idom;
    }
    changed
}
