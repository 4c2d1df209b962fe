//! The reported worst-case stack, held against the simulator: it is enough, and little less is not.

mod support;

use gfxc_driver::Request;
use serde_json::json;

/// Through a pointer into `walk`, which recurses `%depth` deep and ends in `leaf`. That writes its last dword.
const PROGRAM: &str = "
define amdgpu_kernel void @kernel(i32 %depth) {
  %is_deep = icmp ne i32 %depth, 0
  %callee = select i1 %is_deep, ptr @walk, ptr @leaf
  call void %callee(i32 %depth)
  ret void
}
define internal void @walk(i32 %left) noinline {
  %own = alloca [5 x i32], addrspace(5)
  %rest = sub i32 %left, 1
  %is_last = icmp eq i32 %rest, 0
  br i1 %is_last, label %bottom, label %deeper
deeper:
  call void @walk(i32 %rest)
  br label %done
bottom:
  call void @leaf(i32 %rest)
  br label %done
done:
  store volatile i32 %left, ptr addrspace(5) %own
  ret void
}
define internal void @leaf(i32 %value) noinline {
  %own = alloca [9 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %own, i32 8
  store volatile i32 %value, ptr addrspace(5) %last
  ret void
}";

const DEPTH: u32 = 5;
/// Of the leaf's frame, only the emergency slot is never written.
const UNUSED_BYTES: u64 = 4;

#[test]
fn a_run_fits_in_the_worst_case_and_not_in_less() {
    let input = support::file("worst-case.ll", PROGRAM);
    for target in ["gfx900", "gfx942", "gfx1030", "gfx1030/wave64", "gfx1100/wave64", "gfx1201"] {
        let mut request = Request::new(PROGRAM);
        request.cpu = target.replace("/wave64", "");
        request.mattr = if target.ends_with("wave64") { "+wavefrontsize64" } else { "" }.into();
        request.recursion_depth = DEPTH;
        request.indirect_callees = Some(vec!["walk".into(), "leaf".into()]);
        let stack = gfxc_driver::compile(&request).stacks.remove(0);
        assert!(stack.unbounded.is_empty());

        let run = |depth: u32, bytes: u64| {
            let arguments = [json!({ "type": "u32", "value": depth })];
            let launch = json!({ "kernel": "kernel", "groups": [1, 1, 1], "group_size": [64, 1, 1], "args": arguments, "stack": bytes });
            support::gfxc(&["run", &input, "--launch", &support::file("worst-case.json", launch.to_string())], target)
        };
        run(DEPTH, stack.bytes_per_lane).unwrap_or_else(|said| panic!("{target}: {said}"));
        for (depth, bytes) in [(DEPTH, stack.bytes_per_lane - UNUSED_BYTES - 4), (DEPTH + 1, stack.bytes_per_lane)] {
            let said = run(depth, bytes).expect_err(target);
            assert!(said.contains("the run stopped") && said.contains("scratch"), "{target}: {said}");
        }
    }
}
