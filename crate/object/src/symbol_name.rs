//! Symbol names in assembly text.

use std::fmt::Write;

/// Appends the name, in quotes unless an assembler would read it bare as one symbol.
pub fn write_symbol_name(name: &str, out: &mut String) {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$');
    if name.chars().all(is_plain) && name.starts_with(|first: char| !first.is_ascii_digit()) && name != "." {
        return out.push_str(name);
    }
    out.push('"');
    for letter in name.chars() {
        match letter {
            '"' | '\\' => _ = write!(out, "\\{letter}"),
            '\n' => out.push_str("\\n"),
            _ => out.push(letter),
        }
    }
    out.push('"');
}

pub(crate) fn symbol_name(name: &str) -> String {
    let mut out = String::new();
    write_symbol_name(name, &mut out);
    out
}
