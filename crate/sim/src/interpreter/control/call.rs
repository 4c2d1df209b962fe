//! Calls and returns.

use std::rc::Rc;

use gfxc_ir::{AttrFlags, Body, Callee, FuncId, Inst, Op, Type, Value};

use super::frame::{Edge, Frame, Plan};
use crate::Stop;
use crate::hardware::lanes::Lanes;
use crate::interpreter::memory::ObjectKind;
use crate::interpreter::value::{Note, Scalar, width_of};
use crate::interpreter::{Interpreter, State, Wave, not_modelled};

const DEEPEST_CALLS: usize = 200;

impl Interpreter<'_> {
    /// Starts `function` in `lanes`. `arguments` has, for each parameter, the scalars of each lane in turn.
    pub(crate) fn push_frame(
        &mut self,
        wave: &mut Wave,
        function: FuncId,
        lanes: u64,
        arguments: Vec<Vec<Scalar>>,
    ) -> Result<(), Stop> {
        let (module, callee) = (self.subject.module, &self.subject.module.functions[function]);
        let Some(body) = &callee.body else {
            return Err(not_modelled(&format!("@{}, which has no body", callee.global.name)));
        };
        if wave.frames.len() == DEEPEST_CALLS {
            return Err(not_modelled("so deep a recursion"));
        }
        if !self.plans.contains_key(&function) && body.values.values().any(|inst| is_too_wide(inst.ty, module)) {
            return Err(not_modelled("scalars of more than 128 bits"));
        }
        let plan =
            self.plans.entry(function).or_insert_with(|| Rc::new(Plan::new(callee, body, &module.types))).clone();
        let entry = body.entry();
        wave.frames.push(Frame {
            function,
            plan,
            values: vec![Vec::new(); body.values.len()],
            block: entry,
            next: 0,
            active: lanes,
            unfinished: lanes,
            edges: [Edge { from: entry, to: entry, turn: 0 }; 64],
            uncalled: 0,
            stack_top: wave.stack_top,
            objects: Vec::new(),
            variadic_arguments: Scalar::POISON,
        });
        for ((&value, param), mut scalars) in body.params.iter().zip(&callee.params).zip(arguments) {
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
        match callers.last_mut() {
            Some(caller) => {
                let body = self.body(caller.function);
                let (call, results) = (body[caller.block].insts[caller.next], Lanes(frame.active).flat_map(of_lane));
                caller.set(call, body.ty(call), frame.active, &results.copied().collect::<Vec<_>>(), self.lane_count());
            }
            None => {
                self.outcome.results.extend(Lanes(frame.active & wave.live).map(|lane| (lane, of_lane(lane).to_vec())))
            }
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
    pub(super) fn call(&mut self, wave: &mut Wave, body: &Body, inst: &Inst, callee: &Callee) -> Result<(), Stop> {
        let frame = wave.frame_mut();
        let waiting = if frame.uncalled == 0 { frame.active } else { frame.uncalled };
        let (function, arguments, lanes) = match (callee, inst.args.split_last()) {
            (Callee::Direct(function), _) => (*function, &inst.args[..], waiting),
            (Callee::Indirect, Some((&pointer, arguments))) => {
                let first = frame.scalar(pointer, waiting.trailing_zeros() as usize);
                let lanes = Lanes(waiting).filter(|&lane| frame.scalar(pointer, lane) == first);
                (self.function_at(first)?, arguments, lanes.fold(0, |mask, lane| mask | 1 << lane))
            }
            // Empty assembly with no result only stands in the optimiser's way.
            (Callee::Asm(asm), _)
                if inst.ty == Type::Void
                    && asm.text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(';')) =>
            {
                frame.next += 1;
                return Ok(());
            }
            _ => return Err(not_modelled("inline assembly")),
        };
        let target = &self.subject.module.functions[function];
        let fixed = if target.variadic { target.params.len() } else { arguments.len() };
        let same_convention = matches!(inst.op, Op::Call(call) if body.calls[call].conv == target.conv);
        let same_types = arguments
            .iter()
            .take(fixed)
            .map(|&argument| body.ty(argument))
            .eq(target.params.iter().map(|param| param.ty));
        if !(same_convention && same_types && target.ret == inst.ty) {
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

    fn function_at(&self, pointer: Scalar) -> Result<FuncId, Stop> {
        let Note::Address(object) = pointer.note else {
            return Err(not_modelled("a call to an address that is an input"));
        };
        match self.outcome.memory.objects[object as usize].kind {
            ObjectKind::Function(function) => Ok(function),
            _ => Err(Stop::Fault("a call to something that is no function".into())),
        }
    }
}

fn is_too_wide(ty: Type, module: &gfxc_ir::Module) -> bool {
    let is_wide = |leaf: Type| width_of(leaf) > 128 || leaf.element() == Type::Fp128;
    if ty.is_aggregate() { module.types.leaves(ty).iter().any(|&(leaf, _)| is_wide(leaf)) } else { is_wide(ty) }
}
