//! From what selection leaves to the form that the later passes work on.

mod construct_ssa;

pub use construct_ssa::construct_ssa;
