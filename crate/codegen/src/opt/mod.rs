//! Passes over machine IR between selection and allocation.

mod accumulators;
mod combine;
mod dead_code;
mod invariants;
mod legalize;
mod pair_lds;
mod tuples;

pub use accumulators::accumulate_in_agprs;
pub use combine::combine;
pub use dead_code::remove_dead_code;
pub use invariants::hoist_invariants;
pub use legalize::{constant_bits, legalize};
pub use pair_lds::pair_lds_accesses;
pub use tuples::separate_tuples;
