//! Union-find over variables.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Var;

/// A set is named by its oldest variable. One that was never mentioned is a set by itself.
#[derive(Default)]
pub struct DisjointSets {
    parents: SecondaryMap<Var, PackedOption<Var>>,
}

impl DisjointSets {
    pub fn find(&mut self, mut var: Var) -> Var {
        while let Some(parent) = self.parents[var].expand() {
            let grandparent = self.parents[parent].expand().unwrap_or(parent);
            self.parents[var] = grandparent.into();
            var = grandparent;
        }
        var
    }

    pub fn union(&mut self, a: Var, b: Var) {
        let (a, b) = (self.find(a), self.find(b));
        if a != b {
            self.parents[a.max(b)] = a.min(b).into();
        }
    }
}
