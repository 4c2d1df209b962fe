//! Tells the IR in a paste from what stands around it. A line that nearly is IR is never taken for its surroundings:
//! it goes to the reader, which says what is wrong with it.

use std::ops::Range;

use gfxc_ir::nearest;

use super::lines::{lines, text_of_lines};

const BUNDLE_START: &str = "; __CLANG_OFFLOAD_BUNDLE____START__";
const BUNDLE_END: &str = "; __CLANG_OFFLOAD_BUNDLE____END__";

pub(crate) fn is_bundle(source: &str) -> bool {
    source.trim_start().starts_with(BUNDLE_START)
}

/// Whether a line looks like the start of a top-level item of IR.
pub(super) fn starts_item(line: &str) -> bool {
    let line = line.trim_start();
    let keywords = ["source_filename =", "target triple", "target datalayout", "attributes #", "module asm "];
    keywords.iter().any(|keyword| line.starts_with(keyword))
        || ((line.starts_with("define ") || line.starts_with("declare ")) && line.contains('@'))
        || (line.starts_with('%') && line.contains("= type"))
        || (line.starts_with(['@', '!', '$'])
            && line.split_once('=').is_some_and(|(name, _)| !name.trim().contains(' ')))
}

/// Whether a line may be IR that is misspelt or cut short.
fn is_nearly_ir(line: &str) -> bool {
    const KEYWORDS: [&str; 8] =
        ["define", "declare", "attributes", "target", "source_filename", "triple", "datalayout", "asm"];
    let line = line.trim();
    let words: Vec<&str> = line.split([' ', '\t', '=']).filter(|word| !word.is_empty()).take(4).collect();
    let Some(&first) = words.first() else { return false };
    let is_near_keyword =
        |word: &&str| word.starts_with(char::is_alphabetic) && nearest(word, &mut KEYWORDS.into_iter()).is_some();
    let names_something = first.len() > 1 && first.starts_with(['@', '%', '!', '$', '#', '^']);
    let is_ir_word = |word: &&str| matches!(*word, "global" | "constant" | "type" | "void" | "label" | "ptr" | "i32");

    starts_item(line)
        || line.trim_start_matches(['/', '#', ' ']).starts_with("RUN:")
        || line.starts_with("/*")
        || line.ends_with(['{', '}'])
        || (KEYWORDS[..5].contains(&first) && !line.ends_with(':'))
        || (words.iter().take(2).any(is_near_keyword) && line.contains(['=', '"', '@']))
        || (names_something && (words.len() == 1 || line.contains('=') || words.iter().any(is_ir_word)))
        || (matches!(first, "store" | "call" | "br" | "ret") && words.iter().any(is_ir_word))
}

fn is_prompt(line: &str) -> bool {
    line.ends_with(['$', '#', '%']) || line.starts_with("$ ") || line.starts_with("PS ")
}

pub(super) fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

pub(super) fn is_blank_or_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with(';')
}

/// The lines that are banners, titles or commands above the module, or prompts and prose below it.
pub(super) fn foreign_lines(text: &str) -> Vec<Range<usize>> {
    let code = || lines(text).filter(|line| !is_blank_or_comment(&text[line.clone()]));
    let indent = |line: &Range<usize>| line.len() - text[line.clone()].trim_start().len();
    let first = code().find(|line| is_nearly_ir(&text[line.clone()]));
    let last = code().filter(|line| is_nearly_ir(&text[line.clone()])).last();
    let has_items = text_of_lines(text).any(starts_item);
    let is_foreign = |line: &Range<usize>| {
        let words = text[line.clone()].trim();
        let is_above = first.as_ref().is_some_and(|first| line.start < first.start);
        // An indented line carries the last item on.
        let is_below = last
            .as_ref()
            .is_some_and(|last| line.start > last.start && (is_prompt(words) || indent(line) <= indent(last)));
        ["***", "// -----//"].iter().any(|banner| words.starts_with(banner)) || has_items && (is_above || is_below)
    };
    code().filter(is_foreign).collect()
}

/// The first Markdown code block that holds IR.
pub(super) fn fenced_block(text: &str) -> Option<Range<usize>> {
    let holds_ir = |block: &Range<usize>| text_of_lines(&text[block.clone()]).any(starts_item);
    let mut fences = lines(text).filter(|line| is_fence(&text[line.clone()])).peekable();
    // The paste may have begun after the opening fence.
    let before_first = 0..fences.peek()?.start;
    let mut next_block = || Some(fences.next()?.end..fences.next().map_or(text.len(), |close| close.start));
    std::iter::from_fn(&mut next_block).chain([before_first]).find(holds_ir)
}

/// The first part of a clang offload bundle that is for an AMD GPU.
pub(super) fn device_part(text: &str) -> Option<Range<usize>> {
    let is_start = |line: &str| line.trim_start().starts_with(BUNDLE_START) && line.contains("-amdg");
    let start = lines(text).find(|line| is_start(&text[line.clone()]))?.start;
    Some(start..text[start..].find(BUNDLE_END).map_or(text.len(), |length| start + length))
}

/// The module at the top of the YAML that `llc -stop-after` writes.
pub(super) fn embedded_module(text: &str) -> Option<Range<usize>> {
    let start = lines(text).find(|line| text[line.clone()].trim() == "--- |")?.end;
    let is_end = |line: &Range<usize>| line.start > start && matches!(text[line.clone()].trim(), "..." | "---");
    Some(start..lines(text).find(is_end).map_or(text.len(), |line| line.start))
}
