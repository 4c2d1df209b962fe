//! One function, from IR to text.

use gfxc_ir::{Align, AttrFlags, Body, CallConv, Diagnostic, Op};
use gfxc_opt::KeptAlloca;

use crate::emit::{self, Compiled};
use crate::explain::dump::{self, Dump};
use crate::explain::{self, Study};
use crate::mir::frame::too_large;
use crate::mir::{self, Bank};
use crate::post::frame::{self, FrameCode, Layout};
use crate::regalloc::{self, Allocation};
use crate::target::{Budget, Context, lacks};
use crate::{isel, lower, opt, post, sched};

pub fn compile_function(cx: &Context, mut body: Body) -> Result<Compiled, Diagnostic> {
    let is_explained = cx.options.explain == Some(cx.id);
    let is_dumped = cx.options.dump && (is_explained || cx.options.explain.is_none());
    let mut observer = Observer { cx, is_dumped, dumps: Vec::new() };
    observer.ir("prepare-module", &body);
    let kept = simplify(cx, &mut body, &mut observer)?;
    isel::shape(&mut body, cx.function.ret);
    observer.ir("shape-control-flow", &body);

    let (mut func, mut interface) = isel::select(cx, &body)?;
    opt::remove_dead_code(&mut func);
    observer.machine("select", &func, false);
    lower::switch_exec_modes(&mut func);
    observer.machine("exec-modes", &func, false);
    lower::apply_memory_model(&mut func, cx.os);
    observer.machine("memory-model", &func, false);
    lower::build_waterfalls(&mut func);
    observer.machine("waterfall", &func, false);
    lower::construct_ssa(&mut func);
    observer.machine("construct-ssa", &func, false);
    if cx.options.optimize {
        opt::pair_lds_accesses(&mut func);
        observer.machine("pair-lds", &func, false);
        opt::load_into_halves(&mut func);
        observer.machine("load-into-halves", &func, false);
        if opt::combine(&mut func, cx.settings.float_mode) {
            opt::remove_dead_code(&mut func);
        }
        observer.machine("combine", &func, false);
    }
    let [_, vgprs, agprs] = cx.settings.register_limits(false, true);
    opt::accumulate_in_agprs(&mut func, vgprs, agprs);
    observer.machine("place-accumulators", &func, false);
    opt::legalize(&mut func).map_err(|id| missing_instruction(cx, &body, &func.insts[id]))?;
    observer.machine("legalize", &func, true);
    let mut vgpr_goal = u16::MAX;
    if cx.options.optimize {
        let limits = scheduling_limits(cx, &func);
        opt::separate_tuples(&mut func);
        observer.machine("separate-tuples", &func, true);
        let target = func.target;
        opt::hoist_invariants(&mut func, |peaks| limits.room_for_invariants(&target, peaks));
        observer.machine("hoist-invariants", &func, true);
        vgpr_goal = sched::schedule(&mut func, &limits);
        observer.machine("schedule", &func, true);
    }

    regalloc::leave_ssa(&mut func);
    observer.machine("leave-ssa", &func, true);
    interface.settle_calls(cx, &mut func);
    let (allocation, budget) = allocate(cx, &mut func, vgpr_goal, &mut interface.warnings)?;
    observer.allocated("allocate", &mut func, &allocation);
    if cx.options.optimize {
        sched::schedule_again(&mut func, &allocation.places);
        observer.allocated("schedule-again", &mut func, &allocation);
    }

    let layout = frame::lay_out(&mut func, &allocation, &budget, interface.results);
    if layout.size > func.target.max_scratch_bytes() {
        return Err(too_large(
            cx.function.global.span,
            &format!("@{}", cx.function.global.name),
            layout.size.into(),
            &func.target,
        ));
    }
    check_frame_attributes(cx, &layout, &mut interface.warnings)?;
    let tags = is_explained.then(|| explain::tag(&mut body, &mut func));
    let frame = FrameCode { frame: &func.frame, layout: &layout, allocation: &allocation, target: &func.target };
    let mut code = post::lower(cx, &func, &frame, &interface.entry).map_err(|origin| {
        Diagnostic::error(cx.span_of(&body, origin), "this inline assembly names an operand that it does not have")
    })?;
    if !is_explained {
        // It is the largest table, and the passes that follow can use its memory.
        func.insts = Default::default();
    }
    let label_prefix = format!(".LBB{}_", cx.id.as_u32());
    let (is_entry, optimize) = (cx.function.conv.is_entry(), cx.options.optimize);
    post::finish(
        &mut code,
        &post::Options {
            target: &func.target,
            is_entry,
            is_graphics: cx.function.conv.is_gfx()
                || (cx.function.conv.is_shader() && cx.function.conv != CallConv::Cs),
            optimize,
            spare_pair: allocation.spare_pair,
            label_prefix: &label_prefix,
        },
        &mut |pass, code| {
            observer.dumps.extend(is_dumped.then(|| dump::of_code(pass, code, &func.target, &label_prefix)))
        },
    );

    let mut compiled = emit::write_function(cx, &body, &code, &frame, interface, &kept, &label_prefix)?;
    compiled.report.dumps = observer.dumps;
    compiled.report.explanation = tags.map(|tags| {
        Box::new(Study { cx, body: &body, func: &func, frame: &frame, budget: &budget, tags }.explain(&code))
    });
    Ok(compiled)
}

fn simplify(cx: &Context, body: &mut Body, observer: &mut Observer) -> Result<Vec<KeptAlloca>, Diagnostic> {
    let settings = cx.settings;
    let widest_access = |space: u32, align: Align| settings.widest_useful_access(space, align.bytes().min(16) as u32);
    let options = gfxc_opt::Options {
        optimize: cx.options.optimize,
        wave_size: settings.target.wave_size.into(),
        array_registers: settings.array_registers(cx.function.conv),
        is_native_atomic: &|op, ty, space, access| isel::is_native_atomic(settings, op, ty, space, access),
        widest_access: &widest_access,
        shares_private_memory: settings.target.has(gfxc_isa::Features::GLOBAL_SCRATCH_ADDRESSES),
        native_float8: settings.native_float8(),
    };
    gfxc_opt::transform(cx.module, cx.function, body, &options, &mut |name, body| observer.ir(name, body))
}

fn scheduling_limits(cx: &Context, func: &mir::Function) -> sched::Limits {
    let (settings, registers) = (cx.settings, cx.settings.register_limits(func.uses_agprs(), true));
    let by_lds =
        settings.target.waves_for_lds(cx.plan.lds.static_size(cx.id), settings.group_size.0..=settings.group_size.1);
    // A callable function has to save half of the VGPRs from v40 on.
    let free_vgprs = if cx.function.conv.is_entry() { registers[Bank::Vector as usize] } else { 40 };
    sched::Limits { registers, free_vgprs, waves: by_lds.min(settings.waves.1.unwrap_or(u32::MAX)) }
}

/// Tries the registers that the function is meant to keep to, and then all that the processor has.
fn allocate(
    cx: &Context,
    func: &mut mir::Function,
    vgpr_goal: u16,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Allocation, Budget), Diagnostic> {
    let (span, name) = (cx.function.global.span, &cx.function.global.name);
    let uses_agprs = func.uses_agprs();
    let mut budget = Budget { vgpr_goal, ..cx.settings.budget(cx.function.conv, uses_agprs, true) };
    let allocation = regalloc::allocate(func, &budget).or_else(|_| {
        warnings.push(Diagnostic::warning(
            span,
            format!("@{name} cannot keep to the registers that its attributes allow, and uses more"),
        ));
        budget = cx.settings.budget(cx.function.conv, uses_agprs, false);
        if !cx.function.conv.is_entry() {
            // A large result may take more than that. Whatever calls this has to hold the result too, or is refused.
            let pinned = func.vars.values().filter_map(|data| data.pinned).filter(|place| place.bank == Bank::Vector);
            let needed = pinned.map(|place| (place.index + 1).next_multiple_of(4)).max().unwrap_or(0);
            budget.limits[Bank::Vector as usize] = budget.limit(Bank::Vector).max(needed);
        }
        regalloc::allocate(func, &budget)
    });
    let allocation = allocation.map_err(|bank| {
        let clobbered = func.all_clobbers();
        if bank == Bank::Vector
            && mir::PhysReg::vector(0).run(budget.limit(bank).into()).all(|at| clobbered.contains(at))
        {
            let message =
                format!("@{name} needs a VGPR to keep SGPRs in, but its calls and inline assembly destroy every one");
            return Diagnostic::error(span, message)
                .with_help("leave a callee-saved VGPR, such as v40, out of the clobbers");
        }
        let file = ["SGPRs", "VGPRs", "AGPRs"].get(bank as usize).unwrap_or(&"registers");
        Diagnostic::error(
            span,
            format!("an instruction of @{name} needs more {file} at once than its work-group size leaves it"),
        )
        .with_help("lower \"amdgpu-flat-work-group-size\", or give inline assembly fewer operands")
    })?;
    Ok((allocation, budget))
}

fn check_frame_attributes(cx: &Context, layout: &Layout, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    let (span, name, size) = (cx.function.global.span, &cx.function.global.name, layout.size);
    if let Some(limit) = cx.settings.stack_warning.filter(|&limit| size > limit) {
        let message = format!("the frame of @{name} takes {size} bytes, and its \"warn-stack-size\" is {limit}");
        warnings.push(Diagnostic::warning(span, message));
    }
    if cx.function.attrs.has(AttrFlags::NAKED) && (size > 0 || !layout.scalar_saves.is_empty()) {
        let error = Diagnostic::error(span, format!("@{name} is naked, but needs a frame"));
        return Err(error.with_help("keep to inline assembly that clobbers no callee-saved register, or drop `naked`"));
    }
    Ok(())
}

fn missing_instruction(cx: &Context, body: &Body, inst: &mir::Inst) -> Diagnostic {
    let (op, target) = (inst.op().unwrap_or(gfxc_isa::op::V_ILLEGAL), &cx.settings.target);
    let user = match inst.origin.map(|value| body[value].op) {
        Some(Op::Target(intrinsic)) => intrinsic.full_name(),
        Some(Op::Intrinsic(intrinsic)) => format!("llvm.{}", intrinsic.name()),
        _ => "this".into(),
    };
    lacks(target, op, &user, cx.span_of(body, inst.origin))
}

/// Dumps and verifies between passes, when asked to.
struct Observer<'a> {
    cx: &'a Context<'a>,
    is_dumped: bool,
    dumps: Vec<Dump>,
}

impl Observer<'_> {
    fn ir(&mut self, pass: &str, body: &Body) {
        if self.is_dumped {
            self.dumps.push(dump::of_ir(pass, self.cx, body));
        }
    }

    /// Before `legalize`, operands need not suit their instructions.
    fn machine(&mut self, pass: &str, func: &mir::Function, is_legal: bool) {
        if self.is_dumped {
            self.dumps.push(dump::of_machine_ir(pass, func));
        }
        if self.cx.options.verify {
            mir::verify::verify(func, is_legal).unwrap_or_else(|fault| self.fail(pass, &fault, func));
        }
    }

    /// The dump shows each variable's register, as if it were pinned there.
    fn allocated(&mut self, pass: &str, func: &mut mir::Function, allocation: &Allocation) {
        let vars = self.is_dumped.then(|| func.vars.clone());
        if self.is_dumped {
            func.vars.values_mut().zip(&allocation.places).for_each(|(data, &place)| data.pinned = place);
        }
        self.machine(pass, func, true);
        vars.into_iter().for_each(|vars| func.vars = vars);
        if self.cx.options.verify {
            regalloc::check(func, &allocation.places).unwrap_or_else(|fault| self.fail(pass, &fault, func));
        }
    }

    fn fail(&self, pass: &str, fault: &str, func: &mir::Function) -> ! {
        panic!("after {pass} of @{}: {fault}\n{func}", self.cx.function.global.name)
    }
}
