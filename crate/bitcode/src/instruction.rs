//! One instruction's record as text.

use crate::print::Printer;
use crate::stream::{Record, signed};
use crate::syntax::{self, alignment, flag, flags};
use crate::types::{self, Type};
use crate::{Fault, Result, entry, word};

pub(crate) mod code {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const LANDING_PAD: u64 = 47;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const CMPXCHG: u64 = 46;
    pub const OPERAND_BUNDLE: u64 = 55;
    pub const NEGATE: u64 = 56;
    pub const CALLBR: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_RMW: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const FIRST_DEBUG_RECORD: u64 = 61;
    pub const LAST_DEBUG_RECORD: u64 = 66;

    pub fn is_instruction(code: u64) -> bool {
        let is_note = matches!(code, SAME_LOCATION | LOCATION | FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD);
        !is_note && !matches!(code, BLOCK_COUNT | OPERAND_BUNDLE | BLOCK_ADDRESS_USERS)
    }

    pub fn is_terminator(code: u64) -> bool {
        matches!(code, RETURN | BRANCH | SWITCH | UNREACHABLE | INVOKE | CALLBR | RESUME)
    }
}

/// Instructions that gfxc does not compile, by their codes.
const FOREIGN: [(u64, &str); 1] = [(31, "indirectbr")];
const RMW_OPERATIONS: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap \
    usub_cond usub_sat fmaximum fminimum";

pub(crate) fn float_flags(bits: u64) -> String {
    if bits & 1 == 1 || bits == 0xfe {
        return " fast".into();
    }
    flag(bits & 0x80 != 0, "reassoc") + &flags(bits >> 1, &["nnan", "ninf", "nsz", "arcp", "contract", "afn"])
}

pub fn gep_flags(bits: u64) -> String {
    // `inbounds` implies `nusw`.
    flags(if bits & 1 == 1 { bits & !2 } else { bits }, &["inbounds", "nusw", "nuw"])
}

pub fn binary_opcode(number: u64, ty: &Type, bits: u64) -> Result<String> {
    if ty.is_float() {
        return Ok(word("fadd fsub fmul fdiv fdiv frem frem", number, "operation")?.to_owned() + &float_flags(bits));
    }
    let opcode = word("add sub mul udiv sdiv urem srem shl lshr ashr and or xor", number, "operation")?;
    let words: &[&str] = match opcode {
        "add" | "sub" | "mul" | "shl" => &["nuw", "nsw"],
        "or" => &["disjoint"],
        _ => &["exact"],
    };
    Ok(opcode.to_owned() + &flags(bits, words))
}

pub fn cast_opcode(number: u64, bits: u64) -> Result<String> {
    const CASTS: &str =
        "trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast ptrtoaddr";
    let opcode = word(CASTS, number, "cast")?;
    let words = match opcode {
        "trunc" => flags(bits, &["nuw", "nsw"]),
        "zext" | "uitofp" => flags(bits, &["nneg"]),
        _ => float_flags(bits),
    };
    Ok(opcode.to_owned() + &words)
}

/// With its opcode and flags.
pub fn predicate(number: u64, bits: u64) -> Result<String> {
    const FLOAT: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    const INTEGER: &str = "eq ne ugt uge ult ule sgt sge slt sle";
    Ok(match number.checked_sub(32) {
        Some(number) => format!("icmp{} {}", flags(bits, &["samesign"]), word(INTEGER, number, "predicate")?),
        None => format!("fcmp{} {}", float_flags(bits), word(FLOAT, number, "predicate")?),
    })
}

/// An instruction's text, and the type of its result if it has one.
pub(crate) type Printed = (String, Option<Type>);

/// Takes the operands of a record in turn.
pub struct Operands<'p> {
    pub(crate) printer: &'p Printer<'p>,
    pub(crate) code: u64,
    pub(crate) rest: &'p [u64],
}

impl<'p> Operands<'p> {
    pub(crate) fn new(printer: &'p Printer<'p>, record: &'p Record) -> Operands<'p> {
        Operands { printer, code: record.code, rest: &record.operands }
    }

    pub(crate) fn number(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or(Fault::Damaged("an instruction lacks an operand"))
    }

    /// Flags come last, and only if there are any.
    fn optional(&mut self) -> u64 {
        self.number().unwrap_or(0)
    }

    pub(crate) fn ty(&mut self) -> Result<&'p Type> {
        self.printer.ty(self.number()?)
    }

    pub(crate) fn label(&mut self) -> Result<String> {
        Ok(format!("label {}", self.printer.label(self.number()?)?))
    }

    /// An operand counts back from the next result, in 32 bits.
    pub(crate) fn id(&mut self) -> Result<u64> {
        Ok(self.printer.next_id().wrapping_sub(self.number()?) & u64::from(u32::MAX))
    }

    /// One whose type follows from the others.
    pub(crate) fn value(&mut self) -> Result<String> {
        self.printer.operand(self.id()?)
    }

    /// A value and its type, which the record holds only if the value is defined later.
    pub(crate) fn value_and_type(&mut self) -> Result<(String, &'p Type)> {
        let id = self.id()?;
        let ty = if id < self.printer.next_id() { self.printer.type_of(id)? } else { self.ty()? };
        self.printer.counted(&ty.text)?;
        Ok((self.printer.operand(id)?, ty))
    }

    /// The same, with the type before the value.
    pub(crate) fn typed(&mut self) -> Result<(String, &'p Type)> {
        let (value, ty) = self.value_and_type()?;
        Ok((format!("{ty} {value}"), ty))
    }

    /// `bundles` go with a call.
    pub fn instruction(&mut self, bundles: &[String]) -> Result<Printed> {
        let (text, ty) = match self.code {
            code::CALL => return self.call(bundles),
            code::CALLBR => return self.callbr(bundles),
            code::INVOKE => return self.invoke(bundles),
            code::LANDING_PAD => self.landing_pad()?,
            code::RETURN | code::BRANCH | code::SWITCH | code::UNREACHABLE | code::RESUME => {
                return Ok((self.terminator()?, None));
            }
            code::STORE | code::ATOMIC_STORE => return Ok((self.store()?, None)),
            code::FENCE => return Ok((format!("fence{}", self.ordering_and_scope()?), None)),
            code::LOAD | code::ATOMIC_LOAD => self.load()?,
            code::ATOMIC_RMW => self.atomic_rmw()?,
            code::CMPXCHG => self.compare_exchange()?,
            code::ALLOCA => self.alloca()?,
            code::GEP => self.address()?,
            code::PHI => self.phi()?,
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => self.on_vector()?,
            code::EXTRACT_VALUE | code::INSERT_VALUE => self.on_aggregate()?,
            code::VA_ARG => {
                let (list_ty, list, ty) = (self.ty()?, self.value()?, self.ty()?);
                (format!("va_arg {list_ty} {list}, {ty}"), ty.clone())
            }
            code::BINARY | code::COMPARE | code::SELECT | code::CAST | code::NEGATE | code::FREEZE => {
                self.arithmetic()?
            }
            code => {
                let known = FOREIGN.iter().find(|row| row.0 == code).map(|row| format!("the instruction `{}`", row.1));
                return Err(Fault::Unsupported(known.unwrap_or(format!("instruction code {code}"))));
            }
        };
        Ok((text, Some(ty)))
    }

    fn arithmetic(&mut self) -> Result<(String, Type)> {
        let (first, ty) = self.typed()?;
        let text = match self.code {
            code::BINARY => {
                let second = self.value()?;
                format!("{} {first}, {second}", binary_opcode(self.number()?, ty, self.optional())?)
            }
            code::COMPARE => {
                let (second, opcode) = (self.value()?, predicate(self.number()?, self.optional())?);
                return Ok((format!("{opcode} {first}, {second}"), types::vector(ty.lanes(), &types::int(1))?));
            }
            code::CAST => {
                let (to, opcode) = (self.ty()?, cast_opcode(self.number()?, self.optional())?);
                return Ok((format!("{opcode} {first} to {to}"), to.clone()));
            }
            code::SELECT => {
                let (second, (condition, _)) = (self.value()?, self.typed()?);
                format!("select{} {condition}, {first}, {ty} {second}", float_flags(self.optional()))
            }
            code::NEGATE => {
                format!("{}{} {first}", word("fneg", self.number()?, "operation")?, float_flags(self.optional()))
            }
            _ => format!("freeze {first}"),
        };
        Ok((text, ty.clone()))
    }

    fn on_vector(&mut self) -> Result<(String, Type)> {
        let (vector, ty) = self.typed()?;
        let element = ty.scalar();
        if self.code == code::EXTRACT_ELEMENT {
            return Ok((format!("extractelement {vector}, {}", self.typed()?.0), element.clone()));
        }
        let (second, (third, third_ty)) = (self.value()?, self.typed()?);
        Ok(match self.code {
            code::INSERT_ELEMENT => (format!("insertelement {vector}, {element} {second}, {third}"), ty.clone()),
            _ => (format!("shufflevector {vector}, {ty} {second}, {third}"), types::vector(third_ty.lanes(), element)?),
        })
    }

    fn on_aggregate(&mut self) -> Result<(String, Type)> {
        let (aggregate, ty) = self.typed()?;
        let inserted = (self.code == code::INSERT_VALUE).then(|| self.typed()).transpose()?;
        let path: String = self.rest.iter().map(|index| format!(", {index}")).collect();
        Ok(match inserted {
            Some((member, _)) => (format!("insertvalue {aggregate}, {member}{path}"), ty.clone()),
            None => {
                let member = self.rest.iter().try_fold(ty, |ty, &index| ty.member(index))?;
                (format!("extractvalue {aggregate}{path}"), member.clone())
            }
        })
    }

    fn phi(&mut self) -> Result<(String, Type)> {
        let (ty, printer) = (self.ty()?, self.printer);
        let pairs = self.rest.chunks_exact(2);
        let flags = pairs.remainder().first().map_or(String::new(), |&bits| float_flags(bits));
        let incoming = pairs.map(|pair| {
            let id = printer.next_id().wrapping_sub(signed(pair[0]) as u64);
            Ok(format!("[ {}, {} ]", printer.operand(id)?, printer.label(pair[1])?))
        });
        Ok((format!("phi{flags} {ty} {}", incoming.collect::<Result<Vec<_>>>()?.join(", ")), ty.clone()))
    }

    fn terminator(&mut self) -> Result<String> {
        Ok(match (self.code, self.rest.len()) {
            (code::RETURN, 0) => "ret void".into(),
            (code::RETURN, _) => format!("ret {}", self.typed()?.0),
            (code::RESUME, _) => format!("resume {}", self.typed()?.0),
            (code::BRANCH, 1) => format!("br {}", self.label()?),
            (code::BRANCH, _) => {
                let (taken, other) = (self.label()?, self.label()?);
                format!("br i1 {}, {taken}, {other}", self.value()?)
            }
            (code::SWITCH, _) => {
                let mut text = format!("switch {} {}, {} [\n", self.ty()?, self.value()?, self.label()?);
                while !self.rest.is_empty() {
                    text += &format!("    {}, {}\n", self.printer.typed_constant(self.number()?, 0)?, self.label()?);
                }
                text + "  ]"
            }
            _ => "unreachable".into(),
        })
    }

    fn address(&mut self) -> Result<(String, Type)> {
        let mut text = format!("getelementptr{} {}", gep_flags(self.number()?), self.ty()?);
        let (base, base_ty) = self.typed()?;
        let mut lanes = base_ty.lanes();
        text += &format!(", {base}");
        while !self.rest.is_empty() {
            let (index, ty) = self.typed()?;
            lanes = lanes.or(ty.lanes());
            text += &format!(", {index}");
        }
        Ok((text, types::vector(lanes, base_ty.scalar())?))
    }

    fn alloca(&mut self) -> Result<(String, Type)> {
        let (ty, count_ty, count) = (self.ty()?, self.ty()?, self.printer.operand(self.number()?)?);
        let (packed, space) = (self.number()?, self.number().unwrap_or(self.printer.module.alloca_space));
        let mut text = format!("alloca {ty}");
        if count != "1" || count_ty.text != "i32" {
            text += &format!(", {count_ty} {count}");
        }
        text += &alignment(", ", packed & 31 | (packed >> 8 & 7) << 5);
        if space != 0 {
            text += &format!(",{}", syntax::address_space(space));
        }
        Ok((text, types::pointer(space)))
    }

    fn ordering(&mut self) -> Result<&'static str> {
        word("notatomic unordered monotonic acquire release acq_rel seq_cst", self.number()?, "ordering")
    }

    /// In the order of the text, where the scope is first.
    fn ordering_and_scope(&mut self) -> Result<String> {
        let ordering = self.ordering()?;
        let scope = entry(&self.printer.module.sync_scopes, self.number()?, "a synchronisation scope is missing")?;
        let scope = flag(!scope.is_empty(), &format!("syncscope({})", syntax::quoted(scope)));
        self.printer.counted(format!("{scope} {ordering}"))
    }

    /// What stands before and after the operands of a load or store.
    fn access(&mut self) -> Result<(String, String)> {
        let is_atomic = matches!(self.code, code::ATOMIC_LOAD | code::ATOMIC_STORE);
        let (align, is_volatile) = (self.number()?, self.number()? != 0);
        let ordering = if is_atomic { self.ordering_and_scope()? } else { String::new() };
        Ok((flag(is_atomic, "atomic") + &flag(is_volatile, "volatile"), ordering + &alignment(", ", align)))
    }

    fn load(&mut self) -> Result<(String, Type)> {
        let ((pointer, _), ty, (before, after)) = (self.typed()?, self.ty()?, self.access()?);
        Ok((format!("load{before} {ty}, {pointer}{after}"), ty.clone()))
    }

    fn store(&mut self) -> Result<String> {
        let ((pointer, _), (value, _), (before, after)) = (self.typed()?, self.typed()?, self.access()?);
        Ok(format!("store{before} {value}, {pointer}{after}"))
    }

    fn atomic_rmw(&mut self) -> Result<(String, Type)> {
        let ((pointer, _), (value, ty)) = (self.typed()?, self.typed()?);
        let operation = word(RMW_OPERATIONS, self.number()?, "atomic operation")?;
        let (volatile, ordering) = (flag(self.number()? != 0, "volatile"), self.ordering_and_scope()?);
        let align = alignment(", ", self.optional());
        Ok((format!("atomicrmw{volatile} {operation} {pointer}, {value}{ordering}{align}"), ty.clone()))
    }

    fn compare_exchange(&mut self) -> Result<(String, Type)> {
        let ((pointer, _), (expected, ty), new) = (self.typed()?, self.typed()?, self.value()?);
        let (volatile, success) = (flag(self.number()? != 0, "volatile"), self.ordering_and_scope()?);
        let (failure, weak, align) = (self.ordering()?, flag(self.number()? != 0, "weak"), self.optional());
        let operands = format!("{pointer}, {expected}, {ty} {new}");
        let text = format!("cmpxchg{weak}{volatile} {operands}{success} {failure}{}", alignment(", ", align));
        Ok((text, types::structure(vec![ty.clone(), types::int(1)], false)?))
    }
}
