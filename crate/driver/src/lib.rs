//! Compiles LLVM IR for AMD GPUs into assembly, frame tables and metadata.
//!
//! This is the only library API of gfxc. It does no I/O, and the same request always gives the same result.

mod compile;
mod diagnostic;
mod input;
mod machine_code;
mod request;

pub use diagnostic::{Diagnostic, Location, Position, Severity};
pub use input::decode;
pub use request::{FileType, Request};

/// Reads and verifies the IR, and stops there.
pub fn verify(request: &Request) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    input::read(&request.source, &mut found);
    diagnostic::locate(&request.source, found)
}

/// What other parts of gfxc need, and nobody else should rely on.
#[doc(hidden)]
pub mod internal {
    pub use crate::compile::{Compilation, Effort, assemble_output, compile};
    pub use crate::diagnostic::locate;
    pub use crate::input::read;
    pub use crate::machine_code::{assemble, read_object, write_object};
}
