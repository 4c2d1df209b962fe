//! Two compilations side by side: their figures, and a diff that ignores the numbers of registers and labels.

use std::ops::Range;

use serde::Serialize;

use crate::align::{Numbering, Pair, align};
use crate::stats::{Stats, compile_with_stats};
use crate::{Report, Request};

/// In each pair the baseline comes first.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Comparison {
    pub stats: [Stats; 2],
    /// Empty for a side that did not compile.
    pub assemblies: [String; 2],
    /// Empty unless both compiled.
    pub functions: Vec<FunctionPair>,
}

/// Functions face each other by name. If that leaves just one on each side, it was renamed.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FunctionPair {
    /// An index into each side's functions.
    pub functions: [Option<usize>; 2],
    pub rows: Vec<DiffRow>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DiffRow {
    /// A line of each listing, counting from 1.
    pub lines: [Option<u32>; 2],
    /// There are two, and they differ only in the numbers of registers and labels, or in comments.
    pub is_same: bool,
}

/// Where the baseline's source, triple or processor is empty, it is the request's.
pub fn compare(baseline: &Request, request: &Request) -> Comparison {
    let mut baseline = baseline.clone();
    let fields = [
        (&mut baseline.source, &request.source),
        (&mut baseline.triple, &request.triple),
        (&mut baseline.cpu, &request.cpu),
    ];
    for (own, other) in fields.into_iter().filter(|(own, _)| own.is_empty()) {
        own.push_str(other);
    }
    let [(old, old_stats), (new, new_stats)] = [&baseline, request].map(compile_with_stats);
    let functions =
        if old.assembly.is_some() && new.assembly.is_some() { pair_functions([&old, &new]) } else { Vec::new() };
    Comparison {
        stats: [old_stats, new_stats],
        assemblies: [old.assembly.unwrap_or_default(), new.assembly.unwrap_or_default()],
        functions,
    }
}

/// The diff of the instructions and labels of any two listings.
pub fn listings(left: &str, right: &str) -> Vec<DiffRow> {
    let [left, right]: [Vec<&str>; 2] = [left, right].map(|text| text.lines().collect());
    rows([&code_in(&left, 0..left.len()), &code_in(&right, 0..right.len())])
}

fn pair_functions(reports: [&Report; 2]) -> Vec<FunctionPair> {
    let [old, new] = reports.map(|report| &report.functions);
    // Names are unique, so each of the baseline's functions gets its own index as its number.
    let mut numbering = Numbering::default();
    old.iter().for_each(|function| _ = numbering.number(&function.name));
    let (mut pairs, mut is_paired): (Vec<Pair>, _) = (Vec::new(), vec![false; old.len()]);
    for (index, function) in new.iter().enumerate() {
        let same = Some(numbering.number(&function.name) as usize).filter(|&same| same < old.len());
        same.inspect(|&same| is_paired[same] = true);
        pairs.push([same, Some(index)]);
    }
    let lost: Vec<usize> = (0..old.len()).filter(|&index| !is_paired[index]).collect();
    match pairs.iter_mut().find(|pair| pair[0].is_none()).filter(|_| lost.len() == 1 && old.len() == new.len()) {
        Some(renamed) => renamed[0] = Some(lost[0]),
        None => pairs.extend(lost.into_iter().map(|index| [Some(index), None])),
    }
    let lines: [Vec<&str>; 2] = reports.map(|report| report.assembly.as_deref().unwrap_or_default().lines().collect());
    let code = |side: usize, pair: Pair| {
        let [label, last] = pair[side].map_or([0, 0], |index| reports[side].functions[index].lines);
        code_in(&lines[side], label as usize..last as usize)
    };
    pairs
        .into_iter()
        .map(|pair| FunctionPair { functions: pair, rows: rows([&code(0, pair), &code(1, pair)]) })
        .collect()
}

struct CodeLine {
    number: u32,
    /// Without the numbers that do not matter.
    text: String,
}

/// Leaves out comments, hints, directives, and the blocks of metadata between directives.
fn code_in(lines: &[&str], range: Range<usize>) -> Vec<CodeLine> {
    let (mut code, mut is_in_block) = (Vec::new(), false);
    for (line, number) in lines[range.clone()].iter().zip(range.start as u32 + 1..) {
        let text = line.split(';').next().unwrap_or_default().split("//").next().unwrap_or_default().trim();
        is_in_block |= matches!(text, ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_kernel_code_t");
        let is_directive = text.starts_with('.') && (!text.ends_with(':') || text.starts_with(".Lfunc_"));
        // Hints follow from the instructions around them, so they would only repeat each change.
        let is_hint = text.starts_with("s_delay_alu") || text.starts_with("s_clause");
        if !text.is_empty() && !is_in_block && !is_directive && !is_hint {
            code.push(CodeLine { number, text: without_numbers(text) });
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

/// Lines up equal lines, and then, in the stretches between them, lines of the same family, and then the rest.
fn rows(sides: [&[CodeLine]; 2]) -> Vec<DiffRow> {
    let align_by = |sides: [&[CodeLine]; 2], key: fn(&str) -> &str| {
        let mut numbering = Numbering::default();
        let [left, right]: [Vec<u32>; 2] =
            sides.map(|side| side.iter().map(|line| numbering.number(key(&line.text))).collect());
        align(&left, &right)
    };
    let row = |sides: [&[CodeLine]; 2], pair: Pair| {
        let [left, right] = [0, 1].map(|side| pair[side].map(|at| &sides[side][at]));
        let is_same = left.zip(right).is_some_and(|(left, right)| left.text == right.text);
        DiffRow { lines: [left, right].map(|line| line.map(|line| line.number)), is_same }
    };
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
