//! What drivers are told about a module: descriptors, registers and metadata, as assembly text and as a tree.
//!
//! A code generator prints symbols, instructions and data, and calls these in turn:
//!
//! ```text
//! write_header
//! for each function:
//!     write_before_function     then .text, .globl, .p2align, .type and the label
//!     write_after_label         then the instructions and .size
//!     write_after_function
//! write_text_padding            then variables
//! write_footer
//! ```
//!
//! All but `write_after_label` may change the section. Only `write_footer` reads `Module::functions`.

mod comments;
mod hsa;
mod input;
mod mesa;
mod pal;
mod resources;

pub use input::*;

use crate::metadata::registers::{COMPUTE_PGM_RSRC1, COMPUTE_PGM_RSRC2, COMPUTE_PGM_RSRC3};
use crate::metadata::{Style, Value, registers};
use crate::symbol_name::symbol_name;
use gfxc_isa::{Features, Generation, Target};
use std::fmt::Write;

pub(crate) const S_NOP: u32 = 0xbf80_0000;

/// The triple, with all four parts, and the target ID: `amdgcn-amd-amdhsa--gfx90a:xnack+`.
pub(crate) fn target_id(triple: &str, target: &Target) -> String {
    let mut parts = triple.split('-').skip(1);
    let mut next = |missing| parts.next().filter(|part| !part.is_empty()).unwrap_or(missing);
    let (vendor, os, environment) = (next("unknown"), next("unknown"), next(""));
    // Only HSA's target IDs name features.
    let id = if os.starts_with("amdhsa") { target.id() } else { target.processor.name.into() };
    format!("amdgcn-{vendor}-{os}-{environment}-{id}")
}

pub fn write_header(module: &Module, out: &mut String) {
    if matches!(module.os, Os::Hsa | Os::Pal) {
        _ = writeln!(out, "\t.amdgcn_target \"{}\"", target_id(&module.triple, &module.target));
    }
    if module.os == Os::Hsa {
        _ = writeln!(out, "\t.amdhsa_code_object_version {}", module.code_object_version);
    }
}

pub fn write_before_function(module: &Module, function: &Function, out: &mut String) {
    if matches!(module.os, Os::Mesa | Os::None) {
        out.push_str("\t.section\t.AMDGPU.config,\"\",@progbits\n");
        for (number, value) in mesa::config(function, module.os) {
            _ = writeln!(out, "\t.long\t{}\n\t.long\t{value}", 4 * number);
        }
    }
}

pub fn write_after_label(module: &Module, function: &Function, out: &mut String) {
    if let (Os::Mesa, Kind::Kernel(kernel)) = (module.os, &function.kind) {
        _ = writeln!(out, "\t.amdgpu_hsa_kernel {}", symbol_name(&function.name));
        mesa::kernel_code(function, kernel).write(out);
    }
}

pub fn write_after_function(module: &Module, function: &Function, out: &mut String) {
    if let (Os::Hsa, Kind::Kernel(kernel)) = (module.os, &function.kind) {
        out.push_str("\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t6, 0x0\n");
        hsa::descriptor(module, function, kernel).write(
            &function.name,
            &function.target,
            module.code_object_version,
            out,
        );
    }
    comments::write(function, out);
}

/// Keeps instruction prefetch, which runs past the last function, inside the section. Mesa adds its own padding.
pub fn write_text_padding(module: &Module, out: &mut String) {
    const S_CODE_END: u32 = 0xbf9f_0000;
    let (alignment, count, filler) = match module.target.generation() {
        _ if !matches!(module.os, Os::Hsa | Os::Pal) => return,
        _ if module.target.has(Features::GFX90A_INSTS) => (6, 256, S_NOP),
        Generation::Gfx10 => (6, 48, S_CODE_END),
        Generation::Gfx11 | Generation::Gfx12 => (7, 96, S_CODE_END),
        _ => return,
    };
    _ = writeln!(out, "\t.text\n\t.p2alignl {alignment}, {filler}\n\t.fill {count}, 4, {filler}");
}

pub fn write_footer(module: &Module, out: &mut String) {
    out.push_str("\t.section\t\".note.GNU-stack\",\"\",@progbits\n");
    if module.os == Os::Hsa {
        return write_hsa_metadata(&hsa::metadata(module), out);
    }
    _ = writeln!(out, "\t.amd_amdgpu_isa \"{}\"", target_id(&module.triple, &module.target));
    if module.os == Os::Pal {
        write_pal_metadata(&pal::metadata(module), out);
    }
}

pub(crate) fn write_hsa_metadata(metadata: &Value, out: &mut String) {
    _ = writeln!(out, "\t.amdgpu_metadata\n{}\n\t.end_amdgpu_metadata", metadata.to_yaml(Style::Hsa));
}

pub(crate) fn write_pal_metadata(metadata: &PalMetadata, out: &mut String) {
    match metadata {
        PalMetadata::Tree(tree) => {
            _ = writeln!(out, "\t.amdgpu_pal_metadata\n{}\t.end_amdgpu_pal_metadata", tree.to_yaml(Style::Pal))
        }
        PalMetadata::Legacy(registers) if registers.is_empty() => {}
        PalMetadata::Legacy(registers) => {
            let pairs: Vec<String> =
                registers.iter().map(|(number, value)| format!("{number:#x},{value:#x}")).collect();
            _ = writeln!(out, "\t.amd_amdgpu_pal_metadata {}", pairs.join(","));
        }
    }
}

/// What the driver reads. For `.AMDGPU.config` it is a map from functions to their registers by name, and for
/// PAL's legacy form a map from register numbers to values.
pub fn metadata(module: &Module) -> Value {
    let named =
        |(number, value): (u32, u32)| (registers::name(number).map_or(number.into(), Value::String), value.into());
    let config = |function: &Function| Value::map(mesa::config(function, module.os).into_iter().map(named).collect());
    match module.os {
        Os::Hsa => hsa::metadata(module),
        Os::Pal => match pal::metadata(module) {
            PalMetadata::Tree(tree) => tree,
            PalMetadata::Legacy(pairs) => {
                Value::map(pairs.into_iter().map(|pair| (pair.0.into(), pair.1.into())).collect())
            }
        },
        Os::Mesa | Os::None => Value::map(
            module.functions.iter().map(|function| (function.name.as_str().into(), config(function))).collect(),
        ),
    }
}

/// The register words that an entry point brings, by number. [`registers::name`] and [`registers::fields`] decode them.
pub fn entry_registers(module: &Module, function: &Function) -> Vec<(u32, u32)> {
    match module.os {
        _ if !function.is_entry() => Vec::new(),
        Os::Hsa => {
            let words = [
                (COMPUTE_PGM_RSRC1, function.rsrc1()),
                (COMPUTE_PGM_RSRC2, function.rsrc2(Os::Hsa)),
                (COMPUTE_PGM_RSRC3, function.rsrc3()),
            ];
            let has_third =
                function.target.has(Features::GFX90A_INSTS) || function.target.generation() >= Generation::Gfx10;
            words[..2 + usize::from(has_third)].to_vec()
        }
        Os::Pal => pal::registers(function),
        Os::Mesa | Os::None => mesa::config(function, module.os),
    }
}
