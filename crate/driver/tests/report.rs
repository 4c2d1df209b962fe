//! The content of reports: frames, worst-case stacks, metadata, origins and the target's sources.

use gfxc_driver::report::{KeptReason, Node, Reason, SlotKind, Source, Stack, UnboundedReason};
use gfxc_driver::{FileType, Report, Request, compile};

fn example(name: &str) -> Request {
    let path = format!("{}/../../web/examples/{name}.ll", env!("CARGO_MANIFEST_DIR"));
    Request::new(std::fs::read_to_string(path).unwrap())
}

fn compiled(request: &Request) -> Report {
    let report = compile(request);
    assert!(report.assembly.is_some(), "{:?} in\n{}", report.diagnostics, request.source);
    report
}

fn line(text: &str, number: u32) -> &str {
    text.lines().nth(number as usize - 1).unwrap().trim()
}

fn frame_size(report: &Report, name: &str) -> u64 {
    report.functions.iter().find(|function| function.name == name).unwrap().frame.size.into()
}

fn path<'a>(report: &'a Report, stack: &Stack) -> Vec<(&'a str, u32)> {
    stack.path.iter().map(|step| (report.functions[step.function].name.as_str(), step.count)).collect()
}

fn reasons(stack: &Stack) -> Vec<UnboundedReason> {
    stack.unbounded.iter().map(|unbounded| unbounded.reason).collect()
}

fn child<'a>(nodes: &'a [Node], key: &str) -> &'a Node {
    nodes.iter().find(|node| node.key == key).unwrap_or_else(|| panic!("no {key}"))
}

/// What holds for every report.
fn check_sums(report: &Report) {
    for function in &report.functions {
        let mut end = 0;
        for slot in function.frame.slots.iter().filter(|slot| slot.kind != SlotKind::OutgoingArguments) {
            assert_eq!(slot.offset, end, "{function:#?}");
            end += slot.size;
        }
        assert_eq!(end, function.frame.size, "{function:#?}");
    }
    for stack in &report.stacks {
        let frames = stack.path.iter().map(|step| u64::from(step.count * report.functions[step.function].frame.size));
        assert_eq!(frames.sum::<u64>() + u64::from(stack.outgoing_bytes), stack.bytes_per_lane);
    }
}

#[test]
fn slots_and_stacks_agree_with_what_the_driver_is_told() {
    let names = ["01-stack-frames", "03-pal-frame-sizes", "04-recursion", "05-mesa-scratch", "07-soffset"];
    for name in names.into_iter().chain(["12-why-scratch", "13-stack-arguments", "14-dynamic-alloca", "15-spills"]) {
        for cpu in ["gfx700", "gfx900", "gfx942", "gfx1030", "gfx1201"] {
            let mut request = example(name);
            request.cpu = cpu.into();
            let report = compiled(&request);
            check_sums(&report);
            for stack in &report.stacks {
                let told = &report.functions[stack.function].resources;
                assert_eq!(stack.bytes_per_lane, told.scratch_bytes.into(), "{name} {cpu}");
                assert_eq!(!stack.unbounded.is_empty(), told.stack_is_dynamic, "{name} {cpu}");
            }
        }
    }
}

#[test]
fn a_slot_names_its_base_its_accesses_and_its_cause() {
    let request = example("07-soffset");
    let report = compiled(&request);
    for (function, (name, base)) in
        report.functions.iter().zip([("%a", None), ("%b", Some("s33")), ("%c", Some("s32"))])
    {
        let slot = function.frame.slots.iter().find(|slot| slot.name == name).unwrap();
        assert_eq!((slot.base.as_deref(), slot.size, slot.lines.len()), (base, 4, 1));
        let access = line(report.assembly.as_ref().unwrap(), slot.lines[0]);
        assert!(
            access.starts_with("buffer_store_dword") && access.contains(&format!("], {}", base.unwrap_or("0"))),
            "{access}"
        );
        let cause = slot.cause.unwrap();
        assert_eq!(cause.reason, KeptReason::Volatile);
        assert!(line(&request.source, cause.ir_line.unwrap()).starts_with("store volatile"));
    }
}

#[test]
fn the_drivers_sum_needs_both_assumptions() {
    let mut request = example("04-recursion");
    assert_eq!(reasons(&compiled(&request).stacks[0]), [UnboundedReason::IndirectCall]);
    request.indirect_callees = Some(vec!["miss".into(), "bounce".into()]);
    assert_eq!(reasons(&compiled(&request).stacks[0]), [UnboundedReason::Recursion]);
    request.recursion_depth = 5;
    let report = compiled(&request);
    let stack = &report.stacks[0];
    assert_eq!((reasons(stack), path(&report, stack)), (vec![], vec![("ray_generation", 1), ("bounce", 5)]));
    assert_eq!(stack.bytes_per_lane, frame_size(&report, "ray_generation") + 5 * frame_size(&report, "bounce"));
    assert_eq!(stack.bytes_per_wave, (32 * stack.bytes_per_lane).next_multiple_of(256));

    request.indirect_callees = Some(vec!["mis".into()]);
    assert_eq!(reasons(&compiled(&request).stacks[0]), [UnboundedReason::IndirectCall]);
    request.recursion_depth = u32::MAX;
    assert_eq!(compiled(&request).diagnostics.len(), 2);
}

/// A function with a frame of about `bytes`, which makes `calls` one after another.
fn function(name: &str, bytes: u32, calls: &[&str]) -> String {
    let calls: String = calls.iter().map(|callee| format!("  call void {callee}(ptr %next)\n")).collect();
    let convention = if name == "kernel" { "amdgpu_kernel" } else { "" };
    format!(
        "define {convention} void @{name}(ptr %next) noinline {{\n  %own = alloca [{bytes} x i8], addrspace(5)\n\
         {calls}  store volatile i8 0, ptr addrspace(5) %own\n  ret void\n}}\n"
    )
}

#[test]
fn a_cycle_through_a_pointer_spends_its_depth_on_the_largest_frames() {
    let functions = [
        function("kernel", 4, &["@trace"]),
        function("trace", 16, &["%next"]),
        function("small", 32, &["@trace", "@leaf"]),
        function("large", 512, &["@trace"]),
        function("leaf", 2048, &[]),
    ];
    let mut request = Request::new(functions.concat());
    request.indirect_callees = Some(vec!["small".into(), "large".into()]);
    request.recursion_depth = 4;
    let report = compiled(&request);
    check_sums(&report);
    let names: Vec<&str> = path(&report, &report.stacks[0]).into_iter().map(|step| step.0).collect();
    assert_eq!(names, ["kernel", "trace", "large", "trace", "small", "leaf"]);
}

#[test]
fn an_unknown_callee_adds_the_outgoing_arguments_and_takes_away_the_bound() {
    let source = "declare void @elsewhere(<32 x i32>, i32)
        define amdgpu_kernel void @kernel() {
          call void @elsewhere(<32 x i32> zeroinitializer, i32 1)
          ret void
        }";
    let report = compiled(&Request::new(source));
    let (stack, frame) = (&report.stacks[0], &report.functions[0].frame);
    let outgoing = frame.slots.last().unwrap();
    assert_eq!((outgoing.kind, outgoing.offset, outgoing.size), (SlotKind::OutgoingArguments, frame.size, 8));
    assert_eq!((stack.outgoing_bytes, stack.bytes_per_lane), (8, u64::from(frame.size) + 8));
    assert_eq!(
        (reasons(stack), stack.unbounded[0].callee.as_deref()),
        (vec![UnboundedReason::ExternalCall], Some("elsewhere"))
    );
}

#[test]
fn metadata_has_frame_sizes_arguments_and_decoded_registers() {
    let report = compiled(&example("03-pal-frame-sizes"));
    let pipeline = &child(&report.metadata.as_ref().unwrap().tree, "amdpal.pipelines").children[0];
    let shade = child(&child(&pipeline.children, ".shader_functions").children, "shade");
    assert_eq!(child(&shade.children, ".stack_frame_size_in_bytes").value, "28");

    let report = compiled(&example("02-saxpy"));
    assert!(report.assembly.unwrap().contains(&report.metadata.unwrap().text));
    let kernel = &report.functions[0];
    let layout: Vec<_> =
        kernel.arguments.iter().map(|argument| (&*argument.name, argument.offset, argument.size)).collect();
    assert_eq!(layout[..3], [("a", 0, 4), ("x", 8, 8), ("y", 16, 8)]);
    let second = kernel.registers.iter().find(|register| register.name == "COMPUTE_PGM_RSRC2").unwrap();
    assert_eq!(second.fields.iter().find(|field| field.name == "TGID_X_EN").unwrap().value, 1);
}

#[test]
fn instructions_have_their_origin_and_on_demand_their_bytes() {
    let mut request = example("18-atomics");
    assert!(compiled(&request).functions[0].instructions.iter().all(|each| each.encoding.is_none()));
    request.encodings = true;
    let report = compiled(&request);
    let (function, text) = (&report.functions[0], report.assembly.as_ref().unwrap());
    let find = |start| function.instructions.iter().find(|each| line(text, each.line).starts_with(start)).unwrap();
    assert_eq!(line(text, function.lines[0]), "take_ticket:");
    assert!(line(&request.source, find("global_atomic_add").ir_line.unwrap()).contains("atomicrmw"));
    assert_eq!(find("s_waitcnt").reason, Reason::Wait);
    let last = find("s_setpc_b64").encoding.as_ref().unwrap();
    assert_eq!((last.offset + 4, &last.dwords[..]), (function.resources.code_bytes, &[0xbe80_1d1e][..]));
}

#[test]
fn each_setting_says_where_it_came_from() {
    let sources = |request: &Request| {
        let target = compiled(request).target.unwrap();
        (target.triple_source, target.processor_source, target.wave_size, target.wave_size_source)
    };
    assert_eq!(sources(&Request::new("")), (Source::Default, Source::Default, 64, Source::Default));
    let mut request = example("08-wave-size");
    assert_eq!(sources(&request), (Source::RunLine, Source::RunLine, 64, Source::RunLine));
    request.cpu = "gfx1100".into();
    assert_eq!(sources(&request), (Source::RunLine, Source::Request, 32, Source::Default));
    let own = r#"target triple = "amdgcn-amd-amdpal"
        define void @f() "target-cpu"="gfx1030" "target-features"="+wavefrontsize64" { ret void }"#;
    assert_eq!(sources(&Request::new(own)), (Source::Input, Source::Input, 64, Source::Input));
}

#[test]
fn a_report_has_a_code_object_if_asked_and_no_output_after_an_error() {
    let mut request = example("02-saxpy");
    request.file_type = FileType::Hsaco;
    assert!(compiled(&request).code_object.unwrap().starts_with(b"\x7fELF"));
    let report = compile(&Request::new("define"));
    assert!(report.diagnostics[0].is_error() && report.assembly.is_none() && report.output_hash.is_none());
}

#[test]
fn ir_that_cannot_be_read_still_has_a_target() {
    let target = |source: &str| {
        let target = gfxc_driver::internal::target_of(&Request::new(source))?;
        Some((target.triple, target.processor, target.wave_size, target.code_object_version))
    };
    let clang = r#"target triple = "amdgcn-amd-amdhsa"
        define void @f() #0 { oops
        attributes #0 = { "target-cpu"="gfx1030" "target-features"="+wavefrontsize64" }
        !3 = !{i32 1, !"amdhsa_code_object_version", i32 500}"#;
    assert_eq!(target(clang), Some(("amdgcn-amd-amdhsa".into(), "gfx1030", 64, Some(5))));
    let shader = "; RUN: llc -mcpu=gfx1100\ndefine amdgpu_ps void @f( oops";
    assert_eq!(target(shader), Some(("amdgcn-amd-amdpal".into(), "gfx1100", 32, None)));
    assert_eq!(target("; RUN: llc -mcpu=gfx12345\noops"), None);
}
