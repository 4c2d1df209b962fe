//! MFMA and WMMA: `D = A * B + C` on matrices spread over a wave's registers.
//!
//! Each element of D is summed in `f64` and rounded once; the hardware's order of summation is not documented.

use gfxc_isa::{Generation, Target};

use super::alu::Kind;
use super::bits::Bits;
use super::real::{eight_bit_format, float8_generation};
use crate::float::{BF16, F16, F32, F64};

/// An operand: for each lane, its dwords.
pub(crate) type Fragments = Vec<Vec<Bits>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Mfma,
    Wmma11,
    Wmma12,
}

#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    layout: Layout,
    /// D has this many rows, and as many columns.
    pub size: usize,
    depth: usize,
    pub inputs: [Kind; 2],
    pub result: Kind,
    /// MFMA's `cbsz`, `abid` and `blgp`.
    pub broadcast: [usize; 3],
    /// gfx11: 16-bit results are in the high halves.
    pub high_half: bool,
    pub clamp: bool,
}

impl Matrix {
    /// Reads an instruction's or intrinsic's name from `mfma` or `wmma` on, with `_` between its words.
    pub fn named(name: &str, target: &Target) -> Option<Self> {
        let mut words = name.split('_');
        let layout = match words.next()? {
            "mfma" => Layout::Mfma,
            "wmma" if target.generation() == Generation::Gfx11 => Layout::Wmma11,
            "wmma" => Layout::Wmma12,
            _ => return None,
        };
        let result = Kind::parse(words.next()?)?;
        let (size, rest) = words.next()?.split_once('x')?;
        let rest = rest.split_once('x')?.1;
        let (depth, joined_type) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let mut types = std::iter::once(joined_type).chain(words).filter_map(|word| match word {
            "fp8" | "bf8" => Some(Kind::Float(eight_bit_format(word, float8_generation(target)))),
            "xf32" => Some(Kind::Float(F32)),
            "iu8" => Some(Kind::Unsigned(8)),
            "iu4" => Some(Kind::Unsigned(4)),
            _ => Kind::parse(word),
        });
        let a = types.next()?;
        let b = types.next().filter(|_| a.width() == 8 && a.format().is_some()).unwrap_or(a);
        let (size, depth) = (size.parse().ok()?, depth.parse().ok()?);
        Some(Self { layout, size, depth, inputs: [a, b], result, broadcast: [0; 3], high_half: false, clamp: false })
    }

    pub fn is_mfma(&self) -> bool {
        self.layout == Layout::Mfma
    }

    /// The offset and width of the bits that are written in each register of D.
    pub fn written_field(&self) -> (u32, u32) {
        let is_half = self.layout == Layout::Wmma11 && self.result.width() == 16;
        if is_half { (16 * u32::from(self.high_half), 16) } else { (0, 32) }
    }

    /// Makes the integer inputs whose bit is set in `mask` signed.
    pub fn make_signed(&mut self, mask: u32) {
        for (index, input) in self.inputs.iter_mut().enumerate() {
            if mask >> index & 1 == 1 {
                *input = Kind::Signed(input.width());
            }
        }
    }

    /// Whether `accumulator` has room for all of D.
    pub fn fits(&self, accumulator: &Fragments) -> bool {
        accumulator[0].len() * 32 / self.pitch() * accumulator.len() >= self.size.pow(2)
    }

    /// How many bits an element of D takes in its register.
    fn pitch(&self) -> usize {
        if self.layout == Layout::Wmma11 { 32 } else { self.result.width() as usize }
    }

    /// Turns `accumulator` from C into D.
    pub fn multiply_add(&self, a: &Fragments, b: &Fragments, accumulator: &mut Fragments) {
        let lanes = accumulator.len();
        let width = self.result.width() as usize;
        let pitch = self.pitch();
        let blocks = (accumulator[0].len() * 32 / pitch * lanes / self.size.pow(2)).max(1);
        for block in 0..blocks {
            let a_block =
                (block >> self.broadcast[0] << self.broadcast[0]) | (self.broadcast[1] % (1 << self.broadcast[0]));
            let rows: Vec<_> = (0..self.size).map(|row| self.line(0, a, blocks, a_block % blocks, row)).collect();
            for column in 0..self.size {
                let (column_values, column_undefined) = self.line(1, b, blocks, block, column);
                for (row, (row_values, row_undefined)) in rows.iter().enumerate() {
                    let (lane, item) = self.result_place(lanes, block, row, column);
                    let offset = item * pitch + self.written_field().0 as usize;
                    let old = element(&accumulator[lane], offset, self.result);
                    let sum = self.dot(row_values, &column_values, value_of(self.result, old));
                    let new = Bits::wholly(sum, old.undefined | row_undefined | column_undefined);
                    set_element(&mut accumulator[lane], offset, width, new);
                }
            }
        }
    }

    fn dot(&self, row: &[f64], column: &[f64], start: f64) -> u64 {
        let sum = row.iter().zip(column).fold(start, |sum, (a, b)| match self.result {
            Kind::Float(F64) => libm::fma(*a, *b, sum),
            _ => a * b + sum,
        });
        match self.result {
            Kind::Float(format @ (F16 | BF16 | F32 | F64)) => format.nearest(sum),
            _ if self.clamp => sum as i32 as u64,
            _ => sum as i64 as u64,
        }
    }

    /// A row of A (`side` 0) or a column of B, and whether any of it is undefined.
    fn line(&self, side: usize, operand: &Fragments, blocks: usize, block: usize, index: usize) -> (Vec<f64>, u64) {
        let kind = self.inputs[side];
        let per_lane = operand[0].len() * 32 / kind.width() as usize;
        let mut undefined = 0;
        let values = (0..self.depth).map(|k| {
            let lane = match (index + self.size * (block + blocks * (k / per_lane)), side * self.broadcast[2]) {
                (lane, 0) => lane,
                (lane, half @ (1 | 2)) => lane % 32 + 32 * (half - 1),
                (lane, 3) => (lane + 16) % 64,
                (lane, quarter) => lane % 16 + 16 * (quarter - 4),
            };
            let bits = element(&operand[lane % operand.len()], k % per_lane * kind.width() as usize, kind);
            undefined |= bits.undefined;
            value_of(kind, bits)
        });
        (values.collect(), undefined)
    }

    /// The lane that holds an element of D, and the element's index there.
    fn result_place(&self, lanes: usize, block: usize, row: usize, column: usize) -> (usize, usize) {
        let groups = lanes / self.size;
        match self.layout {
            Layout::Wmma11 => (column + 16 * (row % groups), row / groups),
            Layout::Wmma12 if lanes == 32 => (column + 16 * (row / 8), row % 8),
            Layout::Wmma12 => (column + 16 * (row / 8) + 32 * (row / 4 % 2), row % 4),
            Layout::Mfma => match (self.size, self.result.width()) {
                (4, 64) => (column + 4 * block + 16 * row, 0),
                (4, _) => (column + 4 * block, row),
                (_, 64) => (column + 16 * (row % 4), row / 4),
                _ => {
                    let item = row % 4 + 4 * (row / (4 * groups)) + block * self.size / groups;
                    (column + self.size * (row / 4 % groups), item)
                }
            },
        }
    }
}

fn element(dwords: &[Bits], offset: usize, kind: Kind) -> Bits {
    let high = if kind.width() == 64 { dwords[offset / 32 + 1] << 32 } else { Bits::ZERO };
    ((dwords[offset / 32].low(32) | high) >> (offset % 32) as u32).extend(kind.width(), kind.is_signed())
}

fn set_element(dwords: &mut [Bits], offset: usize, width: usize, new: Bits) {
    dwords[offset / 32] = dwords[offset / 32].with_field(offset as u32 % 32, width.min(32) as u32, new);
    if width == 64 {
        dwords[offset / 32 + 1] = new >> 32;
    }
}

fn value_of(kind: Kind, bits: Bits) -> f64 {
    kind.format().map_or(bits.value as i64 as f64, |format| format.widen(bits.value))
}
