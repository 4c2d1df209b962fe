//! Looks through the building and taking apart of vectors and aggregates.

use gfxc_ir::{Body, Builder, Const, Op, Value};

/// How many insertions a search steps over.
const SEARCH_LIMIT: usize = 128;

/// The vector and lane of an extraction at a constant index.
fn extraction(body: &Body, value: Value) -> Option<(Value, u64)> {
    let inst = &body[value];
    if inst.op == Op::ExtractElement { Some((inst.args[0], body.as_uint(inst.args[1])?)) } else { None }
}

pub(super) fn extract_element(b: &mut Builder, value: Value) -> Option<Value> {
    let (start, mut lane) = extraction(b.body, value).filter(|&(vector, lane)| lane < b.ty(vector).lanes().into())?;
    let (mut vector, ty) = (start, b.ty(value));
    for _ in 0..SEARCH_LIMIT {
        let inst = &b.body[vector];
        match inst.op {
            Op::Const(_) => return b.body.const_member(vector, lane as usize, ty),
            Op::InsertElement => match b.body.as_uint(inst.args[2]) {
                Some(index) if index == lane => return Some(inst.args[1]),
                Some(_) => vector = inst.args[0],
                None => break,
            },
            Op::Shuffle => {
                let (inputs, mask) = ([inst.args[0], inst.args[1]], inst.args[2]);
                let picked = b.body.const_member(mask, lane as usize, gfxc_ir::Type::I32)?;
                let Some(picked) = b.body.as_uint(picked) else { return Some(b.body.poison(ty)) };
                let lanes = u64::from(b.ty(inputs[0]).lanes());
                (vector, lane) = (inputs[(picked / lanes) as usize], picked % lanes);
            }
            _ => break,
        }
    }
    (vector != start).then(|| b.extract_element(vector, lane as u32))
}

pub(super) fn insert_element(b: &mut Builder, value: Value) -> Option<Value> {
    let [vector, element, index] = b.body[value].args[..] else { return None };
    let ty = b.ty(value);
    let index = b.body.as_uint(index).filter(|&index| index < ty.lanes().into())?;
    if b.body.is_const(vector) && b.body.is_const(element) && ty.lanes() as usize <= SEARCH_LIMIT {
        let lane = |lane: u64| {
            if lane == index { Some(element) } else { b.body.const_member(vector, lane as usize, ty.element()) }
        };
        let lanes: Vec<Value> = (0..ty.lanes().into()).map(lane).collect::<Option<_>>()?;
        return Some(b.body.const_aggregate(ty, &lanes));
    }
    // A vector that is put together again, in order, from its own lanes.
    let (source, _) = extraction(b.body, element).filter(|&(source, _)| b.ty(source) == ty)?;
    let mut link = value;
    for lane in (0..ty.lanes().into()).rev() {
        let inst = &b.body[link];
        let is_own_lane = inst.op == Op::InsertElement
            && b.body.as_uint(inst.args[2]) == Some(lane)
            && extraction(b.body, inst.args[1]) == Some((source, lane));
        link = is_own_lane.then(|| inst.args[0])?;
    }
    Some(source)
}

pub(super) fn shuffle(b: &mut Builder, value: Value) -> Option<Value> {
    let first = b.body[value].args[0];
    let is_identity = || (0..).zip(b.body.shuffle_mask(value)).all(|(lane, picked)| picked == Some(lane));
    (b.ty(first) == b.ty(value) && is_identity()).then_some(first)
}

pub(super) fn extract_value(b: &mut Builder, value: Value, index: u32) -> Option<Value> {
    let (mut aggregate, ty) = (b.body[value].args[0], b.ty(value));
    for _ in 0..SEARCH_LIMIT {
        let inst = &b.body[aggregate];
        match inst.op {
            Op::InsertValue(inserted) if inserted == index => return Some(inst.args[1]),
            Op::InsertValue(_) => aggregate = inst.args[0],
            Op::Const(Const::Aggregate | Const::Zero | Const::Undef | Const::Poison) => {
                return b.body.const_member(aggregate, index as usize, ty);
            }
            _ => break,
        }
    }
    b.body[value].args[0] = aggregate;
    None
}
