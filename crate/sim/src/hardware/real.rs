//! Floating-point operations and conversions, by stem.
//!
//! The hardware's approximations (reciprocals, roots, logarithms, sines) are given here correctly rounded.

use std::f64::consts::TAU;

use gfxc_isa::{Features, Target};

use super::alu::Function::{FloatHalves, Halves, Real, Tracked, Whole};
use super::alu::Kind::{Float, Signed, Unsigned};
use super::alu::{Context, Denormals, Function, Kind, Mode, Operation};
use super::integer;
use crate::float::{
    BF8, BF8_FNUZ, BF16, F16, F32, F64, FP8, FP8_FNUZ, Format, Rounding, fused_multiply_add, is_signalling, quieted,
    scaled_multiply_add,
};

const U32: Kind = Unsigned(32);

pub(super) fn operation(stem: &str, result: Kind, source: Kind, generation: u32) -> Option<Operation> {
    let predicate = ["cmp_", "cmpx_", "cmps_", "cmpsx_"].iter().find_map(|prefix| stem.strip_prefix(prefix));
    if predicate == Some("class") {
        let function = Whole(|context, a, mask, _| (u64::from(context.format.class(a)) & mask != 0).into());
        return Some(Operation::new(Unsigned(1), source, function).with_sources([source, Unsigned(10), U32]));
    }
    if let Some(predicate) = predicate {
        return Some(Operation::new(Unsigned(1), source, comparison(predicate)?));
    }
    if let Some(function) = packing(stem, result) {
        return Some(Operation::new(U32, source, function));
    }
    let (function, denormals) = if let Some(function) = exact(stem) {
        (function, Denormals::ByMode)
    } else if let Some(function) = unfused(stem) {
        (function, Denormals::Flushed)
    } else if let Some(function) = choosing(stem) {
        (function, if generation < 9 { Denormals::Kept } else { Denormals::ByMode })
    } else {
        (approximate(stem)?, if source == Float(F32) { Denormals::Flushed } else { Denormals::ByMode })
    };
    let mut operation = Operation::new(result, source, function);
    operation.denormals = if stem == "div_fmas" { Denormals::Kept } else { denormals };
    if stem == "ldexp" {
        operation.sources[1] = Signed(source.width().min(32));
    }
    Some(operation)
}

/// Operations whose names do not follow the grammar.
pub(super) fn irregular(name: &str) -> Option<Operation> {
    let to_f32 = |source, function| Operation::new(Float(F32), source, function);
    Some(match name {
        "cvt_f32_ubyte0" => to_f32(Unsigned(8), Real(|_, a, _, _| a)),
        "cvt_off_f32_i4" => to_f32(Signed(4), Real(|_, a, _, _| a / 16.0)),
        "cvt_pk_u8_f32" => {
            let function = Whole(|_, a, byte, old| {
                let shift = 8 * (byte & 3);
                old & !(0xff << shift) | u64::from(libm::rint(F32.widen(a)) as u8) << shift
            });
            Operation::new(U32, Float(F32), function).with_sources([Float(F32), U32, U32])
        }
        "dot2_f32_f16" | "dot2c_f32_f16" | "dot2acc_f32_f16" => dot(F32, F16),
        "dot2_f32_bf16" | "dot2c_f32_bf16" => dot(F32, BF16),
        "dot2_f16_f16" => dot(F16, F16),
        "dot2_bf16_bf16" => dot(BF16, BF16),
        "dot4_i32_iu8" => integer::mixed_dot(8),
        "dot8_i32_iu4" => integer::mixed_dot(4),
        _ => return None,
    })
}

/// The generation whose eight-bit floats the processor has: gfx950 has those of gfx12.
pub(crate) fn float8_generation(target: &Target) -> u32 {
    if target.has(Features::GFX950_INSTS) { 12 } else { target.generation() as u32 }
}

/// The format that `name` ends with. Generation 9 stands for gfx942, whose formats differ from the later standard.
pub(crate) fn eight_bit_format(name: &str, generation: u32) -> Format {
    match (name.ends_with("fp8"), generation == 9) {
        (true, true) => FP8_FNUZ,
        (true, false) => FP8,
        (false, true) => BF8_FNUZ,
        (false, false) => BF8,
    }
}

fn dot(result: Format, element: Format) -> Operation {
    fn sum(context: &Context, a: u64, b: u64) -> f64 {
        let product =
            |shift: u32| context.format.widen(a >> shift & 0xffff) * context.format.widen(b >> shift & 0xffff);
        product(0) + product(16)
    }
    let function = match result {
        F32 => Whole(|context, a, b, c| F32.nearest(sum(context, a, b) + F32.widen(c))),
        _ => Whole(|context, a, b, c| context.format.nearest(sum(context, a, b) + context.format.widen(c))),
    };
    Operation::new(Float(result), Float(element), function).with_sources([U32, U32, Float(result)])
}

fn comparison(predicate: &str) -> Option<Function> {
    Some(Real(match predicate {
        "f" => |_, _, _, _| 0.0,
        "t" | "tru" => |_, _, _, _| 1.0,
        "lt" => |_, a, b, _| (a < b).into(),
        "eq" => |_, a, b, _| (a == b).into(),
        "le" => |_, a, b, _| (a <= b).into(),
        "gt" => |_, a, b, _| (a > b).into(),
        "ge" => |_, a, b, _| (a >= b).into(),
        "lg" => |_, a, b, _| (a != b && !unordered(a, b)).into(),
        "o" => |_, a, b, _| (!unordered(a, b)).into(),
        "u" => |_, a, b, _| unordered(a, b).into(),
        "nge" => |_, a, b, _| (a < b || unordered(a, b)).into(),
        "nlg" => |_, a, b, _| (a == b || unordered(a, b)).into(),
        "ngt" => |_, a, b, _| (a <= b || unordered(a, b)).into(),
        "nle" => |_, a, b, _| (a > b || unordered(a, b)).into(),
        "nlt" => |_, a, b, _| (a >= b || unordered(a, b)).into(),
        "neq" => |_, a, b, _| (a != b).into(),
        _ => return None,
    }))
}

fn packing(stem: &str, result: Kind) -> Option<Function> {
    Some(match (stem, result) {
        ("pack", _) => Tracked(|_, a, b, _| a | b << 16),
        ("cvt_pkrtz" | "cvt_pk_rtz", _) => FloatHalves(F16, |_, a| F16.round(F32.widen(a), Rounding::TowardZero)),
        ("cvt_pk", Float(F16)) => FloatHalves(F16, |context, a| F16.round(F32.widen(a), context.mode.rounding(F16))),
        ("cvt_pk", Float(BF16)) => FloatHalves(BF16, |_, a| BF16.nearest(F32.widen(a))),
        ("cvt_pk", Signed(16)) => Halves(|_, a| F32.widen(a) as i16 as u64),
        ("cvt_pk", Unsigned(16)) => Halves(|_, a| (F32.widen(a) as u16).into()),
        ("cvt_pknorm" | "cvt_pk_norm", Signed(_)) => {
            Halves(|context, a| libm::rint(context.format.widen(a).clamp(-1.0, 1.0) * 32767.0) as i16 as u64)
        }
        ("cvt_pknorm" | "cvt_pk_norm", _) => {
            Halves(|context, a| libm::rint(context.format.widen(a).clamp(0.0, 1.0) * 65535.0) as u64)
        }
        _ => return None,
    })
}

fn exact(stem: &str) -> Option<Function> {
    Some(Real(match stem {
        "add" => |context, a, b, _| fma(context, a, 1.0, b),
        "sub" => |context, a, b, _| fma(context, a, 1.0, -b),
        "subrev" => |context, a, b, _| fma(context, b, 1.0, -a),
        "mul" => |context, a, b, _| multiply(context, a, b),
        "mul_legacy" => |context, a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { multiply(context, a, b) },
        "fma" | "fmac" | "fmaak" | "fmamk" => fma,
        "fma_legacy" | "fmac_legacy" => |context, a, b, c| match a == 0.0 || b == 0.0 {
            true if context.format == F32 => c + 0.0,
            _ => fma(context, a, b, c),
        },
        "cvt" => |_, a, _, _| a,
        "cvt_flr" => |_, a, _, _| libm::floor(a),
        "cvt_rpi" => |_, a, _, _| libm::floor(a + 0.5),
        "trunc" => |_, a, _, _| libm::trunc(a),
        "ceil" => |_, a, _, _| libm::ceil(a),
        "floor" => |_, a, _, _| libm::floor(a),
        "rndne" => |_, a, _, _| libm::rint(a),
        "fract" => |context, a, _, _| match fma(context, a, 1.0, -libm::floor(a)) {
            fraction if fraction.is_nan() => fraction,
            fraction => fraction.min(1.0 - context.format.ulp(0.5)),
        },
        "ldexp" => |_, a, exponent, _| libm::scalbn(a, exponent as i32),
        "frexp_mant" => |_, a, _, _| if a.is_finite() { libm::frexp(a).0 } else { a },
        "frexp_exp" => |_, a, _, _| if a.is_finite() { libm::frexp(a).1.into() } else { 0.0 },
        "cubeid" => |_, x, y, z| cube(x, y, z)[0],
        "cubesc" => |_, x, y, z| cube(x, y, z)[1],
        "cubetc" => |_, x, y, z| cube(x, y, z)[2],
        "cubema" => |_, x, y, z| cube(x, y, z)[3],
        "div_scale" => |context, a, b, c| divide_scale(context.format, a, b, c).0,
        "div_fmas" => divide_fma,
        "div_fixup" | "div_fixup_legacy" => divide_fix_up,
        _ => return None,
    }))
}

/// Multiply-adds that round, and flush, the product.
fn unfused(stem: &str) -> Option<Function> {
    fn multiply_add(context: &Context, a: f64, b: f64, c: f64) -> f64 {
        let format = context.format;
        let product = format.flush(format.round(a * b, context.mode.rounding(format)));
        fma(context, format.widen(product), 1.0, c)
    }
    Some(Real(match stem {
        "mad" | "mac" | "madak" | "madmk" => multiply_add,
        // For f16, "legacy" only names the form that clears the high half.
        "mad_legacy" | "mac_legacy" => |context, a, b, c| match a == 0.0 || b == 0.0 {
            true if context.format == F32 => c + 0.0,
            _ => multiply_add(context, a, b, c),
        },
        _ => return None,
    }))
}

fn choosing(stem: &str) -> Option<Function> {
    Some(Real(match stem.strip_suffix("_num").unwrap_or(stem) {
        "min" => |context, a, b, _| min(context, a, b),
        "max" => |context, a, b, _| max(context, a, b),
        "min3" => |context, a, b, c| min(context, min(context, a, b), c),
        "max3" => |context, a, b, c| max(context, max(context, a, b), c),
        "minmax" => |context, a, b, c| max(context, min(context, a, b), c),
        "maxmin" => |context, a, b, c| min(context, max(context, a, b), c),
        "med3" => |context, a, b, c| match unordered(a, b) || c.is_nan() {
            true => min(context, min(context, a, b), c),
            false => maximum(minimum(a, b), minimum(maximum(a, b), c)),
        },
        "min_legacy" => |_, a, b, _| if a < b { a } else { b },
        "max_legacy" => |_, a, b, _| if a > b { a } else { b },
        "minimum" => |_, a, b, _| minimum(a, b),
        "maximum" => |_, a, b, _| maximum(a, b),
        "minimum3" => |_, a, b, c| minimum(minimum(a, b), c),
        "maximum3" => |_, a, b, c| maximum(maximum(a, b), c),
        "minimummaximum" => |_, a, b, c| maximum(minimum(a, b), c),
        "maximumminimum" => |_, a, b, c| minimum(maximum(a, b), c),
        _ => return None,
    }))
}

fn approximate(stem: &str) -> Option<Function> {
    fn finite(context: &Context, value: f64) -> f64 {
        value.clamp(-context.format.largest(), context.format.largest())
    }
    Some(Real(match stem.strip_prefix("s_").unwrap_or(stem) {
        "rcp" | "rcp_iflag" => |_, a, _, _| 1.0 / a,
        "rsq" => |_, a, _, _| 1.0 / a.sqrt(),
        "sqrt" => |_, a, _, _| a.sqrt(),
        "exp" | "exp_legacy" => |_, a, _, _| libm::exp2(a),
        "log" | "log_legacy" => |_, a, _, _| libm::log2(a),
        "sin" => |_, a, _, _| libm::sin(TAU * (a - libm::rint(a))),
        "cos" => |_, a, _, _| libm::sin(TAU * (0.25 - (a - libm::rint(a)).abs())),
        "tanh" => |_, a, _, _| libm::tanh(a),
        "rcp_legacy" => |_, a, _, _| if a == 0.0 { 0.0 } else { 1.0 / a },
        "rsq_legacy" => |_, a, _, _| if a == 0.0 { 0.0 } else { 1.0 / a.sqrt() },
        "rcp_clamp" => |context, a, _, _| finite(context, 1.0 / a),
        "rsq_clamp" => |context, a, _, _| finite(context, 1.0 / a.sqrt()),
        "log_clamp" => |context, a, _, _| finite(context, libm::log2(a)),
        _ => return None,
    }))
}

#[inline]
fn fma(context: &Context, a: f64, b: f64, c: f64) -> f64 {
    fused_multiply_add(context.format, context.mode.rounding(context.format), a, b, c)
}

fn multiply(context: &Context, a: f64, b: f64) -> f64 {
    let product = a * b;
    let is_ready = context.format != F64 || context.mode.rounding(F64) == Rounding::NearestEven;
    if is_ready { product } else { fma(context, a, b, 0.0f64.copysign(product)) }
}

fn unordered(a: f64, b: f64) -> bool {
    a.is_nan() || b.is_nan()
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
}

fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

/// A NaN loses to a number, unless it signals in IEEE mode.
fn min(context: &Context, a: f64, b: f64) -> f64 {
    let signals = context.mode.0 & Mode::IEEE != 0 && (is_signalling(a) || is_signalling(b));
    match (a.is_nan(), b.is_nan()) {
        (true, _) if !signals => b,
        (_, true) if !signals => a,
        _ => quieted(minimum(a, b)),
    }
}

fn max(context: &Context, a: f64, b: f64) -> f64 {
    -min(context, -a, -b)
}

/// The face of a cube map that a direction meets, the two coordinates on it, and twice the major axis.
fn cube(x: f64, y: f64, z: f64) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

fn division_scale(format: Format) -> i32 {
    if format == F64 { 128 } else { 64 }
}

/// Scales `value`, which is the numerator or the denominator, so that dividing meets no denormal or overflow. The
/// flag says that the quotient is scaled as a result.
pub(crate) fn divide_scale(format: Format, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    let exponent = |of: f64| (format.nearest(of.abs()) >> format.mantissa_bits()) as i32;
    let (up, down) = (libm::scalbn(value, division_scale(format)), libm::scalbn(value, -division_scale(format)));
    let is_denominator = value.abs() == denominator.abs();
    let reciprocal_is_tiny = denominator.abs() > 1.0 / format.smallest_normal();
    let quotient_is_tiny = (numerator / denominator).abs() < format.smallest_normal();
    if numerator == 0.0 || denominator == 0.0 {
        (f64::NAN, false)
    } else if exponent(numerator) - exponent(denominator) >= (format.bias() + 1) / 4 * 3 {
        (if is_denominator { up } else { value }, true)
    } else if format.is_denormal(denominator) {
        (up, false)
    } else if reciprocal_is_tiny {
        (if is_denominator || !quotient_is_tiny { down } else { value }, quotient_is_tiny)
    } else if quotient_is_tiny {
        (if is_denominator { value } else { up }, true)
    } else {
        (if exponent(numerator) <= format.mantissa_bits() + 1 { up } else { value }, false)
    }
}

fn divide_fma(context: &Context, a: f64, b: f64, quotient: f64) -> f64 {
    let direction = if quotient.abs() >= 2.0 { 1 } else { -1 };
    let scale = if context.extra == 0 { 0 } else { direction * division_scale(context.format) };
    scaled_multiply_add(context.format, context.mode.rounding(context.format), [a, b, quotient], scale)
}

fn divide_fix_up(_: &Context, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let exact = numerator / denominator;
    let is_special = [numerator, denominator].iter().any(|value| *value == 0.0 || !value.is_finite());
    // A quotient far out of range leaves the iteration with no finite value.
    if is_special || !quotient.is_finite() && exact.abs() >= 1.0 {
        if is_special { exact } else { f64::INFINITY.copysign(exact) }
    } else {
        quotient.copysign(exact)
    }
}
