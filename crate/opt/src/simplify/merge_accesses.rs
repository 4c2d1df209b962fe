//! Merges the loads, and the stores, of neighbouring bytes in one block into vector accesses.
//!
//! A merged load stands where the first of its parts stood, and a merged store where the last did.

use gfxc_ir::{
    Access, AccessFlags, Block, Body, Builder, Effects, Flags, Op, Replacements, SharedSort, Type, Value, space,
};

use crate::Context;
use crate::analysis::{Alias, Location};
use crate::pieces::{is_whole_bytes, join, joined_type, split};

/// How many groups may be open, and how many members each may have, which bounds the work for each access.
const MOST_GROUPS: usize = 16;
const MOST_MEMBERS: usize = 128;
/// How many stores a load may be moved across.
const MOST_CROSSED: usize = 32;
/// The sizes that a scalar load can have; other accesses go up to 16.
const SIZES: [u64; 7] = [64, 32, 16, 12, 8, 4, 2];

#[derive(Clone, Copy)]
struct Member {
    inst: Value,
    position: usize,
    location: Location,
    access: Access,
    ty: Type,
}

/// Accesses from one base that can all be moved to the place of any one of them.
struct Group {
    members: Vec<Member>,
    /// The stores since the first load.
    crossed: Vec<Location>,
}

pub(crate) fn merge_accesses(cx: Context, body: &mut Body) -> bool {
    let mut replacements = Replacements::default();
    let mut changed = false;
    // One kind at a time: a load that rises and a store that sinks could pass each other unseen.
    for stores in [false, true] {
        for index in 0..body.layout.len() {
            let block = body.layout[index];
            if body[block].insts.iter().filter(|&&inst| candidate(body, inst, stores).is_some()).nth(1).is_some() {
                let chains: Vec<Vec<Member>> =
                    groups(cx, body, block, stores).into_iter().flat_map(|group| chains(cx, group)).collect();
                changed |= !chains.is_empty();
                merge(body, block, &chains, &mut replacements);
            }
        }
        body.apply(&mut std::mem::take(&mut replacements));
    }
    changed
}

fn candidate(body: &Body, value: Value, stores: bool) -> Option<(Access, Type)> {
    let (access, ty) = match body[value].op {
        Op::Load(access) if !stores => (access, body.ty(value)),
        Op::Store(access) if stores => (access, body.ty(body[value].args[1])),
        _ => return None,
    };
    (access.is_simple() && is_whole_bytes(ty) && ty.element_bits().is_power_of_two()).then_some((access, ty))
}

fn groups(cx: Context, body: &Body, block: Block, stores: bool) -> Vec<Vec<Member>> {
    let alias = Alias::new(cx.module, cx.function);
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = (Vec::new(), Vec::new());
    for (position, &inst) in body[block].insts.iter().enumerate() {
        let effects = body.effects(cx.module, inst);
        let Some(location) = alias.location(body, inst).filter(|_| !effects.contains(Effects::SIDE_EFFECTS)) else {
            if effects.intersects(Effects::WRITES | Effects::SIDE_EFFECTS)
                || (stores && effects.contains(Effects::READS))
            {
                closed.append(&mut open);
            }
            continue;
        };
        let conflicts = |other: &Location| alias.may_conflict(body, other, &location);
        if stores {
            closed.extend(open.extract_if(.., |group| group.members.iter().any(|member| conflicts(&member.location))));
        } else if effects.contains(Effects::WRITES) {
            open.iter_mut().for_each(|group| group.crossed.push(location));
            closed.extend(open.extract_if(.., |group| group.crossed.len() > MOST_CROSSED));
        }
        let Some((access, ty)) = candidate(body, inst, stores) else { continue };
        let member = Member { inst, position, location, access, ty };
        let is_alike = |group: &Group| {
            (group.members[0].location.base, group.members[0].access.flags) == (location.base, access.flags)
        };
        match open.iter().position(is_alike) {
            Some(index) if open[index].members.len() < MOST_MEMBERS && !open[index].crossed.iter().any(conflicts) => {
                open[index].members.push(member);
                continue;
            }
            Some(index) => closed.push(open.remove(index)),
            None if open.len() == MOST_GROUPS => closed.push(open.remove(0)),
            None => {}
        }
        open.push(Group { members: vec![member], crossed: Vec::new() });
    }
    closed.into_iter().chain(open).map(|group| group.members).filter(|members| members.len() > 1).collect()
}

/// The runs of a group that are each worth one access, in order of address.
fn chains(cx: Context, mut members: Vec<Member>) -> Vec<Vec<Member>> {
    members.sort_shared_by_key(|member| member.location.offset);
    let best = *members.iter().max_by_key(|member| member.access.align).expect("groups are not empty");
    for member in &mut members {
        let distance = member.location.offset.wrapping_sub(best.location.offset);
        member.access.align = member.access.align.max(best.access.align.at_offset(distance as u64));
    }
    let mut chains = Vec::new();
    let mut rest = &members[..];
    while let Some(first) = rest.first() {
        let (space, align) = (first.location.space, first.access.align);
        let is_steady =
            space::is_constant(space) || first.access.flags.intersects(AccessFlags::NOCLOBBER | AccessFlags::INVARIANT);
        let widest =
            if is_steady && align.bytes() >= 4 { SIZES[0] } else { (cx.options.widest_access)(space, align).into() };
        let (mut count, mut size) = (1, 0);
        for (index, member) in rest.iter().enumerate() {
            if member.location.offset.wrapping_sub(first.location.offset) != size as i64 || size >= widest {
                break;
            }
            size += u64::from(member.ty.bits() / 8);
            if size <= widest && SIZES.contains(&size) {
                count = index + 1;
            }
        }
        chains.extend((count > 1).then(|| rest[..count].to_vec()));
        rest = &rest[count..];
    }
    chains
}

fn merge(body: &mut Body, block: Block, chains: &[Vec<Member>], replacements: &mut Replacements) {
    if chains.is_empty() {
        return;
    }
    let insts = std::mem::take(&mut body[block].insts);
    let mut by_position = vec![None; insts.len()];
    for chain in chains {
        let positions = chain.iter().map(|member| member.position);
        let is_store = matches!(body[chain[0].inst].op, Op::Store(_));
        let place = if is_store { positions.max() } else { positions.min() };
        chain
            .iter()
            .for_each(|member| by_position[member.position] = Some((&chain[..], Some(member.position) == place)));
    }
    let mut b = Builder::at_end(body, block);
    for (inst, role) in insts.into_iter().zip(by_position) {
        match role {
            None => b.keep(inst),
            Some((chain, true)) => emit(b.like(inst), chain, replacements),
            Some((_, false)) => {}
        }
    }
}

fn emit(b: &mut Builder, chain: &[Member], replacements: &mut Replacements) {
    let Member { inst, location, access, .. } = chain[0];
    let old_pointer = &b.body[b.body[inst].args[0]];
    let is_one_step = old_pointer.op.is_ptr_add() && old_pointer.args[0] == location.base;
    let pointer =
        b.ptr_add_imm(location.base, location.offset, if is_one_step { old_pointer.flags } else { Flags::empty() });
    let types: Vec<Type> = chain.iter().map(|member| member.ty).collect();
    let ty = joined_type(&types);
    if matches!(b.body[inst].op, Op::Store(_)) {
        let parts: Vec<Value> = chain.iter().map(|member| b.body[member.inst].args[1]).collect();
        let whole = join(b, &parts, ty);
        b.store(pointer, whole, access);
    } else {
        let whole = b.load(ty, pointer, access);
        chain.iter().zip(split(b, whole, &types)).for_each(|(member, part)| replacements.insert(member.inst, part));
    }
}
