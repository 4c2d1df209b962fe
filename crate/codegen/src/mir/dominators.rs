//! The dominator tree of a [`Cfg`], by the method of Cooper, Harvey and Kennedy (2001).
//!
//! Both graphs are reducible, and the layout puts a block after all but its back edges' sources, so one pass is enough.
//! A block that the graph does not reach, such as one that only the wave visits, hangs from the entry.

use super::Cfg;

pub struct Dominators {
    /// Each block's immediate dominator. The entry is its own.
    pub parents: Vec<usize>,
    /// Each block's number in a preorder walk of the tree, and how many blocks its subtree has.
    subtrees: Vec<(usize, usize)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let count = cfg.predecessors.len();
        let mut parents = vec![0; count];
        for block in 1..count {
            let forward = cfg.predecessors[block].iter().copied().filter(|&from| from < block);
            let common = forward.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            parents[block] = common.unwrap_or(0);
        }
        let mut subtrees = vec![(0, 1); count];
        (1..count).rev().for_each(|block| subtrees[parents[block]].1 += subtrees[block].1);
        let mut next_numbers = vec![1; count];
        for block in 1..count {
            subtrees[block].0 = next_numbers[parents[block]];
            next_numbers[parents[block]] += subtrees[block].1;
            next_numbers[block] = subtrees[block].0 + 1;
        }
        Dominators { parents, subtrees }
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let (first, size) = self.subtrees[above];
        (first..first + size).contains(&self.subtrees[below].0)
    }

    /// Each block directly before its subtree.
    pub fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.parents.len()];
        self.subtrees.iter().enumerate().for_each(|(block, &(number, _))| order[number] = block);
        order
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> Vec<Vec<usize>> {
        let mut frontiers = vec![Vec::new(); self.parents.len()];
        for (join, predecessors) in cfg.predecessors.iter().enumerate().filter(|(_, edges)| edges.len() > 1) {
            for mut runner in predecessors.iter().copied() {
                while runner != self.parents[join] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.parents[runner];
                }
            }
        }
        frontiers
    }
}
