//! Checks that IR is well formed, so that no later stage has to.
//!
//! Leaves: operands of the right types, phis that match their predecessors, and, in reachable blocks, definitions
//! that dominate their uses.

mod signature;
mod types;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::analysis::{Cfg, DomTree};
use crate::{Block, Body, CallConv, Diagnostic, Function, Module, Op, Param, SharedSort, Span, Type, Value, limit};

/// The errors of all functions, up to [`limit::ERRORS`].
pub fn verify(module: &Module) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for function in module.functions.values() {
        if let Some(body) = function.body.as_ref().filter(|_| errors.len() < limit::ERRORS) {
            Verifier { module, function, body }.run(&mut errors);
        }
    }
    errors.truncate(limit::ERRORS);
    errors
}

/// The first error in one function. `body` need not be in the module.
pub fn verify_function(module: &Module, function: &Function, body: &Body) -> Result<(), Diagnostic> {
    let mut errors = Vec::new();
    Verifier { module, function, body }.run(&mut errors);
    errors.into_iter().next().map_or(Ok(()), Err)
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    body: &'a Body,
}

impl Verifier<'_> {
    /// Adds an error for each instruction with wrong types, and one for the first fault of any other kind.
    fn run(&self, errors: &mut Vec<Diagnostic>) {
        errors.extend(self.header().err());
        for inst in self.body.insts() {
            if let Err(message) = self.operand_types(inst)
                && errors.len() < limit::ERRORS
            {
                errors.push(self.error(inst, message));
            }
        }
        let shapes = self.body.layout.iter().try_for_each(|&block| self.block_shape(block));
        errors.extend(shapes.and_then(|()| self.edges()).and_then(|()| self.dominance()).err());
    }

    fn header(&self) -> Result<(), Diagnostic> {
        let (function, span) = (self.function, self.function.global.span);
        if function.conv == CallConv::Kernel && function.ret != Type::Void {
            return Err(Diagnostic::error(span, "a kernel must return `void`")
                .with_help("store the result through a pointer argument"));
        }
        if function.conv.is_entry() && function.variadic {
            return Err(Diagnostic::error(span, "a kernel or shader cannot be variadic"));
        }
        let takes_mask = |first: &Param| first.ty == Type::I1 && !first.attrs.has(crate::AttrFlags::INREG);
        if function.conv == CallConv::GfxWholeWave
            && (function.variadic || !function.params.first().is_some_and(takes_mask))
        {
            return Err(Diagnostic::error(span, "a whole-wave function takes a plain `i1` first, and is not variadic")
                .with_help("that parameter tells which lanes called it"));
        }
        let check = |param: &Param| self.parameter_attributes(param.ty, &param.attrs);
        function.params.iter().try_for_each(check).map_err(|message| Diagnostic::error(span, message))
    }

    fn error(&self, inst: Value, message: impl Into<String>) -> Diagnostic {
        let span = self.body[inst].span;
        Diagnostic::error(if span == Span::NONE { self.function.global.span } else { span }, message)
    }

    fn block_name(&self, block: Block) -> String {
        match self.body.name(self.body[block].name) {
            "" if block == self.body.entry() => "the entry block".into(),
            "" => "an unnamed block".into(),
            name => format!("`%{name}`"),
        }
    }

    fn block_shape(&self, block: Block) -> Result<(), Diagnostic> {
        let body = self.body;
        let Some((_, rest)) = body[block].insts.split_last().filter(|&(&last, _)| body[last].op.is_terminator()) else {
            return Err(Diagnostic::error(body[block].span, format!("{} has no terminator", self.block_name(block))));
        };
        for &inst in &rest[body.phis(block).len()..] {
            match body[inst].op {
                Op::Phi => return Err(self.error(inst, "phis must come first in their block")),
                op if op.is_terminator() || !op.is_instruction() => {
                    return Err(self.error(inst, "this cannot stand in the middle of a block"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn edges(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let mut preds: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut is_live: SecondaryMap<Block, bool> = SecondaryMap::new();
        body.layout.iter().for_each(|&block| is_live[block] = true);
        for &block in &body.layout {
            for &to in body.successors(block) {
                if to == body.entry() || !is_live[to] {
                    let why = if is_live[to] { "the entry block" } else { "a block that was removed" };
                    return Err(self.error(body.terminator(block), format!("nothing may branch to {why}")));
                }
                if !body.phis(to).is_empty() && preds[to].last() != Some(&block) {
                    preds[to].push(block);
                }
            }
        }
        let mut listed = Vec::new();
        for &block in &body.layout {
            for &phi in body.phis(block) {
                let preds = &mut preds[block];
                preds.sort_shared();
                listed.clear();
                listed.extend_from_slice(&body[phi].blocks);
                listed.sort_shared();
                if listed == *preds && block != body.entry() {
                    continue;
                }
                let missing = preds.iter().find(|pred| listed.binary_search(pred).is_err());
                let extra = listed.iter().find(|from| preds.binary_search(from).is_err());
                return Err(self.error(
                    phi,
                    match (missing, extra) {
                        (Some(&pred), _) => {
                            format!("this phi has no value for {}, which branches here", self.block_name(pred))
                        }
                        (_, Some(&from)) => {
                            format!("this phi lists {}, which does not branch here", self.block_name(from))
                        }
                        _ => "this phi must list each predecessor of its block once".into(),
                    },
                ));
            }
        }
        Ok(())
    }

    fn dominance(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let cfg = Cfg::new(body);
        let dom = DomTree::new(&cfg);
        // In reverse post-order, a definition that dominates a use has been seen by then.
        let mut homes: SecondaryMap<Value, PackedOption<Block>> = SecondaryMap::new();
        homes.resize(body.values.len());
        let check = |homes: &SecondaryMap<Value, PackedOption<Block>>, user: Value, arg: Value, block: Block| {
            if !body[arg].op.is_instruction() || homes[arg].expand().is_some_and(|home| dom.dominates(home, block)) {
                return Ok(());
            }
            let name = match body.name(body[arg].name) {
                "" => "a value".into(),
                name => format!("`%{name}`"),
            };
            Err(self
                .error(user, format!("{name} is used here, but its definition does not dominate this use"))
                .with_help("define it on every path that leads here, or merge the paths with a phi"))
        };
        for &block in cfg.rpo() {
            for &inst in &body[block].insts {
                if !body[inst].op.is_phi() {
                    body[inst].args.iter().try_for_each(|&arg| check(&homes, inst, arg, block))?;
                }
                if std::mem::replace(&mut homes[inst], block.into()).is_some() {
                    return Err(self.error(inst, "this instruction is in two places"));
                }
            }
        }
        for &phi in cfg.rpo().iter().flat_map(|&block| body.phis(block)) {
            let mut incoming = body[phi].incoming().filter(|&(from, _)| cfg.is_reachable(from));
            incoming.try_for_each(|(from, value)| check(&homes, phi, value, from))?;
        }
        Ok(())
    }
}
