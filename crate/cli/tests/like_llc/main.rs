//! What the simulator cannot judge, cache bits, image operands and settings, must be as llc has it.

mod images;
mod memory_model;
mod settings;
#[path = "../support/mod.rs"]
mod support;

/// Begins each case, as a comment in inline assembly.
const MARK: &str = "; case ";

/// One line of assembly.
#[derive(Clone, Copy)]
struct Instruction<'a> {
    name: &'a str,
    /// The operands, and then the modifiers.
    rest: &'a str,
}

impl<'a> Instruction<'a> {
    fn parse(text: &'a str) -> Instruction<'a> {
        let (name, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        Instruction { name, rest: rest.trim() }
    }

    fn words(self) -> impl Iterator<Item = &'a str> {
        self.rest.split([' ', ',']).filter(|word| !word.is_empty())
    }
}

/// The assembly from llc, and that from gfxc.
fn compile_with_both(name: &str, source: &str, target: &str) -> [String; 2] {
    let (path, flags) = (support::file(&format!("{name}-{target}.ll"), source), support::flags(target));
    let mut arguments = vec![path.as_str(), "-o", "-"];
    let ours = support::gfxc(&arguments, target).unwrap_or_else(|error| panic!("{target}: {error}"));
    arguments.extend(flags.iter().map(String::as_str).chain(["-amdgpu-atomic-optimizer-strategy=None"]));
    [support::llvm("llc", &arguments), ours].map(|text| String::from_utf8(text).unwrap())
}

/// The halves of a dual-issue instruction come one after the other.
fn instructions(assembly: &str) -> Vec<Instruction<'_>> {
    let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split(';').next());
    lines.filter(|line| !line.is_empty()).flat_map(|line| line.split("::")).map(Instruction::parse).collect()
}

/// Fails with the first few differences.
fn report(target: &str, differences: &[String]) {
    let shown = &differences[..differences.len().min(12)];
    assert!(differences.is_empty(), "{target}: {} cases differ from llc\n{}", differences.len(), shown.join("\n"));
}

/// A test for each target, so that they run side by side.
#[macro_export]
macro_rules! for_targets {
    ($($test:ident: $target:literal,)*) => {
        $(#[test]
        fn $test() {
            check($target);
        })*
    };
}
