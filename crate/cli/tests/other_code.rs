//! Machine code that gfxc did not make: the forms that it comes in, and what is told of it.

mod support;

use serde_json::{Value, json};
use support::{command, feed, file, flags, gfxc, gfxc_json, llvm, llvm_command};

const CALLS: &str = r#"
define amdgpu_kernel void @_Z5outerPii(ptr addrspace(1) %out, i32 %n) {
entry:
  %array = alloca [8 x i32], addrspace(5)
  br label %rows
rows:
  %row = phi i32 [ 0, %entry ], [ %next.row, %end ]
  br label %columns
columns:
  %column = phi i32 [ 0, %rows ], [ %next, %columns ]
  %value = load volatile i32, ptr addrspace(1) %out
  %cell = getelementptr i32, ptr addrspace(5) %array, i32 %column
  store volatile i32 %value, ptr addrspace(5) %cell
  %next = add i32 %column, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %columns, label %end
end:
  call void @inner(i32 %row)
  %next.row = add i32 %row, 1
  %more.rows = icmp ult i32 %next.row, %n
  br i1 %more.rows, label %rows, label %done
done:
  ret void
}
define hidden void @inner(i32 %x) noinline {
  %kept = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %kept
  call void asm "", "~{v40}"()
  ret void
}"#;

fn example(name: &str) -> String {
    format!("{}/../../docs/examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

/// The path of llc's output, whose kind is that of the name's extension.
fn by_llc(name: &str, source: &str, target: &str) -> String {
    let (input, flags) = (file(&format!("{name}.ll"), source), flags(target));
    let kind = if name.ends_with(".o") { "-filetype=obj" } else { "-filetype=asm" };
    file(name, llvm("llc", &[&input, &flags[0], &flags[1], kind, "-o", "-"]))
}

/// With no target but the file's own.
fn said(arguments: &[&str]) -> (i32, String, String) {
    feed(command().args(arguments).env("TMPDIR", env!("CARGO_TARGET_TMPDIR")), "")
}

#[track_caller]
fn json_of(arguments: &[&str]) -> Value {
    let (code, output, errors) = said(arguments);
    assert_eq!(code, 0, "{errors}");
    serde_json::from_str(&output).unwrap()
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| item.pointer(key).unwrap()).collect()
}

#[test]
fn frames_and_the_stack_are_rebuilt_from_a_listing_and_from_a_linked_object() {
    for target in ["gfx900", "gfx1100", "gfx1201", "gfx1250"] {
        let listing = by_llc(&format!("frames-{target}.s"), CALLS, target);
        let linked = file(&format!("frames-{target}.hsaco"), "");
        llvm("ld.lld", &["-shared", &by_llc(&format!("frames-{target}.o"), CALLS, target), "-o", &linked]);
        for path in [&listing, &linked] {
            let report = json_of(&[path, "--report"]);
            let [callee, kernel] = &report["functions"].as_array().unwrap()[..] else { panic!("{report}") };
            let declared = &report["stacks"][0]["bytesPerLane"];
            assert_eq!(each(&report["stacks"][0]["path"], "/function"), [1, 0], "{path}");
            assert!(report["metadata"]["text"].as_str().unwrap().contains(&format!("fixed_size: {declared}\n")));
            let array = &kernel["frame"]["slots"][0];
            assert!(array["kind"] == "variable" && array["size"].as_u64() >= Some(32), "{path}: {array}");
            let saved = callee["frame"]["slots"].as_array().unwrap().iter().find(|slot| slot["name"] == "v40").unwrap();
            assert_eq!((&saved["kind"], saved["lines"].as_array().unwrap().len()), (&json!("savedRegister"), 2));
            assert_eq!(saved["isInferred"] == true, path == &linked, "only a listing has llc's comments");
        }
    }
}

#[test]
fn loops_nest_alike_in_a_listing_an_object_and_objdumps_output() {
    let (listing, object) = (by_llc("nest.s", CALLS, "gfx1100"), by_llc("nest.o", CALLS, "gfx1100"));
    let dump = |name: &str, flag: &str| file(name, llvm("llvm-objdump", &["-d", flag, &object]));
    let loops = |path: &str| {
        let loops = &gfxc_json(&["stats", "--json", path], "gfx1100").unwrap()[0]["functions"][1]["loops"];
        ["/depth", "/instructions", "/turn/cycles", "/turn/bound/activity"].map(|key| json!(each(loops, key)))
    };
    let expected = loops(&listing);
    assert_eq!((&expected[0], &expected[3][1]), (&json!([1, 2]), &json!("wait")));
    for path in [object.clone(), dump("nest.txt", "-r"), dump("nest-labels.txt", "--symbolize-operands")] {
        assert_eq!(loops(&path), expected, "{path}");
    }
}

#[test]
fn a_turn_is_bound_by_its_busiest_unit_or_its_wait() {
    let turn = |name: &str, body: &str| {
        let path = file(name, format!("again:\n{body}s_cbranch_scc1 again\ns_endpgm\n"));
        gfxc_json(&["stats", "--json", &path], "gfx942").unwrap()[0]["functions"][0]["loops"][0]["turn"].clone()
    };
    let products = turn("products.s", &"v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]\n".repeat(4));
    assert_eq!(products["bound"], json!({ "activity": "matrix", "cycles": 128, "line": 3 }));
    let [load, wait, sum] = ["global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\n", "v_add_f32 v2, v2, v3\n"];
    let exposed = turn("exposed.s", &[load, wait, &sum.repeat(40)].concat());
    assert_eq!((&exposed["bound"]["activity"], &exposed["bound"]["line"]), (&json!("wait"), &json!(3)));
    assert_eq!(exposed["stalls"][0]["cause"], 2);
    let hidden = turn("hidden.s", &[load, &sum.repeat(40), wait].concat());
    assert_eq!(exposed["cycles"].as_u64().unwrap() - hidden["cycles"].as_u64().unwrap(), 40 * 4);
}

#[test]
fn gfx1250_code_is_read_with_its_high_vgprs_its_waits_and_its_long_branches() {
    let source = "main:
.Lagain:
  global_load_async_to_lds_b128 v1, v[2:3], off
  tensor_load_to_lds s[0:3], s[4:11]
  global_load_b32 v4, v5, s[0:1] scale_offset
  s_wait_xcnt 0x0
  s_wait_tensorcnt 0x0
  s_wait_asynccnt 0x0
  s_set_vgpr_msb 0xc0
  v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0
  s_set_vgpr_msb 0xc000
  s_cbranch_scc1 .Ldone
  s_add_pc_i64 .Lagain-.Ldone
.Ldone:
  s_endpgm
";
    let path = file("high.s", source);
    let report = json_of(&[&path, "--report", "--explain=main"]);
    assert_eq!(report["target"]["processor"], "gfx1250", "no other takes it");
    assert_eq!(report["functions"][0]["resources"]["vgprs"], 776);
    assert_eq!(report["explanation"]["occupancy"]["waves"], 1);
    assert_eq!(each(&report["explanation"]["notes"], "/causes")[3..6], [&json!([5]), &json!([4]), &json!([3])]);
    let loops = &json_of(&["stats", "--json", &path])[0]["functions"][0]["loops"];
    assert_eq!(each(loops, "/turn/bound/activity"), ["wait"]);
}

#[test]
fn our_own_high_vgprs_are_explained() {
    let source = r#"
define amdgpu_kernel void @wide(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="32,32" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <400 x i32>, ptr addrspace(1) %p, i32 %lane
  %all = load volatile <400 x i32>, ptr addrspace(1) %own
  store volatile <400 x i32> %all, ptr addrspace(1) %own
  ret void
}"#;
    let report = json_of(&[&file("wide.ll", source), "-mcpu=gfx1250", "--report", "--explain=wide"]);
    let at_peak = each(&report["explanation"]["pressure"][0]["liveAtPeak"], "/count");
    assert!(at_peak.iter().filter_map(|count| count.as_u64()).sum::<u64>() >= 400, "{at_peak:?}");
}

#[test]
fn a_loop_has_budgets() {
    let matmul = example("matmul.s");
    let cycles = json_of(&["stats", "--json", &matmul])[0]["functions"][0]["loops"][0]["turn"]["cycles"].as_u64();
    let with = |budget: u64| said(&["stats", &matmul, "--max-loop-spills=0", &format!("--max-loop-cycles={budget}")]);
    assert_eq!((with(cycles.unwrap()).0, with(cycles.unwrap() - 1).0), (0, 1));
}

#[test]
fn macros_give_the_bytes_that_llvm_mc_gives() {
    let source = r"
.macro add_pair to, from=2
  .irp part, 0, 1
    v_add_f32 v[\to + \part], v[\from + \part], v[\to + \part]
  .endr
.Lafter\@:
  s_cbranch_scc1 .Lafter\@
.endm
.set base, 4
.rept 3
  .if base == 4
    add_pair base
  .elseif base > 6
    add_pair from=20, to=base
  .else
    .irpc digit, 12
      s_nop \digit
    .endr
  .endif
  .set base, base + 2
.endr
.ifndef missing
  s_endpgm
.endif
";
    let path = file("macros.s", source);
    let theirs = llvm("llvm-mc", &[&path, "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "-"]);
    let ours = gfxc(&[&path, "-filetype=obj", "-o", "-"], "gfx942").unwrap();
    let shown = |name: &str, object| said(&[&file(name, object)]).1;
    let expected = shown("macros-llvm.o", theirs);
    assert!(expected.contains("v_add_f32_e32 v9, v21, v9"), "{expected}");
    assert_eq!(shown("macros-gfxc.o", ours), expected);
    for (endless, words) in [(".macro m\nm\n.endm\nm\n", "256"), (".rept 1 << 30\ns_nop 0\n.endr\n", "32 MiB")] {
        let error = gfxc(&[&file("endless.s", endless), "-filetype=obj", "-o", "-"], "gfx942").unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

fn bundle(images: &[Vec<u8>]) -> Vec<u8> {
    const ID: &[u8] = b"hipv4-amdgcn-amd-amdhsa--";
    let number = |number: usize| (number as u64).to_le_bytes();
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &number(images.len())].concat();
    let mut offset = bytes.len() + images.len() * (24 + ID.len());
    for image in images {
        bytes.extend([&number(offset), &number(image.len()), &number(ID.len()), ID].concat());
        offset += image.len();
    }
    [bytes, images.concat()].concat()
}

/// In version 2, as a zstd frame of one raw block.
fn compressed(bundle: &[u8]) -> Vec<u8> {
    let size = bundle.len() as u32;
    let frame =
        [&b"\x28\xb5\x2f\xfd\xa0"[..], &size.to_le_bytes(), &(size << 3 | 1).to_le_bytes()[..3], bundle].concat();
    [&b"CCOB\x02\0\x01\0"[..], &(24 + frame.len() as u32).to_le_bytes(), &size.to_le_bytes(), &[0; 8], &frame].concat()
}

fn two_targets(name: &str) -> Vec<u8> {
    bundle(&["gfx90a", "gfx1100"].map(|cpu| std::fs::read(by_llc(&format!("{name}-{cpu}.o"), CALLS, cpu)).unwrap()))
}

#[test]
fn a_bundle_and_a_host_library_give_each_target() {
    let plain = two_targets("bundled");
    let both = file("bundles.bin", [&plain[..], &[0; 100], &compressed(&plain)].concat());
    let host = file("host.s", format!(".section .hip_fatbin,\"a\"\n.incbin \"{both}\"\n"));
    let host = file("libhost.so.1", llvm("llvm-mc", &[&host, "-triple=x86_64", "-filetype=obj", "-o", "-"]));
    for (path, copies) in [(file("plain.hipfb", &plain), 1), (file("packed.hipfb", compressed(&plain)), 1), (host, 2)] {
        assert_eq!(each(&json_of(&["stats", "--json", &path]), "/processor"), ["gfx90a", "gfx1100"].repeat(copies));
        let one = json_of(&["stats", "--json", "-mcpu=gfx1100", "--only=outer(", "--demangle", &path]);
        assert_eq!(each(&one[0]["functions"], "/name"), ["outer(int*, int)"]);
        assert!(said(&["stats", "-mcpu=gfx942", &path]).2.contains("it has code for gfx1100, gfx90a"));
    }
}

#[test]
fn a_damaged_or_foreign_file_is_named_as_such() {
    let plain = two_targets("damaged");
    let packed = compressed(&plain);
    let host = llvm("llvm-mc", &[&file("empty.s", ""), "-triple=x86_64", "-filetype=obj", "-o", "-"]);
    let swollen = [&packed[..12], &[0xff; 4], &packed[16..]].concat();
    for (bytes, words) in [
        (&plain[..plain.len() - 1], "cut short or damaged"),
        (&packed[..packed.len() / 2], "cut short or damaged"),
        (&swollen, "limit of 1024 MiB"),
        (&host, "no `.hip_fatbin` section"),
        (&bundle(&[b"BC\xc0\xde".into()]), "holds bitcode"),
    ] {
        let (code, _, errors) = said(&["stats", &file("damaged.bin", bytes)]);
        assert!(code == 1 && errors.contains(words), "{errors}");
    }
}

#[test]
fn a_line_table_gives_each_instruction_its_source_line() {
    let source = r#"
.file 1 "kernels" "sum.hip"
.type sum,@function
sum:
.loc 1 7 3
s_nop 0
.loc 1 12 5
s_endpgm
.size sum, .-sum
"#;
    let path = file("lines.s", source);
    let object = llvm("llvm-mc", &[&path, "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "-"]);
    let report = json_of(&[&file("lines.o", object), "--explain=sum"]);
    let places = json!(each(&report["explanation"]["notes"], "/source"));
    let place = |line, column| json!({ "file": "sum.hip", "line": line, "column": column });
    assert_eq!(places, json!([place(7, 3), place(12, 5)]));
}

#[test]
fn a_transpose_has_a_bank_conflict_until_it_is_padded() {
    let unpadded = std::fs::read_to_string(example("transpose.ll")).unwrap();
    let padded = unpadded.replace("{ [32 x float] }", "{ [33 x float] }");
    for target in ["gfx900", "gfx942", "gfx1100"] {
        let table = |name: &str, source: &str| {
            let listing = by_llc(&format!("{name}-{target}.s"), source, target);
            text(gfxc(&["run", &listing, "--memory", "--launch", &example("transpose.json")], target).unwrap())
        };
        let counts = |table: String| ["32-way bank conflict", "no bank conflict"].map(|own| table.matches(own).count());
        assert_eq!([table("unpadded", &unpadded), table("padded", &padded)].map(counts), [[1, 1], [0, 2]], "{target}");
    }
}

#[test]
fn a_miscompile_of_llc_is_blamed_on_its_lines_and_fits_in_a_link() {
    let (llc, input) = (llvm_command("llc"), example("first-set-bit.ll"));
    let llc = llc.get_program().to_str().unwrap();
    let (code, output, errors) = said(&["check", &input, "-mcpu=gfx1100", "--llc", llc, "-enable-misched=0"]);
    let all = output + &errors;
    assert_eq!(code, 1);
    for words in ["LLVM version 22", "-O2 -enable-misched=0 input.ll", "the IR gives 0x", "v_clz_i32_u32", "--launch"] {
        assert!(all.contains(words), "{words}: {all}");
    }
    assert!(!all.contains("v_bcnt"), "{all}");
    assert_eq!(said(&["check", &input, "-mcpu=gfx1100"]).0, 0);
    assert!(said(&["check", &input, "--llc", llc, "-no-such-flag"]).2.contains("did not compile the input"));
    assert!(said(&["check", &input, "--llc", "./no-such-llc"]).2.contains("cannot run `./no-such-llc`"));

    let view = gfxc_driver::link::decode(&said(&["link", &input, "-mcpu=gfx1100", "--llc", llc]).1).unwrap().view;
    assert!(view.tab == "check" && view.listing.contains("v_clz") && view.parts["check"].contains("LLVM version 22"));
}

#[test]
fn the_host_answers_a_call_at_once() {
    let source = "define amdgpu_kernel void @ask(ptr addrspace(1) %out) {
      %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      %place = getelementptr i8, ptr addrspace(4) %hidden, i64 80
      %buffer = load ptr addrspace(1), ptr addrspace(4) %place
      %header = load ptr addrspace(1), ptr addrspace(1) %buffer
      %control = getelementptr i8, ptr addrspace(1) %header, i64 20
      store volatile i32 1, ptr addrspace(1) %control
      br label %wait
    wait:
      %busy = load atomic i32, ptr addrspace(1) %control acquire, align 4
      %is.done = icmp eq i32 %busy, 0
      br i1 %is.done, label %done, label %wait
    done:
      store i32 7, ptr addrspace(1) %out
      ret void
    }";
    let listing = by_llc("ask.s", source, "gfx942");
    let verdicts = gfxc_json(&["check", &format!("{listing}.ll"), "--asm", &listing, "--json"], "gfx942").unwrap();
    assert_eq!(verdicts["functions"]["ask"], "agree");
}

#[test]
fn two_objects_can_be_compared() {
    let other = CALLS.replace("add i32 %column, 1", "add i32 %column, 3");
    let (old, new) = (by_llc("old.o", CALLS, "gfx942"), by_llc("new.o", &other, "gfx942"));
    let (code, output, errors) = said(&["compare", &new, "--baseline", &old]);
    let changed: Vec<&str> = output.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    assert!(code == 0 && changed.len() < 8 && changed.iter().any(|line| line.ends_with(", 3")), "{output}{errors}");
}

#[test]
fn our_own_listing_marks_the_headers_that_the_analysis_finds() {
    let path = file("marked.ll", CALLS);
    let listing = text(gfxc(&[&path, "-o", "-"], "gfx942").unwrap());
    let stats = gfxc_json(&["stats", "--json", "--only=outer", &path], "gfx942").unwrap();
    let loops = stats[0]["functions"][0]["loops"].as_array().unwrap();
    let mark = |own: &Value| format!("{}: ; loop header, depth {}", own["label"].as_str().unwrap(), own["depth"]);
    let marked: Vec<&str> = listing.lines().filter(|line| line.contains("loop header")).collect();
    assert_eq!((marked.len(), loops.iter().map(mark).collect::<Vec<_>>().concat()), (2, marked.concat()));
}

#[test]
fn standard_input_may_hold_machine_code() {
    let source = file("piped.ll", CALLS);
    for kind in ["asm", "obj"] {
        let code = file(&format!("piped.{kind}"), gfxc(&[&source, "-filetype", kind, "-o", "-"], "gfx1100").unwrap());
        for verb in ["stats", "lint"] {
            let run = |input: &str| {
                let piped = std::fs::File::open(&code).unwrap();
                command().args([verb, "--json", input]).stdin(piped).output().unwrap()
            };
            let (piped, named) = (run("-"), run(&code));
            assert!(piped.status.success(), "{verb} of {kind}: {}", String::from_utf8_lossy(&piped.stderr));
            assert_eq!(piped.stdout, named.stdout, "{verb} of {kind}");
        }
    }
}

#[test]
fn the_compiler_calls_each_hazard_as_lint_does() {
    let is_a_rule = |name: &&str| gfxc_sim::RULES.iter().any(|rule| rule.name == *name);
    let strangers: Vec<&str> = gfxc_codegen::HAZARD_NAMES.iter().copied().filter(|name| !is_a_rule(name)).collect();
    assert!(strangers.is_empty(), "{strangers:?}");
}
