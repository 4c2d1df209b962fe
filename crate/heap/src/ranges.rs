//! Free address ranges, which merge with their neighbours. This allocates nothing itself.

use std::ops::Range;

/// With more ranges than this, the smallest is lost.
const CAPACITY: usize = 1024;

pub struct Ranges {
    /// Starts and ends, in order of address.
    free: [(usize, usize); CAPACITY],
    count: usize,
}

impl Ranges {
    pub const fn new() -> Ranges {
        Ranges { free: [(0, 0); CAPACITY], count: 0 }
    }

    /// The lowest range of this size.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let index = self.free[..self.count].iter().position(|&(start, end)| end - start >= size)?;
        Some(self.shorten(index, size))
    }

    /// Takes exactly this range, if a free one starts where it does and holds it.
    pub fn take_at(&mut self, wanted: Range<usize>) -> bool {
        let found = self.free[..self.count].binary_search_by_key(&wanted.start, |range| range.0).ok();
        found.filter(|&index| self.free[index].1 >= wanted.end).map(|index| self.shorten(index, wanted.len())).is_some()
    }

    pub fn give(&mut self, Range { start, end }: Range<usize>) {
        let next = self.free[..self.count].partition_point(|range| range.0 < start);
        let follows = next > 0 && self.free[next - 1].1 == start;
        let precedes = next < self.count && self.free[next].0 == end;
        match (follows, precedes) {
            (true, true) => {
                self.free[next - 1].1 = self.free[next].1;
                self.remove(next);
            }
            (true, false) => self.free[next - 1].1 = end,
            (false, true) => self.free[next].0 = start,
            (false, false) if self.count < CAPACITY => {
                self.free.copy_within(next..self.count, next + 1);
                (self.free[next], self.count) = ((start, end), self.count + 1);
            }
            (false, false) => self.replace_smallest(start..end),
        }
    }

    #[cold]
    fn replace_smallest(&mut self, range: Range<usize>) {
        let sizes = self.free.iter().map(|(start, end)| end - start);
        if let Some((_, index)) = sizes.zip(0..).min().filter(|&(size, _)| size < range.len()) {
            self.remove(index);
            self.give(range);
        }
    }

    fn shorten(&mut self, index: usize, size: usize) -> usize {
        let (start, end) = self.free[index];
        self.free[index].0 += size;
        if start + size == end {
            self.remove(index);
        }
        start
    }

    fn remove(&mut self, index: usize) {
        self.free.copy_within(index + 1..self.count, index);
        self.count -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::{CAPACITY, Ranges};

    #[test]
    fn a_full_table_loses_its_smallest_range() {
        for (smallest, large_start) in [(0, 1 << 20), (CAPACITY - 1, 0)] {
            let mut ranges = Ranges::new();
            let start_of = |index: usize| 1000 + 10 * index;
            for index in 0..CAPACITY {
                ranges.give(start_of(index)..start_of(index) + if index == smallest { 2 } else { 4 });
            }
            ranges.give(large_start..large_start + 500);
            ranges.give(900..901);
            assert_eq!(ranges.take(500), Some(large_start));
            let left: Vec<usize> = std::iter::from_fn(|| ranges.take(4)).collect();
            assert_eq!(left, (0..CAPACITY).filter(|&index| index != smallest).map(start_of).collect::<Vec<_>>());
            assert_eq!(ranges.take(1), None);
        }
    }

    #[test]
    fn pieces_come_together_again_in_any_order() {
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [0, 2, 1, 3], [3, 1, 0, 2]] {
            let mut ranges = Ranges::new();
            ranges.give(100..140);
            assert_eq!([10; 5].map(|size| ranges.take(size)), [Some(100), Some(110), Some(120), Some(130), None]);
            for piece in order {
                assert_eq!(ranges.take(40), None);
                ranges.give(100 + 10 * piece..110 + 10 * piece);
            }
            assert!(!ranges.take_at(100..141) && !ranges.take_at(90..110));
            assert!(ranges.take_at(100..105));
            assert_eq!((ranges.take(36), ranges.take(35)), (None, Some(105)));
        }
    }
}
