//! Split barriers, beyond the plain one of the work-group.

use gfxc_ir::Inst;

use crate::Stop;
use crate::hardware::barrier::{CLUSTER, GROUP};
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::{Note, Scalar};
use crate::interpreter::{Interpreter, State, Wave, not_modelled};

impl Interpreter<'_> {
    pub(super) fn barrier(
        &mut self,
        wave: &mut Wave,
        inst: &Inst,
        name: &str,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let frame = wave.frame();
        let (active, is_whole) = (frame.active, frame.active == wave.frames[0].unfinished);
        let first = inst.args.first().map(|&first| frame.scalar(first, active.trailing_zeros() as usize));
        let id = first.filter(|first| first.note == Note::Exact).map(|id| id.bits as i16);
        let members = || frame.uniform(inst.args[1]).map(|count| count as u32 & 63);
        // The compiler numbers the named barriers, so here their addresses tell them apart.
        let variable = || match first.filter(|first| matches!(first.note, Note::Address(_))) {
            Some(first) if Lanes(active).all(|lane| frame.scalar(inst.args[0], lane) == first) => Ok(first.bits as u64),
            _ => Err(not_modelled("a named barrier that is no variable, or not the same in all lanes")),
        };
        let is_alone = self.cluster(wave).groups() == 1;
        match (name, id) {
            ("s.barrier.signal", Some(GROUP)) => self.barriers.is_signalled = true,
            _ if !is_whole => return Err(Stop::Fault("not all lanes reach a barrier together".into())),
            ("s.barrier", _) | ("s.barrier.wait", Some(GROUP)) => wave.state = State::AtBarrier,
            ("s.barrier.signal.isfirst", Some(GROUP)) => {
                let is_first = !std::mem::replace(&mut self.barriers.is_signalled, true);
                out.extend(Lanes(active).map(|_| Scalar::exact(is_first.into())));
            }
            ("s.cluster.barrier", _) if is_alone => wave.state = State::AtBarrier,
            ("s.barrier.signal" | "s.barrier.wait", Some(CLUSTER)) if is_alone => {}
            ("s.cluster.barrier", _) | (_, Some(CLUSTER)) => return Err(not_modelled("a barrier between work-groups")),
            ("s.barrier.init", _) => self.barriers.initialise(variable()?, members()?),
            ("s.barrier.signal.var", _) => self.barriers.signal(variable()?, members()?)?,
            ("s.barrier.join", _) => wave.joined = Some(self.barriers.join(variable()?)),
            ("s.barrier.leave", _) => _ = wave.joined.take().map(|membership| self.barriers.leave(membership)),
            ("s.barrier.wait", Some(1..)) if self.barriers.poll(&mut wave.joined)? => {
                // We take it that the waves which share memory are those that meet here.
                self.synchronise_wave(wave);
                wave.accessor.group.synchronised_at = self.clock;
            }
            ("s.barrier.wait", Some(1..)) => wave.state = State::Polling,
            _ => return Err(not_modelled(&format!("llvm.amdgcn.{name} on this barrier"))),
        }
        Ok(())
    }
}
