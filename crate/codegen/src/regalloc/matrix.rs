//! The register matrix: for each register of a bank, a bit for each point at which it is taken.

use crate::analysis::liveness::Segment;

pub struct RegisterMatrix {
    /// The rows, end to end. The first stays blank, and serves each register until that is first taken.
    bits: Vec<u64>,
    row_starts: Vec<usize>,
    row_length: usize,
    /// For each register, the ends of one stretch in which it is taken. Most questions come in program order, and the
    /// stretch that last stood in the way answers them without a look at the row.
    busy_from: Vec<u32>,
    busy_until: Vec<u32>,
}

impl RegisterMatrix {
    pub fn new(registers: usize, points: u32) -> RegisterMatrix {
        let row_length = points as usize / 64 + 1;
        let mut bits = Vec::with_capacity(32 * row_length);
        bits.resize(row_length, 0);
        let (busy_from, busy_until) = (vec![0; registers], vec![0; registers]);
        RegisterMatrix { bits, row_starts: vec![0; registers], row_length, busy_from, busy_until }
    }

    fn row(&self, register: usize) -> &[u64] {
        &self.bits[self.row_starts[register]..]
    }

    pub fn is_free(&self, register: usize, range: &[Segment]) -> bool {
        let row = self.row(register);
        range.iter().all(|segment| match &row[words(segment.start, segment.end)] {
            [only] => only & from(segment.start) & before(segment.end) == 0,
            [first, middle @ .., last] => {
                first & from(segment.start) == 0
                    && last & before(segment.end) == 0
                    && middle.iter().all(|&word| word == 0)
            }
            [] => true,
        })
    }

    /// The first point of `start..end` at which a register is taken.
    pub fn first_taken(&self, register: usize, start: u32, end: u32) -> Option<u32> {
        let row = self.row(register).get(words(start, end))?;
        let masked = row
            .iter()
            .zip(start / 64..)
            .map(|(&word, at)| (if at == start / 64 { word & from(start) } else { word }, at));
        masked
            .filter(|&(word, _)| word != 0)
            .map(|(word, at)| 64 * at + word.trailing_zeros())
            .next()
            .filter(|&point| point < end)
    }

    pub fn take(&mut self, register: usize, start: u32, end: u32) {
        if self.row_starts[register] == 0 {
            self.row_starts[register] = self.bits.len();
            self.bits.resize(self.bits.len() + self.row_length, 0);
        }
        match &mut self.bits[self.row_starts[register]..][words(start, end)] {
            [only] => *only |= from(start) & before(end),
            [first, middle @ .., last] => {
                *first |= from(start);
                middle.fill(u64::MAX);
                *last |= before(end);
            }
            [] => {}
        }
        if start < end {
            (self.busy_from[register], self.busy_until[register]) = (start, end);
        }
    }

    /// The first register from `first` on that is free throughout `start..end`.
    pub fn first_free(&mut self, start: u32, end: u32, first: u16) -> Option<u16> {
        let mut register = usize::from(first);
        loop {
            register = self.first_not_known_busy(start, end, register)?;
            let Some(point) = self.first_taken(register, start, end) else { return Some(register as u16) };
            let length = (self.row(register)[point as usize / 64] >> (point % 64)).trailing_ones();
            (self.busy_from[register], self.busy_until[register]) = (point, point + length);
            register += 1;
        }
    }

    fn first_not_known_busy(&self, start: u32, end: u32, mut first: usize) -> Option<usize> {
        const CHUNK: usize = 8;
        let is_busy = |(&from, &until): (&u32, &u32)| (from < end) & (until > start);
        // Testing a whole chunk without branches lets the compiler use vector instructions.
        while let Some(from) = self.busy_from.get(first..)?.first_chunk::<CHUNK>()
            && let Some(until) = self.busy_until[first..].first_chunk::<CHUNK>()
            && from.iter().zip(until).fold(true, |all, stretch| all & is_busy(stretch))
        {
            first += CHUNK;
        }
        let mut stretches = self.busy_from[first..].iter().zip(&self.busy_until[first..]);
        Some(first + stretches.position(|stretch| !is_busy(stretch))?)
    }
}

/// The words of a row that stand for `start..end`.
fn words(start: u32, end: u32) -> std::ops::Range<usize> {
    start as usize / 64..end.div_ceil(64) as usize
}

/// The bits of a point's word from that point on.
fn from(start: u32) -> u64 {
    u64::MAX << (start % 64)
}

fn before(end: u32) -> u64 {
    u64::MAX >> (end.wrapping_neg() % 64)
}

#[cfg(test)]
mod tests {
    use super::RegisterMatrix;

    #[test]
    fn the_first_free_register_is_that_of_a_plain_table() {
        const REGISTERS: usize = 21;
        let (mut matrix, mut plain) = (RegisterMatrix::new(REGISTERS, 400), [[false; 400]; REGISTERS]);
        let mut refused = 0;
        for turn in 0..600usize {
            let (start, first) = (turn * 37 % 300, turn % 3);
            let end = start + 1 + turn * turn % 97;
            let wanted = (first..REGISTERS).find(|&register| !plain[register][start..end].contains(&true));
            assert_eq!(matrix.first_free(start as u32, end as u32, first as u16).map(usize::from), wanted, "{turn}");
            match wanted {
                Some(register) => {
                    matrix.take(register, start as u32, end as u32);
                    plain[register][start..end].fill(true);
                }
                None => refused += 1,
            }
        }
        assert!((1..550).contains(&refused), "{refused}");
    }
}
