//! Removes branches that need not be there, and lengthens those that cannot reach.

use gfxc_isa::{Features, Format, Op, Operand, Reg, Reloc, Traits, op, size};

use super::{Code, Line, Options, Out, Role};
use crate::mir::Reason;

/// Running this many cheap instructions with no lane on costs less than a branch around them.
const SHORT_SKIP: usize = 8;
/// A branch reaches 128 KiB. Hazards' cures and hints, which come later, can make the shortest instructions three
/// times as long.
const SAFE_DISTANCE: u32 = 42 << 10;
/// With a `v_nop` and an `s_set_vgpr_msb` too, it is five times.
const SAFE_DISTANCE_WITH_MSB: u32 = 25 << 10;

const OPPOSITES: [[Op; 2]; 3] = [
    [op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1],
    [op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ],
    [op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ],
];

pub fn opposite(branch: Op) -> Option<Op> {
    OPPOSITES.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&op| op == branch)?]))
}

pub fn retarget(line: &mut Line, block: usize) {
    line.inst.operands[0] = Operand::label(block as u32);
}

/// Whether a line does nothing but set exec.
fn only_sets_exec(line: &Line) -> bool {
    line.reason == Reason::Exec
        && line.inst.op.format().is_salu()
        && line.writes().all(|reg| reg.index == Reg::EXEC.index)
        && line.writes().count() > 0
}

pub fn tidy(code: &mut Code, optimize: bool) {
    if optimize {
        remove_dead_exec_writes(code);
    }
    skip_empty_blocks(code);
    fall_through(code);
    if optimize {
        remove_short_skips(code);
    }
}

/// Restoring exec is pointless just before the wave ends, or before an outer branch's lanes come back too.
fn remove_dead_exec_writes(code: &mut Code) {
    let restores = |line: &Line| {
        only_sets_exec(line) && matches!(line.inst.op, op::S_OR_B32 | op::S_OR_B64 | op::S_MOV_B32 | op::S_MOV_B64)
    };
    let mut ignores_exec = vec![false; code.blocks.len()];
    for (index, lines) in code.blocks.iter_mut().enumerate().rev() {
        let is_dead = match lines.as_slice() {
            [.., _, last] if last.inst.op == op::S_ENDPGM => lines.len() == 2,
            [_, last] => last.inst.op == op::S_BRANCH && last.branch_target().is_some_and(|next| ignores_exec[next]),
            _ => false,
        };
        let starts_with_restore = lines.first().is_some_and(restores);
        if starts_with_restore && is_dead {
            lines.remove(0);
        }
        // A restore at the start of a block brings back all the lanes that an inner one would.
        ignores_exec[index] =
            starts_with_restore && index > 0 || lines.first().is_some_and(|line| line.inst.op == op::S_ENDPGM);
    }
}

fn skip_empty_blocks(code: &mut Code) {
    let mut destinations: Vec<usize> = (0..code.blocks.len()).collect();
    for (index, lines) in code.blocks.iter().enumerate().skip(1).rev() {
        if let [only] = lines.as_slice()
            && let Some(next) = only.branch_target().filter(|_| only.inst.op == op::S_BRANCH)
        {
            destinations[index] = destinations[next];
        }
    }
    let mut is_entered = vec![false; code.blocks.len()];
    is_entered[0] = true;
    for line in code.blocks.iter_mut().flatten() {
        if let Some(target) = line.branch_target() {
            retarget(line, destinations[target]);
            is_entered[destinations[target]] = true;
        }
    }
    code.blocks.iter_mut().zip(is_entered).filter(|(_, is_entered)| !is_entered).for_each(|(lines, _)| lines.clear());
}

fn fall_through(code: &mut Code) {
    let ends_wave: Vec<bool> =
        code.blocks.iter().map(|lines| lines.first().is_some_and(|line| line.inst.op == op::S_ENDPGM)).collect();
    let mut next = usize::MAX;
    for (index, lines) in code.blocks.iter_mut().enumerate().rev().filter(|(_, lines)| !lines.is_empty()) {
        if let [.., conditional, last] = lines.as_mut_slice()
            && let (Some(taken), Some(otherwise)) = (conditional.branch_target(), last.branch_target())
        {
            if taken == otherwise {
                lines.remove(lines.len() - 2);
            } else if let Some(op) = opposite(conditional.inst.op).filter(|_| taken == next) {
                conditional.inst.op = op;
                retarget(conditional, otherwise);
                retarget(last, next);
            }
        }
        match lines.last().and_then(Line::branch_target) {
            Some(target) if target == next => drop(lines.pop()),
            Some(target) if ends_wave[target] => {
                lines.last_mut().into_iter().for_each(|last| last.inst = gfxc_isa::Inst::new(op::S_ENDPGM, &[]))
            }
            _ => {}
        }
        next = index;
    }
}

fn remove_short_skips(code: &mut Code) {
    let is_harmless = |line: &Line| {
        let op = line.inst.op;
        let reads_lanes = matches!(op, op::V_READFIRSTLANE_B32 | op::V_READLANE_B32 | op::V_WRITELANE_B32);
        let is_alu = op.format().is_valu() || matches!(op.format(), Format::Sop1 | Format::Sop2 | Format::Sopc);
        let writes_state =
            line.writes().any(|reg| !reg.is_vector() && reg.index > Reg::VCC_HI.index) || line.reason == Reason::Frame;
        let has_effect = op.destination_count() == 0 && op.format() != Format::Sopc
            || op.is(Traits::MFMA | Traits::WMMA)
            || op.name().starts_with("v_perm_pk16");
        line.role == Role::Plain && is_alu && !reads_lanes && !writes_state && !has_effect
    };
    for index in (0..code.blocks.len()).rev() {
        let skip = code.blocks[index].last().filter(|line| line.inst.op == op::S_CBRANCH_EXECZ);
        let Some(target) = skip.and_then(Line::branch_target).filter(|&target| target > index) else { continue };
        let mut skipped = code.blocks[index + 1..target].iter().flatten();
        if skipped.by_ref().take(SHORT_SKIP).all(is_harmless) && skipped.next().is_none() {
            code.blocks[index].pop();
        }
    }
}

/// A far branch adds to the program counter, in a block of its own that a conditional branch jumps over.
pub fn extend_far_ones(code: &mut Code, options: &Options) {
    let Some(pair) = options.spare_pair.map(|place| place.register(2)) else { return };
    if code.blocks.len() == 1 {
        return;
    }
    let bytes = |line: &Line| match &line.role {
        Role::Asm(text) => 12 * (1 + code.text(*text).matches('\n').count() as u32),
        _ => size(&line.inst, options.target),
    };
    let (mut starts, mut branches, mut at) = (Vec::new(), Vec::new(), 0u32);
    for (index, lines) in code.blocks.iter().enumerate() {
        starts.push(at);
        for line in lines {
            at += bytes(line);
            branches.extend(line.branch_target().map(|target| (index, target)));
        }
    }
    let safe = if options.target.has(Features::VGPR_MSB) { SAFE_DISTANCE_WITH_MSB } else { SAFE_DISTANCE };
    let is_far =
        |from: usize, target: usize| starts[target].abs_diff(*starts.get(from + 1).unwrap_or(&starts[from])) > safe;
    branches.retain(|&(from, target)| is_far(from, target));
    if branches.is_empty() {
        return;
    }
    // Each far branch ends a block, so that there is a label after it.
    let number = |index: usize| index + branches.partition_point(|&(from, _)| from < index);
    let numbers: Vec<usize> = (0..=code.blocks.len()).map(number).collect();
    let mut blocks = Vec::new();
    let mut out = Out { lines: Vec::new(), symbols: &mut code.symbols, reason: Reason::Selected, origin: None };
    for (index, mut lines) in std::mem::take(&mut code.blocks).into_iter().enumerate() {
        if numbers[index + 1] == numbers[index] + 1 {
            for line in &mut lines {
                line.branch_target().inspect(|&target| retarget(line, numbers[target]));
            }
            blocks.push(lines);
            continue;
        }
        for mut line in lines {
            match line.branch_target() {
                Some(target) if is_far(index, target) => {
                    out.origin = line.origin;
                    if let Some(op) = opposite(line.inst.op) {
                        out.emit(op, &[Operand::label(blocks.len() as u32 + 1)]);
                    }
                    jump_far(&mut out, pair, numbers[target], options);
                    blocks.push(std::mem::take(&mut out.lines));
                }
                target => {
                    target.inspect(|&target| retarget(&mut line, numbers[target]));
                    out.lines.push(line);
                }
            }
        }
        blocks.push(std::mem::take(&mut out.lines));
    }
    code.blocks = blocks;
}

fn jump_far(out: &mut Out, pair: Reg, target: usize, options: &Options) {
    let (low, high, prefix) = (pair.part(0, 1).into(), pair.part(1, 1).into(), options.label_prefix);
    let here = format!("{prefix}pc{}", out.symbols.len());
    out.emit(op::S_GETPC_B64, &[pair.into()]);
    let label = out.text(here.clone());
    out.emit_role(Role::Label(label));
    if options.target.has(Features::GETPC_ZERO_EXTENDS) {
        out.emit(op::S_SEXT_I32_I16, &[high, high]);
    }
    let halves =
        ["&4294967295", ">>32"].map(|half| out.symbol(format!("({prefix}{target}-{here}){half}"), Reloc::Plain));
    out.emit(op::S_ADD_U32, &[low, low, halves[0]]);
    out.emit(op::S_ADDC_U32, &[high, high, halves[1]]);
    out.emit(op::S_SETPC_B64, &[pair.into()]);
    out.last().role = Role::FarBranch(target as u32);
}
