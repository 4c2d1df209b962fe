//! Intrinsics: their names, signatures and effects.

mod generic;
mod target;

use bitflags::bitflags;

pub use generic::Intrinsic;
pub use target::TargetIntrinsic;

bitflags! {
    /// What an instruction does besides giving its result.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// May read memory that the program can name.
        const READS = 1 << 0;
        /// May write such memory.
        const WRITES = 1 << 1;
        /// Must run even if its result is unused, and in order with others of its kind.
        const SIDE_EFFECTS = 1 << 2;
        /// Depends on which lanes run it, so it must stay in its block.
        const CONVERGENT = 1 << 3;
        /// Touches only memory that its pointer arguments lead to.
        const ARGUMENT_MEMORY = 1 << 4;
    }
}

impl Effects {
    /// Whether the instruction may be dropped when its result is unused.
    pub fn is_removable(self) -> bool {
        !self.intersects(Effects::WRITES | Effects::SIDE_EFFECTS)
    }
}
