//! Fields of little-endian records.

/// `width` bits, from bit `bit` of byte `byte` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitField {
    at: u16,
    width: u8,
}

pub(crate) const fn field(byte: u16, bit: u16, width: u8) -> BitField {
    BitField { at: 8 * byte + bit, width }
}

impl BitField {
    pub fn max(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn places(self) -> impl Iterator<Item = (usize, usize)> {
        (0..usize::from(self.width)).map(move |bit| (bit, usize::from(self.at) + bit))
    }

    pub fn get(self, record: &[u8]) -> u64 {
        self.places().fold(0, |value, (bit, at)| value | u64::from(record[at / 8] >> (at % 8) & 1) << bit)
    }

    /// Bits of `value` beyond the field's width are dropped.
    pub fn set(self, record: &mut [u8], value: u64) {
        for (bit, at) in self.places() {
            record[at / 8] = record[at / 8] & !(1 << (at % 8)) | ((value >> bit & 1) as u8) << (at % 8);
        }
    }
}
