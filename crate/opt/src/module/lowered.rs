//! Takes IR from the middle of llc's pipeline, where llc's own passes have lowered control flow and LDS.
//!
//! llc marks each divergent branch with intrinsics that pass lane masks along. We make such masks ourselves, later, so
//! here each mask becomes what it means to one lane: an `i1` that is that lane's bit.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{BinaryOp, Body, Builder, Chunk, Const, Diagnostic, Module, Op, Symbol, Type, Value, space};

use crate::rewrite::{Action, rewrite};

/// Tells whether it changed a body.
pub(super) fn undo_lowering(module: &mut Module) -> Result<bool, Diagnostic> {
    fill_lds_tables(module);
    let mut changed = false;
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        if body.insts().any(|inst| marker(body, inst).is_some()) {
            remove_markers(body)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// Functions find a kernel's LDS through tables of addresses, which `!absolute_symbol` has fixed.
fn fill_lds_tables(module: &mut Module) {
    for table in module.variables.keys() {
        let Some(mut init) = module.variables[table].init.take() else { continue };
        for (_, chunk) in &mut init.chunks {
            if let Chunk::Address { symbol, base: None, addend, size } = *chunk
                && let Some(address) = fixed_lds_address(module, symbol)
            {
                *chunk = Chunk::Bytes(address.wrapping_add_signed(addend).to_le_bytes()[..size.into()].into());
            }
        }
        module.variables[table].init = Some(init);
    }
}

fn fixed_lds_address(module: &Module, symbol: Symbol) -> Option<u64> {
    let global = Some(module.global(symbol)).filter(|global| global.address_space == space::LOCAL)?;
    let &[start, end] = module.md_operands(global.metadata.get("absolute_symbol")?) else { return None };
    module.md_int(start).filter(|start| module.md_int(end) == start.checked_add(1))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    /// Gives its condition, and the mask of the lanes that fail it.
    If,
    /// Gives whether the lane is in a mask, and the mask of the other lanes.
    Else,
    /// Adds the lanes that meet a condition to the mask of those that have left a loop.
    Break,
    /// Gives whether the lane is in that mask.
    Loop,
    /// The lanes meet again, or cannot be here.
    Hint,
}

fn marker(body: &Body, inst: Value) -> Option<Marker> {
    let Op::Target(intrinsic) = body[inst].op else { return None };
    Some(match intrinsic.name() {
        "if" => Marker::If,
        "else" => Marker::Else,
        "if.break" => Marker::Break,
        "loop" => Marker::Loop,
        "end.cf" | "unreachable" => Marker::Hint,
        _ => return None,
    })
}

/// The mask that a marker takes, which is always its last argument.
fn mask_argument(body: &Body, inst: Value) -> Option<Value> {
    marker(body, inst).filter(|&marker| marker != Marker::If).and(body[inst].args.last().copied())
}

/// `if` and `else` give a pair.
fn is_pair(body: &Body, value: Value) -> bool {
    matches!(marker(body, value), Some(Marker::If | Marker::Else))
}

fn makes_mask(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::ExtractValue(1) => is_pair(body, body[value].args[0]),
        _ => marker(body, value) == Some(Marker::Break),
    }
}

/// The phis that masks pass through on their way to a marker. Fails if the program itself makes or reads a mask, as
/// one lane's bit is then not enough.
fn find_mask_phis(body: &Body) -> Result<Vec<Value>, Diagnostic> {
    let refuse = |inst: Value| {
        let message = "a lane mask of llc's control-flow intrinsics is used or made as an ordinary value here";
        Err(Diagnostic::error(body[inst].span, message).with_help("take the dump before si-annotate-control-flow"))
    };
    let (mut phis, mut is_mask_phi) = (Vec::new(), SecondaryMap::<Value, bool>::new());
    let mut pending: Vec<(Value, Value)> =
        body.insts().filter_map(|inst| Some((inst, mask_argument(body, inst)?))).collect();
    while let Some((user, mask)) = pending.pop() {
        let is_empty = body.is_zero(mask) || matches!(body.as_const(mask), Some(Const::Undef | Const::Poison));
        if !body[mask].op.is_phi() && !is_empty && !makes_mask(body, mask) {
            return refuse(user);
        }
        if body[mask].op.is_phi() && !std::mem::replace(&mut is_mask_phi[mask], true) {
            phis.push(mask);
            pending.extend(body[mask].args.iter().map(|&incoming| (mask, incoming)));
        }
    }
    let misuses = |inst: Value, arg: Value| {
        let is_stray_mask =
            (is_mask_phi[arg] || makes_mask(body, arg)) && !is_mask_phi[inst] && marker(body, inst).is_none();
        is_stray_mask || is_pair(body, arg) && !matches!(body[inst].op, Op::ExtractValue(_))
    };
    body.insts().find(|&inst| body[inst].args.iter().any(|&arg| misuses(inst, arg))).map_or(Ok(phis), refuse)
}

fn remove_markers(body: &mut Body) -> Result<(), Diagnostic> {
    let (phis, blocks, no) = (find_mask_phis(body)?, body.value_blocks(), body.const_bool(false));
    for phi in phis {
        for index in 0..body[phi].args.len() {
            let (mask, branch) = (body[phi].args[index], &body[body.terminator(body[phi].blocks[index])]);
            // A lane that goes round a loop again has not left it.
            let goes_round = branch.op == Op::CondBr
                && marker(body, branch.args[0]) == Some(Marker::Loop)
                && body[branch.args[0]].args[0] == mask
                && Some(branch.blocks[0]) != blocks[phi].expand();
            if goes_round || body.is_const(mask) {
                body[phi].args[index] = no;
            }
        }
        body[phi].ty = Type::I1;
    }
    // A pair is replaced by its first member, from which the second follows.
    let members: Vec<Value> = body
        .insts()
        .filter(|&inst| matches!(body[inst].op, Op::ExtractValue(_)) && is_pair(body, body[inst].args[0]))
        .collect();
    let mut is_member = SecondaryMap::<Value, bool>::new();
    members.into_iter().for_each(|member| is_member[member] = true);
    rewrite(body, &mut |b, inst| {
        let argument = |b: &Builder, index: usize| match b.body[inst].args[index] {
            bit if b.ty(bit) == Type::I1 => bit,
            _empty_mask => no,
        };
        Action::Replace(match marker(b.body, inst) {
            Some(Marker::Hint) => return Action::Remove,
            Some(Marker::If | Marker::Else | Marker::Loop) => argument(b, 0),
            Some(Marker::Break) => b.binary(BinaryOp::Or, argument(b, 0), argument(b, 1)),
            None if !is_member[inst] => return Action::Keep,
            None if b.body[inst].op == Op::ExtractValue(0) => argument(b, 0),
            None => b.binary_imm(BinaryOp::Xor, argument(b, 0), 1),
        })
    });
    Ok(())
}
