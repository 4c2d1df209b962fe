//! Text in; printed text or an error out.

use gfxc_ir::{Diagnostic, print_module, read, verify};

fn reprint(text: &str) -> Result<String, Diagnostic> {
    let mut found = Vec::new();
    let module = read(text, &mut found);
    found.extend(module.iter().flat_map(verify));
    match found.into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(error),
        None => Ok(print_module(&module.unwrap())),
    }
}

/// Each of `lines` is in the printed module, which reads back as itself.
#[track_caller]
fn check(text: &str, lines: &[&str]) {
    let printed = reprint(text).unwrap();
    for line in lines {
        assert!(printed.contains(line), "`{line}` is not in:\n{printed}");
    }
    assert_eq!(reprint(&printed).unwrap(), printed);
}

#[track_caller]
fn check_error(text: &str, place: &str, message: &str) {
    let error = reprint(text).unwrap_err();
    assert!(error.message.contains(message), "{error:?}");
    assert_eq!(&text[error.span.start as usize..error.span.end as usize], place);
}

const TYPED_POINTERS: &str = r#"
%node = type { i8, %node addrspace(1)*, [4 x i16], void (%node)* }
@first = addrspace(1) global %node { i8 1, %node addrspace(1)* @first, [4 x i16] zeroinitializer, void (%node)* null }
define i16 @f(%node addrspace(1)* %list, i32 %i) #0 {
  %p = getelementptr inbounds %node, %node addrspace(1)* %list, i64 1, i32 2, i32 %i
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p3i32(i32 addrspace(3)* null, i32 7, i32 2, i32 0, i1 false)
  %v = load i16, i16 addrspace(1)* %p, !range !0
  switch i16 %v, label %done [ i16 1, label %done ]
done:
  %r = phi i16 [ %v, %0 ], [ %v, %0 ]
  ret i16 %r
}
attributes #0 = { nounwind "target-cpu"="gfx900" }
!0 = !{i16 0, i16 9}
"#;

#[test]
fn old_dialects_are_upgraded() {
    check(
        TYPED_POINTERS,
        &[
            "<{ [1 x i8] c\"\\01\", [7 x i8] zeroinitializer, i64 ptrtoint (ptr addrspace(1) @first to i64), [16 x i8]",
            "sext i32 %i to i64",
            "i64 48\n",
            "atomicrmw uinc_wrap ptr addrspace(3) null, i32 7 syncscope(\"agent\") monotonic, align 4",
            "align 2, !range !{i16 0, i16 9}",
            "nounwind \"target-cpu\"=\"gfx900\"",
        ],
    );
}

#[test]
fn named_barriers_are_counted_and_stand_only_in_lds() {
    const BARRIER: &str = "target(\"amdgcn.named.barrier\", 0)";
    let text = format!("@b = addrspace(3) global {{ [3 x {BARRIER}] }} poison");
    check(&text, &[&format!("{{ [3 x {BARRIER}] }} poison, align 4")]);
    let module = read(&text, &mut Vec::new()).unwrap();
    let variable = module.variables.values().next().unwrap();
    assert_eq!((variable.named_barriers(&module.types), module.types.alloc_size(variable.ty)), (3, 48));
    let mixed = format!("{{ {BARRIER}, i32 }}");
    check_error(&format!("@b = addrspace(3) global {mixed} poison"), &mixed, "cannot stand here");
    check_error(&format!("@b = addrspace(1) global {BARRIER} poison"), BARRIER, "cannot stand here");
    check_error(&format!("declare void @f({BARRIER})"), BARRIER, "cannot stand here");
    check_error(&format!("define void @f() {{ alloca {BARRIER}\n ret void }}"), BARRIER, "cannot stand here");
}

#[test]
fn newer_signatures_become_those_of_llvm_22() {
    let text = "define void @f(ptr %p, i45 %n, <16 x half> %a, <8 x float> %c) {
      call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p0.i45(ptr %p, i16 0, i45 %n, i32 0)
      call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(<16 x half> %a, <16 x half> %a, i16 1, <8 x float> %c, i1 true, i1 true)
      ret void
    }";
    check(text, &["zext i45 %n to i64", "(i1 false, <16 x half> %a, i1 false, <16 x half> %a, i16 1,"]);
}

#[test]
fn a_whole_wave_call_is_printed_as_it_was_written() {
    let call = "tail call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @g, i32 inreg %x)";
    let callee = "declare amdgpu_gfx_whole_wave i32 @g(i1, i32 inreg)";
    check(&format!("{callee}\ndefine i32 @f(i32 %x) {{\n%r = {call}\nret i32 %r\n}}"), &[call]);
    check_error("define amdgpu_gfx_whole_wave void @f(i32 %x) { ret void }", "@f", "takes a plain `i1` first");
}

#[test]
fn literals_keep_their_bits() {
    for (literal, printed) in [
        ("float f0x3F800000", "float 1.0"),
        ("float 0x7FF4000000000000", "float 0x7FF4000000000000"),
        ("half -inf", "half 0xHFC00"),
        ("half 6.550400e+04", "half 65504.0"),
        ("bfloat +nan(0x3F)", "bfloat 0xR7FFF"),
        ("double 0x1.8p+1", "double 3.0"),
        ("i128 -2", "i128 u0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFE"),
        ("i65 18446744073709551616", "i65 u0x00000000000000010000000000000000"),
        ("<2 x i8> splat (i8 255)", "<2 x i8> <i8 -1, i8 -1>"),
    ] {
        check(&format!("define void @f() {{\n  store {literal}, ptr null\n  ret void\n}}"), &[printed]);
    }
}

#[test]
fn a_huge_zero_initialiser_takes_no_room() {
    check("@big = addrspace(1) global [1099511627776 x i8] zeroinitializer", &["[1099511627776 x i8] zeroinitializer"]);
}

#[test]
fn errors_point_at_their_cause() {
    let body = |text: &str| format!("define void @f(i32 %a, i1 %c) {{\n{text}\nret void\n}}");
    check_error(&body("%b = add i64 %a, 1"), "%a", "has type `i32`, but `i64` is expected");
    check_error(&body("%b = fadd i32 %a, %a"), "%b = fadd i32 %a, %a", "floating-point");
    check_error(&body("%b = ad i32 %a, 1"), "ad", "expected an instruction");
    check_error(&body("%b = zext i32 %a to i8388607"), "i8388607", "4096 bits");
    check_error(&body("%b = add i32 %b, 1"), "%b = add i32 %b, 1", "does not dominate");
    check_error(&body("call void @llvm.amdgcn.s.sleep(i32 %a)"), "@llvm.amdgcn.s.sleep", "must be a constant");
    check_error(&body("call float @llvm.fma.f32(float 1.0)"), "@llvm.fma.f32", "takes 3 arguments");
    let phi = "br i1 %c, label %x, label %y\nx: br label %y\ny: %p = phi i32 [ 1, %x ]";
    check_error(&body(phi), "%p = phi i32 [ 1, %x ]", "no value for the entry block");
    check_error("%t = type { %t }\n@g = external global %t", "%t", "contains itself");
}

#[test]
fn deep_nesting_is_refused_on_a_small_stack() {
    let texts = [
        format!("@g = external global {}", "[1 x ".repeat(9999)),
        format!("@g = global i64 {}", "add (i64 ".repeat(9999)),
        format!("!n = {}", "!{".repeat(9999)),
    ];
    let run = move || texts.iter().for_each(|text| assert!(reprint(text).unwrap_err().message.contains("nested")));
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn damaged_text_gives_a_module_or_a_located_error() {
    for at in 0..TYPED_POINTERS.len() {
        for text in [TYPED_POINTERS[..at].to_owned(), [&TYPED_POINTERS[..at], &TYPED_POINTERS[at + 1..]].concat()] {
            if let Err(error) = reprint(&text) {
                assert!(text.get(error.span.start as usize..error.span.end as usize).is_some(), "{error:?}");
            }
        }
    }
}

#[test]
fn a_carriage_return_ends_a_comment() {
    check("; first\rdefine i32 @f() { ; second\r  ret i32 7\r}\r", &["ret i32 7"]);
}

#[test]
fn a_vector_that_is_spelt_again_is_still_checked_against_its_type() {
    let function = |second: &str| {
        format!(
            "define void @f(ptr %p) {{
               store <2 x i32> <i32 1, i32 2>, ptr %p
               store {second}, ptr %p
               ret void
             }}"
        )
    };
    let printed = reprint(&function("<2 x i32> <i32 1, i32 2>")).unwrap();
    assert_eq!(printed.matches("<2 x i32> <i32 1, i32 2>").count(), 2, "{printed}");
    check(&function("<2 x i32> <i32 1, i32 3>"), &["<i32 1, i32 2>", "<i32 1, i32 3>"]);
    check_error(&function("<3 x i32> <i32 1, i32 2>"), "<i32 1, i32 2>", "needs 3 members");
}
