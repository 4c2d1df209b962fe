//! Why a wait is there.

use gfxc_isa::{Generation, Reg, Target, Traits, op, print_register};

use super::listing::Listing;
use crate::mir::Reason;
use crate::post::{Line, Role};

/// Why the compiler put a wait here.
pub fn why(listing: &Listing, wait: usize, awaited: &[usize], target: &Target) -> String {
    let next = listing.served(wait);
    let awaited = || awaited.iter().map(|&at| listing.lines[at]);
    let touches = |registers: &[Reg], own: &Reg| registers.iter().any(|other| other.overlaps(*own));
    let (reads, writes): (_, Vec<Reg>) = (next.reads(), next.writes().collect());
    let name_of = |register: Reg| {
        let mut name = String::new();
        print_register(register, &mut name);
        name
    };
    let about = |verb: &str, register: Reg, state: &str| {
        format!("The next instruction {verb} {}, which {state}.", name_of(register))
    };
    if listing.lines[wait].inst.op == op::S_WAIT_XCNT {
        return match awaited().flat_map(Line::reads).find(|own| touches(&writes, own)) {
            Some(register) => about("overwrites", register, "an access reads again if its address faults"),
            None => "An access whose address faults is replayed, so those in flight must be past translation.".into(),
        };
    }
    let in_loop: Vec<Reg> =
        listing.loop_after(wait).iter().flat_map(|line| line.reads().into_iter().chain(line.writes())).collect();
    if let Some(name) = awaited().flat_map(Line::writes).find(|own| touches(&in_loop, own)).map(name_of) {
        return format!(
            "The loop that follows uses {name}, which may still be loading. To wait here spares each turn a wait."
        );
    }
    for register in awaited().flat_map(Line::writes) {
        for (verb, registers) in [("needs", &reads[..]), ("overwrites", &writes[..])] {
            if touches(registers, &register) {
                return about(verb, register, "may still be loading");
            }
        }
    }
    let reads_late = |line: &&Line| line.inst.op == op::EXP || target.generation() == Generation::Gfx6;
    if let Some(register) = awaited().filter(reads_late).flat_map(Line::reads).find(|own| touches(&writes, own)) {
        return about("overwrites", register, "an export or store may not have read yet");
    }
    let is_on_entry = listing.lines[..=wait].iter().all(|line| line.reason == Reason::Wait);
    match next.role {
        _ if is_on_entry => "A function starts by waiting for whatever its caller left in flight.",
        _ if awaited().next().is_none() => "Stores that a caller or a callee left in flight must be over first.",
        Role::Return | Role::ReturnToEpilog => "What is in flight must be over before the function returns.",
        _ if next.inst.op == op::S_BARRIER => "What is in flight must be over before the barrier.",
        _ if matches!(listing.lines[wait].inst.op, op::S_WAIT_ASYNCCNT | op::S_WAIT_TENSORCNT) => {
            "The transfers to or from LDS before the mark that is awaited must be over."
        }
        _ if awaited().any(|line| line.inst.op.is(Traits::LOAD) && line.writes().next().is_none()) => {
            "Data that is being loaded into LDS must have arrived before LDS is accessed."
        }
        _ => "It keeps memory accesses in order, as a fence, an atomic or volatile access, or a message demands.",
    }
    .into()
}
