//! The frame table: the frame's objects, by offset, under the names that the IR gave them.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, SharedSort, Span, Value};
use gfxc_opt::KeptAlloca;
use rustc_hash::FxHashMap;

use crate::emit::{Slot, SlotKind};
use crate::mir::PhysReg;
use crate::mir::frame::{Kind, Object, ObjectData};
use crate::post::frame::FrameCode;

/// Also gives each object's index in the table. The dwords of one incoming argument share a slot.
pub fn table(body: &Body, code: &FrameCode, kept: &[KeptAlloca]) -> (Vec<Slot>, SecondaryMap<Object, u32>) {
    let mut objects: Vec<(Object, &ObjectData)> = code.frame.objects.iter().collect();
    objects.sort_shared_by_key(|(_, object)| (object.offset, object.kind == Kind::OutgoingArguments, object.size));
    let kept: FxHashMap<Value, &KeptAlloca> = kept.iter().map(|kept| (kept.alloca, kept)).collect();
    let (mut slots, mut indices, mut previous): (Vec<Slot>, _, _) = (Vec::new(), SecondaryMap::new(), None);
    for (id, object) in objects {
        let argument = (object.kind == Kind::IncomingArgument).then_some(object.origin);
        match slots.last_mut().filter(|_| argument.is_some() && argument == previous) {
            Some(slot) => slot.size += object.size,
            None => slots.push(slot(body, code, object.origin.and_then(|origin| kept.get(&origin).copied()), id)),
        }
        (indices[id], previous) = (slots.len() as u32 - 1, argument);
    }
    (slots, indices)
}

fn slot(body: &Body, code: &FrameCode, kept: Option<&KeptAlloca>, id: Object) -> Slot {
    let (own_base, object) = (code.base(), &code.frame.objects[id]);
    let name_of =
        |value: Value| Some(body.name(body[value].name)).filter(|name| !name.is_empty()).map(|name| format!("%{name}"));
    let (kind, base) = match object.kind {
        Kind::Variable => (SlotKind::Variable, own_base),
        Kind::DynamicVariable => (SlotKind::DynamicVariable, Some(PhysReg::STACK_POINTER)),
        Kind::Result => (SlotKind::Result, own_base),
        Kind::Spill => (SlotKind::Spill, own_base),
        Kind::Saved(_) => (SlotKind::SavedRegister, own_base),
        Kind::IncomingArgument => {
            (SlotKind::IncomingArgument, if code.frame.is_realigned { Some(PhysReg::BASE_POINTER) } else { own_base })
        }
        Kind::OutgoingArguments => (SlotKind::OutgoingArguments, Some(PhysReg::STACK_POINTER)),
        Kind::Emergency => (SlotKind::Emergency, own_base),
    };
    let name = match object.kind {
        Kind::Saved(place) => place.to_string(),
        _ => object.origin.and_then(name_of).unwrap_or_default(),
    };
    let sharer = |&(alloca, size): &(Value, u32)| (name_of(alloca).unwrap_or_default(), body[alloca].span, size);
    Slot {
        kind,
        name,
        span: object.origin.map_or(Span::NONE, |value| body[value].span),
        offset: object.offset,
        size: object.size,
        align: object.align.bytes() as u32,
        base: base.map(|place| place.index),
        cause: kept.map(|kept| (kept.reason, body[kept.cause].span)),
        sharers: code.frame.sharers[id].iter().map(sharer).collect(),
    }
}
