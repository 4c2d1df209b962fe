//! What machine instructions read and write: dwords, and tuples of them.

use super::{Block, PhysReg};
use cranelift_entity::entity_impl;
use smallvec::SmallVec;

/// A virtual register of one dword. Wider values are lists of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "%");

/// One dword of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Var(Var),
    Const(u32),
    /// Any bits will do.
    Undef,
    /// A register that the allocator does not hand out: exec, m0, the stack pointer.
    Fixed(PhysReg),
    /// The register that addresses this function's frame, which is chosen with the layout.
    FrameBase,
    /// A relocated constant: an index into `Function::symbols`.
    Symbol(u32),
    Label(Block),
}

const _: () = assert!(size_of::<Word>() == 8);

impl Word {
    pub const ZERO: Word = Word::Const(0);
    pub const ONES: Word = Word::Const(u32::MAX);

    pub fn var(self) -> Option<Var> {
        match self {
            Word::Var(var) => Some(var),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<u32> {
        match self {
            Word::Const(bits) => Some(bits),
            _ => None,
        }
    }
}

impl From<u32> for Word {
    fn from(bits: u32) -> Word {
        Word::Const(bits)
    }
}

/// Dwords, lowest first.
pub type Words = SmallVec<[Word; 2]>;

/// Several times as fast as `clone` or `from_slice`, which loop and call `memcpy`.
#[inline]
pub fn copy_words(words: &[Word]) -> Words {
    match *words {
        [only] => Words::from_buf_and_len([only; 2], 1),
        [low, high] => Words::from_buf([low, high]),
        _ => Words::from_slice(words),
    }
}

/// Dwords that must lie in consecutive registers. No dwords at all is `off`.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand<W = Words> {
    pub words: W,
    /// On a source: it shares the registers of this destination.
    pub tie: Option<u8>,
    /// The hardware uses it, but assembly does not spell it.
    pub hidden: bool,
    /// On a destination: it is written before the sources are read, so it may not overlap them.
    pub early: bool,
}

/// One that lies in an instruction.
pub type OperandRef<'a> = Operand<&'a [Word]>;

impl Copy for OperandRef<'_> {}

impl Clone for OperandRef<'_> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a> OperandRef<'a> {
    #[inline]
    pub fn owned(self) -> Operand {
        Operand { words: copy_words(self.words), tie: self.tie, hidden: self.hidden, early: self.early }
    }

    /// The only dword, if there is just one.
    pub fn single(self) -> Option<Word> {
        (self.words.len() == 1).then(|| self.words[0])
    }

    pub fn vars(self) -> impl Iterator<Item = Var> + 'a {
        vars_in(self.words)
    }
}

#[inline]
pub fn vars_in(words: &[Word]) -> impl Iterator<Item = Var> + '_ {
    words.iter().filter_map(|word| word.var())
}

impl Clone for Operand {
    #[inline]
    fn clone(&self) -> Operand {
        Operand { words: copy_words(&self.words), ..*self }
    }
}

impl Operand {
    pub fn off() -> Operand {
        Operand::default()
    }

    pub fn hidden(self) -> Operand {
        Operand { hidden: true, ..self }
    }

    pub fn tied_to(self, destination: u8) -> Operand {
        Operand { tie: Some(destination), ..self }
    }

    pub fn borrowed(&self) -> OperandRef<'_> {
        Operand { words: &self.words, tie: self.tie, hidden: self.hidden, early: self.early }
    }
}

impl From<Word> for Operand {
    fn from(word: Word) -> Operand {
        Operand { words: copy_words(&[word]), ..Operand::default() }
    }
}

impl From<u32> for Operand {
    fn from(bits: u32) -> Operand {
        Word::Const(bits).into()
    }
}

impl From<&[Word]> for Operand {
    fn from(words: &[Word]) -> Operand {
        copy_words(words).into()
    }
}

impl From<&Words> for Operand {
    fn from(words: &Words) -> Operand {
        words.as_slice().into()
    }
}

impl From<[Word; 2]> for Operand {
    fn from(words: [Word; 2]) -> Operand {
        Words::from_buf(words).into()
    }
}

impl From<Words> for Operand {
    fn from(words: Words) -> Operand {
        Operand { words, ..Operand::default() }
    }
}

/// Builds an array of operands from words, tuples and constants.
macro_rules! operands {
    ($($operand:expr),* $(,)?) => { [$($crate::mir::Operand::from($operand)),*] };
}
pub(crate) use operands;
