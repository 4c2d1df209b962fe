//! Why a line is there, if the IR did not simply ask for it.

use cranelift_entity::EntityRef;
use gfxc_isa::Reg;

use super::listing::Listing;
use super::{Study, hazards, named, waits};
use crate::mir::frame::Kind;
use crate::mir::{Bank, Flags, Inst, Reason, Var, Word};

/// A value that is stored or reloaded more often points at only so many of its other ends.
const MOST_ENDS: usize = 32;

/// For each variable that is the home of a spilled value: the lines that store it, and those that reload it.
pub struct Transfers(Vec<[Vec<usize>; 2]>);

/// The home and the register of a spill or reload. A constant has no home.
pub fn transfer(inst: &Inst) -> Option<(Var, Var)> {
    let (to, from) = inst.as_copy()?;
    match inst.reason {
        Reason::Spill => to.var().zip(from.var()),
        Reason::Reload => from.var().zip(to.var()),
        _ => None,
    }
}

impl Transfers {
    pub fn new(study: &Study, listing: &Listing) -> Transfers {
        let mut ends = vec![[Vec::new(), Vec::new()]; study.func.vars.len()];
        for (number, &line) in listing.line_of.iter().enumerate() {
            let inst = study.inst(number);
            if let Some((home, _)) = transfer(inst).filter(|_| listing.lines[line].reason == inst.reason) {
                let lines = &mut ends[home.index()][usize::from(inst.reason == Reason::Reload)];
                lines.extend((lines.len() < MOST_ENDS).then_some(line));
            }
        }
        Transfers(ends)
    }
}

/// A sentence, and the lines that it is about.
pub fn why(
    study: &Study,
    listing: &Listing,
    transfers: &Transfers,
    at: usize,
    awaited: &[usize],
) -> (String, Vec<usize>) {
    let (line, target) = (listing.lines[at], &study.func.target);
    let inst = study.number_of(line).map(|number| study.inst(number));
    let text = match line.reason {
        Reason::Selected if line.inst.op == gfxc_isa::op::S_SET_VGPR_MSB => {
            "An encoding names only 256 VGPRs: this chooses which 256 each operand of the next instructions means."
        }
        Reason::Selected => return (String::new(), awaited.to_vec()),
        Reason::Wait => return (waits::why(listing, at, awaited, target), awaited.to_vec()),
        Reason::Hazard => {
            return line.cover.as_ref().map_or_else(Default::default, |cover| hazards::why(listing, at, cover, target));
        }
        Reason::Hint if line.inst.op == gfxc_isa::op::S_CLAUSE => {
            "The loads after it go out together, so that they can share cache lines."
        }
        Reason::Hint if line.inst.op == gfxc_isa::op::S_INST_PREFETCH => {
            "While the loop runs, the wave keeps one more cache line of past instructions, so that it holds the whole loop."
        }
        Reason::Hint => "A source is still being computed, and other waves can use the ALU meanwhile.",
        Reason::Spill | Reason::Reload => match inst.and_then(transfer) {
            Some((home, _)) => return spill_or_reload(study, transfers, home, line.reason == Reason::Spill),
            None => "It makes a constant again, which is cheaper than keeping it in a register.",
        },
        Reason::Copy if inst.is_some_and(|inst| inst.flags.contains(Flags::PHI_SOURCE)) => {
            "It gives a phi its value on this path."
        }
        Reason::Copy if inst.is_some_and(|inst| inst.flags.contains(Flags::PHI_RESULT)) => {
            "It keeps a phi's value, as the phi gets its next one while this one is still needed."
        }
        Reason::Copy if inst.is_some_and(|inst| inst.flags.contains(Flags::MAKES_ROOM)) => {
            "It moves a value out of the way of another, as no register was free for all of its life."
        }
        Reason::Copy => inst.and_then(Inst::as_copy).map_or("", |(to, from)| copy(study, to, from)),
        Reason::Exec if line.writes().any(|register| register.overlaps(Reg::EXEC)) => {
            "It changes which lanes run: for a divergent branch or loop, or for whole quads or the whole wave."
        }
        Reason::Exec => "It keeps a mask of lanes, for control flow or a condition that differs between them.",
        Reason::Frame => match line.frame_object.map(|object| study.func.frame.objects[object].kind) {
            Some(Kind::Saved(_)) => "It saves or restores a register that belongs to the caller.",
            _ if study.cx.function.conv.is_entry() => "It sets up the wave's scratch memory or its stack.",
            _ => "It sets up or takes down the frame, or keeps a register that belongs to the caller.",
        },
    };
    (text.into(), Vec::new())
}

fn spill_or_reload(study: &Study, transfers: &Transfers, home: Var, is_spill: bool) -> (String, Vec<usize>) {
    let data = &study.func.vars[home];
    let name = named(study.body, data.origin).name;
    let name = if name.is_empty() { "a value" } else { &name };
    let place = match data.bank {
        Bank::Lane => "a lane of a VGPR",
        Bank::Accum => "an AGPR",
        _ => "scratch",
    };
    let (verb, direction) = if is_spill { ("spills", "to") } else { ("reloads", "from") };
    let text = format!("It {verb} {name} {direction} {place}: no register was free for the whole of its life.");
    (text, transfers.0[home.index()][usize::from(is_spill)].clone())
}

fn copy(study: &Study, to: Word, from: Word) -> &'static str {
    let func = study.func;
    let is_pinned = |word: Word| match word {
        Word::Var(var) => func.vars[var].pinned.is_some(),
        other => matches!(other, Word::Fixed(_)),
    };
    match (func.bank(from), func.bank(to)) {
        _ if is_pinned(to) => "A calling convention or an instruction demands the value in this register.",
        (None, _) => "It puts a constant in a register, as its user cannot take it as an operand.",
        (Some(Bank::Scalar), Some(Bank::Vector)) => {
            "It copies a uniform value to a VGPR, as its user cannot take it from an SGPR."
        }
        (from, to) if from != to => "It moves a value to the register file in which its user needs it.",
        _ if is_pinned(from) => "It moves a value out of the register that it arrived in, which is needed for another.",
        _ => {
            "Its user needs the value beside others in consecutive registers, or overwrites it while it is still needed."
        }
    }
}
