//! The set that holds a processor's features. There are more of them than the widest integer has bits.

const WORDS: usize = 3;

/// Abilities and errata of a processor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Features([u64; WORDS]);

/// Gives each name a constant of [`Features`], with the next free bit.
macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit {
            $($name,)*
        }

        impl Features {
            $($(#[$doc])* pub const $name: Features = Features::bit(Bit::$name as usize);)*

            /// Each flag, with its name.
            pub const NAMED: &[(&str, Features)] = &[$((stringify!($name), Features::$name),)*];
        }
    };
}

pub(super) use flags;

impl Features {
    pub const fn empty() -> Features {
        Features([0; WORDS])
    }

    pub(super) const fn bit(index: usize) -> Features {
        let mut words = [0; WORDS];
        words[index / 64] = 1 << (index % 64);
        Features(words)
    }

    #[inline(always)]
    pub const fn union(self, other: Features) -> Features {
        let (Features([a, b, c]), Features([x, y, z])) = (self, other);
        Features([a | x, b | y, c | z])
    }

    #[inline(always)]
    pub const fn intersection(self, other: Features) -> Features {
        let (Features([a, b, c]), Features([x, y, z])) = (self, other);
        Features([a & x, b & y, c & z])
    }

    #[inline(always)]
    pub const fn difference(self, other: Features) -> Features {
        let (Features([a, b, c]), Features([x, y, z])) = (self, other);
        Features([a & !x, b & !y, c & !z])
    }

    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] == 0
    }

    #[inline(always)]
    pub const fn contains(self, other: Features) -> bool {
        other.difference(self).is_empty()
    }

    #[inline(always)]
    pub const fn intersects(self, other: Features) -> bool {
        !self.intersection(other).is_empty()
    }

    pub fn set(&mut self, flags: Features, is_on: bool) {
        *self = if is_on { self.union(flags) } else { self.difference(flags) };
    }

    pub fn from_name(name: &str) -> Option<Features> {
        Features::NAMED.iter().find(|row| row.0 == name).map(|row| row.1)
    }
}

impl std::ops::BitOr for Features {
    type Output = Features;

    #[inline(always)]
    fn bitor(self, other: Features) -> Features {
        self.union(other)
    }
}

impl std::fmt::Debug for Features {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let held = Features::NAMED.iter().filter(|row| self.contains(row.1));
        formatter.debug_set().entries(held.map(|row| row.0)).finish()
    }
}
