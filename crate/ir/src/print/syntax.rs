//! The spelling of types, names, strings and attributes.

use std::fmt::{self, Display, Write};

use crate::{AttrFlags, Attributes, Type, Types, sign_extend};

impl Types {
    /// A type as IR text spells it, with structs written out. One too large for that is cut short with `...`.
    pub fn display(&self, ty: Type) -> impl Display + '_ {
        TypeName(self, ty)
    }
}

struct TypeName<'a>(&'a Types, Type);

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_MEMBERS: u32 = 10_000;
        write_type(self.0, self.1, &mut { MOST_MEMBERS }, f)
    }
}

fn write_type(types: &Types, ty: Type, budget: &mut u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match ty {
        Type::Void => f.write_str("void"),
        Type::Int(bits) => write!(f, "i{bits}"),
        Type::Half => f.write_str("half"),
        Type::BFloat => f.write_str("bfloat"),
        Type::Float => f.write_str("float"),
        Type::Double => f.write_str("double"),
        Type::Fp128 => f.write_str("fp128"),
        Type::Token => f.write_str("token"),
        Type::Metadata => f.write_str("metadata"),
        Type::Ptr(0) => f.write_str("ptr"),
        Type::Ptr(space) => write!(f, "ptr addrspace({space})"),
        Type::Vector(element, len) => write!(f, "<{len} x {}>", types.display(element.ty())),
        Type::Array(id) => {
            write!(f, "[{} x ", types.arrays[id].len)?;
            write_type(types, types.arrays[id].element, budget, f)?;
            f.write_char(']')
        }
        Type::Struct(_) if types.is_named_barrier(ty) => f.write_str("target(\"amdgcn.named.barrier\", 0)"),
        Type::Struct(id) => {
            let def = &types.structs[id];
            f.write_str(if def.packed { "<{" } else { "{" })?;
            for (index, &field) in def.fields.iter().enumerate() {
                f.write_str(if index > 0 { ", " } else { " " })?;
                if *budget == 0 {
                    f.write_str("...")?;
                    break;
                }
                *budget -= 1;
                write_type(types, field, budget, f)?;
            }
            f.write_str(if def.packed { " }>" } else { " }" })
        }
    }
}

pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// A sigil and a name, in quotes if it needs them.
pub(super) struct Identifier<'a>(pub char, pub &'a str);

impl Display for Identifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Identifier(sigil, name) = *self;
        let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
        if is_plain { write!(f, "{sigil}{name}") } else { write!(f, "{sigil}{}", Quoted(name.as_bytes())) }
    }
}

/// Writes each attribute after a space. `ty` is the type of the value that they describe, if any.
pub(super) fn write_attributes(out: &mut String, types: &Types, attrs: &Attributes, ty: Option<Type>) -> fmt::Result {
    for (name, flag) in attrs.flags.iter_names() {
        match flag {
            AttrFlags::READNONE if ty.is_none() => *out += " memory(none)",
            AttrFlags::READONLY if ty.is_none() => *out += " memory(read)",
            AttrFlags::WRITEONLY if ty.is_none() => *out += " memory(write)",
            _ => write!(out, " {}", name.to_ascii_lowercase())?,
        }
    }
    let typed =
        [("byval", attrs.byval), ("byref", attrs.byref), ("sret", attrs.sret), ("elementtype", attrs.element_type)];
    for (name, ty) in typed.into_iter().filter_map(|(name, ty)| Some((name, ty?))) {
        write!(out, " {name}({})", types.display(ty))?;
    }
    if let Some(align) = attrs.align {
        write!(out, " align {}", align.bytes())?;
    }
    if let Some(align) = attrs.stack_align {
        write!(out, " alignstack({})", align.bytes())?;
    }
    if attrs.dereferenceable > 0 {
        write!(out, " dereferenceable({})", attrs.dereferenceable)?;
    }
    if attrs.nofpclass != 0 {
        write!(out, " nofpclass({})", attrs.nofpclass)?;
    }
    if let (Some(range), Some(bits)) = (attrs.range, ty.map(Type::element_bits)) {
        write!(out, " range(i{bits} {}, {})", sign_extend(range.start, bits), sign_extend(range.end, bits))?;
    }
    for (key, value) in attrs.strings() {
        write!(out, " {}={}", Quoted(key.as_bytes()), Quoted(value.as_bytes()))?;
    }
    Ok(())
}
