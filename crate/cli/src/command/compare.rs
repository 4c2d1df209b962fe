//! `gfxc compare`: what changes between a baseline and the input, or between two targets.

use std::fmt::Write;
use std::path::PathBuf;

use gfxc_driver::Request;
use gfxc_driver::compare::{Comparison, DiffRow, FunctionPair, Strictness, compare_with};

use crate::table::{self, MIX, RESOURCES};
use crate::target::{Assumptions, TargetFlags};
use crate::{Result, crash, fail, files, machine_code, target};

/// How many equal lines are shown on each side of a change.
const CONTEXT: usize = 3;

#[derive(clap::Args)]
pub struct Flags {
    /// IR or machine code, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Other IR or machine code to compare with
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Another triple to compare with
    #[arg(long, value_name = "TRIPLE", value_parser = target::triples(), hide_possible_values = true)]
    baseline_mtriple: Option<String>,
    /// Another processor to compare with
    #[arg(long, value_name = "PROCESSOR", value_parser = target::processors(), hide_possible_values = true)]
    baseline_mcpu: Option<String>,
    /// Other features to compare with
    #[arg(long, value_name = "+A,-B")]
    baseline_mattr: Option<String>,
    /// Also count hints, and the numbers of registers and labels
    #[arg(long)]
    exact: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    assumptions: Assumptions,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, baseline: baseline_input, json: wants_json, .. } = flags;
    let mut request = flags.assumptions.add_to(flags.target.request());
    let mut baseline = request.clone();
    baseline.triple = flags.baseline_mtriple.unwrap_or(baseline.triple);
    baseline.cpu = flags.baseline_mcpu.unwrap_or(baseline.cpu);
    baseline.mattr = flags.baseline_mattr.unwrap_or(baseline.mattr);
    if baseline == request && baseline_input.is_none() {
        let help = "give --baseline FILE, or another --baseline-mcpu, --baseline-mattr or --baseline-mtriple";
        return Err(fail("there is nothing to compare with".into(), Some(help)));
    }
    let front_end = &flags.target.front_end;
    // Standard input can be read only once.
    let opened = (!machine_code::is_machine_code(&input)).then(|| front_end.open(&input)).transpose()?;
    let read = |path: &PathBuf, request: &Request| match opened.as_ref().filter(|_| *path == input) {
        Some(opened) => opened.ir(request),
        None if machine_code::is_machine_code(path) => Ok(machine_code::listing(path, request)?.source),
        None => front_end.read(path, request),
    };
    request.source = read(&input, &request)?;
    // An empty source would stand for the input's own.
    baseline.source = read(baseline_input.as_ref().unwrap_or(&input), &baseline)? + "\n";

    let strictness = if flags.exact { Strictness::Exact } else { Strictness::Flow };
    let comparison = crash::with_link(&request, || compare_with(&baseline, &request, strictness));
    files::write_stdout(&if wants_json {
        serde_json::to_string(&comparison).expect("a comparison holds only what JSON can") + "\n"
    } else {
        as_text(&comparison)
    })?;
    let [old, new] = &comparison.stats;
    let outcome = files::report(&old.diagnostics, baseline_input.as_ref().unwrap_or(&input), &baseline.source);
    outcome.and(files::report(&new.diagnostics, &input, &request.source))
}

fn as_text(comparison: &Comparison) -> String {
    let listings: [Vec<&str>; 2] = comparison.assemblies.each_ref().map(|text| text.lines().collect());
    let mut text = String::new();
    for pair in &comparison.functions {
        write_changes(comparison, pair, &mut text);
        write_diff(&pair.rows, &listings, &mut text);
        text.push('\n');
    }
    text
}

fn write_changes(comparison: &Comparison, pair: &FunctionPair, text: &mut String) {
    let [old, new] = [0, 1].map(|side| pair.functions[side].map(|index| &comparison.stats[side].functions[index]));
    let name = table::printable(new.or(old).map_or("", |row| &row.name));
    let (Some(old), Some(new)) = (old, new) else {
        _ = writeln!(text, "@{name} is only in the {}", if old.is_some() { "baseline" } else { "input" });
        return;
    };
    let mut rows = vec![vec![format!("@{name}"), "baseline".into(), "input".into(), "change".into()]];
    for column in RESOURCES.iter().chain(MIX) {
        let [before, after] = [old, new].map(|row| table::cell(column, row));
        let [from, to] = [old, new].map(|row| i64::from(column.1(row).unwrap_or(0)));
        if before != after {
            rows.push(vec![column.0.into(), before, after, format!("{:+}", to - from)]);
        }
    }
    if rows.len() > 1 {
        text.push_str(&table::render(&rows, 1));
    } else {
        _ = writeln!(text, "@{name} has the same figures");
    }
}

fn write_diff(rows: &[DiffRow], listings: &[Vec<&str>; 2], text: &mut String) {
    let mut is_in_hunk = false;
    for (at, row) in rows.iter().enumerate() {
        let is_shown =
            rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)].iter().any(|row| !row.is_same);
        let was_in_hunk = std::mem::replace(&mut is_in_hunk, is_shown);
        if !is_shown {
            continue;
        }
        if !was_in_hunk {
            text.push_str("@@\n");
        }
        let marks = if row.is_same { [None, Some(' ')] } else { [Some('-'), Some('+')] };
        for side in 0..2 {
            if let Some((mark, line)) = marks[side].zip(row.lines[side]) {
                _ = writeln!(text, "{mark}{}", table::printable(listings[side][line as usize - 1]));
            }
        }
    }
}
