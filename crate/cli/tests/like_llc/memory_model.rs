//! For each ordering, scope and address space: llc's memory instructions, cache bits, invalidations and write-backs,
//! in llc's order, with nothing in flight that llc has waited for.

use std::fmt::Write;

use crate::{Instruction, MARK, compile_with_both, for_targets, instructions, report};

for_targets! {
    gfx600: "gfx600/none",
    gfx700: "gfx700",
    gfx700_pal: "gfx700/pal",
    gfx900: "gfx900",
    gfx90a: "gfx90a",
    gfx90a_split_groups: "gfx90a/tgsplit",
    gfx942: "gfx942",
    gfx942_split_groups: "gfx942/tgsplit",
    gfx1010: "gfx1010",
    gfx1030_cu_mode: "gfx1030/cumode",
    gfx1100: "gfx1100",
    gfx1201: "gfx1201",
    gfx1201_cu_mode: "gfx1201/cumode",
    gfx1250: "gfx1250",
}

/// llc is slow both on long blocks and on many functions.
const CASES_PER_FUNCTION: usize = 5;
const SCOPES: [&str; 6] = ["singlethread", "wavefront", "workgroup", "cluster", "agent", ""];
const UPDATE_ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const CACHE_WORDS: [&str; 8] = ["glc", "slc", "dlc", "sc0", "sc1", "nt", "th", "scope"];
const MEMORY_PREFIXES: [&str; 5] = ["flat_", "global_", "scratch_", "buffer_", "ds_"];

const METADATA: &str = r#"
!0 = !{i32 1}
!1 = !{!"amdgpu-synchronize-as", !"local"}
!2 = !{!"amdgpu-synchronize-as", !"global"}
!3 = !{}
"#;

/// Accesses that neither compiler moves and that need no waits of their own, to show what an operation waits for.
const NEIGHBOURS: &str = r#"
  %early.# = load atomic i32, ptr addrspace(1) %global syncscope("singlethread") monotonic, align 4
  store atomic i32 %x, ptr addrspace(1) %global syncscope("singlethread") monotonic, align 4
  store atomic i32 %x, ptr addrspace(3) %lds syncscope("singlethread") monotonic, align 4
  OPERATION
  store atomic i32 %y, ptr addrspace(1) %global syncscope("singlethread") monotonic, align 4
"#;

/// `%r` names a result that is used.
fn atomics(pointer: &str, scope: &str) -> Vec<String> {
    let loads = ["unordered", "monotonic", "acquire", "seq_cst"];
    let stores = ["unordered", "monotonic", "release", "seq_cst"];
    let exchanges =
        ["monotonic monotonic", "monotonic acquire", "release acquire", "release monotonic", "acquire seq_cst"];
    let mut all = Vec::new();
    all.extend(loads.map(|order| format!("%r = load atomic i32, {pointer} {scope} {order}, align 4")));
    all.extend(stores.map(|order| format!("store atomic i32 %x, {pointer} {scope} {order}, align 4")));
    for result in ["", "%r = "] {
        all.extend(UPDATE_ORDERINGS.map(|order| format!("{result}atomicrmw add {pointer}, i32 %x {scope} {order}")));
    }
    all.extend(exchanges.map(|orders| format!("cmpxchg {pointer}, i32 %x, i32 %y {scope} {orders}")));
    all.push(format!("%r = load atomic volatile i32, {pointer} {scope} acquire, align 4, !nontemporal !0"));
    all.push(format!("store atomic volatile i32 %x, {pointer} {scope} monotonic, align 4, !nontemporal !0"));
    all
}

fn fences(scope: &str) -> Vec<String> {
    let with_order = |order: &&str| ["", ", !mmra !1", ", !mmra !2"].map(|only| format!("fence {scope} {order}{only}"));
    UPDATE_ORDERINGS[1..].iter().flat_map(with_order).collect()
}

fn plain_accesses(pointer: &str) -> Vec<String> {
    let mut all = Vec::new();
    for (volatile, hint) in [("", ""), ("volatile", ""), ("", ", !nontemporal !0"), ("volatile", ", !nontemporal !0")] {
        all.push(format!("%r = load {volatile} i32, {pointer}, align 4{hint}"));
        all.push(format!("store {volatile} i32 %x, {pointer}, align 4{hint}"));
    }
    for volatile in ["", "volatile"] {
        all.push(format!("%r = load {volatile} i32, {pointer}, align 4, !amdgpu.last.use !3"));
        all.push(format!("%r = atomicrmw {volatile} add {pointer}, i32 %x monotonic, !nontemporal !0"));
    }
    all
}

fn operations(target: &str) -> Vec<String> {
    let mut pointers = vec!["ptr addrspace(1) %target", "ptr addrspace(3) %target.lds"];
    pointers.extend((!target.starts_with("gfx6")).then_some("ptr %flat"));
    let mut all: Vec<_> = pointers.iter().flat_map(|pointer| plain_accesses(pointer)).collect();
    // Private atomics are plain accesses. llc ignores the scope of those on buffers, which we do not.
    let others = ["ptr addrspace(5) %private", "ptr addrspace(7) %buffer"].into_iter().flat_map(plain_accesses);
    all.extend(others.filter(|operation| !operation.contains("atomicrmw")));
    for name in SCOPES {
        for name in [name, format!("{name}-one-as").trim_start_matches('-')] {
            let scope = format!("syncscope(\"{name}\")");
            all.extend(pointers.iter().flat_map(|pointer| atomics(pointer, &scope)));
            all.extend(fences(&scope));
        }
    }
    all
}

fn module(operations: &[String]) -> String {
    let mut text = String::new();
    for (number, group) in operations.chunks(CASES_PER_FUNCTION).enumerate() {
        _ = writeln!(
            text,
            "define void @f{number}(ptr addrspace(1) %global, ptr addrspace(3) %lds, ptr addrspace(1) %target, \
             ptr addrspace(3) %target.lds, ptr %flat, ptr addrspace(5) %private, i32 %x, i32 %y, \
             ptr addrspace(8) inreg %resource) {{\n\
             %buffer = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)"
        );
        for (index, operation) in group.iter().enumerate() {
            // An access that is neither atomic nor volatile may move past its neighbours.
            let is_pinned = ["atomic", "cmpxchg", "fence", "volatile"].iter().any(|word| operation.contains(word));
            let body = if is_pinned { NEIGHBOURS.replace("OPERATION", operation) } else { operation.clone() };
            let used = |name: &str| if body.contains(name) { format!("i32 {name}") } else { "i32 %x".into() };
            let (early, result) = (used("%early.#"), used("%r ").replace("%r ", "%r.#"));
            let case = format!(
                "call void asm sideeffect \"{MARK}\", \"~{{memory}}\"()\n{}\n\
                 call void asm sideeffect \"; end\", \"v,v,~{{memory}}\"({early}, {result})\n",
                body.replace("%r ", "%r.# ")
            );
            text += &case.replace('#', &index.to_string());
        }
        text += "ret void\n}\n";
    }
    text + METADATA
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Counter {
    Loads,
    Stores,
    Lds,
}

struct Step {
    /// The instruction's name and cache bits.
    text: String,
    /// The earlier steps that may not have finished, each with the counter that would tell.
    in_flight: Vec<(usize, Counter)>,
}

/// The counters that an instruction waits to reach zero.
fn drained(instruction: Instruction, stores_count_apart: bool) -> Vec<Counter> {
    let is_zero = matches!(instruction.words().last(), Some("0x0" | "0"));
    let has = |word: &str| instruction.rest.contains(word);
    let waits_on = |name: &str| instruction.name.starts_with("s_wait") && instruction.name.contains(name) && is_zero;
    let counters = [
        (Counter::Loads, has("vmcnt(0)") || waits_on("loadcnt")),
        (Counter::Stores, (has("vmcnt(0)") && !stores_count_apart) || waits_on("vscnt") || waits_on("storecnt")),
        (Counter::Lds, has("lgkmcnt(0)") || waits_on("dscnt")),
    ];
    counters.into_iter().filter_map(|(counter, is_drained)| is_drained.then_some(counter)).collect()
}

fn steps(case: &str, target: &str) -> Vec<Step> {
    let (mut steps, mut in_flight) = (Vec::new(), Vec::new());
    for instruction in instructions(case.split("; end").next().unwrap()) {
        let drained = drained(instruction, target.starts_with("gfx1"));
        in_flight.retain(|(_, counter)| !drained.contains(counter));
        let name = instruction.name;
        if !MEMORY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        let bits = instruction.words().filter(|word| CACHE_WORDS.contains(&word.split(':').next().unwrap()));
        let text = bits.fold(name.to_string(), |text, bit| text + " " + bit);
        let returns = name.contains("atomic") && ["glc", "sc0", "RETURN"].iter().any(|bit| text.contains(bit));
        let counter = match () {
            _ if name.starts_with("ds_") => Some(Counter::Lds),
            _ if name.contains("load") || returns => Some(Counter::Loads),
            _ if name.contains("inv") => None,
            _ => Some(Counter::Stores),
        };
        let index = steps.len();
        steps.push(Step { text, in_flight: in_flight.clone() });
        in_flight.extend(counter.map(|counter| (index, counter)));
        in_flight.extend(name.starts_with("flat_").then_some((index, Counter::Lds)));
    }
    steps
}

fn difference(theirs: &[Step], ours: &[Step]) -> Option<String> {
    let texts = |steps: &[Step]| steps.iter().map(|step| step.text.as_str()).collect::<Vec<_>>().join("; ");
    if theirs.is_empty() || texts(theirs) != texts(ours) {
        return Some(format!("  llc:  {}\n  gfxc: {}", texts(theirs), texts(ours)));
    }
    theirs.iter().zip(ours).enumerate().find_map(|(at, (their_step, our_step))| {
        let (early, counter) = our_step.in_flight.iter().find(|access| !their_step.in_flight.contains(access))?;
        Some(format!("  step {at} does not wait for step {early} ({counter:?}) in {}", texts(ours)))
    })
}

fn check(target: &str) {
    let operations = operations(target);
    let assemblies = compile_with_both("memory-model", &module(&operations), target);
    let [theirs, ours] =
        assemblies.map(|text| text.split(MARK.trim_end()).skip(1).map(|case| steps(case, target)).collect::<Vec<_>>());
    assert_eq!([theirs.len(), ours.len()], [operations.len(); 2]);
    let differs = |(index, operation): (usize, &String)| {
        Some(format!("{operation}\n{}", difference(&theirs[index], &ours[index])?))
    };
    report(target, &operations.iter().enumerate().filter_map(differs).collect::<Vec<_>>());
}
