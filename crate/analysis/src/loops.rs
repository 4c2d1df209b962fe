//! A function's loops, each with what one turn holds and takes.

use serde::Serialize;

use crate::cycles::{self, Turn};
use crate::frame::Transfer;
use crate::graph::loop_nest;
use crate::listing::{Function, Listing};
use crate::mix::Mix;

/// Its figures count each instruction once: both sides of a branch, and one turn of each loop inside it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Loop {
    /// The label of its header, and the line of the header's first instruction.
    pub label: String,
    pub line: u32,
    /// The first and last line of each stretch of the listing that belongs to it.
    pub lines: Vec<[u32; 2]>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// An index into the same list, in which a loop comes before those inside it.
    pub parent: Option<usize>,
    pub is_innermost: bool,
    pub instructions: u32,
    pub mix: Mix,
    /// Instructions that spill or reload a register.
    pub spills: u32,
    pub reloads: u32,
    /// It calls a function, whose time is not counted.
    pub has_call: bool,
    pub turn: Turn,
}

impl Listing<'_> {
    /// The label just before a block, if it has one.
    pub fn label_of(&self, function: &Function, block: usize) -> Option<&str> {
        let first = function.flow.blocks[block].instructions.start;
        let after = first.checked_sub(1).map_or(function.lines[0] - 1, |before| function.instructions[before].line);
        let lines = self.lines.get(after as usize..function.instructions[first].line as usize)?;
        let mut labels = lines.iter().filter_map(|line| Some(line.split(';').next()?.split_once(':')?.0.trim()));
        let is_name = |label: &&str| !label.contains([' ', '\t']) && !label.starts_with(".Ltmp");
        labels.rfind(is_name)
    }

    pub fn loops(&self, function: &Function) -> Vec<Loop> {
        let (nest, transfers) = (loop_nest(&function.flow.edges()), function.transfers());
        let (blocks, code) = (&function.flow.blocks, &function.instructions);
        let mut loops: Vec<Loop> = Vec::new();
        for found in nest {
            let (before, after) = found.nodes.split_at(found.nodes.partition_point(|&block| block < found.header));
            let body: Vec<usize> =
                after.iter().chain(before).flat_map(|&block| blocks[block].instructions.clone()).collect();
            let mut mix = Mix::default();
            body.iter().for_each(|&at| mix.count(code[at].inst.op.name()));
            let count = |transfer| body.iter().filter(|&&at| transfers[at] == Some(transfer)).count() as u32;
            let lines = |run: &[usize]| {
                [blocks[run[0]].instructions.start, blocks[run[run.len() - 1]].instructions.end - 1]
                    .map(|at| code[at].line)
            };
            found.parent.inspect(|&parent| loops[parent].is_innermost = false);
            loops.push(Loop {
                label: self.label_of(function, found.header).unwrap_or_default().into(),
                line: code[body[0]].line,
                lines: found.nodes.chunk_by(|a, b| a + 1 == *b).map(lines).collect(),
                depth: found.depth,
                parent: found.parent,
                is_innermost: true,
                instructions: body.len() as u32,
                mix,
                spills: count(Transfer::Spill),
                reloads: count(Transfer::Reload),
                has_call: body.iter().any(|&at| code[at].is_call()),
                turn: cycles::turn(&body.iter().map(|&at| &code[at]).collect::<Vec<_>>(), &function.counts.target),
            });
        }
        loops
    }
}
