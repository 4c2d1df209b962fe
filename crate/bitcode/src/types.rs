//! The table of types. A pointer forgets what it points at, so no type refers to a later one.

use std::fmt;
use std::rc::Rc;

use gfxc_ir::limit;

use crate::stream::{Record, bytes_of};
use crate::{Fault, Result, entry, syntax};

pub type Type = Rc<TypeData>;

pub struct TypeData {
    pub text: String,
    pub shape: Shape,
    depth: u32,
}

pub enum Shape {
    Void,
    Int(u64),
    Float,
    Pointer(u64),
    Metadata,
    Array(Type),
    Vector(u64, Type),
    Struct { members: Vec<Type>, is_packed: bool },
    Function { ret: Type, params: Vec<Type>, is_variadic: bool },
    Other,
}

impl fmt::Display for TypeData {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl TypeData {
    pub fn lanes(&self) -> Option<u64> {
        if let Shape::Vector(lanes, _) = self.shape { Some(lanes) } else { None }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(self: &Rc<Self>) -> &Type {
        if let Shape::Vector(_, element) = &self.shape { element } else { self }
    }

    pub fn is_float(self: &Rc<Self>) -> bool {
        matches!(self.scalar().shape, Shape::Float)
    }

    pub fn member(&self, index: u64) -> Result<&Type> {
        match &self.shape {
            Shape::Array(element) | Shape::Vector(_, element) => Ok(element),
            Shape::Struct { members, .. } => entry(members, index, "a struct has no such member"),
            _ => Err(Fault::Damaged("a member is taken from a type that has none")),
        }
    }
}

fn simple(text: impl Into<String>, shape: Shape) -> Type {
    Rc::new(TypeData { text: text.into(), shape, depth: 0 })
}

fn compound(text: String, shape: Shape, parts: &[Type]) -> Result<Type> {
    let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
    if depth > limit::NESTING { Err(Fault::TooDeep) } else { Ok(Rc::new(TypeData { text, shape, depth })) }
}

pub fn int(bits: u64) -> Type {
    simple(format!("i{bits}"), Shape::Int(bits))
}

pub fn pointer(space: u64) -> Type {
    simple(format!("ptr{}", syntax::address_space(space)), Shape::Pointer(space))
}

/// `element` itself if there are no `lanes`.
pub fn vector(lanes: Option<u64>, element: &Type) -> Result<Type> {
    let Some(lanes) = lanes else { return Ok(element.clone()) };
    compound(format!("<{lanes} x {element}>"), Shape::Vector(lanes, element.clone()), std::slice::from_ref(element))
}

pub fn structure(members: Vec<Type>, is_packed: bool) -> Result<Type> {
    let text = braces(&list(&members), is_packed);
    compound(text, Shape::Struct { members: members.clone(), is_packed }, &members)
}

pub fn braces(inside: &str, is_packed: bool) -> String {
    let text = if inside.is_empty() { "{}".into() } else { format!("{{ {inside} }}") };
    if is_packed { format!("<{text}>") } else { text }
}

fn list(types: &[Type]) -> String {
    types.iter().map(|ty| ty.text.as_str()).collect::<Vec<_>>().join(", ")
}

#[derive(Default)]
pub struct Types {
    table: Vec<Type>,
    /// The name of each named struct, and what follows its `type`.
    pub named: Vec<(String, String)>,
    /// Bytes of text so far.
    size: usize,
}

mod code {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const METADATA: u64 = 16;
    pub const STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const POINTER: u64 = 25;
    pub const TARGET: u64 = 26;
}

const FLOATS: [(u64, &str); 7] =
    [(3, "float"), (4, "double"), (10, "half"), (13, "x86_fp80"), (14, "fp128"), (15, "ppc_fp128"), (23, "bfloat")];
const OTHERS: [(u64, &str); 4] = [(5, "label"), (17, "x86_mmx"), (22, "token"), (24, "x86_amx")];

impl Types {
    pub fn get(&self, id: u64) -> Result<&Type> {
        entry(&self.table, id, "a type is not in the table")
    }

    /// `suffix` goes after the name of each struct.
    pub fn read(records: &[Record], suffix: &str) -> Result<Types> {
        let (mut types, mut name, mut unnamed) = (Types::default(), Vec::new(), 0..);
        for record in records {
            let ty = match record.code {
                code::COUNT => continue,
                code::NAME => {
                    name = bytes_of(&record.operands);
                    continue;
                }
                code::TARGET => types.target_type(&std::mem::take(&mut name), record)?,
                code::OPAQUE | code::NAMED_STRUCT => {
                    name.extend(suffix.bytes());
                    let spelt = match &std::mem::take(&mut name)[..] {
                        name if name.len() > suffix.len() => format!("%{}", syntax::name(name)),
                        _ if suffix.is_empty() => format!("%{}", unnamed.next().unwrap_or(0)),
                        _ => format!("%struct.{}{suffix}", unnamed.next().unwrap_or(0)),
                    };
                    types.named_struct(spelt, record)?
                }
                _ => types.unnamed(record)?,
            };
            types.table.push(ty);
        }
        Ok(types)
    }

    /// Each is about to be spelt out, so its text is counted.
    fn parts(&mut self, ids: &[u64]) -> Result<Vec<Type>> {
        let mut part = |&id: &u64| {
            let ty = self.get(id)?.clone();
            self.size += ty.text.len();
            if self.size > limit::INPUT_SIZE { Err(Fault::TooLarge) } else { Ok(ty) }
        };
        ids.iter().map(&mut part).collect()
    }

    fn named_struct(&mut self, name: String, record: &Record) -> Result<Type> {
        let (members, is_packed) = (self.parts(record.from(1))?, record.at(0) != 0);
        let body = if record.code == code::OPAQUE { "opaque".into() } else { braces(&list(&members), is_packed) };
        self.named.push((name.clone(), body));
        compound(name, Shape::Struct { members: members.clone(), is_packed }, &members)
    }

    fn target_type(&mut self, name: &[u8], record: &Record) -> Result<Type> {
        let split = record.from(1).split_at_checked(record.at(0) as usize);
        let (types, numbers) = split.ok_or(Fault::Damaged("a target type lacks parameters"))?;
        let types: String = self.parts(types)?.iter().map(|ty| format!(", {ty}")).collect();
        let numbers: String = numbers.iter().map(|number| format!(", {number}")).collect();
        Ok(simple(format!("target({}{types}{numbers})", syntax::quoted(name)), Shape::Other))
    }

    fn unnamed(&mut self, record: &Record) -> Result<Type> {
        let keyword = |table: &[(u64, &'static str)]| table.iter().find(|row| row.0 == record.code).map(|row| row.1);
        let first = record.at(0);
        Ok(match record.code {
            code::VOID => simple("void", Shape::Void),
            code::METADATA => simple("metadata", Shape::Metadata),
            code::INTEGER if first > limit::INT_BITS.into() => {
                return Err(Fault::Unsupported(format!("an integer beyond the limit of {} bits", limit::INT_BITS)));
            }
            code::INTEGER => int(first),
            code::POINTER => pointer(first),
            code::TYPED_POINTER => pointer(record.at(1)),
            code::VECTOR if record.at(2) != 0 => return Err(Fault::Unsupported("a scalable vector".into())),
            code::VECTOR => vector(Some(first), &self.parts(&[record.at(1)])?[0])?,
            code::ARRAY => {
                let parts = self.parts(&[record.at(1)])?;
                compound(format!("[{first} x {}]", parts[0]), Shape::Array(parts[0].clone()), &parts)?
            }
            code::STRUCT => structure(self.parts(record.from(1))?, first != 0)?,
            code::FUNCTION => {
                let parts = self.parts(record.from(1))?;
                let (ret, params) = parts.split_first().ok_or(Fault::Damaged("a function type has no result"))?;
                let dots = [["", ""], ["...", ", ..."]][usize::from(first != 0)][usize::from(!params.is_empty())];
                let shape = Shape::Function { ret: ret.clone(), params: params.into(), is_variadic: first != 0 };
                compound(format!("{ret} ({}{dots})", list(params)), shape, &parts)?
            }
            code => match (keyword(&FLOATS), keyword(&OTHERS)) {
                (Some(float), _) => simple(float, Shape::Float),
                (_, Some(other)) => simple(other, Shape::Other),
                _ => return Err(Fault::Unsupported(format!("type code {code}"))),
            },
        })
    }
}
