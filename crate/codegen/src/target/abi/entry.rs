//! The registers that a kernel or shader starts with.

use bitflags::bitflags;
use gfxc_ir::{AttrFlags, Attributes, CallConv, Function, Types};
use gfxc_isa::{Features, Generation, Target};

use super::{KernargLayout, word_count};
use crate::target::Os;
use crate::target::register::PhysReg;

bitflags! {
    /// What a function, or anything that it calls, needs besides its arguments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Needs: u16 {
        const DISPATCH_PTR = 1 << 0;
        const QUEUE_PTR = 1 << 1;
        const IMPLICIT_ARGS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const GROUP_X = 1 << 4;
        const GROUP_Y = 1 << 5;
        const GROUP_Z = 1 << 6;
        const ITEM_X = 1 << 7;
        const ITEM_Y = 1 << 8;
        const ITEM_Z = 1 << 9;
        /// Flat instructions may reach private memory.
        const FLAT_SCRATCH = 1 << 10;
        /// The kernel's row in the tables through which llc's lowered IR finds LDS.
        const LDS_KERNEL_ID = 1 << 11;
        const KERNARG_PTR = 1 << 12;
        const ITEMS = Self::ITEM_X.bits() | Self::ITEM_Y.bits() | Self::ITEM_Z.bits();
    }
}

impl Needs {
    pub const GROUPS: [Needs; 3] = [Needs::GROUP_X, Needs::GROUP_Y, Needs::GROUP_Z];
    pub const ITEM_IDS: [Needs; 3] = [Needs::ITEM_X, Needs::ITEM_Y, Needs::ITEM_Z];

    /// What the `amdgpu-no-*` attributes do not rule out.
    pub fn allowed_by(attrs: &Attributes) -> Needs {
        let names = [
            "dispatch-ptr",
            "queue-ptr",
            "implicitarg-ptr",
            "dispatch-id",
            "workgroup-id-x",
            "workgroup-id-y",
            "workgroup-id-z",
            "workitem-id-x",
            "workitem-id-y",
            "workitem-id-z",
            "flat-scratch-init",
            "lds-kernel-id",
        ];
        let denied = attrs.strings().iter().filter_map(|(key, _)| key.strip_prefix("amdgpu-no-"));
        let bits = denied.filter_map(|denied| names.iter().position(|&name| name == denied));
        bits.fold(!Needs::KERNARG_PTR, |needs, bit| needs - Needs::from_bits_retain(1 << bit))
    }

    /// The SGPRs in which a callable function receives each input, and how many.
    pub const PASSED: [(Needs, u16, usize); 8] = [
        (Needs::DISPATCH_PTR, 4, 2),
        (Needs::QUEUE_PTR, 6, 2),
        (Needs::IMPLICIT_ARGS, 8, 2),
        (Needs::DISPATCH_ID, 10, 2),
        (Needs::GROUP_X, 12, 1),
        (Needs::GROUP_Y, 13, 1),
        (Needs::GROUP_Z, 14, 1),
        (Needs::LDS_KERNEL_ID, 15, 1),
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The inputs in SGPRs, each with its first register and their number.
    pub inputs: Vec<(Needs, u16, usize)>,
    /// `s[0:3]` holds the scratch descriptor.
    pub has_scratch_descriptor: bool,
    /// `s[0:1]` holds Mesa's pointer.
    pub has_implicit_buffer: bool,
    /// Dwords of kernel arguments that arrive in SGPRs, and the first of those.
    pub preloaded: (u32, u16),
    pub user_sgprs: u16,
    /// The work-group ids that the driver must turn on.
    pub group_ids: [bool; 3],
    /// How many work-item ids the hardware supplies.
    pub item_ids: u8,
    /// Where the wave's offset into scratch arrives, if that is asked for.
    pub wave_offset: Option<PhysReg>,
    /// The numbers of SGPRs and VGPRs that hold inputs, without a wave offset after them.
    pub sgprs: u16,
    pub vgprs: u16,
    /// Each parameter's first register; a pixel shader's unused inputs have none.
    pub params: Vec<Option<PhysReg>>,
    pub ps_input_addr: u32,
    pub ps_input_enable: u32,
}

impl Entry {
    pub fn place_of(&self, need: Needs) -> Option<PhysReg> {
        self.inputs.iter().find(|input| input.0 == need).map(|input| PhysReg::scalar(input.1))
    }

    fn add(&mut self, need: Needs, count: usize) {
        self.inputs.push((need, self.sgprs, count));
        self.sgprs += count as u16;
    }

    pub fn for_kernel(
        function: &Function,
        kernargs: &KernargLayout,
        mut needs: Needs,
        os: Os,
        target: &Target,
    ) -> Entry {
        let architected_scratch = target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let has_scratch_descriptor = matches!(os, Os::Hsa | Os::Mesa) && !target.has(Features::FLAT_SCRATCH_ABI);
        let mut entry =
            Entry { has_scratch_descriptor, sgprs: if has_scratch_descriptor { 4 } else { 0 }, ..Entry::default() };
        if !matches!(os, Os::Hsa | Os::Mesa) {
            // With no descriptor to say otherwise, a driver supplies all that the attributes do not rule out.
            needs |= Needs::allowed_by(&function.attrs)
                & (Needs::DISPATCH_PTR | Needs::QUEUE_PTR | Needs::DISPATCH_ID | Needs::IMPLICIT_ARGS);
        }
        if os == Os::Pal {
            // All of a module's kernels share one set of registers, so none can ask for fewer ids than another.
            needs |= Needs::allowed_by(&function.attrs) & (Needs::GROUP_Y | Needs::GROUP_Z);
        }
        if !function.params.is_empty() || needs.contains(Needs::IMPLICIT_ARGS) {
            needs |= Needs::KERNARG_PTR;
        }
        if is_given_flat_scratch(os, target) {
            needs |= Needs::FLAT_SCRATCH;
        } else if !has_scratch_descriptor || !target.has(Features::FLAT) {
            needs -= Needs::FLAT_SCRATCH;
        }
        for need in [Needs::DISPATCH_PTR, Needs::QUEUE_PTR, Needs::KERNARG_PTR, Needs::DISPATCH_ID, Needs::FLAT_SCRATCH]
        {
            if needs.contains(need) {
                entry.add(need, 2);
            }
        }
        if os == Os::Hsa && target.has(Features::KERNARG_PRELOAD) {
            let wanted = function
                .params
                .iter()
                .take_while(|param| param.attrs.has(AttrFlags::INREG) && param.attrs.byref.is_none());
            let ends = kernargs.arguments[..wanted.count()].iter().map(|&(offset, size)| (offset + size).div_ceil(4));
            let dwords =
                ends.take_while(|&end| end + u32::from(entry.sgprs) <= target.max_user_sgprs()).last().unwrap_or(0);
            entry.preloaded = (dwords, entry.sgprs);
            entry.sgprs += dwords as u16;
        }

        entry.group_ids = Needs::GROUPS.map(|need| (needs | Needs::GROUP_X).contains(need));
        let in_sgprs = |&(_, is_on): &(Needs, bool)| is_on && !target.has(Features::ARCHITECTED_SGPRS);
        let groups: Vec<Needs> =
            Needs::GROUPS.into_iter().zip(entry.group_ids).filter(in_sgprs).map(|row| row.0).collect();
        if target.has(Features::USER_SGPR_INIT16_BUG) && target.is_wave32() {
            entry.sgprs = entry.sgprs.max(16 - groups.len() as u16);
        }
        entry.user_sgprs = entry.sgprs;
        groups.into_iter().for_each(|need| entry.add(need, 1));
        entry.wave_offset = (!architected_scratch).then_some(PhysReg::scalar(entry.sgprs));
        entry.item_ids = Needs::ITEM_IDS.iter().rposition(|&need| needs.contains(need)).unwrap_or(0) as u8 + 1;
        entry.vgprs = if target.has(Features::PACKED_WORK_ITEM_IDS) { 1 } else { entry.item_ids.into() };
        entry
    }

    pub fn for_shader(
        function: &Function,
        is_used: &dyn Fn(usize) -> bool,
        needs: Needs,
        types: &Types,
        os: Os,
        target: &Target,
    ) -> Entry {
        let has_implicit_buffer = os == Os::Mesa;
        let mut entry =
            Entry { has_implicit_buffer, sgprs: if has_implicit_buffer { 2 } else { 0 }, ..Entry::default() };
        if is_given_flat_scratch(os, target) {
            entry.add(Needs::FLAT_SCRATCH, 2);
        }
        if function.conv == CallConv::Cs && target.has(Features::ARCHITECTED_SGPRS) {
            let allowed = Needs::allowed_by(&function.attrs) | needs;
            entry.group_ids = Needs::GROUPS.map(|need| allowed.contains(need));
        }
        let is_pixel = function.conv == CallConv::Ps;
        if is_pixel {
            entry.choose_pixel_inputs(function, is_used);
        }
        let mut input = 0;
        for (index, param) in function.params.iter().enumerate() {
            let count = word_count(types, param.ty, target) as u16;
            let place = if param.attrs.has(AttrFlags::INREG) {
                entry.sgprs += count;
                Some(PhysReg::scalar(entry.sgprs - count))
            } else {
                let forced = input == 0 && entry.vgprs > 0 && !is_used(index);
                let present = !is_pixel || input >= 16 || (entry.ps_input_addr >> input & 1 != 0 && !forced);
                input += 1;
                entry.vgprs += if present { count } else { 0 };
                present.then(|| PhysReg::vector(entry.vgprs - count))
            };
            entry.params.push(place);
        }
        entry.user_sgprs = entry.sgprs;
        if !target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            entry.wave_offset =
                Some(PhysReg::scalar(if is_merged_stage(function.conv, target) { 5 } else { entry.sgprs }));
        }
        entry
    }

    /// The hardware hangs unless some interpolation mode is on, so the first may have to be forced.
    fn choose_pixel_inputs(&mut self, function: &Function, is_used: &dyn Fn(usize) -> bool) {
        let inputs = function.params.iter().enumerate().filter(|(_, param)| !param.attrs.has(AttrFlags::INREG));
        for (input, (index, _)) in inputs.take(16).enumerate() {
            self.ps_input_enable |= u32::from(is_used(index)) << input;
        }
        let initial = function.attrs.string("InitialPSInputAddr").and_then(crate::target::parse_number).unwrap_or(0);
        self.ps_input_addr = initial | self.ps_input_enable;
        if lacks_mode(self.ps_input_addr) {
            self.ps_input_addr |= 1;
            self.ps_input_enable |= 1;
            self.vgprs = 2;
        }
    }

    /// PAL programs the enable register from our metadata, so it must name a mode too.
    pub fn ps_inputs_for_pal(&self) -> u32 {
        let enabled = self.ps_input_enable;
        if lacks_mode(enabled) { enabled | (self.ps_input_addr & self.ps_input_addr.wrapping_neg()) } else { enabled }
    }
}

/// Whether the stack is reached through flat scratch, whose base the driver passes to every entry point.
fn is_given_flat_scratch(os: Os, target: &Target) -> bool {
    target.has(Features::FLAT_SCRATCH_ABI) && !target.has(Features::ARCHITECTED_FLAT_SCRATCH) && os != Os::Pal
}

/// Whether a set of pixel-shader inputs has no interpolation mode, or asks for `w` without a perspective one.
fn lacks_mode(inputs: u32) -> bool {
    const PERSPECTIVE: u32 = 0xf;
    const INTERPOLATED: u32 = 0x7f;
    const POSITION_W: u32 = 1 << 11;
    inputs & INTERPOLATED == 0 || (inputs & PERSPECTIVE == 0 && inputs & POSITION_W != 0)
}

/// From gfx9 on, hull and geometry shaders share a wave with the stage before, and eight system SGPRs come first.
pub fn is_merged_stage(conv: CallConv, target: &Target) -> bool {
    target.generation() >= Generation::Gfx9 && matches!(conv, CallConv::Hs | CallConv::Gs)
}
