//! Runs a function's IR and its machine code on the same inputs, and compares all that they leave behind.

mod compare;
mod coverage;
mod inputs;

use std::fmt;

use gfxc_ir::{Callee, FuncId, Module};
use rustc_hash::FxHashSet;

use crate::Stop;
use crate::interpreter::invent::{Inventor, Style, compared_constants};
use crate::interpreter::{Interpreter, Outcome, Subject};
use crate::launch::Launch;
use crate::lint::{self, Finding, Site};
use crate::machine::Log;
use crate::machine::dispatch::entry::{Entry, Source};
use crate::machine::dispatch::{Conditions, simulate};
use crate::machine::step::Code;
use crate::program::Program;
use crate::rules::{self, Breach};
pub use coverage::Coverage;
use coverage::Extent;

/// All that is known of one function's machine code.
pub struct Checked {
    pub verdict: Verdict,
    pub coverage: Coverage,
    /// What `lint` and the runs found. An erratum alone does not change the verdict.
    pub findings: Vec<Finding>,
    /// The IR's inline assembly. Its author, and no compiler, must keep the rules for it.
    assembly: String,
}

impl Checked {
    /// For the code of a compiler that claims to know every erratum.
    pub fn blame_errata(&mut self) {
        self.blame(|_| true);
    }

    fn blame(&mut self, is_to_blame: impl Fn(&Finding) -> bool) {
        let is_the_authors = |site: &Site| {
            let mnemonic = site.instruction.split(' ').next().unwrap_or_default();
            // A matrix instruction has several spellings.
            let stem = if mnemonic.starts_with("v_mfma") {
                "v_mfma"
            } else {
                mnemonic.trim_end_matches("_e32").trim_end_matches("_e64")
            };
            self.assembly.contains(stem)
        };
        let is_the_compilers = |finding: &&Finding| !finding.first.iter().chain([&finding.at]).any(is_the_authors);
        let finding = self.findings.iter().filter(is_the_compilers).find(|finding| is_to_blame(finding));
        if let Some(finding) = finding.filter(|_| !matches!(self.verdict, Verdict::Differ(..))) {
            self.verdict = Verdict::Differ(finding.to_string(), None);
        }
    }
}

pub enum Verdict {
    Agree,
    /// What differs, and the inputs that show it, unless only `lint` does.
    Differ(String, Option<Box<Launch>>),
    Skipped(String),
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

/// How hard [`check`] tries.
#[derive(Clone, Copy)]
pub struct Effort {
    pub seed: u64,
    /// It stops after this many useful runs, once runs no longer take new branches.
    pub useful_runs: usize,
    pub most_runs: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self { seed: 0, useful_runs: 9, most_runs: 24 }
    }
}

/// The interpreter's steps for all runs of one function: this many, and some for each instruction of the module.
const BASE_STEPS: u64 = 40_000;
const STEPS_PER_INSTRUCTION: u64 = 40;
/// One IR instruction can expand to a loop, and a waterfall can run it once for each lane.
const MACHINE_STEPS_PER_STEP: u64 = 200;
const BASE_MACHINE_STEPS: u64 = 400_000;

const STYLES: [Style; 7] =
    [Style::Small, Style::Mixed, Style::Wild, Style::Round, Style::Wild, Style::Wild, Style::Tiny];

struct Checker<'a> {
    subject: Subject<'a>,
    entry: Entry<'a>,
    code: Code<'a>,
    extent: Extent,
    /// The errata that runs have met.
    errata: Vec<Breach>,
}

/// The functions that [`check`] can be asked about: those that other code can call or launch.
pub fn checkable(module: &Module) -> impl Iterator<Item = FuncId> {
    module.functions.iter().filter(|(_, function)| function.body.is_some() && is_visible(function)).map(|(id, _)| id)
}

fn is_visible(function: &gfxc_ir::Function) -> bool {
    !function.global.linkage.is_local() || function.conv.is_entry()
}

/// Checks one function on invented inputs.
pub fn check(module: &Module, program: &Program, function: FuncId, effort: Effort) -> Checked {
    with_checker(module, program, function, |checker| seek(checker, effort))
}

fn seek(checker: &mut Checker, effort: Effort) -> Verdict {
    let (module, function) = (checker.subject.module, checker.subject.function);
    let instructions: usize =
        module.functions.values().flat_map(|function| &function.body).map(|body| body.values.len()).sum();
    let mut steps = BASE_STEPS + STEPS_PER_INSTRUCTION * instructions as u64;
    let (shapes, constants) = (inputs::Shapes::of(&checker.subject), compared_constants(module, function));
    let (mut edges, mut useful, mut last_new_edge, mut reason) = (FxHashSet::default(), 0, 0, None);
    for run in 0..effort.most_runs {
        let style = STYLES[(run + effort.seed as usize) % STYLES.len()];
        let mut inventor = checker.inventor(effort.seed << 8 | run as u64, style, constants.clone());
        let launch = shapes.invent(&checker.subject, &checker.entry, &mut inventor, run);
        let (outcome, used) = checker.interpret(&launch, &mut inventor, steps / 3);
        steps -= used;
        let verdict = outcome.map_or_else(
            |stop| Verdict::Skipped(stop.to_string()),
            |outcome| {
                let known = edges.len();
                edges.extend(outcome.edges.iter().copied());
                last_new_edge = if edges.len() > known { run } else { last_new_edge };
                checker.judge(launch, &outcome, used)
            },
        );
        match verdict {
            Verdict::Agree => useful += 1,
            Verdict::Differ(..) => return verdict,
            Verdict::Skipped(why) => reason = reason.or(Some(why)),
        }
        if useful >= effort.useful_runs && run >= last_new_edge + effort.useful_runs / 2 {
            break;
        }
    }
    if useful > 0 { Verdict::Agree } else { Verdict::Skipped(reason.unwrap_or_default()) }
}

/// Checks one function on the given inputs.
pub fn check_launch(module: &Module, program: &Program, function: FuncId, launch: &Launch) -> Checked {
    with_checker(module, program, function, |checker| {
        let mut inventor = checker.inventor(0, Style::Small, Vec::new());
        match checker.interpret(launch, &mut inventor, crate::run::MOST_STEPS / 10) {
            (Ok(outcome), used) => checker.judge(launch.clone(), &outcome, used),
            (Err(stop), _) => Verdict::Skipped(stop.to_string()),
        }
    })
}

fn with_checker(
    module: &Module,
    program: &Program,
    function: FuncId,
    run: impl FnOnce(&mut Checker) -> Verdict,
) -> Checked {
    let mut checker = match Checker::new(module, program, function) {
        Ok(checker) => checker,
        Err(stop) => {
            return Checked {
                verdict: verdict_on(stop, None),
                coverage: Coverage::default(),
                findings: Vec::new(),
                assembly: String::new(),
            };
        }
    };
    let verdict = match run(&mut checker) {
        Verdict::Differ(what, _) if checker.entry.is_guessed => Verdict::Skipped(format!(
            "the listing lacks the directives that say how to start it, and started as its IR suggests, it differs: {what}"
        )),
        verdict => verdict,
    };
    let (coverage, findings) = (checker.extent.coverage(), checker.findings());
    let assembly = if findings.is_empty() { String::new() } else { inline_assembly(module) };
    let mut checked = Checked { verdict, coverage, findings, assembly };
    checked.blame(|finding| !finding.rule.is_erratum);
    checked
}

fn inline_assembly(module: &Module) -> String {
    let calls = module.functions.values().flat_map(|function| &function.body).flat_map(|body| body.calls.values());
    calls.filter_map(|call| if let Callee::Asm(asm) = &call.callee { Some(asm.text.as_str()) } else { None }).collect()
}

fn verdict_on(stop: Stop, launch: Option<Launch>) -> Verdict {
    match stop {
        Stop::Fault(what) => Verdict::Differ(what, launch.map(Box::new)),
        Stop::NotModelled(why) => Verdict::Skipped(why),
    }
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, program: &'a Program, function: FuncId) -> Result<Self, Stop> {
        let source = Source { module, function: &module.functions[function] };
        let entry = Entry::find(program, &source.function.global.name, Some(source))?;
        let most_lds = u64::from(entry.target.max_lds_bytes());
        let free_lds = u64::from(entry.limits.lds).next_multiple_of(256).min(most_lds)..most_lds;
        let subject = Subject {
            module,
            function,
            target: entry.target,
            os: program.os,
            program,
            declared_lds: u64::from(entry.limits.lds).min(most_lds),
            free_lds,
        };
        let mut code = Code::new(program, entry.target);
        let has_own_verdict =
            |name: &str| module.find_function(name).is_some_and(|id| is_visible(&module.functions[id]));
        Ok(Self { subject, extent: Extent::new(&mut code, &entry, has_own_verdict), code, entry, errata: Vec::new() })
    }

    fn findings(&mut self) -> Vec<Finding> {
        let mut breaches = std::mem::take(&mut self.errata);
        for graph in self.extent.graphs.values() {
            let is_callable = graph.start != self.entry.address || !self.entry.conv.is_entry();
            rules::collect(&mut breaches, lint::walk(graph, &self.entry.target, is_callable));
        }
        breaches.into_iter().map(|breach| Finding::new(&mut self.code, breach)).collect()
    }

    fn inventor(&self, seed: u64, style: Style, constants: Vec<u64>) -> Inventor {
        Inventor::new(seed, style, self.subject.target.generation() as u32, constants, self.subject.free_lds.clone())
    }

    /// The outcome, and how many steps it took.
    fn interpret(&self, launch: &Launch, inventor: &mut Inventor, steps: u64) -> (Result<Outcome, Stop>, u64) {
        let mut interpreter = Interpreter::new(&self.subject, launch, inventor, steps);
        let result = interpreter.run();
        (result.map(|()| interpreter.outcome), steps - interpreter.steps_left)
    }

    /// Runs the machine code on the inputs that the interpreter saw.
    fn judge(&mut self, mut launch: Launch, outcome: &Outcome, steps: u64) -> Verdict {
        inputs::record_memory(&self.subject, outcome, &mut launch);
        let (mut log, most_steps) = (Log::default(), BASE_MACHINE_STEPS + steps * MACHINE_STEPS_PER_STEP);
        let conditions = Conditions { most_steps, models_caches: !outcome.is_loosely_ordered, watcher: None };
        let run = simulate(&mut self.code, &self.entry, &launch, conditions, &mut log);
        let (errata, suspects): (Vec<_>, Vec<_>) = log.breaches.into_iter().partition(|breach| breach.rule.is_erratum);
        rules::collect(&mut self.errata, errata);
        match run.and_then(|mut run| compare::compare(&self.subject, &launch, outcome, &mut run).map_err(Stop::Fault)) {
            Ok(0) => Verdict::Skipped("it leaves no defined result to compare".into()),
            Ok(_) => {
                self.extent.add(&log.executed);
                Verdict::Agree
            }
            Err(stop) => {
                let suspects: Vec<_> =
                    suspects.into_iter().map(|breach| Finding::new(&mut self.code, breach)).collect();
                verdict_on(stop.with_suspect(&suspects), Some(launch))
            }
        }
    }
}
