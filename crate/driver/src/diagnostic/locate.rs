//! From the compiler's byte offsets to lines and columns.

use gfxc_ir::limit;

use super::{Diagnostic, Location, Position, Severity};
use crate::input::lines::lines;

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
    /// For every [`STRIDE`]th offset, how many lines start before it. Each instruction of a report asks for its line.
    lines_before: Vec<u32>,
}

const STRIDE: usize = 128;

impl LineIndex<'_> {
    pub fn new(source: &str) -> LineIndex<'_> {
        let (mut starts, mut lines_before) = (Vec::new(), Vec::new());
        for line in lines(source) {
            lines_before.resize(line.start / STRIDE + 1, starts.len() as u32);
            starts.push(line.start as u32);
        }
        LineIndex { source, starts, lines_before }
    }

    /// Counts from 1.
    pub fn line(&self, offset: u32) -> u32 {
        let before = self.lines_before.get(offset as usize / STRIDE).map_or(self.starts.len(), |&count| count as usize);
        (before + self.starts[before..].iter().take_while(|&&start| start <= offset).count()) as u32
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

#[cfg(test)]
mod tests {
    use super::{LineIndex, STRIDE};

    #[test]
    fn each_offset_is_on_the_line_that_counting_gives() {
        let lengths = [STRIDE - 1, 0, 0, 5, 3 * STRIDE, STRIDE - 9, 1, 2 * STRIDE];
        let source = lengths.map(|length| "x".repeat(length)).join("\n");
        let index = LineIndex::new(&source);
        for offset in 0..=source.len() {
            assert_eq!(index.line(offset as u32) as usize, source[..offset].matches('\n').count() + 1, "{offset}");
        }
    }
}
