//! `gfxc stats`: each function's figures, and budgets for them that a build can be held to.

use std::path::{Path, PathBuf};

use gfxc_driver::internal::library::demangle;
use gfxc_driver::stats::{Activity, Figures, Share, Stats, stats};
use gfxc_driver::{Diagnostic, Request, internal};
use gfxc_isa::PROCESSORS;

use crate::front_end::Input;
use crate::machine_code::{self, Code};
use crate::table::{self, MIX, RESOURCES};
use crate::target::{Assumptions, TargetFlags};
use crate::{Failed, Result, crash, fail, files, terminal};

/// A flag, what it counts, and how to get that.
type Budget = (&'static str, &'static str, fn(&Figures) -> Option<u32>);

#[derive(clap::Args)]
pub struct Flags {
    /// IR, a listing, a code object, a bundle or a library; - is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Also count instructions by kind
    #[arg(long)]
    mix: bool,
    /// Also list the loops, with the cycles of a turn as a model estimates them
    #[arg(long)]
    loops: bool,
    /// Only the functions whose names, mangled or not, hold this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Show C++ names as they are written
    #[arg(long)]
    demangle: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    assumptions: Assumptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Budgets for each function, past which the exit code is 1")]
struct Budgets {
    /// VGPRs
    #[arg(long, value_name = "N")]
    max_vgprs: Option<u32>,
    /// AGPRs
    #[arg(long, value_name = "N")]
    max_agprs: Option<u32>,
    /// SGPRs
    #[arg(long, value_name = "N")]
    max_sgprs: Option<u32>,
    /// LDS
    #[arg(long, value_name = "BYTES")]
    max_lds: Option<u32>,
    /// Scratch for each lane
    #[arg(long, value_name = "BYTES")]
    max_scratch: Option<u32>,
    /// Waves for each SIMD
    #[arg(long, value_name = "WAVES")]
    min_occupancy: Option<u32>,
    /// Estimated cycles for one turn of an innermost loop
    #[arg(long, value_name = "N")]
    max_loop_cycles: Option<u32>,
    /// Spills and reloads in a loop
    #[arg(long, value_name = "N")]
    max_loop_spills: Option<u32>,
}

impl Budgets {
    /// Those that were given, each with its bound.
    fn given(&self) -> Vec<(Budget, u32)> {
        let all: [(Budget, Option<u32>); 8] = [
            (("max-vgprs", "VGPRs", |row| Some(row.vgprs)), self.max_vgprs),
            (("max-agprs", "AGPRs", |row| Some(row.agprs)), self.max_agprs),
            (("max-sgprs", "SGPRs", |row| Some(row.sgprs)), self.max_sgprs),
            (("max-lds", "bytes of LDS", |row| Some(row.lds_bytes)), self.max_lds),
            (("max-scratch", "bytes of scratch for each lane", |row| Some(row.scratch_bytes)), self.max_scratch),
            (("min-occupancy", "waves per SIMD", |row| row.occupancy), self.min_occupancy),
            (("max-loop-cycles", "cycles for a turn of a loop", slowest_turn), self.max_loop_cycles),
            (("max-loop-spills", "spills and reloads in a loop", most_spills), self.max_loop_spills),
        ];
        all.into_iter().filter_map(|(budget, bound)| Some((budget, bound?))).collect()
    }
}

fn slowest_turn(row: &Figures) -> Option<u32> {
    row.loops.iter().flatten().filter(|own| own.is_innermost).map(|own| own.turn.cycles).max()
}

fn most_spills(row: &Figures) -> Option<u32> {
    row.loops.iter().flatten().map(|own| own.spills + own.reloads).max()
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, mix: wants_mix, json: wants_json, .. } = flags;
    let (request, budgets) = (flags.assumptions.add_to(flags.target.request()), flags.budgets.given());
    let is_code = machine_code::is_machine_code(&input);
    let (mut all, source) = if is_code {
        read_code(&input, &request)?
    } else {
        for_each_processor(&request, &flags.target.front_end.open(&input)?)?
    };
    let is_survey = request.cpu == "all" && !is_code;
    if let Some(text) = &flags.only {
        let is_wanted = |row: &Figures| row.name.contains(text) || demangle(&row.name).contains(text);
        let had_any = all.iter().any(|stats| !stats.functions.is_empty());
        all.iter_mut().for_each(|stats| stats.functions.retain(is_wanted));
        if had_any && all.iter().all(|stats| stats.functions.is_empty()) {
            return Err(fail(format!("no function's name holds `{text}`"), None));
        }
    }
    for row in all.iter_mut().flat_map(|stats| &mut stats.functions).filter(|_| flags.demangle) {
        row.name = demangle(&row.name);
    }
    let text = if wants_json {
        serde_json::to_string(&all).expect("figures are only what JSON can hold") + "\n"
    } else {
        as_table(&all, wants_mix) + &if flags.loops { table_of_loops(&all) } else { String::new() }
    };
    files::write_stdout(&text)?;

    let mut outcome = if is_survey { report_survey(&all) } else { report_all(&all, &input, &source) };
    for stats in &all {
        for row in &stats.functions {
            for (budget, bound) in &budgets {
                outcome = outcome.and(hold(row, stats.processor, budget, *bound));
            }
        }
    }
    outcome
}

/// One for each code object. Also gives the listing that the first diagnostic is about.
fn read_code(input: &Path, request: &Request) -> Result<(Vec<Stats>, String)> {
    let (mut all, mut source) = (Vec::new(), None);
    for listing in Code::read(input, request)?.listings(input, request)? {
        let stats = internal::inspect_stats(&listing);
        source = source.or((!stats.diagnostics.is_empty()).then_some(listing.source));
        all.push(stats);
    }
    Ok((all, source.unwrap_or_default()))
}

/// `-mcpu` may be a list, or `all`. Also gives the IR that the first diagnostic is about.
fn for_each_processor(request: &Request, input: &Input) -> Result<(Vec<Stats>, String)> {
    let names: Vec<&str> = match request.cpu.as_str() {
        "all" => PROCESSORS.iter().map(|processor| processor.name).collect(),
        list => list.split(',').map(str::trim).collect(),
    };
    let (mut all, mut source) = (Vec::new(), None);
    for name in names {
        let mut request = request.clone();
        request.cpu = name.into();
        request.source = input.ir(&request)?;
        let stats = crash::with_link(&request, || stats(&request));
        source = source.or((!stats.diagnostics.is_empty()).then_some(request.source));
        all.push(stats);
    }
    Ok((all, source.unwrap_or_default()))
}

fn report_all(all: &[Stats], input: &Path, source: &str) -> Result<()> {
    let mut distinct: Vec<Diagnostic> = Vec::new();
    for stats in all {
        let new: Vec<_> = stats.diagnostics.iter().filter(|each| !distinct.contains(each)).cloned().collect();
        distinct.extend(new);
    }
    files::report(&distinct, input, source)
}

/// Few inputs suit every processor, so it is an error only if none can compile it.
fn report_survey(all: &[Stats]) -> Result<()> {
    let mut compiled = false;
    for stats in all {
        match stats.diagnostics.iter().find(|each| each.is_error()) {
            Some(error) => {
                terminal::write(&format!("{} is left out: {}\n", stats.processor, table::printable(&error.message)))
            }
            None => compiled = true,
        }
    }
    if compiled { Ok(()) } else { Err(Failed) }
}

fn as_table(all: &[Stats], wants_mix: bool) -> String {
    let columns: Vec<_> = RESOURCES.iter().chain(if wants_mix { MIX } else { &[] }).collect();
    let headings = ["function", "processor"].into_iter().chain(columns.iter().map(|column| column.0));
    let mut rows = vec![headings.map(String::from).collect()];
    for stats in all {
        for row in &stats.functions {
            let figures = columns.iter().map(|column| table::cell(column, row));
            rows.push([row.name.clone(), stats.processor.into()].into_iter().chain(figures).collect());
        }
    }
    if rows.len() == 1 { String::new() } else { table::render(&rows, 2) }
}

fn table_of_loops(all: &[Stats]) -> String {
    let headings =
        ["function", "processor", "loop", "bound by", "line", "depth", "insts", "spills", "reloads", "cycles"];
    let mut rows = vec![headings.map(String::from).into()];
    for (stats, row) in all.iter().flat_map(|stats| stats.functions.iter().map(move |row| (stats, row))) {
        for own in row.loops.iter().flatten() {
            let Share { activity, cycles, line, .. } = own.turn.bound;
            let place = line
                .filter(|_| activity == Activity::Wait)
                .map_or(String::new(), |line| format!(", most on line {line}"));
            let words =
                [row.name.clone(), stats.processor.into(), own.label.clone(), format!("{activity} ({cycles}{place})")];
            let numbers = [own.line, own.depth, own.instructions, own.spills, own.reloads, own.turn.cycles];
            rows.push(words.into_iter().chain(numbers.map(|number| number.to_string())).collect());
        }
    }
    if rows.len() == 1 { "\nThere are no loops.\n".into() } else { format!("\n{}", table::render(&rows, 4)) }
}

fn hold(row: &Figures, processor: &str, (flag, unit, figure): &Budget, bound: u32) -> Result<()> {
    let Some(figure) = figure(row) else { return Ok(()) };
    let name = &row.name;
    let is_past = if flag.starts_with("min") { figure < bound } else { figure > bound };
    if is_past {
        let help = "`gfxc link` opens the input in the playground, whose tabs say why";
        return Err(fail(format!("@{name} has {figure} {unit} on {processor}, against --{flag}={bound}"), Some(help)));
    }
    if *flag == "max-scratch" && !row.scratch_is_bounded {
        let help = "give --recursion-depth and --indirect-callees, define every callee, and keep allocas constant";
        return Err(fail(
            format!("@{name}'s scratch on {processor} has no bound, against --{flag}={bound}"),
            Some(help),
        ));
    }
    Ok(())
}
