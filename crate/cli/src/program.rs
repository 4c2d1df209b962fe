//! Turns the files that `run` and `check` are given into what the simulator takes.

use std::path::Path;

use gfxc_driver::internal::{self, Reading};
use gfxc_driver::{FileType, Request};
use gfxc_ir::Module;
use gfxc_object::Object;
use gfxc_sim::{Launch, Program};

use crate::command::compile::compile;
use crate::front_end::FrontEnd;
use crate::machine_code::Code;
use crate::{Failed, Result, fail, files};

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
fn compile_program(path: &Path, request: &Request) -> Result<Program> {
    let mut request = request.clone();
    request.file_type = FileType::Obj;
    load(Object::from_bytes(&compile(&request, path)?), path, &request)
}

/// Machine code that is ready to run, and if it was a listing, how that was read.
pub struct Loaded {
    pub program: Program,
    pub reading: Option<Reading>,
}

impl Loaded {
    /// One for each of the code objects in `code`, which came from `path`.
    pub fn all(code: Code, path: &Path, request: &Request) -> Result<Vec<Loaded>> {
        let objects = code.objects(path, request)?.into_iter();
        objects.map(|(object, reading)| Ok(Loaded { program: load(Ok(object), path, request)?, reading })).collect()
    }

    /// Of several code objects, it takes the one that has `function`.
    pub fn read(path: &Path, request: &Request, function: Option<&str>) -> Result<Loaded> {
        Ok(Loaded::all(Code::read(path, request)?.only_one(path, function)?, path, request)?.remove(0))
    }

    pub fn compiled(path: &Path, request: &Request) -> Result<Loaded> {
        Ok(Loaded { program: compile_program(path, request)?, reading: None })
    }

    /// Gives the line of the listing that an address belongs to.
    pub fn line_finder(&self) -> impl Fn(u64) -> Option<u32> {
        let finder = self.reading.as_ref().map(|reading| (reading, self.program.line_finder(&reading.assembly)));
        move |address| finder.as_ref().and_then(|(reading, line_of)| reading.origin(line_of(address)?))
    }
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
