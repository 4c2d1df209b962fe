//! Number literals.

use smallvec::{SmallVec, smallvec};

use super::lexer::Kind;
use super::{Reader, Result, error};
use crate::float::float_format;
use crate::{Type, float_to_bits, limit, low_bits};

/// Least significant first.
pub(super) type Words = SmallVec<[u64; 2]>;

impl Reader<'_> {
    pub(super) fn at_literal(&self) -> bool {
        let word = self.word();
        self.token.kind == Kind::Number
            || matches!(word, "true" | "false")
            || matches!(word.as_bytes(), [b'u' | b's' | b'f', b'0', b'x', ..])
    }

    /// The bits of a scalar number; an integer is not yet cut to its width.
    pub(super) fn literal(&mut self, ty: Type) -> Result<Words> {
        let token = self.next();
        let words = match ty {
            Type::Int(bits) => integer(token.text, bits),
            Type::Fp128 => quad(token.text),
            _ if ty.is_float() && token.text.ends_with("nan") => self.nan(token.text, ty)?.map(|bits| smallvec![bits]),
            _ if ty.is_float() => float(token.text, ty).map(|bits| smallvec![bits]),
            _ => None,
        };
        words.ok_or_else(|| {
            let help = match ty {
                Type::Ptr(_) => "write `null`, or use `inttoptr`",
                Type::Vector(..) => "write `splat (TYPE VALUE)`, or list the elements",
                _ if ty.is_float() => "write a decimal point, as in `1.0`",
                _ => "change the value or its type",
            };
            let message = format!("this is no constant of type `{}`", self.type_name(ty));
            Box::new(error(token.span, message).with_help(help))
        })
    }

    /// `+qnan`, `+nan(0x1)` or `-snan(0x1)`, with the word already taken.
    fn nan(&mut self, text: &str, ty: Type) -> Result<Option<u64>> {
        let (_, fraction_bits) = float_format(ty);
        let mut payload = 0;
        if self.eat(b'(') {
            let digits = self.next().text.strip_prefix("0x");
            self.expect(b')')?;
            let Some(value) = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) else { return Ok(None) };
            payload = low_bits(value, fraction_bits - 1);
        }
        let fraction = match &text[1..] {
            "qnan" | "nan" => payload | 1 << (fraction_bits - 1),
            "snan" => payload.max(1),
            _ => return Ok(None),
        };
        let infinity = if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY };
        Ok(Some(float_to_bits(ty, infinity) | fraction))
    }
}

fn integer(text: &str, bits: u32) -> Option<Words> {
    let (digits, radix, negative) = match text.as_bytes() {
        b"true" | b"false" => return (bits == 1).then(|| smallvec![u64::from(text == "true")]),
        [b'u' | b's', b'0', b'x', digits @ ..] => (digits, 16, false),
        [b'-', digits @ ..] => (digits, 10, true),
        digits => (digits, 10, false),
    };
    if digits.is_empty() || digits.len() > limit::INT_BITS as usize {
        return None;
    }
    if bits <= 64 {
        let append = |value: u64, &digit: &u8| {
            Some(value.wrapping_mul(radix.into()).wrapping_add(char::from(digit).to_digit(radix)?.into()))
        };
        let value = digits.iter().try_fold(0, append)?;
        return Some(smallvec![if negative { value.wrapping_neg() } else { value }]);
    }
    let mut words: Words = smallvec![0; bits.div_ceil(64) as usize];
    for &digit in digits {
        let mut carry = u128::from(char::from(digit).to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
    }
    if negative {
        let mut carry = true;
        for word in &mut words {
            (*word, carry) = (!*word).overflowing_add(carry.into());
        }
    }
    Some(words)
}

fn float(text: &str, ty: Type) -> Option<u64> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let own_bits = match ty {
        Type::Half => text.strip_prefix("0xH"),
        Type::BFloat => text.strip_prefix("0xR"),
        _ => None,
    };
    if let Some(digits) = own_bits.or(text.strip_prefix("f0x")) {
        return hex(digits).filter(|&bits| bits == low_bits(bits, ty.bits()));
    }
    let value = match text.split_once("0x") {
        Some((sign, digits)) if digits.contains(['p', 'P']) => {
            hex_float(digits)? * if sign == "-" { -1.0 } else { 1.0 }
        }
        Some(("", digits)) => f64::from_bits(hex(digits)?),
        None if !text.contains('.') && !text.ends_with("inf") => return None,
        // Going through `f64` would round twice.
        None if ty == Type::Float => text.parse::<f32>().ok()?.into(),
        _ => text.parse().ok()?,
    };
    Some(float_to_bits(ty, value))
}

/// C's `1.8p+3`, after the `0x`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // Two steps, as the whole scale may lie outside the range of `f64`.
    let scale = |exponent: i32| f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52);
    Some(significand as f64 * scale(exponent / 2) * scale(exponent - exponent / 2))
}

fn quad(text: &str) -> Option<Words> {
    if let Some(digits) = text.strip_prefix("0xL") {
        // This form has its low half first.
        let bits = u128::from_str_radix(digits, 16).ok()?;
        return Some(smallvec![(bits >> 64) as u64, bits as u64]);
    }
    let bits = u128::from_str_radix(text.strip_prefix("f0x")?, 16).ok()?;
    Some(smallvec![bits as u64, (bits >> 64) as u64])
}
