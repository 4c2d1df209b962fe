//! Optional passes that make the code smaller or faster. Each tells whether it changed anything.

mod address_spaces;
mod aggregates;
mod allocas;
mod cfg;
mod dead_code;
mod fold;
mod group_sizes;
mod lifetimes;
mod merge_accesses;
mod merge_constants;
mod motion;
mod noclobber;
mod offsets;
mod promote;
mod selects;
mod strides;
mod value_numbering;

pub(crate) use address_spaces::infer_address_spaces;
pub(crate) use aggregates::{split_access, split_aggregates};
pub(crate) use allocas::promote_allocas;
pub(crate) use cfg::{clean_cfg, prune_cfg};
pub(crate) use dead_code::remove_dead_code;
pub(crate) use group_sizes::fold_group_sizes;
pub(crate) use lifetimes::{bound_lifetimes, marked_alloca};
pub(crate) use merge_accesses::merge_accesses;
pub(crate) use merge_constants::merge_constant_loads;
pub(crate) use motion::{move_code, uses_inactive_lanes};
pub(crate) use noclobber::mark_noclobber;
pub(crate) use offsets::split_offsets;
pub(crate) use selects::form_selects;
pub(crate) use strides::reduce_strides;
pub(crate) use value_numbering::number_values;
