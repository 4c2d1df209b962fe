//! Ordinary variations give the code of the clean file, and the line numbers that the user sees.

use gfxc_driver::{Request, decode, internal};

use crate::{compile, messages};

const MODULE: &str = r#"; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1100
@text = addrspace(4) constant [3 x i8] c"i32"
define i32 @f(i32 %a) { ; café
  %b = add i32 %a, 1
  ret i32 %b
}
"#;

/// `vary` puts `added` lines above the module.
#[track_caller]
fn check(added: u32, vary: impl Fn(&str) -> String) {
    check_skipping(added, &[], vary);
}

/// A note stands at each line of `skipped`.
#[track_caller]
fn check_skipping(added: u32, skipped: &[u32], vary: impl Fn(&str) -> String) {
    let report = compile(&vary(MODULE));
    assert!(report.diagnostics.iter().all(|note| note.message.ends_with("skipped")), "{:?}", report.diagnostics);
    assert_eq!(report.diagnostics.iter().map(|note| note.location.unwrap().start.line).collect::<Vec<_>>(), skipped);
    assert_eq!(report.assembly, compile(MODULE).assembly);
    let faulty = vary(&MODULE.replace("ret i32 %b", "ret i32 %c"));
    let said = messages(&faulty);
    assert_eq!(
        (&said[0], said.len()),
        (&format!("{}: this function has no value `%c`; ", 5 + added), 1 + skipped.len())
    );
    let shown = compile(&faulty).diagnostics[0].render("", &faulty);
    assert!(shown.lines().nth(3).unwrap().contains("%c"), "{shown}");
}

fn quote(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}\n")).collect()
}

#[test]
fn line_ends_and_spaces() {
    check(0, |text| text.replace('\n', "\r\n"));
    check(0, |text| text.replace('\n', "\r"));
    check(0, |text| text.replacen('\n', "\r", 3));
    check(0, |text| text.replace(' ', "\t"));
    check(0, |text| format!("\u{feff}{}", text.replace(' ', "\u{a0}")));
    check(0, |text| text.trim_end().into());
}

#[test]
fn encodings() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| decode(text.encode_utf16().flat_map(unit).collect()).unwrap();
    check(0, |text| utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes));
    check(0, |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes));
    check(0, |text| decode(text.chars().map(|latin1| latin1 as u8).collect()).unwrap());
    crate::check_refused(&utf16(MODULE, u16::to_le_bytes), "UTF-16 without a byte-order mark");
}

#[test]
fn chats_and_mail() {
    check_skipping(2, &[1, 10], |text| format!("See this:\n```llvm\n{text}```\nAny idea?"));
    check_skipping(2, &[1, 10], |text| format!("See this:\n```llvm\n{text}```\nAny idea?").replace('\n', "\r"));
    check_skipping(4, &[2], |text| format!("```sh\nllc f.ll\n```\n~~~\n{text}"));
    check_skipping(0, &[8], |text| format!("{text}```\nAny idea?"));
    check(0, |text| quote(text, "> > "));
    check_skipping(2, &[1], |text| quote(&format!("It's \"odd\n```\n{text}```"), "> "));
}

#[test]
fn terminals_and_logs() {
    check(0, |text| text.replace("i32", "\x1b[1;32mi\x1b[K32\x1b[0m"));
    check(0, |text| text.lines().map(|line| format!("\x1b[90m{line}\x1b[0m\n")).collect());
    check_skipping(1, &[1], |text| format!("*** IR Dump After SROA on f ***\n{text}"));
    check_skipping(2, &[1], |text| format!("Compute shader LLVM IR:\n\n{text}"));
    check_skipping(1, &[1, 8], |text| format!("me@box:~$ cat f.ll\n{text}me@box:~$ "));
    check_skipping(1, &[1, 8], |text| format!("PS C:\\> type f.ll\n{text}PS C:\\> "));
}

#[test]
fn prose_around_the_module() {
    check_skipping(3, &[1, 11], |text| {
        format!("Target: gfx1100\n@sam look\n$ llc -mtriple=x\n{text}!0 = !{{}}\nThanks!")
    });
}

#[test]
fn the_yaml_of_stop_after_gives_its_module() {
    check_skipping(1, &[1, 8], |text| format!("--- |\n{}...\n---\nname: f\nbody:  |\n...\n", quote(text, "  ")));
}

#[test]
fn a_bundle_gives_its_device_part() {
    let part = |target: &str, text: &str| {
        format!("; __CLANG_OFFLOAD_BUNDLE____START__ {target}\n{text}; __CLANG_OFFLOAD_BUNDLE____END__ {target}\n")
    };
    let bundle = |text: &str| {
        part("host-x86_64-unknown-linux-gnu-", "declare void @f()\n") + &part("hip-amdgcn-amd-amdhsa--gfx942", text)
    };
    check_skipping(4, &[2], bundle);
    check_skipping(5, &[3], |text| format!("```\n{}```", bundle(text)));
}

#[test]
fn a_function_alone_compiles_with_a_note() {
    let source =
        "define void @f(ptr %p) #0 !dbg !3 {\n  %x = call i32 @g() #1\n  store i32 %x, ptr %p, !tbaa !7\n  ret void\n}";
    assert!(compile(source).assembly.unwrap().contains("g@gotpcrel32"));
    assert!(
        matches!(&messages(source)[..], [note, _about_the_callee] if note.starts_with("1: `#0` is not in the input"))
    );
}

#[test]
fn spellings_from_after_llvm_22() {
    let older = "module asm \"s_nop 1\"\nmodule asm \"s_nop 2\"
        define ptr @f(ptr addrspace(1) %p) { %q = addrspacecast ptr addrspace(1) %p to ptr ret ptr %q }";
    let newer = older
        .replace("\nmodule asm", "\n")
        .replace("module asm", "module asm(target_cpu: \"gfx900\")\n")
        .replace("%p) {", "%p) prefalign(16) {")
        .replace("addrspacecast", "addrspacecast nonnull");
    assert_eq!(compile(&newer).assembly.unwrap(), compile(older).assembly.unwrap());
}

#[test]
fn a_run_line_supplies_what_the_request_leaves_open() {
    let mut request = Request::new(
        "target triple = \"amdgcn\"\n; RUN: opt %s\n; RUN: llc -mtriple=amdgcn--amdpal --mcpu gfx900 \\\n\
         ; RUN:   -mattr=+xnack < %s | FileCheck %s\n; RUN: llc -mcpu=gfx90a",
    );
    assert_eq!(request.target_flags(), ["amdgcn--amdpal", "gfx900", "+xnack"]);
    request.cpu = "gfx1100".into();
    assert_eq!(request.target_flags(), ["amdgcn--amdpal", "gfx1100", ""]);
    assert_eq!(Request::new("; RUN: llc < %s | grep -mcpu=x\n; RUN: llc -mcpu=gfx90a").target_flags(), [""; 3]);
}

#[test]
fn processors_as_people_type_them() {
    for (typed, id) in [
        ("GFX1100", "gfx1100"),
        ("gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-"),
        ("MI300X", "gfx942"),
        ("tahiti", "gfx600"),
    ] {
        let mut request = Request::default();
        request.cpu = typed.into();
        assert!(gfxc_driver::compile(&request).assembly.unwrap().contains(&format!("--{id}\"")), "{typed}");
    }
}

#[test]
fn assembly_may_have_any_line_ends() {
    let text = compile(MODULE).assembly.unwrap();
    let assemble = |text: &str| {
        let mut request = Request::new(text);
        (request.triple, request.cpu) = ("amdgcn--amdpal".into(), "gfx1100".into());
        internal::assemble(&request)
    };
    for end in ["\r\n", "\r"] {
        assert_eq!(assemble(&text.replace('\n', end)), Ok(assemble(&text).unwrap()));
        assert_eq!(assemble(&format!("s_nop 0{end}s_oops")).unwrap_err()[0].location.unwrap().start.line, 2);
    }
}
