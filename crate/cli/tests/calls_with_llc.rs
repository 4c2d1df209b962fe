//! gfxc's functions call llc's, and llc's call gfxc's, with each kind of argument and result.

mod support;

use support::{file, gfxc, gfxc_json, llvm};

const TARGETS: [&str; 13] = [
    "gfx700",
    "gfx900",
    "gfx942",
    "gfx1030",
    "gfx1030/wave64",
    "gfx1100",
    "gfx1100/wave64",
    "gfx1201",
    "gfx1250",
    "gfx900/pal",
    "gfx1030/pal",
    "gfx1100/wave64/pal",
    "gfx1201/pal",
];

const WHOLE_WAVE: &str = "amdgpu_gfx_whole_wave";

/// A parameter's type and attributes.
type Parameter = (&'static str, &'static str);

/// Each callee's convention and parameters. It stores them all, and returns the last.
const SIGNATURES: [(&str, &[Parameter]); 19] = [
    ("ccc", &[("i8", "zeroext"), ("i16", "signext"), ("i1", ""), ("i8", ""), ("i16", "")]),
    ("ccc", &[("i1", "signext"), ("i1", "zeroext"), ("i8", "signext")]),
    ("ccc", &[("i32", ""), ("i64", ""), ("double", ""), ("ptr addrspace(3)", ""), ("i128", "")]),
    ("ccc", &[("<2 x i8>", ""), ("<3 x i16>", ""), ("<3 x float>", ""), ("<2 x i64>", ""), ("<4 x i8>", "")]),
    ("ccc", &[("float", ""), ("i24", ""), ("i48", ""), ("<3 x i16>", "")]),
    ("ccc", &[("{ i8, i64, [2 x i16] }", ""), ("{ float, <2 x i16>, i8 }", "")]),
    // The vector starts in registers and ends on the stack.
    ("ccc", &[("<16 x i32>", ""), ("<16 x i32>", ""), ("i8", "signext"), ("i64", ""), ("<3 x i16>", ""), ("i16", "")]),
    // The result is too large for registers.
    ("ccc", &[("[33 x i32]", "")]),
    ("ccc", &[("i32", "inreg"), ("i32", ""), ("<2 x i64>", "inreg"), ("i16", "inreg")]),
    ("ccc", &[("i32", ""), ("[5 x i32]", "byval"), ("{ i8, i64 }", "byval"), ("i32", "")]),
    ("ccc", &[("[4 x i32]", "sret"), ("i64", "")]),
    ("ccc", &[("i32", ""), ("i64", "variadic"), ("i32", "variadic"), ("double", "variadic")]),
    ("fastcc", &[("<32 x i32>", ""), ("[3 x i32]", "byval"), ("double", "")]),
    ("amdgpu_gfx", &[("i32", "inreg"), ("i1", ""), ("<3 x float>", ""), ("i64", "inreg"), ("i16", "")]),
    ("amdgpu_gfx", &[("<32 x i32>", ""), ("i64", ""), ("[33 x i32]", "")]),
    (WHOLE_WAVE, &[("i32", "inreg"), ("i1", ""), ("<3 x float>", ""), ("i64", "inreg"), ("i16", "")]),
    (WHOLE_WAVE, &[("<32 x i32>", ""), ("i64", ""), ("[33 x i32]", "")]),
    ("ccc", &[("half", ""), ("<3 x half>", ""), ("<2 x half>", "")]),
    ("ccc", &[("bfloat", ""), ("half", "")]),
];

/// A kernel that loads arguments, calls and stores the result; the callee's declaration; and its definition.
fn pair(index: usize, convention: &str, parameters: &[Parameter]) -> [String; 3] {
    let slot = |name: &str, base: &str, at: usize| {
        format!("%{name}{at} = getelementptr [256 x i8], ptr addrspace(1) {base}, i32 {at}\n")
    };
    let (mut caller, mut callee) = (String::new(), String::new());
    let (mut passed, mut declared) =
        (vec!["ptr addrspace(1) %row".to_owned()], vec!["ptr addrspace(1) %row".to_owned()]);
    for (at, &(ty, attribute)) in parameters.iter().enumerate() {
        caller += &slot("from", if attribute == "inreg" { "%in" } else { "%own" }, at);
        caller += &format!("%a{at} = load {ty}, ptr addrspace(1) %from{at}\n");
        callee += &slot("to", "%row", at);
        match attribute {
            "byval" | "sret" => {
                caller += &format!("%p{at} = alloca {ty}, addrspace(5)\nstore {ty} %a{at}, ptr addrspace(5) %p{at}\n");
                callee += &format!(
                    "%a{at} = load {ty}, ptr addrspace(5) %p{at}\nstore {ty} zeroinitializer, ptr addrspace(5) %p{at}\n"
                );
                passed.push(format!("ptr addrspace(5) {attribute}({ty}) %p{at}"));
            }
            "variadic" => {
                let size = if ty == "i32" { 4 } else { 8 };
                callee += &format!("%a{at} = load {ty}, ptr %next{at}, align 4\n");
                callee += &format!("%next{} = getelementptr i8, ptr %next{at}, i32 {size}\n", at + 1);
                passed.push(format!("{ty} %a{at}"));
            }
            _ => passed.push(format!("{ty} {attribute} %a{at}")),
        }
        declared.extend((attribute != "variadic").then(|| passed[passed.len() - 1].clone()));
        callee += &format!("store {ty} %a{at}, ptr addrspace(1) %to{at}\n");
    }

    let (last, mut after) = (parameters.len() - 1, String::new());
    let has_sret = parameters[0].1 == "sret";
    let (result, extension) = if has_sret { ("void", "") } else { (parameters[last].0, parameters[last].1) };
    let returned = format!("{} {result}", if extension.ends_with("ext") { extension } else { "" });
    for (at, (ty, _)) in
        parameters.iter().enumerate().filter(|(_, (_, attribute))| matches!(*attribute, "byval" | "sret"))
    {
        after += &slot("back", "%row", 8 + at);
        after += &format!(
            "%b{at} = load {ty}, ptr addrspace(5) %p{at}\nstore {ty} %b{at}, ptr addrspace(1) %back{}\n",
            8 + at
        );
    }
    let mut function_type = String::new();
    if declared.len() < passed.len() {
        declared.push("...".into());
        function_type = "(ptr addrspace(1), i32, ...)".into();
        let start = "%list = alloca ptr, addrspace(5)\ncall void @llvm.va_start.p5(ptr addrspace(5) %list)\n";
        callee.insert_str(0, &format!("{start}%next1 = load ptr, ptr addrspace(5) %list\n"));
    }
    let mut call = format!("call {convention} {returned} {function_type} @callee{index}({})", passed.join(", "));
    if convention == WHOLE_WAVE {
        call = format!(
            "call {returned} (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @callee{index}, {})",
            passed.join(", ")
        );
        declared.insert(0, "i1 %active".into());
        callee = format!("br i1 %active, label %called, label %all\ncalled:\n{callee}br label %all\nall:\n");
    }
    let (call, ret) = match has_sret {
        true => (call, "void".into()),
        false => (
            format!("%r = {call}\n{}store {result} %r, ptr addrspace(1) %result7", slot("result", "%row", 7)),
            format!("{result} %a{last}"),
        ),
    };
    let head = format!("protected {convention} {returned} @callee{index}({})", declared.join(", "));
    let kernel = format!(
        "define amdgpu_kernel void @caller{index}(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %row = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %id
           %own = getelementptr [4096 x i8], ptr addrspace(1) %in, i32 %id
           call void asm sideeffect \"; a callee in another module may use these\", \"~{{v63}},~{{s95}}\"()
           {caller}{call}\n{after}ret void\n}}\n"
    );
    [kernel, format!("declare {head}\n"), format!("define {head} {{\n{callee}ret {ret}\n}}\n")]
}

fn mix(gfxc_calls: bool, target: &str) {
    // Without flat scratch, llc's callers put `inreg` arguments where not even its own callees look for them.
    let has_flat_scratch = ["gfx942", "gfx11", "gfx12"].iter().any(|start| target.starts_with(start));
    let is_sound = |&index: &usize| {
        let (convention, parameters) = SIGNATURES[index];
        let suits_system = target.ends_with("/pal") == convention.starts_with("amdgpu_gfx");
        suits_system && (gfxc_calls || has_flat_scratch || convention != "ccc" || parameters[0].1 != "inreg")
    };
    let indices: Vec<_> = (0..SIGNATURES.len()).filter(is_sound).collect();
    let pairs: Vec<_> = indices.iter().map(|&index| pair(index, SIGNATURES[index].0, SIGNATURES[index].1)).collect();
    let write = |name: &str, parts: &[usize]| {
        let text: String = pairs.iter().flat_map(|pair| parts.iter().map(|&part| pair[part].as_str())).collect();
        file(&format!("mix-{gfxc_calls}-{name}.ll"), text)
    };
    let (callers, callees, whole) = (write("callers", &[0, 1]), write("callees", &[2]), write("whole", &[0, 2]));

    let objects = [(&callers, gfxc_calls), (&callees, !gfxc_calls)].map(|(source, is_ours)| {
        let (arguments, flags) = ([source, "-filetype=obj", "-o", "-"], support::flags(target));
        let theirs = || llvm("llc", &arguments.into_iter().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>());
        let object = if is_ours { gfxc(&arguments, target).unwrap() } else { theirs() };
        file(&format!("mix-{gfxc_calls}-{is_ours}.o"), object)
    });
    let linked =
        file(&format!("mix-{gfxc_calls}-linked.o"), llvm("ld.lld", &["-r", &objects[0], &objects[1], "-o", "-"]));
    let verdicts = gfxc_json(&["check", &whole, "--asm", &linked, "--json"], target);
    let verdicts = verdicts.unwrap_or_else(|said| panic!("{target}: {said}"));
    for index in indices {
        assert_eq!(verdicts["functions"][format!("caller{index}")], "agree", "caller{index} on {target}");
    }
}

#[test]
fn gfxc_calls_llc() {
    TARGETS.iter().for_each(|target| mix(true, target));
}

#[test]
fn llc_calls_gfxc() {
    TARGETS.iter().for_each(|target| mix(false, target));
}
