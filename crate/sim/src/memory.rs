//! Sparse memory, and the address map that both judges use.

use rustc_hash::FxHashMap;

/// Where the runtime puts things. Flat pointers mean the same to the interpreter and to the simulator.
pub(crate) mod layout {
    /// The linked code object. PAL's table shares the upper half of this address, and may have any lower half.
    pub const IMAGE: u64 = 0x0000_0001_7a00_0000;
    pub const DISPATCH_PACKET: u64 = 0x0000_0002_0000_0000;
    pub const QUEUE: u64 = 0x0000_0002_0001_0000;
    pub const SCRATCH_TABLE: u64 = 0x0000_0002_0002_0000;
    pub const KERNEL_ARGUMENTS: u64 = 0x0000_0002_0010_0000;
    /// A function under test returns to here.
    pub const CALLER: u64 = 0x0000_0003_0000_0000;
    pub const SCRATCH: u64 = 0x0000_0004_0000_0000;
    pub const SHARED_APERTURE: u64 = 0x0001_0000_0000_0000;
    pub const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;
    pub const DISPATCH_ID: u64 = 0x0000_0007_0000_002a;

    /// Buffers lie so far apart that no 32-bit index leads from one into another.
    pub const BUFFER_SPACING: u64 = 1 << 38;
    pub const BUFFER_LIMIT: u64 = 1 << 47;

    /// Each buffer starts just below a multiple of 4 GB, so that code which drops a carry goes wrong.
    pub const fn buffer(index: usize) -> u64 {
        (index as u64 + 1) * BUFFER_SPACING + BUFFER_SPACING / 2 - 256
    }
}

pub(crate) const PAGE: usize = 256;

/// A 64-bit address space of cells, one per byte, of which only the touched pages exist.
#[derive(Clone)]
pub(crate) struct Pages<Cell> {
    pages: FxHashMap<u64, Box<[Cell; PAGE]>>,
    blank: Cell,
}

impl<Cell: Copy> Pages<Cell> {
    pub fn new(blank: Cell) -> Self {
        Self { pages: FxHashMap::default(), blank }
    }

    pub fn get(&self, address: u64) -> Cell {
        self.pages.get(&(address / PAGE as u64)).map_or(self.blank, |page| page[address as usize % PAGE])
    }

    pub fn get_mut(&mut self, address: u64) -> &mut Cell {
        &mut self.run_mut(address, 1)[0]
    }

    /// The cells from `address` on: `length` of them, or fewer if the page ends first.
    pub fn run_mut(&mut self, address: u64, length: usize) -> &mut [Cell] {
        let page = self.pages.entry(address / PAGE as u64).or_insert_with(|| Box::new([self.blank; PAGE]));
        let start = address as usize % PAGE;
        &mut page[start..PAGE.min(start + length)]
    }

    /// Calls `visit` with each cell of a range and its index in the range.
    #[inline]
    pub fn visit(&mut self, address: u64, length: usize, mut visit: impl FnMut(usize, &mut Cell)) {
        let mut done = 0;
        while done < length {
            for cell in self.run_mut(address.wrapping_add(done as u64), length - done) {
                visit(done, cell);
                done += 1;
            }
        }
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// The address of each touched page, in order.
    pub fn page_addresses(&self) -> Vec<u64> {
        let mut addresses: Vec<u64> = self.pages.keys().map(|page| page * PAGE as u64).collect();
        addresses.sort_unstable();
        addresses
    }

    pub fn page(&self, address: u64) -> Option<&[Cell; PAGE]> {
        self.pages.get(&(address / PAGE as u64)).map(|page| &**page)
    }
}
