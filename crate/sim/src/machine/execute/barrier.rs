//! The split barriers of gfx12: the work-group's, the cluster's, and named ones.

use gfxc_isa::{Operand, op};

use super::not_modelled;
use crate::Stop;
use crate::hardware::barrier::{CLUSTER, GROUP};
use crate::hardware::bits::Bits;
use crate::machine::Machine;
use crate::machine::step::Step;
use crate::machine::wave::{State, Wave};

impl Machine<'_> {
    pub(super) fn barrier(&mut self, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let (id, members) = match step.inst.sources().first() {
            Some(&m0 @ Operand::Reg(_)) => {
                let field = |offset, width| wave.read(m0, 0).field(offset, width).defined();
                let members = if step.inst.op == op::S_BARRIER_JOIN { Some(0) } else { field(16, 7) };
                let fields =
                    field(0, 5).zip(members).ok_or_else(|| Stop::Fault("the barrier in m0 is undefined".into()))?;
                (fields.0 as i16, fields.1 as u32)
            }
            _ => (step.immediate() as i16, 0),
        };
        match (step.inst.op, id) {
            (op::S_BARRIER_LEAVE, _) => {
                let was_last = wave.joined.take().map(|membership| self.barriers.leave(membership));
                wave.set_scc(was_last.map_or(Bits::UNDEFINED, |was_last| Bits::known(was_last.into())));
            }
            (op::S_BARRIER_SIGNAL | op::S_BARRIER_SIGNAL_ISFIRST, GROUP) => {
                let is_first = !std::mem::replace(&mut self.barriers.is_signalled, true);
                if step.inst.op == op::S_BARRIER_SIGNAL_ISFIRST {
                    wave.set_scc(Bits::known(is_first.into()));
                }
                wave.has_signalled = true;
            }
            (op::S_BARRIER_WAIT, GROUP) if std::mem::take(&mut wave.has_signalled) => wave.state = State::AtBarrier,
            (op::S_BARRIER_WAIT, GROUP) => {
                return Err(Stop::Fault("the wave waits at a barrier that it has not signalled".into()));
            }
            (op::S_BARRIER_SIGNAL | op::S_BARRIER_WAIT, CLUSTER) if wave.cluster.groups() == 1 => {}
            (_, CLUSTER) => {
                return Err(Stop::NotModelled("work-groups run one by one, so they cannot meet at a barrier".into()));
            }
            (op::S_BARRIER_JOIN, 0) => wave.joined = None,
            (op::S_BARRIER_SIGNAL | op::S_BARRIER_WAIT | op::S_BARRIER_INIT, 0) => {}
            (op::S_BARRIER_WAIT, 1..) if self.barriers.poll(&mut wave.joined)? => {}
            (op::S_BARRIER_WAIT, 1..) => (wave.pc, wave.state) = (step.address, State::Sleeping),
            (_, 1..) if id as u32 > self.limits.named_barriers => {
                let declared = self.limits.named_barriers;
                return Err(Stop::Fault(format!("it uses named barrier {id}, but only {declared} are declared")));
            }
            (op::S_BARRIER_JOIN, 1..) => wave.joined = Some(self.barriers.join(id as u64)),
            (op::S_BARRIER_SIGNAL, 1..) => self.barriers.signal(id as u64, members)?,
            (op::S_BARRIER_INIT, 1..) if step.source(0).is_some() => self.barriers.initialise(id as u64, members),
            _ => return Err(not_modelled()),
        }
        Ok(())
    }
}
