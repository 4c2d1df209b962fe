//! Every opcode, in every form, on every instruction set, against LLVM 22's llvm-mc: it must print what we print,
//! encode what we encode, and our decoder and parser must give back the instruction that we started from.

mod samples;

use gfxc_isa::{Cursor, Expression, Inst, Op, PROCESSORS, Symbols, Target};
use gfxc_isa::{decode, encode, parse, print, size, validate};
use std::io::Write;
use std::process::{Command, Stdio};

const SEPARATOR: &str = "s_nop 0x77";

/// What llvm-mc prints and encodes for each line, if it takes it.
fn llvm_mc(target: &Target, lines: &[String]) -> Vec<Option<(String, Vec<u8>)>> {
    let spawn = |program: &str| {
        Command::new(program)
            .args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={}", target.processor.name)])
            .arg(format!("-mattr=+wavefrontsize{}", target.wave_size))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
    };
    let mut child = spawn("llvm-mc-22").or_else(|_| spawn("llvm-mc")).expect("llvm-mc of LLVM 22 is on PATH");
    let input: String = lines.iter().map(|line| format!("{line}\n{SEPARATOR}\n")).collect();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();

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
    // llvm-mc leaves the suffix off `v_nop_e64`, and its own text would then be the 32-bit form.
    if text != their_text && text != format!("{their_text}_e64") {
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
    for op in Op::all().filter(|op| op.exists(target)) {
        let before = insts.len();
        insts.extend(samples::of(op, target).into_iter().filter(|inst| validate(inst, target).is_ok()));
        if insts.len() == before {
            faults.push(format!("{}: {op:?} # no valid sample", target.processor.name));
        }
    }
    insts.extend(samples::pairs(target));
    let texts: Vec<String> = insts.iter().map(|inst| text_of(inst, target)).collect();
    for ((inst, text), theirs) in insts.iter().zip(&texts).zip(llvm_mc(target, &texts)) {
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
    let faults: Vec<String> = targets.iter().chain(&wave64).flat_map(faults_on).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
