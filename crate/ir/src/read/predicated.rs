//! `llvm.vp.*`: an operation for the elements that a mask and a length leave on. The others may give anything, so most
//! are just the plain operation. Division, memory and reductions must leave them out.

use super::Reader;
use crate::{
    Args, Attributes, BinaryOp, Builder, CastOp, Const, FloatPred, IntPred, Intrinsic, Op, Type, Value, float_to_bits,
};

/// The plain operation, by the name after `vp.`. `vp.select` may do what `vp.merge` must.
pub(super) fn plain_operation(name: &str) -> Option<Op> {
    let intrinsic = |name: &str| Intrinsic::from_name(name).map(Op::Intrinsic);
    match name {
        "fneg" => Some(Op::FNeg),
        "icmp" => Some(Op::ICmp(IntPred::Eq)),
        "fcmp" => Some(Op::FCmp(FloatPred::False)),
        "select" | "merge" => Some(Op::Select),
        "roundtozero" => intrinsic("trunc"),
        "load" | "store" | "gather" | "scatter" => intrinsic(&format!("masked.{name}")),
        _ if name.starts_with("reduce.") => intrinsic(&format!("vector.{name}")),
        _ => BinaryOp::from_name(name).map(Op::Binary).or(CastOp::from_name(name).map(Op::Cast)).or(intrinsic(name)),
    }
}

/// The element that changes nothing in a reduction. `start` is the value that it starts from.
fn neutral(b: &mut Builder, reduction: Intrinsic, start: Value) -> Value {
    let ty = b.ty(start);
    match reduction {
        Intrinsic::ReduceAdd | Intrinsic::ReduceXor => b.body.const_int(ty, 0),
        Intrinsic::ReduceMul => b.body.const_int(ty, 1),
        Intrinsic::ReduceFAdd => b.body.const_bits(ty, float_to_bits(ty, -0.0)),
        Intrinsic::ReduceFMul => b.body.const_bits(ty, float_to_bits(ty, 1.0)),
        // The others give the same if they meet a value twice.
        _ => start,
    }
}

impl Reader<'_> {
    pub(super) fn predicated(&mut self, mut op: Op, ty: Type, mut args: Args, attrs: &[Attributes]) -> Option<Value> {
        use Intrinsic::*;
        let body = &self.function.body;
        let length = args.pop().filter(|&length| body.ty(length) == Type::I32)?;
        let mask = if op == Op::Select { *args.first()? } else { args.pop()? };
        let (mask_ty, first_ty) = (body.ty(mask), body.ty(*args.first()?));
        if !mask_ty.is_vector() || mask_ty.element() != Type::I1 {
            return None;
        }
        if let Op::ICmp(_) | Op::FCmp(_) = op {
            let Const::Metadata(name) = body.as_const(args.pop()?)? else { return None };
            let name = self.module.md_str(name)?;
            let is_float = matches!(op, Op::FCmp(_));
            op = if is_float { Op::FCmp(FloatPred::from_name(name)?) } else { Op::ICmp(IntPred::from_name(name)?) };
        }
        let data_ty = if ty == Type::Void { first_ty } else { ty };
        let element_wise = matches!(op, Op::Intrinsic(MaskedGather | MaskedScatter));
        let natural = self.module.types.abi_align(if element_wise { data_ty.element() } else { data_ty });
        let mut b = self.builder();
        let active = |b: &mut Builder| {
            let zero = b.body.const_i32(0);
            let within = b.intrinsic(ActiveLaneMask, mask_ty, &[zero, length]);
            b.select(within, mask, within)
        };
        match (op, &args[..]) {
            (Op::Select, _) => args[0] = active(&mut b),
            (Op::Binary(binary), &[_, divisor]) if binary.is_division() && ty.element().is_int() => {
                let (active, one) = (active(&mut b), b.body.const_int(ty, 1));
                args[1] = b.select(active, divisor, one);
            }
            (Op::Intrinsic(MaskedLoad | MaskedGather | MaskedStore | MaskedScatter), _) if data_ty.is_vector() => {
                let align = attrs.get(args.len() - 1)?.align.unwrap_or(natural);
                args.push(active(&mut b));
                args.extend((ty != Type::Void).then(|| b.body.poison(ty)));
                let access = b.emit(op, ty, &args);
                b.body[access].hints_mut().arg_aligns = [align; 2];
                return Some(access);
            }
            (Op::Intrinsic(reduction), &[start, vector]) if (ReduceAdd..=ReduceFMinimum).contains(&reduction) => {
                let lanes = mask_ty.lanes();
                let fits = ty.scalar().is_some() && !ty.is_vector() && ty != Type::Fp128 && first_ty == ty;
                if !fits
                    || b.ty(vector) != ty.vector_of(lanes)
                    || ty.is_float() != (reduction >= ReduceFAdd)
                    || ty.is_ptr()
                {
                    return None;
                }
                let (active, neutral) = (active(&mut b), neutral(&mut b, reduction, start));
                let others = b.vector(&vec![neutral; lanes as usize]);
                args[1] = b.select(active, vector, others);
                if !matches!(reduction, ReduceFAdd | ReduceFMul) {
                    // These take no start, so it becomes one more element.
                    let start = b.vector(&vec![start; lanes as usize]);
                    let joined = b.shuffle(args[1], start, &(0..=lanes).map(Some).collect::<Vec<_>>());
                    args = Args::from_slice(&[joined]);
                }
            }
            _ => {}
        }
        Some(b.emit(op, ty, &args))
    }
}
