//! Executes one instruction.

mod access;
mod barrier;
mod control;
mod cross_lane;
mod image;
mod interpolation;
mod matrix;
mod narrow;
mod scalar;
mod tensor;
mod vector;

use gfxc_isa::{File, Format, Generation, Inst, Operand, Reg, Target, Traits, op};

use super::Machine;
use super::step::Step;
use super::wave::Wave;
use crate::Stop;
use crate::hardware::interpolation::Interpolation;
use crate::hardware::lookup;
use crate::hardware::matrix::Matrix;
use crate::hardware::narrow::Conversion;

pub(crate) enum Action {
    Control(control::Control),
    Scalar(scalar::Scalar),
    /// One computation, or the two of a packed or dual instruction.
    Vector(Vec<vector::Computation>),
    CrossLane(cross_lane::CrossLane),
    Matrix(Matrix),
    Narrow(Conversion),
    /// `v_perm_pk16`, with the width of its elements.
    LookUp(u32),
    Image,
    Tensor,
    Interpolation(Interpolation),
    Access(access::Access),
}

impl Action {
    pub fn new(inst: &Inst, target: &Target) -> Option<Self> {
        if let Some(control) = control::Control::new(inst) {
            return Some(Self::Control(control));
        }
        if let Some(cross_lane) = cross_lane::CrossLane::new(inst) {
            return Some(Self::CrossLane(cross_lane));
        }
        if let Some(step) = interpolation::step_of(inst) {
            return Some(Self::Interpolation(step));
        }
        let is_conversion = inst.op.name().starts_with("v_cvt") && !inst.form.is_dpp();
        if let Some(conversion) = is_conversion.then(|| Conversion::named(&inst.op.name()[2..], target)).flatten() {
            return Some(Self::Narrow(if inst.mods.clamp { conversion.of_scales(target) } else { conversion }));
        }
        if let Some(width) = lookup::width_named(inst.op.name()) {
            return Some(Self::LookUp(width));
        }
        match inst.op.format() {
            Format::Tensor => Some(Self::Tensor),
            _ if inst.op.is(Traits::MFMA | Traits::WMMA) => matrix::shape_of(inst, target).map(Self::Matrix),
            format if format.is_salu() => scalar::Scalar::new(inst, target).map(Self::Scalar),
            format if format.is_valu() => vector::computations(inst, target).map(Self::Vector),
            Format::Mimg => Some(Self::Image),
            Format::Ldsdir => None,
            _ => access::Access::new(inst, target).map(Self::Access),
        }
    }
}

impl Wave {
    /// Executes an instruction that needs nothing but the wave's registers.
    pub(crate) fn compute(&mut self, step: &Step) -> Result<(), Stop> {
        self.provide(File::Vgpr, step.register_ends[1]);
        self.provide(File::Agpr, step.register_ends[2]);
        match step.action.as_ref().ok_or_else(not_modelled)? {
            Action::CrossLane(cross_lane) => cross_lane.execute(self, &step.inst)?,
            Action::Interpolation(which) => interpolation::execute(self, &step.inst, *which),
            Action::Scalar(scalar) => scalar.execute(self, step),
            Action::Vector(computations) => vector::execute(self, step, computations),
            Action::Matrix(shape) => matrix::execute(self, &step.inst, shape).ok_or_else(not_modelled)?,
            Action::Narrow(conversion) => narrow::execute(self, &step.inst, conversion),
            Action::LookUp(width) => narrow::look_up(self, &step.inst, *width),
            Action::Control(control::Control::Nothing) => {}
            Action::Control(control::Control::Clock | control::Control::GetRegister) => {
                self.set_scalar(destination(&step.inst), crate::hardware::bits::Bits::UNDEFINED)
            }
            Action::Control(_) | Action::Access(_) | Action::Image | Action::Tensor => return Err(not_modelled()),
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// None unless the step is a vector access.
    pub(super) fn reaches_of(&self, wave: &mut Wave, step: &Step) -> Vec<crate::profile::Reach> {
        let Some(Action::Access(access)) = step.action.as_ref().filter(|_| step.format != Format::Smem) else {
            return Vec::new();
        };
        wave.provide(File::Vgpr, step.register_ends[1]);
        wave.provide(File::Agpr, step.register_ends[2]);
        self.reaches(wave, &step.inst, access)
    }

    pub(super) fn execute(&mut self, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        match &step.action {
            Some(Action::Control(control)) => self.control(wave, step, *control),
            Some(Action::Access(access)) => self.access(wave, &step.inst, access),
            Some(Action::Image) => self.image(wave, &step.inst),
            Some(Action::Tensor) => self.tensor(wave, &step.inst),
            _ => wave.compute(step),
        }
    }

    /// The plain instruction that one stands for just now, if its operands depend on m0 or on a descriptor.
    pub(super) fn make_absolute(&self, wave: &Wave, step: &Step) -> Result<Option<Step>, Stop> {
        const SOURCE: u32 = 1;
        const DESTINATION: u32 = 8;
        if step.format == Format::Mimg && self.generation() < Generation::Gfx10 {
            return Ok(Some(Step::new(
                self.shape_image_address(wave, &step.inst)?,
                step.address,
                step.size,
                &self.target,
            )));
        }
        let (plain, relative) = match step.inst.op {
            op::S_MOVRELS_B32 => (op::S_MOV_B32, SOURCE),
            op::S_MOVRELS_B64 => (op::S_MOV_B64, SOURCE),
            op::S_MOVRELD_B32 => (op::S_MOV_B32, DESTINATION),
            op::S_MOVRELD_B64 => (op::S_MOV_B64, DESTINATION),
            op::V_MOVRELS_B32 => (op::V_MOV_B32, SOURCE),
            op::V_MOVRELD_B32 => (op::V_MOV_B32, DESTINATION),
            op::V_MOVRELSD_B32 => (op::V_MOV_B32, SOURCE | DESTINATION),
            _ if wave.indexed_operands != 0 && step.format.is_valu() => (step.inst.op, wave.indexed_operands),
            _ => return Ok(None),
        };
        let mut inst = Inst { op: plain, ..step.inst.clone() };
        if step.format.is_valu() && wave.exec() == 0 {
            return Ok(Some(Step::new(Inst::new(op::V_NOP, &[]), step.address, step.size, &self.target)));
        }
        let m0 = wave.scalar(Reg::M0).low(if plain == step.inst.op { 8 } else { 32 });
        let distance = m0.defined().ok_or_else(|| Stop::Fault("the register index in m0 is undefined".into()))?;
        let destinations = inst.destination_count();
        for (index, operand) in inst.operands.iter_mut().enumerate() {
            let bit = if index < destinations { DESTINATION } else { SOURCE << (index - destinations) };
            let Some(register) = operand.reg().filter(|register| register.is_vector() == step.format.is_valu()) else {
                continue;
            };
            if relative & bit == 0 {
                continue;
            }
            let moved = (u64::from(register.index) + distance) as u32;
            let limit = self.limits.registers[register.file as usize].saturating_sub(register.count.into());
            *operand = match moved <= limit.into() {
                true => Reg { index: moved as u16, ..register }.into(),
                false if bit == DESTINATION => {
                    return Err(Stop::Fault("m0 points beyond the declared registers".into()));
                }
                false => Operand::Off,
            };
        }
        Ok(Some(Step::new(inst, step.address, step.size, &self.target)))
    }
}

fn not_modelled() -> Stop {
    Stop::NotModelled("the simulator does not model this instruction".into())
}

/// The register that an instruction writes first; `null` if there is none.
fn destination(inst: &Inst) -> Reg {
    inst.destinations().first().and_then(|operand| operand.reg()).unwrap_or(Reg::NULL)
}
