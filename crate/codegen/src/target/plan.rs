//! What must be known of all functions before any is compiled: settings, the call graph, and implicit inputs.

use cranelift_entity::{EntityRef, SecondaryMap};
use gfxc_analysis::graph::strongly_connected;
use gfxc_ir::{
    AttrFlags, Body, CallConv, CallSite, Callee, CastOp, Chunk, Const, Diagnostic, FuncId, Function, Intrinsic, Module,
    Op, Span,
};
use gfxc_ir::{Symbol, Type, Value, VarId, space};
use gfxc_isa::Features;
use rustc_hash::{FxHashMap, FxHashSet};

use super::SourceFiles;
use super::features::CALL_FEATURES;
use super::lds::{Lds, lds_kernel_id};
use super::{Settings, TargetChoice};
use crate::target::abi::Needs;

/// What a function's own code refers to.
#[derive(Clone, Default)]
pub struct References {
    pub callees: Vec<(FuncId, Span)>,
    pub calls_indirectly: bool,
    /// Variables in LDS or GDS.
    pub shared_variables: Vec<VarId>,
}

pub struct Plan {
    settings: SecondaryMap<FuncId, Option<Settings>>,
    pub needs: SecondaryMap<FuncId, Needs>,
    pub makes_calls: SecondaryMap<FuncId, bool>,
    pub address_taken: SecondaryMap<FuncId, bool>,
    /// Functions that can be compiled at the same time, once those of the levels before are done.
    pub levels: Vec<Vec<FuncId>>,
    /// One more than each function's place in `levels`.
    heights: SecondaryMap<FuncId, usize>,
    pub lds: Lds,
    pub source_files: SourceFiles,
    /// What no kernel of the module has, so that no call need pass it on.
    never_supplied: Needs,
}

impl Plan {
    pub fn new(module: &Module, choice: &TargetChoice, diagnostics: &mut Vec<Diagnostic>) -> Option<Plan> {
        let mut plan = Plan {
            settings: SecondaryMap::new(),
            needs: SecondaryMap::new(),
            makes_calls: SecondaryMap::new(),
            address_taken: SecondaryMap::new(),
            levels: Vec::new(),
            heights: SecondaryMap::new(),
            lds: Lds::default(),
            source_files: SourceFiles::of(module),
            never_supplied: match module.functions.values().any(|function| lds_kernel_id(module, function).is_some()) {
                true => Needs::empty(),
                false => Needs::LDS_KERNEL_ID,
            },
        };
        let mut references: SecondaryMap<FuncId, References> = SecondaryMap::new();
        // Most functions of a module have the same long list of features.
        let mut targets = FxHashMap::default();
        for (id, function) in module.functions.iter() {
            let Some(body) = &function.body else { continue };
            let features = (function.attrs.string("target-features"), function.attrs.string("target-cpu"));
            let target = *targets.entry(features).or_insert_with(|| choice.target_of(function, diagnostics));
            plan.settings[id] = Settings::new(module, function, choice, target, diagnostics);
            references[id] = plan.scan(module, id, body, choice);
        }
        for (_, chunk) in
            module.variables.values().filter_map(|variable| variable.init.as_ref()).flat_map(|init| &init.chunks)
        {
            if let Chunk::Address { symbol: Symbol::Function(id), .. } = chunk {
                plan.address_taken[*id] = true;
            }
        }
        plan.order(module, &references);
        plan.check_calls(module, &references, diagnostics);
        plan.lds = Lds::lay_out(module, &references, &plan.address_taken, choice, diagnostics);
        (!diagnostics.iter().any(Diagnostic::is_error)).then_some(plan)
    }

    /// Whether two plans for one module agree in what any function may look at. Settings come from headers alone.
    pub fn is_same_for_all(&self, other: &Plan, module: &Module) -> bool {
        let Plan {
            settings: _,
            needs,
            makes_calls: _,
            address_taken: _,
            levels,
            heights: _,
            lds,
            source_files,
            never_supplied: _,
        } = self;
        let mut callable = module.functions.iter().filter(|(_, function)| !function.conv.is_entry());
        callable.all(|(id, _)| needs[id] == other.needs[id])
            && (levels, source_files) == (&other.levels, &other.source_files)
            && lds.has_same_addresses(&other.lds)
    }

    /// Whether they agree in what only this function looks at.
    pub fn is_same_for(&self, other: &Plan, id: FuncId) -> bool {
        let own = |plan: &Plan| (plan.needs[id], plan.makes_calls[id], plan.address_taken[id], plan.lds.sizes_of(id));
        own(self) == own(other)
    }

    /// Whether a callee is compiled, and outside its caller's cycle.
    pub fn comes_before(&self, callee: FuncId, caller: FuncId) -> bool {
        self.settings[callee].is_some() && self.heights[callee] < self.heights[caller]
    }

    pub fn settings(&self, id: FuncId) -> &Settings {
        self.settings[id].as_ref().expect("every function with a body has settings")
    }

    /// What a callee reads: exactly, if its code is ours, and else whatever its attributes do not rule out.
    pub fn needs_of_call(&self, module: &Module, site: &CallSite) -> Needs {
        let allowed = match site.conv {
            CallConv::Gfx | CallConv::GfxWholeWave => Needs::FLAT_SCRATCH,
            _ => Needs::allowed_by(&site.attrs) - self.never_supplied,
        };
        match site.callee {
            Callee::Asm(_) => Needs::empty(),
            Callee::Indirect => allowed,
            Callee::Direct(id) => match &module.functions[id] {
                callee if callee.is_definition && !callee.global.linkage.is_interposable() => {
                    self.needs[id] & !Needs::KERNARG_PTR
                }
                callee => allowed & Needs::allowed_by(&callee.attrs),
            },
        }
    }

    fn scan(&mut self, module: &Module, id: FuncId, body: &Body, choice: &TargetChoice) -> References {
        let mut references = References::default();
        // Before gfx9 the apertures, and the queue that a trap reports, are found in memory.
        let queue = match choice.code_object_version {
            _ if choice.target.has(Features::APERTURE_REGISTERS) => Needs::empty(),
            5.. => Needs::IMPLICIT_ARGS,
            _ => Needs::QUEUE_PTR,
        };
        let (mut needs, mut constants): (Needs, Vec<Value>) = (Needs::empty(), Vec::new());
        for inst in body.insts().map(|value| &body[value]) {
            constants.extend(
                inst.args.iter().filter(|&&arg| matches!(body[arg].op, Op::Const(Const::Symbol(_) | Const::Aggregate))),
            );
            let cast_needs = || match body.ty(inst.args[0]).address_space() {
                Some(space::PRIVATE) => queue | Needs::FLAT_SCRATCH,
                Some(space::LOCAL) => queue,
                _ => Needs::empty(),
            };
            needs |= match inst.op {
                Op::Cast(CastOp::AddrSpaceCast) => cast_needs(),
                Op::Target(intrinsic) if intrinsic.name() == "addrspacecast.nonnull" => cast_needs(),
                Op::Target(intrinsic) => needs_of_intrinsic(intrinsic.name(), queue),
                Op::Intrinsic(Intrinsic::Trap) => queue,
                // Their expansions may ask where a flat pointer leads, or compare it with another kind.
                Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Intrinsic(Intrinsic::MemMove)
                    if inst.args.iter().any(|&arg| body.ty(arg) == Type::Ptr(space::FLAT)) =>
                {
                    queue
                }
                Op::Call(call) => {
                    let site = &body.calls[call];
                    match site.callee {
                        Callee::Direct(callee) => references.callees.push((callee, inst.span)),
                        Callee::Indirect => references.calls_indirectly = true,
                        Callee::Asm(_) => {}
                    }
                    // A callee that does without a work-group's id may still read its cluster's.
                    let has_clusters = choice.target.has(Features::CLUSTERS);
                    self.needs_of_call(module, site)
                        | if has_clusters { Needs::GROUP_Y | Needs::GROUP_Z } else { Needs::empty() }
                }
                _ => Needs::empty(),
            };
        }
        let mut seen = FxHashSet::default();
        while let Some(constant) = constants.pop().map(|value| (seen.insert(value), &body[value])) {
            match (constant.0, constant.1.op) {
                (true, Op::Const(Const::Aggregate)) => constants.extend(&constant.1.args),
                (true, Op::Const(Const::Symbol(symbol))) => match super::lds::resolve(module, symbol).0 {
                    Symbol::Function(function) => self.address_taken[function] = true,
                    Symbol::Variable(variable)
                        if matches!(module.variables[variable].global.address_space, space::LOCAL | space::REGION) =>
                    {
                        references.shared_variables.push(variable);
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        self.needs[id] = needs & receivable(&module.functions[id]);
        self.makes_calls[id] = references.calls_indirectly || !references.callees.is_empty();
        references
    }

    fn order(&mut self, module: &Module, references: &SecondaryMap<FuncId, References>) {
        let callees = |id: FuncId| references[id].callees.iter().map(|&(callee, _)| callee);
        let edges: Vec<Vec<usize>> =
            module.functions.keys().map(|id| callees(id).map(FuncId::index).collect()).collect();

        for component in strongly_connected(&edges) {
            let members: Vec<FuncId> = component.into_iter().map(FuncId::new).collect();
            let reached = || members.iter().flat_map(|&member| callees(member));
            let level = reached().map(|callee| self.heights[callee]).max().unwrap_or(0);
            let needs = reached().fold(Needs::empty(), |needs, callee| needs | self.needs[callee]) - Needs::KERNARG_PTR;
            if self.levels.len() == level {
                self.levels.push(Vec::new());
            }
            for &member in &members {
                self.heights[member] = level + 1;
                self.needs[member] |= needs & receivable(&module.functions[member]);
            }
            self.levels[level].extend(&members);
        }
    }

    /// Caller and callee must agree on the wave size and on the ABI.
    fn check_calls(
        &self,
        module: &Module,
        references: &SecondaryMap<FuncId, References>,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let target = |id: FuncId| self.settings[id].as_ref().map(|settings| &settings.target);
        for (caller, references) in references.iter() {
            for &(callee, span) in &references.callees {
                let Some((ours, theirs)) = target(caller).zip(target(callee)) else { continue };
                let (caller, callee) = (&module.functions[caller].global.name, &module.functions[callee].global.name);
                if ours.wave_size != theirs.wave_size {
                    let (ours, theirs) = (ours.wave_size, theirs.wave_size);
                    let message = format!("@{caller} is wave{ours}, but calls @{callee}, which is wave{theirs}");
                    diagnostics
                        .push(Diagnostic::error(span, message).with_help("give both the same wavefrontsize feature"));
                }
                for (name, _) in CALL_FEATURES.iter().filter(|row| ours.has(row.1) != theirs.has(row.1)) {
                    let message = format!("@{caller} calls @{callee}, but only one of them has +{name}");
                    diagnostics.push(Diagnostic::error(span, message).with_help("it changes the ABI: give it to both"));
                }
            }
        }
    }
}

/// Where an attribute rules an input out, `inreg` arguments take its registers.
fn receivable(function: &Function) -> Needs {
    let has_scalar_arguments = function.params.iter().any(|param| param.attrs.has(AttrFlags::INREG));
    if function.conv.is_entry() || !has_scalar_arguments {
        return Needs::all();
    }
    let in_sgprs: Needs = Needs::PASSED.iter().map(|&(need, ..)| need).collect();
    Needs::allowed_by(&function.attrs) | !in_sgprs
}

fn needs_of_intrinsic(name: &str, queue: Needs) -> Needs {
    match name {
        "dispatch.ptr" => Needs::DISPATCH_PTR,
        "queue.ptr" => Needs::QUEUE_PTR,
        "implicitarg.ptr" => Needs::IMPLICIT_ARGS,
        "dispatch.id" => Needs::DISPATCH_ID,
        "lds.kernel.id" => Needs::LDS_KERNEL_ID,
        "workgroup.id.x" | "cluster.id.x" | "r600.read.tgid.x" => Needs::GROUP_X,
        "workgroup.id.y" | "cluster.id.y" | "r600.read.tgid.y" => Needs::GROUP_Y,
        "workgroup.id.z" | "cluster.id.z" | "r600.read.tgid.z" => Needs::GROUP_Z,
        "workitem.id.x" | "r600.read.tidig.x" => Needs::ITEM_X,
        "workitem.id.y" | "r600.read.tidig.y" => Needs::ITEM_Y,
        "workitem.id.z" | "r600.read.tidig.z" => Needs::ITEM_Z,
        "is.shared" | "is.private" => queue,
        _ if name == "kernarg.segment.ptr" || name.starts_with("r600.read") => Needs::KERNARG_PTR,
        _ => Needs::empty(),
    }
}
