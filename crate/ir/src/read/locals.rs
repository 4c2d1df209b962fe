//! What the names and numbers in one function stand for.

use rustc_hash::FxHashMap;

use crate::{Block, Span, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Number(u32),
    Name(&'a str),
}

impl Key<'_> {
    pub fn of(text: &str) -> Key<'_> {
        let digit = |number: u32, byte: u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
        text.bytes().try_fold(0, digit).filter(|_| !text.is_empty()).map_or(Key::Name(text), Key::Number)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Value(Value),
    Block(Block),
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub target: Target,
    /// Where it was first used, for as long as it has not been defined.
    pub wanted_at: Option<Span>,
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    /// A guess at how many there will be.
    expected: usize,
    /// Numbers up to a few times that index this, and all else is hashed.
    numbered: Vec<Option<Local>>,
    others: FxHashMap<Key<'a>, Option<Local>>,
}

impl<'a> Locals<'a> {
    pub fn expecting(expected: usize) -> Self {
        Locals { expected, ..Locals::default() }
    }

    pub fn slot(&mut self, key: Key<'a>) -> &mut Option<Local> {
        const FEW_NAMES: usize = 24;
        match key {
            Key::Number(number) if number as usize / 4 < self.expected => {
                let index = number as usize;
                if index >= self.numbered.len() {
                    self.numbered.resize((2 * index).max(64), None);
                }
                &mut self.numbered[index]
            }
            _ => {
                // Most functions name all their values or hardly any.
                if self.others.len() == FEW_NAMES {
                    self.others.reserve(self.expected * 2 / 3);
                }
                self.others.entry(key).or_default()
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Local> {
        self.numbered.iter().chain(self.others.values()).flatten()
    }
}
