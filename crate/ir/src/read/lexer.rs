//! Tokens, made one at a time as the reader asks for them.

use std::ops::Range;

use super::{Reader, Result};
use crate::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// Its text is what lies between the quotes, escapes and all.
    String,
    /// `name:`. As for the next four, its text is the name alone.
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    Meta,
    /// `#name`
    Hash,
    /// Its text may be empty.
    Punct(u8),
    /// A string or comment with no end, or a character that has no place in IR.
    Stray,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

const IS_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

fn name_end(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && IS_NAME[bytes[at] as usize] {
        at += 1;
    }
    at
}

/// The place of the next `wanted` from `at` on, or the end of the text.
fn find(text: &str, at: usize, wanted: char) -> usize {
    text[at..].find(wanted).map_or(text.len(), |offset| at + offset)
}

fn may_be_blank(byte: u8) -> bool {
    byte <= b' ' || byte == b';' || byte == b'/'
}

#[inline]
fn skip_blank(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while let Some(&byte) = bytes.get(at) {
        at = match byte {
            b' ' | b'\n' | b'\t' | b'\r' => at + 1,
            b';' => end_of_line(text, at),
            b'/' if bytes.get(at + 1) == Some(&b'*') => match text[at + 2..].find("*/") {
                Some(length) => at + length + 4,
                None => break,
            },
            _ => break,
        };
    }
    at
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let end = name_end(bytes, start + 1);
    if matches!(bytes[end - 1], b'e' | b'E' | b'p' | b'P') && bytes.get(end) == Some(&b'+') {
        return name_end(bytes, end + 1);
    }
    // `<4x i32>` is a length and the word `x`.
    if bytes[end - 1] == b'x' && end - 1 > start { end - 1 } else { end }
}

/// Nine tokens in ten follow one space or none, and are punctuation, a word, a local, metadata or a plain number.
/// This makes no call, so it needs no stack frame.
#[inline(always)]
fn common_token(text: &str, from: usize) -> Option<Token<'_>> {
    let bytes = text.as_bytes();
    let start = from + usize::from(*bytes.get(from)? == b' ');
    let first = *bytes.get(start)?;
    let (kind, inner) = match first {
        b'a'..=b'z' => (Kind::Word, start),
        b'%' => (Kind::Local, start + 1),
        b'!' => (Kind::Meta, start + 1),
        b'0'..=b'9' => (Kind::Number, start),
        b',' | b'(' | b')' | b'=' | b'<' | b'>' | b'[' | b']' => {
            return Some(Token { kind: Kind::Punct(first), text: "", span: Span::new(start, start + 1) });
        }
        _ => return None,
    };
    let end = name_end(bytes, start + 1);
    let is_plain = match kind {
        Kind::Local | Kind::Meta => end > inner,
        Kind::Number => bytes[end - 1].is_ascii_digit() && *bytes.get(end)? != b':',
        _ => *bytes.get(end)? != b':',
    };
    is_plain.then_some(Token { kind, text: text.get(inner..end)?, span: Span::new(start, end) })
}

pub(super) fn lex(text: &str, from: usize) -> Token<'_> {
    let (bytes, start) = (text.as_bytes(), skip_blank(text, from));
    let token = |kind, inner: Range<usize>, end| Token { kind, text: &text[inner], span: Span::new(start, end) };
    let quoted = |kind, open: usize| match find(text, open + 1, '"') {
        close if close == text.len() => token(Kind::Stray, start..open + 1, open + 1),
        close if kind == Kind::String && bytes.get(close + 1) == Some(&b':') => {
            token(Kind::Label, open + 1..close, close + 2)
        }
        close => token(kind, open + 1..close, close + 1),
    };
    let named = |kind| match name_end(bytes, start + 1) {
        end if end > start + 1 => token(kind, start + 1..end, end),
        end if kind != Kind::Meta && bytes.get(end) == Some(&b'"') => quoted(kind, end),
        end => token(Kind::Punct(bytes[start]), start..end, end),
    };
    let Some(&first) = bytes.get(start) else { return token(Kind::End, start..start, start) };
    match first {
        b'%' => named(Kind::Local),
        b'@' => named(Kind::Global),
        b'!' => named(Kind::Meta),
        b'#' => named(Kind::Hash),
        b'"' => quoted(Kind::String, start),
        b'/' if bytes.get(start + 1) == Some(&b'*') => token(Kind::Stray, start..start + 2, text.len()),
        _ if IS_NAME[first as usize] || first == b'+' => {
            let end = name_end(bytes, start + 1);
            if bytes.get(end) == Some(&b':') {
                token(Kind::Label, start..end, end + 1)
            } else if first == b'$' {
                named(Kind::Comdat)
            } else if matches!(first, b'0'..=b'9' | b'-' | b'+') {
                let end = number_end(bytes, start);
                token(Kind::Number, start..end, end)
            } else {
                token(Kind::Word, start..end, end)
            }
        }
        _ if first.is_ascii_punctuation() => token(Kind::Punct(first), start..start + 1, start + 1),
        _ => {
            let end = start + text[start..].chars().next().map_or(1, char::len_utf8);
            token(Kind::Stray, start..end, end)
        }
    }
}

/// The bytes that a string or quoted name stands for.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let bytes = text.as_bytes();
    let mut out = Vec::with_capacity(bytes.len());
    let mut at = 0;
    while at < bytes.len() {
        let hex = |offset: usize| char::from(*bytes.get(at + offset)?).to_digit(16);
        let (byte, len) = match (bytes[at], bytes.get(at + 1)) {
            (b'\\', Some(b'\\')) => (b'\\', 2),
            (b'\\', _) => hex(1).zip(hex(2)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3)),
            (byte, _) => (byte, 1),
        };
        out.push(byte);
        at += len;
    }
    out
}

pub(super) fn unescape_text(text: &str) -> String {
    if text.contains('\\') { String::from_utf8_lossy(&unescape(text)).into_owned() } else { text.to_owned() }
}

impl<'a> Reader<'a> {
    /// Moves on, and returns the token that was current.
    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.token;
        self.seek(token.span.end);
        token
    }

    #[inline(never)]
    pub(super) fn seek(&mut self, at: u32) {
        self.last_end = at;
        match common_token(self.text, at as usize) {
            Some(token) => self.token = token,
            None => self.lex_after_last(),
        }
    }

    #[inline(never)]
    fn lex_after_last(&mut self) {
        let start = skip_blank(self.text, self.last_end as usize);
        self.token = common_token(self.text, start).unwrap_or_else(|| lex(self.text, start));
    }

    /// The token after the current one.
    pub(super) fn peek(&self) -> Token<'a> {
        lex(self.text, self.token.span.end as usize)
    }

    /// From `start` to the end of the last token taken.
    pub(super) fn span_from(&self, start: Span) -> Span {
        Span { start: start.start, end: self.last_end.max(start.end) }
    }

    pub(super) fn at(&self, punct: u8) -> bool {
        self.token.kind == Kind::Punct(punct)
    }

    /// The current token if it is a word, else an empty string.
    pub(super) fn word(&self) -> &'a str {
        if self.token.kind == Kind::Word { self.token.text } else { "" }
    }

    pub(super) fn eat(&mut self, punct: u8) -> bool {
        self.advance_if(self.at(punct))
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word)
    }

    /// Takes `, word`.
    pub(super) fn eat_comma_word(&mut self, word: &str) -> bool {
        let is_word = |token: Token| token.kind == Kind::Word && token.text == word;
        let follows = self.at(b',') && self.text_after().starts_with(word.as_bytes()) && is_word(self.peek());
        self.advance_if(follows) && self.advance_if(true)
    }

    /// Takes a comma, unless it starts the metadata attachments.
    pub(super) fn eat_list_comma(&mut self) -> bool {
        let is_attachment = || self.text_after().starts_with(b"!") && self.peek().kind == Kind::Meta;
        self.advance_if(self.at(b',') && !is_attachment())
    }

    /// The text from the next token on, which is quicker to look at than to make a token of.
    fn text_after(&self) -> &'a [u8] {
        let end = self.token.span.end as usize;
        match &self.text.as_bytes()[end..] {
            [b' ', rest @ ..] if !rest.first().is_some_and(|&byte| may_be_blank(byte)) => rest,
            _ => &self.text.as_bytes()[skip_blank(self.text, end)..],
        }
    }

    pub(super) fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.next();
        }
        condition
    }

    pub(super) fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(punct)))) }
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.token.kind == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    /// Steps through a list whose opening bracket was taken: true before each item, false after `close`.
    pub(super) fn list_item(&mut self, close: u8, is_first: bool) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(close))))
        }
    }

    pub(super) fn unsigned(&mut self) -> Result<u64> {
        let value = self.token.text.parse().ok().filter(|_| self.token.kind == Kind::Number);
        let value = value.ok_or_else(|| self.expected("a whole number"))?;
        self.next();
        Ok(value)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        Ok(unescape_text(self.take(Kind::String, "a string")?.text))
    }

    /// Skips from an opening bracket to its partner without making tokens, and tells whether there was one.
    /// The next `define` stops it too, so that one missing bracket spoils only one function.
    pub(super) fn skip_brackets(&mut self) -> bool {
        let (open, close) = match self.token.kind {
            Kind::Punct(b'(') => (b'(', b')'),
            Kind::Punct(b'[') => (b'[', b']'),
            Kind::Punct(b'{') => (b'{', b'}'),
            _ => return false,
        };
        if let Ok(index) = self.known_bodies.binary_search_by_key(&self.token.span.start, |body| body.start) {
            self.seek(self.known_bodies[index].end);
            return true;
        }
        let start = self.token.span.end as usize;
        // Looking for that `define` is slow, so it waits until a bracket has been found missing.
        let mut partner = (!self.lacks_bracket).then(|| find_partner(self.text, start, open, close)).flatten();
        let mut end = self.text.len();
        if partner.is_none() {
            if !self.until_define.contains(&start) {
                let mut defines = self.text[start..].match_indices("define ").map(|(at, _)| start + at - 1);
                let ends_line = |&at: &usize| matches!(self.text.as_bytes()[at], b'\n' | b'\r');
                self.until_define = start..defines.find(ends_line).unwrap_or(end);
            }
            (self.lacks_bracket, end) = (true, self.until_define.end);
            partner = find_partner(&self.text[..end], start, open, close);
        }
        self.seek(partner.map_or(end, |at| at + 1) as u32);
        partner.is_some()
    }

    pub(super) fn skip_parentheses(&mut self) -> Result<()> {
        let span = self.token.span;
        if !self.at(b'(') || self.skip_brackets() {
            Ok(())
        } else {
            Err(super::error(span, "this `(` is never closed"))
        }
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Box<Diagnostic> {
        let Span { start, end } = self.token.span;
        let found: String = self.text[start as usize..end as usize].chars().take(40).collect();
        Box::new(match self.token.kind {
            Kind::End => {
                let span = Span::new(self.text.trim_end().len(), self.text.trim_end().len());
                Diagnostic::error(span, format!("expected {what}, but the input ends here"))
                    .with_help("the text may have been cut short; copy the whole module")
            }
            Kind::Stray if found.starts_with("/*") => {
                Diagnostic::error(Span { start, end: start + 2 }, "this comment is never closed")
            }
            Kind::Stray if found.ends_with('"') => Diagnostic::error(self.token.span, "this string is never closed"),
            _ => Diagnostic::error(self.token.span, format!("expected {what}, found `{}`", found.escape_debug())),
        })
    }
}

/// The place of the bracket that closes the one before `at`.
fn find_partner(text: &str, mut at: usize, open: u8, close: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    // Testing a whole chunk without branches lets the compiler use vector instructions.
    let is_notable = |byte: u8| (byte == open) | (byte == close) | (byte == b'"') | (byte == b';');
    let is_dull = |chunk: &&[u8; 16]| !chunk.iter().fold(false, |found, &byte| found | is_notable(byte));
    let mut depth = 1;
    loop {
        while bytes.get(at..)?.first_chunk().filter(is_dull).is_some() {
            at += 16;
        }
        at += bytes[at..].iter().position(|&byte| is_notable(byte))?;
        match bytes[at] {
            b'"' => at = find(text, at + 1, '"'),
            b';' => at = end_of_line(text, at),
            byte if byte == open => depth += 1,
            _ if depth == 1 => return Some(at),
            _ => depth -= 1,
        }
        at += 1;
    }
}

/// A carriage return alone ends a comment too, or a file with such line ends would read as empty.
pub(super) fn end_of_line(text: &str, from: usize) -> usize {
    text.as_bytes()[from..].iter().position(|byte| matches!(byte, b'\n' | b'\r')).map_or(text.len(), |at| from + at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_gives_the_same_tokens() {
        let text = "a: %1 = x %a:b, %\"q\" % 1: 4x <2x i1> 1.0e+5 1e5 0x1p+2 0xAB 0x10 [-1] é zé %é (12) !dbg !1: !{ !\"s\" end";
        let mut taken = 0;
        for (from, _) in text.char_indices() {
            let (Some(short), long) = (common_token(text, from), lex(text, from)) else { continue };
            assert!((short.kind, short.span) == (long.kind, long.span), "{}", &text[from..]);
            assert!(short.text == long.text || matches!(short.kind, Kind::Punct(_)), "{}", &text[from..]);
            taken += 1;
        }
        assert!(taken > 30, "{taken}");
    }
}
