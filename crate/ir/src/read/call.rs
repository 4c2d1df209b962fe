//! Calls of functions, intrinsics and inline assembly.

use super::global::symbol_name;
use super::intrinsic::Known;
use super::lexer::{Kind, Token};
use super::{Reader, Result, error, error_with_help};
use crate::{
    Args, AttrFlags, Attributes, CallConv, CallSite, Callee, Const, FuncId, Function, Global, InlineAsm, Op, Param,
    Symbol, Tail, Type, Value,
};

enum Target<'a> {
    /// It has not been looked up yet.
    Named(Token<'a>),
    Value(Value),
    Asm(InlineAsm),
}

fn fixed<'a>(args: &'a [Value], site: &CallSite) -> &'a [Value] {
    &args[..site.fixed_args.map_or(args.len(), |count| count as usize)]
}

impl<'a> Reader<'a> {
    /// `opcode` is the first word, which has been taken.
    pub(super) fn call(&mut self, opcode: &str) -> Result<Option<Value>> {
        let tail = match opcode {
            "tail" => Tail::Tail,
            "musttail" => Tail::MustTail,
            "notail" => Tail::NoTail,
            _ => Tail::None,
        };
        if tail != Tail::None {
            self.expect_word("call")?;
        }
        let flags = self.flags()?;
        let conv = self.calling_convention()?;
        let ret_attrs = self.attributes()?;
        let space = self.address_space()?.unwrap_or(0);
        let type_start = self.token.span;
        let (ty, signature) = self.type_or_signature()?;
        self.check_value_size(ty, type_start)?;
        let target = match self.token.kind {
            Kind::Global => Target::Named(self.next()),
            _ if self.word() == "asm" => Target::Asm(self.inline_asm()?),
            _ => Target::Value(self.value(Type::Ptr(space))?),
        };
        if matches!(target, Target::Named(name) if name.text.starts_with("llvm.dbg.")) {
            self.skip_parentheses()?;
            self.attributes()?;
            return Ok(None);
        }
        let (args, arg_attrs) = self.arguments()?;
        let attrs = self.attributes()?;
        // Operand bundles only carry assumptions and convergence tokens.
        if self.at(b'[') {
            self.skip_brackets();
        }
        if let Some(signature) = &signature {
            let given = args.iter().map(|&arg| self.function.body.ty(arg));
            let count = if signature.variadic { signature.fixed.len() } else { args.len() };
            if !given.take(count).eq(signature.fixed.iter().copied()) {
                return Err(error(
                    self.span_from(type_start),
                    "the arguments do not match the function type before them",
                ));
            }
        }
        let fixed_args = signature.filter(|signature| signature.variadic).map(|signature| signature.fixed.len() as u32);
        let site = CallSite { callee: Callee::Indirect, conv, tail, fixed_args, attrs, ret_attrs, arg_attrs };
        let (range, result_align) = (site.ret_attrs.range, site.ret_attrs.align);
        let first_value = self.function.body.values.next_key();
        let name_span = if let Target::Named(name) = target { name.span } else { crate::Span::NONE };
        let intrinsic = match target {
            Target::Named(name) if name.text.starts_with("llvm.") => self.known_intrinsic(name.text).zip(Some(name)),
            _ => None,
        };
        let targets = if opcode == "callbr" { self.callbr_targets()? } else { Vec::new() };
        let (span, mut exit) = (self.span_from(type_start), None);
        let is_kill = matches!(target, Target::Named(name) if name.text == "llvm.amdgcn.kill");
        let result = match (intrinsic, target) {
            (_, Target::Asm(asm)) => {
                let result;
                [result, exit] = self.asm_call(asm, (ty, targets.len().saturating_sub(1), span), args, site)?;
                result
            }
            _ if opcode == "callbr" && !is_kill => {
                return Err(error(span, "`callbr` takes inline assembly or llvm.amdgcn.kill"));
            }
            (Some((Known::Plain(Op::Target(known)), name)), _) if known.name() == "call.whole.wave" => {
                Some(self.whole_wave_call(name, ty, args, site)?)
            }
            (None, _) if conv == CallConv::GfxWholeWave => {
                let message = "a whole-wave function cannot be called like this".into();
                let help = "pass it and all its arguments but the first to llvm.amdgcn.call.whole.wave";
                return Err(error_with_help(span, message, help));
            }
            (Some((known, name)), _) => self.intrinsic_call(known, name, ty, args, &site.arg_attrs)?,
            (None, Target::Named(name)) => {
                let callee = self.named_callee(name, ty, &args, &site);
                Some(self.emit_call(callee, ty, args, site))
            }
            (None, Target::Value(callee)) => Some(self.emit_call(callee, ty, args, site)),
        };
        if opcode == "callbr" {
            // A lane that is killed goes nowhere.
            let exit = exit.unwrap_or_else(|| self.function.body.const_i32(0));
            self.end_callbr(exit, targets);
        }
        if let Some(value) = result.filter(|&value| value >= first_value && !self.function.body.is_const(value)) {
            let inst = &mut self.function.body[value];
            inst.flags |= flags;
            inst.span = name_span;
            if range.is_some() || result_align.is_some() {
                (inst.hints_mut().range, inst.hints_mut().result_align) = (range, result_align.unwrap_or_default());
            }
        }
        Ok(result)
    }

    /// Becomes a call in the callee's own convention. The first argument is poison, as the callee takes it from exec.
    fn whole_wave_call(&mut self, name: Token<'a>, ty: Type, mut args: Args, mut site: CallSite) -> Result<Value> {
        let body = &mut self.function.body;
        let id = match args.first().and_then(|&callee| body.as_const(callee)) {
            Some(Const::Symbol(Symbol::Function(id))) if self.module.functions[id].conv == CallConv::GfxWholeWave => id,
            _ => return Err(error(name.span, "the first argument must name an `amdgpu_gfx_whole_wave` function")),
        };
        (args[0], site.arg_attrs[0]) = (body.poison(Type::I1), Attributes::default());
        (site.callee, site.conv, site.fixed_args) = (Callee::Direct(id), CallConv::GfxWholeWave, None);
        site.attrs.flags |= AttrFlags::CONVERGENT;
        let id = body.calls.push(site);
        Ok(self.builder().emit(Op::Call(id), ty, &args))
    }

    fn arguments(&mut self) -> Result<(Args, Vec<Attributes>)> {
        self.expect(b'(')?;
        let (mut args, mut attrs) = (Args::new(), Vec::new());
        while self.list_item(b')', args.is_empty())? {
            let ty = self.value_type()?;
            attrs.push(self.attributes()?);
            args.push(if ty == Type::Metadata {
                let node = self.metadata()?;
                self.function.body.constant(ty, Const::Metadata(node))
            } else {
                self.value(ty)?
            });
        }
        Ok((args, attrs))
    }

    fn named_callee(&mut self, name: Token<'a>, ty: Type, args: &[Value], site: &CallSite) -> Value {
        let known = self.symbols.get(name.text).copied();
        let symbol = known.unwrap_or_else(|| Symbol::Function(self.assume_function(name, ty, fixed(args, site), site)));
        let pointer_ty = Type::Ptr(self.module.global(symbol).address_space);
        self.function.body.constant(pointer_ty, Const::Symbol(symbol))
    }

    fn emit_call(&mut self, callee: Value, ty: Type, mut args: Args, mut site: CallSite) -> Value {
        let body = &mut self.function.body;
        match body.as_const(callee) {
            Some(Const::Symbol(Symbol::Function(id)))
                if self.module.functions[id].accepts(
                    ty,
                    &mut fixed(&args, &site).iter().map(|&arg| body.ty(arg)),
                    &site,
                ) =>
            {
                site.callee = Callee::Direct(id);
            }
            _ => args.push(callee),
        }
        let id = body.calls.push(site);
        self.builder().emit(Op::Call(id), ty, &args)
    }

    fn assume_function(&mut self, name: Token<'a>, ret: Type, args: &[Value], site: &CallSite) -> FuncId {
        if !name.text.starts_with("llvm.") {
            self.note_missing(name.span, "it is taken to be an external function");
        }
        let body = &self.function.body;
        let param = |(&arg, attrs): (&Value, &Attributes)| Param {
            ty: body.ty(arg),
            attrs: attrs.clone(),
            name: String::new(),
        };
        let id = self.module.functions.push(Function {
            global: Global::new(symbol_name(name), name.span),
            conv: site.conv,
            ret,
            ret_attrs: site.ret_attrs.clone(),
            params: args.iter().zip(&site.arg_attrs).map(param).collect(),
            variadic: site.fixed_args.is_some(),
            attrs: Attributes::default(),
            is_definition: false,
            body: None,
        });
        self.symbols.insert(name.text, Symbol::Function(id));
        id
    }
}
