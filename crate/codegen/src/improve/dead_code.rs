//! Removes instructions that nothing with an effect depends on, and blocks that nothing enters.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::mir::{Block, Flags, Function, Inst, InstId, Place, Word};

const NONE: u32 = u32::MAX;

pub fn remove_dead_code(func: &mut Function) {
    remove_unreachable_blocks(func);
    // Each variable's definitions form a list: the latest, and for each the one before.
    let mut latest = vec![NONE; func.vars.len()];
    let mut definitions: Vec<(InstId, u32)> = Vec::with_capacity(func.vars.len());
    let mut is_needed = vec![false; func.insts.len()];
    let mut work = Vec::new();
    for &id in func.order.iter().flat_map(|&block| &func.blocks[block].insts) {
        for var in func.insts[id].def_vars() {
            definitions.push((id, std::mem::replace(&mut latest[var.index()], definitions.len() as u32)));
        }
        if has_effect(&func.insts[id]) {
            is_needed[id.index()] = true;
            work.push(id);
        }
    }
    while let Some(id) = work.pop() {
        for var in func.insts[id].use_vars() {
            let mut next = std::mem::replace(&mut latest[var.index()], NONE);
            while let Some(&(definition, earlier)) = definitions.get(next as usize) {
                if !std::mem::replace(&mut is_needed[definition.index()], true) {
                    work.push(definition);
                }
                next = earlier;
            }
        }
    }
    for &block in &func.order {
        func.blocks[block].insts.retain(|id| is_needed[id.index()]);
    }
}

fn has_effect(inst: &Inst) -> bool {
    let writes_fixed = |word: &Word| matches!(word, Word::Fixed(place) if *place != Place::NULL);
    inst.flags.contains(Flags::EFFECT) || inst.defs().iter().any(|def| def.words.first().is_some_and(writes_fixed))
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
