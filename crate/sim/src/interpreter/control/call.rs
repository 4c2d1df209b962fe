//! Calls and returns.

use std::rc::Rc;

use gfxc_ir::{AttrFlags, Body, CallConv, CallSite, Callee, FuncId, Op, Param, Tail, Type, Value};

use super::frame::{Edge, Frame};
use super::plan::Plan;
use crate::Stop;
use crate::hardware::bits::ones;
use crate::hardware::lanes::Lanes;
use crate::interpreter::memory::ObjectKind;
use crate::interpreter::value::{Note, Scalar, width_of};
use crate::interpreter::{Interpreter, State, Wave, not_modelled};
use crate::layout;

const DEEPEST_CALLS: usize = 200;

impl Interpreter<'_> {
    /// Starts `function` for `callers`. `arguments` has, for each parameter, the scalars of each lane in turn.
    pub(crate) fn push_frame(
        &mut self,
        wave: &mut Wave,
        function: FuncId,
        callers: u64,
        arguments: Vec<Vec<Scalar>>,
    ) -> Result<(), Stop> {
        let (module, callee) = (self.subject.module, &self.subject.module.functions[function]);
        let Some(body) = &callee.body else {
            return Err(not_modelled(&format!("@{}, which has no body", callee.global.name)));
        };
        if wave.frames.len() == DEEPEST_CALLS {
            return Err(not_modelled("so deep a recursion"));
        }
        if !self.subject.plans.borrow().contains_key(&function)
            && body.values.values().any(|inst| is_too_wide(inst.ty, module))
        {
            return Err(not_modelled("scalars of more than 128 bits"));
        }
        let subject = self.body(self.subject.function);
        let plan = self
            .subject
            .plans
            .borrow_mut()
            .entry(function)
            .or_insert_with(|| Rc::new(Plan::new(callee, body, subject, &module.types)))
            .clone();
        let (entry, is_whole_wave) = (body.entry(), callee.conv == CallConv::GfxWholeWave);
        let lanes = if is_whole_wave { ones(self.lane_count() as u32) } else { callers };
        wave.frames.push(Frame {
            function,
            plan,
            values: vec![Vec::new(); body.values.len()],
            block: entry,
            next: 0,
            active: lanes,
            unfinished: lanes,
            callers,
            edges: [Edge { from: entry, to: entry, turn: 0 }; 64],
            uncalled: 0,
            stack_top: wave.stack_top,
            objects: Vec::new(),
            variadic_arguments: Scalar::POISON,
        });
        for ((&value, param), mut scalars) in body.params.iter().zip(&callee.params).zip(arguments) {
            if is_whole_wave {
                scalars = in_all_lanes(&scalars, param, value == body.params[0], callers, lanes)?;
            }
            if let Some(ty) = param.attrs.byval.filter(|_| !callee.conv.is_entry()) {
                scalars = self.copy_to_stack(wave, ty, &scalars)?;
            }
            wave.frame_mut().set(value, param.ty, lanes, &scalars, self.lane_count());
        }
        Ok(())
    }

    pub(super) fn give_results(&mut self, wave: &mut Wave, result: Option<Value>) {
        let (frame, callers) = wave.frames.split_last_mut().expect("a running wave has a frame");
        let of_lane = |lane| result.map_or(&[][..], |result| frame.get(result, lane));
        let lanes = frame.active & frame.callers;
        match callers.last_mut() {
            Some(caller) => {
                let body = self.body(caller.function);
                let (call, results) = (body[caller.block].insts[caller.next], Lanes(lanes).flat_map(of_lane));
                caller.set(call, body.ty(call), lanes, &results.copied().collect::<Vec<_>>(), self.lane_count());
            }
            None => self.outcome.results.extend(Lanes(lanes & wave.live).map(|lane| (lane, of_lane(lane).to_vec()))),
        }
    }

    pub(super) fn pop_frame(&mut self, wave: &mut Wave) {
        let Some(frame) = wave.frames.pop() else { return };
        wave.stack_top = frame.stack_top;
        frame.objects.iter().for_each(|&object| self.outcome.memory.objects[object as usize].kind = ObjectKind::Freed);
        match wave.frames.last_mut() {
            Some(caller) if caller.uncalled == 0 => caller.next += 1,
            Some(_) => {}
            None => wave.state = State::Finished,
        }
    }

    /// Calls the first waiting lane's callee, in all lanes that share it.
    pub(super) fn call(&mut self, wave: &mut Wave, body: &Body, value: Value, site: &CallSite) -> Result<(), Stop> {
        let (frame, inst) = (wave.frame(), &body[value]);
        let mut waiting = if frame.uncalled == 0 { frame.active } else { frame.uncalled };
        // A whole-wave function that ends in a tail call turns the other lanes off first.
        let next = &body[body[frame.block].insts[frame.next + 1]];
        let ends_here = next.op == Op::Ret && next.args.iter().all(|&result| result == value);
        let is_tail = matches!(site.tail, Tail::Tail | Tail::MustTail) && matches!(site.callee, Callee::Direct(_));
        let is_whole_wave = self.subject.module.functions[frame.function].conv == CallConv::GfxWholeWave;
        if is_whole_wave && is_tail && ends_here && site.conv == CallConv::Gfx && waiting & frame.callers != 0 {
            waiting &= frame.callers;
        }
        let (pointer, arguments, lanes) = match (&site.callee, inst.args.split_last()) {
            (Callee::Direct(function), _) => {
                (self.address_of(gfxc_ir::Symbol::Function(*function))?, &inst.args[..], waiting)
            }
            (Callee::Indirect, Some((&pointer, arguments))) => {
                let first = frame.scalar(pointer, waiting.trailing_zeros() as usize);
                let lanes = Lanes(waiting).filter(|&lane| frame.scalar(pointer, lane) == first);
                (first, arguments, lanes.fold(0, |mask, lane| mask | 1 << lane))
            }
            (Callee::Asm(asm), _) => {
                let results = self.inline_assembly(frame, body, inst, asm)?;
                self.finish_call(wave.frame_mut(), body, value, waiting, &results);
                return Ok(());
            }
            (Callee::Indirect, None) => return Err(not_modelled("this call")),
        };
        let (function, module) = (self.function_at(pointer)?, self.subject.module);
        let Some(function) = function.filter(|&function| module.functions[function].body.is_some()) else {
            let declared = function.map(|function| &module.functions[function]);
            if declared.is_some_and(|declared| {
                declared.conv != site.conv
                    || site.callee == Callee::Indirect && declared.params.len() != arguments.len()
            }) {
                return Err(Stop::Fault("a call does not match its callee".into()));
            }
            let results =
                self.call_foreign(wave, (body, inst, site), (pointer.bits as u64, declared), arguments, lanes)?;
            wave.frame_mut().uncalled = waiting & !lanes;
            self.finish_call(wave.frame_mut(), body, value, lanes, &results);
            return Ok(());
        };
        let (frame, target) = (wave.frame_mut(), &module.functions[function]);
        let fixed = if target.variadic { target.params.len() } else { arguments.len() };

        let same_types = arguments
            .iter()
            .take(fixed)
            .map(|&argument| body.ty(argument))
            .eq(target.params.iter().map(|param| param.ty));
        if !(site.conv == target.conv && same_types && target.ret == inst.ty) {
            return Err(Stop::Fault("a call does not match its callee".into()));
        }
        for (&argument, _) in
            arguments.iter().zip(&target.params).filter(|(_, param)| param.attrs.has(AttrFlags::INREG))
        {
            if Lanes(lanes)
                .any(|lane| frame.get(argument, lane) != frame.get(argument, lanes.trailing_zeros() as usize))
            {
                return Err(Stop::Fault("an `inreg` argument is not uniform".into()));
            }
        }
        frame.uncalled = waiting & !lanes;
        let scalars = arguments
            .iter()
            .map(|&argument| Lanes(lanes).flat_map(|lane| frame.get(argument, lane)).copied().collect());
        let mut scalars: Vec<Vec<Scalar>> = scalars.collect();
        let further = scalars.split_off(fixed);
        self.push_frame(wave, function, lanes, scalars)?;
        if target.variadic {
            let types: Vec<_> = arguments[fixed..].iter().map(|&argument| body.ty(argument)).collect();
            wave.frame_mut().variadic_arguments = self.pack_variadic_arguments(wave, &types, &further)?;
        }
        Ok(())
    }

    fn finish_call(&self, frame: &mut Frame, body: &Body, call: Value, lanes: u64, results: &[Scalar]) {
        frame.set(call, body.ty(call), lanes, results, self.lane_count());
        frame.next += usize::from(frame.uncalled == 0);
    }

    /// `None` for a pointer that is an input.
    pub(super) fn function_at(&self, pointer: Scalar) -> Result<Option<FuncId>, Stop> {
        let is_elsewhere =
            |address| address > 0 && address != layout::CALLER && self.subject.program.code_at(address).is_none();
        match pointer.note {
            Note::Address(object) => match self.outcome.memory.objects[object as usize].kind {
                ObjectKind::Function(function) => Ok(Some(function)),
                _ => Err(Stop::Fault("a call to something that is no function".into())),
            },
            _ if is_elsewhere(pointer.decide("a callee")? as u64) => Ok(None),
            _ => Err(Stop::Fault("a call to something that is no function".into())),
        }
    }
}

/// A whole-wave function's argument, from what its callers passed. Its first tells which lanes those are.
fn in_all_lanes(passed: &[Scalar], param: &Param, is_first: bool, callers: u64, all: u64) -> Result<Vec<Scalar>, Stop> {
    if param.attrs.byval.is_some() {
        return Err(not_modelled("a `byval` argument of a whole-wave function"));
    }
    let count = passed.len() / callers.count_ones().max(1) as usize;
    let mut own = passed.chunks(count.max(1));
    let of_lane = |lane: usize| match callers >> lane & 1 {
        called if is_first => vec![Scalar::exact(called.into())],
        1 => own.next().unwrap_or_default().to_vec(),
        _ if param.attrs.has(AttrFlags::INREG) => passed[..count].to_vec(),
        _ => vec![Scalar::POISON; count],
    };
    Ok(Lanes(all).flat_map(of_lane).collect())
}

fn is_too_wide(ty: Type, module: &gfxc_ir::Module) -> bool {
    let is_wide = |leaf: Type| width_of(leaf) > 128 || leaf.element() == Type::Fp128;
    if ty.is_aggregate() { module.types.leaves(ty).iter().any(|&(leaf, _)| is_wide(leaf)) } else { is_wide(ty) }
}
