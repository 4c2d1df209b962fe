//! Variables, aliases and the headers of functions.

use super::lexer::{Kind, Token, unescape_text};
use super::types::misplaced_barrier;
use super::{Reader, Result, error};
use crate::{Alias, FuncId, Function, Global, Linkage, Param, Span, Symbol, Variable, Visibility, limit, space};

/// A function's parameters, each with the token that names it, and whether it takes more.
pub(super) type Params<'a> = (Vec<(Param, Option<Token<'a>>)>, bool);

pub(super) fn symbol_name(token: Token) -> String {
    let is_numbered =
        token.span.end - token.span.start == token.text.len() as u32 + 1 && token.text.parse::<u32>().is_ok();
    if is_numbered || token.text.is_empty() {
        return format!("__unnamed_{}", token.text);
    }
    // A first byte of 1 asks for the name just as it is, which is all that AMDGPU ever does.
    let name = unescape_text(token.text);
    name.strip_prefix('\x01').map_or(name.clone(), String::from)
}

/// To have hidden arguments preloaded, llc adds them to a kernel's parameters. We turn them back into loads.
pub(super) fn is_hidden(param: &Param) -> bool {
    param.attrs.string("amdgpu-hidden-argument").is_some()
}

impl<'a> Reader<'a> {
    /// Linkage and the words around it. Tells whether a linkage that declares was given, and whether it is thread-local.
    fn global_prefix(&mut self, global: &mut Global) -> Result<(bool, bool)> {
        let (mut is_declaration, mut thread_local) = (false, false);
        loop {
            match self.word() {
                "dso_local" => global.dso_local = true,
                "unnamed_addr" => global.unnamed_addr = true,
                "thread_local" => thread_local = true,
                "dso_preemptable" | "local_unnamed_addr" | "dllimport" | "dllexport" => {}
                word => match (Linkage::from_name(word), Visibility::from_name(word)) {
                    (Some(linkage), _) => {
                        global.linkage = linkage;
                        is_declaration = matches!(linkage, Linkage::External | Linkage::ExternWeak);
                    }
                    (_, Some(visibility)) => global.visibility = visibility,
                    _ => return Ok((is_declaration, thread_local)),
                },
            }
            self.next();
            self.skip_parentheses()?;
        }
    }

    /// Takes one property that follows a function's parameters or a variable's initialiser, if one is there.
    fn global_property(&mut self, global: &mut Global) -> Result<bool> {
        if self.token.kind == Kind::Meta && !self.at_item() {
            self.attachment(&mut global.metadata)?;
        } else if self.eat_word("section") {
            global.section = Some(self.string()?);
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            global.comdat = Some(global.name.clone());
            if self.eat(b'(') {
                global.comdat = Some(unescape_text(self.take(Kind::Comdat, "a comdat such as `$name`")?.text));
                self.expect(b')')?;
            }
        } else if self.advance_if(matches!(self.word(), "partition" | "code_model" | "gc")) {
            self.string()?;
        } else {
            let word = self.word();
            return Ok(self.advance_if(word.starts_with("no_sanitize_") || word.starts_with("sanitize_")));
        }
        Ok(true)
    }

    pub(super) fn variable(&mut self) -> Result<()> {
        let name = self.next();
        let mut global = Global::new(symbol_name(name), name.span);
        self.expect(b'=')?;
        let (is_declaration, thread_local) = self.global_prefix(&mut global)?;
        global.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let is_constant = self.eat_word("constant");
        if !is_constant && !self.eat_word("global") {
            return Err(self.expected("`global`, `constant` or `alias`"));
        }
        let ty_start = self.token.span;
        let ty = self.sized_type()?;
        let (barriers, size) = (self.module.types.named_barriers(ty), self.module.types.alloc_size(ty));
        if barriers > 0 && (global.address_space != space::LOCAL || size != 16 * barriers) {
            return Err(misplaced_barrier(self.span_from(ty_start)));
        }
        let init = match global.name.as_str() {
            _ if is_declaration => None,
            "llvm.used" | "llvm.compiler.used" => Some(self.symbol_list(ty)?),
            _ => Some(self.initializer(ty)?),
        };
        while self.eat(b',') {
            if !self.global_property(&mut global)? {
                return Err(self.expected("`align`, `section`, `comdat` or metadata"));
            }
        }
        self.attributes()?;
        self.module.variables.push(Variable { global, ty, is_constant, externally_initialized, thread_local, init });
        Ok(())
    }

    pub(super) fn alias(&mut self) -> Result<()> {
        let name = self.next();
        let mut global = Global::new(symbol_name(name), name.span);
        self.expect(b'=')?;
        self.global_prefix(&mut global)?;
        if self.word() == "ifunc" {
            return Err(error(self.token.span, "AMD GPUs have no loader that could resolve an `ifunc`"));
        }
        self.expect_word("alias")?;
        self.type_or_signature()?;
        self.expect(b',')?;
        let start = self.token.span;
        let (ty, address) = self.aliasee()?;
        let (Some(space), Some(target)) = (ty.address_space(), address.symbol) else {
            return Err(error(self.span_from(start), "an alias must point into a function or variable"));
        };
        global.address_space = space;
        while self.eat(b',') && self.global_property(&mut global)? {}
        self.module.aliases.push(Alias { global, target, offset: address.bits as i64 });
        Ok(())
    }

    /// Makes each alias point straight at a function or variable.
    pub(super) fn follow_aliases(&mut self) -> Result<()> {
        let aliases = &mut self.module.aliases;
        for id in aliases.keys() {
            let mut steps = 0;
            while let Symbol::Alias(next) = aliases[id].target {
                steps += 1;
                if steps > limit::NESTING {
                    return Err(error(aliases[id].global.span, "this alias never leads to a function or variable"));
                }
                aliases[id].offset = aliases[id].offset.wrapping_add(aliases[next].offset);
                aliases[id].target = aliases[next].target;
            }
        }
        Ok(())
    }

    pub(super) fn function_header(&mut self) -> Result<()> {
        let is_definition = self.next().text == "define";
        let mut global = Global::new(String::new(), Span::NONE);
        while self.token.kind == Kind::Meta {
            self.attachment(&mut global.metadata)?;
        }
        self.global_prefix(&mut global)?;
        let conv = self.calling_convention()?;
        let ret_attrs = self.attributes()?;
        let ret_start = self.token.span;
        let ret = self.ty()?;
        self.check_value_size(ret, ret_start)?;
        let name = self.take(Kind::Global, "the function's name, such as `@main`")?;
        if name.text.starts_with("llvm.") {
            return Err(error(name.span, "names that start with `llvm.` are kept for intrinsics, which have no body"));
        }
        (global.name, global.span) = (symbol_name(name), name.span);
        let params_start = self.token.span.start;
        let (params, variadic) = self.params()?;
        self.global_prefix(&mut global)?;
        global.address_space = self.address_space()?.unwrap_or(0);
        let mut attrs = self.attributes()?;
        loop {
            if self.eat_word("personality") {
                // No exception is ever thrown on a GPU.
                self.aliasee()?;
            } else if matches!(self.word(), "prefix" | "prologue") {
                return Err(error(self.token.span, format!("`{}` data is not supported", self.word())));
            } else if !self.global_property(&mut global)? {
                break;
            }
            self.attributes_into(&mut attrs)?;
        }
        global.align = global.align.or(attrs.align.take());
        let params = params.into_iter().map(|(param, _)| param).filter(|param| !is_hidden(param)).collect();
        let function = Function { global, conv, ret, ret_attrs, params, variadic, attrs, is_definition, body: None };
        let id = self.module.functions.push(function);
        if is_definition { self.note_body(id, params_start) } else { Ok(()) }
    }

    fn note_body(&mut self, id: FuncId, params_start: u32) -> Result<()> {
        let body_start = self.token.span.start;
        if !self.at(b'{') {
            return Err(self.expected("an attribute or `{`"));
        }
        self.definitions.push((id, params_start, body_start));
        // The body's own reader explains a missing brace; the scan went on at the next `define`, as we do.
        self.seek(self.text.len() as u32);
        Ok(())
    }

    pub(super) fn params(&mut self) -> Result<Params<'a>> {
        self.expect(b'(')?;
        let mut params = Vec::new();
        while self.list_item(b')', params.is_empty())? {
            if self.eat_word("...") {
                self.expect(b')')?;
                return Ok((params, true));
            }
            let ty = self.value_type()?;
            let attrs = self.attributes()?;
            let token = (self.token.kind == Kind::Local).then(|| self.next());
            let name = token.filter(|token| token.text.parse::<u32>().is_err()).map(|token| unescape_text(token.text));
            params.push((Param { ty, attrs, name: name.unwrap_or_default() }, token));
        }
        Ok((params, false))
    }
}
