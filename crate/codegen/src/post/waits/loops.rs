//! Waits before a loop for what was loaded before it.
//!
//! Inside, such a wait would run in every turn, and from the second on it would wait for the loop's own accesses.

use gfxc_isa::{Traits, op};

use crate::mir::{Bank, Pending, Reason, RegisterSet};
use crate::post::{Code, Demand, Line, Role, imm};

#[derive(Clone, Copy, Default)]
struct Registers {
    touched: RegisterSet,
    loaded: RegisterSet,
}

impl Registers {
    fn of(lines: &[Line]) -> Registers {
        let mut registers = Registers::default();
        for line in lines {
            line.reads().iter().for_each(|&reg| registers.touched.insert_tuple(reg));
            line.writes().for_each(|reg| registers.touched.insert_tuple(reg));
            if line.inst.op.is(Traits::LOAD | Traits::ATOMIC) {
                line.writes().for_each(|reg| registers.loaded.insert_tuple(reg));
            }
        }
        registers
    }

    fn union(self, other: Registers) -> Registers {
        Registers { touched: self.touched.union(other.touched), loaded: self.loaded.union(other.loaded) }
    }
}

pub fn wait_ahead(code: &mut Code) {
    // For each header, its last latch.
    let mut latches: Vec<Option<usize>> = vec![None; code.blocks.len()];
    for (index, lines) in code.blocks.iter().enumerate() {
        lines.iter().filter_map(Line::branch_target).filter(|&to| to <= index).for_each(|to| latches[to] = Some(index));
    }
    if latches.iter().all(Option::is_none) {
        return;
    }
    let mut summaries: Vec<Option<(Registers, usize)>> = vec![None; code.blocks.len()];
    for (header, latch) in latches.into_iter().enumerate().rev().filter_map(|(header, latch)| Some((header, latch?))) {
        let (mut registers, mut index) = (Registers::default(), header);
        while index <= latch {
            let (more, last) = summaries[index].unwrap_or_else(|| (Registers::of(&code.blocks[index]), index));
            (registers, index) = (registers.union(more), last + 1);
        }
        summaries[header] = Some((registers, index - 1));
        // A register that the loop loads anew needs its wait there in any case.
        let awaited = registers.touched.without(registers.loaded);
        let Some(before) = code.blocks[..header].iter_mut().rfind(|lines| !lines.is_empty()) else { continue };
        let mut line = Line::new(op::S_NOP, &[imm(0)], Reason::Wait, before.last().and_then(|last| last.origin));
        line.role = Role::Wait(Demand::Drain(Pending::empty()));
        line.implicit =
            Bank::REGISTERS.iter().flat_map(|&bank| awaited.of_bank(bank)).map(|place| place.register(1)).collect();
        if !before.last().is_some_and(Line::ends_flow) {
            before.push(line);
        }
    }
}
