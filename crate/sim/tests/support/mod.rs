//! LLVM 22's tools, whose code tests the judges.

#![allow(dead_code)]

use std::io::Write;
use std::process::{Command, Stdio};

use gfxc_ir::Module;
use gfxc_object::Object;
use gfxc_sim::Program;

/// Runs `NAME-22`, or else `NAME`, and returns its output.
pub fn llvm(name: &str, arguments: &[&str], input: &str) -> Vec<u8> {
    let start = |program: &str| {
        Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    let mut child = start(&format!("{name}-22")).or_else(|_| start(name)).expect("LLVM 22's tools are on PATH");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{name} says {} of:\n{input}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn module(ir: &str) -> Module {
    let mut diagnostics = Vec::new();
    gfxc_ir::read(ir, &mut diagnostics).unwrap_or_else(|| panic!("{diagnostics:?} in:\n{ir}"))
}

/// `target` is a processor, perhaps followed by a space and features.
fn program(tool: &str, triple_flag: &str, target: &str, input: &str) -> Program {
    let (cpu, features) = target.split_once(' ').unwrap_or((target, ""));
    let os = if input.contains("amdgpu_ps") { "amdpal" } else { "amdhsa" };
    let flags = [
        &format!("{triple_flag}=amdgcn-amd-{os}"),
        &format!("-mcpu={cpu}"),
        &format!("-mattr={features}"),
        "-filetype=obj",
    ];
    Program::load(&Object::from_bytes(&llvm(tool, &flags, input)).unwrap(), features).unwrap()
}

pub fn compiled_by_llc(ir: &str, target: &str) -> Program {
    program("llc", "-mtriple", target, ir)
}

pub fn assembled(assembly: &str, target: &str) -> Program {
    program("llvm-mc", "-triple", target, assembly)
}

/// The lines of `body`, which has them between `;`, without those that start with `left_out`.
pub fn variant(body: &str, left_out: char) -> String {
    let lines = body.split(';').map(str::trim).filter(|line| !line.starts_with(left_out));
    lines.map(|line| line.trim_start_matches(['+', '-'])).collect::<Vec<_>>().join("\n")
}
