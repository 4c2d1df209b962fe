//! Splits text into lines, without their comments. The lines that macros make come in between.

use std::borrow::Cow;
use std::ops::Range;

/// The most bytes that macros and repetition may add to a text. A line counts as at least [`LEAST_LINE`].
pub(super) const MAX_EXPANSION: usize = 32 << 20;
const LEAST_LINE: usize = 32;
const MAX_NESTING: usize = 256;

/// A line with its comments and its end, and the line of the text that it stands for.
#[derive(Clone, Default)]
pub(super) struct RawLine<'a> {
    /// Borrowed if it is that line itself.
    pub text: Cow<'a, str>,
    number: u32,
    span: Range<usize>,
}

impl<'a> RawLine<'a> {
    pub fn with_text(&self, text: String) -> RawLine<'a> {
        RawLine { text: text.into(), number: self.number, span: self.span.clone() }
    }
}

struct Insertion<'a> {
    lines: std::vec::IntoIter<RawLine<'a>>,
    /// For a macro: how many conditions were open where it was used.
    open_conditions: Option<usize>,
}

pub(super) struct Lines<'a> {
    text: &'a str,
    /// Where the next line of the text starts, and how many come before it.
    next: usize,
    count: u32,
    current: RawLine<'a>,
    in_block_comment: bool,
    insertions: Vec<Insertion<'a>>,
    inserted_bytes: usize,
    /// The lines that were assembled, and whether they differ from those of the text.
    transcript: Vec<RawLine<'a>>,
    is_expanded: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let (current, insertions, transcript) = Default::default();
        let (in_block_comment, is_expanded) = (false, false);
        Lines {
            text,
            next: 0,
            count: 0,
            current,
            in_block_comment,
            insertions,
            inserted_bytes: 0,
            transcript,
            is_expanded,
        }
    }

    /// The number of the current line, from 1.
    pub fn number(&self) -> u32 {
        self.current.number
    }

    pub fn current(&self) -> RawLine<'a> {
        self.current.clone()
    }

    /// Spans count from this earlier line again.
    pub fn return_to(&mut self, line: RawLine<'a>) {
        self.current = line;
    }

    /// The current line, if it is not in the text as such.
    pub fn expansion(&self) -> Option<&str> {
        matches!(self.current.text, Cow::Owned(_)).then(|| self.current.text.trim())
    }

    /// A span of the current line, as a span of the text.
    pub fn absolute(&self, span: Range<usize>) -> Range<usize> {
        let own = &self.current.span;
        if self.expansion().is_some() { own.clone() } else { own.start + span.start..own.start + span.end }
    }

    /// These lines come next.
    pub fn insert(
        &mut self,
        lines: impl ExactSizeIterator<Item = RawLine<'a>>,
        open_conditions: Option<usize>,
    ) -> Result<(), String> {
        if self.insertions.len() == MAX_NESTING {
            return Err(format!("macros are nested beyond the limit of {MAX_NESTING} levels"));
        }
        let too_much = || format!("macros and repetition pass the limit of {} MiB of text", MAX_EXPANSION >> 20);
        // Their number alone may tell, before any of them is made.
        if lines.len() > MAX_EXPANSION.saturating_sub(self.inserted_bytes) / LEAST_LINE {
            return Err(too_much());
        }
        let mut kept = Vec::with_capacity(lines.len());
        for line in lines {
            self.inserted_bytes += line.text.len().max(LEAST_LINE);
            if self.inserted_bytes > MAX_EXPANSION {
                return Err(too_much());
            }
            kept.push(line);
        }
        self.insertions.push(Insertion { lines: kept.into_iter(), open_conditions });
        Ok(())
    }

    /// Drops the rest of the innermost macro, and gives the conditions that were open before it.
    pub fn leave_macro(&mut self) -> Option<usize> {
        std::iter::from_fn(|| self.insertions.pop()).find_map(|insertion| insertion.open_conditions)
    }

    /// In the transcript, the current line becomes a comment from this offset on.
    pub fn comment_out(&mut self, offset: usize) {
        self.is_expanded = true;
        if let Some(line) = self.transcript.last_mut() {
            line.text.to_mut().insert_str(offset, "; ");
        }
    }

    /// The text without its macros, and for each line its number in the original. Nothing, if it has none.
    pub fn into_transcript(self) -> Option<(String, Vec<u32>)> {
        let line = |line: &RawLine| (format!("{}\n", line.text.trim_end()), line.number);
        self.is_expanded.then(|| self.transcript.iter().map(line).unzip())
    }

    fn advance(&mut self) -> Option<()> {
        while let Some(insertion) = self.insertions.last_mut() {
            if let Some(line) = insertion.lines.next() {
                self.current = line;
                return Some(());
            }
            self.insertions.pop();
        }
        let line = self.text[self.next..].split_inclusive('\n').next()?;
        let span = self.next..self.next + line.trim_end().len();
        (self.next, self.count) = (self.next + line.len(), self.count + 1);
        self.current = RawLine { text: line.into(), number: self.count, span };
        Some(())
    }

    /// The next line, to be assembled.
    pub fn next(&mut self) -> Option<Cow<'a, str>> {
        let (raw, code) = self.take()?;
        self.transcript.push(raw);
        Some(code)
    }

    /// The next line, with and without its comments. It is left out of the transcript.
    pub fn take(&mut self) -> Option<(RawLine<'a>, Cow<'a, str>)> {
        self.advance()?;
        let code = match self.current.text.clone() {
            Cow::Borrowed(raw) => self.without_comments(raw.trim_end()),
            Cow::Owned(raw) => self.without_comments(raw.trim_end()).into_owned().into(),
        };
        Some((self.current(), code))
    }

    /// Block comments turn into spaces, so that offsets still hold.
    fn without_comments<'t>(&mut self, raw: &'t str) -> Cow<'t, str> {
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
        match line {
            Cow::Borrowed(line) => line[..end].into(),
            Cow::Owned(line) => line[..end].to_string().into(),
        }
    }

    /// The text up to the line that starts with `end`, as it is. Spans then count from the start of that text.
    pub fn raw_until(&mut self, end: &str) -> Option<String> {
        let (opening, first, mut text) = (self.current(), self.transcript.len(), String::new());
        while self.advance().is_some() {
            self.transcript.push(self.current());
            if self.current.text.trim_start().starts_with(end) {
                self.current = self.transcript[first].clone();
                return Some(text);
            }
            text += &self.current.text;
        }
        self.current = opening;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_lines_are_refused_before_any_is_made() {
        let most = MAX_EXPANSION / LEAST_LINE;
        let mut lines = Lines::new("");
        let refusal = lines.insert((0..most + 1).map(|_| unreachable!()), None).unwrap_err();
        assert!(refusal.contains("32 MiB"), "{refusal}");
        assert_eq!(lines.insert((0..most).map(|_| RawLine::default()), None), Ok(()));
        assert_eq!(lines.insert((0..1).map(|_| unreachable!()), None), Err(refusal));
    }
}
