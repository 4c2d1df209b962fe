//! Splits text into lines, without their comments.

use std::borrow::Cow;
use std::ops::Range;

pub(super) struct Lines<'a> {
    text: &'a str,
    /// Where the current line starts, and where the next does.
    start: usize,
    next: usize,
    number: u32,
    in_block_comment: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        Lines { text, start: 0, next: 0, number: 0, in_block_comment: false }
    }

    /// The number of the current line, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// A span of the current line, as a span of the text.
    pub fn absolute(&self, span: Range<usize>) -> Range<usize> {
        self.start + span.start..self.start + span.end
    }

    fn next_raw(&mut self) -> Option<&'a str> {
        let line = self.text[self.next..].split_inclusive('\n').next()?;
        (self.start, self.next, self.number) = (self.next, self.next + line.len(), self.number + 1);
        Some(line.trim_end())
    }

    /// The next line. Block comments turn into spaces, so that offsets still hold.
    pub fn next(&mut self) -> Option<Cow<'a, str>> {
        let raw = self.next_raw()?;
        let (bytes, mut line) = (raw.as_bytes(), Cow::Borrowed(raw));
        let (mut at, mut in_string) = (0, false);
        while at < bytes.len() {
            let rest = &bytes[at..];
            if self.in_block_comment {
                let end = rest.windows(2).position(|pair| pair == b"*/").map(|end| at + end + 2);
                self.in_block_comment = end.is_none();
                let end = end.unwrap_or(bytes.len());
                line.to_mut().replace_range(at..end, &" ".repeat(end - at));
                at = end;
                continue;
            }
            match rest {
                [b'\\', ..] if in_string => at += 1,
                [b'"', ..] => in_string = !in_string,
                _ if in_string => {}
                [b';', ..] | [b'/', b'/', ..] => break,
                [b'#', ..] if line[..at].trim().is_empty() => break,
                [b'/', b'*', ..] => {
                    line.to_mut().replace_range(at..at + 2, "  ");
                    (self.in_block_comment, at) = (true, at + 1);
                }
                _ => {}
            }
            at += 1;
        }
        let end = at.min(bytes.len());
        Some(match line {
            Cow::Borrowed(line) => line[..end].into(),
            Cow::Owned(line) => line[..end].to_string().into(),
        })
    }

    /// The text up to the line that starts with `end`, as it is. Spans then count from the start of that text.
    pub fn raw_until(&mut self, end: &str) -> Option<&'a str> {
        let (opening, first) = (self.start, self.next);
        while let Some(line) = self.next_raw() {
            if line.trim_start().starts_with(end) {
                return Some(&self.text[first..std::mem::replace(&mut self.start, first)]);
            }
        }
        self.start = opening;
        None
    }
}
