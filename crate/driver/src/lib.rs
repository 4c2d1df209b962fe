//! The library API of gfxc: requests in, reports out. It must not know about files, terminals or the page.
//!
#![doc = include_str!("../README.md")]

mod align;
mod catalog;
pub mod compare;
mod compile;
mod diagnostic;
pub mod explain;
mod input;
mod inspect;
pub mod link;
mod machine_code;
mod outline;
pub mod report;
mod request;
mod session;
pub mod stats;
#[cfg(test)]
mod typescript;

pub use diagnostic::{Diagnostic, Location, Position, Severity};
pub use input::{InputKind, decode};
pub use report::Report;
pub use request::{FileType, Request};

/// The version of gfxc, as reports and links hold it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Compiles, and describes the result. What is wrong with the input is in the report's diagnostics.
///
/// A source that is assembly gets the same report, less what only IR can tell.
pub fn compile(request: &Request) -> Report {
    match InputKind::of(&request.source) {
        InputKind::Assembly => inspect::report(request),
        _ => report::describe(request, compile::compile(request, compile::Effort::default())),
    }
}

/// Reads and verifies the IR, and stops there.
pub fn verify(request: &Request) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    input::read(&request.source, &mut found);
    diagnostic::locate(&request.source, found)
}

/// What other parts of gfxc need, and nobody else should rely on.
#[doc(hidden)]
pub mod internal {
    pub use gfxc_codegen::current_function;

    pub use crate::catalog::catalog;
    pub use crate::compile::{Compilation, Effort, assemble_output, compile};
    pub use crate::diagnostic::{locate, render};
    pub use crate::input::{ir_alone, read, refuse_binary};
    pub use crate::inspect::{
        FlowView, Reading, flow, library, place_in_words, report as inspect, stats as inspect_stats,
    };
    pub use crate::machine_code::{assemble, assemble_lines, write_object};
    pub use crate::outline::target_of;
    pub use crate::report::function::encoding;
    pub use crate::session::Session;
    pub use crate::stats::stats_without_loops;
}
