//! Joins two LDS accesses with the same address register into one `ds_read2` or `ds_write2`.

use gfxc_isa::{Modifiers, Op, op};
use rustc_hash::FxHashMap;

use crate::mir::{Bank, Flags, Function, Inst, InstId, Memories, Opcode, OperandRef, Word, operands};

/// How many instructions an access may move past.
const WINDOW: usize = 48;

/// A single access, its bytes, and its pairs: with offsets in elements, and in 64 elements.
const PAIRS: [(Op, i32, [Op; 2]); 4] = [
    (op::DS_READ_B32, 4, [op::DS_READ2_B32, op::DS_READ2ST64_B32]),
    (op::DS_READ_B64, 8, [op::DS_READ2_B64, op::DS_READ2ST64_B64]),
    (op::DS_WRITE_B32, 4, [op::DS_WRITE2_B32, op::DS_WRITE2ST64_B32]),
    (op::DS_WRITE_B64, 8, [op::DS_WRITE2_B64, op::DS_WRITE2ST64_B64]),
];

struct Fit {
    op: Op,
    /// What has to be added to the address register first.
    base: i32,
    offsets: [i32; 2],
}

fn fit(single: Op, first: i32, second: i32) -> Option<Fit> {
    let &(_, size, ops) = PAIRS.iter().find(|row| row.0 == single)?;
    let low = first.min(second);
    let attempts = [(0, 0), (1, 0), (0, low - low % (128 * size)), (1, low % (64 * size)), (0, low), (1, low)];
    attempts.into_iter().filter(|_| first != second).find_map(|(kind, base)| {
        let step = [size, 64 * size][kind];
        let offsets = [first - base, second - base];
        offsets.iter().all(|offset| offset % step == 0 && offset / step < 256).then(|| Fit {
            op: ops[kind],
            base,
            offsets: offsets.map(|offset| offset / step),
        })
    })
}

fn is_single(inst: &Inst) -> bool {
    PAIRS.iter().any(|row| Some(row.0) == inst.op())
        && !inst.mods.gds
        && inst.access.as_ref().is_some_and(|access| !access.ordered)
}

/// Whether a read may move up past `other`, or a write down past it.
fn may_pass(access: &Inst, other: &Inst) -> bool {
    let Some(theirs) = &other.access else { return !other.flags.contains(Flags::EFFECT) && !other.writes_exec() };
    let is_apart = || {
        let has_plain_offset = is_single(other) && other.uses().at(0) == access.uses().at(0);
        let data = access.uses().nth(1).filter(|_| other.op() == access.op());
        let widest = 4 * data.map_or(2, |data| data.words.len() as u32);
        has_plain_offset && access.mods.offset.abs_diff(other.mods.offset) >= widest
    };
    !theirs.ordered
        && (!theirs.memories.contains(Memories::LDS) || (!theirs.writes && access.def_count() == 1) || is_apart())
}

pub fn pair_lds_accesses(func: &mut Function) {
    for index in 0..func.order.len() {
        let block = func.order[index];
        if func.insts_of(block).filter(|inst| is_single(inst)).count() < 2 {
            continue;
        }
        let mut rest: Vec<Option<InstId>> =
            std::mem::take(&mut func.blocks[block].insts).into_iter().map(Some).collect();
        let (mut out, mut bases) = (Vec::with_capacity(rest.len()), FxHashMap::default());
        for at in 0..rest.len() {
            let Some(id) = rest[at] else { continue };
            if func.insts[id].writes_exec() {
                bases.clear();
            }
            let Some((distance, partner, fit)) = find_partner(func, id, &rest[at + 1..]) else {
                out.push(id);
                continue;
            };
            let address = func.insts[id].source(0);
            let address = *bases.entry((address, fit.base)).or_insert_with(|| rebased(func, id, fit.base, &mut out));
            let both = join(&func.insts[id], &func.insts[partner], address, &fit);
            // A read happens where the first was, and a write where the second was.
            if both.def_count() == 1 {
                (func.insts[id], rest[at + 1 + distance]) = (both, None);
                out.push(id);
            } else {
                func.insts[partner] = both;
            }
        }
        func.blocks[block].insts = out;
    }
}

fn find_partner(func: &Function, id: InstId, following: &[Option<InstId>]) -> Option<(usize, InstId, Fit)> {
    let first = Some(&func.insts[id]).filter(|inst| is_single(inst))?;

    for (distance, other_id) in
        following.iter().enumerate().filter_map(|(distance, id)| Some((distance, (*id)?))).take(WINDOW)
    {
        let other = &func.insts[other_id];
        if is_single(other)
            && other.opcode == first.opcode
            && other.uses().at(0) == first.uses().at(0)
            && let Some(fit) = fit(first.op()?, first.mods.offset, other.mods.offset)
        {
            return Some((distance, other_id, fit));
        }
        // The second read is not known yet, so it may pass no write at all.
        let blocks_reads = first.def_count() == 1
            && other.access.as_ref().is_some_and(|access| access.writes && access.memories.contains(Memories::LDS));
        if blocks_reads
            || !may_pass(first, other)
            || other.operands.def_words().iter().any(|word| matches!(word, Word::Fixed(_)))
        {
            return None;
        }
    }
    None
}

fn rebased(func: &mut Function, access: InstId, base: i32, out: &mut Vec<InstId>) -> Word {
    match func.insts[access].source(0) {
        address if base == 0 => address,
        Word::Const(address) => Word::Const(address.wrapping_add(base as u32)),
        address => {
            let sum = Word::Var(func.new_var(Bank::Vector, func.insts[access].origin));
            let add = Inst::real(op::V_ADD_NC_U32, &[sum.into()], &operands![base as u32, address])
                .serving(&func.insts[access]);
            out.push(func.insts.push(add));
            sum
        }
    }
}

fn join(first: &Inst, second: &Inst, address: Word, fit: &Fit) -> Inst {
    // The lower address goes to the lower registers, where a user of both is likely to want it.
    let is_reversed = first.def_count() == 1 && fit.offsets[0] > fit.offsets[1];
    let [low, high] = if is_reversed { [fit.offsets[1], fit.offsets[0]] } else { fit.offsets };
    let mut both = first.clone();
    both.opcode = Opcode::Real(fit.op);
    both.mods = Modifiers { offset: low, offset1: high as u8, ..Modifiers::default() }.into();
    both.operands.use_words_mut()[0] = address;
    if both.def_count() == 1 {
        let in_order = if is_reversed { [second, first] } else { [first, second] };
        both.operands.set_words(0, &in_order.map(|inst| inst.operands.def_words()).concat());
    } else {
        let uses = [both.source_operand(0), both.source_operand(1), second.source_operand(1)];
        let hidden = first.uses().skip(2).map(OperandRef::owned);
        both.operands = Inst::real(fit.op, &[], &uses).operands;
        both.operands.extend(hidden);
    }
    if let (Some(ours), Some(theirs)) = (&mut both.access, &second.access) {
        ours.allocation = ours.allocation.filter(|_| ours.allocation == theirs.allocation);
        ours.extent = ours
            .extent
            .zip(theirs.extent)
            .filter(|(a, b)| a.0 == b.0)
            .map(|((base, a, size), (_, b, _))| (base, a.min(b), a.abs_diff(b) + size));
    }
    both
}
