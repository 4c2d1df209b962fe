//! Internal to gfxc: AMDGPU processors and instructions, and the ways between assembly text, [`Inst`] and bytes.
//!
//! One table, `tables/opcodes.txt`, drives printing, parsing, encoding, decoding and validation.
//! This crate knows no IR, no sections and no symbol names.

mod binary;
mod constant;
mod form;
mod immediate;
mod inst;
mod modifiers;
mod opcode;
mod operand;
mod shape;
mod table;
mod target;
mod text;
mod timing;
mod validate;
pub mod vgpr_msb;
pub mod vopd;

/// A constant for each opcode, usable in patterns.
pub mod op {
    use crate::Op;
    include!(concat!(env!("OUT_DIR"), "/op.rs"));
}

pub use binary::{Encoded, Fixup, decode, encode, fill_unused_sources, size};
pub use constant::{fits_literal, is_inline};
pub use form::narrowest;
pub use immediate::{buffer_format, delay_alu, depctr, dpp, export, hwreg, sendmsg, waitcnt};
pub use inst::{Form, Inst, Operands};
pub use modifiers::{Cache, Dim, Modifiers, OP_SEL_DST, Omod, Select, Unused};
pub use opcode::{Accepts, Format, Op, OperandInfo, Role, Traits, Type};
pub use operand::{File, Operand, Reg, Reloc, Symbol};
pub use shape::{ImageAddress, Matrix, offset_range, operand_dwords, operand_type};
pub use target::{
    FeatureError, Features, Generation, InstructionSet, PROCESSORS, Processor, Setting, Target, Treatment,
    llvm_feature_names,
};
pub use text::{
    Cursor, Expression, Names, Operator, Parsed, Symbols, SyntaxError, Term, assembles_to, decimal, parse,
    parse_and_encode, print, print_register, reassembles,
};
pub use timing::{Timing, Unit};
pub use validate::{constant_bus_limit, validate};

/// Why an instruction is not valid, or bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub reason: &'static str,
    /// The index of the operand at fault, if it is one.
    pub operand: Option<usize>,
}

impl From<&'static str> for Error {
    fn from(reason: &'static str) -> Error {
        Error { reason, operand: None }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.operand {
            Some(index) => write!(formatter, "operand {index}: {}", self.reason),
            None => formatter.write_str(self.reason),
        }
    }
}

impl std::error::Error for Error {}
