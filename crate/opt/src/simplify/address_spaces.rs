//! Finds flat pointers that can only point into one address space, and computes them there.
//!
//! Leaves: each such pointer as a cast of its narrower twin, which folding then takes out of loads and stores.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::analysis::Cfg;
use gfxc_ir::{Body, Builder, CallConv, CastOp, Flags, Inst, Op, Replacements, Type, Value, space};

use crate::Context;

const FLAT: Type = Type::Ptr(space::FLAT);
const CAST: Op = Op::Cast(CastOp::AddrSpaceCast);

/// `None` is not yet known; the flat space is "may be anywhere".
type Spaces = SecondaryMap<Value, Option<u32>>;

/// Whether pointers can be cast from this space to flat and back without loss.
pub(super) fn is_within_flat(space: u32) -> bool {
    matches!(space, space::GLOBAL | space::LOCAL | space::PRIVATE | space::CONSTANT)
}

pub(crate) fn infer_address_spaces(cx: Context, body: &mut Body) -> bool {
    if !body.insts().any(|inst| body[inst].pointer().is_some_and(|pointer| body.ty(pointer) == FLAT)) {
        return false;
    }
    let cfg = Cfg::new(body);
    let insts = cfg.rpo().iter().flat_map(|&block| &body[block].insts);
    let pointers: Vec<Value> =
        body.params.iter().chain(insts).copied().filter(|&value| body.ty(value) == FLAT).collect();
    let spaces = solve(cx, body, &pointers);
    let space_of = |value: Value| spaces[value].filter(|&space| space != space::FLAT);
    if !pointers.iter().any(|&pointer| space_of(pointer).is_some()) {
        return false;
    }

    let mut twins: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::new();
    let mut casts = Replacements::default();
    let mut derived = Vec::new();
    for &block in cfg.rpo() {
        let mut insts = std::mem::take(&mut body[block].insts);
        if block == body.entry() {
            insts.splice(0..0, body.params.clone());
        }
        let mut b = Builder::at_end(body, block);
        let mut after_phis = Vec::new();
        for value in insts {
            let inst = &b.body[value];
            let (op, is_derived) = (inst.op, !sources(inst).is_empty());
            if op != Op::Phi {
                after_phis.drain(..).for_each(|cast| b.keep(cast));
            }
            if op.is_instruction() && (space_of(value).is_none() || !is_derived) {
                b.keep(value);
            }
            let Some(ty) = space_of(value).map(Type::Ptr) else { continue };
            if op == CAST {
                twins[value] = b.body[value].args[0].into();
                continue;
            }
            b.like(value);
            if op == Op::PtrAdd && ty.bits() < FLAT.bits() {
                // An offset that stays within a 32-bit object fits in 32 bits.
                let flags = if b.body[value].flags.contains(Flags::INBOUNDS) { Flags::NSW } else { Flags::empty() };
                let offset = b.body[value].args[1];
                b.body[value].args[1] = b.emit_with(Op::Cast(CastOp::Trunc), Type::I32, &[offset], flags);
            }
            let twin = if is_derived {
                Inst { ty, ..b.body[value].clone() }
            } else {
                Inst { span: b.span, ..Inst::new(CAST, ty, &[value]) }
            };
            let twin = b.body.values.push(twin);
            b.keep(twin);
            twins[value] = twin.into();
            after_phis.push(b.body.values.push(Inst { span: b.span, ..Inst::new(CAST, FLAT, &[twin]) }));
            if is_derived {
                casts.insert(value, after_phis[after_phis.len() - 1]);
                derived.push(twin);
            }
        }
    }
    for twin in derived {
        for index in 0..body[twin].args.len() {
            let (arg, ty) = (body[twin].args[index], body.ty(twin));
            if body.ty(arg) == FLAT {
                body[twin].args[index] = twins[arg].expand().unwrap_or_else(|| body.undef(ty));
            }
        }
    }
    // Accesses straight through a parameter or a loaded pointer have no cast for folding to see.
    for inst in body.insts().collect::<Vec<_>>() {
        let is_movable = body[inst].op.access().is_some_and(|access| !access.is_volatile());
        let twin = body[inst].pointer().filter(|_| is_movable).and_then(|pointer| twins[pointer].expand());
        if let Some(twin) = twin.filter(|&twin| body.ty(twin) == Type::Ptr(space::GLOBAL)) {
            body[inst].args[0] = twin;
        }
    }
    body.apply(&mut casts);
    true
}

/// The pointers that a pointer is computed from.
fn sources(inst: &Inst) -> &[Value] {
    match inst.op {
        Op::PtrAdd => &inst.args[..1],
        Op::Select => &inst.args[1..],
        Op::Phi => &inst.args,
        _ => &[],
    }
}

/// `pointers` are in an order in which only phis look ahead.
fn solve(cx: Context, body: &Body, pointers: &[Value]) -> Spaces {
    let mut spaces = Spaces::new();
    let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let mut pending = Vec::new();
    let space_of = |value: Value| body.ty(value).address_space();
    for &pointer in pointers {
        let inst = &body[pointer];
        sources(inst).iter().for_each(|&source| users[source].push(pointer));
        // The host can only hand over global pointers.
        spaces[pointer] = match inst.op {
            CAST => space_of(inst.args[0]).filter(|&space| is_within_flat(space)).or(Some(space::FLAT)),
            Op::Param(_) if cx.function.conv == CallConv::Kernel => Some(space::GLOBAL),
            Op::Load(_) if space_of(inst.args[0]) == Some(space::CONSTANT) => Some(space::GLOBAL),
            _ if sources(inst).is_empty() => Some(space::FLAT),
            _ if sources(inst).iter().any(|&source| body.is_const(source) && !body.is_undef(source)) => {
                Some(space::FLAT)
            }
            _ => continue,
        };
        pending.push(pointer);
    }
    while let Some(source) = pending.pop() {
        for &user in &users[source] {
            let joined = if spaces[user].is_none() || spaces[user] == spaces[source] {
                spaces[source]
            } else {
                Some(space::FLAT)
            };
            if std::mem::replace(&mut spaces[user], joined) != joined {
                pending.push(user);
            }
        }
    }
    spaces
}
