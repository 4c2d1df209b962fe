//! What a wait waits for: the operations that may be in flight before it, and are over after it.

use gfxc_isa::{Generation, Reg, Target, Traits, op, print_register};

use super::listing::Listing;
use crate::mir::Reason;
use crate::post::{Line, Role, counters_raised_by, counts_awaited_by};

/// These bound the search from one wait, and so keep a whole function's linear. No real one comes near them.
const MOST_STEPS: usize = 1 << 14;
const MOST_BRANCHES: usize = 1 << 9;

/// A place in the search backwards along one counter.
#[derive(Clone, Copy, PartialEq)]
struct Trail {
    at: usize,
    /// How many more operations the wait leaves in flight.
    spared: u8,
    /// How many more operations earlier waits can have left in flight, once one has been passed.
    left: Option<u8>,
}

pub fn awaited(listing: &Listing, wait: usize, target: &Target) -> Vec<usize> {
    let mut found = Vec::new();
    for (counter, count) in counts_awaited_by(listing.lines[wait], target).into_iter().enumerate() {
        let Some(spared) = count else { continue };
        let mut work: Vec<Trail> =
            listing.predecessors(wait).take(MOST_BRANCHES).map(|at| Trail { at, spared, left: None }).collect();
        let mut seen = Vec::new();
        for _ in 0..MOST_STEPS {
            let Some(mut trail) = work.pop() else { break };
            let line = listing.lines[trail.at];
            // Paths part only at branches, so that is where they meet again on the way back.
            if line.branch_target().is_some() {
                if seen.len() == MOST_BRANCHES || seen.contains(&trail) {
                    continue;
                }
                seen.push(trail);
            }
            if let Some(count) = counts_awaited_by(line, target)[counter] {
                trail.left = Some(trail.left.map_or(count, |left| left.min(count)));
            } else if counters_raised_by(line, target)[counter] {
                if let (0, Err(place)) = (trail.spared, found.binary_search(&trail.at)) {
                    found.insert(place, trail.at);
                }
                trail.spared = trail.spared.saturating_sub(1);
                trail.left = trail.left.map(|left| left - 1);
            }
            if trail.left != Some(0) && line.role != Role::Call {
                work.extend(listing.predecessors(trail.at).take(MOST_BRANCHES).map(|at| Trail { at, ..trail }));
            }
        }
    }
    found
}

/// Why the compiler put a wait here.
pub fn why(listing: &Listing, wait: usize, awaited: &[usize], target: &Target) -> String {
    let next = listing.served(wait);
    let awaited = || awaited.iter().map(|&at| listing.lines[at]);
    let touches = |registers: &[Reg], own: &Reg| registers.iter().any(|other| other.overlaps(*own));
    let (reads, writes): (_, Vec<Reg>) = (next.reads(), next.writes().collect());
    let about = |verb: &str, register: Reg, state: &str| {
        let mut name = String::new();
        print_register(register, &mut name);
        format!("The next instruction {verb} {name}, which {state}.")
    };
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
        _ if awaited().any(|line| line.inst.op.is(Traits::LOAD) && line.writes().next().is_none()) => {
            "Data that is being loaded into LDS must have arrived before LDS is accessed."
        }
        _ => "It keeps memory accesses in order, as a fence, an atomic or volatile access, or a message demands.",
    }
    .into()
}
