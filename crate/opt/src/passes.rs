//! The passes over one function, in their order.

use gfxc_ir::{Body, Diagnostic, Function, Module};

use crate::{Context, KeptAlloca, Options, expand, simplify};
use Pass::{Change, Check, Promote};
use When::{After, Always, Optimizing, OptimizingBranches};

/// Each round can uncover more: a pointer to one alloca may have been kept in another.
const ALLOCA_ROUNDS: usize = 6;

enum Pass {
    /// It tells whether it changed anything.
    Change(fn(Context, &mut Body) -> bool),
    /// Turns allocas into values: whether arrays too, and in how many rounds.
    Promote(bool, usize),
    Check(fn(Context, &Body) -> Result<(), Diagnostic>),
}

enum When {
    Always,
    Optimizing,
    /// Only in a function with branches, and whose inactive lanes do not matter.
    OptimizingBranches,
    /// If it holds, and the last run of one of these passes changed something.
    After(&'static When, &'static [&'static str]),
}

const EXPANSIONS: &[&str] = &["expand-operations", "expand-fat-pointers"];
const LATE_REWRITES: &[&str] = &["reduce-strides", "merge-constant-loads", "merge-accesses"];

#[rustfmt::skip]
const PASSES: &[(&str, Pass, When)] = &[
    ("bound-lifetimes",      Change(simplify::bound_lifetimes),       Always),
    ("clean-cfg",            Change(clean_cfg),                       Always),
    ("expand-memory",        Change(expand::memory_intrinsics),       Always),
    ("split-aggregates",     Change(simplify::split_aggregates),      Optimizing),
    ("promote-allocas",      Promote(false, ALLOCA_ROUNDS),           Optimizing),
    // Numbering may take the flags off an index that it finds twice, so this comes first.
    ("split-offsets",        Change(simplify::split_offsets),         Optimizing),
    ("number-values",        Change(simplify::number_values),         Optimizing),
    ("promote-arrays",       Promote(true, 1),                        Optimizing),
    ("fold-group-sizes",     Change(simplify::fold_group_sizes),      Optimizing),
    ("infer-address-spaces", Change(simplify::infer_address_spaces),  Optimizing),
    ("number-values",        Change(simplify::number_values),         After(&Optimizing, &["promote-arrays", "fold-group-sizes", "infer-address-spaces"])),
    ("check-growth",         Check(expand::check_growth),             Always),
    ("expand-operations",    Change(expand::operations),              Always),
    ("check-fat-pointers",   Check(|_, body| expand::check_fat_pointers(body)), Always),
    ("expand-fat-pointers",  Change(expand::fat_pointers),            Always),
    ("remove-dead-code",     Change(simplify::remove_dead_code),      After(&Always, EXPANSIONS)),
    ("split-offsets",        Change(simplify::split_offsets),         Optimizing),
    ("number-values",        Change(simplify::number_values),         After(&Optimizing, &["split-offsets", EXPANSIONS[0], EXPANSIONS[1]])),
    ("remove-dead-code",     Change(simplify::remove_dead_code),      Optimizing),
    ("mark-noclobber",       Change(simplify::mark_noclobber),        Optimizing),
    ("form-selects",         Change(simplify::form_selects),          OptimizingBranches),
    ("move-code",            Change(simplify::move_code),             OptimizingBranches),
    ("reduce-strides",       Change(simplify::reduce_strides),        OptimizingBranches),
    ("merge-constant-loads", Change(simplify::merge_constant_loads),  Optimizing),
    ("merge-accesses",       Change(simplify::merge_accesses),        Optimizing),
    ("number-values",        Change(simplify::number_values),         After(&Optimizing, LATE_REWRITES)),
    ("remove-dead-code",     Change(simplify::remove_dead_code),      After(&Optimizing, LATE_REWRITES)),
];

fn clean_cfg(cx: Context, body: &mut Body) -> bool {
    if cx.options.optimize { simplify::clean_cfg(body) } else { simplify::prune_cfg(body) }
}

impl When {
    fn holds(&self, cx: Context, body: &Body, changed: &[&str]) -> bool {
        match self {
            Always => true,
            Optimizing => cx.options.optimize,
            OptimizingBranches => cx.options.optimize && body.layout.len() > 1 && !simplify::uses_inactive_lanes(body),
            After(when, passes) => when.holds(cx, body, changed) && passes.iter().any(|pass| changed.contains(pass)),
        }
    }
}

/// Expands and simplifies one function, calling `dump` with the name of each pass after it has run.
///
/// Leaves: no unreachable block; no `memcpy` or kin, masked access, vector reduction, `is.constant`, `objectsize`,
/// exact `frem`, wide division or conversion, atomic that is not native, or access through a fat pointer.
pub fn transform(
    module: &Module,
    function: &Function,
    body: &mut Body,
    options: &Options,
    dump: &mut dyn FnMut(&str, &Body),
) -> Result<Vec<KeptAlloca>, Diagnostic> {
    let (cx, mut kept, mut changed) = (Context { module, function, options }, Vec::new(), Vec::new());
    for (name, pass, when) in PASSES {
        if !when.holds(cx, body, &changed) {
            continue;
        }
        let has_changed = match *pass {
            Change(pass) => pass(cx, body),
            Promote(arrays, rounds) => {
                (0..rounds).take_while(|_| simplify::promote_allocas(cx, body, arrays, &mut kept)).count() > 0
            }
            Check(check) => {
                check(cx, body)?;
                continue;
            }
        };
        changed.retain(|other| other != name);
        changed.extend(has_changed.then_some(*name));
        dump(name, body);
    }
    Ok(kept)
}
