//! From gfx90a to gfx950 the hardware reads a 64-bit shift's amount wrongly if it is the last VGPR that the wave owns.

use gfxc_isa::{File, Form, Operand, Reg, op};

use super::Hazard;
use crate::post::{Code, Line};

/// A wave is given VGPRs in blocks of this many.
const GRANULE: u16 = 8;

/// Swaps each such amount into a low register for the length of its shift.
pub fn move_high_amounts(code: &mut Code) {
    if !code.blocks.iter().flatten().any(|line| amount_at_granule_end(line).is_some()) {
        return;
    }
    let used = code.blocks.iter().flatten().flat_map(vgprs).map(Reg::end).max();
    for lines in &mut code.blocks {
        for line in std::mem::take(lines) {
            match amount_at_granule_end(&line).filter(|amount| Some(amount.end()) == used) {
                Some(amount) => swap_around(line, amount, lines),
                None => lines.push(line),
            }
        }
    }
}

fn vgprs(line: &Line) -> impl Iterator<Item = Reg> + '_ {
    line.inst.operands.iter().filter_map(|operand| operand.reg()).filter(|reg| reg.file == File::Vgpr)
}

fn amount_at_granule_end(line: &Line) -> Option<Reg> {
    let is_wide_shift = matches!(line.inst.op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    let amount = is_wide_shift.then(|| line.inst.sources()[0].reg())??;
    (amount.file == File::Vgpr && amount.end().is_multiple_of(GRANULE)).then_some(amount)
}

/// The amount may be half of the value or of the result, so the aligned pair that holds it moves as one.
fn swap_around(mut shift: Line, amount: Reg, out: &mut Vec<Line>) {
    let high = Reg::vgpr(amount.index - 1, 2);
    let is_named = |register: Reg| vgprs(&shift).any(|named| named.overlaps(register));
    let low = [0, 2, 4].map(|index| Reg::vgpr(index, 2)).into_iter().find(|&pair| !is_named(pair));
    let distance = high.index - low.expect("a shift names at most two more pairs").index;
    let swaps: Vec<Line> = (high.index..high.end())
        .filter(|&index| is_named(Reg::vgpr(index, 1)))
        .map(|index| {
            let operands = [index - distance, index].map(|index| Reg::vgpr(index, 1).into());
            let mut swap = Line::covering(Hazard::Shift64HighRegister, op::V_SWAP_B32, &operands, shift.origin);
            swap.inst.form = Form::E32;
            swap
        })
        .collect();
    for operand in shift.inst.operands.iter_mut() {
        if let Operand::Reg(register) = operand
            && register.overlaps(high)
        {
            register.index -= distance;
        }
    }
    out.extend(swaps.iter().cloned().chain([shift]).chain(swaps.iter().cloned()));
}
