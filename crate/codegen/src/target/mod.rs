//! What is settled before any function is compiled: the processor and its features, attributes, the ABI, and the plan
//! of the module.

pub mod abi;
mod attributes;
mod choice;
mod clobbers;
mod context;
mod features;
mod lds;
mod plan;
pub mod register;
mod settings;
mod source_files;
mod symbols;
mod triple;

pub use attributes::parse_number;
pub use choice::{Source, TargetChoice, choose_target};
pub use clobbers::Clobbers;
pub use context::{Context, Options, Progress};
pub use features::lacks;
pub use gfxc_object::abi::Os;
pub use lds::{is_placed_by_loader, lds_kernel_id};
pub use plan::Plan;
pub use register::tuple_alignment;
pub use settings::{Budget, ClusterSize, FloatMode, Settings, sizes_in};
pub use source_files::{SourceFiles, SourcePlace};
pub use symbols::{quoted, settle_symbols, symbol_name};
pub use triple::{Triple, find_processor};
