//! Gives an address that moves by a fixed stride in a loop a phi of its own, so that one addition in each round
//! replaces extending, scaling and adding its index.
//!
//! Needs: invariant code hoisted, and constant offsets split off, so that neighbouring accesses share the phi.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::analysis::{Cfg, DomTree, Loop, LoopForest};
use gfxc_ir::{BinaryOp, Block, Body, Builder, CastOp, Flags, Op, Replacements, Type, Value};

use crate::Context;
use crate::analysis::constant_offset;

/// Each takes a register or two for the whole loop.
const MOST_POINTERS: usize = 6;
const DEPTH: u32 = 8;

pub(crate) fn reduce_strides(_: Context, body: &mut Body) -> bool {
    let cfg = Cfg::new(body);
    let loops = LoopForest::new(&cfg, &DomTree::new(&cfg));
    if loops.loops.is_empty() {
        return false;
    }
    let homes = body.value_blocks();
    let mut bases: SecondaryMap<Loop, Vec<Value>> = SecondaryMap::new();
    for &block in cfg.rpo() {
        let Some(id) = loops.innermost(block) else { continue };
        for pointer in body[block].insts.iter().filter_map(|&inst| body[inst].pointer()) {
            let (base, _) = constant_offset(body, pointer);
            let is_new = body[base].op.is_ptr_add() && bases[id].len() <= MOST_POINTERS && !bases[id].contains(&base);
            if is_new && homes[base].expand().is_some_and(|home| loops.innermost(home) == Some(id)) {
                bases[id].push(base);
            }
        }
    }
    let mut replacements = Replacements::default();
    for (id, bases) in bases.iter().filter(|(_, bases)| bases.len() <= MOST_POINTERS) {
        let data = &loops.loops[id];
        // In reverse post-order, the way in comes before the latch.
        let (&[entry, latch], 1) = (cfg.preds(data.header), data.latches.len()) else { continue };
        let cycle = Cycle { loops: &loops, homes: &homes, id, header: data.header, entry, latch };
        for &base in bases {
            if cycle.pays(body, base) {
                replacements.insert(base, cycle.add_phi(body, base));
            }
        }
    }
    body.apply(&mut replacements);
    !replacements.is_empty()
}

struct Cycle<'a> {
    loops: &'a LoopForest,
    homes: &'a SecondaryMap<Value, PackedOption<Block>>,
    id: Loop,
    header: Block,
    entry: Block,
    latch: Block,
}

/// How a value is extended on its way into the address: not at all, or so that this flag makes arithmetic exact.
type Extension = Flags;

impl Cycle<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].expand().is_none_or(|home| !self.loops.contains(self.id, home))
    }

    /// The first value and the step of a counter.
    fn counter(&self, body: &Body, phi: Value, extension: Extension) -> Option<(Value, Value)> {
        let next = &body[body[phi].incoming_from(self.latch).filter(|_| self.homes[phi] == self.header.into())?];
        let is_exact_sum = next.op == Op::Binary(BinaryOp::Add) && next.flags.contains(extension);
        let step = match next.args[..] {
            [counter, step] | [step, counter] if is_exact_sum && counter == phi && self.is_invariant(step) => step,
            _ => return None,
        };
        Some((body[phi].incoming_from(self.entry)?, step))
    }

    /// About how many instructions compute the value in each round, if it is linear in the number of the round.
    fn cost(&self, body: &Body, value: Value, extension: Extension, depth: u32) -> Option<u32> {
        if self.is_invariant(value) {
            return Some(0);
        }
        let (inst, depth) = (&body[value], depth.checked_sub(1)?);
        let arg = |index: usize| self.cost(body, inst.args[index], extension, depth);
        let (is_exact, dwords) = (inst.flags.contains(extension), inst.ty.bits().div_ceil(32));
        Some(match inst.op {
            Op::Phi => self.counter(body, value, extension).map(|_| 0)?,
            Op::Cast(op) => 1 + self.cost(body, inst.args[0], extension_of(op, extension)?, depth)?,
            Op::PtrAdd => dwords + arg(0)? + arg(1)?,
            Op::Binary(BinaryOp::Add) if is_exact => dwords + arg(0)? + arg(1)?,
            Op::Binary(BinaryOp::Or) if inst.flags.contains(Flags::DISJOINT) => dwords + arg(0)? + arg(1)?,
            Op::Binary(BinaryOp::Shl) if is_exact && body.as_uint(inst.args[1])? < inst.ty.bits().into() => 1 + arg(0)?,
            Op::Binary(BinaryOp::Mul) if is_exact && inst.args.iter().any(|&arg| self.is_invariant(arg)) => {
                2 * dwords + arg(0)? + arg(1)?
            }
            _ => return None,
        })
    }

    fn pays(&self, body: &Body, base: Value) -> bool {
        // A 32-bit shift and add are one instruction, and the hardware adds a zero-extended offset by itself.
        let is_cheap_form = body[body[base].args[1]].op == Op::Cast(CastOp::ZExt);
        !is_cheap_form && self.cost(body, base, Flags::empty(), DEPTH).is_some_and(|cost| cost > 2)
    }

    fn add_phi(&self, body: &mut Body, base: Value) -> Value {
        let terminator = body[self.entry].insts.pop().expect("a block ends in a terminator");
        let mut b = Builder::at_end(body, self.entry);
        let index = b.index_type(base);
        let (start, stride) = self.line(b.like(base), base, Flags::empty(), index);
        b.keep(terminator);

        let insts = std::mem::take(&mut b.body[self.header].insts);
        b.block = self.header;
        let phi = b.phi(b.ty(base), &[(self.entry, start)]);
        b.body[self.header].insts.extend(insts);

        let terminator = b.body[self.latch].insts.pop().expect("a block ends in a terminator");
        b.block = self.latch;
        let next = stride.map_or(phi, |stride| b.ptr_add(phi, stride, Flags::empty()));
        b.keep(terminator);
        b.body[phi].add_incoming(self.latch, next);
        phi
    }

    /// The value in the first round, and what each round adds. Both are computed at the full width, where they are
    /// right even if the first round would overflow and does not use the address.
    fn line(&self, b: &mut Builder, value: Value, extension: Extension, index: Type) -> (Value, Option<Value>) {
        let widen = |b: &mut Builder, value: Value| {
            if b.ty(value).is_ptr() { value } else { b.resize(value, index, extension == Flags::NSW) }
        };
        if self.is_invariant(value) {
            return (widen(b, value), None);
        }
        if let Some((start, step)) = self.counter(b.body, value, extension) {
            return (widen(b, start), Some(widen(b, step)));
        }
        let (op, args) = (b.body[value].op, b.body[value].args.clone());
        if let Op::Cast(cast) = op {
            return self.line(b, args[0], extension_of(cast, extension).unwrap_or(extension), index);
        }
        let [(left, left_step), (right, right_step)] = [0, 1].map(|arg| self.line(b, args[arg], extension, index));
        let op = if op == Op::Binary(BinaryOp::Or) { Op::Binary(BinaryOp::Add) } else { op };
        let step = match (op, left_step, right_step) {
            (Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl)), Some(step), _) => Some(b.binary(op, step, right)),
            (Op::Binary(BinaryOp::Mul), _, Some(step)) => Some(b.binary(BinaryOp::Mul, left, step)),
            (_, Some(first), Some(second)) => Some(b.binary(BinaryOp::Add, first, second)),
            _ => left_step.or(right_step),
        };
        (b.emit(op, b.ty(left), &[left, right]), step)
    }
}

fn extension_of(cast: CastOp, outer: Extension) -> Option<Extension> {
    match cast {
        CastOp::ZExt => Some(Flags::NUW),
        CastOp::SExt if outer != Flags::NUW => Some(Flags::NSW),
        _ => None,
    }
}
