//! Internal to gfxc: LLVM IR in memory, with its reader, verifier, printer and control-flow analyses.
//!
//! The model is smaller than LLVM's. Pointers are opaque, address arithmetic is in bytes, constant expressions are
//! instructions and intrinsics are operations. A [`Body`] owns all that it uses but for types, symbols and metadata,
//! so functions can be changed in parallel under one `&Module`.
//!
//! This crate knows AMDGPU's data layout and intrinsic names, but no processor, and does no I/O.

pub mod analysis;
mod attribute;
mod body;
mod builder;
mod constant;
mod diagnostic;
mod float;
mod inst;
mod intrinsic;
pub mod limit;
mod memory;
mod metadata;
mod module;
mod print;
mod read;
mod shift;
mod sort;
mod types;
mod verify;

pub use attribute::{AttrFlags, Attributes, CallConv, INLINE_BY_COST};
pub use body::{Block, BlockData, Body, CallId, CallSite, Callee, InlineAsm, Name, Replacements, Tail, Value};
pub use builder::Builder;
pub use constant::{Const, low_bits, sign_extend};
pub use diagnostic::{Diagnostic, Severity, Span, nearest};
pub use float::{float_from_bits, float_to_bits};
pub use inst::{Args, BinaryOp, CastOp, Flags, FloatPred, Hints, Inst, IntPred, Op, Range};
pub use intrinsic::{Effects, Intrinsic, TargetIntrinsic};
pub use memory::{Access, AccessFlags, Align, Ordering, RmwOp, Scope, space};
pub use metadata::{Attachments, MdId, Metadata, SourceLocation};
pub use module::{
    Alias, AliasId, Chunk, FuncId, Function, Global, Initializer, Linkage, Module, Param, Symbol, VarId, Variable,
    Visibility,
};
pub use print::{print_function, print_module};
pub use read::{EditableModule, read, unknown_intrinsic};
pub use shift::Shift;
pub use sort::SharedSort;
pub use types::{ArrayId, ArrayType, Scalar, StructId, StructType, Type, Types};
pub use verify::{verify, verify_function};

/// Declares an enum whose variants are spelt as one word each in IR text.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// How IR text spells this.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use keywords;
