//! Lines as an editor shows them: each ends at LF, at CRLF, or at a CR alone.

use std::ops::Range;

/// Where each line is, without its end. After a final line end comes one empty line.
pub(crate) fn lines(text: &str) -> Lines<'_> {
    Lines { text, next: 0 }
}

pub(crate) fn text_of_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).map(|line| &text[line])
}

pub(crate) struct Lines<'a> {
    text: &'a str,
    next: usize,
}

impl Iterator for Lines<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let (start, rest) = (self.next, self.text.as_bytes().get(self.next..)?);
        let length = first_line_length(rest);
        self.next += length + if matches!(rest[length..], [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(start..start + length)
    }
}

/// It passes over eight bytes at a time, as the page counts a large module's lines after each keystroke.
fn first_line_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let mut at = 0;
    loop {
        if let Some(&chunk) = text[at..].first_chunk() {
            // The lowest bit that is set marks the first byte that is no higher than CR.
            let word = u64::from_le_bytes(chunk);
            let marks = word.wrapping_sub(ONES * u64::from(b'\r' + 1)) & !word & (ONES << 7);
            at += marks.trailing_zeros() as usize / 8;
            if marks == 0 {
                continue;
            }
        }
        if matches!(text.get(at), None | Some(b'\n' | b'\r')) {
            return at;
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::text_of_lines;

    #[test]
    fn each_kind_of_end_is_found_at_each_place_in_a_word() {
        for end in ["\n", "\r\n", "\r"] {
            for filler in ["x", "\t", "é", "\u{e}", "\u{8a}\u{8d}"] {
                let lines: Vec<String> = (0..20).chain([0, 3, 0]).map(|count| filler.repeat(count)).collect();
                assert_eq!(text_of_lines(&lines.join(end)).collect::<Vec<_>>(), lines);
            }
        }
    }
}
