//! IR from the middle of llc's pipeline gives code that does what the first IR says.

mod support;

use support::{file, flags, gfxc, gfxc_json, llvm};

/// Divergent branches in loops with several exits, and LDS that two kernels reach through calls.
const MODULE: &str = r#"
@common = internal addrspace(3) global [64 x i32] poison
@own = internal addrspace(3) global [64 x i32] poison
@other = internal addrspace(3) global [64 x i32] poison
@extra = internal addrspace(3) global [256 x i32] poison

define internal i32 @walk(i32 %lane, i32 %start) noinline {
entry:
  %cell = getelementptr i32, ptr addrspace(3) @common, i32 %lane
  store volatile i32 %start, ptr addrspace(3) %cell
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next.i, %join ]
  %x = phi i32 [ %start, %entry ], [ %z, %join ]
  %is.odd = trunc i32 %x to i1
  br i1 %is.odd, label %inner, label %even
inner:
  %y = phi i32 [ %x, %outer ], [ %half, %again ]
  %half = lshr i32 %y, 1
  %is.five = icmp eq i32 %half, 5
  br i1 %is.five, label %done, label %again
again:
  %is.large = icmp ugt i32 %half, %lane
  br i1 %is.large, label %inner, label %join
even:
  %kept = load volatile i32, ptr addrspace(3) %cell
  %sum = add i32 %kept, %i
  br label %join
join:
  %z = phi i32 [ %half, %again ], [ %sum, %even ]
  %next.i = add i32 %i, 1
  %turns = and i32 %lane, 3
  %more = icmp ult i32 %i, %turns
  br i1 %more, label %outer, label %done
done:
  %result = phi i32 [ %i, %inner ], [ %z, %join ]
  ret i32 %result
}

define internal i32 @swap(i32 %lane, i32 %value) noinline {
  %cell = getelementptr i32, ptr addrspace(3) @other, i32 %lane
  %old = atomicrmw xchg ptr addrspace(3) %cell, i32 %value monotonic
  ret i32 %old
}

define amdgpu_kernel void @first(ptr addrspace(1) %out, i32 %seed) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %start = mul i32 %lane, %seed
  %mine = getelementptr i32, ptr addrspace(3) @own, i32 %lane
  %theirs = getelementptr i32, ptr addrspace(3) @other, i32 %lane
  store volatile i32 %lane, ptr addrspace(3) %mine
  store volatile i32 %seed, ptr addrspace(3) %theirs
  %a = call i32 @walk(i32 %lane, i32 %start)
  %b = call i32 @swap(i32 %lane, i32 %a)
  %c = load volatile i32, ptr addrspace(3) %mine
  %d = load volatile i32, ptr addrspace(3) %theirs
  %ab = xor i32 %b, %c
  %all = add i32 %ab, %d
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %all, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @second(ptr addrspace(1) %out) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @extra, i32 %lane
  store volatile i32 7, ptr addrspace(3) %cell
  %a = call i32 @walk(i32 %lane, i32 %lane)
  %unknown = call i32 @swap(i32 %lane, i32 %a)
  %b = call i32 @swap(i32 %lane, i32 0)
  %c = load volatile i32, ptr addrspace(3) %cell
  %all = add i32 %b, %c
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %all, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
"#;

#[test]
fn each_dump_agrees_with_the_ir_that_llc_was_given() {
    let source = file("before-llc.ll", MODULE);
    for target in ["gfx900", "gfx1100", "gfx1201/O0"] {
        for (stop, marks) in [
            ("-stop-after=amdgpu-lower-module-lds", &["lds.kernel.id", "lds.offset.table"][..]),
            ("-stop-before=amdgpu-isel", &["amdgcn.if.i", "amdgcn.else", "if.break", "amdgcn.loop", "end.cf"]),
        ] {
            let flags = flags(target.trim_end_matches("/O0"));
            let arguments = [&source, stop, "-amdgpu-lower-module-lds-strategy=table", "-o", "-", &flags[0], &flags[1]];
            let dump = String::from_utf8(llvm("llc", &arguments)).unwrap();
            assert!(marks.iter().all(|mark| dump.contains(mark)), "{dump}");
            let listing = gfxc(&[&file("from-llc.mir", dump), "-o", "-"], target).unwrap();
            let verdicts =
                gfxc_json(&["check", &source, "--asm", &file("from-llc.s", listing), "--json"], target).unwrap();
            for kernel in ["first", "second"] {
                let verdict = verdicts["functions"][kernel].as_str().unwrap();
                assert!(verdict.starts_with("agree"), "{kernel} on {target}, {stop}: {verdict}");
            }
        }
    }
}

#[test]
fn a_mask_that_the_program_reads_or_makes_is_refused() {
    for body in [
        "%pair = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %c)\n%mask = extractvalue { i1, i64 } %pair, 1\nret i64 %mask",
        "%done = call i1 @llvm.amdgcn.loop.i64(i64 %m)\nret i64 0",
    ] {
        let source = file("stray-mask.ll", format!("define i64 @f(i1 %c, i64 %m) {{\n{body}\n}}"));
        assert!(gfxc(&[&source, "-o", "-"], "gfx900").unwrap_err().contains("as an ordinary value"));
    }
}
