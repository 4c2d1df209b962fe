//! Each function's figures in one flat row: what `gfxc stats` prints, and what comparisons set side by side.

pub use gfxc_analysis::Mix;
pub use gfxc_analysis::cycles::{Activity, Share, Span, Stall, Turn};
pub use gfxc_analysis::loops::Loop;
use gfxc_analysis::stack::{self, Caller};
use gfxc_analysis::{Listing, occupancy};
use serde::Serialize;

use crate::compile::{self, Effort};
use crate::report::{self, FunctionKind};
use crate::{Diagnostic, InputKind, Report, Request, Severity, inspect};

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
    /// Each comes before those inside it. A comparison leaves them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub loops: Option<Vec<Loop>>,
}

/// Compiles, or reads assembly, and gives the figures alone.
pub fn stats(request: &Request) -> Stats {
    if InputKind::of(&request.source) == InputKind::Assembly {
        return inspect::stats(request);
    }
    let compilation = compile::generate(request, Effort::default());
    let assembled = compilation.output.as_ref().map(compile::assemble_output);
    let (report, mut stats) = describe(request, compilation);
    match (assembled, &report.assembly) {
        (Some(Ok(assembly)), Some(text)) if assembly.expanded.is_none() => {
            let mut sizes = stats.functions.iter().map(|row| row.wave_size as u8);
            let common = sizes.next().filter(|&first| sizes.all(|size| size == first));
            stats.add_loops(&Listing::new(text, &assembly, common));
        }
        (_, Some(_)) => {
            let message = "loops are left out, as the listing has inline assembly that is no plain instructions";
            stats.diagnostics.push(Diagnostic::new(Severity::Warning, message, None));
        }
        _ => {}
    }
    stats
}

/// For IR only. The page's compiler is built without the assembler, which loops need.
#[doc(hidden)]
pub fn stats_without_loops(request: &Request) -> Stats {
    compile_with_stats(request).1
}

pub(crate) fn compile_with_stats(request: &Request) -> (Report, Stats) {
    describe(request, compile::generate(request, Effort::default()))
}

fn describe(request: &Request, compilation: compile::Compilation) -> (Report, Stats) {
    let (report, output) = report::describe_and_keep(request, compilation, true);
    let stats = of_report(&report, &output.as_ref().map_or(Vec::new(), report::callers), request);
    (report, stats)
}

/// `callers` are the report's functions.
pub(crate) fn of_report(report: &Report, callers: &[Caller], request: &Request) -> Stats {
    let (assumed, mut diagnostics, mut functions) = (request.assumptions(), report.diagnostics.clone(), Vec::new());
    let lines: Vec<&str> = report.assembly.as_deref().unwrap_or_default().lines().collect();
    let stacks = stack::worst_case_of_each(callers, &assumed);
    for ((function, Caller { counts, .. }), stack) in report.functions.iter().zip(callers).zip(stacks) {
        let problem = occupancy::problem(counts, &assumed).filter(|_| counts.is_entry());
        let waves = if problem.is_some() { 0 } else { occupancy::launched(counts, &assumed).occupancy() };
        functions.push(figures(function, &lines, counts.is_entry().then_some(waves), stack, request));
        if problem.is_some() {
            let message = format!("@{} cannot be launched like this", function.name);
            diagnostics.push(Diagnostic::new(Severity::Warning, message, problem));
        }
    }
    Stats { processor: report.target.as_ref().map_or("", |target| target.processor), diagnostics, functions }
}

impl Stats {
    pub(crate) fn add_loops(&mut self, listing: &Listing) {
        let by_name: rustc_hash::FxHashMap<&str, _> =
            listing.functions.iter().map(|own| (&*own.counts.name, own)).collect();
        for row in &mut self.functions {
            row.loops = by_name.get(row.name.trim_start_matches('\u{1}')).map(|function| listing.loops(function));
        }
    }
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
        let mut words = lines[instruction.line as usize - 1].split_ascii_whitespace();
        let word = words.find(|word| !word.ends_with(':')).unwrap_or_default();
        // Inline assembly may have comments, directives and labels.
        if word.starts_with(|first: char| first.is_ascii_lowercase()) {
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
        loops: None,
    }
}
