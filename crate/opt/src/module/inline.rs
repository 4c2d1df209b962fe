//! Inlines the calls that are marked `alwaysinline`, and those that the cost model picks, callees first. A recursive
//! call stays a call.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::{
    AttrFlags, Block, Body, Builder, Diagnostic, FuncId, Function, Intrinsic, Module, Op, Tail, Type, Value, limit,
    space,
};

use super::inline_cost::{CostModel, is_candidate};
use super::{add_alloca, copy_memory, direct_callee, place_allocas, resolve_callees};
use crate::rewrite::{Action, rewrite};
use crate::simplify::prune_cfg;

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Unseen,
    Open,
    Done,
}

/// The callee, if it may be inlined here, and whether it must be.
fn inlined_callee(module: &Module, body: &Body, inst: Value) -> Option<(FuncId, bool)> {
    let (id, site) = (direct_callee(body, inst)?, body.call_site(inst)?);
    let callee = &module.functions[id];
    let is_asked = site.attrs.has(AttrFlags::ALWAYSINLINE) || callee.attrs.has(AttrFlags::ALWAYSINLINE);
    let is_known = callee.is_definition && !callee.global.linkage.is_interposable();
    let has_own_lanes = callee.conv.is_entry() || callee.conv == gfxc_ir::CallConv::GfxWholeWave;
    let is_allowed = is_known && !site.attrs.has(AttrFlags::NOINLINE) && !has_own_lanes;
    (is_allowed && (is_asked || is_candidate(callee))).then_some((id, is_asked))
}

pub(super) fn inline(module: &mut Module, wave_size: &dyn Fn(&Function) -> u32) -> Result<bool, Diagnostic> {
    let mut progress: SecondaryMap<FuncId, Progress> = SecondaryMap::new();
    let ((mut costs, mut changed), mut growth) = (CostModel::new(module, wave_size)?, 0);
    let mut pending: Vec<(FuncId, bool)> = module.functions.keys().rev().map(|id| (id, false)).collect();
    while let Some((id, callees_are_done)) = pending.pop() {
        if callees_are_done {
            inline_into(module, id, &progress, &costs, &mut growth)?;
            if is_candidate(&module.functions[id]) {
                costs.weigh(module, id);
            }
            (progress[id], changed) = (Progress::Done, true);
        } else if progress[id] == Progress::Unseen {
            progress[id] = Progress::Done;
            let Some(body) = module.functions[id].body.as_ref().filter(|body| !body.calls.is_empty()) else { continue };
            let callees: Vec<FuncId> =
                body.insts().filter_map(|inst| Some(inlined_callee(module, body, inst)?.0)).collect();
            if !callees.is_empty() {
                progress[id] = Progress::Open;
                pending.push((id, true));
                pending.extend(callees.into_iter().map(|callee| (callee, false)));
            }
        }
    }
    Ok(changed)
}

fn inline_into(
    module: &mut Module,
    id: FuncId,
    progress: &SecondaryMap<FuncId, Progress>,
    costs: &CostModel,
    growth: &mut usize,
) -> Result<(), Diagnostic> {
    let Some(mut body) = module.functions[id].body.take() else { return Ok(()) };
    let mut allocas = Vec::new();
    let mut overflow = None;
    rewrite(&mut body, &mut |b, call| {
        let callee = inlined_callee(module, b.body, call).filter(|&(callee, is_asked)| {
            // What we choose to inline must not use up the limit.
            let pays = || *growth < limit::INLINED_VALUES / 2 && costs.is_worth_it(module, b.body, call, callee);
            progress[callee] == Progress::Done
                && costs.fits(&module.functions[id], &module.functions[callee])
                && (is_asked || pays())
        });
        let Some(callee) = callee.map(|(callee, _)| &module.functions[callee]) else { return Action::Keep };
        let Some(source) = &callee.body else { return Action::Keep };
        *growth += source.values.len();
        if *growth > limit::INLINED_VALUES {
            overflow.get_or_insert(b.span);
            return Action::Keep;
        }
        let args = arguments(module, b, call, callee, &mut allocas);
        copy_body(b, source, &args, callee.ret, &mut allocas)
    });
    place_allocas(&mut body, allocas);
    prune_cfg(&mut body);
    resolve_callees(module, &mut body);
    module.functions[id].body = Some(body);
    overflow.map_or(Ok(()), |span| {
        let message = format!("inlining this call passes the limit of {} added instructions", limit::INLINED_VALUES);
        Err(Diagnostic::error(span, message).with_help("take `alwaysinline` off the larger functions"))
    })
}

/// The callee owns a copy of what is passed `byval`.
fn arguments(module: &Module, b: &mut Builder, call: Value, callee: &Function, allocas: &mut Vec<Value>) -> Vec<Value> {
    let mut args = b.body[call].args.to_vec();
    for (arg, param) in args.iter_mut().zip(&callee.params) {
        let Some(ty) = param.attrs.byval else { continue };
        let align = module.types.abi_align(ty).max(param.attrs.align.unwrap_or_default());
        let copy = add_alloca(b.body, call, ty, 1, align);
        allocas.push(copy);
        copy_memory(b, copy, *arg, module.types.alloc_size(ty), [align, param.attrs.align.unwrap_or_default()]);
        *arg = b.cast(gfxc_ir::CastOp::AddrSpaceCast, copy, param.ty);
    }
    args
}

fn copy_body(b: &mut Builder, source: &Body, args: &[Value], ret: Type, allocas: &mut Vec<Value>) -> Action {
    let mut values: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::new();
    let mut blocks: SecondaryMap<Block, PackedOption<Block>> = SecondaryMap::new();
    source.params.iter().zip(args).for_each(|(&param, &arg)| values[param] = arg.into());
    for &block in &source.layout {
        let copy = b.body.add_block();
        (b.body[copy].name, b.body[copy].span) = (b.body.add_name(source.name(source[block].name)), source[block].span);
        blocks[block] = copy.into();
        for &inst in &source[block].insts {
            let name = b.body.add_name(source.name(source[inst].name));
            values[inst] = b.body.values.push(gfxc_ir::Inst { name, ..source[inst].clone() }).into();
        }
    }
    // What the callee takes from the stack as it runs, it gives back as it returns.
    let is_dynamic = |block: Block, inst: Value| {
        matches!(source[inst].op, Op::Alloca { .. }) && !is_static_alloca(source, block, inst)
    };
    let grows_stack =
        source.layout.iter().any(|&block| source[block].insts.iter().any(|&inst| is_dynamic(block, inst)));
    let stack = grows_stack.then(|| b.intrinsic(Intrinsic::StackSave, Type::Ptr(space::PRIVATE), &[]));
    let (after, earlier_allocas) = (b.body.add_block(), allocas.len());
    let mut returns = Vec::new();
    for &block in &source.layout {
        for &inst in &source[block].insts {
            let copy = values[inst].unwrap();
            for (index, &arg) in source[inst].args.iter().enumerate() {
                b.body[copy].args[index] = values[arg].expand().unwrap_or_else(|| b.body.import_const(source, arg));
            }
            b.body[copy].blocks.iter_mut().for_each(|target| *target = blocks[*target].unwrap());
            match source[inst].op {
                _ if is_static_alloca(source, block, inst) => {
                    allocas.push(copy);
                    continue;
                }
                Op::Call(id) => {
                    let site = gfxc_ir::CallSite { tail: Tail::None, ..source.calls[id].clone() };
                    b.body[copy].op = Op::Call(b.body.calls.push(site));
                }
                Op::Ret => {
                    let branch = &mut b.body[copy];
                    returns.extend(branch.args.pop().map(|result| (blocks[block].unwrap(), result)));
                    (branch.op, branch.blocks) = (Op::Br, [after][..].into());
                }
                _ => {}
            }
            b.body[blocks[block].unwrap()].insts.push(copy);
        }
    }
    // The callee's variables live no longer than the call.
    let is_start = |&inst: &Value| source[inst].op == Op::Intrinsic(Intrinsic::LifetimeStart);
    let started = source
        .insts()
        .filter(is_start)
        .filter_map(|marker| values[crate::simplify::marked_alloca(source, marker)?].expand());
    let started: rustc_hash::FxHashSet<Value> = started.collect();
    for &alloca in allocas[earlier_allocas..].iter().filter(|alloca| !started.contains(alloca)) {
        b.intrinsic(Intrinsic::LifetimeStart, Type::Void, &[alloca]);
    }
    b.br(blocks[source.entry()].unwrap());
    b.block = after;
    let action = match returns[..] {
        _ if ret == Type::Void => Action::Remove,
        [] => Action::Replace(b.body.poison(ret)),
        [(_, result)] => Action::Replace(result),
        _ => Action::Replace(b.phi(ret, &returns)),
    };
    for &alloca in &allocas[earlier_allocas..] {
        b.intrinsic(Intrinsic::LifetimeEnd, Type::Void, &[alloca]);
    }
    if let Some(stack) = stack {
        b.intrinsic(Intrinsic::StackRestore, Type::Void, &[stack]);
    }
    action
}

fn is_static_alloca(body: &Body, block: Block, inst: Value) -> bool {
    matches!(body[inst].op, Op::Alloca { .. }) && block == body.entry() && body.is_const(body[inst].args[0])
}
