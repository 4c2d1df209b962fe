//! Passes over machine IR between selection and allocation.

mod accumulators;
mod combine;
mod dead_code;
mod legalize;
mod pair_lds;

pub use accumulators::accumulate_in_agprs;
pub use combine::combine;
pub use dead_code::remove_dead_code;
pub use legalize::{constant_bits, legalize};
pub use pair_lds::pair_lds_accesses;
