//! Reads the immediates that have a syntax of their own.

use super::Parser;
use crate::hwreg::{self, Hwreg};
use crate::op::*;
use crate::text::cursor::Parsed;
use crate::text::names;
use crate::waitcnt::Waitcnt;
use crate::{Op, delay_alu, depctr, sendmsg};

impl Parser<'_, '_> {
    /// The immediate that comes next, if it is written in this opcode's own syntax.
    pub(super) fn immediate(&mut self, op: Op) -> Parsed<Option<u16>> {
        if !op.format().is_salu() && op != V_INTERP_MOV_F32 {
            return Ok(None);
        }
        let mut ahead = *self.cursor;
        let is_call = ahead.word().starts_with(|first: char| first.is_ascii_lowercase()) && ahead.eat("(");
        let bits = match op {
            S_WAITCNT if is_call => return self.wait_counts().map(Some),
            S_WAITCNT_DEPCTR if is_call => return self.dependency_counts().map(Some),
            S_DELAY_ALU if is_call => return self.delays().map(Some),
            V_INTERP_MOV_F32 => return Ok(self.cursor.one_of(&names::INTERP_SLOTS, "").ok().map(|slot| slot as u16)),
            _ if !is_call => return Ok(None),
            _ if self.cursor.eat_call("hwreg") => self.hardware_register()?,
            _ if self.cursor.eat_call("sendmsg") => self.message()?,
            _ if self.cursor.eat_call("gpr_idx") => self.indexed_operands()?,
            _ => return Ok(None),
        };
        self.cursor.expect(")")?;
        Ok(Some(bits))
    }

    /// Whether another counter follows, after the `)` of this one.
    fn next_counter(&mut self) -> Parsed<bool> {
        self.cursor.expect(")")?;
        _ = ["&", ",", "|"].iter().any(|separator| self.cursor.eat(separator));
        Ok(!self.cursor.is_at_end())
    }

    fn wait_counts(&mut self) -> Parsed<u16> {
        let none = Waitcnt::none(self.target);
        let mut counts = [none.vm, none.exp, none.lgkm];
        loop {
            let names = ["vmcnt", "expcnt", "lgkmcnt", "vmcnt_sat", "expcnt_sat", "lgkmcnt_sat"];
            let index = self.cursor.one_of(&names, "`vmcnt`, `expcnt` or `lgkmcnt`")?;
            let most = [none.vm, none.exp, none.lgkm][index % 3].into();
            self.cursor.expect("(")?;
            counts[index % 3] = self.number(0..=if index < 3 { most } else { i64::MAX })?.min(most) as u8;
            if !self.next_counter()? {
                return Ok(Waitcnt { vm: counts[0], exp: counts[1], lgkm: counts[2] }.pack(self.target));
            }
        }
    }

    fn dependency_counts(&mut self) -> Parsed<u16> {
        let mut bits = depctr::none(self.target);
        loop {
            let Some(counter) = depctr::counters(self.target).iter().find(|counter| self.cursor.eat_call(counter.name))
            else {
                return self.cursor.expected("a counter, such as `depctr_va_vdst(0)`");
            };
            bits = counter.set(bits, self.number(0..=counter.get(u16::MAX).into())? as u16);
            if !self.next_counter()? {
                return Ok(bits);
            }
        }
    }

    fn delays(&mut self) -> Parsed<u16> {
        let mut bits = 0;
        loop {
            let Some((_, at, _, values)) = delay_alu::PARTS.iter().find(|part| self.cursor.eat_call(part.0)) else {
                return self.cursor.expected("`instid0`, `instskip` or `instid1`");
            };
            bits |= (self.cursor.one_of(values, &format!("a value such as `{}`", values[1]))? as u16) << at;
            if !self.next_counter()? {
                return Ok(bits);
            }
        }
    }

    fn argument(&mut self, least: i64, most: i64) -> Parsed<u16> {
        self.cursor.expect(",")?;
        Ok(self.number(least..=most)? as u16)
    }

    fn hardware_register(&mut self) -> Parsed<u16> {
        let id = match self.cursor.peek_word().strip_prefix("HW_REG_") {
            None => self.number(0..=63)? as u8,
            Some(name) => {
                match hwreg::names(self.target).find(|row| row.1 == name || row.1.strip_prefix("WAVE_") == Some(name)) {
                    Some((id, _)) => {
                        self.cursor.word();
                        id
                    }
                    None => return self.cursor.expected("a hardware register of this processor"),
                }
            }
        };
        let is_part = self.cursor.rest().starts_with(',');
        let (offset, width) = if is_part { (self.argument(0, 31)?, self.argument(1, 32)?) } else { (0, 32) };
        Ok(Hwreg { id, offset: offset as u8, width: width as u8 }.pack())
    }

    fn message(&mut self) -> Parsed<u16> {
        let message = match sendmsg::messages(self.target).find(|(_, name)| self.cursor.eat_word(name)) {
            Some((message, _)) => message,
            None if self.cursor.rest().starts_with("MSG_") => {
                return self.cursor.expected("a message of this processor");
            }
            None => self.number(0..=255)? as u16,
        };
        if !self.cursor.eat(",") {
            return Ok(message);
        }
        let operation = match self.cursor.one_of(sendmsg::operations(message, self.target), "") {
            Ok(operation) => operation as u16,
            Err(_) => self.number(0..=7)? as u16,
        };
        let stream = if self.cursor.rest().starts_with(',') { self.argument(0, 3)? } else { 0 };
        Ok(sendmsg::pack(message, operation, stream))
    }

    fn indexed_operands(&mut self) -> Parsed<u16> {
        let mut bits = 0;
        while !self.cursor.rest().starts_with(')') {
            bits |= 1 << self.cursor.one_of(&names::INDEXED_OPERANDS, "`SRC0`, `SRC1`, `SRC2` or `DST`")?;
            self.cursor.eat(",");
        }
        Ok(bits)
    }

    /// After `swizzle(`.
    pub(super) fn swizzle(&mut self) -> Parsed<u16> {
        const KEEP: u16 = 31;
        let modes = ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
        let bits = match modes[self.cursor.one_of(&modes, "a swizzle mode, such as `QUAD_PERM`")?] {
            "QUAD_PERM" => {
                [0, 2, 4, 6].into_iter().try_fold(0x8000, |bits, at| Ok(bits | self.argument(0, 3)? << at))?
            }
            "BITMASK_PERM" => self.lane_bit_pattern()?,
            "BROADCAST" => {
                let group = self.group_size(2, 32)?;
                (32 - group) | self.argument(0, i64::from(group) - 1)? << 5
            }
            "SWAP" => KEEP | self.group_size(1, 16)? << 10,
            "REVERSE" => KEEP | (self.group_size(2, 32)? - 1) << 10,
            "FFT" => 0xe000 | self.argument(0, 31)?,
            _ => 0xc000 | self.argument(0, 1)? << 10 | self.argument(0, 31)? << 5,
        };
        self.cursor.expect(")")?;
        Ok(bits)
    }

    fn group_size(&mut self, least: i64, most: i64) -> Parsed<u16> {
        self.cursor.expect(",")?;
        let before = *self.cursor;
        let size = self.number(least..=most)? as u16;
        if size.is_power_of_two() { Ok(size) } else { before.expected("a power of two") }
    }

    /// For each bit of the lane number: clear it, set it, preserve it or invert it.
    fn lane_bit_pattern(&mut self) -> Parsed<u16> {
        self.cursor.expect(",")?;
        let before = *self.cursor;
        let pattern = self.cursor.string()?;
        let masks = |letter: &u8| {
            b"01pi".iter().position(|known| known == letter).map(|index| [0, 1 << 5, 1, 1 | 1 << 10][index])
        };
        let bits = pattern.iter().try_fold(0, |bits: u16, letter| Some(bits << 1 | masks(letter)?));
        bits.filter(|_| pattern.len() == 5).map_or_else(|| before.expected("five of `0`, `1`, `p` and `i`"), Ok)
    }
}
