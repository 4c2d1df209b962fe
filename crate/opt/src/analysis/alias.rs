//! Whether two memory accesses of one lane can touch the same bytes.

use gfxc_ir::{AccessFlags, AttrFlags, Body, CastOp, Const, Function, Module, Op, Symbol, Value, space};
use smallvec::{SmallVec, smallvec};

/// How many instructions the search for a pointer's object may visit.
const SEARCH_LIMIT: usize = 24;

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub space: u32,
    /// The address is `base + offset`.
    pub base: Value,
    pub offset: i64,
    /// `None` if anything in the object may be touched.
    pub size: Option<u64>,
    /// The parameter, symbol, alloca or other value that the address comes from, if there is only one.
    pub object: Option<Value>,
    /// Nothing writes here while the function runs.
    pub is_read_only: bool,
}

/// Answers hold for accesses within one iteration of any loop.
#[derive(Clone, Copy)]
pub struct Alias<'a> {
    module: &'a Module,
    function: &'a Function,
}

/// A pointer as a base and a number of bytes.
pub(crate) fn constant_offset(body: &Body, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..SEARCH_LIMIT {
        let inst = &body[pointer];
        let Some(step) = (inst.op.is_ptr_add()).then(|| body.as_int(inst.args[1])).flatten() else { break };
        (pointer, offset) = (inst.args[0], offset.wrapping_add(step));
    }
    let bits = space::index_bits(body.ty(pointer).address_space().unwrap_or(space::FLAT));
    (pointer, gfxc_ir::sign_extend(offset as u64, bits))
}

fn find_object(body: &Body, pointer: Value) -> Option<Value> {
    let mut seen: SmallVec<[Value; SEARCH_LIMIT]> = smallvec![pointer];
    let (mut object, mut next) = (None, 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let inst = &body[value];
        let sources = match inst.op {
            Op::PtrAdd | Op::Cast(CastOp::AddrSpaceCast) => &inst.args[..1],
            Op::Target(intrinsic) if intrinsic.name() == "make.buffer.rsrc" => &inst.args[..1],
            Op::Select => &inst.args[1..],
            Op::Phi => &inst.args[..],
            _ if object.replace(value).is_some() => return None,
            _ => &[],
        };
        for source in sources {
            if seen.len() == SEARCH_LIMIT {
                return None;
            } else if !seen.contains(source) {
                seen.push(*source);
            }
        }
    }
    object
}

fn spaces_overlap(a: u32, b: u32) -> bool {
    match (a.min(b), a.max(b)) {
        (space::FLAT, other) => other != space::REGION,
        _ => a == b || !(space::is_segment(a) || space::is_segment(b)),
    }
}

impl<'a> Alias<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Alias<'a> {
        Alias { module, function }
    }

    /// What a load, store or atomic touches; `None` for any other instruction.
    pub fn location(&self, body: &Body, access: Value) -> Option<Location> {
        let inst = &body[access];
        let mut location = self.pointed_to(body, inst.pointer()?);
        location.size = Some(self.module.types.store_size(inst.args.get(1).map_or(inst.ty, |&data| body.ty(data))));
        location.is_read_only |= inst.op.access()?.flags.contains(AccessFlags::INVARIANT);
        Some(location)
    }

    /// Anything that can be reached from `pointer` by adding to it.
    pub fn pointed_to(&self, body: &Body, pointer: Value) -> Location {
        let space = body.ty(pointer).address_space().unwrap_or(space::FLAT);
        let (base, offset) = constant_offset(body, pointer);
        let object = find_object(body, base);
        let is_read_only = match object.map(|object| body[object].op) {
            Some(Op::Const(Const::Symbol(Symbol::Variable(id)))) => self.module.variables[id].is_constant,
            Some(Op::Param(index)) => {
                let attrs = &self.function.params[index as usize].attrs;
                attrs.has(AttrFlags::NOALIAS) && attrs.has(AttrFlags::READONLY)
            }
            _ => false,
        };
        Location { space, base, offset, size: None, object, is_read_only: is_read_only || space::is_constant(space) }
    }

    /// Whether two accesses must keep their order, given that at least one of them writes.
    pub fn may_conflict(&self, body: &Body, a: &Location, b: &Location) -> bool {
        if a.is_read_only || b.is_read_only || !spaces_overlap(a.space, b.space) {
            return false;
        }
        if let (true, Some(a_size), Some(b_size)) = (a.base == b.base, a.size, b.size) {
            let distance = b.offset.wrapping_sub(a.offset);
            return distance.unsigned_abs() < if distance >= 0 { a_size } else { b_size };
        }
        let lifetimes = |a: Value, b: Value| body[a].lifetime().zip(body[b].lifetime());
        match (a.object, b.object) {
            // These may come to share their bytes.
            (Some(a), Some(b)) if lifetimes(a, b).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0) => true,
            (Some(a), Some(b)) if a != b => !self.is_apart(body, a, b) && !self.is_apart(body, b, a),
            _ => true,
        }
    }

    /// Whether `own` is an object that the different object `other` cannot point into.
    fn is_apart(&self, body: &Body, own: Value, other: Value) -> bool {
        let variable = |value: Value| match body[value].op {
            Op::Const(Const::Symbol(Symbol::Variable(id))) => Some(&self.module.variables[id]),
            _ => None,
        };
        let is_private_to_call = match body[own].op {
            Op::Alloca { .. } => true,
            Op::Param(index) => {
                let attrs = &self.function.params[index as usize].attrs;
                attrs.has(AttrFlags::NOALIAS) || attrs.byval.is_some()
            }
            _ => false,
        };
        match (variable(own), variable(other)) {
            // All LDS arrays of no size start at the same address.
            (Some(own), Some(_)) => self.module.types.alloc_size(own.ty) > 0,
            (_, Some(_)) => is_private_to_call,
            _ => is_private_to_call && matches!(body[other].op, Op::Alloca { .. } | Op::Param(_)),
        }
    }
}
