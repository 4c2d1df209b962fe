//! The number types of launch files, between JSON and bytes.

use gfxc_ir::Type;
use serde_json::Value;

use crate::float::{BF16, F32, Format};
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Element(Kind);

impl Element {
    pub fn named(name: &str) -> Option<Self> {
        let is_known = name == "bf16" || !name.starts_with('b');
        Kind::parse(name).filter(|kind| is_known && matches!(kind.width(), 8 | 16 | 32 | 64)).map(Self)
    }

    /// The element that shows a value of `ty` best.
    pub fn of(ty: Type) -> Self {
        Self(match (Format::of(ty), ty.element_bits()) {
            (Some(format), _) => Kind::Float(format),
            (_, width @ (8 | 16 | 32 | 64)) if ty.element().is_int() => Kind::Signed(width),
            (_, width @ (32 | 64)) => Kind::Unsigned(width),
            _ => Kind::Unsigned(8),
        })
    }

    pub fn name(self) -> String {
        match self.0 {
            Kind::Float(BF16) => "bf16".into(),
            Kind::Float(format) => format!("f{}", format.bits()),
            kind => format!("{}{}", if kind.is_signed() { 'i' } else { 'u' }, kind.width()),
        }
    }

    pub fn size(self) -> usize {
        self.0.width() as usize / 8
    }

    /// Appends a number, or `"inf"`, `"-inf"` or `"nan"`, or the bits that `"0x..."` gives.
    pub fn encode(self, number: &Value, out: &mut Vec<u8>) -> Result<(), String> {
        let bits = match (number.as_str().and_then(|text| text.strip_prefix("0x")), self.0) {
            (Some(digits), kind) => {
                u64::from_str_radix(digits, 16).ok().filter(|bits| 64 - bits.leading_zeros() <= kind.width())
            }
            (None, Kind::Float(format)) => {
                number.as_f64().or_else(|| number.as_str()?.parse().ok()).map(|value| format.nearest(value))
            }
            (None, kind) => {
                // `7.0` will do, as long as a double holds the number exactly.
                let whole = number.as_f64().filter(|value| value.fract() == 0.0 && value.abs() < (1u64 << 53) as f64);
                let value = number.as_i64().map(i128::from).or(number.as_u64().map(i128::from));
                let value = value.or(whole.map(|value| value as i128));
                value
                    .filter(|value| (-1 << (kind.width() - 1)..1 << kind.width()).contains(value))
                    .map(|value| value as u64)
            }
        };
        let bits = bits.ok_or_else(|| format!("{number} is not a number of type {}", self.name()))?;
        out.extend(&bits.to_le_bytes()[..self.size()]);
        Ok(())
    }

    pub fn decode_all(self, bytes: &[u8]) -> Vec<Value> {
        let number = |bytes: &[u8]| Bits::known(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        bytes.chunks(self.size()).map(|bytes| self.decode(number(bytes))).collect()
    }

    /// `null` if any bit is undefined.
    pub fn decode(self, bits: Bits) -> Value {
        let Some(bits) = bits.extend(self.0.width(), self.0.is_signed()).defined() else { return Value::Null };
        match self.0 {
            Kind::Signed(_) => (bits as i64).into(),
            Kind::Unsigned(_) => bits.into(),
            Kind::Float(format) => match format.widen(bits) {
                value if value.is_nan() && bits != format.nearest(f64::NAN) => format!("{bits:#x}").into(),
                value if !value.is_finite() => value.to_string().to_lowercase().into(),
                // The shortest digits of an `f32`, unless reading them as `f64` first would round differently.
                value if format == F32 => (value as f32)
                    .to_string()
                    .parse()
                    .ok()
                    .filter(|&short| F32.nearest(short) == bits)
                    .unwrap_or(value)
                    .into(),
                value => value.into(),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Element;

    #[test]
    fn bits_that_do_not_fit_are_refused() {
        let (half, mut bytes) = (Element::named("f16").unwrap(), Vec::new());
        half.encode(&"0xfc00".into(), &mut bytes).unwrap();
        assert_eq!(half.encode(&"0x1fc00".into(), &mut bytes).unwrap_err(), "\"0x1fc00\" is not a number of type f16");
        assert_eq!(bytes, [0, 0xfc]);
    }
}
