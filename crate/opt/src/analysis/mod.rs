//! Facts about values. Each query looks at a bounded number of instructions, so none needs a table kept up to date.

mod alias;
mod known_bits;

pub(crate) use alias::{Alias, Location, constant_offset};
use gfxc_ir::{BinaryOp, Body, Effects, Flags, Module, Op, Value};
pub(crate) use known_bits::{is_non_negative, possible_bits};

/// Whether an instruction only computes a result from its operands, the same wherever it stands.
pub(crate) fn is_pure(module: &Module, body: &Body, value: Value) -> bool {
    let inst = &body[value];
    !matches!(inst.op, Op::Phi | Op::Alloca { .. } | Op::Param(_) | Op::Const(_))
        && !inst.flags.contains(Flags::STRICT)
        && body.effects(module, value) == Effects::empty()
}

/// Whether it is also harmless to run when the program would not have.
pub(crate) fn is_speculatable(module: &Module, body: &Body, value: Value) -> bool {
    let inst = &body[value];
    match inst.op {
        Op::Binary(BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem) => {
            body.as_splat_int(inst.args[1]).is_some_and(|divisor| divisor > 0)
        }
        _ => is_pure(module, body, value),
    }
}
