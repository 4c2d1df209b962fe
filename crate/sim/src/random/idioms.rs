//! Groups of operations that a compiler likes to turn into one instruction, and that chance alone seldom forms.
//!
//! In a template, `;` ends a line; `#` is the type and `?` that of its comparisons; `@name` is that intrinsic on the
//! type; `~` is a constant, `^` a shift amount and `&` a mask of low bits; and `{a|b}` is one of the choices.

use gfxc_ir::Type;

use super::types::{constant, mangle, spell, splat};
use crate::rng::Rng;

const INTEGER: [&str; 26] = [
    "$ta = mul # $0, $1; $r = {add|sub} # $ta, $2",
    "$ta = and # $0, &; $tb = and # $1, &; $tc = mul # $ta, $tb; $r = add # $tc, $2",
    "$ta = ashr # $0, ^; $tb = {ashr|lshr} # $1, ^; $tc = mul # $ta, $tb; $r = {add|xor} # $tc, $2",
    "$ta = {lshr|ashr} # $0, ^; $r = and # $ta, &",
    "$ta = shl # $0, ^; $r = {lshr|ashr} # $ta, ^",
    "$ta = shl # $0, ^; $r = {or|add|sub} # $ta, $1",
    "$ta = add # $0, $1; $r = shl # $ta, ^",
    "$ta = {and|or|xor|add} # $0, $1; $r = {and|or|xor|add} # $ta, $2",
    "$ta = xor # $0, $1; $tb = and # $ta, $2; $r = xor # $tb, $1",
    "$ta = xor # $1, -1; $r = {and|or|xor} # $0, $ta",
    "$ta = shl # $0, ^; $tb = lshr # $1, ^; $r = or # $ta, $tb",
    "$ta = and # $0, &; $tb = shl # $1, ^; $r = or # $ta, $tb",
    "$ta = call # @{smin|umin|smax|umax}(# $0, # ~); $r = call # @{smin|umin|smax|umax}(# $ta, # ~)",
    "$ta = call # @{smin|umin|smax|umax}(# $0, # $1); $r = call # @{smin|umin|smax|umax}(# $ta, # $2)",
    "$ta = icmp {slt|ult|sge|ugt|eq} # $0, $1; $r = select ? $ta, # $0, # $1",
    "$ta = icmp {slt|ult|ne|eq} # $0, $1; $tb = select ? $ta, # {1|-1}, # 0; $r = {add|sub|and} # $2, $tb",
    "$ta = and # $0, ~; $tb = icmp {eq|ne} # $ta, 0; $r = select ? $tb, # $1, # $2",
    "$ta = add # $0, $1; $tb = icmp {ult|uge} # $ta, $0; $r = select ? $tb, # $2, # $ta",
    "$ta = call # @{ctlz|cttz}(# $0, i1 true); $tb = icmp eq # $0, 0; $r = select ? $tb, # {-1|0}, # $ta",
    "$ta = lshr # $0, 1; $tb = and # $1, 1; $r = add {nuw|} # $ta, $tb",
    "$r = mul # $0, ~",
    "$r = call # @{sshl.sat|ushl.sat}(# $0, # ^)",
    "$r = call # @{scmp|ucmp}(# $0, # $1)",
    "$ta = and # $1, {7|85|127}; $r = call # @clmul(# $0, # $ta)",
    "$ta = sub # $0, $1; $r = call # @abs(# $ta, i1 false)",
    "$ta = call # @{fshl|fshr}(# $0, # {$0|$1}, # ^); $r = {add|xor} # $ta, $2",
];

const DIVISION: [&str; 3] = [
    "$r = {udiv|sdiv|urem|srem} # $0, {2|3|4|7|10|16|100|-8|-5}",
    "$ta = and # $0, &; $tb = and # $1, &; $tc = or # $tb, 1; $r = {udiv|urem} # $ta, $tc",
    "$ta = ashr # $0, ^; $tb = and # $1, 126; $tc = or # $tb, 2; $r = {sdiv|srem} # $ta, $tc",
];

const FLOAT: [&str; 14] = [
    "$ta = fmul # $0, $1; $r = {fadd|fsub} # $ta, $2",
    "$ta = fmul # $0, $1; $r = fsub # $2, $ta",
    "$ta = fneg # $0; $tb = call # @fabs(# $1); $r = {fadd|fsub|fmul} # $ta, $tb",
    "$ta = {fadd|fsub|fmul} # $0, $1; $r = fneg # $ta",
    "$ta = {fadd|fmul} # $0, $1; $r = fmul # $ta, {2.0|4.0|0.5|-1.0|1.0}",
    "$ta = {fadd|fmul} # $0, $1; $tb = call # @maxnum(# $ta, # 0.0); $r = call # @minnum(# $tb, # 1.0)",
    "$ta = call # @{minnum|maxnum}(# $0, # ~); $r = call # @{minnum|maxnum}(# $ta, # ~)",
    "$ta = call # @{minnum|maxnum}(# $0, # $1); $r = call # @{minnum|maxnum}(# $ta, # $2)",
    "$ta = fcmp {olt|ole|ugt|uge} # $0, $1; $r = select ? $ta, # $0, # $1",
    "$ta = fneg # $1; $tb = fcmp {olt|une} # $0, ~; $r = select ? $tb, # $ta, # $2",
    "$r = fdiv # $0, {2.0|-0.25|3.0|1.0}",
    "$r = call # @{minimumnum|maximumnum}(# $0, # $1)",
    "$ta = call # @floor(# $0); $r = fsub # $0, $ta",
    "$r = call # @{canonicalize|nearbyint|roundeven}(# $0)",
];

/// These allow several results, so they are used only on values that go straight to memory.
const INEXACT: [&str; 8] = [
    "$ta = fmul contract # $0, $1; $r = {fadd|fsub} contract # $ta, $2",
    "$ta = fmul contract # $0, $1; $r = fsub contract # $2, $ta",
    "$r = call # @fmuladd(# $0, # $1, # $2)",
    "$r = fdiv {afn|arcp|fast} # $0, $1",
    "$r = fdiv afn # $0, ~",
    "$r = frem # $0, $1",
    "$r = call {afn|} # @sqrt(# $0)",
    "$r = call # @copysign(# $0, # $1)",
];

/// A template on three operands of type `ty`, whose elements are floats or have at least eight bits.
pub(super) fn exact(ty: Type, division: bool, rng: &mut Rng) -> String {
    let template = match ty.element().is_float() {
        true => rng.pick(&FLOAT),
        false if division && ty.bits() <= 128 && rng.percent(25) => rng.pick(&DIVISION),
        false => rng.pick(&INTEGER),
    };
    expand(template, ty, rng)
}

pub(super) fn inexact(ty: Type, rng: &mut Rng) -> String {
    expand(rng.pick(&INEXACT), ty, rng)
}

fn expand(template: &str, ty: Type, rng: &mut Rng) -> String {
    let mut chosen = String::new();
    for (index, part) in template.split(['{', '}']).enumerate() {
        chosen += if index % 2 == 0 { part } else { rng.pick(&part.split('|').collect::<Vec<_>>()) };
    }
    let width = ty.element_bits() as usize;
    let mut text = String::new();
    for word in chosen.split_inclusive([' ', '(', ')', ',', ';']) {
        let (word, end) = word.split_at(word.trim_end_matches([' ', '(', ')', ',', ';']).len());
        let bits = if rng.percent(60) { rng.pick(&[8, 16, 24, 32]) % width } else { rng.below(width) };
        text += &match word {
            "#" => spell(ty),
            "?" => spell(ty.with_element(Type::I1)),
            "~" => constant(ty, rng),
            "^" => splat(ty, bits as i128),
            "&" => splat(ty, (1u128 << bits).wrapping_sub(1) as i128),
            _ if word.starts_with('@') => format!("@llvm.{}.{}", &word[1..], mangle(ty)),
            _ if ty.is_vector() && word.parse::<f64>().is_ok() => format!("splat ({} {word})", spell(ty.element())),
            _ => word.into(),
        };
        text += if end == ";" { "\n" } else { end };
    }
    text.replace("\n ", "\n")
}
