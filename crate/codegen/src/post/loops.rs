//! The layout of loops: one branch in each turn, and few lines of the instruction cache.

use gfxc_isa::{Features, Generation, Target, op, size};

use super::branches::{opposite, retarget};
use super::{Code, Line, Role, imm};
use crate::mir::Reason;

/// The longest test that is worth a second copy.
const LONGEST_TEST: usize = 8;
pub const CACHE_LINE: u32 = 64;
/// The modes of `s_inst_prefetch` that keep two lines behind the program counter, and the usual one.
const KEEP_TWO_LINES: u32 = 1;
const KEEP_ONE_LINE: u32 = 2;

/// A loop that tests at its top and jumps back at its bottom gets the test there too, and then needs no jump.
pub fn rotate(code: &mut Code) {
    let mut after = vec![code.blocks.len(); code.blocks.len()];
    for index in (1..code.blocks.len()).rev() {
        after[index - 1] = if code.blocks[index].is_empty() { after[index] } else { index };
    }
    for latch in 0..code.blocks.len() {
        let jump = code.blocks[latch].last().filter(|line| line.inst.op == op::S_BRANCH);
        let Some(header) = jump.and_then(Line::branch_target).filter(|&header| header < latch) else { continue };
        let [test @ .., exit] = &code.blocks[header][..] else { continue };
        let is_plain = |line: &Line| line.role == Role::Plain && line.branch_target().is_none();
        let is_short = test.len() <= LONGEST_TEST && test.iter().all(is_plain);
        let Some(op) = opposite(exit.inst.op).filter(|_| is_short && exit.branch_target() == Some(after[latch])) else {
            continue;
        };
        let mut copy = code.blocks[header].clone();
        if let Some(branch) = copy.last_mut() {
            branch.inst.op = op;
            retarget(branch, after[header]);
        }
        code.blocks[latch].pop();
        code.blocks[latch].append(&mut copy);
    }
}

/// A wave on gfx10.3 and gfx11 holds four cache lines: its own, two ahead and one behind. So a loop of up to two lines
/// stays there if it starts on one, and one of three lines if a line ahead is traded for one behind.
pub fn align(code: &mut Code, target: &Target) {
    if !matches!(target.generation(), Generation::Gfx10 | Generation::Gfx11)
        || target.has(Features::INST_FWD_PREFETCH_BUG)
    {
        return;
    }
    let mut last_latch = 0;
    for latch in 0..code.blocks.len() {
        let back = code.blocks[latch].iter().filter_map(Line::branch_target).filter(|&header| header <= latch).min();
        // Only innermost loops count.
        let Some(header) = back.filter(|&header| std::mem::replace(&mut last_latch, latch) < header) else { continue };
        let lines = || code.blocks[header..=latch].iter().flatten();
        let bytes: u32 = lines().map(|line| size(&line.inst, target)).sum();
        let leaves_at_end = lines().filter_map(Line::branch_target).all(|to| (header..=latch).contains(&to))
            && lines().all(|line| line.role == Role::Plain)
            && lines().next_back().is_some_and(|line| !line.ends_flow());
        let origin = lines().next().and_then(|line| line.origin);
        let hint = |mode: u32| Line::new(op::S_INST_PREFETCH, &[imm(mode)], Reason::Hint, origin);
        match bytes.div_ceil(CACHE_LINE) {
            2 => {}
            3 if leaves_at_end => {
                code.blocks[header - 1].push(hint(KEEP_TWO_LINES));
                code.blocks[latch].push(hint(KEEP_ONE_LINE));
            }
            _ => continue,
        }
        code.blocks[header - 1]
            .push(Line { role: Role::Align, ..Line::new(op::S_NOP, &[imm(0)], Reason::Hint, origin) });
    }
}
