//! Types that were read lately, by their text. A function spells `<4 x float>` and `ptr addrspace(1)` again and again,
//! and one comparison then takes the place of five tokens.

use crate::Type;

const KEPT: usize = 8;
const LONGEST: usize = size_of::<u128>();

#[derive(Clone, Copy)]
struct Spelling {
    bytes: u128,
    /// The bits of `bytes` that the text fills.
    mask: u128,
    length: u32,
    ty: Type,
}

#[derive(Default)]
pub(super) struct Spellings {
    known: Vec<Spelling>,
    /// How many were ever noted. The oldest makes room for the next.
    noted: usize,
}

impl Spellings {
    /// The type that `text` starts with and the length of its spelling, if it is a known one.
    pub fn at_start_of(&self, text: &[u8]) -> Option<(Type, u32)> {
        let window = u128::from_le_bytes(*text.first_chunk()?);
        self.known.iter().find(|known| window & known.mask == known.bytes).map(|known| (known.ty, known.length))
    }

    pub fn note(&mut self, text: &[u8], ty: Type) {
        // Without a closing bracket it may be the start of a longer type, and a name can be skimmed over.
        if text.len() > LONGEST || !matches!(text.last(), Some(b'>' | b')')) || text.contains(&b'%') {
            return;
        }
        let mut bytes = [0; LONGEST];
        bytes[..text.len()].copy_from_slice(text);
        let mask = u128::MAX >> (8 * (LONGEST - text.len()));
        let spelling = Spelling { bytes: u128::from_le_bytes(bytes), mask, length: text.len() as u32, ty };
        match self.known.get_mut(self.noted % KEPT) {
            Some(oldest) => *oldest = spelling,
            None => self.known.push(spelling),
        }
        self.noted += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(spellings: &Spellings, text: &str) -> Option<(Type, u32)> {
        spellings.at_start_of(format!("{text} %value, and so on").as_bytes())
    }

    #[test]
    fn only_whole_spellings_without_names_are_found() {
        let mut spellings = Spellings::default();
        spellings.note(b"ptr", Type::Ptr(0));
        spellings.note(b"ptr addrspace(1)", Type::Ptr(1));
        spellings.note(b"ptr addrspace(10)", Type::Ptr(10));
        spellings.note(b"<2 x %named>", Type::I8.vector_of(2));
        assert_eq!(found(&spellings, "ptr addrspace(1)"), Some((Type::Ptr(1), 16)));
        for text in ["ptr", "ptr addrspace(3)", "ptr addrspace(10)", "<2 x %named>"] {
            assert_eq!(found(&spellings, text), None, "{text}");
        }
    }

    #[test]
    fn the_oldest_makes_room() {
        let mut spellings = Spellings::default();
        let lengths = 1..=KEPT as u32 + 2;
        for length in lengths.clone() {
            spellings.note(format!("<{length} x i8>").as_bytes(), Type::I8.vector_of(length));
        }
        for length in lengths {
            let ty = found(&spellings, &format!("<{length} x i8>")).map(|(ty, _)| ty);
            assert_eq!(ty, (length > 2).then(|| Type::I8.vector_of(length)));
        }
    }
}
