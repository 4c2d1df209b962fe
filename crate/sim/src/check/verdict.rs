//! What a check concludes, and who is to blame for a finding.

use std::fmt;

use gfxc_ir::{Callee, Module};

use super::Coverage;
use crate::Stop;
use crate::launch::Launch;
use crate::lint::{Finding, Site};

pub enum Verdict {
    Agree,
    /// What differs, and the inputs that show it, unless only `lint` does.
    Differ(String, Option<Box<Launch>>),
    Skipped(String),
}

/// All that is known of one function's machine code.
pub struct Checked {
    pub verdict: Verdict,
    pub coverage: Coverage,
    /// What `lint` and the runs found. An erratum alone does not change the verdict.
    pub findings: Vec<Finding>,
    /// Of the inputs on which the code agreed, the one that reached the most of it.
    pub best_input: Option<Launch>,
    /// The IR's inline assembly. Its author, and no compiler, must keep the rules for it.
    assembly: String,
}

impl Verdict {
    pub(super) fn on(stop: Stop, launch: Option<Launch>) -> Self {
        match stop {
            Stop::Fault(what) => Self::Differ(what, launch.map(Box::new)),
            Stop::NotModelled(why) => Self::Skipped(why),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Agree => out.write_str("agree"),
            Self::Differ(what, _) => write!(out, "differ: {what}"),
            Self::Skipped(why) => write!(out, "skipped: {why}"),
        }
    }
}

impl Checked {
    pub(super) fn new(module: &Module, verdict: Verdict, coverage: Coverage, findings: Vec<Finding>) -> Self {
        let assembly = if findings.is_empty() { String::new() } else { inline_assembly(module) };
        let mut checked = Self { verdict, coverage, findings, best_input: None, assembly };
        let in_assembly =
            checked.findings.iter().find(|finding| !finding.rule.is_erratum && checked.is_the_authors(finding));
        if let (Some(finding), Verdict::Differ(..)) = (in_assembly, &checked.verdict) {
            checked.verdict = Verdict::Skipped(format!("its inline assembly breaks a rule: {finding}"));
        }
        checked.blame(|finding| !finding.rule.is_erratum);
        checked
    }

    /// For the code of a compiler that claims to know every erratum.
    pub fn blame_errata(&mut self) {
        self.blame(|_| true);
    }

    fn blame(&mut self, is_to_blame: impl Fn(&Finding) -> bool) {
        let finding = self.findings.iter().find(|finding| is_to_blame(finding) && !self.is_the_authors(finding));
        if let Some(finding) = finding.filter(|_| !matches!(self.verdict, Verdict::Differ(..))) {
            self.verdict = Verdict::Differ(finding.to_string(), None);
        }
    }

    fn is_the_authors(&self, finding: &Finding) -> bool {
        let is_in_assembly = |site: &Site| {
            let mnemonic = site.instruction.split(' ').next().unwrap_or_default();
            // A matrix instruction has several spellings.
            let stem = if mnemonic.starts_with("v_mfma") { "v_mfma" } else { mnemonic };
            self.assembly.contains(stem.trim_end_matches("_e32").trim_end_matches("_e64").trim_end_matches("_b32"))
        };
        finding.first.iter().chain([&finding.at]).any(is_in_assembly)
    }
}

fn inline_assembly(module: &Module) -> String {
    let calls = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.calls.values());
    calls.filter_map(|call| if let Callee::Asm(asm) = &call.callee { Some(asm.text.as_str()) } else { None }).collect()
}
