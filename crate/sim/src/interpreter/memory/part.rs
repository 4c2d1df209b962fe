//! Scalars as the bytes that memory holds, and back.

use gfxc_ir::Type;
use gfxc_isa::Features;

use crate::Stop;
use crate::float::Format;
use crate::interpreter::value::{Note, Scalar, common_tolerance, ones, regroup, width_of};
use crate::interpreter::{Subject, not_modelled};

/// One byte of a scalar.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Part {
    pub value: u8,
    pub undefined: u8,
    /// Which byte of the scalar this is, and of how many.
    pub index: (u8, u8),
    pub note: Note,
}

impl Part {
    pub const UNDEFINED: Self = Self { undefined: 0xff, ..Self::known(0) };

    pub const fn known(value: u8) -> Self {
        Self { value, undefined: 0, index: (0, 0), note: Note::Exact }
    }

    pub fn of(scalar: Scalar, width: u32, index: u32) -> Self {
        let (value, undefined) =
            ((scalar.bits >> (8 * index)) as u8, ((scalar.undefined | !ones(width)) >> (8 * index)) as u8);
        let index = match scalar.note {
            Note::Exact => (0, 0),
            Note::Near(format, _) => ((index % (format.bits() / 8)) as u8, (format.bits() / 8) as u8),
            _ => (index as u8, width.div_ceil(8) as u8),
        };
        Self { value, undefined, index, note: scalar.note }
    }
}

/// The scalar that `parts` hold. A note survives only if all that it is about is read back in one piece.
fn assemble(parts: &[Part], width: u32) -> Scalar {
    if let Some((format, ulps)) = common_tolerance(parts.iter().map(|part| (part.note, part.undefined == 0))) {
        let size = format.bits() as usize / 8;
        let is_whole = |float: &[Part]| {
            let fits = |(at, part): (usize, &Part)| {
                part.note == float[0].note && (part.note == Note::Exact || usize::from(part.index.0) == at)
            };
            float.len() == size && float.iter().enumerate().all(fits)
        };
        if width.is_multiple_of(format.bits()) && parts.chunks(size).all(is_whole) {
            let bits = parts.iter().rev().fold(0, |bits, part| bits << 8 | u128::from(part.value));
            return Scalar { bits, undefined: 0, note: Note::Near(format, ulps) };
        }
    }
    let note = parts[0].note;
    let is_whole =
        parts.iter().enumerate().all(|(at, part)| part.note == note && part.index == (at as u8, parts.len() as u8));
    let (mut bits, mut undefined) = (0, 0);
    for part in parts.iter().rev() {
        if part.note == Note::Poison {
            return Scalar::POISON;
        }
        let is_lost = part.note != Note::Exact && !is_whole;
        (bits, undefined) = (
            bits << 8 | u128::from(part.value),
            undefined << 8 | u128::from(if is_lost { 0xff } else { part.undefined }),
        );
    }
    // The spare bits of an odd width must be as a store of that width leaves them.
    if bits & !undefined > ones(width) {
        return Scalar::unknown(width);
    }
    Scalar { note: if is_whole { note } else { Note::Exact }, ..Scalar::partly(bits, undefined, width) }
}

pub(super) fn stored_bytes(ty: Type) -> Result<usize, Stop> {
    let is_odd_vector = ty.is_vector() && !ty.element_bits().is_multiple_of(8) && ty.bits() > 128;
    if is_odd_vector || width_of(ty) != ty.element_bits() {
        Err(not_modelled("this type in memory"))
    } else {
        Ok(ty.bits().div_ceil(8) as usize)
    }
}

/// The scalars of a scalar or vector in memory. Elements that do not fill whole bytes are packed.
pub(crate) fn decode(parts: &[Part], ty: Type, out: &mut Vec<Scalar>) {
    let width = ty.element_bits();
    match width.is_multiple_of(8) {
        true => out.extend(parts.chunks(width as usize / 8).map(|element| assemble(element, width))),
        false => out.extend(regroup(&[assemble(parts, ty.bits())], ty.bits(), width, ty.lanes() as usize)),
    }
}

pub(crate) fn encode(scalars: &[Scalar], ty: Type) -> smallvec::SmallVec<[Part; 16]> {
    let bytes = |scalar: Scalar, width: u32| (0..width.div_ceil(8)).map(move |index| Part::of(scalar, width, index));
    match ty.element_bits() {
        width if width.is_multiple_of(8) => scalars.iter().flat_map(|&scalar| bytes(scalar, width)).collect(),
        width => regroup(scalars, width, ty.bits(), 1).flat_map(|whole| bytes(whole, ty.bits())).collect(),
    }
}

/// An argument or a result, as it would lie in memory.
pub(crate) fn in_memory(subject: &Subject, ty: Type, mut scalars: &[Scalar]) -> Vec<Part> {
    let types = &subject.module.types;
    let mut parts = vec![Part::UNDEFINED; types.store_size(ty) as usize];
    for (leaf, offset) in types.leaves(ty) {
        let own: &[Scalar] = scalars.split_off(..leaf.lanes() as usize).unwrap_or_default();
        // A 16-bit float that is passed as `float` loses the payload of a NaN.
        let widened =
            Format::of(leaf).filter(|format| format.bits() == 16 && !subject.target.has(Features::INSTS_16_BIT));
        let relax = |&scalar: &Scalar| match widened {
            Some(format) if scalar.undefined != 0 => Scalar::unknown(format.bits()),
            Some(format) if format.widen(scalar.bits as u64).is_nan() => {
                Scalar { note: Note::Near(format, 0.0), ..scalar }
            }
            _ => scalar,
        };
        let own = encode(&own.iter().map(relax).collect::<Vec<_>>(), leaf);
        parts[offset as usize..][..own.len()].copy_from_slice(&own);
    }
    parts
}
