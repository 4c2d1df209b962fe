//! The passes keep what a function does. Each `void @name(ptr)` in `meaning/*.ll` that is not internal runs in LLVM's
//! `lli`, as written and as transformed, on the same buffers; and must leave the same bytes in them.

mod common;

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

const BUFFER_SIZE: usize = 2048;
/// Only the start of a buffer has awkward numbers; the rest is just different everywhere.
const AWKWARD_WORDS: usize = 12;
const RUNS: usize = 400;

/// Random words, with many small numbers, and the edges of integer and floating-point ranges.
fn inputs() -> Vec<u64> {
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    let mut random = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state
    };
    let edges = [0, 0, 1, u64::MAX, 1 << 63, 0x7ff << 52, 0x7f80_0000, 0x8000_0000];
    let word = |_| match random() % 4 {
        0 => edges[random() as usize % edges.len()],
        1 => random() >> (random() % 64),
        _ => random(),
    };
    (0..RUNS * AWKWARD_WORDS + BUFFER_SIZE / 8).map(word).collect()
}

/// A `main` that gives the position, from 1, of the first function whose two forms differ.
fn harness(names: &[String]) -> String {
    let words: Vec<String> = inputs().iter().map(|word| format!("i64 {word}")).collect();
    let mut text = format!(
        "@inputs = constant [{} x i64] [{}]
        declare i32 @memcmp(ptr, ptr, i64)
        define i32 @main() {{
        entry:
          %a = alloca [{BUFFER_SIZE} x i8], align 64
          %b = alloca [{BUFFER_SIZE} x i8], align 64
          br label %run
        run:
          %run.index = phi i64 [ 0, %entry ], [ %next, %check{} ]
          %input = getelementptr [{AWKWARD_WORDS} x i64], ptr @inputs, i64 %run.index
          br label %check0\n",
        words.len(),
        words.join(", "),
        names.len(),
    );
    for (index, name) in names.iter().enumerate() {
        let next = index + 1;
        _ = writeln!(
            text,
            "check{index}:
              call void @llvm.memcpy(ptr %a, ptr %input, i64 {BUFFER_SIZE}, i1 false)
              call void @llvm.memcpy(ptr %b, ptr %input, i64 {BUFFER_SIZE}, i1 false)
              call void @{name}(ptr %a)
              call void @{name}.after(ptr %b)
              %order{index} = call i32 @memcmp(ptr %a, ptr %b, i64 {BUFFER_SIZE})
              %same{index} = icmp eq i32 %order{index}, 0
              br i1 %same{index}, label %check{next}, label %fail{index}
            fail{index}:
              ret i32 {next}"
        );
    }
    text + &format!(
        "check{}:
          %next = add i64 %run.index, 1
          %more = icmp ult i64 %next, {RUNS}
          br i1 %more, label %run, label %done
        done:
          ret i32 0
        }}",
        names.len()
    )
}

/// The exit code and the messages.
fn lli(program: &str) -> (Option<i32>, String) {
    let start = |name| Command::new(name).arg("-O0").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = start("lli-22").or_else(|_| start("lli")).expect("LLVM 22's lli must be on PATH");
    // The host has one address space.
    let flat = program.replace(", addrspace(5)", "").replace(" addrspace(5)", "");
    child.stdin.take().unwrap().write_all(flat.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn functions_do_the_same_after_the_passes() {
    for (file, text) in common::files("meaning") {
        for optimize in [false, true] {
            let (module, _) = common::optimized(&text, optimize);
            let (mut names, mut after) = (Vec::new(), String::new());
            for function in module.functions.values().filter(|function| !function.global.linkage.is_local()) {
                let mut renamed = function.clone();
                renamed.global.name += ".after";
                after += &gfxc_ir::print_function(&module, &renamed, function.body.as_ref().unwrap());
                names.push(function.global.name.clone());
            }
            let (code, messages) = lli(&format!("{text}\n{after}\n{}", harness(&names)));
            let culprit = code.and_then(|code| names.get((code as usize).checked_sub(1)?));
            assert!(code == Some(0), "{file}, {culprit:?}, optimize: {optimize}\n{messages}\n{after}");
        }
    }
}
