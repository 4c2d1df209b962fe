//! Removes the instructions that no effect depends on, cycles of phis included.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{AttrFlags, Body, Callee, Module, Value};

use crate::Context;

pub(crate) fn remove_dead_code(cx: Context, body: &mut Body) -> bool {
    let mut is_live: SecondaryMap<Value, bool> = SecondaryMap::new();
    is_live.resize(body.values.len());
    let mut pending: Vec<Value> = body.insts().filter(|&inst| !is_removable(cx.module, body, inst)).collect();
    pending.iter().for_each(|&root| is_live[root] = true);
    while let Some(value) = pending.pop() {
        pending.extend(body[value].args.iter().filter(|&&arg| !std::mem::replace(&mut is_live[arg], true)));
    }
    let mut changed = false;
    for &block in &body.layout {
        let insts = &mut body.blocks[block].insts;
        let count = insts.len();
        insts.retain(|&inst| is_live[inst]);
        changed |= insts.len() < count;
    }
    changed
}

fn is_removable(module: &Module, body: &Body, inst: Value) -> bool {
    let Some(site) = body.call_site(inst) else { return body.effects(module, inst).is_removable() };
    let flags = match &site.callee {
        Callee::Direct(callee) => site.attrs.flags | module.functions[*callee].attrs.flags,
        Callee::Asm(asm) if asm.side_effects => return false,
        Callee::Asm(_) => site.attrs.flags | AttrFlags::WILLRETURN,
        Callee::Indirect => site.attrs.flags,
    };
    flags.contains(AttrFlags::WILLRETURN) && flags.intersects(AttrFlags::READNONE | AttrFlags::READONLY)
}
