//! [`Module`] to text that both this crate's reader and LLVM accept.
//!
//! Debug information is left out, intrinsics are neither declared nor mangled, and a variable's type becomes a
//! packed struct of its chunks.

mod function;
mod syntax;

use std::fmt::{self, Write};

use self::function::FunctionPrinter;
use self::syntax::{Identifier, Quoted};
use crate::{
    Attachments, Body, Chunk, Function, Global, Linkage, MdId, Metadata, Module, Symbol, Variable, Visibility,
};

pub fn print_module(module: &Module) -> String {
    let mut printer = Printer { module, out: String::new() };
    printer.module().expect("writing to a string cannot fail");
    printer.out
}

/// One definition. `body` need not be in the module.
pub fn print_function(module: &Module, function: &Function, body: &Body) -> String {
    let mut printer = Printer { module, out: String::new() };
    FunctionPrinter::new(&mut printer, Some(body)).function(function).expect("writing to a string cannot fail");
    printer.out
}

struct Printer<'a> {
    module: &'a Module,
    out: String,
}

impl Printer<'_> {
    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        if let Some(triple) = &module.triple {
            writeln!(self.out, "target triple = {}", Quoted(triple.as_bytes()))?;
        }
        for line in module.asm.lines() {
            writeln!(self.out, "module asm {}", Quoted(line.as_bytes()))?;
        }
        for variable in module.variables.values() {
            self.variable(variable)?;
        }
        for alias in module.aliases.values() {
            write!(self.out, "{} = ", Identifier('@', &alias.global.name))?;
            self.linkage(&alias.global)?;
            self.out += "alias i8, ";
            self.address(alias.target, alias.offset, alias.global.address_space)?;
            self.out.push('\n');
        }
        for function in module.functions.values() {
            self.out.push('\n');
            FunctionPrinter::new(self, function.body.as_ref()).function(function)?;
        }
        self.metadata()
    }

    fn linkage(&mut self, global: &Global) -> fmt::Result {
        if global.linkage != Linkage::External {
            write!(self.out, "{} ", global.linkage.name())?;
        }
        if global.dso_local {
            self.out += "dso_local ";
        }
        if global.visibility != Visibility::Default {
            write!(self.out, "{} ", global.visibility.name())?;
        }
        Ok(())
    }

    /// Section, alignment and metadata, each after `separator`.
    fn properties(&mut self, global: &Global, separator: &str) -> fmt::Result {
        if let Some(section) = &global.section {
            write!(self.out, "{separator}section {}", Quoted(section.as_bytes()))?;
        }
        if let Some(align) = global.align {
            write!(self.out, "{separator}align {}", align.bytes())?;
        }
        for (name, id) in kept(&global.metadata) {
            write!(self.out, "{separator}!{name} !{}", id.as_u32())?;
        }
        Ok(())
    }

    /// A pointer constant in `space`, with its type.
    fn address(&mut self, symbol: Symbol, offset: i64, space: u32) -> fmt::Result {
        let (types, global) = (&self.module.types, self.module.global(symbol));
        let pointer = |space| types.display(crate::Type::Ptr(space));
        let mut text = format!("{} {}", pointer(global.address_space), Identifier('@', &global.name));
        if offset != 0 {
            text = format!("{} getelementptr (i8, {text}, i64 {offset})", pointer(global.address_space));
        }
        if space != global.address_space {
            text = format!("{} addrspacecast ({text} to {0})", pointer(space));
        }
        self.out.write_str(&text)
    }

    fn address_bits(&mut self, symbol: Symbol, offset: i64, size: u8) -> fmt::Result {
        write!(self.out, "i{} ptrtoint (", size * 8)?;
        self.address(symbol, offset, self.module.global(symbol).address_space)?;
        write!(self.out, " to i{})", size * 8)
    }

    fn variable(&mut self, variable: &Variable) -> fmt::Result {
        let (global, types) = (&variable.global, &self.module.types);
        // LLVM insists on the types of its own lists, which chunks cannot show.
        if global.name.starts_with("llvm.") {
            return Ok(());
        }
        write!(self.out, "{} = ", Identifier('@', &global.name))?;
        if variable.init.is_none() && global.linkage == Linkage::External {
            self.out += "external ";
        }
        self.linkage(global)?;
        let changeable = if variable.externally_initialized { "externally_initialized " } else { "" };
        let kind = if variable.is_constant { "constant" } else { "global" };
        write!(self.out, "addrspace({}) {changeable}{kind} ", global.address_space)?;
        match &variable.init {
            Some(init) if !init.chunks.is_empty() => self.chunks(&init.chunks, types.alloc_size(variable.ty))?,
            Some(init) if init.is_undef => write!(self.out, "{} poison", types.display(variable.ty))?,
            Some(_) => write!(self.out, "{} zeroinitializer", types.display(variable.ty))?,
            None => write!(self.out, "{}", types.display(variable.ty))?,
        }
        self.properties(&Global { align: Some(variable.align(types)), ..global.clone() }, ", ")?;
        self.out.write_char('\n')
    }

    fn chunks(&mut self, chunks: &[(u64, Chunk)], size: u64) -> fmt::Result {
        let before = std::mem::take(&mut self.out);
        let (mut types, mut end) = (Vec::new(), 0);
        for (offset, chunk) in chunks.iter().map(|(offset, chunk)| (*offset, Some(chunk))).chain([(size, None)]) {
            if offset > end {
                types.push(format!("[{} x i8]", offset - end));
                write!(self.out, ", [{} x i8] zeroinitializer", offset - end)?;
            }
            match chunk {
                Some(Chunk::Bytes(bytes)) => {
                    types.push(format!("[{} x i8]", bytes.len()));
                    write!(self.out, ", [{} x i8] c{}", bytes.len(), Quoted(bytes))?;
                    end = offset + bytes.len() as u64;
                }
                Some(&Chunk::Address { symbol, base, addend, size }) => {
                    types.push(format!("i{}", size * 8));
                    self.out += ", ";
                    if let Some(base) = base {
                        write!(self.out, "i{} sub (", size * 8)?;
                        self.address_bits(symbol, addend, size)?;
                        self.out += ", ";
                        self.address_bits(Symbol::Variable(base), 0, size)?;
                        self.out += ")";
                    } else {
                        self.address_bits(symbol, addend, size)?;
                    }
                    end = offset + u64::from(size);
                }
                None => {}
            }
        }
        let members = std::mem::replace(&mut self.out, before);
        write!(self.out, "<{{ {} }}> <{{ {} }}>", types.join(", "), &members[", ".len()..])
    }

    fn metadata(&mut self) -> fmt::Result {
        let module = self.module;
        let mut pending = Vec::new();
        for (name, id) in kept(&module.named_metadata) {
            write!(self.out, "!{name} = ")?;
            self.node(id, &mut pending)?;
        }
        let globals = module.functions.values().map(|f| &f.global).chain(module.variables.values().map(|v| &v.global));
        pending.extend(globals.flat_map(|global| kept(&global.metadata)).map(|(_, id)| id));
        for body in module.functions.values().filter_map(|function| function.body.as_ref()) {
            pending.extend(body.values.values().filter_map(|inst| match inst.op {
                crate::Op::Const(crate::Const::Metadata(id)) if is_node(module, id) => Some(id),
                _ => None,
            }));
        }
        let mut printed = cranelift_entity::EntitySet::new();
        while let Some(id) = pending.pop() {
            if !printed.contains(id) {
                printed.insert(id);
                write!(self.out, "!{} = ", id.as_u32())?;
                self.node(id, &mut pending)?;
            }
        }
        Ok(())
    }

    fn node(&mut self, id: MdId, pending: &mut Vec<MdId>) -> fmt::Result {
        self.out += "!{";
        for (index, &operand) in self.module.md_operands(id).iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            self.metadata_operand(operand)?;
            pending.extend(is_node(self.module, operand).then_some(operand));
        }
        self.out.write_str("}\n")
    }

    fn metadata_operand(&mut self, id: MdId) -> fmt::Result {
        let types = &self.module.types;
        match self.module.metadata[id] {
            Metadata::String(ref bytes) => write!(self.out, "!{}", Quoted(bytes)),
            Metadata::Int(ty, value) => write!(self.out, "{} {value}", types.display(ty)),
            Metadata::Float(ty, value) => write!(self.out, "{} 0x{:016X}", types.display(ty), value.to_bits()),
            Metadata::Typed(ty) => write!(self.out, "{} poison", types.display(ty)),
            Metadata::Symbol(symbol) => self.address(symbol, 0, self.module.global(symbol).address_space),
            _ => write!(self.out, "!{}", id.as_u32()),
        }
    }
}

/// Whether metadata is printed on a line of its own. What we did not keep becomes an empty node.
fn is_node(module: &Module, id: MdId) -> bool {
    use Metadata::*;
    !matches!(module.metadata[id], String(_) | Int(..) | Float(..) | Typed(_) | Symbol(_))
}

fn kept(attachments: &Attachments) -> impl Iterator<Item = (&str, MdId)> {
    let all = attachments.0.iter().map(|(name, id)| (name.as_str(), *id));
    all.filter(|(name, _)| !matches!(*name, "dbg" | "llvm.dbg.cu"))
}
