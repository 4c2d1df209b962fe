//! What `docs/compatibility.md` promises. Add to these tests and to `json-fields.txt`, and never take anything out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::Shell;

#[test]
fn commands_and_flags() {
    let shell = Shell::new("compatible-flags");
    for (line, in_output) in [
        ("gfxc saxpy.ll -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -o -", "amdpal.pipelines"),
        ("gfxc - --mcpu gfx1100 -mattr=+wavefrontsize64 -O0 -O1 -O2 -O3 < saxpy.ll", ".wavefront_size: 64"),
        ("gfxc saxpy.ll -march=amdgcn -amdhsa-code-object-version=5 -threads=2 -o -", ".amdhsa_code_object_version 5"),
        ("gfxc saxpy.ll -filetype=asm && gfxc saxpy.s -filetype=obj && gfxc saxpy.o", "s_endpgm"),
        ("gfxc saxpy.ll -filetype=hsaco -verify-machineinstrs && gfxc saxpy.hsaco", "s_endpgm"),
        ("gfxc saxpy.ll -filetype=null -print-after-all 2>&1", "saxpy"),
        ("gfxc saxpy.ll --verify && gfxc --version", "gfxc "),
        ("gfxc saxpy.ll --report --recursion-depth=2 --indirect-callees=", "\"stacks\""),
        ("gfxc check saxpy.ll --asm saxpy.s --launch launch.json --json", r#""functions":{"saxpy":"agree"}"#),
        ("gfxc saxpy.ll --explain=saxpy --explain-passes --dynamic-lds=8 --group-size=64", "\"passes\":[{"),
        ("gfxc stats saxpy.ll -mcpu=all --mix --max-vgprs=32 --max-agprs=0 --max-sgprs=99", "gfx1201"),
        ("gfxc stats saxpy.ll --max-lds=0 --max-scratch=0 --min-occupancy=1", "saxpy"),
        ("gfxc compare saxpy.ll --baseline saxpy.ll --baseline-mtriple=amdgcn-- --baseline-mattr=+xnack", "@saxpy"),
        ("gfxc link saxpy.ll --base https://a.example/", "https://a.example/#v1."),
        ("GFXC_BASE_URL=https://b.example/ gfxc link saxpy.ll", "https://b.example/#v1."),
        ("gfxc unlink '#ir=%3B%20text&cpu=gfx900&triple=amdgcn--&mattr=+xnack'", "; text"),
        ("for shell in bash zsh fish; do gfxc completions $shell | grep gfx942 || exit; done", "gfx1201"),
        ("echo oops | gfxc; echo $?", "1\n"),
    ] {
        let output = shell.run(line);
        assert!(output.contains(in_output), "`{line}` gives:\n{output}");
    }
}

#[test]
fn launch_fields_and_what_a_run_prints() {
    let shell = Shell::new("compatible-launch");
    let source = "define i32 @f(ptr addrspace(1) %to, ptr addrspace(1) %from, ptr addrspace(1) %other, i32 %lane) {
          %a = load i32, ptr addrspace(1) %from
          %b = load i32, ptr addrspace(1) %other
          store i32 %a, ptr addrspace(1) %to
          %sum = add i32 %b, %lane
          ret i32 %sum
        }";
    let launch = json!({
        "kernel": "f", "groups": [1, 1, 1], "group_size": [3, 1, 1], "exec": 5, "dynamic_lds": 4, "stack": 16,
        "args": [
            { "type": "u32", "zeros": 2 }, { "type": "f32", "buffer": ["0x7", "inf", "-inf", "nan"] },
            { "type": "u64", "value": 4096 }, { "type": "i32", "lanes": [1, 2, 3] },
        ],
        "memory": [
            { "address": 4096, "bytes": "10000000" },
            { "lds_of_group": 0, "address": 0, "bytes": "00" }, { "stack_of_lane": 0, "address": 0, "bytes": "00" },
        ],
    });
    let output = shell.run(&format!("echo '{source}' > f.ll; echo '{launch}' > f.json; gfxc run f.ll --launch f.json"));
    let output: Value = serde_json::from_str(&output).unwrap();
    assert_eq!((&output["buffers"]["0"], &output["results"]), (&json!([7, 0]), &json!([17, 19])));
    assert!(output["deepest_stack"].is_u64() && output["instructions"].is_u64());
}

/// Adds a line such as `report.functions[].frame.size: number` for each value.
fn list_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(map) => {
            return map.iter().for_each(|(key, value)| list_fields(&format!("{path}.{key}"), value, fields));
        }
        Value::Array(items) => return items.iter().for_each(|item| list_fields(&format!("{path}[]"), item, fields)),
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    fields.insert(format!("{}: {kind}", path.replace(".children[]", "")));
}

#[test]
fn json_fields() {
    let source = "define amdgpu_kernel void @k(i32 %x) #0 {
          %array = alloca [4 x i32], addrspace(5)
          store volatile i32 %x, ptr addrspace(5) %array
          call void @f()
          ret void
        }
        define void @f() {
          %variable = alloca i32, addrspace(5)
          store volatile i32 0, ptr addrspace(5) %variable
          call void @elsewhere()
          ret void
        }";
    let (shell, mut fields) = (Shell::new("compatible-report"), BTreeSet::new());
    for (name, command) in
        [("report", "--explain=k"), ("stats", "stats --json"), ("compare", "compare --json --baseline-mcpu=gfx1100")]
    {
        let output = shell.run(&format!("echo '{source}' | gfxc {command}"));
        list_fields(name, &serde_json::from_str(&output).unwrap(), &mut fields);
    }
    let promised: BTreeSet<String> = include_str!("json-fields.txt").lines().map(String::from).collect();
    assert_eq!(promised.difference(&fields).collect::<Vec<_>>(), [""; 0], "these fields are gone, or have a new type");
    assert!(promised.len() > 50);
}
