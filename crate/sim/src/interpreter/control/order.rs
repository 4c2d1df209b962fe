//! When the lanes of a wave meet again.
//!
//! Blocks are ordered so that each loop, reducible or not, is contiguous and every other edge leads forward. The wave
//! always runs the earliest place that any lane waits at, so lanes meet as early as they can, and no lane starts a
//! loop's next round while another is still in this one.

use gfxc_ir::analysis::Cfg;
use gfxc_ir::{Block, Body};

pub(super) struct Order {
    /// By block: its position, and for a loop's header that of the loop's last block.
    positions: Vec<(u32, u32)>,
}

enum Task {
    /// Orders these blocks, given in reverse post-order, ignoring edges to the first.
    Region(Vec<Block>),
    Place(Block),
    CloseLoop(Block),
}

impl Order {
    pub fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let mut positions = vec![(0, 0); body.blocks.len()];
        let mut unassigned = vec![false; body.blocks.len()];
        let (mut tasks, mut next) = (vec![Task::Region(cfg.rpo().to_vec())], 0);
        while let Some(task) = tasks.pop() {
            match task {
                Task::Place(block) => (positions[index(block)], next) = ((next, next), next + 1),
                Task::CloseLoop(header) => positions[index(header)].1 = next - 1,
                Task::Region(blocks) => {
                    tasks.push(Task::CloseLoop(blocks[0]));
                    let components = components(&cfg, &blocks[1..], &mut unassigned).into_iter().rev();
                    tasks.extend(
                        components
                            .map(|cycle| if let [only] = cycle[..] { Task::Place(only) } else { Task::Region(cycle) }),
                    );
                    tasks.push(Task::Place(blocks[0]));
                }
            }
        }
        Self { positions }
    }

    /// The turn of a lane that takes this edge. Lower turns run first.
    pub fn turn(&self, from: Block, to: Block) -> u64 {
        let (start, end) = self.positions[index(to)];
        match start > self.positions[index(from)].0 {
            true => u64::from(start) << 32,
            // After the loop's last block, and inner loops before outer ones.
            false => u64::from(end) << 32 | u64::from(!start),
        }
    }
}

fn index(block: Block) -> usize {
    block.as_u32() as usize
}

/// The strongly connected components among `blocks`, in topological order (Kosaraju's second pass).
fn components(cfg: &Cfg, blocks: &[Block], unassigned: &mut [bool]) -> Vec<Vec<Block>> {
    blocks.iter().for_each(|&block| unassigned[index(block)] = true);
    let mut components = Vec::new();
    for &first in blocks {
        let (mut members, mut pending) = (Vec::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if std::mem::take(&mut unassigned[index(block)]) {
                members.push(block);
                pending.extend(cfg.preds(block));
            }
        }
        members.sort_unstable_by_key(|&block| cfg.rpo_index(block));
        components.extend((!members.is_empty()).then_some(members));
    }
    components
}
