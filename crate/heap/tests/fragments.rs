//! In a process of its own, as it leaves the heap in pieces.

#[global_allocator]
static HEAP: gfxc_heap::Heap = gfxc_heap::Heap;

#[test]
fn a_heap_with_many_holes_still_grows() {
    let block = |size: usize| {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(size).map(|()| std::hint::black_box(block))
    };
    let mut small: Vec<_> = (0..6000).map(|_| block(9 << 10).ok()).collect();
    small.iter_mut().step_by(2).for_each(|block| *block = None);
    let large: Vec<_> = (0..8).map(|_| block(20 << 20)).collect();
    let granted = large.iter().flatten().count();
    // Reporting a failure takes memory too.
    drop((small, large));
    assert_eq!(granted, 8);
}
