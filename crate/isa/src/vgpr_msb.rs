//! gfx1250's 1,024 VGPRs. An encoding holds the low 8 bits of a VGPR's number, and a mode holds the other two.
//!
//! An [`Inst`] may name any of the 1,024. The encoder takes the low bits, and the printer writes `v4 /*v260*/`. The
//! parser and the decoder give what is encoded, which [`resolve`] completes. A tuple may run across a multiple of 256.

use crate::hwreg::{self, Hwreg};
use crate::{Error, Features, File, Form, Format, Inst, Op, Operand, Role, Target, Traits, op};

/// One of the four parts of the mode, named after the VALU operand that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Src0,
    Src1,
    Src2,
    Dst,
}

impl Field {
    pub const ALL: [Field; 4] = [Field::Src0, Field::Src1, Field::Src2, Field::Dst];

    fn mask(self) -> u8 {
        3 << (2 * self as u8)
    }
}

/// Two bits for each [`Field`], as in the low byte of `s_set_vgpr_msb`. It is zero at each call and return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode(pub u8);

/// Where the MODE register keeps the eight bits. It has `Dst` first.
const IN_MODE_REGISTER: u32 = 12;

impl Mode {
    pub fn get(self, field: Field) -> u8 {
        self.0 >> (2 * field as u8) & 3
    }

    pub fn with(self, field: Field, msb: u8) -> Mode {
        Mode(self.0 & !field.mask() | msb << (2 * field as u8) & field.mask())
    }

    /// The operand of the `s_set_vgpr_msb` that follows `previous` with this mode. The hardware ignores its high byte,
    /// from which a trap handler can tell the mode before.
    pub fn immediate(self, previous: Mode) -> u16 {
        u16::from(previous.0) << 8 | u16::from(self.0)
    }

    pub fn from_mode_register(bits: u32) -> Mode {
        Mode(((bits >> IN_MODE_REGISTER) as u8).rotate_right(2))
    }

    pub fn to_mode_register(self) -> u32 {
        u32::from(self.0.rotate_left(2)) << IN_MODE_REGISTER
    }
}

/// The field that operand `index` follows if it is a VGPR. `None` where only the first 256 can be reached.
pub fn field_of(inst: &Inst, index: usize) -> Option<Field> {
    let (op, index) = match inst.form {
        Form::Dual(_) if index < 2 => return Some(Field::Dst),
        Form::Dual(y) if index > inst.op.operands().len() => (y, index - inst.op.operands().len()),
        Form::Dual(_) => (inst.op, index - 1),
        _ => (inst.op, index),
    };
    field_of_role(op, op.operands().get(index)?.role)
}

/// The same, by role. An accumulator that has no operand of its own goes with the destination.
pub fn field_of_role(op: Op, role: Role) -> Option<Field> {
    match role {
        _ if op.loads_scales() => None,
        Role::Src1 if matches!(op, op::V_FMAMK_F16 | op::V_FMAMK_F32 | op::V_FMAMK_F64) => Some(Field::Src2),
        Role::Data if op.format() == Format::Mubuf => Some(Field::Dst),
        Role::LdsAddress if op.is(Traits::LOAD) => Some(Field::Dst),
        Role::Src0 | Role::Address => Some(Field::Src0),
        Role::Src1 | Role::Data | Role::LdsAddress => Some(Field::Src1),
        Role::Src2 | Role::Data1 => Some(Field::Src2),
        Role::Dst => Some(Field::Dst),
        _ => None,
    }
}

/// What each field must hold for the instruction to reach its VGPRs, in the order of [`Field::ALL`]. `None` where
/// it does not care. It is an error if no mode will do.
pub fn needs(inst: &Inst) -> Result<[Option<u8>; 4], Error> {
    let mut needs = [None; 4];
    for (index, operand) in inst.operands.iter().enumerate() {
        let Some(reg) = operand.reg().filter(|reg| reg.file == File::Vgpr) else { continue };
        let msb = (reg.index / 256) as u8;
        let reason = match field_of(inst, index) {
            None if msb != 0 => "this operand must be one of the first 256 VGPRs",
            Some(field) if *needs[field as usize].get_or_insert(msb) != msb => {
                "this operand must be in the same 256 VGPRs as the one that shares its high bits"
            }
            _ => continue,
        };
        return Err(Error { reason, operand: Some(index) });
    }
    Ok(needs)
}

/// The instruction with the VGPRs that it reaches in this mode.
pub fn resolve(inst: &Inst, mode: Mode) -> Inst {
    let mut resolved = inst.clone();
    for (index, operand) in resolved.operands.iter_mut().enumerate() {
        if let Operand::Reg(reg) = operand
            && reg.file == File::Vgpr
        {
            let msb = field_of(inst, index).map_or(0, |field| mode.get(field));
            reg.index = reg.index % 256 + 256 * u16::from(msb);
        }
    }
    resolved
}

/// The mode before an instruction, as far as the code alone tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    /// Where paths disagree, that of the first to be followed.
    pub mode: Mode,
    /// The bits on which paths disagree, or which come from an SGPR.
    pub unsure: u8,
}

impl Known {
    /// Whether all the fields that the instruction's VGPRs follow are known.
    pub fn settles(self, inst: &Inst) -> bool {
        let is_unsure = |index: usize| field_of(inst, index).is_some_and(|field| self.unsure & field.mask() != 0);
        self.unsure == 0
            || !(0..inst.operands.len()).any(|index| inst.operands[index].is_in(File::Vgpr) && is_unsure(index))
    }

    /// What is known once the instruction has run.
    pub fn after(self, inst: &Inst, target: &Target) -> Known {
        let (written, value) = match (inst.op, &inst.operands[..]) {
            (op::S_SET_VGPR_MSB, &[Operand::Imm(bits)]) => (u8::MAX, Some(Mode(bits as u8))),
            (op::S_SETREG_B32 | op::S_SETREG_IMM32_B32, &[Operand::Imm(place), value]) => {
                let Hwreg { id: hwreg::MODE, offset, width } = Hwreg::unpack(place as u16) else { return self };
                let ignores_place = inst.op == op::S_SETREG_IMM32_B32 && target.has(Features::SETREG_VGPR_MSB_FIXUP);
                let (offset, width) = if ignores_place { (0, 32) } else { (offset, width) };
                let placed = |bits: u32| Mode::from_mode_register(bits << offset);
                (placed(u32::MAX >> (32 - width)).0, value.imm().map(|bits| placed(bits as u32)))
            }
            _ => return self,
        };
        match value {
            Some(mode) => {
                Known { mode: Mode(self.mode.0 & !written | mode.0 & written), unsure: self.unsure & !written }
            }
            None => Known { unsure: self.unsure | written, ..self },
        }
    }
}

/// The mode before each instruction of a function. `branch_target` gives the index that an instruction may jump to.
/// Code that no known branch reaches starts with a mode of zero, as compilers leave it at each jump.
pub fn along_flow(code: &[&Inst], branch_target: &dyn Fn(usize) -> Option<usize>, target: &Target) -> Vec<Known> {
    let mut before: Vec<Option<Known>> = vec![None; code.len()];
    for start in 0..code.len() {
        if before[start].is_some() {
            continue;
        }
        let mut pending = vec![(start, Known::default())];
        while let Some((at, arriving)) = pending.pop() {
            let Some(slot) = before.get_mut(at) else { continue };
            let known = slot.map_or(arriving, |known| Known {
                unsure: known.unsure | arriving.unsure | known.mode.0 ^ arriving.mode.0,
                ..known
            });
            if slot.replace(known) != Some(known) {
                let after = known.after(code[at], target);
                let leaves = [op::S_BRANCH, op::S_ENDPGM, op::S_ENDPGM_SAVED, op::S_SETPC_B64, op::S_ADD_PC_I64];
                let next = (!leaves.contains(&code[at].op)).then_some(at + 1);
                pending.extend(branch_target(at).into_iter().chain(next).map(|next| (next, after)));
            }
        }
    }
    before.into_iter().flatten().collect()
}
