//! What is known of each dword: its zero bits, its sign bits, and the operation that made it.

use super::{Builder, Shift};
use crate::mir::{Block, InstId, Word};

/// An operation that later ones may look through, whichever unit ran it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Expr {
    #[default]
    Opaque,
    /// A constant comes second.
    Add(Word, Word),
    AndConst(Word, u32),
    Shift(Shift, Word, u32),
    /// An index into the builder's comparisons.
    Compare(u32),
    /// The opposite of a lane mask.
    Not(Word),
    /// The second word in lanes where the mask is set, and zero elsewhere.
    FromMask(Word, u32),
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub zeros: u32,
    /// How many bits below the sign bit equal it.
    pub spare_sign_bits: u8,
    pub expr: Expr,
    pub definition: Option<(InstId, Block)>,
    /// A float that is no signalling NaN, and no denormal that the mode would flush.
    pub canonical: bool,
    /// A lane mask that is the same in all active lanes.
    pub uniform: bool,
    /// A lane mask that is the same in all lanes.
    pub full: bool,
    /// It lies at an odd place in a wide result.
    pub is_odd: bool,
    /// It may be assigned again, so nothing that is computed from it can be shared.
    pub is_variable: bool,
}

impl Builder {
    pub fn known_zeros(&self, word: Word) -> u32 {
        match word {
            Word::Const(bits) => !bits,
            Word::Var(var) => self.facts[var].zeros,
            _ => 0,
        }
    }

    /// How many low bits hold the value as an unsigned number.
    pub fn unsigned_bits(&self, word: Word) -> u32 {
        32 - self.known_zeros(word).leading_ones()
    }

    /// How many low bits hold the value as a signed number.
    pub fn signed_bits(&self, word: Word) -> u32 {
        let spare = match word {
            Word::Const(bits) => bits.leading_ones().saturating_sub(1),
            Word::Var(var) => self.facts[var].spare_sign_bits.into(),
            _ => 0,
        };
        (32 - spare).min(self.unsigned_bits(word) + 1)
    }

    pub fn is_non_negative(&self, word: Word) -> bool {
        self.unsigned_bits(word) < 32
    }

    pub fn expr(&self, word: Word) -> Expr {
        word.var().map_or(Expr::Opaque, |var| self.facts[var].expr)
    }

    /// Records zero bits, and returns the word, or a constant if it has no others.
    pub fn with_zeros(&mut self, word: Word, zeros: u32) -> Word {
        self.learn(word, |facts| facts.zeros |= zeros);
        if self.known_zeros(word) == u32::MAX { Word::ZERO } else { word }
    }

    pub fn with_unsigned_bits(&mut self, word: Word, bits: u32) -> Word {
        self.with_zeros(word, u32::MAX.checked_shl(bits).unwrap_or(0))
    }

    pub fn with_signed_bits(&mut self, word: Word, bits: u32) -> Word {
        let spare = 32u32.saturating_sub(bits.max(1)) as u8;
        self.learn(word, |facts| facts.spare_sign_bits = facts.spare_sign_bits.max(spare));
        word
    }

    pub(super) fn with_expr(&mut self, word: Word, expr: Expr) -> Word {
        self.learn(word, |facts| facts.expr = expr);
        word
    }

    /// Records that an `or` is also the sum of its operands.
    pub fn note_sum(&mut self, word: Word, a: Word, b: Word) {
        if self.expr(word) == Expr::Opaque && word != a && word != b && self.definition(word).is_some() {
            let (a, b) = super::int::ordered(a, b);
            self.with_expr(word, Expr::Add(a, b));
        }
    }

    /// Whether a word was made as part of a wider result, and so cannot choose its register.
    pub fn is_in_tuple(&self, word: Word) -> bool {
        word.var().is_some() && self.definition(word).is_none_or(|inst| inst.operands.at(0).words.len() > 1)
    }

    /// Whether two words lie side by side, and the first is in an even register.
    pub fn is_aligned_pair(&self, low: Word, high: Word) -> bool {
        self.is_pair(&[low, high]) && low.var().is_none_or(|var| !self.facts[var].is_odd)
    }

    pub fn inherit_bits(&mut self, to: Word, from: Word) {
        self.with_zeros(to, self.known_zeros(from));
        self.with_signed_bits(to, self.signed_bits(from));
    }

    /// Keeps, of what is known of a variable, only what also holds for one more value that it is given.
    pub fn share_bits(&mut self, variable: Word, given: Word, is_first: bool) {
        if is_first {
            self.inherit_bits(variable, given);
        } else {
            let (zeros, spare) = (self.known_zeros(given), (32 - self.signed_bits(given)) as u8);
            self.learn(variable, |facts| {
                facts.zeros &= zeros;
                facts.spare_sign_bits = facts.spare_sign_bits.min(spare);
            });
        }
    }

    pub(super) fn learn(&mut self, word: Word, update: impl FnOnce(&mut Facts)) {
        if let Word::Var(var) = word {
            update(&mut self.facts[var]);
        }
    }
}
