//! What an atomic instruction leaves in memory.

use super::alu::{Denormals, Kind, Mode, Operation, Output};
use super::bits::Bits;

#[derive(Clone, Copy)]
pub(crate) enum Atomic {
    /// Applies an ALU operation to the old value and the data, element by element.
    Combine(Operation),
    Exchange,
    CompareExchange,
    Increment,
    Decrement,
    ReverseSubtract,
    SubtractOrZero,
    SubtractIfEnough,
    MaskedOr,
    /// An LDS barrier: 29 bits of arrivals yet to come and 3 of phase, then the count that each phase starts with.
    Arrive,
}

impl Atomic {
    /// `stem` is the operation's part of a memory instruction's name; `kind` is the type of an element.
    pub fn named(stem: &str, kind: Kind) -> Option<Self> {
        let width = kind.width();
        let float = match kind {
            Kind::Float(crate::float::BF16) => "bf16".to_owned(),
            _ => format!("f{width}"),
        };
        let stem = stem.strip_suffix("_num").unwrap_or(stem);
        let name = match (stem, kind) {
            ("swap" | "wrxchg", _) => return Some(Self::Exchange),
            ("cmpswap" | "cmpst" | "cmpstore", Kind::Unsigned(_)) => return Some(Self::CompareExchange),
            ("inc", _) => return Some(Self::Increment),
            ("dec", _) => return Some(Self::Decrement),
            ("rsub", _) => return Some(Self::ReverseSubtract),
            ("csub" | "sub_clamp", _) => return Some(Self::SubtractOrZero),
            ("cond_sub", _) => return Some(Self::SubtractIfEnough),
            ("mskor", _) => return Some(Self::MaskedOr),
            ("barrier_arrive" | "async_barrier_arrive", _) => return Some(Self::Arrive),
            ("fadd" | "fmin" | "fmax", _) => format!("{}_{float}", &stem[1..]),
            ("add" | "pk_add" | "min" | "max", Kind::Float(_)) => format!("{}_{float}", stem.trim_start_matches("pk_")),
            ("smin" | "smax", _) => format!("{}_i{width}", &stem[1..]),
            ("umin" | "umax", _) => format!("{}_u{width}", &stem[1..]),
            ("min" | "max", Kind::Signed(_)) => format!("{stem}_i{width}"),
            ("add" | "sub" | "and" | "or" | "xor" | "min" | "max", _) => format!("{stem}_u{width}"),
            _ => return None,
        };
        let mut operation = Operation::named(&name, false, 10)?;
        operation.denormals = Denormals::Kept;
        Some(Self::Combine(operation))
    }

    /// The new value. `second` is the value to compare with, or the bits that `mskor` sets.
    pub fn apply(&self, width: u32, old: Bits, data: Bits, second: Bits) -> Bits {
        let one = Bits::known(1);
        match self {
            Self::Combine(operation) => {
                let context = operation.context(Mode::new(3, 3, false, true));
                let step = operation.result.width();
                (0..width).step_by(step as usize).fold(Bits::ZERO, |new, offset| {
                    let element =
                        operation.apply(&context, [old >> offset, data >> offset, Bits::ZERO], Output::default());
                    new.with_field(offset, step, element)
                })
            }
            Self::Exchange => data,
            Self::CompareExchange => old.equals(second).select(data, old),
            Self::Increment => old.is_below(data).select(old + one, Bits::ZERO),
            Self::Decrement => (old.equals(Bits::ZERO) | data.is_below(old)).select(data, old - one),
            Self::ReverseSubtract => data - old,
            Self::SubtractOrZero => old.is_below(data).select(Bits::ZERO, old - data),
            Self::SubtractIfEnough => old.is_below(data).select(old, old - data),
            Self::MaskedOr => old & !data | second,
            Self::Arrive => {
                let counted = old.with_field(0, 32, old - data);
                counted.bit(28).select(counted.with_field(0, 29, old.field(32, 16)), counted)
            }
        }
    }
}
