//! Large blocks, cut from regions of huge pages that all threads share.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::ranges::Ranges;

/// Larger blocks are left to the system, which takes them back. So are all, where it has no huge pages to ask for.
const LARGEST: usize = if cfg!(target_os = "linux") { REGION / 2 } else { 0 };
const HUGE_PAGE: usize = 2 << 20;
/// Pages that stay untouched cost nothing.
const REGION: usize = 32 * HUGE_PAGE;
const GRAIN: usize = 64;

static FREE: Mutex<Ranges> = Mutex::new(Ranges::new());

fn free() -> MutexGuard<'static, Ranges> {
    FREE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_ours(layout: Layout) -> bool {
    layout.size() <= LARGEST && layout.align() <= GRAIN
}

/// Null if the system has no memory left.
pub fn take(layout: Layout) -> *mut u8 {
    if !is_ours(layout) {
        // SAFETY: no caller asks for zero bytes.
        let block = unsafe { System.alloc(layout) };
        let padding = block.align_offset(HUGE_PAGE);
        if !block.is_null() && layout.size() > padding {
            ask_for_huge_pages(block.wrapping_add(padding), layout.size() - padding);
        }
        return block;
    }
    let (mut free, size) = (free(), layout.size().next_multiple_of(GRAIN));
    let address = free.take(size).or_else(|| add_region(&mut free).and_then(|()| free.take(size)));
    address.map_or(null_mut(), with_exposed_provenance_mut)
}

/// # Safety
/// `block` came from [`take`] for this layout, and nothing uses it any more.
pub unsafe fn give(block: *mut u8, layout: Layout) {
    match is_ours(layout) {
        true => free().give(block.addr()..block.addr() + layout.size().next_multiple_of(GRAIN)),
        // SAFETY: `take` had it from there.
        false => unsafe { System.dealloc(block, layout) },
    }
}

/// Changes the size of one of our blocks where it lies, if there is room.
pub fn resize(block: *mut u8, old_size: usize, new_size: usize) -> bool {
    let [old_end, new_end] = [old_size, new_size].map(|size| block.addr() + size.next_multiple_of(GRAIN));
    if new_end < old_end {
        free().give(new_end..old_end);
    }
    new_end <= old_end || free().take_at(old_end..new_end)
}

fn add_region(free: &mut Ranges) -> Option<()> {
    // SAFETY: the size is not zero, and the alignment is a power of two.
    let region = unsafe { System.alloc(Layout::from_size_align_unchecked(REGION, HUGE_PAGE)) };
    let start = (!region.is_null()).then(|| region.expose_provenance())?;
    ask_for_huge_pages(region, REGION);
    // The gap at the end keeps a block from spanning two regions that happen to touch.
    free.give(start..start + REGION - GRAIN);
    Some(())
}

#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: *mut u8, size: usize) {
    // SAFETY: this advice changes no contents, and failing to take it does no harm.
    unsafe { libc::madvise(start.cast(), size, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: *mut u8, _: usize) {}
