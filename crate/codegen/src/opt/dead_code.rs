//! Removes instructions that nothing with an effect depends on, and blocks that nothing enters.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::mir::{Block, Flags, Function, Inst, InstId, PhysReg, Word};

const NONE: u32 = u32::MAX;

/// One walk backwards decides all but what a loop carries, which is then followed from where it was passed over.
pub fn remove_dead_code(func: &mut Function) {
    remove_unreachable_blocks(func);
    let mut is_read = vec![false; func.vars.len()];
    // Each variable's definitions that were passed over form a list: the last one seen, and for each the one before.
    let mut latest = vec![NONE; func.vars.len()];
    let mut passed_over: Vec<(InstId, u32)> = Vec::new();
    let mut is_needed = vec![false; func.insts.len()];
    let mut work = Vec::new();
    for &block in func.order.iter().rev() {
        for &id in func.blocks[block].insts.iter().rev() {
            let inst = &func.insts[id];
            if !inst.def_vars().any(|var| is_read[var.index()]) && !has_effect(inst) {
                for var in inst.def_vars() {
                    passed_over.push((id, std::mem::replace(&mut latest[var.index()], passed_over.len() as u32)));
                }
                continue;
            }
            is_needed[id.index()] = true;
            let mut needed = Some(id);
            while let Some(id) = needed {
                for var in func.insts[id].use_vars() {
                    is_read[var.index()] = true;
                    let mut next = std::mem::replace(&mut latest[var.index()], NONE);
                    while let Some(&(definition, earlier)) = passed_over.get(next as usize) {
                        if !std::mem::replace(&mut is_needed[definition.index()], true) {
                            work.push(definition);
                        }
                        next = earlier;
                    }
                }
                needed = work.pop();
            }
        }
    }
    for &block in &func.order {
        func.blocks[block].insts.retain(|id| is_needed[id.index()]);
    }
}

fn has_effect(inst: &Inst) -> bool {
    let writes_fixed = |word: &Word| matches!(word, Word::Fixed(place) if *place != PhysReg::NULL);
    inst.flags.contains(Flags::EFFECT) || inst.operands.def_words().iter().any(writes_fixed)
}

/// Every block but the entry has a predecessor earlier in the layout, if it has any.
fn remove_unreachable_blocks(func: &mut Function) {
    let mut is_entered: SecondaryMap<Block, bool> = SecondaryMap::new();
    is_entered[func.order[0]] = true;
    for &block in &func.order {
        if is_entered[block] {
            func.linear_successors(block).for_each(|successor| is_entered[successor] = true);
        }
    }
    func.order.retain(|&block| is_entered[block]);
}
