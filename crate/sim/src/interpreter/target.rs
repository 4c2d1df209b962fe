//! The `llvm.amdgcn` intrinsics, but for those on buffers and across lanes.

use gfxc_ir::{Body, Inst, Type, Value, space};

use super::control::Frame;
use super::pure::rules;
use super::real::{Error, ulps};
use super::value::{Note, Scalar, from_pieces, ones, to_pieces, width_of};
use super::{Interpreter, State, Wave, not_modelled};
use crate::Stop;
use crate::float::{F32, Format};
use crate::hardware::alu::{Context, Operation, Output};
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::hardware::real::divide_scale;
use crate::memory::layout;

/// Intrinsics that are defined as one instruction. `#` stands for the first operand's type.
const INSTRUCTIONS: [(&str, &str); 48] = [
    ("alignbyte", "alignbyte_b32"),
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
    ("s.bitreplicate", "bitreplicate_b64_b32"),
    ("s.quadmask", "quadmask_#"),
    ("s.wqm", "wqm_#"),
    ("sad.hi.u8", "sad_hi_u8"),
    ("sad.u16", "sad_u16"),
    ("sad.u8", "sad_u8"),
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
const APPROXIMATIONS: [&str; 11] =
    ["rcp", "rcp.legacy", "rsq", "rsq.clamp", "rsq.legacy", "sqrt", "exp2", "log", "log.clamp", "sin", "cos"];

/// Those that start like this only affect timing, caches or things outside the shader core.
const INERT: [&str; 16] = [
    "s.wait",
    "s.nop",
    "s.setprio",
    "sched.",
    "iglp.",
    "s.dcache",
    "buffer.wbinvl1",
    "s.incperflevel",
    "s.decperflevel",
    "s.ttracedata",
    "s.sendmsg",
    "s.prefetch",
    "s.buffer.prefetch",
    "s.barrier.signal",
    "asyncmark",
    "wait.asyncmark",
];

const NULL_EXPORT: u8 = 9;

impl Interpreter<'_> {
    pub(super) fn target_intrinsic(
        &mut self,
        wave: &mut Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        lanes: u64,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        if inst.ty == Type::Void && self.change_wave(wave, body, inst, name)? {
            return Ok(());
        }
        if name.ends_with("load.lds") || name.ends_with("load.async.lds") || name == "load.to.lds" {
            return Lanes(lanes).try_for_each(|lane| self.load_to_lds(wave, body, inst, name, lane));
        }
        if super::interpolation::interpolate(wave.frame(), inst, name, lanes, out)? {
            return Ok(());
        }
        if name.contains("buffer.") && name != "implicit.buffer.ptr" {
            return Lanes(lanes).try_for_each(|lane| self.buffer_intrinsic(wave, body, inst, name, lane, out));
        }
        if self.cross_lane(wave, body, inst, name, lanes, out)? {
            return Ok(());
        }
        let source = inst.args.first().map_or(Type::Void, |&argument| body.ty(argument));
        let operation = self.instruction_for(name, source);
        for lane in Lanes(lanes) {
            match operation {
                Some(operation) => as_instruction(wave.frame(), body, inst, name, operation, lane, out),
                None if name == "div.scale" => out.extend(scale_for_division(wave.frame(), inst, source, lane)),
                None => out.push(self.in_one_lane(wave, inst, name, source, lane)?),
            }
        }
        Ok(())
    }

    fn instruction_for(&self, name: &str, source: Type) -> Option<Operation> {
        let pattern = match INSTRUCTIONS.iter().find(|(intrinsic, _)| *intrinsic == name) {
            Some((_, pattern)) if source != Type::I64 || pattern.contains('#') => pattern.to_string(),
            _ if APPROXIMATIONS.contains(&name) => name.replace("exp2", "exp").replace('.', "_") + "_#",
            _ => return None,
        };
        let suffix = format!("{}{}", if source.is_float() { 'f' } else { 'b' }, source.bits());
        Operation::named(&pattern.replace('#', &suffix), false, self.subject.target.generation() as u32)
    }

    /// Runs an intrinsic with no result that acts on the wave, and tells whether it was one.
    fn change_wave(&mut self, wave: &mut Wave, body: &Body, inst: &Inst, name: &str) -> Result<bool, Stop> {
        let (active, lane_count) = (wave.frame().active, self.lane_count() as u32);
        match name {
            "s.barrier" | "s.barrier.wait" if active != wave.frames[0].unfinished => {
                return Err(Stop::Fault("not all lanes reach a barrier together".into()));
            }
            "s.barrier" | "s.barrier.wait" => wave.state = State::AtBarrier,
            "s.sleep" | "s.sleep.var" => wave.state = State::Sleeping,
            "wave.barrier" => self.synchronise_wave(wave),
            "endpgm" => remove_lanes(wave, if active == wave.frames[0].unfinished { active } else { return Ok(false) }),
            "kill" | "wqm.demote" => {
                let mut dying = 0;
                for lane in Lanes(active) {
                    dying |= (1 - wave.frame().scalar(inst.args[0], lane).decide("a kill's condition")? as u64) << lane;
                }
                wave.live &= !dying;
                // Helpers go on only while their quad has a live lane.
                remove_lanes(
                    wave,
                    if name == "kill" { dying } else { !crate::hardware::lanes::whole_quads(wave.live) },
                );
            }
            "init.exec" | "init.exec.from.input" => {
                let first = wave.frame().uniform(inst.args[0])?;
                let mask = match inst.args.get(1) {
                    Some(&offset) => ones(first.unbounded_shr(wave.frame().uniform(offset)? as u32) as u32 & 127),
                    None => first,
                };
                if active != ones(lane_count) as u64 || (inst.args.len() == 2 && mask > ones(lane_count)) {
                    return Err(not_modelled("setting exec in a wave that is not full"));
                }
                remove_lanes(wave, !mask as u64);
            }
            "exp" | "exp.compr" => self.export(wave, body, inst, name == "exp.compr")?,
            _ => return Ok(INERT.iter().any(|start| name.starts_with(start))),
        }
        Ok(true)
    }

    fn export(&mut self, wave: &Wave, body: &Body, inst: &Inst, compressed: bool) -> Result<(), Stop> {
        let frame = wave.frame();
        let (target, enabled) = (frame.uniform(inst.args[0])? as u8, frame.uniform(inst.args[1])?);
        if compressed && enabled >> 1 & !enabled & 5 != 0 {
            return Err(not_modelled("a compressed export of only a register's high half"));
        }
        for channel in (0..4).filter(|channel| {
            target != NULL_EXPORT && enabled >> if compressed { channel & 2 } else { *channel } & 1 == 1
        }) {
            let (source, element): (Value, _) =
                if compressed { (inst.args[2 + channel / 2], channel % 2) } else { (inst.args[2 + channel], 0) };
            if width_of(body.ty(source)) != if compressed { 16 } else { 32 } {
                return Err(not_modelled("an export of this type"));
            }
            for lane in Lanes(frame.active & wave.live) {
                self.outcome.exports.insert(
                    (target, channel as u8, lane),
                    (frame.get(source, lane)[element], width_of(body.ty(source))),
                );
            }
        }
        Ok(())
    }

    fn in_one_lane(&mut self, wave: &Wave, inst: &Inst, name: &str, source: Type, lane: usize) -> Result<Scalar, Stop> {
        let (frame, width, size) = (wave.frame(), width_of(inst.ty), self.launch.group_size);
        let operand = |index: usize| frame.scalar(inst.args[index], lane);
        let exact = |value: u64| Scalar::exact(value.into());
        let name = name.replace("r600.read.tidig", "workitem.id").replace("r600.read.tgid", "workgroup.id");
        let axis = usize::from(name.bytes().last().unwrap_or(0).wrapping_sub(b'x'));
        let stem = if axis < 3 && name.as_bytes()[name.len() - 2] == b'.' { &name[..name.len() - 2] } else { &name };
        self.check_input_is_passed(wave, &name)?;
        Ok(match stem {
            "workitem.id" => exact(crate::runtime::item_id(wave.first_item + lane as u32, size)[axis].into()),
            "workgroup.id" => exact(wave.group[axis].into()),
            "r600.read.local.size" if self.subject.os == crate::program::Os::None => exact(size[axis].into()),
            "wavefrontsize" => exact(self.lane_count() as u64),
            "wave.id" => exact(u64::from(wave.first_item) / self.lane_count() as u64),
            "dispatch.id" => exact(layout::DISPATCH_ID),
            "dispatch.ptr" => self.runtime_area(layout::DISPATCH_PACKET),
            "queue.ptr" => self.runtime_area(layout::QUEUE),
            "kernarg.segment.ptr" if self.is_kernel() && wave.frames.len() == 1 => {
                self.runtime_area(layout::KERNEL_ARGUMENTS)
            }
            "implicitarg.ptr" => {
                self.runtime_area(layout::KERNEL_ARGUMENTS + u64::from(self.argument_layout().hidden_offset))
            }
            "groupstaticsize" | "s.getpc" | "s.memtime" | "s.memrealtime" | "s.getreg" => Scalar::unknown(width),
            "is.shared" | "is.private" if operand(0).undefined != 0 => Scalar::POISON,
            "is.shared" => exact((operand(0).bits as u64 >> 32 == layout::SHARED_APERTURE >> 32).into()),
            "is.private" => exact((operand(0).bits as u64 >> 32 == layout::PRIVATE_APERTURE >> 32).into()),
            "addrspacecast.nonnull" if source.address_space() != Some(space::FLAT) || operand(0).bits != 0 => {
                self.cast_pointer(operand(0), source, inst.ty)?
            }
            "class" => operand(1)
                .known()
                .map_or(Scalar::POISON, |mask| rules(frame, inst, source).class_test(operand(0), mask)),
            "fdiv.fast" => super::real::Rules { ulps: 2.5, ..rules(frame, inst, source) }.binary(
                gfxc_ir::BinaryOp::FDiv,
                operand(0),
                operand(1),
            ),
            _ => return Err(not_modelled(&format!("llvm.amdgcn.{name}"))),
        })
    }

    /// Shaders get none of a kernel's inputs, and an `amdgpu-no-` attribute promises that one is not used.
    fn check_input_is_passed(&self, wave: &Wave, name: &str) -> Result<(), Stop> {
        if !(name.contains(".id") || name.ends_with(".ptr")) {
            return Ok(());
        }
        let promise = format!("amdgpu-no-{}", name.replace('.', "-"));
        // Every kernel gets the x ids, whatever it promises.
        let is_always_passed = name.ends_with(".id.x") && self.is_kernel();
        let mut functions = wave
            .frames
            .iter()
            .skip(is_always_passed.into())
            .map(|frame| &self.subject.module.functions[frame.function]);
        let is_compute = |conv| {
            matches!(
                conv,
                gfxc_ir::CallConv::Kernel | gfxc_ir::CallConv::C | gfxc_ir::CallConv::Fast | gfxc_ir::CallConv::Cold
            )
        };
        let in_trap_temporaries =
            name.starts_with("workgroup") && self.subject.target.has(gfxc_isa::Features::ARCHITECTED_SGPRS);
        match functions.any(|function| {
            function.attrs.string(&promise).is_some() || !(is_compute(function.conv) || in_trap_temporaries)
        }) {
            true => Err(Stop::Fault(format!("llvm.amdgcn.{name} is used where it is not passed"))),
            false => Ok(()),
        }
    }
}

fn remove_lanes(wave: &mut Wave, lanes: u64) {
    wave.live &= !lanes;
    for frame in &mut wave.frames {
        frame.active &= !lanes;
        frame.unfinished &= !lanes;
    }
}

fn as_instruction(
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
        let result = rules.apply(
            format,
            &[operand],
            if is_periodic { Error { ulps: 1.0, absolute: format.ulp(1.0) } } else { ulps(1.0) },
            &function,
        );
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
    let result =
        operation.apply(&Context { extra: last.value as u32, ..context }, [0, 1, 2].map(bits), output).chosen_by(last);
    let has_poison = operands.iter().any(|(scalars, _)| scalars.iter().any(|scalar| scalar.is_poison()));
    // With a NaN among them, the order of `fmed3`'s operands matters, and compilers change it.
    let has_nan = name == "fmed3" && (0..3).any(|index| rules.format.widen(bits(index).value).is_nan());
    // Constant folding keeps denormals that the hardware would flush.
    let may_flush = |&(scalars, ty): &(&[Scalar], Type)| {
        Format::of(ty).is_some_and(|format| {
            rules.mode.flushes_inputs(format) && format.is_denormal(format.widen(scalars[0].bits as u64))
        })
    };
    let is_open = has_nan || operands.iter().any(may_flush);
    out.extend(from_pieces(&[result], 64, inst.ty).into_iter().map(|scalar| match Format::of(inst.ty) {
        _ if has_poison && !inst.ty.is_vector() => Scalar::POISON,
        _ if is_open => Scalar::unknown(width_of(inst.ty)),
        Some(format) => super::real::Rules { format, ..rules }.apply(
            format,
            &[scalar],
            ulps(f64::from(u8::from(is_dot))),
            &|a, _, _| a,
        ),
        None => scalar,
    }));
}

fn scale_for_division(frame: &Frame, inst: &Inst, ty: Type, lane: usize) -> [Scalar; 2] {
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
