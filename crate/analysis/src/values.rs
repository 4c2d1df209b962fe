//! Follows constants, symbols and the stack pointer through registers, to learn what is called and which bytes of the
//! frame are used.
//!
//! Each block is read once, with the values of the first path to reach it. A compiler keeps the stack pointer the same
//! on all paths; other values are only hints, and what rests on them is marked as inferred.

use gfxc_isa::{Features, File, Format, Inst, Operand, Reg, Role, Traits, op};
use gfxc_object::abi;
use rustc_hash::FxHashMap;

use crate::flow::{Exit, Flow};
use crate::frame::{Access, Evidence};
use crate::instruction::{Instruction, dwords, dwords_of};

const STACK_POINTER: Reg = Reg::sgpr(32, 1);
const FRAME_POINTER: Reg = Reg::sgpr(33, 1);

#[derive(Clone, Debug, Default)]
pub struct Calls {
    /// Indices into the listing's functions.
    pub callees: Vec<usize>,
    /// The names of callees that it lacks.
    pub external: Vec<String>,
    pub is_indirect: bool,
}

impl Calls {
    pub(crate) fn is_empty(&self) -> bool {
        self.callees.is_empty() && self.external.is_empty() && !self.is_indirect
    }
}

#[derive(Default)]
pub(crate) struct Found {
    pub calls: Calls,
    /// The functions whose addresses it takes and does not only call.
    pub address_taken: Vec<usize>,
    pub frame: Evidence,
}

/// `constant`, plus the stack pointer as the function found it, plus something unknown.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sum {
    constant: i32,
    is_on_stack: bool,
    is_indexed: bool,
}

const UNKNOWN: Sum = Sum { constant: 0, is_on_stack: false, is_indexed: true };

impl std::ops::Add for Sum {
    type Output = Sum;

    fn add(self, other: Sum) -> Sum {
        Sum {
            constant: self.constant.wrapping_add(other.constant),
            is_on_stack: self.is_on_stack || other.is_on_stack,
            is_indexed: self.is_indexed || other.is_indexed,
        }
    }
}

fn constant(constant: i32) -> Sum {
    Sum { constant, ..Sum::default() }
}

#[derive(Clone, Copy)]
enum Known<'a> {
    Sum(Sum),
    Symbol(&'a str),
}

/// By the first register of a value.
type State<'a> = FxHashMap<usize, Known<'a>>;

struct Follower<'a, 'b> {
    counts: &'b abi::Function,
    indices: &'b FxHashMap<&'b str, usize>,
    /// The first SGPR of the descriptor through which buffer instructions reach scratch.
    descriptor: Option<u16>,
    /// What the stack pointer counts for one byte of a lane.
    scale: i32,
    state: State<'a>,
    found: Found,
}

pub(crate) fn follow(
    code: &[Instruction],
    flow: &Flow,
    counts: &abi::Function,
    indices: &FxHashMap<&str, usize>,
) -> Found {
    let is_flat = counts.target.has(Features::ARCHITECTED_FLAT_SCRATCH)
        || code.iter().any(|own| own.inst.op.format() == Format::Scratch);
    let descriptor = if is_flat { None } else { scratch_descriptor(code, counts) };
    let scale = if is_flat { 1 } else { counts.target.wave_size.into() };
    let mut follower =
        Follower { counts, indices, descriptor, scale, state: State::default(), found: Found::default() };
    if !counts.is_entry() {
        follower.set(STACK_POINTER, Known::Sum(Sum { is_on_stack: true, ..Sum::default() }));
    }
    let mut entering: Vec<Option<State>> = vec![None; flow.blocks.len()];
    let mut is_reached = vec![false; flow.blocks.len()];
    let mut work: Vec<usize> = (0..flow.blocks.len()).rev().collect();
    let (mut is_done, steps) = (is_reached.clone(), Steps::new(code, flow));
    while let Some(index) = work.pop() {
        if std::mem::replace(&mut is_done[index], true) {
            continue;
        }
        let block = &flow.blocks[index];
        if index > 0 {
            follower.state = entering[index].take().unwrap_or_default();
        }
        steps.enter(index, block.instructions.start, &mut follower.state);
        for at in block.instructions.clone() {
            let is_tail_call = block.exit == Some(Exit::TailCall) && at + 1 == block.instructions.end;
            if code[at].is_call() || is_tail_call {
                follower.call(&code[at]);
            }
            follower.access(&code[at].inst, at);
            follower.execute(&code[at], at, index == 0);
        }
        for &next in block.successors.iter().rev().filter(|&&next| !std::mem::replace(&mut is_reached[next], true)) {
            entering[next] = Some(follower.state.clone());
            work.push(next);
        }
    }
    let Found { calls, address_taken, .. } = &mut follower.found;
    calls.callees.sort_unstable();
    calls.callees.dedup();
    calls.external.sort_unstable();
    calls.external.dedup();
    address_taken.retain(|taken| calls.callees.binary_search(taken).is_err());
    follower.found
}

/// A register that a loop adds to is an index there, whatever it held on the way in.
struct Steps {
    /// Each register that is updated in place, and where; sorted.
    places: Vec<(usize, usize)>,
    /// For each block, the end of the last block that branches back to it.
    loop_ends: Vec<usize>,
}

impl Steps {
    fn new(code: &[Instruction], flow: &Flow) -> Steps {
        let mut places = Vec::new();
        for (at, own) in code.iter().enumerate() {
            let is_stepped =
                |own_write: &&Reg| own.reads.contains(own_write) && ![STACK_POINTER, FRAME_POINTER].contains(own_write);
            places.extend(own.writes.iter().filter(is_stepped).map(|register| (key(*register), at)));
        }
        places.sort_unstable();
        let mut loop_ends = vec![0; flow.blocks.len()];
        for (index, block) in flow.blocks.iter().enumerate() {
            block.successors.iter().filter(|&&to| to <= index).for_each(|&to| loop_ends[to] = block.instructions.end);
        }
        Steps { places, loop_ends }
    }

    fn enter(&self, block: usize, start: usize, state: &mut State) {
        for (&register, known) in state.iter_mut().take_while(|_| self.loop_ends[block] > 0) {
            let next = self.places.get(self.places.partition_point(|&place| place < (register, start)));
            if let Known::Sum(sum) = known {
                sum.is_indexed |= next.is_some_and(|&place| place < (register, self.loop_ends[block]));
            }
        }
    }
}

fn key(register: Reg) -> usize {
    dwords_of(register.file).start + usize::from(register.index)
}

/// A function gets it in `s[0:3]`. An entry point adds the wave's offset to its own, before any branch.
fn scratch_descriptor(code: &[Instruction], counts: &abi::Function) -> Option<u16> {
    if !counts.is_entry() {
        return Some(0);
    }
    let base = |own: &Instruction| {
        Some(own.inst.operand(Role::Base)?.reg()?.index).filter(|_| own.inst.op.format() == Format::Mubuf)
    };
    let of_spill = code.iter().filter(|own| own.comment().contains("Folded Spill")).find_map(base);
    let adds_offset = |pair: &[&Instruction]| {
        let low = pair[0].writes.first().filter(|low| pair[0].reads.len() == 2 && pair[0].reads[0] == **low)?;
        let carries = pair[1].inst.op == op::S_ADDC_U32 && pair[1].constant() == Some(0);
        (pair[0].inst.op == op::S_ADD_U32 && carries && low.index.is_multiple_of(4) && low.index < Reg::VCC.index)
            .then_some(low.index)
    };
    let prologue: Vec<&Instruction> = code.iter().take_while(|own| !own.inst.op.is(Traits::BRANCH)).collect();
    let sums: Vec<&Instruction> =
        prologue.into_iter().filter(|own| matches!(own.inst.op, op::S_ADD_U32 | op::S_ADDC_U32)).collect();
    of_spill.or_else(|| sums.windows(2).find_map(adds_offset))
}

impl<'a> Follower<'a, '_> {
    fn get(&self, register: Reg) -> Option<Known<'a>> {
        self.state.get(&key(register)).copied()
    }

    fn set(&mut self, register: Reg, known: Known<'a>) {
        self.state.insert(key(register), known);
    }

    fn sum(&self, operand: Option<Operand>) -> Sum {
        match operand {
            None | Some(Operand::Off | Operand::Reg(Reg::NULL)) => Sum::default(),
            Some(Operand::Imm(bits)) => constant(bits as i32),
            Some(Operand::Reg(register)) => match self.get(register) {
                Some(Known::Sum(sum)) => sum,
                _ => UNKNOWN,
            },
            Some(Operand::Symbol(_)) => UNKNOWN,
        }
    }

    fn call(&mut self, call: &Instruction<'a>) {
        let name = match call.reads.first().map(|&pair| self.get(pair)) {
            Some(Some(Known::Symbol(name))) => Some(name),
            Some(_) => None,
            None => call.text.split(';').next().and_then(|code| code.split_whitespace().next_back()),
        };
        let calls = &mut self.found.calls;
        match name.map(|name| (name, self.indices.get(name))) {
            Some((_, Some(&index))) => calls.callees.push(index),
            Some((name, None)) => calls.external.push(name.into()),
            None => calls.is_indirect = true,
        }
    }

    fn access(&mut self, inst: &Inst, at: usize) {
        let part = |role| self.sum(inst.operand(role));
        let base = inst.operand(Role::Base).and_then(Operand::reg);
        let (scalar, pointer) = match inst.op.format() {
            Format::Scratch => (part(Role::Base), base),
            Format::Mubuf if base.is_some_and(|base| Some(base.index) == self.descriptor) => {
                let offset = part(Role::Offset);
                (
                    Sum { constant: offset.constant / self.scale, ..offset },
                    inst.operand(Role::Offset).and_then(Operand::reg),
                )
            }
            _ => return,
        };
        let Some(data) = [Role::Data, Role::Dst].into_iter().find_map(|role| inst.operand(role)?.reg()) else { return };
        let narrow = [("byte", 1), ("short", 2)].into_iter().find(|row| inst.op.name().contains(row.0));
        let size = narrow.map_or(4 * u32::from(data.count), |row| row.1);
        let mut vector = part(Role::Address);
        vector.constant = vector.constant.wrapping_mul(if inst.mods.scale_offset { size as i32 } else { 1 });
        let address = scalar + vector + constant(inst.mods.offset);
        // A function reaches its caller's variables through pointers, and its own only from the stack pointer.
        if address.is_on_stack != self.counts.is_entry() && address.constant >= 0 {
            self.found.frame.accesses.push(Access {
                instruction: at,
                offset: address.constant as u32,
                size,
                is_indexed: address.is_indexed,
                is_store: !inst.op.is(Traits::LOAD),
                base: pointer.filter(|pointer| [STACK_POINTER, FRAME_POINTER].contains(pointer)),
                data,
            });
        }
    }

    fn execute(&mut self, own: &Instruction<'a>, at: usize, is_first_block: bool) {
        let halves = own.inst.halves();
        let parts = halves.as_ref().map_or(std::slice::from_ref(&own.inst), |halves| halves);
        let result = |part: &Inst| Some((part.destinations().first()?.reg()?, self.result(part, own.symbol())));
        let results: smallvec::SmallVec<[_; 2]> = parts.iter().filter_map(result).collect();
        dwords(&own.writes).for_each(|dword| _ = self.state.remove(&dword));
        for (register, known) in results {
            match known {
                Some(Known::Symbol(name)) => self.found.address_taken.extend(self.indices.get(name)),
                Some(Known::Sum(sum)) if sum.is_on_stack && register.file == File::Vgpr && sum.constant >= 0 => {
                    self.found.frame.addresses.push((at, sum.constant as u32));
                }
                _ => {}
            }
            if register == STACK_POINTER {
                self.move_stack_pointer(known, is_first_block);
            }
            known.inspect(|&known| self.set(register, known));
        }
    }

    /// The prologue moves it past the frame. To move it further is to allocate at run time.
    fn move_stack_pointer(&mut self, known: Option<Known>, is_first_block: bool) {
        let sum = if let Some(Known::Sum(sum)) = known { sum } else { UNKNOWN };
        let (frame, bytes) = (&mut self.found.frame, (sum.constant / self.scale).max(0) as u32);
        let is_entry = self.counts.is_entry();
        match frame.bump {
            None if is_first_block && !sum.is_indexed && sum.is_on_stack != is_entry => frame.bump = Some(bytes),
            Some(bump) if sum.is_indexed || bytes > bump => frame.moves_further |= sum.is_on_stack || is_entry,
            _ => {}
        }
    }

    fn result(&self, inst: &Inst, symbol: Option<&'a str>) -> Option<Known<'a>> {
        let source = |index: usize| self.sum(inst.sources().get(index).copied());
        let copied = || inst.sources().first()?.reg().and_then(|register| self.get(register));
        let short = constant(i32::from(source(0).constant as i16));
        let per_lane = |sum: Sum, shift: Sum| {
            let is_by_wave_size = shift == constant(self.scale.ilog2() as i32);
            if is_by_wave_size && sum.is_on_stack {
                Sum { constant: sum.constant / self.scale, ..sum }
            } else {
                UNKNOWN
            }
        };
        // `v_dual_bitop2_b32` with this truth table.
        let is_paired_or = inst.op == op::V_BITOP3_B32 && inst.mods.bitop3 == 0x54 && source(2) == constant(0);
        let is_or = is_paired_or || matches!(inst.op, op::V_OR_B32 | op::S_OR_B32);
        let sum = match inst.op {
            _ if symbol.is_some() => return symbol.map(Known::Symbol),
            op::S_MOV_B32 | op::S_MOV_B64 | op::V_MOV_B32 => return copied().or(Some(Known::Sum(source(0)))),
            // From the global offset table.
            op::S_LOAD_DWORDX2 => return copied().filter(|known| matches!(known, Known::Symbol(_))),
            op::S_MOVK_I32 => short,
            op::S_ADDK_I32 => self.sum(inst.destinations().first().copied()) + short,
            op::S_ADD_I32 | op::S_ADD_U32 | op::V_ADD_NC_U32 | op::V_ADD_CO_U32 => source(0) + source(1),
            _ if is_or && (source(0).is_indexed || source(1).is_indexed) => source(0) + source(1),
            op::V_ADD3_U32 => source(0) + source(1) + source(2),
            op::V_LSHL_ADD_U32 | op::V_LSHL_OR_B32 | op::V_MAD_U32_U24 | op::V_MAD_U32 => UNKNOWN + source(2),
            op::S_LSHL2_ADD_U32 => UNKNOWN + source(1),
            op::S_SUB_I32 | op::S_SUB_U32 if !source(1).is_indexed => {
                source(0) + constant(source(1).constant.wrapping_neg())
            }
            op::S_LSHR_B32 | op::V_LSHR_B32 => per_lane(source(0), source(1)),
            op::V_LSHRREV_B32 => per_lane(source(1), source(0)),
            // Aligning the frame pointer: offsets count from the result.
            op::S_AND_B32 if source(0).is_on_stack && !source(1).is_indexed => {
                Sum { constant: source(0).constant & source(1).constant, ..source(0) }
            }
            _ => UNKNOWN,
        };
        (sum != UNKNOWN).then_some(Known::Sum(sum))
    }
}
