//! Measures how many faults planted in llc's code the judges catch.
//!
//! `cargo run -p gfxc-sim --example mutate -- FILE.ll...` compiles each file with llc for several processors. In the
//! kernel, it deletes one wait, deletes one no-op, or swaps one opcode for another with the same operands, and runs
//! `check`. A `launch.json` beside the file adds one more run. It lists the faults that went unnoticed.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;

use gfxc_ir::Module;
use gfxc_isa::{Op, Target};
use gfxc_object::Options;
use gfxc_sim::{Effort, Launch, Program, Verdict};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const PROCESSORS: [&str; 6] = ["gfx803", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1201"];
const MUTANTS_OF_EACH_KIND: usize = 3;

/// Gives what a line becomes, if this kind of fault applies to it.
type Mutation = fn(&str, &Target, usize) -> Option<String>;

const KINDS: [(&str, Mutation); 3] = [("wait", delete_wait), ("no-op", delete_no_op), ("opcode", change_opcode)];

fn is_no_op(line: &str) -> bool {
    ["s_nop", "s_waitcnt_depctr", "s_wait_alu"].iter().any(|name| line.starts_with(name))
}

fn delete_wait(line: &str, _: &Target, _: usize) -> Option<String> {
    (line.starts_with("s_wait") && !is_no_op(line)).then(String::new)
}

fn delete_no_op(line: &str, _: &Target, _: usize) -> Option<String> {
    is_no_op(line).then(String::new)
}

fn change_opcode(line: &str, target: &Target, choice: usize) -> Option<String> {
    let mnemonic = line.split(' ').next()?.trim_end_matches("_e32").trim_end_matches("_e64");
    let op = Op::by_mnemonic(mnemonic, target).filter(|op| op.destination_count() > 0 || op.operands().len() > 1)?;
    let is_alike = |other: &Op| {
        *other != op && other.exists(target) && other.format() == op.format() && other.operands() == op.operands()
    };
    let others: Vec<_> = Op::all().filter(is_alike).collect();
    Some(line.replacen(mnemonic, others.get(choice % others.len().max(1))?.mnemonic(target), 1))
}

/// The verdict on the first kernel; `None` if the text does not assemble.
fn judge(module: &Module, lines: &[&str], target: Target, launch: Option<&Launch>) -> Option<Verdict> {
    let assembly =
        gfxc_object::assemble(&lines.join("\n"), &Options { triple: TRIPLE, target, any_wave_size: false }).ok()?;
    let program = Program::load(&assembly.object, "").ok()?;
    let kernel = gfxc_sim::checkable(module).find(|&function| module.functions[function].conv.is_entry())?;
    match launch.map(|launch| gfxc_sim::check_launch(module, &program, kernel, launch).verdict) {
        Some(verdict @ Verdict::Differ(..)) => Some(verdict),
        given => match gfxc_sim::check(module, &program, kernel, Effort::default()).verdict {
            skipped @ Verdict::Skipped(_) => given.or(Some(skipped)),
            verdict => Some(verdict),
        },
    }
}

fn main() {
    // For each kind: caught, stopped at an instruction that is not modelled, and missed.
    let mut counts = [[0; 3]; KINDS.len()];
    for path in std::env::args().skip(1) {
        let ir = std::fs::read_to_string(&path).unwrap();
        let launch = std::fs::read_to_string(Path::new(&path).with_file_name("launch.json")).ok();
        let (module, launch) = (support::module(&ir), launch.map(|text| Launch::from_json(&text).unwrap()));
        for processor in PROCESSORS {
            let text = support::llvm("llc", &[&format!("-mtriple={TRIPLE}"), &format!("-mcpu={processor}")], &ir);
            let (text, target) = (String::from_utf8(text).unwrap(), Target::from_id(processor).unwrap());
            let lines: Vec<_> = text.lines().collect();
            if !matches!(judge(&module, &lines, target, launch.as_ref()), Some(Verdict::Agree)) {
                continue;
            }
            let kernel = module.functions.values().find(|function| function.conv.is_entry()).unwrap();
            let start = lines.iter().position(|line| line.starts_with(&format!("{}:", kernel.global.name))).unwrap();
            let body = (start..lines.len()).take_while(|&at| !lines[at].starts_with(".Lfunc_end"));
            for ((name, mutation), counts) in KINDS.iter().zip(&mut counts) {
                let mutants: Vec<_> =
                    body.clone().filter_map(|at| Some((at, mutation(lines[at].trim(), &target, at)?))).collect();
                let step = mutants.len().div_ceil(MUTANTS_OF_EACH_KIND).max(1);
                for (at, changed) in mutants.iter().skip(step / 2).step_by(step) {
                    let mutant = [&lines[..*at], &[changed], &lines[at + 1..]].concat();
                    match judge(&module, &mutant, target, launch.as_ref()) {
                        Some(Verdict::Differ(..)) => counts[0] += 1,
                        Some(Verdict::Skipped(_)) => counts[1] += 1,
                        Some(Verdict::Agree) => {
                            counts[2] += 1;
                            println!(
                                "missed {name}: {path} {processor} line {}: `{}` to `{changed}`",
                                at + 1,
                                lines[*at].trim()
                            );
                        }
                        None => {}
                    }
                }
            }
        }
    }
    for ((name, _), [caught, stopped, missed]) in KINDS.iter().zip(counts) {
        println!("{name}: {caught} caught, {stopped} stopped at an instruction that is not modelled, {missed} missed");
    }
}
