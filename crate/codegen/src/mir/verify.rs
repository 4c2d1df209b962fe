//! Checks the rules of machine IR that passes rely on. The allocator's checker adds that no value is read unset.

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Traits, op};

use super::{Bank, Block, Cfg, Dominators, Function, Graph, Inst, Opcode, Var, Word};

pub fn verify(func: &Function, is_legal: bool) -> Result<(), String> {
    let mut is_placed: SecondaryMap<Block, bool> = SecondaryMap::new();
    func.order.iter().for_each(|&block| is_placed[block] = true);
    for &block in &func.order {
        let (mut condition, mut has_branched) = (None, false);
        for inst in func.insts_of(block) {
            let target = inst.branch_target();
            let fault = match () {
                _ if has_branched && target.is_none() => Some("an instruction after a branch"),
                _ if target.is_some_and(|target| !is_placed[target]) => Some("a branch out of the layout"),
                _ if inst.use_vars().any(|var| func.vars[var].bank == Bank::Condition && condition != Some(var)) => {
                    Some("SCC was lost")
                }
                _ => operand_fault(func, inst, is_legal),
            };
            if let Some(fault) = fault {
                return Err(format!("{fault} in {block}: `{}`", func.display(inst)));
            }
            has_branched |= target.is_some();

            if inst
                .op()
                .map_or(matches!(inst.opcode, Opcode::Call(_) | Opcode::Address), |op| op.is(Traits::WRITES_SCC))
            {
                condition = inst.def_vars().find(|&var| func.vars[var].bank == Bank::Condition);
            }
        }
        let is_end = |inst: &Inst| {
            matches!(inst.opcode, Opcode::Leave | Opcode::ReturnToEpilog | Opcode::Real(op::S_BRANCH | op::S_ENDPGM))
        };
        if !func.insts_of(block).next_back().is_some_and(is_end) {
            return Err(format!("{block} falls off its end"));
        }
    }
    if func.is_ssa { verify_ssa(func) } else { Ok(()) }
}

/// Each variable has one definition, which dominates its uses in the graph that it follows.
fn verify_ssa(func: &Function) -> Result<(), String> {
    let cfgs = [Graph::Logical, Graph::Linear].map(|graph| Cfg::new(func, graph));
    let trees = cfgs.each_ref().map(Dominators::new);
    let mut homes: SecondaryMap<Var, Option<(usize, usize)>> = SecondaryMap::new();
    let places = || {
        func.order.iter().enumerate().flat_map(|(position, &block)| {
            func.insts_of(block).enumerate().map(move |(at, inst)| ((position, at), inst))
        })
    };
    let fail = |fault: &str, position: usize, inst: &Inst| {
        Err(format!("{fault} in {}: `{}`", func.order[position], func.display(inst)))
    };
    for (place, inst) in places() {
        if inst.def_vars().any(|var| homes[var].replace(place).is_some()) {
            return fail("a second definition", place.0, inst);
        }
    }
    let reaches = |var: Var, (position, at): (usize, usize)| {
        homes[var].is_some_and(|home| {
            if home.0 == position {
                home.1 < at
            } else {
                trees[func.graph_of(var) as usize].dominates(home.0, position)
            }
        })
    };
    for (place @ (position, at), inst) in places() {
        let Some(result) = inst.def_vars().next().filter(|_| inst.opcode == Opcode::Phi) else {
            if !inst.use_vars().all(|var| reaches(var, place)) {
                return fail("a use that its definition does not dominate", position, inst);
            }
            continue;
        };
        let predecessors = &cfgs[func.graph_of(result) as usize].predecessors[position];
        if at > 0 && func.insts[func.blocks[func.order[position]].insts[at - 1]].opcode != Opcode::Phi {
            return fail("a phi after another instruction", position, inst);
        } else if !inst.incoming().map(|source| source.1).eq(predecessors.iter().map(|&from| func.order[from])) {
            return fail("a phi whose sources are not its predecessors", position, inst);
        } else if !inst
            .incoming()
            .zip(predecessors)
            .all(|((value, _), &from)| value.var().is_none_or(|var| reaches(var, (from, usize::MAX))))
        {
            return fail("a phi's source that does not reach its predecessor", position, inst);
        }
    }
    Ok(())
}

fn operand_fault(func: &Function, inst: &Inst, is_legal: bool) -> Option<&'static str> {
    let is_register = |word: &Word| matches!(word, Word::Var(_) | Word::Fixed(_));
    if !inst.defs().all(|def| def.words.iter().all(is_register)) {
        return Some("a destination that is no register");
    }
    let tied_width = |def: u8| inst.defs().nth(usize::from(def)).map(|def| def.words.len());
    if inst.uses().any(|source| source.tie.is_some_and(|def| tied_width(def) != Some(source.words.len()))) {
        return Some("a tie between different widths");
    }
    let op = inst.op()?;
    let (defs, uses) =
        [inst.defs(), inst.uses()].map(|operands| operands.filter(|operand| !operand.hidden).count()).into();
    let takes_more = op.format() == gfxc_isa::Format::Mimg;
    if defs != op.destination_count() || uses < op.sources().len() || (uses > op.sources().len() && !takes_more) {
        return Some("the wrong number of operands");
    }
    let is_scalar_op = op.format().is_salu() || op.format() == gfxc_isa::Format::Smem;
    (is_legal && is_scalar_op && inst.operands.words().iter().any(|&word| func.is_vector(word)))
        .then_some("a VGPR in a scalar instruction")
}
