//! Two compilations side by side: their figures, and a diff of each pair of functions.

mod diff;
mod flow;
mod operands;

pub use diff::{DiffRow, Strictness, listings};
use diff::{code_in, rows};
use serde::Serialize;

use crate::align::{Numbering, Pair};
use crate::stats::{Stats, compile_with_stats};
use crate::{InputKind, Report, Request, inspect};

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

/// Where the baseline's source, triple or processor is empty, it is the request's. Either source may be assembly.
pub fn compare(baseline: &Request, request: &Request) -> Comparison {
    compare_with(baseline, request, Strictness::Flow)
}

/// Like [`compare`], with a choice of what counts as a difference.
pub fn compare_with(baseline: &Request, request: &Request, strictness: Strictness) -> Comparison {
    let describe = |request: &Request| match InputKind::of(&request.source) {
        InputKind::Assembly => inspect::report_with_stats(request, false),
        _ => compile_with_stats(request),
    };
    compare_by(describe, baseline, request, strictness)
}

/// Each of the page's two modules reaches only one of these.
#[doc(hidden)]
pub fn compare_ir(baseline: &Request, request: &Request, strictness: Strictness) -> Comparison {
    compare_by(compile_with_stats, baseline, request, strictness)
}

#[doc(hidden)]
pub fn compare_assembly(baseline: &Request, request: &Request, strictness: Strictness) -> Comparison {
    compare_by(|request| inspect::report_with_stats(request, false), baseline, request, strictness)
}

fn compare_by(
    describe: fn(&Request) -> (Report, Stats),
    baseline: &Request,
    request: &Request,
    strictness: Strictness,
) -> Comparison {
    let mut baseline = baseline.clone();
    let fields = [
        (&mut baseline.source, &request.source),
        (&mut baseline.triple, &request.triple),
        (&mut baseline.cpu, &request.cpu),
    ];
    for (own, other) in fields.into_iter().filter(|(own, _)| own.is_empty()) {
        own.push_str(other);
    }
    let [(old, old_stats), (new, new_stats)] = [&baseline, request].map(describe);
    let functions = if old.assembly.is_some() && new.assembly.is_some() {
        pair_functions([&old, &new], strictness)
    } else {
        Vec::new()
    };
    Comparison {
        stats: [old_stats, new_stats],
        assemblies: [old.assembly.unwrap_or_default(), new.assembly.unwrap_or_default()],
        functions,
    }
}

fn pair_functions(reports: [&Report; 2], strictness: Strictness) -> Vec<FunctionPair> {
    let [old, new] = reports.map(|report| &report.functions);
    // Names are unique, so each of the baseline's functions gets its own index as its number.
    let mut numbering = Numbering::default();
    old.iter().for_each(|function| _ = numbering.number(&function.name));
    let (mut pairs, mut is_paired): (Vec<Pair>, _) = (Vec::new(), vec![false; old.len()]);
    for (index, function) in new.iter().enumerate() {
        let same = Some(numbering.number(&function.name) as usize).filter(|&same| same < old.len());
        if let Some(same) = same {
            is_paired[same] = true;
        }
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
        code_in(&lines[side], label as usize..last as usize, strictness)
    };
    pairs
        .into_iter()
        .map(|pair| FunctionPair { functions: pair, rows: rows([&code(0, pair), &code(1, pair)], strictness) })
        .collect()
}
