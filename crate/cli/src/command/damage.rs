//! `gfxc damage`, for those who work on gfxc: compiles IR files cut short, and with single lines deleted.
//!
//! Standard input lists the files. Each copy must give code or an error; a panic, or silence, is a failure.

use std::path::{Path, PathBuf};

use gfxc_driver::{Diagnostic, Request, internal};

use crate::target::TargetFlags;
use crate::{Failed, Result, files};

/// For each file, and for each of the two kinds of damage.
const PLACES: usize = 20;

#[derive(clap::Args)]
pub struct Flags {
    /// The files' names, one on each line
    #[arg(default_value = "-")]
    list: PathBuf,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(Flags { list, target }: Flags) -> Result<()> {
    let (flags, list) = (target.request(), files::read_text(&list)?);
    let (mut compiled, mut refused, mut failed) = (0, 0, 0);
    for path in list.lines() {
        let text = files::read_text(Path::new(path))?;
        let mut request = with_target_of(&text, &flags);
        for (what, copy) in cuts(&text).chain(deletions(&text)) {
            request.source = copy;
            match std::panic::catch_unwind(|| outcome(&request)) {
                Ok((true, false)) => compiled += 1,
                Ok((false, true)) => refused += 1,
                _ => {
                    files::write_stdout(&format!("{path}: fails {what}\n"))?;
                    failed += 1;
                }
            }
        }
    }
    files::write_stdout(&format!("damaged copies: {compiled} compiled, {refused} refused, {failed} failed\n"))?;
    if failed > 0 || compiled + refused == 0 { Err(Failed) } else { Ok(()) }
}

/// Whether there is code, and whether there is an error.
fn outcome(request: &Request) -> (bool, bool) {
    let compilation = internal::compile(request, internal::Effort::default());
    compilation.diagnostics.iter().for_each(|diagnostic| _ = diagnostic.render("", &request.source));
    (compilation.output.is_some(), compilation.diagnostics.iter().any(Diagnostic::is_error))
}

/// A file may name its target in a line `; TARGET: triple processor features`.
fn with_target_of(text: &str, flags: &Request) -> Request {
    let mut request = flags.clone();
    let header = text.lines().find_map(|line| line.strip_prefix("; TARGET:")).unwrap_or_default();
    let fields = [&mut request.triple, &mut request.cpu, &mut request.mattr];
    fields.into_iter().zip(header.split_whitespace()).for_each(|(field, word)| *field = word.into());
    request
}

/// Evenly spread over `0..count`.
fn places(count: usize) -> impl Iterator<Item = usize> {
    let places = PLACES.min(count);
    (0..places).map(move |index| (2 * index + 1) * count / (2 * places))
}

fn cuts(text: &str) -> impl Iterator<Item = (String, String)> {
    let cut = |at| (format!("when cut after {at} bytes"), String::from_utf8_lossy(&text.as_bytes()[..at]).into_owned());
    places(text.len()).map(cut)
}

/// Blank lines and comments would not be missed.
fn deletions(text: &str) -> impl Iterator<Item = (String, String)> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_code = |&index: &usize| lines[index].trim_start().starts_with(|first| first != ';');
    let code: Vec<usize> = (0..lines.len()).filter(is_code).collect();
    places(code.len()).map(move |place| {
        let index = code[place];
        (format!("without line {}", index + 1), lines[..index].concat() + &lines[index + 1..].concat())
    })
}
