//! Conversions to and from floats of eight and four bits, which are packed several to a register.

use gfxc_isa::Target;

use super::alu::Kind;
use super::bits::Bits;
use super::real::{eight_bit_format, float8_generation};
use crate::float::{F32, FP4, Format};

#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub from: Format,
    pub to: Format,
    /// One element, or two.
    pub count: u32,
    pub is_scaled: bool,
}

impl Conversion {
    /// Reads a name such as `cvt_scalef32_pk_fp8_f32`, with `_` or `.` between its words.
    pub fn named(name: &str, target: &Target) -> Option<Self> {
        let format = |word: &str| match word {
            "fp8" | "bf8" => Some(eight_bit_format(word, float8_generation(target))),
            "fp4" => Some(FP4),
            _ => Kind::parse(word)?.format(),
        };
        let (is_scaled, count, to, from) = match name.split(['_', '.']).collect::<Vec<_>>()[..] {
            ["cvt", "scalef32", "pk", to, from] => (true, 2, to, from),
            ["cvt", "scalef32", to @ "f32", from] => (true, 1, to, from),
            ["cvt", "pk", to, from] => (false, 2, to, from),
            ["cvt", to, from] => (false, 1, to, from),
            _ => return None,
        };
        Some(Self { from: format(from)?, to: format(to)?, count, is_scaled })
            .filter(|own| own.narrow_width() <= 8 * count)
    }

    pub fn narrows(&self) -> bool {
        self.to.bits() < self.from.bits()
    }

    /// The bits of a register that the narrow elements take together.
    pub fn narrow_width(&self) -> u32 {
        self.count * self.to.bits().min(self.from.bits())
    }

    /// Only the exponent of `scale` counts: narrowing divides by that power of two, and widening multiplies.
    pub fn apply(&self, value: f64, scale: Bits, saturates: bool) -> Bits {
        let exponent = if self.is_scaled { scale.field(F32.mantissa_bits() as u32, 8) } else { Bits::known(127) };
        let power = (exponent.value as i32 - 127) * if self.narrows() { -1 } else { 1 };
        let scaled = if exponent.value == 0xff { f64::NAN } else { libm::scalbn(value, power) };
        let largest = self.to.largest();
        let limited = if saturates && scaled.is_finite() { scaled.clamp(-largest, largest) } else { scaled };
        Bits::wholly(self.to.nearest(limited), exponent.undefined).low(self.to.bits())
    }
}
