//! Flags and exit codes.

use std::io::Write;
use std::process::{Command, Stdio};

const VALID: &str = "define void @f() {\n  ret void\n}\n";

/// The exit code and standard error.
fn gfxc(args: &[&str], input: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxc"));
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // A bad flag ends the program before it reads.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn flags_are_taken_in_all_of_llcs_spellings() {
    let flags =
        ["--verify", "-", "--mcpu", "gfx900", "-mtriple=amdgcn", "-march=amdgcn", "-O=1", "-verify-machineinstrs"];
    assert_eq!(gfxc(&flags, VALID), (0, String::new()));
}

#[test]
fn a_misspelt_flag_gets_a_suggestion() {
    assert_eq!(
        gfxc(&["-mcpuu=gfx900"], VALID),
        (1, "error: there is no flag `-mcpuu`\n  = help: did you mean `-mcpu`?\n".into())
    );
}

#[test]
fn a_flag_that_would_change_the_code_gets_a_warning() {
    let (code, stderr) = gfxc(&["-verify", "-amdgpu-sdwa-peephole=0"], VALID);
    assert_eq!(code, 0);
    assert!(stderr.starts_with("warning: `-amdgpu-sdwa-peephole` is ignored"), "{stderr}");
}

#[test]
fn a_failed_compile_leaves_the_output_file_alone() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("kept.s");
    std::fs::write(&path, "before").unwrap();
    let (code, stderr) = gfxc(&["-", "-o", path.to_str().unwrap()], "define void @f() {");
    assert_eq!(code, 1);
    assert!(stderr.contains("<stdin>:1:19"), "{stderr}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "before");
}
