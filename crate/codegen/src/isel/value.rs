//! The forms that an IR value takes: elements, registers of a phi, words of an argument, and bits in memory.

use std::ops::Range;

use gfxc_ir::{AttrFlags, Attributes, Const, Op, Type, Value};
use gfxc_isa::Features;
use smallvec::{SmallVec, smallvec};

use super::{Elements, Result, Selector};
use crate::analysis::flow::Class;
use crate::isel::build::{BitReader, Element, Float};
use crate::mir::{Word, Words};

/// The null pointer of the small address spaces, in which zero is a valid address.
pub const SEGMENT_NULL: Word = Word::ONES;

pub fn float_of(ty: Type) -> Option<Float> {
    match ty.element() {
        Type::Half => Some(Float::Half),
        Type::BFloat => Some(Float::Bf16),
        Type::Float => Some(Float::Single),
        Type::Double => Some(Float::Double),
        _ => None,
    }
}

/// Vectors of bytes and of 16-bit elements cross blocks packed.
fn is_packed(leaf: Type) -> bool {
    leaf.is_vector() && matches!(leaf.element_bits(), 8 | 16)
}

impl Selector<'_> {
    pub(super) fn define(&mut self, value: Value, mut elements: Vec<Element>) {
        let inst = &self.body[value];
        if inst.ty.element() == Type::I1 && self.flow.classes[value] != Class::Divergent {
            elements.iter().for_each(|element| self.b.mark_uniform(element.word()));
        }
        if let (Some(most), [element]) = (inst.range().and_then(|range| range.unsigned_max()), elements.as_mut_slice())
            && inst.ty == Type::I32
        {
            element.words[0] = self.b.with_unsigned_bits(element.word(), 64 - most.leading_zeros());
        }
        if self.cx.options.explain.is_some() {
            // Kernel arguments and IDs arrive before any value stands for them.
            for var in elements.iter().flat_map(|element| &element.words).filter_map(|word| word.var()) {
                self.b.func.vars[var].origin.get_or_insert(value);
            }
        }
        if !elements.is_empty() || inst.ty != Type::Void {
            self.values[value] = Some(elements.into());
        }
        self.carry_out_of_loop(value);
    }

    pub(super) fn get(&mut self, value: Value) -> Elements {
        if let Some(live_out) = self.live_out(value) {
            return live_out;
        }
        self.values[value].clone().unwrap_or_else(|| {
            let mut elements = Vec::new();
            self.constant(value, &mut elements);
            let elements: Elements = elements.into();
            // Addresses take instructions, which hold only where they dominate.
            if elements.iter().all(|element| element.words.iter().all(|word| word.var().is_none())) {
                self.values[value] = Some(elements.clone());
            }
            elements
        })
    }

    /// A scalar.
    pub(super) fn element(&mut self, value: Value) -> Element {
        self.get(value)[0].clone()
    }

    /// A scalar of at most a dword, or a mask.
    pub(super) fn word(&mut self, value: Value) -> Word {
        let element = self.element(value);
        self.b.low(&element)
    }

    /// A scalar or a vector, as it would lie in memory.
    pub(super) fn words(&mut self, value: Value) -> Words {
        let elements = self.get(value);
        self.b.pack(&elements, self.body.ty(value).element_bits())
    }

    /// An integer as one extended dword.
    pub(super) fn index(&mut self, value: Value, signed: bool) -> Word {
        let element = self.element(value);
        self.b.extended(&element, self.body.ty(value).bits(), signed)[0]
    }

    /// A scalar or a vector from its bits.
    pub(super) fn unpack_words(&mut self, ty: Type, words: &[Word]) -> Vec<Element> {
        let mut padded = Words::from_slice(words);
        padded.resize(words.len().max(ty.bits().div_ceil(32) as usize), Word::Undef);
        self.b.unpack(&padded, ty.element_bits(), ty.lanes())
    }

    /// Recurses only as deep as types nest, which the reader bounds.
    fn constant(&mut self, value: Value, out: &mut Vec<Element>) {
        let inst = &self.body[value];
        let words_of = |ty: Type| ty.element_bits().div_ceil(32) as usize;
        match inst.op {
            Op::Const(Const::Aggregate) => inst.args.iter().for_each(|&member| self.constant(member, out)),
            Op::Const(Const::Symbol(symbol)) => out.push(self.symbol_address(symbol).into()),
            Op::Const(Const::Int(bit)) if inst.ty == Type::I1 => {
                out.push(Word::Const((bit as u32).wrapping_neg()).into())
            }
            Op::Const(Const::Int(_) | Const::Wide(_) | Const::Float(_)) => {
                let wide = self.body.const_words(value).unwrap_or_default();
                let halves = wide.iter().flat_map(|&bits| crate::isel::build::constant_words(bits));
                out.push(halves.chain(std::iter::repeat(Word::ZERO)).take(words_of(inst.ty)).collect::<Words>().into());
            }
            op => {
                let fill = if op == Op::Const(Const::Zero) { Word::ZERO } else { Word::Undef };
                for leaf in self.leaves(inst.ty) {
                    let words: Words = smallvec![fill; words_of(leaf)];
                    out.extend(std::iter::repeat_n(words.into(), leaf.lanes() as usize));
                }
            }
        }
    }

    /// The scalars and vectors in a type.
    pub(super) fn leaves(&self, ty: Type) -> SmallVec<[Type; 1]> {
        match ty {
            _ if ty.is_aggregate() => self.module.types.leaves(ty).into_iter().map(|(leaf, _)| leaf).collect(),
            _ if ty.is_sized() => smallvec![ty],
            _ => SmallVec::new(),
        }
    }

    /// Each leaf of a type, with its elements.
    pub(super) fn split<'e>(&self, ty: Type, mut elements: &'e [Element]) -> SmallVec<[(Type, &'e [Element]); 1]> {
        let take = |leaf: Type| (leaf, elements.split_off(..leaf.lanes() as usize).unwrap_or_default());
        self.leaves(ty).into_iter().map(take).collect()
    }

    /// Which of an aggregate's elements belong to a member.
    pub(super) fn member_range(&self, ty: Type, index: u32) -> Range<usize> {
        let count = |index: u32| {
            let member = self.module.types.member(ty, index.into()).map_or(Type::Void, |(member, _)| member);
            self.leaves(member).iter().map(|leaf| leaf.lanes() as usize).sum::<usize>()
        };
        let start = if matches!(ty, Type::Array(_)) { index as usize * count(0) } else { (0..index).map(count).sum() };
        start..start + count(index)
    }

    pub(super) fn float_type(&self, ty: Type) -> Result<Float> {
        float_of(ty).ok_or_else(|| {
            self.refuse(format!(
                "arithmetic on {} needs a run-time library that the GPU lacks",
                self.type_name(ty.element())
            ))
            .with_help("use double, or do the arithmetic in integers")
        })
    }

    /// For each register of a value that crosses blocks, whether it is a lane mask.
    pub(super) fn register_kinds(&self, ty: Type) -> SmallVec<[bool; 8]> {
        let mut kinds = SmallVec::new();
        for leaf in self.leaves(ty) {
            let count = if is_packed(leaf) {
                leaf.bits().div_ceil(32)
            } else {
                leaf.lanes() * leaf.element_bits().div_ceil(32)
            };
            kinds.extend(std::iter::repeat_n(leaf.element() == Type::I1, count as usize));
        }
        kinds
    }

    pub(super) fn pack_registers(&mut self, ty: Type, elements: &[Element]) -> Words {
        let mut words = Words::new();
        for (leaf, elements) in self.split(ty, elements) {
            if is_packed(leaf) {
                words.extend(self.b.pack(elements, leaf.element_bits()));
            } else {
                elements.iter().for_each(|element| words.extend(self.b.words(element)));
            }
        }
        words
    }

    pub(super) fn unpack_registers(&mut self, ty: Type, mut words: &[Word]) -> Vec<Element> {
        let mut elements = Vec::new();
        let mut take = |bits: u32| words.split_off(..bits.div_ceil(32) as usize).unwrap_or_default();
        for leaf in self.leaves(ty) {
            if is_packed(leaf) {
                elements.extend(self.unpack_words(leaf, take(leaf.bits())));
            } else {
                elements.extend((0..leaf.lanes()).map(|_| Element::from(Words::from_slice(take(leaf.element_bits())))));
            }
        }
        elements
    }

    /// The words of an argument or result. Without 16-bit instructions, a 16-bit float travels as a `float`.
    pub(super) fn pack_abi(&mut self, ty: Type, elements: &[Element], attrs: &Attributes) -> Words {
        let mut words = Words::new();
        let extends = attrs.has(AttrFlags::ZEROEXT | AttrFlags::SIGNEXT);
        for (leaf, elements) in self.split(ty, elements) {
            let bits = leaf.element_bits();
            if leaf.is_vector() && bits == 16 && self.b.has(Features::INSTS_16_BIT) {
                words.extend(self.b.pack(elements, bits));
                continue;
            }
            for element in elements {
                words.extend(match float_of(leaf).filter(|_| bits == 16 && !self.b.has(Features::INSTS_16_BIT)) {
                    Some(narrow) => {
                        let wide = self.b.convert_float(narrow, Float::Single, element);
                        self.b.words(&wide)
                    }
                    None if extends || bits == 1 => self.b.extended(element, bits, attrs.has(AttrFlags::SIGNEXT)),
                    None => self.b.words(element),
                });
            }
        }
        words
    }

    pub(super) fn unpack_abi(&mut self, ty: Type, mut words: &[Word], attrs: &Attributes) -> Vec<Element> {
        let mut elements = Vec::new();
        let mut take = |bits: u32| words.split_off(..bits.div_ceil(32) as usize).unwrap_or_default();
        for leaf in self.leaves(ty) {
            let bits = leaf.element_bits();
            if bits == 16 && leaf.is_vector() && self.b.has(Features::INSTS_16_BIT) {
                elements.extend(self.unpack_words(leaf, take(leaf.bits())));
                continue;
            }
            for _ in 0..leaf.lanes() {
                let element = Element::from(Words::from_slice(take(bits)));
                if ty.is_int() && bits < 32 && attrs.has(AttrFlags::ZEROEXT) {
                    self.b.with_unsigned_bits(element.word(), bits);
                } else if ty.is_int() && bits < 32 && attrs.has(AttrFlags::SIGNEXT) {
                    self.b.with_signed_bits(element.word(), bits);
                }
                elements.push(match float_of(leaf).filter(|_| !self.b.has(Features::INSTS_16_BIT)) {
                    Some(Float::Half) => self.b.convert_float(Float::Single, Float::Half, &element),
                    Some(Float::Bf16) => Element::at(element.word(), 16),
                    _ if bits == 1 => self.b.bit_to_mask(&element).into(),
                    _ => element,
                });
            }
        }
        elements
    }

    /// The same bits, cut into other elements.
    pub(super) fn reinterpret(&mut self, elements: &[Element], from: Type, to: Type) -> Vec<Element> {
        if from.element_bits() == to.element_bits() {
            return elements.to_vec();
        }
        let mut reader = BitReader::default();
        elements.iter().for_each(|element| reader.push(&mut self.b, element, from.element_bits()));
        (0..to.lanes()).map(|_| reader.take(&mut self.b, to.element_bits())).collect()
    }

    pub(super) fn freeze(&mut self, value: Value) -> Vec<Element> {
        let mut elements = self.get(value).to_vec();
        let words = elements.iter_mut().flat_map(|element| &mut element.words);
        words.filter(|word| **word == Word::Undef).for_each(|word| *word = Word::ZERO);
        elements
    }
}
