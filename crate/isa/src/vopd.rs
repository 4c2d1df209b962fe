//! Dual issue: two VALU instructions in one, on gfx11 and gfx12 in wave32.

use crate::validate::scalar_reads;
use crate::{Error, Features, Form, Generation, Inst, Modifiers, Op, Role, Target, Traits, op};

/// By VOPD opcode. Those from 16 on can only be Y.
pub(crate) const COMPONENTS: [(u32, Op); 17] = [
    (0, op::V_FMAC_F32),
    (1, op::V_FMAAK_F32),
    (2, op::V_FMAMK_F32),
    (3, op::V_MUL_F32),
    (4, op::V_ADD_F32),
    (5, op::V_SUB_F32),
    (6, op::V_SUBREV_F32),
    (7, op::V_MUL_LEGACY_F32),
    (8, op::V_MOV_B32),
    (9, op::V_CNDMASK_B32),
    (10, op::V_MAX_F32),
    (11, op::V_MIN_F32),
    (12, op::V_DOT2C_F32_F16),
    (13, op::V_DOT2C_F32_BF16),
    (16, op::V_ADD_NC_U32),
    (17, op::V_LSHLREV_B32),
    (18, op::V_AND_B32),
];

pub(crate) fn opcode(op: Op) -> Option<u32> {
    COMPONENTS.iter().find(|component| component.1 == op).map(|component| component.0)
}

/// What follows `v_dual_`.
pub(crate) fn name(op: Op, target: &Target) -> &'static str {
    match op {
        op::V_DOT2C_F32_F16 => "dot2acc_f32_f16",
        op::V_DOT2C_F32_BF16 => "dot2acc_f32_bf16",
        _ => &op.mnemonic(target)[2..],
    }
}

fn can_be_x(op: Op) -> bool {
    opcode(op).is_some_and(|opcode| opcode < 16)
}

pub fn can_be_y(op: Op) -> bool {
    opcode(op).is_some()
}

/// Fuses `first` and the `second` that follows it, in whichever slots they fit. `None` if they cannot issue together,
/// or `second` needs the result of `first`. Both must already be in [`Form::E32`].
pub fn pair(first: &Inst, second: &Inst, target: &Target) -> Option<Inst> {
    let plain = |inst: &Inst| inst.form == Form::E32 && can_be_y(inst.op) && inst.mods == Modifiers::default();
    if !plain(first) || !plain(second) {
        return None;
    }
    let result = first.operands.first()?.reg()?;
    if second.sources().iter().any(|source| source.reg().is_some_and(|reg| reg.overlaps(result))) {
        return None;
    }
    let (x, y) = if can_be_x(first.op) { (first, second) } else { (second, first) };
    (check(x, y, target).is_ok() && !loses_interlock(x, y, target) && !shares_source(x, y)).then(|| join(x, y))
}

/// gfx12 lets both halves read one VGPR through one port, but LLVM 22's assembler takes that only of two moves.
fn shares_source(x: &Inst, y: &Inst) -> bool {
    let is_shared = |role| vgpr_at(x, role).is_some_and(|vgpr| vgpr_at(y, role) == Some(vgpr));
    [x.op, y.op] != [op::V_MOV_B32; 2] && [Role::Src0, Role::Src1, Role::Src2].into_iter().any(is_shared)
}

/// Such a pair can be encoded, but may read a fresh result too early.
fn loses_interlock(x: &Inst, y: &Inst, target: &Target) -> bool {
    let share_parity =
        |role| matches!((vgpr_at(x, role), vgpr_at(y, role)), (Some(a), Some(b)) if a != b && a % 2 == b % 2);
    target.has(Features::VOPD_INTERLOCK_HAZARD) && (share_parity(Role::Src0) || share_parity(Role::Src1))
}

pub(crate) fn join(x: &Inst, y: &Inst) -> Inst {
    let operands = [x.destinations(), y.destinations(), x.sources(), y.sources()].concat();
    Inst { form: Form::Dual(y.op), ..Inst::new(x.op, &operands) }
}

/// The rules that tie the two halves together.
pub(crate) fn check(x: &Inst, y: &Inst, target: &Target) -> Result<(), Error> {
    if !target.has(Features::VOPD) || !target.is_wave32() {
        return Err("dual issue needs gfx11 or later, in wave32".into());
    }
    if !can_be_x(x.op) || !can_be_y(y.op) {
        return Err("these opcodes cannot issue together".into());
    }
    let both_moves = x.op == op::V_MOV_B32 && y.op == x.op && target.generation() == Generation::Gfx12;
    let ports = [(Role::Dst, 2), (Role::Src0, 4), (Role::Src1, 4), (Role::Src2, 2)];
    for (role, banks) in ports.into_iter().filter(|port| port.0 == Role::Dst || !both_moves) {
        let may_share = role != Role::Dst && target.generation() == Generation::Gfx12;
        let conflict = |(a, b): (u16, u16)| a % banks == b % banks && !(may_share && a == b);
        if vgpr_at(x, role).zip(vgpr_at(y, role)).is_some_and(conflict) {
            return Err("the two halves use the same VGPR bank for one operand".into());
        }
    }
    let mut reads = scalar_reads(x, target);
    reads.extend(scalar_reads(y, target));
    reads.sort_unstable();
    reads.dedup();
    if reads.len() > 2 || reads.iter().filter(|read| read.is_literal()).count() > 1 {
        return Err("the two halves may read two scalar values in all, at most one of them a literal".into());
    }
    Ok(())
}

/// The VGPR that goes through one port. Accumulators and the addend of `v_fmamk` use the third.
fn vgpr_at(inst: &Inst, port: Role) -> Option<u16> {
    let role = match port {
        Role::Src2 if inst.op.is(Traits::READS_DST) => Role::Dst,
        Role::Src2 if inst.op == op::V_FMAMK_F32 => Role::Src1,
        Role::Src1 if inst.op == op::V_FMAMK_F32 => return None,
        role => role,
    };
    inst.operand(role)?.reg().filter(|reg| reg.is_vector()).map(|reg| reg.index)
}
