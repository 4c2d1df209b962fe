//! Puts into words the hazard that an instruction says it covers.

use gfxc_isa::Target;

use super::listing::Listing;
use crate::post::{Cover, Line, Role};

pub fn why(listing: &Listing, at: usize, cover: &Cover, target: &Target) -> (String, Vec<usize>) {
    let (cause, served) = (cover.cause.map(|number| listing.numbered[&number]), listing.served(at));
    let described = cover.hazards.iter().map(|hazard| hazard.name_and_trigger());
    let mut sentences: Vec<String> = described.map(|(name, trigger)| format!("{name}: {trigger}.")).collect();
    if let Some((first, states)) = cause.zip(cover.wait_states) {
        let [first, then] = [listing.lines[first], served].map(|line| name(line, target));
        let unit = if states == 1 { "wait state" } else { "wait states" };
        sentences.push(format!("So {then} must come {states} {unit} after {first}."));
    }
    if matches!(served.role, Role::Call | Role::Return | Role::Jump | Role::ReturnToEpilog | Role::Asm(_)) {
        sentences.push("The code that runs next is not known here, so the worst is assumed.".into());
    }
    (sentences.join(" "), cause.into_iter().collect())
}

fn name(line: &Line, target: &Target) -> &'static str {
    match line.role {
        Role::Asm(_) => "inline assembly",
        Role::ReturnToEpilog => "the epilog",
        _ => line.inst.op.mnemonic(target),
    }
}
