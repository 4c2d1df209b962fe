//! Waits, no-ops and hints on their way into the code. There can be as many as there are lines, so they are small.

use gfxc_ir::Value;
use gfxc_isa::{Form, Op, Operand, op};
use smallvec::SmallVec;

use super::{Cover, Line};
use crate::mir::Reason;

#[derive(Clone)]
pub struct Filler {
    op: Op,
    pub operands: SmallVec<[Operand; 1]>,
    reason: Reason,
    origin: Option<Value>,
    cover: Option<Box<Cover>>,
}

impl Filler {
    pub fn new(op: Op, operands: &[Operand], reason: Reason, origin: Option<Value>) -> Filler {
        let operands = match *operands {
            [only] => SmallVec::from_buf([only]),
            _ => SmallVec::from_slice(operands),
        };
        Filler { op, operands, reason, origin, cover: None }
    }

    pub fn covering(cover: Cover, op: Op, operands: &[Operand], origin: Option<Value>) -> Filler {
        Filler { cover: Some(Box::new(cover)), ..Filler::new(op, operands, Reason::Hazard, origin) }
    }

    pub fn line(&self) -> Line {
        let mut line =
            Line { cover: self.cover.clone(), ..Line::new(self.op, &self.operands, self.reason, self.origin) };
        if self.op == op::V_NOP {
            line.inst.form = Form::E32;
        }
        line
    }
}

/// Puts each filler before the line whose index it gives. They must be in that order.
///
/// The lines move within their own memory, since fresh memory costs more than moving them does.
pub fn insert(lines: &mut Vec<Line>, fillers: &[(usize, Filler)]) {
    if fillers.is_empty() {
        return;
    }
    let mut unmoved = lines.len();
    lines.reserve_exact(fillers.len());
    lines.resize_with(unmoved + fillers.len(), || Line::new(op::S_NOP, &[], Reason::Hazard, None));
    for (earlier, (at, filler)) in fillers.iter().enumerate().rev() {
        (*at..unmoved).rev().for_each(|from| lines.swap(from, from + earlier + 1));
        lines[at + earlier] = filler.line();
        unmoved = *at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fillers_go_before_their_lines() {
        let numbered = |number: u64| Filler::new(op::S_NOP, &[Operand::Imm(number)], Reason::Hint, None);
        let mut lines: Vec<Line> = (0..7).map(|number| numbered(number).line()).collect();
        let fillers = [(0, 10), (4, 11), (4, 12), (5, 13), (7, 14)].map(|(at, number)| (at, numbered(number)));
        insert(&mut lines, &fillers);
        let numbers: Vec<u64> = lines.iter().filter_map(|line| line.inst.operands[0].imm()).collect();
        assert_eq!(numbers, [10, 0, 1, 2, 3, 11, 12, 4, 13, 5, 6, 14]);
    }
}
