//! Finds in a 64-bit address a base that all lanes share and a 32-bit index, which the hardware adds for nothing.

use gfxc_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};
use gfxc_isa::Features;
use smallvec::SmallVec;

use super::address::SEARCH_DEPTH;
use super::bytes_of;
use crate::isel::Selector;
use crate::mir::{Word, Words};

#[derive(Clone, Copy)]
pub struct Index {
    pub word: Word,
    /// The bytes in each step. From gfx12.5 on, an access can multiply by its own size.
    pub scale: u32,
    /// Whether it is right when extended with zeros, and when extended with its sign.
    extends: [bool; 2],
}

#[derive(Clone)]
pub struct Indexed {
    pub base: Words,
    /// Ways to give one distance, the cheapest first.
    pub indices: SmallVec<[Index; 2]>,
}

impl Indexed {
    pub fn index_for(&self, op: gfxc_isa::Op, is_signed: bool) -> Option<Index> {
        let suits = |index: &Index| {
            index.extends[usize::from(is_signed)] && (index.scale == 1 || bytes_of(op) == Some(index.scale))
        };
        self.indices.iter().copied().find(suits)
    }
}

impl Selector<'_> {
    /// Gathers the scalar terms of a sum that has just one other, of 32 bits.
    pub(super) fn base_and_index(&mut self, mut pointer: Value) -> Option<Indexed> {
        let (mut scalar_terms, mut indices) = (SmallVec::<[Words; 2]>::new(), SmallVec::new());
        for _ in 0..SEARCH_DEPTH {
            let args = &self.look_through(pointer).filter(|inst| inst.op.is_ptr_add())?.args;
            let (inner, distance) = (args[0], args[1]);
            let (base, term) = (self.words(inner), self.words(distance));
            if term.len() == 2 && self.b.all_scalar(&term) && (!indices.is_empty() || !self.b.all_scalar(&base)) {
                scalar_terms.push(term);
            } else if indices.is_empty() {
                indices.extend(self.scaled_index(distance).into_iter().chain(self.plain_index(&term)));
                indices.first()?;
            } else {
                return None;
            }
            if self.b.all_scalar(&base) {
                let base = scalar_terms.iter().rev().fold(base, |sum, term| self.b.add_words(&sum, term));
                return Some(Indexed { base, indices });
            }
            pointer = inner;
        }
        None
    }

    fn plain_index(&self, term: &[Word]) -> Option<Index> {
        let &[word, high] = term else { return None };
        let extends = [high == Word::ZERO, self.b.has(Features::SCALE_OFFSET) && self.b.is_sign_extended(term)];
        extends.contains(&true).then_some(Index { word, scale: 1, extends })
    }

    fn scaled_index(&mut self, distance: Value) -> Option<Index> {
        let product = self.look_through(distance).filter(|_| self.b.has(Features::SCALE_OFFSET))?;
        let scale = match (product.op, self.body.as_uint(*product.args.get(1)?)?) {
            (Op::Binary(BinaryOp::Shl), count @ 1..=6) => 1 << count,
            (Op::Binary(BinaryOp::Mul), 12) => 12,
            _ => return None,
        };
        let steps = product.args[0];
        let is_non_negative =
            self.body[steps].op == Op::Cast(CastOp::ZExt) && self.body[steps].flags.contains(Flags::NNEG);
        let words = (self.body.ty(steps) == Type::I64).then(|| self.words(steps))?;
        let Index { word, extends: [unsigned, signed], .. } = self.plain_index(&words)?;
        Some(Index { word, scale, extends: [unsigned, signed || is_non_negative] })
    }
}
