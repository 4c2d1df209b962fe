//! `s_clause` and `s_delay_alu`. The code is right without them, but runs slower.

use gfxc_ir::SharedSort;
use gfxc_isa::{Features, File, Format, Generation, Operand, Reg, Target, Traits, delay_alu, op};

use super::filler::{self, Filler};
use super::{Code, Line, Role, imm};
use crate::mir::Reason;

const LONGEST_CLAUSE: usize = 32;
/// The second half of an `s_delay_alu` reaches this many instructions past the first's.
const LONGEST_SKIP: usize = 5;

pub fn insert(code: &mut Code, target: &Target) {
    if target.generation() < Generation::Gfx10 {
        return;
    }
    let mut hints = Vec::new();
    for lines in &mut code.blocks {
        hints.clear();
        // With XNACK a clause may be replayed, which its registers have not been chosen for. `xcnt` sees to that.
        if !target.xnack.may_be_on() || target.has(Features::XCNT) {
            clauses(lines, target, &mut hints);
        }
        if target.generation() >= Generation::Gfx11 {
            delays(lines, target, &mut hints);
        }
        hints.sort_shared_by_key(|hint| hint.0);
        filler::insert(lines, &hints);
    }
}

/// Loads can share a clause only with their own kind.
#[derive(Clone, Copy, PartialEq)]
enum LoadKind {
    Scalar,
    Memory,
    Flat,
    Image,
    Sample,
}

fn load_kind(line: &Line, target: &Target) -> Option<LoadKind> {
    let op = line.inst.op;
    if !op.is(Traits::LOAD) || op.is(Traits::STORE | Traits::ATOMIC | Traits::BVH) || line.writes().next().is_none() {
        return None;
    }
    match op.format() {
        Format::Smem => Some(LoadKind::Scalar),
        Format::Mubuf | Format::Mtbuf | Format::Global | Format::Scratch => Some(LoadKind::Memory),
        Format::Flat => Some(LoadKind::Flat),
        // Some gfx10 processors hang on an address list inside a clause.
        Format::Mimg if target.generation() == Generation::Gfx10 && line.inst.operands.len() > op.operands().len() => {
            None
        }
        Format::Mimg if op == op::IMAGE_MSAA_LOAD => None,
        Format::Mimg => Some(if op.is(Traits::SAMPLER) { LoadKind::Sample } else { LoadKind::Image }),
        _ => None,
    }
}

/// A clause keeps other waves' loads from coming between this one's, which are likely to share cache lines.
fn clauses(lines: &[Line], target: &Target, hints: &mut Vec<(usize, Filler)>) {
    let mut at = 0;
    while at < lines.len() {
        let kind = load_kind(&lines[at], target);
        let is_alike = |line: &&Line| kind.is_some() && load_kind(line, target) == kind;
        let more = lines[at + 1..].iter().take(LONGEST_CLAUSE - 1).take_while(is_alike).count();
        if more > 0 {
            hints.push((at, Filler::new(op::S_CLAUSE, &[imm(more as u32)], Reason::Hint, lines[at].origin)));
        }
        at += more + 1;
    }
}

/// One of the vector ALU's pipelines, which finish their instructions in order.
struct Pipeline {
    /// The destinations of the latest instructions, newest first, each with the line at which it is ready.
    results: [([Option<Reg>; 2], usize); 4],
    latency: usize,
    /// How many instructions back `s_delay_alu` can name.
    reach: usize,
}

impl Pipeline {
    fn new(latency: usize, reach: usize) -> Pipeline {
        Pipeline { results: Default::default(), latency, reach }
    }

    fn issue(&mut self, line: &Line, at: usize) {
        let mut written = line.writes();
        self.results.copy_within(..3, 1);
        self.results[0] = ([written.next(), written.next()], at + self.latency);
    }

    /// How far back the newest unfinished result is that a line reads. That and all older ones are then done.
    fn await_sources(&mut self, reads: &[Reg], at: usize) -> Option<u16> {
        let mut unfinished = self.results[..self.reach].iter().take_while(|result| result.1 > at);
        let is_read = |written: &Reg| reads.iter().any(|read| read.overlaps(*written));
        let distance = unfinished.position(|result| result.0.iter().flatten().any(is_read))?;
        self.finish_from(distance);
        Some(distance as u16 + 1)
    }

    fn finish_from(&mut self, distance: usize) {
        self.results[distance..].iter_mut().for_each(|result| result.1 = 0);
    }
}

/// Without a delay, an instruction whose source is not ready stalls the vector ALU for every wave.
fn delays(lines: &[Line], target: &Target, hints: &mut Vec<(usize, Filler)>) {
    let (mut plain, mut transcendental) = (Pipeline::new(5, 4), Pipeline::new(10, 3));
    // The last delay, while its second half is free: its index among the hints, its line and its first half.
    let mut open: Option<(usize, usize, u16)> = None;
    for (at, line) in lines.iter().enumerate() {
        let (op, format) = (line.inst.op, line.inst.op.format());
        if line.role != Role::Plain || format.is_vmem() || matches!(format, Format::Ds | Format::Exp) {
            // These wait for the ALU themselves, or may hold anything.
            plain.finish_from(0);
            transcendental.finish_from(0);
        }
        if line.role != Role::Plain || !(format.is_valu() || format.is_salu()) || op == op::S_SET_VGPR_MSB {
            // A clause's marker may come between, and would throw the count off. So would what is not counted.
            open = None;
        }
        if !format.is_valu() {
            continue;
        }
        let reads = line.reads();
        let is_read = |written: Reg| written.file == File::Sgpr && reads.iter().any(|read| read.overlaps(written));
        let follows_scalar = at > 0 && lines[at - 1].inst.op.format().is_salu() && lines[at - 1].writes().any(is_read);
        let waits = [
            transcendental.await_sources(&reads, at).map(delay_alu::trans),
            plain.await_sources(&reads, at).map(delay_alu::valu),
            follows_scalar.then_some(delay_alu::salu(1)),
        ];
        for wait in waits.into_iter().flatten() {
            match open.take().filter(|&(_, from, _)| at - from <= LONGEST_SKIP) {
                Some((hint, from, first)) => {
                    hints[hint].1.operands[0] = Operand::Imm(delay_alu::pack(first, (at - from) as u16, wait).into());
                }
                // One that directly followed another would take its place.
                None if hints.last().is_some_and(|last| last.0 == at) => {}
                None => {
                    open = Some((hints.len(), at, wait));
                    hints.push((at, Filler::new(op::S_DELAY_ALU, &[imm(wait.into())], Reason::Hint, line.origin)));
                }
            }
        }
        let runs_beside = op.is(Traits::TRANS) || (op.is(Traits::WMMA) && target.has(Features::GFX1250_INSTS));
        if runs_beside { &mut transcendental } else { &mut plain }.issue(line, at);
    }
}
