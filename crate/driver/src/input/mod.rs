//! From what people really paste to a verified module.

mod clean;
mod encoding;
mod foreign;
pub(crate) mod lines;
mod run_line;

pub(crate) use clean::is_bundle;
pub use encoding::decode;
use gfxc_ir::{Diagnostic, Module};
pub(crate) use run_line::run_line_flag;

/// Reads and verifies IR. Spans refer to `source` as it is, whatever had to be ignored in it.
pub fn read(source: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    let mut found = Vec::new();
    let mut module = if clean::is_bundle(source) { None } else { gfxc_ir::read(source, &mut found) };
    // Clean input is the common case, and pays nothing for this.
    if module.is_none() && source.len() <= gfxc_ir::limit::INPUT_SIZE {
        let cleaned = clean::clean(source);
        if cleaned != source || found.is_empty() {
            found.clear();
            module = gfxc_ir::read(&cleaned, &mut found);
        }
        let diagnose = || foreign::several_dumps(source, &found).or_else(|| foreign::recognise(&cleaned));
        if let Some(diagnosis) = module.is_none().then(diagnose).flatten() {
            found = vec![diagnosis];
        }
    }
    if let Some(module) = &module {
        found.extend(gfxc_ir::verify(module));
    }
    let is_valid = !found.iter().any(Diagnostic::is_error);
    diagnostics.append(&mut found);
    module.filter(|_| is_valid)
}
