//! The reported worst-case stack, held against the simulator: it is enough, and a byte less than is used is caught.

mod support;

use serde_json::{Value, json};
use support::{file, gfxc_json};

const TARGETS: [&str; 10] = [
    "gfx803",
    "gfx900",
    "gfx942",
    "gfx1030",
    "gfx1030/wave64",
    "gfx1100",
    "gfx1100/wave64",
    "gfx1201",
    "gfx1201/wave64",
    "gfx1250",
];

/// The ABI ends each frame that has variables with this many bytes, which nothing here touches.
const EMERGENCY_SLOT: u64 = 4;

/// The deepest path is the second call, whose last frame holds stack arguments and an array that it fills to the end.
const CHAIN: &str = "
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

/// Through a pointer into `walk`, which recurses `%depth` deep and ends in `leaf`. That writes its last dword.
const RECURSION: &str = "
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

/// The worst case of the program's one kernel, which must have a bound.
fn reported(program: &str, assumptions: &[&str], target: &str) -> u64 {
    let stack = &gfxc_json(&[&[program, "--report"], assumptions].concat(), target).unwrap()["stacks"][0];
    assert_eq!(stack["unbounded"], json!([]), "{target}");
    stack["bytesPerLane"].as_u64().unwrap()
}

fn run(program: &str, kernel: &str, arguments: Value, stack: u64, target: &str) -> Result<Value, String> {
    let launch = json!({"kernel": kernel, "group_size": [70, 1, 1], "stack": stack, "args": arguments});
    gfxc_json(&["run", program, "--launch", &file(&format!("stack-{kernel}.json"), launch.to_string())], target)
}

#[test]
fn the_deepest_of_two_calls_sets_the_stack() {
    let program = file("stack-chain.ll", CHAIN);
    for target in TARGETS {
        let arguments = json!([{"type": "i32", "zeros": 1}, {"type": "i32", "value": 31}]);
        let run = |stack| run(&program, "k", arguments.clone(), stack, target);
        let reported = reported(&program, &[], target);
        let used = reported - EMERGENCY_SLOT;
        let output = run(reported).unwrap();
        assert_eq!((&output["buffers"], &output["deepest_stack"]), (&json!({"0": [117]}), &json!(used)), "{target}");
        assert!(output["instructions"].as_u64() > Some(0), "{target}");
        assert!(run(used - 1).unwrap_err().contains("at deep+"), "{target}");
    }
}

#[test]
fn a_recursion_fits_to_the_given_depth_and_no_deeper() {
    const DEPTH: u32 = 5;
    let program = file("stack-recursion.ll", RECURSION);
    for target in TARGETS {
        let run = |depth: u32, stack| run(&program, "kernel", json!([{"type": "u32", "value": depth}]), stack, target);
        let assumptions = [&format!("--recursion-depth={DEPTH}"), "--indirect-callees=walk,leaf"];
        let reported = reported(&program, &assumptions, target);
        run(DEPTH, reported).unwrap_or_else(|said| panic!("{target}: {said}"));
        for (depth, stack) in [(DEPTH, reported - EMERGENCY_SLOT - 1), (DEPTH + 1, reported)] {
            let said = run(depth, stack).expect_err(target);
            assert!(said.contains("the run stopped") && said.contains("scratch"), "{target}: {said}");
        }
    }
}
