//! Internal to gfxc: what lies between source code and the IR that the compiler takes.
//!
//! It makes clang's arguments, makes clang's output fit to read, and links the device library. All of it goes from
//! text to text, so that the user can see and share the result. It never runs clang, and does no I/O.

mod annotate;
mod arguments;
mod debug_info;
mod library;
mod prepare;
mod text;

pub use annotate::annotate;
pub use arguments::{Language, arguments, processor_in, split_flags, wants_debug_info};
use gfxc_ir::{Diagnostic, Span};
pub use library::{LIBRARIES, link};
pub use prepare::{internalize, make_optimizable};
use serde::Deserialize;

/// What the code is for. The fields are those of a report's target.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub processor: String,
    pub wave_size: u8,
    /// Only HSA has one.
    pub code_object_version: Option<u32>,
}

/// No other OS passes the implicit arguments that the device library reads.
fn needs_hsa(what: &str) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("{what} need HSA"))
        .with_help("choose that OS, whose triple is amdgcn-amd-amdhsa")
}
