//! Branches, phis and the exec masks that carry out what `flow` planned.

use gfxc_ir::Value;
use gfxc_isa::op;
use rustc_hash::FxHashMap;

use super::{Elements, Result, Selector};
use crate::analysis::flow::Class;
use crate::isel::build::{Builder, Element};
use crate::mir::{Bank, Block, BlockData, ExecMode, Flags, Inst, Reason, Word, Words};

const EXEC: Word = Builder::EXEC;
pub const AND: [gfxc_isa::Op; 2] = [op::S_AND_B32, op::S_AND_B64];
pub const AND_NOT: [gfxc_isa::Op; 2] = [op::S_ANDN2_B32, op::S_ANDN2_B64];
pub const OR: [gfxc_isa::Op; 2] = [op::S_OR_B32, op::S_OR_B64];

#[derive(Default)]
pub struct State {
    /// For each position, the machine block that the wave enters it by.
    heads: Vec<Block>,
    /// For each masked block, the lanes that are to run it.
    waiting: Vec<Word>,
    /// For each position, the masked blocks whose anchor it is.
    anchored: Vec<Vec<usize>>,
    /// The variables that a phi's predecessors write.
    phis: FxHashMap<Value, Words>,
    /// Values used after a loop that lanes leave separately: the outermost such loop, and each lane's last value.
    live_outs: FxHashMap<Value, (usize, Words, Option<Elements>)>,
    /// For each position, the live-outs whose loop comes next.
    live_outs_from: Vec<Vec<Value>>,
}

impl Selector<'_> {
    pub(super) fn plan_control(&mut self) {
        let nodes = &self.flow.nodes;
        self.control.anchored = vec![Vec::new(); nodes.len()];
        self.control.live_outs_from = vec![Vec::new(); nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            let data = BlockData { loop_depth: node.depth, ..BlockData::default() };
            self.control.heads.push(if position == 0 { self.b.block } else { self.b.func.blocks.push(data) });
            self.control.waiting.push(Word::Undef);
            if node.masked {
                self.control.anchored[node.anchor].push(position);
            }
        }
        if nodes.iter().any(|node| node.depth > 0) {
            self.find_live_outs();
        }
    }

    fn find_live_outs(&mut self) {
        let mut order = Vec::new();
        for (position, node) in self.flow.nodes.iter().enumerate() {
            for inst in self.body[node.block].insts.iter().map(|&user| &self.body[user]) {
                for (index, &arg) in inst.args.iter().enumerate() {
                    let at = if inst.op.is_phi() { self.flow.positions[inst.blocks[index]] } else { position };
                    let Some(header) = self.flow.escaped_loop(arg, at) else { continue };
                    let live_out = self.control.live_outs.entry(arg).or_insert_with(|| {
                        order.push(arg);
                        (header, Words::new(), None)
                    });
                    live_out.0 = live_out.0.min(header);
                }
            }
        }
        for value in order {
            self.control.live_outs_from[self.control.live_outs[&value].0 - 1].push(value);
        }
    }

    pub(super) fn live_out(&self, value: Value) -> Option<Elements> {
        let (.., elements) = self.control.live_outs.get(&value)?;
        self.flow.escaped_loop(value, self.position).and(elements.clone())
    }

    /// Keeps, for each lane, what a value was in the iteration in which that lane left.
    pub(super) fn carry_out_of_loop(&mut self, value: Value) {
        let Some((_, registers, _)) = self.control.live_outs.get(&value).cloned() else { return };
        // A lane that has left must keep what it had.
        self.b.mode = ExecMode::Current;
        let (ty, elements) = (self.body.ty(value), self.get(value));
        let words = self.pack_registers(ty, &elements);
        for ((is_mask, &register), word) in self.register_kinds(ty).into_iter().zip(&registers).zip(words) {
            if is_mask {
                self.b.merge_mask(register, word);
            } else {
                self.b.assign(register, word);
                self.b.inherit_bits(register, word);
            }
        }
        let live_out = self.unpack_registers(ty, &registers).into();
        self.control.live_outs.entry(value).and_modify(|entry| entry.2 = Some(live_out));
    }

    fn new_registers(&mut self, value: Value, bank: Bank, is_variable: bool) -> Words {
        let (origin, kinds) = (self.b.origin.replace(value), self.register_kinds(self.body.ty(value)));
        let new = |is_mask| match (is_mask, is_variable) {
            (true, true) => self.b.new_mask_variable(),
            (true, false) => self.b.new_mask(),
            (false, true) => self.b.new_variables(bank, 1)[0],
            (false, false) => self.b.new_word(bank),
        };
        let registers = kinds.into_iter().map(new).collect();
        self.b.origin = origin;
        registers
    }

    fn phi_bank(&self, phi: Value) -> Bank {
        if self.flow.classes[phi] == Class::Scalar { Bank::Scalar } else { Bank::Vector }
    }

    fn phi_registers(&mut self, phi: Value) -> Words {
        if !self.control.phis.contains_key(&phi) {
            let registers = self.new_registers(phi, self.phi_bank(phi), true);
            self.control.phis.insert(phi, registers);
        }
        self.control.phis[&phi].clone()
    }

    pub(super) fn phi(&mut self, phi: Value) -> Vec<Element> {
        let (ty, incoming) = (self.body.ty(phi), self.phi_registers(phi));
        let registers = self.new_registers(phi, self.phi_bank(phi), false);
        for ((is_mask, &to), from) in self.register_kinds(ty).into_iter().zip(&registers).zip(incoming) {
            if is_mask {
                self.b.assign_mask(to, from);
            } else {
                self.b.assign(to, from);
                if self.flow.nodes[self.position].loop_end == 0 {
                    self.b.inherit_bits(to, from);
                }
            }
        }
        self.unpack_registers(ty, &registers)
    }

    /// Writes the successors' phis for all active lanes. One that goes elsewhere is written again before it matters.
    fn feed_phis(&mut self) {
        let node = &self.flow.nodes[self.position];
        for &successor in &node.successors {
            let target = &self.flow.nodes[successor];
            for &phi in self.body.phis(target.block) {
                let Some(arg) = self.body[phi].incoming_from(node.block) else { continue };
                self.b.origin = Some(phi);
                self.before_instruction(phi);
                let is_first = !self.control.phis.contains_key(&phi);
                let (ty, registers, elements) = (self.body.ty(phi), self.phi_registers(phi), self.get(arg));
                let words = self.pack_registers(ty, &elements);
                for ((is_mask, to), word) in self.register_kinds(ty).into_iter().zip(registers).zip(words) {
                    if !is_mask {
                        let word = if self.b.func.is_vector(to) { word } else { self.b.as_scalar(word) };
                        self.b.assign(to, word);
                        self.b.share_bits(to, word, is_first);
                    } else if target.masked && target.anchor != self.position {
                        self.b.merge_mask(to, word);
                    } else {
                        self.b.assign_mask(to, word);
                    }
                }
            }
        }
    }

    pub(super) fn enter_block(&mut self, position: usize) {
        let node = &self.flow.nodes[position];
        (self.position, self.b.scope) = (position, (position, node.scope_end));
        if position > 0 {
            self.b.start_block(self.control.heads[position]);
        }
        self.b.origin = self.body[node.block].insts.first().copied();
        if node.masked {
            let waiting = self.control.waiting[position];
            match self.exec.survivors {
                Some(survivors) => self.b.mask_op_into(EXEC, AND, &[waiting, survivors]),
                None if node.rejoins => self.b.mask_op_into(EXEC, OR, &[EXEC, waiting]),
                None => self.b.assign_mask(EXEC, waiting),
            }
            self.b.flag_last(Flags::ENTERS);
            if !node.rejoins || self.exec.survivors.is_some() {
                self.skip_if_no_lanes();
            }
        }
        self.at_block_start();
    }

    /// Every block runs with at least one lane, which scalar loads and `v_readfirstlane` rely on.
    pub(super) fn skip_if_no_lanes(&mut self) {
        if let Some(deferred) = self.flow.nodes[self.position].first_deferred {
            self.b.branch(op::S_CBRANCH_EXECZ, self.control.heads[deferred]);
            self.b.continue_in_new_block();
        }
    }

    pub(super) fn leave_block(&mut self, terminator: Value) -> Result<()> {
        let (node, inst) = (&self.flow.nodes[self.position], &self.body[terminator]);
        if node.successors.is_empty() {
            return self.leave_function(terminator);
        }
        let condition = inst.args.first().map_or(Word::ONES, |&condition| self.word(condition));
        self.start_gathering();
        self.feed_phis();
        self.b.mode = ExecMode::Current;
        self.b.origin = Some(terminator);
        let logical = node.successors.iter().map(|&successor| self.control.heads[successor]);
        self.b.func.blocks[self.b.block].logical_successors.extend(logical);
        match node.successors[..] {
            [first, second] if node.divergent_branch => self.divergent_branch(condition, first, second),
            [first, second] => self.uniform_branch(condition, first, second),
            _ => {
                self.prepare_waiting(&[]);
                self.park_helpers(node.successors[0]);
                self.go_to(node.successors[0]);
            }
        }
        Ok(())
    }

    /// Starts the life of the lane masks that later blocks add their lanes to.
    fn start_gathering(&mut self) {
        for value in std::mem::take(&mut self.control.live_outs_from[self.position]) {
            let registers = self.new_registers(value, Bank::Vector, true);
            self.start_masks(value, &registers);
            self.control.live_outs.entry(value).and_modify(|entry| entry.1 = registers);
        }
        for index in 0..self.control.anchored[self.position].len() {
            for &phi in self.body.phis(self.flow.nodes[self.control.anchored[self.position][index]].block) {
                if self.register_kinds(self.body.ty(phi)).contains(&true) {
                    let registers = self.phi_registers(phi);
                    self.start_masks(phi, &registers);
                }
            }
        }
    }

    fn start_masks(&mut self, value: Value, registers: &[Word]) {
        for (_, &mask) in
            self.register_kinds(self.body.ty(value)).into_iter().zip(registers).filter(|(is_mask, _)| *is_mask)
        {
            self.b.assign_mask(mask, Word::Undef);
        }
    }

    /// Sets up the masks of the blocks anchored here, but for those that the branch itself will set.
    fn prepare_waiting(&mut self, except: &[usize]) {
        for index in 0..self.control.anchored[self.position].len() {
            let masked = self.control.anchored[self.position][index];
            if !except.contains(&masked) {
                let mask = self.b.new_mask_variable();
                let first = if self.flow.nodes[masked].rejoins { EXEC } else { Word::ZERO };
                self.b.mask_op_into(mask, [op::S_MOV_B32, op::S_MOV_B64], &[first]);
                self.control.waiting[masked] = mask;
            }
        }
    }

    /// Whether lanes that go to this block have to be written down.
    pub(super) fn gathers(&self, position: usize) -> bool {
        self.flow.nodes[position].masked && !self.flow.nodes[position].rejoins
    }

    pub(super) fn waiting_at(&self, position: usize) -> Word {
        self.control.waiting[position]
    }

    pub(super) fn head_of(&self, position: usize) -> Block {
        self.control.heads[position]
    }

    /// Where the wave goes when lanes are bound for `position`.
    fn next_for(&self, position: usize) -> Block {
        let deferred = self.flow.nodes[self.position].first_deferred;
        self.control.heads[deferred.map_or(position, |deferred| deferred.min(position))]
    }

    /// Sends all active lanes along one edge.
    fn go_to(&mut self, successor: usize) {
        if self.gathers(successor) {
            let waiting = self.control.waiting[successor];
            self.b.mask_op_into(waiting, OR, &[waiting, EXEC]);
        }
        self.b.branch(op::S_BRANCH, self.next_for(successor));
    }

    fn uniform_branch(&mut self, condition: Word, if_true: usize, if_false: usize) {
        self.prepare_waiting(&[]);
        let successors = [if_true, if_false];
        let edges = successors.map(|to| if self.gathers(to) { self.b.new_block() } else { self.next_for(to) });
        self.b.branch_on(condition, true, edges[0]);
        self.b.branch(op::S_BRANCH, edges[1]);
        for (edge, to) in edges.into_iter().zip(successors) {
            if self.gathers(to) {
                self.b.start_block(edge);
                self.go_to(to);
            }
        }
    }

    fn divergent_branch(&mut self, condition: Word, if_true: usize, if_false: usize) {
        let (near, far) = (if_true.min(if_false), if_true.max(if_false));
        let near_lanes = if near == if_true { condition } else { self.b.mask_not(condition) };
        let near_lanes = self.without_stuck_helpers(near_lanes);
        let is_first_to = |to: &usize| self.gathers(*to) && self.flow.nodes[*to].anchor == self.position;
        let mut set_here: Vec<usize> = [near, far].into_iter().filter(is_first_to).collect();
        let enters_near = !self.flow.nodes[near].masked;
        let rejoins = |to: &&usize| self.flow.nodes[**to].rejoins;
        let rejoin = self.control.anchored[self.position].iter().rfind(rejoins).copied().filter(|_| enters_near);
        set_here.extend(rejoin);
        self.prepare_waiting(&set_here);

        if self.gathers(far) {
            let far_lanes = self.b.mask_op(AND_NOT, &[EXEC, near_lanes]);
            self.add_waiting(far, far_lanes, set_here.contains(&far));
        }
        if !enters_near {
            if self.gathers(near) {
                let lanes = self.b.active_lanes(near_lanes);
                self.add_waiting(near, lanes, set_here.contains(&near));
            }
            return self.b.branch(op::S_BRANCH, self.next_for(near));
        }
        match rejoin {
            Some(rejoin) => {
                self.control.waiting[rejoin] =
                    self.save_exec([op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64], near_lanes)
            }
            None => self.b.restrict_exec(near_lanes),
        }
        self.b.flag_last(Flags::LEAVES);
        self.b.branch(op::S_CBRANCH_EXECNZ, self.control.heads[near]);
        self.b.branch(op::S_BRANCH, self.next_for(far));
    }

    fn add_waiting(&mut self, position: usize, lanes: Word, is_first: bool) {
        if is_first {
            self.control.waiting[position] = self.b.new_mask_variable();
            self.b.assign_mask(self.control.waiting[position], lanes);
        } else {
            let waiting = self.control.waiting[position];
            self.b.mask_op_into(waiting, OR, &[waiting, lanes]);
        }
    }

    /// Emits a `saveexec` instruction and returns the old mask.
    pub(super) fn save_exec(&mut self, [wave32, wave64]: [gfxc_isa::Op; 2], mask: Word) -> Word {
        let saved = self.b.new_mask();
        let defs = [self.b.mask(saved).into(), crate::mir::Operand::from(self.b.mask(EXEC)).hidden()];
        self.b
            .push(Inst::real(self.b.by_wave(wave32, wave64), &defs, &[self.b.mask(mask).into()]).because(Reason::Exec));
        saved
    }
}
