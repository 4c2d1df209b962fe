//! `llvm.amdgcn.*` arithmetic: mostly one instruction each, from tables.

use gfxc_ir::{FloatPred, Type, Value};
use gfxc_isa::{Features, Form, Generation, Modifiers, OP_SEL_DST, Op, Select, op};

use super::{Selected, one};
use crate::isel::Selector;
use crate::isel::build::{Builder, Element, FLOOR, Float};
use crate::isel::value::float_of;
use crate::mir::{Bank, Flags, Inst, Operand, Word};

/// Intrinsics whose arguments are the instruction's sources. A last `i1` is `clamp`.
const PLAIN: &[(&str, Op)] = &[
    ("add.max.i32", op::V_ADD_MAX_I32),
    ("add.max.u32", op::V_ADD_MAX_U32),
    ("add.min.i32", op::V_ADD_MIN_I32),
    ("add.min.u32", op::V_ADD_MIN_U32),
    ("alignbyte", op::V_ALIGNBYTE_B32),
    ("ashr.pk.i8.i32", op::V_ASHR_PK_I8_I32),
    ("ashr.pk.u8.i32", op::V_ASHR_PK_U8_I32),
    ("cubeid", op::V_CUBEID_F32),
    ("cubema", op::V_CUBEMA_F32),
    ("cubesc", op::V_CUBESC_F32),
    ("cubetc", op::V_CUBETC_F32),
    ("cvt.off.f32.i4", op::V_CVT_OFF_F32_I4),
    ("cvt.pk.i16", op::V_CVT_PK_I16_I32),
    ("cvt.pk.u16", op::V_CVT_PK_U16_U32),
    ("cvt.pk.u8.f32", op::V_CVT_PK_U8_F32),
    ("cvt.pknorm.i16", op::V_CVT_PKNORM_I16_F32),
    ("cvt.pknorm.u16", op::V_CVT_PKNORM_U16_F32),
    ("cvt.pkrtz", op::V_CVT_PKRTZ_F16_F32),
    ("dot4.f32.bf8.bf8", op::V_DOT4_F32_BF8_BF8),
    ("dot4.f32.bf8.fp8", op::V_DOT4_F32_BF8_FP8),
    ("dot4.f32.fp8.bf8", op::V_DOT4_F32_FP8_BF8),
    ("dot4.f32.fp8.fp8", op::V_DOT4_F32_FP8_FP8),
    ("fdot2", op::V_DOT2_F32_F16),
    ("fdot2.bf16.bf16", op::V_DOT2_BF16_BF16),
    ("fdot2.f16.f16", op::V_DOT2_F16_F16),
    ("fdot2.f32.bf16", op::V_DOT2_F32_BF16),
    ("fdot2c.f32.bf16", op::V_DOT2_F32_BF16),
    ("fma.legacy", op::V_FMA_LEGACY_F32),
    ("fmul.legacy", op::V_MUL_LEGACY_F32),
    ("lerp", op::V_LERP_U8),
    ("log.clamp", op::V_LOG_CLAMP_F32),
    ("mqsad.pk.u16.u8", op::V_MQSAD_PK_U16_U8),
    ("mqsad.u32.u8", op::V_MQSAD_U32_U8),
    ("msad.u8", op::V_MSAD_U8),
    ("mulhi.i24", op::V_MUL_HI_I32_I24),
    ("mulhi.u24", op::V_MUL_HI_U32_U24),
    ("perm", op::V_PERM_B32),
    ("perm.pk16.b4.u4", op::V_PERM_PK16_B4_U4),
    ("perm.pk16.b6.u4", op::V_PERM_PK16_B6_U4),
    ("perm.pk16.b8.u4", op::V_PERM_PK16_B8_U4),
    ("pk.add.max.i16", op::V_PK_ADD_MAX_I16),
    ("pk.add.max.u16", op::V_PK_ADD_MAX_U16),
    ("pk.add.min.i16", op::V_PK_ADD_MIN_I16),
    ("pk.add.min.u16", op::V_PK_ADD_MIN_U16),
    ("prng.b32", op::V_PRNG_B32),
    ("qsad.pk.u16.u8", op::V_QSAD_PK_U16_U8),
    ("rcp.legacy", op::V_RCP_LEGACY_F32),
    ("rsq.legacy", op::V_RSQ_LEGACY_F32),
    ("sad.hi.u8", op::V_SAD_HI_U8),
    ("sad.u16", op::V_SAD_U16),
    ("sad.u8", op::V_SAD_U8),
    ("sat.pk4.i4.i8", op::V_SAT_PK4_I4_I8),
    ("sat.pk4.u4.u8", op::V_SAT_PK4_U4_U8),
    ("sdot2", op::V_DOT2_I32_I16),
    ("sdot4", op::V_DOT4_I32_I8),
    ("sdot8", op::V_DOT8_I32_I4),
    ("trig.preop", op::V_TRIG_PREOP_F64),
    ("udot2", op::V_DOT2_U32_U16),
    ("udot4", op::V_DOT4_U32_U8),
    ("udot8", op::V_DOT8_U32_U4),
];

/// The same for those that take any float: the mnemonic without its `_f32`.
const BY_FORMAT: &[(&str, &str)] = &[
    ("cos", "v_cos"),
    ("div.fixup", "v_div_fixup"),
    ("exp2", "v_exp"),
    ("fmad.ftz", "v_mad"),
    ("fmed3", "v_med3"),
    ("fract", "v_fract"),
    ("frexp.mant", "v_frexp_mant"),
    ("log", "v_log"),
    ("rcp", "v_rcp"),
    ("rsq", "v_rsq"),
    ("rsq.clamp", "v_rsq_clamp"),
    ("sin", "v_sin"),
    ("sqrt", "v_sqrt"),
    ("tanh", "v_tanh"),
];

impl Selector<'_> {
    pub(super) fn alu_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let inst = &self.body[call];
        let format = inst.args.first().and_then(|&arg| float_of(self.body.ty(arg)));
        if let Some(&(_, op)) = PLAIN.iter().find(|row| row.0 == name) {
            return Ok(Some(self.plain(call, op)));
        }
        if let Some((&(_, stem), ty)) = BY_FORMAT.iter().find(|row| row.0 == name).zip(format) {
            return self.by_format(call, stem, ty);
        }
        Ok(Some(match (name, format) {
            ("class", Some(ty)) => self.map_float(call, &mut |b, _, x| b.is_class(ty, x[0], x[1].word()).into())?,
            ("fdiv.fast", _) => self.map_float(call, &mut |b, _, x| b.divide_in_range(x[0], x[1]))?,
            ("frexp.exp", Some(ty @ (Float::Half | Float::Single | Float::Double)))
                if matches!(inst.ty.element(), Type::I16 | Type::I32) =>
            {
                let op = [op::V_FREXP_EXP_I16_F16, op::V_FREXP_EXP_I32_F32, op::V_FREXP_EXP_I32_F64][ty as usize];
                self.map_float(call, &mut |b, _, x| {
                    let exponent = b.with_sources(op, Bank::Vector, 1, x, Modifiers::default())[0];
                    b.extract(exponent, 0, ty.bits().min(32), true).into()
                })?
            }
            ("div.scale", Some(ty @ (Float::Single | Float::Double))) if !self.body.ty(inst.args[0]).is_vector() => {
                let (dividend, divisor) = (self.words(inst.args[0]), self.words(inst.args[1]));
                let chosen = if self.flag(call, 2) { &dividend } else { &divisor };
                let (scaled, flag) = self.b.div_scale(ty, chosen, &divisor, &dividend);
                vec![scaled, flag.into()]
            }
            ("div.fmas", Some(ty @ (Float::Single | Float::Double))) => {
                self.map_float(call, &mut |b, _, x| b.div_fmas(ty, &x[..3], x[3].word()))?
            }
            ("sffbh", _) if inst.ty == Type::I32 => {
                let word = self.arg_word(call, 0);
                one(self.b.either_op(op::S_FLBIT_I32, op::V_FFBH_I32, &[word]))
            }
            ("ubfe" | "sbfe", _) if inst.ty == Type::I32 => one(self.bit_field(call, name == "sbfe")),
            ("mul.u24" | "mul.i24", _) => {
                let signed = name == "mul.i24";
                let sources = [0, 1].map(|index| self.arg_word(call, index));
                let ops = if signed {
                    [op::V_MUL_I32_I24, op::V_MUL_HI_I32_I24]
                } else {
                    [op::V_MUL_U32_U24, op::V_MUL_HI_U32_U24]
                };
                let words = ops.map(|op| self.b.vector_op(op, &sources));
                self.unpack_words(inst.ty, &words)
            }
            ("bitop3", _) if matches!(inst.ty, Type::I16 | Type::I32) => {
                let op = if inst.ty == Type::I16 { op::V_BITOP3_B16 } else { op::V_BITOP3_B32 };
                let (uses, bitop3) =
                    ([0, 1, 2].map(|index| self.arg_word(call, index).into()), self.immediate(call, 3) as u8);
                vec![self.b.pure(op, Bank::Vector, 1, &uses, Modifiers { bitop3, ..Modifiers::default() }).into()]
            }
            ("sudot4" | "sudot8", _) => {
                let op = if name == "sudot4" { op::V_DOT4_I32_IU8 } else { op::V_DOT8_I32_IU4 };
                let neg = u8::from(self.flag(call, 0)) | u8::from(self.flag(call, 2)) << 1;
                let (uses, clamp) = ([1, 3, 4].map(|index| self.arg_word(call, index).into()), self.flag(call, 5));
                vec![self.b.pure(op, Bank::Vector, 1, &uses, Modifiers { neg, clamp, ..op.default_modifiers() }).into()]
            }
            _ if name.starts_with("permlane.") => {
                let Some(op) = Op::by_name(&format!("v_{}_b32", name.replace('.', "_"))) else { return Ok(None) };
                let mut uses: Vec<Operand> = vec![self.arg_word(call, 0).into()];
                uses.extend((1..inst.args.len()).map(|at| self.arg_scalar(call, at).into()));
                vec![self.emit(op, Bank::Vector, 1, &uses, Modifiers::default(), Flags::CONVERGENT).into()]
            }
            _ if name.starts_with("cvt.") => return self.small_float_conversion(call, name),
            _ => return Ok(None),
        }))
    }

    fn plain(&mut self, call: Value, op: Op) -> Vec<Element> {
        let inst = &self.body[call];
        // From gfx11 on, the signed dot products are the mixed ones with both signs asked for.
        let (op, neg) = match op {
            op::V_DOT4_I32_I8 if self.b.since(Generation::Gfx11) => (op::V_DOT4_I32_IU8, 3),
            op::V_DOT8_I32_I4 if self.b.since(Generation::Gfx11) => (op::V_DOT8_I32_IU4, 3),
            _ => (op, 0),
        };
        let clamp = inst.args.len() > op.sources().len() && self.flag(call, op.sources().len());
        let source =
            |&arg: &Value| if self.body.ty(arg).is_vector() { self.words(arg).into() } else { self.element(arg) };
        let sources: Vec<Element> = inst.args.iter().take(op.sources().len()).map(source).collect();
        let mut mods = Modifiers { clamp, neg, ..op.default_modifiers() };
        let uses = self.b.source_operands(op, &sources.iter().collect::<Vec<_>>(), &mut mods);
        let words = self.b.pure(op, Bank::Vector, inst.ty.bits().div_ceil(32) as usize, &uses, mods);
        self.unpack_words(inst.ty, &words)
    }

    fn by_format(&mut self, call: Value, stem: &str, ty: Float) -> Selected {
        let named = |ty: Float| Op::by_name(&format!("{stem}_{}", ["f16", "f32", "f64", "bf16"][ty as usize]));
        let native = named(ty).filter(|&op| self.b.has_op(op));
        self.map_float(call, &mut |b, ty, x| match (stem, native) {
            ("v_fract", _) if ty == Float::Double && b.has(Features::FRACT_F64_BUG) => fraction_of_double(b, x[0]),
            (_, Some(op)) => b.float_op(op, ty, x),
            ("v_rsq_clamp", None) if matches!(ty, Float::Single | Float::Double) => {
                let largest = if ty == Float::Double { f64::MAX } else { f32::MAX.into() };
                let root = b.float_op(if ty == Float::Double { op::V_RSQ_F64 } else { op::V_RSQ_F32 }, ty, x);
                let capped = b.min_max_number(ty, &root, &ty.constant(largest), false, false);
                b.min_max_number(ty, &capped, &ty.constant(-largest), true, false)
            }
            // Whatever is left either works in `float`, or is refused there.
            _ => {
                let (op, wide) = named(ty)
                    .filter(|_| ty == Float::Double)
                    .zip(Some(ty))
                    .or(named(Float::Single).zip(Some(Float::Single)))
                    .unzip();
                b.in_format(ty, wide.unwrap_or(ty), x, &mut |b, wide, x| {
                    b.float_op(op.unwrap_or(op::V_ILLEGAL), wide, x)
                })
            }
        })
        .map(Some)
    }

    fn bit_field(&mut self, call: Value, signed: bool) -> Word {
        let sources = [0, 1, 2].map(|index| self.arg_word(call, index));
        match sources {
            [word, Word::Const(offset), Word::Const(width)] => {
                self.b.extract(word, offset & 31, (width & 31).min(32 - (offset & 31)), signed)
            }
            _ => self.b.vector_op(if signed { op::V_BFE_I32 } else { op::V_BFE_U32 }, &sources),
        }
    }

    /// Conversions to and from 8-, 6- and 4-bit floats. Their last argument, if constant, picks a part of a register.
    fn small_float_conversion(&mut self, call: Value, name: &str) -> Selected {
        let inst = &self.body[call];
        // `clamp` makes the 8-bit format the unsigned one with five bits of exponent.
        let (name, clamp) = name.strip_suffix(".e5m3").map_or((name, false), |name| (name, true));
        let op = Op::by_name(&format!("v_{}", name.replace('.', "_")));
        let Some(op) = op.filter(|_| !clamp || self.b.has(Features::FP8_E5M3)) else { return Ok(None) };
        let (count, scales) = (op.sources().len(), name.starts_with("cvt.scalef32."));
        let mut args: Vec<_> = inst.args.iter().map(|&arg| self.words(arg)).collect();
        // The register that is partly overwritten comes first in the newer intrinsics and last in the older.
        let old =
            (args.len() >= count + 2).then(|| args.remove(if scales || name.ends_with("16.f32") { 0 } else { count }));
        let picks: Vec<u8> =
            args.drain(count.min(args.len())..).map(|pick| pick[0].constant().unwrap_or(0) as u8).collect();
        let uses: Vec<Operand> = args.into_iter().map(Operand::from).collect();
        let (width, pick) = (inst.ty.bits().div_ceil(32) as usize, picks.first().copied().unwrap_or(0));
        let picks_byte = self.body.ty(inst.args[inst.args.len() - 1]) == Type::I32 || picks.len() == 2;
        let mut mods = Modifiers { clamp, ..Modifiers::default() };
        let words = match old {
            Some(old) => {
                match picks[..] {
                    [byte, half] => mods.op_sel = byte & 3 | ((half & 1) * OP_SEL_DST),
                    _ if picks_byte && self.b.since(Generation::Gfx12) => mods.byte_sel = pick & 3,
                    _ if picks_byte => mods.op_sel = (pick & 3) << 2,
                    _ => mods.op_sel = (pick & 1) * OP_SEL_DST,
                }
                self.emit_over(op, &old, &uses, mods, Flags::empty())
            }
            None if !scales && !self.b.since(Generation::Gfx12) => {
                mods.src_sel[0] = Select::ALL[usize::from(if picks_byte { pick & 3 } else { 4 + (pick & 1) })];
                let result = self.b.new_words(Bank::Vector, width);
                self.b.push(Inst { form: Form::Sdwa, ..Inst::real(op, &[(&result).into()], &uses).with(mods) });
                result
            }
            None => {
                if name.starts_with("cvt.scale.") {
                    mods.scale_sel = pick & 15
                } else if picks_byte && !scales {
                    mods.byte_sel = pick & 3
                } else {
                    mods.op_sel = pick & if picks_byte { 3 } else { 1 }
                }
                let result = self.b.new_words(Bank::Vector, width);
                let def = Operand { early: width > 2 || name.contains("pk8"), ..(&result).into() };
                self.b.push(Inst::real(op, &[def], &uses).with(mods));
                result
            }
        };
        Ok(Some(self.unpack_words(inst.ty, &words)))
    }
}

/// gfx6's instruction can return 1.0, and loses NaN.
fn fraction_of_double(b: &mut Builder, value: &Element) -> Element {
    let ty = Float::Double;
    let whole = b.round_to_integral(FLOOR, ty, value);
    let fraction = b.fsub(ty, value, &whole);
    let rounded_up = b.compare_floats(FloatPred::Oge, ty, &fraction, &ty.constant(1.0));
    b.select_element(rounded_up, &ty.constant(1f64.next_down()), &fraction)
}
