//! Lines as an editor shows them: each ends at LF, at CRLF, or at a CR alone.

use std::ops::Range;

/// Where each line is, without its end. After a final line end comes one empty line.
pub(crate) fn lines(text: &str) -> Lines<'_> {
    Lines { text, next: 0, stretch_end: None }
}

pub(crate) fn text_of_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).map(|line| &text[line])
}

pub(crate) struct Lines<'a> {
    text: &'a str,
    next: usize,
    /// The next LF or the end of the text, once it has been looked for.
    stretch_end: Option<usize>,
}

impl Iterator for Lines<'_> {
    type Item = Range<usize>;

    /// Two searches for one character each are faster than one search for either.
    fn next(&mut self) -> Option<Range<usize>> {
        let (start, rest) = (self.next, self.text.get(self.next..)?);
        let known = self.stretch_end.filter(|&end| end >= start);
        let stretch_end = known.unwrap_or_else(|| start + rest.find('\n').unwrap_or(rest.len()));
        let end = self.text[start..stretch_end].find('\r').map_or(stretch_end, |at| start + at);
        self.stretch_end = Some(stretch_end);
        self.next = end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 };
        Some(start..end)
    }
}
