//! The vector ALU: operand selection, modifiers and partial writes around one lane's arithmetic.

use gfxc_isa::{
    Features, File, Form, Format, Generation, Inst, OP_SEL_DST, Operand, Reg, Select, Target, Traits, Type, Unused, op,
};

use super::destination;
use crate::float::{self, BF16, F16, F32};
use crate::hardware::alu::{Context, Operation, Output};
use crate::hardware::bits::{Bits, ones};
use crate::hardware::lanes::{Lanes, dpp_source, dpp_writes, dpp8_source};
use crate::hardware::real::divide_scale;
use crate::machine::step::Step;
use crate::machine::wave::Wave;

/// One operation, applied in every active lane.
pub(crate) struct Computation {
    operation: Operation,
    inputs: [Input; 3],
    output: Output,
    destination: Reg,
    /// The bits of the destination that the result fills, and what becomes of the others.
    field: (u32, u32),
    rest: Rest,
    /// The `f32` result of a mixed-precision instruction is rounded again, to this.
    narrows: Option<float::Format>,
    flag: Flag,
    extra: u32,
}

#[derive(Clone, Copy)]
struct Input {
    operand: Operand,
    /// The lane takes its own bit of a mask.
    is_mask: bool,
    field: (u32, u32),
    sign_extends: bool,
    /// Where the low and the high half of a dot product's source come from.
    halves: Option<[u32; 2]>,
    /// The format of a 16-bit source of a mixed-precision instruction.
    widens: Option<float::Format>,
    clear: u64,
    flip: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Zero,
    Sign,
    Kept,
    Undefined,
}

/// The lane mask that an instruction writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flag {
    None,
    Comparison,
    Carry,
    WideCarry,
    DivisionScaled,
    Undefined,
}

const WHOLE: (u32, u32) = (0, 64);

pub(super) fn computations(inst: &Inst, target: &Target) -> Option<Vec<Computation>> {
    // No source says what these clamp to.
    let is_unclear = |name: &str| name.contains("add_m") || name.ends_with("nc_u64") || name.contains("mad_nc");
    if inst.mods.clamp && is_unclear(inst.op.name()) {
        return None;
    }
    if let Some(halves) = inst.halves() {
        return halves.iter().map(|half| plain(half, target)).collect();
    }
    let is_packed = inst.op.format() == Format::Vop3p && inst.op.name().starts_with("v_pk_");
    if is_packed || inst.op == op::V_PK_FMAC_F16 {
        return [0, 1].into_iter().map(|half| packed(inst, target, half)).collect();
    }
    Some(vec![if inst.op.is(Traits::MIX) { mixed(inst, target)? } else { plain(inst, target)? }])
}

fn operation_named(name: &str, target: &Target) -> Option<Operation> {
    Operation::named(name, false, target.generation() as u32)
}

impl Computation {
    fn new(inst: &Inst, operation: Operation) -> Self {
        let accumulator = inst.op.is(Traits::READS_DST).then(|| destination(inst).into());
        let mut operands = inst.sources().iter().copied().chain(accumulator);
        let inputs = std::array::from_fn(|index| {
            let is_mask = inst.op.sources().get(index).is_some_and(|source| source.ty == Type::LaneMask);
            let operand = operands.next().unwrap_or(Operand::Imm(0));
            Input { operand, is_mask, field: WHOLE, sign_extends: false, halves: None, widens: None, clear: 0, flip: 0 }
        });
        let output = Output { clamp: inst.mods.clamp, scale: inst.mods.omod as u8 };
        let (destination, field) = (destination(inst), (0, operation.result.width()));
        Self {
            operation,
            inputs,
            output,
            destination,
            field,
            rest: Rest::Zero,
            narrows: None,
            flag: Flag::None,
            extra: 0,
        }
    }

    fn apply_signs(&mut self, neg: u8, abs: u8) {
        for (index, input) in self.inputs.iter_mut().enumerate() {
            let sign = 1 << (self.operation.sources[index].width() - 1);
            input.clear |= if abs >> index & 1 == 1 { sign } else { 0 };
            input.flip |= if neg >> index & 1 == 1 { sign } else { 0 };
        }
    }
}

fn plain(inst: &Inst, target: &Target) -> Option<Computation> {
    let (name, mods) = (&inst.op.name()[2..], &inst.mods);
    let byte = name.strip_prefix("cvt_f32_ubyte").and_then(|digit| digit.parse::<u32>().ok());
    let operation = operation_named(if byte.is_some() { "cvt_f32_ubyte0" } else { name }, target)?;
    let mut computation = Computation::new(inst, operation);
    computation.extra = mods.bitop3.into();
    computation.flag = match inst.op {
        _ if inst.op.format() == Format::Vopc => Flag::Comparison,
        _ if inst.destinations().len() < 2 => Flag::None,
        op::V_DIV_SCALE_F64 if target.has(Features::DIV_SCALE_F64_BUG) => Flag::Undefined,
        op::V_DIV_SCALE_F32 | op::V_DIV_SCALE_F64 => Flag::DivisionScaled,
        op::V_MAD_U64_U32 => Flag::WideCarry,
        op::V_MAD_I64_I32 => Flag::Undefined,
        _ => Flag::Carry,
    };
    if inst.op.is(Traits::DOT) {
        return Some(dot(inst, computation));
    }
    computation.apply_signs(mods.neg, mods.abs);

    let high_result = mods.op_sel & OP_SEL_DST != 0;
    for (index, input) in computation.inputs.iter_mut().enumerate() {
        let is_high = if index < inst.sources().len() { mods.op_sel >> index & 1 == 1 } else { high_result };
        input.field = if is_high && input.operand != Operand::Imm(0) { (16, 16) } else { WHOLE };
        if inst.form == Form::Sdwa && index < inst.sources().len().min(2) {
            (input.field, input.sign_extends) = (selected(mods.src_sel[index]), mods.sext >> index & 1 == 1);
        }
    }
    if let Some(byte) = byte {
        let (offset, width) = computation.inputs[0].field;
        computation.inputs[0].field = (offset + 8 * byte, width.saturating_sub(8 * byte));
    }

    if inst.form == Form::Sdwa && computation.flag != Flag::Comparison {
        computation.field = selected(mods.dst_sel);
        computation.rest = match mods.dst_unused {
            Unused::Pad => Rest::Zero,
            Unused::Sext => Rest::Sign,
            Unused::Preserve => Rest::Kept,
        };
    } else if operation.result.width() == 16 && computation.destination.is_vector() {
        computation.field = (if high_result { 16 } else { 0 }, 16);
        computation.rest = match target.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => Rest::Zero,
            Generation::Gfx9 if matches!(inst.op, op::V_MAC_F16 | op::V_MADAK_F16 | op::V_MADMK_F16) => Rest::Undefined,
            Generation::Gfx9 if !inst.op.has_op_sel(target) => Rest::Zero,
            _ => Rest::Kept,
        };
    }
    Some(computation)
}

fn selected(select: Select) -> (u32, u32) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize]
}

fn dot(inst: &Inst, mut computation: Computation) -> Computation {
    let mods = &inst.mods;
    if inst.op.format() == Format::Vop3p && inst.op.name().starts_with("v_dot2") {
        for (index, input) in computation.inputs[..2].iter_mut().enumerate() {
            input.halves = Some([mods.op_sel, mods.op_sel_hi].map(|selectors| 16 * u32::from(selectors >> index & 1)));
        }
    }
    if computation.operation.result.format().is_none() {
        computation.extra = mods.neg.into();
        return computation;
    }
    let neg_hi = if inst.op.format() == Format::Vop3p { mods.neg_hi } else { mods.neg };
    computation.apply_signs(neg_hi & 3 | mods.neg & 4, mods.abs & 4);
    for index in 0..2 {
        computation.inputs[index].flip |= u64::from(mods.neg >> index & 1) << 15;
    }
    if computation.operation.result.width() == 16 {
        computation.inputs[2].field = (u32::from(mods.op_sel & 4) * 4, 16);
        (computation.field, computation.rest) = ((u32::from(mods.op_sel & OP_SEL_DST) * 2, 16), Rest::Kept);
    }
    computation
}

fn packed(inst: &Inst, target: &Target, half: u32) -> Option<Computation> {
    let mods = &inst.mods;
    let mut computation = Computation::new(inst, operation_named(&inst.op.name()["v_pk_".len()..], target)?);
    let width = computation.operation.result.width();
    let (mut selectors, neg) = if half == 0 { (mods.op_sel, mods.neg) } else { (mods.op_sel_hi, mods.neg_hi) };
    if inst.op == op::V_PK_FMAC_F16 {
        selectors = 7 * half as u8;
    } else if inst.op == op::V_PK_MOV_B32 {
        (computation.inputs[0], selectors) = (computation.inputs[half as usize], mods.op_sel >> half);
    }
    for (index, input) in computation.inputs.iter_mut().enumerate() {
        // From gfx12 on, both halves get the low dword of a scalar.
        let is_broadcast = width == 32 && target.generation() >= Generation::Gfx12 && !input.operand.is_in(File::Vgpr);
        input.field = (u32::from(selectors >> index & 1 == 1 && !is_broadcast) * width, width);
    }
    computation.apply_signs(neg, 0);
    (computation.field, computation.rest) = ((half * width, width), Rest::Kept);
    Some(computation)
}

fn mixed(inst: &Inst, target: &Target) -> Option<Computation> {
    let (name, mods) = (inst.op.name(), &inst.mods);
    let half = if name.ends_with("bf16") { BF16 } else { F16 };
    let operation = operation_named(if name.starts_with("v_fma") { "fma_f32" } else { "mad_f32" }, target)?;
    let mut computation = Computation::new(inst, operation);
    computation.apply_signs(mods.neg, mods.abs);
    for (index, input) in computation.inputs.iter_mut().enumerate() {
        input.widens = (mods.op_sel_hi >> index & 1 == 1).then_some(half);
        if input.widens.is_some() {
            input.field = (u32::from(mods.op_sel >> index & 1) * 16, 16);
        } else if let Operand::Imm(constant) = &mut input.operand {
            // An inline float arrives as `f16`, but an `f32` source sees it as `f32`.
            let is_inline_float = (0x3000..0xc500).contains(constant);
            *constant = if is_inline_float { F32.nearest(F16.widen(*constant)) } else { *constant };
        }
    }
    if name.contains("mixlo") || name.contains("mixhi") {
        computation.narrows = Some(half);
        (computation.field, computation.rest) = ((if name.contains("mixhi") { 16 } else { 0 }, 16), Rest::Kept);
    }
    Some(computation)
}

impl Input {
    #[inline]
    fn read(&self, wave: &Wave, lane: usize) -> Bits {
        let mut bits = wave.read(self.operand, lane);
        if self.is_mask {
            return bits.bit(lane as u32);
        }
        if self.field != WHOLE {
            bits = (bits >> self.field.0).extend(self.field.1, self.sign_extends);
        }
        if let Some([low, high]) = self.halves {
            bits = bits.field(low, 16) | bits.field(high, 16) << 16;
        }
        if let Some(half) = self.widens {
            bits = Bits::wholly(F32.nearest(half.widen(bits.value)), bits.undefined);
        }
        Bits { value: bits.value & !self.clear ^ self.flip, undefined: bits.undefined & !self.clear }
    }
}

/// The lanes that write, and for each the lane that its first source comes from; none means zero.
fn route(wave: &Wave, inst: &Inst) -> (u64, [Option<u8>; 64]) {
    let (mods, exec) = (&inst.mods, wave.exec());
    let is_dpp8 = matches!(inst.form, Form::Dpp8 | Form::E64Dpp8);
    let (mut writers, mut sources) = (0, [None; 64]);
    for lane in Lanes(exec) {
        let source = if is_dpp8 { Some(dpp8_source(mods.dpp_ctrl, lane)) } else { dpp_source(mods.dpp_ctrl, lane) };
        let source = source.filter(|&source| source < wave.lanes && (mods.fi || exec >> source & 1 == 1));
        let is_enabled = dpp_writes(mods.row_mask.into(), mods.bank_mask.into(), lane);
        if is_dpp8 || (is_enabled && (source.is_some() || mods.bound_ctrl)) {
            (writers, sources[lane]) = (writers | 1 << lane, source.map(|source| source as u8));
        }
    }
    (writers, sources)
}

pub(super) fn execute(wave: &mut Wave, step: &Step, computations: &[Computation]) {
    let routes = step.inst.form.is_dpp().then(|| route(wave, &step.inst));
    let is_scalar = computations[0].flag != Flag::Comparison && !computations[0].destination.is_vector();
    let writers = routes.map_or(if is_scalar { 1 } else { wave.exec() }, |(writers, _)| writers);
    let vcc = step.is(Traits::READS_VCC).then(|| wave.mask(Reg::VCC));

    let (mut results, mut flags) = ([[Bits::ZERO; 64]; 2], Bits::ZERO);
    for (computation, results) in computations.iter().zip(&mut results) {
        let (operation, [a, b, c]) = (&computation.operation, &computation.inputs);
        let mut context = Context { extra: computation.extra, ..operation.context(wave.mode) };
        for lane in Lanes(writers) {
            let first = match &routes {
                Some((_, sources)) => sources[lane].map_or(Bits::known(a.flip), |source| a.read(wave, source.into())),
                None => a.read(wave, lane),
            };
            let sources = [first, b.read(wave, lane), c.read(wave, lane)];
            let own_vcc = vcc.map(|vcc| vcc.bit(lane as u32));
            context.extra = own_vcc.map_or(context.extra, |bit| bit.value as u32);
            let result = operation.apply(&context, sources, computation.output);
            results[lane] = own_vcc.map_or(result, |bit| result.chosen_by(bit));
            if computation.flag != Flag::None {
                flags = flags | computation.flag_of(&context, sources, result).low(1) << lane as u32;
            }
        }
    }

    for (computation, results) in computations.iter().zip(&results) {
        match computation.flag {
            Flag::Comparison => {}
            _ if is_scalar => wave.set_scalar(computation.destination, results[0].low(computation.field.1)),
            _ => Lanes(writers).for_each(|lane| computation.write(wave, lane, results[lane])),
        }
    }
    if computations[0].flag != Flag::None {
        let mask = step.inst.destinations().last().and_then(|operand| operand.reg());
        mask.into_iter()
            .chain(step.is(Traits::WRITES_EXEC).then_some(Reg::EXEC))
            .for_each(|to| wave.set_mask(to, flags));
    }
}

impl Computation {
    #[inline]
    fn flag_of(&self, context: &Context, sources: [Bits; 3], result: Bits) -> Bits {
        match self.flag {
            Flag::None | Flag::Comparison => result,
            Flag::Carry if self.output.clamp => self.operation.apply(context, sources, Output::default()) >> 32,
            Flag::Carry => result >> 32,
            Flag::WideCarry => result.is_below(sources[2]),
            Flag::Undefined => Bits::UNDEFINED,
            Flag::DivisionScaled => {
                let [value, denominator, numerator] = sources.map(|source| context.format.widen(source.value));
                Bits::wholly(divide_scale(context.format, value, denominator, numerator).1.into(), result.undefined)
            }
        }
    }

    #[inline]
    fn write(&self, wave: &mut Wave, lane: usize, result: Bits) {
        let (offset, width) = self.field;
        let mut result = result.low(self.operation.result.width());
        if let Some(half) = self.narrows {
            result = Bits::wholly(half.round(F32.widen(result.value), wave.mode.rounding(half)), result.undefined);
        }
        let merged = match self.rest {
            Rest::Zero => result.low(width) << offset,
            Rest::Sign => result.sign_extend(width) << offset,
            Rest::Kept => wave.vector(self.destination, lane).with_field(offset, width, result),
            Rest::Undefined => Bits { undefined: result.undefined | !ones(width), ..result },
        };
        wave.set_vector(self.destination, lane, merged);
    }
}
