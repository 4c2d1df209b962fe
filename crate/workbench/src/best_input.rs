//! Fills the Run tab's form with the input that reached the most code in a check.

use gfxc_driver::link::{LaunchArgument, LaunchForm};
use gfxc_sim::{Effort, Launch};
use serde_json::Value;

use crate::run::{RunJob, simulate};
use crate::subject::{Loaded, read_ir};
use crate::{Progress, Result, error, form, numbers};

/// The job's form says which function is meant, which arguments are buffers, and of what.
pub fn best_input(RunJob { subject, form }: RunJob, progress: Progress) -> Result<LaunchForm> {
    let (module, loaded) = (read_ir(&subject.request.source)?, Loaded::new(&subject)?);
    let function = form::function(&module, &form)?;
    let tell = &mut |runs, coverage: &gfxc_sim::Coverage| progress(&format!("input {runs}, {coverage}"));
    let checked = gfxc_sim::check_with_progress(&module, &loaded.program, function, Effort::default(), tell);
    let best = checked.best_input.ok_or_else(|| error(format!("No input was found: {}", checked.verdict)))?;
    let elements: Vec<_> = form.arguments.iter().map(|own| (own.kind == "buffer").then_some(&*own.element)).collect();
    let found = form_of(&best.with_buffers(&elements), form.function.clone());
    let launch = Launch::from_json(&form::Parameters::of(Some(&module), &loaded, &found)?.launch_file(&found)?)
        .map_err(error)?;
    match simulate(&loaded, Some(&module), &launch) {
        Ok(_) => Ok(found),
        Err(_) => Err(error("The best input needs memory or lanes that the form cannot describe")),
    }
}

fn form_of(launch: &Launch, function: String) -> LaunchForm {
    let file: Value = serde_json::from_str(&launch.to_json()).unwrap_or_default();
    let argument = |argument: &Value| {
        let kind = ["buffer", "lanes"].into_iter().find(|&kind| argument.get(kind).is_some()).unwrap_or("value");
        let element = argument["type"].as_str().unwrap_or_default();
        LaunchArgument { kind: kind.into(), element: element.into(), numbers: numbers::write(&argument[kind]) }
    };
    LaunchForm {
        function,
        groups: numbers::show(&file["groups"]),
        group_size: numbers::show(&file["group_size"]),
        dynamic_lds: file["dynamic_lds"].as_u64().unwrap_or(0).to_string(),
        arguments: file["args"].as_array().into_iter().flatten().map(argument).collect(),
    }
}
