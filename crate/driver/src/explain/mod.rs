//! Answers about one function: what `Request::explain` adds to a report.
//!
//! Lines count from 1. Sentences are for people: their wording may change in any release.

pub(crate) mod opcodes;
mod pipeline;
mod registers;

pub use gfxc_analysis::occupancy::{Limit, Occupancy, Resource};
use gfxc_codegen::{CompiledFunction, Output};
pub use pipeline::{Block, Pass};
pub use registers::{LiveValue, Pressure, RegisterFile, Resident, Spill, SpillHome};
use serde::Serialize;

use crate::Request;
use crate::diagnostic::LineIndex;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// An index into the report's functions.
    pub function: usize,
    /// One for each of the function's instructions.
    pub notes: Vec<Note>,
    /// Only entry points have one.
    pub occupancy: Option<Occupancy>,
    /// VGPRs, then AGPRs if any are used, then SGPRs.
    pub pressure: Vec<Pressure>,
    pub spills: Vec<Spill>,
    /// The parameters, values and two-way branches that are left after optimisation.
    pub uniformity: Vec<Uniformity>,
    /// Only if the request asks for them.
    pub passes: Vec<Pass>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Note {
    pub line: u32,
    /// What the opcode does. Its sources are called a, b and c.
    pub description: String,
    /// Why it is there. It is empty for an instruction that simply does what the IR asks.
    pub why: String,
    /// The lines that a wait waits for, that start a hazard, that store what is reloaded, or that reload what is stored.
    pub causes: Vec<u32>,
    /// Only if the IR has debug information.
    pub source: Option<SourceLine>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    /// 0 if it is unknown.
    pub column: u32,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Uniformity {
    /// With its `%`. It is empty for a branch, and for a value that the compiler made.
    pub name: String,
    pub ir_line: Option<u32>,
    pub is_branch: bool,
    pub is_divergent: bool,
    pub why: &'static str,
    /// What makes it divergent, as an index into the same list. The chain ends where divergence starts.
    pub cause: Option<usize>,
}

pub(crate) fn describe(request: &Request, output: &Output, ir: &LineIndex) -> Option<Explanation> {
    let index = output.abi.functions.iter().position(|function| function.name == request.explain)?;
    let compiled = &output.functions[index];
    let found = compiled.explanation.as_ref()?;
    let uniformity = |value: &gfxc_codegen::Uniformity| Uniformity {
        name: value.value.name.clone(),
        ir_line: ir.line_of(value.value.span),
        is_branch: value.is_branch,
        is_divergent: value.is_divergent,
        why: value.why,
        cause: value.cause,
    };
    Some(Explanation {
        function: index,
        notes: notes(compiled, &found.notes),
        occupancy: gfxc_analysis::occupancy::describe(&output.abi.functions[index], &request.assumptions()),
        pressure: registers::pressure(compiled, found, ir),
        spills: found.spills.iter().map(|spill| registers::spill(compiled, spill, ir)).collect(),
        uniformity: found.values.iter().map(uniformity).collect(),
        passes: pipeline::passes(&compiled.dumps),
    })
}

/// A function can have no instructions at all.
fn line_of(compiled: &CompiledFunction, instruction: usize) -> u32 {
    compiled.instructions.get(instruction).map_or(compiled.lines.start, |info| info.line) + 1
}

fn notes(compiled: &CompiledFunction, found: &[gfxc_codegen::Note]) -> Vec<Note> {
    let mut descriptions = opcodes::Descriptions::default();
    let note = |(index, note): (usize, &gfxc_codegen::Note)| Note {
        line: line_of(compiled, index),
        description: match note.opcodes {
            [Some(first), second] => descriptions.of(first, second),
            _ => "Inline assembly.".into(),
        },
        why: note.why.clone(),
        causes: note.causes.iter().map(|&cause| line_of(compiled, cause)).collect(),
        source: note.source.clone().map(|(file, line, column)| SourceLine { file, line, column }),
    };
    found.iter().enumerate().map(note).collect()
}
