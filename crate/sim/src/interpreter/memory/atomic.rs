//! What an atomic does to memory, and when the order of several is known.

use gfxc_ir::{Flags, RmwOp, Type};

use super::Location;
use super::access::undefined;
use crate::Stop;
use crate::interpreter::arithmetic::real::Rules;
use crate::interpreter::arithmetic::reduce;
use crate::interpreter::value::{Scalar, ones, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Combine(RmwOp, &'a [Scalar]),
    Exchange { expected: Scalar, new: Scalar },
}

impl Interpreter<'_> {
    /// Returns the old value.
    pub(crate) fn atomic(
        &mut self,
        wave: &Wave,
        lane: usize,
        location: Option<Location>,
        ty: Type,
        change: Change,
        rules: Rules,
    ) -> Result<Vec<Scalar>, Stop> {
        let (width, accessor) = (width_of(ty), wave.accessor(lane, self.clock, true));
        let unknown = vec![Scalar::unknown(width); ty.lanes() as usize];
        let Some(location) = location else { return Ok(unknown) };
        let mut old = Vec::new();
        self.load(location, &accessor, ty, None, &mut old)?;
        // The hardware changes a byte by exchanging the dword around it, which must be defined for that.
        self.outcome.memory.invent(Location { key: location.key & !3, ..location }, Type::I32, None, self.inventor);

        let (new, commuting) = match change {
            Change::Combine(op, data) => {
                let commutes = !matches!(op, RmwOp::Xchg | RmwOp::Nand) && op < RmwOp::UIncWrap;
                let new: Result<_, _> =
                    old.iter().zip(data).map(|(&old, &data)| combine(op, rules, width, old, data)).collect();
                (new?, commutes.then_some(op))
            }
            Change::Exchange { expected, new } => {
                match old[0].decide("an exchanged value")? == expected.decide("an expected value")? {
                    true => (vec![new], None),
                    false => (old.clone(), None),
                }
            }
        };
        // Lanes on different sides of a branch reach their atomics in whichever order the compiler lays them out.
        let (own_wave, lanes) = (wave.accessor.thread, wave.frame().active);
        let earlier = self.last_atomics.get(&location.key).copied().filter(|&(other_wave, ..)| other_wave == own_wave);
        let unordered = earlier.filter(|&(_, other_lanes, _)| other_lanes & lanes == 0);
        if unordered.is_some_and(|(_, _, op)| op.is_none() || op != commuting || wave.frame().plan.uses_atomic_results)
        {
            return Err(not_modelled("the order of atomics on different sides of a branch"));
        }
        self.last_atomics.insert(location.key, (own_wave, lanes, commuting));
        self.store(location, &accessor, ty, &new)?;
        Ok(old)
    }
}

fn combine(op: RmwOp, rules: Rules, width: u32, old: Scalar, data: Scalar) -> Result<Scalar, Stop> {
    let bits = match (op, old.known().zip(data.known())) {
        (RmwOp::Xchg, _) => return Ok(data),
        (RmwOp::Nand, Some((old, data))) => !(old & data),
        (RmwOp::UIncWrap, Some((old, data))) if old >= data => 0,
        (RmwOp::UIncWrap, Some((old, _))) => old + 1,
        (RmwOp::UDecWrap, Some((old, data))) if old == 0 || old > data => data,
        (RmwOp::UDecWrap, Some((old, _))) => old - 1,
        (RmwOp::USubCond, Some((old, data))) => old.checked_sub(data).unwrap_or(old),
        (RmwOp::USubSat, Some((old, data))) => old.saturating_sub(data),
        // A loop of exchanges could not tell whether it had succeeded.
        _ if old.undefined | data.undefined != 0 => return Err(undefined("an atomic's operand is undefined")),
        // A wave may sum its lanes' values before it touches memory.
        (RmwOp::FAdd | RmwOp::FSub, _) => {
            return reduce(op.name(), Rules { flags: Flags::REASSOC | Flags::NSZ, ..rules }, width, old, data);
        }
        _ => return reduce(op.name(), rules, width, old, data),
    };
    Ok(Scalar::exact(bits & ones(width)))
}
