//! Diagnostics as users get them: with lines and columns, as data or as text.

mod locate;
mod render;

pub(crate) use locate::LineIndex;
pub use locate::locate;
pub use render::render;
use serde::{Deserialize, Serialize};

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
