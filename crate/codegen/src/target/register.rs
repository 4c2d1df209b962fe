//! Register files, physical registers and sets of them.

use gfxc_isa::{Features, File, Reg, Target};

/// Where a one-dword value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bank {
    Scalar,
    Vector,
    /// The accumulation registers of CDNA.
    Accum,
    /// SCC. A value here is used by the instruction that follows its definition, so it needs no allocation.
    Condition,
    /// A lane of a VGPR that holds a spilled scalar.
    Lane,
    /// A dword of the stack frame that holds a spilled vector.
    Stack,
}

impl Bank {
    pub const COUNT: usize = Bank::Stack as usize + 1;
    pub const REGISTERS: [Bank; 3] = [Bank::Scalar, Bank::Vector, Bank::Accum];

    /// Whether each lane has its own copy, which writes by other lanes leave alone.
    pub fn is_per_lane(self) -> bool {
        matches!(self, Bank::Vector | Bank::Accum | Bank::Stack)
    }
}

/// One dword of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg {
    pub bank: Bank,
    pub index: u16,
}

impl PhysReg {
    pub const RETURN_ADDRESS: PhysReg = PhysReg::scalar(30);
    pub const STACK_POINTER: PhysReg = PhysReg::scalar(32);
    pub const FRAME_POINTER: PhysReg = PhysReg::scalar(33);
    pub const BASE_POINTER: PhysReg = PhysReg::scalar(34);
    /// Where a whole-wave function has its caller's exec, as its prologue ends and as its epilogue starts.
    pub const CALLER_LANES: PhysReg = PhysReg::scalar(36);
    /// Where a chain call hands on the descriptor of scratch, on processors that need one.
    pub const CHAIN_DESCRIPTOR: PhysReg = PhysReg::scalar(48);
    pub const VCC: PhysReg = PhysReg::scalar(106);
    pub const M0: PhysReg = PhysReg::scalar(124);
    pub const NULL: PhysReg = PhysReg::scalar(125);
    pub const EXEC: PhysReg = PhysReg::scalar(126);
    pub const FLAT_SCRATCH: PhysReg = PhysReg::scalar(128);
    pub const FLAT_SCRATCH_BASE: PhysReg = PhysReg::scalar(Reg::FLAT_SCRATCH_BASE_LO.index);
    pub const SHARED_BASE: PhysReg = PhysReg::scalar(235);
    pub const PRIVATE_BASE: PhysReg = PhysReg::scalar(237);
    pub const TRAP_TEMPORARY: PhysReg = PhysReg::scalar(108);

    pub const fn scalar(index: u16) -> PhysReg {
        PhysReg { bank: Bank::Scalar, index }
    }

    pub const fn vector(index: u16) -> PhysReg {
        PhysReg { bank: Bank::Vector, index }
    }

    pub const fn plus(self, offset: usize) -> PhysReg {
        PhysReg { bank: self.bank, index: self.index + offset as u16 }
    }

    /// The tuple of `count` registers from here.
    pub fn register(self, count: usize) -> Reg {
        let file = match self.bank {
            Bank::Vector => File::Vgpr,
            Bank::Accum => File::Agpr,
            _ => File::Sgpr,
        };
        Reg { file, index: self.index, count: count as u8 }
    }

    /// This register and the `count - 1` after it.
    pub fn run(self, count: usize) -> impl Iterator<Item = PhysReg> {
        (0..count).map(move |offset| self.plus(offset))
    }
}

/// A set of scalar, vector and accumulation registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; BANK_STARTS[3]]);

/// Where each bank's words start in a set: there can be 1,024 VGPRs, and 256 of each other kind.
const BANK_STARTS: [usize; 4] = [0, 4, 20, 24];

/// The registers of a bank that an operand's eight bits can name.
pub const NAMEABLE: u16 = 256;

impl RegisterSet {
    /// Every register that the target has, with vcc.
    pub fn all(target: &Target) -> RegisterSet {
        let vectors = [Bank::Vector, Bank::Accum].map(|bank| PhysReg { bank, index: 0 }.run(file_size(target, bank)));
        PhysReg::scalar(0).run(usize::from(PhysReg::VCC.index) + 2).chain(vectors.into_iter().flatten()).collect()
    }

    /// Empty for a bank that is no register file.
    fn span(bank: usize) -> std::ops::Range<usize> {
        BANK_STARTS[bank.min(3)]..BANK_STARTS[(bank + 1).min(3)]
    }

    fn word_of(tuple: Reg) -> usize {
        BANK_STARTS[tuple.file as usize] + usize::from(tuple.index) / 64
    }

    fn words(&self, bank: Bank) -> &[u64] {
        &self.0[Self::span(bank as usize)]
    }

    pub fn insert(&mut self, place: PhysReg) {
        if let Some(word) = self.0[Self::span(place.bank as usize)].get_mut(usize::from(place.index) / 64) {
            *word |= 1 << (place.index % 64);
        }
    }

    pub fn insert_tuple(&mut self, tuple: Reg) {
        let (words, at) = (&mut self.0, Self::word_of(tuple));
        if tuple.count == 1 {
            return words[at] |= 1 << (tuple.index % 64);
        }
        let bits = ((1u128 << tuple.count) - 1) << (tuple.index % 64);
        words[at] |= bits as u64;
        if bits >> 64 != 0 {
            words[at + 1] |= (bits >> 64) as u64;
        }
    }

    pub fn overlaps(&self, tuple: Reg) -> bool {
        let (words, at) = (&self.0, Self::word_of(tuple));
        if tuple.count == 1 {
            return words[at] >> (tuple.index % 64) & 1 != 0;
        }
        let near = u128::from(words[at]) | u128::from(words.get(at + 1).copied().unwrap_or(0)) << 64;
        near >> (tuple.index % 64) & ((1 << tuple.count) - 1) != 0
    }

    pub fn contains(&self, place: PhysReg) -> bool {
        let span = Self::span(place.bank as usize);
        let at = span.start + usize::from(place.index) / 64;
        at < span.end && self.0[at] >> (place.index % 64) & 1 != 0
    }

    /// The index of the first register from `from` on that is no member.
    pub fn first_absent(&self, from: PhysReg) -> Option<u16> {
        let (words, mut index) = (self.words(from.bank), from.index);
        loop {
            let absent = !words.get(usize::from(index) / 64)? >> (index % 64);
            if absent != 0 {
                return Some(index + absent.trailing_zeros() as u16);
            }
            index = (index + 1).next_multiple_of(64);
        }
    }

    pub fn union(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a | b)
    }

    pub fn intersection(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a & b)
    }

    pub fn without(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |a, b| a & !b)
    }

    fn combine(mut self, other: RegisterSet, merge: fn(u64, u64) -> u64) -> RegisterSet {
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            *mine = merge(*mine, *theirs);
        }
        self
    }

    /// The members of one bank, lowest first.
    pub fn of_bank(&self, bank: Bank) -> impl Iterator<Item = PhysReg> + use<> {
        let (mut words, mut span) = (self.0, Self::span(bank as usize));
        std::iter::from_fn(move || {
            span.start += words[span.clone()].iter().position(|&word| word != 0)?;
            let at = span.start;
            let index = (at - BANK_STARTS[bank as usize]) as u16 * 64 + words[at].trailing_zeros() as u16;
            words[at] &= words[at] - 1;
            Some(PhysReg { bank, index })
        })
    }

    /// One more than the highest numbered register of a bank; vcc and the other named ones do not count.
    pub fn extent(&self, bank: Bank) -> u32 {
        let words = self.words(bank);
        if bank == Bank::Scalar {
            let numbered = (u128::from(words[0]) | u128::from(words[1]) << 64) & ((1 << PhysReg::VCC.index) - 1);
            return u128::BITS - numbered.leading_zeros();
        }
        words.iter().rposition(|&word| word != 0).map_or(0, |at| 64 * (at as u32 + 1) - words[at].leading_zeros())
    }
}

impl Extend<PhysReg> for RegisterSet {
    fn extend<I: IntoIterator<Item = PhysReg>>(&mut self, places: I) {
        places.into_iter().for_each(|place| self.insert(place));
    }
}

impl FromIterator<PhysReg> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(places: I) -> Self {
        let mut set = RegisterSet::default();
        set.extend(places);
        set
    }
}

/// How many registers a bank has, whatever a function may use of them.
pub fn file_size(target: &Target, bank: Bank) -> usize {
    if bank == Bank::Vector { target.nameable_vgprs() as usize } else { NAMEABLE.into() }
}

/// What a tuple's first register must be a multiple of.
pub fn tuple_alignment(target: &Target, bank: Bank, width: usize) -> u8 {
    match bank {
        _ if width == 1 => 1,
        Bank::Scalar if width > 2 => 4,
        Bank::Scalar => 2,
        _ if target.has(Features::ALIGNED_VGPR_TUPLES) => 2,
        _ => 1,
    }
}
