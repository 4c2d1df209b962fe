//! Seeded random numbers that favour the values at which programs go wrong.

use crate::float::Format;

/// SplitMix64 (Steele, Lea and Flood, 2014).
#[derive(Clone)]
pub(crate) struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// An integer of `width` bits: small, next to a power of two, or anything.
    pub fn integer(&mut self, width: u32) -> u128 {
        let anything = u128::from(self.bits()) << 64 | u128::from(self.bits());
        let power = 1u128 << self.below(width as usize);
        let value = match self.below(12) {
            0 | 1 => self.below(4) as u128,
            2 => self.below(70) as u128,
            3 => !(self.below(18) as u128),
            4 => (1 << (width - 1)) - self.below(2) as u128,
            5 => power + self.below(3) as u128 - 1,
            6 => power.wrapping_neg(),
            7 => anything & (power - 1),
            _ => anything,
        };
        value & (u128::MAX >> (128 - width))
    }

    /// The encoding of a float of modest size, whose sums and products stay finite.
    pub fn ordinary_float(&mut self, format: Format) -> u64 {
        let value = match self.below(3) {
            0 => (self.below(17) as f64 - 6.0) / 2.0,
            _ => (self.bits() >> 11) as f64 / (1u64 << 50) as f64 - 3.0,
        };
        format.nearest(value)
    }

    /// The encoding of any float but a signalling NaN, which IR lets an operation treat as quiet.
    pub fn float(&mut self, format: Format) -> u64 {
        let (tiny, huge) = (format.smallest_normal(), format.largest());
        let edges = [0.0, 0.0, 0.5, 1.0, 2.5, 255.0, 2_147_483_648.0, tiny, tiny / 4.0, huge, f64::INFINITY, f64::NAN];
        match self.below(4) {
            0 => format.nearest(self.pick(&edges)) | self.bits() & format.sign_bit(),
            1 => format.nearest(format.widen(self.bits() >> (64 - format.bits()))),
            _ => self.ordinary_float(format),
        }
    }
}
