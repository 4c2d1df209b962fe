//! Addresses, their alignment, and loads of constants.

use gfxc_ir::{Body, Builder, CastOp, Const, Op, RmwOp, Symbol, Type, Value, space};

use super::casts::constant_from_bytes;
use crate::Context;
use crate::analysis::constant_offset;
use crate::simplify::address_spaces::is_within_flat;

pub(super) fn pointer_sum(b: &mut Builder, value: Value) -> Option<Value> {
    let [pointer, offset] = b.body[value].args[..] else { return None };
    let (second, inner) = (b.body.as_splat_int(offset)?, &b.body[pointer]);
    if second == 0 {
        return Some(pointer);
    }
    let first = (inner.op.is_ptr_add()).then(|| b.body.as_splat_int(inner.args[1]))??;
    let (base, flags) = (inner.args[0], inner.flags & b.body[value].flags);
    Some(b.ptr_add_imm(base, first.wrapping_add(second), flags))
}

/// An update that changes nothing and releases nothing, which is how OpenCL 1.2 spells an atomic load.
fn is_only_read(body: &Body, value: Value) -> bool {
    let inst = &body[value];
    let Op::AtomicRmw(RmwOp::Or | RmwOp::Xor | RmwOp::Add | RmwOp::Sub, access) = inst.op else { return false };
    let is_whole = matches!(inst.ty, Type::Int(32 | 64)) && 8 * access.align.bytes() >= inst.ty.bits().into();
    body.is_zero(inst.args[1]) && is_whole && !access.ordering.releases()
}

pub(super) fn access(cx: Context, b: &mut Builder, value: Value) -> Option<Value> {
    let inst = &b.body[value];
    let access = inst.op.access().filter(|access| !access.is_volatile())?;
    let (mut pointer, ty, is_load) = (inst.args[0], inst.ty, matches!(inst.op, Op::Load(_)));
    if b.body[pointer].op == Op::Cast(CastOp::AddrSpaceCast) && b.ty(pointer).address_space() == Some(space::FLAT) {
        let narrow = b.body[pointer].args[0];
        let space = b.ty(narrow).address_space()?;
        if is_within_flat(space) && (is_load || space != space::CONSTANT) {
            b.body[value].args[0] = narrow;
            pointer = narrow;
        }
    }
    if is_only_read(b.body, value) {
        b.body[value].op = Op::Load(access);
        b.body[value].args.truncate(1);
    }
    let (base, offset) = constant_offset(b.body, pointer);
    if let (Op::Alloca { align, .. }, Some(own)) = (b.body[base].op, b.body[value].op.access_mut()) {
        own.align = own.align.max(align.at_offset(offset as u64));
    }
    if !is_load || access.is_atomic() {
        return None;
    }
    let Const::Symbol(Symbol::Variable(id)) = b.body.as_const(base)? else { return None };
    let variable = &cx.module.variables[id];
    let is_final =
        variable.is_constant && !variable.externally_initialized && !variable.global.linkage.is_interposable();
    let init = variable.init.as_ref().filter(|init| is_final && !init.is_undef)?;
    let mut bytes = vec![0; ty.bits() as usize / 8];
    let end = u64::try_from(offset).ok()? + bytes.len() as u64;
    if end > cx.module.types.alloc_size(variable.ty) || !init.read(offset as u64, &mut bytes) {
        return None;
    }
    constant_from_bytes(b.body, ty, &bytes)
}
