//! The interpreter's values. A value is a list of scalars: one for each element of a vector or an aggregate.

use gfxc_ir::{Type, Types, space};

use crate::Stop;
use crate::float::Format;
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;
use crate::hardware::number::Number;

/// How much of a scalar the IR pins down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Note {
    Exact,
    Poison,
    /// It points into this object. The compiler decides where that lies, so the bits are ours alone.
    Address(u32),
    /// Any float within this many units in the last place will do; for a NaN, any NaN; for a zero, either zero. A scalar
    /// that is wider than the format holds several such floats.
    Near(Format, f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scalar {
    pub bits: u128,
    /// Bits that may be anything. They are zero in `bits`.
    pub undefined: u128,
    pub note: Note,
}

pub(crate) fn ones(width: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - width.min(128))
}

pub(crate) fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// The bits in a scalar of `ty`. Of a buffer pointer we hold only the offset, and the rest as its object.
pub(crate) fn width_of(ty: Type) -> u32 {
    if matches!(ty.element(), Type::Ptr(space::BUFFER_FAT | space::BUFFER_STRIDED)) { 32 } else { ty.element_bits() }
}

impl Scalar {
    pub const ZERO: Self = Self::exact(0);
    pub const POISON: Self = Self { bits: 0, undefined: u128::MAX, note: Note::Poison };

    pub const fn exact(bits: u128) -> Self {
        Self { bits, undefined: 0, note: Note::Exact }
    }

    pub fn partly(bits: u128, undefined: u128, width: u32) -> Self {
        Self { bits: bits & !undefined & ones(width), undefined: undefined & ones(width), note: Note::Exact }
    }

    pub fn unknown(width: u32) -> Self {
        Self::partly(0, u128::MAX, width)
    }

    pub fn from_bits(bits: Bits, width: u32) -> Self {
        Self::partly(bits.value.into(), bits.undefined.into(), width)
    }

    pub fn is_poison(self) -> bool {
        self.note == Note::Poison
    }

    /// The bits, if the IR allows no others.
    pub fn known(self) -> Option<u128> {
        (self.undefined == 0 && self.note == Note::Exact).then_some(self.bits)
    }

    /// The bits of a value that decides `what`.
    pub fn decide(self, what: &str) -> Result<u128, Stop> {
        self.known().ok_or_else(|| Stop::Fault(format!("{what} is poison or not fully defined")))
    }

    /// The same value with no note: whatever the note left open becomes undefined.
    pub fn plain(self, width: u32) -> Self {
        match self.note {
            Note::Exact => self,
            Note::Near(format, ulps) if width.is_multiple_of(format.bits()) => {
                let open =
                    |offset: u32| open_bits(format, (self.bits >> offset & ones(format.bits())) as u64, ulps) << offset;
                Self::partly(self.bits, (0..width).step_by(format.bits() as usize).map(open).sum(), width)
            }
            _ => Self::unknown(width),
        }
    }

    #[inline]
    pub fn to_number(self, kind: Kind) -> Number {
        let exact = || Number::of(kind, Bits { value: self.bits as u64, undefined: self.undefined as u64 });
        match self.note {
            Note::Exact => exact(),
            Note::Near(format, ulps) if Kind::Float(format) == kind => match exact().value {
                value if value.is_finite() => {
                    Number { value, radius: (f64::from(ulps) * format.ulp(value)).max(f64::MIN_POSITIVE) }
                }
                value => Number::exact(value),
            },
            _ => Number::UNDEFINED,
        }
    }

    pub fn from_number(kind: Kind, number: Number) -> Self {
        let rounded = Self::from_bits(number.to_bits(kind), kind.width());
        match kind.format().filter(|_| number.is_defined()) {
            Some(format) if number.radius == 0.0 && number.value.is_nan() => {
                Self { note: Note::Near(format, 0.0), ..rounded }
            }
            Some(format) if number.radius > 0.0 => match number.value.abs() + number.radius < format.largest() {
                true => Self {
                    note: Note::Near(format, (number.radius / format.ulp(number.value) + 2.0) as f32),
                    ..rounded
                },
                false => Self::unknown(format.bits()),
            },
            _ => rounded,
        }
    }
}

/// The bits in which the floats within `ulps` of `bits` may differ.
fn open_bits(format: Format, bits: u64, ulps: f32) -> u128 {
    let middle = format.widen(bits);
    let radius = f64::from(ulps) * format.ulp(middle);
    match middle.abs() > radius && middle.is_finite() {
        true => ones(64 - (format.nearest(middle - radius) ^ format.nearest(middle + radius)).leading_zeros()),
        false if middle == 0.0 && ulps == 0.0 => format.sign_bit().into(),
        false => ones(format.bits()),
    }
}

/// The note that covers floats which lie side by side, if some are `Near` in one format and the others fully known.
pub(crate) fn common_tolerance(mut pieces: impl Iterator<Item = (Note, bool)>) -> Option<(Format, f32)> {
    let tolerance = pieces.try_fold(None, |all: Option<(Format, f32)>, (note, is_defined)| match (note, all) {
        (Note::Exact, _) if is_defined => Some(all),
        (Note::Near(format, ulps), None) => Some(Some((format, ulps))),
        (Note::Near(format, ulps), Some((other, most))) if format == other => Some(Some((format, ulps.max(most)))),
        _ => None,
    });
    tolerance.flatten()
}

/// How many scalars a value of `ty` has.
pub(crate) fn scalar_count(types: &Types, ty: Type) -> usize {
    match ty {
        Type::Void | Type::Token | Type::Metadata => 0,
        _ if ty.is_aggregate() => types.leaves(ty).iter().map(|(leaf, _)| leaf.lanes() as usize).sum(),
        _ => ty.lanes() as usize,
    }
}

/// Reinterprets scalars `from` bits wide as `count` scalars `to` bits wide. Missing bits are undefined.
pub(crate) fn regroup(scalars: &[Scalar], from: u32, to: u32, count: usize) -> impl Iterator<Item = Scalar> {
    (0..count as u32).map(move |index| {
        if from == to {
            return scalars[index as usize];
        }
        let sources = scalars.get((index * to / from) as usize..((index + 1) * to).div_ceil(from) as usize);
        let tolerance = sources
            .and_then(|sources| common_tolerance(sources.iter().map(|source| (source.note, source.undefined == 0))));
        let tolerance =
            tolerance.filter(|(format, _)| from.is_multiple_of(format.bits()) && to.is_multiple_of(format.bits()));
        let (mut bits, mut undefined, mut filled) = (0, 0, 0);
        while filled < to {
            let (source, offset) = ((index * to + filled) / from, (index * to + filled) % from);
            let source = scalars.get(source as usize).copied().unwrap_or(Scalar::unknown(from));
            if source.is_poison() {
                return Scalar::POISON;
            }
            let source = if tolerance.is_some() { source } else { source.plain(from) };
            bits |= source.bits >> offset << filled;
            undefined |= source.undefined >> offset << filled;
            filled += from - offset;
        }
        Scalar {
            note: tolerance.map_or(Note::Exact, |(format, ulps)| Note::Near(format, ulps)),
            ..Scalar::partly(bits, undefined, to)
        }
    })
}

/// A scalar or vector as the hardware would hold it, in pieces `width` bits wide. Poison becomes undefined bits.
pub(crate) fn to_pieces(scalars: &[Scalar], ty: Type, width: u32) -> Vec<Bits> {
    let plain: Vec<_> = scalars.iter().map(|scalar| scalar.plain(width_of(ty))).collect();
    let pieces = regroup(&plain, width_of(ty), width, ty.bits().div_ceil(width) as usize);
    pieces.map(|piece| Bits { value: piece.bits as u64, undefined: piece.undefined as u64 }).collect()
}

pub(crate) fn from_pieces(pieces: &[Bits], width: u32, ty: Type) -> Vec<Scalar> {
    let pieces: Vec<_> = pieces.iter().map(|&piece| Scalar::from_bits(piece, width)).collect();
    regroup(&pieces, width, width_of(ty), ty.lanes() as usize).collect()
}
