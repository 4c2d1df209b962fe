//! Invents the shape of a launch and its arguments, and records the memory that the interpreter invented.

use gfxc_ir::{AttrFlags, CallConv, Function, Op, Param, Type};

use crate::hardware::bits::ones;
use crate::hardware::lanes::whole_quads;
use crate::interpreter::invent::{Inventor, Style};
use crate::interpreter::memory::{Content as Initial, LDS_KEYS, ObjectKind, PRIVATE_KEYS};
use crate::interpreter::{Outcome, Subject};
use crate::launch::{Argument, Content, Element, Launch, Segment, Space};
use crate::layout;
use crate::machine::dispatch::entry::Entry;
use crate::program::Os;

/// The distance between the pointers that neighbouring lanes pass to a function.
const LANE_SPACING: u64 = 1 << 20;

/// What the module can tell apart, and so what is worth varying.
pub(super) struct Shapes {
    item_axes: [bool; 3],
    group_axes: [bool; 3],
    /// It sets exec itself, or multiplies matrices.
    needs_full_waves: bool,
    required: Option<[u32; 3]>,
    sizes: (u32, u32),
}

impl Shapes {
    pub fn of(subject: &Subject) -> Self {
        let (module, function) = (subject.module, &subject.module.functions[subject.function]);
        let has_calls = function.body.iter().any(|body| !body.calls.is_empty());
        let reachable = module
            .functions
            .iter()
            .filter(|&(id, other)| id == subject.function || (has_calls && !other.conv.is_entry()));
        let insts = reachable.flat_map(|(_, other)| &other.body).flat_map(|body| body.values.values());
        let names: Vec<_> = insts
            .filter_map(|inst| if let Op::Target(intrinsic) = inst.op { Some(intrinsic.name()) } else { None })
            .collect();
        let uses = |start: &str| names.iter().any(|name| name.starts_with(start));

        let required = function.global.metadata.get("reqd_work_group_size").and_then(|node| {
            let sizes: Vec<_> = module
                .md_operands(node)
                .iter()
                .filter_map(|&size| module.md_int(size))
                .map(|size| size as u32)
                .collect();
            sizes.try_into().ok().filter(|sizes: &[u32; 3]| sizes.iter().all(|size| (1..=1024).contains(size)))
        });
        let range = function.attrs.string("amdgpu-flat-work-group-size").and_then(|range| range.split_once(','));
        let sizes = range.and_then(|(least, most)| least.trim().parse().ok().zip(most.trim().parse().ok()));
        Self {
            item_axes: ["x", "y", "z"].map(|axis| uses(&format!("workitem.id.{axis}"))),
            group_axes: ["x", "y", "z"].map(|axis| uses(&format!("workgroup.id.{axis}"))),
            needs_full_waves: uses("init.exec") || uses("mfma") || uses("wmma"),
            required,
            sizes: sizes.filter(|&(least, most)| 1 <= least && least <= most && most <= 1024).unwrap_or((1, 1024)),
        }
    }

    pub fn invent(&self, subject: &Subject, entry: &Entry, inventor: &mut Inventor, run: usize) -> Launch {
        let (function, lanes) = (&subject.module.functions[subject.function], u32::from(subject.target.wave_size));
        let mut launch = Launch::new(&function.global.name, [1; 3], [lanes, 1, 1]);
        let is_alone = run % 3 == 1 && !self.needs_full_waves;
        if function.conv == CallConv::Kernel {
            launch.group_size = self.group_size(inventor, lanes, is_alone);
            launch.groups = self.group_axes.map(|is_used| 1 + u32::from(is_used && run % 4 == 2));
        } else if !self.needs_full_waves && run > 0 {
            let lanes =
                if is_alone { 0 } else { inventor.rng.bits() & ones(lanes) } | 1 << inventor.rng.below(lanes as usize);
            launch.exec = Some(if function.conv == CallConv::Ps && self.has_quad_operations(function) {
                whole_quads(lanes)
            } else {
                lanes
            });
        }
        for param in &function.params {
            let is_uniform = function.conv == CallConv::Kernel || param.attrs.has(AttrFlags::INREG);
            let argument = invent_argument(subject, param, is_uniform, inventor);
            let in_global_memory = matches!(param.ty, Type::Ptr(0 | 1 | 4)) && param.attrs.byref.is_none();
            launch.arguments.push(argument);
            for lane in 0..if in_global_memory && param.attrs.dereferenceable > 0 { lanes } else { 0 } {
                let bytes = launch.argument(launch.arguments.len() - 1, lane as usize);
                let start = u64::from_le_bytes(bytes.try_into().unwrap_or_default());
                let pages = (start..=start + param.attrs.dereferenceable.min(1 << 16) + 0x1000).step_by(0x1000);
                launch.memory.extend(pages.map(|address| Segment { space: Space::Global, address, bytes: Vec::new() }));
            }
        }
        if subject.os == Os::Pal && function.conv.is_shader() && entry.limits.scratch > 0 {
            align_table_pointer(function, &mut launch);
        }
        launch
    }

    /// The hardware switches on the rest of a quad for these, and gives those lanes arguments too.
    fn has_quad_operations(&self, function: &Function) -> bool {
        let mut insts = function.body.iter().flat_map(|body| body.values.values());
        let reads_quad = |name: &str| name.contains("wqm") || name.starts_with("interp.inreg");
        insts.any(|inst| matches!(inst.op, Op::Target(intrinsic) if reads_quad(intrinsic.name())))
    }

    fn group_size(&self, inventor: &mut Inventor, lanes: u32, is_alone: bool) -> [u32; 3] {
        let (least, most) = self.sizes;
        let [_, y, z] = self
            .item_axes
            .map(|is_used| if is_used && inventor.rng.percent(50) { inventor.rng.pick(&[2, 3]) } else { 1 });
        let items = match inventor.rng.below(4) {
            _ if is_alone => 1,
            // A front end that lowers the limit usually means to launch exactly that many.
            _ if most <= 512 && inventor.style == Style::Round => most,
            _ if self.needs_full_waves && most <= 512 => most,
            _ if self.needs_full_waves => lanes,
            0 => inventor.rng.between(2, 20) as u32,
            1 => lanes,
            _ => lanes + 6,
        };
        let items = items.clamp(least, most);
        let shape = if items / (y * z) * y * z >= least.max(1) { [items / (y * z), y, z] } else { [items, 1, 1] };
        self.required.unwrap_or(shape)
    }
}

fn invent_argument(subject: &Subject, param: &Param, is_uniform: bool, inventor: &mut Inventor) -> Argument {
    let (types, is_kernel) =
        (&subject.module.types, subject.module.functions[subject.function].conv == CallConv::Kernel);
    let ty = param.attrs.byref.filter(|_| is_kernel).unwrap_or(param.ty);
    let value = |inventor: &mut Inventor| {
        let mut bytes = vec![0; if ty.is_sized() { types.store_size(ty).min(1 << 16) as usize } else { 0 }];
        for (leaf, offset) in if types.node_count(ty) <= 1 << 16 { types.leaves(ty) } else { Vec::new() } {
            let style = inventor.style;
            inventor.style = if param.attrs.nofpclass != 0 { Style::Small } else { style };
            let own =
                if leaf.element_bits() <= 128 { inventor.leaf(leaf, param.attrs.range, false) } else { Vec::new() };
            inventor.style = style;
            bytes.iter_mut().skip(offset as usize).zip(own).for_each(|(place, byte)| *place = byte);
        }
        bytes
    };
    let (lanes, first) = (0..u64::from(subject.target.wave_size), value(inventor));
    let has_pointers = ty.is_sized()
        && types.node_count(ty) <= 1 << 16
        && types.leaves(ty).iter().any(|(leaf, _)| leaf.element().is_ptr());
    let content = match ty {
        _ if is_uniform || inventor.rng.percent(if has_pointers { 35 } else { 10 }) => Content::Value(first),
        Type::Ptr(0 | 1 | 4) => {
            let start = u64::from_le_bytes(first.try_into().unwrap_or_default());
            Content::Lanes(lanes.map(|lane| (start + lane * LANE_SPACING).to_le_bytes().into()).collect())
        }
        _ if has_pointers => Content::Value(first),
        _ => Content::Lanes(lanes.map(|_| value(inventor)).collect()),
    };
    Argument { element: Element::of(ty), content }
}

/// A PAL shader finds its scratch memory through one of its first SGPRs, which must be fit to be an address.
fn align_table_pointer(function: &Function, launch: &mut Launch) {
    let in_sgprs =
        launch.arguments.iter_mut().zip(&function.params).filter(|(_, param)| param.attrs.has(AttrFlags::INREG));
    for (argument, _) in in_sgprs.take(if matches!(function.conv, CallConv::Hs | CallConv::Gs) { 9 } else { 1 }) {
        if let Content::Value(bytes) = &mut argument.content {
            bytes.iter_mut().take(1).for_each(|low| *low &= 0xf0);
        }
    }
}

/// The address space and the address that a key of the interpreter's memory stands for.
pub(super) fn place_of(key: u64, threads_per_group: u32) -> (Space, u64) {
    let (thread, address) = ((key >> 32) as u16, u64::from(key as u32));
    match key & 15 << 60 {
        LDS_KEYS => (Space::Lds { group: u32::from(thread) / threads_per_group }, address),
        PRIVATE_KEYS => (Space::Private { lane: thread.into() }, address),
        _ => (Space::Global, key),
    }
}

/// Adds to `launch` every input byte that the interpreter read, and the pages that it only wrote.
pub(super) fn record_memory(subject: &Subject, outcome: &Outcome, launch: &mut Launch) {
    let (memory, threads) = (&outcome.memory, launch.threads_per_group(&subject.target));
    if outcome.uses_free_lds {
        launch.dynamic_lds = launch.dynamic_lds.max((subject.free_lds.end - subject.declared_lds) as u32);
    }
    let is_external = |owner: u32| {
        matches!(
            memory.objects.get(owner.wrapping_sub(1) as usize).map(|object| object.kind),
            Some(ObjectKind::Global { content: Initial::Invented, .. })
        )
    };
    let buffers: Vec<_> = launch
        .buffers()
        .map(|(index, bytes)| layout::buffer(index)..layout::buffer(index) + bytes.len() as u64)
        .collect();
    for key in memory.cells.page_addresses() {
        let Some(cells) =
            memory.cells.page(key).filter(|cells| cells.iter().any(|cell| cell.owner == 0 || is_external(cell.owner)))
        else {
            continue;
        };
        let (space, start) = place_of(key, threads);
        if buffers.iter().any(|buffer| buffer.contains(&key)) {
            continue;
        }
        let (before, mut offset) = (launch.memory.len(), 0);
        for run in cells.chunk_by(|a, b| a.initial.is_some() == b.initial.is_some()) {
            let bytes: Vec<u8> = run.iter().filter_map(|cell| cell.initial).collect();
            launch.memory.extend((!bytes.is_empty()).then_some(Segment { space, address: start + offset, bytes }));
            offset += run.len() as u64;
        }
        if launch.memory.len() == before && space == Space::Global {
            launch.memory.push(Segment { space, address: start, bytes: Vec::new() });
        }
    }
}
