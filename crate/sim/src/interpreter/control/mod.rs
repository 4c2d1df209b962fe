//! Takes a wave through a function, one instruction and one block at a time.

mod assembly;
mod call;
mod chain;
pub(super) mod foreign;
pub(super) mod frame;
mod order;
pub(super) mod plan;

use gfxc_ir::{Body, CastOp, Const, FuncId, Inst, Op, Value};

use super::invent::is_in_range;
use super::target::mode;
use super::value::{Scalar, scalar_count, width_of};
use super::{Comparison, Interpreter, State, Wave};
use crate::Stop;
use crate::float::Format;
use crate::hardware::bits::ones;
use crate::hardware::lanes::{Lanes, whole_quads};
use frame::{Edge, Frame, index};

/// What a step costs besides its scalars.
const WORK_PER_STEP: usize = 16;

impl<'a> Interpreter<'a> {
    pub(crate) fn body(&self, function: FuncId) -> &'a Body {
        self.subject.module.functions[function].body.as_ref().expect("only defined functions get a frame")
    }

    pub(crate) fn lane_count(&self) -> usize {
        self.subject.target.wave_size.into()
    }

    pub(crate) fn step(&mut self, wave: &mut Wave) -> Result<(), Stop> {
        self.spend(WORK_PER_STEP)?;
        self.first_thread = wave.accessor.thread.into();
        let body = self.body(wave.frame().function);
        if wave.frame().active == 0 {
            return self.next_turn(wave, body);
        }
        let value = body[wave.frame().block].insts[wave.frame().next];
        let inst = &body[value];
        inst.args.iter().try_for_each(|&argument| self.materialise(wave.frame_mut(), body, argument))?;
        if inst.op.is_terminator() {
            return self.leave_block(wave, body, inst);
        }
        if let Op::Call(call) = inst.op {
            return self.call(wave, body, value, &body.calls[call]);
        }
        if matches!(inst.op, Op::Target(intrinsic) if intrinsic.name() == "cs.chain") {
            return self.chain(wave, body, inst);
        }

        let active = wave.frame().active;
        let lanes = match inst.op {
            _ if wave.frame().plan.whole_wave[index(value)] => ones(self.lane_count() as u32),
            Op::Target(intrinsic) if intrinsic.name() == "lds.param.load" => whole_quads(active),
            _ => active,
        };
        self.invented_type = wave.frame().plan.loaded_floats[index(value)];
        let mut results = Vec::with_capacity(lanes.count_ones() as usize * wave.frame().plan.counts[index(value)]);
        match inst.op {
            _ if wave.frame().plan.open_mode != 0 && mode::changed_bits(body, inst).is_some() => {
                self.change_mode(wave)?
            }
            Op::Target(intrinsic) => self.target_intrinsic(wave, body, value, intrinsic.name(), lanes, &mut results)?,
            _ if self.touch_memory(wave, body, inst, &mut results)? => {}
            _ => self.evaluate_lanes(wave.frame(), body, value, lanes, &mut results)?,
        }
        if wave.state == State::Polling {
            wave.state = State::Sleeping;
            return Ok(());
        }
        if let Some(range) = inst.range() {
            let is_outside =
                |scalar: &&mut Scalar| scalar.known().is_some_and(|bits| !is_in_range(bits, range, width_of(inst.ty)));
            results.iter_mut().filter(is_outside).for_each(|scalar| *scalar = Scalar::POISON);
        }
        let stored = if let Op::Store(_) = inst.op {
            wave.frame().plan.counts[index(inst.args[1])] * active.count_ones() as usize
        } else {
            0
        };
        self.spend(results.len().max(lanes.count_ones() as usize) + stored)?;
        self.observe_results(wave.frame(), value, inst, lanes, &mut results);
        let frame = wave.frame_mut();
        frame.set(value, inst.ty, lanes, &results, self.lane_count());
        frame.next += 1;
        Ok(())
    }

    /// A lane with the same operands as the one before it gets the same result, unless that is an address of its own.
    fn evaluate_lanes(
        &mut self,
        frame: &Frame,
        body: &Body,
        value: Value,
        lanes: u64,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let mut last: Option<(usize, std::ops::Range<usize>)> = None;
        let may_share = body[value].op != Op::Cast(CastOp::AddrSpaceCast) || body.ty(value).element_bits() > 64;
        for lane in Lanes(lanes) {
            match &last {
                Some((other, result))
                    if may_share
                        && body[value].args.iter().all(|&own| frame.get(own, lane) == frame.get(own, *other)) =>
                {
                    out.extend_from_within(result.clone())
                }
                _ => {
                    let start = out.len();
                    self.evaluate(frame, body, value, lane, out)?;
                    last = Some((lane, start..out.len()));
                }
            }
        }
        Ok(())
    }

    /// Only a kernel or shader may end in another mode than it started in.
    fn change_mode(&self, wave: &Wave) -> Result<(), Stop> {
        let is_entry = self.subject.module.functions[wave.frame().function].conv.is_entry();
        if is_entry { Ok(()) } else { Err(super::not_modelled("a change of the float mode in a function")) }
    }

    fn observe_results(&mut self, frame: &Frame, value: Value, inst: &Inst, lanes: u64, results: &mut [Scalar]) {
        if frame.plan.open_mode != 0 {
            mode::loosen(inst, frame.plan.open_mode, results);
        }
        if let Op::ICmp(_) = inst.op {
            let last = 63 - lanes.leading_zeros() as usize;
            let operands = [0, 1].map(|side| frame.scalar(inst.args[side], last).bits as u64);
            let seen =
                self.outcome.comparisons.entry((frame.function, value)).or_insert(Comparison { operands, outcomes: 0 });
            let outcomes = results.iter().fold(seen.outcomes, |all, result| all | 1 << (result.bits & 1));
            *seen = Comparison { operands, outcomes };
        } else if let (Op::Binary(_) | Op::Intrinsic(_) | Op::Target(_), Some(format)) = (inst.op, Format::of(inst.ty))
        {
            let is_lost = |result: &Scalar| result.undefined != 0 || format.widen(result.bits as u64).is_nan();
            self.outcome.has_lost_floats |= results.iter().any(is_lost);
        }
    }

    fn materialise(&mut self, frame: &mut Frame, body: &Body, value: Value) -> Result<(), Stop> {
        if frame.values[index(value)].is_empty() && body.is_const(value) {
            self.constant(body, value, &mut frame.values[index(value)])?;
        }
        Ok(())
    }

    /// Recurses only as deep as types nest, which the reader bounds.
    fn constant(&mut self, body: &Body, value: Value, out: &mut Vec<Scalar>) -> Result<(), Stop> {
        let (inst, types) = (&body[value], &self.subject.module.types);
        match body.as_const(value) {
            Some(Const::Aggregate) => return inst.args.iter().try_for_each(|&member| self.constant(body, member, out)),
            Some(Const::Symbol(symbol)) => out.push(self.address_of(symbol)?),
            Some(Const::Undef) if inst.ty.is_sized() => {
                let elements = types
                    .leaves(inst.ty)
                    .into_iter()
                    .flat_map(|(leaf, _)| (0..leaf.lanes()).map(move |_| width_of(leaf)));
                out.extend(elements.map(Scalar::unknown));
            }
            constant => {
                let bits = body
                    .const_words(value)
                    .map_or(0, |words| words.iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word)));
                let scalar = if constant == Some(Const::Poison) { Scalar::POISON } else { Scalar::exact(bits) };
                out.extend(std::iter::repeat_n(scalar, scalar_count(types, inst.ty)));
            }
        }
        Ok(())
    }

    fn leave_block(&mut self, wave: &mut Wave, body: &Body, inst: &Inst) -> Result<(), Stop> {
        if inst.op == Op::Ret {
            self.give_results(wave, inst.args.first().copied());
            wave.frame_mut().unfinished &= !wave.frame().active;
            return self.next_turn(wave, body);
        }
        let (frame, mut last) = (wave.frame_mut(), None);
        for lane in Lanes(frame.active) {
            let choice = || frame.scalar(inst.args[0], lane).decide("a branch's condition");
            let successor = match inst.op {
                Op::Br => 0,
                Op::CondBr => 1 - choice()? as usize,
                Op::Switch => {
                    let chosen = choice()?;
                    (1..inst.args.len()).find(|&case| frame.scalar(inst.args[case], lane).bits == chosen).unwrap_or(0)
                }
                _ => return Err(Stop::Fault("the run reaches `unreachable`".into())),
            };
            let (from, to) = (frame.block, inst.blocks[successor]);
            frame.edges[lane] = Edge { from, to, turn: frame.plan.order.turn(from, to) };
            if last.replace(to) != Some(to) {
                self.outcome.edges.insert((frame.function, from, to));
            }
        }
        self.next_turn(wave, body)
    }

    /// Enters the earliest block that lanes wait at, or returns if there is none.
    fn next_turn(&mut self, wave: &mut Wave, body: &Body) -> Result<(), Stop> {
        let frame = wave.frame_mut();
        let Some(first) = Lanes(frame.unfinished).map(|lane| frame.edges[lane]).min_by_key(|edge| edge.turn) else {
            self.pop_frame(wave);
            return Ok(());
        };
        frame.active = Lanes(frame.unfinished)
            .filter(|&lane| frame.edges[lane].turn == first.turn)
            .fold(0, |mask, lane| mask | 1 << lane);
        let phis = body.phis(first.to);
        (frame.block, frame.next) = (first.to, phis.len());
        // The lanes that are off follow those that are on, if these all came the same way.
        let is_uniform = Lanes(frame.active).all(|lane| frame.edges[lane].from == first.from);
        let all = ones(self.lane_count() as u32);
        let mut incoming = vec![(0, Vec::new()); phis.len()];
        for (&phi, (lanes, scalars)) in phis.iter().zip(&mut incoming) {
            *lanes = if frame.plan.whole_wave[index(phi)] && is_uniform { all } else { frame.active };
            for lane in Lanes(*lanes) {
                let from = if is_uniform { first.from } else { frame.edges[lane].from };
                let source = body[phi].incoming_from(from).expect("a verified phi lists each predecessor");
                self.materialise(frame, body, source)?;
                scalars.extend_from_slice(frame.get(source, lane));
            }
        }
        for (&phi, (lanes, scalars)) in phis.iter().zip(&incoming) {
            if frame.plan.whole_wave[index(phi)] && !is_uniform {
                let unknown = vec![Scalar::POISON; self.lane_count() * frame.plan.counts[index(phi)]];
                frame.set(phi, body.ty(phi), all & !frame.unfinished, &unknown, self.lane_count());
            }
            frame.set(phi, body.ty(phi), *lanes, scalars, self.lane_count());
            self.spend(scalars.len() / 4)?;
        }
        Ok(())
    }
}
