//! Atomics for which there is no instruction.

use gfxc_ir::BinaryOp::{self, Add, And, LShr, Or, Shl, Sub, Xor};
use gfxc_ir::{
    Access, AccessFlags, Align, Body, Builder, CastOp, Flags, IntPred, Intrinsic, Op, Ordering, RmwOp, TargetIntrinsic,
    Type, Value, space,
};

use crate::Context;
use crate::rewrite::{Action, do_while};

pub(super) fn is_native(cx: Context, body: &Body, op: RmwOp, pointer: Value, ty: Type, access: Access) -> bool {
    let space = body.ty(pointer).address_space().unwrap_or(space::FLAT);
    // No loop can be built for more than 64 bits, so those are left for selection to refuse.
    ty.bits() > 64 || (cx.options.is_native_atomic)(op, ty, space, access)
}

/// The value that `op` leaves in memory.
fn apply(b: &mut Builder, op: RmwOp, old: Value, operand: Value) -> Value {
    let ty = b.ty(old);
    let simple = match op {
        RmwOp::Xchg => return operand,
        RmwOp::Add => Op::Binary(Add),
        RmwOp::Sub => Op::Binary(Sub),
        RmwOp::And => Op::Binary(And),
        RmwOp::Or => Op::Binary(Or),
        RmwOp::Xor => Op::Binary(Xor),
        RmwOp::FAdd => Op::Binary(BinaryOp::FAdd),
        RmwOp::FSub => Op::Binary(BinaryOp::FSub),
        RmwOp::Max => Op::Intrinsic(Intrinsic::SMax),
        RmwOp::Min => Op::Intrinsic(Intrinsic::SMin),
        RmwOp::UMax => Op::Intrinsic(Intrinsic::UMax),
        RmwOp::UMin => Op::Intrinsic(Intrinsic::UMin),
        RmwOp::FMax => Op::Intrinsic(Intrinsic::MaxNum),
        RmwOp::FMin => Op::Intrinsic(Intrinsic::MinNum),
        RmwOp::FMaximum => Op::Intrinsic(Intrinsic::Maximum),
        RmwOp::FMinimum => Op::Intrinsic(Intrinsic::Minimum),
        RmwOp::USubSat => Op::Intrinsic(Intrinsic::USubSat),
        RmwOp::Nand => {
            let both = b.binary(And, old, operand);
            return b.binary_imm(Xor, both, -1);
        }
        RmwOp::UIncWrap => {
            let (wraps, next, zero) =
                (b.icmp(IntPred::Uge, old, operand), b.binary_imm(Add, old, 1), b.body.const_zero(ty));
            return b.select(wraps, zero, next);
        }
        RmwOp::UDecWrap => {
            // From 0 this wraps to the largest number, so the minimum covers both cases.
            let next = b.binary_imm(Add, old, -1);
            return b.intrinsic(Intrinsic::UMin, ty, &[next, operand]);
        }
        RmwOp::USubCond => {
            let (fits, difference) = (b.icmp(IntPred::Uge, old, operand), b.binary(Sub, old, operand));
            return b.select(fits, difference, old);
        }
    };
    b.emit(simple, ty, &[old, operand])
}

pub(super) fn pair(b: &mut Builder, ty: Type, old: Value, succeeded: Value) -> Value {
    let blank = b.body.poison(ty);
    let half = b.emit(Op::InsertValue(0), ty, &[blank, old]);
    b.emit(Op::InsertValue(1), ty, &[half, succeeded])
}

/// No other lane can see private memory.
pub(super) fn private_atomic(_: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let Some(atomic) = inst.op.access() else { return Action::Keep };
    let access = Access { flags: atomic.flags & AccessFlags::VOLATILE, ..Access::plain(atomic.align) };
    let old = b.load(b.ty(inst.args[1]), inst.args[0], access);
    let (new, result) = match inst.op {
        Op::AtomicRmw(op, _) => (apply(b, op, old, inst.args[1]), old),
        _ => {
            let matches = b.icmp(IntPred::Eq, old, inst.args[1]);
            (b.select(matches, inst.args[2], old), pair(b, inst.ty, old, matches))
        }
    };
    b.store(inst.args[0], new, access);
    Action::Replace(result)
}

pub(super) fn fits_dword(body: &Body, access: Value) -> bool {
    body.ty(body[access].args.get(1).copied().unwrap_or(access)).bits() <= 32
}

/// Where other lanes can see private memory, only a flat instruction makes an access to it atomic.
pub(super) fn through_flat_pointer(cx: Context, b: &mut Builder, value: Value) -> Action {
    let mut copy = b.body[value].clone();
    copy.args[0] = b.cast(CastOp::AddrSpaceCast, copy.args[0], Type::Ptr(space::FLAT));
    let copy = b.body.values.push(copy);
    super::expansion(cx, b.body, copy).map(|expand| expand(cx, b, copy)).unwrap_or_else(|| {
        b.keep(copy);
        Action::Replace(copy)
    })
}

/// A flat atomic of 64 bits does not work on private memory, so that case gets a path of its own.
pub(super) fn maybe_private_atomic(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let test = TargetIntrinsic::from_name("is.private").expect("it is in the table");
    let is_private = b.emit(Op::Target(test), Type::I1, &inst.args[..1]);
    let [private, shared] = [b.body.add_block(), b.body.add_block()];
    b.cond_br(is_private, private, shared);
    let results = [private, shared].map(|block| {
        b.block = block;
        let mut copy = inst.clone();
        if block == private {
            copy.args[0] = b.cast(CastOp::AddrSpaceCast, inst.args[0], Type::Ptr(space::PRIVATE));
        } else if let Some(access) = copy.op.access_mut() {
            access.flags |= AccessFlags::NOT_PRIVATE;
        }
        let copy = b.body.values.push(copy);
        if let Some(Action::Replace(result)) = super::expansion(cx, b.body, copy).map(|expand| expand(cx, b, copy)) {
            return (b.block, result);
        }
        b.keep(copy);
        (b.block, copy)
    });
    let after = b.body.add_block();
    for (end, _) in results {
        b.block = end;
        b.br(after);
    }
    b.block = after;
    Action::Replace(b.phi(inst.ty, &results))
}

/// The value that was in memory, and whether it was `expected`.
fn compare_exchange(cx: Context, b: &mut Builder, op: Op, args: [Value; 3]) -> (Value, Value) {
    let ty = b.ty(args[1]);
    let pair = cx.module.types.find_struct(&[ty, Type::I1]).expect("the reader provides the pairs of i32 and i64");
    let result = b.emit(op, pair, &args);
    (b.emit(Op::ExtractValue(0), ty, &[result]), b.emit(Op::ExtractValue(1), Type::I1, &[result]))
}

/// Replaces an integer in memory by `update` of it, and gives the one replaced.
fn update_loop(
    cx: Context,
    b: &mut Builder,
    pointer: Value,
    ty: Type,
    access: Access,
    update: &dyn Fn(&mut Builder, Value) -> Value,
) -> Value {
    let on_failure = match access.ordering {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        ordering => ordering,
    };
    // A stale guess only costs a round.
    let guess = b.load(ty, pointer, Access::plain(access.align));
    do_while(b, &[guess], &mut |b, expected| {
        let new = update(b, expected[0]);
        let (found, succeeded) = compare_exchange(cx, b, Op::CmpXchg(access, on_failure), [pointer, expected[0], new]);
        (vec![found], b.binary_imm(Xor, succeeded, 1))
    })[0]
}

pub(super) fn atomic_loop(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let Op::AtomicRmw(op, access) = inst.op else { return Action::Keep };
    let int = Type::Int(inst.ty.bits());
    let old = update_loop(cx, b, inst.args[0], int, access, &|b, old| {
        let old = b.reinterpret(old, inst.ty);
        let new = apply(b, op, old, inst.args[1]);
        b.reinterpret(new, int)
    });
    Action::Replace(b.reinterpret(old, inst.ty))
}

/// A byte or two, within their dword.
struct Field {
    dword: Value,
    shift: Value,
    /// The dword's other bits.
    others: Value,
    ty: Type,
}

impl Field {
    fn new(b: &mut Builder, pointer: Value, ty: Type, align: Align) -> Field {
        let zero = b.body.const_i32(0);
        let (mut dword, mut shift) = (pointer, zero);
        if align < Align::DWORD {
            let address = b.cast(CastOp::PtrToInt, pointer, Type::I32);
            let byte = b.binary_imm(And, address, 3);
            let back = b.binary(Sub, zero, byte);
            let back = b.resize(back, b.index_type(pointer), true);
            (dword, shift) = (b.ptr_add(pointer, back, Flags::empty()), b.binary_imm(Shl, byte, 3));
        }
        let ones = b.body.const_i32((1 << ty.bits()) - 1);
        let own = b.binary(Shl, ones, shift);
        Field { dword, shift, others: b.binary_imm(Xor, own, -1), ty }
    }

    fn get(&self, b: &mut Builder, dword: Value) -> Value {
        let low = b.binary(LShr, dword, self.shift);
        let bits = b.cast(CastOp::Trunc, low, Type::Int(self.ty.bits()));
        b.reinterpret(bits, self.ty)
    }

    /// `value` in its place, among zeros.
    fn place(&self, b: &mut Builder, value: Value) -> Value {
        let bits = b.reinterpret(value, Type::Int(self.ty.bits()));
        let low = b.resize(bits, Type::I32, false);
        b.binary(Shl, low, self.shift)
    }

    fn set(&self, b: &mut Builder, dword: Value, value: Value) -> Value {
        let (kept, placed) = (b.binary(And, dword, self.others), self.place(b, value));
        b.binary(Or, kept, placed)
    }
}

pub(super) fn narrow_atomic(cx: Context, b: &mut Builder, value: Value) -> Action {
    let mut inst = b.body[value].clone();
    let Some(access) = inst.op.access_mut() else { return Action::Keep };
    let field = Field::new(b, inst.args[0], b.ty(inst.args[1]), access.align);
    access.align = Align::DWORD;
    let access = *access;
    let old = match inst.op {
        Op::AtomicRmw(op @ (RmwOp::And | RmwOp::Or | RmwOp::Xor), _)
            if is_native(cx, b.body, op, field.dword, Type::I32, access) =>
        {
            let placed = field.place(b, inst.args[1]);
            let operand = if op == RmwOp::And { b.binary(Or, placed, field.others) } else { placed };
            b.emit(inst.op, Type::I32, &[field.dword, operand])
        }
        Op::AtomicRmw(op, _) => update_loop(cx, b, field.dword, Type::I32, access, &|b, dword| {
            let old = field.get(b, dword);
            let new = apply(b, op, old, inst.args[1]);
            field.set(b, dword, new)
        }),
        // The exchange is tried again for as long as it fails only because of the neighbouring bytes.
        _ => {
            let guess = b.load(Type::I32, field.dword, Access::plain(Align::DWORD));
            do_while(b, &[guess], &mut |b, guess| {
                let [expected, new] = [inst.args[1], inst.args[2]].map(|value| field.set(b, guess[0], value));
                let (found, succeeded) = compare_exchange(cx, b, inst.op, [field.dword, expected, new]);
                let own = field.get(b, found);
                let (matches, failed) = (b.icmp(IntPred::Eq, own, inst.args[1]), b.binary_imm(Xor, succeeded, 1));
                (vec![found], b.binary(And, matches, failed))
            })[0]
        }
    };
    let old = field.get(b, old);
    if let Op::AtomicRmw(..) = inst.op {
        return Action::Replace(old);
    }
    let succeeded = b.icmp(IntPred::Eq, old, inst.args[1]);
    Action::Replace(pair(b, inst.ty, old, succeeded))
}
