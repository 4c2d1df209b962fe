//! The two judges share their lane maps and matrix layouts, so these are held against plain mathematics.

mod support;

use gfxc_sim::Launch;
use serde_json::{Value, json};

/// Runs llc's code for a kernel body in one wave, in both judges. `%x` is the lane's input and `%r` its output.
fn per_lane(target: &str, lanes: usize, body: &str, input: &[i64]) -> Vec<i64> {
    let ir = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
          %x = load i32, ptr addrspace(1) %own
          {body}
          store i32 %r, ptr addrspace(1) %own
          ret void
        }}"
    );
    last_buffer(target, &ir, lanes, json!([{"type": "i32", "buffer": input}]))
}

fn last_buffer(target: &str, ir: &str, lanes: usize, arguments: Value) -> Vec<i64> {
    let launch =
        Launch::from_json(&json!({"kernel": "k", "group_size": [lanes, 1, 1], "args": arguments}).to_string()).unwrap();
    let (module, program) = (support::module(ir), support::compiled_by_llc(ir, target));
    let checked = gfxc_sim::check_launch(&module, &program, module.find_function("k").unwrap(), &launch);
    assert_eq!(checked.verdict.to_string(), "agree");
    let (_, numbers) = gfxc_sim::run(&program, None, &launch).unwrap().buffers.pop().unwrap();
    numbers.iter().map(|number| number.as_f64().unwrap() as i64).collect()
}

fn numbers(count: usize, seed: i64) -> Vec<i64> {
    (0..count as i64).map(|index| (index * index * 31 + index * seed) % 101 % 7 - 3).collect()
}

/// Adds `step(previous)` to a running value, once for each step.
fn summing(steps: &[String]) -> String {
    let mut body = "%s0 = add i32 %x, 0\n".to_owned();
    for (index, step) in steps.iter().enumerate() {
        let fetch = step.replace("$", &format!("%s{index}")).replace('#', &index.to_string());
        body += &format!("{fetch}\n%s{} = add i32 %s{index}, %o{index}\n", index + 1);
    }
    body + &format!("%r = add i32 %s{}, 0", steps.len())
}

#[test]
fn a_dpp_scan_gives_prefix_sums() {
    let controls = [(0x111, 15), (0x112, 15), (0x114, 15), (0x118, 15), (0x142, 10), (0x143, 12)];
    let steps = controls.map(|(control, rows)| {
        format!("%o# = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 $, i32 {control}, i32 {rows}, i32 15, i1 false)")
    });
    let input = numbers(64, 5);
    let sums: Vec<i64> = (1..=64).map(|count| input[..count].iter().sum()).collect();
    assert_eq!(per_lane("gfx900", 64, &summing(&steps), &input), sums);
}

#[test]
fn butterflies_give_every_lane_the_total() {
    let dpp = |control: u32| {
        format!("%o# = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 $, i32 {control}, i32 15, i32 15, i1 true)")
    };
    let swizzle = |distance: u32| format!("%o# = call i32 @llvm.amdgcn.ds.swizzle(i32 $, i32 {})", distance << 10 | 31);
    let gather = |distance: u32| {
        format!(
            "%l# = xor i32 %id, {distance}\n%a# = shl i32 %l#, 2\n%o# = call i32 @llvm.amdgcn.ds.bpermute(i32 %a#, i32 $)"
        )
    };
    let across_rows = "%o# = call i32 @llvm.amdgcn.permlanex16.i32(i32 0, i32 $, i32 0, i32 0, i1 false, i1 false)";
    let across_halves = "%o# = call i32 @llvm.amdgcn.permlane64.i32(i32 $)";
    let ways = [
        ("gfx803", [swizzle(1), swizzle(2), dpp(0x141), dpp(0x140), swizzle(16), gather(32)]),
        (
            "gfx1100 +wavefrontsize64",
            [dpp(0xb1), dpp(0x162), gather(4), dpp(0x128), across_rows.into(), across_halves.into()],
        ),
    ];
    for (target, steps) in ways {
        let input = numbers(64, 9);
        assert_eq!(per_lane(target, 64, &summing(&steps), &input), [input.iter().sum::<i64>(); 64], "{target}");
    }
}

/// llc sums a wave's operands with DPP or a loop, and then does one atomic.
#[test]
fn combined_atomics_give_prefix_sums() {
    let body =
        "%old = atomicrmw add ptr addrspace(1) %total, i32 %x syncscope(\"agent\") monotonic\n%r = add i32 %old, 0";
    let input = [numbers(32, 3), vec![0]].concat();
    let sums: Vec<i64> = (0..=32).map(|count| input[..count].iter().sum()).collect();
    assert_eq!(
        per_lane("gfx1201", 32, &format!("%total = getelementptr i32, ptr addrspace(1) %p, i32 32\n{body}"), &input),
        sums
    );
}

/// Multiplies 16 by 16 matrices, of which B is stored by columns. Each lane loads `count` neighbouring halves of a
/// line, and element `item` of its result is in row `item * item_step + lane / 16 * group_step`.
fn product(target: &str, lanes: usize, call: &str, count: usize, [item_step, group_step]: [usize; 2]) {
    let (items, start) = (256 / lanes, if count == 16 { 0 } else { count });
    let mut ir = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %d) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %line = and i32 %id, 15
          %group = lshr i32 %id, 4
          %k = mul i32 %group, {start}
          %pa = getelementptr [16 x half], ptr addrspace(1) %a, i32 %line, i32 %k
          %pb = getelementptr [16 x half], ptr addrspace(1) %b, i32 %line, i32 %k
          %x = load <{count} x half>, ptr addrspace(1) %pa, align 8
          %y = load <{count} x half>, ptr addrspace(1) %pb, align 8
          %z = call <{items} x float> @llvm.amdgcn.{call}(<{count} x half> %x, <{count} x half> %y, <{items} x float> zeroinitializer{})
          %first = mul i32 %group, {group_step}\n",
        if call.starts_with("mfma") { ", i32 0, i32 0, i32 0" } else { "" }
    );
    for item in 0..items {
        ir += &format!(
            "%row{item} = add i32 %first, {}
             %p{item} = getelementptr [16 x float], ptr addrspace(1) %d, i32 %row{item}, i32 %line
             %e{item} = extractelement <{items} x float> %z, i32 {item}
             store float %e{item}, ptr addrspace(1) %p{item}\n",
            item * item_step
        );
    }
    let (a, b) = (numbers(256, 17), numbers(256, 40));
    let expected: Vec<i64> =
        (0..256).map(|at| (0..16).map(|k| a[at / 16 * 16 + k] * b[at % 16 * 16 + k]).sum()).collect();
    let arguments = json!([{"type": "f16", "buffer": a}, {"type": "f16", "buffer": b}, {"type": "f32", "zeros": 256}]);
    assert_eq!(last_buffer(target, &(ir + "ret void\n}"), lanes, arguments), expected, "{target}");
}

#[test]
fn matrix_instructions_multiply_matrices() {
    product("gfx908", 64, "mfma.f32.16x16x16f16", 4, [1, 4]);
    product("gfx942", 64, "mfma.f32.16x16x16f16", 4, [1, 4]);
    product("gfx1100", 32, "wmma.f32.16x16x16.f16", 16, [2, 1]);
    product("gfx1201", 32, "wmma.f32.16x16x16.f16", 8, [1, 8]);
}
