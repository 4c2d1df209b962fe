//! The order that accesses to memory, and other effects, must keep.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::op;

use super::directives::is_directive;
use crate::mir::{Access, Flags, Inst};

/// An access is compared with this many earlier ones; past that it is ordered after all of them.
const ALIAS_WINDOW: usize = 192;

#[derive(Default)]
pub struct Memory<'a> {
    fence: Option<u32>,
    last_ordered: Option<u32>,
    loads: Vec<(u32, &'a Access)>,
    stores: Vec<(u32, &'a Access)>,
}

/// Any other hardware register may bear on memory.
fn only_sets_mode(inst: &Inst) -> bool {
    let is_mode = |field: u32| Hwreg::unpack(field as u16).id == hwreg::MODE;
    let names_register = matches!(inst.op(), Some(op::S_SETREG_B32 | op::S_SETREG_IMM32_B32));
    inst.changes_float_mode() && (!names_register || inst.source(0).constant().is_some_and(is_mode))
}

fn may_overlap(a: &Access, b: &Access) -> bool {
    match (a.allocation.zip(b.allocation), a.extent.zip(b.extent)) {
        _ if !a.memories.intersects(b.memories) => false,
        _ if (a.fill.is_some() && b.avoids_fills) || (b.fill.is_some() && a.avoids_fills) => false,
        (Some((a, b)), _) if a != b => false,
        (_, Some(((a, a_start, a_size), (b, b_start, b_size)))) if a == b => {
            let (a_start, b_start) = (i64::from(a_start), i64::from(b_start));
            a_start < b_start + i64::from(b_size) && b_start < a_start + i64::from(a_size)
        }
        _ => true,
    }
}

impl<'a> Memory<'a> {
    pub fn add(&mut self, node: u32, inst: &'a Inst, predecessors: &mut Vec<u32>) {
        let is_crowded = self.stores.len() > ALIAS_WINDOW
            || (self.loads.len() > 4 * ALIAS_WINDOW && inst.flags.contains(Flags::EFFECT));
        match inst.access.as_deref() {
            Some(access) if access.memories.is_empty() && !access.ordered => {}
            Some(access) if !is_crowded => {
                let conflicts = |&&(_, other): &&(u32, &Access)| may_overlap(access, other);
                predecessors.extend(self.fence);
                if !access.unclobbered {
                    predecessors.extend(self.stores.iter().filter(conflicts).map(|store| store.0));
                }
                if access.ordered {
                    predecessors.extend(self.last_ordered.replace(node));
                }
                if access.writes {
                    predecessors.extend(self.loads.iter().filter(conflicts).map(|load| load.0));
                }
                if access.writes { &mut self.stores } else { &mut self.loads }.push((node, access));
            }
            None if !inst.flags.contains(Flags::EFFECT) || only_sets_mode(inst) || is_directive(inst) => {}
            _ => {
                predecessors.extend(self.fence.replace(node));
                predecessors.extend(self.loads.drain(..).chain(self.stores.drain(..)).map(|access| access.0));
            }
        }
    }
}
