//! Holds `docs/settings.md` against both compilers. With `GFXC_BLESS` set, it rewrites the page's table of features.

use std::collections::BTreeMap;
use std::process::Command;

use gfxc_isa::{Treatment, llvm_feature_names};

use crate::support;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const START: &str = "<!-- The table below is made by crate/cli/tests/like_llc/settings.rs. -->\n";
const MODULE: &str = include_str!("settings.ll");
const TARGETS: [&str; 5] = ["gfx90a", "gfx1030/pal", "gfx700", "gfx1201", "gfx1100/pal"];
const PLACES: [&str; 7] = ["variable", "division", "kernel", "load", "fence", "atomic", "branch"];

/// The module and the target, with a setting in its place.
fn apply(setting: &str, place: &str, target: &str) -> (String, String) {
    let mut text: String =
        if target.contains("pal") { MODULE } else { MODULE.split("; Only for graphics.").next().unwrap() }.into();
    for marked in PLACES {
        let comma = if marked == "kernel" { "" } else { ", " };
        let filling = if marked == place { format!("{comma}{setting}") } else { String::new() };
        text = text.replace(&format!("{{{}}}", marked.to_uppercase()), &filling);
    }
    text += &format!("attributes #0 = {{ nounwind {} }}\n", if place == "function" { setting } else { "" });
    match (place, setting.split_once(" = !{")) {
        ("flag", _) => text += &format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {setting}}}\n"),
        ("module", Some((name, node))) => text += &format!("{name} = !{{!0}}\n!0 = {}\n", &node[..node.len() - 1]),
        _ => {}
    }
    (text, if place == "target" { format!("{target}/{setting}") } else { target.into() })
}

/// The assembly and what was said, or nothing if it is refused.
fn compile(mut compiler: Command, (text, target): &(String, String)) -> Option<String> {
    let (code, assembly, said) = support::feed(compiler.args(["-", "-o", "-"]).args(support::flags(target)), text);
    let code_lines = assembly.lines().filter_map(|line| line.split(';').next()).map(str::trim);
    let notes = said.lines().filter(|line| line.starts_with("warning") || line.starts_with("note"));
    (code == 0).then(|| code_lines.chain(notes).collect::<Vec<_>>().join("\n"))
}

#[test]
fn each_setting_has_its_verdict() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let ours = |case: &(String, String)| compile(support::command(), case);
    let theirs = |case: &(String, String)| compile(support::llvm_command("llc"), case);
    let plain = TARGETS.map(|target| apply("", "", target));
    let (our_plain, their_plain) = (plain.each_ref().map(ours), plain.each_ref().map(theirs));
    assert!(our_plain.iter().chain(&their_plain).all(Option::is_some), "the module itself must compile");

    let (mut faults, mut shown) = (Vec::new(), 0);
    for row in page.split_once(START).unwrap().0.lines().filter(|row| row.starts_with("| `")) {
        let [examples, place, verdict, _] = row.splitn(4, " | ").collect::<Vec<_>>()[..] else { panic!("{row}") };
        for setting in examples.split('`').skip(1).step_by(2) {
            let cases = TARGETS.map(|target| apply(setting, place, target));
            let outputs = cases.each_ref().map(ours);
            let changes_llc = || {
                cases
                    .iter()
                    .zip(&their_plain)
                    .any(|(case, plain)| theirs(case).is_some_and(|output| Some(output) != *plain))
            };
            let fault = match verdict {
                "refused" => outputs.iter().any(Option::is_some).then_some("it compiles"),
                _ if outputs.iter().any(Option::is_none) => Some("it is refused"),
                "obeyed" if outputs == our_plain => changes_llc().then_some("it changes only llc's output"),
                "obeyed" | "cannot matter" => None,
                _ => Some("there is no such verdict"),
            };
            shown += usize::from(verdict == "obeyed" && outputs != our_plain);
            faults.extend(fault.map(|fault| format!("{setting} is listed as {verdict}, but {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(shown >= 70, "only {shown} settings show on the module");
}

#[test]
fn the_page_lists_every_feature() {
    let mut rows: BTreeMap<(u8, &str, &str), Vec<String>> = BTreeMap::new();
    for name in llvm_feature_names() {
        let row = match Treatment::of(name) {
            Treatment::Mode => (0, "obeyed", "A mode, on the processors that have it."),
            Treatment::InstructionSet => (
                1,
                "obeyed",
                "Turned off, it is done without, or an intrinsic that needs it is refused. It cannot be added to a processor.",
            ),
            Treatment::Erratum => (2, "obeyed", "Turns the workaround for a [fault](hardware.md) on or off."),
            Treatment::Inert(reason) => (3, "cannot matter", reason),
            Treatment::Fixed => (
                4,
                "refused",
                "It may be restated, but not changed: it is part of what a processor is, or an ABI that gfxc does not follow.",
            ),
        };
        rows.entry(row).or_default().push(format!("`{name}`"));
    }
    let rows = rows.iter().map(|((_, verdict, why), names)| format!("| {verdict} | {why} | {} |\n", names.join(" ")));
    let table = format!("\n| Verdict | Why | Features |\n|---|---|---|\n{}", rows.collect::<String>());
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, listed) = page.split_once(START).unwrap();
    if std::env::var_os("GFXC_BLESS").is_some() {
        return std::fs::write(PAGE, [prose, START, &table].concat()).unwrap();
    }
    assert!(listed == table, "docs/settings.md is stale; run this test with GFXC_BLESS=1");
}
