//! Runs a function's IR and its machine code on the same inputs, and compares all that they leave behind.

mod compare;
mod inputs;

use std::fmt;

use gfxc_ir::{FuncId, Module};
use rustc_hash::FxHashSet;

use crate::Stop;
use crate::interpreter::invent::{Inventor, Style, compared_constants};
use crate::interpreter::{Interpreter, Outcome, Subject};
use crate::launch::Launch;
use crate::machine::dispatch::entry::{Entry, Source};
use crate::machine::dispatch::simulate;
use crate::machine::step::Code;
use crate::program::Program;

pub enum Verdict {
    Agree,
    /// What differs, and the inputs that show it.
    Differ(String, Box<Launch>),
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
}

/// The functions that [`check`] can be asked about: those that other code can call or launch.
pub fn checkable(module: &Module) -> impl Iterator<Item = FuncId> {
    let is_visible = |function: &gfxc_ir::Function| !function.global.linkage.is_local() || function.conv.is_entry();
    module
        .functions
        .iter()
        .filter(move |(_, function)| function.body.is_some() && is_visible(function))
        .map(|(id, _)| id)
}

/// Checks one function on invented inputs.
pub fn check(module: &Module, program: &Program, function: FuncId, effort: Effort) -> Verdict {
    let mut checker = match Checker::new(module, program, function) {
        Ok(checker) => checker,
        Err(stop) => return verdict_on(stop, Launch::new(&module.functions[function].global.name, [1; 3], [1; 3])),
    };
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
pub fn check_launch(module: &Module, program: &Program, function: FuncId, launch: &Launch) -> Verdict {
    let mut checker = match Checker::new(module, program, function) {
        Ok(checker) => checker,
        Err(stop) => return verdict_on(stop, launch.clone()),
    };
    let mut inventor = checker.inventor(0, Style::Small, Vec::new());
    match checker.interpret(launch, &mut inventor, crate::run::MOST_STEPS / 10) {
        (Ok(outcome), used) => checker.judge(launch.clone(), &outcome, used),
        (Err(stop), _) => Verdict::Skipped(stop.to_string()),
    }
}

fn verdict_on(stop: Stop, launch: Launch) -> Verdict {
    match stop {
        Stop::Fault(what) => Verdict::Differ(what, Box::new(launch)),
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
        Ok(Self { subject, code: Code::new(program, entry.target), entry })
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
        let run = simulate(&mut self.code, &self.entry, &launch, BASE_MACHINE_STEPS + steps * MACHINE_STEPS_PER_STEP);
        match run.and_then(|mut run| compare::compare(&self.subject, &launch, outcome, &mut run).map_err(Stop::Fault)) {
            Ok(0) => Verdict::Skipped("it leaves no defined result to compare".into()),
            Ok(_) => Verdict::Agree,
            Err(stop) => verdict_on(stop, launch),
        }
    }
}
