//! `gfxc run`: runs a kernel, shader or function in the simulator.

use std::path::PathBuf;

use gfxc_sim::Stop;

use crate::target::TargetFlags;
use crate::{Result, fail, files, machine_code, program, terminal};

#[derive(clap::Args)]
pub struct Flags {
    /// IR, a listing or a code object
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The grid and the arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(Flags { input, launch, target }: Flags) -> Result<()> {
    let mut request = target.request();
    let launch = program::read_launch(&launch)?;
    let (module, program) = if machine_code::is_machine_code(&input) {
        (None, program::read_program(&input, &request)?.0)
    } else {
        (
            Some(program::read_module(&input, &target.front_end, &mut request)?),
            program::compile_program(&input, &request)?,
        )
    };
    match gfxc_sim::run(&program, module.as_ref(), &launch) {
        Ok(output) => {
            output.findings.iter().for_each(|finding| terminal::write(&format!("warning: {finding}\n")));
            files::write_stdout(&(output.to_json() + "\n"))
        }
        Err(Stop::Fault(what)) => Err(fail(format!("the run stopped: {what}"), None)),
        Err(Stop::NotModelled(why)) => Err(fail(format!("cannot run `{}`: {why}", launch.name()), None)),
    }
}
