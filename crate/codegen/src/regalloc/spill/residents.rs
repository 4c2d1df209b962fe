//! The values that are in registers: W in Braun and Hack's paper, with its S as a flag.

use std::collections::BinaryHeap;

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

pub fn find(state: &State, var: Var) -> Option<Resident> {
    state.binary_search_by_key(&var, |entry| entry.0).ok().map(|at| state[at].1)
}

#[derive(Clone, Copy)]
struct Entry {
    var: Var,
    resident: Resident,
    /// The instruction from which its next use is sought.
    since: u32,
}

/// Those within a block. Most blocks evict nothing, so distances are found only when an eviction asks for them.
pub struct Residents {
    /// In the order of their variables. There are no more than there are registers.
    entries: Vec<Entry>,
    /// Both name entries by `var` and `since`, and keep those that have gone.
    unranked: Vec<(Var, u32)>,
    ranked: BinaryHeap<(Distance, Var, u32)>,
}

impl Residents {
    pub fn new(state: &State, first_number: usize) -> Residents {
        let since = first_number as u32;
        Residents {
            entries: state.iter().map(|&(var, resident)| Entry { var, resident, since }).collect(),
            unranked: state.iter().map(|&(var, _)| (var, since)).collect(),
            ranked: BinaryHeap::new(),
        }
    }

    fn index_of(&self, var: Var) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&var, |entry| entry.var)
    }

    fn is_current(&self, var: Var, since: u32) -> bool {
        self.index_of(var).is_ok_and(|at| self.entries[at].since == since)
    }

    pub fn get(&self, var: Var) -> Option<Resident> {
        self.index_of(var).ok().map(|at| self.entries[at].resident)
    }

    pub fn insert(&mut self, var: Var, resident: Resident, since: usize) {
        let entry = Entry { var, resident, since: since as u32 };
        match self.index_of(var) {
            Ok(at) => self.entries[at] = entry,
            Err(at) => self.entries.insert(at, entry),
        }
        self.unranked.push((var, entry.since));
    }

    pub fn remove(&mut self, var: Var) -> Option<Resident> {
        self.index_of(var).ok().map(|at| self.entries.remove(at).resident)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Resident) -> bool) {
        self.entries.retain(|entry| keeps(&entry.resident));
    }

    /// Takes out the one that is needed last, if there are more than `count`.
    pub fn pop_farthest_beyond(
        &mut self,
        count: usize,
        distance: impl Fn(Var, usize) -> Distance,
    ) -> Option<(Var, Resident)> {
        if self.entries.len() <= count {
            return None;
        }
        while let Some((var, since)) = self.unranked.pop() {
            if self.is_current(var, since) {
                self.ranked.push((distance(var, since as usize), var, since));
            }
        }
        loop {
            let (_, var, since) = self.ranked.pop()?;
            if self.is_current(var, since) {
                return self.remove(var).map(|resident| (var, resident));
            }
        }
    }

    pub fn state(&self) -> State {
        self.entries.iter().map(|entry| (entry.var, entry.resident)).collect()
    }
}
