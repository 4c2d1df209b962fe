//! The names that the page offers in its pickers and completions.

use gfxc_ir::{Intrinsic, TargetIntrinsic};
use gfxc_isa::{Features, PROCESSORS};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    version: &'static str,
    processors: Vec<Processor>,
    features: Vec<&'static str>,
    /// Each one's name and signature.
    intrinsics: Vec<(String, &'static str)>,
    max_recursion_depth: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Processor {
    name: &'static str,
    aliases: Vec<&'static str>,
    products: Vec<&'static str>,
    has_wave32: bool,
}

pub fn catalog() -> Catalog {
    let processor = |processor: &gfxc_isa::Processor| Processor {
        name: processor.name,
        aliases: processor.aliases.into(),
        products: processor.products.into(),
        has_wave32: processor.features.contains(Features::WAVE32),
    };
    let generic = Intrinsic::ALL.iter().map(|intrinsic| (format!("llvm.{}", intrinsic.name()), intrinsic.signature()));
    let own = TargetIntrinsic::all().map(|intrinsic| (intrinsic.full_name(), intrinsic.signature()));
    Catalog {
        version: crate::VERSION,
        processors: PROCESSORS.iter().map(processor).collect(),
        features: gfxc_isa::llvm_feature_names().collect(),
        intrinsics: generic.chain(own).collect(),
        max_recursion_depth: crate::report::MAX_RECURSION_DEPTH,
    }
}
