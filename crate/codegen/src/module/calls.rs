//! Carries register counts and stack sizes up the call graph.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use gfxc_analysis::graph::strongly_connected;
use gfxc_ir::{Diagnostic, FuncId, Module, SharedSort};
use gfxc_object::abi;

use crate::emit::Compiled;
use crate::target::{Plan, TargetChoice};

/// Before version 5 a code object cannot say that its stack is unbounded, so llc's guess goes in the size.
const ASSUMED_UNKNOWN_STACK: u32 = 16384;
/// What a function with no attributes may use in a work-group of 1,024.
const ASSUMED_UNKNOWN_VGPRS: u16 = 128;

#[derive(Clone, Copy, Default)]
struct Registers {
    counts: [u32; 3],
    vcc: bool,
    flat_scratch: bool,
}

impl Registers {
    fn of(function: &abi::Function) -> Registers {
        Registers {
            counts: [function.sgprs, function.vgprs, function.agprs],
            vcc: function.uses_vcc,
            flat_scratch: function.uses_flat_scratch,
        }
    }

    fn with(self, other: Registers) -> Registers {
        let counts = [0, 1, 2].map(|bank| self.counts[bank].max(other.counts[bank]));
        Registers { counts, vcc: self.vcc || other.vcc, flat_scratch: self.flat_scratch || other.flat_scratch }
    }
}

pub fn carry_resources_up(
    module: &Module,
    plan: &Plan,
    choice: &TargetChoice,
    functions: &mut [(FuncId, Compiled)],
) -> Result<(), Diagnostic> {
    let mut indices: SecondaryMap<FuncId, Option<usize>> = SecondaryMap::new();
    functions.iter().enumerate().for_each(|(index, &(id, _))| indices[id] = Some(index));
    let callable = functions.iter().filter(|(_, compiled)| !compiled.abi.is_entry());
    let any_callable = callable.fold(Registers::default(), |all, (_, compiled)| all.with(Registers::of(&compiled.abi)));

    // The plan's graph lacks the calls that the optimiser has since made direct.
    let callees_of =
        |(_, compiled): &(FuncId, Compiled)| compiled.callees.iter().filter_map(|&callee| indices[callee?]).collect();
    let edges: Vec<Vec<usize>> = functions.iter().map(callees_of).collect();
    for members in strongly_connected(&edges) {
        let (mut registers, mut below, mut is_dynamic) = (Registers::default(), 0, false);
        for (id, compiled) in members.iter().map(|&member| &functions[member]) {
            registers = registers.with(Registers::of(&compiled.abi));
            is_dynamic |= compiled.abi.frame_is_dynamic;
            below = below.max(compiled.outgoing_bytes);
            for &callee in &compiled.callees {
                match callee.and_then(|callee| indices[callee]) {
                    Some(index) if members.contains(&index) => is_dynamic = true,
                    Some(index) => {
                        let callee = &functions[index].1.abi;
                        registers = registers.with(Registers::of(callee));
                        (below, is_dynamic) = (below.max(callee.scratch_bytes), is_dynamic || callee.stack_is_dynamic);
                    }
                    None => {
                        // A function of another module may use all that this one is allowed to.
                        let limits = plan.settings(*id).budget(module.functions[*id].conv, false, false).limits;
                        let counts = if callee.is_some() {
                            [limits[0].into(), limits[1].min(ASSUMED_UNKNOWN_VGPRS).into(), 0]
                        } else {
                            [0; 3]
                        };
                        registers = registers.with(any_callable).with(Registers {
                            counts,
                            vcc: true,
                            flat_scratch: choice.target.has(gfxc_isa::Features::FLAT),
                        });
                        is_dynamic = true;
                    }
                }
            }
        }
        for &member in &members {
            let (id, Compiled { abi, report, callees, .. }) = &mut functions[member];
            [abi.sgprs, abi.vgprs, abi.agprs] = registers.counts;
            (abi.uses_vcc, abi.uses_flat_scratch, abi.stack_is_dynamic) =
                (registers.vcc, registers.flat_scratch, is_dynamic);
            let guess =
                if is_dynamic && abi.is_entry() && choice.code_object_version < 5 { ASSUMED_UNKNOWN_STACK } else { 0 };
            abi.scratch_bytes = abi.frame_bytes.saturating_add(below.max(guess));
            let function = &module.functions[*id];
            if abi.is_entry() && abi.scratch_bytes > abi.target.max_scratch_bytes() {
                let what = format!("@{} with what it calls", abi.name);
                return Err(crate::mir::frame::too_large(
                    function.global.span,
                    &what,
                    abi.scratch_bytes.into(),
                    &abi.target,
                ));
            }
            callees.sort_shared();
            callees.dedup();
            let known = || callees.iter().flatten().copied();
            report.callees = known().filter_map(|callee| indices[callee]).collect();
            report.external_callees = known()
                .filter(|&callee| indices[callee].is_none())
                .map(|callee| module.functions[callee].global.name.clone())
                .collect();
            report.calls_indirectly = callees.contains(&None);
            report.may_be_called_indirectly =
                !abi.is_entry() && (plan.address_taken[*id] || !function.global.linkage.is_local());
        }
    }
    Ok(())
}

/// Tells the user that counts rest on a guess, if any function calls one that is not here.
pub fn note_guesses(module: &Module, functions: &[(FuncId, Compiled)]) -> Option<Diagnostic> {
    const MOST_NAMED: usize = 4;
    let callees = functions.iter().flat_map(|(_, compiled)| compiled.callees.iter().flatten().copied());
    let missing: BTreeSet<FuncId> = callees.filter(|&callee| !module.functions[callee].is_definition).collect();
    let globals = || missing.iter().map(|&callee| &module.functions[callee].global);
    let span = globals().next()?.span;
    let mut names: Vec<String> = globals().take(MOST_NAMED).map(|global| format!("@{}", global.name)).collect();
    names.extend((missing.len() > MOST_NAMED).then(|| format!("and {} more", missing.len() - MOST_NAMED)));
    let message = format!(
        "the module calls {} without defining {}, so the callers' counts are a guess: up to {ASSUMED_UNKNOWN_VGPRS} \
         VGPRs, every SGPR, and a stack of unknown depth",
        names.join(", "),
        if missing.len() == 1 { "it" } else { "them" },
    );
    Some(Diagnostic::note(span, message).with_help("link the definitions in, as with llvm-link, for exact counts"))
}
