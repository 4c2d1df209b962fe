//! What an opcode does, in a sentence composed from the parts of its name. `opcodes.txt` has the parts.

use gfxc_isa::{Format, Op, op};

const PARTS: &str = include_str!("opcodes.txt");

/// Remembers each, as a function has few opcodes and many instructions.
#[derive(Default)]
pub struct Descriptions(rustc_hash::FxHashMap<Op, String>);

impl Descriptions {
    /// `second` is the other half of a dual-issue pair.
    pub fn of(&mut self, first: Op, second: Option<Op>) -> String {
        let mut known = |op: Op| self.0.entry(op).or_insert_with(|| describe(op).unwrap_or_default()).clone();
        match second {
            Some(second) => format!("Two issue together. {} {}", known(first), known(second)),
            None => known(first),
        }
    }
}

/// The sources are called a, b and c. Gives nothing if a part of the name is unknown, which a test rules out.
fn describe(op: Op) -> Option<String> {
    if op == op::EXP {
        return Some("Export: sends up to four values to a render target, a position or a parameter.".into());
    }
    let (unit, rest) = longest("^", "", op.name())?;
    let (class, unit) = unit.split_once(' ')?;
    let unit = match op.format() {
        Format::Smem if class == "s" => "Scalar memory",
        Format::Sopp => "Wave control",
        _ => unit,
    };
    let Words { others, types, shape } = sort_words(rest);

    let (mut stem, mut qualifiers, mut rest) = (None, String::new(), others.as_str());
    while !rest.is_empty() {
        if let Some((text, after)) = longest("", class, rest).filter(|_| stem.is_none()) {
            (stem, rest) = (Some(text), after);
        } else {
            let (text, after) = longest("+", class, rest)?;
            qualifiers.extend([if text.starts_with(',') { "" } else { " " }, text]);
            rest = after;
        }
    }
    let stem = stem?;
    let (stem, operands) = match &types[..] {
        [] if stem.contains('{') => return None,
        [] => (stem.into(), String::new()),
        [first, ..] if stem.contains('{') => (stem.replace("{0}", first).replace("{1}", types.last()?), String::new()),
        [only, rest @ ..] if rest.iter().all(|other| other == only) => (stem.into(), format!(" On {only}s.")),
        [result, sources @ ..] => (stem.into(), format!(" From {}s to {result}s.", sources.join("s and "))),
    };
    let shape = if shape.is_empty() { String::new() } else { format!(", with M, N and K of {shape}") };
    Some(format!("{unit}: {stem}{shape}{qualifiers}.{operands}"))
}

struct Words {
    /// Joined by `_`.
    others: String,
    types: Vec<String>,
    /// A matrix instruction's, such as `32, 32, 8`.
    shape: String,
}

fn sort_words(name: &str) -> Words {
    let mut words = Words { others: String::new(), types: Vec::new(), shape: String::new() };
    for mut word in name.split('_') {
        if word.starts_with(|letter: char| letter.is_ascii_digit()) && word.matches('x').count() == 2 {
            let end = word.find(|letter: char| !letter.is_ascii_digit() && letter != 'x').unwrap_or(word.len());
            words.shape = word[..end].replace("x", ", ");
            word = &word[end..];
        }
        match type_name(longest("=", "", word).map_or(word, |(alias, _)| alias)) {
            Some(name) => words.types.push(name),
            None if word.is_empty() => {}
            None => words.others.extend([if words.others.is_empty() { "" } else { "_" }, word]),
        }
    }
    words
}

fn type_name(word: &str) -> Option<String> {
    let (letters, bits) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
    let (before, after) = match (letters, bits) {
        ("f", "8f6f4") => return Some("8-, 6- or 4-bit float".into()),
        ("bf", "16") => return Some("bfloat16 value".into()),
        ("xf", "32") => return Some("reduced-precision 32-bit float".into()),
        ("b", _) => ("", "value"),
        ("i", _) => ("signed ", "integer"),
        ("u", _) => ("unsigned ", "integer"),
        ("iu", _) => ("signed or unsigned ", "integer"),
        ("f", _) => ("", "float"),
        ("fp", "8") => ("", "E4M3 float"),
        ("bf", "8") => ("", "E5M2 float"),
        ("fp", "6") => ("", "E2M3 float"),
        ("bf", "6") => ("", "E3M2 float"),
        ("fp", "4") => ("", "E2M1 float"),
        _ => return None,
    };
    Some(format!("{before}{bits}-bit {after}"))
}

/// The text of the longest part of a kind that `words` start with, and the words after it. A part of the class comes
/// before one of no class.
fn longest<'a>(kind: &str, class: &str, words: &'a str) -> Option<(&'static str, &'a str)> {
    let (mut found, mut best_rank) = (None, 0);
    for (key, text) in PARTS.lines().filter_map(|line| line.strip_prefix(kind)?.split_once(' ')) {
        let (own_class, part) = key.split_once('/').unwrap_or(("", key));
        let Some(rest) = words.strip_prefix(part).filter(|_| own_class.is_empty() || own_class == class) else {
            continue;
        };
        let rank = 2 * part.len() + own_class.len();
        if (rest.is_empty() || rest.starts_with('_')) && rank > best_rank {
            (found, best_rank) = (Some((text, rest.get(1..).unwrap_or(""))), rank);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_is_described() {
        let unknown: Vec<&str> = Op::all().filter(|&op| describe(op).is_none()).map(Op::name).collect();
        assert!(unknown.is_empty(), "{unknown:?}");
    }

    #[test]
    fn parts_compose() {
        let cases = [
            ("v_fma_f32", "Vector ALU: a * b + c, rounded once. On 32-bit floats."),
            ("v_pk_add_f16", "Vector ALU: a + b, for both elements of packed operands. On 16-bit floats."),
            ("v_cvt_f32_u32", "Vector ALU: converts one unsigned 32-bit integer to one 32-bit float."),
            ("s_cmp_lt_i32", "Scalar ALU: sets SCC to whether a < b. On signed 32-bit integers."),
            ("s_load_dwordx4", "Scalar memory: loads one 128-bit value."),
            ("ds_add_rtn_u32", "LDS: adds to memory, and returns the old value. On unsigned 32-bit integers."),
            ("s_cbranch_execz", "Wave control: jumps if no lane is on."),
            (
                "image_sample_c_lz_o",
                "Image: samples through a sampler, comparing with a reference depth, at level 0, with texel offsets.",
            ),
            (
                "v_mfma_f32_4x4x4f16",
                "Vector ALU: the whole wave multiplies matrices and adds a third, with M, N and K of 4, 4, 4. \
                 From 16-bit floats to 32-bit floats.",
            ),
        ];
        for (name, expected) in cases {
            assert_eq!(describe(Op::by_name(name).unwrap()).unwrap(), expected);
        }
    }
}
