//! Spares a compilation most of its dealings with the kernel.

use std::hint::black_box;

/// Takes a large block from the allocator and gives it back untouched, twice.
///
/// glibc maps each large table afresh and unmaps it after use, so that the next pass faults its pages in again, and it
/// grows a new thread's heap a page at a time. The first block teaches it to keep what is freed, and the second grows
/// the heap at one go. To other allocators this is next to nothing.
pub fn grow_ahead() {
    for megabytes in [8, 4] {
        drop(black_box(Vec::<u8>::with_capacity(megabytes << 20)));
    }
}
