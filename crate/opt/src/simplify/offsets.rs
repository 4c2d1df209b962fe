//! Moves the constant part of each address to its end, so that neighbouring accesses share one base and differ only
//! in a number that fits in the instruction.
//!
//! Leaves: sums of the form `PtrAdd(base, constant)`, with the old arithmetic dead and the new not yet numbered.

use gfxc_ir::analysis::{Cfg, DomTree};
use gfxc_ir::{BinaryOp, Block, Body, Builder, CastOp, Flags, Op, SharedSort, Type, Value, low_bits};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::analysis::{is_non_negative, possible_bits};
use crate::rewrite::{Action, rewrite};

const DEPTH: u32 = 6;
/// No instruction holds a larger offset.
const LARGEST_OFFSET: u64 = 1 << 23;

/// An address without its constant: a base, and the values that are added to it, each with its factor.
type Form = (Value, Vec<(Value, Extension, i64)>);

pub(crate) fn split_offsets(_: Context, body: &mut Body) -> bool {
    let has_constant = |inst: Value| {
        is_indexed(body, inst)
            && (step(body, body[inst].args[0]).is_some() || Term::offset_of(body, inst).constant(body) != 0)
    };
    if !body.insts().any(has_constant) {
        return false;
    }
    let mut splitter = Splitter { dom: DomTree::new(&Cfg::new(body)), accessed: FxHashMap::default() };
    rewrite(body, &mut |b, inst| match b.body[inst].op {
        Op::PtrAdd if b.ty(inst).is_ptr() => splitter.split(b, inst).map_or(Action::Keep, Action::Replace),
        _ => {
            splitter.note_access(b, inst);
            Action::Keep
        }
    })
}

fn is_indexed(body: &Body, pointer: Value) -> bool {
    body[pointer].op.is_ptr_add() && body.ty(pointer).is_ptr() && !body.is_const(body[pointer].args[1])
}

/// The base and the constant of `PtrAdd(base, constant)`.
fn step(body: &Body, pointer: Value) -> Option<(Value, i64)> {
    let inst = &body[pointer];
    if inst.op.is_ptr_add() { Some((inst.args[0], body.as_int(inst.args[1])?)) } else { None }
}

/// The form of an address whose index is an extended sum of several values. Taking a constant out of such a sum would
/// turn a narrow addition into wide ones.
fn costly_form(body: &Body, pointer: Value) -> Option<Form> {
    let (mut leaves, base) = (Vec::new(), body[pointer].args[0]);
    if body.ty(pointer).bits() > 32 {
        Term::offset_of(body, pointer).collect(body, 1, &mut leaves);
    }
    leaves.sort_shared();
    let extended = leaves.iter().filter(|&&(_, extension, _)| extension != Extension::None);
    (extended.count() > 1).then_some((base, leaves))
}

struct Splitter {
    dom: DomTree,
    /// A pointer of each costly form, and a block that accesses it, which shows that its index did not overflow.
    accessed: FxHashMap<Form, (Value, Block)>,
}

impl Splitter {
    fn note_access(&mut self, b: &Builder, inst: Value) {
        let Some(pointer) = b.body[inst].pointer().filter(|&pointer| is_indexed(b.body, pointer)) else { return };
        if let Some(form) = costly_form(b.body, pointer) {
            let known = self.accessed.entry(form).or_insert((pointer, b.block));
            if !self.dom.dominates(known.1, b.block) {
                *known = (pointer, b.block);
            }
        }
    }

    fn split(&self, b: &mut Builder, inst: Value) -> Option<Value> {
        let (pointer, term) = (b.body[inst].args[0], Term::offset_of(b.body, inst));
        let second = gfxc_ir::sign_extend(term.constant(b.body) as u64, term.ty.bits());
        let form = if self.accessed.is_empty() { None } else { costly_form(b.body, inst) };
        let neighbour = form.and_then(|form| self.accessed.get(&form));
        if let Some(&(neighbour, _)) = neighbour.filter(|&&(_, block)| self.dom.dominates(block, b.block)) {
            let distance = second.wrapping_sub(Term::offset_of(b.body, neighbour).constant(b.body));
            return Some(b.ptr_add_imm(neighbour, distance, Flags::empty()));
        }
        let (inner, is_fixed) = (step(b.body, pointer), b.body.is_const(term.value));
        let (base, first) = inner.unwrap_or((pointer, 0));
        let total = first.wrapping_add(second);
        let is_in_form = inner.is_none() && (is_fixed || second == 0);
        if is_in_form || total.unsigned_abs() >= LARGEST_OFFSET || term.widens_sum(b.body) {
            return None;
        }
        let rest = term.without_constant(b);
        // The new base lies between the old base and the result, and so in bounds, if all steps go forward.
        let is_forward = first >= 0 && second >= 0 && rest.is_none_or(|rest| is_non_negative(b.body, rest));
        let promised = b.body[inst].flags & inner.map_or(Flags::all(), |_| b.body[pointer].flags);
        let flags = if is_forward { promised } else { Flags::empty() };
        let base = rest.map_or(base, |rest| b.ptr_add(base, rest, flags));
        Some(b.ptr_add_imm(base, total, flags))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Extension {
    None,
    Signed,
    Unsigned,
}

/// `value`, extended to `ty`, as a part of an offset.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    ty: Type,
    extension: Extension,
    depth: u32,
}

enum Shape {
    Constant(i64),
    Sum(Term, Term),
    Difference(Term, Term),
    Scaled(Term, i64),
    Extended(Term),
    Opaque,
}

impl Term {
    fn offset_of(body: &Body, pointer_sum: Value) -> Term {
        let value = body[pointer_sum].args[1];
        Term { value, ty: body.ty(value), extension: Extension::None, depth: DEPTH }
    }

    fn number(self, body: &Body) -> Option<i64> {
        if self.extension == Extension::Unsigned {
            body.as_uint(self.value).map(|bits| bits as i64)
        } else {
            body.as_int(self.value)
        }
    }

    /// Whether the extension of the instruction's result equals the same operation on extended operands.
    fn commutes_with_extension(self, body: &Body, op: BinaryOp) -> bool {
        let inst = &body[self.value];
        let (flag, bits) = match self.extension {
            Extension::None => return true,
            Extension::Signed => (Flags::NSW, inst.ty.bits() - 1),
            Extension::Unsigned => (Flags::NUW, inst.ty.bits()),
        };
        if inst.flags.contains(flag) {
            return true;
        }
        let [left, right] = [0, 1].map(|index| possible_bits(body, inst.args[index]));
        let largest = match op {
            BinaryOp::Add => left.saturating_add(right),
            BinaryOp::Mul => left.saturating_mul(right),
            BinaryOp::Shl => left.saturating_mul(1 << right.min(63)),
            _ => return false,
        };
        largest == low_bits(largest, bits)
    }

    fn shape(self, body: &Body) -> Shape {
        let inst = &body[self.value];
        if let Some(number) = self.number(body) {
            return Shape::Constant(number);
        }
        if self.depth == 0 || inst.ty.bits() > 64 {
            return Shape::Opaque;
        }
        let arg = |index: usize| Term { value: inst.args[index], depth: self.depth - 1, ..self };
        let is_disjoint = || possible_bits(body, inst.args[0]) & possible_bits(body, inst.args[1]) == 0;
        match inst.op {
            Op::Cast(CastOp::SExt) if self.extension != Extension::Unsigned => {
                Shape::Extended(Term { extension: Extension::Signed, ..arg(0) })
            }
            Op::Cast(CastOp::ZExt) => {
                // Of a number that is not negative both extensions are the same, so take the one that the flags allow.
                let is_signed = inst.flags.contains(Flags::NNEG)
                    && body[inst.args[0]].flags & (Flags::NSW | Flags::NUW) == Flags::NSW;
                Shape::Extended(Term {
                    extension: if is_signed { Extension::Signed } else { Extension::Unsigned },
                    ..arg(0)
                })
            }
            Op::Binary(BinaryOp::Or) if inst.flags.contains(Flags::DISJOINT) => Shape::Sum(arg(0), arg(1)),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) if body.is_const(inst.args[1]) && is_disjoint() => {
                Shape::Sum(arg(0), arg(1))
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)) => {
                match (op, arg(1).number(body)) {
                    (BinaryOp::Mul | BinaryOp::Shl, None) => Shape::Opaque,
                    _ if !self.commutes_with_extension(body, op) => Shape::Opaque,
                    (BinaryOp::Add, _) => Shape::Sum(arg(0), arg(1)),
                    (BinaryOp::Sub, _) => Shape::Difference(arg(0), arg(1)),
                    (BinaryOp::Mul, Some(factor)) => Shape::Scaled(arg(0), factor),
                    (_, Some(amount @ 0..31)) => Shape::Scaled(arg(0), 1 << amount),
                    _ => Shape::Opaque,
                }
            }
            _ => Shape::Opaque,
        }
    }

    fn constant(self, body: &Body) -> i64 {
        match self.shape(body) {
            Shape::Constant(number) => number,
            Shape::Sum(left, right) => left.constant(body).wrapping_add(right.constant(body)),
            Shape::Difference(left, right) => left.constant(body).wrapping_sub(right.constant(body)),
            Shape::Scaled(inner, factor) => inner.constant(body).wrapping_mul(factor),
            Shape::Extended(inner) => inner.constant(body),
            Shape::Opaque => 0,
        }
    }

    fn collect(self, body: &Body, factor: i64, leaves: &mut Vec<(Value, Extension, i64)>) {
        match self.shape(body) {
            Shape::Constant(_) => {}
            Shape::Sum(left, right) => [left, right].iter().for_each(|term| term.collect(body, factor, leaves)),
            Shape::Difference(left, right) => {
                left.collect(body, factor, leaves);
                right.collect(body, factor.wrapping_neg(), leaves);
            }
            Shape::Scaled(inner, scale) => inner.collect(body, factor.wrapping_mul(scale), leaves),
            Shape::Extended(inner) => inner.collect(body, factor, leaves),
            Shape::Opaque => leaves.push((self.value, self.extension, factor)),
        }
    }

    /// Whether the way to the constant leads through an extended sum of two values.
    fn widens_sum(self, body: &Body) -> bool {
        if self.constant(body) == 0 {
            return false;
        }
        match self.shape(body) {
            Shape::Sum(left, right) | Shape::Difference(left, right) => {
                let is_variable = !body.is_const(left.value) && !body.is_const(right.value);
                (is_variable && self.extension != Extension::None) || left.widens_sum(body) || right.widens_sum(body)
            }
            Shape::Scaled(inner, _) | Shape::Extended(inner) => inner.widens_sum(body),
            Shape::Constant(_) | Shape::Opaque => false,
        }
    }

    /// The rest, of type `ty`; nothing if that is zero.
    fn without_constant(self, b: &mut Builder) -> Option<Value> {
        match self.shape(b.body) {
            Shape::Constant(_) => None,
            _ if self.constant(b.body) == 0 => Some(self.extended(b)),
            Shape::Sum(left, right) => match (left.without_constant(b), right.without_constant(b)) {
                (Some(left), Some(right)) => Some(b.binary(BinaryOp::Add, left, right)),
                (left, right) => left.or(right),
            },
            Shape::Difference(left, right) => match (left.without_constant(b), right.without_constant(b)) {
                (left, None) => left,
                (left, Some(right)) => {
                    let left = left.unwrap_or_else(|| b.body.const_zero(self.ty));
                    Some(b.binary(BinaryOp::Sub, left, right))
                }
            },
            Shape::Scaled(inner, factor) => {
                inner.without_constant(b).map(|rest| b.binary_imm(BinaryOp::Mul, rest, factor))
            }
            Shape::Extended(inner) => inner.without_constant(b),
            Shape::Opaque => Some(self.extended(b)),
        }
    }

    fn extended(self, b: &mut Builder) -> Value {
        b.resize(self.value, self.ty, self.extension == Extension::Signed)
    }
}
