//! Is this a miscompile? Another compiler's code, beside ours and against the IR.

use gfxc_driver::link::LaunchForm;
use gfxc_ir::{FuncId, Module};
use gfxc_sim::{Effort, Launch, Verdict};
use serde::{Deserialize, Serialize};

use crate::run::{Stopped, simulate};
use crate::subject::{Code, Loaded, Subject, read_ir};
use crate::{Progress, Result, error, form};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ExamineJob {
    pub ours: Subject,
    pub theirs: Code,
    /// Its function is checked on this launch alone.
    #[cfg_attr(test, ts(type = "LaunchForm | null"))]
    pub form: Option<LaunchForm>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Examination {
    /// What their code is for, which need not be what ours is.
    pub processor: &'static str,
    pub triple: &'static str,
    /// Their assembly, or the disassembly of their object. Lines below refer to it.
    pub text: String,
    /// Those that differ come first.
    pub functions: Vec<Examined>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Examined {
    pub name: String,
    pub finding: Finding,
    pub coverage: Coverage,
    pub breaches: Vec<Breach>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub percent: u32,
    /// Only then is agreement a pass.
    pub is_enough: bool,
    /// The lines whose instructions ran in no run that was compared.
    pub missed: Vec<u32>,
}

/// A rule of the hardware that the code breaks on some path.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Breach {
    pub message: String,
    pub cure: &'static str,
    pub source: &'static str,
    pub line: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "verdict", rename_all = "camelCase")]
pub enum Finding {
    Agree,
    Differ {
        /// The first difference.
        what: String,
        /// The text of a launch file that shows it. It is empty if only a breach does.
        launch: String,
        /// Set if the simulator stops, rather than leaves a wrong value.
        stop: Option<Stopped>,
        /// For a wrong value: the lines that last computed it, and the one that stored it.
        blamed: Vec<u32>,
    },
    Skipped {
        why: String,
    },
}

impl Breach {
    fn of(finding: &gfxc_sim::Finding, line_of: &dyn Fn(u64) -> Option<u32>) -> Breach {
        let gfxc_sim::Finding { rule, at, .. } = finding;
        Breach { message: finding.to_string(), cure: rule.cure, source: rule.source, line: line_of(at.address) }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Linted {
    /// Those on some path.
    pub instructions: usize,
    pub breaches: Vec<Breach>,
}

/// What can be told without the IR.
pub fn lint(subject: Subject) -> Result<Linted> {
    let loaded = Loaded::new(&subject)?;
    let (functions, line_of) = (gfxc_sim::lint(&loaded.program), loaded.line_finder());
    if let Some(site) = functions.iter().find_map(|function| function.unreadable.as_ref()) {
        return Err(error(format!("{site} is no instruction of this processor, so the code cannot be followed")));
    }
    Ok(Linted {
        instructions: functions.iter().map(|function| function.instructions).sum(),
        breaches: functions.iter().flat_map(|own| &own.findings).map(|finding| Breach::of(finding, &line_of)).collect(),
    })
}

pub fn examine(ExamineJob { ours, theirs, form }: ExamineJob, progress: Progress) -> Result<Examination> {
    let module = read_ir(&ours.request.source)?;
    let theirs = Loaded::new(&Subject { request: ours.request.clone(), code: theirs })?;
    let launch_file = |form| form::Parameters::of(Some(&module), &theirs, &form)?.launch_file(&form);
    let launch = form.map(|form| Launch::from_json(&launch_file(form)?).map_err(error)).transpose()?;
    let (ids, line_of) = (gfxc_sim::checkable(&module).collect::<Vec<_>>(), theirs.line_finder());
    let examined = |(index, &id): (usize, &FuncId)| {
        let name: &str = &module.functions[id].global.name;
        let tell = &mut |runs, coverage: &gfxc_sim::Coverage| {
            progress(&format!("function {} of {}, input {runs}, {}% covered", index + 1, ids.len(), coverage.percent()))
        };
        let checked = match launch.as_ref().filter(|launch| launch.name() == name) {
            Some(launch) => gfxc_sim::check_launch(&module, &theirs.program, id, launch),
            None => gfxc_sim::check_with_progress(&module, &theirs.program, id, Effort::default(), tell),
        };
        let missed = checked.coverage.missed.iter().filter_map(|&address| line_of(address)).collect();
        Examined {
            name: name.into(),
            coverage: Coverage {
                percent: checked.coverage.percent() as u32,
                is_enough: checked.coverage.is_enough(),
                missed,
            },
            breaches: checked.findings.iter().map(|finding| Breach::of(finding, &line_of)).collect(),
            finding: finding(&theirs, &module, checked.verdict),
        }
    };
    let mut functions: Vec<Examined> = ids.iter().enumerate().map(examined).collect();
    functions.sort_by_key(|function| !matches!(function.finding, Finding::Differ { .. }));
    let object = &theirs.code.object;
    let (processor, triple) = (object.target.processor.name, object.os.triple());
    Ok(Examination { processor, triple, text: theirs.code.listing.source.clone(), functions })
}

fn finding(loaded: &Loaded, module: &Module, verdict: Verdict) -> Finding {
    let blamed = gfxc_sim::blame(module, &loaded.program, &verdict);
    match verdict {
        Verdict::Agree => Finding::Agree,
        Verdict::Skipped(why) => Finding::Skipped { why },
        Verdict::Differ(what, launch) => {
            let stop = launch
                .as_ref()
                .and_then(|launch| simulate(loaded, Some(module), launch).err())
                .filter(|stop| stop.is_fault);
            let line_of = loaded.line_finder();
            let blamed = blamed.iter().filter_map(|site| line_of(site.address)).collect();
            Finding::Differ { what, launch: launch.map(|launch| launch.to_json()).unwrap_or_default(), stop, blamed }
        }
    }
}
