//! Turns the files that `run` and `check` are given into what the simulator takes.

use std::path::Path;

use gfxc_driver::{FileType, Request, internal};
use gfxc_ir::Module;
use gfxc_object::{Assembly, Object};
use gfxc_sim::{Launch, Program};

use crate::command::compile::compile;
use crate::front_end::FrontEnd;
use crate::{Failed, Result, fail, files, machine_code};

/// Reads the IR at `path` into `request`, and parses it.
pub fn read_module(path: &Path, front_end: &FrontEnd, request: &mut Request) -> Result<Module> {
    request.source = front_end.read(path, request)?;
    let mut found = Vec::new();
    match internal::read(&request.source, &mut found) {
        Some(module) => Ok(module),
        None => files::report(&internal::locate(&request.source, found), path, &request.source).and(Err(Failed)),
    }
}

/// Compiles the IR in `request`, which came from `path`.
pub fn compile_program(path: &Path, request: &Request) -> Result<Program> {
    let mut request = request.clone();
    request.file_type = FileType::Obj;
    load(Object::from_bytes(&compile(&request, path)?), path, &request)
}

/// Reads a code object, or assembly, which comes with the bytes of each line.
pub fn read_program(path: &Path, request: &Request) -> Result<(Program, Option<Assembly>)> {
    let (object, listing) = machine_code::read_with_lines(path, request)?;
    Ok((load(Ok(object), path, request)?, listing))
}

fn load(object: std::result::Result<Object, gfxc_object::Error>, path: &Path, request: &Request) -> Result<Program> {
    let [_, _, features] = request.target_flags();
    object
        .and_then(|object| Program::load(&object, features))
        .map_err(|error| fail(format!("cannot load `{}`: {error}", path.display()), error.help.as_deref()))
}

pub fn read_launch(path: &Path) -> Result<Launch> {
    Launch::from_json(&files::read_text(path)?).map_err(|why| {
        fail(format!("`{}` is no launch file: {why}", path.display()), Some("docs/formats.md describes the format"))
    })
}
