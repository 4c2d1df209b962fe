//! Blanks out what terminals, logs and chats put around IR. Every line keeps its offset and its length.

use std::ops::Range;

use super::lines::{lines, text_of_lines};

const BUNDLE_START: &str = "; __CLANG_OFFLOAD_BUNDLE____START__";
const BUNDLE_END: &str = "; __CLANG_OFFLOAD_BUNDLE____END__";

pub(crate) fn is_bundle(source: &str) -> bool {
    source.trim_start().starts_with(BUNDLE_START)
}

pub(super) fn clean(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    for line in lines(source) {
        text += &source[text.len()..line.start];
        clean_line(&source[line], &mut text);
    }
    text += &source[text.len()..];
    for part in [fenced_block, device_part, between_title_and_prompt] {
        if let Some(kept) = part(&text) {
            blank(&mut text, 0..kept.start);
            blank(&mut text, kept.end..source.len());
        }
    }
    text
}

fn blank(text: &mut String, range: Range<usize>) {
    text.replace_range(range.clone(), &" ".repeat(range.len()));
}

/// Appends the line without its quoting, colour codes and odd spaces, or nothing of it if it is a banner.
fn clean_line(line: &str, out: &mut String) {
    let start = out.len();
    let pad_to = |out: &mut String, length: usize| (out.len()..start + length).for_each(|_| out.push(' '));
    let margin = quote_margin(line);
    pad_to(out, margin);
    let (mut in_string, mut in_escape) = (false, false);
    for (at, c) in line.char_indices().skip(margin) {
        in_escape |= c == '\x1b';
        if in_escape {
            // A colour can change inside a word or a string, so its room is made up for at the next space.
            in_escape = !c.is_ascii_alphabetic();
        } else if !in_string && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')) {
            pad_to(out, at + c.len_utf8());
        } else {
            out.push(c);
            in_string ^= c == '"';
        }
    }
    if ["***", "// -----//"].iter().any(|banner| out[start..].trim_start().starts_with(banner)) {
        out.truncate(start);
    }
    pad_to(out, line.len());
}

/// How many bytes of `> > ` a line starts with. An indented `>` rather closes a vector.
pub(super) fn quote_margin(line: &str) -> usize {
    if line.starts_with('>') { line.len() - line.trim_start_matches(['>', ' ']).len() } else { 0 }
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

fn is_prompt(line: &str) -> bool {
    let line = line.trim();
    !line.starts_with(';') && (line.ends_with(['$', '#', '%']) || line.starts_with("$ ") || line.starts_with("PS "))
}

/// What lies after a title or the command that printed the module, and before the next prompt.
fn between_title_and_prompt(text: &str) -> Option<Range<usize>> {
    let first = lines(text).find(|line| starts_item(&text[line.clone()]))?.start;
    // A brace is no part of a title: the `define` is misspelt, or the paste began inside a function.
    let is_title = !text_of_lines(&text[..first]).any(|line| line.trim_end().ends_with(['{', '}']));
    let is_ir = |line: &str| !line.trim().is_empty() && !is_prompt(line);
    let last = lines(text).filter(|line| line.start == first || is_ir(&text[line.clone()])).last()?;
    Some(if is_title { first } else { 0 }..last.end.max(first))
}

/// The first Markdown code block that holds IR.
fn fenced_block(text: &str) -> Option<Range<usize>> {
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let holds_ir = |block: &Range<usize>| text_of_lines(&text[block.clone()]).any(starts_item);
    let mut fences = lines(text).filter(|line| is_fence(&text[line.clone()])).peekable();
    // The paste may have begun after the opening fence.
    let before_first = 0..fences.peek()?.start;
    let mut next_block = || Some(fences.next()?.end..fences.next().map_or(text.len(), |close| close.start));
    std::iter::from_fn(&mut next_block).chain([before_first]).find(holds_ir)
}

/// The first part of a clang offload bundle that is for an AMD GPU.
fn device_part(text: &str) -> Option<Range<usize>> {
    let is_start = |line: &str| line.trim_start().starts_with(BUNDLE_START) && line.contains("-amdg");
    let start = lines(text).find(|line| is_start(&text[line.clone()]))?.start;
    Some(start..text[start..].find(BUNDLE_END).map_or(text.len(), |length| start + length))
}
