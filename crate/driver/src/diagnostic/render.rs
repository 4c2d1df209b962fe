//! A diagnostic as text for a terminal, with an excerpt of its line.

use std::fmt::Write;

use super::{Diagnostic, Location, Severity};
use crate::input::lines::text_of_lines;

/// How many characters of a long line are shown.
const EXCERPT_WIDTH: usize = 110;

/// As [`Diagnostic::render`], with or without a terminal's colour codes.
pub fn render(diagnostic: &Diagnostic, file_name: &str, source: &str, in_colour: bool) -> String {
    const BOLD: &str = "1";
    const BLUE: &str = "1;34";
    let paint = |colour: &str, text: &str| if in_colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() };
    let (severity, colour) = match diagnostic.severity {
        Severity::Error => ("error", "1;31"),
        Severity::Warning => ("warning", "1;33"),
        Severity::Note => ("note", "1;36"),
    };
    let mut out = format!("{}: {}\n", paint(colour, severity), paint(BOLD, &printable(&diagnostic.message)));
    let margin = " ".repeat(diagnostic.location.map_or(1, |location| location.start.line.to_string().len()));
    if let Some(Location { start, end }) = diagnostic.location {
        let line = text_of_lines(source).nth(start.line.saturating_sub(1) as usize).unwrap_or_default();
        let end_column = if end.line == start.line { end.column as usize } else { usize::MAX };
        let (text, carets) = excerpt(line, start.column.saturating_sub(1) as usize, end_column.saturating_sub(1));
        let (arrow, bar, number) = (paint(BLUE, "-->"), paint(BLUE, "|"), paint(BLUE, &start.line.to_string()));
        _ = writeln!(out, "{margin}{arrow} {}:{}:{}", printable(file_name), start.line, start.column);
        _ = writeln!(out, "{margin} {bar}\n{number} {bar} {text}\n{margin} {bar} {}", paint(colour, &carets));
    }
    if let Some(help) = &diagnostic.help {
        _ = writeln!(out, "{margin} {} {}: {}", paint(BLUE, "="), paint(BOLD, "help"), printable(help));
    }
    out
}

/// Input must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The part of a line around the characters `start..end`, and the carets that go under it.
fn excerpt(line: &str, start: usize, end: usize) -> (String, String) {
    let first = if start > EXCERPT_WIDTH * 3 / 4 { start - EXCERPT_WIDTH / 3 } else { 0 };
    let mut rest = line.chars().skip(first);
    let shown: String = rest.by_ref().take(EXCERPT_WIDTH).collect();
    let (before, after) = (if first > 0 { "..." } else { "" }, if rest.next().is_some() { "..." } else { "" });
    let width = end.min(first + shown.chars().count()).saturating_sub(start).max(1);
    (format!("{before}{}{after}", printable(&shown)), " ".repeat(before.len() + start - first) + &"^".repeat(width))
}
