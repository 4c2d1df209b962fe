//! Casts between integers, floats and address spaces.

use gfxc_ir::{CastOp, Flags, IntPred, Op, Type, Value, space};
use gfxc_isa::{Modifiers, op};
use smallvec::smallvec;

use super::value::SEGMENT_NULL;
use super::{Result, Selector};
use crate::isel::build::{Builder, Element, Float};
use crate::mir::{Bank, Word, Words};

/// Truncates or extends an integer.
pub fn resize(b: &mut Builder, value: &Element, from: u32, to: u32, signed: bool) -> Element {
    let count = to.div_ceil(32) as usize;
    match () {
        _ if from == to => value.clone(),
        _ if to == 1 => b.bit_to_mask(value).into(),
        _ if to < from => {
            let mut narrow = b.settle(value);
            narrow.words.truncate(count);
            narrow
        }
        _ => {
            let mut words = b.extended(value, from, signed);
            if count > words.len() {
                let fill = b.extension(words[words.len() - 1], signed);
                words.resize(count, fill);
            }
            words.into()
        }
    }
}

impl Selector<'_> {
    pub(super) fn cast(&mut self, value: Value, op: CastOp) -> Result<Vec<Element>> {
        let inst = &self.body[value];
        let (from, to, sources) = (self.body.ty(inst.args[0]), inst.ty, self.arguments(value));
        let (from_bits, to_bits) = (from.element_bits(), to.element_bits());
        let signed = matches!(op, CastOp::SExt | CastOp::SiToFp | CastOp::FpToSi) && !inst.flags.contains(Flags::NNEG);
        Ok(match op {
            CastOp::Bitcast => self.reinterpret(&sources[0], from, to),
            CastOp::AddrSpaceCast => {
                let never_null = self.is_never_null(inst.args[0]);
                sources[0]
                    .iter()
                    .map(|pointer| self.cast_pointer(pointer, from, to, never_null))
                    .collect::<Result<_>>()?
            }
            CastOp::FpExt | CastOp::FpTrunc => {
                self.convert_floats(&sources[0], self.float_type(from)?, self.float_type(to)?)
            }
            CastOp::FpToSi | CastOp::FpToUi | CastOp::SiToFp | CastOp::UiToFp if from_bits.max(to_bits) > 64 => {
                let (from, to) = (self.type_name(from), self.type_name(to));
                return Err(self.refuse(format!("conversion from {from} to {to} is not supported")));
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let ty = self.float_type(from)?;
                self.zip(&sources, &mut |b, x| {
                    let whole = b.float_to_int(ty, x[0], to_bits.div_ceil(32) as usize, signed);
                    resize(b, &whole.into(), to_bits.next_multiple_of(32), to_bits, signed)
                })
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let ty = self.float_type(to)?;
                self.zip(&sources, &mut |b, x| {
                    let words = b.extended(x[0], from_bits, signed);
                    b.int_to_float(&words, signed, ty)
                })
            }
            _ => self.zip(&sources, &mut |b, x| resize(b, x[0], from_bits, to_bits, signed)),
        })
    }

    fn convert_floats(&mut self, elements: &[Element], from: Float, to: Float) -> Vec<Element> {
        let paired = if to == Float::Half { op::V_CVT_PK_F16_F32 } else { op::V_CVT_PK_BF16_F32 };
        let has_paired = from == Float::Single && to.bits() == 16 && self.b.has_op(paired);
        let mut converted = Vec::with_capacity(elements.len());
        for pair in elements.chunks(2) {
            if let ([low, high], true) = (pair, has_paired) {
                let word = self.b.with_sources(paired, Bank::Vector, 1, &[low, high], Modifiers::default())[0];
                converted.extend([Element::at(word, 0), Element::at(word, 16)]);
            } else {
                converted.extend(pair.iter().map(|element| self.b.convert_float(from, to, element)));
            }
        }
        converted
    }

    fn is_never_null(&self, mut pointer: Value) -> bool {
        while self.body[pointer].op.is_ptr_add() && self.body[pointer].flags.contains(Flags::INBOUNDS) {
            pointer = self.body[pointer].args[0];
        }
        matches!(self.body[pointer].op, Op::Alloca { .. } | Op::Const(gfxc_ir::Const::Symbol(_)))
            || self.objects.contains_key(&pointer)
    }

    /// A cast between two spaces that share no address gives poison.
    pub(super) fn cast_pointer(
        &mut self,
        pointer: &Element,
        from: Type,
        to: Type,
        never_null: bool,
    ) -> Result<Element> {
        let (words, to_words) = (self.b.words(pointer), to.element_bits().div_ceil(32) as usize);
        let (from, to) = (from.address_space().unwrap_or_default(), to.address_space().unwrap_or_default());
        let cast: Words = match (from, to) {
            (space::LOCAL | space::PRIVATE, space::FLAT) => {
                let (flat, is_real) =
                    (self.flat_address(from, words[0])?, self.b.compare(IntPred::Ne, words[0], SEGMENT_NULL));
                self.b.select_words(if never_null { Word::ONES } else { is_real }, &flat, &[Word::ZERO; 2])
            }
            (space::FLAT, space::LOCAL | space::PRIVATE) => {
                let is_real = self.b.compare_wide(IntPred::Ne, &words, &[Word::ZERO; 2]);
                let offset = self.segment_address(to, words[0]);
                smallvec![self.b.select(if never_null { Word::ONES } else { is_real }, offset, SEGMENT_NULL)]
            }
            _ if space::is_segment(from) || space::is_segment(to) => smallvec![Word::Undef; to_words],
            (space::CONSTANT_32BIT, _) if to_words == 2 => self.widen_constant_pointer(words[0]),
            _ if words.len() == 2 && to_words <= 2 => words[..to_words].into(),
            _ => return Err(self.refuse(format!("a cast from address space {from} to {to} is not supported"))),
        };
        Ok(cast.into())
    }

    pub(super) fn widen_constant_pointer(&self, low: Word) -> Words {
        let high =
            self.cx.function.attrs.string("amdgpu-32bit-address-high-bits").and_then(crate::target::parse_number);
        smallvec![low, Word::Const(high.unwrap_or(0))]
    }
}
