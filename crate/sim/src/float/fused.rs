//! `a * b + c` with one rounding, in any direction. Sums and products are special cases of it.

use super::{F64, Format, Rounding, split};

/// A value that [`Format::round`] takes to the correctly rounded `a * b + c`. The operands must fit `format`, or `f32`.
#[inline]
pub(crate) fn fused_multiply_add(format: Format, rounding: Rounding, a: f64, b: f64, c: f64) -> f64 {
    if format == F64 && rounding == Rounding::NearestEven {
        return if b == 1.0 { a + c } else { libm::fma(a, b, c) };
    }
    let product = a * b;
    let sum = product + c;
    if format == F64 || sum == 0.0 {
        return scaled_multiply_add(format, rounding, [a, b, c], 0);
    }
    // The product is exact. Rounding the sum to odd makes a second rounding harmless (Boldo and Melquiond, 2008).
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// `(a * b + c) * 2^scale`, rounded once to `format`.
pub(crate) fn scaled_multiply_add(format: Format, rounding: Rounding, [a, b, c]: [f64; 3], scale: i32) -> f64 {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return libm::fma(a, b, c);
    }
    let ((a_digits, a_exponent), (b_digits, b_exponent), (c_digits, c_exponent)) = (split(a), split(b), split(c));
    let product_is_negative = a.is_sign_negative() != b.is_sign_negative();
    let product = Term::new(product_is_negative, u128::from(a_digits) * u128::from(b_digits), a_exponent + b_exponent);
    let addend = Term::new(c.is_sign_negative(), c_digits.into(), c_exponent);
    let (large, small) = if product.size() >= addend.size() { (product, addend) } else { (addend, product) };

    let distance = large.exponent.abs_diff(small.exponent).min(127);
    let is_inexact = small.digits & ((1 << distance) - 1) != 0;
    let aligned = small.digits >> distance | u128::from(is_inexact);
    let same_sign = large.negative == small.negative;
    let digits = if same_sign { large.digits + aligned } else { large.digits - aligned };
    let negative = if digits == 0 && !same_sign { rounding == Rounding::Down } else { large.negative };
    format.widen(format.round_parts(negative, digits, large.exponent + scale, rounding))
}

/// `digits * 2^exponent`, with the top digit at bit 126, which leaves room for a carry.
struct Term {
    negative: bool,
    digits: u128,
    exponent: i32,
}

impl Term {
    fn new(negative: bool, digits: u128, exponent: i32) -> Self {
        let shift = digits.leading_zeros() - 1;
        let exponent = if digits == 0 { -10_000 } else { exponent - shift as i32 };
        Self { negative, digits: digits << shift, exponent }
    }

    fn size(&self) -> (i32, u128) {
        (self.exponent, self.digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::float::F32;
    use crate::rng::Rng;

    #[test]
    fn agrees_with_the_c_library() {
        let mut rng = Rng::new(1);
        for _ in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| F64.widen(rng.float(F64)));
            let (ours, theirs) = (scaled_multiply_add(F64, Rounding::NearestEven, [a, b, c], 0), libm::fma(a, b, c));
            assert!(ours.to_bits() == theirs.to_bits() || theirs.is_nan(), "{a} * {b} + {c}");

            let [a, b, c] = [(); 3].map(|()| F32.widen(rng.float(F32)));
            let ours = F32.nearest(fused_multiply_add(F32, Rounding::NearestEven, a, b, c));
            let theirs = libm::fmaf(a as f32, b as f32, c as f32);
            assert!(ours == u64::from(theirs.to_bits()) || theirs.is_nan(), "{a} * {b} + {c}");
        }
    }

    #[test]
    fn a_tiny_addend_decides_a_directed_rounding() {
        assert_eq!(fused_multiply_add(F64, Rounding::Up, 1.0, 1.0, 1e-300), 1.0f64.next_up());
        assert_eq!(F32.round(fused_multiply_add(F32, Rounding::Down, 1.0, 1.0, -1e-30), Rounding::Down), 0x3f7f_ffff);
    }
}
