//! Facts about a function that passes ask for. Nothing here changes one.

pub mod block_sets;
mod crossing;
pub mod flow;
pub mod liveness;
pub mod next_use;
pub mod pressure;
