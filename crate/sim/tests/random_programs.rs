//! Random programs are valid IR, and stay so while they shrink.

mod support;

use gfxc_sim::{Abilities, EntryKind, RandomProgram};

fn program(seed: u64) -> RandomProgram {
    let entry = if seed.is_multiple_of(4) { EntryKind::Shader } else { EntryKind::Kernel };
    let (flat_pointers, many_vgprs) = (entry == EntryKind::Kernel, seed % 4 == 1);
    RandomProgram::new(seed, Abilities { entry, wave_size: 64, flat_pointers, dpp: true, many_vgprs })
}

fn assert_valid(text: &str) {
    let diagnostics = gfxc_ir::verify(&support::module(text));
    assert!(diagnostics.is_empty(), "{diagnostics:?} in:\n{text}");
}

#[test]
fn programs_are_valid() {
    (0..300).for_each(|seed| assert_valid(&program(seed).to_string()));
    (0..8).for_each(|seed| {
        drop(support::llvm("opt", &["-passes=verify", "-disable-output"], &program(seed).to_string()))
    });
}

#[test]
fn shrinking_keeps_little_but_the_fault() {
    let has_fault = |text: &str| text.contains("atomicrmw");
    let large = (0..)
        .map(program)
        .find(|program| has_fault(&program.to_string()) && program.to_string().lines().count() > 200)
        .unwrap();
    let small = large.shrink(&mut |text| {
        assert_valid(text);
        has_fault(text)
    });
    assert!(has_fault(&small.to_string()) && small.to_string().lines().count() < 25, "{small}");
}

#[test]
fn programs_print_as_they_read() {
    for seed in 0..100 {
        let printed = gfxc_ir::print_module(&support::module(&program(seed).to_string()));
        assert_valid(&printed);
        assert_eq!(gfxc_ir::print_module(&support::module(&printed)), printed, "seed {seed}");
    }
}
