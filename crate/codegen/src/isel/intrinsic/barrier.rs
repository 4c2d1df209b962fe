//! Barriers: of the work-group, of its cluster, and the named ones that any of its waves may join.

use gfxc_ir::Value;
use gfxc_isa::{Features, Generation, Op, op};

use super::{Selected, one};
use crate::isel::Selector;
use crate::isel::build::Shift;
use crate::mir::{Flags, Inst, Opcode, Operand, Word};

const WORKGROUP: u32 = -1i32 as u32;
const CLUSTER: u32 = -3i32 as u32;

/// These take a named barrier's address, and perhaps how many waves are its members.
const NAMED: [(&str, Op); 5] = [
    ("s.barrier.init", op::S_BARRIER_INIT),
    ("s.barrier.join", op::S_BARRIER_JOIN),
    ("s.barrier.signal.var", op::S_BARRIER_SIGNAL),
    ("s.get.named.barrier.state", op::S_GET_BARRIER_STATE),
    ("s.wakeup.barrier", op::S_WAKEUP_BARRIER),
];

impl Selector<'_> {
    pub(super) fn barrier_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        if let Some(&(_, op)) = NAMED.iter().find(|row| row.0 == name) {
            let uses = [self.named_barrier(call)];
            if op.destination_count() > 0 {
                return Ok(Some(vec![self.read_state(op, 1, &uses).into()]));
            }
            self.b.effect(op, &uses);
            return Ok(Some(Vec::new()));
        }
        match name {
            "s.barrier" => self.barrier(),
            "s.cluster.barrier" if self.b.has(Features::CLUSTERS) => self.cluster_barrier(),
            "s.barrier.signal.isfirst" => {
                let is_first = self.signal_barrier_and_ask_if_first(self.immediate(call, 0).into());
                return Ok(Some(one(self.b.mask_from_condition(is_first))));
            }
            _ => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }

    /// m0, with the barrier's number in its low half and any count in its high half.
    fn named_barrier(&mut self, call: Value) -> Operand {
        let address = self.arg_scalar(call, 0);
        let mut fields = self.b.extract(address, 4, 6, false);
        if self.body[call].args.len() > 1 {
            let count = self.arg_scalar(call, 1);
            let count = self.b.and(count, 63);
            let count = self.b.shift(Shift::Left, count, 16);
            fields = self.b.or(fields, count);
        }
        Operand { hidden: false, ..self.b.set_m0(fields) }
    }

    fn wait_at(&mut self, barrier: u32) {
        self.b.effect(op::S_BARRIER_WAIT, &[(barrier & 0xffff).into()]);
    }

    /// Its members are work-groups, so one wave signals for each once all have come.
    fn cluster_barrier(&mut self) {
        let is_first = self.signal_barrier_and_ask_if_first(WORKGROUP.into());
        let is_first = self.b.mask_from_condition(is_first);
        self.wait_at(WORKGROUP);
        let after = self.b.new_block();
        self.b.branch_on(is_first, false, after);
        self.b.func.blocks[self.b.block].logical_successors.push(after);
        self.b.continue_in_new_block();
        self.b.effect(op::S_BARRIER_SIGNAL, &[CLUSTER.into()]);
        self.b.func.blocks[self.b.block].logical_successors.push(after);
        self.b.branch(op::S_BRANCH, after);
        self.b.start_block(after);
        self.wait_at(CLUSTER);
    }

    /// In a group of one wave the instruction does nothing, so SCC is set beforehand.
    fn signal_barrier_and_ask_if_first(&mut self, barrier: Word) -> Operand {
        let (preset, is_first) = (self.b.new_condition(), self.b.new_condition());
        self.b.push(Inst::real(op::S_CMP_EQ_U32, std::slice::from_ref(&preset), &[0.into(), 0.into()]));
        let uses = [barrier.into(), preset];
        let inst = Inst::real(op::S_BARRIER_SIGNAL_ISFIRST, std::slice::from_ref(&is_first), &uses);
        self.b.push(inst.flagged(Flags::EFFECT));
        is_first
    }

    fn barrier(&mut self) {
        if self.cx.settings.group_size.1 <= self.b.target.wave_size.into() {
            self.pseudo(Opcode::MemoryFence);
        } else if self.b.since(Generation::Gfx12) {
            self.b.effect(op::S_BARRIER_SIGNAL, &[WORKGROUP.into()]);
            self.wait_at(WORKGROUP);
        } else {
            self.b.effect(op::S_BARRIER, &[]);
        }
    }
}
