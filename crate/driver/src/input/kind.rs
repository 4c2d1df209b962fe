//! Tells what a text is from the text alone, as a paste has no file name.

use gfxc_isa::{Op, PROCESSORS, Target};
use serde::Serialize;

use super::lines::text_of_lines;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum InputKind {
    /// Also any text that is none of the others.
    #[default]
    Ir,
    /// A listing, a part of one, or what `llvm-objdump` prints.
    Assembly,
}

const DIRECTIVES: [&str; 5] = [".amdgcn_target", ".amdhsa_kernel", ".amd_amdgpu_isa", ".amdgpu_metadata", ".macro"];
/// A line that starts like this belongs to IR or to source code, which may hold assembly or come with it in a log.
const NO_ASSEMBLY: [&str; 6] = ["define ", "#include <", "__global__", "__device__", "__kernel ", "kernel void"];

impl InputKind {
    pub fn of(text: &str) -> InputKind {
        let mut kind = InputKind::Ir;
        for line in text_of_lines(text).map(|line| line.trim_start_matches([' ', '\t', '>', '\u{feff}', '\u{a0}'])) {
            if NO_ASSEMBLY.iter().any(|start| line.starts_with(start)) {
                return InputKind::Ir;
            }
            if kind == InputKind::Ir && is_assembly(line) {
                kind = InputKind::Assembly;
            }
        }
        kind
    }
}

fn is_assembly(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    let mnemonic = ["_e32", "_e64", "_dpp", "_sdwa"].iter().fold(word, |word, form| word.trim_end_matches(form));
    let is_known = || PROCESSORS.iter().any(|processor| Op::by_mnemonic(mnemonic, &Target::new(processor)).is_some());
    let is_like_one = word.contains('_') && word.starts_with(char::is_lowercase) && word != "source_filename";
    DIRECTIVES.contains(&word) || is_like_one && is_known()
}

#[cfg(test)]
mod tests {
    use super::InputKind::{self, Assembly, Ir};

    #[test]
    fn a_text_is_known_by_its_lines() {
        let cases = [
            ("", Ir),
            ("\tv_add_f32_e32 v0, v1, v2", Assembly),
            ("; from a bug report\nmain:\n  s_endpgm\n", Assembly),
            (".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"", Assembly),
            ("\ts_endpgm\ndefine void @f() {\n  ret void\n}", Ir),
            ("void f() {\n  s_data = 1;\n  global_id = 2;\n}", Ir),
        ];
        for (text, kind) in cases {
            assert_eq!(InputKind::of(text), kind, "{text}");
        }
    }
}
