//! Optional passes that make the code smaller or faster. Each tells whether it changed anything.

mod address_spaces;
mod aggregates;
mod allocas;
mod cfg;
mod dead_code;
mod fold;
mod promote;
mod value_numbering;

pub(crate) use address_spaces::infer_address_spaces;
pub(crate) use aggregates::{split_access, split_aggregates};
pub(crate) use allocas::promote_allocas;
pub(crate) use cfg::{clean_cfg, prune_cfg};
pub(crate) use dead_code::remove_dead_code;
pub(crate) use value_numbering::number_values;
