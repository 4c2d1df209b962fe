//! Runs LLVM 22's tools, found on PATH as NAME-22 or NAME.

use gfxc_isa::Target;
use gfxc_object::{Object, Options};
use std::io::Write;
use std::process::{Command, Stdio};

pub fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let spawn =
        |program: &str| Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = spawn(&format!("{tool}-22")).or_else(|_| spawn(tool)).expect("LLVM 22's tools are on PATH");
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} {arguments:?} failed");
    output.stdout
}

pub fn their_object(text: &str, triple: &str, cpu: &str) -> Vec<u8> {
    run("llvm-mc", &["-triple", triple, "-mcpu", cpu, "-filetype=obj"], text.as_bytes())
}

pub fn our_object(text: &str, triple: &str, cpu: &str) -> Object {
    let options = Options { triple, target: Target::from_id(cpu).unwrap(), any_wave_size: true };
    gfxc_object::assemble(text, &options)
        .unwrap_or_else(|error| panic!("{error} at {:?}", error.span.clone().map(|span| &text[span])))
        .object
}
