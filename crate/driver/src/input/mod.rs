//! From what people really paste to a verified module.

mod clean;
mod encoding;
mod foreign;
mod kind;
pub(crate) mod lines;
mod run_line;
mod surroundings;

pub use encoding::{decode, refuse_binary};
use gfxc_ir::{Diagnostic, Module};
pub use kind::InputKind;
pub(crate) use run_line::run_line_flag;
pub(crate) use surroundings::is_bundle;

use crate::Request;

/// As [`read`], but IR for a target that we lack gets that one error, not one for each type and intrinsic of its own.
pub(crate) fn read_to_compile(request: &Request, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    let module = read(&request.source, diagnostics);
    if module.is_none() && !is_bundle(&request.source) {
        let (header, mut found) = (triple_alone(&request.source).unwrap_or_default(), Vec::new());
        if gfxc_codegen::choose_target(&header, request.target_flags(), &mut found).is_none() {
            *diagnostics = found;
        }
    }
    module
}

/// The text with all that [`read`] would skip made blank, so that more IR can be put after it.
pub fn ir_alone(source: &str) -> String {
    clean::clean(source).text
}

/// A module that has only the text's triple.
fn triple_alone(source: &str) -> Option<Module> {
    let line = lines::lines(source).find(|line| source[line.clone()].starts_with("target triple"))?;
    let mut module = gfxc_ir::read(&source[line.clone()], &mut Vec::new())?;
    module.triple_span.start += line.start as u32;
    module.triple_span.end += line.start as u32;
    Some(module)
}

/// Reads and verifies IR. Spans refer to `source` as it is, whatever had to be ignored in it.
pub fn read(source: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    let mut found = Vec::new();
    let mut module = if is_bundle(source) { None } else { gfxc_ir::read(source, &mut found) };
    // Clean input is the common case, and pays nothing for this.
    if module.is_none() && source.len() <= gfxc_ir::limit::INPUT_SIZE {
        let clean::Cleaned { text: cleaned, mut notes } = clean::clean(source);
        if cleaned != source || found.is_empty() {
            found.clear();
            module = gfxc_ir::read(&cleaned, &mut found);
        }
        let diagnosis = foreign::part_of_log(source, &found).or_else(|| foreign::machine_ir(source));
        match diagnosis.or_else(|| module.is_none().then(|| foreign::recognise(&cleaned))?) {
            Some(diagnosis) => (module, found) = (None, vec![diagnosis]),
            None => found.append(&mut notes),
        }
    }
    if let Some(module) = &module {
        found.extend(gfxc_ir::verify(module));
    }
    let is_valid = !found.iter().any(Diagnostic::is_error);
    diagnostics.append(&mut found);
    module.filter(|_| is_valid)
}
