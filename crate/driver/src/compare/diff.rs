//! The diff of two listings, exact or up to the numbers of registers and labels.

use std::ops::Range;

use serde::Serialize;

use super::flow::{self, Facing};
use crate::align::{Numbering, Pair, align};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DiffRow {
    /// A line of each listing, counting from 1.
    pub lines: [Option<u32>; 2],
    /// There are two, and they do the same to the same values. The numbers of registers and labels may differ, unless
    /// the diff is exact.
    pub is_same: bool,
    /// They look the same but for those numbers, and yet work on other values or branch to another place.
    pub differs_in_flow: bool,
}

/// What counts as a difference. Comments never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// Instructions, and which values flow where. Hints and the numbers of registers and labels do not count.
    Flow,
    /// Every instruction and label, as it is written.
    Exact,
}

/// The diff of the instructions and labels of any two listings.
pub fn listings(left: &str, right: &str) -> Vec<DiffRow> {
    let [left, right]: [Vec<&str>; 2] = [left, right].map(|text| text.lines().collect());
    let [left, right] = [&left, &right].map(|lines| code_in(lines, 0..lines.len(), Strictness::Flow));
    rows([&left, &right], Strictness::Flow)
}

pub(super) struct CodeLine<'a> {
    number: u32,
    code: &'a str,
    /// Without the numbers that do not matter.
    text: String,
}

/// Leaves out comments, directives, and the blocks of metadata between directives.
pub(super) fn code_in<'a>(lines: &[&'a str], range: Range<usize>, strictness: Strictness) -> Vec<CodeLine<'a>> {
    let (mut code, mut is_in_block) = (Vec::new(), false);
    for (line, number) in lines[range.clone()].iter().zip(range.start as u32 + 1..) {
        let text = line.split(';').next().unwrap_or_default().split("//").next().unwrap_or_default().trim();
        is_in_block |= matches!(text, ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_kernel_code_t");
        let is_directive = text.starts_with('.') && (!text.ends_with(':') || text.starts_with(".Lfunc_"));
        // Hints follow from the instructions around them, so they would only repeat each change.
        let is_hint = ["s_delay_alu", "s_clause", "s_set_vgpr_msb"].iter().any(|name| text.starts_with(name));
        if !text.is_empty() && !is_in_block && !is_directive && (!is_hint || strictness == Strictness::Exact) {
            code.push(CodeLine { number, code: text, text: without_numbers(text) });
        }
        is_in_block &= !text.starts_with(".end_");
    }
    code
}

/// `v7` becomes `v`, `s[4:7]` keeps only its file and width, and `.LBB0_3` becomes `.L`. One space follows each word.
fn without_numbers(line: &str) -> String {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    let (mut out, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
        let number = word.strip_prefix(['v', 's', 'a']).map(|number| number.split('.').next().unwrap_or_default());
        rest = match (number, tuple(after)) {
            // The whole number of a high VGPR.
            _ if rest.starts_with("/*") => rest.split_once("*/").map_or("", |(_, after)| after),
            _ if word.is_empty() => {
                out.extend((!first.is_whitespace()).then_some(first));
                &rest[first.len_utf8()..]
            }
            (Some(""), Some((extra, after))) => {
                out.extend([first, '[', char::from_u32(u32::from('0') + extra).unwrap_or('?'), ' ']);
                after
            }
            (Some(number), _) if number.parse::<u32>().is_ok() => {
                out.extend([&word[..1], &word[1 + number.len()..], " "]);
                after
            }
            _ => {
                out.extend([if word.starts_with(".L") { ".L" } else { word }, " "]);
                after
            }
        };
    }
    out
}

/// For text that starts like `[4:7]`: how many registers follow the first, and the rest of the text.
fn tuple(text: &str) -> Option<(u32, &str)> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let (first, last) = inside.split_once(':')?;
    Some((last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?).filter(|&extra| extra < 64)?, rest))
}

/// A mnemonic's first two words, which mostly survive from one generation to the next.
fn family(text: &str) -> &str {
    let mnemonic = text.split(' ').next().unwrap_or_default();
    mnemonic.match_indices('_').nth(1).map_or(mnemonic, |(end, _)| &mnemonic[..end])
}

pub(super) fn rows(sides: [&[CodeLine]; 2], strictness: Strictness) -> Vec<DiffRow> {
    let pairs = line_up(sides);
    let facing = |pair: &[Option<&CodeLine<'_>>; 2]| pair[0].zip(pair[1]).is_some_and(|(a, b)| a.text == b.text);
    let facing: Vec<Facing> =
        pairs.iter().map(|pair| Facing { code: pair.map(|line| Some(line?.code)), looks_same: facing(pair) }).collect();
    let row = |((pair, facing), differs_in_flow): ((&[Option<&CodeLine>; 2], &Facing), bool)| DiffRow {
        lines: pair.map(|line| Some(line?.number)),
        is_same: match strictness {
            Strictness::Flow => facing.looks_same && !differs_in_flow,
            Strictness::Exact => facing.code[0] == facing.code[1],
        },
        differs_in_flow: differs_in_flow && strictness == Strictness::Flow,
    };
    pairs.iter().zip(&facing).zip(flow::mismatches(&facing)).map(row).collect()
}

/// Lines up equal lines, and then, in the stretches between them, lines of the same family, and then the rest.
fn line_up<'a>(sides: [&'a [CodeLine<'a>]; 2]) -> Vec<[Option<&'a CodeLine<'a>>; 2]> {
    let align_by = |sides: [&[CodeLine]; 2], key: fn(&str) -> &str| {
        let mut numbering = Numbering::default();
        let [left, right]: [Vec<u32>; 2] =
            sides.map(|side| side.iter().map(|line| numbering.number(key(&line.text))).collect());
        align(&left, &right)
    };
    let row = |sides: [&'a [CodeLine<'a>]; 2], pair: Pair| [0, 1].map(|side| pair[side].map(|at| &sides[side][at]));
    let is_match = |pair: &Pair| pair[0].is_some() && pair[1].is_some();
    let (mut rows, mut start) = (Vec::new(), [0, 0]);
    for stretch in align_by(sides, |text| text).chunk_by(|a, b| is_match(a) == is_match(b)) {
        let end = [0, 1].map(|side| start[side] + stretch.iter().filter(|pair| pair[side].is_some()).count());
        if is_match(&stretch[0]) {
            rows.extend(stretch.iter().map(|&pair| row(sides, pair)));
        } else {
            let parts = [0, 1].map(|side| &sides[side][start[side]..end[side]]);
            for run in align_by(parts, family).chunk_by(|a, b| !is_match(a) && !is_match(b)) {
                rows.extend(side_by_side(run).map(|pair| row(parts, pair)));
            }
        }
        start = end;
    }
    rows
}

fn side_by_side(run: &[Pair]) -> impl Iterator<Item = Pair> {
    let [mut left, mut right] = [0, 1].map(|side| run.iter().filter_map(move |pair| pair[side]));
    std::iter::from_fn(move || Some([left.next(), right.next()]).filter(|pair| *pair != [None, None]))
}
