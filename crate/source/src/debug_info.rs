//! The numbered metadata of a module that LLVM has printed, as far as it says where things are in the source.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::{names, numbers};

/// No real chain of inlined calls or scopes is longer.
const LONGEST_CHAIN: usize = 1000;
const MODULE_FLAGS: [&str; 3] = ["\"Dwarf Version\"", "\"Debug Info Version\"", "\"debug-info-assignment-tracking\""];

pub struct Nodes<'a> {
    /// What follows `!N = `.
    by_number: FxHashMap<u32, &'a str>,
    /// The last part of the path of the file that was compiled.
    main_file: &'a str,
}

/// The number and the text of a node that this line defines.
pub fn definition(line: &str) -> Option<(u32, &str)> {
    let (number, text) = line.strip_prefix('!')?.split_once(" = ")?;
    Some((number.parse().ok()?, text))
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Nodes<'a> {
    pub fn new(ir: &'a str) -> Nodes<'a> {
        let mut nodes = Nodes { by_number: ir.lines().filter_map(definition).collect(), main_file: "" };
        let unit =
            ir.lines().find(|line| line.starts_with("!llvm.dbg.cu ")).and_then(|line| numbers(line, b'!').next());
        nodes.main_file = unit.and_then(|unit| nodes.file_of(unit)).unwrap_or_default();
        nodes
    }

    /// What follows `key: `, to the end of the node.
    fn field(&self, node: u32, key: &str) -> Option<&'a str> {
        let text = *self.by_number.get(&node)?;
        let starts = text.match_indices(key).map(|(at, _)| at).filter(|&at| text[..at].ends_with([' ', '(']));
        starts.filter_map(|at| text[at + key.len()..].strip_prefix(": ")).next()
    }

    fn number(&self, node: u32, key: &str) -> Option<u32> {
        self.field(node, key)?.trim_start_matches('!').split([',', ')']).next()?.parse().ok()
    }

    pub fn string(&self, node: u32, key: &str) -> Option<&'a str> {
        self.field(node, key)?.strip_prefix('"')?.split('"').next()
    }

    fn file_of(&self, node: u32) -> Option<&'a str> {
        let mut scopes = std::iter::successors(Some(node), |&node| self.number(node, "scope")).take(LONGEST_CHAIN);
        self.string(scopes.find_map(|scope| self.number(scope, "file"))?, "filename").map(base_name)
    }

    /// The line of a location, function or variable in the main file. For code from a header, that of its call.
    pub fn line(&self, node: u32) -> Option<u32> {
        let node = self.number(node, "var").unwrap_or(node);
        let calls = std::iter::successors(Some(node), |&node| self.number(node, "inlinedAt")).take(LONGEST_CHAIN);
        let mut own = calls.filter(|&node| self.file_of(node) == Some(self.main_file));
        own.find_map(|node| self.number(node, "line").filter(|&line| line > 0))
    }

    pub fn is_debug_info(&self, node: u32) -> bool {
        let text = self.by_number.get(&node).copied().unwrap_or_default();
        text.trim_start_matches("distinct ").starts_with("!DI") || MODULE_FLAGS.iter().any(|flag| text.contains(flag))
    }

    /// A plain node or named metadata, less its operands that are debug information.
    pub fn without_debug_operands(&self, line: &str) -> String {
        let Some((start, operands)) = line.strip_suffix('}').and_then(|line| line.split_once("!{")) else {
            return line.into();
        };
        let is_kept = |operand: &&str| {
            !operand
                .strip_prefix('!')
                .and_then(|number| number.parse().ok())
                .is_some_and(|node| self.is_debug_info(node))
        };
        format!("{start}!{{{}}}", operands.split(", ").filter(is_kept).collect::<Vec<_>>().join(", "))
    }

    /// The definitions of the nodes that `ir` leads to, but for debug information.
    pub fn definitions_for(&self, ir: &str) -> String {
        let mut pending: Vec<u32> = ir.lines().flat_map(|line| numbers(line, b'!')).collect();
        let (mut seen, mut lines) = (FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            let Some(text) = self.by_number.get(&node).filter(|_| seen.insert(node)) else { continue };
            let text = self.without_debug_operands(text);
            pending.extend(numbers(&text, b'!'));
            lines.push((node, text));
        }
        lines.sort_unstable();
        lines.iter().map(|(node, text)| format!("!{node} = {text}\n")).collect()
    }
}

/// The node of a line's `!dbg`.
pub fn attached(line: &str) -> Option<u32> {
    names(line, b'!').skip_while(|&name| name != "dbg").nth(1)?.parse().ok()
}

pub fn without_attachments(line: &str) -> String {
    let mut line = line.to_owned();
    for kind in [" !dbg !", " !DIAssignID !", " !heapallocsite !"] {
        // Only a string could hold these words too, and strings come before attachments.
        while let Some(at) = line.rfind(kind).filter(|&at| !line[at..].contains('"')) {
            let digits = line[at + kind.len()..].bytes().take_while(u8::is_ascii_digit).count();
            line.replace_range(line[..at].trim_end_matches(',').len()..at + kind.len() + digits, "");
        }
    }
    line
}
