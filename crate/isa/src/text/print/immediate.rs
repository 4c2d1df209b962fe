//! Prints the 16-bit immediates, many of which have a syntax of their own.

use super::{decimal, hex};
use crate::hwreg::{self, Hwreg};
use crate::op::*;
use crate::text::names;
use crate::waitcnt::Waitcnt;
use crate::{Format, Generation, Op, Target, delay_alu, depctr, sendmsg};

pub(super) fn print(op: Op, bits: u16, target: &Target, out: &mut String) {
    match op {
        S_WAITCNT => {
            let (counts, none) = (Waitcnt::unpack(bits, target), Waitcnt::none(target));
            let all =
                [("vmcnt", counts.vm, none.vm), ("expcnt", counts.exp, none.exp), ("lgkmcnt", counts.lgkm, none.lgkm)];
            counters(
                &mut all.into_iter().filter(|row| row.1 != row.2 || counts == none).map(|row| (row.0, row.1.into())),
                out,
            );
        }
        S_WAITCNT_DEPCTR if bits & !depctr::none(target) == 0 => {
            let shown = depctr::counters(target)
                .iter()
                .filter(|counter| !bits & counter.mask != 0 || bits == depctr::none(target));
            counters(&mut shown.map(|counter| (counter.name, counter.get(bits))), out);
        }
        S_DELAY_ALU => delay(bits, out),
        S_GETREG_B32 | S_SETREG_B32 | S_SETREG_IMM32_B32 => hardware_register(Hwreg::unpack(bits), target, out),
        S_SENDMSG | S_SENDMSGHALT | S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => message(bits, target, out),
        S_SET_GPR_IDX_ON | S_SET_GPR_IDX_MODE if bits < 16 => {
            let modes = names::INDEXED_OPERANDS.iter().enumerate().filter(|(index, _)| bits >> index & 1 != 0);
            out.push_str("gpr_idx(");
            out.push_str(&modes.map(|(_, name)| *name).collect::<Vec<_>>().join(","));
            out.push(')');
        }
        V_INTERP_MOV_F32 if bits < 3 => out.push_str(names::INTERP_SLOTS[usize::from(bits)]),
        S_BARRIER_WAIT => decimal((bits as i16).into(), out),
        S_CLAUSE | S_INST_PREFETCH | S_ROUND_MODE | S_TTRACEDATA_IMM | S_WAITCNT_DEPCTR => hex(bits.into(), out),
        _ if bits > 64 || op.format() == Format::Sopk || op.name().starts_with("s_wait_") => hex(bits.into(), out),
        _ => decimal(bits.into(), out),
    }
}

fn counters(counts: &mut dyn Iterator<Item = (&str, u16)>, out: &mut String) {
    for (index, (name, count)) in counts.enumerate() {
        if index > 0 {
            out.push(' ');
        }
        out.push_str(name);
        out.push('(');
        decimal(count.into(), out);
        out.push(')');
    }
}

fn delay(bits: u16, out: &mut String) {
    let parts =
        delay_alu::PARTS.map(|(part, at, width, values)| (part, usize::from(bits >> at & ((1 << width) - 1)), values));
    if bits == 0 || bits >> 11 != 0 || parts.iter().any(|(_, value, values)| *value >= values.len()) {
        return decimal(bits.into(), out);
    }
    for (index, (part, value, values)) in parts.into_iter().filter(|part| part.1 != 0).enumerate() {
        out.extend([if index == 0 { "" } else { " | " }, part, "(", values[value], ")"]);
    }
}

fn hardware_register(register: Hwreg, target: &Target, out: &mut String) {
    out.push_str("hwreg(");
    match hwreg::names(target).find(|(id, _)| *id == register.id) {
        Some((_, name)) => out.extend(["HW_REG_", name]),
        None => decimal(register.id.into(), out),
    }
    if (register.offset, register.width) != (0, 32) {
        arguments(", ", &[register.offset.into(), register.width.into()], out);
    }
    out.push(')');
}

fn arguments(separator: &str, values: &[u16], out: &mut String) {
    for &value in values {
        out.push_str(separator);
        decimal(value.into(), out);
    }
}

fn message(bits: u16, target: &Target, out: &mut String) {
    let (message, operation, stream) = sendmsg::unpack(bits, target);
    if sendmsg::pack(message, operation, stream) != bits {
        return decimal(bits.into(), out);
    }
    let operations = sendmsg::operations(message, target);
    let operation_name = operations.get(usize::from(operation)).filter(|name| !name.is_empty());
    let has_stream = operation != 0 && message != sendmsg::SYSMSG;
    let is_known = (operation_name.is_some() || operations.is_empty() && operation == 0) && (has_stream || stream == 0);
    out.push_str("sendmsg(");
    match sendmsg::messages(target).find(|(id, _)| *id == message && is_known) {
        Some((_, name)) => {
            out.push_str(name);
            out.extend(operation_name.into_iter().flat_map(|name| [", ", name]));
            arguments(", ", &[stream][..usize::from(has_stream)], out);
        }
        None => {
            decimal(message.into(), out);
            arguments(", ", &[operation, stream], out);
        }
    }
    out.push(')');
}

/// The offset of `ds_swizzle_b32`.
pub(super) fn swizzle(bits: u16, target: &Target, out: &mut String) {
    let (and, or, xor) = (bits & 31, bits >> 5 & 31, bits >> 10 & 31);
    let group = 32 - and;
    let rotates = target.generation() >= Generation::Gfx9;
    let (mode, values): (&str, &[u16]) = match bits {
        0xe000..=0xe01f if rotates => ("FFT", &[and]),
        0xc000..0xe000 if rotates && bits & 0x181f == 0 => ("ROTATE", &[xor & 1, or]),
        0x8000..0x8100 => ("QUAD_PERM", &[0, 2, 4, 6].map(|at| bits >> at & 3)),
        0x8100.. => return decimal(bits.into(), out),
        _ if and == 31 && or == 0 && xor.is_power_of_two() => ("SWAP", &[xor]),
        _ if and == 31 && or == 0 && xor > 0 && (xor + 1).is_power_of_two() => ("REVERSE", &[xor + 1]),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => ("BROADCAST", &[group, or]),
        // The pattern cannot tell masks with the same effect apart, so only the usual ones get it.
        _ if and & or != 0 || xor & !and != 0 => return decimal(bits.into(), out),
        _ => {
            out.push_str("swizzle(BITMASK_PERM,\"");
            let letter = |at: u16| b"01pi"[usize::from((and >> at & 1) << 1 | (or | xor) >> at & 1)];
            out.extend((0..5).rev().map(letter).map(char::from));
            return out.push_str("\")");
        }
    };
    out.extend(["swizzle(", mode]);
    arguments(",", values, out);
    out.push(')');
}
