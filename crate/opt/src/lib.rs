//! Internal to gfxc: IR clean-up, expansion and analyses.
//!
//! [`prepare`] works on the whole module; [`transform`] then works on one body at a time, on any thread. This crate
//! knows AMDGPU's address spaces and ABI, but no processor: what differs between them comes in through [`Options`].
//!
//! Instruction selection deals with vectors, aggregates, wide integers, division up to 64 bits, switches and
//! irreducible flow, so they are left as they are.

mod analysis;
mod expand;
mod module;
mod pieces;
mod rewrite;
mod simplify;

use gfxc_ir::{Access, Align, Body, Diagnostic, Function, Module, Op, RmwOp, Type, Value};
pub use module::{Prepared, add_constructor_kernels, prepare};

/// What one function's processor can do.
pub struct Options<'a> {
    /// False at `-O0`, where only what selection cannot do without is done.
    pub optimize: bool,
    pub wave_size: u32,
    /// How many registers, in all, may hold private arrays that are indexed at run time.
    pub array_registers: u32,
    /// Whether there is an instruction for an `atomicrmw` of this type in this address space. It is asked only
    /// about 32 bits or more, and never about private memory.
    pub is_native_atomic: &'a dyn Fn(RmwOp, Type, u32, Access) -> bool,
    /// The most bytes, up to 16, that it pays to access at once in an address space, given the alignment.
    pub widest_access: &'a dyn Fn(u32, Align) -> u32,
    /// The formats that `cvt.f32.fp8` and `cvt.f32.bf8` read, if the processor has them.
    pub native_float8: &'a [&'a str],
}

/// An alloca that stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptAlloca {
    pub alloca: Value,
    /// The instruction that is to blame. It may since have left its block, but its span is good.
    pub cause: Value,
    pub reason: KeptReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptReason {
    /// Its size is not constant, or it is outside the entry block.
    Dynamic,
    /// An access is volatile, or an atomic update.
    Volatile,
    /// Its address is stored, passed, compared or chosen at run time.
    Escapes,
    /// It is indexed at run time, and too large for registers.
    Indexed,
    /// An access is out of bounds, or cuts across elements.
    Irregular,
}

/// What every pass may look at.
#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    function: &'a Function,
    options: &'a Options<'a>,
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
    const ALLOCA_ROUNDS: usize = 6;
    let cx = Context { module, function, options };
    let mut run = |name: &str, body: &mut Body, pass: &mut dyn FnMut(Context, &mut Body) -> bool| {
        let changed = pass(cx, body);
        dump(name, body);
        changed
    };
    let optimize = options.optimize;
    let mut kept = Vec::new();

    run("bound-lifetimes", body, &mut simplify::bound_lifetimes);
    run("clean-cfg", body, &mut |_, body| if optimize { simplify::clean_cfg(body) } else { simplify::prune_cfg(body) });
    run("expand-memory", body, &mut expand::memory_intrinsics);
    if optimize {
        run("split-aggregates", body, &mut simplify::split_aggregates);
        // Each round can uncover more: a pointer to one alloca may have been kept in another.
        for _ in 0..ALLOCA_ROUNDS {
            if !run("promote-allocas", body, &mut |cx, body| simplify::promote_allocas(cx, body, false, &mut kept)) {
                break;
            }
        }
        // Numbering may take the flags off an index that it finds twice.
        run("split-offsets", body, &mut simplify::split_offsets);
        run("number-values", body, &mut simplify::number_values);
        let promoted =
            run("promote-arrays", body, &mut |cx, body| simplify::promote_allocas(cx, body, true, &mut kept));
        let folded = run("fold-group-sizes", body, &mut simplify::fold_group_sizes);
        if run("infer-address-spaces", body, &mut simplify::infer_address_spaces) || promoted || folded {
            run("number-values", body, &mut simplify::number_values);
        }
    }
    expand::check_growth(cx, body)?;
    let mut expanded = run("expand-operations", body, &mut expand::operations);
    expand::check_fat_pointers(body)?;
    expanded |= run("expand-fat-pointers", body, &mut expand::fat_pointers);
    if expanded {
        run("remove-dead-code", body, &mut simplify::remove_dead_code);
    }
    if optimize {
        if run("split-offsets", body, &mut simplify::split_offsets) || expanded {
            run("number-values", body, &mut simplify::number_values);
        }
        run("remove-dead-code", body, &mut simplify::remove_dead_code);
        run("mark-noclobber", body, &mut simplify::mark_noclobber);
        let mut is_untidy = false;
        if body.layout.len() > 1 && !simplify::uses_inactive_lanes(body) {
            run("form-selects", body, &mut simplify::form_selects);
            run("move-code", body, &mut simplify::move_code);
            is_untidy = run("reduce-strides", body, &mut simplify::reduce_strides);
        }
        is_untidy |= run("merge-constant-loads", body, &mut simplify::merge_constant_loads);
        if run("merge-accesses", body, &mut simplify::merge_accesses) || is_untidy {
            run("number-values", body, &mut simplify::number_values);
            run("remove-dead-code", body, &mut simplify::remove_dead_code);
        }
    }
    Ok(kept)
}

/// Whether any live instruction has an operation that passes the test. It lets a pass skip most functions.
fn has_op(body: &Body, test: impl Fn(Op) -> bool) -> bool {
    body.insts().any(|inst| test(body[inst].op))
}
