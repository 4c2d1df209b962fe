//! `gfxc stats`: each function's figures, and budgets for them that a build can be held to.

use std::path::{Path, PathBuf};

use gfxc_driver::stats::{Figures, Stats, stats};
use gfxc_driver::{Diagnostic, Request};
use gfxc_isa::PROCESSORS;

use crate::front_end::Input;
use crate::table::{self, MIX, RESOURCES};
use crate::target::{Assumptions, TargetFlags};
use crate::{Failed, Result, crash, fail, files, terminal};

/// A flag, what it counts, and how to get that.
type Budget = (&'static str, &'static str, fn(&Figures) -> Option<u32>);

#[derive(clap::Args)]
pub struct Flags {
    /// IR, or - for standard input
    #[arg(default_value = "-", value_name = "FILE.ll")]
    input: PathBuf,
    /// Also count instructions by kind
    #[arg(long)]
    mix: bool,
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
}

impl Budgets {
    /// Those that were given, each with its bound.
    fn given(&self) -> Vec<(Budget, u32)> {
        let all: [(Budget, Option<u32>); 6] = [
            (("max-vgprs", "VGPRs", |row| Some(row.vgprs)), self.max_vgprs),
            (("max-agprs", "AGPRs", |row| Some(row.agprs)), self.max_agprs),
            (("max-sgprs", "SGPRs", |row| Some(row.sgprs)), self.max_sgprs),
            (("max-lds", "bytes of LDS", |row| Some(row.lds_bytes)), self.max_lds),
            (("max-scratch", "bytes of scratch for each lane", |row| Some(row.scratch_bytes)), self.max_scratch),
            (("min-occupancy", "waves per SIMD", |row| row.occupancy), self.min_occupancy),
        ];
        all.into_iter().filter_map(|(budget, bound)| Some((budget, bound?))).collect()
    }
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, mix: wants_mix, json: wants_json, .. } = flags;
    let (request, budgets) = (flags.assumptions.add_to(flags.target.request()), flags.budgets.given());

    let is_survey = request.cpu == "all";
    let (all, source) = for_each_processor(&request, &flags.target.front_end.open(&input)?)?;
    let text = if wants_json {
        serde_json::to_string(&all).expect("figures are only what JSON can hold") + "\n"
    } else {
        as_table(&all, wants_mix)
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
