//! The stepper: the path that one wave takes, and the machine at any step of it.

use gfxc_isa::Reg;
use gfxc_sim::{Launch, Watcher, Word};
use serde::{Deserialize, Serialize};

use crate::run::Moment;
use crate::subject::{Loaded, Subject};
use crate::{Result, error};

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepJob {
    pub subject: Subject,
    /// The text of a launch file.
    pub launch: String,
    pub moment: Moment,
    /// The lane whose stack is wanted.
    pub lane: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    pub groups: u32,
    pub waves_per_group: u32,
    /// For each step, its line in the assembly; 0 if it has none, as after the function has returned.
    pub lines: Vec<u32>,
    /// For each step, how many calls deep it is.
    pub depths: Vec<u32>,
}

/// A word is eight hexadecimal digits, with `?` for one that has an undefined bit.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Snapshot {
    /// For each lane, whether it is on.
    pub exec: Vec<bool>,
    pub scc: Option<bool>,
    pub scalars: Vec<RegisterState>,
    pub vectors: Vec<RegisterState>,
    pub lds: Vec<String>,
    /// Outermost first.
    pub calls: Vec<Activation>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RegisterState {
    pub name: String,
    /// One for each lane, or one in all.
    pub words: Vec<String>,
    pub was_just_written: bool,
    pub is_read_next: bool,
    /// No wait has yet proved that its load is done.
    pub is_being_loaded: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Activation {
    /// Empty after the function that was run has returned.
    pub function: String,
    pub line: Option<u32>,
    /// Where its frame starts in a lane's scratch memory.
    pub frame_start: u32,
    /// From there, as far as any lane has used it.
    pub words: Vec<String>,
}

/// The path of the job's wave, up to the end of the run or to where it stops.
pub fn trace(job: StepJob) -> Result<Trace> {
    let mut watcher = Watcher::tracing(job.moment.group, job.moment.wave);
    let (loaded, launch) = watch(&job, &mut watcher)?;
    let line_at = loaded.line_finder();
    Ok(Trace {
        groups: launch.counts()[0],
        waves_per_group: watcher.waves,
        lines: watcher.trace.iter().map(|&(address, _)| line_at(address).unwrap_or(0)).collect(),
        depths: watcher.trace.iter().map(|&(_, depth)| depth).collect(),
    })
}

pub fn step(job: StepJob) -> Result<Snapshot> {
    let Moment { group, wave, step } = job.moment;
    let mut watcher = Watcher::pausing(gfxc_sim::Moment { group, wave, step }, job.lane as usize);
    let (loaded, _) = watch(&job, &mut watcher)?;
    let seen = watcher.snapshot.ok_or_else(|| error("the run ends before this wave gets that far"))?;

    let state = |(register, words): &(Reg, Vec<Word>)| {
        let is_among = |others: &[Reg]| others.iter().any(|other| other.overlaps(*register));
        let mut name = String::new();
        gfxc_isa::print_register(*register, &mut name);
        RegisterState {
            name,
            words: spell(words),
            was_just_written: is_among(&seen.written),
            is_read_next: is_among(&seen.read),
            is_being_loaded: is_among(&seen.being_loaded),
        }
    };
    let line_at = loaded.line_finder();
    let activation = |call: &gfxc_sim::Activation| Activation {
        function: loaded.program.locate(call.address).map_or("", |(name, _)| name.trim_end_matches("$local")).into(),
        line: line_at(call.address),
        frame_start: call.frame_start,
        words: spell(&call.frame),
    };
    let file = |is_vector: bool| seen.registers.iter().filter(move |(register, _)| register.is_vector() == is_vector);
    Ok(Snapshot {
        exec: (0..seen.lanes).map(|lane| seen.exec >> lane & 1 == 1).collect(),
        scc: seen.scc,
        scalars: file(false).map(state).collect(),
        vectors: file(true).map(state).collect(),
        lds: spell(&seen.lds),
        calls: seen.calls.iter().map(activation).collect(),
    })
}

fn watch(job: &StepJob, watcher: &mut Watcher) -> Result<(Loaded, Launch)> {
    let (module, loaded) = (job.subject.module()?, Loaded::new(&job.subject)?);
    let launch = Launch::from_json(&job.launch).map_err(error)?;
    match gfxc_sim::run_watched(&loaded.program, module.as_ref(), &launch, Some(watcher)) {
        Err(stop) if watcher.last.is_none() => Err(error(stop.to_string())),
        _ => Ok((loaded, launch)),
    }
}

fn spell(words: &[Word]) -> Vec<String> {
    let digit = |word: &Word, shift: u32| match word.undefined >> shift & 15 {
        0 => char::from_digit(word.value >> shift & 15, 16).unwrap_or('?'),
        _ => '?',
    };
    words.iter().map(|word| (0..8).rev().map(|place| digit(word, 4 * place)).collect()).collect()
}
