//! Finds names in lines of IR, without reading the IR.

use std::ops::Range;

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._$".contains(&byte)
}

/// The places of the names that follow `sigil`, outside strings and comments. A name keeps its quotes.
pub fn places(line: &str, sigil: u8) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (line.as_bytes(), 0);
    let after_string = move |start: usize| line[start + 1..].find('"').map_or(line.len(), |end| start + end + 2);
    std::iter::from_fn(move || {
        loop {
            let (byte, start) = (*bytes.get(at)?, at + 1);
            at = match byte {
                b';' => return None,
                b'"' => after_string(at),
                _ if byte != sigil => start,
                _ if bytes.get(start) == Some(&b'"') && sigil != b'!' => after_string(start),
                _ => start + bytes[start..].iter().take_while(|&&byte| is_name_byte(byte)).count(),
            };
            if byte == sigil && at > start {
                return Some(start..at);
            }
        }
    })
}

pub fn names(line: &str, sigil: u8) -> impl Iterator<Item = &str> {
    places(line, sigil).map(|place| &line[place])
}

/// The numbers of the metadata nodes or attribute groups that a line mentions.
pub fn numbers(line: &str, sigil: u8) -> impl Iterator<Item = u32> {
    names(line, sigil).filter_map(|name| name.parse().ok())
}

pub fn rename(line: &str, sigil: u8, new_name: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let (mut renamed, mut copied) = (String::new(), 0);
    for place in places(line, sigil) {
        if let Some(name) = new_name(&line[place.clone()]) {
            renamed.extend([&line[copied..place.start], &name]);
            copied = place.end;
        }
    }
    renamed + &line[copied..]
}

/// The line without its comment.
pub fn code(line: &str) -> &str {
    let mut is_in_string = false;
    let starts_comment = |c: char| {
        is_in_string ^= c == '"';
        c == ';' && !is_in_string
    };
    line.find(starts_comment).map_or(line, |end| line[..end].trim_end())
}

/// The first line of a function or variable.
pub struct Head<'a> {
    /// Without `@` and quotes.
    pub name: &'a str,
    pub is_definition: bool,
}

pub fn head(line: &str) -> Option<Head<'_>> {
    let line = line.trim_start();
    let is_definition = match line.split_whitespace().next()? {
        "define" => true,
        "declare" => false,
        _ if line.starts_with('@') => {
            let mut words = line[places(line, b'@').next()?.end..].trim_start().strip_prefix('=')?.split_whitespace();
            !matches!(words.next(), Some("external" | "extern_weak"))
        }
        _ => return None,
    };
    Some(Head { name: names(line, b'@').next()?.trim_matches('"'), is_definition })
}

/// Splits what LLVM has printed into items: a function with its body, or else one line. Each keeps its newline.
pub fn items(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let ending = if text.starts_with("define ") { "\n}\n" } else { "\n" };
        let item;
        (item, text) = text.split_at(text.find(ending).map_or(text.len(), |at| at + ending.len()));
        Some(item).filter(|item| !item.is_empty())
    })
}

/// Leaves out the variables and functions that `is_optional` picks by their first line, unless others lead to them.
pub fn without_unused(text: &str, is_optional: &dyn Fn(&str) -> bool) -> String {
    let first_line = |item| str::lines(item).next().unwrap_or_default();
    let name_of = |item| head(first_line(item)).filter(|_| is_optional(first_line(item))).map(|head| head.name);
    let mut unused: rustc_hash::FxHashMap<&str, &str> =
        items(text).filter_map(|item| Some((name_of(item)?, item))).collect();
    let mut pending: Vec<&str> = items(text).filter(|item| name_of(item).is_none()).collect();
    while let Some(item) = pending.pop() {
        let used = item.lines().flat_map(|line| names(line, b'@'));
        pending.extend(used.filter_map(|name| unused.remove(name.trim_matches('"'))));
    }
    items(text).filter(|item| name_of(item).is_none_or(|name| !unused.contains_key(name))).collect()
}
