//! Code that no compiler would write, and IR that no processor could run, end in a result or a `Stop`.

mod support;

use gfxc_isa::Target;
use gfxc_object::Options;
use gfxc_sim::{Effort, Launch, Output, Program, Stop};

const FUNCTION: &str = "define i32 @f() { ret i32 0 }";

fn load(body: &str, processor: &str) -> Program {
    let options =
        Options { triple: "amdgcn-amd-amdhsa", target: Target::from_id(processor).unwrap(), any_wave_size: false };
    let text = format!(".type f,@function\nf: s_waitcnt 0\n{body}\ns_waitcnt 0\ns_setpc_b64 s[30:31]");
    Program::load(&gfxc_object::assemble(&text, &options).unwrap().object, "").unwrap()
}

fn run(body: &str, processor: &str) -> Result<Output, Stop> {
    let launch = Launch::from_json(r#"{"kernel": "f", "group_size": [2, 1, 1], "dynamic_lds": 64, "stack": 64}"#);
    gfxc_sim::run(&load(body, processor), Some(&support::module(FUNCTION)), &launch.unwrap())
}

#[test]
fn a_wide_load_into_null_writes_nothing() {
    let output = run("s_load_dwordx2 null, s[4:5], 4\nv_mov_b32 v0, 7", "gfx1030").unwrap();
    assert_eq!(output.results, [7, 7]);
}

#[test]
fn a_formatted_load_into_lds_is_not_modelled() {
    let stop = run("s_mov_b32 m0, 0\nbuffer_load_format_x off, s[0:3], 0 lds", "gfx1030").err();
    assert!(matches!(stop, Some(Stop::NotModelled(_))), "{stop:?}");
}

#[test]
fn a_function_may_claim_any_size() {
    assert_eq!(run(".size f, -1\nv_mov_b32 v0, 7", "gfx900").unwrap().results, [7, 7]);
}

#[test]
fn every_opcode_runs_or_stops_with_any_operands() {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32
    };
    // Zeros make addresses that are defined, so that memory instructions get further.
    let zeros: String = (0..4).map(|index| format!("v_mov_b32 v{index}, 0\n")).collect();
    for processor in ["gfx700", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
        let target = Target::from_id(processor).unwrap();
        let (mut tries, mut finished) = (vec![0; gfxc_isa::Op::COUNT], 0);
        for _ in 0..200_000 {
            let dwords = [next() & (next() | 0xffff_0000), next() & next() & next(), next() & next(), next()];
            let Ok((inst, size)) = gfxc_isa::decode(&dwords.map(u32::to_le_bytes).concat(), &target) else { continue };
            tries[inst.op.index()] += 1;
            if tries[inst.op.index()] > 4 || inst.op.is(gfxc_isa::Traits::BRANCH) {
                continue;
            }
            let data: String = dwords[..(size / 4).min(4)].iter().map(|dword| format!(".long {dword}\n")).collect();
            let body = format!("{zeros}s_mov_b32 m0, 4\ns_nop 7\n{data}");
            let outcome = std::panic::catch_unwind(|| run(&body, processor).is_ok());
            finished += usize::from(outcome.unwrap_or_else(|_| panic!("{inst:?} on {processor}")));
        }
        assert!(finished > 300, "only {finished} runs finish on {processor}");
    }
}

#[test]
fn intrinsics_with_impossible_operands_are_skipped() {
    let wmma = "call <2 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %h, <16 x half> %h, <2 x float> zeroinitializer)";
    let to_lds = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) null, i32 2000000000, i32 0, i32 0)";
    let exec = "call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 200)";
    for (call, reason) in [(wmma, "on these types"), (to_lds, "of this size"), (exec, "no defined result")] {
        let module = support::module(&format!(
            "define amdgpu_cs void @f(i32 inreg %n, ptr addrspace(1) %p, <16 x half> %h) {{\n{call}\nret void }}"
        ));
        let verdict = gfxc_sim::check(
            &module,
            &load("s_endpgm", "gfx1100"),
            module.find_function("f").unwrap(),
            Effort::default(),
        )
        .verdict;
        assert!(verdict.to_string().starts_with("skipped") && verdict.to_string().contains(reason), "{verdict}");
    }
}
