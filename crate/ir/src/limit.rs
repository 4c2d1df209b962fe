//! Bounds on input, set well above real use, so that a few bytes never buy unbounded work.

/// Bytes of text.
pub const INPUT_SIZE: usize = 64 << 20;
/// Levels of nesting in a type, a constant or inline metadata.
pub const NESTING: u32 = 48;
pub const INT_BITS: u32 = 4096;
pub const VECTOR_LANES: u32 = 4096;
/// Bits in a vector.
pub const VECTOR_BITS: u32 = 1 << 18;
/// Members, at all levels, of an array or struct that is held in a value rather than in memory.
pub const VALUE_MEMBERS: u64 = 1 << 14;
/// Bytes in any type.
pub const TYPE_SIZE: u64 = 1 << 48;
/// Dwords in all of a module's `splat` constants, beyond one for each byte of its text.
pub const SPLAT_DWORDS: usize = 1 << 19;
/// Values that inlining may add to a module.
pub const INLINED_VALUES: usize = 1_000_000;
/// Machine instructions, by a rough count, that a module's operations on values of more than 32 dwords may become,
/// and how many more each value of the module allows.
pub const WIDE_WORK: u64 = 1 << 18;
pub const WIDE_WORK_PER_VALUE: u64 = 16;
/// Errors reported from one run, and also warnings and notes together.
pub const ERRORS: usize = 20;
