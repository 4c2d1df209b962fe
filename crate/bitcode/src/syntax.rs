//! How IR text spells names, strings and numbers.

use std::fmt::Write;

use crate::stream::signed;

pub fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            text.push(byte.into());
        } else {
            _ = write!(text, "\\{byte:02X}");
        }
    }
    text + "\""
}

fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._$".contains(&byte)
}

/// Without its sigil.
pub fn name(bytes: &[u8]) -> String {
    let needs_quotes = bytes.first().is_none_or(u8::is_ascii_digit) || !bytes.iter().all(|&byte| is_bare(byte));
    if needs_quotes { quoted(bytes) } else { String::from_utf8_lossy(bytes).into() }
}

/// A name of metadata takes escapes, but no quotes.
pub fn metadata_name(bytes: &[u8]) -> String {
    let spell = |(index, &byte): (usize, &u8)| {
        let is_plain = is_bare(byte) && !(index == 0 && byte.is_ascii_digit());
        if is_plain { char::from(byte).to_string() } else { format!("\\{byte:02X}") }
    };
    bytes.iter().enumerate().map(spell).collect()
}

/// ` word` if it applies.
pub fn flag(applies: bool, word: &str) -> String {
    if applies { format!(" {word}") } else { String::new() }
}

/// ` word` for each bit that is set. `words` start at bit 0.
pub fn flags(bits: u64, words: &[&str]) -> String {
    words.iter().enumerate().map(|(bit, word)| flag(bits >> bit & 1 == 1, word)).collect()
}

pub fn address_space(space: u64) -> String {
    if space == 0 { String::new() } else { format!(" addrspace({space})") }
}

/// Records hold one more than the logarithm, and 0 for none.
pub fn alignment(separator: &str, operand: u64) -> String {
    if operand == 0 { String::new() } else { format!("{separator}align {}", 1u64 << (operand - 1).min(63)) }
}

/// An integer of `bits` bits in decimal, from its words, the lowest first.
pub fn integer(operands: &[u64], bits: u64) -> String {
    const DIGITS: u128 = 10u128.pow(18);
    if bits <= 64 {
        let value = operands.first().map_or(0, |&operand| signed(operand));
        return if bits == 1 { (value != 0).to_string() } else { value.to_string() };
    }
    let mut words: Vec<u64> = operands.iter().map(|&operand| signed(operand) as u64).collect();
    words.resize(bits.div_ceil(64) as usize, 0);
    let (top, spare) = (words.len() - 1, (64 - bits % 64) % 64);
    words[top] = ((words[top] << spare) as i64 >> spare) as u64;
    let is_negative = (words[top] as i64) < 0;
    if is_negative {
        let mut carry = true;
        for word in &mut words {
            (*word, carry) = (!*word).overflowing_add(carry.into());
        }
    }
    let mut groups = Vec::new();
    while words.iter().any(|&word| word != 0) {
        let mut rest = 0;
        for word in words.iter_mut().rev() {
            let dividend = rest << 64 | u128::from(*word);
            (*word, rest) = ((dividend / DIGITS) as u64, dividend % DIGITS);
        }
        groups.push(rest as u64);
    }
    let first = format!("{}{}", if is_negative { "-" } else { "" }, groups.pop().unwrap_or(0));
    groups.iter().rev().fold(first, |text, group| format!("{text}{group:018}"))
}

/// `ty` is the type's keyword.
pub fn float(ty: &str, low: u64, high: u64) -> String {
    let bits = match ty {
        "half" => return format!("0xH{:04X}", low as u16),
        "bfloat" => return format!("0xR{:04X}", low as u16),
        "fp128" => return format!("0xL{low:016X}{high:016X}"),
        "ppc_fp128" => return format!("0xM{low:016X}{high:016X}"),
        "x86_fp80" => return format!("0xK{low:016X}{:04X}", high as u16),
        // A conversion would make a signalling NaN quiet.
        "float" if f32::from_bits(low as u32).is_nan() => (low >> 31) << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29,
        "float" => f64::from(f32::from_bits(low as u32)).to_bits(),
        _ => low,
    };
    short_decimal(f64::from_bits(bits)).unwrap_or_else(|| format!("0x{bits:016X}"))
}

/// Small multiples of 1/64 are short and exact in decimal.
fn short_decimal(value: f64) -> Option<String> {
    let steps = value.abs() * 64.0;
    let millionths = (steps < 1e11 && steps.fract() == 0.0).then(|| steps as u64 * 15_625)?;
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let fraction = format!("{:06}", millionths % 1_000_000);
    Some(format!("{sign}{}.{:0<1}", millionths / 1_000_000, fraction.trim_end_matches('0')))
}
