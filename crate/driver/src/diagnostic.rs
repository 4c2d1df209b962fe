//! Diagnostics as users get them: with lines and columns, as data or as text.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// How many characters of a long line are shown.
const EXCERPT_WIDTH: usize = 110;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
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
pub fn locate(source: &str, found: Vec<gfxc_ir::Diagnostic>) -> Vec<Diagnostic> {
    if found.is_empty() {
        return Vec::new();
    }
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

/// Turns byte offsets into lines and columns.
pub(crate) struct LineIndex<'a> {
    source: &'a str,
    starts: Vec<u32>,
}

impl LineIndex<'_> {
    pub fn new(source: &str) -> LineIndex<'_> {
        let starts = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        LineIndex { source, starts }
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
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        let mut out = format!("{severity}: {}\n", printable(&self.message));
        let margin = " ".repeat(self.location.map_or(1, |location| location.start.line.to_string().len()));
        if let Some(Location { start, end }) = self.location {
            let line = source.lines().nth(start.line.saturating_sub(1) as usize).unwrap_or_default();
            let end_column = if end.line == start.line { end.column as usize } else { usize::MAX };
            let (text, carets) = excerpt(line, start.column.saturating_sub(1) as usize, end_column.saturating_sub(1));
            let Position { line, column } = start;
            _ = writeln!(
                out,
                "{margin}--> {file_name}:{line}:{column}\n{margin} |\n{line} | {text}\n{margin} | {carets}"
            );
        }
        if let Some(help) = &self.help {
            _ = writeln!(out, "{margin} = help: {}", printable(help));
        }
        out
    }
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
