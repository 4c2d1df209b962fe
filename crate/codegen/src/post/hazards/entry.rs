//! What every kernel and shader starts with on gfx12.5.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Cache, Form, Operand, Reg, op};

use super::Hazard;
use crate::post::{Code, Line, imm};

const MULTI_GROUP_REPLAY: Hwreg = Hwreg { id: hwreg::MODE, offset: 25, width: 1 };
/// No input arrives here.
const NULL_ADDRESS: Reg = Reg::sgpr(64, 2);

/// The first access is a prefetch that cannot fault, so no later one need know whether it is the first.
pub fn begin(code: &mut Code) {
    let first_access = |op, operands: &[Operand]| Line::covering(Hazard::InitialVmem, op, operands, None);
    let field = imm(MULTI_GROUP_REPLAY.pack().into());
    let mut lines = [
        Line::covering(Hazard::ReplayMode, op::S_SETREG_IMM32_B32, &[field, imm(1)], None),
        first_access(op::S_MOV_B64, &[NULL_ADDRESS.into(), imm(0)]),
        first_access(op::V_NOP, &[]),
        first_access(op::GLOBAL_PREFETCH_B8, &[Reg::vgpr(0, 1).into(), NULL_ADDRESS.into()]),
    ];
    lines[2].inst.form = Form::E32;
    lines[3].inst.mods.cache = Cache::SCOPE_SE;
    code.blocks[0].splice(..0, lines);
}
