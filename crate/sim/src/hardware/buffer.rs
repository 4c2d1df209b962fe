//! Buffer descriptors: addresses, range checks and data formats.

use gfxc_isa::{Features, Target};

use super::bits::ones;
use super::buffer_format::ElementFormat;

/// The four words of a buffer resource, and the generation (6 to 12) that reads them.
#[derive(Clone, Copy)]
pub(crate) struct Descriptor {
    pub words: [u32; 4],
    pub generation: u32,
    /// gfx12.5's layout: 57 bits of base, 45 of size in bytes, and no format.
    is_wide: bool,
}

/// Where in a buffer a lane points.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub index: Option<u32>,
    pub offset: u32,
    /// Added to the address after swizzling, and left out of the range check.
    pub scalar_offset: u32,
}

/// What one component of a formatted load receives.
pub(crate) enum Component {
    Zero,
    One,
    /// The component with this index in the element.
    Memory(u32),
}

const IDENTITY_SELECTORS: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;

impl Descriptor {
    pub fn new(words: [u32; 4], target: &Target) -> Self {
        Self { words, generation: target.generation() as u32, is_wide: target.has(Features::BUFFER_RECORDS_45_BIT) }
    }

    /// From the operands of `llvm.amdgcn.make.buffer.rsrc`.
    pub fn made_of([base, stride, records, flags]: [u64; 4], target: &Target) -> Self {
        let fields = match target.has(Features::BUFFER_RECORDS_45_BIT) {
            true => [(base, 0, 57), (records, 57, 45), (stride, 108, 16), (flags, 124, 4)],
            false => [(base, 0, 48), (stride, 48, 16), (records, 64, 32), (flags, 96, 32)],
        };
        let bits: u128 = fields.iter().map(|&(value, offset, width)| u128::from(value & ones(width)) << offset).sum();
        Self::new([0, 32, 64, 96].map(|offset| (bits >> offset) as u32), target)
    }

    pub fn bits(&self) -> u128 {
        self.words.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word))
    }

    fn field(&self, offset: u32, width: u32) -> u64 {
        (self.bits() >> offset) as u64 & ones(width)
    }

    /// A descriptor of four floats per element that nothing falls outside of.
    pub fn unbounded(base: u64, stride: u32, target: &Target) -> Self {
        if target.has(Features::BUFFER_RECORDS_45_BIT) {
            return Self::made_of([base, stride.into(), u32::MAX.into(), 0], target);
        }
        let generation = target.generation() as u32;
        let format = match generation {
            ..10 => 7 << 12 | 14 << 15,
            10 => 77 << 12 | 1 << 24 | 3 << 28,
            _ => 63 << 12 | 3 << 28,
        };
        let words = [base as u32, (base >> 32) as u32 | stride << 16, u32::MAX, IDENTITY_SELECTORS | format];
        Self::new(words, target)
    }

    /// The descriptor through which each of `lanes` lanes sees its own dwords of scratch memory.
    pub fn scratch(base: u64, lanes: usize, generation: u32) -> Self {
        let swizzle = if generation >= 11 { 1 << 30 } else { 1 << 31 };
        let rest = match generation {
            ..8 => 1 << 19 | 15 << 12,
            8 => 1 << 19,
            9 => 0,
            _ => 22 << 12 | 1 << 24 | 3 << 28,
        };
        let last = 1 << 23 | (lanes.ilog2() - 3) << 21 | rest;
        Self { words: [base as u32, (base >> 32) as u32 | swizzle, u32::MAX, last], generation, is_wide: false }
    }

    pub fn base(&self) -> u64 {
        self.field(0, if self.is_wide { 57 } else { 48 })
    }

    fn stride(&self) -> u32 {
        match self.is_wide {
            true => self.field(108, 14) as u32 * [1, 4, 8, 32][self.field(122, 2) as usize],
            false => self.words[1] >> 16 & 0x3fff,
        }
    }

    /// The size of the pieces that a swizzled buffer interleaves.
    pub fn swizzle_size(&self) -> Option<u64> {
        match self.generation {
            _ if self.is_wide => (self.field(124, 1) == 1).then_some(16),
            11.. => (self.words[1] >> 30 != 0).then(|| 2 << (self.words[1] >> 30)),
            _ if self.words[1] >> 31 == 0 => None,
            ..9 => Some(2 << (self.words[3] >> 19 & 3)),
            _ => Some(4),
        }
    }

    pub fn address(&self, position: Position, lane: usize) -> u64 {
        let adds_lane = !self.is_wide && self.words[3] >> 23 & 1 == 1;
        let index = u64::from(position.index.unwrap_or(0)) + if adds_lane { lane as u64 } else { 0 };
        let (offset, stride) = (u64::from(position.offset), u64::from(self.stride()));
        let within = match self.swizzle_size() {
            None => index * stride + offset,
            Some(size) => {
                let group = if self.is_wide { 32 } else { 8 << (self.words[3] >> 21 & 3) };
                (index / group * stride + offset / size * size) * group + index % group * size + offset % size
            }
        };
        self.base() + u64::from(position.scalar_offset) + within
    }

    /// Whether `size` bytes are in range. Loads from outside give zero, and stores there are dropped.
    pub fn holds(&self, position: Position, size: u32) -> bool {
        let (records, index, stride) = (self.words[2], position.index.unwrap_or(0), self.stride());
        let end = u64::from(position.offset) + u64::from(size);
        if self.is_wide {
            let is_in_element = self.field(125, 1) == 0 || end <= stride.into();
            let is_in_buffer = u64::from(index) * u64::from(stride) + end <= self.field(57, 45);
            return self.swizzle_size().is_some() || is_in_element && is_in_buffer;
        }
        let is_raw = stride == 0 || position.index.is_none();
        match (self.generation, self.words[3] >> 28 & 3) {
            (10.., 0) => index < records && position.offset < stride,
            (10.., 1) => index < records,
            (10.., 2) => records != 0,
            (10.., _) => end <= records.into(),
            (8, _) => u64::from(index) * u64::from(stride) + end <= records.into(),
            _ if is_raw => end <= records.into(),
            _ => index < records,
        }
    }

    /// Whether `size` bytes at `offset` are in range of a scalar load.
    pub fn holds_scalar(&self, offset: u64, size: u64) -> bool {
        if self.is_wide {
            return offset + size <= self.field(57, 45);
        }
        let unit = if self.generation == 8 { 1 } else { self.stride().max(1) };
        offset + size <= u64::from(self.words[2]) * u64::from(unit)
    }

    /// The format of an element, which a typed instruction gives or else the descriptor.
    pub fn element(&self, format: Option<u32>, target: &Target) -> Option<ElementFormat> {
        let own = match self.generation {
            _ if self.is_wide => return None,
            ..10 => self.words[3] >> 15 & 15 | (self.words[3] >> 12 & 7) << 4,
            10 => self.words[3] >> 12 & 127,
            _ => self.words[3] >> 12 & 63,
        };
        ElementFormat::new(gfxc_isa::buffer_format::unpack(format.unwrap_or(own) as u8 & 127, target)?)
    }

    /// The source of component `index` of a formatted load. Typed instructions ignore the descriptor's selectors.
    pub fn component(&self, is_typed: bool, element: ElementFormat, index: u32) -> Component {
        let selectors = if is_typed { IDENTITY_SELECTORS } else { self.words[3] };
        match selectors >> (3 * index) & 7 {
            selector @ 4.. if selector - 4 < element.components => Component::Memory(selector - 4),
            1 | 7 => Component::One,
            _ => Component::Zero,
        }
    }
}
