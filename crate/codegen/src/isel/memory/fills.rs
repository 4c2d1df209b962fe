//! Loads from memory straight into LDS, and which other accesses must wait for them.

use gfxc_ir::{MdId, Op, SharedSort, Value};

use crate::isel::Selector;
use crate::mir::{Access, Fill, Inst, Memories};

impl Selector<'_> {
    /// The access of such a load, whose second argument is its destination.
    pub(in crate::isel) fn filling(&self, call: Value) -> Access {
        let inst = &self.body[call];
        let is_async = matches!(inst.op, Op::Target(intrinsic) if intrinsic.name().contains(".async."));
        let fill = Fill { is_async, allocation: self.allocation_of(self.root_of(inst.args[1])) };
        Access { fill: Some(fill), ordered: is_async, ..Access::new(Memories::GLOBAL | Memories::LDS, true) }
    }

    /// Marks the accesses whose `!noalias` names every scope that a load to LDS is in.
    pub(in crate::isel) fn apply_alias_scopes(&mut self) {
        let hints = |inst: &Inst| self.body[inst.origin?].hints.as_deref();
        let is_fill = |inst: &&Inst| inst.access.as_ref().is_some_and(|access| access.fill.is_some());
        let lists: Option<Vec<MdId>> =
            self.b.func.insts.values().filter(is_fill).map(|inst| hints(inst)?.alias_scopes).collect();
        let Some(lists) = lists.filter(|lists| !lists.is_empty()) else { return };
        if lists.iter().any(|&list| self.module.md_operands(list).is_empty()) {
            return;
        }
        let mut scopes: Vec<MdId> = lists.iter().flat_map(|&list| self.module.md_operands(list)).copied().collect();
        scopes.sort_shared();
        scopes.dedup();
        for inst in self.b.func.insts.values_mut() {
            let excluded = hints(inst).and_then(|hints| hints.noalias).map(|list| self.module.md_operands(list));
            if let (Some(access), Some(excluded)) = (&mut inst.access, excluded) {
                access.avoids_fills = access.fill.is_none() && scopes.iter().all(|scope| excluded.contains(scope));
            }
        }
    }
}
