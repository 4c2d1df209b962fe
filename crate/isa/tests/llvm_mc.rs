//! Every opcode, in every form, on every instruction set, against LLVM 22's llvm-mc: it must print what we print,
//! encode what we encode, and our decoder and parser must give back the instruction that we started from.

mod samples;

use gfxc_isa::vgpr_msb::{self, Field, Mode};
use gfxc_isa::{Cursor, Expression, Features, Inst, Op, PROCESSORS, Processor, Symbols, Target};
use gfxc_isa::{Treatment, decode, encode, llvm_feature_names, op, parse, print, size, validate};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

const SEPARATOR: &str = "s_nop 0x77";

/// The output of one of LLVM 22's tools.
fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let spawn = |program: &str| {
        Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
    };
    let mut child = spawn(&format!("{tool}-22")).or_else(|_| spawn(tool)).expect("LLVM 22's tools are on PATH");
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// What llvm-mc prints and encodes for each line, if it takes it.
fn llvm_mc(target: &Target, features: &str, lines: &[String]) -> Vec<Option<(String, Vec<u8>)>> {
    let cpu = format!("-mcpu={}", target.processor.name);
    let features = format!("-mattr=+wavefrontsize{}{features}", target.wave_size);
    let input: String = lines.iter().map(|line| format!("{line}\n{SEPARATOR}\n")).collect();
    let output = run("llvm-mc", &["-triple=amdgcn", "-show-encoding", &cpu, &features], input.as_bytes());
    let output = String::from_utf8(output).unwrap();

    let (mut answers, mut answer) = (Vec::new(), None);
    for (text, bytes) in output.lines().filter_map(|line| line.split_once("; encoding: [")) {
        if text.trim() == SEPARATOR {
            answers.push(answer.take());
        } else {
            let bytes = bytes.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap());
            answer = Some((text.trim().to_string(), bytes.collect()));
        }
    }
    assert_eq!(answers.len(), lines.len(), "llvm-mc stopped at {:?}", lines.get(answers.len()));
    answers
}

struct NoSymbols;

impl Symbols for NoSymbols {
    fn id(&mut self, _: &str) -> u32 {
        0
    }

    fn constant(&mut self, _: u32) -> Option<i64> {
        None
    }

    fn defer(&mut self, _: Expression) -> u32 {
        0
    }
}

fn text_of(inst: &Inst, target: &Target) -> String {
    let mut text = String::new();
    print(inst, target, &|_, _| {}, &mut text);
    text
}

fn compare(inst: &Inst, text: &str, theirs: Option<(String, Vec<u8>)>, target: &Target) -> Result<(), String> {
    let (their_text, their_bytes) = theirs.ok_or("llvm-mc refuses it")?;
    let bytes: Vec<u8> = encode(inst, target).unwrap().dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    if bytes != their_bytes {
        return Err(format!("we encode {bytes:02x?}, llvm-mc {their_bytes:02x?}"));
    }
    // llvm-mc leaves the suffix off `v_nop_e64` and a few more, and its own text would then be the 32-bit form.
    let their_text = their_text.replace("  ", " ");
    let is_unsuffixed = matches!(inst.op, op::V_CVT_PK_F16_FP8 | op::V_CVT_PK_F16_BF8) || inst.operands.is_empty();
    if text != their_text && !(is_unsuffixed && text.replacen("_e64", "", 1) == their_text) {
        return Err(format!("llvm-mc prints {their_text}"));
    }
    if size(inst, target) as usize != bytes.len() {
        return Err("wrong size".into());
    }
    let decoded = decode(&bytes, target);
    if decoded != Ok((inst.clone(), bytes.len())) {
        return Err(format!("decodes as {:?}", decoded.map(|(inst, _)| text_of(&inst, target))));
    }
    let parsed = parse(&mut Cursor::new(text, 0), target, &mut NoSymbols);
    if parsed.as_ref() != Ok(inst) {
        return Err(format!("parses as {:?}", parsed.map(|inst| text_of(&inst, target))));
    }
    Ok(())
}

fn faults_on(target: &Target) -> Vec<String> {
    let (mut faults, mut insts) = (Vec::new(), Vec::new());
    let names_halves = target.has(Features::HALF_REGISTER_SYNTAX);
    let is_spelt = |op: &Op| names_halves || ![op::V_MOV_B16, op::V_SWAP_B16].contains(op);
    for op in Op::all().filter(|op| op.exists(target)).filter(is_spelt) {
        let before = insts.len();
        insts.extend(samples::of(op, target).into_iter().filter(|inst| validate(inst, target).is_ok()));
        if insts.len() == before {
            faults.push(format!("{}: {op:?} # no valid sample", target.processor.name));
        }
    }
    insts.extend(samples::pairs(target));
    let texts: Vec<String> = insts.iter().map(|inst| text_of(inst, target)).collect();
    for ((inst, text), theirs) in
        insts.iter().zip(&texts).zip(llvm_mc(target, if names_halves { ",+real-true16" } else { "" }, &texts))
    {
        if let Err(fault) = compare(inst, text, theirs, target) {
            faults.push(format!("{}: {text} # {fault}", target.processor.name));
        }
    }
    faults
}

#[test]
fn agrees_with_llvm_mc() {
    let mut targets: Vec<Target> = PROCESSORS.iter().map(Target::new).collect();
    targets.dedup_by_key(|target| target.processor.instruction_set);
    let wave64 =
        ["gfx1030", "gfx1100", "gfx1200"].map(|name| Target { wave_size: 64, ..Target::from_id(name).unwrap() });
    targets.extend(["gfx1200", "gfx1250"].map(|name| Target::from_id(name).unwrap().naming_halves()));
    let faults: Vec<String> = targets.iter().chain(&wave64).flat_map(faults_on).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

/// After `s_set_vgpr_msb`, llvm-objdump names in a comment the register that each operand then reaches.
#[test]
fn each_operand_takes_the_high_bits_that_llvm_gives_it() {
    let target = Target::from_id("gfx1250").unwrap();
    let mut insts = samples::pairs(&target);
    for op in Op::all().filter(|op| op.exists(&target)) {
        let mut valid = samples::of(op, &target);
        valid.retain(|inst| validate(inst, &target).is_ok());
        valid.dedup_by_key(|inst| inst.form);
        insts.extend(valid);
    }
    let comments = |text: &str| -> Vec<String> {
        text.split("/*").skip(1).map(|rest| rest.split(['*', '.']).next().unwrap().to_string()).collect()
    };
    let mut faults = Vec::new();
    for mode in [Mode(0b00_11_10_01), Mode(0b01_00_11_10)] {
        let resolved: Vec<Inst> = insts.iter().map(|inst| vgpr_msb::resolve(inst, mode)).collect();
        let text: String =
            resolved.iter().map(|inst| format!("s_set_vgpr_msb {}\n{}\n", mode.0, text_of(inst, &target))).collect();
        let object = run("llvm-mc", &["-triple=amdgcn", "-mcpu=gfx1250", "-filetype=obj"], text.as_bytes());
        let dump = String::from_utf8(run("llvm-objdump", &["-dz", "-"], &object)).unwrap();
        let theirs: Vec<&str> = dump.lines().filter(|line| line.starts_with('\t')).skip(1).step_by(2).collect();
        assert_eq!(theirs.len(), insts.len());
        for ((inst, resolved), theirs) in insts.iter().zip(&resolved).zip(theirs) {
            if comments(&text_of(resolved, &target)) != comments(theirs) {
                faults.push(format!("{} # llvm-objdump prints {theirs}", text_of(resolved, &target)));
            }
            assert_eq!(encode(resolved, &target), encode(inst, &target), "{theirs}");
            let mut needs = vgpr_msb::needs(resolved).unwrap().into_iter().zip(Field::ALL);
            assert!(needs.all(|(need, field)| need.is_none_or(|msb| msb == mode.get(field))), "{theirs}");
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

/// `validate` must also take what llvm-mc does: each pair of opcodes, in VOPD and in VOPD3.
#[test]
fn gfx1250_pairs_the_opcodes_that_llvm_mc_pairs() {
    let target = Target::from_id("gfx1250").unwrap();
    let pairs: Vec<Inst> = samples::pairs(&target);
    let halves = |slot: usize| -> BTreeSet<String> {
        let plain = pairs.iter().filter(|pair| pair.mods.neg == 0).map(|pair| text_of(pair, &target));
        plain.map(|text| text.split(" :: ").nth(slot).unwrap().to_string()).collect()
    };
    let all: Vec<String> = halves(0).union(&halves(1)).cloned().collect();
    let lines: Vec<String> = all.iter().flat_map(|x| all.iter().map(move |y| format!("{x} :: {y}"))).collect();
    let mut faults = Vec::new();
    for (line, theirs) in lines.iter().zip(llvm_mc(&target, "", &lines)) {
        let parsed = parse(&mut Cursor::new(line, 0), &target, &mut NoSymbols);
        let ours = parsed.ok().map(|inst| encode(&inst, &target).unwrap().dwords);
        let bytes = ours.map(|dwords| dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect::<Vec<u8>>());
        if bytes != theirs.clone().map(|answer| answer.1) {
            faults.push(format!("{line} # we give {bytes:02x?}, llvm-mc {theirs:02x?}"));
        }
    }
    assert!(faults.is_empty(), "{} faults of {}:\n{}", faults.len(), lines.len(), faults.join("\n"));
}

/// Without a feature, llvm-mc must take every opcode that we still emit.
#[test]
fn an_instruction_set_that_is_turned_off_is_withheld() {
    let (mut faults, mut refusals) = (Vec::new(), 0);
    for target in ["gfx906", "gfx950", "gfx1011", "gfx1201"].map(|name| Target::from_id(name).unwrap()) {
        let sample = |op: Op| samples::of(op, &target).into_iter().find(|inst| validate(inst, &target).is_ok());
        let insts: Vec<Inst> = Op::all().filter(|op| op.exists(&target)).filter_map(sample).collect();
        let texts: Vec<String> = insts.iter().map(|inst| text_of(inst, &target)).collect();
        let sets = llvm_feature_names().filter(|name| Treatment::of(name) == Treatment::InstructionSet);
        // llvm-mc forgets its generation along with any feature of it, so those cannot be asked about.
        let is_optional = |name: &&str| {
            let is_kin = |other: &&Processor| {
                other.generation == target.generation() && !other.features.contains(Features::GFX1250_INSTS)
            };
            let mut generation = PROCESSORS.iter().filter(is_kin);
            target.processor.implies(name) == Some(true) && generation.any(|other| other.implies(name) == Some(false))
        };
        let refused_without = |name: &str| -> Vec<Op> {
            let answers = llvm_mc(&target, &format!(",-{name}"), &texts);
            insts.iter().zip(answers).filter(|row| row.1.is_none()).map(|row| row.0.op).collect()
        };
        // It forgets `gfx950-insts` in the same way, along with any of the sets that this implies.
        let forgotten = refused_without("gfx950-insts");
        for name in sets.filter(is_optional) {
            let mut without = target;
            without.set_feature(name, false).unwrap();
            let mut refused = refused_without(name);
            if forgotten.iter().all(|op| refused.contains(op)) {
                refused.retain(|op| !forgotten.contains(op));
            }
            refusals += refused.len();
            let kept: Vec<&Op> = refused.iter().filter(|op| op.exists(&without)).collect();
            if !kept.is_empty() {
                faults.push(format!("{} -{name}: {kept:?}", target.processor.name));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(refusals > 100, "llvm-mc refused only {refusals} opcodes");
}
