//! `docs/hardware.md` has a row for each fault that the processor table knows, with the processors that have it.
//!
//! With `GFXC_BLESS` set, the test rewrites that column.

use gfxc_isa::{Features, PROCESSORS, Processor, Treatment, llvm_feature_names};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/hardware.md");

/// LLVM's features that go by another name among ours.
const RENAMED: [(&str, &str); 2] =
    [("priv-enabled-trap2-nop-bug", "TRAP2_NOP_BUG"), ("point-sample-accel", "POINT_SAMPLE_ACCELERATION")];

fn flag_name(name: &str) -> String {
    let renamed = RENAMED.iter().find(|row| row.0 == name);
    renamed.map_or_else(|| name.to_uppercase().replace('-', "_"), |row| row.1.into())
}

fn has(processor: &Processor, name: &str) -> bool {
    let (by_llvm, by_flag) =
        (processor.implies(name), Features::from_name(&flag_name(name)).map(|flag| processor.features.contains(flag)));
    assert!(by_llvm != Some(true) || by_flag != Some(false), "LLVM gives {} {name}, and we do not", processor.name);
    by_flag.or(by_llvm).unwrap_or_else(|| panic!("no table knows `{name}`"))
}

fn processors_with(name: &str) -> String {
    let mut real: Vec<&Processor> = PROCESSORS.iter().filter(|processor| !processor.is_generic()).collect();
    real.sort_by_key(|processor| processor.version());
    let runs = real.chunk_by(|a, b| has(a, name) == has(b, name)).filter(|run| has(run[0], name));
    let describe = |run: &[&Processor]| match run {
        [first, _, .., last] => format!("{} to {}", first.name, last.name),
        _ => run.iter().map(|processor| processor.name).collect::<Vec<_>>().join(", "),
    };
    runs.map(describe).collect::<Vec<_>>().join(", ")
}

fn name_in(row: &str) -> Option<&str> {
    let (name, _) = row.strip_prefix("| `")?.split_once("` | ")?;
    Some(name)
        .filter(|name| name.bytes().all(|byte| byte == b'-' || byte.is_ascii_lowercase() || byte.is_ascii_digit()))
}

#[test]
fn each_row_names_the_processors_with_its_fault() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let renew = |row: &str| {
        let mut cells: Vec<String> = row.split(" | ").map(String::from).collect();
        name_in(row).inspect(|name| cells[1] = processors_with(name));
        cells.join(" | ") + "\n"
    };
    let renewed: String = page.lines().map(renew).collect();
    if std::env::var_os("GFXC_BLESS").is_some() {
        return std::fs::write(PAGE, renewed).unwrap();
    }
    let stale: Vec<_> = renewed.lines().zip(page.lines()).filter(|(new, old)| new != old).collect();
    assert!(stale.is_empty(), "docs/hardware.md is stale; run this test with GFXC_BLESS=1: {stale:#?}");
}

#[test]
fn each_fault_has_a_row() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let listed: Vec<String> = page.lines().filter_map(name_in).map(flag_name).collect();
    let is_ours = |name: &&str| PROCESSORS.iter().any(|processor| processor.implies(name) == Some(true));
    let is_fault = |name: &str| (name.ends_with("_BUG") || name.ends_with("_HAZARD")) && !name.starts_with("NO_");
    let features = llvm_feature_names()
        .filter(is_ours)
        .filter(|name| is_fault(&flag_name(name)) || Treatment::of(name) == Treatment::Erratum);
    let flags = Features::NAMED.iter().map(|(name, _)| name.to_string()).filter(|name| is_fault(name));
    let missing: Vec<String> = features.map(flag_name).chain(flags).filter(|name| !listed.contains(name)).collect();
    assert!(missing.is_empty(), "docs/hardware.md has no row for {missing:?}");
}

#[test]
fn a_generic_target_has_the_faults_of_all_its_members() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let families = [
        ("gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
        ("gfx9-4-generic", "gfx942 gfx950"),
        ("gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"),
        ("gfx10-3-generic", "gfx1030 gfx1033 gfx1036"),
        ("gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
        ("gfx12-generic", "gfx1200 gfx1201"),
    ];
    let by_name = |name| Processor::by_name(name).unwrap();
    // The generic target lacks the instructions that have this one.
    for name in page.lines().filter_map(name_in).filter(|&name| name != "cvt-fp8-vop1-bug") {
        let Some(flag) = Features::from_name(&flag_name(name)) else { continue };
        for (generic, members) in families {
            let is_needed = members.split(' ').any(|member| by_name(member).features.contains(flag));
            assert!(!is_needed || by_name(generic).features.contains(flag), "{generic} lacks {name}");
        }
    }
}
