//! Sets the high bits of VGPR numbers, on gfx12.5. An encoding has eight bits for each, and a mode has the other two.
//!
//! The mode is zero at each label, branch, call and return, as the ABI asks and so that a block can be read alone.
//! A field that nothing has needed since the last `s_set_vgpr_msb` can still be set there, which saves the next one.
//!
//! Needs: hazards covered, since they look at whole register numbers.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::vgpr_msb::{Field, Known, Mode, needs};
use gfxc_isa::{Target, op};

use super::filler::{self, Filler};
use super::{Code, Hazard, Line, Role, imm};
use crate::mir::Reason;

type Needs = [Option<u8>; 4];

const ZERO: Needs = [Some(0); 4];

/// One `s_set_vgpr_msb`, and the fields that the lines after it depend on.
struct Setting {
    before: usize,
    needs: Needs,
}

pub fn insert(code: &mut Code, target: &Target) {
    for lines in &mut code.blocks {
        let (mut previous, mut fillers) = (Mode::default(), Vec::new());
        for Setting { before, needs } in settings_of(lines, target) {
            let set = |mode: Mode, (field, msb): (Field, Option<u8>)| msb.map_or(mode, |msb| mode.with(field, msb));
            let mode = Field::ALL.into_iter().zip(needs).fold(previous, set);
            let origin = lines[before.min(lines.len() - 1)].origin;
            if lines[..before].last().is_some_and(writes_mode) {
                fillers.push((before, Filler::covering(Hazard::SetregThenMsb.into(), op::S_NOP, &[imm(0)], origin)));
            }
            let bits = imm(mode.immediate(std::mem::replace(&mut previous, mode)).into());
            fillers.push((before, Filler::new(op::S_SET_VGPR_MSB, &[bits], Reason::Selected, origin)));
        }
        filler::insert(lines, &fillers);
    }
}

fn settings_of(lines: &[Line], target: &Target) -> Vec<Setting> {
    // The first stands for what the block starts with.
    let mut settings = vec![Setting { before: 0, needs: ZERO }];
    for at in 0..lines.len() + usize::from(!lines.last().is_some_and(Line::ends_flow)) {
        let (wanted, last) = (lines.get(at).map_or(ZERO, needs_of), settings.len() - 1);
        let current = &mut settings[last].needs;
        if current.iter().zip(wanted).any(|(set, wanted)| set.zip(wanted).is_some_and(|(set, wanted)| set != wanted)) {
            settings.push(Setting { before: at, needs: wanted });
        } else {
            current.iter_mut().zip(wanted).for_each(|(set, wanted)| *set = set.or(wanted));
        }
        // The program's own write of the mode register may have changed these bits too.
        if lines.get(at).is_some_and(|line| Known::default().after(&line.inst, target) != Known::default()) {
            settings.push(Setting { before: at + 1, needs: [None; 4] });
        }
    }
    settings.split_off(1)
}

fn needs_of(line: &Line) -> Needs {
    let reads_mode = line.inst.op == op::S_GETREG_B32 && names_mode(line, 1);
    match line.role {
        Role::Plain if line.branch_target().is_some() || reads_mode || writes_mode(line) => ZERO,
        Role::Plain if line.inst.op == op::S_ENDPGM => [None; 4],
        Role::Plain | Role::IndexedRead | Role::IndexedWrite => {
            needs(&line.inst).expect("allocation keeps low the operands that no field serves")
        }
        _ => ZERO,
    }
}

fn writes_mode(line: &Line) -> bool {
    matches!(line.inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) && names_mode(line, 0)
}

fn names_mode(line: &Line, operand: usize) -> bool {
    line.inst.operands[operand].imm().is_some_and(|field| Hwreg::unpack(field as u16).id == hwreg::MODE)
}
