//! Folds what a kernel's attributes say of its launch into the code that asks.
//!
//! The device library allows for a last work-group that is smaller than the others: it compares the group's ID with
//! the number of whole groups, and loads one of two sizes. With `"uniform-work-group-size"` every group is whole, and
//! with `!reqd_work_group_size` the size is known. A native clang does this itself, before it gives us the IR.

use gfxc_ir::{Body, CallConv, IntPred, Op, Replacements, Type, Value};

use crate::Context;

/// Where the implicit arguments of code object version 5 and later have each, for x. Then come y and z.
const GROUP_COUNT: u64 = 0;
const GROUP_SIZE: u64 = 12;
const GROUP_IDS: [&str; 3] = ["workgroup.id.x", "workgroup.id.y", "workgroup.id.z"];

pub(crate) fn fold_group_sizes(cx: Context, body: &mut Body) -> bool {
    let changed = fold_once(cx, body);
    // Which size is loaded is known only once the comparison has been folded.
    if changed {
        super::number_values(cx, body);
        fold_once(cx, body);
    }
    changed
}

fn fold_once(cx: Context, body: &mut Body) -> bool {
    let (module, function) = (cx.module, cx.function);
    let version = module.flag("amdhsa_code_object_version").and_then(|flag| module.md_int(flag));
    if function.conv != CallConv::Kernel || version.is_none_or(|version| version < 500) {
        return false;
    }
    let is_uniform = function.attrs.string("uniform-work-group-size").is_some_and(|value| value != "false");
    let required = function.global.metadata.get("reqd_work_group_size").map_or(&[][..], |id| module.md_operands(id));
    let mut known = Replacements::default();
    for inst in body.insts().collect::<Vec<_>>() {
        let loads_size = |&axis: &usize| implicit_argument(body, inst, Type::I16) == Some(GROUP_SIZE + 2 * axis as u64);
        if let Some(size) = (0..required.len().min(3)).find(loads_size).and_then(|axis| module.md_int(required[axis])) {
            known.insert(inst, body.const_bits(Type::I16, size));
        } else if let Some(outcome) = is_group_whole(body, inst).filter(|_| is_uniform) {
            known.insert(inst, body.const_bool(outcome));
        }
    }
    body.apply(&mut known);
    !known.is_empty()
}

fn is_call_of(body: &Body, value: Value, name: &str) -> bool {
    matches!(body[value].op, Op::Target(intrinsic) if intrinsic.name() == name)
}

/// The offset, if the value is a load of this type from the implicit arguments.
fn implicit_argument(body: &Body, value: Value, ty: Type) -> Option<u64> {
    let is_load = matches!(body[value].op, Op::Load(access) if access.is_simple()) && body.ty(value) == ty;
    let pointer = body[value].pointer().filter(|_| is_load)?;
    let (base, offset) = match body[pointer].args[..] {
        [base, offset] if body[pointer].op.is_ptr_add() => (base, body.as_uint(offset)?),
        _ => (pointer, 0),
    };
    is_call_of(body, base, "implicitarg.ptr").then_some(offset)
}

/// If this compares a group's ID with the number of whole groups: its result for a whole group.
fn is_group_whole(body: &Body, inst: Value) -> Option<bool> {
    let Op::ICmp(pred) = body[inst].op else { return None };
    let (left, right) = (body[inst].args[0], body[inst].args[1]);
    [(pred, left, right), (pred.swapped(), right, left)].into_iter().find_map(|(pred, id, count)| {
        let axis = GROUP_IDS.iter().position(|name| is_call_of(body, id, name))? as u64;
        let is_count = implicit_argument(body, count, Type::I32) == Some(GROUP_COUNT + 4 * axis);
        (is_count && matches!(pred, IntPred::Ult | IntPred::Uge)).then_some(pred == IntPred::Ult)
    })
}
