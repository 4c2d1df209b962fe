//! From what people really paste to a verified module.

mod clean;
mod encoding;
mod foreign;

pub use encoding::decode;
use gfxc_ir::{Diagnostic, Module};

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
        if let Some(diagnosis) = module.is_none().then(|| foreign::recognise(&cleaned)).flatten() {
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

/// The value of `-flag` on the first `; RUN:` line that runs llc for AMD GPUs.
pub(crate) fn run_line_flag<'a>(source: &'a str, flag: &str) -> Option<&'a str> {
    let comments =
        source.lines().map(str::trim).filter(|line| !line.is_empty()).take_while(|line| line.starts_with(';'));
    let mut commands = comments.filter_map(|line| Some(line.split_once("RUN:")?.1));
    let command = commands.find(|command| command.contains("llc") && !command.contains("=r600"))?;
    let mut words = command.split('|').next()?.split_whitespace();
    while let Some(word) = words.next() {
        match word.strip_prefix('-').and_then(|word| word.trim_start_matches('-').strip_prefix(flag)) {
            Some("") => return words.next(),
            Some(rest) if rest.starts_with('=') => return Some(rest[1..].trim_matches(['"', '\''])),
            _ => {}
        }
    }
    None
}
