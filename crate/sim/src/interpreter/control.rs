//! Frames, branches and calls.

use std::rc::Rc;

use gfxc_ir::{AttrFlags, Block, Body, Callee, Const, Flags, FuncId, Function, Inst, Op, Type, Value};

use super::invent::is_in_range;
use super::memory::ObjectKind;
use super::order::Order;
use super::value::{Note, Scalar, scalar_count, width_of};
use super::{Interpreter, State, Wave, not_modelled};
use crate::Stop;
use crate::hardware::alu::Mode;
use crate::hardware::bits::ones;
use crate::hardware::lanes::Lanes;
use crate::runtime::mode_of;

const DEEPEST_CALLS: usize = 200;

/// What is worked out once for each function.
pub(super) struct Plan {
    order: Order,
    /// For each value, how many scalars it has.
    counts: Vec<usize>,
    /// The values that `llvm.amdgcn.strict.wwm` needs in every lane.
    whole_wave: Vec<bool>,
    pub uses_atomic_results: bool,
    pub mode: Mode,
    /// What the function's attributes add to each float instruction.
    pub float_flags: Flags,
}

/// Where a lane is going.
#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    to: Block,
    turn: u64,
}

pub(super) struct Frame {
    pub function: FuncId,
    pub plan: Rc<Plan>,
    /// For each value its scalars, lane after lane; for a constant just once.
    values: Vec<Vec<Scalar>>,
    block: Block,
    next: usize,
    /// The lanes that run the current instruction, and all that have yet to return.
    pub active: u64,
    pub unfinished: u64,
    edges: [Edge; 64],
    /// Lanes of the current call whose callee has not run yet.
    uncalled: u64,
    stack_top: u64,
    pub objects: Vec<u32>,
    /// Points to the arguments beyond a variadic function's parameters.
    pub variadic_arguments: Scalar,
}

fn index(value: Value) -> usize {
    value.as_u32() as usize
}

impl Plan {
    fn new(function: &Function, body: &Body, types: &gfxc_ir::Types) -> Self {
        let counts = body.values.values().map(|inst| scalar_count(types, inst.ty)).collect();
        let mut whole_wave = vec![false; body.values.len()];
        let is_named =
            |value: Value, names: &[&str]| matches!(body[value].op, Op::Target(own) if names.contains(&own.name()));
        let mut pending: Vec<Value> = body
            .insts()
            .filter(|&inst| is_named(inst, &["wwm", "strict.wwm"]))
            .map(|inst| body[inst].args[0])
            .collect();
        while let Some(value) = pending.pop() {
            let has_no_effect = !matches!(body[value].op, Op::Phi | Op::Call(_) | Op::Alloca { .. })
                && body[value].op.access().is_none();
            if has_no_effect
                && !std::mem::replace(&mut whole_wave[index(value)], true)
                && !is_named(value, &["set.inactive"])
            {
                pending.extend(&body[value].args);
            }
        }
        let relaxations = [
            ("unsafe-fp-math", Flags::FAST - Flags::NNAN - Flags::NINF),
            ("no-nans-fp-math", Flags::NNAN),
            ("no-infs-fp-math", Flags::NINF),
            ("no-signed-zeros-fp-math", Flags::NSZ),
        ];
        let granted = relaxations.into_iter().filter(|(name, _)| function.attrs.string(name) == Some("true"));
        Self {
            order: Order::new(body),
            counts,
            whole_wave,
            uses_atomic_results: uses_atomic_results(body),
            mode: mode_of(function),
            float_flags: granted.map(|row| row.1).collect(),
        }
    }
}

impl Frame {
    pub fn get(&self, value: Value, lane: usize) -> &[Scalar] {
        let (scalars, count) = (&self.values[index(value)], self.plan.counts[index(value)]);
        if scalars.len() == count { scalars } else { &scalars[lane * count..][..count] }
    }

    pub fn scalar(&self, value: Value, lane: usize) -> Scalar {
        self.get(value, lane)[0]
    }

    /// An operand that is the same in all active lanes.
    pub fn uniform(&self, value: Value) -> Result<u128, Stop> {
        let first = self.scalar(value, self.active.trailing_zeros() as usize);
        match Lanes(self.active).all(|lane| self.scalar(value, lane) == first) {
            true => first.decide("an operand"),
            false => Err(Stop::Fault("an operand that must be uniform is not".into())),
        }
    }

    /// Gives `value` the scalars in `results`, which lists those of each of `lanes` in turn.
    fn set(&mut self, value: Value, ty: Type, lanes: u64, results: &[Scalar], lane_count: usize) {
        let (scalars, count) = (&mut self.values[index(value)], self.plan.counts[index(value)]);
        if scalars.is_empty() {
            scalars.resize(
                count * lane_count,
                if ty.is_aggregate() { Scalar::POISON } else { Scalar::unknown(width_of(ty)) },
            );
        }
        for (lane, result) in Lanes(lanes).zip(results.chunks(count.max(1))) {
            scalars[lane * count..][..count].copy_from_slice(result);
        }
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn body(&self, function: FuncId) -> &'a Body {
        self.subject.module.functions[function].body.as_ref().expect("only defined functions get a frame")
    }

    pub(super) fn lane_count(&self) -> usize {
        self.subject.target.wave_size.into()
    }

    /// Starts `function` in `lanes`. `arguments` has, for each parameter, the scalars of each lane in turn.
    pub(super) fn push_frame(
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

    pub(super) fn step(&mut self, wave: &mut Wave) -> Result<(), Stop> {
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

    fn give_results(&mut self, wave: &mut Wave, result: Option<Value>) {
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

    fn pop_frame(&mut self, wave: &mut Wave) {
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
    fn call(&mut self, wave: &mut Wave, body: &Body, inst: &Inst, callee: &Callee) -> Result<(), Stop> {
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

fn uses_atomic_results(body: &Body) -> bool {
    let is_atomic = |value: Value| {
        matches!(body[value].op, Op::AtomicRmw(..) | Op::CmpXchg(..))
            || matches!(body[value].op, Op::Target(own) if own.name().contains("atomic"))
    };
    body.insts().any(|inst| body[inst].args.iter().any(|&argument| is_atomic(argument)))
}
