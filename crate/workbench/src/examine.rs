//! Is this a miscompile? Another compiler's code, beside ours and against the IR.

use gfxc_driver::link::LaunchForm;
use gfxc_ir::{FuncId, Module};
use gfxc_sim::{Effort, Launch, Verdict};
use serde::{Deserialize, Serialize};

use crate::figures::{self, Figures};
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
    pub metadata: String,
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
    pub ours: Option<Figures>,
    pub theirs: Option<Figures>,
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
    },
    Skipped {
        why: String,
    },
}

pub fn examine(ExamineJob { ours, theirs, form }: ExamineJob, progress: Progress) -> Result<Examination> {
    let (module, features) = (read_ir(&ours.request.source)?, &ours.request.mattr);
    let theirs = Loaded::new(&Subject { request: ours.request.clone(), code: theirs })?;
    // Their code can be checked even where gfxc has none of its own.
    let our_figures = Loaded::new(&ours).map(|ours| figures::of_all(&ours, &module, features)).unwrap_or_default();
    let their_figures = figures::of_all(&theirs, &module, features);
    let launch = form.map(|form| Launch::from_json(&form::launch_file(&module, &form)?).map_err(error)).transpose()?;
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
        let breach = |finding: &gfxc_sim::Finding| Breach {
            message: finding.to_string(),
            cure: finding.rule.cure,
            source: finding.rule.source,
            line: line_of(finding.at.address),
        };
        let missed = checked.coverage.missed.iter().filter_map(|&address| line_of(address)).collect();
        Examined {
            name: name.into(),
            coverage: Coverage {
                percent: checked.coverage.percent() as u32,
                is_enough: checked.coverage.is_enough(),
                missed,
            },
            breaches: checked.findings.iter().map(breach).collect(),
            finding: finding(&theirs, &module, checked.verdict),
            ours: our_figures.get(name).cloned(),
            theirs: their_figures.get(name).cloned(),
        }
    };
    let mut functions: Vec<Examined> = ids.iter().enumerate().map(examined).collect();
    functions.sort_by_key(|function| !matches!(function.finding, Finding::Differ { .. }));
    let (object, metadata) = (&theirs.code.object, figures::metadata_text(&theirs));
    let (processor, triple) = (object.target.processor.name, object.os.triple());
    Ok(Examination { processor, triple, text: theirs.code.text.clone(), metadata, functions })
}

fn finding(loaded: &Loaded, module: &Module, verdict: Verdict) -> Finding {
    match verdict {
        Verdict::Agree => Finding::Agree,
        Verdict::Skipped(why) => Finding::Skipped { why },
        Verdict::Differ(what, launch) => {
            let stop =
                launch.as_ref().and_then(|launch| simulate(loaded, module, launch).err()).filter(|stop| stop.is_fault);
            Finding::Differ { what, launch: launch.map(|launch| launch.to_json()).unwrap_or_default(), stop }
        }
    }
}
