//! What a runtime prepares for a kernel: its arguments, the dispatch packet and the queue.

use gfxc_ir::{Align, CallConv, Function, Module};

use crate::hardware::alu::Mode;
use crate::launch::Launch;
use crate::layout;
use crate::program::Os;

/// Memory in which a byte that nothing sets is `None`.
pub(crate) type Area = Vec<Option<u8>>;

/// With no OS, the arguments follow nine dwords that give the size of the launch.
const SIZES_BEFORE_ARGUMENTS: u32 = 36;

/// The hidden arguments that describe the launch, with their offsets and sizes from code object version 5 on.
const HIDDEN_ARGUMENTS: [(&str, u32, u32); 18] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
    ("hidden_hostcall_buffer", 80, 8),
    ("hidden_heap_v1", 96, 8),
    ("hidden_private_base", 192, 4),
    ("hidden_shared_base", 196, 4),
    ("hidden_queue_ptr", 200, 8),
];

#[derive(Clone)]
pub(crate) struct Slot {
    /// The metadata's `.value_kind`.
    pub kind: String,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone)]
pub(crate) struct ArgumentLayout {
    /// The explicit arguments in order, then the hidden ones.
    pub slots: Vec<Slot>,
    pub hidden_offset: u32,
    pub size: u32,
}

impl ArgumentLayout {
    /// The layout that the ABI gives `function`. One that is no kernel has only the hidden part.
    pub fn of(module: &Module, function: &Function, os: Os) -> Self {
        let start = if os == Os::None { SIZES_BEFORE_ARGUMENTS } else { 0 };
        let (mut slots, mut end) = (Vec::new(), 0);
        for param in function.params.iter().filter(|_| function.conv == CallConv::Kernel) {
            let ty = param.attrs.byref.unwrap_or(param.ty);
            let align = param.attrs.byref.and(param.attrs.align).unwrap_or_else(|| module.types.abi_align(ty));
            let (offset, size) = (align.round_up(end).min(1 << 20), module.types.alloc_size(ty).min(1 << 20));
            slots.push(Slot { kind: "by_value".into(), offset: start + offset as u32, size: size as u32 });
            end = offset + size;
        }
        let hidden_offset = start + Align::covering(if os == Os::Hsa { 8 } else { 4 }).round_up(end) as u32;
        let is_version_4 = module.flag("amdhsa_code_object_version").and_then(|flag| module.md_int(flag)) == Some(400);
        for (kind, offset, size) in HIDDEN_ARGUMENTS {
            let offset = if is_version_4 { offset.checked_sub(40).filter(|&offset| offset < 24) } else { Some(offset) };
            slots.extend(offset.map(|offset| Slot { kind: kind.into(), offset: hidden_offset + offset, size }));
        }
        Self { slots, hidden_offset, size: hidden_offset + 256 }
    }

    pub fn explicit(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| !slot.kind.starts_with("hidden"))
    }

    pub fn fill(&self, launch: &Launch, os: Os) -> Area {
        let mut area = vec![None; self.size as usize];
        if os == Os::None {
            let sizes = [launch.groups_in_grid(), launch.grid_size(), launch.group_size];
            sizes
                .as_flattened()
                .iter()
                .enumerate()
                .for_each(|(index, size)| put(&mut area, 4 * index as u32, &size.to_le_bytes()));
        }
        for (index, slot) in self.explicit().enumerate() {
            let bytes = launch.argument(index, 0);
            put(&mut area, slot.offset, &bytes[..bytes.len().min(slot.size as usize)]);
        }
        for slot in &self.slots {
            if let Some(value) = hidden_argument(&slot.kind, launch) {
                put(&mut area, slot.offset, &value.to_le_bytes()[..slot.size.min(8) as usize]);
            }
        }
        area
    }
}

fn put(area: &mut Area, offset: u32, bytes: &[u8]) {
    area.iter_mut().skip(offset as usize).zip(bytes).for_each(|(place, &byte)| *place = Some(byte));
}

fn hidden_argument(kind: &str, launch: &Launch) -> Option<u64> {
    let axis = usize::from(kind.bytes().last()?.wrapping_sub(b'x')) % 3;
    Some(match kind.strip_prefix("hidden_")?.trim_end_matches(['x', 'y', 'z']) {
        "block_count_" => launch.groups_in_grid()[axis].into(),
        "group_size_" => launch.group_size[axis].into(),
        "grid_dims" => launch.dimensions().into(),
        "dynamic_lds_size" => launch.dynamic_lds.into(),
        "private_base" => layout::PRIVATE_APERTURE >> 32,
        "shared_base" => layout::SHARED_APERTURE >> 32,
        "hostcall_buffer" => layout::HOST_CALLS.start,
        "heap_v1" => layout::HEAP.start,
        "queue_ptr" => layout::QUEUE,
        _ => 0,
    })
}

/// The fields of an HSA kernel dispatch packet that describe the launch.
pub(crate) fn dispatch_packet(launch: &Launch) -> Area {
    let mut packet = vec![None; 64];
    put(&mut packet, 2, &launch.dimensions().to_le_bytes());
    for axis in 0..3 {
        put(&mut packet, 4 + 2 * axis as u32, &(launch.group_size[axis] as u16).to_le_bytes());
        put(&mut packet, 12 + 4 * axis as u32, &launch.grid_size()[axis].to_le_bytes());
    }
    put(&mut packet, 10, &[0, 0]);
    packet
}

/// The fields of `amd_queue_t` that give the apertures.
pub(crate) fn queue() -> Area {
    let mut queue = vec![None; 256];
    put(&mut queue, 64, &layout::SHARED_APERTURE.to_le_bytes()[4..]);
    put(&mut queue, 68, &layout::PRIVATE_APERTURE.to_le_bytes()[4..]);
    queue
}

/// What a load finds in [`layout::HOST_CALLS`], whatever was stored: a host that has answered every call, with zeros.
/// So nothing is printed, and there is no memory for `malloc`.
pub(crate) fn host_byte(address: u64) -> u8 {
    // The buffer starts with the addresses of its one packet's header, of its payload, and of the doorbell.
    let pointers = [0x100, 0x1000, 0x200].map(|offset| (layout::HOST_CALLS.start + offset).to_le_bytes());
    pointers.as_flattened().get((address - layout::HOST_CALLS.start) as usize).copied().unwrap_or(0)
}

/// The three coordinates of the work-item at position `index` of its group.
pub(crate) fn item_id(index: u32, size: [u32; 3]) -> [u32; 3] {
    [index % size[0], index / size[0] % size[1], index / size[0] / size[1]]
}

pub(crate) fn number_attribute(function: &Function, name: &str) -> Option<u64> {
    let text = function.attrs.string(name)?;
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok())
}

/// The mode in which a wave asks for VGPRs as it runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DynamicVgprs {
    block: u32,
}

impl DynamicVgprs {
    pub fn of(function: &Function) -> Option<Self> {
        let has =
            |name| function.attrs.string("target-features").is_some_and(|all| all.split(',').any(|one| one == name));
        let by_feature = has("+dynamic-vgpr").then(|| if has("+dynamic-vgpr-block-size-32") { 32 } else { 16 });
        let stated =
            number_attribute(function, "amdgpu-dynamic-vgpr-block-size").filter(|size| matches!(size, 16 | 32));
        stated.or(by_feature).map(|block| Self { block: block as u32 })
    }

    /// What a wave has after asking for `count`. No other wave competes, so only more than eight blocks are denied.
    pub fn grant(self, count: u32) -> Option<u32> {
        (count <= 8 * self.block).then(|| count.next_multiple_of(self.block))
    }

    /// The bytes of a lane's scratch in which the trap handler of a compute queue saves all blocks but the first.
    pub fn trap_save_bytes(self) -> u32 {
        4 * 7 * self.block
    }
}

/// The float mode that `function` expects to run in.
pub(crate) fn mode_of(function: &Function) -> Mode {
    let denormals = |setting: Option<&str>| {
        let setting = setting.unwrap_or("ieee");
        let (results, inputs) = setting.split_once(',').unwrap_or((setting, setting));
        u32::from(inputs != "preserve-sign") | u32::from(results != "preserve-sign") << 1
    };
    let (all, switch) =
        (function.attrs.string("denormal-fp-math"), |name| function.attrs.string(name).map(|on| on == "true"));
    let is_shader = function.conv.is_shader() || function.conv.is_chain();
    Mode::new(
        denormals(function.attrs.string("denormal-fp-math-f32").or(all)),
        denormals(all),
        switch("amdgpu-ieee").unwrap_or(!is_shader),
        switch("amdgpu-dx10-clamp").unwrap_or(true),
    )
}
