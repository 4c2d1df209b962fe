//! Assembly text and code objects as input files.

use std::path::Path;

use gfxc_driver::{Diagnostic, Request, internal};
use gfxc_object::Object;

use crate::{Failed, Result, fail, files};

pub fn is_machine_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["s", "o", "hsaco", "co"].iter().any(|known| extension == *known))
}

/// Assembles the text at `path`, or reads the object there.
pub fn read(path: &Path, request: &Request) -> Result<Object> {
    let bytes = files::read(path)?;
    if Object::is_elf(&bytes) || path.extension().is_some_and(|extension| extension != "s") {
        return reported(internal::read_object(&bytes), path, "");
    }
    let mut request = request.clone();
    request.source =
        gfxc_driver::decode(bytes).map_err(|diagnostic| fail(diagnostic.message, diagnostic.help.as_deref()))?;
    reported(internal::assemble(&request), path, &request.source)
}

/// The file at `path` as the kind of file that the request asks for.
pub fn convert(path: &Path, request: &Request) -> Result<Vec<u8>> {
    reported(internal::write_object(&read(path, request)?, request), path, "")
}

fn reported<T>(outcome: std::result::Result<T, Vec<Diagnostic>>, path: &Path, source: &str) -> Result<T> {
    outcome.or_else(|diagnostics| files::report(&diagnostics, path, source).and(Err(Failed)))
}
