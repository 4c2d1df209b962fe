//! What each job tells, on gfxc's code and on llc's.

use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use gfxc_driver::link::LaunchForm;
use gfxc_driver::{FileType, Request};
use ts_rs::TS;

use crate::examine::{Breach, Coverage, Examination, ExamineJob, Examined, Finding, Linted};
use crate::inspect::{FlowJob, Measures};
use crate::profile::{Access, Profile};
use crate::run::{Buffer, Moment, RunJob, RunResult, Stopped};
use crate::step::{Activation, RegisterState, Snapshot, StepJob, Trace};
use crate::subject::{Code, Subject};
use crate::suggest::{Parameter, Signature};
use crate::*;

const HSA: &str = "amdgcn-amd-amdhsa";

const SAXPY: &str = "
define amdgpu_kernel void @saxpy(float %a, ptr addrspace(1) %x, ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %n
  br i1 %inside, label %work, label %done
work:
  %from = getelementptr float, ptr addrspace(1) %x, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %value = load float, ptr addrspace(1) %from
  %product = fmul float %a, %value
  store float %product, ptr addrspace(1) %to
  br label %done
done:
  ret void
}";

const CALL: &str = "
@shared = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @outer(ptr addrspace(1) %out) {
  %own = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store volatile i32 %id, ptr addrspace(5) %own
  %cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store volatile i32 %id, ptr addrspace(3) %cell
  %result = call i32 @inner(i32 %id)
  store i32 %result, ptr addrspace(1) %out
  ret void
}
define i32 @inner(i32 %id) noinline {
  %kept = alloca i32, addrspace(5)
  %more = add i32 %id, 256
  store volatile i32 %more, ptr addrspace(5) %kept
  ret i32 %more
}";

fn ours(ir: &str, triple: &str, cpu: &str) -> Subject {
    let mut request = Request::new(ir);
    (request.triple, request.cpu) = (triple.into(), cpu.into());
    Subject { code: Code::Assembly(gfxc_driver::compile(&request).assembly.unwrap()), request }
}

fn llc(subject: &Subject, file_type: &str) -> Vec<u8> {
    let Request { source, triple, cpu, .. } = &subject.request;
    let flags = [format!("-mtriple={triple}"), format!("-mcpu={cpu}"), format!("-filetype={file_type}")];
    let start = |name: &str| Command::new(name).args(&flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = start("llc-22").or_else(|_| start("llc")).expect("LLVM 22's llc is on PATH");
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    child.wait_with_output().unwrap().stdout
}

fn llc_assembly(subject: &Subject) -> String {
    String::from_utf8(llc(subject, "asm")).unwrap()
}

fn suggested(subject: &Subject, index: usize) -> LaunchForm {
    signatures(subject.clone()).unwrap().remove(index).suggested
}

fn run_form(subject: &Subject, form: LaunchForm) -> Result<RunResult> {
    run(RunJob { subject: subject.clone(), form })
}

fn line_of(text: &str, line: Option<u32>) -> &str {
    text.lines().nth(line.unwrap() as usize - 1).unwrap().trim()
}

fn text_of(subject: &Subject) -> &str {
    let Code::Assembly(text) = &subject.code else { panic!("it is an object") };
    text
}

#[test]
fn the_suggested_form_follows_what_the_kernel_does_with_each_argument() {
    let subject = ours(SAXPY, HSA, "gfx1100");
    let form = suggested(&subject, 0);
    let arguments: Vec<_> =
        form.arguments.iter().map(|each| format!("{} {} {}", each.kind, each.element, each.numbers)).collect();
    assert_eq!(arguments, ["value f32 2", "buffer f32 0..64", "buffer f32 0*64", "value i32 64"]);

    let result = run_form(&subject, form).unwrap();
    assert_eq!(result.buffers[1].numbers, (0..64).map(|index| (2 * index).to_string()).collect::<Vec<_>>());
    assert_eq!(result.buffers[1].changed[..3], [false, true, true]);
    assert!(!result.buffers[0].changed.contains(&true));
}

#[test]
fn a_kernel_that_works_on_tiles_gets_rows_whole_matrices_and_dynamic_lds() {
    let source = "
        @tile = external addrspace(3) global [0 x float]
        define amdgpu_kernel void @transpose(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %side) {
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          %row = mul i32 %y, %side
          %at = add i32 %row, %x
          %from = getelementptr float, ptr addrspace(1) %in, i32 %at
          %cell = getelementptr float, ptr addrspace(3) @tile, i32 %at
          %value = load float, ptr addrspace(1) %from
          store volatile float %value, ptr addrspace(3) %cell
          %column = mul i32 %x, %side
          %mirrored = add i32 %column, %y
          %to = getelementptr float, ptr addrspace(1) %out, i32 %mirrored
          store float %value, ptr addrspace(1) %to
          ret void
        }";
    for (triple, cpu) in [("amdgcn--", "gfx600"), (HSA, "gfx1100")] {
        let subject = ours(source, triple, cpu);
        let form = suggested(&subject, 0);
        assert_eq!(form.group_size, "16, 16");
        let result = run_form(&subject, form).unwrap();
        assert_eq!(result.stop.map(|stop| stop.message), None);
        let written = result.buffers[1].changed.iter().enumerate().filter(|(_, is_changed)| **is_changed);
        assert!(written.map(|(at, _)| at).eq((0..16).flat_map(|row| 64 * row..64 * row + 16)), "{cpu}");
    }
}

#[test]
fn a_function_gets_a_value_in_each_lane() {
    let subject =
        ours("define <2 x i64> @f(<2 x i64> %a) { %b = add <2 x i64> %a, %a ret <2 x i64> %b }", HSA, "gfx900");
    let mut form = suggested(&subject, 0);
    assert_eq!(run_form(&subject, form.clone()).unwrap().results[63], "252, 254");
    form.arguments[0].numbers = "[4611686018427387903, -1] 3 * 2".into();
    assert_eq!(run_form(&subject, form).unwrap().results[..2], ["9223372036854775806, -2", "6, 6"]);
}

#[test]
fn a_mistake_in_the_form_is_named() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let refusal = |change: fn(&mut LaunchForm)| {
        let mut form = suggested(&subject, 0);
        change(&mut form);
        run_form(&subject, form).err().unwrap().message
    };
    assert_eq!(refusal(|form| form.arguments[1].numbers = "1 two".into()), "%x: `two` is not a number");
    assert!(refusal(|form| form.arguments[1].numbers = "0*99999999999".into()).contains("at most 1048576 numbers"));
    assert!(refusal(|form| form.arguments[1].numbers = "-9000000000..9000000000".into()).contains("at most"));
    assert_eq!(refusal(|form| form.groups = "1 2 3 4".into()), "Groups: give up to three whole numbers, not `1 2 3 4`");
    assert_eq!(refusal(|form| form.group_size = "2000".into()), "Group size must give from 1 to 1024 work-items");
    assert_eq!(refusal(|form| form.arguments[3].numbers = "2.5".into()), "%n: 2.5 is not a number of type i32");
    assert_eq!(refusal(|form| form.function = "gone".into()), "the IR defines no function `gone`");
}

#[test]
fn a_run_that_stops_tells_the_wave_the_step_and_the_line() {
    let subject = ours(SAXPY, HSA, "gfx1100");
    let mut form = suggested(&subject, 0);
    form.arguments[1].numbers = "0..40".into();
    let result = run_form(&subject, form).unwrap();
    let stop = result.stop.unwrap();
    assert!(stop.is_fault && stop.message.ends_with("is out of bounds, in lane 8"), "{}", stop.message);
    assert!(line_of(text_of(&subject), stop.line).starts_with("global_load_b32"));

    let moment = stop.moment.unwrap();
    assert_eq!((moment.group, moment.wave), (0, 1));
    let path = trace(StepJob { subject, launch: result.launch, moment, lane: 0 }).unwrap();
    assert_eq!((path.waves_per_group, path.lines.len() as u32), (2, moment.step + 1));
    assert_eq!(path.lines.last().copied(), stop.line);
}

#[test]
fn a_step_shows_exec_and_the_registers_of_each_lane() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let mut form = suggested(&subject, 0);
    form.arguments[3].numbers = "3".into();
    let launch = run_form(&subject, form).unwrap().launch;
    let job = StepJob { subject: subject.clone(), launch, moment: Moment::default(), lane: 0 };
    let lines = trace(job.clone()).unwrap().lines;
    let after = |opcode: &str| {
        let index = lines.iter().position(|&line| line_of(text_of(&subject), Some(line)).starts_with(opcode)).unwrap();
        step(StepJob { moment: Moment { step: index as u32 + 1, ..job.moment }, ..job.clone() }).unwrap()
    };

    let start = step(job.clone()).unwrap();
    assert!(start.exec.iter().all(|&is_on| is_on));
    assert_eq!((&*start.vectors[0].name, &*start.vectors[0].words[63]), ("v0", "0000003f"));
    let loading = after("global_load");
    assert_eq!(loading.exec.iter().filter(|&&is_on| is_on).count(), 3);
    assert_eq!(loading.vectors.iter().filter(|register| register.is_being_loaded).count(), 1);
    let product = after("v_mul_f32").vectors.into_iter().find(|register| register.was_just_written).unwrap();
    assert_eq!(product.words[..3], ["00000000", "40000000", "40800000"]);
    assert!(!product.is_being_loaded);
}

#[test]
fn a_step_shows_lds_and_the_frame_of_each_call() {
    for cpu in ["gfx900", "gfx1100"] {
        let subject = ours(CALL, HSA, cpu);
        let report = gfxc_driver::compile(&subject.request);
        let launch = run_form(&subject, suggested(&subject, 0)).unwrap().launch;
        let job = StepJob { subject, launch, moment: Moment::default(), lane: 5 };
        let depths = trace(job.clone()).unwrap().depths;
        assert_eq!(depths.last(), Some(&0));
        let last_inside = depths.iter().rposition(|&depth| depth == 1).unwrap() as u32;
        let seen = step(StepJob { moment: Moment { step: last_inside, ..job.moment }, ..job }).unwrap();

        assert_eq!(seen.lds[7], "00000007");
        let held = |call: &Activation, variable: &str| {
            let function = report.functions.iter().find(|function| function.name == call.function).unwrap();
            let slot = function.frame.slots.iter().find(|slot| slot.name == variable).unwrap();
            call.words[slot.offset as usize / 4].clone()
        };
        assert_eq!([held(&seen.calls[0], "%own"), held(&seen.calls[1], "%kept")], ["00000005", "00000105"]);
    }
}

fn examined(ours: &Subject, theirs: Code) -> Examination {
    examine(ExamineJob { ours: ours.clone(), theirs, form: None }, &mut |_| {}).unwrap()
}

#[test]
fn llcs_code_agrees_and_has_the_figures_of_its_comments() {
    let ir = SAXPY.replace("i32 %n) {", "i32 %n) \"amdgpu-num-vgpr\"=\"200\" { call void asm \"\", \"~{v99}\"()");
    for (triple, cpu) in [(HSA, "gfx900"), (HSA, "gfx1100"), ("amdgcn-amd-amdpal", "gfx1030"), ("amdgcn--", "gfx803")] {
        let subject = ours(&ir, triple, cpu);
        let text = llc_assembly(&subject);
        let comment = |name: &str| text.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().ok();
        let object = base64::engine::general_purpose::STANDARD.encode(llc(&subject, "obj"));
        for theirs in [Code::Assembly(text.clone()), Code::Object(object)] {
            let measures = measure(ExamineJob { ours: subject.clone(), theirs: theirs.clone(), form: None }).unwrap();
            let found = examined(&subject, theirs);
            let (finding, figures) = (&found.functions[0].finding, &measures.theirs[0]);
            assert_eq!(measures.ours[0].name, "saxpy");
            assert!(matches!(finding, Finding::Agree), "{triple} {cpu}");
            assert_eq!(
                (figures.occupancy, Some(figures.vgprs)),
                (comment("; Occupancy:"), comment("; NumVgprs:")),
                "{cpu}"
            );
            assert!(found.text.contains("s_endpgm") && found.processor == cpu);
            assert!(measures.metadata.contains(".vgpr_count") || measures.metadata.contains("COMPUTE_PGM_RSRC1"));
        }
    }
}

#[test]
fn a_missing_wait_is_found_at_the_line_that_needs_it() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let found = examined(&subject, Code::Assembly(llc_assembly(&subject).replace("vmcnt(0)", "vmcnt(1)")));
    let Finding::Differ { what, stop: Some(stop), .. } = &found.functions[0].finding else { panic!("it agrees") };
    assert!(what.contains("v_mul_f32") && *what == stop.message, "{what}");
    assert!(line_of(&found.text, stop.line).starts_with("v_mul_f32"));
    assert_eq!(found.functions[0].breaches[0].line, stop.line);
}

#[test]
fn a_wrong_opcode_is_found_by_the_value_that_it_leaves() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let found = examined(&subject, Code::Assembly(llc_assembly(&subject).replace("v_mul_f32", "v_add_f32")));
    let Finding::Differ { what, stop: None, launch, blamed } = &found.functions[0].finding else { panic!("it agrees") };
    assert!(what.contains("the IR gives"), "{what}");
    assert!(gfxc_sim::Launch::from_json(launch).is_ok());
    let last: Vec<_> = blamed.iter().rev().map(|&line| line_of(&found.text, Some(line))).collect();
    assert!(last[0].starts_with("global_store") && last[1].starts_with("v_add_f32"), "{last:?}");
}

#[test]
fn a_launch_from_the_form_covers_only_what_it_reaches() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let mut form = signatures(subject.clone()).unwrap().remove(0).suggested;
    form.arguments[3].numbers = "0".into();
    let mut told = Vec::new();
    let mut coverage = |form| {
        let job = ExamineJob { ours: subject.clone(), theirs: subject.code.clone(), form };
        examine(job, &mut |words| told.push(words.to_owned())).unwrap().functions.remove(0).coverage
    };
    let (sought, given) = (coverage(None), coverage(Some(form)));
    assert!(sought.is_enough && sought.missed.is_empty() && !given.is_enough && !given.missed.is_empty());
    assert!(told[0].starts_with("function 1 of 1, input 1,"), "{told:?}");
}

#[test]
fn the_best_input_fills_the_form() {
    let subject = ours(SAXPY, HSA, "gfx900");
    let form = signatures(subject.clone()).unwrap().remove(0).suggested;
    let form = best_input(RunJob { subject: subject.clone(), form }, &mut |_| {}).unwrap();
    let result = run(RunJob { subject, form }).unwrap();
    assert!(result.buffers[1].changed.contains(&true));
}

#[test]
fn a_listing_that_does_not_assemble_is_refused_at_its_line() {
    let job = ExamineJob {
        ours: ours(SAXPY, HSA, "gfx900"),
        theirs: Code::Assembly("s_nop 0\nv_oops v0\n".into()),
        form: None,
    };
    assert_eq!(examine(job, &mut |_| {}).err().unwrap().location.unwrap().start.line, 2);
}

#[test]
fn objects_and_encodings_are_those_of_the_driver() {
    for (triple, cpu, file_type) in [(HSA, "gfx90a", FileType::Hsaco), ("amdgcn-amd-amdpal", "gfx1100", FileType::Obj)]
    {
        let mut subject = ours(CALL, triple, cpu);
        (subject.request.file_type, subject.request.encodings) = (file_type, true);
        let report = gfxc_driver::compile(&subject.request);
        assert_eq!(code_object(subject.clone()).ok(), report.code_object);
        let instructions = report.functions.iter().flat_map(|function| &function.instructions);
        let expected: Vec<_> = instructions.map(|each| (each.line, each.encoding.clone().unwrap().dwords)).collect();
        let found = encodings(subject).unwrap().into_iter().map(|(line, encoding)| (line, encoding.dwords));
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}

macro_rules! declarations {
    ($($name:ty),*) => { [$(format!("export {}\n", <$name>::decl())),*].join("\n") };
}

/// `GFXC_BLESS=1 cargo test` rewrites them.
#[test]
fn the_page_has_our_types() {
    let declarations = declarations![
        Subject,
        Code,
        Signature,
        Parameter,
        RunJob,
        RunResult,
        Buffer,
        Stopped,
        Moment,
        StepJob,
        Trace,
        Snapshot,
        RegisterState,
        Activation,
        ExamineJob,
        Examination,
        Measures,
        Examined,
        Coverage,
        Breach,
        Finding,
        Linted,
        FlowJob,
        Profile,
        Access
    ];
    let expected = format!(
        "// Made from crate/workbench by `GFXC_BLESS=1 cargo test`.\n\n\
         import type {{ Figures, LaunchForm, Request }} from \"./types\";\n\n{declarations}"
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/src/compiler/workbench-types.ts");
    if std::env::var_os("GFXC_BLESS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "{path} is out of date: run `GFXC_BLESS=1 cargo test`");
}
