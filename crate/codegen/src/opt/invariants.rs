//! Moves what a loop computes alike in every turn to the block before it, as far as registers are spare.
//!
//! `opt` has done that for the IR. What is left has come from expansions and from `legalize`: the reciprocal in a
//! division by an invariant, constants that need a register, the words of a descriptor.
//!
//! Needs: SSA.
//! Leaves: the same.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gfxc_isa::Traits;

use crate::analysis::liveness::Liveness;
use crate::analysis::pressure;
use crate::mir::{Bank, Cfg, Dominators, ExecMode, Flags, Function, Graph, Inst, InstId, Opcode, PhysReg, Var, Word};

const BANKS: [Bank; 2] = [Bank::Scalar, Bank::Vector];
/// Loops that hold more levels of loops than this are left alone, which bounds the work.
const DEEPEST_NEST: u8 = 4;

struct Hoister<'a> {
    func: &'a mut Function,
    counts: SecondaryMap<Var, u32>,
    /// The position of the block that defines each variable.
    homes: SecondaryMap<Var, usize>,
    room: &'a dyn Fn([i32; 2]) -> [i32; 2],
    /// For each block, the registers of each bank that are still spare at its peak. Empty until something could move.
    spare: Vec<[i32; 2]>,
}

/// `room` gives the SGPRs and VGPRs that may be used in a function whose peaks are these.
pub fn hoist_invariants(func: &mut Function, room: impl Fn([i32; 2]) -> [i32; 2]) {
    let has_loop = func.order.iter().any(|&block| func.blocks[block].loop_depth > 0);
    // An instruction might come to run in another mode, or for other lanes.
    if !has_loop || func.all_insts().any(|inst| inst.changes_float_mode() || inst.mode != ExecMode::Current) {
        return;
    }
    let (mut counts, mut homes) =
        (SecondaryMap::with_capacity(func.vars.len()), SecondaryMap::with_capacity(func.vars.len()));
    for (position, &block) in func.order.iter().enumerate() {
        for inst in func.insts_of(block) {
            inst.use_vars().for_each(|var| counts[var] += 1);
            inst.def_vars().for_each(|var| homes[var] = position);
        }
    }
    let [lanes, wave] = [Graph::Logical, Graph::Linear].map(|graph| Cfg::new(func, graph));
    let (lane_tree, wave_tree) = (Dominators::new(&lanes), Dominators::new(&wave));
    let mut hoister = Hoister { func, counts, homes, room: &room, spare: Vec::new() };
    // Inner loops have the later headers.
    for header in (1..wave.predecessors.len()).rev() {
        let (Some(end), before) = (wave.loop_end(header), wave_tree.parents[header]) else { continue };
        let depth = |position: usize| hoister.func.blocks[hoister.func.order[position]].loop_depth;
        let is_shallow = (header..end).all(|position| depth(position) < depth(header).saturating_add(DEEPEST_NEST));
        if is_shallow && depth(before) + 1 == depth(header) && lane_tree.parents[header] == before {
            let always_run = (header..end).filter(|&position| lane_tree.dominates(position, end - 1));
            let own: Vec<usize> = always_run.filter(|&position| depth(position) == depth(header)).collect();
            hoister.empty_loop(before, header..end, &own);
        }
    }
}

fn peaks_by_block(func: &Function) -> Vec<[i32; 2]> {
    let live = Liveness::compute(func);
    let levels = BANKS.map(|bank| pressure::levels(&live, func.vars.keys().filter(|&var| func.vars[var].bank == bank)));
    let mut end = 0;
    let peak = |&block| {
        let start = end;
        end += 2 * func.blocks[block].insts.len();
        levels.each_ref().map(|levels| levels[start..end].iter().copied().max().unwrap_or(0))
    };
    func.order.iter().map(peak).collect()
}

impl Hoister<'_> {
    fn empty_loop(&mut self, before: usize, positions: Range<usize>, own: &[usize]) {
        let order = &self.func.order;
        let changes_lanes = |inst: &Inst| inst.writes_exec() && !inst.flags.intersects(Flags::ENTERS | Flags::LEAVES);
        let insts = || order[positions.clone()].iter().flat_map(|&block| self.func.insts_of(block));
        if self.func.insts_of(order[before]).any(changes_lanes)
            || insts().any(|inst| matches!(inst.opcode, Opcode::Call(_)))
        {
            return;
        }
        // What prepares the branch into the loop comes after the place that instructions move to.
        let (preheader, at) = (order[before], self.func.last_point(order[before], Graph::Logical));
        self.func
            .insts_of(preheader)
            .skip(at)
            .flat_map(Inst::def_vars)
            .for_each(|var| self.homes[var] = positions.start);
        let mut candidates = own.iter().flat_map(|&position| &self.func.blocks[order[position]].insts);
        if candidates.all(|&id| self.growth(id, positions.start).is_none()) {
            return;
        }
        if self.spare.is_empty() {
            let peaks = peaks_by_block(self.func);
            let room = (self.room)([0, 1].map(|bank| peaks.iter().map(|peak| peak[bank]).max().unwrap_or(0)));
            self.spare = peaks.iter().map(|peak| [room[0] - peak[0], room[1] - peak[1]]).collect();
        }
        let least = |bank: usize| self.spare[positions.clone()].iter().map(|spare| spare[bank]).min().unwrap_or(0);
        let (allowance, mut taken, mut hoisted) = ([least(0), least(1)], [0; 2], Vec::new());
        for &position in own {
            let block = self.func.order[position];
            let mut insts = std::mem::take(&mut self.func.blocks[block].insts);
            insts.retain(|&id| {
                let Some(growth) = self.growth(id, positions.start) else { return true };
                if (0..2).any(|bank| growth[bank] > 0 && taken[bank] + growth[bank] > allowance[bank]) {
                    return true;
                }
                taken = [taken[0] + growth[0], taken[1] + growth[1]];
                self.func.insts[id].def_vars().for_each(|var| self.homes[var] = before);
                hoisted.push(id);
                false
            });
            self.func.blocks[block].insts = insts;
        }
        self.spare[before..positions.end]
            .iter_mut()
            .for_each(|spare| *spare = [spare[0] - taken[0], spare[1] - taken[1]]);
        self.func.blocks[preheader].insts.splice(at..at, hoisted);
    }

    /// How many more registers would be live in the loop, if an instruction can leave it.
    fn growth(&self, id: InstId, header: usize) -> Option<[i32; 2]> {
        let (func, inst) = (&*self.func, &self.func.insts[id]);
        let is_vector = match inst.opcode {
            Opcode::Copy => false,
            Opcode::Real(op)
                if op.is(Traits::READS_SCC | Traits::READS_EXEC | Traits::READS_VCC | Traits::READS_M0) =>
            {
                return None;
            }
            Opcode::Real(op) if op.format().is_valu() || op.format().is_salu() => op.format().is_valu(),
            _ => return None,
        };
        let is_free = |word: &Word| match *word {
            Word::Var(var) => func.vars[var].pinned.is_none() && !func.vars[var].whole_wave,
            Word::Fixed(place) => place == PhysReg::NULL,
            _ => true,
        };
        // A lane mask has no bit for the lanes that have left the loop, and SCC lives for one instruction.
        let can_last = |var: Var| match func.vars[var].bank {
            Bank::Scalar => !is_vector,
            bank => bank == Bank::Vector,
        };
        let results = || inst.def_vars().filter(|&var| self.counts[var] > 0);
        let is_pure = !inst.flags.intersects(Flags::EFFECT | Flags::CONVERGENT) && inst.access.is_none();
        let is_invariant = inst.use_vars().all(|var| self.homes[var] < header);
        if !is_pure || !is_invariant || !results().all(can_last) || !inst.operands.words().iter().all(is_free) {
            return None;
        }
        let count = |vars: &mut dyn Iterator<Item = Var>, bank: Bank| {
            vars.filter(|&var| func.vars[var].bank == bank).count() as i32
        };
        let freed = || inst.use_vars().filter(|&var| self.counts[var] == 1);
        Some(BANKS.map(|bank| count(&mut results(), bank) - count(&mut freed(), bank)))
    }
}
