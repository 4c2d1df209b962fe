//! Runs one pass on machine IR's text, for the tests in `tests/passes`.

use cranelift_entity::EntityRef;
use gfxc_isa::Target;

use crate::mir::{self, Bank, Function, RegisterSet};
use crate::target::{Budget, FloatMode, Os};
use crate::{lower, opt, regalloc, sched};

const DEFAULT_MODE: FloatMode = FloatMode {
    single_denormals: 3,
    other_denormals: 3,
    is_single_dynamic: false,
    is_other_dynamic: false,
    ieee: true,
    dx10_clamp: true,
};

/// `limits` are the SGPRs, VGPRs and AGPRs that the function may use. The verifier runs before and after the pass.
pub fn run_pass(pass: &str, text: &str, target: Target, limits: [u16; 3]) -> Result<String, String> {
    let func = &mut mir::parse(text, target)?;
    mir::verify::verify(func, false)?;
    let [sgprs, vgprs, agprs] = limits;
    let budget =
        &Budget { limits, vgpr_goal: vgprs, reserved: RegisterSet::default(), preserved: RegisterSet::default() };

    match pass {
        "verify" => {}
        "dead-code" => opt::remove_dead_code(func),
        "exec-modes" => lower::switch_exec_modes(func),
        "memory-model" => lower::apply_memory_model(func, Os::Hsa),
        "waterfall" => lower::build_waterfalls(func),
        "construct-ssa" => lower::construct_ssa(func),
        "pair-lds" => opt::pair_lds_accesses(func),
        "load-into-halves" => opt::load_into_halves(func),
        "combine" => _ = opt::combine(func, DEFAULT_MODE),
        "place-accumulators" => opt::accumulate_in_agprs(func, vgprs, agprs),
        "legalize" => {
            opt::legalize(func).map_err(|id| format!("the target lacks `{}`", func.display(&func.insts[id])))?
        }
        "separate-tuples" => opt::separate_tuples(func),
        "hoist-invariants" => opt::hoist_invariants(func, |_| [sgprs.into(), vgprs.into()]),
        "schedule" => _ = sched::schedule(func, &sched::Limits { registers: limits, free_vgprs: vgprs, waves: 1 }),
        "leave-ssa" => regalloc::leave_ssa(func),
        "spill" => {
            func.is_ssa = false;
            for (bank, limit) in [(Bank::Scalar, sgprs.into()), (Bank::Vector, vgprs.into())] {
                regalloc::spill(func, &regalloc::Request { bank, budget, limit, agpr_limit: agprs.into() });
            }
        }
        "allocate" => allocate(func, budget)?,
        _ => return Err(format!("there is no pass `{pass}`")),
    }
    mir::verify::verify(func, false)?;
    Ok(func.to_string())
}

/// Pins each variable to its register, which the text then shows.
fn allocate(func: &mut Function, budget: &Budget) -> Result<(), String> {
    regalloc::leave_ssa(func);
    let allocation = regalloc::allocate(func, budget).map_err(|bank| format!("the {bank:?} registers ran out"))?;
    regalloc::check(func, &allocation.places)?;
    func.vars.iter_mut().for_each(|(var, data)| data.pinned = allocation.places[var.index()]);
    Ok(())
}
