//! Splits buffer fat pointers (address space 7) into a resource and an offset, and accesses through them into
//! `raw.ptr.buffer` intrinsics. A strided pointer (address space 9) has an index too, and uses `struct.ptr.buffer`.
//!
//! Leaves: fat pointers only as data, the offset lowest, in parameters, calls, aggregates and memory.

use gfxc_ir::{
    Access, AccessFlags, BinaryOp, Body, Builder, CastOp, Diagnostic, Flags, IntPred, Intrinsic, Op, Ordering, RmwOp,
    TargetIntrinsic, Type, Value, space,
};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::pieces::{bytes_type, join, pad, padded_type, split, unpad};
use crate::rewrite::{Action, rewrite};
use crate::simplify::split_access;

const FAT: Type = Type::Ptr(space::BUFFER_FAT);
const STRIDED: Type = Type::Ptr(space::BUFFER_STRIDED);
const RESOURCE: Type = Type::Ptr(space::BUFFER_RESOURCE);
/// A bit of the intrinsics' last argument.
const VOLATILE: u32 = 1 << 31;

pub(super) fn is_fat(ty: Type) -> bool {
    matches!(ty, FAT | STRIDED)
}

/// The offset, the index if there is one, and the resource: from the lowest bits up.
fn part_types(pointer: Type) -> &'static [Type] {
    if pointer == FAT { &[Type::I32, RESOURCE] } else { &[Type::I32, Type::I32, RESOURCE] }
}

/// Refuses the uses of buffer pointers that [`fat_pointers`] cannot split.
pub(crate) fn check_fat_pointers(body: &Body) -> Result<(), Diagnostic> {
    for inst in body.insts().map(|inst| &body[inst]) {
        if !inst.op.is_ptr_add() && inst.op != Op::Cast(CastOp::AddrSpaceCast) && inst.pointer().is_none() {
            continue;
        }
        let from = body.ty(inst.args[0]);
        let has_resource = from == RESOURCE || body.is_zero(inst.args[0]) || body.is_undef(inst.args[0]);
        let problem = match inst.op {
            Op::Cast(_) if is_fat(from) || (is_fat(inst.ty.element()) && !has_resource) => {
                "only a buffer resource can be cast to a buffer fat pointer, and there is no cast back"
            }
            Op::AtomicRmw(op, _) if is_fat(from) && atomic_name(op).is_none() => "buffers have no such atomic",
            _ => continue,
        };
        return Err(Diagnostic::error(inst.span, problem).with_help("use the llvm.amdgcn.*.ptr.buffer.* intrinsics"));
    }
    Ok(())
}

pub(crate) fn fat_pointers(cx: Context, body: &mut Body) -> bool {
    if !body.values.values().any(|inst| is_fat(inst.ty)) {
        return false;
    }
    rewrite(body, &mut |b, inst| match b.body[inst].pointer() {
        Some(pointer) if is_fat(b.ty(pointer)) => split_access(cx, b, inst),
        _ => Action::Keep,
    });
    let mut splitter = Splitter { parts: FxHashMap::default(), phis: Vec::new() };
    rewrite(body, &mut |b, inst| splitter.visit(b, inst));
    splitter.complete_phis(body);
    true
}

/// Of the types that [`part_types`] gives.
type Parts = Vec<Value>;

/// A pointer to the start of a buffer.
fn start_of(b: &mut Builder, resource: Value, ty: Type) -> Parts {
    part_types(ty).iter().map(|&part| if part == RESOURCE { resource } else { b.body.const_i32(0) }).collect()
}

struct Splitter {
    parts: FxHashMap<Value, Parts>,
    phis: Vec<Value>,
}

impl Splitter {
    fn parts(&self, b: &mut Builder, pointer: Value) -> Parts {
        let types = part_types(b.ty(pointer));
        match (self.parts.get(&pointer), b.body.as_const(pointer)) {
            (Some(parts), _) => parts.clone(),
            _ if b.body.is_undef(pointer) => types.iter().map(|&ty| b.body.undef(ty)).collect(),
            (_, Some(gfxc_ir::Const::Zero)) => types.iter().map(|&ty| b.body.const_zero(ty)).collect(),
            _ => split(b, pointer, types),
        }
    }

    fn visit(&mut self, b: &mut Builder, value: Value) -> Action {
        let takes_fat = b.body[value].args.first().is_some_and(|&first| is_fat(b.ty(first)));
        if !takes_fat && !is_fat(b.ty(value)) {
            return Action::Keep;
        }
        let inst = b.body[value].clone();
        let parts = match inst.op {
            // The phi itself stays, for any use of the whole pointer.
            Op::Phi => {
                self.parts.insert(value, part_types(inst.ty).iter().map(|&ty| b.phi(ty, &[])).collect());
                self.phis.push(value);
                return Action::Keep;
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                let resource = if b.ty(inst.args[0]) == RESOURCE { inst.args[0] } else { b.body.const_zero(RESOURCE) };
                start_of(b, resource, inst.ty)
            }
            Op::Target(intrinsic) if intrinsic.name() == "make.buffer.rsrc" && !takes_fat => {
                let resource = b.emit(inst.op, RESOURCE, &inst.args);
                start_of(b, resource, inst.ty)
            }
            Op::Target(intrinsic) if matches!(intrinsic.name(), "load.to.lds" | "load.async.to.lds") => {
                let parts = self.parts(b, inst.args[0]);
                let (name, resource, address) = addressing(b, &intrinsic.name().replace("to.", ""), &parts, 0);
                b.body[value].op = name;
                b.body[value].args = [&[resource], &inst.args[1..3], &address, &inst.args[3..]].concat().into();
                return Action::Keep;
            }
            Op::PtrAdd | Op::Intrinsic(Intrinsic::PtrMask) => {
                let mut parts = self.parts(b, inst.args[0]);
                let op = Op::Binary(if inst.op.is_ptr_add() { BinaryOp::Add } else { BinaryOp::And });
                let is_forward =
                    inst.flags.contains(Flags::NSW) && b.body.as_int(inst.args[1]).is_some_and(|step| step >= 0);
                let flags = if is_forward { Flags::NUW } else { inst.flags & Flags::NUW };
                let operand = b.resize(inst.args[1], Type::I32, true);
                parts[0] = b.emit_with(op, Type::I32, &[parts[0], operand], flags);
                parts
            }
            Op::Select => {
                let (if_true, if_false) = (self.parts(b, inst.args[1]), self.parts(b, inst.args[2]));
                if_true.into_iter().zip(if_false).map(|(ours, theirs)| b.select(inst.args[0], ours, theirs)).collect()
            }
            Op::Cast(CastOp::PtrToInt) if inst.ty.bits() <= 32 => {
                let offset = self.parts(b, inst.args[0])[0];
                return Action::Replace(b.resize(offset, inst.ty, false));
            }
            Op::ICmp(pred) => return Action::Replace(self.compare(b, pred, inst.args[0], inst.args[1])),
            _ if takes_fat && inst.pointer().is_some() => {
                let parts = self.parts(b, inst.args[0]);
                return access(b, value, &parts);
            }
            _ => return Action::Keep,
        };
        let whole = join(b, &parts, inst.ty);
        self.parts.insert(value, parts.clone());
        self.parts.insert(whole, parts);
        Action::Replace(whole)
    }

    /// Only pointers into one buffer have an order.
    fn compare(&self, b: &mut Builder, pred: IntPred, left: Value, right: Value) -> Value {
        let (left, right) = (self.parts(b, left), self.parts(b, right));
        let offsets = b.icmp(pred, left[0], right[0]);
        if !matches!(pred, IntPred::Eq | IntPred::Ne) {
            return offsets;
        }
        (1..left.len()).fold(offsets, |so_far, part| {
            let next = b.icmp(pred, left[part], right[part]);
            b.binary(if pred == IntPred::Eq { BinaryOp::And } else { BinaryOp::Or }, so_far, next)
        })
    }

    fn complete_phis(&self, body: &mut Body) {
        for &phi in &self.phis {
            for (from, value) in body[phi].incoming().collect::<Vec<_>>() {
                let terminator = body[from].insts.pop().expect("a block ends in a terminator");
                let mut b = Builder::at_end(body, from);
                let parts = self.parts(b.like(phi), value);
                b.keep(terminator);
                for (&new_phi, part) in self.parts[&phi].iter().zip(parts) {
                    body[new_phi].add_incoming(from, part);
                }
            }
        }
    }
}

fn atomic_name(op: RmwOp) -> Option<&'static str> {
    Some(match op {
        RmwOp::Xchg => "swap",
        RmwOp::Max => "smax",
        RmwOp::Min => "smin",
        RmwOp::UIncWrap => "inc",
        RmwOp::UDecWrap => "dec",
        RmwOp::USubCond => "cond.sub.u32",
        RmwOp::USubSat => "sub.clamp.u32",
        RmwOp::Nand | RmwOp::FSub | RmwOp::FMaximum | RmwOp::FMinimum => return None,
        _ => op.name(),
    })
}

/// The intrinsic for an operation `at` bytes past a pointer, the resource, and the operands from the index to the
/// scalar offset.
fn addressing(b: &mut Builder, operation: &str, parts: &[Value], at: u32) -> (Op, Value, Vec<Value>) {
    let (mut offset, index, resource) = (parts[0], &parts[1..parts.len() - 1], parts[parts.len() - 1]);
    let name = format!("{}.ptr.buffer.{operation}", if index.is_empty() { "raw" } else { "struct" });
    if at > 0 {
        let at = b.body.const_i32(at);
        offset = b.emit_with(Op::Binary(BinaryOp::Add), Type::I32, &[offset, at], Flags::NUW);
    }
    let intrinsic = TargetIntrinsic::from_name(&name).expect("it is in the table");
    (Op::Target(intrinsic), resource, [index, &[offset, b.body.const_i32(0)]].concat())
}

/// The intrinsics have no ordering, so fences stand in for it.
fn access(b: &mut Builder, value: Value, parts: &[Value]) -> Action {
    let inst = b.body[value].clone();
    let Some(access) = inst.op.access() else { return Action::Keep };
    let fence = |b: &mut Builder, ordering| {
        let flags =
            access.flags & (AccessFlags::ONE_ADDRESS_SPACE | AccessFlags::SYNC_LOCAL | AccessFlags::SYNC_GLOBAL);
        b.emit(Op::Fence(Access { ordering, flags, ..access }), Type::Void, &[])
    };
    let is_plain = matches!(inst.op, Op::Load(_) | Op::Store(_));
    let policy = if access.is_volatile() || (is_plain && access.is_atomic()) { VOLATILE } else { 0 };
    let call = |b: &mut Builder, name: &str, ty: Type, data: &[Value], at: u32| {
        let ((op, resource, address), policy) = (addressing(b, name, parts, at), b.body.const_i32(policy));
        let call = b.emit(op, ty, &[data, &[resource], &address, &[policy]].concat());
        let hints = b.body[call].hints_mut();
        hints.access = access.flags & (AccessFlags::INVARIANT | AccessFlags::NONTEMPORAL | AccessFlags::LAST_USE);
        hints.scope = access.is_atomic().then_some(access.scope);
        call
    };
    if access.ordering.releases() && !matches!(inst.op, Op::Load(_)) {
        fence(b, Ordering::Release);
    }
    let result = match inst.op {
        Op::Load(_) => {
            let parts = transfers(inst.ty);
            let loaded: Vec<Value> = parts.iter().map(|&(ty, at)| call(b, "load", ty, &[], at)).collect();
            let whole = join(b, &loaded, padded_type(inst.ty));
            Some(unpad(b, whole, inst.ty))
        }
        Op::Store(_) => {
            let (types, offsets): (Vec<Type>, Vec<u32>) = transfers(b.ty(inst.args[1])).into_iter().unzip();
            let whole = pad(b, inst.args[1]);
            for (part, at) in split(b, whole, &types).into_iter().zip(offsets) {
                call(b, "store", Type::Void, &[part], at);
            }
            None
        }
        Op::AtomicRmw(op, _) => {
            let ty = if op.is_float() { inst.ty } else { Type::Int(inst.ty.bits()) };
            let operand = b.reinterpret(inst.args[1], ty);
            let old = call(b, &format!("atomic.{}", atomic_name(op).unwrap_or_default()), ty, &[operand], 0);
            Some(b.reinterpret(old, inst.ty))
        }
        _ => {
            let ty = b.ty(inst.args[1]);
            let [new, expected] = [inst.args[2], inst.args[1]].map(|value| b.reinterpret(value, Type::Int(ty.bits())));
            let found = call(b, "atomic.cmpswap", b.ty(new), &[new, expected], 0);
            let (old, succeeded) = (b.reinterpret(found, ty), b.icmp(IntPred::Eq, found, expected));
            Some(super::atomics::pair(b, inst.ty, old, succeeded))
        }
    };
    let acquires_on_failure = matches!(inst.op, Op::CmpXchg(_, failure) if failure.acquires());
    if result.is_some() && (access.ordering.acquires() || acquires_on_failure) {
        fence(b, Ordering::Acquire);
    }
    result.map_or(Action::Remove, Action::Replace)
}

/// The types and offsets of the buffer accesses that move a `ty`.
fn transfers(ty: Type) -> Vec<(Type, u32)> {
    let (mut parts, mut at, size) = (Vec::new(), 0, ty.bits().div_ceil(8));
    while at < size {
        let bytes = match (size - at).min(16) {
            left @ 4.. => left & !3,
            left => left.min(2),
        };
        parts.push((bytes_type(bytes.into()), at));
        at += bytes;
    }
    parts
}
