//! Reads the tokens of one statement, whose comments are already gone.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// Bytes of the cursor's text.
    pub span: Range<usize>,
}

pub type Parsed<T> = Result<T, SyntaxError>;

pub(crate) fn fail<T>(span: Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(SyntaxError { message: message.into(), span })
}

/// Always stands at a token, or at the end.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    token_end: usize,
}

const IS_WORD_LETTER: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?');
        byte += 1;
    }
    table
};

impl<'a> Cursor<'a> {
    /// Reads `text` from byte `start` to its end.
    pub fn new(text: &'a str, start: usize) -> Cursor<'a> {
        let mut cursor = Cursor { text, at: start, token_end: start };
        cursor.advance(0);
        cursor
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// From `start` to the end of the last token read.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.token_end.max(start)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let taken = &self.text[self.at..self.at + bytes];
        self.token_end = self.at + bytes;
        self.at = self.token_end + usize::from(self.text.as_bytes().get(self.token_end) == Some(&b' '));
        if !self.next_byte().is_ascii_graphic() && !self.is_at_end() {
            self.at = self.text.len() - self.rest().trim_start().len();
        }
        taken
    }

    /// Zero at the end.
    #[inline(always)]
    pub(crate) fn next_byte(&self) -> u8 {
        if self.at < self.text.len() { self.text.as_bytes()[self.at] } else { 0 }
    }

    /// Most tries fail at the first byte, which is much cheaper to compare than a string.
    #[inline(always)]
    fn sees(&self, mark: &str) -> bool {
        mark.is_empty() || self.next_byte() == mark.as_bytes()[0] && (mark.len() == 1 || self.rest().starts_with(mark))
    }

    #[inline]
    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.sees(mark);
        if found {
            self.advance(mark.len());
        }
        found
    }

    /// An error about the next token.
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let length = self.peek_word().len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        fail(self.at..self.at + length, format!("expected {what}"))
    }

    pub fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{mark}`")) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { self.expected("the end of the line") }
    }

    /// The name or number that comes next; it may be empty.
    pub fn peek_word(&self) -> &'a str {
        let (bytes, mut end) = (self.text.as_bytes(), self.at);
        while end < bytes.len() && IS_WORD_LETTER[usize::from(bytes[end])] {
            end += 1;
        }
        &self.text[self.at..end]
    }

    pub fn word(&mut self) -> &'a str {
        self.advance(self.peek_word().len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.sees(word) && self.peek_word() == word && self.eat(word)
    }

    /// Reads a plain decimal number, unless an operator may follow it. Nearly all numbers are such.
    pub(crate) fn lone_decimal(&mut self) -> Option<i64> {
        let mut ahead = *self;
        let digits = ahead.word().as_bytes();
        let is_plain =
            matches!(digits, [b'0'] | [b'1'..=b'9', ..]) && digits.len() < 10 && digits.iter().all(u8::is_ascii_digit);
        (is_plain && matches!(ahead.next_byte(), 0 | b',' | b':' | b']' | b')' | b'a'..=b'z')).then(|| {
            *self = ahead;
            digits.iter().fold(0, |value, digit| 10 * value + i64::from(digit - b'0'))
        })
    }

    /// Reads `name(`, if both come next.
    pub(crate) fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat_word(name) && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// The index of the name that comes next.
    pub(crate) fn one_of(&mut self, names: &[&str], what: &str) -> Parsed<usize> {
        names.iter().position(|name| !name.is_empty() && self.eat_word(name)).map_or_else(|| self.expected(what), Ok)
    }

    /// A symbol's name, bare or in quotes.
    pub fn name(&mut self) -> Parsed<Cow<'a, str>> {
        match self.peek_word() {
            _ if self.rest().starts_with('"') => Ok(String::from_utf8_lossy(&self.string()?).into_owned().into()),
            word if word.starts_with(|first: char| !first.is_ascii_digit()) => Ok(self.word().into()),
            _ => self.expected("a name"),
        }
    }

    /// A string in double quotes, with C's escapes.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest().strip_prefix('"').map(str::as_bytes) else { return self.expected("a string") };
        let mut bytes = Vec::new();
        loop {
            match rest.split_off_first() {
                None => return fail(self.at..self.text.len(), "the string is not closed"),
                Some(b'"') => break,
                Some(b'\\') => bytes.push(escape(&mut rest)),
                Some(&byte) => bytes.push(byte),
            }
        }
        self.advance(self.rest().len() - rest.len());
        Ok(bytes)
    }

    /// A number with a point or an exponent, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let rest = self.rest();
        let sign = usize::from(rest.starts_with('-'));
        let mut end = sign + Cursor { at: self.at + sign, ..*self }.peek_word().len();
        if rest[..end].ends_with(['e', 'E']) && rest[end..].starts_with(['+', '-']) {
            end += 1 + Cursor { at: self.at + end + 1, ..*self }.peek_word().len();
        }
        let is_float =
            rest[sign..].starts_with(|first: char| first.is_ascii_digit()) && rest[..end].contains(['.', 'e', 'E']);
        let value = is_float.then(|| rest[..end].parse().ok())??;
        self.advance(end);
        Some(value)
    }
}

/// Reads what follows a backslash.
fn escape(rest: &mut &[u8]) -> u8 {
    let is_hex = rest.first() == Some(&b'x');
    let (radix, most) = if is_hex { (16, usize::MAX) } else { (8, 3) };
    let digits = rest[usize::from(is_hex)..].iter().map_while(|&digit| char::from(digit).to_digit(radix)).take(most);
    let (count, value) =
        digits.fold((0, 0u32), |(count, value), digit| (count + 1, value.wrapping_mul(radix).wrapping_add(digit)));
    if count > 0 {
        *rest = &rest[usize::from(is_hex) + count..];
        return value as u8;
    }
    match rest.split_off_first().copied().unwrap_or(b'\\') {
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        other => other,
    }
}
