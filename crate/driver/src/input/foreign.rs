//! Names input that is not LLVM IR at all.

use gfxc_ir::{Diagnostic, Span};

struct Language {
    /// Any one of these gives it away.
    marks: &'static [&'static str],
    name: &'static str,
    help: &'static str,
}

const LANGUAGES: [Language; 9] = [
    Language {
        marks: &["__global__", "__device__", "hip_runtime.h"],
        name: "HIP or CUDA source",
        help: "make IR with `hipcc --offload-arch=gfx942 --offload-device-only -O3 -S -emit-llvm`",
    },
    Language {
        marks: &["kernel void", "get_global_id"],
        name: "OpenCL source",
        help: "make IR with `clang -target amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -S -emit-llvm`",
    },
    Language {
        marks: &["@triton.jit", "import triton"],
        name: "Triton source",
        help: "run the kernel once, and take the `.llir` file from Triton's cache",
    },
    Language {
        marks: &["llvm.func ", "func.func ", "tt.func ", "gpu.module ", "module attributes {", "module {"],
        name: "MLIR",
        help: "lower it to the LLVM dialect, then run `mlir-translate --mlir-to-llvmir`",
    },
    Language {
        marks: &["OpCapability", "OpEntryPoint"],
        name: "SPIR-V",
        help: "assemble it with `spirv-as`, then run `llvm-spirv -r` and `llvm-dis`",
    },
    Language {
        marks: &[".visible .entry", ".target sm_"],
        name: "PTX",
        help: "compile its source for an AMD GPU, with `-S -emit-llvm`",
    },
    Language {
        marks: &["s_endpgm", ".amdgcn_target", "s_setpc_b64"],
        name: "AMDGPU assembly",
        help: "give the IR that it was compiled from",
    },
    Language {
        marks: &["#version ", "[numthreads", "SV_Target"],
        name: "shader source",
        help: "have the driver dump its IR, as with `RADV_DEBUG=llvm,shaders` or `AMD_DEBUG=ps,cs,llvm`",
    },
    Language {
        marks: &["#include", "int main("],
        name: "C or C++ source",
        help: "make IR with `clang -target amdgcn-amd-amdhsa -O3 -S -emit-llvm`",
    },
];

/// For text that could not be read.
pub(super) fn recognise(source: &str) -> Option<Diagnostic> {
    if source.lines().any(|line| line.trim_start().starts_with("define ") && super::clean::starts_item(line)) {
        return None;
    }
    LANGUAGES.iter().find_map(|language| {
        let (at, mark) = language.marks.iter().find_map(|mark| Some((source.find(mark)?, mark)))?;
        let message = format!("this looks like {}, not LLVM IR", language.name);
        Some(Diagnostic::error(Span::new(at, at + mark.trim_end().len()), message).with_help(language.help))
    })
}
