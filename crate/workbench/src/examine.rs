//! Is this a miscompile? Another compiler's code, beside ours and against the IR.

use gfxc_ir::{FuncId, Module};
use gfxc_sim::{Effort, Verdict};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::figures::{self, Figures};
use crate::run::{Stopped, simulate};
use crate::subject::{Code, Loaded, Subject, read_ir};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ExamineJob {
    pub ours: Subject,
    pub theirs: Code,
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
    pub ours: Option<Figures>,
    pub theirs: Option<Figures>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "verdict", rename_all = "camelCase")]
pub enum Finding {
    Agree,
    Differ {
        /// The first difference.
        what: String,
        /// The text of a launch file that shows it.
        launch: String,
        /// Set if the simulator stops, rather than leaves a wrong value.
        stop: Option<Stopped>,
    },
    Skipped {
        why: String,
    },
}

pub fn examine(ExamineJob { ours, theirs }: ExamineJob) -> Result<Examination> {
    let (module, features) = (read_ir(&ours.request.source)?, &ours.request.mattr);
    let theirs = Loaded::new(&Subject { request: ours.request.clone(), code: theirs })?;
    // Their code can be checked even where gfxc has none of its own.
    let our_figures = Loaded::new(&ours).map(|ours| figures::of_all(&ours, &module, features)).unwrap_or_default();
    let their_figures = figures::of_all(&theirs, &module, features);
    let examined = |id: FuncId| {
        let name: &str = &module.functions[id].global.name;
        Examined {
            name: name.into(),
            finding: check(&theirs, &module, id),
            ours: our_figures.get(name).cloned(),
            theirs: their_figures.get(name).cloned(),
        }
    };
    let mut functions: Vec<Examined> = gfxc_sim::checkable(&module).map(examined).collect();
    functions.sort_by_key(|function| !matches!(function.finding, Finding::Differ { .. }));
    let (object, metadata) = (&theirs.code.object, figures::metadata_text(&theirs));
    let (processor, triple) = (object.target.processor.name, object.os.triple());
    Ok(Examination { processor, triple, text: theirs.code.text, metadata, functions })
}

fn check(loaded: &Loaded, module: &Module, function: FuncId) -> Finding {
    match gfxc_sim::check(module, &loaded.program, function, Effort::default()).verdict {
        Verdict::Agree => Finding::Agree,
        Verdict::Skipped(why) => Finding::Skipped { why },
        Verdict::Differ(what, launch) => {
            let stop =
                launch.as_ref().and_then(|launch| simulate(loaded, module, launch).err()).filter(|stop| stop.is_fault);
            Finding::Differ { what, launch: launch.map(|launch| launch.to_json()).unwrap_or_default(), stop }
        }
    }
}
