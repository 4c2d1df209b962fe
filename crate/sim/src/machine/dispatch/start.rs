//! Fills a wave's registers and stack as the hardware, a driver or a caller would.

use gfxc_ir::CallConv;
use gfxc_isa::{Features, File, Generation, Reg};

use super::convention::{Assignment, Home};
use super::entry::user_sgpr;
use super::{Dispatch, RESULT_AREA, STACK_POINTER, place_area};
use crate::hardware::bits::{Bits, ones};
use crate::hardware::buffer::Descriptor;
use crate::hardware::cluster::Cluster;
use crate::hardware::lanes::{Lanes, whole_quads};
use crate::launch::Space;
use crate::layout;
use crate::machine::memory::{Byte, GlobalMemory, join};
use crate::machine::wave::{Wave, leftover};
use crate::program::Os;
use crate::rules::{Chip, Tracker};
use crate::runtime;

/// The distance between the scratch memories of two waves.
const SCRATCH_SPACING: u64 = 1 << 26;

fn set_sgprs(wave: &mut Wave, first: u16, words: &[u32]) {
    for (index, &word) in (first..).zip(words) {
        wave.set_scalar(Reg::sgpr(index, 1), Bits::known(word.into()));
    }
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

impl Dispatch<'_> {
    pub(super) fn active_lanes(&self, first_item: u32) -> u64 {
        let items = self.launch.group_size.iter().product::<u32>() - first_item;
        ones(items.min(self.lanes as u32)) & self.launch.exec.unwrap_or(u64::MAX)
    }

    fn scratch_descriptor(&self, offset: u64, lanes: usize) -> [u32; 4] {
        Descriptor::scratch(layout::SCRATCH + offset, lanes, self.entry.target.generation() as u32).words
    }

    pub(super) fn start_wave(&self, memory: &mut GlobalMemory, group: [u32; 3], first_item: u32) -> Wave {
        let (entry, index) = (self.entry, first_item / self.lanes as u32);
        let mut wave = Wave::new(entry.address, &entry.target, entry.mode, u64::from(index + 1) * SCRATCH_SPACING);
        wave.set_scalar(Reg::EXEC, Bits::known(self.active_lanes(first_item)));
        (wave.index, wave.rules) = (index, Tracker::at_launch(entry.address, &Chip::of(&entry.target)));
        if entry.target.has(Features::ARCHITECTED_SGPRS) {
            self.set_trap_temporaries(&mut wave, group);
        }
        match &self.assignment {
            None => self.start_kernel(&mut wave, group, first_item),
            Some(assignment) if entry.conv.is_shader() => self.start_shader(&mut wave, memory, assignment),
            Some(assignment) => self.start_function(&mut wave, group, assignment),
        }
        if self.program.os == Os::Pal && entry.conv.is_entry() && !entry.target.has(Features::ARCHITECTED_FLAT_SCRATCH)
        {
            self.place_pal_table(&mut wave, memory);
        }
        // Only kernels of HSA and Mesa, and code that uses nothing but `scratch_*`, set this up themselves.
        let sets_it_up = entry.conv.is_entry()
            && (entry.uses_flat_scratch()
                || (entry.conv == CallConv::Kernel && matches!(self.program.os, Os::Hsa | Os::Mesa)));
        if entry.target.has(Features::ARCHITECTED_FLAT_SCRATCH) || !sets_it_up {
            let is_address = entry.target.generation() >= Generation::Gfx9;
            let value = if is_address { layout::SCRATCH + wave.scratch_offset } else { wave.scratch_offset >> 8 << 32 };
            wave.set_scalar(Reg::FLAT_SCRATCH, Bits::known(value));
        }
        wave
    }

    /// A work-group's y and z arrive only if RSRC2 enables them; z reads as zero otherwise. With clusters, these are the
    /// cluster's ids.
    fn set_trap_temporaries(&self, wave: &mut Wave, group: [u32; 3]) {
        let has_clusters = self.entry.target.has(Features::CLUSTERS);
        wave.cluster = Cluster::of(group, self.launch.cluster.or(self.entry.cluster).filter(|_| has_clusters));
        if has_clusters {
            set_sgprs(wave, Reg::ttmp(6, 1).index, &[wave.cluster.packed()]);
        }
        let [x, y, z] = wave.cluster.id;
        let is_enabled = |axis: u32| self.entry.rsrc2 >> (7 + axis) & 1 == 1;
        let y = if is_enabled(1) || is_enabled(2) { Bits::known(y.into()) } else { Bits::UNDEFINED };
        let z = Bits::known(if is_enabled(2) { z.into() } else { 0 });
        wave.set_scalar(Reg::ttmp(7, 1), y.with_field(16, 16, z));
        set_sgprs(wave, Reg::ttmp(8, 1).index, &[wave.index << 25, x]);
    }

    fn start_kernel(&self, wave: &mut Wave, group: [u32; 3], first_item: u32) {
        let (entry, rsrc2) = (self.entry, self.entry.rsrc2);
        let flat_scratch = if entry.target.generation() >= Generation::Gfx9 {
            halves(layout::SCRATCH)
        } else {
            [0, entry.limits.scratch]
        };
        let inputs: [(u32, &[u32]); 7] = [
            (user_sgpr::SCRATCH_DESCRIPTOR, &self.scratch_descriptor(0, self.lanes)),
            (user_sgpr::DISPATCH_PTR, &halves(layout::DISPATCH_PACKET)),
            (user_sgpr::QUEUE_PTR, &halves(layout::QUEUE)),
            (user_sgpr::KERNARG_PTR, &halves(layout::KERNEL_ARGUMENTS)),
            (user_sgpr::DISPATCH_ID, &halves(layout::DISPATCH_ID)),
            (user_sgpr::FLAT_SCRATCH_INIT, &flat_scratch),
            (user_sgpr::PRIVATE_SEGMENT_SIZE, &[entry.limits.scratch]),
        ];
        let enabled = inputs.iter().filter(|(bit, _)| entry.user_sgprs & bit != 0).flat_map(|(_, words)| *words);
        let argument_byte =
            |at: u32| self.arguments.get(at as usize).copied().flatten().map_or(Byte::UNDEFINED, Byte::known);
        let preloaded = (entry.preloaded.0..)
            .take(entry.preloaded.1 as usize)
            .map(|dword| join(&[0, 1, 2, 3].map(|at| argument_byte(4 * dword + at))));
        let user_count = ((rsrc2 >> 1) % (2 * entry.target.max_user_sgprs())) as u16;
        for (index, bits) in (0..user_count).zip(enabled.map(|&word| Bits::known(word.into())).chain(preloaded)) {
            wave.set_scalar(Reg::sgpr(index, 1), bits);
        }

        let has_ids = !entry.target.has(Features::ARCHITECTED_SGPRS);
        let mut system: Vec<u32> =
            (0..3).filter(|axis| has_ids && rsrc2 >> (7 + axis) & 1 == 1).map(|axis| group[axis]).collect();
        let waves = self.launch.threads_per_group(&entry.target) / self.lanes as u32;
        system.extend(
            (rsrc2 >> 10 & 1 == 1)
                .then_some(u32::from(first_item == 0) << 31 | (first_item / self.lanes as u32) << 20 | waves),
        );
        system.extend(
            (rsrc2 & 1 == 1 && !entry.target.has(Features::ARCHITECTED_FLAT_SCRATCH))
                .then_some(wave.scratch_offset as u32),
        );
        set_sgprs(wave, user_count, &system);

        let (axes, is_packed) =
            ((rsrc2 >> 11 & 3).min(2) as usize + 1, entry.target.has(Features::PACKED_WORK_ITEM_IDS));
        wave.provide(File::Vgpr, 3);
        for lane in wave.active() {
            let ids = runtime::item_id(first_item + lane as u32, self.launch.group_size);
            let packed = [(0..axes).map(|axis| ids[axis] << (10 * axis)).sum()];
            for (index, &id) in (0..).zip(if is_packed { &packed[..] } else { &ids[..axes] }) {
                wave.set_vector(Reg::vgpr(index, 1), lane, Bits::known(id.into()));
            }
        }
    }

    /// On gfx9 and later these stages are merged with the one before, and have eight SGPRs of fixed meaning.
    fn is_merged_shader(&self) -> bool {
        matches!(self.entry.conv, CallConv::Hs | CallConv::Gs) && self.entry.target.generation() >= Generation::Gfx9
    }

    fn start_shader(&self, wave: &mut Wave, memory: &mut GlobalMemory, assignment: &Assignment) {
        if self.program.os == Os::Mesa {
            let descriptor = self.scratch_descriptor(0, self.lanes);
            let table: Vec<_> = descriptor.iter().flat_map(|word| word.to_le_bytes()).map(Some).collect();
            place_area(memory, layout::SCRATCH_TABLE, &table);
            set_sgprs(
                wave,
                0,
                &if self.entry.conv == CallConv::Cs {
                    [descriptor[0], descriptor[1]]
                } else {
                    halves(layout::SCRATCH_TABLE)
                },
            );
        }
        if self.entry.gets_flat_scratch_init(self.program.os) {
            set_sgprs(wave, if self.program.os == Os::Mesa { 2 } else { 0 }, &halves(layout::SCRATCH));
        }
        self.pass_arguments(wave, assignment);
        let offset = Reg::sgpr(if self.is_merged_shader() { 5 } else { assignment.next_sgpr }, 1);
        // A merged stage may name this register as a parameter, but no driver would give it a misaligned value.
        let given = wave.scalar(offset).defined().filter(|bytes| bytes.is_multiple_of(256));
        wave.scratch_offset = given.unwrap_or(wave.scratch_offset);
        wave.set_scalar(offset, Bits::known(wave.scratch_offset));
    }

    /// PAL's global table starts with the scratch descriptors for graphics and for compute, both made for wave64.
    fn place_pal_table(&self, wave: &mut Wave, memory: &mut GlobalMemory) {
        let pointer = Reg::sgpr(if self.is_merged_shader() { 8 } else { 0 }, 1);
        if wave.scalar(pointer) == leftover(pointer, 0) {
            wave.set_scalar(pointer, Bits::ZERO);
        }
        let low = wave.scalar(pointer).value;
        let stated =
            self.entry.source.and_then(|source| runtime::number_attribute(source.function, "amdgpu-git-ptr-high"));
        let high = stated.filter(|&high| high < u32::MAX.into()).unwrap_or(layout::IMAGE >> 32);
        let descriptor = self.scratch_descriptor(0, 64).map(u32::to_le_bytes);
        let table: Vec<_> = descriptor.as_flattened().iter().copied().map(Some).collect();
        let is_compute = self.entry.conv == CallConv::Cs;
        let address = (high << 32 | low) + if is_compute { 16 } else { 0 };
        // A shader without scratch may use this SGPR to point to a table of its own.
        let is_taken =
            self.launch.memory.iter().any(|own| own.space == Space::Global && own.address >> 12 == address >> 12);
        if self.entry.limits.scratch > 0 || !is_taken {
            place_area(memory, address, &table);
        }
    }

    fn start_function(&self, wave: &mut Wave, group: [u32; 3], assignment: &Assignment) {
        self.set_preserved_sgprs(wave);
        set_sgprs(wave, 30, &halves(layout::CALLER));
        if !self.entry.conv.is_gfx() {
            let hidden = layout::KERNEL_ARGUMENTS + u64::from(self.entry.arguments.hidden_offset);
            set_sgprs(
                wave,
                4,
                [layout::DISPATCH_PACKET, layout::QUEUE, hidden, layout::DISPATCH_ID].map(halves).as_flattened(),
            );
            set_sgprs(wave, 12, &group);
            wave.provide(File::Vgpr, 32);
            for lane in wave.active() {
                let [x, y, z] = runtime::item_id(lane as u32, self.launch.group_size);
                wave.set_vector(Reg::vgpr(31, 1), lane, Bits::known((x | y << 10 | z << 20).into()));
            }
        }
        for segment in &self.launch.memory {
            if let Space::Private { lane } = segment.space {
                wave.write_stack(
                    lane as usize % self.lanes,
                    segment.address as u32,
                    segment.bytes.iter().copied().map(Byte::known),
                );
            }
        }
        if assignment.result.is_none() {
            wave.provide(File::Vgpr, 1);
            wave.active().for_each(|lane| wave.set_vector(Reg::vgpr(0, 1), lane, Bits::known(RESULT_AREA.into())));
        }
        self.pass_arguments(wave, assignment);
        wave.rules = Tracker::at_call(&Chip::of(&self.entry.target));
    }

    pub(super) fn set_preserved_sgprs(&self, wave: &mut Wave) {
        let unit = if self.entry.uses_flat_scratch() { 1 } else { self.lanes as u32 };
        set_sgprs(wave, 32, &[STACK_POINTER * unit]);
        if !self.entry.uses_flat_scratch() {
            set_sgprs(wave, 0, &self.scratch_descriptor(wave.scratch_offset, self.lanes));
        }
    }

    pub(super) fn pass_arguments(&self, wave: &mut Wave, assignment: &Assignment) {
        let Some(source) = self.entry.source else { return };
        for (index, (param, pieces)) in source.function.params.iter().zip(&assignment.arguments).enumerate() {
            for lane in Lanes(if self.entry.conv == CallConv::Ps { whole_quads(wave.exec()) } else { wave.exec() }) {
                let bytes: Vec<_> = self.launch.argument(index, lane).into_iter().map(Byte::known).collect();
                for piece in pieces {
                    let bits = piece.to_register(piece.cut_from(&bytes));
                    match (piece.home, param.attrs.byval) {
                        (Home::Register(register), _) if register.is_vector() => {
                            wave.provide(File::Vgpr, register.end());
                            wave.set_vector(register, lane, bits);
                        }
                        (Home::Register(register), _) => wave.set_scalar(register, bits),
                        (Home::Stack(offset), Some(ty)) => {
                            let copy = wave.read_stack(
                                lane,
                                bits.value as u32,
                                source.module.types.alloc_size(ty).min(1 << 16),
                            );
                            wave.write_stack(lane, STACK_POINTER + offset, copy.into_iter());
                        }
                        (Home::Stack(offset), None) => {
                            wave.write_stack(
                                lane,
                                STACK_POINTER + offset,
                                (0..4).map(|at| Byte::from_bits(bits >> (8 * at))),
                            );
                        }
                        (Home::Nowhere, _) => {}
                    }
                }
            }
        }
    }
}
