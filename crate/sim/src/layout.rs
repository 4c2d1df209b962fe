//! Where the runtime puts things. Flat pointers mean the same to the interpreter and to the simulator.

/// The linked code object. PAL's table shares the upper half of this address, and may have any lower half.
pub const IMAGE: u64 = 0x0000_0001_7a00_0000;
pub const DISPATCH_PACKET: u64 = 0x0000_0002_0000_0000;
pub const QUEUE: u64 = 0x0000_0002_0001_0000;
pub const SCRATCH_TABLE: u64 = 0x0000_0002_0002_0000;
pub const KERNEL_ARGUMENTS: u64 = 0x0000_0002_0010_0000;
/// A function under test returns to here.
pub const CALLER: u64 = 0x0000_0003_0000_0000;
pub const SCRATCH: u64 = 0x0000_0004_0000_0000;
/// The buffer through which `printf`, `assert` and `malloc` call the host.
pub const HOST_CALLS: std::ops::Range<u64> = 0x0000_0005_0000_0000..0x0000_0005_0000_2000;
/// The device library's record of what `malloc` has handed out. It starts as zeros.
pub const HEAP: std::ops::Range<u64> = 0x0000_0006_0000_0000..0x0000_0006_0002_0000;
pub const SHARED_APERTURE: u64 = 0x0001_0000_0000_0000;
pub const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;
/// On gfx12.5 the top six bits of a flat address say that it is private, and the next six which lane's it is.
const GLOBAL_SCRATCH: u64 = 0x2000_0000_1000_0000;
const LANE_SHIFT: u32 = 52;
pub const DISPATCH_ID: u64 = 0x0000_0007_0000_002a;

/// `src_flat_scratch_base` of the wave that starts with this thread of the launch.
pub const fn flat_scratch_base(first_thread: u32) -> u64 {
    GLOBAL_SCRATCH | (first_thread as u64 / 32) << 32
}

/// On gfx12.5, the flat address of a thread's private memory at `offset`.
pub const fn flat_private(thread: u32, offset: u32) -> u64 {
    flat_scratch_base(thread) + ((thread as u64 % 32) << LANE_SHIFT) + offset as u64
}

/// The thread and the offset that such an address stands for.
pub fn private_in_flat(address: u64) -> Option<(u32, u32)> {
    let within = (address >> 58 == GLOBAL_SCRATCH >> 58).then(|| address.wrapping_sub(GLOBAL_SCRATCH))?;
    Some((32 * ((within >> 32) as u32 & 0xf_ffff) + (within >> LANE_SHIFT) as u32 % 64, within as u32))
}

/// Buffers lie so far apart that no 32-bit index leads from one into another.
pub const BUFFER_SPACING: u64 = 1 << 38;
pub const BUFFER_LIMIT: u64 = 1 << 47;

/// Each buffer starts just below a multiple of 4 GB, so that code which drops a carry goes wrong.
pub const fn buffer(index: usize) -> u64 {
    (index as u64 + 1) * BUFFER_SPACING + BUFFER_SPACING / 2 - 256
}

/// The bytes of a lane's stack, below the function under test, that its pointer arguments lead to.
pub const CALLER_STACK: u64 = 8192;

/// Front ends switch a lane of an asynchronous load off with an LDS address from here on, where writes are dropped.
pub const MASKED_LDS: u32 = 1 << 30;

/// External variables take the buffers from here on, and invented pointers those before.
pub const FIRST_EXTERNAL_BUFFER: usize = 256;

/// What functions outside the module return pointers to.
pub const FOREIGN_MEMORY: u64 = buffer(FIRST_EXTERNAL_BUFFER - 2);
/// Where the texels of images lie.
pub const IMAGES: std::ops::Range<u64> = BUFFER_LIMIT..BUFFER_LIMIT + (1 << 46);
/// Outside the flat address space, null is an address like any other.
pub const NEAR_NULL: std::ops::Range<u64> = 0..1 << 24;
/// PAL's tables lie in the same 4 GB as the code.
pub const TABLES: std::ops::Range<u64> = IMAGE >> 32 << 32..IMAGE - (1 << 28);
