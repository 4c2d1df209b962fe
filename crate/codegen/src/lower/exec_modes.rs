//! Switches exec between the modes that instructions are marked with: whole quads, the whole wave, or no helper lanes.
//!
//! A derivative needs the other pixels of its quad, a reduction needs every lane, and a store must not run for helpers.
//! `analysis::flow` finds which instruction needs what. Here each run of one mode is bracketed with a switch, and with
//! the return to the lanes that control flow has left on. Only a call that helpers skip has a run go on into the next
//! block.
//!
//! Needs: `live_lanes` before the first exact instruction, if there are helpers; no phi.
//! Leaves: no `live_lanes` or `outer_lanes`.

use gfxc_isa::op;

use super::masks::{self, Masks};
use crate::mir::{DisjointSets, ExecMode, Function, Inst, InstId, Opcode, Operand, Word};

#[derive(Default)]
struct Switcher {
    mode: ExecMode,
    /// The lanes that are neither helpers nor killed.
    alive: Option<Operand>,
    /// Exec as it was before this run.
    outer: Option<Operand>,
}

pub fn switch_exec_modes(func: &mut Function) {
    let is_concerned = |inst: &Inst| inst.mode != ExecMode::Current || inst.opcode == Opcode::LiveLanes;
    if !func.all_insts().any(is_concerned) {
        return;
    }
    let (mut switcher, mut names) = (Switcher::default(), DisjointSets::default());
    for block in func.order.clone() {
        let mut insts = Vec::new();
        for id in std::mem::take(&mut func.blocks[block].insts) {
            if func.insts[id].mode != switcher.mode {
                insts.extend(switcher.switch_for(func, id));
            }
            let inst = &func.insts[id];
            match (inst.opcode, &switcher.outer) {
                (Opcode::LiveLanes, _) => switcher.alive = Some(inst.source_operand(0)),
                (Opcode::OuterLanes, Some(outer)) => {
                    outer.borrowed().vars().zip(inst.def_vars()).for_each(|(a, b)| names.union(a, b))
                }
                _ => insts.push(id),
            }
        }
        func.blocks[block].insts = insts;
    }
    func.rename_vars(|var| names.find(var));
}

impl Switcher {
    fn switch_for(&mut self, func: &mut Function, id: InstId) -> Vec<InstId> {
        let (origin, masks) = (func.insts[id].origin, Masks::of(&func.target));
        self.mode = func.insts[id].mode;
        let restore = self.outer.take().map(|outer| masks.op(masks::MOVE, &[masks.exec()], &[outer]));
        let mut code: Vec<Inst> = restore.into_iter().collect();
        let mut save = || self.outer.insert(masks.new_mask(func, origin)).clone();
        match (self.mode, self.alive.clone()) {
            (ExecMode::WholeWave, _) => code.push(masks.save_exec(masks::OR_SAVE, save(), masks.constant(Word::ONES))),
            (ExecMode::Exact, Some(alive)) => code.push(masks.save_exec(masks::AND_SAVE, save(), alive)),
            (ExecMode::WholeQuad, _) => {
                code.push(masks.op(masks::MOVE, &[save()], &[masks.exec()]));
                code.push(masks.op([op::S_WQM_B32, op::S_WQM_B64], &[masks.exec()], &[masks.exec()]));
            }
            (ExecMode::Exact | ExecMode::Current, _) => {}
        }
        code.into_iter().map(|inst| func.insts.push(Inst { origin, ..inst })).collect()
    }
}
