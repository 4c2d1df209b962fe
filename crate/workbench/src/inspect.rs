//! The views of any machine code: its report, and one function's graph and loops.

use gfxc_driver::internal::{self, FlowView};
use gfxc_driver::stats::Figures;
use gfxc_driver::{Report, Request};
use serde::{Deserialize, Serialize};

use crate::examine::ExamineJob;
use crate::subject::{Subject, has_ir};
use crate::{Result, first_error};

/// Where the code comes with its IR, the report has no lines of the input, as those would be taken for the IR's.
pub fn inspect(subject: Subject) -> Result<Report> {
    let mut report = internal::inspect(&subject.listing()?);
    if has_ir(&subject.request) {
        report.diagnostics.iter_mut().for_each(internal::place_in_words);
        for function in &mut report.functions {
            function.ir_line = None;
            function.instructions.iter_mut().for_each(|instruction| instruction.ir_line = None);
        }
        for pressure in report.explanation.iter_mut().flat_map(|explanation| &mut explanation.pressure) {
            pressure.values.iter_mut().for_each(|value| value.ir_line = None);
        }
    }
    Ok(report)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FlowJob {
    pub subject: Subject,
    pub function: String,
}

pub fn flow(FlowJob { subject, function }: FlowJob) -> Result<FlowView> {
    let mut request: Request = subject.listing()?;
    request.explain = function;
    internal::flow(&request).map_err(first_error)
}

/// What stands beside the verdicts on another compiler's code.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Measures {
    #[cfg_attr(test, ts(type = "Figures[]"))]
    pub ours: Vec<Figures>,
    #[cfg_attr(test, ts(type = "Figures[]"))]
    pub theirs: Vec<Figures>,
    /// Theirs, as text.
    pub metadata: String,
}

pub fn measure(ExamineJob { ours, theirs, .. }: ExamineJob) -> Result<Measures> {
    let theirs = Subject { request: ours.request.clone(), code: theirs }.listing()?;
    let figures = |listing: &Request| internal::inspect_stats(listing).functions;
    let metadata = internal::inspect(&theirs).metadata.filter(|own| !own.tree.is_empty());
    Ok(Measures {
        // Their code can be measured even where gfxc has none of its own.
        ours: ours.listing().map(|ours| figures(&ours)).unwrap_or_default(),
        theirs: figures(&theirs),
        metadata: metadata.map_or(String::new(), |own| own.text),
    })
}
