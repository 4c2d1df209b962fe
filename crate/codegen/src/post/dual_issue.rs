//! Pairs independent vector instructions into VOPD, on gfx11 and later in wave32.

use gfxc_isa::{Features, Form, Reg, Target, Traits, vopd};
use smallvec::SmallVec;

use super::{Code, Line, Role};

/// How far ahead a partner is looked for.
const WINDOW: usize = 12;

pub fn pair(code: &mut Code, target: &Target) {
    if !target.has(Features::VOPD) || !target.is_wave32() {
        return;
    }
    for lines in &mut code.blocks {
        let mut is_taken = vec![false; lines.len()];
        for index in 0..lines.len() {
            if !is_taken[index]
                && is_candidate(&lines[index])
                && let Some((partner, both)) = find_partner(&lines[index..], &is_taken[index..], target)
            {
                lines[index].inst = both;
                lines[index].second_origin = lines[index + partner].origin.into();
                is_taken[index + partner] = true;
            }
        }
        let mut is_taken = is_taken.into_iter();
        lines.retain(|_| is_taken.next() == Some(false));
    }
}

fn is_candidate(line: &Line) -> bool {
    line.inst.form == Form::E32 && vopd::can_be_y(line.inst.op)
}

/// A later instruction that can move up beside the first, and the two together.
fn find_partner(lines: &[Line], is_taken: &[bool], target: &Target) -> Option<(usize, gfxc_isa::Inst)> {
    let mut written: SmallVec<[Reg; 16]> = lines[0].writes().collect();
    let mut read: SmallVec<[Reg; 32]> = SmallVec::new();
    let touches = |set: &[Reg], register: Reg| set.iter().any(|other| other.overlaps(register));
    for (distance, line) in lines.iter().enumerate().skip(1).filter(|&(at, _)| !is_taken[at]).take(WINDOW) {
        let reads = line.reads();
        let is_independent = || {
            !reads.iter().any(|&source| touches(&written, source))
                && !line.writes().any(|result| touches(&written, result) || touches(&read, result))
        };
        if is_candidate(line)
            && is_independent()
            && let Some(both) = vopd::pair(&lines[0].inst, &line.inst, target)
        {
            return Some((distance, both));
        }
        // Modes, exec and explicit waits apply to whatever follows them.
        let is_barrier = line.role != Role::Plain
            || (line.inst.op.format().is_salu()
                && line.writes().next().is_none()
                && !line.inst.op.is(Traits::WRITES_SCC));
        if is_barrier || line.writes().any(|result| result.overlaps(Reg::EXEC)) {
            return None;
        }
        line.writes().for_each(|result| written.push(result));
        reads.iter().for_each(|&source| read.push(source));
    }
    None
}
