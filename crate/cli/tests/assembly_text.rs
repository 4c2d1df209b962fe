//! Output that the simulator cannot run: it must hold the expected lines, and LLVM's assembler must take it.

mod support;

#[track_caller]
fn check(name: &str, target: &str, source: &str, expected: &[&str]) {
    let text = support::gfxc(&[&support::file(&format!("{name}.ll"), source), "-o", "-"], target).unwrap();
    let text = String::from_utf8(text).unwrap();
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = spaced.as_str();
    for part in expected {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is missing or out of order in\n{text}")).1;
    }
    support::assemble_with_llvm(name, &text, target);
}

#[test]
fn debug_locations_become_line_directives() {
    let source = r#"
        define float @f(float %x) !dbg !1 {
          %a = fmul float %x, %x, !dbg !3
          %b = call float @llvm.floor.f32(float %a), !dbg !4
          ret float %b
        }
        !0 = !DIFile(filename: "a \22b\22.cl", directory: "/src")
        !1 = distinct !DISubprogram(name: "f", file: !0, line: 3)
        !2 = distinct !DISubprogram(name: "g", file: !DIFile(filename: "b.h", directory: "/src"), line: 1)
        !3 = !DILocation(line: 4, column: 9, scope: !1)
        !4 = !DILocation(line: 70, column: 2, scope: !2, inlinedAt: !3)"#;
    let files = r#".file 1 "/src" "a \042b\042.cl" .file 2 "/src" "b.h""#;
    check("lines", "gfx900", source, &[files, "f: .loc 1 3 0", ".loc 1 4 9 v_mul_f32", ".loc 2 70 2 v_floor_f32"]);
}

#[test]
fn a_constraint_may_offer_alternatives_and_the_text_may_name_a_clobber() {
    let source = r#"
        define void @f(i32 %x) {
          call void asm sideeffect "; $0 $1 $2 ${3} $$3", "vI,sv,v={v5},~{vcc}"(i32 4, i32 %x, i32 %x)
          ret void
        }"#;
    check("constraints", "gfx900", source, &["; 4 v0 v5 vcc $3"]);
}

/// A branch on `%n` around `middle`, which turns `%x0` into `%last`.
fn branch_around(middle: &str) -> String {
    format!(
        "define float @f(float %x0, i32 inreg %n) {{
         start:
           %skips = icmp eq i32 %n, 0
           br i1 %skips, label %end, label %long
         long:
           {middle}
           br label %end
         end:
           %result = phi float [%x0, %start], [%last, %long]
           ret float %result
         }}"
    )
}

#[test]
fn a_branch_reaches_past_code_that_hazards_and_hints_lengthen() {
    let root = |at: usize| format!("%x{} = call float @llvm.amdgcn.rsq.f32(float %x{at})\n", at + 1);
    let chain = |count: usize| (0..count).map(root).collect::<String>() + &format!("%last = fneg float %x{count}");
    check("near", "gfx1100", &branch_around(&chain(10_000)), &["s_cbranch", "v_rsq_f32"]);
    check("far", "gfx1100", &branch_around(&chain(13_250)), &["s_getpc_b64", "s_setpc_b64", "v_rsq_f32"]);
}

#[test]
fn a_branch_reaches_past_long_inline_assembly() {
    let lines = "s_nop 0\\0A".repeat(40_000);
    let middle = format!(r#"%last = call float asm sideeffect "{lines}", "=v,0"(float %x0)"#);
    check("far-assembly", "gfx900", &branch_around(&middle), &["s_getpc_b64", "s_setpc_b64", "s_nop 0"]);
}

#[test]
fn a_compressed_export_may_be_undefined() {
    let source = "
        define amdgpu_ps void @f(<2 x half> inreg %x) {
          call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 15, <2 x half> undef, <2 x half> %x, i1 true, i1 true)
          ret void
        }";
    check("export", "gfx900/pal", source, &["exp mrt0", "done compr vm"]);
}

#[test]
fn wave_sync_data_is_in_an_even_register() {
    let source = "
        define void @f(i32 %even, i32 %odd) {
          call void @llvm.amdgcn.ds.gws.init(i32 %odd, i32 0)
          ret void
        }";
    check("wave-sync", "gfx90a", source, &["ds_gws_init"]);
}

#[test]
fn a_fat_pointer_argument_is_passed_by_value() {
    let source = "define amdgpu_kernel void @f(i32 %x, ptr addrspace(7) %p) { ret void }";
    check("fat-argument", "gfx942", source, &[".offset: 16 .size: 32 .value_kind: by_value"]);
}

#[test]
fn an_atomic_on_a_buffer_keeps_its_scope() {
    let source = r#"
        define void @f(ptr addrspace(7) inreg %p) {
          store atomic i32 1, ptr addrspace(7) %p syncscope("agent") monotonic, align 4
          atomicrmw add ptr addrspace(7) %p, i32 1 monotonic
          ret void
        }"#;
    check("buffer-scope", "gfx1201", source, &["buffer_store_b32", "SCOPE_DEV", "buffer_atomic_add_u32", "SCOPE_SYS"]);
}

#[test]
fn a_short_gather_has_room_for_four_registers_on_gfx9() {
    let source = "
        define amdgpu_ps <2 x float> @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x) {
          %texels = call <4 x half> @llvm.amdgcn.image.gather4.lz.2d(
            i32 1, float %x, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          %result = bitcast <4 x half> %texels to <2 x float>
          ret <2 x float> %result
        }";
    check("gather", "gfx900/pal", source, &["image_gather4_lz v[0:1]", "; NumVgprs: 4"]);
}

#[test]
fn ray_tracing_updates_operands_in_place() {
    let source = "
        define { { <10 x i32>, <3 x float>, <3 x float> }, { i32, i32 } } @f(
            i64 %node, <3 x float> %ray, <8 x i32> %children, <4 x i32> inreg %tree) {
          %hit = call { <10 x i32>, <3 x float>, <3 x float> } @llvm.amdgcn.image.bvh8.intersect.ray(
            i64 %node, float 1.0, i8 3, <3 x float> %ray, <3 x float> %ray, i32 0, <4 x i32> %tree)
          %next = call { i32, i32 } @llvm.amdgcn.ds.bvh.stack.push8.pop1.rtn(i32 0, i32 7, <8 x i32> %children, i32 5)
          %a = insertvalue { { <10 x i32>, <3 x float>, <3 x float> }, { i32, i32 } } poison,
            { <10 x i32>, <3 x float>, <3 x float> } %hit, 0
          %b = insertvalue { { <10 x i32>, <3 x float>, <3 x float> }, { i32, i32 } } %a, { i32, i32 } %next, 1
          ret { { <10 x i32>, <3 x float>, <3 x float> }, { i32, i32 } } %b
        }";
    check("rays", "gfx1201", source, &["image_bvh8_intersect_ray", "s_wait_bvhcnt 0x0"]);
}

fn refusal(name: &str, target: &str, source: &str) -> String {
    support::gfxc(&[&support::file(&format!("{name}.ll"), source), "-o", "-"], target).unwrap_err()
}

#[test]
fn a_named_register_must_exist_and_hold_the_whole_value() {
    let source =
        |ty, name| format!("define {ty} @f() {{ %x = call {ty} asm \"; $0\", \"={{{name}}}\"()\n ret {ty} %x }}");
    for (target, ty, name) in [
        ("gfx803", "i64", "m0"),
        ("gfx803", "i64", "exec_hi"),
        ("gfx803", "i128", "vcc"),
        ("gfx1030", "i128", "s104"),
        ("gfx600", "i64", "flat_scratch"),
        ("gfx1030", "i32", "flat_scratch_hi"),
    ] {
        let error = refusal("named", target, &source(ty, name));
        assert!(error.contains(&format!("constraint `={{{name}}}`")), "{error}");
    }
    check("named", "gfx900", &source("i64", "flat_scratch"), &["; flat_scratch"]);

    let read = "define i64 @f() { %x = call i64 @llvm.read_register.i64(metadata !0)\n ret i64 %x }
                !0 = !{!\"flat_scratch\"}";
    assert!(refusal("read", "gfx1100", read).contains("from gfx7 to gfx9"));
}

#[test]
fn an_input_whose_register_holds_an_argument_cannot_be_read() {
    let source = r#"
        define i32 @f(<8 x i32> inreg %x) "amdgpu-no-workgroup-id-y" {
          %y = call i32 @llvm.amdgcn.workgroup.id.y()
          ret i32 %y
        }"#;
    assert!(refusal("ruled-out", "gfx900", source).contains("does not get llvm.amdgcn.workgroup.id.y"));
}

#[test]
fn the_largest_offset_wraps_around() {
    let source = "define i8 @f(ptr addrspace(1) %p) {
                    %far = getelementptr i8, ptr addrspace(1) %p, i64 9223372036854775807
                    %byte = load i8, ptr addrspace(1) %far
                    ret i8 %byte
                  }";
    check("largest-offset", "gfx900", source, &["global_load_ubyte", "offset:-1"]);
}

#[test]
fn gds_is_refused_where_there_is_none() {
    let source = "define void @f(ptr addrspace(2) %p) { store i32 1, ptr addrspace(2) %p\n ret void }";
    let error = refusal("gds", "gfx1201", source);
    assert!(error.contains("gfx1201 has no GDS"), "{error}");
}

#[test]
fn a_chain_function_gets_its_scratch_descriptor_back_after_a_call() {
    let source = r#"
        declare amdgpu_gfx i32 @helper(i32)
        define amdgpu_cs_chain void @chained(i32 %x) {
          %slot = alloca i32, addrspace(5)
          %result = call amdgpu_gfx i32 @helper(i32 %x)
          store volatile i32 %result, ptr addrspace(5) %slot
          ret void
        }"#;
    let expected = ["s_swappc_b64", "s[48:49], s[0:1]", "s[50:51], s[2:3]", "buffer_store_dword v0, off, s[48:51]"];
    check("chain", "gfx1030/pal", source, &expected);
}

#[test]
fn odd_names_stay_names_in_assembly_and_metadata() {
    let names = ["a\"b", "two\nlines", "a: [b", "# c", "true", "\\", "é; x", "v0", "- x", "*/", "x\r.byte 1", "..."];
    for (index, name) in names.into_iter().enumerate() {
        let spelt: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        let source = format!(
            r#"source_filename = "{spelt}"
            @"{spelt}.data" = addrspace(1) global i32 1
            define void @"{spelt}.callee"() {{
              %"{spelt}" = alloca i32, addrspace(5)
              store volatile i32 0, ptr addrspace(5) %"{spelt}"
              store i32 2, ptr addrspace(1) @"{spelt}.data"
              ret void
            }}
            define amdgpu_kernel void @"{spelt}"(i32 %"{spelt}.argument") {{
              br label %"{spelt}"
            "{spelt}":
              call void @"{spelt}.callee"()
              ret void
            }}"#
        );
        let file = format!("odd-name-{index}");
        check(&file, "gfx900", &source, &[]);
        let bytes =
            support::gfxc(&[&support::file(&format!("{file}.ll"), &source), "-filetype=obj", "-o", "-"], "gfx900");
        let object = gfxc_object::Object::from_bytes(&bytes.unwrap()).unwrap();
        for suffix in ["", ".kd", ".callee", ".data"] {
            assert!(object.symbols.iter().any(|symbol| symbol.name == format!("{name}{suffix}")), "{name:?}{suffix}");
        }
        let metadata = format!("{:?}", object.metadata().unwrap());
        assert!(metadata.contains(&format!("{name:?}")), "{name:?} is not in {metadata}");
    }
}

#[test]
fn inputs_move_only_after_exec_is_set() {
    let merged = "
        define amdgpu_hs {float, float} @f(i32 inreg %counts, float %x, float %y) {
          call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)
          %first = insertvalue {float, float} poison, float %y, 0
          %both = insertvalue {float, float} %first, float %x, 1
          ret {float, float} %both
        }";
    check("merged", "gfx900/pal", merged, &["f: s_bfe_u32", "exec,", "v_mov_b32", "v_mov_b32", "v_mov_b32"]);
    let chain = "
        define amdgpu_cs_chain void @f(ptr inreg %next, i32 inreg %lanes, i32 %kept, i32 %x) {
          %active = call i1 @llvm.amdgcn.init.whole.wave()
          %passed = select i1 %active, i32 %x, i32 %kept
          call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 %lanes, i32 inreg 0, i32 %passed, i32 0)
          unreachable
        }";
    check(
        "whole-wave",
        "gfx1100/pal",
        chain,
        &["s_or_saveexec_b32", ", -1", "v_cndmask_b32_e64 v8, v8, v9, s", "s_setpc"],
    );
}

#[test]
fn a_plain_buffer_load_can_give_a_status() {
    let source = "
        define {<2 x i32>, i32} @f(<4 x i32> inreg %buffer) {
          %both = call {<2 x i32>, i32} @llvm.amdgcn.raw.buffer.load.sl_v2i32i32s(<4 x i32> %buffer, i32 8, i32 0, i32 0)
          ret {<2 x i32>, i32} %both
        }";
    check("status", "gfx1030", source, &["v_mov_b32_e32 v2, 0", "buffer_load_dwordx2 v[0:2], off,", "offset:8 tfe"]);
}

#[test]
fn hints_mark_runs_of_loads_and_results_that_are_not_ready() {
    let source = "
        define float @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
          %a = load float, ptr addrspace(1) %p
          %b = load float, ptr addrspace(1) %q
          %sum = fadd float %a, %b
          %root = call float @llvm.amdgcn.sqrt.f32(float %sum)
          %result = fmul float %root, %sum
          ret float %result
        }";
    let loads = "s_clause 0x1 global_load_b32";
    let delay = "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(TRANS32_DEP_1) v_sqrt_f32";
    check("hints", "gfx1201", source, &[loads, "global_load_b32", "v_add_f32", delay, "v_mul_f32"]);
}

#[test]
fn an_update_that_changes_nothing_is_a_load_unless_it_releases() {
    let source = |ordering| {
        format!(
            "define i32 @f(ptr addrspace(1) %p) {{
               %old = atomicrmw add ptr addrspace(1) %p, i32 0 syncscope(\"agent\") {ordering}
               ret i32 %old
             }}"
        )
    };
    check("only-read", "gfx900", &source("acquire"), &["global_load_dword v0, v[0:1], off glc", "buffer_wbinvl1_vol"]);
    check("only-release", "gfx900", &source("release"), &["global_atomic_add"]);
}

#[test]
fn a_trap_that_may_do_nothing_is_followed_by_an_interrupt_and_a_halt() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %bad = icmp eq i32 %id, 3
        br i1 %bad, label %stop, label %go
    stop:
        call void @llvm.trap()
        unreachable
    go:
        store i32 %id, ptr addrspace(1) %out
        ret void
    }";
    let expected = ["s_trap 2", "MSG_RTN_GET_DOORBELL", "lgkmcnt(0)", "MSG_INTERRUPT", "s_sethalt 5 s_cbranch_execnz"];
    check("trap1100", "gfx1100", source, &expected);
}

#[test]
fn the_answer_of_a_barrier_signal_is_awaited() {
    let source = "define amdgpu_cs i32 @f() {
        %first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
        %answer = select i1 %first, i32 5, i32 7
        ret i32 %answer
    }";
    check("isfirst", "gfx1200/pal", source, &["s_barrier_signal_isfirst -1 s_wait_kmcnt 0x0 s_cselect"]);
}

#[test]
fn texels_are_neither_arrays_nor_structs() {
    let calls = [
        "{ [3 x i16], i32 } @llvm.amdgcn.image.load.1d(i32 1, i32 0, <8 x i32> %image, i32 1, i32 0)",
        "{ float, float, i32 } @llvm.amdgcn.image.load.1d(i32 1, i32 0, <8 x i32> %image, i32 1, i32 0)",
        "[3 x float] @llvm.amdgcn.raw.buffer.load.format(<4 x i32> %buffer, i32 0, i32 0, i32 0)",
    ];
    for call in calls {
        let ty = call.split(" @").next().unwrap();
        let source = format!(
            "define amdgpu_ps {ty} @f(<8 x i32> inreg %image, <4 x i32> inreg %buffer) {{
            %texel = call {call}\n ret {ty} %texel }}"
        );
        let error = support::gfxc(&[&support::file("texels.ll", &source), "-o", "-"], "gfx1010/pal").unwrap_err();
        assert!(error.contains("cannot move an array or a struct"), "{error}");
    }
}

#[test]
fn exec_may_be_initialised_twice() {
    let call = "call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)";
    let source = format!("define amdgpu_hs float @f(i32 inreg %counts, float %x) {{\n{call}\n{call}\nret float %x\n}}");
    check("exec-twice", "gfx900/pal", &source, &["f: s_bfe_u32", "s_bfm_b64", "exec,"]);
}

#[test]
fn a_stack_offset_beyond_any_scratch_wraps_around() {
    let source = "
        define void @f() {
          %slot = alloca i32, addrspace(5)
          %far = getelementptr i8, ptr addrspace(5) %slot, i32 67174400
          store volatile i32 1, ptr addrspace(5) %far
          ret void
        }";
    check("far-slot", "gfx900", source, &["s32, 0x400000", "buffer_store_dword"]);
}

/// `llvm-mc` takes the target ID only if its flags say the same, so this is not assembled.
#[test]
fn the_module_chooses_its_target_id() {
    let flags = "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"amdgpu.xnack\", i32 0}\n!1 = !{i32 1, !\"amdgpu.sramecc\", i32 1}";
    let features = "define void @g() \"target-features\"=\"+xnack\" { ret void }";
    for (source, target, id) in [(flags, "gfx942", "gfx942:sramecc+:xnack-"), (features, "gfx906", "gfx906:xnack+")] {
        let path = support::file("target-id.ll", format!("{}{source}", support::VALID));
        let text = String::from_utf8(support::gfxc(&[&path, "-o", "-"], target).unwrap()).unwrap();
        assert!(text.contains(&format!(".amdgcn_target \"amdgcn-amd-amdhsa--{id}\"")), "{text}");
    }
}
