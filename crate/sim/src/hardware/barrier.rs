//! A work-group's split barriers: its own, and the named ones that some of its waves join.

use rustc_hash::FxHashMap;

use crate::Stop;

/// The numbers of the barriers that need no name.
pub(crate) const GROUP: i16 = -1;
pub(crate) const CLUSTER: i16 = -3;

/// Waves that have asked this often, with no signal between, wait for one that never comes.
const MOST_POLLS: u32 = 1 << 16;

#[derive(Default)]
struct Named {
    members: u32,
    signals: u32,
    completions: u32,
}

/// The named barrier that a wave has joined, and how many of its completions the wave has waited for.
#[derive(Clone, Copy)]
pub(crate) struct Membership {
    barrier: u64,
    seen: u32,
}

#[derive(Default)]
pub(crate) struct Barriers {
    named: FxHashMap<u64, Named>,
    polls: u32,
    /// A wave has signalled the group's own barrier since it last completed.
    pub is_signalled: bool,
}

impl Named {
    fn complete_if_full(&mut self) {
        if self.signals >= self.members && self.signals > 0 {
            (self.signals, self.completions) = (0, self.completions + 1);
        }
    }
}

impl Barriers {
    pub fn initialise(&mut self, barrier: u64, members: u32) {
        let named = self.named.entry(barrier).or_default();
        (named.members, named.signals) = (members, 0);
    }

    pub fn join(&mut self, barrier: u64) -> Membership {
        Membership { barrier, seen: self.named.entry(barrier).or_default().completions }
    }

    /// A count of `members` other than zero replaces the barrier's.
    pub fn signal(&mut self, barrier: u64, members: u32) -> Result<(), Stop> {
        let named = self.named.entry(barrier).or_default();
        named.members = if members == 0 { named.members } else { members };
        if named.members == 0 {
            return Err(Stop::Fault("a named barrier is signalled before it has members".into()));
        }
        named.signals += 1;
        named.complete_if_full();
        self.polls = 0;
        Ok(())
    }

    /// Tells whether the wave was the last member.
    pub fn leave(&mut self, membership: Membership) -> bool {
        let named = self.named.entry(membership.barrier).or_default();
        named.members = named.members.saturating_sub(1);
        named.complete_if_full();
        named.members == 0
    }

    /// Whether a wave that waits may go on. If not, it must give the others a turn and ask again.
    pub fn poll(&mut self, membership: &mut Option<Membership>) -> Result<bool, Stop> {
        let Some(Membership { barrier, seen }) = membership else { return Ok(true) };
        let completions = self.named.entry(*barrier).or_default().completions;
        self.polls += 1;
        if self.polls > MOST_POLLS {
            return Err(Stop::Fault("the wave waits at a named barrier that never completes".into()));
        }
        Ok(std::mem::replace(seen, completions) != completions)
    }
}
