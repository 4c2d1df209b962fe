//! Types. A typed pointer is read as an opaque one.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, unescape_text};
use super::{Reader, Result, error, error_with_help, too_deep};
use crate::{Span, Type, limit};

#[derive(Default)]
pub(super) struct NamedTypes<'a> {
    by_name: FxHashMap<&'a str, Named>,
    /// Inside the definition of a named type.
    defining: bool,
    /// Only finding out whether a type is a pointer, so names are not looked up.
    skimming: bool,
}

#[derive(Clone, Copy)]
enum Named {
    Unread(u32),
    Reading,
    Read(Type),
}

impl<'a> NamedTypes<'a> {
    /// Gives the start of an earlier definition of this name.
    pub fn declare(&mut self, name: &'a str, start: u32) -> Option<u32> {
        let Named::Unread(earlier) = self.by_name.insert(name, Named::Unread(start))? else { return None };
        Some(earlier)
    }
}

/// The parameters in `void (i32, ...)`.
pub(super) struct ParamTypes {
    pub fixed: Vec<Type>,
    pub variadic: bool,
}

pub(super) fn misplaced_barrier(span: Span) -> Box<crate::Diagnostic> {
    let help = "give it an `addrspace(3)` variable that holds nothing else, and pass a pointer to that";
    error_with_help(span, "a named barrier cannot stand here".into(), help)
}

impl Reader<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let start = self.token.span;
        self.descend_into_type()?;
        let base = self.base_type()?;
        if !self.at_pointer_suffix() && !self.at(b'(') {
            self.type_depth -= 1;
            return Ok(base);
        }
        match self.type_suffixes(base)? {
            (ty, None) => Ok(ty),
            _ => Err(error(self.span_from(start), "a function type cannot stand here; use `ptr`")),
        }
    }

    /// This only guards the stack, as a level takes two steps if it has a name. Levels are counted once they are read.
    fn descend_into_type(&mut self) -> Result<()> {
        self.type_depth += 1;
        if self.type_depth > 2 * (limit::NESTING + 2) { Err(too_deep(self.token.span)) } else { Ok(()) }
    }

    pub(super) fn sized_type(&mut self) -> Result<Type> {
        let start = self.token.span;
        let ty = self.ty()?;
        if ty.is_sized() { Ok(ty) } else { Err(error(start, format!("`{}` has no size", self.type_name(ty)))) }
    }

    /// A type that an instruction can give or take.
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let start = self.token.span;
        let ty = self.ty()?;
        if ty == Type::Void {
            return Err(error(start, "no value has the type `void`"));
        }
        self.check_value_size(ty, start)
    }

    pub(super) fn check_value_size(&self, ty: Type, start: Span) -> Result<Type> {
        let types = &self.module.types;
        if ty.is_aggregate() && types.named_barriers(ty) > 0 {
            return Err(misplaced_barrier(self.span_from(start)));
        }
        if ty.is_aggregate() && (types.node_count(ty) - 1).max(types.store_size(ty).div_ceil(16)) > limit::VALUE_MEMBERS
        {
            let message = format!(
                "this type is beyond the limit of {} members and {} KiB for a value",
                limit::VALUE_MEMBERS,
                limit::VALUE_MEMBERS / 64
            );
            return Err(error_with_help(
                self.span_from(start),
                message,
                "keep it in memory, and copy it with llvm.memcpy",
            ));
        }
        Ok(ty)
    }

    /// A type, or the result and parameters of a function type.
    pub(super) fn type_or_signature(&mut self) -> Result<(Type, Option<ParamTypes>)> {
        self.descend_into_type()?;
        let base = self.base_type()?;
        self.type_suffixes(base)
    }

    /// Ends the level of recursion that the type began.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<(Type, Option<ParamTypes>)> {
        let mut params = None;
        loop {
            if self.eat(b'*') {
                (ty, params) = (Type::Ptr(0), None);
            } else if self.at_pointer_suffix() {
                (ty, params) = (Type::Ptr(self.address_space()?.unwrap_or(0)), None);
                self.expect(b'*')?;
            } else if params.is_none() && self.eat(b'(') {
                params = Some(self.param_types()?);
            } else {
                self.type_depth -= 1;
                return Ok((ty, params));
            }
        }
    }

    fn at_pointer_suffix(&self) -> bool {
        self.at(b'*') || self.word() == "addrspace"
    }

    fn param_types(&mut self) -> Result<ParamTypes> {
        let mut params = ParamTypes { fixed: Vec::new(), variadic: false };
        while self.list_item(b')', params.fixed.is_empty() && !params.variadic)? {
            if self.eat_word("...") {
                params.variadic = true;
            } else {
                params.fixed.push(self.ty()?);
            }
        }
        Ok(params)
    }

    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect(b'(')?;
        let span = self.token.span;
        let space = match (self.token.kind, self.token.text) {
            (Kind::String, name @ ("A" | "G" | "P")) => {
                self.next();
                [("A", 5), ("G", 1)].iter().find(|(letter, _)| *letter == name).map_or(0, |&(_, space)| space)
            }
            _ => self.unsigned()?,
        };
        if space >= 1 << 24 {
            return Err(error(span, "an address space must be below 16777216"));
        }
        self.expect(b')')?;
        Ok(Some(space as u32))
    }

    #[inline]
    fn base_type(&mut self) -> Result<Type> {
        let ty = match self.word() {
            "i32" => Type::I32,
            "i64" => Type::I64,
            "float" => Type::Float,
            _ => return self.less_common_type(),
        };
        self.next();
        Ok(ty)
    }

    fn less_common_type(&mut self) -> Result<Type> {
        let start = self.token.span.start;
        let text = &self.text.as_bytes()[start as usize..];
        if !self.at(b'<') && self.word() != "ptr" {
            return self.spelt_type();
        }
        if let Some((ty, length)) = self.spellings.at_start_of(text) {
            self.seek(start + length);
            return Ok(ty);
        }
        let ty = self.spelt_type()?;
        self.spellings.note(&text[..(self.last_end - start) as usize], ty);
        Ok(ty)
    }

    fn spelt_type(&mut self) -> Result<Type> {
        let token = self.token;
        let ty = match token.kind {
            Kind::Word => return self.word_type(),
            Kind::Local => return self.named_type(),
            Kind::Punct(b'{') => self.struct_type(false)?,
            Kind::Punct(b'[') => {
                self.next();
                let len = self.unsigned()?;
                self.expect_word("x")?;
                let element = self.member_type()?;
                self.expect(b']')?;
                self.module.types.intern_array(element, len)
            }
            Kind::Punct(b'<') => {
                self.next();
                let ty = if self.at(b'{') { self.struct_type(true)? } else { self.vector_type()? };
                self.expect(b'>')?;
                ty
            }
            _ => return Err(self.expected("a type")),
        };
        if self.module.types.depth(ty) > limit::NESTING {
            return Err(too_deep(token.span));
        }
        if self.module.types.alloc_size(ty) > limit::TYPE_SIZE {
            return Err(error(self.span_from(token.span), "this type is larger than the limit of 2^48 bytes"));
        }
        Ok(ty)
    }

    fn word_type(&mut self) -> Result<Type> {
        let token = self.token;
        let ty = match token.text {
            "ptr" => {
                self.next();
                return Ok(Type::Ptr(self.address_space()?.unwrap_or(0)));
            }
            "void" => Type::Void,
            "half" => Type::Half,
            "bfloat" => Type::BFloat,
            "double" => Type::Double,
            "fp128" => Type::Fp128,
            "token" => Type::Token,
            "metadata" => Type::Metadata,
            "target" => return self.target_type(),
            "x86_fp80" | "ppc_fp128" | "x86_amx" | "x86_mmx" => {
                return Err(error(token.span, format!("AMD GPUs have no `{}` type", token.text)));
            }
            // LLVM ends an integer type at its last digit.
            text if text.starts_with('i') && text.ends_with("addrspace") => {
                self.token.text = text.trim_end_matches("addrspace");
                self.token.span.end -= (text.len() - self.token.text.len()) as u32;
                return self.word_type();
            }
            // `bN`, the byte type, holds the same bits as `iN`.
            text => match text.strip_prefix(['i', 'b']).map(str::parse::<u64>) {
                Some(Ok(bits)) if (1..=limit::INT_BITS.into()).contains(&bits) => Type::Int(bits as u32),
                Some(Ok(_)) => {
                    return Err(error(token.span, format!("integers are limited to 1 to {} bits", limit::INT_BITS)));
                }
                _ => return Err(self.expected("a type")),
            },
        };
        self.next();
        Ok(ty)
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.next().span;
        self.expect(b'(')?;
        if self.string()? != "amdgcn.named.barrier" {
            return Err(error(self.span_from(start), "the only target extension type here is `amdgcn.named.barrier`"));
        }
        self.expect(b',')?;
        self.unsigned()?;
        self.expect(b')')?;
        Ok(self.module.types.intern_named_barrier())
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.token.span;
        if self.word() == "vscale" {
            return Err(error(start, "AMD GPUs have no scalable vectors"));
        }
        let len = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        let Some(scalar) = element.scalar().filter(|_| !element.is_vector()) else {
            return Err(error(self.span_from(start), "a vector holds integers, floats or pointers"));
        };
        if len == 0 || len > limit::VECTOR_LANES.min(limit::VECTOR_BITS / scalar.bits()).into() {
            let (lanes, bits) = (limit::VECTOR_LANES, limit::VECTOR_BITS);
            return Err(error(start, format!("vectors are limited to 1 to {lanes} elements and {bits} bits")));
        }
        Ok(Type::Vector(scalar, len as u32))
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        self.expect(b'{')?;
        let mut fields = Vec::new();
        while self.list_item(b'}', fields.is_empty())? {
            fields.push(self.member_type()?);
        }
        Ok(self.module.types.intern_struct(fields, packed))
    }

    /// A named type may mention itself behind a typed pointer, so there we first see whether a member is one.
    fn member_type(&mut self) -> Result<Type> {
        if self.named_types.defining && !self.named_types.skimming {
            let start = self.token.span.start;
            self.named_types.skimming = true;
            let skimmed = self.sized_type();
            self.named_types.skimming = false;
            if !matches!(skimmed, Ok(ty) if !ty.is_ptr()) {
                return skimmed;
            }
            self.seek(start);
        }
        self.sized_type()
    }

    fn named_type(&mut self) -> Result<Type> {
        let name = self.next();
        if self.named_types.skimming || self.at_pointer_suffix() {
            return Ok(Type::I8);
        }
        let start = match self.named_types.by_name.get(name.text) {
            Some(&Named::Read(ty)) => return Ok(ty),
            Some(&Named::Unread(start)) => start,
            Some(Named::Reading) => return Err(error(name.span, format!("the type `%{}` contains itself", name.text))),
            None => {
                let help =
                    format!("add its definition, `%{} = type {{ ... }}`; a value needs its type before it", name.text);
                return Err(error_with_help(name.span, format!("there is no type `%{}`", name.text), &help));
            }
        };
        self.named_types.by_name.insert(name.text, Named::Reading);
        let was_defining = std::mem::replace(&mut self.named_types.defining, true);
        self.seek(start);
        let result = self.type_definition();
        self.named_types.defining = was_defining;
        self.named_types.by_name.insert(name.text, result.as_ref().map_or(Named::Unread(start), |&ty| Named::Read(ty)));
        if let Ok(Type::Struct(id)) = result {
            self.module.types.structs[id].name.get_or_insert_with(|| unescape_text(name.text));
        }
        self.seek(name.span.end);
        result
    }

    fn type_definition(&mut self) -> Result<Type> {
        self.expect_word("type")?;
        if self.eat_word("opaque") { Ok(self.module.types.intern_struct(Vec::new(), false)) } else { self.ty() }
    }
}
