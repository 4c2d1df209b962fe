//! Each rule of the simulator stops the code that breaks it, and lets the mended code through.

mod support;

use gfxc_sim::{Launch, Output, Stop};

const FUNCTION: &str = "define void @f(ptr addrspace(1) %p, i32 %x) { ret void }";
const LAUNCH: &str = r#"{"kernel": "f", "group_size": [LANES, 1, 1], "dynamic_lds": 64, "stack": 8,
    "args": [{"type": "i32", "zeros": 8}, {"type": "i32", "value": 4}]}"#;

/// A full wave on gfx90a, whose matrix instructions write every lane, and elsewhere 32 lanes.
fn launch(target: &str) -> Launch {
    Launch::from_json(&LAUNCH.replace("LANES", if target == "gfx90a" { "64" } else { "32" })).unwrap()
}

/// `body` has its instructions between `;`. Those marked `+` are only in the mended code, and those marked `-` only in
/// the broken code. The pointer is in `v[0:1]`, and 4 in `v2`.
fn run(target: &str, body: &str, left_out: char, launch: &Launch) -> Result<Output, Stop> {
    let (wait, end) = match target.starts_with("gfx12") {
        true => ("s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0", "s_wait_alu 0\ns_setpc_b64 s[30:31]"),
        false => ("s_waitcnt 0", "s_setpc_b64 s[30:31]"),
    };
    let text = format!(".type f,@function\nf:\n{wait}\n{}\n{end}\n", support::variant(body, left_out));
    gfxc_sim::run(&support::assembled(&text, target), Some(&support::module(FUNCTION)), launch)
}

#[track_caller]
fn stops(target: &str, body: &str, complaint: &str) {
    assert_eq!(run(target, body, '-', &launch(target)).err(), None, "the mended code");
    let stop = run(target, body, '+', &launch(target)).err();
    assert!(matches!(&stop, Some(Stop::Fault(what)) if what.contains(complaint)), "the broken code gives {stop:?}");
}

/// The broken code runs to its end, and the rule is reported.
#[track_caller]
fn reports(target: &str, body: &str, rule: &str) {
    let rules = |left_out| {
        let findings = run(target, body, left_out, &launch(target)).unwrap().findings;
        findings.iter().map(|finding| finding.rule.name).collect::<Vec<_>>()
    };
    assert_eq!([rules('-'), rules('+')], [vec![], vec![rule]]);
}

#[test]
fn errata_are_reported_and_stop_nothing() {
    reports("gfx1100", "-v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2", "VOPDSourceParity");
    let pointer = "v_readfirstlane_b32 s16, v0; v_readfirstlane_b32 s17, v1";
    let store = "global_store_dword v[0:1], v2, off offset:4; s_waitcnt 0";
    let load = "+s_load_dword s18, s[16:17], 0; -s_load_dword s18, s[16:17], 4";
    reports("gfx900", &format!("{pointer}; {load}; {store}"), "ScalarLoadThenStore");
    let load = "+s_load_dwordx2 s[16:17], s[16:17], 8; -s_load_dwordx2 s[16:17], s[16:17], 4";
    reports("gfx900", &format!("{pointer}; {load}; s_waitcnt 0"), "ScalarLoadOverlap");
    let load = "+s_dcache_inv; s_load_dword s18, s[16:17], 4; s_waitcnt 0";
    reports("gfx900", &format!("{pointer}; {store}; {load}"), "StaleCache");
}

#[test]
fn a_load_into_lds_is_waited_for() {
    let load = "s_mov_b64 exec, 3; s_mov_b32 m0, 0; s_nop 0; global_load_dword v[0:1], off lds";
    let read = "+s_waitcnt vmcnt(0); ds_read_b32 v3, v2; s_waitcnt 0; s_mov_b32 exec_lo, -1";
    stops("gfx900", &format!("{load}; {read}"), "LoadToLDS");
}

#[test]
fn results_in_flight() {
    let load = "global_load_dword v3, v[0:1], off";
    stops("gfx900", &format!("{load}; +s_waitcnt vmcnt(0); v_mov_b32 v4, v3"), "reads v3");
    stops("gfx900", &format!("{load}; +s_waitcnt vmcnt(0); v_mov_b32 v3, 0"), "writes v3");
    stops("gfx900", &format!("{load}; +s_waitcnt vmcnt(0)"), "returns while v3");
    let two = "ds_read_b32 v3, v2; ds_read_b32 v4, v2";
    stops(
        "gfx1100",
        &format!("{two}; +s_waitcnt lgkmcnt(1); -s_waitcnt lgkmcnt(2); v_mov_b32 v5, v3; s_waitcnt 0"),
        "reads v3",
    );
    let scalar = "s_load_dword s16, s[4:5], 4; s_load_dword s17, s[4:5], 8";
    stops(
        "gfx1030",
        &format!("{scalar}; +s_waitcnt lgkmcnt(0); -s_waitcnt lgkmcnt(1); s_mov_b32 s18, s16"),
        "reads s16",
    );
    stops("gfx1201", "s_load_b32 s16, s[4:5], 4; +s_wait_kmcnt 0; -s_wait_dscnt 0; s_mov_b32 s18, s16", "reads s16");
    stops(
        "gfx600",
        "buffer_store_dword v2, off, s[0:3], s32; +s_waitcnt expcnt(0); v_mov_b32 v2, 0",
        "still being read",
    );
}

#[test]
fn undefined_bits() {
    stops("gfx900", "+v_and_b32 v3, 0, v3; v_cmp_eq_u32 vcc, 0, v3; s_cbranch_vccz 0", "condition is undefined");
    stops("gfx900", "v_lshlrev_b32 v3, 16, v3; +v_and_b32 v3, 0xffff, v3; ds_write_b32 v3, v2", "undefined in lane 0");
    stops("gfx900", "+s_or_b64 s[16:17], s[16:17], exec; s_and_b64 exec, exec, s[16:17]", "exec becomes undefined");
}

#[test]
fn bounds() {
    stops(
        "gfx900",
        "+global_store_dword v[0:1], v2, off offset:28; -global_store_dword v[0:1], v2, off offset:32",
        "out of bounds",
    );
    stops("gfx900", "+ds_write_b32 v2, v2 offset:56; -ds_write_b32 v2, v2 offset:60", "beyond the 64 bytes");
    stops("gfx803", "+s_mov_b32 m0, -1; ds_write_b32 v2, v2", "m0");
    stops("gfx803", "s_mov_b32 m0, -1; +ds_write_b32 v2, v2; -ds_write_b64 v2, v[0:1]", "not aligned");
    stops(
        "gfx1100",
        "+scratch_store_b32 off, v2, s32 offset:4; -scratch_store_b32 off, v2, s32 offset:8",
        "scratch use",
    );
}

#[test]
fn saved_registers() {
    stops("gfx900", "+v_mov_b32 v39, 0; -v_mov_b32 v40, 0", "v40 not restored");
    stops("gfx900", "s_add_u32 s32, s32, 64; +s_sub_u32 s32, s32, 64", "s32 not restored");
    stops("gfx900", "+v_writelane_b32 v3, s30, 31; -v_writelane_b32 v3, s30, 32", "v3 not restored in lane 32");
}

#[test]
fn wait_states() {
    stops("gfx900", "v_readfirstlane_b32 s16, v2; s_nop 2; +s_nop 0; v_readlane_b32 s17, v2, s16", "4 wait states");
    stops("gfx803", "v_mov_b32 v3, v2; +s_nop 1; v_mov_b32_dpp v4, v3 row_shr:1", "2 wait states");
    stops("gfx942", "v_rcp_f32 v3, v2; +s_nop 0; v_add_f32 v4, v3, v3", "1 wait states");
    stops(
        "gfx90a",
        "v_mfma_f32_4x4x1f32 a[0:3], v2, v2, 0; s_nop 3; +s_nop 0; v_accvgpr_read_b32 v3, a0",
        "5 wait states",
    );
    let clause = "s_mov_b64 s[16:17], s[4:5]; s_load_dword s18, s[16:17], 4; +s_nop 0; s_load_dword s16, s[4:5], 8";
    stops("gfx900", &format!("{clause}; s_waitcnt 0"), "xnack");
}

#[test]
fn named_hazards() {
    let offset = "s_mov_b32 s16, s32; buffer_store_dword v2, off, s[0:3], s16";
    stops("gfx1010", &format!("{offset}; +s_waitcnt_depctr 0xffe3; s_mov_b32 s16, 0"), "VMEMtoScalarWrite");
    let branch = "ds_write_b32 v2, v2; s_branch 0; +s_waitcnt_vscnt null, 0; global_store_dword v[0:1], v2, off";
    stops("gfx1010", branch, "LdsBranchVmemWAR");
    stops("gfx1100", "v_cmpx_eq_u32 4, v2; +v_mov_b32 v2, v2; v_permlane16_b32 v3, v2, 0, 0", "VcmpxPermlane");
    stops("gfx1100", "v_rcp_f32 v3, v2; v_nop; +s_waitcnt_depctr 0x0fff; v_mov_b32 v4, v3", "VALUTransUse");
    let mask =
        "v_cndmask_b32 v3, v2, v2, s[16:17]; s_mov_b64 s[16:17], 0; +s_waitcnt_depctr 0xfffe; s_mov_b32 s18, s16";
    stops("gfx1100 +wavefrontsize64", mask, "VALUMaskWrite");
    let forwarding =
        "v_mov_b32 v3, 0; s_mov_b64 exec, exec; v_mov_b32 v4, 0; +s_waitcnt_depctr 0x0fff; v_or_b32 v5, v3, v4";
    stops("gfx1100 +wavefrontsize64", forwarding, "VALUPartialForwarding");
    stops("gfx1201", "s_mov_b32 s16, 0; +s_wait_alu 0xfffe; v_mov_b32 v3, s16", "VALUReadSGPR");
}

#[test]
fn an_instruction_that_is_not_modelled_stops_the_run_by_name() {
    let program =
        support::assembled(".type f,@function\nf: s_waitcnt 0\ns_mov_b32 m0, 0\ns_nop 0\nds_gws_sema_v gds", "gfx900");
    let stop = gfxc_sim::run(&program, Some(&support::module(FUNCTION)), &launch("gfx900")).err();
    assert!(matches!(&stop, Some(Stop::NotModelled(why)) if why.contains("ds_gws")), "{stop:?}");
}
