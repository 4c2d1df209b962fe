//! One launch from start to end: lays out its memory, runs each work-group, and collects what they leave.

mod convention;
pub(crate) mod entry;
pub(crate) mod foreign;
mod results;
mod start;

use gfxc_ir::CallConv;

use super::caches::Caches;
use super::memory::{Byte, GlobalMemory};
use super::step::Code;
use super::watch::Watcher;
use super::{Exports, Log, Machine};
use crate::Stop;
use crate::launch::{Launch, Space};
use crate::layout;
use crate::pages::Pages;
use crate::program::{Os, Program};
use crate::rules::Chip;
use crate::runtime::{self, Area};
use convention::Assignment;
use entry::Entry;

/// A function's large result goes between its caller's variables and its own frame.
const RESULT_AREA: u32 = layout::CALLER_STACK as u32;
const STACK_POINTER: u32 = 2 * RESULT_AREA;
pub(crate) struct Run {
    pub memory: GlobalMemory,
    /// For each group.
    pub lds: Vec<Vec<Byte>>,
    /// The first wave's.
    pub scratch: Pages<Byte>,
    /// For each lane of a shader or function, its result as it would lie in memory.
    pub results: Vec<Vec<Byte>>,
    /// The result's bytes that arrive in SGPRs, and so are the same for all lanes.
    pub uniform_result_bytes: Vec<bool>,
    pub exports: Exports,
    /// In bytes for each lane. For a function it counts from its stack pointer.
    pub deepest_stack: u32,
    /// Executed by all waves, without waits, no-ops and hints.
    pub instructions: u64,
}

struct Dispatch<'a> {
    program: &'a Program,
    entry: &'a Entry<'a>,
    launch: &'a Launch,
    arguments: Area,
    assignment: Option<Assignment>,
    lanes: usize,
}

/// How a launch is run.
pub(crate) struct Conditions<'a> {
    pub most_steps: u64,
    pub models_caches: bool,
    pub callees: Option<&'a mut dyn foreign::Callees>,
    pub watcher: Option<&'a mut Watcher>,
}

pub(crate) fn simulate(
    code: &mut Code,
    entry: &Entry,
    launch: &Launch,
    Conditions { most_steps, models_caches, callees, mut watcher }: Conditions,
    log: &mut Log,
) -> Result<Run, Stop> {
    code.runs += 1;
    let chip = Chip { has_lds_direct: entry.conv == CallConv::Ps || entry.conv.is_gfx(), ..Chip::of(&entry.target) };
    let (program, lanes) = (code.program, usize::from(entry.target.wave_size));
    let source = entry.source.filter(|_| entry.conv != CallConv::Kernel);
    let assignment = source.map(|source| convention::assign(entry, source, program.os)).transpose()?;
    let dispatch =
        Dispatch { program, entry, launch, arguments: entry.arguments.fill(launch, program.os), assignment, lanes };
    let frame_start = if entry.conv.is_entry() { 0 } else { STACK_POINTER };
    let mut memory = dispatch.global_memory();
    let mut machine = Machine {
        program,
        target: entry.target,
        chip,
        limits: super::Limits {
            scratch: launch.stack.unwrap_or(entry.limits.scratch).saturating_add(frame_start + entry.limits.trap_save),
            ..entry.limits
        },
        unaligned_access: program.os == Os::Hsa || entry.has_feature("unaligned-access-mode"),
        memory: &mut memory,
        lds: Vec::new(),
        barriers: Default::default(),
        exports: Exports::default(),
        exit: if entry.conv.is_shader() { entry.end } else { layout::CALLER },
        current: entry.address,
        footprint: Default::default(),
        has_several_waves: launch.threads_per_group(&entry.target) as usize > lanes,
        scalar_reads: Vec::new(),
        caches: models_caches
            .then(|| Caches::new(chip, 1 + u32::from(entry.target.is_wgp_mode() || entry.splits_groups))),
        breaches: Vec::new(),
        callees: callees.map(|callees| callees as _),
        is_pixel_shader: entry.conv == CallConv::Ps,
        log,
        unpublished: Default::default(),
        steps_left: most_steps,
        deepest_stack: 0,
        instructions: 0,
    };

    let (mut lds, mut first_wave) = (Vec::new(), None);
    for (index, group) in launch.group_ids().enumerate() {
        (machine.lds, machine.barriers) = (dispatch.lds(index as u32)?, Default::default());
        machine.caches.iter_mut().for_each(|caches| caches.start_group(index as u32));
        let first_items = (0..launch.group_size.iter().product()).step_by(lanes);
        let mut waves: Vec<_> =
            first_items.map(|first_item| dispatch.start_wave(machine.memory, group, first_item)).collect();
        let first_thread = index as u32 * launch.threads_per_group(&entry.target);
        waves.iter_mut().for_each(|wave| wave.first_thread = first_thread + wave.index * lanes as u32);
        watcher.iter_mut().for_each(|watcher| watcher.start_group(index as u32, waves.len()));
        machine.run_group(code, entry, &mut waves, watcher.as_deref_mut())?;
        // Only what arguments point to is looked at afterwards.
        lds.push(if launch.dynamic_lds > 0 && index < 64 { std::mem::take(&mut machine.lds) } else { Vec::new() });
        first_wave = first_wave.or(waves.into_iter().next());
    }
    let instructions = machine.instructions;
    let (exports, deepest_stack) = (machine.exports, machine.deepest_stack.saturating_sub(frame_start));
    let mut wave = first_wave.ok_or_else(|| Stop::Fault("the launch has no work-items".into()))?;
    let (results, uniform_result_bytes) =
        source.map(|source| dispatch.results(&mut wave, source)).transpose()?.unwrap_or_default();
    Ok(Run { memory, lds, scratch: wave.scratch, results, uniform_result_bytes, exports, deepest_stack, instructions })
}

fn place_area(memory: &mut GlobalMemory, address: u64, area: &[Option<u8>]) {
    memory.map(address..address + (area.len() as u64).next_multiple_of(16), false);
    memory.pages.visit(address, area.len(), |index, cell| *cell = area[index].map_or(Byte::UNDEFINED, Byte::known));
}

impl Dispatch<'_> {
    fn global_memory(&self) -> GlobalMemory {
        let mut memory = GlobalMemory::new();
        self.program.sections().for_each(|(addresses, writable)| memory.map(addresses, writable));
        place_area(&mut memory, layout::KERNEL_ARGUMENTS, &self.arguments);
        place_area(&mut memory, layout::DISPATCH_PACKET, &runtime::dispatch_packet(self.launch));
        place_area(&mut memory, layout::QUEUE, &runtime::queue());
        memory.map(layout::HOST_CALLS, true);
        memory.map(layout::HEAP, true);
        for (index, bytes) in self.launch.buffers() {
            // A compiler may widen a small load to the dword that holds it.
            memory.map(layout::buffer(index)..layout::buffer(index) + (bytes.len() as u64).next_multiple_of(4), true);
            memory.fill(layout::buffer(index), bytes);
        }
        for segment in self.launch.memory.iter().filter(|segment| segment.space == Space::Global) {
            let end = segment.address + segment.bytes.len().max(1) as u64;
            (segment.address & !0xfff..end).step_by(0x1000).for_each(|page| memory.map(page..page + 0x1000, true));
            memory.fill(segment.address, &segment.bytes);
        }
        memory
    }

    fn lds(&self, group: u32) -> Result<Vec<Byte>, Stop> {
        let (size, most) =
            (self.entry.limits.lds.saturating_add(self.launch.dynamic_lds), self.entry.target.max_lds_bytes());
        if size > most.max(1 << 16) {
            return Err(Stop::Fault(format!("the launch needs {size} bytes of LDS, but the processor has {most}")));
        }
        let mut lds = vec![Byte::UNDEFINED; size.next_multiple_of(4) as usize];
        for segment in self.launch.memory.iter().filter(|segment| segment.space == Space::Lds { group }) {
            lds.iter_mut()
                .skip(segment.address as usize)
                .zip(&segment.bytes)
                .for_each(|(cell, &byte)| *cell = Byte::known(byte));
        }
        Ok(lds)
    }
}
