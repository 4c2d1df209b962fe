//! The wrong thing gets a message that names it, and the next step.

use gfxc_driver::{Request, decode};

use crate::{check_refused, compile, function, messages};

#[test]
fn other_languages_are_named() {
    for (source, words) in [
        ("__global__ void k(float *p) { *p = 1; }", "HIP"),
        ("kernel void k(global int *p) {}", "OpenCL"),
        ("module {\n  llvm.func @k() {\n    llvm.return\n  }\n}", "MLIR"),
        ("%0 = arith.constant 1 : i32\ntt.func @k() {}", "MLIR"),
        ("OpCapability Shader\n%1 = OpExtInstImport \"GLSL.std.450\"", "SPIR-V"),
        (".version 8.0\n.target sm_80", "PTX"),
        ("# Machine code for function f: IsSSA\nbb.0:", "machine IR"),
        ("target triple = \"x86_64-unknown-linux-gnu\"", "`x86_64-unknown-linux-gnu` is not that of an AMD"),
        ("target triple = \"nvptx64-nvidia-cuda\"", "make the IR for amdgcn"),
    ] {
        check_refused(source, words);
    }
    for (bytes, words) in [(&b"BC\xc0\xde\x35"[..], "bitcode"), (b"\x03\x02\x23\x07", "SPIR-V"), (b"\x1f\x8b", "gzip")]
    {
        let error = decode(bytes.into()).unwrap_err();
        assert!(error.message.contains(words) && error.help.is_some(), "{error:?}");
    }
}

#[test]
fn several_dumps_are_one_error() {
    let dump = format!("; *** IR Dump After SROAPass on f ***\n{}", function(""));
    assert!(matches!(&messages(&dump.repeat(3))[..], [only] if only.starts_with("7: the input holds 3 dumps")));
    check_refused(&(dump.repeat(2) + "# Machine code for function f: IsSSA"), "holds 2 dumps");
    check_refused("*** IR Dump After Structurize ***\nentry:\n  %a = add i32 1, 2", "`-print-module-scope`");
}

#[test]
fn a_paste_cut_at_either_end_is_called_cut() {
    check_refused("define void @f() {\n  %a = add i32", "cut short");
    check_refused("  %a = add i32 1, 2\n  %b = add i32 %a, 2\n", "cut short");
    check_refused(&format!("  %a = add i32 1, 2\n  ret void\n}}\n{}", function("")), "cut short");
}

#[test]
fn a_misspelling_gets_the_nearest_name() {
    check_refused("; RUN: llc -mcpu=gfx1l00", "did you mean `gfx1100`?");
    check_refused(&function("%a = stor i32 1, ptr %p"), "did you mean `store`?");
    let source = "define void @f() {\n  %x = call i32 @llvm.amdgcn.workitem.idx()\n  ret void\n}";
    let expected = "\
error: the intrinsic `llvm.amdgcn.workitem.idx` is unknown or not supported
 --> f.ll:2:17
  |
2 |   %x = call i32 @llvm.amdgcn.workitem.idx()
  |                 ^^^^^^^^^^^^^^^^^^^^^^^^^
  |
  = help: did you mean `llvm.amdgcn.workitem.id.x`?
";
    assert!(gfxc_driver::verify(&Request::new(source)).is_empty());
    assert_eq!(compile(source).diagnostics.last().unwrap().render("f.ll", source), expected);
}

#[test]
fn several_errors_come_at_once_and_none_follows_from_another() {
    let lines = |source: &str| -> Vec<u32> {
        compile(source).diagnostics.iter().map(|found| found.location.unwrap().start.line).collect()
    };
    let first = function(
        "%a = ad i32 %i, 1\n%b = add i32 %a, 1\nswitch i32 %b, lable %x [\ni32 1, label %x\n]\nx:\nstore i23 %b, ptr %p",
    );
    assert_eq!(lines(&format!("{first}define void @g() {{\nret oops\n}}")), [2, 4, 8, 12]);
    assert_eq!(lines(&function("%a = fadd i32 %i, %i\n%b = zext i32 %i to i8")), [2, 3]);
}

#[test]
fn invalid_ir_gives_no_code() {
    check_refused(&function("%a = add i32 %b, 1\n%b = add i32 %i, 1"), "does not dominate");
    check_refused(&function("br label %x\nx: %a = phi i32 [ 1, %x ]"), "this phi has no value");
    check_refused(&function("%a = call i64 @llvm.amdgcn.workitem.id.x()"), "wrong signature");
    check_refused(&function("call void @g(i32 byval(i64) %i)"), "`byval` needs a pointer");
    check_refused(
        &format!("@lds = external addrspace(3) global i8\n{}", function("call void @lds()")),
        "64-bit pointer",
    );
    check_refused("define amdgpu_kernel void @k(i8 byref(i64) %x) { ret void }", "`byref` needs a pointer");
}

#[test]
fn inline_assembly_cannot_use_a_register_that_the_processor_lacks() {
    check_refused(&function(r#"call void asm "", "{s102}"(i32 0)"#), "`{s102}` is not supported");
    let clobber = compile(&function(r#"call void asm sideeffect "", "~{s102}"()"#));
    assert!(!clobber.assembly.unwrap().contains("s102"));
}

#[test]
fn a_misspelt_function_is_never_dropped() {
    for neighbour in
        ["declare void @llvm.trap()", "!0 = !{}", "%t = type { i8 }", "$c = comdat any", "@g = external global i8"]
    {
        for text in ["defin void @f() {\n  ret void\n}", "defin void @f() { ret void }", "  ret void\n}"] {
            check_refused(&format!("{neighbour}\n{text}\n"), "error");
            check_refused(&format!("{text}\n{neighbour}\n"), "error");
        }
    }
}

#[test]
fn a_name_may_be_pasted_twice_but_not_with_two_meanings() {
    assert_eq!(messages(&"%t = type { i8 }\n!0 = !{i32 1}\n".repeat(2)), [""; 0]);
    check_refused("%t = type { i8 }\n%t = type { i64 }", "`%t` is defined twice");
    check_refused("!0 = !{i32 1}\n!0 = !{i32 2}", "`!0` is defined twice");
}

#[test]
fn a_stack_copy_cannot_escape_as_a_flat_pointer() {
    check_refused("define ptr @f(ptr byval(i32) %p) { ret ptr %p }", "`ptr addrspace(5)`");
}

#[test]
fn an_export_takes_one_register_for_each_channel() {
    for ty in ["[0 x i32]", "double", "<2 x float>"] {
        let sources = format!("{ty} zeroinitializer, ").repeat(4);
        let call = format!("call void @llvm.amdgcn.exp(i32 12, i32 15, {sources}i1 true, i1 false)");
        check_refused(&format!("define amdgpu_vs void @f() {{\n{call}\nret void\n}}"), "must fit one register");
    }
}

#[test]
fn a_dpp_control_is_checked_even_where_its_move_could_be_folded() {
    let body = "%moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %i, i32 4097, i32 15, i32 15, i1 true)
        %mixed = xor i32 %moved, %i
        store i32 %mixed, ptr %p";
    check_refused(&function(body), "lacks the DPP control 0x1001");
}

#[test]
fn machine_ir_is_named_in_each_of_its_forms() {
    let module = function("");
    for source in [
        format!("--- |\n{module}...\n---\nname: f\nbody: |\n  bb.0:\n    SI_RETURN\n...\n"),
        "---\nname: f\nbody: |\n  bb.0.entry:\n    S_ENDPGM 0\n".into(),
        format!("{module}# *** IR Dump After isel ***:\n# Machine code for function f: IsSSA\n"),
        "  %1:vgpr_32 = COPY $vgpr0\n".into(),
        "> bb.0 (%ir-block.0):\n>   S_ENDPGM 0\n".into(),
    ] {
        assert!(matches!(&messages(&source)[..], [only] if only.contains("machine IR")), "{source}");
    }
    check_refused(&function("br label %bb.1\nbb.1:\n%a = ad i32 1, 2"), "did you mean `add`?");
}

#[test]
fn a_line_that_nearly_is_ir_is_an_error_wherever_it_stands() {
    let neighbours = ["declare void @llvm.trap()", "!0 = !{}", "%t = type { i8 }", "$c = comdat any", "^0 = flags: 8"];
    for line in [
        "target tripel = \"amdgcn-amd-amdpal\"",
        "targt triple = \"amdgcn-amd-amdpal\"",
        "triple = \"amdgcn-amd-amdpal\"",
        "RUN: llc -mcpu=gfx1100",
        "// RUN: llc -mcpu=gfx1100",
        "atributes #0 = { noinline }",
        "attributes #",
        "declar void @g()",
        "declare",
        "declare void @g() #",
        "declare void @llvm.debugtrap",
        "declare i32 @llvm.ctpop.i32(i32",
        "declare void @llvm.debugtrap() #",
        "@g global i32 0",
        "%u = type",
        "!1 = !{i32 1",
        "!1 = distinct",
        "!1 = !DIFile",
        "$d =",
    ] {
        for neighbour in neighbours.map(|item| item.to_string() + "\n").into_iter().chain([function("")]) {
            for source in [format!("Title\n{line}\n{neighbour}"), format!("{neighbour}{line}\n")] {
                assert_eq!(compile(&source).assembly, None, "{source}");
            }
        }
    }
    check_refused(&format!("RUN: llc\n{}", function("")), "starts with `;`");
    check_refused("!0 = !{}\natributes #0 = { noinline }", "did you mean `attributes`?");
    check_refused(&format!("/* old\n{}", function("")), "this comment is never closed");
    check_refused(&format!("!0 = !{{}} /* old\n{}", function("")), "this comment is never closed");
}

#[test]
fn an_item_may_take_several_lines() {
    let source = "declare i32\n@llvm.ctpop.i32(i32)\n  nounwind\n%t = type\n{ i8 }\n!0 = distinct\n!{\ni32 1\n}\n";
    assert_eq!(messages(source), [""; 0]);
}

#[test]
fn what_is_missing_is_reported_on_its_own_line() {
    let lines = [
        "%a = add i32 %i,",
        "%a = add i32",
        "%a = load",
        "%a = load i32, ptr %p, align",
        "store i32 1, ptr",
        "br label",
        "call void @g(i32 %i",
    ];
    for line in lines {
        for next in ["%b = add i64 1, 2\nstore i64 %b, ptr %p", "store i32 1, ptr %p", "next:"] {
            let said = messages(&function(&format!("{line}\n; a comment\n{next}")));
            assert!(
                matches!(&said[..], [only] if only.starts_with("2: expected") && only.contains("line ends")),
                "{line}: {said:?}"
            );
        }
    }
    for line in
        ["@g = global i32", "@g = global ptr", "target triple =", "define void @g()", "declare void @g(i32)\n@k ="]
    {
        for next in ["@h = global i32 0", "declare void @h()"] {
            let said = messages(&format!("{line}\n{next}"));
            assert!(said[0].starts_with(&format!("{}: expected", line.lines().count())), "{line}: {said:?}");
        }
    }
    assert!(messages("define i32 @f() {\n  ret i32\n}")[0].starts_with("2: expected a value of type `i32`"));
}
