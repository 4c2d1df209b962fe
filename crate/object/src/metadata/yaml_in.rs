//! Reads the YAML that metadata blocks are written in: block and flow collections, quotes, tags and comments.

use super::{MAX_DEPTH, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct YamlError {
    /// A byte offset into the text.
    pub offset: usize,
    pub reason: &'static str,
}

impl Value {
    pub(crate) fn from_yaml(text: &str) -> Result<Value, YamlError> {
        let mut reader = Reader { text, at: 0, line_start: 0 };
        reader.document().map_err(|reason| YamlError { offset: reader.at, reason })
    }
}

/// What an untagged plain scalar means.
pub(super) fn guess(text: &str) -> Value {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8), ("0", 8), ("", 10)];
    let magnitude =
        prefixes.iter().find_map(|&(prefix, radix)| u64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    match (magnitude, text) {
        (Some(number), _) if negative => Value::integer((number as i64).wrapping_neg()),
        (Some(number), _) => Value::UInt(number),
        (_, "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON") => Value::Bool(true),
        (_, "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF") => Value::Bool(false),
        _ => text.parse::<f64>().map_or_else(|_| text.into(), |number| Value::Float(number.to_bits())),
    }
}

/// Under these keys a scalar is a name, whatever it looks like.
const NAME_KEYS: [&str; 6] =
    [".name", ".type_name", ".symbol", ".entry_point", ".entry_point_symbol", ".device_enqueue_symbol"];

type Read<T> = Result<T, &'static str>;

struct Reader<'a> {
    text: &'a str,
    at: usize,
    line_start: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    /// Whether `marker` comes next, with white space or nothing after it.
    fn at_marker(&self, marker: &str) -> bool {
        self.rest().strip_prefix(marker).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
    }

    fn at_end(&self) -> bool {
        self.rest().is_empty() || self.at_marker("...") && self.text[self.line_start..self.at].trim().is_empty()
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        found
    }

    /// Skips white space and comments, across lines. Assemblers strip `;` comments before YAML sees them.
    fn skip_blank(&mut self) {
        loop {
            self.at = self.text.len() - self.rest().trim_start_matches([' ', '\t', '\r']).len();
            if self.rest().starts_with(['#', ';']) || self.rest().starts_with("//") {
                self.at += self.rest().find('\n').unwrap_or(self.rest().len());
            }
            if !self.eat('\n') {
                return;
            }
            self.line_start = self.at;
        }
    }

    fn document(&mut self) -> Read<Value> {
        self.skip_blank();
        if self.at_marker("---") {
            self.at += 3;
            self.skip_blank();
        }
        let value = if self.at_end() { Value::Map(Vec::new()) } else { self.block(0, false)? };
        if self.at_end() { Ok(value) } else { Err("this line is not indented as its neighbours are") }
    }

    /// Reads a node that starts here, and the blank after it.
    fn block(&mut self, depth: usize, is_name: bool) -> Read<Value> {
        if depth > MAX_DEPTH {
            return Err("the metadata is nested too deeply");
        }
        let column = self.column();
        if self.at_marker("-") {
            let mut items = Vec::new();
            while self.at_marker("-") && self.column() == column {
                self.at += 1;
                self.skip_blank();
                items.push(if self.column() > column && !self.at_end() {
                    self.block(depth + 1, false)?
                } else {
                    Value::Nil
                });
            }
            return Ok(Value::Array(items));
        }
        let mut key = self.flow(depth, false, is_name)?;
        if !self.at_marker(":") {
            return Ok(key);
        }
        let mut entries = Vec::new();
        loop {
            self.at += 1;
            self.skip_blank();
            let is_nested =
                !self.at_end() && (self.column() > column || self.column() == column && self.at_marker("-"));
            let value = if is_nested { self.block(depth + 1, names_something(&key))? } else { Value::Nil };
            entries.push((key, value));
            if self.at_end() || self.column() != column || self.at_marker("-") {
                return Ok(Value::map(entries));
            }
            key = self.flow(depth, false, false)?;
            if !self.at_marker(":") {
                return Err("expected `:` after this key");
            }
        }
    }

    /// Reads a scalar or a bracketed collection, and the blank after it.
    fn flow(&mut self, depth: usize, in_brackets: bool, is_name: bool) -> Read<Value> {
        if depth > MAX_DEPTH {
            return Err("the metadata is nested too deeply");
        }
        let Some(close) = [('[', ']'), ('{', '}')].into_iter().find(|pair| self.eat(pair.0)).map(|pair| pair.1) else {
            return self.scalar(in_brackets, is_name);
        };
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        self.skip_blank();
        while !self.eat(close) {
            let item = self.flow(depth + 1, true, false)?;
            if close == ']' {
                items.push(item);
            } else if self.eat(':') {
                self.skip_blank();
                let value = self.flow(depth + 1, true, names_something(&item))?;
                entries.push((item, value));
            } else {
                return Err("expected `:` after this key");
            }
            if !self.eat(',') && !self.rest().starts_with(close) {
                return Err("expected `,` or a closing bracket");
            }
            self.skip_blank();
        }
        self.skip_blank();
        Ok(if close == ']' { Value::Array(items) } else { Value::map(entries) })
    }

    fn scalar(&mut self, in_brackets: bool, is_name: bool) -> Read<Value> {
        let tag = if self.rest().starts_with('!') { self.rest().split_whitespace().next().unwrap_or("") } else { "" };
        self.at = self.text.len() - self.rest()[tag.len()..].trim_start_matches(' ').len();
        let quote = ['\'', '"'].into_iter().find(|&quote| self.eat(quote));
        let text = match quote {
            Some(quote) => self.quoted(quote)?,
            None => self.plain(in_brackets).to_string(),
        };
        self.skip_blank();
        Ok(match tag {
            "!nil" => Value::Nil,
            "!str" | "!!str" => Value::String(text),
            "" if quote.is_some() || is_name => Value::String(text),
            _ => guess(&text),
        })
    }

    fn plain(&mut self, in_brackets: bool) -> &'a str {
        let start = self.at;
        while let Some(letter) = self.rest().chars().next() {
            let ends = matches!(letter, '\n' | ';') || in_brackets && matches!(letter, ',' | ']' | '}');
            if ends || self.at_marker(":") || self.rest().starts_with(" #") {
                break;
            }
            self.at += letter.len_utf8();
        }
        self.text[start..self.at].trim_end()
    }

    fn next_letter(&mut self) -> Read<char> {
        let letter = self.rest().chars().next().filter(|&letter| letter != '\n').ok_or("the quotes are not closed")?;
        self.at += letter.len_utf8();
        Ok(letter)
    }

    fn quoted(&mut self, quote: char) -> Read<String> {
        let mut text = String::new();
        loop {
            match self.next_letter()? {
                '\'' if quote == '\'' && self.eat('\'') => text.push('\''),
                '\\' if quote == '"' => text.push(self.escape()?),
                letter if letter == quote => return Ok(text),
                letter => text.push(letter),
            }
        }
    }

    fn escape(&mut self) -> Read<char> {
        let digits = match self.next_letter()? {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            letter => {
                return Ok("0abtnvfre"
                    .find(letter)
                    .map_or(letter, |index| char::from(b"\0\x07\x08\t\n\x0b\x0c\r\x1b"[index])));
            }
        };
        let code = self.rest().get(..digits).and_then(|code| u32::from_str_radix(code, 16).ok());
        let letter = code.and_then(char::from_u32).ok_or("this escape is no character")?;
        self.at += digits;
        Ok(letter)
    }
}

fn names_something(key: &Value) -> bool {
    key.as_str().is_some_and(|key| NAME_KEYS.contains(&key))
}
