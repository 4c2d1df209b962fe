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

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$' | '?')
}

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
        self.rest().is_empty()
    }

    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest().split_at(bytes);
        self.token_end = self.at + bytes;
        self.at = self.text.len() - rest.trim_start().len();
        taken
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        let found = self.rest().starts_with(mark);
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
        let rest = self.rest();
        &rest[..rest.find(|letter| !is_word_letter(letter)).unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        self.advance(self.peek_word().len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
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
        let value = rest[..end].parse().ok().filter(|_| is_float)?;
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
