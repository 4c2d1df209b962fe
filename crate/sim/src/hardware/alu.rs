//! One lane's arithmetic, found from an instruction's name.
//!
//! A name is a stem and up to two types: `mad_u32_u24` is `mad` with a `u32` result and `u24` sources. A third source
//! has the result's type. Scalar, vector and packed instructions share their stems.

use super::bits::{Bits, ones};
use super::{integer, real};
use crate::float::{BF16, F16, F32, F64, Format, Rounding};

/// The fields of the MODE register that change arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const F16_SATURATES: u32 = 1 << 23;
    /// Where gfx12.5 keeps the high bits of VGPR numbers.
    pub const VGPR_MSBS: u32 = 12;

    /// As `s_set_vgpr_msb` gives them. MODE has the destination's first rather than last.
    pub fn vgpr_msbs(self) -> u8 {
        ((self.0 >> Self::VGPR_MSBS) as u8).rotate_right(2)
    }

    pub fn with_vgpr_msbs(self, msbs: u8) -> Self {
        Self(self.0 & !(0xff << Self::VGPR_MSBS) | u32::from(msbs.rotate_left(2)) << Self::VGPR_MSBS)
    }

    /// Round to nearest, with the given two-bit denormal fields.
    pub fn new(denormals_f32: u32, denormals_other: u32, ieee: bool, dx10_clamp: bool) -> Self {
        Self(denormals_f32 << 4 | denormals_other << 6 | u32::from(dx10_clamp) << 8 | u32::from(ieee) << 9)
    }

    /// `bfloat` arithmetic is done in `f32`.
    fn field(self, offset: u32, format: Format) -> u32 {
        self.0 >> (offset + if format == F32 || format == BF16 { 0 } else { 2 }) & 3
    }

    pub fn rounding(self, format: Format) -> Rounding {
        Rounding::from_field(self.field(0, format))
    }

    pub fn flushes_inputs(self, format: Format) -> bool {
        self.field(4, format) & 1 == 0
    }

    pub fn flushes_results(self, format: Format) -> bool {
        self.field(4, format) & 2 == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unsigned(u32),
    Signed(u32),
    Float(Format),
}

impl Kind {
    pub fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "f16" => Self::Float(F16),
            "bf16" => Self::Float(BF16),
            "f32" => Self::Float(F32),
            "f64" => Self::Float(F64),
            _ => match word.split_at_checked(1)? {
                ("b" | "u", width) => Self::Unsigned(width.parse().ok()?),
                ("i", width) => Self::Signed(width.parse().ok()?),
                _ => return None,
            },
        })
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Unsigned(width) | Self::Signed(width) => width,
            Self::Float(format) => format.bits(),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// The least and the greatest integer of this kind.
    pub fn range(self) -> (i64, i64) {
        let greatest = ones(self.width().min(63 + u32::from(self.is_signed())) - u32::from(self.is_signed())) as i64;
        (if self.is_signed() { !greatest } else { 0 }, greatest)
    }
}

/// What an operation knows besides its operands.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    /// The width and signedness of the type that the name gives the sources.
    pub width: u32,
    pub signed: bool,
    pub format: Format,
    pub mode: Mode,
    /// The lane's bit of VCC, or the truth table of `bitop3`.
    pub extra: u32,
}

/// Integer sources arrive extended to 64 bits.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// Follows each undefined bit.
    Tracked(fn(&Context, Bits, Bits, Bits) -> Bits),
    /// One undefined bit spoils the whole result.
    Whole(fn(&Context, u64, u64, u64) -> u64),
    /// On the sources' values. The result is rounded, or cut to an integer, afterwards.
    Real(fn(&Context, f64, f64, f64) -> f64),
    /// Converts each of two sources into one half of the result.
    Halves(fn(&Context, u64) -> u64),
    /// The same for halves that are floats, which can be clamped.
    FloatHalves(Format, fn(&Context, u64) -> u64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denormals {
    ByMode,
    Flushed,
    Kept,
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub sources: [Kind; 3],
    pub result: Kind,
    pub function: Function,
    pub denormals: Denormals,
    named: Kind,
}

/// The modifiers that act on a result.
#[derive(Clone, Copy, Default)]
pub(crate) struct Output {
    pub clamp: bool,
    /// The `omod` field: 1 doubles, 2 quadruples, 3 halves.
    pub scale: u8,
}

/// Splits the types off the end of a name.
pub(crate) fn split_types(name: &str) -> Option<(&str, Kind, Kind)> {
    let (rest, last) = name.rsplit_once('_')?;
    let source = Kind::parse(last)?;
    match rest.rsplit_once('_').and_then(|(stem, word)| Some((stem, Kind::parse(word)?))) {
        Some((stem, result)) => Some((stem, result, source)),
        None => Some((rest, source, source)),
    }
}

impl Operation {
    pub fn new(result: Kind, source: Kind, function: Function) -> Self {
        Self { sources: [source, source, result], result, function, denormals: Denormals::ByMode, named: source }
    }

    pub fn with_sources(self, sources: [Kind; 3]) -> Self {
        Self { sources, ..self }
    }

    /// The operation of the instruction `name`, without its `v_`, `s_` or `v_pk_`. `generation` is 6 to 12.
    pub fn named(name: &str, scalar: bool, generation: u32) -> Option<Self> {
        if let Some(operation) = real::irregular(name) {
            return Some(operation);
        }
        let (stem, result, source) = split_types(name)?;
        match (result, source) {
            (Kind::Float(_), _) | (_, Kind::Float(_)) => real::operation(stem, result, source, generation),
            _ => integer::operation(stem, result, source, scalar),
        }
    }

    pub fn context(&self, mode: Mode) -> Context {
        let format = self.named.format().unwrap_or(F32);
        Context { width: self.named.width(), signed: self.named.is_signed(), format, mode, extra: 0 }
    }

    /// The result, not yet cut to its width: bit 32 of a 32-bit sum is the carry.
    #[inline]
    pub fn apply(&self, context: &Context, sources: [Bits; 3], output: Output) -> Bits {
        let extend = |index: usize| sources[index].extend(self.sources[index].width(), self.sources[index].is_signed());
        let (a, b, c) = (extend(0), extend(1), extend(2));
        let undefined = a.undefined | b.undefined | c.undefined;
        let result = match self.function {
            Function::Tracked(function) => function(context, a, b, c),
            Function::Whole(function) => Bits::wholly(function(context, a.value, b.value, c.value), undefined),
            Function::Halves(function) => {
                let half = |source: Bits| Bits::wholly(function(context, source.value), source.undefined).low(16);
                return half(a) | half(b) << 16;
            }
            Function::FloatHalves(format, function) => {
                let one = Self { result: Kind::Float(format), function: Function::Halves(function), ..*self };
                let both = one.apply(context, sources, output);
                let half = |offset| one.saturate(context.mode, both.field(offset, 16));
                return if output.clamp { half(0) | half(16) << 16 } else { both };
            }
            Function::Real(function) => {
                let value = |index: usize, bits: Bits| self.source_value(context.mode, self.sources[index], bits.value);
                let result = function(context, value(0, a), value(1, b), value(2, c));
                return Bits::wholly(self.encode(context.mode, result, output), undefined);
            }
        };
        if output.clamp { self.saturate(context.mode, result) } else { result }
    }

    fn saturate(&self, mode: Mode, result: Bits) -> Bits {
        let value = match self.result {
            Kind::Float(format) => self.encode(mode, format.widen(result.value), Output { clamp: true, scale: 0 }),
            Kind::Unsigned(_) | Kind::Signed(_) => {
                let (least, greatest) = self.result.range();
                (result.value as i64).clamp(least, greatest) as u64
            }
        };
        Bits::wholly(value, result.undefined)
    }

    fn flushes(&self, by_mode: bool) -> bool {
        self.denormals == Denormals::Flushed || (self.denormals == Denormals::ByMode && by_mode)
    }

    #[inline]
    fn source_value(&self, mode: Mode, kind: Kind, bits: u64) -> f64 {
        match kind {
            Kind::Float(format) if self.flushes(mode.flushes_inputs(format)) => format.widen(format.flush(bits)),
            Kind::Float(format) => format.widen(bits),
            _ => bits as i64 as f64,
        }
    }

    #[inline]
    fn encode(&self, mode: Mode, mut value: f64, output: Output) -> u64 {
        let Kind::Float(format) = self.result else {
            let (least, greatest) = self.result.range();
            return (value as i64).clamp(least, greatest) as u64;
        };
        let flushes = self.flushes(mode.flushes_results(format));
        // The hardware ignores `omod` where denormals or signalling NaNs must be kept.
        if output.scale != 0 && mode.flushes_results(format) && mode.0 & Mode::IEEE == 0 {
            value = value * [1.0, 2.0, 4.0, 0.5][usize::from(output.scale)] + 0.0;
        }
        if output.clamp && (!value.is_nan() || mode.0 & Mode::DX10_CLAMP != 0) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        if mode.0 & Mode::F16_SATURATES != 0 && format == F16 && value.is_finite() {
            value = value.clamp(-F16.largest(), F16.largest());
        }
        let bits = format.round(value, mode.rounding(format));
        if flushes { format.flush(bits) } else { bits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result_of(name: &str, sources: [u64; 3], clamp: bool) -> u64 {
        let operation = Operation::named(name, false, 10).unwrap();
        let context = operation.context(Mode::new(3, 3, true, true));
        let result = operation.apply(&context, sources.map(Bits::known), Output { clamp, scale: 0 });
        result.low(operation.result.width()).value
    }

    #[test]
    fn names_give_the_types() {
        assert_eq!(result_of("mad_i32_i24", [0x12ff_ffff, 3, 10], false), 7);
        assert_eq!(result_of("mul_hi_u32_u24", [0xff_ffff, 0xff_ffff, 0], false), 0xffff);
        assert_eq!(result_of("cvt_i32_f32", [0xcf80_0000, 0, 0], false), 0x8000_0000);
        assert_eq!(result_of("perm_b32", [0x8877_6655, 0x4433_2211, 0x0c0b_0400], false), 0x00ff_5511);
    }

    #[test]
    fn clamp_saturates() {
        assert_eq!(result_of("sub_nc_u16", [1, 2, 0], true), 0);
        assert_eq!(result_of("add_nc_i32", [0x7fff_ffff, 5, 0], true), 0x7fff_ffff);
        assert_eq!(result_of("add_f16", [0x3c00, 0x3c00, 0], true), 0x3c00);
    }
}
