//! Internal to gfxc: everything in a code object besides its instructions.
//!
//! [`abi`] writes what a driver is told, as assembly text; the assembler turns text into ELF; the linker and the
//! loader make that runnable; the disassembler goes back to text. This crate knows no IR and does no I/O.

pub mod abi;
mod bit_field;
mod descriptor;
mod kernel_code;
pub mod metadata;
mod symbol_name;

pub use symbol_name::write_symbol_name;
