//! A function's stack frame: the objects in it, and what it needs.
//!
//! From the frame's base upward lie the incoming arguments, the variables, an emergency slot, spills and saved
//! registers. Outgoing arguments lie past the end, where they start the callee's frame. Variables get their offsets
//! as they are selected, because an offset decides the addressing mode; the rest wait for the allocator.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use gfxc_ir::{Align, CallConv, Diagnostic, Function, SharedSort, Span, Value};
use gfxc_isa::{Features, Target, offset_range, op};

use crate::mir::{PhysReg, RegisterSet, Word};

pub const STACK_ALIGN: u32 = 16;
const LARGE_FRAME: u32 = 4095;
/// Room for every register that a function might have to save.
const MOST_SAVED_BYTES: u32 = 4 * 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(u32);
entity_impl!(Object, "object");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Variable,
    /// An alloca that moves the stack pointer each time it runs; its size is that of one run, where that is constant.
    DynamicVariable,
    /// Where a callee stores a result that is too large for registers.
    Result,
    Spill,
    Saved(PhysReg),
    IncomingArgument,
    OutgoingArguments,
    /// llc keeps four bytes for spilling a register late. We need none, but keep its frame sizes.
    Emergency,
}

#[derive(Clone, Debug)]
pub struct ObjectData {
    pub kind: Kind,
    /// The alloca, parameter, call or spilled value.
    pub origin: Option<Value>,
    pub offset: u32,
    pub size: u32,
    pub align: Align,
}

/// When a function keeps a frame pointer that it could do without, for a debugger's sake.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FramePointer {
    Never,
    WithCalls,
    Always,
}

impl FramePointer {
    fn of(function: &Function) -> FramePointer {
        match function.attrs.string("frame-pointer") {
            _ if function.attrs.has(gfxc_ir::AttrFlags::NAKED) => FramePointer::Never,
            Some("all") => FramePointer::Always,
            Some("non-leaf" | "non-leaf-no-reserve") => FramePointer::WithCalls,
            _ => FramePointer::Never,
        }
    }
}

pub struct Frame {
    pub objects: PrimaryMap<Object, ObjectData>,
    /// The other allocas that use an object at other times, each with its size.
    pub sharers: SecondaryMap<Object, Vec<(Value, u32)>>,
    /// The bytes taken so far.
    pub end: u32,
    /// Nothing is below this function on the stack, so its frame starts at zero and it saves no registers.
    pub is_bottom: bool,
    /// It turns all lanes on, and keeps every register of those that were off.
    pub is_whole_wave: bool,
    pub is_chain: bool,
    /// A chain function that jumps on must hand over its inactive lanes from v8 up, unless it has turned them on.
    pub hands_on_inactive_lanes: bool,
    /// On a compute queue, the bytes at the bottom of scratch in which the trap handler saves dynamic VGPRs. Only the
    /// running wave knows its queue, so even a frame at the bottom is then found from a register, `own_base`.
    pub trap_save_bytes: u32,
    pub own_base: PhysReg,
    /// The first SGPR of the buffer descriptor for scratch, on processors that need one.
    pub descriptor: u16,
    /// Its code, or a callee's, reaches the stack: through that descriptor, or else through flat scratch.
    pub uses_scratch: bool,
    /// SGPRs below this may hold inputs when the frame is set up.
    pub first_free_sgpr: u16,
    pub has_calls: bool,
    pub is_realigned: bool,
    /// The alignment that an attribute asks for.
    pub least_align: u32,
    pub frame_pointer: FramePointer,
    pub is_dynamic: bool,
    pub has_late_variable: bool,
    pub needs_emergency_slot: bool,
    pub reads_stack_pointer: bool,
    pub moves_stack_pointer: bool,
}

/// How many bytes of a stack register stand for one byte of a lane.
pub fn scale(target: &Target) -> u32 {
    if target.has(Features::FLAT_SCRATCH_ABI) { 1 } else { target.wave_size.into() }
}

/// The largest offset that a frame access holds by itself.
pub fn largest_offset(target: &Target) -> u32 {
    let op = if target.has(Features::FLAT_SCRATCH_ABI) { op::SCRATCH_LOAD_DWORD } else { op::BUFFER_LOAD_DWORD };
    *offset_range(op, target).end() as u32
}

/// Whether a frame access cannot be made from its offset alone.
pub fn needs_base_register(target: &Target) -> bool {
    target.has(Features::FLAT_SCRATCH_ABI) && !target.has(Features::SCRATCH_OFFSET_ONLY)
}

pub fn too_large(span: Span, what: &str, bytes: u64, target: &Target) -> Diagnostic {
    let (name, limit) = (target.processor.name, target.max_scratch_bytes());
    Diagnostic::error(span, format!("{what} needs {bytes} bytes of stack, but {name} gives each lane at most {limit}"))
        .with_help("make private arrays smaller, or keep them in global memory")
}

impl Frame {
    /// Stands in for the frame pointer where that carries an argument. Calls preserve it, and no argument reaches it.
    pub const SPARE_BASE: PhysReg = PhysReg::scalar(105);

    pub fn new(function: &Function, target: &Target) -> Frame {
        let is_compute = matches!(function.conv, CallConv::Kernel | CallConv::Cs) || function.conv.is_chain();
        // The first block is saved with the rest of the wave's state.
        let later_vgprs = target.addressable_vgprs() - target.vgpr_granule();
        Frame {
            is_bottom: function.conv.is_entry() || function.conv.is_chain(),
            is_whole_wave: function.conv == CallConv::GfxWholeWave,
            is_chain: function.conv.is_chain(),
            trap_save_bytes: if is_compute && target.dynamic_vgprs { 4 * later_vgprs } else { 0 },
            least_align: function.attrs.stack_align.map_or(0, |align| align.bytes().min(1 << 16) as u32),
            frame_pointer: FramePointer::of(function),
            ..Frame::at_bottom()
        }
    }

    /// The empty frame of an entry point.
    pub fn at_bottom() -> Frame {
        Frame {
            objects: PrimaryMap::new(),
            sharers: SecondaryMap::new(),
            end: 0,
            is_bottom: true,
            is_whole_wave: false,
            is_chain: false,
            hands_on_inactive_lanes: false,
            trap_save_bytes: 0,
            own_base: PhysReg::FRAME_POINTER,
            descriptor: 0,
            uses_scratch: false,
            first_free_sgpr: 0,
            has_calls: false,
            is_realigned: false,
            least_align: 0,
            frame_pointer: FramePointer::Never,
            is_dynamic: false,
            has_late_variable: false,
            needs_emergency_slot: false,
            reads_stack_pointer: false,
            moves_stack_pointer: false,
        }
    }

    /// Adds an object at the end.
    pub fn add_placed(&mut self, kind: Kind, origin: Option<Value>, size: u32, align: Align) -> Object {
        let offset = align.round_up(self.end.into()).min(1 << 30) as u32;
        self.end = offset + size;
        self.objects.push(ObjectData { kind, origin, offset, size, align })
    }

    /// One object for allocas whose lifetimes are apart. It goes by the name of the first that fills it.
    pub fn add_shared(&mut self, allocas: &[(Value, u64)], size: u64, align: Align) -> Object {
        let named = allocas.iter().find(|alloca| alloca.1 == size).map(|alloca| alloca.0);
        let object = self.add_placed(Kind::Variable, named, size.min(1 << 30) as u32, align);
        let others = allocas.iter().filter(|alloca| Some(alloca.0) != named);
        self.sharers[object] = others.map(|&(alloca, size)| (alloca, size as u32)).collect();
        object
    }

    /// In a large frame llc puts it first, where it often fills padding. So it takes padding here too, if there is some.
    pub fn add_emergency_slot(&mut self, target: &Target) {
        let is_placed = |object: &&ObjectData| !matches!(object.kind, Kind::DynamicVariable | Kind::OutgoingArguments);
        let mut taken: Vec<(u32, u32)> =
            self.objects.values().filter(is_placed).map(|it| (it.offset, it.offset + it.size)).collect();
        taken.sort_shared();
        let mut gaps = taken.windows(2).map(|pair| (pair[0].1.next_multiple_of(4), pair[1].0));
        match gaps.find(|&(start, end)| start + 4 <= end).filter(|_| self.end > largest_offset(target).min(LARGE_FRAME))
        {
            Some((offset, _)) => self.objects.push(ObjectData {
                kind: Kind::Emergency,
                origin: None,
                offset,
                size: 4,
                align: Align::DWORD,
            }),
            None => self.add_placed(Kind::Emergency, None, 4, Align::DWORD),
        };
    }

    pub fn add_incoming(&mut self, param: Value, offset: u32, size: u32, align: Align) -> Object {
        self.end = self.end.max(offset + size);
        self.needs_emergency_slot = true;
        self.objects.push(ObjectData { kind: Kind::IncomingArgument, origin: Some(param), offset, size, align })
    }

    /// The start of the incoming arguments, which a tail call writes over.
    pub fn first_incoming(&self) -> (Word, Object) {
        (self.address_of(Object(0)).0, Object(0))
    }

    /// All calls share one area, as large as the largest needs.
    pub fn add_outgoing(&mut self, size: u32) -> Object {
        let existing = self.objects.iter().find(|(_, object)| object.kind == Kind::OutgoingArguments).map(|(id, _)| id);
        let data = ObjectData { kind: Kind::OutgoingArguments, origin: None, offset: 0, size, align: Align::DWORD };
        let object = existing.unwrap_or_else(|| self.objects.push(data));
        self.objects[object].size = self.objects[object].size.max(size);
        object
    }

    pub fn add_dynamic(&mut self, alloca: Value, size: u32, align: Align) {
        self.is_dynamic = true;
        self.objects.push(ObjectData { kind: Kind::DynamicVariable, origin: Some(alloca), offset: 0, size, align });
    }

    /// The register that an object is found from, and its distance.
    pub fn address_of(&self, object: Object) -> (Word, u32) {
        let data = &self.objects[object];
        let base = match data.kind {
            _ if self.is_bottom && self.trap_save_bytes == 0 => Word::ZERO,
            _ if self.is_bottom => Word::FrameBase,
            Kind::IncomingArgument if self.is_realigned => Word::Fixed(PhysReg::BASE_POINTER),
            _ => Word::FrameBase,
        };
        (base, data.offset)
    }

    /// Whether anything depends on the stack pointer being past this frame.
    pub fn advances_stack_pointer(&self) -> bool {
        self.has_calls || self.reads_stack_pointer || self.moves_stack_pointer || self.is_realigned
    }

    pub fn keeps_frame_pointer(&self) -> bool {
        self.frame_pointer == FramePointer::Always || (self.frame_pointer == FramePointer::WithCalls && self.has_calls)
    }

    pub fn uses_descriptor(&self, target: &Target) -> bool {
        self.uses_scratch && !target.has(Features::FLAT_SCRATCH_ABI)
    }

    pub fn reserved_registers(&self, target: &Target) -> RegisterSet {
        let mut reserved = RegisterSet::default();
        if self.uses_descriptor(target) {
            reserved.extend(PhysReg::scalar(self.descriptor).run(4));
        }
        if !self.is_bottom {
            reserved.extend(PhysReg::RETURN_ADDRESS.run(4 + usize::from(self.is_realigned)));
        } else if self.advances_stack_pointer() {
            reserved.extend(PhysReg::RETURN_ADDRESS.run(3));
        }
        reserved.extend((self.trap_save_bytes > 0).then_some(self.own_base));
        reserved
    }

    /// The return address, the frame pointer and the base pointer.
    pub fn most_pointer_saves(&self, clobbered: RegisterSet) -> usize {
        let saves = self.advances_stack_pointer() || self.keeps_frame_pointer() || self.loses_return_address(clobbered);
        if saves && !self.is_bottom { 4 } else { 0 }
    }

    pub fn loses_return_address(&self, clobbered: RegisterSet) -> bool {
        self.has_calls || PhysReg::RETURN_ADDRESS.run(2).any(|place| clobbered.contains(place))
    }

    /// Whether a spill or a saved register could need an SGPR for its address.
    pub fn may_be_far(&self, spill_bytes: u32, target: &Target) -> bool {
        let saved =
            if self.is_bottom && !self.is_chain { 0 } else { MOST_SAVED_BYTES << u32::from(self.is_whole_wave) };
        (self.is_bottom && needs_base_register(target))
            || (spill_bytes + saved > 0 && self.end + spill_bytes + saved + 8 > largest_offset(target))
    }
}
