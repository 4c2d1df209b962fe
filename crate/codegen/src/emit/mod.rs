//! Writes the module's assembly, laid out as llc's is.

mod data;
mod describe;
mod function;
mod output;
mod slots;

use std::fmt::Write;

use gfxc_ir::{CallConv, Diagnostic, FuncId, Global, Linkage, Module, Visibility};
use gfxc_object::abi;

pub use function::{Compiled, write_function};
pub use output::{CompiledFunction, LineInfo, Output, Slot, SlotKind};

use crate::target::{SourceFiles, TargetChoice, quoted, symbol_name};

fn write_visibility(global: &Global, name: &str, out: &mut String) {
    if global.visibility != Visibility::Default && !global.linkage.is_local() {
        _ = writeln!(out, "\t.{}\t{name}", global.visibility.name());
    }
}

fn write_linkage(global: &Global, name: &str, out: &mut String) {
    write_visibility(global, name, out);
    match global.linkage {
        Linkage::Private | Linkage::Internal => {}
        Linkage::External | Linkage::Appending => _ = writeln!(out, "\t.globl\t{name}"),
        _ => _ = writeln!(out, "\t.weak\t{name}"),
    }
}

/// A section of its own for what has a name for one, or belongs to a comdat.
fn write_section(global: &Global, default: &str, flags: &str, kind: &str, out: &mut String) {
    let name = quoted(&match (&global.section, &global.comdat) {
        (Some(section), _) => section.clone(),
        (None, Some(_)) => format!("{default}.{}", global.name),
        (None, None) if matches!(default, ".text" | ".data") => return out.extend(["\t", default, "\n"]),
        (None, None) => default.into(),
    });
    match &global.comdat {
        Some(comdat) => _ = writeln!(out, "\t.section\t{name},\"{flags}G\",@{kind},{},comdat", quoted(comdat)),
        None => _ = writeln!(out, "\t.section\t{name},\"{flags}\",@{kind}"),
    }
}

/// PAL's metadata has one set of registers for each stage, so it cannot describe two entry points of one.
fn shared_stage(module: &Module, functions: &[(FuncId, Compiled)]) -> Option<Diagnostic> {
    let mut firsts: Vec<&abi::Function> = Vec::new();
    for (id, Compiled { abi: entry, .. }) in functions.iter().filter(|(_, compiled)| compiled.abi.is_entry()) {
        if let Some(first) = firsts.iter().find(|first| first.stage() == entry.stage()) {
            let message = format!(
                "@{} and @{} are of one stage, and PAL's metadata mixes their registers",
                first.name, entry.name
            );
            let warning = Diagnostic::warning(module.functions[*id].global.span, message);
            return Some(warning.with_help("to run them, compile each in a module of its own"));
        }
        firsts.push(entry);
    }
    None
}

/// `_dvgpr$NAME` is a chain function's address, with its blocks of dynamic VGPRs, less one, in bits 5 to 3.
fn write_block_count(global: &Global, function: &abi::Function, out: &mut String) -> Result<(), Diagnostic> {
    let (vgprs, most) = (function.allocated_vgprs(), function.target.addressable_vgprs());
    if vgprs > most {
        let message = format!("@{} needs {vgprs} VGPRs, but eight dynamic blocks hold {most}", global.name);
        return Err(
            Diagnostic::error(global.span, message).with_help("give it and its callees the same, larger blocks")
        );
    }
    let (name, blocks) = (quoted(&format!("_dvgpr${}", global.name)), vgprs.div_ceil(function.target.vgpr_granule()));
    _ = writeln!(out, "\t.set {name}, {}+{}", symbol_name(global), (blocks - 1) << 3);
    write_linkage(global, &name, out);
    Ok(())
}

fn outgrown_first_block(global: &Global, function: &abi::Function) -> Option<Diagnostic> {
    let (vgprs, block) = (function.total_vgprs(), function.target.vgpr_granule());
    let message = format!("@{} uses {vgprs} VGPRs, but with dynamic VGPRs a wave starts with {block}", global.name);
    let help = "do the work in a chain function, and ask for its VGPRs in the chain call";
    (vgprs > block).then(|| Diagnostic::warning(global.span, message).with_help(help))
}

pub fn write_module(
    module: &Module,
    choice: &TargetChoice,
    functions: Vec<(FuncId, Compiled)>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Output, Diagnostic> {
    let mut described = describe::module(module, choice, diagnostics);
    if choice.os == crate::target::Os::Pal {
        diagnostics.extend(shared_stage(module, &functions));
    }
    let mut out = String::with_capacity(functions.iter().map(|(_, compiled)| compiled.text.len() + 4096).sum());
    abi::write_header(&described, &mut out);
    SourceFiles::of(module).write(&mut out);
    out.push_str(&module.asm);
    let (mut reports, mut counted, mut line_count) = (Vec::new(), 0, 0);
    for (id, Compiled { text, mut report, abi: function, .. }) in functions {
        let global = &module.functions[id].global;
        let (name, number) = (symbol_name(global), id.as_u32());
        abi::write_before_function(&described, &function, &mut out);
        write_section(global, ".text", "ax", "progbits", &mut out);
        write_linkage(global, &name, &mut out);
        let counts_blocks = function.target.dynamic_vgprs && module.functions[id].conv == CallConv::CsChain;
        let least_alignment = if function.is_entry() {
            8
        } else if counts_blocks {
            6
        } else {
            2
        };
        let alignment = global.align.map_or(0, |align| align.log2()).max(least_alignment);
        _ = writeln!(out, "\t.p2align\t{alignment}\n\t.type\t{name},@function");
        let mut line_here = |out: &String| {
            let new = &out.as_bytes()[std::mem::replace(&mut counted, out.len())..];
            // Counting in bytes lets the compiler use vector instructions.
            let count = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
            line_count += new.chunks(128).map(|chunk| u32::from(count(chunk))).sum::<u32>();
            line_count
        };
        let label_line = line_here(&out);
        _ = writeln!(out, "{name}:");
        abi::write_after_label(&described, &function, &mut out);
        let first_line = line_here(&out);
        report.instructions.iter_mut().for_each(|info| info.line += first_line);
        out.push_str(&text);
        _ = writeln!(out, ".Lfunc_end{number}:\n\t.size\t{name}, .Lfunc_end{number}-{name}");
        report.lines = label_line..line_here(&out);
        if counts_blocks {
            write_block_count(global, &function, &mut out)?;
        }
        if function.target.dynamic_vgprs && function.is_entry() {
            diagnostics.extend(outgrown_first_block(global, &function));
        }
        abi::write_after_function(&described, &function, &mut out);
        described.functions.push(function);
        reports.push(report);
    }
    if !reports.is_empty() {
        abi::write_text_padding(&described, &mut out);
    }
    data::write_variables(module, choice.os, &mut out)?;
    abi::write_footer(&described, &mut out);
    Ok(Output { assembly: out, abi: described, functions: reports })
}
