//! LLVM's calling conventions, and what the hardware puts in registers when a wave starts.

mod convention;
mod entry;
mod kernarg;

pub use convention::{Argument, Location, Signature, is_returned_in_vgprs, preserved, word_count};
pub use entry::{Entry, Needs, is_merged_stage};
pub use kernarg::KernargLayout;
