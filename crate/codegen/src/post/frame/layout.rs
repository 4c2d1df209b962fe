//! Completes a frame once registers are known: spill slots, saved registers, and the size.

use gfxc_ir::{Align, SharedSort};

use crate::mir::frame::{Kind, Object, ObjectData, STACK_ALIGN};
use crate::mir::{Bank, Function, Opcode, PhysReg, RegisterSet, Word};
use crate::regalloc::Allocation;
use crate::target::Budget;

/// Where a scalar register is kept while the function runs.
#[derive(Clone, Copy, Debug)]
pub enum Keeper {
    Register(PhysReg),
    /// A lane, numbered through all the lane registers.
    Lane(usize),
}

/// Which lanes of a vector register are saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lanes {
    Active,
    /// The active lanes belong to this function, but the others to its caller.
    Inactive,
    All,
}

#[derive(Default)]
pub struct Layout {
    /// Bytes from the frame's base to where the stack pointer is put.
    pub fixed_size: u32,
    /// The same with one run of each alloca in a loop: what the metadata reports.
    pub size: u32,
    pub align: u32,
    pub has_frame_pointer: bool,
    /// By slot number.
    pub spill_slots: Vec<Object>,
    pub scalar_saves: Vec<(PhysReg, Keeper)>,
    pub vector_saves: Vec<(Lanes, PhysReg, Object)>,
    /// Three SGPRs, the first two a pair, that are free in the prologue and the epilogue.
    pub temporaries: Option<PhysReg>,
}

/// `results` are left as the function sets them.
pub fn lay_out(func: &mut Function, allocation: &Allocation, budget: &Budget, results: RegisterSet) -> Layout {
    let mut layout = Layout { align: STACK_ALIGN, ..Layout::default() };
    if func.frame.needs_emergency_slot {
        func.frame.add_emergency_slot(&func.target);
    }
    add_spill_slots(func, allocation, &mut layout);
    let saves_nothing = func.frame.is_bottom && !func.frame.is_chain;
    let (written, mut whole_wave) =
        if saves_nothing { Default::default() } else { written_registers(func, allocation) };
    if func.frame.is_whole_wave {
        whole_wave = changed_vectors(func, allocation, written);
    }
    let to_save = written
        .union(allocation.clobbered)
        .intersection(budget.preserved)
        .without(results)
        .without(allocation.reserved);
    let unavailable = budget.preserved.union(allocation.reserved).union(allocation.pinned);
    let is_free = |first: &PhysReg| !first.run(3).any(|place| unavailable.contains(place));
    layout.temporaries = (0..100).step_by(2).map(PhysReg::scalar).find(is_free);
    let lane_registers =
        |lanes: usize| allocation.lane_registers.iter().copied().take(lanes.div_ceil(func.target.wave_size.into()));
    if !func.frame.is_bottom {
        let lanes = place_scalar_saves(func, allocation, budget, to_save, whole_wave, &mut layout);
        whole_wave.extend(lane_registers(lanes));
    } else if func.frame.hands_on_inactive_lanes {
        let changed = whole_wave.of_bank(Bank::Vector).chain(lane_registers(allocation.spill_lanes));
        whole_wave = changed.filter(|place| place.index >= 8).collect();
    } else {
        whole_wave = RegisterSet::default();
    }
    for place in [Bank::Vector, Bank::Accum].into_iter().flat_map(|bank| to_save.union(whole_wave).of_bank(bank)) {
        let lanes = match (whole_wave.contains(place), budget.preserved.contains(place) && !results.contains(place)) {
            (false, _) => Lanes::Active,
            (true, false) => Lanes::Inactive,
            (true, true) => Lanes::All,
        };
        layout.vector_saves.push((lanes, place, func.frame.add_placed(Kind::Saved(place), None, 4, Align::DWORD)));
    }
    layout.vector_saves.sort_shared();
    find_size(func, &mut layout);
    layout
}

fn add_spill_slots(func: &mut Function, allocation: &Allocation, layout: &mut Layout) {
    let mut origins = Vec::new();
    for ((_, data), place) in func.vars.iter().zip(&allocation.places) {
        if let Some(PhysReg { bank: Bank::Stack, index }) = *place {
            origins.resize(origins.len().max(usize::from(index) + 1), None);
            origins[usize::from(index)] = origins[usize::from(index)].or(data.origin);
        }
    }
    layout.spill_slots =
        origins.into_iter().map(|origin| func.frame.add_placed(Kind::Spill, origin, 4, Align::DWORD)).collect();
}

/// The registers that the function's own code changes, and those of them that it changes in inactive lanes too.
fn written_registers(func: &Function, allocation: &Allocation) -> (RegisterSet, RegisterSet) {
    let place_of = |word: Word| allocation.places[word.var()?.as_u32() as usize];
    let (mut written, mut whole_wave) = (RegisterSet::default(), RegisterSet::default());
    for inst in func.all_insts().filter(|inst| !matches!(inst.opcode, Opcode::Inputs | Opcode::Undefined)) {
        if inst.as_copy().is_some_and(|(to, from)| place_of(to) == place_of(from)) {
            continue;
        }
        for (var, place) in inst.def_vars().filter_map(|var| Some((var, place_of(Word::Var(var))?))) {
            written.insert(place);
            if func.vars[var].whole_wave {
                whole_wave.insert(place);
            }
        }
    }
    (written, whole_wave)
}

/// The vector registers that a whole-wave function changes, itself or through its callees, which run in all lanes too.
fn changed_vectors(func: &Function, allocation: &Allocation, written: RegisterSet) -> RegisterSet {
    let (changed, target) = (written.union(allocation.clobbered), &func.target);
    let vgprs = changed.of_bank(Bank::Vector).filter(|place| u32::from(place.index) < target.addressable_vgprs());
    let agprs = changed.of_bank(Bank::Accum).filter(|_| target.has(gfxc_isa::Features::AGPRS));
    vgprs.chain(agprs).chain(allocation.spare_vgpr).collect()
}

/// Keeps each in an SGPR that nothing touches, if there is one, and else in a lane. Returns the lanes in use.
fn place_scalar_saves(
    func: &Function,
    allocation: &Allocation,
    budget: &Budget,
    to_save: RegisterSet,
    whole_wave: RegisterSet,
    layout: &mut Layout,
) -> usize {
    let frame = &func.frame;
    let mut taken = budget
        .preserved
        .union(allocation.reserved)
        .union(allocation.pinned)
        .union(allocation.used)
        .union(allocation.clobbered);
    taken.extend(layout.temporaries.into_iter().flat_map(|first| first.run(3)));
    // Keeping a value in a high SGPR would cost every caller occupancy.
    let mut free = (0..budget.limits[0].min(48)).map(PhysReg::scalar).filter(|&place| !taken.contains(place));
    let mut lanes = allocation.spill_lanes;
    let mut keep = |place: PhysReg, lanes: &mut usize| {
        let keeper = free.next().map_or(Keeper::Lane(*lanes), Keeper::Register);
        *lanes += usize::from(matches!(keeper, Keeper::Lane(_)));
        layout.scalar_saves.push((place, keeper));
    };
    let return_address =
        PhysReg::RETURN_ADDRESS.run(if frame.loses_return_address(allocation.clobbered) { 2 } else { 0 });
    to_save.of_bank(Bank::Scalar).chain(return_address).for_each(|place| keep(place, &mut lanes));

    let saves_vectors = [Bank::Vector, Bank::Accum].into_iter().any(|bank| to_save.union(whole_wave).extent(bank) > 0);
    let is_empty = frame.end == 0 && lanes == 0 && !saves_vectors;
    layout.has_frame_pointer = frame.moves_stack_pointer
        || frame.keeps_frame_pointer()
        || frame.is_realigned
        || (frame.advances_stack_pointer() && !is_empty);
    let pointers = usize::from(layout.has_frame_pointer) + usize::from(frame.is_realigned);
    PhysReg::FRAME_POINTER.run(pointers).for_each(|place| keep(place, &mut lanes));
    lanes
}

fn find_size(func: &mut Function, layout: &mut Layout) {
    let frame = &mut func.frame;
    let is_fixed = |object: &&ObjectData| object.kind == Kind::Variable;
    layout.align = frame
        .objects
        .values()
        .filter(is_fixed)
        .map(|object| object.align.bytes() as u32)
        .fold(STACK_ALIGN.max(frame.least_align), u32::max);
    frame.trap_save_bytes = frame.trap_save_bytes.next_multiple_of(layout.align);
    let is_rounded = frame.advances_stack_pointer() || frame.has_late_variable;
    layout.fixed_size = frame.end.next_multiple_of(if is_rounded { STACK_ALIGN } else { 4 });
    if frame.is_realigned {
        // The base may have to move up by almost the whole alignment.
        layout.fixed_size += layout.align;
    }
    layout.size = layout.fixed_size;
    for object in frame.objects.values_mut().filter(|object| object.kind == Kind::DynamicVariable) {
        object.offset = layout.size;
        layout.size += object.size.next_multiple_of(STACK_ALIGN);
    }
    for object in frame.objects.values_mut().filter(|object| object.kind == Kind::OutgoingArguments) {
        object.offset = layout.size;
    }
}
