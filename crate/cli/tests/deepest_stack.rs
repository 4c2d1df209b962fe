//! A run that is given exactly the reported worst-case stack succeeds, and its deepest path with less is caught.

mod support;

use serde_json::json;
use support::{file, gfxc_json};

const TARGETS: [&str; 7] = ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1030/wave64", "gfx1100", "gfx1201/wave64"];

/// The ABI ends each frame that has variables with this many bytes, which nothing here touches.
const EMERGENCY_SLOT: u64 = 4;

/// The deepest path is the second call, whose last frame holds stack arguments and an array that it fills to the end.
const PROGRAM: &str = "
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %last) {
  %own = alloca [5 x i32], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %own
  %a = call i32 @shallow(i32 %last)
  %b = call i32 @middle(i32 %last)
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
define internal i32 @shallow(i32 %last) noinline {
  %array = alloca [33 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %last
  store volatile i32 10, ptr addrspace(5) %slot
  %value = load volatile i32, ptr addrspace(5) %slot
  ret i32 %value
}
define internal i32 @middle(i32 %last) noinline {
  %own = alloca [3 x i32], addrspace(5)
  store volatile i32 2, ptr addrspace(5) %own
  %value = call i32 @deep(<32 x i32> splat (i32 7), i32 %last)
  %more = add i32 %value, 100
  ret i32 %more
}
define internal i32 @deep(<32 x i32> %wide, i32 %last) noinline {
  %array = alloca [32 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %last
  %element = extractelement <32 x i32> %wide, i32 31
  store volatile i32 %element, ptr addrspace(5) %slot
  %value = load volatile i32, ptr addrspace(5) %slot
  ret i32 %value
}";

#[test]
fn the_reported_stack_is_enough_and_is_needed() {
    let program = file("stack.ll", PROGRAM);
    for target in TARGETS {
        let run = |stack: u64| {
            let arguments = json!([{"type": "i32", "zeros": 1}, {"type": "i32", "value": 31}]);
            let launch = json!({"kernel": "k", "group_size": [70, 1, 1], "stack": stack, "args": arguments});
            gfxc_json(&["run", &program, "--launch", &file("stack.json", launch.to_string())], target)
        };
        let report = gfxc_json(&[&program, "--report"], target).unwrap();
        let reported = report["stacks"][0]["bytesPerLane"].as_u64().unwrap();
        let used = reported - EMERGENCY_SLOT;
        let output = run(reported).unwrap();
        assert_eq!((&output["buffers"], &output["deepest_stack"]), (&json!({"0": [117]}), &json!(used)), "{target}");
        assert!(output["instructions"].as_u64() > Some(0), "{target}");
        assert!(run(used - 1).unwrap_err().contains("at deep+"), "{target}");
    }
}
