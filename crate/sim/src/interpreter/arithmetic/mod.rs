//! Instructions that only compute, in one lane.

pub(super) mod integer;
mod masks;
pub(crate) mod real;

use gfxc_ir::{BinaryOp, Body, CastOp, Flags, Inst, Intrinsic, Op, Type, Value, space};

use super::control::frame::Frame;
use super::memory::ObjectKind;
use super::value::{Note, Scalar, ones, regroup, scalar_count, signed, width_of};
use super::{Interpreter, not_modelled};
use crate::Stop;
use crate::float::{F32, Format};
use crate::hardware::buffer::Descriptor;
use crate::layout;
use real::Rules;

pub(crate) fn rules(frame: &Frame, inst: &Inst, ty: Type) -> Rules {
    let format = Format::of(ty).unwrap_or(F32);
    Rules { format, flags: inst.flags | frame.plan.float_flags, mode: frame.plan.mode, ulps: inst.max_ulps().into() }
}

fn select(condition: Scalar, if_true: Scalar, if_false: Scalar, width: u32) -> Scalar {
    match condition.known() {
        Some(bit) => [if_false, if_true][bit as usize],
        None if condition.is_poison() || if_true.is_poison() || if_false.is_poison() => Scalar::POISON,
        None if if_true == if_false => if_true,
        None if width == 0 => Scalar::POISON,
        None => Scalar::unknown(width),
    }
}

impl Interpreter<'_> {
    /// Appends the scalars of `value` in `lane` to `out`.
    pub(crate) fn evaluate(
        &mut self,
        frame: &Frame,
        body: &Body,
        value: Value,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let (inst, types) = (&body[value], &self.subject.module.types);
        let operand = |index: usize| inst.args.get(index).map_or(&[][..], |&argument| frame.get(argument, lane));
        let source = inst.args.first().map_or(Type::Void, |&argument| body.ty(argument));
        let member_start = |index: u32| {
            (0..index.into())
                .filter_map(|at| types.member(source, at))
                .map(|(ty, _)| scalar_count(types, ty))
                .sum::<usize>()
        };
        let position =
            |index: usize| operand(index)[0].known().filter(|&at| at < source.lanes().into()).map(|at| at as usize);
        match inst.op {
            Op::Cast(CastOp::Bitcast) => {
                out.extend(regroup(operand(0), width_of(source), width_of(inst.ty), inst.ty.lanes() as usize))
            }
            Op::ExtractElement => out.push(position(1).map_or(Scalar::POISON, |at| operand(0)[at])),
            Op::InsertElement => {
                // The result is only poison, but indexing registers out of range may damage others, as with llc.
                let at = position(2).ok_or_else(|| Stop::Fault("an element is inserted out of range".into()))?;
                out.extend(
                    operand(0).iter().enumerate().map(|(index, &old)| if index == at { operand(1)[0] } else { old }),
                );
            }
            Op::Shuffle => {
                let (first, second) = (operand(0), operand(1));
                let element =
                    |at: u128| first.get(at as usize).or_else(|| second.get(at as usize - first.len())).copied();
                out.extend(operand(2).iter().map(|index| index.known().and_then(element).unwrap_or(Scalar::POISON)));
            }
            Op::ExtractValue(index) => out.extend(&operand(0)[member_start(index)..][..scalar_count(types, inst.ty)]),
            Op::InsertValue(index) => {
                let start = out.len() + member_start(index);
                out.extend(operand(0));
                out[start..][..operand(1).len()].copy_from_slice(operand(1));
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                for &pointer in operand(0) {
                    out.push(self.cast_pointer(pointer, source, inst.ty, lane)?);
                }
            }
            Op::Freeze if inst.ty.is_aggregate() => out.extend(operand(0)),
            Op::Intrinsic(intrinsic) if self.on_whole_values(frame, body, inst, intrinsic, lane, out)? => {}
            _ => {
                let operands = [operand(0), operand(1), operand(2)];
                let count = if inst.ty.is_aggregate() { operands[1].len() } else { inst.ty.lanes() as usize };
                for index in 0..count {
                    let own = |at: usize| *operands[at].get(index).or(operands[at].first()).unwrap_or(&Scalar::ZERO);
                    out.push(self.element(frame, body, inst, source, [own(0), own(1), own(2)])?);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn element(
        &mut self,
        frame: &Frame,
        body: &Body,
        inst: &Inst,
        source: Type,
        [a, b, c]: [Scalar; 3],
    ) -> Result<Scalar, Stop> {
        let (from, to, flags) = (width_of(source), width_of(inst.ty), inst.flags);
        let rules = || rules(frame, inst, source);
        Ok(match inst.op {
            Op::Binary(op) if op.is_float() => rules().binary(op, a, b),
            Op::Binary(op) => integer::binary(op, flags, to, a, b)?,
            Op::FNeg => rules().with_sign(a, true, Scalar::exact(u128::MAX)),
            Op::ICmp(predicate) => integer::compare(predicate, flags, from, a, b),
            Op::FCmp(predicate) => rules().compare(predicate, a, b),
            Op::Select if Format::of(inst.ty).is_some() && !self::rules(frame, inst, inst.ty).flags.is_empty() => {
                self::rules(frame, inst, inst.ty).with_sign(select(a, b, c, to), true, Scalar::ZERO)
            }
            Op::Select => select(a, b, c, to),
            Op::Freeze if a.is_poison() => Scalar::unknown(to),
            Op::Freeze => a,
            Op::PtrAdd => self.offset_pointer(a, b, flags, to, width_of(body.ty(inst.args[1]))),
            Op::Cast(op @ (CastOp::FpTrunc | CastOp::FpExt | CastOp::FpToSi | CastOp::FpToUi)) => {
                rules().cast(op, a, Format::of(inst.ty).ok_or(to))
            }
            Op::Cast(op) => match Format::of(inst.ty) {
                Some(format) => real::from_integer(format, a, from, op == CastOp::SiToFp, flags),
                None => integer::resize(op, flags, from, to, a),
            },
            Op::Intrinsic(intrinsic) => {
                let takes_integer = matches!(intrinsic, Intrinsic::Ldexp | Intrinsic::PowI);
                let result = match Format::of(source) {
                    Some(_) => rules().intrinsic(
                        intrinsic,
                        [a, b, c],
                        if takes_integer { width_of(body.ty(inst.args[1])) } else { to },
                    ),
                    None if from > 0 => integer::intrinsic(intrinsic, from, to, [a, b, c]),
                    None => None,
                };
                result.ok_or_else(|| not_modelled(&format!("llvm.{}", intrinsic.name())))?
            }
            _ => return Err(not_modelled("this instruction")),
        })
    }

    /// Evaluates an intrinsic that does not work element by element, and tells whether it was one.
    fn on_whole_values(
        &self,
        frame: &Frame,
        body: &Body,
        inst: &Inst,
        intrinsic: Intrinsic,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<bool, Stop> {
        use Intrinsic::*;
        let operand = |index: usize| frame.get(inst.args[index], lane);
        let source = inst.args.last().map_or(Type::Void, |&argument| body.ty(argument));
        let (width, rules) = (width_of(source), rules(frame, inst, source));
        match intrinsic {
            UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => {
                let op = match intrinsic {
                    UAddOverflow | SAddOverflow => BinaryOp::Add,
                    USubOverflow | SSubOverflow => BinaryOp::Sub,
                    _ => BinaryOp::Mul,
                };
                let pairs = || operand(0).iter().zip(operand(1));
                pairs().try_for_each(|(&a, &b)| {
                    integer::binary(op, Flags::empty(), width, a, b).map(|sum| out.push(sum))
                })?;
                out.extend(pairs().map(|(a, b)| {
                    match a.known().zip(b.known()).map(|(a, b)| integer::overflowing(op, a, b, width)) {
                        Some((_, unsigned, signed)) => {
                            Scalar::exact(if intrinsic.name().starts_with('s') { signed } else { unsigned }.into())
                        }
                        None => Scalar::POISON,
                    }
                }));
            }
            Frexp => {
                let exponent = self.subject.module.types.member(inst.ty, 1).map_or(32, |(ty, _)| width_of(ty));
                (0..2).for_each(|part| out.extend(operand(0).iter().map(|&a| rules.split(a, exponent)[part])));
            }
            VectorReverse => out.extend(operand(0).iter().rev()),
            VectorExtract => out.extend(
                operand(0)
                    .iter()
                    .skip(operand(1)[0].bits as usize)
                    .chain(std::iter::repeat(&Scalar::POISON))
                    .take(inst.ty.lanes() as usize),
            ),
            VectorInsert => {
                let inserted = |index: usize| operand(1).get(index.checked_sub(operand(2)[0].bits as usize)?);
                out.extend(operand(0).iter().enumerate().map(|(index, old)| inserted(index).unwrap_or(old)));
            }
            SpliceLeft | SpliceRight => {
                let (count, offset) = (operand(0).len(), operand(2)[0].bits as usize);
                let skipped = if intrinsic == SpliceLeft { offset } else { count - offset };
                out.extend(operand(0).iter().chain(operand(1)).skip(skipped).take(count));
            }
            _ if (Interleave2..=Interleave8).contains(&intrinsic) => {
                (0..operand(0).len()).for_each(|at| out.extend((0..inst.args.len()).map(|index| operand(index)[at])))
            }
            _ if (Deinterleave2..=Deinterleave8).contains(&intrinsic) => {
                let count = self.subject.module.types.member_count(inst.ty) as usize;
                (0..count).for_each(|first| out.extend(operand(0).iter().skip(first).step_by(count)))
            }
            // LLVM leaves open which sum an element joins. Both compilers deal them out in turn.
            PartialAdd | PartialFAdd => {
                let name = if intrinsic == PartialAdd { "add" } else { "fadd" };
                let rules = Rules { flags: rules.flags | Flags::REASSOC, ..rules };
                for (first, &start) in operand(0).iter().enumerate() {
                    let mut terms = operand(1).iter().skip(first).step_by(operand(0).len());
                    out.push(terms.try_fold(start, |sum, &term| reduce(name, rules, width, sum, term))?);
                }
            }
            StepVector => {
                out.extend((0..inst.ty.lanes()).map(|step| Scalar::partly(step.into(), 0, width_of(inst.ty))))
            }
            _ if intrinsic.name().contains(".fix") => {
                for (&a, &b) in operand(0).iter().zip(operand(1)) {
                    out.push(integer::fixed_point(
                        intrinsic.name(),
                        width_of(inst.ty),
                        operand(2)[0].bits as u32,
                        a,
                        b,
                    )?);
                }
            }
            IsConstant | ObjectSize | ReadCycleCounter | ReadSteadyCounter | ReturnAddress | FrameAddress => {
                out.push(Scalar::unknown(width_of(inst.ty)))
            }
            _ if intrinsic.name().starts_with("vector.reduce.") => {
                let mut elements = inst.args.iter().flat_map(|&argument| frame.get(argument, lane)).copied();
                let first = elements.next().unwrap_or(Scalar::POISON);
                out.push(elements.try_fold(first, |sum, element| {
                    reduce(&intrinsic.name()["vector.reduce.".len()..], rules, width, sum, element)
                })?);
            }
            _ => {
                let operands = [0, 1, 2].map(|index| if index < inst.args.len() { operand(index) } else { &[] });
                return Ok(masks::evaluate(intrinsic, inst, operands).map(|result| out.extend(result)).is_some());
            }
        }
        Ok(true)
    }

    fn offset_pointer(&self, pointer: Scalar, offset: Scalar, flags: Flags, width: u32, offset_width: u32) -> Scalar {
        let (Some(offset), Note::Exact | Note::Address(_), 0) = (offset.known(), pointer.note, pointer.undefined)
        else {
            return Scalar::POISON;
        };
        let exact = (pointer.bits as i128).wrapping_add(signed(offset, offset_width));
        let moved = Scalar { bits: exact as u128 & ones(width), ..pointer };
        let wraps = flags.contains(Flags::NSW) && moved.bits != exact as u128
            || flags.contains(Flags::NUW) && moved.bits < pointer.bits;
        let strays = |object: u32| {
            let object = &self.outcome.memory.objects[object as usize];
            let is_outside =
                |scalar: Scalar| (scalar.bits as u32).wrapping_sub(object.base as u32) as u64 > object.size;
            flags.contains(Flags::INBOUNDS) && offset != 0 && (is_outside(pointer) || is_outside(moved))
        };
        if wraps || matches!(pointer.note, Note::Address(object) if strays(object)) { Scalar::POISON } else { moved }
    }

    pub(crate) fn cast_pointer(&mut self, pointer: Scalar, from: Type, to: Type, lane: usize) -> Result<Scalar, Stop> {
        if pointer.undefined != 0 {
            return Ok(Scalar::POISON);
        }
        let aperture = |space| if space == space::LOCAL { layout::SHARED_APERTURE } else { layout::PRIVATE_APERTURE };
        let holds_lane = self.subject.target.has(gfxc_isa::Features::GLOBAL_SCRATCH_ADDRESSES);
        let is_wide = |space| matches!(space, space::FLAT | space::GLOBAL | space::CONSTANT);
        let bits = match (from.address_space().unwrap_or(0), to.address_space().unwrap_or(0)) {
            (space::LOCAL | space::PRIVATE, space::FLAT) if pointer.bits == ones(32) => 0,
            (space::PRIVATE, space::FLAT) if holds_lane => {
                layout::flat_private(self.first_thread + lane as u32, pointer.bits as u32).into()
            }
            (space @ (space::LOCAL | space::PRIVATE), space::FLAT) => pointer.bits | u128::from(aperture(space)),
            (space::FLAT, space::LOCAL | space::PRIVATE) if pointer.bits == 0 => ones(32),
            (space::FLAT, space::PRIVATE) if holds_lane => match layout::private_in_flat(pointer.bits as u64) {
                Some((thread, offset)) if thread == self.first_thread + lane as u32 => offset.into(),
                _ => return Ok(Scalar::POISON),
            },
            (space::FLAT, space @ (space::LOCAL | space::PRIVATE))
                if pointer.bits as u64 >> 32 != aperture(space) >> 32 =>
            {
                return Ok(Scalar::POISON);
            }
            (space::FLAT, space::LOCAL | space::PRIVATE) => pointer.bits & ones(32),
            (from, space::CONSTANT_32BIT) if is_wide(from) => pointer.bits & ones(32),
            (space::CONSTANT_32BIT, to) if is_wide(to) => pointer.bits | u128::from(self.high_address_bits()),
            (space::BUFFER_RESOURCE, space::BUFFER_FAT | space::BUFFER_STRIDED) => return self.fat_pointer(pointer),
            (from, to) if is_wide(from) && is_wide(to) => pointer.bits,
            _ => return Err(not_modelled("this `addrspacecast`")),
        };
        Ok(Scalar { bits, ..pointer })
    }

    pub(crate) fn fat_pointer(&mut self, resource: Scalar) -> Result<Scalar, Stop> {
        let descriptor: Descriptor = self.descriptor(&[resource], 128)?;
        Ok(self.outcome.memory.create(0, u32::MAX.into(), ObjectKind::Buffer(descriptor)))
    }
}

/// One step of a reduction, or of an `atomicrmw`, by the name of its operation.
pub(crate) fn reduce(name: &str, rules: Rules, width: u32, a: Scalar, b: Scalar) -> Result<Scalar, Stop> {
    let operands = [a, b, Scalar::ZERO];
    let result = match (BinaryOp::from_name(name), name) {
        (Some(op), _) if op.is_float() => Some(rules.binary(op, a, b)),
        (Some(op), _) => Some(integer::binary(op, Flags::empty(), width, a, b)?),
        (_, "fmax") => rules.intrinsic(Intrinsic::MaxNum, operands, width),
        (_, "fmin") => rules.intrinsic(Intrinsic::MinNum, operands, width),
        (_, "fmaximum" | "fminimum") => {
            Intrinsic::from_name(&name[1..]).and_then(|own| rules.intrinsic(own, operands, width))
        }
        (_, "max") => integer::intrinsic(Intrinsic::SMax, width, width, operands),
        (_, "min") => integer::intrinsic(Intrinsic::SMin, width, width, operands),
        _ => Intrinsic::from_name(name).and_then(|own| integer::intrinsic(own, width, width, operands)),
    };
    result.ok_or_else(|| not_modelled(&format!("the operation `{name}`")))
}
