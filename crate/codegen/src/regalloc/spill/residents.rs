//! The values that are in registers: W in Braun and Hack's paper, with its S as a flag.

use std::collections::{BTreeMap, BTreeSet};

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

/// The residents at the edge of a block.
pub type State = BTreeMap<Var, Resident>;

#[derive(Default)]
pub struct Residents {
    by_var: BTreeMap<Var, (Resident, Distance)>,
    by_distance: BTreeSet<(Distance, Var)>,
}

impl Residents {
    pub fn get(&self, var: Var) -> Option<Resident> {
        self.by_var.get(&var).map(|entry| entry.0)
    }

    pub fn insert(&mut self, var: Var, resident: Resident, next_use: Distance) {
        self.by_var.insert(var, (resident, next_use));
        self.by_distance.insert((next_use, var));
    }

    pub fn remove(&mut self, var: Var) -> Option<Resident> {
        let (resident, next_use) = self.by_var.remove(&var)?;
        self.by_distance.remove(&(next_use, var));
        Some(resident)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Resident) -> bool) {
        self.by_var.retain(|_, entry| keeps(&entry.0));
        self.by_distance.retain(|(_, var)| self.by_var.contains_key(var));
    }

    /// Takes out the one that is needed last, if there are more than `count`.
    pub fn pop_farthest_beyond(&mut self, count: usize) -> Option<(Var, Resident)> {
        let &(_, var) = self.by_distance.last().filter(|_| self.by_var.len() > count)?;
        self.remove(var).map(|resident| (var, resident))
    }

    pub fn state(&self) -> State {
        self.by_var.iter().map(|(&var, entry)| (var, entry.0)).collect()
    }
}
