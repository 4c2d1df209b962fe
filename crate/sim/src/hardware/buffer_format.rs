//! The formats of a buffer's elements, and the conversions that formatted loads and stores make.

use super::bits::{Bits, ones};
use crate::float::{F16, F32};

/// The number formats, as the hardware counts them.
const UNORM: u8 = 0;
const SNORM: u8 = 1;
const USCALED: u8 = 2;
const SSCALED: u8 = 3;
const UINT: u8 = 4;
const SINT: u8 = 5;
const FLOAT: u8 = 7;

/// An element whose components all have one size.
#[derive(Clone, Copy)]
pub(crate) struct ElementFormat {
    pub components: u32,
    /// Of each component.
    pub bytes: u32,
    number: u8,
}

impl ElementFormat {
    /// From the data format and the number format. Those whose components share bytes are not modelled.
    pub fn new((data, number): (u8, u8)) -> Option<Self> {
        let shapes = [
            (1, 1, 1),
            (2, 1, 2),
            (3, 2, 1),
            (4, 1, 4),
            (5, 2, 2),
            (10, 4, 1),
            (11, 2, 4),
            (12, 4, 2),
            (13, 3, 4),
            (14, 4, 4),
        ];
        let &(_, components, bytes) = shapes.iter().find(|shape| shape.0 == data)?;
        let exists = match number {
            UNORM..=SSCALED => bytes < 4,
            FLOAT => bytes > 1,
            other => other == UINT || other == SINT,
        };
        exists.then_some(Self { components, bytes, number })
    }

    fn is_integer(self) -> bool {
        matches!(self.number, UINT | SINT)
    }

    /// Whether a component is the same in memory as in a register of `width` bits.
    pub fn is_plain(self, width: u32) -> bool {
        8 * self.bytes == width && (self.is_integer() || self.number == FLOAT)
    }

    pub fn one(self, width: u32) -> Bits {
        Bits::known(if self.is_integer() { 1 } else { if width == 16 { F16 } else { F32 }.nearest(1.0) })
    }

    /// A component from memory, as a register of `width` bits gets it.
    pub fn widen(self, stored: Bits, width: u32) -> Bits {
        let (bits, is_signed) = (8 * self.bytes, matches!(self.number, SNORM | SSCALED | SINT));
        let extended = stored.extend(bits, is_signed);
        let integer = extended.value as i64 as f64;
        let value = match self.number {
            _ if self.is_plain(width) || self.is_integer() => return extended.low(width),
            UNORM | SNORM => (integer / ones(bits - u32::from(is_signed)) as f64).max(-1.0),
            FLOAT => if bits == 16 { F16 } else { F32 }.widen(extended.value),
            _ => integer,
        };
        Bits::wholly(if width == 16 { F16 } else { F32 }.nearest(value), extended.undefined).low(width)
    }

    /// A register of `width` bits, as memory gets it.
    pub fn narrow(self, register: Bits, width: u32) -> Bits {
        let (bits, is_signed) = (8 * self.bytes, matches!(self.number, SNORM | SSCALED | SINT));
        let (value, most) = (
            if width == 16 { F16 } else { F32 }.widen(register.low(width).value),
            ones(bits - u32::from(is_signed)) as f64,
        );
        let limited = |value: f64| libm::rint(value.clamp(if is_signed { -most } else { 0.0 }, most)) as i64 as u64;
        let stored = match self.number {
            _ if self.is_plain(width) || self.is_integer() => return register.extend(width, is_signed).low(bits),
            UNORM | SNORM => limited(value * most),
            USCALED | SSCALED => limited(value),
            _ => if bits == 16 { F16 } else { F32 }.nearest(value),
        };
        Bits::wholly(stored, register.low(width).undefined).low(bits)
    }
}
