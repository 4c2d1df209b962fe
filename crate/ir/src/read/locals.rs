//! What the names and numbers in one function stand for.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Block, Span, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Number(u32),
    Name(&'a str),
}

impl Key<'_> {
    pub fn of(text: &str) -> Key<'_> {
        let with_digit = |number: u32, byte: u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
        text.bytes().try_fold(0, with_digit).filter(|_| !text.is_empty()).map_or(Key::Name(text), Key::Number)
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
    others: Vec<(Key<'a>, Option<Local>)>,
    /// Indices into `others`, by the key's hash or, if that is taken, the next free number. A table of whole entries
    /// would outgrow the cache, while the entries in use are mostly the latest.
    indices: FxHashMap<u32, u32>,
}

impl<'a> Locals<'a> {
    pub fn expecting(expected: usize) -> Self {
        Locals { expected, ..Locals::default() }
    }

    pub fn slot(&mut self, key: Key<'a>) -> &mut Option<Local> {
        match key {
            Key::Number(number) if number as usize / 4 < self.expected => {
                let index = number as usize;
                if index >= self.numbered.len() {
                    self.numbered.resize((2 * index).max(64), None);
                }
                &mut self.numbered[index]
            }
            _ => self.hashed_slot(key, FxBuildHasher.hash_one(key) as u32),
        }
    }

    fn hashed_slot(&mut self, key: Key<'a>, mut hash: u32) -> &mut Option<Local> {
        const FEW_NAMES: usize = 24;
        // Most functions name all their values or hardly any.
        if self.others.len() == FEW_NAMES {
            self.others.reserve(self.expected * 2 / 3);
            self.indices.reserve(self.expected * 2 / 3);
        }
        loop {
            let index = *self.indices.entry(hash).or_insert(self.others.len() as u32) as usize;
            if index == self.others.len() {
                self.others.push((key, None));
            }
            if self.others[index].0 == key {
                return &mut self.others[index].1;
            }
            hash = hash.wrapping_add(1);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Local> {
        self.numbered.iter().chain(self.others.iter().map(|(_, local)| local)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_with_one_hash_have_a_slot_each() {
        let mut locals = Locals::default();
        let names = [("a", u32::MAX), ("b", u32::MAX), ("c", 0)];
        for ((name, hash), number) in names.into_iter().zip(0..) {
            let local = Local { target: Target::Value(Value::from_u32(number)), wanted_at: None };
            assert!(locals.hashed_slot(Key::Name(name), hash).replace(local).is_none());
        }
        for ((name, hash), number) in names.into_iter().zip(0..) {
            let found = locals.hashed_slot(Key::Name(name), hash).map(|local| local.target);
            assert!(matches!(found, Some(Target::Value(value)) if value.as_u32() == number));
        }
    }
}
