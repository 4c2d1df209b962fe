//! The register matrix: for each register of a bank, a bit for each point at which it is taken.

use crate::analysis::liveness::Segment;

pub struct RegisterMatrix {
    /// The rows, end to end. The first stays blank, and serves each register until that is first taken.
    bits: Vec<u64>,
    row_starts: Vec<usize>,
    row_length: usize,
    /// The point last asked about, and for each register a later one before which it is known to stay taken. Most
    /// questions come in program order, and these answer them without a look at the rows.
    now: u32,
    busy_until: Vec<u32>,
}

impl RegisterMatrix {
    pub fn new(registers: usize, points: u32) -> RegisterMatrix {
        let row_length = points as usize / 64 + 1;
        let mut bits = Vec::with_capacity(32 * row_length);
        bits.resize(row_length, 0);
        RegisterMatrix { bits, row_starts: vec![0; registers], row_length, now: 0, busy_until: vec![0; registers] }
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
        if start <= self.now {
            self.busy_until[register] = self.busy_until[register].max(end);
        }
    }

    /// The first register from `first` on that is free at a point.
    pub fn first_free_at(&mut self, point: u32, first: u16) -> Option<u16> {
        if point < std::mem::replace(&mut self.now, point) {
            self.busy_until.fill(0);
        }
        // Testing a whole chunk without branches lets the compiler use vector instructions.
        let is_busy = |chunk: &&[u32; 16]| chunk.iter().fold(true, |all, &until| all & (until > point));
        let mut first = usize::from(first);
        loop {
            while self.busy_until.get(first..)?.first_chunk().filter(is_busy).is_some() {
                first += 16;
            }
            first += self.busy_until[first..].iter().position(|&until| until <= point)?;
            let word = self.row(first)[point as usize / 64] >> (point % 64);
            if word & 1 == 0 {
                return Some(first as u16);
            }
            self.busy_until[first] = point + word.trailing_ones();
        }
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
