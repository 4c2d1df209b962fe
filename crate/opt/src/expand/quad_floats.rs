//! What needs no arithmetic on `fp128`: its sign and its class.

use gfxc_ir::{BinaryOp, Builder, CastOp, IntPred, Intrinsic, Op, Type, Value};

use crate::Context;
use crate::rewrite::{Action, per_lane};

const SIGN: i64 = 1 << 31;
/// Where each class but zero starts in the top dword's magnitude: subnormal, normal, infinite, signalling and quiet.
const CLASS_STARTS: [i64; 5] = [1, 0x1_0000, 0x7fff_0000, 0x7fff_0001, 0x7fff_8000];
/// The bits of `llvm.is.fpclass` for zero and then those classes, if positive and if negative.
const CLASS_BITS: [[u32; 6]; 2] = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]];

pub(super) fn sign_or_class(_: Context, b: &mut Builder, value: Value) -> Action {
    let op = b.body[value].op;
    Action::Replace(per_lane(b, value, &mut |b, args| {
        let dwords = b.reinterpret(args[0], Type::I32.vector_of(4));
        let top = b.extract_element(dwords, 3);
        let magnitude = b.binary_imm(BinaryOp::And, top, SIGN - 1);
        let top = match op {
            Op::FNeg => b.binary_imm(BinaryOp::Xor, top, SIGN),
            Op::Intrinsic(Intrinsic::FAbs) => magnitude,
            Op::Intrinsic(Intrinsic::CopySign) => {
                let other = b.reinterpret(args[1], Type::I32.vector_of(4));
                let other = b.extract_element(other, 3);
                let sign = b.binary_imm(BinaryOp::And, other, SIGN);
                b.binary(BinaryOp::Or, magnitude, sign)
            }
            _ => return is_in_class(b, dwords, [top, magnitude], b.body.as_uint(args[1]).unwrap_or(0)),
        };
        let dwords = b.insert_element(dwords, top, 3);
        b.reinterpret(dwords, Type::Fp128)
    }))
}

fn is_in_class(b: &mut Builder, dwords: Value, [top, magnitude]: [Value; 2], classes: u64) -> Value {
    // The lower dwords only matter if any bit is set.
    let magnitude = (0..3).fold(magnitude, |magnitude, index| {
        let lower = b.extract_element(dwords, index);
        let is_set = b.icmp_imm(IntPred::Ne, lower, 0);
        let sticky = b.resize(is_set, Type::I32, false);
        b.binary(BinaryOp::Or, magnitude, sticky)
    });
    let answers = CLASS_BITS.map(|bits| bits.iter().rev().fold(0, |all, bit| all << 1 | (classes >> bit & 1) as u32));
    let ([positive, negative], is_negative) =
        (answers.map(|bits| b.body.const_i32(bits)), b.icmp_imm(IntPred::Slt, top, 0));
    let mut answers = b.select(is_negative, negative, positive);
    for start in CLASS_STARTS {
        let is_past = b.icmp_imm(IntPred::Uge, magnitude, start);
        let step = b.resize(is_past, Type::I32, false);
        answers = b.binary(BinaryOp::LShr, answers, step);
    }
    b.cast(CastOp::Trunc, answers, Type::I1)
}
