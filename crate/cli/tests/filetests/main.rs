//! Compiles each `.ll` file in this folder for each of its targets, and runs it in the simulator.
//!
//! ```text
//! ; targets: gfx900 gfx1100/wave64 gfx1030/pal/O0
//! ; run: @function([1, 3, 2], 7) == [8, 10, 9]
//! ; run: @kernel(i32 [0, 0], 5) == [5, 6]
//! ```
//! A list has a value for each lane, a plain number goes to all lanes, and a list with a type is a buffer. A kernel has
//! a lane for each element of its first buffer, which is also its result. Every file is also put through `gfxc check`.
//!
//! If `NAME.TARGET.s` lies beside `NAME.ll`, the assembly must equal it. `GFXC_BLESS=1` rewrites those files, and
//! `GFXC_ONLY=TEXT` runs only the files whose name holds that text.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use gfxc_ir::{CallConv, Module, Type};
use serde_json::{Value, json};
use support::{gfxc, gfxc_json};

#[test]
fn files() {
    let only = std::env::var("GFXC_ONLY").unwrap_or_default();
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned()).collect();
    paths.retain(|path| path.ends_with(".ll") && path.contains(&only));
    paths.sort();
    assert!(!paths.is_empty(), "no file's name holds `{only}`");

    let mut failures = Vec::new();
    for path in &paths {
        let text = fs::read_to_string(path).unwrap();
        let targets: Vec<_> = headers(&text, "targets").flat_map(str::split_whitespace).collect();
        assert!(!targets.is_empty(), "{path} has no `; targets:` line");
        failures.extend(
            targets
                .iter()
                .filter_map(|target| Some(format!("{path} on {target}: {}", test(path, &text, target).err()?))),
        );
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn headers<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(':')).map(str::trim)
}

fn test(path: &str, text: &str, target: &str) -> Result<(), String> {
    let verdicts = gfxc_json(&["check", path, "--json"], target)?;
    if !verdicts["functions"].as_object().unwrap().values().any(|verdict| verdict == "agree") {
        return Err(format!("nothing was checked: {verdicts}"));
    }
    let module = gfxc_ir::read(text, &mut Vec::new()).unwrap();
    headers(text, "run")
        .try_for_each(|line| run(path, &module, line, target).map_err(|why| format!("{line}: {why}")))?;
    compare_snapshot(path, target)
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

fn compare_snapshot(path: &str, target: &str) -> Result<(), String> {
    let snapshot = Path::new(path).with_extension(format!("{}.s", target.replace('/', ".")));
    let Ok(expected) = fs::read(&snapshot) else { return Ok(()) };
    let actual = gfxc(&[path, "-o", "-"], target)?;
    if std::env::var_os("GFXC_BLESS").is_some() {
        return fs::write(&snapshot, actual).map_err(|error| error.to_string());
    }
    if actual == expected {
        Ok(())
    } else {
        Err(format!("the assembly differs from {}; GFXC_BLESS=1 rewrites it", snapshot.display()))
    }
}
