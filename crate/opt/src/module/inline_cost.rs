//! Decides which calls are worth inlining, of the functions that leave it to us: those with [`INLINE_BY_COST`].
//!
//! A call is dear on a GPU. It splits the schedule, makes every argument divergent, and needs a stack. So only a
//! large function stays one, and only if it has several callers.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{
    AttrFlags, BinaryOp, Body, Callee, Const, Diagnostic, FuncId, Function, INLINE_BY_COST, Module, Op, Replacements,
    Symbol, Type, Value, space,
};

use super::{direct_callee, simplify_early};

/// The most that one call may grow into, in about the machine instructions that it takes.
const THRESHOLD: u32 = 550;
/// More for a call that is passed a private variable, which can then live in registers.
const PRIVATE_BONUS: u32 = 800;
/// A callee within this many times the threshold is weighed again with the call's constant arguments folded in.
const MOST_FOLDING: u32 = 8;
/// A caller with so many blocks takes only callees that add none.
const MOST_BLOCKS: usize = 1100;
const CALL: u32 = 10;
const DIVISION: u32 = 12;

pub(super) fn is_candidate(function: &Function) -> bool {
    function.attrs.string(INLINE_BY_COST).is_some() && !function.attrs.has(AttrFlags::NOINLINE | AttrFlags::OPTNONE)
}

pub(super) struct CostModel<'a> {
    wave_size: &'a dyn Fn(&Function) -> u32,
    sizes: SecondaryMap<FuncId, u32>,
    /// How many calls each function had before any was inlined.
    calls: SecondaryMap<FuncId, u32>,
}

impl<'a> CostModel<'a> {
    /// Also simplifies the candidates, as a library's function holds the code for every processor. Tells whether
    /// there are any.
    pub fn new(module: &mut Module, wave_size: &'a dyn Fn(&Function) -> u32) -> Result<(Self, bool), Diagnostic> {
        let mut model = CostModel { wave_size, sizes: SecondaryMap::new(), calls: SecondaryMap::new() };
        let is_marked = |id: &FuncId| module.functions[*id].attrs.string(INLINE_BY_COST).is_some();
        let marked: Vec<FuncId> = module.functions.keys().filter(is_marked).collect();
        if marked.is_empty() {
            return Ok((model, false));
        }
        marked.into_iter().for_each(|id| model.weigh(module, id));
        for body in module.functions.values().filter_map(|function| function.body.as_ref()) {
            for inst in body.insts() {
                check_type(module, body, inst)?;
                direct_callee(body, inst).into_iter().for_each(|callee| model.calls[callee] += 1);
            }
        }
        Ok((model, true))
    }

    /// Simplifies a function, and notes its size.
    pub fn weigh(&mut self, module: &mut Module, id: FuncId) {
        let Some(mut body) = module.functions[id].body.take() else { return };
        simplify_early(module, &module.functions[id], &mut body, self.wave_size);
        self.sizes[id] = size(&body);
        module.functions[id].body = Some(body);
    }

    /// A library's function is linked for one wave size. If the call stays, the compiler says that they differ.
    pub fn fits(&self, caller: &Function, callee: &Function) -> bool {
        callee.attrs.string(INLINE_BY_COST).is_none() || (self.wave_size)(caller) == (self.wave_size)(callee)
    }

    pub fn is_worth_it(&self, module: &Module, caller: &Body, call: Value, id: FuncId) -> bool {
        let callee = &module.functions[id];
        let Some(body) = &callee.body else { return false };
        if caller.layout.len() + body.layout.len() > MOST_BLOCKS && body.layout.len() > 1 {
            return false;
        }
        let args = &caller[call].args;
        let passes_private = args.iter().any(|&arg| is_private(caller, arg));
        let threshold = THRESHOLD + if passes_private { PRIVATE_BONUS } else { 0 };
        let is_only_call = self.calls[id] == 1 && callee.global.linkage.is_local();
        if is_only_call || self.sizes[id] <= threshold {
            return true;
        }
        if self.sizes[id] > MOST_FOLDING * threshold || !args.iter().any(|&arg| caller.is_const(arg)) {
            return false;
        }
        let (mut folded, mut constants) = (body.clone(), Replacements::default());
        for (&param, &arg) in body.params.iter().zip(args).filter(|&(_, &arg)| caller.is_const(arg)) {
            constants.insert(param, folded.import_const(caller, arg));
        }
        folded.apply(&mut constants);
        simplify_early(module, callee, &mut folded, self.wave_size);
        size(&folded) <= threshold
    }
}

fn is_private(body: &Body, pointer: Value) -> bool {
    let source = if let Op::Cast(_) = body[pointer].op { body[pointer].args[0] } else { pointer };
    body.ty(source) == Type::Ptr(space::PRIVATE)
}

fn size(body: &Body) -> u32 {
    let cost = |inst: Value| match body[inst].op {
        Op::Phi | Op::Br | Op::Ret | Op::Freeze | Op::Alloca { .. } | Op::Cast(gfxc_ir::CastOp::Bitcast) => 0,
        Op::ExtractElement | Op::InsertElement | Op::ExtractValue(_) | Op::InsertValue(_) | Op::Shuffle => 0,
        Op::Call(_) => CALL + body[inst].args.len() as u32,
        Op::Switch => 2 * body[inst].args.len() as u32,
        Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv => DIVISION * body.ty(inst).lanes(),
        Op::Binary(_) | Op::Intrinsic(_) | Op::Select if !body.ty(inst).is_aggregate() => body.ty(inst).lanes(),
        _ => 1,
    };
    body.insts().map(cost).fold(0, u32::saturating_add)
}

/// Linking takes away the declaration, so nothing else would tell that it had the wrong type.
fn check_type(module: &Module, body: &Body, inst: Value) -> Result<(), Diagnostic> {
    let is_indirect = body.call_site(inst).is_some_and(|site| site.callee == Callee::Indirect);
    let pointer = body[inst].args.last().filter(|_| is_indirect).and_then(|&pointer| body.as_const(pointer));
    let Some(Const::Symbol(Symbol::Function(id))) = pointer else { return Ok(()) };
    let callee = &module.functions[id];
    if callee.attrs.string(INLINE_BY_COST).is_none() {
        return Ok(());
    }
    let spelt = |ty: Type| module.types.display(ty).to_string();
    let params: Vec<String> = callee.params.iter().map(|param| spelt(param.ty)).collect();
    let error = Diagnostic::error(body[inst].span, format!("this call does not fit `@{}`", callee.global.name));
    Err(error.with_help(format!("it takes `({})` and returns `{}`", params.join(", "), spelt(callee.ret))))
}
