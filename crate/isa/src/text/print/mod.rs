//! Prints mnemonics and operands. This is on the compiler's hot path, so it stays clear of `core::fmt`.

mod immediate;
mod modifiers;

use super::{names, text_order};
use crate::binary::reads_attribute;
use crate::constant::{self, FLOAT_NAMES, Inline};
use crate::form::op_sel_bit;
use crate::table::Forms;
use crate::{
    Accepts, Features, File, Form, Format, Generation, Inst, Operand, OperandInfo, Reg, Role, Symbol, Target, Traits,
    Type,
};
use crate::{export, op, operand_type, vopd};

/// Appends the name, or any expression, that a [`Symbol`]'s id stands for.
pub type Names<'a> = &'a dyn Fn(u32, &mut String);

/// Appends the instruction, with no indent and no line end.
pub fn print(inst: &Inst, target: &Target, names: Names, out: &mut String) {
    if let Form::Dual(_) = inst.form
        && let Some(halves) = inst.halves()
    {
        for (half, start) in halves.iter().zip(["v_dual_", " :: v_dual_"]) {
            out.push_str(start);
            out.push_str(vopd::name(half.op, target));
            for index in 0..vopd::spelt_operands(half) {
                out.push_str(if index == 0 { " " } else { ", " });
                operand(half, index, target, names, out);
            }
        }
        modifiers::truth_table(inst.mods.bitop3, out);
        return;
    }
    out.push_str(inst.op.mnemonic(target));
    out.push_str(suffix(inst, target));
    operands(inst, target, names, out);
    modifiers::print(inst, target, out);
}

fn suffix(inst: &Inst, target: &Target) -> &'static str {
    let op = inst.op;
    let suffixed = || op.variant(target).is_some_and(|variant| variant.forms.contains(Forms::SUFFIX));
    match inst.form {
        Form::Plain if op.format().is_valu() && op.has_e32(target) => "_e64",
        Form::E32 if suffixed() => "_e32",
        Form::Sdwa | Form::Dpp | Form::Dpp8 if op == op::V_NOP => "",
        Form::Sdwa if op.format() == Format::Vopc && target.generation() == Generation::Gfx8 => "",
        Form::Sdwa => "_sdwa",
        Form::Dpp | Form::Dpp8 if op.format() != Format::Vopc => "_dpp",
        Form::E64Dpp | Form::E64Dpp8 => "_e64_dpp",
        _ => "",
    }
}

fn operands(inst: &Inst, target: &Target, names: Names, out: &mut String) {
    let (op, infos) = (inst.op, inst.op.operands());
    let has_attribute = reads_attribute(op);
    // The ALUs show their operands as they come, and most instructions are theirs.
    if (op.format().is_valu() || op.format().is_salu()) && !has_attribute && !inst.operands.contains(&Operand::Off) {
        for index in 0..infos.len().min(inst.operands.len()) {
            if index > 0 {
                out.push(',');
            }
            out.push(' ');
            operand(inst, index, target, names, out);
        }
        return;
    }
    if op.format() == Format::Exp {
        let (name, number) = export::spelling(inst.mods.export_target, target)
            .unwrap_or(("invalid_target_", Some(inst.mods.export_target)));
        out.push(' ');
        out.push_str(name);
        number.into_iter().for_each(|number| decimal(number.into(), out));
    }
    for (place, &index) in text_order(inst).iter().filter(|&&index| index < inst.operands.len()).enumerate() {
        if place > 0 {
            out.push(',');
        }
        out.push(' ');
        match (op.format(), infos[index].role) {
            (Format::Smem, Role::Offset) => scalar_offset(inst, inst.operands[index], target, out),
            (Format::Mimg, Role::Address) if inst.operands.len() > infos.len() => {
                for (address, at) in inst.operands[index..].iter().zip(0..) {
                    out.push_str(if at == 0 { "[" } else { ", " });
                    address.reg().into_iter().for_each(|reg| print_register(reg, out));
                }
                out.push(']');
            }
            _ => operand(inst, index, target, names, out),
        }
        if place == 1 && has_attribute || op == op::LDS_PARAM_LOAD {
            out.push_str(", attr");
            decimal(inst.mods.attr.into(), out);
            out.push('.');
            out.push_str(names::CHANNELS[usize::from(inst.mods.attr_chan & 3)]);
        }
    }
    if let Some(Operand::Reg(base)) = inst.flat_base() {
        out.push_str(", ");
        print_register(base, out);
    }
}

fn scalar_offset(inst: &Inst, register: Operand, target: &Target, out: &mut String) {
    let offset = i64::from(inst.mods.offset) / if target.generation() < Generation::Gfx8 { 4 } else { 1 };
    if inst.op.operands().last().is_some_and(|info| info.ty == Type::Imm16) {
        signed_hex(offset, out);
        out.push_str(", ");
        print_register(register.reg().unwrap_or(Reg::NULL), out);
    } else if let Operand::Reg(reg) = register {
        print_register(reg, out);
        if offset != 0 || inst.mods.zero_offset || target.generation() == Generation::Gfx12 {
            out.push_str(" offset:");
            signed_hex(offset, out);
        }
    } else {
        signed_hex(offset, out);
    }
}

/// An operand inside its source modifiers.
#[inline(always)]
fn operand(inst: &Inst, index: usize, target: &Target, names: Names, out: &mut String) {
    let (Some(info), mods) = (inst.op.operands().get(index), &inst.mods) else { return };
    match (inst.operands[index], mods.neg | mods.abs | mods.sext) {
        (Operand::Reg(reg), 0) if !info.accepts.contains(Accepts::HALF) && reg.index < 256 => print_register(reg, out),
        _ => any_operand(inst, index, info, target, names, out),
    }
}

#[inline(never)]
fn any_operand(inst: &Inst, index: usize, info: &OperandInfo, target: &Target, names: Names, out: &mut String) {
    let (op, mods) = (inst.op, &inst.mods);
    let is_source = index >= op.destination_count();
    let bit = op_sel_bit(inst, index);
    let has = |mask: u8| is_source && mask & bit != 0;
    let negated = has(mods.neg) && (op.format() != Format::Vop3p || op.is(Traits::MIX));
    let (before, after) = match (negated, has(mods.abs)) {
        (true, true) => ("-|", "|"),
        (false, true) => ("|", "|"),
        // `-1` would be another constant.
        (true, false) if inst.operands[index].reg().is_none() => ("neg(", ")"),
        (true, false) => ("-", ""),
        _ if has(mods.sext) => ("sext(", ")"),
        _ => ("", ""),
    };
    let is_float = |bits| matches!(constant::inline(bits, info.ty, target), Some(Inline::Float(_)));
    out.push_str(before);
    match inst.operands[index] {
        Operand::Off => out.push_str("off"),
        Operand::Reg(reg) => {
            let is_half = reg.file == File::Vgpr
                && info.accepts.contains(Accepts::HALF)
                && target.has(Features::HALF_REGISTER_SYNTAX);
            let half = if is_half { [".l", ".h"][usize::from(mods.op_sel & bit != 0)] } else { "" };
            let is_high = reg.index >= 256 && target.has(Features::VGPR_MSB);
            if is_high {
                print_register(Reg { index: reg.index % 256, ..reg }, out);
                out.extend([half, " /*"]);
            }
            print_register(reg, out);
            out.extend([half, if is_high { "*/" } else { "" }]);
        }
        Operand::Imm(bits) if info.ty == Type::Label => decimal((bits as u16).into(), out),
        Operand::Imm(bits) if info.ty == Type::Imm16 => immediate::print(op, bits as u16, target, out),
        Operand::Imm(bits) if op == op::S_SETREG_IMM32_B32 && (-16..=64).contains(&(bits as i32)) => {
            decimal((bits as i32).into(), out)
        }
        Operand::Imm(bits) if constant::is_wide_literal(inst, index, target) => {
            wide_literal(bits, info.ty, has(mods.lit64), out)
        }
        Operand::Imm(bits)
            if info.role == Role::Literal || !info.accepts.contains(Accepts::INLINE) && is_float(bits) =>
        {
            hex(constant::truncate(bits, info.ty, target), out);
        }
        Operand::Imm(bits) => constant(bits, operand_type(inst, index), target, out),
        Operand::Symbol(reference) => symbol(reference, names, out),
    }
    out.push_str(after);
}

fn constant(bits: u64, ty: Type, target: &Target, out: &mut String) {
    match constant::inline(bits, ty, target) {
        Some(Inline::Integer(value)) => decimal(value, out),
        Some(Inline::Float(8)) if ty.bits(target) == 64 => out.push_str("0.15915494309189532"),
        Some(Inline::Float(index)) => out.push_str(FLOAT_NAMES[index]),
        // Bare, the high dword of such a small double would read as an inline integer.
        None if ty == Type::F64 && bits >> 32 <= 64 => {
            out.push_str("lit(");
            hex(bits >> 32, out);
            out.push(')');
        }
        None if ty == Type::I64 && target.has(Features::LITERAL_64) => hex(bits, out),
        None => hex(constant::to_literal(bits, ty, target).into(), out),
    }
}

/// A number of at most 32 bits stands for the high dword of a double.
fn wide_literal(bits: u64, ty: Type, is_forced: bool, out: &mut String) {
    let is_double = ty == Type::F64;
    let is_high_dword = is_double && bits as u32 == 0 && (bits >> 32 > 64 || bits == 0);
    if is_high_dword && !is_forced {
        hex(bits >> 32, out);
    } else if is_forced || is_double && constant::fits_32_bits(bits) {
        out.push_str("lit64(");
        hex(bits, out);
        out.push(')');
    } else {
        hex(bits, out);
    }
}

fn symbol(symbol: Symbol, names: Names, out: &mut String) {
    names(symbol.id, out);
    out.push_str(symbol.reloc.suffix());
    if symbol.addend > 0 {
        out.push('+');
    }
    if symbol.addend != 0 {
        decimal(symbol.addend.into(), out);
    }
}

/// Appends a register's name, such as `v[2:3]` or `vcc_lo`.
pub fn print_register(reg: Reg, out: &mut String) {
    let (letter, first) = match reg.file {
        File::Vgpr => ('v', reg.index),
        File::Agpr => ('a', reg.index),
        File::Sgpr if reg.index < Reg::VCC.index => ('s', reg.index),
        File::Sgpr if Reg::ttmp(0, 16).overlaps(reg.part(0, 1)) => {
            out.push_str("ttm");
            ('p', reg.index - Reg::ttmp(0, 1).index)
        }
        File::Sgpr => {
            let named = names::REGISTERS
                .iter()
                .find(|(_, named)| named.index == reg.index && (named.count == reg.count || reg.fits_any_width()));
            match named {
                Some((name, _)) => return out.push_str(name),
                None => ('s', reg.index),
            }
        }
    };
    out.push(letter);
    if reg.count == 1 {
        return register_number(first, out);
    }
    out.push('[');
    register_number(first, out);
    out.push(':');
    register_number((first + u16::from(reg.count)).saturating_sub(1), out);
    out.push(']');
}

#[inline(always)]
fn register_number(number: u16, out: &mut String) {
    // The mask shows the compiler that no digit takes two bytes.
    let digit = |value: u16| char::from((b'0' + (value % 10) as u8) & 0x7f);
    if number >= 1000 {
        return decimal(number.into(), out);
    }
    if number >= 100 {
        out.push(digit(number / 100));
    }
    if number >= 10 {
        out.push(digit(number / 10));
    }
    out.push(digit(number));
}

fn digits<const BASE: u64>(mut value: u64, out: &mut String) {
    let (mut buffer, mut count) = ([0u8; 20], 0);
    while count == 0 || value != 0 {
        buffer[count] = b"0123456789abcdef"[(value % BASE) as usize];
        value /= BASE;
        count += 1;
    }
    buffer[..count].iter().rev().for_each(|&digit| out.push(char::from(digit & 0x7f)));
}

/// Appends a number, several times as fast as `write!`.
pub fn decimal(value: i64, out: &mut String) {
    if value < 0 {
        out.push('-');
    }
    digits::<10>(value.unsigned_abs(), out);
}

fn hex(value: u64, out: &mut String) {
    out.push_str("0x");
    digits::<16>(value, out);
}

fn signed_hex(value: i64, out: &mut String) {
    if value < 0 {
        out.push('-');
    }
    hex(value.unsigned_abs(), out);
}
