//! The instructions behind a wrong value: the one that stored it, and the last of those that computed it.

use gfxc_ir::Module;
use gfxc_isa::{Reg, Role, Traits};

use super::Verdict;
use super::compare::{Culprit, culprit};
use crate::lint::Site;
use crate::machine::dispatch::entry::{Entry, Source};
use crate::machine::step::Code;
use crate::machine::watch::{Moment, Watcher};
use crate::program::Program;
use crate::run::run_watched;

/// Beyond so many, a list no longer points anywhere.
const MOST_SITES: usize = 12;

/// In the order in which they ran. There are none if the run stops, as that names its own instruction, or if the code
/// never writes the value.
pub fn blame(module: &Module, program: &Program, verdict: &Verdict) -> Vec<Site> {
    slice(module, program, verdict).unwrap_or_default()
}

fn slice(module: &Module, program: &Program, verdict: &Verdict) -> Option<Vec<Site>> {
    let Verdict::Differ(what, Some(launch)) = verdict else { return None };
    let watch =
        |mut watcher: Watcher| run_watched(program, Some(module), launch, Some(&mut watcher)).ok().map(|_| watcher);
    let (store, mut wanted) = match culprit(what)? {
        Culprit::Memory(address) => (Some(watch(Watcher::seeking_store(address))?.last_store?), Vec::new()),
        Culprit::Result { byte } => (None, vec![Reg::vgpr(u16::try_from(byte / 4).ok()?, 1)]),
    };
    let Moment { group, wave, .. } = store.unwrap_or_default();
    let trace = watch(Watcher::tracing(group, wave))?.trace;
    let source = Source { module, function: &module.functions[module.find_function(launch.name())?] };
    let mut code = Code::new(program, Entry::find(program, launch.name(), Some(source)).ok()?.target);

    let (mut before, mut addresses) = (&trace[..], Vec::new());
    if let Some(store) = store {
        let step = code.at(trace.get(store.step as usize)?.0).ok()?;
        wanted.extend(step.inst.operand(Role::Data).and_then(|data| data.reg()).into_iter().flat_map(dwords));
        (before, addresses) = (&trace[..store.step as usize], vec![step.address]);
    }
    for step in before.iter().rev().filter_map(|&(address, _)| code.at(address).ok()) {
        if addresses.len() < MOST_SITES && step.writes_any(&wanted) {
            wanted.retain(|&register| !step.writes_any(&[register]));
            // A load's address is seldom what is wrong with its value.
            wanted.extend(step.reads.iter().copied().filter(|_| !step.is(Traits::LOAD)).flat_map(dwords));
            wanted.sort_unstable();
            wanted.dedup();
            addresses.extend(Some(step.address).filter(|address| !addresses.contains(address)));
        }
    }
    Some(addresses.into_iter().rev().map(|address| Site::new(&mut code, address)).collect())
}

fn dwords(register: Reg) -> impl Iterator<Item = Reg> {
    (0..register.count).map(move |dword| register.part(dword, 1))
}
