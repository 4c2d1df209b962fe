//! The target of IR that cannot be compiled, for the page's pickers, its llc command and its bug reports.

use crate::report::{self, Target};
use crate::{Request, compile};

const SHADER_CONVENTIONS: [&str; 8] =
    ["amdgpu_ps", "amdgpu_vs", "amdgpu_gs", "amdgpu_es", "amdgpu_hs", "amdgpu_ls", "amdgpu_cs", "amdgpu_gfx"];

/// Compiles an empty function under what the text says of its target. Nothing, if the target itself is at fault.
pub fn target_of(request: &Request) -> Option<Target> {
    let mut outlined = Request::new(outline(&request.source));
    (outlined.triple, outlined.cpu) = (request.triple.clone(), request.cpu.clone());
    (outlined.mattr, outlined.code_object_version) = (request.mattr.clone(), request.code_object_version);
    report::describe_text(&outlined, compile::generate(&outlined, compile::Effort::default()), false).target
}

fn outline(source: &str) -> String {
    let code = || source.lines().map(str::trim_start).filter(|line| !line.starts_with(';'));
    let string_after = |key: &str| code().find_map(|line| line.split_once(key)?.1.split('"').nth(1));
    let header = source.lines().map(str::trim_start).take_while(|line| !line.starts_with("define "));
    let mut text: String = header.filter(|line| line.starts_with(';')).flat_map(|line| [line, "\n"]).collect();
    if let Some(triple) = string_after("target triple") {
        text += &format!("target triple = \"{triple}\"\n");
    }
    let is_graphics = code().any(|line| line.split(' ').take(6).any(|word| SHADER_CONVENTIONS.contains(&word)));
    text += if is_graphics { "define amdgpu_gfx void @f()" } else { "define void @f()" };
    for key in ["\"target-cpu\"", "\"target-features\""] {
        if let Some(value) = string_after(key) {
            text += &format!(" {key}=\"{value}\"");
        }
    }
    text += " { ret void }\n";
    let is_version = |node: &&str| node.contains("_code_object_version\"") && node.ends_with('}');
    if let Some(node) = code().filter_map(|line| Some(line.split_once("= ")?.1.trim_end())).find(is_version) {
        text += &format!("!llvm.module.flags = !{{!0}}\n!0 = {node}\n");
    }
    text
}
