//! Names input that is not one module of LLVM IR.

use std::ops::Range;

use gfxc_ir::{Diagnostic, Span};

use super::clean::quote_margin;
use super::lines::{lines, text_of_lines};
use super::surroundings::starts_item;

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
        help: "name the file `.hip`, or paste it into the playground",
    },
    Language {
        marks: &["kernel void", "get_global_id"],
        name: "OpenCL source",
        help: "name the file `.cl`, or paste it into the playground",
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
        marks: &["s_endpgm", ".amdgcn_target", "s_setpc_b64", "s_set_pc_i64"],
        name: "AMDGPU assembly",
        help: "give the IR that it was compiled from, or name the file `.s` to assemble it",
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
    if let Some(at) = source.find('\0') {
        let message = "the input holds NUL bytes: it is a binary file, or UTF-16 without a byte-order mark";
        return Some(Diagnostic::error(Span::new(at, at + 1), message).with_help("save the IR as UTF-8 text"));
    }
    if text_of_lines(source).any(|line| line.trim_start().starts_with("define ") && starts_item(line)) {
        return None;
    }
    LANGUAGES.iter().find_map(|language| {
        let (at, mark) = language.marks.iter().find_map(|mark| Some((source.find(mark)?, mark)))?;
        let message = format!("this looks like {}, not LLVM IR", language.name);
        Some(Diagnostic::error(Span::new(at, at + mark.trim_end().len()), message).with_help(language.help))
    })
}

/// For llc's dumps from after instruction selection. They may hold the IR too, but that is not what was meant.
pub(super) fn machine_ir(source: &str) -> Option<Diagnostic> {
    let first_body = source.find("\nbody:").unwrap_or(source.len());
    let is_machine_ir = |place: &Range<usize>| {
        let line = &source[place.clone()];
        let line = line[quote_margin(line)..].trim();
        let is_block = line.strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let operands = ["implicit $", "= COPY ", ":vgpr_32 =", ":sreg_32 ="];
        line.starts_with("# Machine code for function")
            // A label of IR may be called `bb.1` too.
            || is_block && (line.contains(" (%ir-block.") || place.start > first_body)
            || operands.iter().any(|mark| line.contains(mark)) && !line.contains([';', '"'])
    };
    let line = lines(source).find(is_machine_ir)?;
    let error = Diagnostic::error(Span::new(line.start, line.end), "this is LLVM's machine IR, not LLVM IR");
    Some(error.with_help("take a dump from before instruction selection, as `llc -stop-before=amdgpu-isel` writes"))
}

/// For a log of `-print-after-all`, in which each function is defined again and again, or is printed only in part.
pub(super) fn part_of_log(source: &str, found: &[Diagnostic]) -> Option<Diagnostic> {
    let with_ending = |ending| found.iter().find(|error| error.message.ends_with(ending));
    let fragment = with_ending("is outside any function");
    let (error, message) = match source.matches("IR Dump ").count() {
        0 => return None,
        1 => (fragment?, "this dump holds only a part of a function".into()),
        count => (with_ending("is defined twice").or(fragment)?, format!("the input holds {count} dumps of IR")),
    };
    let help = "keep only one dump; `-print-module-scope` makes each a whole module";
    Some(Diagnostic::error(error.span, message).with_help(help))
}
