//! Dual issue: two VALU instructions in one, on gfx11 and gfx12 in wave32.
//!
//! The halves of VOPD are in [`Form::E32`]. Those of gfx1250's VOPD3 are in [`Form::Plain`]: they may have three
//! sources, `neg`, any lane mask and any two destinations, but no literal.

use crate::validate::scalar_reads;
use crate::{Accepts, Error, Features, File, Form, Generation, Inst, Modifiers, Op, Operand, Reg, Role, Target};
use crate::{Operands, Traits, Type, op, vgpr_msb};

// Slots, as masks.
pub(crate) const X: u8 = 1;
pub(crate) const Y: u8 = 2;
const BOTH: u8 = X | Y;

/// The opcode, the operation, and the slots that it fits: in VOPD on RDNA, in VOPD on gfx1250, and in VOPD3.
#[rustfmt::skip]
const COMPONENTS: [(u8, Op, [u8; 3]); 29] = [
    (0,  op::V_FMAC_F32,       [BOTH, BOTH, BOTH]),
    (1,  op::V_FMAAK_F32,      [BOTH, BOTH, 0]),
    (2,  op::V_FMAMK_F32,      [BOTH, BOTH, 0]),
    (3,  op::V_MUL_F32,        [BOTH, BOTH, BOTH]),
    (4,  op::V_ADD_F32,        [BOTH, BOTH, BOTH]),
    (5,  op::V_SUB_F32,        [BOTH, BOTH, BOTH]),
    (6,  op::V_SUBREV_F32,     [BOTH, BOTH, BOTH]),
    (7,  op::V_MUL_LEGACY_F32, [BOTH, BOTH, BOTH]),
    (8,  op::V_MOV_B32,        [BOTH, BOTH, BOTH]),
    (9,  op::V_CNDMASK_B32,    [BOTH, BOTH, BOTH]),
    (10, op::V_MAX_F32,        [BOTH, BOTH, BOTH]),
    (11, op::V_MIN_F32,        [BOTH, BOTH, BOTH]),
    (12, op::V_DOT2C_F32_F16,  [BOTH, 0,    0]),
    (13, op::V_DOT2C_F32_BF16, [BOTH, 0,    0]),
    (16, op::V_ADD_NC_U32,     [Y,    Y,    BOTH]),
    (17, op::V_LSHLREV_B32,    [Y,    Y,    BOTH]),
    (18, op::V_AND_B32,        [Y,    0,    0]),
    (18, op::V_BITOP3_B32,     [0,    0,    Y]),
    (19, op::V_FMA_F32,        [0,    0,    BOTH]),
    (20, op::V_SUB_NC_U32,     [0,    Y,    BOTH]),
    (21, op::V_LSHRREV_B32,    [0,    Y,    BOTH]),
    (22, op::V_ASHRREV_I32,    [0,    Y,    BOTH]),
    (23, op::V_MAX_I32,        [0,    Y,    Y]),
    (24, op::V_MIN_I32,        [0,    Y,    Y]),
    (32, op::V_FMA_F64,        [0,    0,    X]),
    (33, op::V_ADD_F64,        [0,    0,    X]),
    (34, op::V_MUL_F64,        [0,    0,    X]),
    (35, op::V_MAX_F64,        [0,    0,    X]),
    (36, op::V_MIN_F64,        [0,    0,    X]),
];

/// What VOPD3 does as `v_dual_bitop2_b32`, with its truth table.
const LOGIC: [(Op, u8); 4] =
    [(op::V_AND_B32, 0x40), (op::V_OR_B32, 0x54), (op::V_XOR_B32, 0x14), (op::V_XNOR_B32, 0x41)];

const SOURCE_PORTS: [Role; 3] = [Role::Src0, Role::Src1, Role::Src2];

pub(crate) fn opcode(op: Op) -> Option<u32> {
    COMPONENTS.iter().find(|row| row.1 == op).map(|row| row.0.into())
}

/// The slots that a half in this form fits.
fn slots(op: Op, form: Form, target: &Target) -> u8 {
    let column = match (form, target.has(Features::VOPD3)) {
        (Form::E32, is_gfx1250) => usize::from(is_gfx1250),
        (Form::Plain, true) => 2,
        _ => return 0,
    };
    COMPONENTS.iter().find(|row| row.1 == op).map_or(0, |row| row.2[column])
}

pub(crate) fn by_opcode(opcode: u32, slot: u8, form: Form, target: &Target) -> Option<Op> {
    let numbered = COMPONENTS.iter().filter(|row| u32::from(row.0) == opcode);
    numbered.map(|row| row.1).find(|&op| slots(op, form, target) & slot != 0)
}

pub(crate) fn by_name(wanted: &str, target: &Target) -> Option<Op> {
    COMPONENTS.iter().map(|row| row.1).find(|&op| name(op, target) == wanted || op.name()[2..] == *wanted)
}

/// What follows `v_dual_`.
pub(crate) fn name(op: Op, target: &Target) -> &'static str {
    match op {
        op::V_DOT2C_F32_F16 => "dot2acc_f32_f16",
        op::V_DOT2C_F32_BF16 => "dot2acc_f32_bf16",
        op::V_BITOP3_B32 => "bitop2_b32",
        _ => &op.mnemonic(target)[2..],
    }
}

/// How many of a half's operands its text shows.
pub(crate) fn spelt_operands(half: &Inst) -> usize {
    let hides_last = half.op == op::V_BITOP3_B32 || half.op == op::V_CNDMASK_B32 && half.form == Form::E32;
    half.operands.len() - usize::from(hides_last)
}

/// Whether [`pair`] takes this opcode beside some other.
pub fn can_pair(op: Op, target: &Target) -> bool {
    let is_logic = target.has(Features::VOPD3) && LOGIC.iter().any(|row| row.0 == op);
    is_logic || slots(op, Form::E32, target) | slots(op, Form::Plain, target) != 0
}

/// Fuses `first` and the `second` that follows it, in whichever slots they fit, as VOPD or else as VOPD3. `None` if
/// they cannot issue together, or `second` needs the result of `first`. Both must be in their narrowest form.
pub fn pair(first: &Inst, second: &Inst, target: &Target) -> Option<Inst> {
    if reads_result(second, first) {
        return None;
    }
    let is_narrow = |inst: &Inst| inst.form == Form::E32 && inst.mods == Modifiers::default();
    let narrow = if is_narrow(first) && is_narrow(second) { in_either_order(first, second, target) } else { None };
    if narrow.is_some() || !target.has(Features::VOPD3) {
        return narrow;
    }
    in_either_order(&widened(first)?, &widened(second)?, target)
}

fn in_either_order(first: &Inst, second: &Inst, target: &Target) -> Option<Inst> {
    let fits = |&(x, y): &(&Inst, &Inst)| check(x, y, target).is_ok() && is_safe(x, y, target);
    let pair = [(first, second), (second, first)].into_iter().find(fits).map(|(x, y)| join(x, y))?;
    (!target.has(Features::VGPR_MSB) || vgpr_msb::needs(&pair).is_ok()).then_some(pair)
}

/// The instruction as a half of VOPD3.
fn widened(inst: &Inst) -> Option<Inst> {
    let mut half = matches!(inst.form, Form::E32 | Form::Plain).then(|| Inst { form: Form::Plain, ..inst.clone() })?;
    if let Some(&(_, table)) = LOGIC.iter().find(|row| row.0 == inst.op) {
        (half.op, half.mods.bitop3) = (op::V_BITOP3_B32, table);
        half.operands.push(Operand::Imm(0));
    }
    Some(half)
}

fn reads_result(reader: &Inst, writer: &Inst) -> bool {
    let result = writer.operands.first().and_then(|result| result.reg());
    reader.sources().iter().any(|source| source.reg().zip(result).is_some_and(|(reg, result)| reg.overlaps(result)))
}

/// Whether a pair that can be encoded also does what its halves would, and LLVM 22's assembler takes it.
fn is_safe(x: &Inst, y: &Inst, target: &Target) -> bool {
    let ports = || SOURCE_PORTS.into_iter().filter_map(|port| Some((port, vgpr_at(x, port)?, vgpr_at(y, port)?)));
    let shares_source = [x.op, y.op] != [op::V_MOV_B32; 2] && ports().any(|(_, a, b)| a == b);
    if target.has(Features::VOPD3) {
        let is_double = x.op.operands()[0].ty == Type::F64;
        // These take more than a cycle, after the first of which Y would see X's result.
        let is_late = (shares_source || is_double) && reads_result(y, x);
        // Beside a 64-bit X, Y must not read the wave's last VGPR, which is the last of some granule.
        let may_be_last = |reg: Reg| reg.is_vector() && u32::from(reg.end()).is_multiple_of(target.vgpr_granule());
        let overruns = is_double && SOURCE_PORTS.into_iter().filter_map(|port| vgpr_at(y, port)).any(may_be_last);
        return !is_late && !overruns && ports().all(|(_, a, b)| a.index / 256 == b.index / 256);
    }
    // Such a pair may read a fresh result too early.
    let loses_interlock = |(port, a, b): (Role, Reg, Reg)| port != Role::Src2 && a != b && a.index % 2 == b.index % 2;
    !(shares_source || target.has(Features::VOPD_INTERLOCK_HAZARD) && ports().any(loses_interlock))
}

/// The pair of two halves, which are both in [`Form::E32`] or both in [`Form::Plain`]. It checks nothing.
pub fn join(x: &Inst, y: &Inst) -> Inst {
    let mut operands = Operands::with_capacity(x.operands.len() + y.operands.len());
    [x.destinations(), y.destinations(), x.sources(), y.sources()]
        .iter()
        .for_each(|part| operands.extend_from_slice(part));
    let neg = x.mods.neg | y.mods.neg << x.sources().len();
    let mods = Modifiers { vopd3: x.form == Form::Plain, neg, bitop3: y.mods.bitop3, ..Modifiers::default() };
    Inst { op: x.op, form: Form::Dual(y.op), operands, mods }
}

/// The rules that tie the two halves together.
pub(crate) fn check(x: &Inst, y: &Inst, target: &Target) -> Result<(), Error> {
    if !target.has(Features::VOPD) || !target.is_wave32() {
        return Err("dual issue needs gfx11 or later, in wave32".into());
    }
    if slots(x.op, x.form, target) & X == 0 || slots(y.op, y.form, target) & Y == 0 {
        return Err("these opcodes cannot issue together".into());
    }
    let is_wide = x.form == Form::Plain;
    if is_wide {
        [x, y].into_iter().try_for_each(check_wide_half)?;
    }
    check_banks(x, y, target)?;
    let mut reads = scalar_reads(x, target);
    reads.extend(scalar_reads(y, target));
    reads.sort_unstable();
    reads.dedup();
    let literals = reads.iter().filter(|read| read.is_literal()).count();
    if is_wide && literals > 0 {
        return Err("a pair with a literal must fit the 64-bit encoding".into());
    }
    if reads.len() > 2 || literals > 1 {
        return Err("the two halves may read two scalar values in all, at most one of them a literal".into());
    }
    Ok(())
}

fn check_wide_half(half: &Inst) -> Result<(), &'static str> {
    let is_logic = half.op == op::V_BITOP3_B32;
    let mut allowed = Modifiers { bitop3: half.mods.bitop3 * u8::from(is_logic), ..Modifiers::default() };
    for (index, (source, info)) in half.sources().iter().zip(half.op.sources()).enumerate() {
        let fits = match index {
            2 if is_logic => *source == Operand::Imm(0),
            _ if info.ty == Type::LaneMask => source.is_in(File::Sgpr),
            _ => index == 0 || source.is_in(File::Vgpr),
        };
        if !fits {
            return Err("only the first source of each half may be a scalar");
        }
        allowed.neg |= half.mods.neg & u8::from(info.accepts.contains(Accepts::NEG_ABS)) << index;
    }
    if half.mods == allowed { Ok(()) } else { Err("a pair does not take this modifier") }
}

fn check_banks(x: &Inst, y: &Inst, target: &Target) -> Result<(), &'static str> {
    let (is_wide, is_gfx12) = (x.form == Form::Plain, target.generation() == Generation::Gfx12);
    let both_moves = x.op == op::V_MOV_B32 && y.op == x.op && is_gfx12;
    for (port, banks) in [(Role::Dst, 2), (Role::Src0, 4), (Role::Src1, 4), (Role::Src2, if is_wide { 4 } else { 2 })] {
        let Some((a, b)) = vgpr_at(x, port).zip(vgpr_at(y, port)) else { continue };
        let share_bank = (a.index..a.end()).any(|index| index % banks == b.index % banks);
        let is_conflict = match port {
            Role::Dst if is_wide => a.overlaps(b),
            Role::Dst => share_bank,
            _ => share_bank && !both_moves && !(is_gfx12 && a == b),
        };
        if is_conflict {
            return Err("the two halves use the same VGPR bank for one operand");
        }
    }
    Ok(())
}

/// The VGPR that goes through one port. Accumulators and the addend of `v_fmamk` use the third.
fn vgpr_at(inst: &Inst, port: Role) -> Option<Reg> {
    let role = match port {
        Role::Src2 if inst.op.is(Traits::READS_DST) => Role::Dst,
        Role::Src2 if inst.op == op::V_FMAMK_F32 => Role::Src1,
        Role::Src1 if inst.op == op::V_FMAMK_F32 => return None,
        role => role,
    };
    inst.operand(role)?.reg().filter(|reg| reg.is_vector())
}
