//! The final lines in one list, with the ways back from each.

use gfxc_analysis::waits::Paths;
use gfxc_isa::Inst;
use rustc_hash::FxHashMap;

use super::Study;
use crate::mir::Reason;
use crate::post::{Code, Line, Role};

pub struct Listing<'a> {
    pub lines: Vec<&'a Line>,
    /// For each line, and for the end: how many entries of `CompiledFunction::instructions` come before it.
    pub instructions: Vec<usize>,
    /// For each machine instruction: its first line, or the next one's if it left none.
    pub line_of: Vec<usize>,
    /// Where the line with each [`Line::number`] is.
    pub numbered: FxHashMap<u32, usize>,
    /// For each line: the branches to it.
    branches: Vec<Vec<usize>>,
}

fn is_padding(line: &Line) -> bool {
    matches!(line.reason, Reason::Wait | Reason::Hazard | Reason::Hint)
}

impl<'a> Listing<'a> {
    pub fn new(study: &Study, code: &'a Code) -> Listing<'a> {
        let (mut lines, mut starts) = (Vec::new(), Vec::new());
        for block in &code.blocks {
            starts.push(lines.len());
            lines.extend(block);
        }
        let (mut instructions, mut branches) = (vec![0], vec![Vec::new(); lines.len() + 1]);
        let mut line_of = vec![usize::MAX; study.tags.live.numbered.len()];
        let mut last = 0;
        for (at, line) in lines.iter().enumerate() {
            let count = match &line.role {
                Role::Asm(text) => code.text(*text).lines().count(),
                _ => line.is_instruction().into(),
            };
            instructions.push(instructions[at] + count);
            line.branch_target().inspect(|&block| branches[starts[block]].push(at));
            if let Some(number) = study.number_of(line).filter(|_| count > 0 && !is_padding(line)) {
                line_of[number] = line_of[number].min(at);
                last = at;
            }
        }
        for line in line_of.iter_mut().rev() {
            last = if *line == usize::MAX { last } else { *line };
            *line = last;
        }
        let numbered = lines.iter().map(|line| line.number).zip(0..).collect();
        Listing { lines, instructions, line_of, numbered, branches }
    }

    /// The lines of the loop that starts after this one and any other padding, if one does.
    pub fn loop_after(&self, at: usize) -> &[&'a Line] {
        let padding = self.lines[at..].iter().take_while(|line| is_padding(line)).count();
        let latch =
            |header: usize| Some((header, *self.branches[header].iter().max().filter(|&&latch| latch >= header)?));
        (at + 1..=at + padding).find_map(latch).map_or(&[], |(header, latch)| &self.lines[header..=latch])
    }

    /// The line for whose sake a wait or a hazard's cure is there.
    pub fn served(&self, at: usize) -> &'a Line {
        self.lines[at..].iter().find(|line| !is_padding(line)).unwrap_or(&self.lines[at])
    }
}

impl Paths for Listing<'_> {
    fn inst(&self, at: usize) -> Option<&Inst> {
        Some(self.lines[at]).filter(|line| line.is_instruction()).map(|line| &line.inst)
    }

    fn predecessors(&self, at: usize) -> impl Iterator<Item = usize> {
        let above = at.checked_sub(1).filter(|&above| !self.lines[above].ends_flow());
        self.branches[at].iter().copied().chain(above)
    }
}
