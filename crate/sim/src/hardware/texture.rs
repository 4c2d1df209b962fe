//! Invented images, whose results depend on every operand.
//!
//! Loads, stores and atomics reach texels of four dwords, in memory that follows from the whole descriptor. A sample
//! is a weighted sum of its operands and, in a pixel shader, of its coordinates' differences across the quad. The
//! weights follow from both descriptors and the channel. So an operand of zero may be left out, as compilers do, and
//! coordinates that are a little apart give results that are a little apart.

use gfxc_isa::Dim;
use smallvec::SmallVec;

use super::bits::Bits;
use super::number::Number;
use crate::layout;
use crate::rng::Rng;

/// The bits of each coordinate and of the mip level. Beyond them, loads give zero and stores are dropped.
const EXTENTS: [u32; 5] = [7, 7, 6, 6, 6];
const TEXEL_BYTES: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Load,
    Store,
    Atomic,
    Sample,
    /// Four values for one channel.
    Gather,
    /// The same, without a sampler and at integer coordinates.
    LoadSamples,
    LevelOfDetail,
    Size,
}

/// A part of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Offset,
    Bias,
    Compare,
    /// Along the screen's x or y, of one coordinate.
    Gradient(u8, u8),
    Coordinate(u8),
    Level,
    Clamp,
}

#[derive(Clone)]
pub(crate) struct ImageOperation {
    pub action: Action,
    /// In the order of the intrinsic's arguments, and of the instruction's address.
    pub parts: SmallVec<[Part; 16]>,
    /// It takes derivatives across the quad.
    pub is_implicit: bool,
    is_coarse: bool,
}

/// All that is the same for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Texture(u64);

/// The shape that a descriptor states. Before gfx10 no instruction does.
pub(crate) fn dim_in_descriptor(fourth_word: u32) -> Option<Dim> {
    Dim::ALL.get((fourth_word >> 28).checked_sub(8)? as usize).copied()
}

pub(crate) fn dim_of_intrinsic(name: &str) -> Option<Dim> {
    let names = ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"];
    name.split('.').find_map(|word| Some(Dim::ALL[names.iter().position(|name| *name == word)?]))
}

impl ImageOperation {
    /// Reads an instruction's or intrinsic's name.
    pub fn named(name: &str, dim: Dim) -> Option<Self> {
        let has = |words: &[&str]| name.split(['_', '.']).any(|word| words.contains(&word));
        let actions: [(&[&str], Action); 8] = [
            (&["msaa"], Action::LoadSamples),
            (&["load"], Action::Load),
            (&["store"], Action::Store),
            (&["atomic"], Action::Atomic),
            (&["sample"], Action::Sample),
            (&["gather4"], Action::Gather),
            (&["getlod", "lod"], Action::LevelOfDetail),
            (&["getresinfo", "resinfo"], Action::Size),
        ];
        let action = actions.iter().find(|(words, _)| has(words)).filter(|_| !has(&["pck", "x"]))?.1;
        let has_gradients = has(&["d", "cd"]);
        let mut parts = SmallVec::new();
        parts.extend(
            [("o", Part::Offset), ("b", Part::Bias), ("c", Part::Compare)]
                .iter()
                .filter(|row| has(&[row.0]))
                .map(|row| row.1),
        );
        let gradients = (0..2).flat_map(|axis| (0..dim.gradients()).map(move |index| Part::Gradient(axis, index)));
        parts.extend(gradients.filter(|_| has_gradients));
        parts.extend((0..dim.coordinates()).map(Part::Coordinate).filter(|_| action != Action::Size));
        parts.extend((has(&["l", "mip"]) || action == Action::Size).then_some(Part::Level));
        parts.extend(has(&["cl"]).then_some(Part::Clamp));
        let mut operation = Self { action, parts, is_implicit: false, is_coarse: has(&["cd"]) };
        operation.is_implicit = operation.has_sampler() && !has_gradients && !has(&["l", "lz"]);
        Some(operation)
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.action, Action::Sample | Action::Gather | Action::LevelOfDetail)
    }

    /// The channel of each element of the data.
    pub fn channels(&self, dmask: u32) -> SmallVec<[u32; 4]> {
        match self.action {
            Action::Gather | Action::LoadSamples => (0..4).map(|corner| 4 * dmask + corner).collect(),
            _ => (0..4).filter(|channel| dmask >> channel & 1 == 1).collect(),
        }
    }

    /// `descriptors` are the image's words and then the sampler's. `None` if any bit of them is undefined.
    pub fn texture(&self, descriptors: impl Iterator<Item = Bits>, is_unnormalised: bool) -> Option<Texture> {
        let manner =
            [is_unnormalised, self.is_implicit, self.is_coarse].iter().fold(0, |all, &bit| all << 1 | u64::from(bit));
        let is_in_memory = matches!(self.action, Action::Load | Action::Store | Action::Atomic);
        let start =
            if is_in_memory { 0 } else { (self.action as u64) << 3 | manner & if self.has_sampler() { 7 } else { 0 } };
        digest(start, descriptors).map(Texture)
    }

    /// The address of a texel, unless it lies outside the image.
    pub fn texel(&self, texture: Texture, operands: &[Number]) -> Option<u64> {
        let mut index = 0;
        for (part, operand) in self.parts.iter().zip(operands) {
            let slot = if let Part::Coordinate(axis) = part { usize::from(*axis) } else { 4 };
            let value = Some(operand.value as u64).filter(|value| value >> EXTENTS[slot] == 0)?;
            index |= value << EXTENTS[..slot].iter().sum::<u32>();
        }
        let image_bytes = TEXEL_BYTES << EXTENTS.iter().sum::<u32>();
        Some(
            layout::IMAGES.start
                + texture.0 % ((layout::IMAGES.end - layout::IMAGES.start) / image_bytes) * image_bytes
                + TEXEL_BYTES * index,
        )
    }

    /// `neighbours` are the operands of the lanes beside and above or below, where derivatives are taken.
    pub fn sample(&self, texture: Texture, channel: u32, operands: &[Number], neighbours: &[Vec<Number>]) -> Number {
        let weight = |key: u8| {
            let bits = Rng::new(texture.0 ^ u64::from(channel) << 8 ^ u64::from(key)).bits();
            ((bits & 0xff) as f64 + 32.0) / if bits & 0x100 == 0 { 512.0 } else { -512.0 }
        };
        let mut sum = Number::exact(weight(0));
        for (index, (&part, &operand)) in self.parts.iter().zip(operands).enumerate() {
            let (key, operand) = match part {
                Part::Offset => (1, Number { value: (operand.value as u32 & 0x3f3f3f) as f64 / 64.0, ..operand }),
                Part::Bias => (2, operand),
                Part::Compare => (3, operand),
                Part::Level => (4, Number { value: operand.value.max(0.0), ..operand }),
                Part::Clamp => (5, operand),
                Part::Gradient(axis, index) => (8 + 4 * axis + index, operand),
                Part::Coordinate(axis) => (16 + 4 * axis, operand),
            };
            sum = sum.plus(weight(key), operand);
            for (side, neighbour) in (1..).zip(neighbours).filter(|_| matches!(part, Part::Coordinate(_))) {
                sum = sum.plus(weight(key + side), neighbour[index].plus(-1.0, operand));
            }
        }
        sum
    }
}

impl Texture {
    /// What a load tells of whether its texels are resident.
    pub fn status(self) -> u64 {
        self.0 >> 63
    }
}

/// The four dwords that a ray's intersection gives. Of each float in `ray`, only the leading bits count.
pub(crate) fn intersect(exact: impl Iterator<Item = Bits>, ray: impl Iterator<Item = Bits>) -> [Bits; 4] {
    let seed = digest(0, exact.chain(ray.map(|float| float.field(21, 11))));
    [0, 1, 2, 3].map(|index| seed.map_or(Bits::UNDEFINED, |seed| Bits::known(Rng::new(seed ^ index).bits())).low(32))
}

fn digest(start: u64, mut words: impl Iterator<Item = Bits>) -> Option<u64> {
    words.try_fold(start, |all, word| Some(Rng::new(all ^ word.low(32).defined()? << 8).bits()))
}
