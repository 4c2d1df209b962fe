//! Settles each symbol's name and linkage, so that the run time finds what it looks for and no two names meet.

use gfxc_ir::{CallConv, Diagnostic, Global, Linkage, Metadata, Module, Symbol, Visibility};
use gfxc_object::write_symbol_name;
use rustc_hash::FxHashSet;

/// The section of the variable that the run time fills in for a kernel that other kernels enqueue.
const HANDLE_SECTION: &str = ".amdgpu.kernel.runtime.handle";

/// What the compiler's own labels start with, after `.L`.
const LABEL_STEMS: [&str; 2] = ["BB", "func_end"];

pub fn settle_symbols(module: &mut Module) -> Result<(), Diagnostic> {
    export_enqueued_kernels(module);
    for function in module.functions.values_mut().filter(|function| function.conv.is_entry()) {
        // A driver finds an entry point by its symbol, and a private one has none.
        if function.global.linkage == Linkage::Private {
            function.global.linkage = Linkage::Internal;
        }
    }
    keep_names_apart(module)
}

fn export_enqueued_kernels(module: &mut Module) {
    for id in module.functions.keys() {
        let kernel = &module.functions[id];
        let associated = kernel.global.metadata.get("associated").and_then(|node| module.md_operands(node).first());
        let Some(&Metadata::Symbol(Symbol::Variable(handle))) = associated.map(|&operand| &module.metadata[operand])
        else {
            continue;
        };
        let handle = &mut module.variables[handle].global;
        if kernel.conv == CallConv::Kernel && handle.section.as_deref() == Some(HANDLE_SECTION) {
            (handle.linkage, handle.dso_local) = (Linkage::External, false);
            let kernel = &mut module.functions[id];
            (kernel.global.linkage, kernel.global.visibility) = (Linkage::External, Visibility::Protected);
            kernel.attrs.set_string("runtime-handle", &handle.name);
        }
    }
}

/// The name as the assembler sees it.
fn spelling(global: &Global) -> String {
    if global.linkage == Linkage::Private { format!(".L{}", global.name) } else { global.name.clone() }
}

fn is_label(spelling: &str) -> bool {
    let follows = |rest: &str, stem| {
        rest.strip_prefix(stem).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    spelling.strip_prefix(".L").is_some_and(|rest| LABEL_STEMS.into_iter().any(|stem| follows(rest, stem)))
}

/// A name that only this module sees gives way. One that others see cannot, and is an error.
fn keep_names_apart(module: &mut Module) -> Result<(), Diagnostic> {
    let kernels =
        module.functions.values().filter(|function| function.conv == CallConv::Kernel && function.is_definition);
    let mut taken: FxHashSet<String> = kernels.map(|kernel| format!("{}.kd", kernel.global.name)).collect();
    let functions = module.functions.values_mut().map(|function| (function.conv.is_entry(), &mut function.global));
    let variables = module.variables.values_mut().map(|variable| (false, &mut variable.global));
    let aliases = module.aliases.values_mut().map(|alias| (false, &mut alias.global));
    let (seen_outside, local): (Vec<_>, Vec<_>) = functions
        .chain(variables)
        .chain(aliases)
        .partition(|(is_entry, global)| *is_entry || !global.linkage.is_local());

    for (_, global) in seen_outside {
        let reason = match () {
            _ if global.name.starts_with(".L") => "a name that starts with `.L` is an assembler's private label",
            _ if !taken.insert(global.name.clone()) => "another symbol, or a kernel's descriptor, has that name",
            _ => continue,
        };
        let error = Diagnostic::error(global.span, format!("@{} cannot be a symbol: {reason}", global.name));
        return Err(error.with_help("rename it"));
    }
    let mut displaced = local;
    displaced.retain(|(_, global)| is_label(&spelling(global)) || !taken.insert(spelling(global)));
    for (number, (_, global)) in displaced.into_iter().enumerate() {
        global.name = format!("_{}.{number}", global.name);
        while !taken.insert(spelling(global)) {
            global.name.push('_');
        }
    }
    Ok(())
}

/// A name, in quotes if an assembler would misread it.
pub fn quoted(name: &str) -> String {
    let mut text = String::new();
    write_symbol_name(name, &mut text);
    text
}

/// A private symbol stays out of the symbol table.
pub fn symbol_name(global: &Global) -> String {
    quoted(&spelling(global))
}
