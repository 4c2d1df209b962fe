//! The frame table, rebuilt from the accesses to scratch, the comments on spills, and the declared sizes.

use std::collections::BTreeMap;

use gfxc_isa::{File, Reg, op, print_register};
use serde::Serialize;

use crate::instruction::{DWORDS, Instruction, dwords};
use crate::listing::Function;

/// No frame is larger, so an offset beyond it is some other number.
const LARGEST: u32 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SlotKind {
    Variable,
    /// An alloca that takes new space each time it runs. Its size is that of one run, or 0 if that varies.
    DynamicVariable,
    /// Where a callee stores a result that is too large for registers.
    Result,
    Spill,
    SavedRegister,
    IncomingArgument,
    OutgoingArguments,
    Emergency,
    Padding,
    /// In machine code without its IR: bytes that no instruction is seen to address.
    Unknown,
}

#[derive(Default)]
pub struct Frame {
    pub size: u32,
    /// The size is not declared, but follows from the code.
    pub is_inferred: bool,
    pub is_dynamic: bool,
    /// In order of offset, with no gaps. All but outgoing arguments add up to `size`.
    pub slots: Vec<Slot>,
    evidence: Evidence,
}

pub struct Slot {
    pub kind: SlotKind,
    /// No comment states its kind and size.
    pub is_inferred: bool,
    /// The register that it saves.
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub base: Option<Reg>,
    /// Those that address it, as indices into the function's.
    pub instructions: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Evidence {
    pub accesses: Vec<Access>,
    /// The instructions that put an address in the frame into a VGPR, and its offset.
    pub addresses: Vec<(usize, u32)>,
    /// How far the prologue moves the stack pointer, and whether later code moves it on.
    pub bump: Option<u32>,
    pub moves_further: bool,
}

pub(crate) struct Access {
    pub instruction: usize,
    pub offset: u32,
    pub size: u32,
    /// Something that is known only at run time is added to the offset.
    pub is_indexed: bool,
    pub is_store: bool,
    pub base: Option<Reg>,
    pub data: Reg,
}

/// A frame of no size yet, as that may depend on the callees'.
pub(crate) fn first_guess(mut evidence: Evidence) -> Frame {
    evidence.accesses.retain(|access| access.offset < LARGEST);
    evidence.accesses.sort_by_key(|access| access.instruction);
    Frame { evidence, ..Frame::default() }
}

/// `callee_bytes` is the most scratch that one of its callees needs.
pub(crate) fn settle(function: &mut Function, callee_bytes: u32) {
    let Function { declared, calls, counts, .. } = &*function;
    let evidence = &function.frame.evidence;
    // An entry point without calls may keep anything in s32.
    let has_pointer = !counts.is_entry() || !calls.is_empty() || declared.stack_is_dynamic;
    let bump = evidence.bump.filter(|_| has_pointer);
    let stated = declared.frame_bytes.or(declared.scratch_bytes.filter(|_| calls.is_empty()));
    let by_difference = declared.scratch_bytes.map(|all| all.saturating_sub(callee_bytes));
    let used = evidence.accesses.iter().map(|access| access.offset + access.size).max().unwrap_or(0);
    let allocated = declared.allocated_scratch.filter(|_| calls.is_empty());
    let size = stated.or(bump).or(by_difference).or(allocated).unwrap_or(used.next_multiple_of(4));

    let is_dynamic = has_pointer && evidence.moves_further;
    let slots = slots(function, size);
    function.frame = Frame { size, is_inferred: stated.is_none(), is_dynamic, slots, evidence: Evidence::default() };
}

impl Frame {
    pub(crate) fn grow(&mut self, bytes: u32) {
        self.slots.push(blank(SlotKind::Unknown, self.size..self.size + bytes));
        self.size += bytes;
    }
}

/// What is known of the bytes from one offset on.
#[derive(Default)]
struct Start {
    size: u32,
    kind: Option<SlotKind>,
    is_stated: bool,
    /// It may reach up to the next slot.
    is_open: bool,
    is_stored: bool,
    name: String,
    base: Option<Reg>,
    instructions: Vec<usize>,
}

fn starts(function: &Function) -> BTreeMap<u32, Start> {
    let (evidence, saves) = (&function.frame.evidence, saves(function));
    let mut starts = BTreeMap::<u32, Start>::new();
    for access in &evidence.accesses {
        let start = starts.entry(access.offset).or_default();
        let comment = function.instructions[access.instruction].comment();
        if saves.binary_search(&access.instruction).is_ok() {
            start.kind = Some(SlotKind::SavedRegister);
            start.name.clear();
            print_register(access.data, &mut start.name);
        }
        if comment.contains("Spill") || comment.contains("Reload") {
            (start.is_stated, start.kind) = (true, start.kind.or(Some(SlotKind::Spill)));
        }
        start.size = start.size.max(access.size);
        start.is_open |= access.is_indexed;
        start.is_stored |= access.is_store;
        start.base = start.base.or(access.base);
        start.instructions.push(access.instruction);
    }
    for &(instruction, offset) in &evidence.addresses {
        let start = starts.entry(offset).or_default();
        if start.kind.is_none() {
            start.is_open = true;
            start.instructions.push(instruction);
        }
    }
    starts
}

fn slots(function: &Function, frame_size: u32) -> Vec<Slot> {
    let mut starts = starts(function);
    let beyond = starts.split_off(&frame_size);
    let has_comments = starts.values().any(|start| start.is_stated);
    let may_spill = function.counts.spilled_vgprs > 0 && !has_comments;
    let (mut slots, mut end, mut is_open) = (Vec::<Slot>::new(), 0, false);
    for (offset, start) in starts {
        let reach = (offset + start.size).min(frame_size);
        let kind = start.kind.unwrap_or(match () {
            _ if start.is_open => SlotKind::Variable,
            _ if !start.is_stored && !function.counts.is_entry() && !is_open => SlotKind::IncomingArgument,
            _ if may_spill && start.is_stored && start.size.is_multiple_of(4) => SlotKind::Spill,
            _ => SlotKind::Variable,
        });
        // Accesses after one that is indexed are taken for elements of the same array.
        let is_element = is_open && start.kind.is_none() && !start.is_open;
        if let Some(last) = slots.last_mut().filter(|_| offset < end || is_element) {
            last.size = last.size.max(reach - last.offset);
            last.instructions.extend(start.instructions);
            is_open |= start.is_open && last.kind == SlotKind::Variable;
        } else {
            close_gap(&mut slots, end..offset, is_open);
            let Start { name, base, instructions, is_stated, .. } = start;
            slots.push(Slot { kind, is_inferred: !is_stated, name, offset, size: reach - offset, base, instructions });
            is_open = start.is_open && kind == SlotKind::Variable;
        }
        end = end.max(reach);
    }
    close_gap(&mut slots, end..frame_size, is_open);

    let outgoing =
        || beyond.iter().filter(|(_, start)| start.is_stored && !start.is_open && !function.calls.is_empty());
    if let Some(end) = outgoing().map(|(offset, start)| offset + start.size).max() {
        let instructions = outgoing().flat_map(|(_, start)| start.instructions.clone()).collect();
        let base = outgoing().find_map(|(_, start)| start.base);
        slots.push(Slot { base, instructions, ..blank(SlotKind::OutgoingArguments, frame_size..end) });
    }
    slots.iter_mut().for_each(|slot| slot.instructions.sort_unstable());
    slots
}

fn close_gap(slots: &mut Vec<Slot>, gap: std::ops::Range<u32>, is_open: bool) {
    match slots.last_mut() {
        _ if gap.is_empty() => {}
        Some(last) if is_open => last.size = gap.end - last.offset,
        _ => slots.push(blank(SlotKind::Unknown, gap)),
    }
}

fn blank(kind: SlotKind, bytes: std::ops::Range<u32>) -> Slot {
    let (name, instructions) = Default::default();
    Slot { kind, is_inferred: true, name, offset: bytes.start, size: bytes.len() as u32, base: None, instructions }
}

/// The stores of the first block that keep a caller's register: one that is not yet written, and holds no argument.
fn saves(function: &Function) -> Vec<usize> {
    const ARGUMENT_REGISTERS: u16 = 32;
    let Some(first) = function.flow.blocks.first().filter(|_| !function.counts.is_entry()) else { return Vec::new() };
    let mut stores = function.frame.evidence.accesses.iter().filter(|access| access.is_store).peekable();
    let (mut is_written, mut has_all_lanes, mut saves) = ([false; DWORDS], false, Vec::new());
    for (at, own) in function.instructions[first.instructions.clone()].iter().enumerate() {
        if let Some(store) = stores.next_if(|store| store.instruction == at)
            && !dwords(&[store.data]).any(|dword| is_written[dword])
            && (store.data.index >= ARGUMENT_REGISTERS || has_all_lanes)
        {
            saves.push(at);
        }
        if own.writes.iter().any(|register| register.overlaps(Reg::EXEC)) {
            has_all_lanes = own.constant().is_some_and(|mask| mask as u32 == u32::MAX);
        }
        dwords(&own.writes).for_each(|dword| is_written[dword] = true);
    }
    saves
}

/// What an instruction does for the register allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Spill,
    Reload,
    /// It saves or restores a caller's register.
    Save,
}

impl Function<'_> {
    /// For each instruction. Besides scratch, values go to AGPRs and to the lanes of a VGPR.
    pub fn transfers(&self) -> Vec<Option<Transfer>> {
        let has_lanes =
            self.counts.spilled_sgprs > 0 || self.declared.spilled_sgprs.is_none() && !self.counts.is_entry();
        let is_to_lane =
            |own: &&Instruction| has_lanes && own.inst.op == op::V_WRITELANE_B32 && own.constant().is_some();
        let mut holds_lanes = [false; DWORDS];
        self.instructions
            .iter()
            .filter(is_to_lane)
            .flat_map(|own| dwords(&own.writes))
            .for_each(|dword| holds_lanes[dword] = true);
        let in_registers = |own: &Instruction| match own.inst.op {
            _ if is_to_lane(&own) => Some(Transfer::Spill),
            op::V_READLANE_B32 if dwords(&own.reads).any(|dword| holds_lanes[dword]) => Some(Transfer::Reload),
            _ if !own.comment().contains("Spill") && !own.comment().contains("Reload") => None,
            _ if own.writes.iter().any(|register| register.file == File::Vgpr) => Some(Transfer::Reload),
            _ => Some(Transfer::Spill),
        };
        let mut transfers: Vec<_> = self.instructions.iter().map(in_registers).collect();
        for slot in &self.frame.slots {
            for &at in &slot.instructions {
                match slot.kind {
                    SlotKind::SavedRegister => transfers[at] = Some(Transfer::Save),
                    SlotKind::Spill if self.instructions[at].writes.is_empty() => transfers[at] = Some(Transfer::Spill),
                    SlotKind::Spill => transfers[at] = Some(Transfer::Reload),
                    _ => {}
                }
            }
        }
        transfers
    }
}
