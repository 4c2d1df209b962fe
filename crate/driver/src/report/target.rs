//! The target that was compiled for, and where each of its settings came from.

use gfxc_codegen::TargetChoice;
use gfxc_object::abi;
use serde::Serialize;

use crate::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Source {
    Request,
    /// The input's first `; RUN: llc` line.
    RunLine,
    /// The IR's triple, attributes or module flags.
    Input,
    Default,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Os {
    Hsa,
    Pal,
    Mesa,
    None,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Target {
    pub triple: String,
    pub triple_source: Source,
    pub os: Os,
    /// With any `:xnack` and `:sramecc` setting left to `features`.
    pub processor: &'static str,
    pub processor_source: Source,
    /// The module's features, such as `+wavefrontsize64`. A function's `target-features` add to them.
    pub features: Vec<String>,
    pub features_source: Source,
    /// That of all functions if they agree, and else the module's.
    pub wave_size: u8,
    pub wave_size_source: Source,
    /// Only HSA has one.
    pub code_object_version: Option<u32>,
    pub code_object_version_source: Source,
}

const DEFAULT_CODE_OBJECT_VERSION: u32 = 6;

pub(super) fn describe(request: &Request, choice: &TargetChoice) -> Target {
    let flag_source = |requested: &str| if requested.is_empty() { Source::RunLine } else { Source::Request };
    let source = |found, requested| match found {
        gfxc_codegen::Source::Flag => flag_source(requested),
        gfxc_codegen::Source::Input => Source::Input,
        gfxc_codegen::Source::Default => Source::Default,
    };
    let features_source = if choice.features.is_empty() { Source::Default } else { flag_source(&request.mattr) };
    let names_wave_size = choice.features.iter().any(|feature| feature.contains("wavefrontsize"));
    let mut features = choice.features.clone();
    for (name, setting) in [("sramecc", choice.target.sramecc), ("xnack", choice.target.xnack)] {
        let sign = match setting {
            gfxc_isa::Setting::On => '+',
            gfxc_isa::Setting::Off => '-',
            _ => continue,
        };
        let feature = format!("{sign}{name}");
        if !features.contains(&feature) {
            features.push(feature);
        }
    }
    Target {
        triple: choice.triple.clone(),
        triple_source: source(choice.triple_source, &request.triple),
        os: Os::of(choice.os),
        processor: choice.target.processor.name,
        processor_source: source(choice.processor_source, &request.cpu),
        features,
        features_source,
        wave_size: choice.target.wave_size,
        wave_size_source: if names_wave_size { features_source } else { Source::Default },
        code_object_version: (choice.os == abi::Os::Hsa).then_some(choice.code_object_version),
        code_object_version_source: match choice.code_object_version {
            version if version == u32::from(request.code_object_version) => Source::Request,
            DEFAULT_CODE_OBJECT_VERSION => Source::Default,
            _ => Source::Input,
        },
    }
}

impl Os {
    pub(crate) fn of(os: abi::Os) -> Os {
        match os {
            abi::Os::Hsa => Os::Hsa,
            abi::Os::Pal => Os::Pal,
            abi::Os::Mesa => Os::Mesa,
            abi::Os::None => Os::None,
        }
    }
}

impl Target {
    /// Takes the wave size that every function's own features ask for, if that is not the module's.
    pub(super) fn follow_functions(&mut self, functions: &[abi::Function]) {
        let other = |function: &abi::Function| function.target.wave_size != self.wave_size;
        if let Some(first) = functions.first().filter(|_| functions.iter().all(other)) {
            (self.wave_size, self.wave_size_source) = (first.target.wave_size, Source::Input);
        }
    }
}
