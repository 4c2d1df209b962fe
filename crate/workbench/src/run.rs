//! Runs a filled form, and tells what it left.

use gfxc_driver::link::LaunchForm;
use gfxc_ir::Module;
use gfxc_sim::{Launch, Numbers, Output, Stop, Watcher};
use serde::{Deserialize, Serialize};

use crate::numbers::show;
use crate::subject::{Loaded, Subject};
use crate::{Result, error, form};

/// How many numbers of a buffer are told.
const LONGEST_BUFFER: usize = 1 << 14;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunJob {
    pub subject: Subject,
    #[cfg_attr(test, ts(type = "LaunchForm"))]
    pub form: LaunchForm,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    /// The form as a launch file for `gfxc run`.
    pub launch: String,
    /// If it is set, the fields after it are empty.
    pub stop: Option<Stopped>,
    pub buffers: Vec<Buffer>,
    /// What each lane of a shader or function returned.
    pub results: Vec<String>,
    /// In bytes per lane.
    pub deepest_stack: u32,
    /// Executed by all waves, without waits, no-ops and hints.
    pub instructions: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Buffer {
    pub argument: u32,
    pub length: u32,
    /// Its first numbers. One with undefined bits is `?`.
    pub numbers: Vec<String>,
    /// For each of those, whether the run changed it.
    pub changed: Vec<bool>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Stopped {
    pub message: String,
    /// The program broke a rule. Otherwise the simulator cannot tell what would happen.
    pub is_fault: bool,
    /// These two are missing if no instruction is to blame.
    pub moment: Option<Moment>,
    pub line: Option<u32>,
}

/// The time just before one wave executes an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Moment {
    pub group: u32,
    pub wave: u32,
    pub step: u32,
}

pub fn run(RunJob { subject, form }: RunJob) -> Result<RunResult> {
    let (module, loaded) = (subject.module()?, Loaded::new(&subject)?);
    let parameters = form::Parameters::of(module.as_ref(), &loaded, &form)?;
    let file = parameters.launch_file(&form)?;
    let launch = Launch::from_json(&file).map_err(|why| error(parameters.in_its_words(&why)))?;
    let output = match simulate(&loaded, module.as_ref(), &launch) {
        Ok(output) => output,
        Err(stopped) => {
            let stop = Stopped { message: parameters.in_its_words(&stopped.message), ..stopped };
            return Ok(RunResult { launch: file, stop: Some(stop), ..RunResult::default() });
        }
    };
    let buffer = |(argument, numbers): &(usize, Numbers)| {
        let told: Vec<_> = numbers.iter().take(LONGEST_BUFFER).collect();
        Buffer {
            argument: *argument as u32,
            length: numbers.iter().len() as u32,
            numbers: told.iter().map(show).collect(),
            changed: told.iter().zip(launch.initial_buffer(*argument)).map(|(now, before)| *now != before).collect(),
        }
    };
    Ok(RunResult {
        launch: file,
        stop: None,
        buffers: output.buffers.iter().map(buffer).collect(),
        results: output.results.iter().map(show).collect(),
        deepest_stack: output.deepest_stack,
        instructions: output.instructions as u32,
    })
}

pub(crate) fn simulate(
    loaded: &Loaded,
    module: Option<&Module>,
    launch: &Launch,
) -> std::result::Result<Output, Stopped> {
    let mut watcher = Watcher::tracing(0, 0);
    gfxc_sim::run_watched(&loaded.program, module, launch, Some(&mut watcher)).map_err(|stop| Stopped {
        is_fault: matches!(stop, Stop::Fault(_)),
        message: stop.to_string(),
        moment: watcher.last.map(|(gfxc_sim::Moment { group, wave, step }, _)| Moment { group, wave, step }),
        line: watcher.last.and_then(|(_, address)| loaded.line_finder()(address)),
    })
}
