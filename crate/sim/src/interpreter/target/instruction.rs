//! Intrinsics that are defined as one instruction, and so borrow the hardware's arithmetic.

use gfxc_ir::{Body, Flags, Inst, Type};

use crate::float::{F32, Format};
use crate::hardware::alu::{Context, Operation, Output};
use crate::hardware::bits::Bits;
use crate::hardware::real::divide_scale;
use crate::interpreter::Interpreter;
use crate::interpreter::arithmetic::real::{Error, Rules, ulps};
use crate::interpreter::arithmetic::rules;
use crate::interpreter::control::frame::Frame;
use crate::interpreter::value::{Note, Scalar, from_pieces, to_pieces, width_of};

/// Intrinsics that are defined as one instruction. `#` stands for the first operand's type.
const INSTRUCTIONS: [(&str, &str); 61] = [
    ("add.max.i32", "add_max_i32"),
    ("add.max.u32", "add_max_u32"),
    ("add.min.i32", "add_min_i32"),
    ("add.min.u32", "add_min_u32"),
    ("alignbyte", "alignbyte_b32"),
    ("ashr.pk.i8.i32", "ashr_pk_i8_i32"),
    ("ashr.pk.u8.i32", "ashr_pk_u8_i32"),
    ("bitop3", "bitop3_#"),
    ("cubeid", "cubeid_f32"),
    ("cubema", "cubema_f32"),
    ("cubesc", "cubesc_f32"),
    ("cubetc", "cubetc_f32"),
    ("cvt.off.f32.i4", "cvt_off_f32_i4"),
    ("cvt.pk.i16", "cvt_pk_i16_i32"),
    ("cvt.pk.u16", "cvt_pk_u16_u32"),
    ("cvt.pk.u8.f32", "cvt_pk_u8_f32"),
    ("cvt.pknorm.i16", "cvt_pknorm_i16_f32"),
    ("cvt.pknorm.u16", "cvt_pknorm_u16_f32"),
    ("cvt.pkrtz", "cvt_pkrtz_f16_f32"),
    ("div.fixup", "div_fixup_#"),
    ("div.fmas", "div_fmas_#"),
    ("fdot2", "dot2_f32_f16"),
    ("fdot2.bf16.bf16", "dot2_bf16_bf16"),
    ("fdot2.f16.f16", "dot2_f16_f16"),
    ("fdot2.f32.bf16", "dot2_f32_bf16"),
    ("fma.legacy", "fma_legacy_f32"),
    ("fmad.ftz", "mad_#"),
    ("fmed3", "med3_#"),
    ("fmul.legacy", "mul_legacy_f32"),
    ("fract", "fract_#"),
    ("frexp.exp", "frexp_exp_i32_#"),
    ("frexp.mant", "frexp_mant_#"),
    ("lerp", "lerp_u8"),
    ("msad.u8", "msad_u8"),
    ("mul.i24", "mul_i64_i24"),
    ("mul.u24", "mul_u64_u24"),
    ("mulhi.i24", "mul_hi_i32_i24"),
    ("mulhi.u24", "mul_hi_u32_u24"),
    ("perm", "perm_b32"),
    ("pk.add.max.i16", "add_max_i16"),
    ("pk.add.max.u16", "add_max_u16"),
    ("pk.add.min.i16", "add_min_i16"),
    ("pk.add.min.u16", "add_min_u16"),
    ("prng.b32", "prng_b32"),
    ("s.bitreplicate", "bitreplicate_b64_b32"),
    ("s.quadmask", "quadmask_#"),
    ("s.wqm", "wqm_#"),
    ("sad.hi.u8", "sad_hi_u8"),
    ("sad.u16", "sad_u16"),
    ("sad.u8", "sad_u8"),
    ("sat.pk4.i4.i8", "sat_pk4_i4_i8"),
    ("sat.pk4.u4.u8", "sat_pk4_u4_u8"),
    ("sbfe", "bfe_i32"),
    ("sdot2", "dot2_i32_i16"),
    ("sdot4", "dot4_i32_i8"),
    ("sdot8", "dot8_i32_i4"),
    ("sffbh", "ffbh_i32"),
    ("ubfe", "bfe_u32"),
    ("udot2", "dot2_u32_u16"),
    ("udot4", "dot4_u32_u8"),
    ("udot8", "dot8_u32_u4"),
];

/// Those that the hardware only approximates, so that a compiler may fold them to a slightly different value.
const APPROXIMATIONS: [&str; 12] =
    ["rcp", "rcp.legacy", "rsq", "rsq.clamp", "rsq.legacy", "sqrt", "exp2", "log", "log.clamp", "sin", "cos", "tanh"];

impl Interpreter<'_> {
    pub(super) fn instruction_for(&self, name: &str, source: Type) -> Option<Operation> {
        let pattern = match INSTRUCTIONS.iter().find(|(intrinsic, _)| *intrinsic == name) {
            Some((_, pattern)) if source != Type::I64 || pattern.contains('#') => pattern.to_string(),
            _ if APPROXIMATIONS.contains(&name) => name.replace("exp2", "exp").replace('.', "_") + "_#",
            _ => return None,
        };
        let letters = match source {
            Type::BFloat => "bf",
            _ if source.is_float() => "f",
            _ => "b",
        };
        let suffix = format!("{letters}{}", source.bits());
        Operation::named(&pattern.replace('#', &suffix), false, self.subject.target.generation() as u32)
    }
}

pub(super) fn as_instruction(
    frame: &Frame,
    body: &Body,
    inst: &Inst,
    name: &str,
    operation: Operation,
    lane: usize,
    out: &mut Vec<Scalar>,
) {
    let rules = rules(frame, inst, body.ty(inst.args[0]));
    let context = operation.context(frame.plan.mode);
    if APPROXIMATIONS.contains(&name) {
        let (operand, format) = (frame.scalar(inst.args[0], lane), rules.format);
        let function = |a: f64, _, _| {
            let sources = [Bits::known(format.nearest(a)), Bits::ZERO, Bits::ZERO];
            format.widen(operation.apply(&context, sources, Output::default()).value)
        };
        let is_periodic = matches!(name, "sin" | "cos");
        // Nothing but the instruction can stand for these, unless the operand is a constant or a flag allows it.
        let is_fixed = matches!(name, "exp2" | "log" | "rsq")
            && !body.is_const(inst.args[0])
            && (rules.flags - Flags::CONTRACT).is_empty();
        let error = if is_periodic {
            Error { ulps: 1.0, absolute: format.ulp(1.0) }
        } else {
            ulps(if is_fixed { 0.0 } else { 1.0 })
        };
        let result = rules.apply(format, &[operand], error, &function);
        // Where the instruction is gone, `min` and `max` stand in for its clamp, and they drop a NaN.
        let loses_nan = name.ends_with("clamp") && format.widen(result.bits as u64).is_nan();
        let is_open = loses_nan || rules.may_be_zero(operand) || format.is_denormal(format.widen(operand.bits as u64));
        out.push(if is_periodic || is_open { rules.only_if_sharp(&[operand], result, !is_open) } else { result });
        return;
    }

    let operands: Vec<_> = inst.args.iter().map(|&argument| (frame.get(argument, lane), body.ty(argument))).collect();
    let bits =
        |index: usize| operands.get(index).map_or(Bits::ZERO, |&(scalars, ty)| to_pieces(scalars, ty, ty.bits())[0]);
    let (last, is_dot) = (bits(3), name.contains("dot"));
    let output = Output { clamp: is_dot && last.value != 0, scale: 0 };
    let apply = |offset: u32| {
        let sources = [0, 1, 2].map(|index| bits(index) >> offset);
        operation.apply(&Context { extra: last.value as u32, ..context }, sources, output).chosen_by(last)
    };
    let result = if name.starts_with("pk.") { apply(0).with_field(16, 16, apply(16)) } else { apply(0) };
    let has_poison = operands.iter().any(|(scalars, _)| scalars.iter().any(|scalar| scalar.is_poison()));
    // With a NaN among them, the order of `fmed3`'s operands matters, and compilers change it.
    let has_nan = name == "fmed3" && (0..3).any(|index| rules.format.widen(bits(index).value).is_nan());
    // Constant folding keeps denormals that the hardware would flush.
    let may_flush = |&(scalars, ty): &(&[Scalar], Type)| {
        Format::of(ty).is_some_and(|format| {
            rules.mode.flushes_inputs(format) && format.is_denormal(format.widen(scalars[0].bits as u64))
        })
    };
    let is_open = has_nan
        || frame.plan.open_mode & 0xff != 0 && body.ty(inst.args[0]).element().is_float()
        || operands.iter().any(may_flush);
    out.extend(from_pieces(&[result], 64, inst.ty).into_iter().map(|scalar| match Format::of(inst.ty) {
        _ if has_poison && !inst.ty.is_vector() => Scalar::POISON,
        _ if is_open => Scalar::unknown(width_of(inst.ty)),
        Some(format) => {
            Rules { format, ..rules }.apply(format, &[scalar], ulps(f64::from(u8::from(is_dot))), &|a, _, _| a)
        }
        None => scalar,
    }));
}

pub(super) fn scale_for_division(frame: &Frame, inst: &Inst, ty: Type, lane: usize) -> [Scalar; 2] {
    let format = Format::of(ty).unwrap_or(F32);
    let operands = [0, 1, 2].map(|index| frame.scalar(inst.args[index], lane).known());
    let [Some(numerator), Some(denominator), Some(scales_numerator)] = operands else { return [Scalar::POISON; 2] };
    let [numerator, denominator] = [numerator, denominator].map(|bits| format.widen(bits as u64));
    let (scaled, flag) =
        divide_scale(format, if scales_numerator == 1 { numerator } else { denominator }, denominator, numerator);
    let note = if scaled.is_nan() { Note::Near(format, 0.0) } else { Note::Exact };
    match [numerator, denominator, scaled].iter().any(|&value| format.is_denormal(value)) {
        true => [Scalar::unknown(format.bits()), Scalar::unknown(1)],
        false => [Scalar { note, ..Scalar::exact(format.nearest(scaled).into()) }, Scalar::exact(flag.into())],
    }
}
