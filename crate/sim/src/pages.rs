//! Sparse memory.

use rustc_hash::FxHashMap;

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
