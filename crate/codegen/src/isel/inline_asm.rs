//! Inline assembly: its constraints become operands, and its text is filled in when registers are known.

use gfxc_ir::{Const, InlineAsm, Type, Value, space};
use gfxc_isa::{Features, Generation};

use super::{Result, Selector};
use crate::isel::build::Element;
use crate::mir::{self, Bank, Flags, Inst, Opcode, Operand, PhysReg, RegisterSet, Word, Words};

const NAMED_REGISTERS: [(&str, PhysReg, usize); 10] = [
    ("vcc", PhysReg::VCC, 2),
    ("vcc_lo", PhysReg::VCC, 1),
    ("vcc_hi", PhysReg::VCC.plus(1), 1),
    ("exec", PhysReg::EXEC, 2),
    ("exec_lo", PhysReg::EXEC, 1),
    ("exec_hi", PhysReg::EXEC.plus(1), 1),
    ("m0", PhysReg::M0, 1),
    ("flat_scratch", PhysReg::FLAT_SCRATCH, 2),
    ("flat_scratch_lo", PhysReg::FLAT_SCRATCH, 1),
    ("flat_scratch_hi", PhysReg::FLAT_SCRATCH.plus(1), 1),
];

/// Reads `v3`, `s[4:7]` or `vcc`: the first register, and how many.
pub fn parse_registers(name: &str) -> Option<(PhysReg, usize)> {
    let name = name.to_ascii_lowercase();
    if let Some(&(_, place, count)) = NAMED_REGISTERS.iter().find(|row| row.0 == name) {
        return Some((place, count));
    }
    let (bank, numbers) = (bank_of(name.get(..1)?)?, name[1..].trim_matches(['[', ']']));
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < numbered_end(bank))
        .then(|| (PhysReg { bank, index: first }, usize::from(last - first) + 1))
}

fn bank_of(code: &str) -> Option<Bank> {
    match code {
        "s" | "r" => Some(Bank::Scalar),
        "v" | "VA" | "X" => Some(Bank::Vector),
        "a" => Some(Bank::Accum),
        _ => None,
    }
}

fn is_immediate(code: &str) -> bool {
    matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C" | "DA" | "DB" | "X")
}

/// The alternatives that a constraint offers: letters, `^` and two letters, registers in braces, or an operand's number.
fn alternatives(constraint: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = constraint;
    std::iter::from_fn(move || {
        let length = match rest.chars().next()? {
            '{' => rest.find('}')? + 1,
            '^' => 3,
            '0'..='9' => rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()),
            letter => letter.len_utf8(),
        };
        let code;
        (code, rest) = rest.split_at_checked(length)?;
        Some(code.trim_start_matches('^'))
    })
}

fn is_scc(constraint: &str) -> bool {
    constraint.trim_start_matches(['=', '&']).eq_ignore_ascii_case("{scc}")
}

/// Whether the allocator never hands a register out, so that an operand can simply name it.
fn is_fixed(place: PhysReg) -> bool {
    place.bank == Bank::Scalar && place.index > PhysReg::VCC.index + 1
}

/// How many registers an operand that starts here can take before it runs into ones of another kind.
fn room_from(first: PhysReg) -> usize {
    let named = NAMED_REGISTERS.iter().filter(|row| row.1 == first).map(|row| row.2).max();
    named.unwrap_or_else(|| usize::from(numbered_end(first.bank) - first.index))
}

fn numbered_end(bank: Bank) -> u16 {
    [PhysReg::VCC.index, 1024, 256][bank as usize]
}

impl Selector<'_> {
    pub(super) fn inline_asm(&mut self, call: Value, asm: &InlineAsm) -> Result<Vec<Element>> {
        let inst = &self.body[call];
        let results: Vec<Type> = match inst.ty {
            Type::Struct(id) => self.module.types.structs[id].fields.clone(),
            Type::Void => Vec::new(),
            single => vec![single],
        };
        let (mut defs, mut uses, mut clobbers) = (Vec::new(), Vec::new(), RegisterSet::default());
        let (mut result_types, mut args, mut touches_memory) = (results.iter(), inst.args.iter(), false);
        // SCC never lives beyond an instruction, so it is set from an SGPR before the text, and read into one after.
        let (mut clobber_names, mut in_scc, mut before, mut after) =
            (Vec::new(), Vec::new(), String::new(), String::new());
        for constraint in asm.constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            let unknown =
                || self.refuse(format!("the inline assembly constraint `{constraint}` is not supported here"));
            if let Some(error) = self.misaligned_tuple(constraint) {
                return Err(error);
            } else if let Some(clobber) = constraint.strip_prefix('~') {
                touches_memory |= clobber == "{memory}";
                let name = clobber.trim_matches(['{', '}']);
                if let Some((first, count)) = parse_registers(name) {
                    clobbers.extend(first.run(count).filter(|&place| self.has_register(place)));
                    clobber_names.push(name);
                }
            } else if is_scc(constraint) && constraint.starts_with('=') {
                let (error, ty) = (unknown(), result_types.next().filter(|ty| ty.is_int() && ty.bits() <= 32));
                let words = ty.and_then(|&ty| self.asm_registers("s", ty)).ok_or(error)?;
                let (bits, set) = (32 * words.len(), if ty == Some(&Type::I1) { -1 } else { 1 });
                after += &format!("\ns_cselect_b{bits} ${}, {set}, 0", defs.len());
                in_scc.push(defs.len());
                defs.push(words.into());
            } else if is_scc(constraint) {
                let arg = *args.next().filter(|&&arg| self.body.ty(arg).is_int()).ok_or_else(unknown)?;
                let element = self.element(arg);
                let word = self.b.extended(&element, self.body.ty(arg).bits(), false)[0];
                let word = self.b.as_scalar(word);
                before += &format!("s_bitcmp1_b32 ${}, 0\n", defs.len() + uses.len());
                in_scc.push(defs.len() + uses.len());
                uses.push(self.b.copy_to(Bank::Scalar, word).into());
            } else if let Some(output) = constraint.strip_prefix('=') {
                let (error, ty) = (unknown(), result_types.next());
                let words = ty.and_then(|&ty| self.asm_registers(output.trim_start_matches('&'), ty)).ok_or(error)?;
                defs.push(Operand { early: output.starts_with('&'), ..words.into() });
            } else {
                let (error, arg) = (unknown(), args.next());
                uses.push(arg.and_then(|&arg| self.asm_input(constraint, arg, &mut defs)).ok_or(error)?);
            }
        }
        // A value may be wider than the registers that its constraint names.
        if let Some(error) = defs.iter().chain(&uses).find_map(|operand| self.misaligned_operand(operand)) {
            return Err(error);
        }
        if defs.len() + uses.len() > 200 {
            return Err(self.refuse("this inline assembly passes the limit of 200 operands"));
        }
        if defs.len() != results.len() {
            return Err(self.refuse("the constraints of this inline assembly do not match its operands"));
        }
        // Clobbers are numbered after the operands, and the text may name them too.
        let named = InlineAsm::replace_operands(&asm.text, &|index, _| match in_scc.contains(&index) {
            true => Some("scc".into()),
            false => clobber_names.get(index.checked_sub(defs.len() + uses.len())?).map(|&name| name.into()),
        });
        let text = before + &named + &after;
        self.b.func.inline_asm.push(mir::InlineAsm { text, clobbers });
        let opcode = Opcode::InlineAsm(self.b.func.inline_asm.len() as u32 - 1);
        let flags =
            if asm.side_effects || touches_memory || defs.is_empty() { Flags::EFFECT } else { Flags::CONVERGENT };
        self.b.push(Inst::new(opcode, &defs, &uses).flagged(flags));

        let mut elements = Vec::new();
        for (def, ty) in defs.iter().zip(results) {
            let bank = self.b.func.bank(def.words[0]).unwrap_or(Bank::Scalar);
            let words = self.b.new_words(bank, def.words.len());
            self.b.assign_all(&words, &def.words);
            elements.extend(match ty {
                Type::I1 if bank == Bank::Scalar => vec![words[0].into()],
                _ => self.unpack_words(ty, &words),
            });
        }
        Ok(elements)
    }

    /// The error for an operand in registers that no instruction can name together.
    fn misaligned_tuple(&self, constraint: &str) -> Option<gfxc_ir::Diagnostic> {
        let name = constraint.trim_start_matches(['=', '&']).strip_prefix('{')?.strip_suffix('}')?;
        let (first, count) = parse_registers(name)?;
        self.misaligned(name, first, count)
    }

    fn misaligned_operand(&self, operand: &Operand) -> Option<gfxc_ir::Diagnostic> {
        let (first, count) = (self.b.func.vars[operand.words.first()?.var()?].pinned?, operand.words.len());
        let (letter, last) = (["s", "v", "a"][first.bank as usize], usize::from(first.index) + count - 1);
        self.misaligned(&format!("{letter}[{}:{last}], which this value would fill,", first.index), first, count)
    }

    fn misaligned(&self, name: &str, first: PhysReg, count: usize) -> Option<gfxc_ir::Diagnostic> {
        let alignment = u16::from(crate::target::tuple_alignment(&self.b.target, first.bank, count));
        (!first.index.is_multiple_of(alignment)).then(|| {
            let error = self.refuse(format!("{name} is not a tuple that {} has", self.b.target.processor.name));
            error.with_help(format!("start it at a multiple of {alignment}"))
        })
    }

    pub(super) fn has_register(&self, place: PhysReg) -> bool {
        if PhysReg::FLAT_SCRATCH.run(2).any(|half| half == place) {
            return self.b.since(Generation::Gfx7) && !self.b.since(Generation::Gfx10);
        }
        // Even a processor that allocates only 96 SGPRs has names for this many.
        let numbered_sgprs = self.b.func.target.addressable_sgprs().max(102) as u16;
        usize::from(place.index) < crate::target::register::file_size(&self.b.target, place.bank)
            && (place.bank != Bank::Scalar || !(numbered_sgprs..PhysReg::VCC.index).contains(&place.index))
    }

    /// New variables that satisfy a register constraint.
    fn asm_registers(&mut self, code: &str, ty: Type) -> Option<Words> {
        // An indirect operand is the address of the value, and llc has none either.
        if code.contains('*') {
            return None;
        }
        let named = alternatives(code).find_map(|code| parse_registers(code.strip_prefix('{')?.strip_suffix('}')?));
        // Of several files, VGPRs suit any value.
        let banks = alternatives(code).filter_map(bank_of);
        let bank = named.map(|(first, _)| first.bank).or_else(|| banks.max_by_key(|&bank| bank == Bank::Vector))?;
        let count = if ty == Type::I1 && bank == Bank::Scalar {
            self.b.func.mask_words()
        } else {
            ty.bits().div_ceil(32) as usize
        };
        let exists = (1..=12).contains(&count) || count == 16 || count == 32;
        if !exists || (bank == Bank::Accum && !self.b.has(Features::AGPRS)) {
            return None;
        }
        Some(match named {
            Some((first, _)) if count > room_from(first) => return None,
            Some((first, _)) if !first.run(count).all(|place| self.has_register(place)) => return None,
            Some((first, _)) if is_fixed(first) => first.run(count).map(Word::Fixed).collect(),
            Some((first, _)) => first.run(count).map(|place| self.b.new_pinned(place)).collect(),
            None => self.b.new_words(bank, count),
        })
    }

    fn asm_input(&mut self, code: &str, arg: Value, defs: &mut [Operand]) -> Option<Operand> {
        let ty = self.body.ty(arg);
        if let (Some(Const::Symbol(symbol)), "i" | "X") = (self.body.as_const(arg), code)
            && !space::is_segment(self.module.global(symbol).address_space)
        {
            let name = crate::target::symbol_name(self.module.global(symbol));
            return Some(self.relocated(&name, mir::Relocation::AbsoluteLow).into());
        }
        if alternatives(code).any(is_immediate) && matches!(ty.bits(), 1..=64) {
            let element = if ty.is_vector() { self.words(arg).into() } else { self.element(arg) };
            let words = self.b.extended(&element, ty.bits(), ty.is_int() && ty != Type::I1);
            // With a register to fall back on, only an inline constant is sure to suit every letter.
            let is_inline = matches!(words[..], [Word::Const(bits)] if (-16..=64).contains(&(bits as i32)));
            let must =
                alternatives(code).all(is_immediate) || alternatives(code).any(|code| matches!(code, "i" | "n" | "X"));
            if words.iter().all(|word| word.var().is_none()) && (must || is_inline) {
                return Some(words.into());
            }
        }
        let tie = code.parse::<u8>().ok();
        let registers = match tie {
            Some(index) => {
                let def = defs.get_mut(usize::from(index))?;
                def.early = false;
                let like = |word: &Word| match word.var().map(|var| self.b.func.vars[var]) {
                    Some(data) => Word::Var(self.b.func.vars.push(data)),
                    None => *word,
                };
                def.words.iter().map(like).collect()
            }
            None => self.asm_registers(code, ty)?,
        };
        let is_scalar = self.b.all_scalar(&registers);
        let mut words = match ty {
            Type::I1 if is_scalar => {
                let mask = self.word(arg);
                self.b.mask(mask)
            }
            _ => self.words(arg),
        };
        words.resize(registers.len(), Word::Undef);
        let words = if is_scalar { self.b.as_scalars(&words) } else { words };
        self.b.assign_all(&registers, &words);
        Some(Operand { tie, ..registers.into() })
    }
}
