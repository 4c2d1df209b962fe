//! Conversions to and from floats of eight, six and four bits, which are packed several to a register.

use gfxc_isa::{Features, Target};

use super::alu::Kind;
use super::bits::Bits;
use super::real::{eight_bit_format, float8_generation};
use crate::float::{BF6, E5M3, F32, FP4, FP6, FP8, Format};

#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub from: Format,
    pub to: Format,
    /// How many elements. More than two fill whole registers.
    pub count: u32,
    pub is_scaled: bool,
    /// The scale is a byte that `scale_sel` picks, perhaps from another lane, rather than an `f32`.
    pub has_byte_scale: bool,
}

impl Conversion {
    /// Reads a name such as `cvt_scalef32_pk_fp8_f32`, with `_` or `.` between its words.
    pub fn named(name: &str, target: &Target) -> Option<Self> {
        let format = |word: &str| match word {
            "fp8" | "bf8" => Some(eight_bit_format(word, float8_generation(target))),
            "fp4" => Some(FP4),
            "fp6" => Some(FP6),
            "bf6" => Some(BF6),
            _ => Kind::parse(word)?.format(),
        };
        if let Some(plain) = name.strip_suffix(".e5m3") {
            return Some(Self::named(plain, target)?.of_scales(target));
        }
        let (is_scaled, count, to, from) = match name.split(['_', '.']).collect::<Vec<_>>()[..] {
            ["cvt", "scalef32", "pk", to, from] => (true, 2, to, from),
            ["cvt", "scalef32" | "scale", "pk8", to, from] => (true, 8, to, from),
            ["cvt", "scalef32" | "scale", "pk16", to, from] => (true, 16, to, from),
            ["cvt", "scalef32", to @ "f32", from] => (true, 1, to, from),
            ["cvt", "pk", to, from] => (false, 2, to, from),
            ["cvt", to, from] => (false, 1, to, from),
            _ => return None,
        };
        let has_byte_scale = is_scaled && !name.contains("scalef32");
        Some(Self { from: format(from)?, to: format(to)?, count, is_scaled, has_byte_scale })
            .filter(|own| own.narrow_width() <= 8 * count)
    }

    /// With `clamp`, gfx12.5 takes E5M3 in place of E4M3.
    pub fn of_scales(self, target: &Target) -> Self {
        let swap = |format| if format == FP8 && target.has(Features::FP8_E5M3) { E5M3 } else { format };
        Self { from: swap(self.from), to: swap(self.to), ..self }
    }

    /// The bits of an element before and after.
    pub fn widths(&self) -> (u32, u32) {
        [self.from, self.to].map(|format| if format == E5M3 { 8 } else { format.bits() }).into()
    }

    /// A lane's byte scale, as an `f32`. Public sources disagree on which byte of which half of the wave `scale_sel`
    /// picks, so it is defined only where all that they allow are alike. `scales` gives a lane's register of them.
    pub fn byte_scale(lane: usize, scales: impl Fn(usize) -> Bits) -> Bits {
        let candidates =
            [lane, lane ^ 16].map(scales).into_iter().flat_map(|bytes| [0, 8, 16, 24].map(|at| bytes.field(at, 8)));
        candidates.reduce(|a, b| Bits::UNDEFINED.select(a, b)).unwrap_or_default() << F32.mantissa_bits() as u32
    }

    pub fn narrows(&self) -> bool {
        self.to.bits() < self.from.bits()
    }

    /// The bits of a register that the narrow elements take together.
    pub fn narrow_width(&self) -> u32 {
        self.count * self.widths().0.min(self.widths().1)
    }

    /// Only the exponent of `scale` counts: narrowing divides by that power of two, and widening multiplies.
    pub fn apply(&self, value: f64, scale: Bits, saturates: bool) -> Bits {
        let exponent = if self.is_scaled { scale.field(F32.mantissa_bits() as u32, 8) } else { Bits::known(127) };
        let power = (exponent.value as i32 - 127) * if self.narrows() { -1 } else { 1 };
        let scaled = if exponent.value == 0xff { f64::NAN } else { libm::scalbn(value, power) };
        let largest = self.to.largest();
        let limited = if saturates && scaled.is_finite() { scaled.clamp(-largest, largest) } else { scaled };
        // No source says what becomes of a sign that the format cannot hold.
        let is_unclear = self.to == E5M3 && limited < 0.0;
        Bits::wholly(self.to.nearest(limited), exponent.undefined | u64::from(is_unclear)).low(self.widths().1)
    }
}
