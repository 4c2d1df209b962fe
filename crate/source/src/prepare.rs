//! Makes IR ready for the optimiser of a clang that has no AMDGPU back end, as the page's has not.

use rustc_hash::FxHashSet;

use crate::text::{self, head, items, names};

const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

/// The words after `define` that an internal function cannot have.
const EXTERNAL: [&str; 7] = ["weak ", "weak_odr ", "linkonce ", "linkonce_odr ", "dso_local ", "hidden ", "protected "];

/// For HIP before it is optimised. Nothing outside can call a device function, so a native clang makes them all
/// internal. One that the user has written and nothing calls is left as it is, for it was written to be looked at.
pub fn internalize(ir: &str) -> String {
    let ir = &ir.lines().map(cast_kernel_pointer).collect::<String>();
    let uses = ir.lines().filter(|line| !line.starts_with("define ")).flat_map(|line| names(line, b'@'));
    let used: FxHashSet<&str> = uses.map(|name| name.trim_matches('"')).collect();
    let internal = |item: &str| {
        let (first, body) = item.strip_prefix("define ")?.split_once('\n')?;
        let is_from_header = first.starts_with("weak") || first.starts_with("linkonce");
        let is_kept = ["amdgpu_kernel ", "internal ", "private ", "available_externally "]
            .iter()
            .any(|word| first.contains(word));
        if is_kept || !is_from_header && !used.contains(head(item)?.name) {
            return None;
        }
        let first = EXTERNAL.iter().fold(first, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
        Some(format!("define internal {}\n{body}", first.replace(" comdat ", " ")))
    };
    let ir: String = items(ir).map(|item| internal(item).unwrap_or_else(|| item.into())).collect();
    // What is gone need not have its part of the device library linked and optimised.
    let is_optional = |line: &str| line.starts_with("define internal ") || line.starts_with("declare ");
    text::without_unused(&ir, &is_optional)
}

/// A kernel stores each global pointer and loads it back as a flat one. The optimiser would make casts to and from an
/// integer of that, which hide what it points into.
fn cast_kernel_pointer(line: &str) -> String {
    let stored = line.strip_prefix("  store ptr addrspace(1) %").and_then(|rest| rest.split_once(".coerce, "));
    match stored.filter(|(name, rest)| rest.starts_with(&format!("ptr %{name}.ascast,"))) {
        Some((name, rest)) => format!(
            "  %{name}.flat = addrspacecast ptr addrspace(1) %{name}.coerce to ptr\n  store ptr %{name}.flat, {rest}\n"
        ),
        None => format!("{line}\n"),
    }
}

/// For IR from anywhere. Its lines keep their numbers.
pub fn make_optimizable(ir: &str) -> String {
    let has_layout = ir.lines().any(|line| line.trim_start().starts_with("target datalayout"));
    let mut prepared = if has_layout { String::new() } else { format!("target datalayout = \"{DATA_LAYOUT}\" ") };
    for line in ir.split_inclusive('\n') {
        // `-O0` puts both on every function.
        if text::code(line).split_whitespace().any(|word| word == "optnone") {
            prepared += &line.replacen(" optnone", "", 1).replacen(" noinline", "", 1);
        } else {
            prepared += line;
        }
    }
    prepared
}
