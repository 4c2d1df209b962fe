//! Compiles each `.ll` file in this folder and below for each of its targets, and judges the result.
//!
//! ```text
//! ; targets: gfx900 gfx1100/wave64 gfx1030/pal/O0 gfx90a/+enable-flat-scratch
//! ; run: @function([1, 3, 2], 7) == [8, 10, 9]
//! ; run: @kernel(i32 [0, 0], 5) == [5, 6]
//! ; has: s_wqm.*v_mov_b32
//! ; lacks: buffer_(load|store)
//! ; says: part of a warning or a note
//! ; refused: part of the error
//! ; unchecked: @function
//! ```
//! In a `run`, a list has a value for each lane, a plain number goes to all lanes, and a list with a type is a buffer.
//! A kernel has a lane for each element of its first buffer, which is also its result.
//!
//! `has` and `lacks` are regular expressions on the assembly, in which `.` matches a line break too. LLVM's assembler
//! must take that assembly. `gfxc check` must agree on every function, but may skip those that `unchecked` names.
//!
//! `GFXC_ONLY=TEXT` runs only the files whose path holds that text.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use gfxc_ir::{CallConv, Module, Type};
use regex_lite::RegexBuilder;
use serde_json::{Value, json};
use support::gfxc_json;

const HEADERS: [&str; 7] = ["targets", "run", "has", "lacks", "says", "refused", "unchecked"];

fn files_in(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path.to_str().unwrap().into()] }).collect()
}

#[test]
fn files() {
    let only = std::env::var("GFXC_ONLY").unwrap_or_default();
    let mut paths = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests"));
    paths.retain(|path| path.ends_with(".ll") && path.contains(&only));
    paths.sort();
    assert!(!paths.is_empty(), "no file's path holds `{only}`");

    let mut failures = Vec::new();
    for path in &paths {
        let text = fs::read_to_string(path).unwrap();
        let keys = text.lines().filter_map(|line| Some(line.strip_prefix("; ")?.split_once(':')?.0));
        for key in keys.filter(|key| key.bytes().all(|letter| letter.is_ascii_lowercase())) {
            assert!(HEADERS.contains(&key), "{path} has the unknown header `{key}`");
        }
        let targets: Vec<_> = headers(&text, "targets").flat_map(str::split_whitespace).collect();
        assert!(!targets.is_empty(), "{path} has no `; targets:` line");
        let failure = |target: &&str| Some(format!("{path} on {target}: {}", test(path, &text, target).err()?));
        failures.extend(targets.iter().filter_map(failure));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn headers<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(':')).map(str::trim)
}

fn test(path: &str, text: &str, target: &str) -> Result<(), String> {
    let flags = support::flags(target);
    let (code, assembly, said) =
        support::feed(support::command().args([path, "-o", "-", "-verify-machineinstrs"]).args(flags), "");
    let is_refused = headers(text, "refused").next().is_some();
    let messages = said.lines().filter(|line| !line.contains(" | ")).collect::<Vec<_>>().join("\n");
    if let Some(missing) = headers(text, "says").chain(headers(text, "refused")).find(|part| !messages.contains(part)) {
        return Err(format!("it does not say `{missing}`, but: {said}"));
    }
    match code {
        1 if is_refused => return Ok(()),
        0 if !is_refused => {}
        _ => return Err(format!("it exits with {code}: {said}")),
    }
    match_assembly(text, &assembly, target)?;
    check(path, text, target)?;
    let module = gfxc_ir::read(text, &mut Vec::new()).unwrap();
    headers(text, "run").try_for_each(|line| run(path, &module, line, target).map_err(|why| format!("{line}: {why}")))
}

fn match_assembly(text: &str, assembly: &str, target: &str) -> Result<(), String> {
    let patterns: Vec<_> =
        ["has", "lacks"].iter().flat_map(|&key| headers(text, key).map(move |it| (key, it))).collect();
    for &(key, pattern) in &patterns {
        let regex = RegexBuilder::new(pattern).multi_line(true).dot_matches_new_line(true).build().unwrap();
        if regex.is_match(assembly) != (key == "has") {
            return Err(format!("`{key}: {pattern}` does not hold for\n{assembly}"));
        }
    }
    if !patterns.is_empty() {
        support::assemble_with_llvm("filetest", assembly, target);
    }
    Ok(())
}

fn check(path: &str, text: &str, target: &str) -> Result<(), String> {
    let report = gfxc_json(&["check", path, "--json"], target)?;
    let unchecked: Vec<_> = headers(text, "unchecked").flat_map(str::split_whitespace).collect();
    let verdicts = report["functions"].as_object().unwrap();
    let is_excused = |name: &str, verdict: &Value| {
        unchecked.contains(&format!("@{name}").as_str()) && verdict.as_str().unwrap().starts_with("skipped")
    };
    match verdicts.iter().find(|(name, verdict)| *verdict != "agree" && !is_excused(name, verdict)) {
        Some((name, verdict)) => Err(format!("@{name}: {verdict}")),
        None if verdicts.is_empty() => Err("nothing was checked".into()),
        None => Ok(()),
    }
}

fn run(path: &str, module: &Module, line: &str, target: &str) -> Result<(), String> {
    let (call, expected) = line.split_once("==").ok_or("there is no `==`")?;
    let (name, arguments) =
        call.trim().trim_start_matches('@').trim_end_matches(')').split_once('(').ok_or("there is no call")?;
    let function = &module.functions[module.find_function(name).ok_or("there is no such function")?];
    let arguments: Vec<_> =
        split_arguments(arguments).zip(&function.params).map(|(text, param)| argument(text, param.ty)).collect();
    let expected: Vec<Value> = serde_json::from_str(expected).map_err(|error| error.to_string())?;
    let first_buffer = arguments.iter().position(|argument| argument.get("buffer").is_some());

    let launch = json!({"kernel": name, "group_size": [expected.len(), 1, 1], "args": arguments});
    let launch = support::file("filetest-launch.json", launch.to_string());
    let output = gfxc_json(&["run", path, "--launch", &launch], target)?;
    let actual = match first_buffer.filter(|_| function.ret == Type::Void || function.conv == CallConv::Kernel) {
        Some(index) => &output["buffers"][index.to_string()],
        None => &output["results"],
    };
    if is_same(actual, &expected.into()) { Ok(()) } else { Err(format!("the result is {actual}")) }
}

fn is_same(actual: &Value, expected: &Value) -> bool {
    match (actual.as_array(), expected.as_array()) {
        (Some(actual), Some(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| is_same(a, b))
        }
        _ => actual == expected || (actual.is_f64() && actual.as_f64() == expected.as_f64()),
    }
}

fn split_arguments(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends_argument = move |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    };
    text.split(ends_argument).map(str::trim).filter(|argument| !argument.is_empty())
}

fn argument(text: &str, ty: Type) -> Value {
    let parse =
        |text: &str| serde_json::from_str::<Value>(text).unwrap_or_else(|_| panic!("`{text}` is no number or list"));
    if ty.is_ptr() {
        let (element, numbers) = text.split_once(' ').unwrap_or_else(|| panic!("the buffer `{text}` needs a type"));
        return json!({"type": element, "buffer": parse(numbers)});
    }
    let element = match ty.element() {
        Type::BFloat => "bf16".into(),
        float if float.is_float() => format!("f{}", float.bits()),
        integer => format!("i{}", integer.bits().next_power_of_two().clamp(8, 64)),
    };
    json!({"type": element, if text.starts_with('[') { "lanes" } else { "value" }: parse(text)})
}
