//! Turns small diamonds and triangles into selects.
//!
//! A divergent branch costs about four instructions on the exec mask, so running a few in vain is cheaper.

use gfxc_ir::analysis::Cfg;
use gfxc_ir::{BinaryOp, Block, Body, Builder, CastOp, Intrinsic, Op, Value};

use super::cfg::clean_cfg;
use crate::Context;
use crate::analysis::is_speculatable;

/// In instructions, for both arms and the selects together.
const BUDGET: u32 = 8;
/// Each round takes one level of nesting.
const ROUNDS: usize = 4;

pub(crate) fn form_selects(cx: Context, body: &mut Body) -> bool {
    let mut changed = false;
    for _ in 0..ROUNDS {
        if body.layout.len() < 3 {
            break;
        }
        let cfg = Cfg::new(body);
        if cfg.rpo().iter().filter(|&&head| flatten(cx, body, &cfg, head)).count() == 0 {
            break;
        }
        changed = true;
        clean_cfg(body);
    }
    changed
}

/// About how many machine instructions it takes; more than the budget if it must not be run in vain.
fn cost(cx: Context, body: &Body, value: Value) -> u32 {
    use Intrinsic::*;
    let inst = &body[value];
    let dwords = inst.ty.lanes() * inst.ty.element_bits().div_ceil(32);
    match inst.op {
        _ if !is_speculatable(cx.module, body, value) => BUDGET + 1,
        Op::Cast(CastOp::Bitcast | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr)
        | Op::ExtractValue(_)
        | Op::FNeg => 0,
        Op::ExtractElement | Op::InsertElement if inst.args.last().is_some_and(|&index| body.is_const(index)) => 0,
        Op::Binary(op) if op.is_division() || matches!(op, BinaryOp::FDiv | BinaryOp::FRem) => BUDGET + 1,
        Op::Binary(BinaryOp::Mul) | Op::Cast(_) => dwords * dwords,
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::PtrAdd | Op::Freeze => dwords,
        Op::Intrinsic(FAbs | Fma | FMulAdd | MinNum | MaxNum | SMin | SMax | UMin | UMax | Abs) => dwords,
        _ => BUDGET + 1,
    }
}

/// `cfg` may be stale: flattening only takes edges away from arms, or gives one to a join that has several.
fn flatten(cx: Context, body: &mut Body, cfg: &Cfg, head: Block) -> bool {
    let branch = body.terminator(head);
    let (Op::CondBr, &[on_true, on_false]) = (body[branch].op, &body[branch].blocks[..]) else { return false };
    // For each way: where it leads, and the block that it comes from there.
    let [(join, true_end), (other_join, false_end)] = [on_true, on_false].map(|arm| match *body.successors(arm) {
        [next] if cfg.preds(arm) == [head] && body.phis(arm).is_empty() => (next, arm),
        _ => (arm, head),
    });
    if join != other_join || on_true == on_false {
        return false;
    }
    let arms = [true_end, false_end].into_iter().filter(|&end| end != head);
    let moved: Vec<Value> =
        arms.clone().flat_map(|arm| &body[arm].insts[..body[arm].insts.len() - 1]).copied().collect();
    let choices = |body: &Body, phi: Value| {
        [true_end, false_end].map(|end| body[phi].incoming_from(end).expect("phis list every predecessor"))
    };
    let phis = body.phis(join).to_vec();
    let select_cost = |&phi: &Value| match choices(body, phi) {
        [a, b] if a == b => 0,
        _ => cx.module.types.store_size(body.ty(phi)).div_ceil(4).min(u64::from(BUDGET) + 1) as u32,
    };
    let costs = moved.iter().map(|&inst| cost(cx, body, inst)).chain(phis.iter().map(select_cost));
    if costs.fold(0, u32::saturating_add) > BUDGET {
        return false;
    }

    let condition = body[branch].args[0];
    for arm in arms {
        let terminator = body.terminator(arm);
        body[arm].insts = vec![terminator];
        (body[terminator].op, body[terminator].blocks) = (Op::Unreachable, Default::default());
    }
    body[head].insts.pop();
    body[head].insts.extend(moved);
    let mut b = Builder::at_end(body, head);
    for phi in phis {
        let [if_true, if_false] = choices(b.body, phi);
        let chosen = if if_true == if_false { if_true } else { b.like(phi).select(condition, if_true, if_false) };
        b.body[phi].remove_incoming(true_end);
        b.body[phi].remove_incoming(false_end);
        b.body[phi].add_incoming(head, chosen);
    }
    b.like(branch).br(join);
    true
}
