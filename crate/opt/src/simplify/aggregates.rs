//! Splits loads and stores of arrays and structs into those of their members, which later passes understand.

use gfxc_ir::{Access, Body, Builder, Flags, Op, Type, Types, Value};

use crate::Context;
use crate::rewrite::{Action, rewrite};

const MOST_MEMBERS: u64 = 256;

pub(crate) fn split_aggregates(cx: Context, body: &mut Body) -> bool {
    let is_worth_it = |body: &Body, inst: Value| {
        let found = aggregate_access(body, inst);
        found.is_some_and(|(ty, access)| access.is_simple() && cx.module.types.node_count(ty) <= MOST_MEMBERS)
    };
    body.insts().any(|inst| is_worth_it(body, inst))
        && rewrite(body, &mut |b, inst| {
            if is_worth_it(b.body, inst) { split_access(cx, b, inst) } else { Action::Keep }
        })
}

fn aggregate_access(body: &Body, inst: Value) -> Option<(Type, Access)> {
    let (ty, access) = match body[inst].op {
        Op::Load(access) => (body.ty(inst), access),
        Op::Store(access) => (body.ty(body[inst].args[1]), access),
        _ => return None,
    };
    ty.is_aggregate().then_some((ty, access))
}

/// Splits `inst` if it loads or stores an aggregate.
pub(crate) fn split_access(cx: Context, b: &mut Builder, inst: Value) -> Action {
    let Some((ty, access)) = aggregate_access(b.body, inst) else { return Action::Keep };
    let place = Place { types: &cx.module.types, pointer: b.body[inst].args[0], access };
    match b.body[inst].args.get(1).copied() {
        Some(value) => {
            place.store(b, value, 0);
            Action::Remove
        }
        None => Action::Replace(place.load(b, ty, 0)),
    }
}

/// Its methods recurse as deep as types nest.
struct Place<'a> {
    types: &'a Types,
    pointer: Value,
    access: Access,
}

impl Place<'_> {
    fn address(&self, b: &mut Builder, offset: u64) -> Value {
        b.ptr_add_imm(self.pointer, offset as i64, Flags::INBOUNDS | Flags::NSW | Flags::NUW)
    }

    fn members(&self, ty: Type) -> impl Iterator<Item = (u32, (Type, u64))> {
        (0..).map_while(move |index| Some((index, self.types.member(ty, index.into())?)))
    }

    fn load(&self, b: &mut Builder, ty: Type, offset: u64) -> Value {
        if !ty.is_aggregate() {
            let address = self.address(b, offset);
            return b.load(ty, address, self.access.at_offset(offset));
        }
        let blank = b.body.poison(ty);
        self.members(ty).fold(blank, |whole, (index, (member, at))| {
            let member = self.load(b, member, offset + at);
            b.emit(Op::InsertValue(index), ty, &[whole, member])
        })
    }

    fn store(&self, b: &mut Builder, value: Value, offset: u64) {
        if !b.ty(value).is_aggregate() {
            let address = self.address(b, offset);
            b.store(address, value, self.access.at_offset(offset));
            return;
        }
        for (index, (ty, at)) in self.members(b.ty(value)) {
            let member = b.body.const_member(value, index as usize, ty);
            let member = member.unwrap_or_else(|| b.emit(Op::ExtractValue(index), ty, &[value]));
            self.store(b, member, offset + at);
        }
    }
}
