//! RequiredExportPriority: a wave reaches its exports at priority 2 or more, and steps aside after each run of them.

use gfxc_isa::{Operand, Reg, op};

use super::Hazard;
use crate::post::{Code, Line, Options, Role, imm};

const NORMAL: u32 = 2;
const HIGHEST: u32 = 3;

fn is_export(line: &Line) -> bool {
    line.inst.op == op::EXP
}

pub fn keep(code: &mut Code, options: &Options) {
    let exports = code.blocks.iter().flatten().any(is_export);
    if !exports && !options.is_graphics {
        return;
    }
    for line in code.blocks.iter_mut().flatten().filter(|line| line.inst.op == op::S_SETPRIO) {
        if let Operand::Imm(asked) = line.inst.operands[0] {
            line.inst.operands[0] = imm(HIGHEST.min((asked as u32 & HIGHEST) + NORMAL));
        }
    }
    if exports {
        code.blocks.iter_mut().for_each(step_aside_after_exports);
    }
    if exports || (options.is_entry && code.blocks.iter().flatten().any(|line| line.role == Role::Call)) {
        code.blocks[0].insert(0, Line::covering(Hazard::ExportPriority, op::S_SETPRIO, &[imm(NORMAL)], None));
    }
}

fn step_aside_after_exports(lines: &mut Vec<Line>) {
    let mut old = std::mem::take(lines).into_iter().peekable();
    while let Some(line) = old.next() {
        let ends_run = is_export(&line) && !old.peek().is_some_and(is_export);
        let cure = |op, operands: &[_]| Line::covering(Hazard::ExportPriority, op, operands, line.origin);
        let (yielding, pause) = (cure(op::S_SETPRIO, &[imm(0)]), cure(op::S_NOP, &[imm(0)]));
        let (wait, resume) =
            (cure(op::S_WAITCNT_EXPCNT, &[Reg::NULL.into(), imm(0)]), cure(op::S_SETPRIO, &[imm(NORMAL)]));
        lines.push(line);
        match old.peek().map(|next| next.inst.op) {
            _ if !ends_run => {}
            Some(op::S_ENDPGM) => lines.extend([yielding, pause.clone(), pause]),
            _ => lines.extend([yielding, wait, pause.clone(), pause, resume]),
        }
    }
}
