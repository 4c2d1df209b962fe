//! Runs the `gfxc` program and LLVM 22's tools on files in a temporary folder.

#![allow(dead_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

pub const VALID: &str = "define void @f() {\n  ret void\n}\n";

/// The flags for a target such as `gfx900`, `gfx1100/wave64`, `gfx1030/pal/O0` or `gfx942/-sdwa/+xnack`.
pub fn flags(target: &str) -> Vec<String> {
    let mut words = target.split('/');
    let mut flags = vec!["-mtriple=amdgcn-amd-amdhsa".into(), format!("-mcpu={}", words.next().unwrap())];
    let mut features = Vec::new();
    for word in words {
        match word {
            "pal" => flags[0] = "-mtriple=amdgcn-amd-amdpal".into(),
            "mesa" => flags[0] = "-mtriple=amdgcn-mesa-mesa3d".into(),
            "none" => flags[0] = "-mtriple=amdgcn--".into(),
            "wave64" => features.push("+wavefrontsize64".into()),
            "cumode" | "tgsplit" => features.push(format!("+{word}")),
            "O0" => flags.push("-O0".into()),
            _ if word.starts_with(['+', '-']) => features.push(word.into()),
            _ => panic!("the target `{target}` has an unknown part"),
        }
    }
    flags.extend((!features.is_empty()).then(|| format!("-mattr={}", features.join(","))));
    flags
}

/// Writes a file for one test, and returns its path.
pub fn file(name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name.replace('/', "-"));
    std::fs::write(&path, contents).unwrap();
    path.to_str().unwrap().into()
}

/// The standard output if the program succeeds, and else all that it said.
fn outcome(output: Output) -> Result<Vec<u8>, String> {
    let said = || String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    if output.status.success() { Ok(output.stdout) } else { Err(said()) }
}

pub fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_gfxc"))
}

/// The exit code, the standard output and the standard error.
pub fn feed(command: &mut Command, input: &str) -> (i32, String, String) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A bad flag ends the program before it reads.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    (status.code().unwrap_or(-1), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

pub fn gfxc(arguments: &[&str], target: &str) -> Result<Vec<u8>, String> {
    outcome(command().args(arguments).args(flags(target)).env("TMPDIR", env!("CARGO_TARGET_TMPDIR")).output().unwrap())
}

pub fn gfxc_json(arguments: &[&str], target: &str) -> Result<serde_json::Value, String> {
    gfxc(arguments, target).map(|text| serde_json::from_slice(&text).unwrap())
}

/// `NAME-22`, or else `NAME`.
pub fn llvm_command(name: &str) -> Command {
    let versioned = format!("{name}-22");
    let is_on_path =
        std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| folder.join(&versioned).exists());
    Command::new(if is_on_path { &versioned } else { name })
}

pub fn llvm(name: &str, arguments: &[&str]) -> Vec<u8> {
    outcome(llvm_command(name).args(arguments).output().expect("LLVM 22's tools are on PATH")).unwrap()
}

/// Panics unless `llvm-mc` takes the text.
pub fn assemble_with_llvm(name: &str, assembly: &str, target: &str) {
    let path = file(&format!("{name}.s"), assembly);
    let flags = flags(target).into_iter().filter(|flag| flag != "-O0").map(|flag| flag.replace("-mtriple", "-triple"));
    // llvm-mc forgets a whole generation along with any of its features.
    let flags: Vec<String> = flags.filter(|flag| !flag.starts_with("-mattr=-") || flag.contains("xnack")).collect();
    let mut arguments = vec![path.as_str(), "-filetype=obj", "-o", "-"];
    arguments.extend(flags.iter().map(String::as_str));
    llvm("llvm-mc", &arguments);
}
