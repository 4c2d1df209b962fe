//! Each function's figures in one flat row: what `gfxc stats` prints, and what comparisons set side by side.

use serde::Serialize;

use crate::compile::{self, Effort};
use crate::explain::occupancy;
use crate::report::{self, FunctionKind};
use crate::{Diagnostic, Report, Request, Severity};

/// After an error it has no functions.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stats {
    /// Empty if the target could not be found.
    pub processor: &'static str,
    pub diagnostics: Vec<Diagnostic>,
    pub functions: Vec<Figures>,
}

/// Registers, LDS and scratch include callees. The others are the function's own.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Figures {
    pub name: String,
    pub kind: FunctionKind,
    pub wave_size: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub spilled_vgprs: u32,
    pub spilled_sgprs: u32,
    /// For an entry point, with the request's dynamic LDS.
    pub lds_bytes: u32,
    pub frame_bytes: u32,
    /// The worst-case stack from here, for each lane. The request's recursion depth and indirect callees apply.
    pub scratch_bytes: u32,
    /// If not, `scratchBytes` is only a minimum.
    pub scratch_is_bounded: bool,
    /// Waves per SIMD, with the request's dynamic LDS and group size; 0 if it cannot be launched with those. Only entry
    /// points have one.
    pub occupancy: Option<u32>,
    pub max_occupancy: u32,
    pub code_bytes: u32,
    /// The sum of the mix.
    pub instructions: u32,
    pub mix: Mix,
}

/// Instructions in the listing, however often each runs. A dual-issue pair counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Mix {
    pub vector_alu: u32,
    pub matrix: u32,
    pub scalar_alu: u32,
    /// With scratch, buffers and images.
    pub vector_memory: u32,
    pub scalar_memory: u32,
    pub lds: u32,
    /// With calls and returns.
    pub branches: u32,
    /// With no-ops and hints.
    pub waits: u32,
    /// Exports, barriers, messages and the like.
    pub other: u32,
}

/// How mnemonics start, and the count that they go to.
type Kind = (&'static str, fn(&mut Mix) -> &mut u32);

/// The first row that fits wins.
const KINDS: [Kind; 9] = [
    ("s_wait s_nop v_nop s_delay s_clause", |mix| &mut mix.waits),
    ("v_mfma v_smfmac v_wmma v_swmmac", |mix| &mut mix.matrix),
    ("v_", |mix| &mut mix.vector_alu),
    ("ds_ lds_", |mix| &mut mix.lds),
    ("global_ flat_ scratch_ buffer_ tbuffer_ image_", |mix| &mut mix.vector_memory),
    ("s_load s_store s_buffer s_scratch s_atomic s_dcache s_prefetch s_mem", |mix| &mut mix.scalar_memory),
    ("s_branch s_cbranch s_setpc s_swappc s_call s_endpgm", |mix| &mut mix.branches),
    ("s_barrier s_sendmsg s_sleep s_trap s_setprio s_sethalt", |mix| &mut mix.other),
    ("s_", |mix| &mut mix.scalar_alu),
];

impl Mix {
    fn count(&mut self, mnemonic: &str) {
        match KINDS.iter().find(|(starts, _)| starts.split(' ').any(|start| mnemonic.starts_with(start))) {
            Some((_, count)) => *count(self) += 1,
            None => self.other += 1,
        }
    }
}

/// Compiles, and gives the figures alone.
pub fn stats(request: &Request) -> Stats {
    compile_with_stats(request).1
}

pub(crate) fn compile_with_stats(request: &Request) -> (Report, Stats) {
    let compilation = compile::generate(request, Effort::default());
    let mut problems = Vec::new();
    let mut occupancies = Vec::new();
    for function in compilation.output.iter().flat_map(|output| &output.abi.functions) {
        let problem = occupancy::problem(function, request).filter(|_| function.is_entry());
        let waves = if problem.is_some() { 0 } else { occupancy::launched(function, request).occupancy() };
        occupancies.push(function.is_entry().then_some(waves));
        if problem.is_some() {
            let message = format!("@{} cannot be launched like this", function.name);
            problems.push(Diagnostic::new(Severity::Warning, message, problem));
        }
    }
    let stacks = compilation.output.as_ref().map_or(Vec::new(), |output| report::worst_case_of_each(output, request));
    let report = report::describe_text(request, compilation, true);
    let lines: Vec<&str> = report.assembly.as_deref().unwrap_or_default().lines().collect();
    let mut functions = Vec::new();
    for ((function, occupancy), stack) in report.functions.iter().zip(occupancies).zip(stacks) {
        functions.push(figures(function, &lines, occupancy, stack, request));
    }
    let stats = Stats {
        processor: report.target.as_ref().map_or("", |target| target.processor),
        diagnostics: report.diagnostics.iter().cloned().chain(problems).collect(),
        functions,
    };
    (report, stats)
}

fn figures(
    function: &report::Function,
    lines: &[&str],
    occupancy: Option<u32>,
    (stack_bytes, stack_is_bounded): (u64, bool),
    request: &Request,
) -> Figures {
    let (mut mix, mut instructions) = (Mix::default(), 0);
    for instruction in &function.instructions {
        let word = lines[instruction.line as usize - 1].split_ascii_whitespace().next().unwrap_or_default();
        // Inline assembly may have comments, directives and labels.
        if word.starts_with(|first: char| first.is_ascii_lowercase()) && !word.ends_with(':') {
            mix.count(word);
            instructions += 1;
        }
    }
    let resources = &function.resources;
    let dynamic_lds = if occupancy.is_some() { request.dynamic_lds_bytes } else { 0 };
    Figures {
        name: function.name.clone(),
        kind: function.kind,
        wave_size: resources.wave_size.into(),
        vgprs: resources.vgprs,
        agprs: resources.agprs,
        sgprs: resources.sgprs,
        spilled_vgprs: resources.spilled_vgprs,
        spilled_sgprs: resources.spilled_sgprs,
        lds_bytes: resources.lds_bytes.saturating_add(dynamic_lds),
        frame_bytes: function.frame.size,
        scratch_bytes: stack_bytes.try_into().unwrap_or(u32::MAX),
        scratch_is_bounded: stack_is_bounded,
        occupancy,
        max_occupancy: resources.max_occupancy,
        code_bytes: resources.code_bytes,
        instructions,
        mix,
    }
}
