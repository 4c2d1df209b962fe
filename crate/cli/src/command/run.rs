//! `gfxc run`: runs a kernel, shader or function in the simulator.

use std::path::PathBuf;

use gfxc_sim::{Memory, Profile, Stop, Watcher};

use crate::program::Loaded;
use crate::target::TargetFlags;
use crate::{Result, fail, files, machine_code, program, table, terminal};

#[derive(clap::Args)]
pub struct Flags {
    /// IR, a listing or a code object
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The grid and the arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Print each access's bank conflicts or cache lines, in place of the results
    #[arg(long)]
    memory: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(Flags { input, launch, memory, target }: Flags) -> Result<()> {
    let mut request = target.request();
    let launch = program::read_launch(&launch)?;
    let (module, loaded) = if machine_code::is_machine_code(&input) {
        (None, Loaded::read(&input, &request, Some(launch.name()))?)
    } else {
        (Some(program::read_module(&input, &target.front_end, &mut request)?), Loaded::compiled(&input, &request)?)
    };
    let mut watcher = memory.then(Watcher::profiling);
    match gfxc_sim::run_watched(&loaded.program, module.as_ref(), &launch, watcher.as_mut()) {
        Ok(output) => {
            output.findings.iter().for_each(|finding| terminal::write(&format!("warning: {finding}\n")));
            let profile = watcher.and_then(|watcher| watcher.profile);
            files::write_stdout(&profile.map_or_else(|| output.to_json() + "\n", |profile| as_table(&profile, &loaded)))
        }
        Err(Stop::Fault(what)) => Err(fail(format!("the run stopped: {what}"), None)),
        Err(Stop::NotModelled(why)) => Err(fail(format!("cannot run `{}`: {why}", launch.name()), None)),
    }
}

fn as_table(profile: &Profile, loaded: &Loaded) -> String {
    let line_of = loaded.line_finder();
    let mut rows = vec![["place", "instruction", "at worst", "executions", "cost", "least"].map(String::from).into()];
    for (&(address, memory), traffic) in &profile.accesses {
        let worst = &traffic.worst;
        let verdict = match (memory, worst.ways) {
            (Memory::Lds, 1) => "no bank conflict".into(),
            (Memory::Lds, ways) => format!("{ways}-way bank conflict"),
            (Memory::Global, _) => {
                format!("{} of {} bytes", super::lint::counted(worst.cost as usize, "line"), worst.width)
            }
        };
        let place = match (line_of(address), loaded.program.locate(address)) {
            (Some(line), _) => format!("line {line}"),
            (_, place) => place.map_or(String::new(), |(name, offset)| format!("{name}+{offset:#x}")),
        };
        let sums = [profile.executions[&address], traffic.cost, traffic.least_cost].map(|sum| sum.to_string());
        rows.push([place, traffic.mnemonic.into(), verdict].into_iter().chain(sums).collect());
    }
    table::render(&rows, 3)
}
