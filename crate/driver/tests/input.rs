//! Input as people bring it.

use gfxc_driver::{Request, decode, internal, verify};

/// Its only fault is on its third line, so a report of just that shows that all else was read.
const MODULE: &str = "define i32 @f(i32 %a) {\n  %b = add i32 %a, 1\n  ret i32 %c\n}\n";

fn messages(source: &str) -> Vec<(Option<u32>, String)> {
    let found = verify(&Request::new(source));
    found.into_iter().map(|found| (found.location.map(|location| location.start.line), found.message)).collect()
}

#[track_caller]
fn check_read(source: &str, line: u32) {
    assert_eq!(messages(source), [(Some(line), "this function has no value `%c`".to_owned())]);
    assert_eq!(messages(&source.replace("%c", "%b")), []);
}

#[test]
fn wrappings_are_ignored_and_lines_still_match() {
    check_read(&MODULE.replace('\n', "\r\n"), 3);
    check_read(&format!("\u{feff}{}", MODULE.replace(' ', "\u{a0}")), 3);
    check_read(MODULE.trim_end(), 3);
    check_read(&format!("See this:\n```llvm\n{MODULE}```\nAny idea?"), 5);
    check_read(&MODULE.lines().map(|line| format!("> > {line}\n")).collect::<String>(), 3);
    check_read(&MODULE.replace("i32", "\x1b[1;32mi32\x1b[0m"), 3);
    check_read(&format!("*** IR Dump After SROA on f ***\n{MODULE}"), 4);
    check_read(&format!("me@box:~$ cat f.ll\n{MODULE}me@box:~$ "), 4);
}

#[test]
fn a_bundle_gives_its_device_part() {
    let part = |target: &str, text: &str| {
        format!("; __CLANG_OFFLOAD_BUNDLE____START__ {target}\n{text}; __CLANG_OFFLOAD_BUNDLE____END__ {target}\n")
    };
    check_read(
        &(part("host-x86_64-unknown-linux-gnu-", "declare void @f()\n")
            + &part("hip-amdgcn-amd-amdhsa--gfx942", MODULE)),
        7,
    );
}

#[test]
fn other_encodings_are_decoded() {
    let utf16 = "\u{feff}; é\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(decode(utf16).unwrap(), "; é\n");
    assert_eq!(decode(b"; \xe9\n".to_vec()).unwrap(), "; é\n");
    assert!(decode(b"BC\xc0\xde\x35".to_vec()).unwrap_err().message.contains("bitcode"));
}

#[test]
fn other_languages_are_named() {
    for (source, name) in [
        ("__global__ void k(float *p) { *p = 1; }", "HIP"),
        ("kernel void k(global int *p) {}", "OpenCL"),
        ("module {\n  llvm.func @k() {\n    llvm.return\n  }\n}", "MLIR"),
        (".version 8.0\n.target sm_80", "PTX"),
    ] {
        assert!(messages(source)[0].1.contains(name), "{name}");
    }
}

#[test]
fn a_run_line_supplies_what_the_request_leaves_open() {
    let mut request =
        Request::new("; RUN: llc -mtriple=amdgcn--amdpal --mcpu gfx900 -mattr=+xnack < %s | FileCheck %s");
    assert_eq!(request.target_flags(), ["amdgcn--amdpal", "gfx900", "+xnack"]);
    request.cpu = "gfx1100".into();
    assert_eq!(request.target_flags(), ["amdgcn--amdpal", "gfx1100", ""]);
}

#[test]
fn a_diagnostic_shows_its_place() {
    let source = "define void @f() {\n  %x = call i32 @llvm.amdgcn.workitem.idx()\n  ret void\n}";
    let expected = "\
error: the intrinsic `llvm.amdgcn.workitem.idx` is unknown or not supported
 --> f.ll:2:17
  |
2 |   %x = call i32 @llvm.amdgcn.workitem.idx()
  |                 ^^^^^^^^^^^^^^^^^^^^^^^^^
  = help: did you mean `llvm.amdgcn.workitem.id.x`?
";
    assert!(verify(&Request::new(source)).is_empty());
    let found = internal::compile(&Request::new(source), internal::Effort::default()).diagnostics;
    assert_eq!(found.last().unwrap().render("f.ll", source), expected);
}
