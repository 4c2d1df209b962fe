//! Invents the shape of a launch and its arguments, and records the memory that the interpreter invented.

use gfxc_ir::{AttrFlags, Body, CallConv, Callee, FuncId, Function, Module, Op, Param, Type, Value};
use gfxc_isa::{Dim, Features};
use rustc_hash::FxHashSet;

use crate::hardware::bits::ones;
use crate::hardware::cluster::Promise;
use crate::hardware::lanes::whole_quads;
use crate::hardware::texture::dim_of_intrinsic;
use crate::interpreter::invent::{Inventor, Style};
use crate::interpreter::memory::{Content as Initial, LDS_KEYS, ObjectKind, PRIVATE_KEYS};
use crate::interpreter::{Outcome, Subject, is_matrix_intrinsic};
use crate::launch::{Argument, Content, Element, Launch, Segment, Space};
use crate::layout;
use crate::machine::dispatch::entry::Entry;
use crate::program::Os;
use crate::rng::Rng;

/// The distance between the pointers that neighbouring lanes pass to a function.
const LANE_SPACING: u64 = 1 << 20;

/// What the module can tell apart, and so what is worth varying.
pub(super) struct Shapes {
    is_kernel: bool,
    item_axes: [bool; 3],
    group_axes: [bool; 3],
    /// The launch chooses their shape.
    may_form_clusters: bool,
    /// It sets exec itself, or multiplies matrices.
    pub needs_full_waves: bool,
    required: Option<[u32; 3]>,
    sizes: (u32, u32),
    /// It multiplies matrices, or its waves meet at barriers.
    pub is_tiled: bool,
    /// It has an argument that may bound its loops.
    pub has_sizes: bool,
    /// The arguments that a loop counts up to.
    pub loop_bounds: Vec<Value>,
    finds_tables_by_pc: bool,
    /// Its machine code may look for a scratch descriptor, even if it declares no scratch.
    reads_pc: bool,
    pub image_shapes: Vec<Dim>,
    /// Those that its comparisons and switches look for.
    pub constants: Vec<u64>,
    /// In the function and all that it may call.
    pub instructions: usize,
}

/// The function's body, and those of the functions that it may call.
fn reachable_bodies(module: &Module, function: FuncId) -> Vec<&Body> {
    let (mut found, mut next) = (vec![function], 0);
    while let Some(&caller) = found.get(next) {
        if let Some(body) = &module.functions[caller].body {
            let any = || module.functions.iter().filter(|(_, other)| !other.conv.is_entry()).map(|(id, _)| id);
            let callees = body.calls.values().flat_map(|call| match call.callee {
                Callee::Direct(callee) => vec![callee],
                Callee::Indirect => any().collect(),
                Callee::Asm(_) => Vec::new(),
            });
            for callee in callees {
                found.extend((!found.contains(&callee)).then_some(callee));
            }
        }
        next += 1;
    }
    found.into_iter().filter_map(|id| module.functions[id].body.as_ref()).collect()
}

fn compared_constants(body: &Body) -> impl Iterator<Item = u64> {
    let decisions = body.insts().filter(|&inst| matches!(body[inst].op, Op::ICmp(_) | Op::Switch));
    decisions
        .flat_map(|inst| body[inst].args.iter().filter_map(|&operand| body.as_int(operand)))
        .map(|constant| constant as u64)
}

fn loop_bounds(body: &Body) -> Vec<Value> {
    let steps_from = |next: Value, phi: Value| matches!(body[next].op, Op::Binary(_)) && body[next].args[0] == phi;
    let is_counter = |phi: Value| body[phi].op == Op::Phi && body[phi].args.iter().any(|&next| steps_from(next, phi));
    let closes_loop = |next: Value| {
        body[next]
            .args
            .first()
            .is_some_and(|&phi| steps_from(next, phi) && body[phi].op == Op::Phi && body[phi].args.contains(&next))
    };
    let comparisons = body.insts().filter(|&value| matches!(body[value].op, Op::ICmp(_)));
    let limit = |value: Value| match body[value].args[..] {
        [counter, limit] | [limit, counter] if is_counter(counter) || closes_loop(counter) => Some(limit),
        _ => None,
    };
    let mut found: Vec<Value> = comparisons.filter_map(limit).collect();
    let (mut seen, mut bounds) = (FxHashSet::default(), Vec::new());
    while let Some(value) = found.pop() {
        if seen.insert(value)
            && matches!(body[value].op, Op::Binary(_) | Op::Cast(_) | Op::Intrinsic(_) | Op::Select | Op::Freeze)
        {
            found.extend(&body[value].args);
        }
        bounds.extend(body.params.contains(&value).then_some(value));
    }
    bounds
}

impl Shapes {
    pub fn of(subject: &Subject, reads_pc: bool) -> Self {
        let (module, function) = (subject.module, &subject.module.functions[subject.function]);
        let bodies = reachable_bodies(module, subject.function);
        let insts = bodies.iter().flat_map(|body| body.values.values());
        let names: Vec<_> = insts
            .filter_map(|inst| if let Op::Target(intrinsic) = inst.op { Some(intrinsic.name()) } else { None })
            .collect();
        let uses = |start: &str| names.iter().any(|name| name.starts_with(start));

        let multiplies = names.iter().any(|name| is_matrix_intrinsic(name));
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
            is_kernel: function.conv == CallConv::Kernel,
            item_axes: ["x", "y", "z"].map(|axis| uses(&format!("workitem.id.{axis}"))),
            group_axes: ["x", "y", "z"].map(|axis| {
                ["workgroup", "cluster", "cluster.workgroup"].iter().any(|what| uses(&format!("{what}.id.{axis}")))
            }),
            may_form_clusters: subject.target.has(Features::CLUSTERS)
                && matches!(Promise::of(function), Promise::Nothing | Promise::AnyShape)
                && !uses("s.cluster.barrier"),
            needs_full_waves: ["init.exec", "ds.read.tr", "ds.load.tr", "global.load.tr"].into_iter().any(uses)
                || multiplies,
            is_tiled: multiplies || uses("s.barrier"),
            has_sizes: function.params.iter().any(|param| param.ty.is_int()),
            loop_bounds: function.body.as_ref().map_or(Vec::new(), loop_bounds),
            reads_pc,
            finds_tables_by_pc: uses("s.getpc"),
            image_shapes: names
                .iter()
                .filter(|name| name.starts_with("image."))
                .filter_map(|name| dim_of_intrinsic(name))
                .collect(),
            constants: bodies.iter().flat_map(|body| compared_constants(body)).collect(),
            instructions: bodies.iter().map(|body| body.values.len()).sum(),
            required,
            sizes: sizes.filter(|&(least, most)| 1 <= least && least <= most && most <= 1024).unwrap_or((1, 1024)),
        }
    }

    pub fn invent(&self, subject: &Subject, entry: &Entry, inventor: &mut Inventor, run: usize) -> Launch {
        let (function, lanes) = (&subject.module.functions[subject.function], u32::from(subject.target.wave_size));
        let mut launch = Launch::new(&function.global.name, [1; 3], [lanes, 1, 1]);
        let is_alone = run % 3 == 1 && !self.needs_full_waves && !matches!(inventor.style, Style::Square { .. });
        if function.conv == CallConv::Kernel {
            launch.group_size = self.group_size(inventor, lanes, is_alone);
            launch.groups = self.group_axes.map(|is_used| 1 + u32::from(is_used && run % 4 == 2));
            if let (Style::Square { first_group, .. }, true) = (inventor.style, self.group_axes[0]) {
                launch.first_group = first_group;
            }
            if self.may_form_clusters && run % 8 == 2 {
                launch.cluster = Some(launch.groups);
            }
        } else if !self.needs_full_waves
            && run > 0
            && (is_alone || inventor.style != Style::Wild || run.is_multiple_of(3))
        {
            let lanes =
                if is_alone { 0 } else { inventor.rng.bits() & ones(lanes) } | 1 << inventor.rng.below(lanes as usize);
            launch.exec = Some(if function.conv == CallConv::Ps && inventor.rng.percent(30) {
                whole_quads(lanes)
            } else {
                lanes
            });
        }
        for (index, param) in function.params.iter().enumerate() {
            let is_uniform = function.conv == CallConv::Kernel || param.attrs.has(AttrFlags::INREG);
            let style = inventor.style;
            let is_bound = function.body.as_ref().is_some_and(|body| self.loop_bounds.contains(&body.params[index]));
            if let (Style::Square { trips, .. }, true) = (style, is_bound) {
                inventor.style = Style::square(trips, trips);
            }
            let argument = invent_argument(subject, param, is_uniform, inventor);
            inventor.style = style;
            let in_global_memory = matches!(param.ty, Type::Ptr(0 | 1 | 4)) && param.attrs.byref.is_none();
            launch.arguments.push(argument);
            for lane in 0..if in_global_memory && param.attrs.dereferenceable > 0 { lanes } else { 0 } {
                let bytes = launch.argument(launch.arguments.len() - 1, lane as usize);
                let start = u64::from_le_bytes(bytes.try_into().unwrap_or_default());
                let pages = (start..=start + param.attrs.dereferenceable.min(1 << 16) + 0x1000).step_by(0x1000);
                launch.memory.extend(pages.map(|address| Segment { space: Space::Global, address, bytes: Vec::new() }));
            }
        }
        self.repair(subject, entry, &mut launch);
        launch
    }

    /// Makes the arguments through which a shader finds its scratch memory fit for that.
    pub fn repair(&self, subject: &Subject, entry: &Entry, launch: &mut Launch) {
        let function = &subject.module.functions[subject.function];
        if !function.conv.is_shader() || entry.limits.scratch == 0 && !self.reads_pc {
            return;
        }
        let is_merged = matches!(function.conv, CallConv::Hs | CallConv::Gs)
            && subject.target.generation() >= gfxc_isa::Generation::Gfx9;
        let first = entry.reserved_sgprs(subject.os);
        if let Some(offset) = sgpr_argument(function, launch, 5usize.wrapping_sub(first.into())).filter(|_| is_merged) {
            *offset = (u32::from_le_bytes(*offset) & 0x3fff_ff00).to_le_bytes();
        }
        if let Some(table) =
            sgpr_argument(function, launch, if is_merged { 8 } else { 0 }).filter(|_| subject.os == Os::Pal)
        {
            let own =
                if self.finds_tables_by_pc { layout::TABLES.end as u32 } else { u32::from_le_bytes(*table) & !15 };
            *table = own.to_le_bytes();
        }
    }

    /// Gives a kernel another grid, or anything else other lanes.
    pub fn reshape(&self, subject: &Subject, launch: &mut Launch, rng: &mut Rng) {
        let lanes = u32::from(subject.target.wave_size);
        if subject.module.functions[subject.function].conv != CallConv::Kernel {
            launch.exec = (!self.needs_full_waves && rng.percent(70)).then(|| rng.bits() & ones(lanes) | 1);
        } else if rng.percent(40) {
            launch.groups = self.group_axes.map(|is_used| if is_used { rng.pick(&[1, 2, 3]) } else { 1 });
            launch.first_group = if self.group_axes[0] { rng.pick(&[0, 0, 5, 37]) } else { 0 };
        } else {
            launch.group_size = self.shape(
                rng.pick(&[if self.needs_full_waves { lanes } else { 1 }, lanes, 128, 256, 256]),
                if self.item_axes[1] { rng.pick(&[1, 8, 16]) } else { 1 },
                1,
            );
        }
    }

    /// For a kernel whose large groups have otherwise been given rows.
    pub fn whole_row(&self) -> Option<[u32; 3]> {
        let items = if self.sizes.1 <= 512 { self.sizes.1 } else { 256 };
        (self.is_kernel && self.is_tiled && self.item_axes[1]).then(|| self.shape(items, 1, 1))
    }

    fn shape(&self, items: u32, y: u32, z: u32) -> [u32; 3] {
        let (least, most) = self.sizes;
        let items = items.clamp(least, most);
        let shape = if items / (y * z) * y * z >= least.max(1) { [items / (y * z), y, z] } else { [items, 1, 1] };
        self.required.unwrap_or(shape)
    }

    fn group_size(&self, inventor: &mut Inventor, lanes: u32, is_alone: bool) -> [u32; 3] {
        let most = self.sizes.1;
        if let Style::Square { .. } = inventor.style {
            // A front end that lowers the limit usually means to launch exactly that many.
            let items = if most <= 512 {
                most
            } else if self.is_tiled {
                256
            } else {
                lanes
            };
            return self.shape(items, if self.item_axes[1] && self.is_tiled { 16 } else { 1 }, 1);
        }
        let [_, y, z] = self
            .item_axes
            .map(|is_used| if is_used && inventor.rng.percent(50) { inventor.rng.pick(&[2, 3]) } else { 1 });
        let items = match inventor.rng.below(4) {
            _ if is_alone => 1,
            _ if most <= 512 && inventor.style == Style::Round => most,
            _ if self.needs_full_waves && most <= 512 => most,
            _ if self.needs_full_waves => lanes,
            0 => inventor.rng.between(2, 20) as u32,
            1 => lanes,
            _ => lanes + 6,
        };
        self.shape(items, y, z)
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

/// The bytes of the argument that arrives in the shader's SGPR `index`, counted from its first.
fn sgpr_argument<'a>(function: &Function, launch: &'a mut Launch, index: usize) -> Option<&'a mut [u8; 4]> {
    let in_sgprs =
        launch.arguments.iter_mut().zip(&function.params).filter(|(_, param)| param.attrs.has(AttrFlags::INREG));
    let mut dwords = in_sgprs.flat_map(|(argument, _)| match &mut argument.content {
        Content::Value(bytes) | Content::Buffer(bytes) => bytes.chunks_mut(4),
        Content::Lanes(_) => [].chunks_mut(4),
    });
    dwords.nth(index)?.try_into().ok()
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
        if buffers.iter().any(|buffer| buffer.contains(&key)) || layout::HEAP.contains(&key) {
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
