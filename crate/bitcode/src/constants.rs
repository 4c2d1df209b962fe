//! Constants. They stay records until they are printed, as one may refer to a later one.

use gfxc_ir::limit;

use crate::instruction::{binary_opcode, cast_opcode, gep_flags, predicate};
use crate::print::Printer;
use crate::stream::{Record, bytes_of};
use crate::types::{self, Shape, Type, Types};
use crate::{Fault, Result, syntax};

pub struct Value {
    pub ty: Type,
    /// `None` for a global.
    pub constant: Option<Record>,
}

mod code {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const PLAIN_GEP: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const INBOUNDS_GEP: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const GEP_WITH_INDEX_RANGE: u64 = 24;
    pub const NEGATE: u64 = 25;
    pub const POISON: u64 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub const UNTYPED_ASSEMBLY: u64 = 28;
    pub const NO_CFI: u64 = 29;
    pub const ASSEMBLY: u64 = 30;
    pub const GEP_WITH_RANGE: u64 = 31;
    pub const GEP: u64 = 32;
}

pub fn read(records: &[Record], types: &Types, values: &mut Vec<Value>) -> Result<()> {
    let mut ty = types::int(32);
    for record in records {
        match record.code {
            code::SET_TYPE => ty = types.get(record.at(0))?.clone(),
            _ => values.push(Value { ty: ty.clone(), constant: Some(record.clone()) }),
        }
    }
    Ok(())
}

impl Printer<'_> {
    /// A global or constant, without its type.
    pub(crate) fn constant(&self, id: u64, depth: u32) -> Result<String> {
        let Value { ty, constant } = self.value(id)?;
        let Some(record) = constant else { return self.global_name(id as usize) };
        if depth > limit::NESTING {
            return Err(Fault::TooDeep);
        }
        let scalar = |text: String| if ty.lanes().is_some() { format!("splat ({} {text})", ty.scalar()) } else { text };
        let leaf = match (record.code, &ty.scalar().shape) {
            (code::NULL, _) => zero(ty),
            (code::UNDEF, _) => "undef".into(),
            (code::POISON, _) => "poison".into(),
            (code::INTEGER | code::WIDE_INTEGER, &Shape::Int(bits)) => scalar(syntax::integer(&record.operands, bits)),
            (code::FLOAT, _) => scalar(syntax::float(&ty.scalar().text, record.at(0), record.at(1))),
            (code::STRING, _) => format!("c{}", syntax::quoted(&bytes_of(&record.operands))),
            (code::C_STRING, _) => format!("c{}", syntax::quoted(&[bytes_of(&record.operands), vec![0]].concat())),
            (code::DATA, _) => data(ty, &record.operands)?,
            (code::ASSEMBLY, _) => assembly(record.from(1))?,
            (code::UNTYPED_ASSEMBLY, _) => assembly(&record.operands)?,
            (code::AGGREGATE, _) => return Ok(bracketed(ty, &self.constants(&record.operands, depth)?)),
            _ => return self.expression(ty, record, depth),
        };
        self.counted(leaf)
    }

    pub(crate) fn typed_constant(&self, id: u64, depth: u32) -> Result<String> {
        Ok(format!("{} {}", self.counted(&self.value(id)?.ty.text)?, self.constant(id, depth)?))
    }

    fn constants(&self, ids: &[u64], depth: u32) -> Result<String> {
        Ok(ids.iter().map(|&id| self.typed_constant(id, depth + 1)).collect::<Result<Vec<_>>>()?.join(", "))
    }

    fn expression(&self, ty: &Type, record: &Record, depth: u32) -> Result<String> {
        // The opcode, and where the record has the operands.
        let (opcode, places): (String, &[usize]) = match record.code {
            code::BINARY => (binary_opcode(record.at(0), ty, record.at(3))?, &[1, 2]),
            code::NEGATE => ("fneg".into(), &[1]),
            code::SELECT => ("select".into(), &[0, 1, 2]),
            code::EXTRACT_ELEMENT => ("extractelement".into(), &[1, 3]),
            code::INSERT_ELEMENT => ("insertelement".into(), &[0, 1, 3]),
            code::SHUFFLE => ("shufflevector".into(), &[0, 1, 2]),
            code::RESIZING_SHUFFLE => ("shufflevector".into(), &[1, 2, 3]),
            code::COMPARE => (predicate(record.at(3), 0)?, &[1, 2]),
            code::CAST => {
                let (opcode, from) = (cast_opcode(record.at(0), 0)?, &self.value(record.at(2))?.ty);
                // With typed pointers, this was a change of what is pointed at.
                if from.text == ty.text {
                    return self.constant(record.at(2), depth + 1);
                }
                return Ok(format!(
                    "{opcode} ({} to {})",
                    self.constants(&[record.at(2)], depth)?,
                    self.counted(&ty.text)?
                ));
            }
            code::DSO_LOCAL_EQUIVALENT => {
                return Ok(format!("dso_local_equivalent {}", self.constant(record.at(1), depth + 1)?));
            }
            code::NO_CFI => return Ok(format!("no_cfi {}", self.constant(record.at(1), depth + 1)?)),
            code::BLOCK_ADDRESS => return Err(Fault::Unsupported("a `blockaddress`".into())),
            _ => return self.address(record, depth),
        };
        let ids: Vec<u64> = places.iter().map(|&place| record.at(place)).collect();
        Ok(format!("{opcode} ({})", self.constants(&ids, depth)?))
    }

    /// `inrange` is left out, as it only lets a table be split.
    fn address(&self, record: &Record, depth: u32) -> Result<String> {
        let (flags, first) = match record.code {
            code::PLAIN_GEP => (0, 1),
            code::INBOUNDS_GEP => (1, 1),
            code::GEP_WITH_INDEX_RANGE => (record.at(1) & 1, 2),
            code::GEP => (record.at(1), 2),
            code::GEP_WITH_RANGE if record.at(2) <= 64 => (record.at(1), 5),
            code => return Err(Fault::Unsupported(format!("constant code {code}"))),
        };
        let ids: Vec<u64> = record.from(first).chunks_exact(2).map(|pair| pair[1]).collect();
        Ok(format!("getelementptr{} ({}, {})", gep_flags(flags), self.ty(record.at(0))?, self.constants(&ids, depth)?))
    }
}

fn zero(ty: &Type) -> String {
    match ty.shape {
        Shape::Int(bits) => syntax::integer(&[], bits.min(64)),
        Shape::Float => syntax::float(&ty.text, 0, 0),
        Shape::Pointer(_) => "null".into(),
        _ if ty.text == "token" => "none".into(),
        _ => "zeroinitializer".into(),
    }
}

fn bracketed(ty: &Type, members: &str) -> String {
    match ty.shape {
        Shape::Struct { is_packed, .. } => types::braces(members, is_packed),
        Shape::Vector(..) => format!("<{members}>"),
        _ => format!("[{members}]"),
    }
}

/// An array or vector of plain numbers.
fn data(ty: &Type, numbers: &[u64]) -> Result<String> {
    let element = ty.member(0)?;
    let spell = |&number: &u64| match element.shape {
        Shape::Int(bits @ 1..=64) => Ok(format!("{element} {}", (number << (64 - bits)) as i64 >> (64 - bits))),
        Shape::Float => Ok(format!("{element} {}", syntax::float(&element.text, number, 0))),
        _ => Err(Fault::Damaged("a list of numbers has another type")),
    };
    Ok(bracketed(ty, &numbers.iter().map(spell).collect::<Result<Vec<_>>>()?.join(", ")))
}

/// `[flags, length, text..., length, constraints...]`
fn assembly(operands: &[u64]) -> Result<String> {
    let string = |operands: &[u64]| {
        let (&length, rest) = operands.split_first()?;
        Some((syntax::quoted(&bytes_of(rest.get(..length as usize)?)), length as usize + 1))
    };
    let read = || {
        let (&flags, rest) = operands.split_first()?;
        let (text, taken) = string(rest)?;
        let flags = syntax::flags(flags, &["sideeffect", "alignstack", "inteldialect", "unwind"]);
        Some(format!("asm{flags} {text}, {}", string(&rest[taken..])?.0))
    };
    read().ok_or(Fault::Damaged("inline assembly is cut short"))
}
