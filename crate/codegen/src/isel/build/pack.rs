//! Elements, and the packing of narrow ones into dwords.
//!
//! An element narrower than a dword stays where it was found, at some shift, among bits that mean nothing. So taking
//! a vector apart is free, and putting it together again is too if nothing moved.

use gfxc_ir::IntPred;
use gfxc_isa::op;
use smallvec::{SmallVec, smallvec};

use super::int::low_mask;
use super::{Builder, Shift};
use crate::mir::{Word, Words, copy_words};

/// A scalar of the IR: a number, a pointer or a boolean.
#[derive(Debug, Default, PartialEq)]
pub struct Element {
    pub words: Words,
    /// Where a narrow element starts in its word.
    pub shift: u8,
    /// The width of a float whose sign is still to be changed by `abs` and then `neg`, which a user may do for nothing.
    pub float_bits: u8,
    pub neg: bool,
    pub abs: bool,
}

impl Clone for Element {
    #[inline]
    fn clone(&self) -> Element {
        Element { words: copy_words(&self.words), ..*self }
    }
}

impl From<Word> for Element {
    fn from(word: Word) -> Element {
        copy_words(&[word]).into()
    }
}

impl From<Words> for Element {
    fn from(words: Words) -> Element {
        Element { words, ..Element::default() }
    }
}

impl Element {
    pub fn word(&self) -> Word {
        self.words[0]
    }

    pub fn at(word: Word, shift: u32) -> Element {
        match word {
            Word::Const(bits) => Word::Const(bits >> shift).into(),
            Word::Undef => word.into(),
            _ => Element { shift: shift as u8, ..word.into() },
        }
    }

    pub fn has_modifiers(&self) -> bool {
        self.neg || self.abs
    }
}

/// `bits` bits of `word`, from `shift` up.
#[derive(Clone, Copy)]
struct Field {
    word: Word,
    shift: u32,
    bits: u32,
}

/// A string of bits, to be cut up in another way than it was put together.
#[derive(Default)]
pub struct BitReader {
    fields: SmallVec<[Field; 8]>,
    next: usize,
}

impl BitReader {
    pub fn push_word(&mut self, word: Word, shift: u32, bits: u32) {
        match self.fields.last_mut() {
            Some(last) if last.word == word && last.shift + last.bits == shift && word.var().is_some() => {
                last.bits += bits
            }
            _ => self.fields.push(Field { word, shift, bits }),
        }
    }

    pub fn push_words(&mut self, words: &[Word], bits: u32) {
        for (&word, start) in words.iter().zip((0..bits).step_by(32)) {
            self.push_word(word, 0, (bits - start).min(32));
        }
    }

    pub fn push(&mut self, builder: &mut Builder, element: &Element, bits: u32) {
        let element = builder.settle(element);
        match bits {
            1 => self.push_word(builder.select(element.word(), 1.into(), Word::ZERO), 0, 1),
            ..=32 => self.push_word(element.word(), element.shift.into(), bits),
            _ => self.push_words(&element.words, bits),
        }
    }

    /// Drops fewer bits than the next field has.
    pub fn skip(&mut self, bits: u32) {
        if let Some(field) = self.fields.get_mut(self.next) {
            (field.shift, field.bits) = (field.shift + bits, field.bits - bits);
        }
    }

    /// The next element of this width. Past the end, the bits are undefined.
    pub fn take(&mut self, builder: &mut Builder, bits: u32) -> Element {
        if bits > 32 {
            return self.take_words(builder, bits).into();
        }
        let element = self.take_bits(builder, bits);
        if bits == 1 { builder.bit_to_mask(&element).into() } else { element }
    }

    fn take_bits(&mut self, builder: &mut Builder, bits: u32) -> Element {
        if let Some(whole) = self.fields.get(self.next).filter(|field| field.bits == bits) {
            self.next += 1;
            return Element::at(whole.word, whole.shift);
        }
        let mut fields: SmallVec<[Field; 4]> = SmallVec::new();
        let mut missing = bits;
        while let Some(field) = self.fields.get_mut(self.next).filter(|_| missing > 0) {
            let count = field.bits.min(missing);
            fields.push(Field { bits: count, ..*field });
            (field.shift, field.bits, missing) = (field.shift + count, field.bits - count, missing - count);
            self.next += usize::from(field.bits == 0);
        }
        match fields[..] {
            [only] => Element::at(only.word, only.shift),
            _ => builder.join_fields(&fields).into(),
        }
    }

    /// The same, with the bits at the bottom of their words.
    pub fn take_words(&mut self, builder: &mut Builder, bits: u32) -> Words {
        let take = |start: u32| {
            let part = self.take_bits(builder, (bits - start).min(32));
            builder.low(&part)
        };
        (0..bits).step_by(32).map(take).collect()
    }
}

impl Builder {
    /// Applies a float's pending change of sign.
    pub fn settle(&mut self, element: &Element) -> Element {
        let mut plain = Element { neg: false, abs: false, float_bits: 0, ..element.clone() };
        if element.has_modifiers() {
            let top = plain.words.len() - 1;
            // Both halves change, so that the two elements of a packed pair share the instruction.
            let sign = if element.float_bits == 16 && element.shift.is_multiple_of(16) {
                0x8000_8000
            } else {
                1 << (u32::from(element.float_bits - 1 + element.shift) % 32)
            };
            plain.words[top] = match (element.abs, element.neg) {
                (true, true) => self.or(plain.words[top], sign),
                (true, false) => self.and(plain.words[top], !sign),
                _ => self.xor(plain.words[top], sign),
            };
        }
        plain
    }

    /// An element's words, with its bits at the bottom.
    pub fn words(&mut self, element: &Element) -> Words {
        if element.shift == 0 && !element.has_modifiers() {
            return copy_words(&element.words);
        }
        let plain = self.settle(element);
        match plain.shift {
            0 => plain.words,
            shift => smallvec![self.shift(Shift::Right, plain.word(), u32::from(shift))],
        }
    }

    pub fn low(&mut self, element: &Element) -> Word {
        if element.shift == 0 && !element.has_modifiers() { element.word() } else { self.words(element)[0] }
    }

    /// An integer's words, with the top one extended.
    pub fn extended(&mut self, element: &Element, bits: u32, signed: bool) -> Words {
        if bits == 1 {
            return smallvec![self.select(element.word(), if signed { Word::ONES } else { 1.into() }, Word::ZERO)];
        }
        let Element { mut words, shift, .. } = self.settle(element);
        if !bits.is_multiple_of(32) {
            let top = words.len() - 1;
            words[top] = self.extract(words[top], shift.into(), bits % 32, signed);
        }
        words
    }

    /// The boolean that is an element's lowest bit.
    pub fn bit_to_mask(&mut self, element: &Element) -> Word {
        let bit = self.settle(element);
        let bit = self.and(bit.word(), 1 << bit.shift);
        self.compare(IntPred::Ne, bit, 0)
    }

    /// Elements of one width, side by side in as few words as hold them.
    pub fn pack(&mut self, elements: &[Element], bits: u32) -> Words {
        if let [only] = elements
            && 32 * only.words.len() as u32 == bits
        {
            return self.words(only);
        }
        let mut reader = BitReader::default();
        elements.iter().for_each(|element| reader.push(self, element, bits));
        reader.take_words(self, bits * elements.len() as u32)
    }

    pub fn unpack(&mut self, words: &[Word], bits: u32, count: u32) -> Vec<Element> {
        let mut reader = BitReader::default();
        reader.push_words(words, 32 * words.len() as u32);
        (0..count).map(|_| reader.take(self, bits)).collect()
    }

    /// Lays fields side by side from bit 0. The bits above them are undefined.
    fn join_fields(&mut self, fields: &[Field]) -> Word {
        let mut placed: SmallVec<[(u32, Field); 4]> = SmallVec::new();
        let (mut constant, mut fixed_bits, mut total) = (0, 0, 0);
        for &field in fields {
            match field.word {
                Word::Undef => {}
                Word::Const(bits) => {
                    constant |= (bits >> field.shift & low_mask(field.bits)) << total;
                    fixed_bits |= low_mask(field.bits) << total;
                }
                _ => placed.push((total, field)),
            }
            total += field.bits;
        }
        let is_whole_bytes = |&(at, field): &(u32, Field)| (at | field.shift | field.bits).is_multiple_of(8);
        let has_vector = placed.iter().any(|(_, field)| self.func.is_vector(field.word));
        match placed[..] {
            [] if fixed_bits == 0 => Word::Undef,
            [(at, field)] if fixed_bits == 0 && at >= field.shift => {
                self.shift(Shift::Left, field.word, at - field.shift)
            }
            [(at, field)] if fixed_bits == 0 => self.shift(Shift::Right, field.word, field.shift - at),
            [(0, low), (at, high)] if low.shift + at == 32 && high.shift == 0 && fixed_bits == 0 && has_vector => {
                self.funnel_right(high.word, low.word, low.shift.into())
            }
            [(0, low), (16, high)] if !has_vector && fixed_bits == 0 && self.scalar_pack(low, high).is_some() => {
                self.scalar_op(self.scalar_pack(low, high).unwrap_or(op::S_PACK_LL_B32_B16), &[low.word, high.word])
            }
            [_, _, ..] if has_vector && self.has_op(op::V_PERM_B32) && placed.iter().all(is_whole_bytes) => {
                let permuted = self.permute_bytes(&placed);
                self.or(permuted, constant)
            }
            _ => placed.iter().fold(Word::Const(constant), |joined, &(at, field)| {
                let is_top = at + field.bits == total;
                let moved = if at == field.shift && at > 0 {
                    self.and(field.word, low_mask(field.bits) << at)
                } else {
                    let bits = if is_top { 32 - field.shift } else { field.bits };
                    let bare = self.extract(field.word, field.shift, bits, false);
                    self.shift(Shift::Left, bare, at)
                };
                self.or(joined, moved)
            }),
        }
    }

    fn scalar_pack(&self, low: Field, high: Field) -> Option<gfxc_isa::Op> {
        let op = match (low.shift, high.shift) {
            (0, 0) => op::S_PACK_LL_B32_B16,
            (0, 16) => op::S_PACK_LH_B32_B16,
            (16, 0) => op::S_PACK_HL_B32_B16,
            (16, 16) => op::S_PACK_HH_B32_B16,
            _ => return None,
        };
        self.has_op(op).then_some(op)
    }

    /// Each `v_perm_b32` brings in the bytes of one more word. Bytes that no field covers are zero.
    fn permute_bytes(&mut self, placed: &[(u32, Field)]) -> Word {
        const ZERO_BYTE: u8 = 0x0c;
        let mut sources: SmallVec<[Word; 4]> = SmallVec::new();
        for (_, field) in placed {
            if !sources.contains(&field.word) {
                sources.push(field.word);
            }
        }
        let mut selector = [ZERO_BYTE; 4];
        let choose = |selector: &mut [u8; 4], word: Word, base: u32| {
            for (at, field) in placed.iter().filter(|(_, field)| field.word == word) {
                (0..field.bits / 8)
                    .for_each(|byte| selector[(at / 8 + byte) as usize] = (base + field.shift / 8 + byte) as u8);
            }
        };
        let mut joined = sources[0];
        choose(&mut selector, joined, 0);
        for &word in &sources[usize::from(sources.len() > 1)..] {
            choose(&mut selector, word, 4);
            joined = self.vector_op(op::V_PERM_B32, &[word, joined, u32::from_le_bytes(selector).into()]);
            selector = std::array::from_fn(|byte| if selector[byte] == ZERO_BYTE { ZERO_BYTE } else { byte as u8 });
        }
        joined
    }
}
