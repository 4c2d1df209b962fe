//! Takes a wave through a function, one instruction and one block at a time.

mod call;
pub(super) mod frame;
mod order;

use gfxc_ir::{Body, Const, FuncId, Inst, Op, Value};

use super::invent::is_in_range;
use super::value::{Scalar, scalar_count, width_of};
use super::{Interpreter, Wave};
use crate::Stop;
use crate::hardware::bits::ones;
use crate::hardware::lanes::Lanes;
use frame::{Edge, Frame, index};

impl<'a> Interpreter<'a> {
    pub(crate) fn body(&self, function: FuncId) -> &'a Body {
        self.subject.module.functions[function].body.as_ref().expect("only defined functions get a frame")
    }

    pub(crate) fn lane_count(&self) -> usize {
        self.subject.target.wave_size.into()
    }

    pub(crate) fn step(&mut self, wave: &mut Wave) -> Result<(), Stop> {
        self.steps_left =
            self.steps_left.checked_sub(1).ok_or_else(|| Stop::NotModelled("the run takes too many steps".into()))?;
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
            return self.call(wave, body, inst, &body.calls[call].callee);
        }

        let active = wave.frame().active;
        let lanes = if wave.frame().plan.whole_wave[index(value)] { ones(self.lane_count() as u32) } else { active };
        let mut results = Vec::with_capacity(lanes.count_ones() as usize * wave.frame().plan.counts[index(value)]);
        match inst.op {
            Op::Target(intrinsic) => self.target_intrinsic(wave, body, inst, intrinsic.name(), lanes, &mut results)?,
            _ if self.touch_memory(wave, body, inst, &mut results)? => {}
            _ => Lanes(lanes).try_for_each(|lane| self.evaluate(wave.frame(), body, value, lane, &mut results))?,
        }
        if let Some(range) = inst.range() {
            let is_outside =
                |scalar: &&mut Scalar| scalar.known().is_some_and(|bits| !is_in_range(bits, range, width_of(inst.ty)));
            results.iter_mut().filter(is_outside).for_each(|scalar| *scalar = Scalar::POISON);
        }
        let frame = wave.frame_mut();
        frame.set(value, inst.ty, lanes, &results, self.lane_count());
        frame.next += 1;
        Ok(())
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
        let mut incoming = vec![Vec::new(); phis.len()];
        for (&phi, scalars) in phis.iter().zip(&mut incoming) {
            for lane in Lanes(frame.active) {
                let source =
                    body[phi].incoming_from(frame.edges[lane].from).expect("a verified phi lists each predecessor");
                self.materialise(frame, body, source)?;
                scalars.extend_from_slice(frame.get(source, lane));
            }
        }
        for (&phi, scalars) in phis.iter().zip(&incoming) {
            frame.set(phi, body.ty(phi), frame.active, scalars, self.lane_count());
        }
        Ok(())
    }
}
