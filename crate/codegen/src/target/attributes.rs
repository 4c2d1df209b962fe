//! Reads the numbers in a function's attributes. Like llc it ignores a value that cannot hold, but it says so.

use gfxc_ir::{Diagnostic, Function};

/// A least value, and perhaps a most.
pub type Bounds = (u32, Option<u32>);

pub struct AttributeReader<'a> {
    pub function: &'a Function,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// Reads `4` or `4,8`.
pub fn parse_bounds(text: &str) -> Option<Bounds> {
    let mut numbers = text.split(',').map(parse_number);
    Some((numbers.next()??, numbers.next().flatten()))
}

impl AttributeReader<'_> {
    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.function.attrs.string(key).map_or(default, |value| value == "true")
    }

    /// `rule` says what `is_possible` tests.
    pub fn bounds(
        &mut self,
        key: &str,
        is_possible: impl Fn(Bounds) -> bool,
        rule: impl Fn() -> String,
    ) -> Option<Bounds> {
        let text = self.function.attrs.string(key)?;
        let bounds = parse_bounds(text).filter(|&bounds| is_possible(bounds));
        // Front ends write zeros for "no limit".
        if bounds.is_none() && !matches!(parse_bounds(text), Some((0, None | Some(0)))) {
            let global = &self.function.global;
            let message = format!("\"{key}\"=\"{text}\" on @{} is ignored: {}", global.name, rule());
            self.diagnostics.push(Diagnostic::note(global.span, message));
        }
        bounds
    }

    pub fn number(&mut self, key: &str) -> Option<u32> {
        self.bounds(key, |_| true, || "it must be a number".into()).map(|bounds| bounds.0)
    }
}

/// A decimal or hexadecimal number in an attribute.
pub fn parse_number(text: &str) -> Option<u32> {
    let text = text.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}
