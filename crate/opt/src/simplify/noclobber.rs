//! Marks the global loads of a kernel or shader that no earlier write can have changed. If their address is uniform,
//! they may go through the scalar cache, which does not see vector writes.
//!
//! Other waves run the same code, so whatever they wrote before a barrier shows as a write on some path to it.

use cranelift_entity::SecondaryMap;
use gfxc_ir::analysis::Cfg;
use gfxc_ir::{AccessFlags, Block, Body, Callee, Effects, Op, Scope, Value, space};

use crate::Context;
use crate::analysis::{Alias, Location};

/// A set of written objects, as bits that index [`Writes::objects`].
type Written = u64;
const EVERYTHING: Written = 1 << 63;

struct Writes<'a> {
    cx: Context<'a>,
    alias: Alias<'a>,
    objects: Vec<Location>,
}

pub(crate) fn mark_noclobber(cx: Context, body: &mut Body) -> bool {
    if !cx.function.conv.is_entry() || !body.insts().any(|inst| is_candidate(body, inst)) {
        return false;
    }
    let mut writes = Writes { cx, alias: Alias::new(cx.module, cx.function), objects: Vec::new() };
    let cfg = Cfg::new(body);
    let mut after: SecondaryMap<Block, Written> = SecondaryMap::new();
    for &block in cfg.rpo() {
        after[block] = body[block].insts.iter().fold(0, |written, &inst| written | writes.of(body, inst));
    }
    let mut pending: Vec<Block> = cfg.rpo().iter().rev().copied().collect();
    while let Some(block) = pending.pop() {
        for &successor in body.successors(block) {
            if after[block] & !after[successor] != 0 {
                after[successor] |= after[block];
                pending.push(successor);
            }
        }
    }
    let mut changed = false;
    for &block in cfg.rpo() {
        let mut written = cfg.preds(block).iter().fold(0, |written, &pred| written | after[pred]);
        for index in 0..body[block].insts.len() {
            let inst = body[block].insts[index];
            written |= writes.of(body, inst);
            if is_candidate(body, inst)
                && !writes.may_reach(body, written, inst)
                && let Some(access) = body[inst].op.access_mut()
            {
                access.flags |= AccessFlags::NOCLOBBER;
                changed = true;
            }
        }
    }
    changed
}

fn is_candidate(body: &Body, inst: Value) -> bool {
    matches!(body[inst].op, Op::Load(access) if access.is_simple() && !access.flags.contains(AccessFlags::NOCLOBBER))
        && body.ty(body[inst].args[0]).address_space() == Some(space::GLOBAL)
}

impl Writes<'_> {
    fn of(&mut self, body: &Body, value: Value) -> Written {
        let inst = &body[value];
        if let Some(access) = inst.op.access() {
            // It may make visible what other work-groups or the host wrote.
            let acquires =
                access.ordering.acquires() || matches!(inst.op, Op::CmpXchg(_, failure) if failure.acquires());
            return match inst.op {
                _ if acquires && access.scope > Scope::Workgroup => EVERYTHING,
                Op::Load(_) | Op::Fence(_) => 0,
                _ => self.through(body, inst.args[0]),
            };
        }
        let effects = body.effects(self.cx.module, value);
        let pointers = inst.args.iter().filter(|&&arg| body.ty(arg).element().is_ptr());
        match (inst.op, body.call_site(value).map(|site| &site.callee)) {
            _ if !effects.contains(Effects::WRITES) => 0,
            (Op::Target(intrinsic), _) if !writes_global_memory(intrinsic.name()) => 0,
            (_, Some(Callee::Asm(asm)))
                if !asm.side_effects && !asm.constraints.contains("memory") && pointers.clone().count() == 0 =>
            {
                0
            }
            _ if effects.contains(Effects::ARGUMENT_MEMORY) => {
                pointers.fold(0, |written, &arg| written | self.through(body, arg))
            }
            _ => EVERYTHING,
        }
    }

    fn through(&mut self, body: &Body, pointer: Value) -> Written {
        let location = Location { is_read_only: false, ..self.alias.pointed_to(body, pointer) };
        if space::is_segment(location.space) {
            return 0;
        }
        match self.objects.iter().position(|known| known.object == location.object) {
            Some(index) => 1 << index,
            None if self.objects.len() == EVERYTHING.trailing_zeros() as usize => EVERYTHING,
            None => {
                self.objects.push(location);
                1 << (self.objects.len() - 1)
            }
        }
    }

    fn may_reach(&self, body: &Body, written: Written, load: Value) -> bool {
        let Some(location) = self.alias.location(body, load).filter(|location| written != 0 && !location.is_read_only)
        else {
            return false;
        };
        let mut objects = self.objects.iter().enumerate().filter(|(index, _)| written & (1 << index) != 0);
        written & EVERYTHING != 0 || objects.any(|(_, object)| self.alias.may_conflict(body, object, &location))
    }
}

/// For intrinsics that count as writes, some only because they order other accesses.
fn writes_global_memory(name: &str) -> bool {
    let is_lds_transfer = name.contains("load") && name.ends_with("lds");
    !(is_lds_transfer
        || name.starts_with("ds.")
        || name.contains("barrier")
        || name.contains("asyncmark")
        || name == "kill")
}
