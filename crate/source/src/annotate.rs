//! Makes clang's IR fit to read. Its debug information, which is most of the text, becomes two things: values take the
//! names of the source's variables, and each line says in a comment which line of the source it comes from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::debug_info::{self, Nodes};
use crate::text::{self, items, names, numbers};

/// `ir` is as clang printed it, with `-g`.
pub fn annotate(ir: &str, keeps_debug_info: bool) -> String {
    // Each OpenCL kernel leaves a copy of its body, for other kernels to call.
    let is_optional = |line: &str| line.starts_with("declare ") || line.contains("@__clang_ocl_kern_imp_");
    let (nodes, ir) = (Nodes::new(ir), text::without_unused(ir, &is_optional));
    let has_numbered_types = ir.contains("\n%0 = type");
    let mut annotated = String::new();
    for item in items(&ir) {
        let variables = Variables::of(item, &nodes, has_numbered_types);
        let mut lines = item.lines();
        while let Some(line) = lines.next() {
            let is_debug_info =
                debug_record(line).is_some() || line.contains("@llvm.dbg.") || line.starts_with("!llvm.dbg.cu ");
            if (is_debug_info || debug_info::definition(line).is_some()) && !keeps_debug_info || line.starts_with(';') {
                continue;
            }
            // A switch has its attachments after its last case.
            let last =
                if line.ends_with('[') { lines.clone().find(|line| line.starts_with("  ]")) } else { Some(line) };
            let source_line = last.and_then(debug_info::attached).and_then(|node| nodes.line(node));
            let source_line = source_line.or_else(|| variables.line_of_alloca(line));
            let line = variables.rename(text::code(line));
            annotated += &match line {
                _ if keeps_debug_info => line,
                _ if line.starts_with('!') => nodes.without_debug_operands(&line),
                _ => debug_info::without_attachments(&line),
            };
            annotated += &source_line.map_or("\n".into(), |line| format!(" ; line {line}\n"));
        }
    }
    if !keeps_debug_info {
        annotated += &nodes.definitions_for(&annotated);
    }
    tidy(&annotated)
}

/// Drops the attribute groups that have lost their users, and the blank lines that stood between what is gone.
fn tidy(ir: &str) -> String {
    let is_group = |line: &&str| line.starts_with("attributes #");
    let used: FxHashSet<u32> = ir.lines().filter(|line| !is_group(line)).flat_map(|line| numbers(line, b'#')).collect();
    let mut tidy = String::new();
    for line in ir.lines().filter(|line| !is_group(line) || numbers(line, b'#').any(|group| used.contains(&group))) {
        if !line.is_empty() || !tidy.is_empty() && !tidy.ends_with("\n\n") {
            tidy.extend([line, "\n"]);
        }
    }
    tidy
}

/// What is inside the parentheses of a debug record, or of the intrinsic that clang 18 and before have in its place.
fn debug_record(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix("#dbg_").or_else(|| Some(line.split_once("call void @llvm.dbg.")?.1))?;
    Some(rest.split_once('(')?.1)
}

/// What the debug records of one function say.
#[derive(Default)]
struct Variables<'a> {
    new_names: FxHashMap<&'a str, String>,
    lines: FxHashMap<&'a str, u32>,
}

/// The value or block that a line of a body defines.
fn defined(line: &str) -> Option<&str> {
    if line.starts_with("  %") { names(line, b'%').next() } else { text::code(line).strip_suffix(':') }
}

fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Variables<'a> {
    fn of(item: &'a str, nodes: &Nodes<'a>, has_numbered_types: bool) -> Variables<'a> {
        let mut variables = Variables::default();
        let Some((first, body)) = item.split_once('\n').filter(|_| item.starts_with("define ")) else {
            return variables;
        };
        let params = || names(first, b'%');
        // HIP passes pointers and structs to a kernel under other names.
        let mut wanted: Vec<(&str, &str)> =
            params().filter_map(|name| Some((name, name.strip_suffix(".coerce")?))).collect();
        for record in body.lines().filter_map(debug_record) {
            let Some((value, variable)) = names(record, b'%').next().zip(numbers(record, b'!').next()) else {
                continue;
            };
            let Some((name, line)) = nodes.string(variable, "name").zip(nodes.line(variable)) else { continue };
            // Otherwise the variable is only computed from the value.
            let is_whole = !record.contains("DW_OP_stack_value") && !record.contains("DIArgList");
            if is_whole
                && !params().any(|param| param == value)
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            {
                variables.lines.entry(value).or_insert(line);
                wanted.push((value, name));
            }
        }

        let locals: Vec<&str> = params().chain(body.lines().filter_map(defined)).collect();
        let mut taken: FxHashSet<String> = locals.iter().map(|&name| name.into()).collect();
        let mut suffixes: FxHashMap<&str, u32> = FxHashMap::default();
        for (value, name) in wanted {
            // Such as `sum.03`, which clang has named well enough.
            let is_named =
                value.strip_prefix(name).is_some_and(|rest| rest == ".flat" || rest.split('.').all(is_number));
            if is_named || variables.new_names.contains_key(value) || has_numbered_types && is_number(value) {
                continue;
            }
            let (mut new_name, suffix) = (name.to_owned(), suffixes.entry(name).or_default());
            while !taken.insert(new_name.clone()) {
                *suffix += 1;
                new_name = format!("{name}.{suffix}");
            }
            variables.new_names.insert(value, new_name);
        }
        if !has_numbered_types {
            variables.close_gaps(&locals);
        }
        variables
    }

    /// Before LLVM 18, no number may be skipped.
    fn close_gaps(&mut self, locals: &[&'a str]) {
        let mut gaps = 0;
        for (&name, number) in locals.iter().filter_map(|name| Some((name, name.parse::<u32>().ok()?))) {
            if self.new_names.contains_key(name) {
                gaps += 1;
            } else if gaps > 0 {
                self.new_names.insert(name, number.saturating_sub(gaps).to_string());
            }
        }
    }

    fn rename(&self, line: &str) -> String {
        match line.strip_suffix(':').and_then(|label| self.new_names.get(label)) {
            Some(label) => format!("{label}:"),
            None => text::rename(line, b'%', &mut |name| self.new_names.get(name).cloned()),
        }
    }

    fn line_of_alloca(&self, line: &str) -> Option<u32> {
        self.lines.get(defined(line).filter(|_| line.contains(" = alloca "))?).copied()
    }
}
