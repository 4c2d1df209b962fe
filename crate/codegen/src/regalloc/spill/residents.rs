//! The values that are in registers: W in Braun and Hack's paper, with its S as a flag.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use crate::analysis::next_use::Distance;
use crate::mir::Var;

#[derive(Clone, Copy)]
pub struct Resident {
    /// The variable that stands for the value during this stay.
    pub name: Var,
    /// Its home has it too, on every path.
    pub is_stored: bool,
    /// It was reloaded for only some of its block's lanes.
    pub is_partial: bool,
}

/// The residents at the edge of a block, in the order of their variables.
pub type State = Vec<(Var, Resident)>;

/// Looks a variable up in what is left of a state, for a caller that asks in order.
pub fn seek(rest: &mut &[(Var, Resident)], var: Var) -> Option<Resident> {
    *rest = &rest[rest.iter().take_while(|entry| entry.0 < var).count()..];
    rest.first().filter(|entry| entry.0 == var).map(|entry| entry.1)
}

#[derive(Clone, Copy, Default)]
struct Entry {
    resident: Option<Resident>,
    /// The instruction from which its next use is sought.
    since: u32,
    /// Whether it is in `Residents::seen`, and in `Residents::unranked`.
    is_seen: bool,
    is_unranked: bool,
}

/// Those within a block. Most blocks evict nothing, so distances are found only when an eviction asks for them.
pub struct Residents {
    /// By variable.
    entries: Vec<Entry>,
    count: usize,
    /// All that have been residents in this block, and those whose distances are out of date.
    seen: Vec<Var>,
    unranked: Vec<Var>,
    /// Among these are all that are partial.
    partial: Vec<Var>,
    /// It keeps those that have gone or have been used since, and tells them by `since`.
    ranked: BinaryHeap<(Distance, Var, u32)>,
}

impl Residents {
    pub fn new(vars: usize) -> Residents {
        let entries = vec![Entry::default(); vars];
        Residents {
            entries,
            count: 0,
            seen: Vec::new(),
            unranked: Vec::new(),
            partial: Vec::new(),
            ranked: BinaryHeap::new(),
        }
    }

    pub fn start_block(&mut self, state: &State, first_number: usize) {
        self.seen.drain(..).for_each(|var| self.entries[var.index()] = Entry::default());
        self.unranked.clear();
        self.partial.clear();
        self.ranked.clear();
        self.count = 0;
        state.iter().for_each(|&(var, resident)| self.insert(var, resident, first_number));
    }

    pub fn get(&self, var: Var) -> Option<Resident> {
        self.entries.get(var.index())?.resident
    }

    pub fn insert(&mut self, var: Var, resident: Resident, since: usize) {
        let new = Entry { resident: Some(resident), since: since as u32, is_seen: true, is_unranked: true };
        let old = std::mem::replace(&mut self.entries[var.index()], new);
        self.count += usize::from(old.resident.is_none());
        if resident.is_partial {
            self.partial.push(var);
        }
        if !old.is_seen {
            self.seen.push(var);
        }
        if !old.is_unranked {
            self.unranked.push(var);
        }
    }

    pub fn remove(&mut self, var: Var) -> Option<Resident> {
        self.entries[var.index()].resident.take().inspect(|_| self.count -= 1)
    }

    /// Takes out those that were reloaded for only some lanes.
    pub fn remove_partial(&mut self) {
        for var in std::mem::take(&mut self.partial) {
            if self.get(var).is_some_and(|resident| resident.is_partial) {
                self.remove(var);
            }
        }
    }

    /// Takes out the one that is needed last, if there are more than `count`.
    pub fn pop_farthest_beyond(
        &mut self,
        count: usize,
        distance: impl Fn(Var, usize) -> Distance,
    ) -> Option<(Var, Resident)> {
        if self.count <= count {
            return None;
        }
        for var in self.unranked.drain(..) {
            let entry = &mut self.entries[var.index()];
            entry.is_unranked = false;
            if entry.resident.is_some() {
                self.ranked.push((distance(var, entry.since as usize), var, entry.since));
            }
        }
        loop {
            let (_, var, since) = self.ranked.pop()?;
            if self.entries[var.index()].since == since
                && let Some(resident) = self.remove(var)
            {
                return Some((var, resident));
            }
        }
    }

    pub fn state(&self) -> State {
        let (mut vars, mut state) = (Vec::with_capacity(self.count), Vec::with_capacity(self.count));
        vars.extend(self.seen.iter().filter(|&&var| self.get(var).is_some()).map(|var| var.as_u32()));
        vars.sort_unstable();
        state.extend(vars.into_iter().map(Var::from_u32).filter_map(|var| Some((var, self.get(var)?))));
        state
    }
}
