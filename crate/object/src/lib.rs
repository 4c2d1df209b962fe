//! Internal to gfxc: everything in a code object besides its instructions.
//!
//! [`abi`] writes what a driver is told, as assembly text; the assembler turns text into ELF; the linker and the
//! loader make that runnable; the disassembler goes back to text. This crate knows no IR and does no I/O.

pub mod abi;
mod assembler;
mod bit_field;
mod bundle;
mod descriptor;
mod disassembler;
pub mod elf;
mod error;
mod excerpt;
mod kernel_code;
mod line_table;
mod link;
mod load;
pub mod metadata;
mod spelling;
mod symbol_name;

pub use assembler::{Assembly, Line, Options, assemble, declared_target};
pub use bundle::{MAX_CONTAINER_BYTES, code_objects, is_container, objects_for};
pub use disassembler::disassemble;
pub use elf::Object;
pub use error::Error;
pub use excerpt::excerpt;
pub use link::link;
pub use load::{Image, Segment, load};
pub use symbol_name::write_symbol_name;
