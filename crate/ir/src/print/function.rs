//! Prints functions and their instructions.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Printer;
use super::syntax::{Identifier, Quoted, write_attributes};
use crate::{
    Access, AccessFlags, Block, Body, CallConv, CallSite, Callee, Const, Flags, Function, Inst, Op, Scope, Tail, Type,
    Value, float_from_bits, sign_extend,
};

pub(super) struct FunctionPrinter<'p, 'a> {
    printer: &'p mut Printer<'a>,
    body: Option<&'p Body>,
    /// With their `%`.
    values: SecondaryMap<Value, String>,
    blocks: SecondaryMap<Block, String>,
}

/// `write!` to the printer's text.
macro_rules! emit {
    ($self:ident, $($format:tt)*) => { write!($self.printer.out, $($format)*) };
}

impl<'p, 'a> FunctionPrinter<'p, 'a> {
    pub fn new(printer: &'p mut Printer<'a>, body: Option<&'p Body>) -> Self {
        let (mut values, mut blocks) = (SecondaryMap::new(), SecondaryMap::new());
        let mut taken = FxHashSet::default();
        // Numbers would have to rise through the text, so a numbered value `%7` becomes `%v7`.
        let mut unique = |name: &str, prefix: &str, id: u32| {
            let mut name = match name.bytes().next() {
                None => format!("{prefix}.{id}"),
                Some(b'0'..=b'9') => format!("{prefix}{name}"),
                Some(_) => name.to_owned(),
            };
            while !taken.insert(name.clone()) {
                name = format!("{name}.{id}");
            }
            Identifier('%', &name).to_string()
        };
        if let Some(body) = body {
            for value in body.params.iter().copied().chain(body.insts()).filter(|&value| body.ty(value) != Type::Void) {
                values[value] = unique(body.name(body[value].name), "v", value.as_u32());
            }
            for &block in &body.layout {
                blocks[block] = unique(body.name(body[block].name), "bb", block.as_u32());
            }
        }
        FunctionPrinter { printer, body, values, blocks }
    }

    fn body(&self) -> &'p Body {
        self.body.expect("only definitions have instructions")
    }

    fn ty(&mut self, ty: Type) -> fmt::Result {
        emit!(self, "{}", self.printer.module.types.display(ty))
    }

    fn attributes(&mut self, attrs: &crate::Attributes, ty: Option<Type>) -> fmt::Result {
        write_attributes(&mut self.printer.out, &self.printer.module.types, attrs, ty)
    }

    /// The convention, and the attributes of a result of type `ty`, each after a space.
    fn convention(&mut self, conv: CallConv, attrs: &crate::Attributes, ty: Type) -> fmt::Result {
        if conv != CallConv::C {
            emit!(self, " {}", conv.name())?;
        }
        self.attributes(attrs, Some(ty))
    }

    pub fn function(&mut self, function: &Function) -> fmt::Result {
        if self.body.is_some() {
            emit!(self, "define ")?;
            self.printer.linkage(&function.global)?;
            self.printer.out.pop();
        } else {
            emit!(self, "declare")?;
        }
        self.convention(function.conv, &function.ret_attrs, function.ret)?;
        emit!(self, " {}", self.printer.module.types.display(function.ret))?;
        emit!(self, " {}(", Identifier('@', &function.global.name))?;
        for (index, param) in function.params.iter().enumerate() {
            emit!(self, "{}", if index > 0 { ", " } else { "" })?;
            self.ty(param.ty)?;
            self.attributes(&param.attrs, Some(param.ty))?;
            if let Some(body) = self.body {
                emit!(self, " {}", self.values[body.params[index]])?;
            }
        }
        if function.variadic {
            emit!(self, "{}...", if function.params.is_empty() { "" } else { ", " })?;
        }
        emit!(self, ")")?;
        self.attributes(&function.attrs, None)?;
        let Some(body) = self.body else { return emit!(self, "\n") };
        self.printer.properties(&function.global, " ")?;
        emit!(self, " {{\n")?;
        for &block in &body.layout {
            emit!(self, "{}:\n", &self.blocks[block][1..])?;
            for &inst in &body[block].insts {
                emit!(self, "  ")?;
                if body.ty(inst) != Type::Void {
                    emit!(self, "{} = ", self.values[inst])?;
                }
                self.instruction(&body[inst], block)?;
                self.attachments(&body[inst])?;
                emit!(self, "\n")?;
            }
        }
        emit!(self, "}}\n")
    }

    fn value(&mut self, value: Value) -> fmt::Result {
        let (body, module) = (self.body(), self.printer.module);
        let ty = body.ty(value);
        let Some(constant) = body.as_const(value) else {
            let name = &self.values[value];
            return if name.is_empty() { emit!(self, "%removed.{}", value.as_u32()) } else { emit!(self, "{name}") };
        };
        match constant {
            Const::Int(bit) if ty == Type::I1 => emit!(self, "{}", bit == 1),
            Const::Int(bits) if ty.bits() > 64 => emit!(self, "{bits}"),
            Const::Int(bits) => emit!(self, "{}", sign_extend(bits, ty.bits())),
            Const::Wide(_) => {
                let mut words = body.const_words(value).unwrap_or_default();
                if ty != Type::Fp128 {
                    words.reverse();
                }
                emit!(self, "{}", if ty == Type::Fp128 { "0xL" } else { "u0x" })?;
                words.iter().try_for_each(|word| emit!(self, "{word:016X}"))
            }
            Const::Float(bits) => match (ty, float_from_bits(ty, bits)) {
                (_, value) if value.abs() < 1e9 && value == f64::from(value as i32) && value != 0.0 => {
                    emit!(self, "{}.0", value as i32)
                }
                _ if bits == 0 => emit!(self, "0.0"),
                (Type::Half, _) => emit!(self, "0xH{bits:04X}"),
                (Type::BFloat, _) => emit!(self, "0xR{bits:04X}"),
                (_, value) => emit!(self, "0x{:016X}", value.to_bits()),
            },
            Const::Zero if ty.is_ptr() => emit!(self, "null"),
            Const::Zero => emit!(self, "zeroinitializer"),
            Const::Undef => emit!(self, "undef"),
            Const::Poison => emit!(self, "poison"),
            Const::Symbol(symbol) => emit!(self, "{}", Identifier('@', &module.global(symbol).name)),
            Const::Metadata(id) => self.printer.metadata_operand(id),
            Const::Aggregate => {
                let (open, close) = match ty {
                    Type::Array(_) => ("[", "]"),
                    Type::Struct(id) if module.types.structs[id].packed => ("<{ ", " }>"),
                    Type::Struct(_) => ("{ ", " }"),
                    _ => ("<", ">"),
                };
                emit!(self, "{open}")?;
                self.typed_list(&body[value].args)?;
                emit!(self, "{close}")
            }
        }
    }

    fn typed_list(&mut self, values: &[Value]) -> fmt::Result {
        for (index, &value) in values.iter().enumerate() {
            emit!(self, "{}", if index > 0 { ", " } else { "" })?;
            self.ty(self.body().ty(value))?;
            emit!(self, " ")?;
            self.value(value)?;
        }
        Ok(())
    }

    /// The opcode and its flags.
    fn opcode(&mut self, name: &str, inst: &Inst) -> fmt::Result {
        emit!(self, "{name}")?;
        for (name, flag) in (inst.flags - Flags::STRICT).iter_names() {
            match flag {
                Flags::NSW if inst.flags.contains(Flags::INBOUNDS) => {}
                Flags::NSW if inst.op.is_ptr_add() => emit!(self, " nusw")?,
                _ => emit!(self, " {}", name.to_ascii_lowercase())?,
            }
        }
        Ok(())
    }

    /// The opcode, its flags, `middle`, and all operands with their types.
    fn plain(&mut self, name: &str, middle: &str, inst: &Inst) -> fmt::Result {
        self.opcode(name, inst)?;
        emit!(self, " {middle}")?;
        self.typed_list(&inst.args)
    }

    fn pair(&mut self, name: &str, predicate: &str, inst: &Inst) -> fmt::Result {
        self.opcode(name, inst)?;
        emit!(self, " {predicate}{}", if predicate.is_empty() { "" } else { " " })?;
        self.typed_list(&inst.args[..1])?;
        emit!(self, ", ")?;
        self.value(inst.args[1])
    }

    fn instruction(&mut self, inst: &Inst, block: Block) -> fmt::Result {
        let types = &self.printer.module.types;
        match inst.op {
            Op::Binary(op) => self.pair(op.name(), "", inst),
            Op::ICmp(pred) => self.pair("icmp", pred.name(), inst),
            Op::FCmp(pred) => self.pair("fcmp", pred.name(), inst),
            Op::FNeg => self.plain("fneg", "", inst),
            Op::Select => self.plain("select", "", inst),
            Op::Freeze => self.plain("freeze", "", inst),
            Op::PtrAdd => self.plain("getelementptr", "i8, ", inst),
            Op::ExtractElement => self.plain("extractelement", "", inst),
            Op::InsertElement => self.plain("insertelement", "", inst),
            Op::Shuffle => self.plain("shufflevector", "", inst),
            Op::ExtractValue(index) => self.plain("extractvalue", "", inst).and_then(|()| emit!(self, ", {index}")),
            Op::InsertValue(index) => self.plain("insertvalue", "", inst).and_then(|()| emit!(self, ", {index}")),
            Op::Cast(op) => {
                self.plain(op.name(), "", inst).and_then(|()| emit!(self, " to {}", types.display(inst.ty)))
            }
            Op::VaArg => self.plain("va_arg", "", inst).and_then(|()| emit!(self, ", {}", types.display(inst.ty))),
            Op::Phi => self.phi(inst, block),
            Op::Alloca { ty, align } => {
                emit!(self, "alloca {}", types.display(ty))?;
                if self.body().as_uint(inst.args[0]) != Some(1) {
                    emit!(self, ", ")?;
                    self.typed_list(&inst.args)?;
                }
                emit!(self, ", align {}, addrspace(5)", align.bytes())
            }
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => {
                self.access(inst, access)
            }
            Op::Fence(access) => emit!(self, "fence").and_then(|()| self.ordering(access)),
            Op::Call(id) => self.call(inst, &self.body().calls[id]),
            Op::Intrinsic(intrinsic) => self.intrinsic(inst, &format!("llvm.{}", intrinsic.name())),
            Op::Target(intrinsic) => self.intrinsic(inst, &intrinsic.full_name()),
            Op::Br => emit!(self, "br label {}", self.blocks[inst.blocks[0]]),
            Op::CondBr => {
                self.plain("br", "", inst)?;
                inst.blocks.iter().try_for_each(|&to| emit!(self, ", label {}", self.blocks[to]))
            }
            Op::Switch => {
                emit!(self, "switch")?;
                for (index, (to, case)) in inst.incoming().enumerate() {
                    emit!(self, " ")?;
                    self.typed_list(&[case])?;
                    emit!(self, ", label {}{}", self.blocks[to], if index == 0 { " [" } else { "" })?;
                }
                emit!(self, " ]")
            }
            Op::Ret => self.plain("ret", if inst.args.is_empty() { "void" } else { "" }, inst),
            Op::Unreachable => emit!(self, "unreachable"),
            Op::Param(_) | Op::Const(_) => emit!(self, "; not an instruction"),
        }
    }

    /// LLVM lists a predecessor once for each of its edges.
    fn phi(&mut self, inst: &Inst, block: Block) -> fmt::Result {
        self.opcode("phi", inst)?;
        emit!(self, " ")?;
        self.ty(inst.ty)?;
        let mut separator = " ";
        for (from, value) in inst.incoming() {
            let successors = self.body()[from].insts.last().map_or(&[][..], |&last| &self.body()[last].blocks);
            for _ in 0..successors.iter().filter(|&&to| to == block).count().max(1) {
                emit!(self, "{}[ ", std::mem::replace(&mut separator, ", "))?;
                self.value(value)?;
                emit!(self, ", {} ]", self.blocks[from])?;
            }
        }
        Ok(())
    }

    fn access(&mut self, inst: &Inst, access: Access) -> fmt::Result {
        let atomic = if access.is_atomic() { " atomic" } else { "" };
        let volatile = if access.is_volatile() { " volatile" } else { "" };
        let mut args = inst.args.clone();
        match inst.op {
            Op::Load(_) => emit!(self, "load{atomic}{volatile} {}, ", self.printer.module.types.display(inst.ty))?,
            Op::Store(_) => {
                args.reverse();
                emit!(self, "store{atomic}{volatile} ")?;
            }
            Op::AtomicRmw(op, _) => emit!(self, "atomicrmw{volatile} {} ", op.name())?,
            _ => emit!(
                self,
                "cmpxchg{}{volatile} ",
                if access.flags.contains(AccessFlags::WEAK) { " weak" } else { "" }
            )?,
        }
        self.typed_list(&args)?;
        if access.is_atomic() {
            self.ordering(access)?;
        }
        if let Op::CmpXchg(_, failure) = inst.op {
            emit!(self, " {}", failure.name())?;
        }
        emit!(self, ", align {}", access.align.bytes())
    }

    fn ordering(&mut self, access: Access) -> fmt::Result {
        match (access.scope, access.flags.contains(AccessFlags::ONE_ADDRESS_SPACE)) {
            (Scope::System, false) => {}
            (Scope::System, true) => emit!(self, " syncscope(\"one-as\")")?,
            (scope, false) => emit!(self, " syncscope(\"{}\")", scope.name())?,
            (scope, true) => emit!(self, " syncscope(\"{}-one-as\")", scope.name())?,
        }
        emit!(self, " {}", access.ordering.name())
    }

    fn intrinsic(&mut self, inst: &Inst, name: &str) -> fmt::Result {
        self.opcode("call", inst)?;
        emit!(self, " {} @{name}(", self.printer.module.types.display(inst.ty))?;
        for (index, &arg) in inst.args.iter().enumerate() {
            let align = Some(inst.arg_align(index)).filter(|align| align.bytes() > 1);
            let align = align.filter(|_| self.body().ty(arg).element().is_ptr());
            self.argument(index, arg, &crate::Attributes { align, ..Default::default() })?;
        }
        emit!(self, ")")
    }

    fn argument(&mut self, index: usize, arg: Value, attrs: &crate::Attributes) -> fmt::Result {
        let ty = self.body().ty(arg);
        emit!(self, "{}", if index > 0 { ", " } else { "" })?;
        self.ty(ty)?;
        self.attributes(attrs, Some(ty))?;
        emit!(self, " ")?;
        self.value(arg)
    }

    fn call(&mut self, inst: &Inst, site: &CallSite) -> fmt::Result {
        let opcode = match site.tail {
            Tail::None => "call",
            Tail::Tail => "tail call",
            Tail::MustTail => "musttail call",
            Tail::NoTail => "notail call",
        };
        self.opcode(opcode, inst)?;
        if let (CallConv::GfxWholeWave, &Callee::Direct(id)) = (site.conv, &site.callee) {
            let (module, intrinsic) = (self.printer.module, "(ptr, ...) @llvm.amdgcn.call.whole.wave");
            let callee = Identifier('@', &module.functions[id].global.name);
            emit!(self, " {} {intrinsic}(ptr {callee}", module.types.display(inst.ty))?;
            for (index, (&arg, attrs)) in inst.args.iter().zip(&site.arg_attrs).enumerate().skip(1) {
                self.argument(index, arg, attrs)?;
            }
            return emit!(self, ")");
        }
        self.convention(site.conv, &site.ret_attrs, inst.ty)?;
        if let (Callee::Indirect, Some(Type::Ptr(space @ 1..))) =
            (&site.callee, inst.args.last().map(|&last| self.body().ty(last)))
        {
            emit!(self, " addrspace({space})")?;
        }
        emit!(self, " {}", self.printer.module.types.display(inst.ty))?;
        if let Some(count) = site.fixed_args {
            emit!(self, " (")?;
            for &arg in &inst.args[..count as usize] {
                emit!(self, "{}, ", self.printer.module.types.display(self.body().ty(arg)))?;
            }
            emit!(self, "...)")?;
        }
        emit!(self, " ")?;
        match &site.callee {
            Callee::Direct(id) => emit!(self, "{}", Identifier('@', &self.printer.module.functions[*id].global.name))?,
            Callee::Indirect => self.value(inst.args[inst.args.len() - 1])?,
            Callee::Asm(asm) => {
                let effects = if asm.side_effects { " sideeffect" } else { "" };
                emit!(self, "asm{effects} {}, {}", Quoted(asm.text.as_bytes()), Quoted(asm.constraints.as_bytes()))?;
            }
        }
        emit!(self, "(")?;
        for (index, (&arg, attrs)) in inst.args.iter().zip(&site.arg_attrs).enumerate() {
            self.argument(index, arg, attrs)?;
        }
        emit!(self, ")")?;
        self.attributes(&site.attrs, None)
    }

    fn attachments(&mut self, inst: &Inst) -> fmt::Result {
        let hinted = inst.hints.as_ref().map(|hints| hints.access).unwrap_or_default();
        let mut flags = inst.op.access().map_or(hinted, |access| access.flags);
        for (name, flag) in AccessFlags::ATTACHMENTS {
            if flags.contains(flag) {
                flags -= flag;
                emit!(self, ", !{name} !{{{}}}", if flag == AccessFlags::NONTEMPORAL { "i32 1" } else { "" })?;
            }
        }
        if flags.contains(AccessFlags::NOT_PRIVATE) {
            emit!(self, ", !noalias.addrspace !{{i32 5, i32 6}}")?;
        }
        let spaces = [(AccessFlags::SYNC_LOCAL, "local"), (AccessFlags::SYNC_GLOBAL, "global")];
        let tags = spaces.iter().filter(|(flag, _)| flags.contains(*flag));
        let tags: Vec<String> =
            tags.map(|(_, space)| format!("!{{!\"amdgpu-synchronize-as\", !\"{space}\"}}")).collect();
        if !tags.is_empty() {
            emit!(self, ", !mmra !{{{}}}", tags.join(", "))?;
        }
        if let Some(range) = inst.range().filter(|_| matches!(inst.op, Op::Load(_) | Op::Intrinsic(_) | Op::Target(_)))
        {
            let bits = inst.ty.element_bits();
            emit!(self, ", !range !{{i{bits} {}, i{bits} {}}}", range.start, range.end)?;
        }
        if inst.max_ulps() > 0.0 {
            emit!(self, ", !fpmath !{{float 0x{:016X}}}", f64::from(inst.max_ulps()).to_bits())?;
        }
        if inst.flags.contains(Flags::STRICT) {
            emit!(self, ", !gfxc.strict !{{}}")?;
        }
        Ok(())
    }
}
