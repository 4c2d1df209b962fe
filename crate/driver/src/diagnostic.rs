//! Diagnostics as users get them: with lines and columns, as data or as text.

use std::fmt::Write;

use gfxc_ir::limit;
use serde::{Deserialize, Serialize};

use crate::input::lines::{lines, text_of_lines};

/// How many characters of a long line are shown.
const EXCERPT_WIDTH: usize = 110;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// There is no output.
    Error,
    /// There is output, but it may not be what was meant.
    Warning,
    /// Something was assumed.
    Note,
}

/// Both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// From `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

/// What is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    pub location: Option<Location>,
}

/// Gives lines and columns to what the compiler found in `source`.
pub fn locate(source: &str, mut found: Vec<gfxc_ir::Diagnostic>) -> Vec<Diagnostic> {
    if found.is_empty() {
        return Vec::new();
    }
    keep_the_first(&mut found);
    let lines = LineIndex::new(source);
    let convert = |found: gfxc_ir::Diagnostic| Diagnostic {
        severity: match found.severity {
            gfxc_ir::Severity::Error => Severity::Error,
            gfxc_ir::Severity::Warning => Severity::Warning,
            gfxc_ir::Severity::Note => Severity::Note,
        },
        location: (!found.span.is_none())
            .then(|| Location { start: lines.position(found.span.start), end: lines.position(found.span.end) }),
        message: found.message,
        help: found.help,
    };
    found.into_iter().map(convert).collect()
}

/// Nobody reads thousands of them, and each takes time to place and to print.
fn keep_the_first(found: &mut Vec<gfxc_ir::Diagnostic>) {
    let (all, mut counts) = (found.len(), [0; 2]);
    found.retain(|diagnostic| {
        let count = &mut counts[usize::from(diagnostic.is_error())];
        *count += 1;
        *count <= limit::ERRORS
    });
    if found.len() < all {
        let message = format!("{} more diagnostics are not shown", all - found.len());
        found.push(gfxc_ir::Diagnostic::note(gfxc_ir::Span::NONE, message));
    }
}

/// Turns byte offsets into lines and columns.
pub(crate) struct LineIndex<'a> {
    source: &'a str,
    starts: Vec<u32>,
}

impl LineIndex<'_> {
    pub fn new(source: &str) -> LineIndex<'_> {
        LineIndex { source, starts: lines(source).map(|line| line.start as u32).collect() }
    }

    /// Counts from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn line_of(&self, span: gfxc_ir::Span) -> Option<u32> {
        (!span.is_none()).then(|| self.line(span.start))
    }

    fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let start = self.starts[line as usize - 1];
        let before = self.source[start as usize..].char_indices().take_while(|&(at, _)| at < (offset - start) as usize);
        Position { line, column: before.count() as u32 + 1 }
    }
}

impl Diagnostic {
    /// One that concerns no place in the input.
    pub fn new(severity: Severity, message: impl Into<String>, help: Option<String>) -> Diagnostic {
        Diagnostic { severity, message: message.into(), help, location: None }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The text for a terminal, with an excerpt of `source`. It ends in a newline.
    pub fn render(&self, file_name: &str, source: &str) -> String {
        render(self, file_name, source, false)
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(Location { start, .. }) = self.location {
            write!(out, "{}:{}: ", start.line, start.column)?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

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
