//! The opcode table, as `build.rs` makes it from `tables/opcodes.txt`.

use crate::binary::Encoding;
use crate::{Accepts, Format, InstructionSet, Op, OperandInfo, Role, Traits, Type};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub(crate) struct Row {
    pub name: u16,
    pub format: Format,
    pub signature: u16,
    /// As in the signature, but one lookup nearer.
    pub destination_count: u8,
    pub traits: Traits,
    first_variant: u16,
    /// A bit for each instruction set at which a variant starts, and for each that has the opcode.
    variant_sets: u32,
    sets: u32,
}

/// An opcode from one instruction set up to the next variant's.
pub(crate) struct Variant {
    first_set: InstructionSet,
    /// The narrowest encoding.
    pub encoding: Encoding,
    pub opcode: u16,
    pub name: u16,
    pub forms: Forms,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(crate) struct Forms: u8 {
        const PRESENT = 1 << 0;
        const E32 = 1 << 1;
        const E64 = 1 << 2;
        const SDWA = 1 << 3;
        const DPP = 1 << 4;
        const E64_DPP = 1 << 5;
        const OP_SEL = 1 << 6;
        /// The mnemonic ends in `_e32` or `_e64`.
        const SUFFIX = 1 << 7;
    }
}

const fn row(
    name: u16,
    format: Format,
    signature: u16,
    traits: Traits,
    first_variant: u16,
    variant_count: usize,
) -> Row {
    let (mut variant_sets, mut sets, mut index) = (0, 0, 0);
    while index < variant_count {
        let variant = &VARIANTS[first_variant as usize + index];
        let from_here = u32::MAX << variant.first_set as u32;
        sets = if variant.forms.contains(Forms::PRESENT) { sets | from_here } else { sets & !from_here };
        variant_sets |= 1 << variant.first_set as u32;
        index += 1;
    }
    let destination_count = SIGNATURES[signature as usize].0;
    Row { name, format, signature, destination_count, traits, first_variant, variant_sets, sets }
}

const fn present(first_set: InstructionSet, encoding: Encoding, opcode: u16, name: u16, forms: Forms) -> Variant {
    Variant { first_set, encoding, opcode, name, forms: forms.union(Forms::PRESENT) }
}

const fn absent(first_set: InstructionSet) -> Variant {
    Variant { first_set, encoding: Encoding::Sop1, opcode: 0, name: 0, forms: Forms::empty() }
}

// SPELLINGS is sorted by name. It holds where each name ends in NAMES, and the opcode that it spells.
include!(concat!(env!("OUT_DIR"), "/table.rs"));

pub(crate) fn name(spelling: u16) -> &'static str {
    let index = usize::from(spelling);
    let start = index.checked_sub(1).map_or(0, |before| SPELLINGS[before].0);
    &NAMES[usize::from(start)..usize::from(SPELLINGS[index].0)]
}

/// The opcodes that have this name on some processor.
pub(crate) fn spelt(wanted: &str) -> impl Iterator<Item = Op> {
    // For an assembler, an index by hash is several times as fast as to bisect the table, whose names start alike.
    static FIRST: LazyLock<FxHashMap<&str, u16>> =
        LazyLock::new(|| (0..SPELLINGS.len() as u16).rev().map(|index| (name(index), index)).collect());
    spelt_from(FIRST.get(wanted).copied().unwrap_or(SPELLINGS.len() as u16), wanted)
}

/// The same for a compiler, which asks too seldom to pay for making that index.
pub(crate) fn spelt_by_bisection(wanted: &str) -> impl Iterator<Item = Op> {
    let (mut low, mut high) = (0, SPELLINGS.len() as u16);
    while low < high {
        let middle = low.midpoint(high);
        if name(middle) < wanted { low = middle + 1 } else { high = middle }
    }
    spelt_from(low, wanted)
}

fn spelt_from(first: u16, wanted: &str) -> impl Iterator<Item = Op> {
    let indices = (first..SPELLINGS.len() as u16).take_while(move |&index| name(index) == wanted);
    indices.map(|index| Op(SPELLINGS[usize::from(index)].1))
}

pub(crate) fn operands(signature: u16) -> &'static [OperandInfo] {
    SIGNATURES[usize::from(signature)].1
}

pub(crate) fn reversed(op: Op) -> Option<Op> {
    TWINS.binary_search_by_key(&op.0, |pair| pair.0).ok().map(|index| Op(TWINS[index].1))
}

pub(crate) fn variant(op: Op, set: InstructionSet) -> Option<&'static Variant> {
    let row = &OPS[op.index()];
    let reached = (row.variant_sets << (31 - set as u32)).count_ones() as usize;
    has(op, set).then(|| &VARIANTS[usize::from(row.first_variant) + reached - 1])
}

pub(crate) fn has(op: Op, set: InstructionSet) -> bool {
    OPS[op.index()].sets >> set as u32 & 1 != 0
}
