//! A diagnostic as text for a terminal, with an excerpt of its line.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Location, Severity};
use crate::input::lines::text_of_lines;

/// As [`Diagnostic::render`], with or without a terminal's colour codes.
pub fn render(diagnostic: &Diagnostic, file_name: &str, source: &str, in_colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let excerpt = diagnostic.location.map(|Location { start, end }| {
        let line = printable(text_of_lines(source).nth(start.line.saturating_sub(1) as usize).unwrap_or_default());
        let offset =
            |column: u32| line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |at| at.0);
        let marked = offset(start.column)..if end.line == start.line { offset(end.column) } else { line.len() };
        let snippet = Snippet::source(line).path(printable(file_name)).line_start(start.line as usize);
        snippet.annotation(AnnotationKind::Primary.span(marked))
    });
    let help = diagnostic.help.as_deref().map(|help| Level::HELP.message(printable(help)));
    let report =
        Group::with_title(level.primary_title(printable(&diagnostic.message))).elements(excerpt).elements(help);
    let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[report]) + "\n"
}

/// Input must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
