//! What the interpreter knows of a function, and of one activation of it.

use std::rc::Rc;

use gfxc_ir::{Block, Body, Flags, FuncId, Function, Op, Type, Value};

use super::order::Order;
use crate::Stop;
use crate::hardware::alu::Mode;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::{Scalar, scalar_count, width_of};
use crate::runtime::mode_of;

/// What is worked out once for each function.
pub(crate) struct Plan {
    pub(super) order: Order,
    /// For each value, how many scalars it has.
    pub(super) counts: Vec<usize>,
    /// The values that `llvm.amdgcn.strict.wwm` needs in every lane.
    pub(super) whole_wave: Vec<bool>,
    pub uses_atomic_results: bool,
    pub mode: Mode,
    /// What the function's attributes add to each float instruction.
    pub float_flags: Flags,
}

/// Where a lane is going.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: Block,
    pub(super) to: Block,
    pub(super) turn: u64,
}

pub(crate) struct Frame {
    pub function: FuncId,
    pub plan: Rc<Plan>,
    /// For each value its scalars, lane after lane; for a constant just once.
    pub(super) values: Vec<Vec<Scalar>>,
    pub(super) block: Block,
    pub(super) next: usize,
    /// The lanes that run the current instruction, and all that have yet to return.
    pub active: u64,
    pub unfinished: u64,
    pub(super) edges: [Edge; 64],
    /// Lanes of the current call whose callee has not run yet.
    pub(super) uncalled: u64,
    pub(super) stack_top: u64,
    pub objects: Vec<u32>,
    /// Points to the arguments beyond a variadic function's parameters.
    pub variadic_arguments: Scalar,
}

pub(super) fn index(value: Value) -> usize {
    value.as_u32() as usize
}

impl Plan {
    pub(super) fn new(function: &Function, body: &Body, types: &gfxc_ir::Types) -> Self {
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
    pub(super) fn set(&mut self, value: Value, ty: Type, lanes: u64, results: &[Scalar], lane_count: usize) {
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

fn uses_atomic_results(body: &Body) -> bool {
    let is_atomic = |value: Value| {
        matches!(body[value].op, Op::AtomicRmw(..) | Op::CmpXchg(..))
            || matches!(body[value].op, Op::Target(own) if own.name().contains("atomic"))
    };
    body.insts().any(|inst| body[inst].args.iter().any(|&argument| is_atomic(argument)))
}
