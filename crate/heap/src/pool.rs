//! One thread's free blocks, by size class, and the rest of the chunk that it cuts new ones from.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

pub const ALIGNMENT: usize = 16;
/// Larger blocks are worth merging when they are freed.
pub const LARGEST: usize = 8 << 10;

const CHUNK: Layout = match Layout::from_size_align(4 * LARGEST, ALIGNMENT) {
    Ok(layout) => layout,
    Err(_) => panic!("the alignment is a power of two"),
};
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
        if start.is_null() && self.adopt_orphan() {
            return self.take(class);
        }
        let chunk = crate::large::take(CHUNK);
        if !chunk.is_null() {
            self.rest.set((chunk.wrapping_add(size), CHUNK.size() - size));
        }
        chunk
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
