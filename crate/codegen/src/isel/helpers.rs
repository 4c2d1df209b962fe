//! Helper lanes, and lanes that are killed.

use cranelift_entity::EntityRef;
use gfxc_ir::{CallConv, Value};
use gfxc_isa::{Format, Generation, Modifiers, op};

use super::control::{AND, AND_NOT, OR};
use super::exec::WHOLE_QUADS;
use super::{Result, Selector};
use crate::analysis::flow::Helpers;
use crate::isel::build::{Builder, Element, Logic};
use crate::mir::{ExecMode, Flags, Inst, InstId, Opcode, Operand, Word};

const EXEC: Word = Builder::EXEC;
const NULL_EXPORT: u8 = 9;

impl<'a> Selector<'a> {
    pub(super) fn start_helpers(&mut self) {
        let lanes = self.lanes;
        if lanes.kills || lanes.asks_alive || lanes.helpers.is_some() {
            let alive = self.b.new_mask_variable();
            self.b.assign_mask(alive, EXEC);
            self.exec.alive = Some(alive);
            self.b.push(Inst::new(Opcode::LiveLanes, &[], &[self.b.mask(alive).into()]).flagged(Flags::EFFECT));
            self.exec.survivors = lanes.kills.then_some(alive);
        }
        if lanes.helpers.is_some() {
            self.b.mask_op_into(EXEC, WHOLE_QUADS, &[EXEC]);
            self.exec.has_helpers = true;
            if lanes.kills {
                let survivors = self.b.new_mask_variable();
                self.b.assign_mask(survivors, EXEC);
                self.exec.survivors = Some(survivors);
            }
        }
    }

    /// While helper lanes run: what is planned for them, and the mask of the other lanes.
    fn helpers(&self) -> Option<(&'a Helpers, Word)> {
        self.lanes.helpers.as_ref().zip(self.exec.alive).filter(|_| self.exec.has_helpers)
    }

    pub(super) fn at_block_start(&mut self) {
        let Some((helpers, _)) = self.helpers() else { return };
        if helpers.end == self.position && self.flow.homes[helpers.last_user] as usize != self.position {
            self.dismiss_helpers();
        }
    }

    fn dismiss_helpers(&mut self) {
        self.mask_helpers();
        self.exec.has_helpers = false;
        self.exec.survivors = self.exec.survivors.and(self.exec.alive);
        self.b.continue_in_new_block();
    }

    /// Turns helper lanes off on this path alone.
    pub(super) fn mask_helpers(&mut self) {
        if let Some((_, alive)) = self.helpers() {
            self.b.mask_op_into(EXEC, AND, &[EXEC, alive]);
        }
    }

    /// If helpers sit out the loop that comes next, sends them on to wait at one of its exits.
    pub(super) fn park_helpers(&mut self, header: usize) {
        let is_skipped =
            |(helpers, _): &(&Helpers, Word)| header > self.position && helpers.skipped_loops.contains(&header);
        let Some((_, alive)) = self.helpers().filter(is_skipped) else { return };
        let (nodes, end) = (&self.flow.nodes, self.flow.nodes[header].loop_end);
        let exits = nodes[header..end].iter().flat_map(|node| &node.successors).filter(|&&successor| successor >= end);
        let (Some(&exit), Some(deferred)) = (exits.min(), nodes[header].first_deferred) else { return };
        if self.gathers(exit) {
            let (waiting, helpers) = (self.waiting_at(exit), self.b.mask_op(AND_NOT, &[EXEC, alive]));
            self.b.mask_op_into(waiting, OR, &[waiting, helpers]);
        }
        self.mask_helpers();
        self.b.flag_last(Flags::LEAVES);
        self.b.branch(op::S_CBRANCH_EXECZ, self.head_of(deferred));
    }

    /// Of the lanes that a divergent branch would keep in their loop, those that may stay.
    pub(super) fn without_stuck_helpers(&mut self, staying: Word) -> Word {
        match self.helpers().filter(|(helpers, _)| helpers.forced_exits.contains(&self.position)) {
            Some((_, alive)) => self.b.mask_logic(Logic::And, staying, alive),
            None => staying,
        }
    }

    pub(super) fn is_exact_call(&self, call: Value) -> bool {
        self.helpers().is_some_and(|(helpers, _)| helpers.exact_calls.contains(&call))
    }

    /// A callee counts on at least one lane, so the call is skipped if only helpers are here.
    pub(super) fn call_without_helpers(&mut self, call: Value) -> Result<Vec<Element>> {
        self.b.mode = ExecMode::Exact;
        let after = self.b.new_block();
        self.b.branch(op::S_CBRANCH_EXECZ, after);
        self.b.continue_in_new_block();
        let scope_end = std::mem::take(&mut self.b.scope.1);
        let results = self.call(call, false)?;
        self.b.scope.1 = scope_end;
        self.b.func.blocks[self.b.block].logical_successors.push(after);
        self.b.branch(op::S_BRANCH, after);
        self.b.start_block(after);
        self.b.mode = ExecMode::Current;
        Ok(results)
    }

    /// `first` is how many machine instructions there were before this one was selected.
    pub(super) fn after_instruction(&mut self, value: Value, first: usize) {
        let Some((helpers, _)) = self.helpers() else { return };
        let is_visible = |inst: &Inst| {
            let is_shared =
                |access: &crate::mir::Access| access.writes && access.memories != crate::mir::Memories::PRIVATE;
            inst.op().is_some_and(|op| op.format() == Format::Exp || inst.access.as_deref().is_some_and(is_shared))
        };
        for id in (first..self.b.func.insts.len()).map(InstId::new) {
            if is_visible(&self.b.func.insts[id]) {
                self.b.func.insts[id].mode = ExecMode::Exact;
            }
        }
        if value == helpers.last_user && helpers.end == self.position {
            self.b.mode = ExecMode::Current;
            self.dismiss_helpers();
        }
    }

    pub(super) fn live_lanes(&mut self) -> Word {
        let copy = self.b.new_mask();
        self.b.assign_mask(copy, self.exec.alive.unwrap_or(Word::ONES));
        copy
    }

    /// A demoted lane goes on as a helper for as long as its quad has a live lane; a killed one stops at once.
    pub(super) fn kill(&mut self, keep: Word, demote: bool) {
        let (Some(alive), Some(survivors)) = (self.exec.alive, self.exec.survivors) else { return };
        let stop = self.b.mask_not(keep);
        let stop = self.b.active_lanes(stop);
        let early_exit = *self.exec.early_exit.get_or_insert_with(|| self.b.func.blocks.push(Default::default()));
        let (op, operands) =
            (self.b.by_wave(AND_NOT[0], AND_NOT[1]), [alive, stop].map(|mask| self.b.mask(mask).into()));
        let any_alive = self.b.emit_test(Inst::real(op, &operands[..1], &operands));
        self.b.push(
            Inst::real(op::S_CBRANCH_SCC0, &[], &[Word::Label(early_exit).into(), any_alive]).flagged(Flags::EFFECT),
        );
        self.b.continue_in_new_block();
        if survivors != alive && demote {
            let quads = self.b.mask_op(WHOLE_QUADS, &[alive]);
            self.b.mask_op_into(survivors, AND, &[survivors, quads]);
        } else if survivors != alive {
            self.b.mask_op_into(survivors, AND_NOT, &[survivors, stop]);
        }
        self.b.mask_op_into(EXEC, AND, &[EXEC, survivors]);
        match self.flow.nodes[self.position].first_deferred {
            Some(_) => self.skip_if_no_lanes(),
            None => drop(self.b.continue_in_new_block()),
        }
    }

    /// A pixel shader has to export something, even with no pixel left.
    pub(super) fn finish_exec(&mut self) {
        let Some(early_exit) = self.exec.early_exit else { return };
        self.b.start_block(early_exit);
        self.b.assign_mask(EXEC, Word::ZERO);
        let exports = |key| self.cx.function.attrs.string(key).map(|value| value != "0");
        let (colour, depth) =
            (exports("amdgpu-color-export").unwrap_or(true), exports("amdgpu-depth-export").unwrap_or(false));
        if self.cx.function.conv == CallConv::Ps && (colour || depth || !self.b.since(Generation::Gfx10)) {
            let has_null_target = !self.b.since(Generation::Gfx11);
            let export_target = if has_null_target { NULL_EXPORT } else { 8 * u8::from(!colour) };
            let mods = Modifiers { export_target, done: true, vm: has_null_target, ..Modifiers::default() };
            self.b.push(
                Inst::real(op::EXP, &[], &std::array::from_fn::<_, 4, _>(|_| Operand::off()))
                    .with(mods)
                    .flagged(Flags::EFFECT),
            );
        }
        self.b.effect(op::S_ENDPGM, &[]);
    }
}
