//! Passes over machine IR between selection and allocation.

mod dead_code;
mod legalize;

pub use dead_code::remove_dead_code;
pub use legalize::{constant_bits, legalize};
