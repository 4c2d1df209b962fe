//! Gives a tuple that is used again and again dwords of its own.
//!
//! A dword that two tuples share can often lie in only one of them, as do the constant words of buffer descriptors.
//! The allocator would copy it before each use. A copy made here serves all uses in its block, and can leave a loop.
//! If it turns out not to be needed, the coalescer drops it.
//!
//! Needs: SSA, and legal operands.
//! Leaves: the same.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::mir::{Bank, Flags, Function, Inst, Opcode, Operand, Word, Words};
use crate::target::tuple_alignment;

/// The first tuple that a variable is part of, and where in it.
type Home = Option<(Words, usize)>;

fn is_candidate(func: &Function, inst: &Inst, source: &Operand) -> bool {
    let is_scalar = |word: &Word| {
        word.var().is_some_and(|var| func.vars[var].bank == Bank::Scalar && func.vars[var].pinned.is_none())
    };
    // Nothing may come before the instruction that turns a block's lanes on.
    matches!(inst.opcode, Opcode::Real(_))
        && !inst.flags.contains(Flags::ENTERS)
        && source.words.len() > 1
        && source.tie.is_none()
        && source.words.iter().all(is_scalar)
}

pub fn separate_tuples(func: &mut Function) {
    let mut homes: SecondaryMap<_, Home> = SecondaryMap::new();
    for block in func.order.clone() {
        let mut counts: FxHashMap<Words, u32> = FxHashMap::default();
        for inst in func.insts_of(block) {
            let sources = inst.uses().iter().filter(|source| is_candidate(func, inst, source));
            sources.for_each(|source| *counts.entry(source.words.clone()).or_default() += 1);
        }
        let is_in_loop = func.blocks[block].loop_depth > 0;
        let mut made: FxHashMap<Words, Words> = FxHashMap::default();
        for id in std::mem::take(&mut func.blocks[block].insts) {
            for index in 0..func.insts[id].operands.len() {
                let (inst, is_def) = (&func.insts[id], index < func.insts[id].def_count.into());
                if !is_candidate(func, inst, &inst.operands[index]) {
                    continue;
                }
                let words = inst.operands[index].words.clone();
                if !is_def && !is_in_loop && counts[&words] == 1 {
                    continue;
                }
                let own = made.entry(words).or_insert_with_key(|words| {
                    let mut own = words.clone();
                    for (at, word) in own.iter_mut().enumerate() {
                        let Word::Var(var) = *word else { continue };
                        let (home, place) = homes[var].get_or_insert_with(|| (words.clone(), at));
                        let alignment = tuple_alignment(&func.target, Bank::Scalar, words.len()).into();
                        let start = place.checked_sub(at).filter(|start| start.is_multiple_of(alignment));
                        if !start.is_some_and(|start| home[start..].iter().zip(words).all(|(a, b)| a == b)) {
                            *word = Word::Var(func.new_var_like(var));
                            let copy =
                                Inst::copy(*word, Word::Var(var)).serving(&func.insts[id]).flagged(Flags::FOR_TUPLE);
                            let copy = func.insts.push(copy);
                            func.blocks[block].insts.push(copy);
                        }
                    }
                    own
                });
                func.insts[id].operands[index].words = own.clone();
            }
            // A copy that lived across a call would cost a saved register.
            if func.clobbers(&func.insts[id]).is_some() {
                made.clear();
            }
            func.blocks[block].insts.push(id);
        }
    }
}
