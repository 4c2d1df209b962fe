//! Writes metadata as YAML, laid out as llc does.

use super::{Value, registers, yaml_in};
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Hsa,
    /// Numbers are in hex, and registers have their names beside them.
    Pal,
}

impl Value {
    /// The document, from `---` to `...`.
    pub fn to_yaml(&self, style: Style) -> String {
        let mut writer = Writer { style, out: "---\n".to_string() };
        writer.node(self, 0, false);
        writer.out + "...\n"
    }
}

struct Writer {
    style: Style,
    out: String,
}

fn is_block(value: &Value) -> bool {
    !value.entries().is_empty() || !value.items().is_empty()
}

impl Writer {
    /// Writes from where the cursor stands, which for a map or array is at column `indent`.
    fn node(&mut self, value: &Value, indent: usize, is_registers: bool) {
        for (index, item) in value.items().iter().enumerate() {
            self.pad(if index == 0 { 0 } else { indent });
            self.out.push_str("- ");
            self.node(item, indent + 2, false);
        }
        for (index, (key, value)) in value.entries().iter().enumerate() {
            self.pad(if index == 0 { 0 } else { indent });
            let start = self.out.len();
            match key
                .as_u64()
                .filter(|_| is_registers)
                .and_then(|number| Some((number, registers::name(number as u32)?)))
            {
                Some((number, name)) => _ = write!(self.out, "'{number:#x} ({name})'"),
                None => self.scalar(key, false),
            }
            self.out.push(':');
            if is_block(value) {
                self.out.push('\n');
                self.pad(indent + 2);
            } else {
                self.pad((start + 17).saturating_sub(self.out.len()).max(1));
            }
            self.node(value, indent + 2, self.style == Style::Pal && key.as_str() == Some(".registers"));
        }
        if !is_block(value) {
            self.scalar(value, true);
            self.out.push('\n');
        }
    }

    fn pad(&mut self, count: usize) {
        const SPACES: &str = "                ";
        (0..count / SPACES.len()).for_each(|_| self.out.push_str(SPACES));
        self.out.push_str(&SPACES[..count % SPACES.len()]);
    }

    fn scalar(&mut self, value: &Value, may_tag: bool) {
        _ = match value {
            Value::UInt(number @ 1..) if self.style == Style::Pal => write!(self.out, "{number:#x}"),
            Value::UInt(number) if *number <= u32::MAX.into() => {
                return gfxc_isa::decimal(*number as i64, &mut self.out);
            }
            Value::UInt(number) => write!(self.out, "{number}"),
            Value::Int(number) => write!(self.out, "{number}"),
            Value::Bool(flag) => write!(self.out, "{flag}"),
            Value::Float(bits) => write!(self.out, "{:?}", f64::from_bits(*bits)),
            Value::Nil => write!(self.out, "!nil ''"),
            Value::Array(_) => write!(self.out, "[]"),
            Value::Map(_) => write!(self.out, "{{}}"),
            Value::String(text) => return self.string(text, may_tag),
        };
    }

    fn string(&mut self, text: &str, may_tag: bool) {
        // Nearly all strings are the metadata's own words, which nothing can misread.
        let is_word = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_' | b'.'));
        if is_word && (text.as_bytes().contains(&b'_') || (text.starts_with('.') && text.len() > ".nan".len())) {
            return self.out.push_str(text);
        }
        // LLVM guesses a type even from a quoted scalar, so a name such as `true` or `1e5` needs a tag as well.
        let misleads = yaml_in::guess(text).as_str().is_none() || text.is_empty() || text.eq_ignore_ascii_case("null");
        if misleads && may_tag {
            self.out.push_str("!str ");
        }
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-^., ".contains(letter);
        if text.chars().any(|letter| letter.is_control() || !letter.is_ascii()) {
            self.out.push('"');
            for letter in text.chars() {
                _ = match letter {
                    '"' | '\\' => write!(self.out, "\\{letter}"),
                    _ if letter.is_control() => write!(self.out, "\\x{:02X}", u32::from(letter)),
                    _ => write!(self.out, "{letter}"),
                };
            }
            self.out.push('"');
        } else if misleads || !text.chars().all(is_plain) || text.starts_with([' ', '-', ',']) || text.ends_with(' ') {
            _ = write!(self.out, "'{}'", text.replace('\'', "''"));
        } else {
            self.out.push_str(text);
        }
    }
}
