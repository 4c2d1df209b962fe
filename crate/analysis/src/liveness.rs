//! The registers that hold a value at each instruction.
//!
//! A write ends the life of the old value, even if some lanes are off. A call or a return is taken to read what its
//! block has written and not read, as the code does not say which registers hold arguments and results.

use std::collections::BTreeSet;
use std::ops::Range;

use gfxc_isa::{File, Reg};
use gfxc_object::abi::Kind;

use crate::flow::Exit;
use crate::instruction::{DWORDS, Instruction, dwords, dwords_of, numbered};
use crate::listing::Function;

/// What a kernel may find filled, and what may hold a function's arguments and results.
const KERNEL_INPUTS: [Reg; 2] = [Reg::sgpr(0, 24), Reg::vgpr(0, 3)];
const ARGUMENTS: [Reg; 2] = [Reg::sgpr(0, 30), Reg::vgpr(0, 32)];

/// A stretch of the listing along which one register holds one value.
pub struct Stay {
    pub register: u16,
    pub instructions: Range<usize>,
    /// The last instruction before its end, in the listing, that writes the register.
    pub writer: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Set([u64; DWORDS / 64]);

impl Set {
    fn of(registers: &[Reg]) -> Set {
        let mut set = Set::default();
        dwords(registers).for_each(|dword| set.0[dword / 64] |= 1 << (dword % 64));
        set
    }

    fn has(&self, dword: usize) -> bool {
        self.0[dword / 64] >> (dword % 64) & 1 == 1
    }

    fn with(self, other: Set, join: fn(u64, u64) -> u64) -> Set {
        Set(std::array::from_fn(|word| join(self.0[word], other.0[word])))
    }

    fn or(self, other: Set) -> Set {
        self.with(other, |a, b| a | b)
    }

    fn and(self, other: Set) -> Set {
        self.with(other, |a, b| a & b)
    }

    fn without(self, other: Set) -> Set {
        self.with(other, |a, b| a & !b)
    }
}

/// For each instruction, the registers that it writes or that are read after it.
pub struct Liveness(Vec<Set>);

impl Liveness {
    pub fn of(function: &Function) -> Liveness {
        let (blocks, effects) = (&function.flow.blocks, effects(function));
        let mut live = vec![Set::default(); effects.len()];
        let (mut entering, mut work) = (vec![Set::default(); blocks.len()], BTreeSet::from_iter(0..blocks.len()));
        // In sweeps, so that the many edges of one loop are followed together.
        let mut last = blocks.len();
        while let Some(index) = work.range(..last).next_back().or(work.last()).copied() {
            work.remove(&index);
            last = index;
            let mut now = blocks[index].successors.iter().fold(Set::default(), |all, &next| all.or(entering[next]));
            for at in blocks[index].instructions.clone().rev() {
                let [reads, writes] = effects[at];
                live[at] = now.or(Set::of(&function.instructions[at].writes));
                now = now.without(writes).or(reads);
            }
            if std::mem::replace(&mut entering[index], now) != now {
                work.extend(&blocks[index].predecessors);
            }
        }
        if let Kind::Kernel(_) = function.counts.kind
            && function.declared.kind.is_some()
        {
            keep_defined(function, &effects, &mut live);
        }
        Liveness(live)
    }

    pub fn stays(&self, file: File, code: &[Instruction]) -> Vec<Stay> {
        let mut stays: Vec<Stay> = Vec::new();
        let (first, ever) = (dwords_of(file).start, self.0.iter().fold(Set::default(), |all, &live| all.or(live)));
        let used = (0..numbered(file).into()).rfind(|register| ever.has(first + register)).map_or(0, |last| last + 1);
        let mut open: Vec<(Option<usize>, Option<usize>)> = vec![(None, None); used];
        for (at, (live, own)) in self.0.iter().zip(code).enumerate() {
            let written = Set::of(&own.writes);
            for (register, (stay, writer)) in (0..).zip(&mut open) {
                let dword = first + usize::from(register);
                if written.has(dword) {
                    (*stay, *writer) = (None, Some(at));
                }
                match *stay {
                    _ if !live.has(dword) => *stay = None,
                    Some(index) => stays[index].instructions.end = at + 1,
                    None => {
                        *stay = Some(stays.len());
                        stays.push(Stay { register, instructions: at..at + 1, writer: *writer });
                    }
                }
            }
        }
        stays
    }
}

/// For each instruction, what it reads and what it writes.
fn effects(function: &Function) -> Vec<[Set; 2]> {
    let (mut effects, arguments) = (Vec::new(), Set::of(&ARGUMENTS));
    for block in &function.flow.blocks {
        let mut unread = Set::default();
        for at in block.instructions.clone() {
            let own = &function.instructions[at];
            let [mut reads, mut writes] = [&own.reads[..], &own.writes].map(Set::of);
            let leaves = at + 1 == block.instructions.end && matches!(block.exit, Some(Exit::Return | Exit::TailCall));
            if own.is_call() || leaves {
                reads = reads.or(unread.and(arguments));
            }
            unread = unread.without(reads).or(writes);
            if own.is_call() {
                writes = writes.or(Set::of(&[Reg::vgpr(0, 1)]));
            }
            effects.push([reads, writes]);
        }
    }
    effects
}

/// An instruction that writes a part of a register reads the rest, which need not have been written before.
fn keep_defined(function: &Function, effects: &[[Set; 2]], live: &mut [Set]) {
    let blocks = &function.flow.blocks;
    let mut leaving = vec![Set::default(); blocks.len()];
    let entering = |leaving: &[Set], index: usize| {
        blocks[index].predecessors.iter().fold(Set::of(&KERNEL_INPUTS), |all, &before| all.or(leaving[before]))
    };
    let (mut work, mut next) = (BTreeSet::from_iter(0..blocks.len()), 0);
    while let Some(index) = work.range(next..).next().or(work.first()).copied() {
        work.remove(&index);
        next = index + 1;
        let defined =
            blocks[index].instructions.clone().fold(entering(&leaving, index), |all, at| all.or(effects[at][1]));
        if std::mem::replace(&mut leaving[index], defined) != defined {
            work.extend(&blocks[index].successors);
        }
    }
    for (index, block) in blocks.iter().enumerate() {
        let mut defined = entering(&leaving, index);
        for at in block.instructions.clone() {
            defined = defined.or(effects[at][1]);
            live[at] = live[at].and(defined);
        }
    }
}
