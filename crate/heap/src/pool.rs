//! One thread's free blocks, by size class, and the rest of the chunk that it cuts new ones from.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

pub const ALIGNMENT: usize = 16;
/// Larger blocks are left to the system, which can move and merge them.
pub const LARGEST: usize = if HAS_HUGE_PAGES { 1 << 20 } else { 16 << 10 };

const HAS_HUGE_PAGES: bool = cfg!(target_os = "linux");
const HUGE_PAGE: usize = 2 << 20;
/// Clearing a huge page takes as long as a hundred faults, so a thread starts on small ones.
const FIRST_CHUNK: usize = 192 << 10;
const LATER_CHUNK: (usize, usize) = if HAS_HUGE_PAGES { (8 * HUGE_PAGE, HUGE_PAGE) } else { (FIRST_CHUNK, ALIGNMENT) };
/// Sizes go up in steps of `ALIGNMENT` to here, and then by four steps to each doubling.
const EVEN_STEPS_END: usize = 128;
const EVEN_CLASSES: usize = EVEN_STEPS_END / ALIGNMENT;
const CLASSES: usize = class_of(LARGEST) + 1;
/// The pools of threads that have ended wait here. Any more than this many are lost.
const MOST_ORPHANS: usize = 64;

pub const fn class_of(size: usize) -> usize {
    let last = size - 1;
    if size <= EVEN_STEPS_END {
        return last / ALIGNMENT;
    }
    let doublings = (last.ilog2() - EVEN_STEPS_END.ilog2()) as usize;
    EVEN_CLASSES + 4 * doublings + (last >> (last.ilog2() - 2) & 3)
}

const fn size_of_class(class: usize) -> usize {
    match class.checked_sub(EVEN_CLASSES) {
        None => (class + 1) * ALIGNMENT,
        Some(steps) => (EVEN_STEPS_END / 4 * (5 + steps % 4)) << (steps / 4),
    }
}

struct Pool {
    /// A free block starts with the address of the next one of its class.
    free: [Cell<*mut u8>; CLASSES],
    rest: Cell<(*mut u8, usize)>,
}

// SAFETY: a pool owns its blocks, and nothing in them belongs to a thread.
unsafe impl Send for Pool {}

impl Pool {
    const fn new() -> Pool {
        Pool { free: [const { Cell::new(null_mut()) }; CLASSES], rest: Cell::new((null_mut(), 0)) }
    }

    fn swap(&self, other: &Pool) {
        self.free.iter().zip(&other.free).for_each(|(ours, theirs)| ours.swap(theirs));
        self.rest.swap(&other.rest);
    }

    #[inline]
    fn take(&self, class: usize) -> *mut u8 {
        let block = self.free[class].get();
        if block.is_null() {
            return self.cut(class);
        }
        // SAFETY: `give` wrote an address there.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        block
    }

    #[inline(never)]
    fn cut(&self, class: usize) -> *mut u8 {
        let ((start, length), size) = (self.rest.get(), size_of_class(class));
        if size <= length {
            self.rest.set((start.wrapping_add(size), length - size));
            return start;
        }
        let is_new = start.is_null();
        if is_new && self.adopt_orphan() {
            return self.take(class);
        }
        let (length, alignment) = if is_new && size <= FIRST_CHUNK { (FIRST_CHUNK, ALIGNMENT) } else { LATER_CHUNK };
        // SAFETY: the length is not zero, and the alignment is a power of two.
        let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(length, alignment)) };
        if !chunk.is_null() {
            self.rest.set((chunk.wrapping_add(size), length - size));
        }
        prefer_huge_pages(chunk, length)
    }

    fn adopt_orphan(&self) -> bool {
        _ = BEQUEST.try_with(|_| {});
        let mut orphans = ORPHANS.lock().unwrap_or_else(PoisonError::into_inner);
        orphans.iter_mut().find_map(Option::take).map(|orphan| self.swap(&orphan)).is_some()
    }
}

/// Hands the thread's pool on when it ends. The pool has no destructor itself, as that would slow each use of it.
struct Bequest;

impl Drop for Bequest {
    fn drop(&mut self) {
        let mut orphans = ORPHANS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = orphans.iter_mut().find(|place| place.is_none()) {
            POOL.with(|pool| pool.swap(place.insert(Pool::new())));
        }
    }
}

static ORPHANS: Mutex<[Option<Pool>; MOST_ORPHANS]> = Mutex::new([const { None }; MOST_ORPHANS]);

thread_local! {
    static POOL: Pool = const { Pool::new() };
    static BEQUEST: Bequest = const { Bequest };
}

/// Null if the system has no memory left.
#[inline]
pub fn take(class: usize) -> *mut u8 {
    POOL.with(|pool| pool.take(class))
}

/// # Safety
/// `block` came from [`take`] for this class, on any thread, and nothing uses it any more.
#[inline]
pub unsafe fn give(block: *mut u8, class: usize) {
    // SAFETY: the smallest class holds an aligned address.
    POOL.with(|pool| unsafe { block.cast::<*mut u8>().write(pool.free[class].replace(block)) });
}

/// Asks for huge pages for as much of a block as they fit, and returns it.
pub fn prefer_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if !block.is_null() && size >= HUGE_PAGE {
        // Advice for the block's own pages keeps its mapping whole, so that the system can still move it.
        const PAGE: usize = 4096;
        let slack = block.addr() % PAGE;
        // SAFETY: this advice changes no contents, and failing to take it does no harm.
        unsafe { libc::madvise(block.wrapping_sub(slack).cast(), size + slack, libc::MADV_HUGEPAGE) };
    }
    _ = size;
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_gets_the_smallest_class_that_holds_it() {
        for size in 1..=LARGEST {
            let class = class_of(size);
            assert!(size_of_class(class) >= size && size_of_class(class).is_multiple_of(ALIGNMENT), "{size}");
            assert!(class == 0 || size_of_class(class - 1) < size, "{size}");
        }
    }
}
