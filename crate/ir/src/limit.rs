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
/// Errors reported from one run.
pub const ERRORS: usize = 20;
