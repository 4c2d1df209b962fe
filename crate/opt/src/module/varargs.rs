//! Variadic functions, in LLVM's ABI: the caller packs the extra arguments into its own frame, each aligned to
//! 4 bytes, and passes a flat pointer to them last. A `va_list` is such a pointer.

use gfxc_ir::{
    Access, Align, Attributes, Builder, Callee, CastOp, Flags, Intrinsic, Module, Op, Param, Tail, Type, Value, space,
};

use super::{add_alloca, copy_memory, place_allocas};
use crate::has_op;
use crate::rewrite::{Action, rewrite};

const LIST: Type = Type::Ptr(space::FLAT);

pub(super) fn lower_varargs(module: &mut Module) -> bool {
    let mut changed = false;
    for (id, mut body) in module.take_bodies() {
        let extra = module.functions[id].variadic.then(|| body.add_param(LIST));
        let uses_list =
            |op| matches!(op, Op::VaArg | Op::Intrinsic(Intrinsic::VaStart | Intrinsic::VaEnd | Intrinsic::VaCopy));
        if has_op(&body, uses_list) || body.calls.values().any(|site| site.fixed_args.is_some()) {
            let mut allocas = Vec::new();
            rewrite(&mut body, &mut |b, inst| lower(module, b, inst, extra, &mut allocas));
            place_allocas(&mut body, allocas);
            changed = true;
        }
        module.functions[id].body = Some(body);
    }
    for function in module.functions.values_mut().filter(|function| function.variadic) {
        (function.variadic, changed) = (false, true);
        function.params.push(Param { ty: LIST, attrs: Attributes::default(), name: String::new() });
    }
    changed
}

fn lower(module: &Module, b: &mut Builder, value: Value, extra: Option<Value>, allocas: &mut Vec<Value>) -> Action {
    let (args, access) = (b.body[value].args.clone(), Access::plain(Align::DWORD));
    let list = match b.body[value].op {
        Op::Intrinsic(Intrinsic::VaStart) => extra.unwrap_or_else(|| b.body.poison(LIST)),
        Op::Intrinsic(Intrinsic::VaCopy) => b.load(LIST, args[1], access),
        Op::Intrinsic(Intrinsic::VaEnd) => return Action::Remove,
        Op::VaArg => {
            let (ty, list) = (b.ty(value), b.load(LIST, args[0], access));
            let next = b.ptr_add_imm(list, Align::DWORD.round_up(module.types.alloc_size(ty)) as i64, Flags::empty());
            b.store(args[0], next, access);
            return Action::Replace(b.load(ty, list, access));
        }
        _ => {
            allocas.extend(pack_arguments(module, b, value));
            return Action::Keep;
        }
    };
    b.store(args[0], list, access);
    Action::Remove
}

/// Gives the new alloca, if `call` is a variadic call.
fn pack_arguments(module: &Module, b: &mut Builder, call: Value) -> Option<Value> {
    let Op::Call(id) = b.body[call].op else { return None };
    let site = &mut b.body.calls[id];
    let fixed = site.fixed_args.take()? as usize;
    let (attrs, is_indirect) = (site.arg_attrs.split_off(fixed), site.callee == Callee::Indirect);
    site.arg_attrs.push(Attributes::default());
    site.tail = Tail::None;
    let mut extra: Vec<Value> = b.body[call].args.drain(fixed..).collect();
    let callee = if is_indirect { extra.pop() } else { None };

    let frame = add_alloca(b.body, call, Type::I8, 1, Align::DWORD);
    let mut end = 0;
    for (arg, attrs) in extra.into_iter().zip(attrs) {
        let (offset, in_memory) = (Align::DWORD.round_up(end), attrs.byval.or(attrs.byref));
        let size = module.types.alloc_size(in_memory.unwrap_or(b.ty(arg)));
        let slot = b.ptr_add_imm(frame, offset as i64, Flags::INBOUNDS | Flags::NSW | Flags::NUW);
        match in_memory {
            Some(_) => copy_memory(b, slot, arg, size, [Align::DWORD, attrs.align.unwrap_or_default()]),
            None => _ = b.store(slot, arg, Access::plain(Align::DWORD)),
        }
        end = offset.saturating_add(size);
    }
    b.body[frame].args[0] = b.body.const_i32(end.clamp(1, u32::MAX.into()) as u32);
    let list = b.cast(CastOp::AddrSpaceCast, frame, LIST);
    b.body[call].args.extend([list].into_iter().chain(callee));
    Some(frame)
}
