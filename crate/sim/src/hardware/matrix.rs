//! MFMA and WMMA, dense, sparse and scaled: `D = A * B + C` on matrices spread over a wave's registers.
//!
//! Each element of D is summed in `f64` and rounded once; the hardware's order of summation is not documented.

use gfxc_isa::{Features, Generation, Target};

use super::alu::Kind;
use super::bits::Bits;
use super::number::Number;
use super::real::{eight_bit_format, float8_generation};
use crate::float::{BF6, BF8, BF16, E5M3, F32, F64, FP4, FP6, FP8};

/// One scale usually serves this many elements of a row or column.
const SCALE_BLOCK: usize = 32;

/// An operand: the elements of each lane in turn.
pub(crate) type Fragments = Vec<Number>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Mfma,
    Wmma11,
    Wmma12,
    Wmma12_5,
}

#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    layout: Layout,
    /// D has this many rows, and as many columns. A taller one is two such blocks, which share B.
    size: usize,
    depth: usize,
    pub inputs: [Kind; 2],
    pub addend: Kind,
    pub result: Kind,
    /// A holds two of every four elements, and a third operand says which.
    pub is_sparse: bool,
    /// `cbsz` and `blgp` choose the formats of A and B, which may have scales.
    pub is_mixed: bool,
    /// MFMA's `cbsz`, `abid` and `blgp`.
    broadcast: [usize; 3],
    /// Which of the sets of indices in a register a sparse product uses.
    pub index_set: usize,
    /// gfx11: 16-bit results are in the high halves.
    pub high_half: bool,
    pub clamp: bool,
    /// On gfx12.5: bit 0 negates C, and bit 1 first takes its magnitude.
    pub addend_signs: u8,
    /// How many elements of a row or column one scale serves, if there are scales.
    scale_block: usize,
}

/// The scales of A or B on gfx12.5.
#[derive(Clone, Copy)]
pub(crate) struct Scales {
    /// Which half of the wave holds them.
    pub half: usize,
    /// 0 for powers of two, 1 for E5M3, 2 for E4M3.
    pub format: usize,
}

/// Rows of A or columns of B, one after another.
struct Lines {
    values: Vec<f64>,
    radii: Vec<f64>,
    /// For each line, the sum of its radii.
    spreads: Vec<f64>,
}

impl Matrix {
    /// Reads an instruction's or intrinsic's name from `mfma` or `wmma` on, with `_` between its words.
    pub fn named(name: &str, target: &Target) -> Option<Self> {
        let mut words = name.split('_').filter(|word| !word.starts_with("scale"));
        let family = words.next()?;
        let layout = match family {
            "mfma" | "smfmac" => Layout::Mfma,
            "wmma" if target.generation() == Generation::Gfx11 => Layout::Wmma11,
            "wmma" | "swmmac" if target.has(Features::GFX1250_INSTS) => Layout::Wmma12_5,
            "wmma" | "swmmac" => Layout::Wmma12,
            _ => return None,
        };
        let (result, addend) = match words.next()? {
            // Nothing tells how the sparse one lays out its result, in registers that also hold C.
            "bf16f32" if family == "wmma" => (Kind::Float(BF16), Kind::Float(F32)),
            word => (Kind::parse(word)?, Kind::parse(word)?),
        };
        let (size, rest) = words.next()?.split_once('x')?.1.split_once('x')?;
        let (depth, joined_type) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let mut types = std::iter::once(joined_type).chain(words).filter_map(|word| match word {
            "fp8" | "bf8" => Some(Kind::Float(eight_bit_format(word, float8_generation(target)))),
            "f8f6f4" => Some(Kind::Float(FP8)),
            "f4" => Some(Kind::Float(FP4)),
            "xf32" => Some(Kind::Float(F32)),
            "iu8" => Some(Kind::Unsigned(8)),
            "iu4" => Some(Kind::Unsigned(4)),
            _ => Kind::parse(word),
        });
        let a = types.next()?;
        Some(Self {
            layout,
            size: size.parse().ok()?,
            depth: depth.parse().ok()?,
            inputs: [a, types.next().filter(|_| a.width() == 8 && a.format().is_some()).unwrap_or(a)],
            addend,
            result,
            is_sparse: family.starts_with('s'),
            is_mixed: name.ends_with("f8f6f4"),
            broadcast: [0; 3],
            index_set: 0,
            high_half: false,
            clamp: false,
            addend_signs: 0,
            scale_block: if name.contains("scale16") { 16 } else { SCALE_BLOCK },
        })
    }

    pub fn is_mfma(&self) -> bool {
        self.layout == Layout::Mfma
    }

    pub fn is_gfx12_5(&self) -> bool {
        self.layout == Layout::Wmma12_5
    }

    /// Takes an MFMA's three fields, whose meaning depends on its kind. A mixed WMMA's formats stand for the outer two.
    pub fn with_controls(mut self, [cbsz, abid, blgp]: [usize; 3]) -> Option<Self> {
        let format = |code: usize| [FP8, BF8, FP6, BF6, FP4].get(code).copied().map(Kind::Float);
        if self.is_mixed {
            self.inputs = [format(cbsz)?, format(blgp)?];
        } else if self.is_sparse {
            self.index_set = if cbsz & 3 == 0 { abid & 3 } else { 0 };
        } else {
            self.broadcast = [cbsz & 7, abid & 15, blgp & 7];
        }
        Some(self)
    }

    /// Makes the integer inputs whose bit is set in `mask` signed.
    pub fn make_signed(&mut self, mask: u32) {
        for (index, input) in self.inputs.iter_mut().enumerate() {
            if mask >> index & 1 == 1 {
                *input = Kind::Signed(input.width());
            }
        }
    }

    /// Where the elements of C or D lie in a lane's registers, in bits: the first, and the distance to the next.
    pub fn spacing(&self, kind: Kind) -> (usize, usize) {
        match (self.layout, kind.width()) {
            (Layout::Wmma11, 16) => (16 * usize::from(self.high_half), 32),
            (_, width) => (0, width as usize),
        }
    }

    /// How many multiplications it takes.
    pub fn work(&self) -> usize {
        self.size.pow(2) * self.depth
    }

    /// Spreads a sparse A out. `indices` gives a lane's register of them.
    pub fn densify(&self, a: &Fragments, lanes: usize, indices: impl Fn(usize) -> Bits) -> Fragments {
        let (count, mut dense) = (a.len() / lanes, vec![Number::exact(0.0); 2 * a.len()]);
        for (lane, (own, dense)) in a.chunks(count).zip(dense.chunks_mut(2 * count)).enumerate() {
            let set = indices(lane) >> (self.index_set * 2 * count % 32) as u32;
            for (item, &element) in own.iter().enumerate() {
                let index = set.field(2 * item as u32, 2);
                let place = &mut dense[item / 2 * 4 + index.value as usize];
                *place = if index.undefined == 0 { place.plus(1.0, element) } else { Number::UNDEFINED };
            }
        }
        dense
    }

    /// Applies the powers of two that `exponents` gives for each lane to A (`side` 0) or B.
    pub fn scale(&self, side: usize, operand: &mut Fragments, lanes: usize, exponents: impl Fn(usize) -> Bits) {
        let count = operand.len() / lanes;
        for (line, k) in (0..self.size).flat_map(|line| (0..self.depth).map(move |k| (line, k))) {
            let (lane, item) = self.input_place(side, count, 1, 0, line, k);
            apply_scale(&mut operand[lane * count + item], exponents(line + self.size * (k / SCALE_BLOCK)), 0);
        }
    }

    /// The same on gfx12.5, where a lane's `bytes` are all the scales of one row or column. `None` if the operand is too
    /// small for the shape.
    pub fn scale_lines(
        &self,
        side: usize,
        operand: &mut Fragments,
        Scales { half, format }: Scales,
        bytes: impl Fn(usize) -> Bits,
    ) -> Option<()> {
        let count = operand.len() / 32;
        let blocks = if side == 0 && !self.is_mixed { 2 } else { 1 };
        (2 * count >= self.depth * blocks && format <= 2).then_some(())?;
        for (block, line) in (0..blocks).flat_map(|block| (0..self.size).map(move |line| (block, line))) {
            let scales = bytes(line + self.size * if blocks == 2 { block } else { half & 1 });
            for k in 0..self.depth {
                let (lane, item) = self.input_place(side, count, blocks, block, line, k);
                apply_scale(&mut operand[lane * count + item], scales >> (8 * (k / self.scale_block) as u32), format);
            }
        }
        Some(())
    }

    /// Turns `sums` from C into D, not yet rounded. `None` if the operands are too small for the shape.
    pub fn multiply_add(&self, lanes: usize, a: &Fragments, b: &Fragments, sums: &mut Fragments) -> Option<()> {
        let (count, blocks) = (sums.len() / lanes, sums.len() / self.size.pow(2));
        let (each, blocks_of_b) = (self.size * self.depth, if self.is_gfx12_5() { 1 } else { blocks });
        (blocks > 0 && a.len() >= each * blocks && b.len() >= each * blocks_of_b).then_some(())?;
        for addend in sums.iter_mut().filter(|_| self.addend_signs != 0) {
            let magnitude = if self.addend_signs & 2 != 0 { addend.value.abs() } else { addend.value };
            addend.value = if self.addend_signs & 1 != 0 { -magnitude } else { magnitude };
        }
        let [shift, chosen, _] = self.broadcast;
        for block in 0..blocks {
            let rows = self.lines(0, a, lanes, blocks, ((block >> shift << shift) | (chosen % (1 << shift))) % blocks);
            let columns = self.lines(1, b, lanes, blocks, block);
            for (row, column) in (0..self.size).flat_map(|row| (0..self.size).map(move |column| (row, column))) {
                let (lane, item) = self.result_place(lanes, block, row, column);
                let sum = sums.get_mut(lane * count + item)?;
                *sum = self.dot((&rows, row), (&columns, column), *sum);
            }
        }
        Some(())
    }

    fn dot(&self, (rows, row): (&Lines, usize), (columns, column): (&Lines, usize), start: Number) -> Number {
        let range = |index: usize| index * self.depth..(index + 1) * self.depth;
        let (a, b) = (&rows.values[range(row)], &columns.values[range(column)]);
        let sum = match self.result {
            Kind::Float(F64) => a.iter().zip(b).fold(start.value, |sum, (a, b)| libm::fma(*a, *b, sum)),
            _ => a.iter().zip(b).fold(start.value, |sum, (a, b)| a * b + sum),
        };
        let mut radius = rows.spreads[row] + columns.spreads[column];
        if radius > 0.0 && radius.is_finite() {
            let (a_radii, b_radii) = (&rows.radii[range(row)], &columns.radii[range(column)]);
            let spread = |k: usize| a_radii[k] * (b[k].abs() + b_radii[k]) + b_radii[k] * a[k].abs();
            radius = (0..self.depth).map(spread).sum::<f64>().max(f64::MIN_POSITIVE);
        }
        Number { value: if self.clamp { (sum as i32).into() } else { sum }, radius: radius + start.radius }
    }

    fn lines(&self, side: usize, operand: &Fragments, lanes: usize, blocks: usize, block: usize) -> Lines {
        let count = operand.len() / lanes;
        let places = (0..self.size).flat_map(|line| (0..self.depth).map(move |k| (line, k)));
        let elements = places.map(|(line, k)| {
            let (lane, item) = self.input_place(side, count, blocks, block, line, k);
            let element = operand[lane % lanes * count + item];
            (element.value, element.radius)
        });
        let (values, radii): (Vec<_>, Vec<_>) = elements.unzip();
        Lines { values, spreads: radii.chunks(self.depth).map(|line| line.iter().sum()).collect(), radii }
    }

    /// The lane that holds element `k` of a row of A (`side` 0) or a column of B, and its index among the lane's `count`.
    fn input_place(
        &self,
        side: usize,
        count: usize,
        blocks: usize,
        block: usize,
        line: usize,
        k: usize,
    ) -> (usize, usize) {
        if self.is_gfx12_5() {
            // The halves of the wave hold runs of elements in turn.
            let run = match self.inputs[side].width() {
                32.. => 2,
                ..8 => 32,
                _ if self.is_mixed || self.is_sparse => 16,
                _ => 8,
            };
            let first = if side == 0 { block * self.depth / 2 } else { 0 };
            return (line + self.size * (k / run % 2), first + k / (2 * run) * run + k % run);
        }
        // A lane's 32 eight-bit elements are two runs of 16, half the depth apart.
        if self.is_mixed && self.inputs[side].width() == 8 {
            let (half, k) = (k / (self.depth / 2), k % (self.depth / 2));
            return (line + self.size * (k / 16), k % 16 + 16 * half);
        }
        let count_used = if self.is_mixed { count.min(SCALE_BLOCK) } else { count };
        let lane = match (line + self.size * (block + blocks * (k / count_used)), side * self.broadcast[2]) {
            (lane, 0) => lane,
            (lane, half @ (1 | 2)) => lane % 32 + 32 * (half - 1),
            (lane, 3) => (lane + 16) % 64,
            (lane, quarter) => lane % 16 + 16 * (quarter - 4),
        };
        (lane, k % count_used)
    }

    /// The lane that holds an element of D, and the element's index there.
    fn result_place(&self, lanes: usize, block: usize, row: usize, column: usize) -> (usize, usize) {
        let groups = lanes / self.size;
        match self.layout {
            Layout::Wmma11 => (column + 16 * (row % groups), row / groups),
            Layout::Wmma12_5 => (column + 16 * (row / 8), row % 8 + 8 * block),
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

/// Multiplies `element` by the low byte of `scale`, whose `format` is as in [`Scales`].
fn apply_scale(element: &mut Number, scale: Bits, format: usize) {
    let factor = match (scale.low(8).defined(), format) {
        (None, _) => Number::UNDEFINED,
        (Some(0xff), 0) => Number::exact(f64::NAN),
        (Some(exponent), 0) => Number::exact(libm::scalbn(1.0, exponent as i32 - 127)),
        (Some(bits), 1) => Number::exact(E5M3.widen(bits)),
        (Some(bits), _) => Number::exact(FP8.widen(bits)),
    };
    let spread = if element.radius == 0.0 { 0.0 } else { element.radius * factor.value.abs() };
    *element = Number { value: element.value * factor.value, radius: spread + factor.radius };
}
