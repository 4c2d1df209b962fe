//! The descriptors of tensor loads and stores, which copy a tile of up to five dimensions between memory and LDS.

use super::bits::{Bits, ones};
use crate::Stop;

/// No tile can be larger than the LDS.
const MOST_BYTES: u64 = 320 << 10;

/// Where each group of the descriptor starts, in bits.
const GROUP_1: u32 = 128;
const GROUP_2: u32 = 384;
const GROUP_3: u32 = 512;
pub(crate) const DESCRIPTOR_DWORDS: usize = 20;

/// Where the tensor's size, the tile's size and the stride of each axis lie. The first axis has a stride of one.
const TENSOR_SIZES: [u32; 5] = [GROUP_1 + 48, GROUP_1 + 80, GROUP_2, GROUP_2 + 32, GROUP_3 + 48];
const TILE_SIZES: [u32; 5] = [GROUP_1 + 112, GROUP_1 + 128, GROUP_1 + 144, GROUP_2 + 112, GROUP_3 + 80];
const STRIDES: [u32; 4] = [GROUP_1 + 160, GROUP_1 + 208, GROUP_2 + 64, GROUP_3];

/// One element of the tile.
pub(crate) struct Element {
    pub lds: u32,
    /// `None` outside the tensor, where a load gives zero and a store is dropped.
    pub global: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Tile {
    pub element_bytes: usize,
    pub elements: Vec<Element>,
    /// The LDS barrier at which the copy arrives when it is over.
    pub barrier: Option<u32>,
}

struct Fields<'a>(&'a [Bits]);

impl Fields<'_> {
    fn get(&self, offset: u32, width: u32) -> Result<u64, Stop> {
        let dword = |at: u32| self.0[(offset / 32 + at) as usize % DESCRIPTOR_DWORDS].low(32);
        let window = (dword(0) | dword(1) << 32) >> (offset % 32) | dword(2) << (64 - offset % 32);
        window.low(width).defined().ok_or_else(|| Stop::Fault("the tensor descriptor is undefined".into()))
    }

    fn flag(&self, offset: u32) -> Result<bool, Stop> {
        Ok(self.get(offset, 1)? == 1)
    }

    /// For each row of the tile, its distance from the first in elements; `None` if it lies outside the tensor.
    fn rows(&self) -> Result<Vec<Option<u64>>, Stop> {
        if self.flag(31)? {
            return self.gathered_rows();
        }
        let mut rows = vec![Some(0)];
        for axis in 1..5 {
            let count = self.get(TILE_SIZES[axis], 16)?;
            if count == 0 {
                break;
            }
            if count * rows.len() as u64 > MOST_BYTES {
                return Err(too_large());
            }
            let (size, stride) = (self.get(TENSOR_SIZES[axis], 32)?, self.get(STRIDES[axis - 1], 48)?);
            let moved = |index: u64, row: Option<u64>| Some(row.filter(|_| index < size)?.wrapping_add(index * stride));
            rows = (0..count).flat_map(|index| rows.iter().map(move |&row| moved(index, row))).collect();
        }
        Ok(rows)
    }

    /// The last two groups hold the numbers of the rows.
    fn gathered_rows(&self) -> Result<Vec<Option<u64>>, Stop> {
        let (width, count) = (if self.flag(30)? { 32 } else { 16 }, self.get(TILE_SIZES[1], 16)? as u32);
        if count * width > 256 {
            return Err(Stop::Fault("the tensor descriptor counts more rows than it can list".into()));
        }
        let (size, stride) = (self.get(TENSOR_SIZES[1], 32)?, self.get(STRIDES[0], 48)?);
        let row = |index: u64| (index < size).then(|| index.wrapping_mul(stride));
        (0..count).map(|item| self.get(GROUP_2 + item * width, width).map(row)).collect()
    }
}

fn too_large() -> Stop {
    Stop::Fault("the tensor descriptor's tile is larger than the LDS".into())
}

impl Tile {
    /// `dwords` are the descriptor's four groups. One that is left out is zero.
    pub fn of(dwords: &[Bits; DESCRIPTOR_DWORDS], is_store: bool) -> Result<Self, Stop> {
        let fields = Fields(dwords);
        if fields.get(0, 2)? == 0 {
            return Ok(Self::default());
        }
        let is_padded = fields.flag(GROUP_1 + 20)?;
        if fields.get(0, 2)? > 1 || fields.flag(GROUP_1 + 19)? && !fields.flag(31)? || is_padded && is_store {
            return Err(Stop::NotModelled(
                "a tensor descriptor that iterates, or pads a store, is not modelled".into(),
            ));
        }
        let (bytes, rows, columns) =
            (1 << fields.get(GROUP_1 + 16, 2)?, fields.rows()?, fields.get(TILE_SIZES[0], 16)?);
        if bytes * columns * rows.len() as u64 > MOST_BYTES {
            return Err(too_large());
        }
        let (interval, padding) = match is_padded {
            true => (8 << fields.get(GROUP_1 + 22, 3)?, 4 * (fields.get(GROUP_1 + 25, 7)? + 1)),
            false => (1, 0),
        };
        let (lds, global, width) = (fields.get(32, 32)?, fields.get(64, 57)?, fields.get(TENSOR_SIZES[0], 32)?);
        let offsets = rows.iter().flat_map(|&row| {
            (0..columns).map(move |column| Some(row.filter(|_| column < width)?.wrapping_add(column)))
        });
        let elements = offsets.zip(0..).map(|(offset, index): (_, u64)| Element {
            lds: (lds + index * bytes + index * bytes / interval * padding) as u32,
            global: offset.map(|offset| global.wrapping_add(offset.wrapping_mul(bytes)) & ones(57)),
        });
        let barrier = fields.flag(GROUP_1 + 18)?.then(|| fields.get(GROUP_1 + 32, 16)).transpose()?;
        Ok(Self {
            element_bytes: bytes as usize,
            elements: elements.collect(),
            barrier: barrier.map(|at| 8 * at as u32),
        })
    }
}
