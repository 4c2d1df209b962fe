//! Diffs, comparisons and stats.

use gfxc_driver::compare::{Strictness, compare, compare_with, listings};
use gfxc_driver::link;
use gfxc_driver::stats::stats;

use crate::{TWO_LOADS, example, nth_line, on};

#[test]
fn the_diff_ignores_numbering_and_nothing_else() {
    let pairs = [
        ("v_add_f32_e32 v1, s2, v3 ; a", "  v_add_f32_e32 v10,s2,v3", true),
        ("s_load_dwordx2 s[0:1], s[4:5], 0x0", "s_load_dwordx2 s[8:9], s[4:5], 0x0", true),
        (".LBB0_1:", ".LBB3_12:", true),
        ("s_clause 0x1\ns_endpgm", "s_delay_alu instid0(VALU_DEP_1)\ns_endpgm", true),
        ("s_branch .LBB0_1", "s_branch .LBB3_12", true),
        ("v_mov_b32 v1, s1", "v_mov_b32 v1, v1", false),
        ("v_mov_b32 v1, 1", "v_mov_b32 v1, 2", false),
        ("v_mov_b16 v1.l, v2.l", "v_mov_b16 v1.l, v2.h", false),
        ("image_load v[0:1], v0, s[0:7]", "image_load v[0:2], v0, s[0:7]", false),
        ("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", false),
    ];
    for (left, right, is_same) in pairs {
        assert_eq!(listings(left, right).iter().all(|row| row.is_same), is_same, "{left} against {right}");
    }
    let left =
        "\t.text\nf:\n s_load_dword s0, s[0:1], 0\n s_nop 0\n s_endpgm\n.amdgpu_metadata\nkey: 1\n.end_amdgpu_metadata";
    let rows = listings(left, "f:\n s_load_b32 s0, s[0:1], 0\n s_endpgm");
    let expected =
        [([Some(2), Some(1)], true), ([Some(3), Some(2)], false), ([Some(4), None], false), ([Some(5), Some(3)], true)];
    assert_eq!(rows.iter().map(|row| (row.lines, row.is_same)).collect::<Vec<_>>(), expected);
}

/// The left lines that look like their right ones, and work on other values. Lines are parted by `|`.
fn flows(left: &str, right: &str) -> Vec<String> {
    let [left, right] = [left, right].map(|text| text.replace('|', "\n"));
    let rows = listings(&left, &right).into_iter().filter(|row| row.differs_in_flow && !row.is_same);
    rows.map(|row| nth_line(&left, row.lines[0].unwrap()).into()).collect()
}

#[test]
fn the_diff_follows_values() {
    let none: [&str; 0] = [];
    let store = "global_store_b32 v0, v1, s[0:1]";
    assert_eq!(flows("v_sub_f32 v0, v0, v1", "v_sub_f32 v0, v1, v0"), ["v_sub_f32 v0, v0, v1"]);
    assert_eq!(flows(store, "global_store_b32 v1, v0, s[0:1]"), [store]);
    assert_eq!(flows(&format!("v_mov_b32 v1, 1|{store}"), "v_mov_b32 v7, 1|global_store_b32 v0, v7, s[0:1]"), none);
    // The users of a changed line are not marked as well.
    assert_eq!(flows(&format!("v_mov_b32 v1, 1|{store}"), "v_not_b32 v7, 2|global_store_b32 v0, v7, s[0:1]"), none);
    assert_eq!(flows("v_fmac_f32 v2, v0, v1", "v_fmac_f32 v3, v0, v1"), ["v_fmac_f32 v2, v0, v1"]);
    let dual = "v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v1";
    assert_eq!(flows(dual, "v_dual_mov_b32 v5, v0 :: v_dual_mov_b32 v4, v1"), none);
    assert_eq!(flows(dual, "v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v0"), [dual]);

    let swapped = |code: &str| {
        let with = |a: &str, b: &str| code.replace('A', a).replace('B', b).replace(".L", ".LBB");
        flows(&with("v1", "v2"), &with("v2", "v1"))
    };
    let looped = ".L1:|ds_write_b32 v0, v1|v_mov_b32 A, 1|v_mov_b32 B, 2|s_cbranch_scc1 .L1";
    assert_eq!(swapped(looped), ["ds_write_b32 v0, v1"]);
    assert_eq!(swapped("v_mov_b32 A, 1|v_mov_b32 B, 2|ds_write_b32 A, B|s_endpgm"), none);
    assert_eq!(swapped("v_mov_b32 A, 1|v_mov_b32 B, 2|s_setpc_b64 s[30:31]"), ["s_setpc_b64 s[30:31]"]);
    let divergent = "v_mov_b32 v1, 1|v_mov_b32 v2, 2|s_xor_b64 exec, exec, s[0:1]|v_mov_b32 A, 3|ds_write_b32 v0, A";
    assert_eq!(swapped(divergent), ["v_mov_b32 v1, 3"]);
    let branch = |to: u32| format!("s_cbranch_scc1 .L{to}|.L1:|s_nop 0|.L2:|s_endpgm");
    assert_eq!(flows(&branch(1), &branch(2)), ["s_cbranch_scc1 .L1"]);
}

#[test]
fn swapped_operands_differ_and_each_example_equals_itself() {
    let sub = |operands: &str| {
        on("gfx900", &format!("define i32 @f(i32 %a, i32 %b) {{ %d = sub i32 {operands}\n ret i32 %d }}"))
    };
    assert!(compare(&sub("%a, %b"), &sub("%b, %a")).functions[0].rows.iter().any(|row| !row.is_same));
    for file in std::fs::read_dir(format!("{}/web/examples", crate::ROOT)).unwrap() {
        let request = example(file.unwrap().path().file_stem().unwrap().to_str().unwrap());
        assert!(compare(&request, &request).functions.iter().flat_map(|pair| &pair.rows).all(|row| row.is_same));
    }
}

#[test]
fn an_exact_diff_counts_numbers() {
    let source = "define void @f(i32 inreg %n) { br label %a\na:\n %c = call i1 asm sideeffect \"\", \"=s\"()\n br i1 %c, label %a, label %b\nb:\n ret void }";
    let [old, new] = [source, &format!("define void @first() {{ ret void }}\n{source}")].map(|text| on("gfx900", text));
    let changes =
        |strictness| compare_with(&old, &new, strictness).functions[1].rows.iter().filter(|row| !row.is_same).count();
    assert!(changes(Strictness::Flow) == 0 && changes(Strictness::Exact) >= 2);
}

#[test]
fn comparisons_pair_functions_across_targets_and_versions() {
    let request = on("gfx1200", TWO_LOADS);
    let targets = compare(&on("gfx900", ""), &request);
    assert_eq!(
        targets.stats.each_ref().map(|stats| (stats.processor, stats.functions[0].wave_size)),
        [("gfx900", 64), ("gfx1200", 32)]
    );
    let facing = |row: &gfxc_driver::compare::DiffRow| {
        [0, 1].map(|side| row.lines[side].map_or("", |line| nth_line(&targets.assemblies[side], line)))
    };
    let mut facing = targets.functions[0].rows.iter().map(facing);
    assert!(facing.any(|[old, new]| old.starts_with("global_load_dword") && new.starts_with("global_load_b32")));

    let renamed = compare(&on("", &TWO_LOADS.replace("@f(", "@g(")), &request);
    assert!(renamed.functions.len() == 1 && renamed.functions[0].rows.iter().all(|row| row.is_same));
    let grown = compare(&on("", &format!("define void @gone() {{ ret void }}{TWO_LOADS}")), &request);
    let pairs: Vec<_> = grown.functions.iter().map(|pair| pair.functions).collect();
    assert_eq!(pairs, [[Some(1), Some(0)], [Some(0), None]]);
    let broken = compare(&on("", "oops"), &request);
    assert!(broken.functions.is_empty() && broken.stats[0].diagnostics[0].is_error());
}

#[test]
fn stats_count_the_mix() {
    let row = &stats(&on("gfx900", TWO_LOADS)).functions[0];
    assert_eq!((row.mix.vector_memory, row.mix.lds, row.mix.branches), (2, 2, 1));
    assert!(row.mix.waits >= 3);
    assert_eq!((row.instructions, row.occupancy), (10 + row.mix.waits, None));
    assert!(stats(&example("16-matrix")).functions[0].mix.matrix > 0);
}

#[test]
fn a_link_holds_a_comparison() {
    let mut state = link::State::new(example("02-saxpy"));
    state.view.baseline = Some(on("gfx900", TWO_LOADS));
    state.view.tab = "compare".into();
    assert_eq!(link::decode(&link::encode(state.clone())).unwrap(), state);
}
