//! Selects, shuffles and indexing of vectors.

use gfxc_ir::{IntPred, Type, Value};
use gfxc_isa::op;

use super::Selector;
use crate::isel::build::{Element, Shift};
use crate::mir::{Bank, Inst, Opcode, Operand, PhysReg, Word, Words};

/// With fewer dwords selects are as quick as indexed registers, and no instruction takes a wider tuple.
const INDEXED_DWORDS: std::ops::RangeInclusive<usize> = 7..=32;

impl Selector<'_> {
    pub(super) fn select(&mut self, value: Value) -> Vec<Element> {
        let inst = &self.body[value];
        let [conditions, if_true, if_false] = [0, 1, 2].map(|index| self.get(inst.args[index]));
        if let ([condition], true) = (&conditions[..], inst.ty.is_vector() || inst.ty.is_aggregate()) {
            let (a, b) = (self.pack_registers(inst.ty, &if_true), self.pack_registers(inst.ty, &if_false));
            let kinds = self.register_kinds(inst.ty);
            let words: Words = if kinds.contains(&true) {
                let choose = |(is_mask, (a, b))| match is_mask {
                    true => self.b.select_mask(condition.word(), a, b),
                    false => self.b.select(condition.word(), a, b),
                };
                kinds.into_iter().zip(a.into_iter().zip(b)).map(choose).collect()
            } else {
                self.b.select_words(condition.word(), &a, &b)
            };
            return self.unpack_registers(inst.ty, &words);
        }
        let choose =
            |index: usize| self.select_one(inst.ty, conditions[index].word(), &if_true[index], &if_false[index]);
        (0..conditions.len()).map(choose).collect()
    }

    fn select_one(&mut self, ty: Type, mask: Word, if_true: &Element, if_false: &Element) -> Element {
        match ty.element() {
            Type::I1 => self.b.select_mask(mask, if_true.word(), if_false.word()).into(),
            _ => self.b.select_element(mask, if_true, if_false),
        }
    }

    fn undefined_element(ty: Type) -> Element {
        Words::from_elem(Word::Undef, ty.element_bits().div_ceil(32) as usize).into()
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Vec<Element> {
        let inst = &self.body[value];
        let (first, second) = (self.get(inst.args[0]), self.get(inst.args[1]));
        let pick = |index: u32| first.get(index as usize).or_else(|| second.get(index as usize - first.len())).cloned();
        let mask = self.body.shuffle_mask(value).into_iter();
        mask.map(|index| index.and_then(pick).unwrap_or_else(|| Self::undefined_element(inst.ty))).collect()
    }

    /// If all lanes pick the same element of VGPRs: those as a tuple, and the index of each of the element's dwords.
    fn as_indexed(&mut self, elements: &[Element], bits: u32, index: Word, is_uniform: bool) -> Option<(Words, Words)> {
        let (per_element, limit) = (bits / 32, self.cx.settings.register_limits(true, true)[Bank::Vector as usize]);
        let dwords = elements.len() * per_element as usize;
        let is_in_vgprs =
            elements.iter().filter(|element| self.b.func.is_vector(element.word())).count() > elements.len() / 2;
        let fits = matches!(bits, 32 | 64) && INDEXED_DWORDS.contains(&dwords) && dwords <= usize::from(limit) * 3 / 4;
        let can_index = self.b.has_op(op::V_MOVRELD_B32) || self.b.has_op(op::S_SET_GPR_IDX_ON);
        if !can_index || !is_uniform || !is_in_vgprs || !fits || !self.lanes.is_never_strict() {
            return None;
        }
        // An index that is out of range gives poison, but must not reach another value's register.
        let (mut index, count) = (self.b.as_scalar(index), elements.len() as u32);
        if !self.b.known_zeros(index) >= count {
            index = self.b.min_max(index, Word::Const(count - 1), false, false);
        }
        let first = self.b.shift(Shift::Left, index, per_element / 2);
        Some((self.b.pack(elements, bits), (0..per_element).map(|dword| self.b.add(first, dword)).collect()))
    }

    fn indexed(&mut self, opcode: Opcode, width: usize, uses: &[Operand]) -> Words {
        let result = self.b.new_words(Bank::Vector, width);
        self.b.push(Inst::new(opcode, &[(&result).into(), Operand::from(Word::Fixed(PhysReg::M0)).hidden()], uses));
        result
    }

    /// Chooses by a tree of selects, a level for each bit of the index; narrow elements are chosen a word at a time.
    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Element {
        let (ty, elements, is_uniform) = (self.body.ty(vector), self.get(vector), self.is_uniform(index));
        let index = self.index(index, false);
        if let Word::Const(index) = index {
            return elements.get(index as usize).cloned().unwrap_or_else(|| Self::undefined_element(ty));
        }
        let bits = ty.element_bits();
        if let Some((words, indices)) = self.as_indexed(&elements, bits, index, is_uniform) {
            let read = |index: Word| self.indexed(Opcode::ReadIndexed, 1, &[(&words).into(), index.into()])[0];
            return indices.into_iter().map(read).collect::<Words>().into();
        }
        let per_word = if matches!(bits, 8 | 16) { 32 / bits } else { 1 };
        let mut choices: Vec<Element> = match per_word {
            1 => elements.to_vec(),
            _ => self.b.pack(&elements, bits).into_iter().map(Element::from).collect(),
        };
        if let [first, second, third] = &choices[..]
            && per_word == 1
        {
            let (is_second, is_third) = (self.b.compare(IntPred::Eq, index, 1), self.b.compare(IntPred::Eq, index, 2));
            let early = self.select_one(ty, is_second, second, first);
            return self.select_one(ty, is_third, third, &early);
        }
        let mut bit = per_word;
        while choices.len() > 1 {
            let is_odd = match choices.len() {
                2 => self.b.compare(IntPred::Uge, index, bit),
                _ => self.b.bit_to_mask(&Element::at(index, bit.trailing_zeros())),
            };
            let halve = |pair: &[Element]| self.select_one(ty, is_odd, &pair[pair.len() - 1], &pair[0]);
            choices = choices.chunks(2).map(halve).collect();
            bit *= 2;
        }
        if per_word == 1 {
            return choices.swap_remove(0);
        }
        let amount = self.b.shift(Shift::Left, index, bits.trailing_zeros());
        self.b.shift(Shift::Right, choices[0].word(), amount).into()
    }

    pub(super) fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Vec<Element> {
        let (ty, new, is_uniform) = (self.body.ty(vector), self.element(element), self.is_uniform(index));
        let index = self.index(index, false);
        let mut elements = self.get(vector).to_vec();
        let bits = ty.element_bits();
        if let Word::Const(index) = index {
            if let Some(element) = elements.get_mut(index as usize) {
                *element = new;
            }
            return elements;
        }
        if let Some((mut words, indices)) = self.as_indexed(&elements, bits, index, is_uniform) {
            for (index, new) in indices.into_iter().zip(self.b.words(&new)) {
                words = self.indexed(
                    Opcode::WriteIndexed,
                    words.len(),
                    &[Operand::from(&words).tied_to(0), index.into(), new.into()],
                );
            }
            return self.b.unpack(&words, bits, elements.len() as u32);
        }
        if !matches!(bits, 8 | 16) {
            for (at, element) in elements.iter_mut().enumerate() {
                let is_chosen = self.b.compare(IntPred::Eq, index, at as u32);
                *element = self.select_one(ty, is_chosen, &new, element);
            }
            return elements;
        }
        let mut words = self.b.pack(&elements, bits);
        let (amount, low) = (self.b.shift(Shift::Left, index, bits.trailing_zeros()), self.b.low(&new));
        let (field, moved) =
            (self.b.shift(Shift::Left, Word::Const((1 << bits) - 1), amount), self.b.shift(Shift::Left, low, amount));
        let chosen =
            if words.len() == 1 { Word::ZERO } else { self.b.shift(Shift::Right, index, (32 / bits).trailing_zeros()) };
        for (at, word) in words.iter_mut().enumerate() {
            let (is_chosen, changed) =
                (self.b.compare(IntPred::Eq, chosen, at as u32), self.b.blend(field, moved, *word));
            *word = self.b.select(is_chosen, changed, *word);
        }
        self.unpack_words(ty, &words)
    }
}
