//! Assembly text and code objects as input files.

use std::path::Path;

use gfxc_driver::{Diagnostic, Request, internal};
use gfxc_object::{Assembly, Object};

use crate::{Failed, Result, files};

pub fn is_machine_code(path: &Path) -> bool {
    files::has_extension(path, &["s", "o", "hsaco", "co"])
}

/// Assembles the text at `path`, or reads the object there.
pub fn read(path: &Path, request: &Request) -> Result<Object> {
    Ok(read_with_lines(path, request)?.0)
}

pub fn read_with_lines(path: &Path, request: &Request) -> Result<(Object, Option<Assembly>)> {
    let bytes = files::read(path)?;
    if Object::is_elf(&bytes) || files::has_extension(path, &["o", "hsaco", "co"]) {
        return Ok((reported(internal::read_object(&bytes), path, "")?, None));
    }
    let mut request = request.clone();
    request.source = files::decode(bytes)?;
    let assembly = reported(internal::assemble_lines(&request), path, &request.source)?;
    Ok((assembly.object.clone(), Some(assembly)))
}

/// The file at `path` as the kind of file that the request asks for.
pub fn convert(path: &Path, request: &Request) -> Result<Vec<u8>> {
    reported(internal::write_object(&read(path, request)?, request), path, "")
}

fn reported<T>(outcome: std::result::Result<T, Vec<Diagnostic>>, path: &Path, source: &str) -> Result<T> {
    outcome.or_else(|diagnostics| files::report(&diagnostics, path, source).and(Err(Failed)))
}
