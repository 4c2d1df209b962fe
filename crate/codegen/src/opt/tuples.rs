//! Gives a tuple that is used again and again dwords of its own.
//!
//! A dword that two tuples share can often lie in only one of them, as do the constant words of buffer descriptors.
//! The allocator would copy it before each use. A copy made here serves all uses in its block, and can leave a loop.
//! If it turns out not to be needed, the coalescer drops it.
//!
//! Needs: SSA, and legal operands.
//! Leaves: the same.

use rustc_hash::FxHashMap;

use crate::mir::{Bank, Flags, Function, Inst, InstId, OperandRef, Var, Word, Words, copy_words};
use crate::target::tuple_alignment;

/// For each variable, the first tuple that it is part of, and where in it.
type Homes = FxHashMap<Var, (Words, usize)>;

fn is_candidate(func: &Function, operand: OperandRef) -> bool {
    let is_scalar = |word: &Word| {
        word.var().is_some_and(|var| func.vars[var].bank == Bank::Scalar && func.vars[var].pinned.is_none())
    };
    operand.words.len() > 1 && operand.tie.is_none() && operand.words.iter().all(is_scalar)
}

/// A tuple of SGPRs, as an operand of the instruction at a place in its block.
struct Mention {
    at: usize,
    operand: usize,
    words: Words,
    /// How many calls come before it. A copy that lived across one would cost a saved register.
    calls: usize,
}

pub fn separate_tuples(func: &mut Function) {
    let (mut homes, mut mentions) = (Homes::default(), Vec::new());
    for block in func.order.clone() {
        let (mut counts, mut calls) = (FxHashMap::<Words, u32>::default(), 0);
        for (at, inst) in func.insts_of(block).enumerate() {
            calls += usize::from(func.clobbers(inst).is_some());
            // Nothing may come before the instruction that turns a block's lanes on.
            if inst.op().is_none() || inst.flags.contains(Flags::ENTERS) {
                continue;
            }
            for (operand, tuple) in inst.operands.iter().enumerate().filter(|&(_, tuple)| is_candidate(func, tuple)) {
                let words = copy_words(tuple.words);
                if operand >= inst.def_count() && func.blocks[block].loop_depth == 0 {
                    *counts.entry(copy_words(&words)).or_default() += 1;
                }
                mentions.push(Mention { at, operand, words, calls });
            }
        }
        let (mut made, mut copies) = (FxHashMap::<(Words, usize), Words>::default(), Vec::new());
        for Mention { at, operand, words, calls } in mentions.drain(..) {
            let id = func.blocks[block].insts[at];
            if operand >= func.insts[id].def_count() && counts.get(&words) == Some(&1) {
                continue;
            }
            let own = made.entry((words, calls)).or_insert_with_key(|(words, _)| {
                own_words(func, words, id, &mut homes, &mut |copy| copies.push((at, copy)))
            });
            func.insts[id].operands.set_words(operand, own);
        }
        if !copies.is_empty() {
            let mut copies = copies.into_iter().peekable();
            for (at, id) in std::mem::take(&mut func.blocks[block].insts).into_iter().enumerate() {
                let before = std::iter::from_fn(|| copies.next_if(|copy| copy.0 == at)).map(|copy| copy.1);
                func.blocks[block].insts.extend(before.chain([id]));
            }
        }
    }
}

/// The tuple with a copy in place of each word whose first tuple would put it elsewhere.
fn own_words(
    func: &mut Function,
    words: &Words,
    user: InstId,
    homes: &mut Homes,
    add: &mut dyn FnMut(InstId),
) -> Words {
    let (mut own, alignment) = (copy_words(words), tuple_alignment(&func.target, Bank::Scalar, words.len()).into());
    for (at, word) in own.iter_mut().enumerate() {
        let Word::Var(var) = *word else { continue };
        let (home, place) = homes.entry(var).or_insert_with(|| (copy_words(words), at));
        let start = place.checked_sub(at).filter(|start| start.is_multiple_of(alignment));
        if !start.is_some_and(|start| home[start..].iter().zip(words).all(|(a, b)| a == b)) {
            *word = Word::Var(func.new_var_like(var));
            let copy = Inst::copy(*word, Word::Var(var)).serving(&func.insts[user]).flagged(Flags::FOR_TUPLE);
            add(func.insts.push(copy));
        }
    }
    own
}
