//! Blanks out what terminals, logs and chats put around IR. Every byte that stays keeps its offset.

const BUNDLE_START: &str = "; __CLANG_OFFLOAD_BUNDLE____START__";
const BUNDLE_END: &str = "; __CLANG_OFFLOAD_BUNDLE____END__";

pub(super) fn is_bundle(source: &str) -> bool {
    source.trim_start().starts_with(BUNDLE_START)
}

pub(super) fn clean(source: &str) -> String {
    let mut lines: Vec<String> = source.split('\n').map(clean_line).collect();
    if let Some(kept) = fenced_block(&lines).or_else(|| device_part(&lines)) {
        lines[..kept.start].iter_mut().for_each(blank);
        lines[kept.end..].iter_mut().for_each(blank);
    }
    // A title, or the command that printed the module. A line with a `{` at its end is rather a misspelt `define`.
    if let Some(first) = lines.iter().position(|line| starts_item(line)) {
        if !lines[..first].iter().any(|line| line.trim_end().ends_with('{')) {
            lines[..first].iter_mut().for_each(blank);
        }
        lines.iter_mut().rev().take_while(|line| line.trim().is_empty() || is_prompt(line)).for_each(blank);
    }
    lines.join("\n")
}

fn blank(line: &mut String) {
    *line = " ".repeat(line.len());
}

fn clean_line(line: &str) -> String {
    let mut out = String::with_capacity(line.len());
    let (mut in_string, mut in_escape, mut in_margin) = (false, false, true);
    for c in line.chars() {
        in_escape |= c == '\x1b';
        let is_odd_space = !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        if in_escape || (is_odd_space && !in_string) || (in_margin && c == '>') {
            out.extend(std::iter::repeat_n(' ', c.len_utf8()));
            in_escape &= !c.is_ascii_alphabetic();
        } else {
            out.push(c);
            in_string ^= c == '"';
            in_margin = false;
        }
        // Quotes may nest, as in `> > `, but an indented `>` closes a vector.
        in_margin |= c == ' ' && out.len() <= 16 && line.starts_with('>') && out.trim().is_empty();
    }
    let text = out.trim_start();
    if text.starts_with("***") || text.starts_with("// -----//") {
        blank(&mut out);
    }
    out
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

/// The lines of the first Markdown code block that holds IR.
fn fenced_block(lines: &[String]) -> Option<std::ops::Range<usize>> {
    let is_fence = |&index: &usize| ["```", "~~~"].iter().any(|fence| lines[index].trim_start().starts_with(fence));
    let fences: Vec<usize> = (0..lines.len()).filter(is_fence).collect();
    let mut blocks = fences.chunks(2).map(|pair| pair[0] + 1..pair.get(1).copied().unwrap_or(lines.len()));
    let holds_ir = |block: &std::ops::Range<usize>| lines[block.clone()].iter().any(|line| starts_item(line));
    // The paste may have begun after the opening fence.
    blocks.find(holds_ir).or_else(|| fences.first().map(|&fence| 0..fence).filter(holds_ir))
}

/// The lines of the first part of a clang offload bundle that is for an AMD GPU.
fn device_part(lines: &[String]) -> Option<std::ops::Range<usize>> {
    let start = lines.iter().position(|line| line.trim_start().starts_with(BUNDLE_START) && line.contains("-amdg"))?;
    let len = lines[start..].iter().position(|line| line.trim_start().starts_with(BUNDLE_END));
    Some(start..len.map_or(lines.len(), |len| start + len))
}
