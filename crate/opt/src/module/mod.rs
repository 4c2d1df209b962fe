//! The work that needs the whole module.

mod constructors;
mod growth;
mod inline;
mod inline_cost;
mod lowered;
mod printf;
mod varargs;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{
    Align, Body, Builder, Callee, Chunk, Const, Diagnostic, FuncId, Function, Inst, Intrinsic, Module, Op, Symbol,
    Type, Value, space,
};

pub use constructors::add_constructor_kernels;

use crate::{Context, Options, simplify};

/// How much [`prepare`] had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prepared {
    /// It only pruned blocks and resolved callees. That comes first and cannot be done twice, so to prepare a module
    /// with any of these bodies gives the same as with the body that was read.
    Tidied,
    Rewritten,
}

/// Makes calls through aliases direct, undoes what llc has lowered, lowers `printf` and variadic calls, inlines
/// what asks for it, and drops the bodies of internal functions that can never be called.
/// `wave_size` gives each function's. `is_tidied` names the bodies that an earlier call has left [`Prepared::Tidied`].
///
/// Leaves: no variadic function, and no unreachable block.
pub fn prepare(
    module: &mut Module,
    wave_size: &dyn Fn(&Function) -> u32,
    is_tidied: &dyn Fn(FuncId) -> bool,
) -> Result<Prepared, Diagnostic> {
    let mut tidied = Vec::new();
    for (id, mut body) in module.take_bodies() {
        if is_tidied(id) {
            tidied.push((id, body));
            continue;
        }
        simplify::prune_cfg(&mut body);
        resolve_callees(module, &mut body);
        module.functions[id].body = Some(body);
    }
    let mut changed = lowered::undo_lowering(module)?;
    changed |= printf::lower_printf(module)?;
    changed |= varargs::lower_varargs(module);
    tidied.into_iter().for_each(|(id, body)| module.functions[id].body = Some(body));
    changed |= inline::inline(module, wave_size)?;
    changed |= drop_unreachable_functions(module, wave_size);
    growth::check_wide_values(module)?;
    Ok(if changed { Prepared::Rewritten } else { Prepared::Tidied })
}

/// Makes an indirect call direct if its callee is a function of the right type, or a fixed alias of one.
pub(crate) fn resolve_callee(module: &Module, body: &mut Body, call: Value) {
    let Op::Call(id) = body[call].op else { return };
    let Some((&pointer, args)) = body[call].args.split_last().filter(|_| body.calls[id].callee == Callee::Indirect)
    else {
        return;
    };
    let target = match body.as_const(pointer) {
        Some(Const::Symbol(Symbol::Alias(alias))) => Some(&module.aliases[alias])
            .filter(|alias| alias.offset == 0 && !alias.global.linkage.is_interposable())
            .map(|alias| alias.target),
        Some(Const::Symbol(symbol)) => Some(symbol),
        _ => None,
    };
    let site = &body.calls[id];
    let mut fixed =
        args.iter().map(|&arg| body.ty(arg)).take(site.fixed_args.map_or(args.len(), |count| count as usize));
    if let Some(Symbol::Function(callee)) = target
        && module.functions[callee].accepts(body.ty(call), &mut fixed, site)
    {
        body.calls[id].callee = Callee::Direct(callee);
        body[call].args.pop();
    }
}

fn resolve_callees(module: &Module, body: &mut Body) {
    if body.calls.values().any(|site| site.callee == Callee::Indirect) {
        for inst in body.insts().collect::<Vec<_>>() {
            resolve_callee(module, body, inst);
        }
    }
}

fn direct_callee(body: &Body, inst: Value) -> Option<FuncId> {
    match body.call_site(inst)?.callee {
        Callee::Direct(callee) => Some(callee),
        _ => None,
    }
}

/// The functions that a body calls or takes the address of.
fn references(body: &Body) -> Vec<FuncId> {
    let mut found: Vec<FuncId> = body.insts().filter_map(|inst| direct_callee(body, inst)).collect();
    let counts = body.use_counts();
    let has_aggregates =
        body.values.values().any(|inst| inst.op == Op::Const(Const::Aggregate) && !inst.ty.element().is_int());
    found.extend(body.values.iter().filter_map(|(value, inst)| match inst.op {
        Op::Const(Const::Symbol(Symbol::Function(id))) if counts[value] > 0 || has_aggregates => Some(id),
        _ => None,
    }));
    found
}

/// Device libraries carry code for other processors behind tests of constants, so those are folded first.
/// Tells whether it may have changed anything, as do the other steps.
fn drop_unreachable_functions(module: &mut Module, wave_size: &dyn Fn(&Function) -> u32) -> bool {
    let can_drop =
        |function: &Function| function.is_definition && function.global.linkage.is_local() && !function.conv.is_entry();
    if !module.functions.values().any(can_drop) {
        return false;
    }
    let is_root = |function: &Function| !can_drop(function) || module.asm.contains(&function.global.name);
    let mut pending: Vec<FuncId> = module.functions.keys().filter(|&id| is_root(&module.functions[id])).collect();
    let chunks = module.variables.values().filter_map(|variable| variable.init.as_ref()).flat_map(|init| &init.chunks);
    let in_data =
        chunks.filter_map(|(_, chunk)| if let Chunk::Address { symbol, .. } = chunk { Some(*symbol) } else { None });
    let symbols = in_data.chain(module.aliases.values().map(|alias| alias.target));
    pending.extend(symbols.filter_map(|symbol| if let Symbol::Function(id) = symbol { Some(id) } else { None }));

    let (mut is_reached, mut changed): (SecondaryMap<FuncId, bool>, _) = (SecondaryMap::new(), false);
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_reached[id], true) {
            continue;
        }
        let Some(mut body) = module.functions[id].body.take() else { continue };
        let mut found = references(&body);
        if body.layout.len() > 1 && found.iter().any(|&callee| can_drop(&module.functions[callee])) {
            fold(module, &module.functions[id], &mut body, wave_size);
            (found, changed) = (references(&body), true);
        }
        pending.extend(found);
        module.functions[id].body = Some(body);
    }
    for (_, function) in module.functions.iter_mut().filter(|&(id, _)| !is_reached[id]) {
        (function.body, function.is_definition, changed) = (None, false, true);
    }
    changed
}

/// Folds what needs no knowledge of the processor.
fn fold(module: &Module, function: &Function, body: &mut Body, wave_size: &dyn Fn(&Function) -> u32) {
    with_any_processor(module, function, wave_size, &mut |cx| _ = simplify::number_values(cx, body));
}

/// The same, and drops what that leaves unused.
fn simplify_early(module: &Module, function: &Function, body: &mut Body, wave_size: &dyn Fn(&Function) -> u32) {
    with_any_processor(module, function, wave_size, &mut |cx| {
        simplify::clean_cfg(body);
        simplify::number_values(cx, body);
        simplify::remove_dead_code(cx, body);
    });
}

fn with_any_processor(
    module: &Module,
    function: &Function,
    wave_size: &dyn Fn(&Function) -> u32,
    run: &mut dyn FnMut(Context),
) {
    let options = Options {
        optimize: true,
        wave_size: wave_size(function),
        array_registers: 0,
        is_native_atomic: &|_, _, _, _| true,
        widest_access: &|_, _| 0,
        shares_private_memory: false,
        native_float8: &[],
    };
    run(Context { module, function, options: &options });
}

/// A new alloca, for [`place_allocas`].
fn add_alloca(body: &mut Body, origin: Value, ty: Type, count: u32, align: Align) -> Value {
    let count = body.const_i32(count);
    let alloca = Inst::new(Op::Alloca { ty, align }, Type::Ptr(space::PRIVATE), &[count]);
    body.values.push(Inst { span: body[origin].span, ..alloca })
}

/// Puts allocas, which are in no block yet, at the top of the entry block.
fn place_allocas(body: &mut Body, allocas: Vec<Value>) {
    let entry = body.entry();
    body[entry].insts.splice(0..0, allocas);
}

fn copy_memory(b: &mut Builder, to: Value, from: Value, size: u64, aligns: [Align; 2]) {
    let args = [to, from, b.body.const_bits(Type::I64, size), b.body.const_bool(false)];
    let copy = b.intrinsic(Intrinsic::MemCpy, Type::Void, &args);
    b.body[copy].hints_mut().arg_aligns = aligns;
}
