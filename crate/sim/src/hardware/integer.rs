//! Integer and bit operations, by stem.

use super::alu::Function::{Halves, Tracked, Whole};
use super::alu::Kind::{Signed, Unsigned};
use super::alu::{Context, Function, Kind, Operation};
use super::bits::{Bits, ones};

const U32: Kind = Unsigned(32);

pub(super) fn operation(stem: &str, result: Kind, source: Kind, scalar: bool) -> Option<Operation> {
    if let Some(function) = comparison(stem) {
        return Some(Operation::new(Unsigned(1), source, function));
    }
    if let Some(function) = on_packed_elements(stem) {
        let result = if stem.starts_with("sat_pk") { Unsigned(16) } else { U32 };
        let accumulator = if source.is_signed() { Signed(32) } else { U32 };
        let result = if stem.starts_with("dot") { accumulator } else { result };
        return Some(Operation::new(result, source, function).with_sources([U32, U32, accumulator]));
    }
    if stem == "ashr_pk" {
        let function = match result.is_signed() {
            true => Whole(|_, a, b, c| shifted_bytes([a, b], c, (-128, 127))),
            false => Whole(|_, a, b, c| shifted_bytes([a, b], c, (0, 255))),
        };
        return Some(Operation::new(Unsigned(16), source, function).with_sources([source, source, Unsigned(5)]));
    }
    if stem == "cvt_pk" {
        let function = match result.is_signed() {
            true => Halves(|_, a| (a as i64).clamp(-0x8000, 0x7fff) as u64),
            false => Halves(|_, a| a.min(0xffff)),
        };
        return Some(Operation::new(U32, source, function));
    }
    let function = bitwise(stem).or_else(|| shifting(stem, scalar)).or_else(|| arithmetic(stem));
    Some(Operation::new(result, source, function.or_else(|| counting(stem))?))
}

fn comparison(stem: &str) -> Option<Function> {
    let predicate = ["cmp_", "cmpx_", "cmpk_"].iter().find_map(|prefix| stem.strip_prefix(prefix));
    Some(Tracked(match predicate.unwrap_or(if stem.starts_with("bitcmp") { stem } else { "" }) {
        "f" => |_, _, _, _| Bits::ZERO,
        "t" => |_, _, _, _| Bits::known(1),
        "eq" => |_, a, b, _| a.equals(b),
        "ne" | "lg" => |_, a, b, _| !a.equals(b),
        "lt" => |context, a, b, _| less(context, a, b),
        "gt" => |context, a, b, _| less(context, b, a),
        "ge" => |context, a, b, _| !less(context, a, b),
        "le" => |context, a, b, _| !less(context, b, a),
        "bitcmp0" => |context, a, b, _| !right(context, a, b),
        "bitcmp1" => |context, a, b, _| right(context, a, b),
        _ => return None,
    }))
}

fn bitwise(stem: &str) -> Option<Function> {
    Some(Tracked(match stem {
        "mov" | "movk" | "sext" | "cvt" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => |_, a, _, _| a,
        "not" => |_, a, _, _| !a,
        "and" => |_, a, b, _| a & b,
        "or" => |_, a, b, _| a | b,
        "xor" => |_, a, b, _| a ^ b,
        "nand" => |_, a, b, _| !(a & b),
        "nor" => |_, a, b, _| !(a | b),
        "xnor" => |_, a, b, _| !(a ^ b),
        "andn1" => |_, a, b, _| !a & b,
        "andn2" => |_, a, b, _| a & !b,
        "orn1" => |_, a, b, _| !a | b,
        "orn2" => |_, a, b, _| a | !b,
        "and_or" => |_, a, b, c| a & b | c,
        "or3" => |_, a, b, c| a | b | c,
        "xor3" => |_, a, b, c| a ^ b ^ c,
        "bfi" => |_, a, b, c| a & b | !a & c,
        "bitop3" => truth_table,
        "cndmask" => |_, a, b, c| c.select(b, a),
        "cselect" => |_, a, b, c| c.select(a, b),
        "brev" | "bfrev" => |context, a, _, _| a.rearrange(u64::reverse_bits) >> (64 - context.width),
        "perm" => permute_bytes,
        "prng" => |_, a, _, _| a << 1 ^ a.bit(31).select(Bits::known(197), Bits::ZERO),
        "wqm" => |_, a, _, _| by_groups(16, 4, |quad| a.field(4 * quad, 4).is_nonzero().sign_extend(1)),
        "quadmask" => |_, a, _, _| by_groups(16, 1, |quad| a.field(4 * quad, 4).is_nonzero()),
        "bitreplicate" => |_, a, _, _| by_groups(32, 2, |index| a.bit(index).sign_extend(1)),
        _ => return None,
    }))
}

fn shifting(stem: &str, scalar: bool) -> Option<Function> {
    Some(Tracked(match stem {
        "lshl" => |context, a, b, _| left(context, a, b),
        "lshr" | "ashr" => |context, a, b, _| right(context, a, b),
        "lshlrev" => |context, a, b, _| left(context, b, a),
        "lshrrev" | "ashrrev" => |context, a, b, _| right(context, b, a),
        "lshl_or" => |context, a, b, c| left(context, a, b) | c,
        // The 64-bit form shifts by at most four, and takes any greater amount for zero.
        "lshl_add" => |context, a, b, c| match context.width {
            64 => a.shift_left(b, if b.value & 7 > 4 { 0 } else { 3 }) + c,
            _ => left(context, a, b) + c,
        },
        "add_lshl" => |context, a, b, c| left(context, a + b, c),
        "lshl1_add" => |_, a, b, _| (a << 1) + b,
        "lshl2_add" => |_, a, b, _| (a << 2) + b,
        "lshl3_add" => |_, a, b, _| (a << 3) + b,
        "lshl4_add" => |_, a, b, _| (a << 4) + b,
        "alignbit" => |_, a, b, c| (a << 32 | b).shift_right(c, 5),
        "alignbyte" => |_, a, b, c| (a << 32 | b).shift_right(c << 3, 5),
        "bfm" => |context, a, b, _| left(context, left(context, Bits::known(1), a) - Bits::known(1), b),
        "bfe" if scalar => |context, a, b, _| extract(context, a, b, b.field(16, 7)),
        "bfe" => |context, a, b, c| extract(context, a, b, c.low(5)),
        "bitset0" => |context, a, b, _| b & !left(context, Bits::known(1), a),
        "bitset1" => |context, a, b, _| b | left(context, Bits::known(1), a),
        _ => return None,
    }))
}

fn arithmetic(stem: &str) -> Option<Function> {
    Some(Tracked(match stem {
        "add" | "addk" | "add_nc" | "add_co" | "add_co_ci" | "addc" | "add3" => |_, a, b, c| a + b + c,
        "sub" | "sub_nc" | "sub_co" | "sub_co_ci" | "subb" => |_, a, b, c| a - b - c,
        "subrev" | "subrev_nc" | "subrev_co" | "subrev_co_ci" => |_, a, b, c| b - a - c,
        "xad" => |_, a, b, c| (a ^ b) + c,
        "mul" | "mulk" | "mul_lo" | "mad" | "mad_co" | "mad_nc" | "mad_legacy" => |_, a, b, c| a * b + c,
        "mul_hi" => |_, a, b, _| (a * b) >> 32,
        "min" => |context, a, b, _| least(context, a, b),
        "max" => |context, a, b, _| greatest(context, a, b),
        "add_min" => |context, a, b, c| least(context, saturated(context, a + b), c),
        "add_max" => |context, a, b, c| greatest(context, saturated(context, a + b), c),
        "min3" => |context, a, b, c| least(context, least(context, a, b), c),
        "max3" => |context, a, b, c| greatest(context, greatest(context, a, b), c),
        "minmax" => |context, a, b, c| greatest(context, least(context, a, b), c),
        "maxmin" => |context, a, b, c| least(context, greatest(context, a, b), c),
        "med3" => {
            |context, a, b, c| greatest(context, least(context, a, b), least(context, greatest(context, a, b), c))
        }
        _ => return None,
    }))
}

fn counting(stem: &str) -> Option<Function> {
    Some(match stem {
        "abs" | "absdiff" => Whole(|_, a, b, _| (a.wrapping_sub(b) as i32).unsigned_abs().into()),
        "bcnt" | "bcnt1" => Tracked(|_, a, b, _| Bits::wholly(a.value.count_ones().into(), a.undefined).low(7) + b),
        "bcnt0" => Whole(|context, a, _, _| (context.width - a.count_ones()).into()),
        "ff1" | "ffbl" => Tracked(|_, a, _, _| first_one(a)),
        "ff0" => Tracked(|context, a, _, _| first_one((!a).low(context.width))),
        "flbit" | "ffbh" => Tracked(|context, a, _, _| {
            let unlike_sign = if context.signed { a ^ a.bit(63).sign_extend(1) } else { a };
            first_one(unlike_sign.rearrange(u64::reverse_bits) >> (64 - context.width))
        }),
        _ => return None,
    })
}

/// Operations whose named type is that of the elements within each 32-bit source.
fn on_packed_elements(stem: &str) -> Option<Function> {
    Some(match stem {
        "pack_ll" => Tracked(|_, a, b, _| a.with_field(16, 16, b)),
        "pack_lh" => Tracked(|_, a, b, _| a.with_field(16, 16, b >> 16)),
        "pack_hl" => Tracked(|_, a, b, _| (a >> 16).with_field(16, 16, b)),
        "pack_hh" => Tracked(|_, a, b, _| (a >> 16).with_field(16, 16, b >> 16)),
        "sad" => Tracked(|context, a, b, c| {
            Bits::wholly(sum_over(context, a.value, b.value, |a, b| (a - b).abs()), a.undefined | b.undefined) + c
        }),
        "sad_hi" => Whole(|context, a, b, c| (sum_over(context, a, b, |a, b| (a - b).abs()) << 16) + c),
        "msad" => Whole(|context, a, b, c| sum_over(context, a, b, |a, b| if b == 0 { 0 } else { (a - b).abs() }) + c),
        "dot2" | "dot4" | "dot8" | "dot2c" | "dot4c" | "dot8c" => {
            Whole(|context, a, b, c| sum_over(context, a, b, |a, b| a * b).wrapping_add(c))
        }
        "lerp" => Tracked(|_, a, b, c| {
            by_groups(4, 8, |byte| (a.field(8 * byte, 8) + b.field(8 * byte, 8) + c.bit(8 * byte)) >> 1)
        }),
        "sat_pk" => {
            Whole(|_, a, _, _| (a as i16).clamp(0, 255) as u64 | (((a >> 16) as i16).clamp(0, 255) as u64) << 8)
        }
        "sat_pk4" => Tracked(|context, a, _, _| {
            let nibble = Context { width: 4, ..*context };
            by_groups(4, 4, |byte| saturated(&nibble, (a >> (8 * byte)).extend(8, context.signed)))
        }),
        _ => return None,
    })
}

/// A dot product of integers `width` bits wide. Bits 0 and 1 of `context.extra` say which sources are signed.
pub(super) fn mixed_dot(width: u32) -> Operation {
    let function = Whole(|context, a, b, c| {
        let element = |source: u64, index: u32, sign: u32| {
            (Bits::known(source) >> (index * context.width)).extend(context.width, context.extra & sign != 0).value
        };
        (0..32 / context.width).fold(c, |sum, at| sum.wrapping_add(element(a, at, 1).wrapping_mul(element(b, at, 2))))
    });
    Operation::new(Signed(32), Unsigned(width), function).with_sources([U32, U32, Signed(32)])
}

fn sum_over(context: &Context, a: u64, b: u64, term: fn(i64, i64) -> i64) -> u64 {
    let element = |source: u64, index: u32| {
        (Bits::known(source) >> (index * context.width)).extend(context.width, context.signed).value as i64
    };
    (0..32 / context.width).map(|index| term(element(a, index), element(b, index))).sum::<i64>() as u64
}

fn by_groups(count: u32, width: u32, group: impl Fn(u32) -> Bits) -> Bits {
    (0..count).fold(Bits::ZERO, |all, index| all | group(index).low(width) << (index * width))
}

/// The nearest value that the context's type holds.
fn saturated(context: &Context, value: Bits) -> Bits {
    let (least, greatest) = if context.signed { Signed(context.width) } else { Unsigned(context.width) }.range();
    Bits::wholly((value.value as i64).clamp(least, greatest) as u64, value.undefined)
}

fn shifted_bytes(sources: [u64; 2], amount: u64, (least, greatest): (i64, i64)) -> u64 {
    let [low, high] = sources.map(|source| (source as i64 >> amount).clamp(least, greatest) as u64 & 0xff);
    low | high << 8
}

fn less(context: &Context, a: Bits, b: Bits) -> Bits {
    if context.signed { a.is_less(b) } else { a.is_below(b) }
}

fn least(context: &Context, a: Bits, b: Bits) -> Bits {
    less(context, a, b).select(a, b)
}

fn greatest(context: &Context, a: Bits, b: Bits) -> Bits {
    less(context, a, b).select(b, a)
}

fn left(context: &Context, value: Bits, amount: Bits) -> Bits {
    value.shift_left(amount, context.width.ilog2())
}

fn right(context: &Context, value: Bits, amount: Bits) -> Bits {
    match context.signed {
        true => value.shift_right_signed(amount, context.width.ilog2()),
        false => value.shift_right(amount, context.width.ilog2()),
    }
}

fn extract(context: &Context, value: Bits, offset: Bits, width: Bits) -> Bits {
    right(context, value, offset).extend(width.value as u32, context.signed).chosen_by(width)
}

/// The index of the lowest one, or -1. The bits above it do not matter.
fn first_one(bits: Bits) -> Bits {
    let index = bits.value.trailing_zeros();
    Bits::wholly(if bits.value == 0 { u64::MAX } else { index.into() }, bits.undefined & ones(index + 1))
}

fn truth_table(context: &Context, a: Bits, b: Bits, c: Bits) -> Bits {
    // Choosing by one source at a time keeps a result defined when the table ignores that source.
    let choose = |by: Bits, set: Bits, clear: Bits| by & set | !by & clear | set & clear;
    let entry = |index: u32| Bits::known((context.extra >> index).into()).sign_extend(1);
    let by_c = |index: u32| choose(c, entry(index + 1), entry(index));
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)))
}

fn permute_bytes(_: &Context, a: Bits, b: Bits, selectors: Bits) -> Bits {
    let bytes = a << 32 | b;
    by_groups(4, 8, |index| {
        let selector = selectors.field(8 * index, 8);
        let byte = match selector.value as u32 {
            byte @ 0..8 => bytes >> (8 * byte),
            half @ 8..12 => bytes.bit(16 * (half - 8) + 15).sign_extend(1),
            12 => Bits::ZERO,
            _ => Bits::known(0xff),
        };
        byte.chosen_by(selector)
    })
}
