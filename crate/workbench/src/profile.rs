//! Runs a filled form, and tells how often each line ran and how its accesses fell on banks and cache lines.

use gfxc_sim::{Launch, Memory, Traffic, Watcher};
use serde::Serialize;

use crate::run::RunJob;
use crate::subject::Loaded;
use crate::{Result, error, form};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Profile {
    /// Lines, each with how many times all waves executed it.
    pub executions: Vec<(u32, u32)>,
    pub accesses: Vec<Access>,
    /// Why the run did not finish. The figures are then those up to there.
    pub stop: Option<String>,
}

/// Its cost is in passes through the banks for LDS, and else in cache lines.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub line: u32,
    pub is_lds: bool,
    /// These three are sums over the run.
    pub count: u32,
    pub cost: u32,
    pub least_cost: u32,
    /// The rest is about the execution that wasted most. For LDS: the most dwords that one bank gave in one phase.
    pub ways: u32,
    /// How many banks there are, or how many bytes a cache line has.
    pub width: u32,
    /// For each dword: its lane, its bank or cache line, and how many dwords that bank gave in the lane's phase.
    pub touches: Vec<(u8, u32, u32)>,
}

pub fn profile(RunJob { subject, form }: RunJob) -> Result<Profile> {
    let (module, loaded) = (subject.module()?, Loaded::new(&subject)?);
    let parameters = form::Parameters::of(module.as_ref(), &loaded, &form)?;
    let launch =
        Launch::from_json(&parameters.launch_file(&form)?).map_err(|why| error(parameters.in_its_words(&why)))?;
    let mut watcher = Watcher::profiling();
    let stop = gfxc_sim::run_watched(&loaded.program, module.as_ref(), &launch, Some(&mut watcher)).err();
    let (found, line_of) = (watcher.profile.unwrap_or_default(), loaded.line_finder());
    let access = |(&(address, memory), traffic): (&(u64, Memory), &Traffic)| {
        let Traffic { count, cost, least_cost, worst, .. } = traffic;
        let [count, cost, least_cost] = [count, cost, least_cost].map(|&sum| sum.try_into().unwrap_or(u32::MAX));
        let touches = worst.touches.iter().map(|touch| (touch.lane, touch.column, touch.ways)).collect();
        let (line, is_lds) = (line_of(address)?, memory == Memory::Lds);
        Some(Access { line, is_lds, count, cost, least_cost, ways: worst.ways, width: worst.width, touches })
    };
    Ok(Profile {
        executions: found
            .executions
            .iter()
            .filter_map(|(&address, &count)| Some((line_of(address)?, count as u32)))
            .collect(),
        accesses: found.accesses.iter().filter_map(access).collect(),
        stop: stop.map(|stop| parameters.in_its_words(&stop.to_string())),
    })
}
