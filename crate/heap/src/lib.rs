//! Internal to gfxc: a memory allocator for programs that run for milliseconds. It knows nothing of compiling.
//!
//! Such a run spends more on page faults than on `malloc`, and a general allocator cannot avoid them, as it must give
//! memory back. This one cuts blocks from huge pages, keeps a list of small free blocks for each size and thread, and
//! returns only very large blocks to the system. It is the only unsafe code in gfxc.

#![allow(unsafe_code)]

mod large;
mod pool;
mod ranges;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use pool::{ALIGNMENT, LARGEST, class_of};

/// For `#[global_allocator]`.
pub struct Heap;

fn is_pooled(layout: Layout) -> bool {
    layout.size() <= LARGEST && layout.align() <= ALIGNMENT
}

fn is_left_to_system(layout: Layout) -> bool {
    !is_pooled(layout) && !large::is_ours(layout)
}

// SAFETY: a layout alone decides who serves it, so each block goes back to where it came from. A pool's blocks are
// aligned to `ALIGNMENT`, hold their class's size, and are handed out once until they are freed.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_pooled(layout) { pool::take(class_of(layout.size())) } else { large::take(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` gave this block for this layout.
        unsafe {
            if is_pooled(layout) { pool::give(block, class_of(layout.size())) } else { large::give(block, layout) }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a block that is not null holds the layout's size.
        unsafe {
            // Fresh pages are zero already, and those that stay untouched cost nothing.
            if is_left_to_system(layout) {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller promises that `size` makes a layout, and that `alloc` gave this block for `old`.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (is_pooled(old), is_pooled(new)) {
                (true, true) if class_of(old.size()) == class_of(size) => return block,
                (false, false) => match (large::is_ours(old), large::is_ours(new)) {
                    (true, true) if large::resize(block, old.size(), size) => return block,
                    (false, false) => return System.realloc(block, old, size),
                    _ => {}
                },
                _ => {}
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, old.size().min(size));
                self.dealloc(block, old);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    #[global_allocator]
    static HEAP: super::Heap = super::Heap;

    /// Lists that grow through every class and beyond, each filled with its own number.
    fn grow_lists(seed: u8) -> Vec<Vec<u8>> {
        let mut lists = vec![Vec::new(); 5];
        for step in 0..40 {
            for (index, list) in lists.iter_mut().enumerate() {
                list.resize(list.len() * 7 / 5 + index + 1, seed + index as u8);
                if step % 3 == 0 {
                    list.shrink_to_fit();
                }
            }
        }
        lists
    }

    #[test]
    fn blocks_keep_their_contents_across_sizes_and_threads() {
        let threads: Vec<_> = (0..6).map(|thread| std::thread::spawn(move || grow_lists(10 * thread))).collect();
        let all: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        assert!(all[0][4].len() > 1 << 20);
        for (thread, lists) in all.iter().enumerate() {
            for (index, list) in lists.iter().enumerate() {
                assert!(list.iter().all(|&byte| usize::from(byte) == 10 * thread + index));
            }
        }
    }

    #[test]
    fn a_block_can_outgrow_the_regions_and_come_back() {
        let mut list = vec![7u8; 100_000];
        list.resize(40 << 20, 8);
        list.truncate(100_001);
        list.shrink_to_fit();
        assert_eq!((list[0], list[99_999], list[100_000]), (7, 7, 8));
    }

    #[test]
    fn a_block_that_is_used_again_is_zeroed_on_request() {
        let dirty = std::hint::black_box(vec![0xffu8; 777]);
        let address = dirty.as_ptr();
        drop(dirty);
        let clean = std::hint::black_box(vec![0u8; 777]);
        assert_eq!(clean.as_ptr(), address);
        assert!(clean.iter().all(|&byte| byte == 0));
    }

    #[test]
    fn threads_that_end_leave_their_memory_to_the_next() {
        let allocate = || {
            let block = std::hint::black_box(vec![1u8; 3000]);
            block.as_ptr().addr()
        };
        let address = || std::thread::spawn(allocate).join().unwrap();
        let addresses: std::collections::BTreeSet<usize> = (0..200).map(|_| address()).collect();
        assert!(addresses.len() < 50, "{}", addresses.len());
    }
}
