//! The arguments for clang's driver, which the page and the command line share.

use gfxc_ir::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Hip,
    OpenCl,
}

const PROCESSOR_FLAGS: [&str; 3] = ["--offload-arch=", "--cuda-gpu-arch=", "-mcpu="];

/// Splits the user's flags as a shell would.
pub fn split_flags(flags: &str) -> Result<Vec<String>, Diagnostic> {
    let error = || Diagnostic::error(Span::NONE, "clang's flags end inside quotes").with_help("close the quotes");
    shlex::split(flags).ok_or_else(error)
}

/// The last processor that the flags name.
pub fn processor_in(flags: &[String]) -> Option<&str> {
    flags.iter().rev().find_map(|flag| PROCESSOR_FLAGS.iter().find_map(|start| flag.strip_prefix(start)))
}

/// Without such a flag, debug information only serves [`crate::annotate`].
pub fn wants_debug_info(flags: &[String]) -> bool {
    flags.iter().rfind(|flag| flag.starts_with("-g")).is_some_and(|flag| flag != "-g0")
}

/// All but the files. The user's `flags` come after ours, so they win, but the processor is the target's.
pub fn arguments(
    language: Language,
    target: &Target,
    optimizes: bool,
    flags: &[String],
) -> Result<Vec<String>, Diagnostic> {
    let version = target.code_object_version.ok_or_else(|| crate::needs_hsa("HIP and OpenCL"))?;
    let processor = &target.processor;
    let is_wave64 = target.wave_size == 64 || flags.iter().any(|flag| flag == "-mwavefrontsize64");
    let mut words = match language {
        // ROCm 6's headers need a macro that clang 22 has dropped, and hide `__shfl_sync` unless they are asked.
        Language::Hip => format!(
            "-x hip --offload-arch={processor} --offload-device-only -fuse-cuid=none \
             -D__AMDGCN_WAVEFRONT_SIZE={} -DHIP_ENABLE_WARP_SYNC_BUILTINS",
            if is_wave64 { 64 } else { 32 }
        ),
        Language::OpenCl => format!("-x cl --target=amdgcn-amd-amdhsa -mcpu={processor}"),
    };
    words += if optimizes { " -O3" } else { " -O0" };
    words += " -S -emit-llvm -g -fno-discard-value-names -fno-ident";
    if is_wave64 {
        words += " -mwavefrontsize64";
    }
    words += &format!(" -mcode-object-version={version}");
    let own = flags.iter().filter(|flag| !PROCESSOR_FLAGS.iter().any(|start| flag.starts_with(start)));
    Ok(words.split_whitespace().map(String::from).chain(own.cloned()).collect())
}
