//! Shorter forms that only physical registers reveal.

use gfxc_isa::{
    Features, Form, Format, Inst, Modifiers, Op, Operand, Reg, Target, Traits, Type, is_inline, narrowest, op,
};

use super::{Line, Role, imm};

/// How far back an equal comparison is looked for.
const WINDOW: usize = 16;

/// A multiply-add, and its form that accumulates in place.
const ACCUMULATING: [(Op, Op); 3] =
    [(op::V_FMA_F32, op::V_FMAC_F32), (op::V_MAD_F32, op::V_MAC_F32), (op::V_FMA_F64, op::V_FMAC_F64)];

/// Instructions that set SCC when their result is not zero.
const TESTS_RESULT: [Op; 12] = [
    op::S_AND_B32,
    op::S_AND_B64,
    op::S_OR_B32,
    op::S_OR_B64,
    op::S_XOR_B32,
    op::S_XOR_B64,
    op::S_ANDN2_B32,
    op::S_ANDN2_B64,
    op::S_LSHL_B32,
    op::S_LSHR_B32,
    op::S_ASHR_I32,
    op::S_BFE_U32,
];

/// Leaves each line of the block in its narrowest encoding.
pub fn improve(lines: &mut Vec<Line>, target: &Target) {
    let shorten = |line: &mut Line| {
        use_short_constant(&mut line.inst, target);
        narrowest(&mut line.inst, target);
    };
    let mut kept = 0;
    for at in 0..lines.len() {
        let (earlier, [line, ..]) = lines.split_at_mut(at) else { break };
        let earlier = &mut earlier[..kept];
        if is_redundant_test(earlier, line) || earlier.last_mut().is_some_and(|last| merge_pair(last, line, target)) {
            continue;
        }
        accumulate_in_place(&mut line.inst, target);
        if kept < at {
            lines.swap(kept, at);
        }
        // No later line looks back this far, and it is still in the cache.
        if let Some(settled) = kept.checked_sub(WINDOW) {
            shorten(&mut lines[settled]);
        }
        kept += 1;
    }
    lines.truncate(kept);
    lines[kept.saturating_sub(WINDOW)..].iter_mut().for_each(shorten);
}

/// Whether SCC already holds what a comparison would give.
fn is_redundant_test(earlier: &[Line], test: &Line) -> bool {
    if test.inst.op.format() != Format::Sopc {
        return false;
    }
    let reads = test.reads();
    let changes_input = |line: &Line| line.writes().any(|written| reads.iter().any(|read| read.overlaps(written)));
    let is_relevant =
        |line: &&Line| line.role != Role::Plain || line.inst.op.is(Traits::WRITES_SCC) || changes_input(line);
    earlier.iter().rev().take(WINDOW).find(is_relevant).is_some_and(|line| {
        let is_zero_test =
            matches!(test.inst.op, op::S_CMP_LG_U32 | op::S_CMP_LG_U64) && test.inst.operands[1] == imm(0);
        line.inst == test.inst
            || (is_zero_test && TESTS_RESULT.contains(&line.inst.op) && line.inst.operands[0] == test.inst.operands[0])
    })
}

/// The aligned pair that two registers make, in either order, and whether the first is its low half.
fn pair_of(a: Operand, b: Operand) -> Option<(Reg, bool)> {
    let (a, b) = (a.reg()?, b.reg()?);
    let is_pair = a.file == b.file
        && a.index ^ 1 == b.index
        && (a.is_vector() || a.index <= Reg::VCC_HI.index || a.overlaps(Reg::EXEC));
    is_pair.then_some((Reg { index: a.index & !1, count: 2, ..a }, a.index < b.index))
}

/// Two moves that fill a register pair become one.
fn merge_pair(first: &mut Line, second: &Line, target: &Target) -> bool {
    let wide = match (first.inst.op, second.inst.op) {
        (op::S_MOV_B32, op::S_MOV_B32) => op::S_MOV_B64,
        (op::V_MOV_B32, op::V_MOV_B32) if op::V_MOV_B64.exists(target) => op::V_MOV_B64,
        (op::V_MOV_B32, op::V_MOV_B32) if target.has(Features::PACKED_F32) => op::V_PK_MOV_B32,
        _ => return false,
    };
    let (a, b) = (&first.inst.operands, &second.inst.operands);
    let Some((destination, low_first)) =
        pair_of(a[0], b[0]).filter(|_| first.inst.form == Form::Plain && second.inst.form == Form::Plain)
    else {
        return false;
    };
    let source = match (a[1], b[1]) {
        (Operand::Imm(x), Operand::Imm(y)) => {
            let (x, y) = (x & 0xffff_ffff, y & 0xffff_ffff);
            let bits = if low_first { x | y << 32 } else { y | x << 32 };
            let fits = if wide == op::V_PK_MOV_B32 {
                bits == 0
            } else {
                is_inline(bits, Type::B64, target) || bits < 1 << 31 || target.has(Features::LITERAL_64)
            };
            fits.then_some(Operand::Imm(bits))
        }
        (x, y) => pair_of(x, y).filter(|&(_, order)| order == low_first).map(|(pair, _)| pair.into()),
    };
    let Some(source) = source else { return false };
    first.inst = Inst::new(wide, &[destination.into(), source, source][..wide.operands().len()]);
    if wide == op::V_PK_MOV_B32 && source.reg().is_some() {
        first.inst.mods.op_sel = 0b10;
    }
    true
}

fn accumulate_in_place(inst: &mut Inst, target: &Target) {
    let Some(&(_, short)) = ACCUMULATING.iter().find(|row| row.0 == inst.op) else { return };
    let is_in_place = inst.operands[0] == inst.operands[3] && inst.operands[2].reg().is_some_and(Reg::is_vector);
    if is_in_place && inst.mods == Modifiers::default() && short.has_e32(target) {
        inst.op = short;
        inst.operands.pop();
    }
}

/// A constant that fits 16 signed bits needs no literal in a move or an addition.
fn use_short_constant(inst: &mut Inst, target: &Target) {
    let (short, constant) = match inst.op {
        op::S_MOV_B32 => (op::S_MOVK_I32, inst.operands[1]),
        op::S_ADD_I32 if inst.operands[0] == inst.operands[1] => (op::S_ADDK_I32, inst.operands[2]),
        op::S_MUL_I32 if inst.operands[0] == inst.operands[1] => (op::S_MULK_I32, inst.operands[2]),
        _ => return,
    };
    if let Some(bits) =
        constant.imm().filter(|&bits| !is_inline(bits, Type::B32, target) && i16::try_from(bits as i32).is_ok())
    {
        *inst = Inst::new(short, &[inst.operands[0], Operand::Imm(bits & 0xffff)]);
    }
}
