//! The timing table's latencies against those of LLVM 22's llvm-mca, for an instruction of each class.

use std::io::Write;
use std::process::{Command, Stdio};

use gfxc_isa::{Op, PROCESSORS, Target, Timing};

const SAMPLES: [(&str, &str); 13] = [
    ("s_add_u32", "s0, s1, s2"),
    ("s_branch", "1"),
    ("v_add_f32", "v0, v1, v2"),
    ("v_cvt_f32_i32", "v0, v1"),
    ("v_lshlrev_b64", "v[0:1], 2, v[2:3]"),
    ("v_mul_lo_u32", "v0, v1, v2"),
    ("v_rcp_f32", "v0, v1"),
    ("v_fma_f64", "v[0:1], v[2:3], v[4:5], v[6:7]"),
    ("v_rcp_f64", "v[0:1], v[2:3]"),
    ("s_load_dword", "s0, s[0:1], 0"),
    ("ds_read_b32", "v0, v1"),
    ("global_load_dword", "v0, v[0:1], off"),
    ("v_mfma_f32_32x32x8f16", "a[0:15], v[0:1], v[2:3], a[0:15]"),
];

fn latencies_by_llvm_mca(processor: &str, text: &str) -> Vec<u16> {
    let spawn = |program: &str| {
        Command::new(program)
            .args(["-mtriple=amdgcn", &format!("-mcpu={processor}"), "-all-views=0", "-instruction-info"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
    };
    let mut child = spawn("llvm-mca-22").or_else(|_| spawn("llvm-mca")).expect("llvm-mca of LLVM 22 is on PATH");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    output.lines().filter_map(|line| line.split_whitespace().nth(1)?.parse().ok()).collect()
}

#[test]
fn latencies_are_those_of_llvm_mca() {
    for name in ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let target = Target::new(PROCESSORS.iter().find(|processor| processor.name == name).unwrap());
        let rows = SAMPLES.iter().map(|&(name, operands)| (Op::by_name(name).expect(name), operands));
        let rows: Vec<_> = rows.filter(|(op, _)| op.exists(&target)).collect();
        let text: String = rows.iter().map(|(op, operands)| format!("{} {operands}\n", op.mnemonic(&target))).collect();
        let ours: Vec<_> =
            rows.iter().map(|(op, _)| Timing::of(*op, &op.default_modifiers(), &target).latency).collect();
        assert_eq!(ours, latencies_by_llvm_mca(name, &text), "on {name}:\n{text}");
    }
}
