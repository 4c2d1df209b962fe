//! Blanks out what terminals, logs and chats put around IR. Every line keeps its offset and its length.

use std::ops::Range;

use gfxc_ir::{Diagnostic, Span};

use super::lines::lines;
use super::surroundings::{device_part, embedded_module, fenced_block, foreign_lines, is_blank_or_comment, is_fence};

/// Finds the part of a text that is to be read, if the text has its form.
type Finder = fn(&str) -> Option<Range<usize>>;

const PARTS: [(Finder, &str); 3] = [
    (fenced_block, "only the first code block that holds IR is read"),
    (device_part, "only the bundle's first part for an AMD GPU is read"),
    (embedded_module, "only the IR at the top of llc's dump is read"),
];

pub(super) struct Cleaned {
    pub text: String,
    /// One for each run of lines that was skipped.
    pub notes: Vec<Diagnostic>,
}

pub(super) fn clean(source: &str) -> Cleaned {
    let mut text = String::with_capacity(source.len());
    for line in lines(source) {
        text += &source[text.len()..line.start];
        clean_line(&source[line], &mut text);
    }
    text += &source[text.len()..];
    let mut cleaned = Cleaned { text, notes: Vec::new() };
    for (find, why) in PARTS {
        if let Some(kept) = find(&cleaned.text) {
            let outside = lines(&cleaned.text).filter(|line| !kept.contains(&line.start));
            cleaned.skip(outside.collect(), why);
        }
    }
    cleaned.skip(foreign_lines(&cleaned.text), "only IR is read, and a comment starts with `;`");
    cleaned
}

impl Cleaned {
    /// Blanks these lines, which are in order.
    fn skip(&mut self, skipped: Vec<Range<usize>>, why: &str) {
        let (mut runs, mut previous_end): (Vec<(Span, usize)>, _) = (Vec::new(), 0);
        for line in skipped {
            let words = &self.text[line.clone()];
            if !is_blank_or_comment(words) && !is_fence(words) {
                let span = Span::new(line.end - words.trim_start().len(), line.start + words.trim_end().len());
                let is_next = lines(&self.text[previous_end..line.start])
                    .all(|between| is_blank_or_comment(&self.text[previous_end..][between]));
                match runs.last_mut().filter(|_| is_next) {
                    Some((_, count)) => *count += 1,
                    None => runs.push((span, 1)),
                }
                previous_end = line.end;
            }
            self.text.replace_range(line.clone(), &" ".repeat(line.len()));
        }
        self.notes.extend(runs.into_iter().map(|(span, count)| {
            let lines = if count == 1 { "this line is".into() } else { format!("{count} lines from here on are") };
            Diagnostic::note(span, format!("{lines} skipped")).with_help(why)
        }));
    }
}

/// Appends the line without its quoting, colour codes and odd spaces.
fn clean_line(line: &str, out: &mut String) {
    let start = out.len();
    let pad_to = |out: &mut String, length: usize| (out.len()..start + length).for_each(|_| out.push(' '));
    let margin = quote_margin(line);
    pad_to(out, margin);
    let (mut in_string, mut in_escape) = (false, false);
    for (at, c) in line.char_indices().skip(margin) {
        in_escape |= c == '\x1b';
        if in_escape {
            // A colour can change inside a word or a string, so its room is made up for at the next space.
            in_escape = !c.is_ascii_alphabetic();
        } else if !in_string && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')) {
            pad_to(out, at + c.len_utf8());
        } else {
            out.push(c);
            in_string ^= c == '"';
        }
    }
    pad_to(out, line.len());
}

/// How many bytes of `> > ` a line starts with. An indented `>` rather closes a vector.
pub(super) fn quote_margin(line: &str) -> usize {
    if line.starts_with('>') { line.len() - line.trim_start_matches(['>', ' ']).len() } else { 0 }
}
