//! Internal to gfxc: what the page does with machine code. It assembles and links it, describes it, runs it, steps
//! through it, and checks it against its IR.
//!
//! The page's inspector and workbench modules are made of it, and fetched when first needed. It must not call the
//! compiler: machine code comes to it as text or as a code object. It does no I/O and keeps no state.

mod best_input;
mod examine;
mod form;
mod inspect;
mod numbers;
mod profile;
mod run;
mod step;
mod subject;
mod suggest;
#[cfg(test)]
mod tests;

pub use best_input::best_input;
pub use examine::{examine, lint};
pub use inspect::{flow, inspect, measure};
pub use profile::profile;
pub use run::run;
pub use step::{step, trace};
pub use subject::{code_object, encodings};
pub use suggest::signatures;

use gfxc_driver::{Diagnostic, Severity};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Is told, in a few words, how far a long job has come.
type Progress<'a> = &'a mut dyn FnMut(&str);

fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, message, None)
}

pub fn first_error(diagnostics: Vec<Diagnostic>) -> Diagnostic {
    diagnostics.into_iter().find(Diagnostic::is_error).unwrap_or_else(|| error("the input cannot be read"))
}
