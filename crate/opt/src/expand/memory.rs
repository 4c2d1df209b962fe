//! `memcpy`, `memmove` and `memset`: straight-line accesses of 16 bytes when short, and loops otherwise.

use gfxc_ir::{
    Access, AccessFlags, BinaryOp, Body, Builder, CastOp, Flags, IntPred, Intrinsic, Op, Type, Value, space,
};

use crate::pieces::bytes_type;
use crate::rewrite::{Action, do_while, if_then, rewrite};
use crate::{Context, has_op};

const WIDEST: u64 = 16;
/// The most bytes that are copied or set without a loop.
const LONGEST_UNROLLED: u64 = 1024;
/// The most bytes that are held in registers at once. A longer `memmove` needs a loop.
const BATCH: u64 = 256;
/// The bytes in each round of a loop whose length is known.
const LOOP_STRIDE: u64 = 64;

fn is_transfer(op: Op) -> bool {
    matches!(op, Op::Intrinsic(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet))
}

pub(crate) fn memory_intrinsics(_: Context, body: &mut Body) -> bool {
    has_op(body, is_transfer)
        && rewrite(body, &mut |b, inst| {
            if !is_transfer(b.body[inst].op) {
                return Action::Keep;
            }
            expand(b, inst);
            Action::Remove
        })
}

/// `llvm.experimental.memset.pattern`: a loop of stores, whatever the count.
pub(super) fn fill_with_pattern(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let [start, pattern, count, is_volatile] = [0, 1, 2, 3].map(|index| inst.args[index]);
    let size = cx.module.types.alloc_size(b.ty(pattern));
    let mut access = Access::plain(inst.arg_align(0)).at_offset(size);
    access.flags.set(AccessFlags::VOLATILE, !b.body.is_zero(is_volatile));
    let has_work = b.icmp_imm(IntPred::Ne, count, 0);
    if_then(b, has_work, &mut |b| {
        do_while(b, &[start, count], &mut |b, state| {
            b.store(state[0], pattern, access);
            let next = b.ptr_add_imm(state[0], size as i64, Flags::empty());
            let left = b.binary_imm(BinaryOp::Add, state[1], -1);
            (vec![next, left], b.icmp_imm(IntPred::Ne, left, 0))
        });
    });
    Action::Remove
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    /// A pointer, or a dword that repeats the byte to be set.
    from: Value,
    store: Access,
    load: Access,
}

fn expand(b: &mut Builder, value: Value) {
    let inst = b.body[value].clone();
    let mut flags = inst.hints.as_ref().map(|hints| hints.access & AccessFlags::NONTEMPORAL).unwrap_or_default();
    flags.set(AccessFlags::VOLATILE, !b.body.is_zero(inst.args[3]));
    let [store, load] = [0, 1].map(|index| Access { flags, ..Access::plain(inst.arg_align(index)) });
    let mut transfer = Transfer { to: inst.args[0], from: inst.args[1], store, load };
    if inst.op == Op::Intrinsic(Intrinsic::MemSet) {
        let byte = b.resize(transfer.from, Type::I32, false);
        transfer.from = match b.body.as_uint(byte) {
            Some(byte) => b.body.const_i32(byte as u32 * 0x0101_0101),
            None => b.binary_imm(BinaryOp::Mul, byte, 0x0101_0101),
        };
    }
    let common_space = (inst.op == Op::Intrinsic(Intrinsic::MemMove)).then(|| transfer.common_space(b)).flatten();
    let longest = if common_space.is_some() { BATCH } else { LONGEST_UNROLLED };
    let known = b.body.as_uint(inst.args[2]);
    if let Some(length) = known.filter(|&length| length <= longest) {
        return transfer.run(b, length);
    }
    let is_short = known.is_some_and(|length| length < 1 << 31) || b.index_type(transfer.to).bits() <= 32;
    let length = b.resize(inst.args[2], if is_short { Type::I32 } else { Type::I64 }, false);
    let Some(space) = common_space else { return transfer.loops(b, length, false) };
    let [to, from] =
        [transfer.to, transfer.from].map(|pointer| b.cast(CastOp::AddrSpaceCast, pointer, Type::Ptr(space)));
    for (pred, backwards) in [(IntPred::Ugt, true), (IntPred::Ule, false)] {
        let condition = b.icmp(pred, to, from);
        if_then(b, condition, &mut |b| transfer.loops(b, length, backwards));
    }
}

impl Transfer {
    /// The address space in which the two pointers can be compared; none if they cannot overlap.
    fn common_space(self, b: &Builder) -> Option<u32> {
        let (to, from) = (b.ty(self.to).address_space()?, b.ty(self.from).address_space()?);
        let has_flat_form = |space| matches!(space, space::FLAT | space::GLOBAL | space::LOCAL | space::PRIVATE);
        let is_mixed = to.min(from) == space::FLAT && has_flat_form(to.max(from));
        if to == from { Some(to) } else { is_mixed.then_some(space::FLAT) }
    }

    /// Moves on by `offset` bytes, a multiple of `multiple`.
    fn advanced(self, b: &mut Builder, offset: Value, multiple: u64) -> Transfer {
        let mut advance = |pointer: Value| {
            if !b.ty(pointer).is_ptr() {
                return pointer;
            }
            let offset = b.resize(offset, b.index_type(pointer), false);
            b.ptr_add(pointer, offset, Flags::INBOUNDS | Flags::NSW | Flags::NUW)
        };
        let (to, from) = (advance(self.to), advance(self.from));
        Transfer { to, from, store: self.store.at_offset(multiple), load: self.load.at_offset(multiple) }
    }

    /// Straight-line code. Within a batch, all loads come before the stores.
    fn run(self, b: &mut Builder, length: u64) {
        let mut stores = Vec::new();
        let mut offset = 0;
        while offset < length {
            let size = match (length - offset).min(WIDEST) {
                left @ 4.. => left & !3,
                left => left.min(2),
            };
            let at = b.body.const_i32(offset as u32);
            let (part, ty) = (self.advanced(b, at, offset), bytes_type(size));
            let data = match size {
                _ if b.ty(self.from).is_ptr() => b.load(ty, part.from, part.load),
                ..=4 => b.resize(self.from, ty, false),
                _ => b.vector(&vec![self.from; ty.lanes() as usize]),
            };
            stores.push((part, data));
            offset += size;
            if offset.is_multiple_of(BATCH) || offset == length {
                stores.drain(..).for_each(|(part, data)| _ = b.store(part.to, data, part.store));
            }
        }
    }

    /// A loop of wide accesses, and then the bytes that are left; or the same from the end.
    fn loops(self, b: &mut Builder, length: Value, backwards: bool) {
        let known = b.body.as_uint(length);
        let stride = if known.is_some() { LOOP_STRIDE } else { WIDEST };
        let zero = b.body.const_zero(b.ty(length));
        let middle = match known {
            Some(length_bytes) => b.body.const_bits(b.ty(length), length_bytes - length_bytes % stride),
            None => b.binary_imm(BinaryOp::And, length, -(stride as i64)),
        };
        for is_tail in [backwards, !backwards] {
            match known {
                _ if !is_tail => self.repeat(b, zero, middle, stride, backwards),
                Some(length) => self.advanced(b, middle, stride).run(b, length % stride),
                None => self.repeat(b, middle, length, 1, backwards),
            }
        }
    }

    fn repeat(self, b: &mut Builder, start: Value, end: Value, stride: u64, backwards: bool) {
        let (first, last, step) = if backwards { (end, start, -(stride as i64)) } else { (start, end, stride as i64) };
        let mut emit_loop = |b: &mut Builder| {
            do_while(b, &[first], &mut |b, offsets| {
                let next = b.binary_imm(BinaryOp::Add, offsets[0], step);
                self.advanced(b, if backwards { next } else { offsets[0] }, stride).run(b, stride);
                (vec![next], b.icmp(IntPred::Ne, next, last))
            });
        };
        if start != end && b.body.as_uint(start).is_some() && b.body.as_uint(end).is_some() {
            return emit_loop(b);
        }
        let has_work = b.icmp(IntPred::Ne, start, end);
        if_then(b, has_work, &mut emit_loop);
    }
}
