//! Reads the YAML of a metadata block, with LLVM's rules for what a scalar means.

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::{MAX_DEPTH, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct YamlError {
    /// A byte offset into the text.
    pub offset: usize,
    pub reason: String,
}

/// A collection that has begun. A map's items are its keys and values in turn.
struct Open {
    is_map: bool,
    items: Vec<Value>,
}

impl Value {
    pub(crate) fn from_yaml(text: &str) -> Result<Value, YamlError> {
        let text: String = text.split_inclusive('\n').map(as_plain_yaml).collect();
        let error = |place: &Marker, reason: &str| YamlError {
            offset: text.char_indices().nth(place.index()).map_or(text.len(), |(offset, _)| offset),
            reason: reason.into(),
        };
        let mut open: Vec<Open> = Vec::new();
        for event in Parser::new_from_str(&text) {
            let (event, span) = event.map_err(|found| error(found.marker(), found.info()))?;
            let value = match event {
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > MAX_DEPTH => {
                    return Err(error(&span.start, "the metadata is nested too deeply"));
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    open.push(Open { is_map: matches!(event, Event::MappingStart(..)), items: Vec::new() });
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => open.pop().map_or(Value::Nil, Open::close),
                Event::Scalar(text, style, _, tag) => match tag.as_ref().map(|tag| tag.suffix.as_str()) {
                    Some("nil") => Value::Nil,
                    Some("str") => text.as_ref().into(),
                    None if style != ScalarStyle::Plain => text.as_ref().into(),
                    None if text.is_empty() || span.is_empty() => Value::Nil,
                    None if open.last().is_some_and(Open::awaits_name) => text.as_ref().into(),
                    _ => guess(&text),
                },
                Event::Alias(_) => return Err(error(&span.start, "metadata cannot hold an alias")),
                _ => continue,
            };
            match open.last_mut() {
                Some(collection) => collection.items.push(value),
                None => open.push(Open { is_map: false, items: vec![value] }),
            }
        }
        Ok(open.pop().and_then(|mut document| document.items.pop()).unwrap_or(Value::Map(Vec::new())))
    }
}

impl Open {
    fn awaits_name(&self) -> bool {
        let key = self.items.last().filter(|_| self.is_map && self.items.len() % 2 == 1);
        key.and_then(Value::as_str).is_some_and(|key| NAME_KEYS.contains(&key))
    }

    fn close(self) -> Value {
        if !self.is_map {
            return Value::Array(self.items);
        }
        let mut items = self.items.into_iter();
        Value::map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
    }
}

/// An assembler strips its own comments before YAML sees a line, and lets tabs and markers be indented as any other
/// text. Every byte keeps its offset.
fn as_plain_yaml(line: &str) -> String {
    let content = line.trim_end_matches('\n');
    let (indent, code) =
        (content.len() - content.trim_start_matches([' ', '\t']).len(), &content[..comment_start(content)]);
    let code = code.get(indent..).filter(|code| !matches!(code.trim_end(), "---" | "...")).unwrap_or_default();
    [&" ".repeat(indent), code, &" ".repeat(content.len() - indent - code.len()), &line[content.len()..]].concat()
}

fn comment_start(line: &str) -> usize {
    let (mut quote, mut previous) = (None, ' ');
    for (at, letter) in line.char_indices() {
        let starts_word = matches!(previous, ' ' | '\t' | '[' | '{' | ',');
        let is_escaped = quote == Some('"') && previous == '\\';
        match (quote, letter) {
            (None, ';') => return at,
            (None, '/') if starts_word && line[at..].starts_with("//") => return at,
            // Two single quotes in a row stand for one.
            (None, '\'' | '"') if starts_word || previous == '\'' => quote = Some(letter),
            (Some(open), _) if letter == open && !is_escaped => quote = None,
            _ => {}
        }
        previous = if is_escaped { ' ' } else { letter };
    }
    line.len()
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
