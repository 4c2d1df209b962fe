//! From what selection leaves to the form that the later passes work on.

mod construct_ssa;
mod exec_modes;
mod masks;
mod memory_model;
mod waterfall;

pub use construct_ssa::construct_ssa;
pub use exec_modes::switch_exec_modes;
pub use memory_model::apply_memory_model;
pub use waterfall::build_waterfalls;
