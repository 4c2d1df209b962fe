//! The instructions that make and undo a frame, and that move registers to and from it.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Op, Operand, Reg, Target, op};

use super::layout::{Keeper, Lanes, Layout};
use crate::mir::frame::{Frame, Object, largest_offset, needs_base_register, scale};
use crate::mir::{Bank, PhysReg};
use crate::post::{Out, imm};
use crate::regalloc::Allocation;

pub struct FrameCode<'a> {
    pub frame: &'a Frame,
    pub layout: &'a Layout,
    pub allocation: &'a Allocation,
    pub target: &'a Target,
}

const ALL_ONES: Operand = Operand::Imm(u64::MAX);

fn single(place: PhysReg) -> Operand {
    place.register(1).into()
}

impl FrameCode<'_> {
    /// The register that the function's own objects are found from. An entry point has none, as a rule.
    pub fn base(&self) -> Option<PhysReg> {
        let register = if self.layout.has_frame_pointer { PhysReg::FRAME_POINTER } else { PhysReg::STACK_POINTER };
        if self.frame.is_bottom {
            (self.frame.trap_save_bytes > 0).then_some(self.frame.own_base)
        } else {
            Some(register)
        }
    }

    fn temporary(&self, offset: usize) -> PhysReg {
        self.layout.temporaries.unwrap_or(PhysReg::VCC).plus(offset)
    }

    pub fn prologue(&self, out: &mut Out) {
        let (stack, size) = (single(PhysReg::STACK_POINTER), self.layout.fixed_size * scale(self.target));
        let base = self.base().filter(|_| self.frame.is_bottom).map(single);
        if let Some(base) = base.filter(|_| size > 0 || self.frame.advances_stack_pointer()) {
            self.skip_trap_save_area(out, base);
        }
        if self.frame.is_bottom && self.frame.advances_stack_pointer() {
            match base {
                Some(base) => out.emit(op::S_ADD_I32, &[stack, base, imm(size)]),
                None => out.emit(op::S_MOV_B32, &[stack, imm(size)]),
            }
        }
        if self.layout.has_frame_pointer {
            out.emit(op::S_MOV_B32, &[single(self.old_frame_pointer()), single(PhysReg::FRAME_POINTER)]);
            self.set_frame_pointer(out);
        }
        if self.frame.is_whole_wave {
            self.turn_all_lanes_on(out)
        } else {
            self.transfer_vectors(out, true)
        }
        for &(place, keeper) in &self.layout.scalar_saves {
            let source = if place == PhysReg::FRAME_POINTER { self.old_frame_pointer() } else { place };
            match keeper {
                Keeper::Register(keeper) if keeper == source => {}
                Keeper::Register(keeper) => out.emit(op::S_MOV_B32, &[single(keeper), single(source)]),
                Keeper::Lane(lane) => self.write_lane(out, lane, single(source)),
            }
        }
        if self.frame.is_realigned {
            out.emit(op::S_MOV_B32, &[single(PhysReg::BASE_POINTER), stack]);
        }
        if self.layout.has_frame_pointer && size > 0 {
            out.emit(op::S_ADD_I32, &[stack, stack, imm(size)]);
        }
    }

    pub fn epilogue(&self, out: &mut Out) {
        if self.layout.has_frame_pointer {
            let start = if self.frame.is_realigned { PhysReg::BASE_POINTER } else { PhysReg::FRAME_POINTER };
            out.emit(op::S_MOV_B32, &[single(PhysReg::STACK_POINTER), single(start)]);
        }
        for &(place, keeper) in &self.layout.scalar_saves {
            let destination = if place == PhysReg::FRAME_POINTER { self.old_frame_pointer() } else { place };
            match keeper {
                Keeper::Register(keeper) if keeper == destination => {}
                Keeper::Register(keeper) => out.emit(op::S_MOV_B32, &[single(destination), single(keeper)]),
                Keeper::Lane(lane) => self.read_lane(out, lane, single(destination)),
            }
        }
        if self.frame.is_whole_wave {
            self.turn_other_lanes_off(out)
        } else {
            self.transfer_vectors(out, false)
        }
        if self.layout.has_frame_pointer {
            out.emit(op::S_MOV_B32, &[single(PhysReg::FRAME_POINTER), single(self.old_frame_pointer())]);
        }
    }

    /// Micro-engine 0 runs the graphics queues, whose waves are never saved.
    fn skip_trap_save_area(&self, out: &mut Out, base: Operand) {
        const MICRO_ENGINE: Hwreg = Hwreg { id: hwreg::HW_ID2, offset: 8, width: 2 };
        out.emit(op::S_GETREG_B32, &[base, imm(MICRO_ENGINE.pack().into())]);
        out.emit(op::S_CMP_LG_U32, &[base, imm(0)]);
        out.emit(op::S_CSELECT_B32, &[base, imm(self.frame.trap_save_bytes), imm(0)]);
    }

    /// Where the caller's frame pointer is while ours is in use and the lanes are not.
    fn old_frame_pointer(&self) -> PhysReg {
        match self.layout.scalar_saves.iter().find(|save| save.0 == PhysReg::FRAME_POINTER) {
            Some(&(_, Keeper::Register(keeper))) => keeper,
            _ => self.temporary(2),
        }
    }

    fn set_frame_pointer(&self, out: &mut Out) {
        let (frame, stack, align) = (single(PhysReg::FRAME_POINTER), single(PhysReg::STACK_POINTER), self.layout.align);
        if self.frame.is_realigned {
            out.emit(op::S_ADD_I32, &[frame, stack, imm((align - 1) * scale(self.target))]);
            out.emit(op::S_AND_B32, &[frame, frame, imm((align * scale(self.target)).wrapping_neg())]);
        } else {
            out.emit(op::S_MOV_B32, &[frame, stack]);
        }
    }

    fn by_wave(&self, wave32: Op, wave64: Op) -> Op {
        if self.target.is_wave32() { wave32 } else { wave64 }
    }

    fn saves_of(&self, lanes: Lanes) -> impl DoubleEndedIterator<Item = &(Lanes, PhysReg, Object)> {
        self.layout.vector_saves.iter().filter(move |save| save.0 == lanes)
    }

    /// Exec, and where a whole-wave function keeps its caller's.
    fn masks(&self) -> [Operand; 2] {
        [Reg::exec(self.target).into(), PhysReg::CALLER_LANES.register(self.target.mask_dwords().into()).into()]
    }

    fn turn_all_lanes_on(&self, out: &mut Out) {
        let [exec, callers] = self.masks();
        if self.saves_of(Lanes::Inactive).next().is_some() {
            out.emit(self.by_wave(op::S_XOR_SAVEEXEC_B32, op::S_XOR_SAVEEXEC_B64), &[callers, ALL_ONES]);
            self.saves_of(Lanes::Inactive).for_each(|&(_, place, object)| self.transfer(out, place, object, true));
            out.emit(self.by_wave(op::S_MOV_B32, op::S_MOV_B64), &[exec, ALL_ONES]);
        } else {
            out.emit(self.by_wave(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64), &[callers, ALL_ONES]);
        }
        self.saves_of(Lanes::All).for_each(|&(_, place, object)| self.transfer(out, place, object, true));
    }

    /// AGPRs come back before VGPRs, as they may pass through one.
    fn turn_other_lanes_off(&self, out: &mut Out) {
        let [exec, callers] = self.masks();
        self.saves_of(Lanes::All).for_each(|&(_, place, object)| self.transfer(out, place, object, false));
        if self.saves_of(Lanes::Inactive).next().is_some() {
            out.emit(self.by_wave(op::S_XOR_B32, op::S_XOR_B64), &[exec, callers, ALL_ONES]);
        }
        self.saves_of(Lanes::Inactive).rev().for_each(|&(_, place, object)| self.transfer(out, place, object, false));
        out.emit(self.by_wave(op::S_MOV_B32, op::S_MOV_B64), &[exec, callers]);
    }

    fn transfer_vectors(&self, out: &mut Out, store: bool) {
        let (exec, saved) =
            (Reg::exec(self.target).into(), self.temporary(0).register(self.target.mask_dwords().into()).into());
        let mut current = Lanes::Active;
        for &(lanes, place, object) in &self.layout.vector_saves {
            match (std::mem::replace(&mut current, lanes), lanes) {
                (Lanes::Active, Lanes::Inactive) => {
                    out.emit(self.by_wave(op::S_XOR_SAVEEXEC_B32, op::S_XOR_SAVEEXEC_B64), &[saved, ALL_ONES])
                }
                (Lanes::Active, Lanes::All) => {
                    out.emit(self.by_wave(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64), &[saved, ALL_ONES])
                }
                (Lanes::Inactive, Lanes::All) => {
                    out.emit(self.by_wave(op::S_MOV_B32, op::S_MOV_B64), &[exec, ALL_ONES])
                }
                _ => {}
            }
            self.transfer(out, place, object, store);
        }
        if current != Lanes::Active {
            out.emit(self.by_wave(op::S_MOV_B32, op::S_MOV_B64), &[exec, saved]);
        }
    }

    fn lane(&self, lane: usize) -> (Operand, Operand) {
        let lanes = usize::from(self.target.wave_size);
        (single(self.allocation.lane_registers[lane / lanes]), imm((lane % lanes) as u32))
    }

    pub fn write_lane(&self, out: &mut Out, lane: usize, source: Operand) {
        let (register, number) = self.lane(lane);
        out.emit(op::V_WRITELANE_B32, &[register, source, number]);
    }

    pub fn read_lane(&self, out: &mut Out, lane: usize, destination: Operand) {
        let (register, number) = self.lane(lane);
        out.emit(op::V_READLANE_B32, &[destination, register, number]);
    }

    /// Stores a vector register to a frame object, or loads it from there.
    pub fn transfer(&self, out: &mut Out, place: PhysReg, object: Object, store: bool) {
        if let Some(spare) = self.allocation.spare_vgpr.filter(|_| place.bank == Bank::Accum) {
            if store {
                out.emit(op::V_ACCVGPR_READ_B32, &[single(spare), single(place)]);
            }
            self.transfer(out, spare, object, store);
            if !store {
                out.emit(op::V_ACCVGPR_WRITE_B32, &[single(place), single(spare)]);
            }
            return;
        }
        let (mut offset, mut base, data) = (self.frame.objects[object].offset, self.base().map(single), single(place));
        let is_far = offset > largest_offset(self.target) || (base.is_none() && needs_base_register(self.target));
        if let Some(spare) = self.allocation.spare_pair.map(single).filter(|_| is_far) {
            let distance = imm(std::mem::take(&mut offset) * scale(self.target));
            match base.replace(spare) {
                Some(base) => out.emit(op::S_ADD_I32, &[spare, base, distance]),
                None => out.emit(op::S_MOV_B32, &[spare, distance]),
            }
        }
        let (descriptor, off) = (Reg::sgpr(self.frame.descriptor, 4).into(), Operand::Off);
        match (self.target.has(Features::FLAT_SCRATCH_ABI), store) {
            (true, true) => out.emit(op::SCRATCH_STORE_DWORD, &[off, data, base.unwrap_or(off)]),
            (true, false) => out.emit(op::SCRATCH_LOAD_DWORD, &[data, off, base.unwrap_or(off)]),
            (false, true) => out.emit(op::BUFFER_STORE_DWORD, &[data, off, descriptor, base.unwrap_or(imm(0))]),
            (false, false) => out.emit(op::BUFFER_LOAD_DWORD, &[data, off, descriptor, base.unwrap_or(imm(0))]),
        }
        let line = out.last();
        (line.inst.mods.offset, line.frame_object) = (offset as i32, object.into());
    }
}
