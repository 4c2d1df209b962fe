//! What the interpreter knows of a function, and of one activation of it.

use std::rc::Rc;

use gfxc_ir::{Block, FuncId, Type, Value};

use super::plan::Plan;
use crate::Stop;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::{Scalar, width_of};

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
    /// The lanes that made the call. A whole-wave function runs in the others too.
    pub(super) callers: u64,
    pub(super) edges: [Edge; 64],
    /// Lanes of the current call whose callee has not run yet.
    pub(super) uncalled: u64,
    pub(super) stack_top: u64,
    pub objects: Vec<u32>,
    /// Points to the arguments beyond a variadic function's parameters.
    pub variadic_arguments: Scalar,
}

pub(crate) fn index(value: Value) -> usize {
    value.as_u32() as usize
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
