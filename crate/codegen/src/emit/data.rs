//! Variables, aliases, and the symbols that other modules define.

use std::fmt::Write;

use gfxc_ir::{Chunk, Diagnostic, Global, Initializer, Linkage, Module, Symbol, Variable, space};

use super::{symbol_name, write_linkage, write_section, write_visibility};
use crate::target::Os;
use crate::target::is_placed_by_loader;

const BYTES_PER_LINE: usize = 32;

pub fn write_variables(module: &Module, os: Os, out: &mut String) -> Result<(), Diagnostic> {
    for (id, variable) in module.variables.iter() {
        let (global, size) = (&variable.global, module.types.alloc_size(variable.ty));
        let name = symbol_name(global);
        // llc's own passes give their tables, which are real data, such names too.
        let is_for_compiler = global.name.starts_with("llvm.") && !global.name.starts_with("llvm.amdgcn.");
        match (&variable.init, global.name.as_str()) {
            (Some(init), "llvm.global_ctors" | "llvm.global_dtors") => write_constructors(module, variable, init, out),
            _ if is_for_compiler || global.section.as_deref() == Some("llvm.metadata") => {}
            _ if is_placed_by_loader(module, id, os) => {
                _ = writeln!(
                    out,
                    "\t.globl\t{name}\n\t.amdgpu_lds {name}, {}, {}",
                    size.min(1 << 15),
                    variable.align(&module.types).bytes().min(1 << 16)
                );
            }
            _ if matches!(global.address_space, space::LOCAL | space::REGION) => {}
            _ if variable.thread_local => {
                return Err(Diagnostic::error(global.span, "a GPU has no thread-local variables"));
            }
            (Some(init), _) if global.linkage != Linkage::AvailableExternally => {
                write_variable(module, variable, init, &name, out)?
            }
            _ => write_declaration(global, out),
        }
    }
    module
        .functions
        .values()
        .filter(|function| !function.is_definition)
        .for_each(|function| write_declaration(&function.global, out));
    for alias in
        module.aliases.values().filter(|alias| !matches!(alias.global.address_space, space::LOCAL | space::REGION))
    {
        let name = symbol_name(&alias.global);
        write_linkage(&alias.global, &name, out);
        if matches!(alias.target, Symbol::Function(_)) {
            _ = writeln!(out, "\t.type\t{name},@function");
        }
        _ = writeln!(out, "\t.set {name}, {}", address(module.global(alias.target), alias.offset));
    }
    Ok(())
}

fn write_declaration(global: &Global, out: &mut String) {
    write_visibility(global, &symbol_name(global), out);
    if global.linkage == Linkage::ExternWeak {
        _ = writeln!(out, "\t.weak\t{}", symbol_name(global));
    }
}

fn address(global: &Global, addend: i64) -> String {
    if addend == 0 { symbol_name(global) } else { format!("{}{addend:+}", symbol_name(global)) }
}

fn write_variable(
    module: &Module,
    variable: &Variable,
    init: &Initializer,
    name: &str,
    out: &mut String,
) -> Result<(), Diagnostic> {
    let (global, size) = (&variable.global, module.types.alloc_size(variable.ty));
    let has_addresses = init.chunks.iter().any(|(_, chunk)| matches!(chunk, Chunk::Address { .. }));
    let (section, flags, kind) = match variable.is_constant && !variable.externally_initialized {
        true if has_addresses => (".data.rel.ro", "aw", "progbits"),
        true => (".rodata", "a", "progbits"),
        false if init.chunks.is_empty() && global.section.is_none() => (".bss", "aw", "nobits"),
        false => (".data", "aw", "progbits"),
    };
    // As in llc, anything larger than 16 bytes may be read 16 bytes at a time.
    let align = variable.align(&module.types).log2().max(if size > 16 && global.align.is_none() { 4 } else { 0 });
    _ = writeln!(out, "\t.type\t{name},@object");
    write_section(global, section, flags, kind, out);
    write_linkage(global, name, out);
    _ = writeln!(out, "\t.p2align\t{align}, 0x0\n{name}:");
    let is_in_lds = |symbol: Symbol| matches!(module.global(symbol).address_space, space::LOCAL | space::REGION);
    let mut written = 0;
    for (offset, chunk) in &init.chunks {
        write_zeros(offset - written, out);
        written = offset
            + match chunk {
                Chunk::Bytes(bytes) => write_bytes(bytes, out),
                Chunk::Address { symbol, base, .. }
                    if is_in_lds(*symbol) || base.map(Symbol::Variable).is_some_and(is_in_lds) =>
                {
                    let message = format!(
                        "the address of an LDS variable differs between kernels, so @{} cannot hold it",
                        global.name
                    );
                    return Err(Diagnostic::error(global.span, message));
                }
                Chunk::Address { symbol, base, addend, size } => {
                    let less = base.map(|base| format!("-{}", symbol_name(&module.variables[base].global)));
                    _ = writeln!(
                        out,
                        "\t.{}\t{}",
                        if *size == 8 { "quad" } else { "long" },
                        address(module.global(*symbol), *addend) + &less.unwrap_or_default()
                    );
                    if *size == 8 { 8 } else { 4 }
                }
            };
    }
    write_zeros(size.saturating_sub(written), out);
    _ = writeln!(out, "\t.size\t{name}, {size}");
    Ok(())
}

fn write_zeros(count: u64, out: &mut String) {
    if count > 0 {
        _ = writeln!(out, "\t.zero\t{count}");
    }
}

/// As text if that is what they look like, and else as dwords.
fn write_bytes(bytes: &[u8], out: &mut String) -> u64 {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    if bytes.len() > 3 && bytes.strip_suffix(&[0]).unwrap_or(bytes).iter().all(is_text) {
        out.push_str("\t.ascii\t\"");
        for &byte in bytes {
            let is_plain = (byte.is_ascii_graphic() || byte == b' ') && byte != b'"' && byte != b'\\';
            _ = if is_plain { out.write_char(byte.into()) } else { write!(out, "\\{byte:03o}") };
        }
        out.push_str("\"\n");
        return bytes.len() as u64;
    }
    let (dwords, rest) = bytes.split_at(bytes.len() / 4 * 4);
    for line in dwords.chunks(BYTES_PER_LINE) {
        let values: Vec<String> =
            line.as_chunks().0.iter().map(|&dword| format!("{:#x}", u32::from_le_bytes(dword))).collect();
        _ = writeln!(out, "\t.long\t{}", values.join(", "));
    }
    rest.iter().for_each(|byte| _ = writeln!(out, "\t.byte\t{byte}"));
    bytes.len() as u64
}

/// Each entry is a priority, a function and a pointer that we ignore; the linker sorts the sections by priority.
fn write_constructors(module: &Module, variable: &Variable, init: &Initializer, out: &mut String) {
    const ENTRY_BYTES: u64 = 24;
    const DEFAULT_PRIORITY: u32 = 65535;
    let array = if variable.global.name.ends_with("ctors") { "init_array" } else { "fini_array" };
    for (offset, chunk) in init.chunks.iter().filter(|(offset, _)| offset % ENTRY_BYTES == 8) {
        let (Chunk::Address { symbol, addend, .. }, mut priority) = (chunk, [0; 4]) else { continue };
        init.read(offset - 8, &mut priority);
        let suffix = Some(u32::from_le_bytes(priority))
            .filter(|&priority| priority != DEFAULT_PRIORITY)
            .map(|priority| format!(".{priority}"));
        _ = writeln!(out, "\t.section\t.{array}{},\"aw\",@{array}\n\t.p2align\t3, 0x0", suffix.unwrap_or_default());
        _ = writeln!(out, "\t.quad\t{}", address(module.global(*symbol), *addend));
    }
}
