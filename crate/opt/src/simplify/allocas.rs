//! Moves allocas into registers.
//!
//! An alloca whose accesses all have constant offsets is cut wherever one starts or ends, and each slice becomes a
//! variable. A small one that is indexed at run time becomes one variable, a vector. [`super::promote`] then puts the
//! variables into SSA form. An alloca that cannot be moved is not touched, so frames hold what the input says.

use cranelift_entity::SecondaryMap;
use gfxc_ir::analysis::Cfg;
use gfxc_ir::{BinaryOp, Body, Builder, CastOp, Op, SharedSort, Type, Value};

use super::promote::Variables;
use crate::analysis::possible_bits;
use crate::pieces::{bytes_type, join, lanes_of, pad, padded_type, split, unpad};
use crate::rewrite::{Action, rewrite};
use crate::{Context, KeptAlloca, KeptReason};

/// The most registers that one indexed array may take.
const LARGEST_ARRAY: u64 = 32;
const MOST_LANES: u64 = 64;
/// Each access to a vector works out its index afresh.
const MOST_STEPS: u32 = 16;

/// A pointer into a candidate.
#[derive(Clone, Copy)]
struct Derived {
    candidate: usize,
    /// The sum of its constant steps.
    offset: i64,
    is_indexed: bool,
    /// How many instructions lie between it and the alloca.
    steps: u32,
}

struct Use {
    inst: Value,
    at: Derived,
    ty: Type,
}

struct Candidate {
    alloca: Value,
    size: u64,
    uses: Vec<Use>,
    obstacle: Option<(Value, KeptReason)>,
}

enum Plan {
    /// Each slice's offset and variable, in rising order.
    Slices(Vec<(u64, Value)>),
    Vector(Value),
}

/// Indexed arrays are only moved if `arrays` is set. `kept` becomes the list of the allocas that stay.
pub(crate) fn promote_allocas(cx: Context, body: &mut Body, arrays: bool, kept: &mut Vec<KeptAlloca>) -> bool {
    kept.clear();
    if !crate::has_op(body, |op| matches!(op, Op::Alloca { .. })) {
        return false;
    }
    super::remove_dead_code(cx, body);
    let (candidates, derived) = find_uses(cx, body);
    let mut variables = Variables::default();
    let mut budget = if arrays { u64::from(cx.options.array_registers) } else { 0 };
    let mut plans = Vec::new();
    for candidate in &candidates {
        let plan = match (candidate.obstacle, candidate.uses.iter().find(|found| found.at.is_indexed)) {
            (Some(obstacle), _) => Err(obstacle),
            (None, None) => Ok(plan_slices(body, candidate, &mut variables)),
            (None, Some(indexed)) => vector_type(body, candidate, &mut budget)
                .map(|ty| Plan::Vector(variables.add(body, ty, candidate.alloca)))
                .map_err(|reason| (indexed.inst, reason)),
        };
        kept.extend(plan.as_ref().err().map(|&(cause, reason)| KeptAlloca { alloca: candidate.alloca, cause, reason }));
        plans.push(plan.ok());
    }
    if kept.len() == plans.len() {
        return false;
    }
    rewrite(body, &mut |b, inst| {
        let at = b.body[inst].pointer().and_then(|pointer| derived[pointer]);
        match at.and_then(|at| Some((at, plans[at.candidate].as_ref()?))) {
            Some((at, Plan::Slices(slices))) => access_slices(b, inst, at.offset as u64, slices, &variables),
            Some((at, &Plan::Vector(vector))) => access_vector(b, inst, at.offset, vector, &variables),
            None => Action::Keep,
        }
    });
    variables.promote(body);
    super::remove_dead_code(cx, body);
    true
}

fn accessed_type(body: &Body, access: Value) -> Type {
    body[access].args.get(1).map_or(body.ty(access), |&stored| body.ty(stored))
}

fn find_uses(cx: Context, body: &Body) -> (Vec<Candidate>, SecondaryMap<Value, Option<Derived>>) {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut derived: SecondaryMap<Value, Option<Derived>> = SecondaryMap::with_capacity(body.values.len());
    let cfg = Cfg::new(body);
    for (block, value) in cfg.rpo().iter().flat_map(|&block| body[block].insts.iter().map(move |&inst| (block, inst))) {
        let inst = &body[value];
        derived[value] = match inst.op {
            Op::Alloca { ty, .. } => {
                let count = body.as_uint(inst.args[0]).filter(|_| block == body.entry());
                let size = count.unwrap_or(0).saturating_mul(cx.module.types.alloc_size(ty));
                let obstacle = count.is_none().then_some((value, KeptReason::Dynamic));
                candidates.push(Candidate { alloca: value, size, uses: Vec::new(), obstacle });
                Some(Derived { candidate: candidates.len() - 1, offset: 0, is_indexed: false, steps: 0 })
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                derived[inst.args[0]].map(|base| Derived { steps: base.steps + 1, ..base })
            }
            Op::PtrAdd => derived[inst.args[0]].map(|base| match body.as_int(inst.args[1]) {
                Some(step) => Derived { offset: base.offset.wrapping_add(step), steps: base.steps + 1, ..base },
                None => Derived { is_indexed: true, steps: base.steps + 1, ..base },
            }),
            _ => continue,
        };
    }
    for value in body.insts().filter(|&inst| derived[inst].is_none()) {
        let inst = &body[value];
        for (position, at) in
            inst.args.iter().enumerate().filter_map(|(position, &arg)| Some((position, derived[arg]?)))
        {
            let candidate = &mut candidates[at.candidate];
            let reason = match inst.op.access() {
                // No other lane sees private memory, so an ordering means nothing there.
                Some(access)
                    if position == 0 && !access.is_volatile() && matches!(inst.op, Op::Load(_) | Op::Store(_)) =>
                {
                    let ty = accessed_type(body, value);
                    let end = (at.offset as u64).checked_add(ty.bits().div_ceil(8).into());
                    if !ty.is_aggregate() && (at.is_indexed || end.is_some_and(|end| end <= candidate.size)) {
                        candidate.uses.push(Use { inst: value, at, ty: padded_type(ty) });
                        continue;
                    }
                    KeptReason::Irregular
                }
                Some(_) if position == 0 => KeptReason::Volatile,
                _ => KeptReason::Escapes,
            };
            candidate.obstacle.get_or_insert((value, reason));
        }
    }
    (candidates, derived)
}

fn plan_slices(body: &mut Body, candidate: &Candidate, variables: &mut Variables) -> Plan {
    let range = |found: &Use| [found.at.offset as u64, found.at.offset as u64 + u64::from(found.ty.bits() / 8)];
    let mut cuts: Vec<u64> = candidate.uses.iter().flat_map(range).collect();
    cuts.sort_shared();
    cuts.dedup();
    // A slice takes the type of an access that fits it exactly. Gaps get no type.
    let mut types: Vec<Option<Type>> = vec![None; cuts.len()];
    for found in &candidate.uses {
        let [first, end] = range(found).map(|offset| cuts.partition_point(|&cut| cut < offset));
        for index in first..end {
            let current = types[index].unwrap_or_else(|| bytes_type(cuts[index + 1] - cuts[index]));
            types[index] = Some(if end == first + 1 && !current.is_ptr() { found.ty } else { current });
        }
    }
    let slices = cuts
        .into_iter()
        .zip(types)
        .filter_map(|(offset, ty)| Some((offset, variables.add(body, ty?, candidate.alloca))));
    Plan::Slices(slices.collect())
}

fn access_slices(b: &mut Builder, inst: Value, offset: u64, slices: &[(u64, Value)], variables: &Variables) -> Action {
    let ty = accessed_type(b.body, inst);
    let [first, end] =
        [0, ty.bits().div_ceil(8)].map(|at| slices.partition_point(|&(start, _)| start < offset + u64::from(at)));
    let touched = slices[first..end].iter().map(|&(_, variable)| variable);
    let Some(stored) = b.body[inst].args.get(1).copied() else {
        let parts: Vec<Value> = touched.map(|variable| variables.read(b, variable)).collect();
        let whole = join(b, &parts, padded_type(ty));
        return Action::Replace(unpad(b, whole, ty));
    };
    let (whole, types) = (pad(b, stored), touched.clone().map(|variable| b.ty(variable)).collect::<Vec<_>>());
    for (variable, part) in touched.zip(split(b, whole, &types)) {
        variables.write(b, variable, part);
    }
    Action::Remove
}

fn vector_type(body: &Body, candidate: &Candidate, budget: &mut u64) -> Result<Type, KeptReason> {
    let registers = candidate.size.div_ceil(4);
    if registers > LARGEST_ARRAY.min(*budget) {
        return Err(KeptReason::Indexed);
    }
    // The element divides every size and offset. Only alignment can vouch for an offset that is not constant.
    let Op::Alloca { align, .. } = body[candidate.alloca].op else { return Err(KeptReason::Irregular) };
    let mut multiples = candidate.size | 8;
    for found in &candidate.uses {
        let vouched =
            body[found.inst].op.access().filter(|_| found.at.is_indexed).map(|access| access.align.min(align).bytes());
        multiples |= u64::from(found.ty.bits() / 8) | vouched.unwrap_or(found.at.offset as u64);
    }
    let bits = 8 << multiples.trailing_zeros();
    let lanes = candidate.size * 8 / u64::from(bits);
    let most_parts =
        candidate.uses.iter().filter(|found| found.at.is_indexed).map(|found| found.ty.bits() / bits).max();
    let is_far = candidate.uses.iter().any(|found| found.at.steps > MOST_STEPS);
    if is_far || !(1..=MOST_LANES).contains(&lanes) || most_parts > Some(if bits < 32 { 1 } else { 4 }) {
        return Err(KeptReason::Irregular);
    }
    *budget -= registers;
    let natural = candidate.uses.iter().map(|found| found.ty.element()).find(|ty| ty.bits() == bits);
    Ok(natural.unwrap_or(Type::Int(bits)).vector_of(lanes as u32))
}

/// The lane that `pointer` points at, less a constant; and that constant.
fn lane_index(b: &mut Builder, mut pointer: Value, offset: i64, log2_size: u32) -> (Value, i64) {
    let mut terms = Vec::new();
    while let Op::PtrAdd | Op::Cast(_) = b.body[pointer].op {
        terms.extend(b.body[pointer].args.get(1).filter(|&&step| b.body.as_int(step).is_none()));
        pointer = b.body[pointer].args[0];
    }
    let is_whole = offset.trailing_zeros() >= log2_size
        && terms.iter().all(|&term| possible_bits(b.body, term).trailing_zeros() >= log2_size);
    let mut sum = b.body.const_int(Type::I32, if is_whole { 0 } else { offset });
    for term in terms {
        // Dividing each term by itself undoes the scaling of its index.
        let term = if is_whole { b.binary_imm(BinaryOp::AShr, term, log2_size.into()) } else { term };
        let term = b.resize(term, Type::I32, true);
        sum = b.binary(BinaryOp::Add, term, sum);
    }
    if is_whole { (sum, offset >> log2_size) } else { (b.binary_imm(BinaryOp::LShr, sum, log2_size.into()), 0) }
}

fn access_vector(b: &mut Builder, inst: Value, offset: i64, variable: Value, variables: &Variables) -> Action {
    let (ty, element) = (accessed_type(b.body, inst), b.ty(variable).element());
    let (base, first) = lane_index(b, b.body[inst].args[0], offset, (element.bits() / 8).trailing_zeros());
    let count = padded_type(ty).bits() / element.bits();
    let indices: Vec<Value> =
        (0..count).map(|lane| b.binary_imm(BinaryOp::Add, base, first + i64::from(lane))).collect();
    let mut vector = variables.read(b, variable);
    let Some(stored) = b.body[inst].args.get(1).copied() else {
        let lanes: Vec<Value> =
            indices.iter().map(|&index| b.emit(Op::ExtractElement, element, &[vector, index])).collect();
        let whole = join(b, &lanes, padded_type(ty));
        return Action::Replace(unpad(b, whole, ty));
    };
    let whole = pad(b, stored);
    for (lane, index) in lanes_of(b, whole, element).into_iter().zip(indices) {
        vector = b.emit(Op::InsertElement, b.ty(vector), &[vector, lane, index]);
    }
    variables.write(b, variable, vector);
    Action::Remove
}
