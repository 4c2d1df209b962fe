//! A few seconds of random programs, on every target that `gfxc fuzz` knows.

use std::process::Command;

#[test]
fn random_programs_agree() {
    let arguments = ["fuzz", "--count", "430", "--out", env!("CARGO_TARGET_TMPDIR")];
    let output = Command::new(env!("CARGO_BIN_EXE_gfxc")).args(arguments).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}");
    let agreeing: usize = report.lines().find_map(|line| line.trim().strip_suffix(" agree")).unwrap().parse().unwrap();
    assert!(agreeing >= 350, "too many runs were set aside:\n{report}");
}
