use crate::support::{command, feed, file, gfxc, gfxc_json, llvm};
use crate::{rocm_path, text};

const HISTOGRAM: &str = "kernel void k(global int *values) {
  int counts[BINS] = {0};
  size_t index = get_global_id(0);
  for (int step = 0; step < values[0]; step++) counts[values[step] % BINS]++;
  switch (index) { case 1: values[1] = 4; break; case 5: values[2] = 3; break; case 9: barrier(0); }
  int doubled = 2 * counts[index];
  values[index] = doubled;
}
";

#[test]
fn opencl_becomes_ir_with_the_names_and_lines_of_the_source() {
    let path = file("histogram.cl", HISTOGRAM);
    let flags = ["--clang-flags", "-DBINS='(4 * 50)' -mcpu=gfx803", &rocm_path()];
    let ir = text(&[&[&path, "--emit-llvm"][..], &flags].concat(), "gfx1100");
    let line = |words: &str| ir.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("{words}: {ir}"));
    assert!(line("%doubled = shl").ends_with("; line 6") && line("switch i64").ends_with("; line 5"), "{ir}");
    assert!(line("= alloca [200 x i32]").trim_start().starts_with("%counts"), "{ir}");
    assert!(ir.contains("\"gfx1100\"") && !ir.contains("!DI") && !ir.contains("!dbg"), "{ir}");
    assert_eq!(ir.matches("\ndefine ").count(), 1, "{ir}");
    llvm("llvm-as", &[&file("histogram.ll", &ir), "-o", "-"]);

    let report = gfxc_json(&[&[&path, "--report"][..], &flags].concat(), "gfx1100").unwrap();
    assert!(report["functions"][0]["frame"].to_string().contains("%counts"), "{report}");
    let with_lines = text(&[&path, "-o", "-", "--clang-flags=-DBINS=4 -g", &rocm_path()], "gfx900");
    assert!(with_lines.contains(".loc"), "{with_lines}");
}

#[test]
fn hip_compiles_and_agrees_with_its_ir() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../www-tests/fixtures/hip/cooperation.hip");
    assert_eq!(text(&["check", path, &rocm_path()], "gfx1100").matches(": agree").count(), 6);
}

#[test]
fn a_link_holds_the_source_and_its_ir() {
    let link = text(&["link", &file("linked.cl", HISTOGRAM), "--clang-flags=-DBINS=2", &rocm_path()], "gfx900");
    let state = gfxc_driver::link::decode(&link).unwrap();
    assert!(state.request.source.contains("amdgpu_kernel void @k"));
    let part: serde_json::Value = serde_json::from_str(&state.view.parts["source"]).unwrap();
    assert_eq!(part, serde_json::json!({ "language": "opencl", "text": HISTOGRAM, "flags": "-DBINS=2" }));
}

#[test]
fn a_mistake_in_the_source_and_a_missing_clang_are_told() {
    let path = file("undefined.cl", HISTOGRAM);
    let said = gfxc(&[&path, &rocm_path()], "gfx900").unwrap_err();
    assert!(said.contains("undefined.cl:2:14: error: use of undeclared identifier 'BINS'"), "{said}");
    let (code, _, said) = feed(command().arg(&path).env("PATH", env!("CARGO_MANIFEST_DIR")), "");
    assert!(code == 1 && said.contains("there is none on PATH") && said.contains("clang-22"), "{said}");
}
