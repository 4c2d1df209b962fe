//! Macros, repetition and conditions, as the GNU assembler has them.

use std::ops::Range;
use std::rc::Rc;

use gfxc_isa::{Cursor, Parsed};

use super::lines::RawLine;
use super::{Assembler, fail};

pub(super) struct Macro<'a> {
    parameters: Vec<Parameter>,
    body: Vec<RawLine<'a>>,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_the_rest: bool,
}

/// Whether a condition holds for the value of its expression.
type Test = (&'static str, fn(i64) -> bool);

const TESTS: [Test; 8] = [
    (".if", |value| value != 0),
    (".elseif", |value| value != 0),
    (".ifne", |value| value != 0),
    (".ifeq", |value| value == 0),
    (".ifgt", |value| value > 0),
    (".ifge", |value| value >= 0),
    (".iflt", |value| value < 0),
    (".ifle", |value| value <= 0),
];

const REPEATS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];

impl<'a> Assembler<'a> {
    /// Returns whether the statement that starts with `name` is a macro's use, or a directive of this file.
    pub(super) fn macro_statement(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<bool> {
        let used = self.macros.get(name).cloned();
        let is_ours = name.starts_with(".if")
            || REPEATS.contains(&name)
            || matches!(name, ".macro" | ".purgem" | ".exitm" | ".else" | ".elseif" | ".endif");
        if used.is_none() && !is_ours {
            return Ok(false);
        }
        self.lines.comment_out(span.start);
        match name {
            _ if used.is_some() => used.map_or(Ok(()), |used| self.use_macro(&used, span, cursor))?,
            ".macro" => self.define_macro(span, cursor)?,
            ".purgem" => _ = self.macros.remove(cursor.word()),
            ".exitm" => match self.lines.leave_macro() {
                Some(open_conditions) => self.open_conditions = open_conditions,
                None => return fail(span, "`.exitm` is outside any macro"),
            },
            ".else" | ".elseif" | ".endif" => {
                let Some(open) = self.open_conditions.checked_sub(1) else {
                    return fail(span, format!("`{name}` follows no `.if`"));
                };
                self.open_conditions = open;
                if name != ".endif" {
                    rest_of(cursor);
                    self.skip_branch(&[".endif"], span)?;
                }
            }
            _ if REPEATS.contains(&name) => self.repeat(name, span, cursor)?,
            _ => self.condition(name, span, cursor)?,
        }
        Ok(true)
    }

    fn define_macro(&mut self, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let name = cursor.name()?.into_owned();
        cursor.eat(",");
        let parameter = |(_, text): (usize, &str)| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, qualifier) = head.trim().split_once(':').unwrap_or((head.trim(), ""));
            let (name, default) = (name.into(), unquoted(default.trim()).into());
            Parameter { name, default, is_required: qualifier == "req", takes_the_rest: qualifier == "vararg" }
        };
        let parameters = split_arguments(rest_of(cursor)).into_iter().map(parameter).collect();
        let (body, _) = self.block(|word| word == ".macro", &[".endm", ".endmacro"], &[], span.clone())?;
        match self.macros.insert(name.clone(), Rc::new(Macro { parameters, body })) {
            Some(_) => fail(span, format!("the macro `{name}` is already defined")),
            None => Ok(()),
        }
    }

    fn use_macro(&mut self, used: &Macro<'a>, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let (text, parameters) = (rest_of(cursor), &used.parameters);
        let mut values: Vec<(&str, &str)> = parameters.iter().map(|own| (&*own.name, &*own.default)).collect();
        for (position, (start, argument)) in split_arguments(text).into_iter().enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((parameters.iter().position(|parameter| parameter.name == name.trim())?, value.trim()))
            });
            let (index, value) = named.unwrap_or((position, argument));
            match parameters.get(index) {
                None => return fail(span, format!("this macro takes at most {} arguments", parameters.len())),
                Some(parameter) if parameter.takes_the_rest => {
                    values[index].1 = if named.is_some() { value } else { &text[start..] };
                    break;
                }
                Some(_) if value.is_empty() => {}
                Some(_) => values[index].1 = unquoted(value),
            }
        }
        if let Some((missing, _)) =
            parameters.iter().zip(&values).find(|(own, given)| own.is_required && given.1.is_empty())
        {
            return fail(span, format!("this macro needs a value for `{}`", missing.name));
        }
        let number = self.macros_used.to_string();
        self.macros_used += 1;
        values.push(("@", &number));
        let site = self.lines.current();
        let lines = used.body.iter().map(|line| site.with_text(substitute(&line.text, &values)));
        self.lines.insert(lines, Some(self.open_conditions)).or_else(|reason| fail(span, reason))
    }

    fn repeat(&mut self, directive: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let (mut name, mut values) = ("", Vec::new());
        let count = if directive.starts_with(".irp") {
            name = cursor.word();
            cursor.eat(",");
            let text = rest_of(cursor);
            values = match directive {
                ".irpc" => text.split_inclusive(|_| true).collect(),
                _ => split_arguments(text).into_iter().map(|(_, value)| unquoted(value)).collect(),
            };
            values.len().max(1)
        } else {
            self.number(cursor, u32::MAX.into())? as usize
        };
        let site = self.lines.current();
        let (body, _) = self.block(|word| REPEATS.contains(&word), &[".endr"], &[], span.clone())?;
        self.lines.return_to(site);
        let lines = (0..count.saturating_mul(body.len())).map(|index| {
            let (turn, line) = (index / body.len(), &body[index % body.len()]);
            let value = values.get(turn).copied().unwrap_or_default();
            line.with_text(substitute(&line.text, &[(name, value)]))
        });
        self.lines.insert(lines, None).or_else(|reason| fail(span, reason))
    }

    fn condition(&mut self, directive: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let mut holds = self.test(directive, span.clone(), cursor)?;
        while !holds {
            let line = self.skip_branch(&[".else", ".elseif", ".endif"], span.clone())?;
            let cursor = &mut Cursor::new(&line, 0);
            holds = match cursor.word() {
                ".endif" => return Ok(()),
                ".else" => true,
                other => self.test(other, 0..0, cursor)?,
            };
        }
        self.open_conditions += 1;
        Ok(())
    }

    fn test(&mut self, directive: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<bool> {
        let same = |text: &str| text.split_once(',').is_some_and(|(a, b)| unquoted(a.trim()) == unquoted(b.trim()));
        Ok(match directive {
            ".ifdef" | ".ifndef" | ".ifnotdef" => self.symbols.is_defined(&cursor.name()?) == (directive == ".ifdef"),
            ".ifb" | ".ifnb" => rest_of(cursor).is_empty() == (directive == ".ifb"),
            ".ifc" | ".ifeqs" => same(rest_of(cursor)),
            ".ifnc" | ".ifnes" => !same(rest_of(cursor)),
            _ => match TESTS.iter().find(|test| test.0 == directive) {
                Some((_, holds)) => holds(self.number(cursor, u64::MAX)? as i64),
                None => return fail(span, format!("unknown directive `{directive}`")),
            },
        })
    }

    /// Returns the line that ends the branch.
    fn skip_branch(&mut self, ends: &[&str], span: Range<usize>) -> Parsed<String> {
        Ok(self.block(|word| word.starts_with(".if"), &[".endif"], ends, span)?.1)
    }

    /// Takes the lines up to the one that `closes` this block, or is one of its `stops`, and that line apart.
    fn block(
        &mut self,
        opens: impl Fn(&str) -> bool,
        closes: &[&str],
        stops: &[&str],
        span: Range<usize>,
    ) -> Parsed<(Vec<RawLine<'a>>, String)> {
        let (opening, mut body, mut depth) = (self.lines.current(), Vec::new(), 0usize);
        while let Some((raw, code)) = self.lines.take() {
            let word = Cursor::new(&code, 0).peek_word();
            if depth == 0 && (closes.contains(&word) || stops.contains(&word)) {
                return Ok((body, code.into_owned()));
            }
            depth = depth + usize::from(opens(word)) - usize::from(closes.contains(&word));
            body.push(raw);
        }
        self.lines.return_to(opening);
        fail(span, format!("there is no `{}` for this", closes[0]))
    }
}

fn rest_of<'t>(cursor: &mut Cursor<'t>) -> &'t str {
    cursor.advance(cursor.rest().len()).trim_end()
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// Each argument, after its offset. Commas part them, and so do spaces that touch no operator.
fn split_arguments(text: &str) -> Vec<(usize, &str)> {
    let is_joint = |byte: &u8| b"+-*/%<>=&|^,:".contains(byte);
    let (bytes, mut arguments) = (text.as_bytes(), Vec::new());
    let (mut start, mut depth, mut in_string) = (0, 0usize, false);
    let (mut before, mut after_space) = (b',', false);
    for (at, byte) in bytes.iter().enumerate() {
        if byte.is_ascii_whitespace() {
            after_space = true;
            continue;
        }
        let follows_a_gap = std::mem::take(&mut after_space) && !is_joint(&before) && !is_joint(byte);
        if depth == 0 && !in_string && (*byte == b',' || follows_a_gap) {
            arguments.push((start, text[start..at].trim()));
            start = at + usize::from(*byte == b',');
        }
        match byte {
            b'"' => in_string = !in_string,
            b'(' | b'[' if !in_string => depth += 1,
            b')' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        before = *byte;
    }
    arguments.extend((!text.is_empty()).then(|| (start, text[start..].trim())));
    arguments
}

/// Replaces each `\name` by its value. `\()` only ends a name.
fn substitute(line: &str, values: &[(&str, &str)]) -> String {
    /// A line can double at each level of macros. This much is beyond the limit on all expansion.
    const HOPELESS: usize = super::lines::MAX_EXPANSION + 1;
    let mut pieces = line.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_$.".contains(letter);
        let length =
            if piece.starts_with('@') { 1 } else { piece.find(|letter| !is_name(letter)).unwrap_or(piece.len()) };
        match values.iter().find(|(name, _)| length > 0 && *name == &piece[..length]) {
            _ if text.len() > HOPELESS => break,
            Some((_, value)) => text.extend([value, &piece[length..]]),
            None if piece.starts_with("()") && values.iter().any(|value| !value.0.is_empty()) => text += &piece[2..],
            None => text.extend(["\\", piece]),
        }
    }
    text
}
