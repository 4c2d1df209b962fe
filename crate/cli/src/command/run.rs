//! `gfxc run`: runs a kernel, shader or function in the simulator.

use gfxc_sim::Stop;

use crate::arguments::Arguments;
use crate::{Result, fail, files, machine_code, program, target};

pub fn run(mut arguments: Arguments) -> Result<()> {
    let mut request = target::request_from_flags(&mut arguments)?;
    let launch = arguments.path("launch")?;
    let (Some(input), Some(launch)) = (arguments.finish()?, launch) else {
        return Err(fail("`run` needs a program and a launch file".into(), Some("gfxc run FILE --launch LAUNCH.json")));
    };
    let launch = program::read_launch(&launch)?;
    let (module, program) = if machine_code::is_machine_code(&input) {
        (None, program::read_program(&input, &request)?)
    } else {
        (Some(program::read_module(&input, &mut request)?), program::compile_program(&input, &request)?)
    };
    match gfxc_sim::run(&program, module.as_ref(), &launch) {
        Ok(output) => files::write_stdout(&(output.to_json() + "\n")),
        Err(Stop::Fault(what)) => Err(fail(format!("the run stopped: {what}"), None)),
        Err(Stop::NotModelled(why)) => Err(fail(format!("cannot run `{}`: {why}", launch.name()), None)),
    }
}
