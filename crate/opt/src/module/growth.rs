//! Refuses a module whose wide values would make far more machine code than its text suggests.
//!
//! One `mul` of `<64 x i4096>` is a line of IR and millions of instructions.

use gfxc_ir::{BinaryOp, Body, Diagnostic, Module, Op, Type, Types, Value, limit};

/// Values of up to this many dwords fit the largest register tuple, and cost nothing here.
const NARROW: u64 = 32;
/// Operations on narrow values can take this many instructions too, so only what is beyond it counts.
const ORDINARY_WORK: u64 = 256;
/// About how many instructions a division takes for each dword.
const COSTLY: u64 = 32;
const FLOAT_DIVISION: u64 = 12;
/// Moving elements about makes no code, and only takes the compiler some time and memory.
const ELEMENTS_PER_MOVE: u64 = 32;

pub(super) fn check_wide_values(module: &Module) -> Result<(), Diagnostic> {
    let bodies = || module.functions.values().filter_map(|function| function.body.as_ref());
    let is_wide = |ty: Type| (ty.is_aggregate() || ty.bits() > 32) && dwords(&module.types, ty) > NARROW;
    let values: usize = bodies().map(|body| body.values.len()).sum();
    let mut left = limit::WIDE_WORK + limit::WIDE_WORK_PER_VALUE * values as u64;
    for function in module.functions.values() {
        let has_wide_values = |body: &&Body| body.values.values().any(|inst| is_wide(inst.ty));
        let Some(body) = function.body.as_ref().filter(has_wide_values) else { continue };
        for value in body.params.iter().copied().chain(body.insts()) {
            left =
                left.checked_sub(work(&module.types, body, value).saturating_sub(ORDINARY_WORK)).ok_or_else(|| {
                    let message = format!(
                        "the wide values up to here pass the limit of about {} machine instructions",
                        limit::WIDE_WORK
                    );
                    Diagnostic::error(body[value].span, message)
                        .with_help("use a loop over shorter vectors or integers")
                })?;
        }
    }
    Ok(())
}

fn dwords(types: &Types, ty: Type) -> u64 {
    if ty.is_aggregate() {
        return (types.store_size(ty) / 4).max(types.node_count(ty) - 1);
    }
    u64::from(ty.lanes() * ty.element_bits().div_ceil(32))
}

/// A rough count of the machine instructions that an instruction or parameter becomes.
fn work(types: &Types, body: &Body, value: Value) -> u64 {
    let inst = &body[value];
    let sizes = || inst.args.iter().map(|&arg| dwords(types, body.ty(arg))).chain([dwords(types, inst.ty)]);
    let widest = sizes().max().unwrap_or(0);
    let dwords_in_element = || u64::from(inst.args.first().map_or(0, |&arg| body.ty(arg).element_bits()).div_ceil(32));
    match inst.op {
        _ if widest <= NARROW => 0,
        Op::ExtractElement | Op::InsertElement if !inst.args.last().is_some_and(|&at| body.is_const(at)) => 2 * widest,
        Op::ExtractElement | Op::ExtractValue(_) => dwords(types, inst.ty) / ELEMENTS_PER_MOVE,
        Op::InsertElement | Op::InsertValue(_) | Op::Shuffle | Op::Freeze => widest / ELEMENTS_PER_MOVE,
        Op::Binary(BinaryOp::Mul) => widest * 2 * dwords_in_element(),
        Op::Binary(BinaryOp::FDiv) => widest * FLOAT_DIVISION,
        Op::Binary(op) if op.is_division() || op == BinaryOp::FRem => widest * COSTLY,
        // Those on wide integers may multiply, at twice the width.
        Op::Intrinsic(_) => widest * if dwords_in_element() > 2 { 8 * dwords_in_element() } else { 2 },
        Op::Call(_) | Op::Phi => sizes().sum(),
        _ => widest,
    }
}
