//! `check` holds one function's IR against llc's code for another, which does or does not refine it.

mod support;

use gfxc_sim::{Effort, Launch, Verdict};

/// A body has its instructions between `;`.
fn function(signature: &str, body: &str) -> String {
    format!("define {signature} {{\n{}\n}}", body.replace(';', "\n"))
}

#[track_caller]
fn expect(signature: &str, meant: &str, compiled: &str, start: &str) {
    let module = support::module(&function(signature, meant));
    let program = support::compiled_by_llc(&function(signature, compiled), "gfx1030");
    let id = module.find_function("f").unwrap();
    let verdict = gfxc_sim::check(&module, &program, id, Effort::default()).verdict;
    assert!(verdict.to_string().starts_with(start), "{verdict}");
    if let Verdict::Differ(_, Some(launch)) = &verdict {
        let saved = Launch::from_json(&launch.to_json()).unwrap();
        assert_eq!(gfxc_sim::check_launch(&module, &program, id, &saved).verdict.to_string(), verdict.to_string());
    }
}

const INTEGERS: &str = "i32 @f(i32 %a, i32 %b)";
const FLOATS: &str = "float @f(float %a, float %b, float %c)";
const KERNEL: &str = "amdgpu_kernel void @f(ptr addrspace(1) %p)";

#[test]
fn inputs_reach_edge_values_and_compared_constants() {
    let compare = |predicate| format!("%c = icmp {predicate} i32 %a, 77777; %r = zext i1 %c to i32; ret i32 %r");
    expect(INTEGERS, &compare("slt"), &compare("slt"), "agree");
    expect(INTEGERS, &compare("slt"), &compare("ult"), "differ: in the result of lane");
    expect(INTEGERS, &compare("slt"), &compare("sle"), "differ");
}

#[test]
fn poison_is_not_compared() {
    let (widened, wrapped) =
        ("%x = sext i32 %a to i64; %y = add i64 %x, 1; %c = icmp sgt i64 %y, %x", "%c = icmp sgt i32 %y, %a");
    let result = "%r = zext i1 %c to i32; ret i32 %r";
    expect(INTEGERS, &format!("%y = add nsw i32 %a, 1; {wrapped}; {result}"), &format!("{widened}; {result}"), "agree");
    expect(INTEGERS, &format!("%y = add i32 %a, 1; {wrapped}; {result}"), &format!("{widened}; {result}"), "differ");
}

#[test]
fn fusing_needs_permission() {
    let fused = "%r = call float @llvm.fma.f32(float %a, float %b, float %c); ret float %r";
    let apart = |flags| format!("%p = fmul {flags} float %a, %b; %r = fadd {flags} float %p, %c; ret float %r");
    expect(FLOATS, &apart("contract"), fused, "agree");
    expect(FLOATS, &apart(""), fused, "differ");
    expect(FLOATS, fused, &apart(""), "differ");
}

#[test]
fn the_first_of_two_choices_quiets_a_signalling_nan() {
    let signalling = "%low = and i32 %a, 65535; %bits = or i32 %low, 2139095041; %nan = bitcast i32 %bits to float";
    let result = "%r = bitcast float %m to i32; ret i32 %r";
    let meant = format!("{signalling}; %m = call float @llvm.maximumnum.f32(float %nan, float 1.0); {result}");
    let machine = |text| format!(r#"{signalling}; %m = call float asm "{text}", "=v,v"(float %nan); {result}"#);
    expect(INTEGERS, &meant, &machine("v_max3_f32 $0, $1, $1, 1.0"), "agree");
    expect(INTEGERS, &meant, &machine("v_max_f32 $0, 1.0, $1"), "differ");
}

#[test]
fn a_fused_product_that_underflows_keeps_its_sign() {
    let tiny = "%x = uitofp i1 %a to double; %y = fadd double %x, 1.0; %z = fmul double %y, 1.0e-200";
    let fused =
        format!("{tiny}; %n = fneg double %z; %r = call double @llvm.fma.f64(double %n, double %z, double 0.0)");
    let apart =
        |flags| format!("{tiny}; %p = fmul {flags} double %z, %z; %r = fsub {flags} double 0.0, %p; ret double %r");
    expect("double @f(i1 %a)", &apart("contract"), &format!("{fused}; ret double %r"), "agree");
    expect("double @f(i1 %a)", &apart(""), &format!("{fused}; ret double %r"), "differ");
}

#[test]
fn approximating_needs_permission() {
    let divide = |flags| format!("%r = fdiv {flags} float %a, %b; ret float %r");
    expect(FLOATS, &divide(""), &divide(""), "agree");
    expect(FLOATS, &divide("afn"), &divide("afn"), "agree");
    expect(FLOATS, &divide(""), &divide("afn"), "differ");
}

#[test]
fn any_lane_may_win_a_store() {
    let store = |value| {
        format!(
            "%id = call i32 @llvm.amdgcn.workitem.id.x(); %next = add i32 %id, 1; store i32 {value}, ptr addrspace(1) %p; ret void"
        )
    };
    expect(KERNEL, &store("%id"), &store("0"), "agree");
    expect(KERNEL, &store("%id"), &store("%next"), "differ: at 0x");
}

#[test]
fn missing_and_stray_writes_differ() {
    let one = "store i32 1, ptr addrspace(1) %p; ret void";
    let two = format!("%q = getelementptr i8, ptr addrspace(1) %p, i32 9; store i8 2, ptr addrspace(1) %q; {one}");
    expect(KERNEL, &two, one, "differ");
    expect(KERNEL, one, &two, "differ");
}

#[test]
fn a_run_that_shows_nothing_is_skipped() {
    expect(INTEGERS, "ret i32 poison", "ret i32 0", "skipped: it leaves no defined result");
    expect(INTEGERS, "%r = udiv i32 %a, 0; ret i32 %r", "ret i32 0", "skipped: a division by zero");
    expect(
        INTEGERS,
        "%s = alloca i32, addrspace(5); %r = load i64, ptr addrspace(5) %s, align 4; ret i32 0",
        "ret i32 0",
        "skipped",
    );
}

#[test]
fn a_store_must_be_waited_for_before_a_barrier() {
    let exchange = |fence| {
        format!(
            "%id = call i32 @llvm.amdgcn.workitem.id.x(); %own = getelementptr i32, ptr addrspace(3) %lds, i32 %id
             store i32 %id, ptr addrspace(3) %own; {fence}; call void @llvm.amdgcn.s.barrier()
             %first = load volatile i32, ptr addrspace(3) %lds; store i32 %first, ptr addrspace(1) %p; ret void"
        )
    };
    let kernel = "amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(3) %lds)";
    let fenced = exchange("fence release");
    expect(kernel, &fenced, &fenced, "agree");
    expect(kernel, &fenced, &exchange(""), "differ: `ds_read_b32");
}

#[test]
fn a_function_without_effects_must_have_none() {
    expect(KERNEL, "ret void", "ret void", "agree");
    expect(KERNEL, "ret void", "store i32 1, ptr addrspace(1) %p; ret void", "differ");
}

#[test]
fn inputs_are_sought_through_one_comparison_after_another() {
    let guarded = |result| {
        format!(
            "%x = add i32 %a, 1000; %c = icmp eq i32 %x, 123456; br i1 %c, label %near, label %far
             near:; %y = sub i32 %b, %a; %d = icmp eq i32 %y, 4321; br i1 %d, label %in, label %far
             in:; ret i32 {result}; far:; ret i32 0"
        )
    };
    expect(INTEGERS, &guarded(1), &guarded(2), "differ");
}

#[test]
fn code_that_no_input_reaches_is_not_covered() {
    let ir = function(
        INTEGERS,
        "%x = mul i32 %a, %a; %y = add i32 %x, %a; %c = icmp eq i32 %y, 77777; br i1 %c, label %odd, label %even
         odd:; %r = udiv i32 %a, %b; ret i32 %r; even:; ret i32 0",
    );
    let (module, program) = (support::module(&ir), support::compiled_by_llc(&ir, "gfx1030"));
    let checked = gfxc_sim::check(&module, &program, module.find_function("f").unwrap(), Effort::default());
    assert!(matches!(checked.verdict, Verdict::Agree) && checked.coverage.percent() < 50, "{}", checked.coverage);
}

#[test]
fn a_sample_depends_on_each_operand_and_on_the_quad() {
    let shader = "amdgpu_ps float @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v)";
    let sample = |variant, address| {
        format!(
            "%r = call float @llvm.amdgcn.image.{variant}.2d.f32.f32.v8i32.v4i32(i32 1, {address}, <8 x i32> %image, \
             <4 x i32> %sampler, i1 false, i32 0, i32 0); ret float %r"
        )
    };
    let meant = sample("sample", "float %u, float %v");
    expect(shader, &meant, &meant, "agree");
    expect(shader, &meant, &sample("sample", "float %v, float %u"), "differ");
    expect(shader, &meant, &sample("sample.lz", "float %u, float %v"), "differ");
}

#[test]
fn a_function_without_a_body_must_get_its_arguments() {
    let call = |argument| format!("%r = call i32 @g(i32 {argument}); ret i32 %r");
    let declared = |body: &str| format!("declare i32 @g(i32) memory(none)\n{}", function(INTEGERS, body));
    let module = support::module(&declared(&call("%a")));
    for (argument, start) in [("%a", "agree"), ("%b", "differ")] {
        let program = support::compiled_by_llc(&declared(&call(argument)), "gfx1030");
        let verdict = gfxc_sim::check(&module, &program, module.find_function("f").unwrap(), Effort::default()).verdict;
        assert!(verdict.to_string().starts_with(start), "{verdict}");
    }
}
