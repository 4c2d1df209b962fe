//! `gfxc link` and `gfxc unlink`: from IR to a link that opens it in the page, and back.

use std::path::Path;

use gfxc_driver::link::{self, State};

use crate::arguments::Arguments;
use crate::{Result, fail, files, target};

/// Where `./dev serve` puts the page.
const DEFAULT_BASE: &str = "http://127.0.0.1:8080/";

pub fn link(mut arguments: Arguments) -> Result<()> {
    let mut request = target::request_from_flags(&mut arguments)?;
    target::take_assumptions(&mut arguments, &mut request)?;
    let base = arguments.text("base")?.or_else(|| std::env::var("GFXC_BASE_URL").ok().filter(|base| !base.is_empty()));
    let base = base.as_deref().unwrap_or(DEFAULT_BASE).split('#').next().unwrap_or_default();
    request.source = files::read_text(&arguments.finish()?.unwrap_or_else(|| "-".into()))?;
    // Input that fails, or even crashes the compiler, is just what a bug report links to.
    let output_hash = std::panic::catch_unwind(|| gfxc_driver::compile(&request).output_hash).unwrap_or_default();
    let mut state = State::new(request);
    state.output_hash = output_hash;
    files::write_stdout(&format!("{base}{}\n", link::encode(state)))
}

pub fn unlink(arguments: Arguments) -> Result<()> {
    let url = match arguments.finish()? {
        Some(word) if !files::is_standard(&word) => word.to_string_lossy().into_owned(),
        _ => String::from_utf8_lossy(&files::read(Path::new("-"))?).into_owned(),
    };
    let state = link::decode(&url).map_err(|error| fail(error.message, error.help.as_deref()))?;
    files::write_stdout(&state.request.source)
}
