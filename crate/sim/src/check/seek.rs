//! Seeks inputs that reach all of a function.
//!
//! The first runs are drawn afresh, in each style. After that, an input that reached new ground is changed in one
//! respect, guided by the comparisons that have always gone one way. The interpreter tries each input, and the
//! simulator follows only where there is something new to see. It ends when nothing new has come for a while.

use gfxc_ir::{Block, FuncId, IntPred, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Shapes;
use super::{Checker, Effort, Judged, Progress, Verdict};
use crate::Stop;
use crate::interpreter::invent::Style;
use crate::interpreter::{Comparison, Outcome, TOO_MUCH_WORK};
use crate::launch::{Content, Launch};
use crate::rng::Rng;

/// The work that the interpreter may put into one run: this much, and some for each instruction that it can reach.
const BASE_WORK: u64 = 500_000;
const WORK_PER_INSTRUCTION: u64 = 2500;
/// Seeking ends after the work of so many such runs.
const RUNS_OF_WORK: u64 = 4;
/// A kernel whose sizes are built in gets one run that is this many times as long.
const LONG_RUN: u64 = 60;
/// A loop that has touched this many pages is working through data, and likely to end.
const STREAMING_PAGES: usize = 128;
/// How many runs in a row may show nothing new.
const PATIENCE: usize = 24;

/// How many inputs may be made to flip one run's comparisons.
const MOST_LEADS: usize = 16;
/// A run with less work than this is not worth saving.
const CHEAP: u64 = BASE_WORK / 25;

/// Few trips through a loop, and strides that keep the lanes of a large group apart.
const WIDE: Style = Style::Square { side: 16384, trips: 2, first_group: 3 };
/// Each with the exponent of its floats.
const STYLES: [(Style, i32); 14] = [
    (Style::Small, 0),
    (Style::Mixed, 0),
    (Style::Wild, 0),
    (Style::Round, 0),
    (Style::Wild, 0),
    (Style::Wild, 0),
    (Style::Small, -56),
    (Style::Tiny, 0),
    (Style::square(64, 64), 0),
    (Style::Compared, 0),
    (Style::Small, 5),
    (Style::Cleared, 0),
    (WIDE, 0),
    (Style::Small, 56),
];
/// Kernels that work on tiles are costly, and most need sizes that agree with each other.
const TILE_STYLES: [(Style, i32); 8] = [
    (Style::square(64, 64), 0),
    (Style::Square { side: 8192, trips: 64, first_group: 37 }, 5),
    (Style::square(48, 48), 56),
    (Style::square(256, 32), 0),
    (Style::square(48, 48), -56),
    (Style::square(256, 256), 0),
    (Style::Small, 0),
    (Style::Cleared, 0),
];

/// For a function whose first run was too long.
const SHORT_STYLES: [(Style, i32); 6] =
    [(Style::Small, 0), (WIDE, 0), (Style::Small, 0), (Style::Small, 0), (Style::Round, 0), (Style::Small, 0)];

/// An input. The memory is invented from the seed and the style, as the IR reads it.
#[derive(Clone)]
struct Recipe {
    launch: Launch,
    seed: u64,
    style: Style,
    exponent: i32,
}

type Edge = (FuncId, Block, Block);

pub(super) struct Seeker<'a, 'b> {
    checker: &'a mut Checker<'b>,
    shapes: Shapes,
    effort: Effort,
    rng: Rng,
    draws: usize,
    /// What to draw first.
    opening: &'static [(Style, i32)],
    /// Inputs that may flip a comparison.
    leads: Vec<Recipe>,
    is_all_covered: bool,
    /// Those that reached new ground, oldest first.
    recipes: Vec<Recipe>,
    /// The edges that any run took, that a simulated run took, and that one which counts for coverage took.
    reached: FxHashSet<Edge>,
    simulated: FxHashSet<Edge>,
    covered: FxHashSet<Edge>,
    comparisons: FxHashMap<(FuncId, Value), Comparison>,
    /// Runs that agreed, and those of them that count for coverage.
    agreeing: usize,
    telling: usize,
    work: u64,
    /// Why the run that got furthest showed nothing, and how far it got.
    reason: Option<((bool, usize), String)>,
}

impl<'a, 'b> Seeker<'a, 'b> {
    pub fn new(checker: &'a mut Checker<'b>, effort: Effort) -> Self {
        let (shapes, rng) = (Shapes::of(&checker.subject, checker.extent.reads_pc()), Rng::new(effort.seed));
        let (leads, recipes, reached, simulated, covered, comparisons) = Default::default();
        let opening: &[_] = match effort.seed {
            0 if shapes.is_tiled => &TILE_STYLES,
            0 if !shapes.loop_bounds.is_empty() => &[(Style::Small, 0), (WIDE, 0)],
            _ => &[],
        };
        Self {
            checker,
            opening,
            leads,
            shapes,
            effort,
            rng,
            recipes,
            reached,
            simulated,
            covered,
            comparisons,
            is_all_covered: false,
            draws: 0,
            agreeing: 0,
            telling: 0,
            work: 0,
            reason: None,
        }
    }

    pub fn seek(mut self, progress: Progress) -> Verdict {
        let limit = BASE_WORK + WORK_PER_INSTRUCTION * self.shapes.instructions as u64;
        let (mut last_news, mut has_run_long) = (0, false);
        for run in 0..self.effort.most_runs {
            let draws = self.recipes.is_empty()
                || run < self.opening.len().max(3)
                || run % if self.agreeing == 0 { 2 } else { 4 } == 0
                || run < STYLES.len() && self.work < limit;
            let recipe = if draws { self.draw() } else { self.leads.pop().unwrap_or_else(|| self.vary()) };
            let room = if self.shapes.needs_full_waves { 2 * limit } else { limit };
            let mut attempt = self.checker.interpret(&recipe.launch, self.inventor(&recipe), room);
            let is_cut_short = matches!(&attempt.stop, Some(Stop::NotModelled(why)) if why == TOO_MUCH_WORK);
            let is_streaming = attempt.outcome.memory.cells.page_count() >= STREAMING_PAGES;
            if is_cut_short && is_streaming && !self.shapes.has_sizes && self.agreeing == 0 && !has_run_long {
                has_run_long = true;
                attempt = self.checker.interpret(&recipe.launch, self.inventor(&recipe), LONG_RUN * limit);
            }
            self.work += attempt.work;
            if is_cut_short && run == 0 {
                self.opening = &SHORT_STYLES;
            }
            let has_news = self.learn(&attempt.outcome);
            let covered = self.checker.extent.executed_count();
            let is_straight = attempt.stop.is_none() && self.reached.is_empty();
            match attempt.stop {
                Some(stop) => self.note_reason(
                    matches!(stop, Stop::NotModelled(_)) && !is_cut_short,
                    &attempt.outcome,
                    stop.to_string(),
                ),
                None => {
                    if let Some(verdict) = self.judge(&recipe, &attempt.outcome, attempt.work) {
                        return verdict;
                    }
                }
            }
            let coverage = self.checker.extent.coverage();
            self.is_all_covered = coverage.missed.is_empty();
            if has_news || self.checker.extent.executed_count() > covered {
                last_news = run;
                if attempt.work < CHEAP {
                    self.leads = self.leads_from(&recipe, &attempt.outcome);
                }
                self.recipes.push(recipe);
            }
            self.leads.truncate(if self.comparisons.iter().any(|(&key, seen)| self.is_open(key, seen)) {
                MOST_LEADS
            } else {
                0
            });
            progress(run + 1, &coverage);
            let has_enough_runs = self.telling >= self.effort.useful_runs || self.telling >= 2 && self.work >= limit;
            let patience =
                if coverage.missed.is_empty() || self.work >= limit { self.effort.useful_runs / 2 } else { PATIENCE };
            let budget = limit * RUNS_OF_WORK / if coverage.is_enough() { 2 } else { 1 };
            let is_stale = has_enough_runs && run >= last_news + patience || run >= last_news + PATIENCE;
            let is_hopeless = is_straight && self.agreeing == 0 && run >= 2 && self.work >= BASE_WORK / 4;
            if is_stale && self.leads.is_empty()
                || is_hopeless
                || self.work >= budget && (self.agreeing > 0 || self.work >= 2 * budget)
            {
                break;
            }
        }
        if let Some(verdict) = (self.agreeing == 0).then(|| self.try_one_row(limit)).flatten() {
            return verdict;
        }
        match self.reason {
            Some((_, why)) if self.agreeing == 0 => Verdict::Skipped(why),
            _ => Verdict::Agree,
        }
    }

    /// Unoptimised code can reach the ids of every axis, though it may mean nothing but in a group of one whole row.
    fn try_one_row(&mut self, limit: u64) -> Option<Verdict> {
        let row = self.shapes.whole_row()?;
        (self.opening, self.draws) = (&TILE_STYLES, 0);
        let mut recipe = self.draw();
        recipe.launch.group_size = row;
        let attempt = self.checker.interpret(&recipe.launch, self.inventor(&recipe), limit);
        attempt.stop.is_none().then(|| self.judge(&recipe, &attempt.outcome, attempt.work)).flatten()
    }

    fn draw(&mut self) -> Recipe {
        let run = self.draws;
        self.draws += 1;
        let usual = STYLES[(run + self.effort.seed as usize) % STYLES.len()];
        let (style, exponent) = self.opening.get(run).copied().unwrap_or(usual);
        let seed = self.effort.seed << 8 | run as u64;
        let mut inventor = self.checker.inventor(!seed, style, self.shapes.constants.clone());
        (inventor.exponent, inventor.image_shapes) = (exponent, self.shapes.image_shapes.clone());
        Recipe {
            launch: self.shapes.invent(&self.checker.subject, &self.checker.entry, &mut inventor, run),
            seed,
            style,
            exponent,
        }
    }

    fn inventor(&self, recipe: &Recipe) -> crate::interpreter::invent::Inventor {
        let mut inventor = self.checker.inventor(recipe.seed, recipe.style, self.shapes.constants.clone());
        (inventor.exponent, inventor.image_shapes) = (recipe.exponent, self.shapes.image_shapes.clone());
        inventor.avoid_arguments(recipe.launch.arguments.len());
        inventor
    }

    /// Changes one thing about an input that reached new ground, most often the last such.
    fn vary(&mut self) -> Recipe {
        let back = self.rng.below(self.recipes.len()).min(self.rng.below(self.recipes.len()));
        let mut recipe = self.recipes[self.recipes.len() - 1 - back].clone();
        let integers = self.free_integers();
        match self.rng.below(8) {
            0 => self.shapes.reshape(&self.checker.subject, &mut recipe.launch, &mut self.rng),
            1..=5 if !integers.is_empty() => {
                let index = self.rng.pick(&integers);
                let change = self.change_of_integer();
                self.change_argument(&mut recipe, index, change);
            }
            _ => (recipe.seed, (recipe.style, recipe.exponent)) = (self.rng.bits(), self.rng.pick(&STYLES)),
        }
        recipe
    }

    fn free_integers(&self) -> Vec<usize> {
        let params = &self.checker.subject.module.functions[self.checker.subject.function].params;
        let is_free = |&index: &usize| {
            matches!(params[index].ty, Type::Int(8 | 16 | 32 | 64)) && params[index].attrs.range.is_none()
        };
        (0..params.len()).filter(is_free).collect()
    }

    fn change_argument(&self, recipe: &mut Recipe, index: usize, change: impl Fn(u64) -> u64) {
        let values = match &mut recipe.launch.arguments[index].content {
            Content::Lanes(lanes) => &mut lanes[..],
            Content::Value(bytes) | Content::Buffer(bytes) => std::slice::from_mut(bytes),
        };
        for bytes in values {
            let old = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            bytes.iter_mut().zip(change(old).to_le_bytes()).for_each(|(byte, new)| *byte = new);
        }
        self.shapes.repair(&self.checker.subject, &self.checker.entry, &mut recipe.launch);
    }

    /// Whether it has always gone one way, and may guard code that is missed or is a test for equality.
    fn is_open(&self, (function, value): (FuncId, Value), seen: &Comparison) -> bool {
        let body = self.checker.subject.module.functions[function].body.as_ref();
        let is_equality = body.is_some_and(|body| matches!(body[value].op, Op::ICmp(IntPred::Eq | IntPred::Ne)));
        seen.is_one_sided() && (is_equality || !self.is_all_covered)
    }

    /// Moves each argument by the distance between the sides of each open comparison, as either may be a sum of it.
    fn leads_from(&self, recipe: &Recipe, outcome: &Outcome) -> Vec<Recipe> {
        let open = outcome.comparisons.iter().filter(|(key, _)| self.is_open(**key, &self.comparisons[key]));
        let mut distances: Vec<u64> = open
            .flat_map(|(_, &Comparison { operands: [a, b], .. })| {
                [a.wrapping_sub(b), b.wrapping_sub(a), b.wrapping_sub(a).wrapping_sub(1)]
            })
            .collect();
        distances.sort_unstable();
        distances.dedup();
        let integers = self.free_integers();
        let moves = distances
            .into_iter()
            .filter(|&distance| distance != 0)
            .flat_map(|distance| integers.iter().map(move |&index| (index, distance)));
        let lead = |(index, distance)| {
            let mut lead = recipe.clone();
            self.change_argument(&mut lead, index, |old| old.wrapping_add(distance));
            lead
        };
        moves.take(MOST_LEADS).map(lead).collect()
    }

    fn change_of_integer(&mut self) -> impl Fn(u64) -> u64 + use<> {
        let mut one_sided: Vec<[u64; 2]> =
            self.comparisons.values().filter(|seen| seen.is_one_sided()).map(|seen| seen.operands).collect();
        one_sided.sort_unstable();
        let nudge = self.rng.pick(&[0, 0, 1, u64::MAX]);
        // The new value is `factor * old + addend`.
        let (factor, addend): (u64, u64) = match self.rng.below(8) {
            0..=3 if !one_sided.is_empty() => {
                let [a, b] = self.rng.pick(&one_sided);
                let (factor, addend) = self.rng.pick(&[(0, a), (0, b), (1, a.wrapping_sub(b)), (1, b.wrapping_sub(a))]);
                (factor, addend.wrapping_add(nudge))
            }
            4 => (2, nudge),
            5 => (0, self.rng.below(5) as u64),
            _ => (0, 16 << self.rng.below(8)),
        };
        move |old| old.wrapping_mul(factor).wrapping_add(addend)
    }

    /// Tells whether the run took a new edge.
    fn learn(&mut self, outcome: &Outcome) -> bool {
        for (&key, &seen) in &outcome.comparisons {
            let known = self.comparisons.entry(key).or_insert(seen);
            *known = Comparison { outcomes: known.outcomes | seen.outcomes, ..seen };
        }
        let known = self.reached.len();
        self.reached.extend(&outcome.edges);
        self.reached.len() > known
    }

    /// Runs the machine code, unless that could show nothing new. Gives a verdict only if it differs.
    fn judge(&mut self, recipe: &Recipe, outcome: &Outcome, work: u64) -> Option<Verdict> {
        let wants_more = self.telling < self.effort.useful_runs || work < CHEAP;
        if !wants_more && outcome.edges.is_subset(&self.covered) {
            return None;
        }
        let is_new = self.agreeing + self.simulated.len() == 0 || !outcome.edges.is_subset(&self.simulated);
        self.simulated.extend(&outcome.edges);
        match self.checker.judge(recipe.launch.clone(), outcome, work, is_new || self.agreeing == 0 && work < BASE_WORK)
        {
            Judged { verdict: Verdict::Agree, is_telling } => {
                (self.agreeing, self.telling) = (self.agreeing + 1, self.telling + usize::from(is_telling));
                self.covered.extend(outcome.edges.iter().filter(|_| is_telling));
            }
            Judged { verdict: Verdict::Skipped(why), .. } => self.note_reason(true, outcome, why),
            Judged { verdict, .. } => return Some(verdict),
        }
        None
    }

    /// What no input can mend is the better reason.
    fn note_reason(&mut self, is_lasting: bool, outcome: &Outcome, why: String) {
        let rank = (is_lasting, outcome.edges.len());
        if self.reason.as_ref().is_none_or(|(best, _)| rank > *best) {
            self.reason = Some((rank, why));
        }
    }
}
