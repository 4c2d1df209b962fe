//! Inline constants and literals.

use crate::{Features, Form, Inst, Operand, Target, Type, op, operand_type};

/// The source code that stands for a literal dword after the instruction.
pub(crate) const LITERAL: u32 = 255;
/// The same for two dwords, on processors that have such literals.
pub(crate) const LITERAL_64: u32 = 254;
pub(crate) const ZERO: u32 = 128;
const FIRST_FLOAT: u32 = 240;

pub(crate) const FLOAT_NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const F32: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const F64: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

pub(crate) enum Inline {
    Integer(i64),
    /// An index into [`FLOAT_NAMES`].
    Float(usize),
}

fn floats(ty: Type, target: &Target) -> &'static [u64] {
    let all = match ty {
        Type::F16 | Type::PackedF16 => &F16,
        Type::Bf16 | Type::PackedBf16 => &BF16,
        _ if ty.bits(target) == 64 => &F64,
        _ => &F32,
    };
    if target.has(Features::INLINE_INV_2PI) { all } else { &all[..8] }
}

pub(crate) fn truncate(bits: u64, ty: Type, target: &Target) -> u64 {
    bits & u64::MAX >> (64 - ty.bits(target))
}

pub(crate) fn inline(bits: u64, ty: Type, target: &Target) -> Option<Inline> {
    let spare = 64 - ty.bits(target);
    let signed = (bits << spare) as i64 >> spare;
    if (-16..=64).contains(&signed) {
        return Some(Inline::Integer(signed));
    }
    let bits = truncate(bits, ty, target);
    floats(ty, target).iter().position(|&float| float == bits).map(Inline::Float)
}

/// Whether the constant needs no literal. A packed operand is judged on all 32 bits: an inline `f16` has
/// a high half of zero, so use `op_sel_hi` to give it to both halves.
pub fn is_inline(bits: u64, ty: Type, target: &Target) -> bool {
    inline(bits, ty, target).is_some()
}

/// Whether a 32-bit literal can give the operand this value.
pub fn fits_literal(bits: u64, ty: Type, target: &Target) -> bool {
    from_literal(to_literal(bits, ty, target), ty, target) == truncate(bits, ty, target)
}

/// Whether the number can be written with 32 bits, signed or not.
pub(crate) fn fits_32_bits(bits: u64) -> bool {
    (i32::MIN.into()..=u32::MAX.into()).contains(&(bits as i64))
}

/// Whether operand `index` is encoded as a 64-bit literal.
pub(crate) fn is_wide_literal(inst: &Inst, index: usize, target: &Target) -> bool {
    if !target.has(Features::LITERAL_64) || !(inst.form == Form::E32 || inst.op.format().is_salu()) {
        return false;
    }
    let ty = operand_type(inst, index);
    let is_wide = match inst.operands[index] {
        Operand::Off | Operand::Reg(_) => false,
        Operand::Symbol(_) => true,
        Operand::Imm(_) if inst.mods.lit64 & crate::form::op_sel_bit(inst, index) != 0 => true,
        Operand::Imm(bits) if matches!(inst.op, op::V_FMAAK_F64 | op::V_FMAMK_F64) => {
            inst.op.operands()[index].role == crate::Role::Literal || !is_inline(bits, ty, target)
        }
        Operand::Imm(bits) if is_inline(bits, ty, target) => false,
        Operand::Imm(bits) if ty == Type::F64 => bits as u32 != 0,
        // As in LLVM, the short literal is kept for values that do not depend on how it is extended.
        Operand::Imm(bits) => bits > i32::MAX as u64,
    };
    is_wide && ty.bits(target) == 64
}

pub(crate) fn inline_code(bits: u64, ty: Type, target: &Target) -> Option<u32> {
    inline(bits, ty, target).map(|constant| match constant {
        Inline::Integer(value @ 0..) => ZERO + value as u32,
        Inline::Integer(value) => ZERO + 64 + -value as u32,
        Inline::Float(index) => FIRST_FLOAT + index as u32,
    })
}

pub(crate) fn from_inline_code(code: u32, ty: Type, target: &Target) -> Option<u64> {
    let bits = match code {
        128..=192 => u64::from(code - ZERO),
        193..=208 => (192 - i64::from(code)) as u64,
        _ => *floats(ty, target).get(code.checked_sub(FIRST_FLOAT)? as usize)?,
    };
    Some(truncate(bits, ty, target))
}

pub(crate) fn to_literal(bits: u64, ty: Type, target: &Target) -> u32 {
    if ty == Type::F64 { (bits >> 32) as u32 } else { truncate(bits, ty, target) as u32 }
}

pub(crate) fn from_literal(literal: u32, ty: Type, target: &Target) -> u64 {
    match ty {
        Type::F64 => u64::from(literal) << 32,
        Type::I64 => literal as i32 as u64,
        _ => truncate(literal.into(), ty, target),
    }
}

/// The bits of a float written in assembly text, or `None` if the type cannot hold it.
pub(crate) fn from_float(value: f64, ty: Type, target: &Target) -> Option<u64> {
    // 1/(2 pi) is spelt the same for every width, and is not the nearest value of each.
    if let Some(&bits) = floats(ty, target).get(8).filter(|_| value as f32 == f32::from_bits(F32[8] as u32)) {
        return Some(bits);
    }
    match ty {
        Type::Imm16 | Type::Label => None,
        Type::I16 | Type::F16 | Type::PackedF16 => round_float(value, 5, 10),
        Type::Bf16 | Type::PackedBf16 => round_float(value, 8, 7),
        _ if ty.bits(target) == 64 => Some(value.to_bits()),
        _ => round_float(value, 8, 23),
    }
}

/// Rounds to the nearest value, ties to even, of a narrower binary format. `None` if it overflows.
fn round_float(value: f64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let least_exponent = 2 - (1 << (exponent_bits - 1));
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i64 - 1023).max(least_exponent);
    let unit = f64::from_bits(((exponent - i64::from(fraction_bits) + 1023) as u64) << 52);
    // The hidden bit, and any carry from rounding, add themselves to the exponent.
    let magnitude = (((exponent - least_exponent) as u64) << fraction_bits)
        .saturating_add((value.abs() / unit).round_ties_even() as u64);
    let sign = u64::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
    (magnitude < ((1 << exponent_bits) - 1) << fraction_bits).then_some(sign | magnitude)
}
