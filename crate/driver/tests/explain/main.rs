//! The content of explanations. Lines are found by their text, so better code keeps them true.

mod compare;
mod walkthroughs;

use gfxc_driver::explain::{Explanation, Limit, Note, RegisterFile, Resource, SpillHome, Uniformity};
use gfxc_driver::report::{Reason, SlotKind};
use gfxc_driver::{Report, Request, compile};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn example(name: &str) -> Request {
    Request::new(std::fs::read_to_string(format!("{ROOT}/web/examples/{name}.ll")).unwrap())
}

fn on(cpu: &str, source: &str) -> Request {
    let mut request = Request::new(source);
    request.cpu = cpu.into();
    request
}

struct Explained {
    source: String,
    report: Report,
    found: Explanation,
}

fn explained(request: &Request, function: &str) -> Explained {
    let mut request = request.clone();
    request.explain = function.into();
    let mut report = compile(&request);
    let found = report.explanation.take().unwrap_or_else(|| panic!("{:?}", report.diagnostics));
    Explained { source: request.source, report, found }
}

fn nth_line(text: &str, number: u32) -> &str {
    text.lines().nth(number as usize - 1).unwrap().trim()
}

impl Explained {
    fn asm(&self, line: u32) -> &str {
        nth_line(self.report.assembly.as_ref().unwrap(), line)
    }

    fn ir(&self, line: Option<u32>) -> &str {
        nth_line(&self.source, line.unwrap())
    }

    fn notes(&self, text: &str) -> Vec<&Note> {
        let notes: Vec<_> = self.found.notes.iter().filter(|note| self.asm(note.line).contains(text)).collect();
        assert!(!notes.is_empty(), "no {text} in\n{}", self.report.assembly.as_ref().unwrap());
        notes
    }

    fn mnemonics(&self, lines: &[u32]) -> Vec<&str> {
        lines.iter().map(|&line| self.asm(line).split(' ').next().unwrap()).collect()
    }

    fn limit(&self, resource: Resource) -> &Limit {
        self.found.occupancy.as_ref().unwrap().limits.iter().find(|limit| limit.resource == resource).unwrap()
    }

    fn value(&self, name: &str) -> &Uniformity {
        self.found.uniformity.iter().find(|value| value.name == name).unwrap_or_else(|| panic!("no {name}"))
    }

    /// From a value back to where its divergence starts. A branch is called `br`.
    fn chain(&self, name: &str) -> Vec<&str> {
        let chain = std::iter::successors(Some(self.value(name)), |value| Some(&self.found.uniformity[value.cause?]));
        chain.map(|value| if value.is_branch { "br" } else { &value.name }).collect()
    }
}

/// What holds for every explanation.
fn check_whole(all: &Explained) {
    let (found, function) = (&all.found, &all.report.functions[all.found.function]);
    assert!(found.notes.iter().map(|note| note.line).eq(function.instructions.iter().map(|each| each.line)));
    for (note, instruction) in found.notes.iter().zip(&function.instructions) {
        let text = all.asm(note.line);
        assert!(!note.description.is_empty(), "{text}");
        assert_eq!(note.why.is_empty(), instruction.reason == Reason::Selected, "{text}");
    }
    for pressure in &found.pressure {
        let resources = &function.resources;
        let used = [resources.sgprs, resources.vgprs, resources.agprs][pressure.file as usize];
        let peak = pressure.live.iter().copied().max().map_or(0, u32::from);
        assert_eq!(pressure.live.len(), found.notes.len());
        assert_eq!(pressure.live_at_peak.iter().map(|value| value.count).sum::<u32>(), peak);
        for (index, time) in pressure.times.iter().enumerate() {
            let stays = pressure.values.iter().flat_map(|value| &value.stays);
            let places: Vec<_> = stays.filter(|stay| (stay.0..stay.1).contains(time)).map(|stay| stay.2).collect();
            let registers: std::collections::BTreeSet<_> = places.iter().flatten().collect();
            let spilled = places.iter().filter(|place| place.is_none()).count();
            assert_eq!([registers.len(), spilled], [pressure.live[index], pressure.spilled[index]].map(usize::from));
            assert!(registers.len() + spilled <= pressure.most_wanted as usize);
        }
        assert!(peak <= used.max(32), "{peak} are live of {used}");
    }
    for slot in function.frame.slots.iter().filter(|slot| slot.kind == SlotKind::Spill) {
        assert!(found.spills.iter().any(|spill| spill.offsets.contains(&slot.offset)), "{slot:?}");
    }
    for value in found.uniformity.iter().filter(|value| value.is_divergent) {
        let chain = std::iter::successors(Some(value), |value| Some(&found.uniformity[value.cause?]));
        let chain: Vec<_> = chain.take(found.uniformity.len() + 1).collect();
        assert!(chain.iter().all(|link| link.is_divergent) && chain.last().unwrap().cause.is_none(), "{chain:?}");
    }
    if let Some(occupancy) = &found.occupancy {
        assert_eq!(Some(occupancy.waves), function.resources.occupancy);
        assert_eq!(occupancy.limits.iter().map(|limit| limit.waves).min(), Some(occupancy.waves));
    }
}

#[test]
fn every_example_is_explained_and_its_code_stays_the_same() {
    for entry in std::fs::read_dir(format!("{ROOT}/web/examples")).unwrap() {
        for cpu in ["", "gfx942", "gfx1200"] {
            let request = on(cpu, &std::fs::read_to_string(entry.as_ref().unwrap().path()).unwrap());
            let plain = compile(&request);
            assert!(plain.explanation.is_none());
            for function in &plain.functions {
                let all = explained(&request, &function.name);
                assert_eq!(all.report.assembly, plain.assembly);
                assert!(all.found.passes.is_empty());
                check_whole(&all);
            }
        }
    }
}

#[test]
fn an_unknown_function_is_a_warning() {
    let mut request = example("02-saxpy");
    request.explain = "missing".into();
    let report = compile(&request);
    assert!(report.explanation.is_none() && report.assembly.is_some());
    assert!(report.diagnostics[0].message.contains("@missing"));
}

const TWO_LOADS: &str = "
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %lds, ptr addrspace(3) %other) {
  %word = load i32, ptr addrspace(1) %p
  %byte = load i8, ptr addrspace(1) %q
  %square = mul i32 %word, %word
  %mixed = xor i32 %square, %word
  %fourth = mul i32 %mixed, %square
  %again = sub i32 %fourth, %mixed
  %low = trunc i32 %again to i8
  %sum = xor i8 %low, %byte
  store i32 %word, ptr addrspace(3) %lds
  store i8 %sum, ptr addrspace(3) %other
  ret void
}";

#[test]
fn a_wait_before_a_loop_names_what_the_loop_needs() {
    let source = "
define void @f(ptr addrspace(1) %p, i32 inreg %n) {
entry:
  %goal = load i32, ptr addrspace(1) %p
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = mul i32 %i, %n
  %more = icmp ne i32 %next, %goal
  br i1 %more, label %loop, label %done
done:
  ret void
}";
    let all = explained(&on("gfx900", source), "f");
    let wait = all.notes("vmcnt").into_iter().find(|note| !note.causes.is_empty()).unwrap();
    assert!(wait.why.starts_with("The loop that follows uses v0,"), "{}", wait.why);
}

#[test]
fn a_wait_points_at_just_the_loads_that_it_ends() {
    for (cpu, counter, loads) in [
        ("gfx900", "vmcnt", ["global_load_dword", "global_load_ubyte"]),
        ("gfx1200", "s_wait_loadcnt ", ["global_load_b32", "global_load_u8"]),
    ] {
        let all = explained(&on(cpu, TWO_LOADS), "f");
        assert!(all.found.notes[0].why.contains("caller") && all.found.notes[0].causes.is_empty());
        let waits: Vec<_> = all.notes(counter).into_iter().filter(|note| !note.causes.is_empty()).collect();
        assert_eq!(waits.iter().map(|wait| all.mnemonics(&wait.causes)).collect::<Vec<_>>(), loads.map(|load| [load]));
        let loaded = all.asm(waits[0].causes[0]).split([' ', ',']).nth(1).unwrap();
        assert!(waits[0].why.contains(&format!("needs {loaded},")), "{}", waits[0].why);
    }
}

#[test]
fn a_wait_at_a_join_points_at_both_sides() {
    let source = "
define amdgpu_ps float @f(i32 inreg %which, ptr addrspace(1) %p) {
  %is_first = icmp eq i32 %which, 0
  br i1 %is_first, label %first, label %second
first:
  %a = load i32, ptr addrspace(1) %p
  br label %join
second:
  %short = load i16, ptr addrspace(1) %p
  %b = zext i16 %short to i32
  br label %join
join:
  %bits = phi i32 [ %a, %first ], [ %b, %second ]
  %value = uitofp i32 %bits to float
  ret float %value
}";
    let all = explained(&on("gfx900", source), "f");
    let mut awaited: Vec<_> = all.notes("vmcnt").iter().flat_map(|wait| all.mnemonics(&wait.causes)).collect();
    awaited.sort();
    assert_eq!(awaited, ["global_load_dword", "global_load_ushort"]);
}

#[test]
fn hazards_and_copies_say_why() {
    let source = "
define float @f(float %unused, float %x) {
  %root = call float @llvm.amdgcn.sqrt.f32(float %x)
  %twice = fadd float %root, %root
  ret float %twice
}
define float @second(float %a, float %b) {
  ret float %b
}";
    let all = explained(&on("gfx942", source), "f");
    let nop = all.notes("s_nop")[0];
    assert_eq!(all.mnemonics(&nop.causes), ["v_sqrt_f32_e32"]);
    assert!(nop.why.contains("1 wait state after v_sqrt_f32"), "{}", nop.why);
    assert!(explained(&on("gfx1100", source), "f").notes("depctr")[0].why.starts_with("VALUTransUse"));
    assert!(explained(&on("gfx900", source), "second").notes("v_mov")[0].why.contains("calling convention"));
}

#[test]
fn lines_know_their_source_and_both_halves_of_a_pair() {
    let source = r#"
define <2 x float> @f(float %a, float %b, float %c, float %d) !dbg !2 {
  %sum = fadd float %a, %c, !dbg !3
  %product = fmul float %b, %d
  %half = insertelement <2 x float> poison, float %sum, i32 0
  %both = insertelement <2 x float> %half, float %product, i32 1
  ret <2 x float> %both
}
!1 = !DIFile(filename: "blur.hip", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 10)
!3 = !DILocation(line: 12, column: 7, scope: !2)"#;
    let all = explained(&on("gfx900", source), "f");
    let at = all.notes("v_add_f32")[0].source.as_ref().unwrap();
    assert_eq!((at.file.as_str(), at.line, at.column), ("blur.hip", 12, 7));
    assert!(all.notes("v_mul_f32")[0].source.is_none());

    let all = explained(&on("gfx1100", source), "f");
    let pair = all.notes("v_dual")[0];
    assert!(pair.description.contains("a + b") && pair.description.contains("a * b"));
    assert_eq!(all.report.functions[0].second_ir_lines, [[pair.line, 4]]);
}

#[test]
fn occupancy_names_its_limit_and_the_next_step() {
    let mut request = example("11-lds-occupancy");
    let all = explained(&request, "reverse");
    let lds = all.limit(Resource::Lds);
    // Two groups of four waves share four SIMDs. A third of 64 KB makes room for three.
    assert_eq!((lds.used, lds.waves, lds.is_limiting, lds.next), (32768, 2, true, Some([21844, 3])));
    assert_eq!(lds.steps.last(), Some(&[65536, 1]));
    assert!([Resource::Vgprs, Resource::Sgprs, Resource::GroupSize].iter().all(|&other| !all.limit(other).is_limiting));
    assert_eq!(all.limit(Resource::GroupSize).next, Some([320, 3]));

    request.dynamic_lds_bytes = 4;
    let occupancy = explained(&request, "reverse").found.occupancy.unwrap();
    assert_eq!((occupancy.waves, occupancy.problem), (1, None));
    request.dynamic_lds_bytes = 32769;
    let all = explained(&request, "reverse");
    assert_eq!((all.limit(Resource::Lds).waves, all.limit(Resource::Lds).next), (0, Some([65536, 1])));
    let occupancy = all.found.occupancy.unwrap();
    assert!(occupancy.waves == 0 && occupancy.problem.unwrap().contains("65536"));
    (request.dynamic_lds_bytes, request.group_size) = (0, 512);
    let occupancy = explained(&request, "reverse").found.occupancy.unwrap();
    assert!(occupancy.waves == 0 && occupancy.problem.unwrap().contains("256 to 256"));
}

#[test]
fn each_resource_can_be_the_limit() {
    let cases = [
        ("gfx900", "~{v64}", "1,256", "", Resource::Vgprs, 3, [64, 4]),
        ("gfx908", "~{a84}", "1,256", "", Resource::Agprs, 2, [84, 3]),
        ("gfx90a", "~{v63},~{a64}", "1,256", "", Resource::Agprs, 3, [64, 4]),
        ("gfx700", "~{s80}", "1,256", "", Resource::Sgprs, 5, [80, 6]),
        ("gfx900", "", "1024,1024", "", Resource::GroupSize, 8, [832, 10]),
        ("gfx900", "", "1,256", r#""amdgpu-waves-per-eu"="1,4""#, Resource::WavesPerEu, 4, [5, 5]),
    ];
    for (cpu, clobbers, sizes, more, resource, waves, next) in cases {
        let source = format!(
            "define amdgpu_kernel void @k() \"amdgpu-flat-work-group-size\"=\"{sizes}\" {more} {{\n\
             call void asm sideeffect \"\", \"{clobbers}\"()\n ret void\n}}"
        );
        let all = explained(&on(cpu, &source), "k");
        check_whole(&all);
        let limit = all.limit(resource);
        assert_eq!((limit.waves, limit.is_limiting, limit.next), (waves, true, Some(next)), "{resource:?} on {cpu}");
    }
}

#[test]
fn padding_never_gives_fewer_waves_than_were_asked_for() {
    for (cpu, asked, waves) in [("gfx1010", 19, 20), ("gfx1010", 18, 18), ("gfx1010", 17, 18), ("gfx1030", 13, 16)] {
        let attributes = format!(r#""amdgpu-waves-per-eu"="{asked},{asked}" "target-features"="+wavefrontsize64""#);
        let source = format!("define amdgpu_kernel void @k() {attributes} {{ ret void }}");
        assert_eq!(explained(&on(cpu, &source), "k").found.occupancy.unwrap().waves, waves, "{asked} on {cpu}");
    }
}

#[test]
fn the_peak_lists_what_is_live() {
    let mut request = example("15-spills");
    request.source = request.source.replace(r#""amdgpu-num-vgpr"="24""#, "");
    let all = explained(&request, "spills");
    let vgprs = &all.found.pressure[0];
    assert_eq!((vgprs.file, vgprs.limit), (RegisterFile::Vgpr, 64));
    assert!(vgprs.why_limit.contains("1024 work-items, the default"), "{}", vgprs.why_limit);
    let values = vgprs.live_at_peak.iter().find(|value| value.name == "%values").unwrap();
    assert!(values.count == 16 && all.ir(values.ir_line).starts_with("%values = load"));
    assert!(all.asm(vgprs.peak_line).starts_with("global_load"));
    assert!(all.found.pressure[1].live_at_peak.iter().any(|value| value.name == "%data" && value.count == 2));
    assert_eq!(vgprs.live.last(), Some(&0));
    assert!(all.found.spills.is_empty() && vgprs.spilled.iter().all(|&count| count == 0));
}

#[test]
fn the_most_wanted_counts_spilled_values() {
    let loads: String = (0..40).map(|n| format!("%x{n} = load volatile i32, ptr addrspace(1) %p\n")).collect();
    let stores: String = (0..40).map(|n| format!("store volatile i32 %x{n}, ptr addrspace(1) %p\n")).collect();
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) \"amdgpu-num-vgpr\"=\"24\" {{\n{loads}{stores}ret void }}"
    );
    let all = explained(&on("gfx900", &source), "k");
    check_whole(&all);
    let vgprs = &all.found.pressure[0];
    assert!(
        vgprs.live.iter().all(|&live| live <= 24) && (40..44).contains(&vgprs.most_wanted),
        "{}",
        vgprs.most_wanted
    );
    let time = vgprs.times[all.found.notes.iter().position(|note| note.line == vgprs.most_wanted_line).unwrap()];
    let is_there = |name: String| {
        vgprs
            .values
            .iter()
            .any(|value| value.name == name && value.stays.iter().any(|stay| (stay.0..stay.1).contains(&time)))
    };
    assert!((0..40).all(|n| is_there(format!("%x{n}"))));
    // The offset of 0 is no part of the load that it was made for.
    assert!(vgprs.values.iter().any(|value| value.name == "a constant"));
}

#[test]
fn lds_that_is_sized_at_launch_is_marked() {
    let source = "@shared = external addrspace(3) global [0 x i32]
        define amdgpu_kernel void @variable() { store volatile i32 0, ptr addrspace(3) @shared\n ret void }
        define amdgpu_kernel void @argument(ptr addrspace(3) %p) { store i32 0, ptr addrspace(3) %p\n ret void }
        define amdgpu_kernel void @neither() { ret void }";
    let functions = compile(&on("gfx900", source)).functions;
    assert_eq!(functions.iter().map(|each| each.resources.lds_is_dynamic).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn a_spill_names_its_value_and_what_forced_it() {
    let all = explained(&example("15-spills"), "spills");
    let spill = all.found.spills.iter().find(|spill| spill.name == "%values").unwrap();
    assert_eq!((spill.file, spill.home), (RegisterFile::Vgpr, SpillHome::Scratch));
    assert_eq!(spill.offsets.len(), spill.dwords as usize);
    assert_eq!(all.asm(spill.peak_line), "; v0 to v15 are lost here");
    assert_eq!((spill.destroyed, spill.available), (16, 24));
    assert!((17..=18).contains(&spill.wanted), "{spill:?}");
    assert!(all.found.pressure[0].why_limit.contains("amdgpu-num-vgpr"));

    let reload = all.notes("; reload").into_iter().find(|note| note.why.contains("%values from scratch")).unwrap();
    let offset = |line: u32| all.asm(line).split(' ').find(|word| word.starts_with("offset:"));
    assert!(all.asm(reload.causes[0]).ends_with("; spill"));
    assert_eq!(offset(reload.causes[0]), offset(reload.line));
}

#[test]
fn divergence_leads_back_to_its_source() {
    let source = "
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %scaled = mul i32 %n, %n
  %is_low = icmp ult i32 %id, %scaled
  br i1 %is_low, label %then, label %join
then:
  store volatile i32 0, ptr addrspace(1) %out
  br label %join
join:
  %picked = phi i32 [ 7, %then ], [ %n, %entry ]
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %picked)
  br label %loop
loop:
  %i = phi i32 [ %first, %join ], [ %next, %loop ]
  %next = mul i32 %i, 3
  %more = icmp ne i32 %next, %id
  br i1 %more, label %loop, label %done
done:
  %after = udiv i32 %n, %next
  store volatile i32 %after, ptr addrspace(1) %out
  ret void
}";
    let all = explained(&on("gfx1030", source), "k");
    check_whole(&all);
    for name in ["%n", "%scaled", "%first", "%i", "%next"] {
        assert!(!all.value(name).is_divergent && all.value(name).cause.is_none(), "{name}");
    }
    assert_eq!(all.chain("%picked"), ["%picked", "br", "%is_low", "%id"]);
    assert_eq!(all.chain("%after"), ["%after", "br", "%more", "%id"]);
    assert!(
        all.value("%picked").why.contains("different paths") && all.value("%after").why.contains("different times")
    );
    assert!(all.value("%id").why.contains("work-item ID"));
}

#[test]
fn each_pass_marks_what_it_changed() {
    let source = "
define i32 @f(i32 %n, ptr addrspace(1) %out) {
entry:
  %slot = alloca i32, addrspace(5)
  store i32 %n, ptr addrspace(5) %slot
  br label %loop
loop:
  %i = load i32, ptr addrspace(5) %slot
  %old = atomicrmw add ptr addrspace(1) %out, i32 %i monotonic
  store i32 %old, ptr addrspace(5) %slot
  %more = icmp ne i32 %old, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}";
    let mut request = on("gfx900", source);
    request.explain_passes = true;
    let passes = explained(&request, "f").found.passes;
    let pass = |name: &str| passes.iter().find(|pass| pass.name == name).unwrap();
    let graph: Vec<_> = passes[0].blocks.iter().map(|block| (block.name.as_str(), block.successors.clone())).collect();
    assert_eq!(graph, [("entry", vec![1]), ("loop", vec![1, 2]), ("done", vec![])]);
    assert!(pass("promote-allocas").text.contains("\n-  %slot = alloca"));
    assert!(pass("promote-allocas").text.lines().any(|line| line.starts_with('+') && line.contains(" = phi ")));
    assert!(pass("expand-fat-pointers").text.is_empty());
    assert!(pass("insert-waits").text.contains("\n+  s_waitcnt vmcnt(0)"));
    assert_eq!(passes.iter().filter(|pass| pass.starts_form).count(), 3);

    // Undoing a pass's marks gives the function as the pass before left it.
    let side = |text: &str, other: char| -> Vec<String> {
        text.lines().filter(|line| !line.starts_with(other)).map(|line| line[1..].into()).collect()
    };
    let changing: Vec<_> = passes.iter().filter(|pass| !pass.text.is_empty()).collect();
    for pair in changing.windows(2).filter(|pair| !pair[1].starts_form) {
        assert_eq!(side(&pair[0].text, '-'), side(&pair[1].text, '+'), "{}", pair[1].name);
    }
    for pass in changing {
        let is_back_edge =
            |(at, block): (usize, &gfxc_driver::explain::Block)| block.successors.iter().any(|&to| to <= at);
        assert!(pass.blocks.iter().enumerate().any(is_back_edge), "{}", pass.name);
        assert!(pass.blocks.iter().all(|block| nth_line(&pass.text, block.line).contains(&format!("{}:", block.name))));
    }
}

#[test]
fn a_session_explains_the_function_that_it_is_asked_about() {
    let (mut session, mut request) = (gfxc_driver::internal::Session::default(), example("04-recursion"));
    for name in ["ray_generation", "bounce", "miss", "bounce"] {
        request.explain = name.into();
        let (reused, fresh) = (session.report(&request).explanation.unwrap(), explained(&request, name).found);
        assert_eq!(format!("{reused:?}"), format!("{fresh:?}"));
    }
}
