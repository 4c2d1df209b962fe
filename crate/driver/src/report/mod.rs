//! Everything that a compilation found, as plain data: what `--report` prints and the page draws.
//!
//! Lines count from 1. Sizes are in bytes, and those of stacks are per lane unless they say otherwise.

mod frame;
pub(crate) mod function;
pub(crate) mod metadata;
mod target;

pub use frame::{Cause, Frame, KeptReason, Sharer, Slot};
pub use function::{Encoding, Function, FunctionKind, Instruction, Reason, Resources};
pub use gfxc_analysis::frame::SlotKind;
use gfxc_analysis::stack::{self, Caller};
pub use gfxc_analysis::stack::{MAX_RECURSION_DEPTH, Stack, Step, Unbounded, UnboundedReason};
use gfxc_codegen::Output;
pub use metadata::{Argument, Field, Metadata, MetadataFormat, Node, Register};
use serde::Serialize;
pub use target::{Os, Source, Target};

use crate::compile::Compilation;
use crate::diagnostic::LineIndex;
use crate::explain::{self, Explanation};
use crate::{Diagnostic, InputKind, Request, Severity, VERSION, link};

/// After an error it has only a version, diagnostics, and the target if that was found.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of gfxc.
    pub version: &'static str,
    /// What the request's source is.
    pub input: InputKind,
    pub target: Option<Target>,
    pub diagnostics: Vec<Diagnostic>,
    pub assembly: Option<String>,
    /// A hash of the assembly. Links carry it, to tell when another version gives other code.
    pub output_hash: Option<u32>,
    /// In the order of the assembly.
    pub functions: Vec<Function>,
    /// One for each entry point. In a module without any, one for each function that only its own cycle calls.
    pub stacks: Vec<Stack>,
    pub metadata: Option<Metadata>,
    /// Only if the request names a function to explain.
    pub explanation: Option<Explanation>,
    /// The ELF file, if the request asks for one.
    #[serde(skip)]
    pub code_object: Option<Vec<u8>>,
}

pub(crate) fn describe(request: &Request, compilation: Compilation) -> Report {
    let assembled = compilation.output.as_ref().filter(|_| request.encodings).map(crate::compile::assemble_output);
    let mut report = describe_text(request, compilation, true);
    match assembled {
        Some(Ok(assembly)) => function::add_encodings(&assembly, &mut report.functions),
        Some(Err(error)) => {
            let message = format!("there are no encodings, because the assembler stopped: {}", error.message);
            report.diagnostics.push(Diagnostic::new(Severity::Warning, message, None));
        }
        None => {}
    }
    report
}

/// All but the encodings, which need the assembler. The metadata includes each function's arguments and registers.
pub(crate) fn describe_text(request: &Request, compilation: Compilation, with_metadata: bool) -> Report {
    describe_and_keep(request, compilation, with_metadata).0
}

/// Also gives back what the compiler made, without its text.
pub(crate) fn describe_and_keep(
    request: &Request,
    compilation: Compilation,
    with_metadata: bool,
) -> (Report, Option<Output>) {
    let mut report = Report {
        version: VERSION,
        input: InputKind::of(&request.source),
        target: compilation.target.as_ref().map(|choice| target::describe(request, choice)),
        diagnostics: compilation.diagnostics,
        ..Report::default()
    };
    let Some(mut output) = compilation.output.filter(|_| !report.diagnostics.iter().any(Diagnostic::is_error)) else {
        return (report, None);
    };
    if let Some(target) = &mut report.target {
        target.follow_functions(&output.abi.functions);
    }
    let tree = with_metadata.then(|| gfxc_object::abi::metadata(&output.abi));
    let ir = LineIndex::new(&request.source);
    report.functions = function::describe_all(&output, tree.as_ref(), &ir);
    if !request.explain.is_empty() {
        report.explanation = explain::describe(request, &output, &ir);
        if report.explanation.is_none() {
            let message = format!("there is no compiled function @{} to explain", request.explain);
            let help = "give the name, without its `@`, of a function that the assembly has";
            report.diagnostics.push(Diagnostic::new(Severity::Warning, message, Some(help.into())));
        }
    }
    let (callers, assumed) = (callers(&output), request.assumptions());
    report.stacks = stack::worst_cases(&callers, &assumed);
    let warnings = stack::check_assumptions(&callers, &assumed).into_iter();
    report.diagnostics.extend(warnings.map(|message| Diagnostic::new(Severity::Warning, message, None)));
    report.metadata = tree.map(|tree| metadata::describe(&output.abi, &tree));
    report.output_hash = Some(link::hash(&[&output.assembly]));
    report.assembly = Some(std::mem::take(&mut output.assembly));
    report.code_object = compilation.object;
    (report, Some(output))
}

pub(crate) fn callers(output: &Output) -> Vec<Caller<'_>> {
    let mut callers = Vec::new();
    for (compiled, counts) in output.functions.iter().zip(&output.abi.functions) {
        let outgoing = compiled.slots.iter().filter(|slot| slot.kind == gfxc_codegen::SlotKind::OutgoingArguments);
        callers.push(Caller {
            counts,
            callees: &compiled.callees,
            external_callees: &compiled.external_callees,
            calls_indirectly: compiled.calls_indirectly,
            outgoing_bytes: outgoing.map(|slot| slot.size).max().unwrap_or(0),
        });
    }
    callers
}
