//! Runs a function's IR and its machine code on the same inputs, and compares all that they leave behind.

mod blame;
mod calls;
mod compare;
mod coverage;
mod inputs;
mod seek;
mod verdict;

use gfxc_ir::{FuncId, Module};

use crate::Stop;
use crate::interpreter::invent::{Inventor, Style};
use crate::interpreter::{Interpreter, Outcome, Subject};
use crate::launch::Launch;
use crate::lint::{self, Finding};
use crate::machine::Log;
use crate::machine::dispatch::entry::{Entry, Source};
use crate::machine::dispatch::{Conditions, simulate};
use crate::machine::step::Code;
use crate::program::Program;
use crate::rules::{self, Breach};
pub use blame::blame;
use calls::ExpectedCalls;
pub use coverage::Coverage;
use coverage::Extent;
pub use verdict::{Checked, Verdict};

/// How hard [`check`] tries.
#[derive(Clone, Copy)]
pub struct Effort {
    pub seed: u64,
    /// It stops after this many useful runs, once runs no longer reach new code.
    pub useful_runs: usize,
    pub most_runs: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self { seed: 0, useful_runs: 9, most_runs: 200 }
    }
}

/// Is told after each run how many there have been, and what they cover.
pub type Progress<'a> = &'a mut dyn FnMut(usize, &Coverage);

/// The interpreter's work on a launch that the user gives.
const WORK_FOR_A_LAUNCH: u64 = 200_000_000;
/// One IR instruction can expand to a loop, and a waterfall can run it once for each lane.
const MACHINE_STEPS_PER_WORK: u64 = 12;
const BASE_MACHINE_STEPS: u64 = 400_000;

struct Checker<'a> {
    subject: Subject<'a>,
    entry: Entry<'a>,
    code: Code<'a>,
    extent: Extent,
    /// The errata that runs have met.
    errata: Vec<Breach>,
    /// The input that executed the most instructions and agreed, and their number.
    best: Option<(usize, Launch)>,
}

/// What the interpreter made of one input.
struct Attempt {
    outcome: Outcome,
    stop: Option<Stop>,
    work: u64,
}

struct Judged {
    verdict: Verdict,
    /// Enough of its results were compared for its instructions to count as covered.
    is_telling: bool,
}

/// The functions that [`check`] can be asked about: those that other code can call or launch.
pub fn checkable(module: &Module) -> impl Iterator<Item = FuncId> {
    module.functions.iter().filter(|(_, function)| function.body.is_some() && is_visible(function)).map(|(id, _)| id)
}

fn is_visible(function: &gfxc_ir::Function) -> bool {
    !function.global.linkage.is_local() || function.conv.is_entry()
}

/// Checks one function on inputs that it seeks.
pub fn check(module: &Module, program: &Program, function: FuncId, effort: Effort) -> Checked {
    check_with_progress(module, program, function, effort, &mut |_, _| {})
}

pub fn check_with_progress(
    module: &Module,
    program: &Program,
    function: FuncId,
    effort: Effort,
    progress: Progress,
) -> Checked {
    with_checker(module, program, function, |checker| seek::Seeker::new(checker, effort).seek(progress))
}

/// Checks one function on the given inputs.
pub fn check_launch(module: &Module, program: &Program, function: FuncId, launch: &Launch) -> Checked {
    with_checker(module, program, function, |checker| {
        match checker.interpret(launch, checker.inventor(0, Style::Small, Vec::new()), WORK_FOR_A_LAUNCH) {
            Attempt { stop: Some(stop), .. } => Verdict::Skipped(stop.to_string()),
            Attempt { outcome, work, .. } => checker.judge(launch.clone(), &outcome, work, true).verdict,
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
        Err(stop) => return Checked::new(module, Verdict::on(stop, None), Coverage::default(), Vec::new()),
    };
    let verdict = match (run(&mut checker), checker.entry.guess) {
        (Verdict::Differ(what, _), Some(guess)) => {
            Verdict::Skipped(format!("{guess}; started as its IR suggests, it differs: {what}"))
        }
        (verdict, _) => verdict,
    };
    let mut checked = Checked::new(module, verdict, checker.extent.coverage(), checker.findings());
    checked.best_input = checker.best.map(|(_, launch)| launch);
    checked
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
            plans: Default::default(),
            arguments: Default::default(),
        };
        let mut code = Code::new(program, entry.target);
        let has_own_verdict =
            |name: &str| module.find_function(name).is_some_and(|id| is_visible(&module.functions[id]));
        let extent = Extent::new(&mut code, &entry, has_own_verdict);
        Ok(Self { subject, extent, code, entry, errata: Vec::new(), best: None })
    }

    fn findings(&mut self) -> Vec<Finding> {
        let mut breaches = std::mem::take(&mut self.errata);
        for graph in self.extent.graphs.values() {
            let is_callable =
                graph.start != self.entry.address || !self.entry.conv.is_entry() && !self.entry.conv.is_chain();
            rules::collect(&mut breaches, lint::walk(graph, &self.entry.target, is_callable));
        }
        breaches.into_iter().map(|breach| Finding::new(&mut self.code, breach)).collect()
    }

    fn inventor(&self, seed: u64, style: Style, constants: Vec<u64>) -> Inventor {
        Inventor::new(seed, style, self.subject.target, constants, self.subject.free_lds.clone())
    }

    fn interpret(&self, launch: &Launch, mut inventor: Inventor, most_work: u64) -> Attempt {
        let mut interpreter = Interpreter::new(&self.subject, launch, &mut inventor, most_work);
        let stop = interpreter.run().err();
        Attempt { stop, work: most_work - interpreter.work_left, outcome: interpreter.outcome }
    }

    /// Runs the machine code on the inputs that the interpreter saw. With nothing to compare, it runs only if `insists`.
    fn judge(&mut self, mut launch: Launch, outcome: &Outcome, work: u64, insists: bool) -> Judged {
        let untelling = |verdict| Judged { verdict, is_telling: false };
        let nothing = || untelling(Verdict::Skipped("it leaves no defined result to compare".into()));
        let results = compare::count_results(&self.subject, outcome);
        let is_idle = results.all == 0 && !outcome.has_effects && self.is_without_effects();
        let can_compare = results.defined > 0 || is_idle || outcome.has_trapped;
        if !can_compare && !insists {
            return nothing();
        }
        inputs::record_memory(&self.subject, outcome, &mut launch);
        let (mut log, mut calls) = (Log::default(), ExpectedCalls::new(&outcome.calls));
        let conditions = Conditions {
            most_steps: BASE_MACHINE_STEPS + work * MACHINE_STEPS_PER_WORK,
            models_caches: !outcome.is_loosely_ordered,
            callees: (!outcome.calls.is_empty()).then_some(&mut calls as _),
            watcher: None,
        };
        let run = simulate(&mut self.code, &self.entry, &launch, conditions, &mut log);
        let (errata, suspects): (Vec<_>, Vec<_>) = log.breaches.into_iter().partition(|breach| breach.rule.is_erratum);
        rules::collect(&mut self.errata, errata);
        let compared = match run {
            // Lanes reach a trap in the compiler's order, so nothing before it can be compared.
            Err(_) if outcome.has_trapped && log.has_trapped => Ok(()),
            Err(_) if outcome.has_trapped => return untelling(Verdict::Skipped("the run traps".into())),
            Ok(_) if outcome.has_trapped => Err(Stop::Fault("the IR traps, and the machine code does not".into())),
            run => run.and_then(|mut run| {
                calls
                    .finish()
                    .and_then(|()| compare::compare(&self.subject, &launch, outcome, &mut run))
                    .map_err(Stop::Fault)
            }),
        };
        if let Err(stop) = compared {
            let suspects: Vec<_> = suspects.into_iter().map(|breach| Finding::new(&mut self.code, breach)).collect();
            return untelling(Verdict::on(stop.with_suspect(&suspects), Some(launch)));
        }
        if !can_compare {
            return nothing();
        }
        let is_telling = match outcome.has_trapped {
            true => !outcome.has_effects,
            false => !outcome.has_lost_floats || 2 * results.defined >= results.all,
        };
        self.extent.add(if is_telling { &log.executed } else { &[] });
        if !outcome.has_trapped
            && launch.first_group == 0
            && self.best.as_ref().is_none_or(|(most, _)| log.executed.len() > *most)
        {
            self.best = Some((log.executed.len(), launch));
        }
        Judged { verdict: Verdict::Agree, is_telling }
    }

    /// Whether the IR can do nothing at all, so that ending cleanly and writing nothing is all that its code must do.
    fn is_without_effects(&self) -> bool {
        let function = &self.subject.module.functions[self.subject.function];
        let acts = |body: &gfxc_ir::Body, value: gfxc_ir::Value| match body[value].op {
            gfxc_ir::Op::Load(_) | gfxc_ir::Op::Fence(_) => false,
            gfxc_ir::Op::Target(intrinsic) => {
                !intrinsic.effects().is_removable() && !crate::interpreter::only_takes_time(intrinsic.name())
            }
            gfxc_ir::Op::Intrinsic(intrinsic) => !intrinsic.effects().is_removable(),
            gfxc_ir::Op::Call(call) => {
                !matches!(&body.calls[call].callee, gfxc_ir::Callee::Asm(asm) if asm.text.is_empty())
            }
            other => other.access().is_some(),
        };
        function.body.iter().all(|body| !body.insts().any(|value| acts(body, value)))
    }
}
