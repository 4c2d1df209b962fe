//! Passes over machine IR between selection and allocation.

mod accumulators;
mod combine;
mod dead_code;
mod half_loads;
mod invariants;
mod legalize;
mod pair_lds;
mod tuples;

pub use accumulators::accumulate_in_agprs;
pub use combine::combine;
pub use dead_code::remove_dead_code;
pub use half_loads::load_into_halves;
pub use invariants::hoist_invariants;
pub use legalize::{constant_bits, legalize};
pub use pair_lds::pair_lds_accesses;
pub use tuples::separate_tuples;
