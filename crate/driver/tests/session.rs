//! A session gives the report of a fresh compilation after every edit, and compiles only what it must.

use gfxc_driver::Request;
use gfxc_driver::internal::Session;

const MODULE: &str = r#"
@tile = internal addrspace(3) global [4 x i32] poison
@other = internal addrspace(3) global [64 x i32] poison

define internal i32 @leaf(i32 %x) noinline {
  %y = add i32 %x, 1
  ret i32 %y
}

define internal i32 @inlined(i32 %x) alwaysinline {
  %y = xor i32 %x, 77
  ret i32 %y
}

define amdgpu_kernel void @caller(ptr addrspace(1) %p) #0 {
  %a = load i32, ptr addrspace(1) %p
  %b = call i32 @leaf(i32 %a)
  %c = mul i32 %b, %a
  store i32 %c, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @plain(ptr addrspace(1) %p, i32 %i) #0 !dbg !1 {
  %slot = alloca [100 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %slot, i32 %i
  store volatile i32 3, ptr addrspace(5) %cell, !dbg !2
  store i32 4, ptr addrspace(3) @tile, !dbg !3
  ret void
}

define amdgpu_kernel void @inliner(ptr addrspace(1) %p, i32 %i) {
  %v = call i32 @inlined(i32 %i)
  store i32 %v, ptr addrspace(1) %p
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()
attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
!0 = !DIFile(filename: "a.cl", directory: "/")
!1 = distinct !DISubprogram(name: "plain", file: !0, line: 3)
!2 = !DILocation(line: 4, column: 9, scope: !1)
!3 = !DILocation(line: 7, column: 1, scope: !4)
!4 = distinct !DISubprogram(name: "g", file: !DIFile(filename: "b.h", directory: "/"), line: 1)
"#;

fn request(source: &str, cpu: &str) -> Request {
    let mut request = Request::new(source);
    (request.triple, request.cpu) = ("amdgcn-amd-amdhsa".into(), cpu.into());
    request
}

#[track_caller]
fn reused_by(session: &mut Session, request: &Request) -> usize {
    let json = |report| serde_json::to_string_pretty(&report).unwrap();
    assert_eq!(json(session.report(request)), json(gfxc_driver::compile(request)), "{}", request.source);
    session.reused()
}

#[test]
fn only_what_an_edit_can_change_is_compiled() {
    let wider = "%w = udiv i32 99, %x\n  %y = add i32 %w, 1";
    let edits = [
        ("i32 %x, 1", "i32 %x, 1", 4),
        ("i32 %x, 1", "i32 %x, 2", 3),
        ("%c = mul", "\n\n; moved down\n%c = sub", 3),
        ("store volatile i32 3", "store volatile i32 333", 3),
        ("xor i32 %x, 77", "xor i32 %x, 7", 3),
        // The caller must now keep its value elsewhere.
        ("%y = add i32 %x, 1", wider, 2),
        ("%y = add i32 %x, 1", "%y = call i32 @llvm.amdgcn.workitem.id.y()", 0),
        ("addrspace(3) @tile,", "addrspace(3) @other,", 0),
        (", !dbg !3", "", 0),
        ("1,64", "1,1024", 0),
        ("%c = mul i32 %b, %a", "%c = call i32 @undeclared(i32 %b)", 0),
        ("%c = mul i32 %b, %a", "ret void }\ndefine void @split(ptr addrspace(1) %p, i32 %c) {", 0),
    ];
    for (old, new, reused) in edits {
        let mut session = Session::default();
        assert!(MODULE.contains(old));
        assert_eq!(reused_by(&mut session, &request(MODULE, "gfx900")), 0);
        assert_eq!(reused_by(&mut session, &request(&MODULE.replacen(old, new, 1), "gfx900")), reused, "{new}");
        reused_by(&mut session, &request(MODULE, "gfx900"));
        assert_eq!(reused_by(&mut session, &request(MODULE, "gfx1100")), 0);
    }
}

#[test]
fn a_half_typed_line_costs_nothing_later() {
    let (line, mut session) = ("%d = shl i32 %a, 3\n  store i32 %d, ptr addrspace(1) %p\n  ", Session::default());
    let typed =
        |count: usize| request(&MODULE.replace("%b = call", &format!("{}%b = call", &line[..count])), "gfx1030");
    (0..line.len()).for_each(|count| _ = reused_by(&mut session, &typed(count)));
    assert_eq!(reused_by(&mut session, &typed(line.len())), 3);
}

#[test]
fn deleting_any_line_or_character_gives_the_fresh_report() {
    let mut session = Session::default();
    let line_ends = MODULE.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>();
    let lines = line_ends.windows(2).map(|ends| ends[0]..ends[1]);
    let mut reused = 0;
    for gone in lines.chain((0..MODULE.len()).step_by(3).map(|at| at..at + 1)) {
        reused += reused_by(&mut session, &request(&[&MODULE[..gone.start], &MODULE[gone.end..]].concat(), "gfx942"));
    }
    assert!(reused > 20, "{reused}");
}

#[test]
fn the_function_to_explain_is_compiled_again() {
    let (mut session, mut request) = (Session::default(), request(MODULE, "gfx900"));
    reused_by(&mut session, &request);
    request.explain = "plain".into();
    assert_eq!(reused_by(&mut session, &request), 3);
    request.explain.clear();
    assert_eq!(reused_by(&mut session, &request), 3);
}

/// Nothing in it is inlined, dropped or lowered, so each compilation hands its bodies on to the next.
fn tidy_module() -> String {
    let unreachable = "  ret void\nnever:\n  ret void\n}\n\ndefine amdgpu_kernel void @plain";
    MODULE
        .replace("define internal i32 @inlined", "define i32 @inlined")
        .replace("call i32 @inlined(i32 %i)", "add i32 %i, 5")
        .replace("  ret void\n}\n\ndefine amdgpu_kernel void @plain", unreachable)
}

#[test]
fn bodies_that_are_handed_on_stay_right_through_any_two_edits() {
    let edits = [
        ("xor i32 %x, 77", "xor i32 %x, 7"),
        ("%c = mul", "\n\n%c = sub"),
        ("i32 %x, 1", "i32 %x, 2"),
        // After these, preparation inlines a body or drops one.
        ("add i32 %i, 5", "call i32 @inlined(i32 %i)"),
        ("call i32 @leaf(i32 %a)", "add i32 %a, 9"),
        // These fail: when the module is planned, and when the function is compiled.
        ("store volatile i32 3, ptr addrspace(5) %cell", "call void @caller(ptr addrspace(1) %p)"),
        ("store i32 %v, ptr addrspace(1) %p", "call void asm sideeffect \"$3\", \"\"()"),
    ];
    let module = tidy_module();
    for (first, second) in edits.iter().flat_map(|first| edits.iter().map(move |second| (first, second))) {
        assert!(module.contains(first.0), "{}", first.0);
        let once = module.replacen(first.0, first.1, 1);
        let twice = once.replacen(second.0, second.1, 1);
        let undone = module.replacen(second.0, second.1, 1);
        let mut session = Session::default();
        for text in [&module, &once, &twice, &undone, &undone, &module] {
            reused_by(&mut session, &request(text, "gfx900"));
        }
    }
}

#[test]
fn bodies_that_are_handed_on_are_not_compiled_again() {
    let (module, mut session) = (tidy_module(), Session::default());
    assert_eq!(reused_by(&mut session, &request(&module, "gfx900")), 0);
    for (amount, reused) in [("6", 4), ("6", 5), ("777", 4)] {
        let text = module.replace("add i32 %i, 5", &format!("add i32 %i, {amount}"));
        assert_eq!(reused_by(&mut session, &request(&text, "gfx900")), reused);
    }
}
