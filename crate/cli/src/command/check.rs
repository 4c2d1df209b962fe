//! `gfxc check`: asks whether machine code does what its IR says.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gfxc_ir::Module;
use gfxc_sim::{Checked, Effort, Program, Site, Verdict};
use serde_json::{Map, Value, json};

use super::lint::{Teller, counted};
use crate::llc::LlcFlags;
use crate::machine_code::Code;
use crate::program::Loaded;
use crate::target::TargetFlags;
use crate::{Failed, Result, fail, files, program, terminal};

#[derive(clap::Args)]
pub struct Flags {
    #[arg(value_name = "FILE.ll")]
    input: PathBuf,
    /// The listing or code object to check, in place of gfxc's own code
    #[arg(long, value_name = "FILE", conflicts_with = "llc")]
    asm: Option<PathBuf>,
    #[command(flatten)]
    llc: LlcFlags,
    /// The grid and the arguments, in place of invented ones
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Fail if a function is skipped, or less than this share of it is covered
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    min_coverage: Option<u8>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, asm: assembly, llc, launch, min_coverage, json: as_json, target } = flags;
    let mut request = target.request();
    let module = program::read_module(&input, &target.front_end, &mut request)?;
    let made = llc.run(&request)?;
    let loaded = match (&assembly, &made) {
        (Some(assembly), _) => Loaded::read(assembly, &request, None)?,
        (_, Some(made)) => {
            Loaded::all(Code::Text(made.listing.clone()), Path::new("<llc's output>"), &request)?.remove(0)
        }
        _ => Loaded::compiled(&input, &request)?,
    };

    let mut functions = check(&module, &loaded.program, &input, launch.as_deref())?;
    if assembly.is_none() && made.is_none() {
        functions.iter_mut().for_each(|(_, checked)| checked.blame_errata());
    }
    let mut verdicts = Vec::new();
    for (name, Checked { verdict, .. }) in &functions {
        let text = match verdict {
            Verdict::Differ(_, Some(inputs)) if launch.is_none() => {
                let path = save(&input, name, "json", &(inputs.to_json() + "\n"))?;
                format!("{verdict}; repeat it with --launch {}", path.display())
            }
            _ => verdict.to_string(),
        };
        verdicts.push((text, gfxc_sim::blame(&module, &loaded.program, verdict)));
    }
    // Lines are of use only with the listing that they count.
    let has_lines =
        verdicts.iter().any(|own| !own.1.is_empty()) || functions.iter().any(|own| !own.1.findings.is_empty());
    let saved = made.as_ref().filter(|_| has_lines).map(|made| save(&input, "llc", "s", &made.listing)).transpose()?;
    let teller =
        Teller { path: assembly.as_ref().or(saved.as_ref()).unwrap_or(&input), line_of: &loaded.line_finder() };
    files::write_stdout(&if as_json {
        let mut report = as_json_value(&functions, &verdicts, &teller);
        made.inspect(|made| report["llc"] = json!({ "version": made.version, "command": made.command }));
        format!("{report}\n")
    } else {
        let maker = made.map(|made| format!("{}: {}\n", made.version, made.command));
        maker.unwrap_or_default() + &as_text(&functions, &verdicts, &teller)
    })?;

    if functions.iter().any(|(_, checked)| matches!(checked.verdict, Verdict::Differ(..))) {
        return Err(Failed);
    }
    min_coverage.map_or(Ok(()), |least| require_coverage(&functions, least.into()))
}

type Functions<'a> = [(&'a str, Checked)];
/// For each function, its verdict as it is told, and the instructions to blame.
type Verdicts = [(String, Vec<Site>)];

fn check<'a>(
    module: &'a Module,
    program: &Program,
    input: &Path,
    launch: Option<&Path>,
) -> Result<Vec<(&'a str, Checked)>> {
    if let Some(launch) = launch.map(program::read_launch).transpose()? {
        let missing = || fail(format!("`{}` defines no function `{}`", input.display(), launch.name()), None);
        let function = module.find_function(launch.name()).ok_or_else(missing)?;
        let checked = gfxc_sim::check_launch(module, program, function, &launch);
        return Ok(vec![(&module.functions[function].global.name, checked)]);
    }
    let count = gfxc_sim::checkable(module).count();
    let check = |id: gfxc_ir::FuncId| {
        let name = &*module.functions[id].global.name;
        terminal::show_progress("checking", name, count);
        (name, gfxc_sim::check(module, program, id, Effort::default()))
    };
    let functions = gfxc_sim::checkable(module).map(check).collect();
    terminal::end_progress();
    Ok(functions)
}

fn require_coverage(functions: &Functions, least: usize) -> Result<()> {
    let is_short = |checked: &Checked| !matches!(checked.verdict, Verdict::Agree) || checked.coverage.percent() < least;
    match functions.iter().filter(|(_, checked)| is_short(checked)).count() {
        0 if functions.is_empty() => Err(fail("the IR defines no function to check".into(), None)),
        0 => Ok(()),
        count => Err(fail(
            format!("{} skipped, or covered less than {least}%", counted(count, "function")),
            Some("--launch gives inputs of your own"),
        )),
    }
}

/// How many agree with enough coverage, agree on only a part, differ, and were skipped.
fn tally(functions: &Functions) -> [usize; 4] {
    let mut counts = [0; 4];
    for (_, checked) in functions {
        counts[match checked.verdict {
            Verdict::Agree => usize::from(!checked.coverage.is_enough()),
            Verdict::Differ(..) => 2,
            Verdict::Skipped(_) => 3,
        }] += 1;
    }
    counts
}

fn as_text(functions: &Functions, verdicts: &Verdicts, teller: &Teller) -> String {
    let mut text = String::new();
    for ((name, checked), (verdict, blamed)) in functions.iter().zip(verdicts) {
        _ = match checked.verdict {
            Verdict::Agree => writeln!(text, "{name}: {verdict}, with {}", checked.coverage),
            _ => writeln!(text, "{name}: {verdict}"),
        };
        for site in blamed {
            let place = (teller.line_of)(site.address)
                .map_or(site.place.clone(), |line| format!("{}:{line}", teller.path.display()));
            _ = writeln!(text, "    {place}: {}", site.instruction);
        }
        checked.findings.iter().for_each(|finding| text += &teller.text(finding));
    }
    if functions.len() != 1 {
        let ([covered, partly, differ, skipped], all) = (tally(functions), counted(functions.len(), "function"));
        _ = writeln!(text, "{all}: {covered} agree, {partly} agree only in part, {differ} differ, {skipped} skipped");
    }
    text
}

fn as_json_value(functions: &Functions, verdicts: &Verdicts, teller: &Teller) -> Value {
    let mut blame = Map::new();
    let (mut by_name, mut coverage, mut findings) = (Map::new(), Map::new(), Vec::<Value>::new());
    for ((name, checked), (verdict, blamed)) in functions.iter().zip(verdicts) {
        let (executed, instructions) = (checked.coverage.executed(), checked.coverage.instructions);
        by_name.insert(name.to_string(), verdict.as_str().into());
        coverage.insert(name.to_string(), json!({ "executed": executed, "instructions": instructions }));
        if !blamed.is_empty() {
            blame.insert(name.to_string(), blamed.iter().map(|site| teller.site(site)).collect());
        }
        findings.extend(checked.findings.iter().map(|finding| teller.json(name, finding)));
    }
    let [covered, partly, differ, skipped] = tally(functions);
    let summary = json!({ "agree": covered, "agreeInPart": partly, "differ": differ, "skipped": skipped });
    json!({ "functions": by_name, "coverage": coverage, "findings": findings, "blame": blame, "summary": summary })
}

/// Saves what shows a difference, in the folder for temporary files.
fn save(input: &Path, subject: &str, extension: &str, text: &str) -> Result<PathBuf> {
    let stem = input.file_stem().unwrap_or_default().to_string_lossy();
    let name: String = format!("{stem}-{subject}")
        .chars()
        .filter(|&c| c.is_ascii_alphanumeric() || "-_".contains(c))
        .take(100)
        .collect();
    let path = std::env::temp_dir().join(format!("gfxc-{name}-{}.{extension}", std::process::id()));
    files::write(&path, text.as_bytes()).map(|()| path)
}
