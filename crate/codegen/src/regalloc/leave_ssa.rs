//! Replaces phis by copies, most of which the coalescer then removes.
//!
//! Each phi gets a variable of its own, which its predecessors write and its block reads (Sreedhar and others, SAS 1999,
//! method I). No edge has to be split for that: a lane that takes another edge gets a value that nothing reads.
//!
//! Needs: SSA.
//! Leaves: no phi.

use cranelift_entity::SecondaryMap;

use crate::mir::{Block, DisjointSets, Flags, Function, Graph, Inst, InstId, Opcode, Word};

pub fn leave_ssa(func: &mut Function) {
    func.is_ssa = false;
    // For each block and graph, the copies at its start and those at its end.
    let mut copies: SecondaryMap<Block, [[Vec<InstId>; 2]; 2]> = SecondaryMap::new();
    let mut whole_wave: Option<DisjointSets> = None;
    for block in func.order.clone() {
        let count = func.phis_of(block).count();
        for id in func.blocks[block].insts.drain(..count).collect::<Vec<_>>() {
            let phi = std::mem::replace(&mut func.insts[id], Inst::new(Opcode::Undefined, &[], &[]));
            let Some(result) = phi.def_vars().next() else { continue };
            if func.vars[result].whole_wave {
                // These kept their copies, which run with all lanes on.
                phi.use_vars().for_each(|source| whole_wave.get_or_insert_default().union(result, source));
                continue;
            }
            let (shared, graph) = (Word::Var(func.new_var_like(result)), func.graph_of(result) as usize);
            func.insts[id] = Inst::copy(Word::Var(result), shared).serving(&phi).flagged(Flags::PHI_RESULT);
            copies[block][graph][0].push(id);

            for (value, from) in phi.incoming() {
                let copy = if value == Word::Undef {
                    Inst::new(Opcode::Undefined, &[shared.into()], &[])
                } else {
                    Inst::copy(shared, value)
                };
                copies[from][graph][1].push(func.insts.push(copy.serving(&phi).flagged(Flags::PHI_SOURCE)));
            }
        }
    }
    for (block, [logical, linear]) in
        copies.iter().filter(|(_, copies)| copies.as_flattened().iter().any(|list| !list.is_empty()))
    {
        // From the last point to the first, so that each stays where it was.
        let points = [
            (func.last_point(block, Graph::Linear), &linear[1]),
            (func.last_point(block, Graph::Logical), &logical[1]),
            (func.first_point(block, Graph::Logical), &logical[0]),
            (func.first_point(block, Graph::Linear), &linear[0]),
        ];
        for (at, copies) in points {
            func.blocks[block].insts.splice(at..at, copies.iter().copied());
        }
    }
    if let Some(mut sets) = whole_wave {
        func.rename_vars(|var| sets.find(var));
    }
}
