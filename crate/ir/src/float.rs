//! Conversions between `f64` and the bits of the narrower formats.

use crate::{Type, low_bits};

/// The widths of the exponent and the stored fraction.
pub(crate) fn float_format(ty: Type) -> (u32, u32) {
    match ty {
        Type::Half => (5, 10),
        Type::BFloat => (8, 7),
        Type::Float => (8, 23),
        _ => (11, 52),
    }
}

/// Rounds to the nearest `half`, `bfloat`, `float` or `double`, ties to even. A NaN keeps the top of its payload.
pub fn float_to_bits(ty: Type, value: f64) -> u64 {
    let (exponent_bits, fraction_bits) = float_format(ty);
    let bits = value.to_bits();
    if fraction_bits == 52 {
        return bits;
    }
    let sign = (bits >> 63) << (exponent_bits + fraction_bits);
    let infinity = low_bits(u64::MAX, exponent_bits) << fraction_bits;
    let fraction = low_bits(bits, 52);
    if value.is_nan() {
        let payload = fraction >> (52 - fraction_bits);
        return sign | infinity | if payload == 0 { 1 << (fraction_bits - 1) } else { payload };
    }
    let exponent = low_bits(bits >> 52, 11) as i64 - 1023 + (1 << (exponent_bits - 1)) - 1;
    let dropped = i64::from(52 - fraction_bits) + (1 - exponent).max(0);
    if dropped > 54 {
        return sign;
    }
    let significand = fraction | 1 << 52;
    let rounded = (significand + (1 << (dropped - 1)) - 1 + ((significand >> dropped) & 1)) >> dropped;
    // The leading one of a normal number carries into the exponent.
    sign | ((((exponent - 1).max(0) as u64) << fraction_bits) + rounded).min(infinity)
}

/// The exact value of a `half`, `bfloat`, `float` or `double`.
pub fn float_from_bits(ty: Type, bits: u64) -> f64 {
    let (exponent_bits, fraction_bits) = float_format(ty);
    if fraction_bits == 52 {
        return f64::from_bits(bits);
    }
    let sign = (bits >> (exponent_bits + fraction_bits)) << 63;
    let exponent = low_bits(bits >> fraction_bits, exponent_bits);
    let fraction = low_bits(bits, fraction_bits);
    let bias = (1 << (exponent_bits - 1)) - 1;
    let magnitude = match exponent {
        0 => (fraction as f64 * f64::from_bits((1024 - bias - u64::from(fraction_bits)) << 52)).to_bits(),
        _ if exponent == 2 * bias + 1 => 0x7ff << 52 | fraction << (52 - fraction_bits),
        _ => (exponent + 1023 - bias) << 52 | fraction << (52 - fraction_bits),
    };
    f64::from_bits(sign | magnitude)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_16_bit_value_survives_a_round_trip() {
        for ty in [Type::Half, Type::BFloat] {
            for bits in 0..=0xffff {
                assert_eq!(float_to_bits(ty, float_from_bits(ty, bits)), bits);
            }
        }
    }

    #[test]
    fn rounds_as_the_hardware_does() {
        for value in [0.1, -1e-40, 7e-46, 7.1e-46, 3.5e38, 1.0 + 2f64.powi(-24), 1.0 + 3.0 * 2f64.powi(-24), 1e-300] {
            assert_eq!(float_to_bits(Type::Float, value), u64::from((value as f32).to_bits()), "{value}");
        }
    }
}
