//! Internal to gfxc: AMDGPU processors and instructions, and the ways between assembly text, [`Inst`] and bytes.
//!
//! One table, `tables/opcodes.txt`, drives printing, parsing, encoding, decoding and validation.
//! This crate knows no IR, no sections and no symbol names.

mod modifiers;
mod operand;
mod target;

pub use modifiers::{Cache, Dim, Modifiers, OP_SEL_DST, Omod, Select, Unused};
pub use operand::{File, Operand, Reg, Reloc, Symbol};
pub use target::{Features, Generation, InstructionSet, PROCESSORS, Processor, Setting, Target, llvm_feature_names};
