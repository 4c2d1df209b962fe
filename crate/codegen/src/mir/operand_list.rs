//! An instruction's operands, with their words end to end. Most passes want only the words, and get them in one loop.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Operand, OperandRef, Word};

/// An operand without its words.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Shape {
    width: u16,
    tie: Option<u8>,
    hidden: bool,
    early: bool,
}

impl Shape {
    fn of(operand: &Operand) -> Shape {
        Shape { width: operand.words.len() as u16, tie: operand.tie, hidden: operand.hidden, early: operand.early }
    }

    fn around(self, words: &[Word]) -> OperandRef<'_> {
        Operand { words, tie: self.tie, hidden: self.hidden, early: self.early }
    }
}

fn total_width(shapes: &[Shape]) -> usize {
    shapes.iter().map(|shape| usize::from(shape.width)).sum()
}

/// Enough for a multiply-add of doubles, and for an addition with two carries.
const USUAL_WORDS: usize = 8;
const USUAL_OPERANDS: usize = 5;

/// Destinations, then sources.
#[derive(Debug, Default)]
pub struct OperandList {
    def_count: u8,
    def_words: u16,
    words: SmallVec<[Word; USUAL_WORDS]>,
    shapes: SmallVec<[Shape; USUAL_OPERANDS]>,
}

impl OperandList {
    #[inline]
    pub fn new(defs: &[Operand], uses: &[Operand]) -> OperandList {
        let mut list = OperandList::default();
        defs.iter().for_each(|def| list.append(def));
        (list.def_count, list.def_words) = (defs.len() as u8, list.words.len() as u16);
        uses.iter().for_each(|source| list.append(source));
        list
    }

    /// One word to another.
    #[inline]
    pub fn of_copy(to: Word, from: Word) -> OperandList {
        let mut words = [from; USUAL_WORDS];
        words[0] = to;
        let shapes = SmallVec::from_buf_and_len([Shape { width: 1, ..Shape::default() }; USUAL_OPERANDS], 2);
        OperandList { def_count: 1, def_words: 1, words: SmallVec::from_buf_and_len(words, 2), shapes }
    }

    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    pub fn def_count(&self) -> usize {
        self.def_count.into()
    }

    #[inline]
    pub fn iter(&self) -> Operands<'_> {
        Operands { words: &self.words, shapes: &self.shapes }
    }

    #[inline]
    pub fn defs(&self) -> Operands<'_> {
        Operands { words: self.def_words(), shapes: &self.shapes.as_slice()[..self.def_count()] }
    }

    #[inline]
    pub fn uses(&self) -> Operands<'_> {
        Operands { words: self.use_words(), shapes: &self.shapes.as_slice()[self.def_count()..] }
    }

    #[inline]
    pub fn at(&self, index: usize) -> OperandRef<'_> {
        self.iter().at(index)
    }

    #[inline]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub fn def_words(&self) -> &[Word] {
        &self.words()[..self.def_words.into()]
    }

    #[inline]
    pub fn use_words(&self) -> &[Word] {
        &self.words()[self.def_words.into()..]
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [Word] {
        &mut self.words
    }

    pub fn def_words_mut(&mut self) -> &mut [Word] {
        &mut self.words.as_mut_slice()[..self.def_words.into()]
    }

    pub fn use_words_mut(&mut self) -> &mut [Word] {
        &mut self.words.as_mut_slice()[self.def_words.into()..]
    }

    /// The words of one operand.
    pub fn words_at_mut(&mut self, index: usize) -> &mut [Word] {
        let span = self.span(index);
        &mut self.words.as_mut_slice()[span]
    }

    pub fn make_early(&mut self, index: usize) {
        self.shapes[index].early = true;
    }

    #[inline]
    fn append(&mut self, operand: &Operand) {
        self.shapes.push(Shape::of(operand));
        operand.words.iter().for_each(|&word| self.words.push(word));
    }

    /// Adds a last source.
    pub fn push(&mut self, source: Operand) {
        self.append(&source);
    }

    /// Adds a last destination.
    pub fn push_def(&mut self, def: Operand) {
        self.words.insert_from_slice(self.def_words.into(), &def.words);
        self.shapes.insert(self.def_count(), Shape::of(&def));
        self.def_count += 1;
        self.def_words += def.words.len() as u16;
    }

    /// Gives an operand other words, which may be more or fewer.
    pub fn set_words(&mut self, index: usize, words: &[Word]) {
        let span = self.span(index);
        if span.len() == words.len() {
            return self.words.as_mut_slice()[span].copy_from_slice(words);
        }
        self.words.drain(span.clone());
        self.words.insert_from_slice(span.start, words);
        self.shapes[index].width = words.len() as u16;
        self.def_words = total_width(&self.shapes[..self.def_count()]) as u16;
    }

    pub fn swap_first_sources(&mut self) {
        let first = self.def_count();
        let (start, end) = (self.span(first), self.span(first + 1).end);
        self.words.as_mut_slice()[start.start..end].rotate_left(start.len());
        self.shapes.swap(first, first + 1);
    }

    fn span(&self, index: usize) -> Range<usize> {
        let start = total_width(&self.shapes[..index]);
        start..start + usize::from(self.shapes[index].width)
    }
}

/// `SmallVec`'s own would go item by item.
impl Clone for OperandList {
    fn clone(&self) -> OperandList {
        OperandList { words: SmallVec::from_slice(&self.words), shapes: SmallVec::from_slice(&self.shapes), ..*self }
    }
}

impl Extend<Operand> for OperandList {
    fn extend<I: IntoIterator<Item = Operand>>(&mut self, sources: I) {
        sources.into_iter().for_each(|source| self.push(source));
    }
}

/// Some neighbours in a list.
#[derive(Clone)]
pub struct Operands<'a> {
    words: &'a [Word],
    shapes: &'a [Shape],
}

impl<'a> Operands<'a> {
    #[inline]
    pub fn at(&self, index: usize) -> OperandRef<'a> {
        let (start, shape) = (total_width(&self.shapes[..index]), self.shapes[index]);
        shape.around(&self.words[start..][..shape.width.into()])
    }

    pub fn to_vec(&self) -> Vec<Operand> {
        self.clone().map(OperandRef::owned).collect()
    }

    pub fn are_same_as(&self, others: &[Operand]) -> bool {
        self.len() == others.len() && self.clone().zip(others).all(|(ours, theirs)| ours == theirs.borrowed())
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = OperandRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<OperandRef<'a>> {
        let shape = self.shapes.split_off_first()?;
        Some(shape.around(self.words.split_off(..usize::from(shape.width))?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.shapes.len(), Some(self.shapes.len()))
    }
}

impl ExactSizeIterator for Operands<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    fn constants(words: Range<u32>) -> Operand {
        Operand::from(words.map(Word::Const).collect::<crate::mir::Words>())
    }

    #[test]
    fn edits_keep_each_operand_with_its_words() {
        let mut list = OperandList::new(&[constants(0..1)], &[constants(10..13), constants(20..21).hidden()]);
        list.push_def(constants(5..7));
        list.set_words(0, &constants(0..4).words);
        list.swap_first_sources();
        list.extend([Operand::off(), constants(30..32).tied_to(1)]);
        assert_eq!(list.defs().to_vec(), [constants(0..4), constants(5..7)]);
        let uses = [constants(20..21).hidden(), constants(10..13), Operand::off(), constants(30..32).tied_to(1)];
        assert!(list.clone().uses().are_same_as(&uses));
        assert_eq!((list.def_words().len(), list.use_words().len()), (6, 6));
        assert_eq!(list.at(5).owned(), uses[3]);
    }
}
