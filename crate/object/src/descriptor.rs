//! The HSA kernel descriptor: 64 bytes, or an `.amdhsa_kernel` block.

use crate::bit_field::{BitField, field};
use crate::symbol_name::symbol_name;
use gfxc_isa::{Features, Generation, Target};
use std::fmt::Write;

pub(crate) const SIZE: usize = 64;
/// Where the descriptor holds the distance from itself to the code.
pub(crate) const ENTRY_OFFSET: usize = 16;

const RSRC3: u16 = 44;
const RSRC1: u16 = 48;
const RSRC2: u16 = 52;
const PROPERTIES: u16 = 56;
const VGPR_BLOCKS: BitField = field(RSRC1, 0, 6);
const SGPR_BLOCKS: BitField = field(RSRC1, 6, 4);
const ACCUM_OFFSET: BitField = field(RSRC3, 0, 6);
const PRELOAD_LENGTH: BitField = field(58, 0, 7);
const WAVE32: BitField = field(PROPERTIES, 10, 1);
/// How many SGPRs each of the first bits of the properties asks for.
pub(crate) const USER_SGPR_SIZES: [u32; 7] = [4, 2, 2, 2, 2, 2, 1];

/// What a directive sets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Bits(BitField),
    UserSgprCount,
    NextFreeVgpr,
    NextFreeSgpr,
    AccumOffset,
    ReserveVcc,
    ReserveFlatScratch,
}

type Applies = fn(&Target) -> bool;

const fn bits(byte: u16, bit: u16, width: u8) -> Place {
    Place::Bits(field(byte, bit, width))
}

const ALWAYS: Applies = |_| true;
const OWN_SCRATCH: Applies = |target| !target.has(Features::ARCHITECTED_FLAT_SCRATCH);
const CDNA2: Applies = |target| target.has(Features::GFX90A_INSTS);
const RDNA: Applies = |target| target.generation() >= Generation::Gfx10;
const PRELOADS: Applies = |target| target.processor.features.contains(Features::KERNARG_PRELOAD);
const BEFORE_GFX12: Applies = |target| target.generation() < Generation::Gfx12;

/// What follows `.amdhsa_`, in llc's order.
const DIRECTIVES: &[(&str, Place, Applies)] = &[
    ("group_segment_fixed_size", bits(0, 0, 32), ALWAYS),
    ("private_segment_fixed_size", bits(4, 0, 32), ALWAYS),
    ("kernarg_size", bits(8, 0, 32), ALWAYS),
    ("user_sgpr_count", Place::UserSgprCount, ALWAYS),
    ("user_sgpr_private_segment_buffer", bits(PROPERTIES, 0, 1), OWN_SCRATCH),
    ("user_sgpr_dispatch_ptr", bits(PROPERTIES, 1, 1), ALWAYS),
    ("user_sgpr_queue_ptr", bits(PROPERTIES, 2, 1), ALWAYS),
    ("user_sgpr_kernarg_segment_ptr", bits(PROPERTIES, 3, 1), ALWAYS),
    ("user_sgpr_dispatch_id", bits(PROPERTIES, 4, 1), ALWAYS),
    ("user_sgpr_flat_scratch_init", bits(PROPERTIES, 5, 1), OWN_SCRATCH),
    ("user_sgpr_kernarg_preload_length", Place::Bits(PRELOAD_LENGTH), PRELOADS),
    ("user_sgpr_kernarg_preload_offset", bits(58, 7, 9), PRELOADS),
    ("user_sgpr_private_segment_size", bits(PROPERTIES, 6, 1), ALWAYS),
    ("wavefront_size32", Place::Bits(WAVE32), RDNA),
    ("uses_dynamic_stack", bits(PROPERTIES, 11, 1), ALWAYS),
    ("system_sgpr_private_segment_wavefront_offset", bits(RSRC2, 0, 1), OWN_SCRATCH),
    ("enable_private_segment", bits(RSRC2, 0, 1), |target| !OWN_SCRATCH(target)),
    ("system_sgpr_workgroup_id_x", bits(RSRC2, 7, 1), ALWAYS),
    ("system_sgpr_workgroup_id_y", bits(RSRC2, 8, 1), ALWAYS),
    ("system_sgpr_workgroup_id_z", bits(RSRC2, 9, 1), ALWAYS),
    ("system_sgpr_workgroup_info", bits(RSRC2, 10, 1), ALWAYS),
    ("system_vgpr_workitem_id", bits(RSRC2, 11, 2), ALWAYS),
    ("next_free_vgpr", Place::NextFreeVgpr, ALWAYS),
    ("next_free_sgpr", Place::NextFreeSgpr, ALWAYS),
    ("accum_offset", Place::AccumOffset, CDNA2),
    ("named_barrier_count", bits(RSRC3, 14, 3), |target| target.has(Features::NAMED_BARRIERS)),
    ("reserve_vcc", Place::ReserveVcc, ALWAYS),
    ("reserve_flat_scratch", Place::ReserveFlatScratch, |target| OWN_SCRATCH(target) && target.has(Features::FLAT)),
    ("float_round_mode_32", bits(RSRC1, 12, 2), ALWAYS),
    ("float_round_mode_16_64", bits(RSRC1, 14, 2), ALWAYS),
    ("float_denorm_mode_32", bits(RSRC1, 16, 2), ALWAYS),
    ("float_denorm_mode_16_64", bits(RSRC1, 18, 2), ALWAYS),
    ("dx10_clamp", bits(RSRC1, 21, 1), BEFORE_GFX12),
    ("ieee_mode", bits(RSRC1, 23, 1), BEFORE_GFX12),
    ("fp16_overflow", bits(RSRC1, 26, 1), |target| target.generation() >= Generation::Gfx9),
    ("tg_split", bits(RSRC3, 16, 1), CDNA2),
    ("workgroup_processor_mode", bits(RSRC1, 29, 1), |target| target.has(Features::WGP_MODE)),
    ("memory_ordered", bits(RSRC1, 30, 1), RDNA),
    ("forward_progress", bits(RSRC1, 31, 1), RDNA),
    ("shared_vgpr_count", bits(RSRC3, 0, 4), |target| RDNA(target) && BEFORE_GFX12(target)),
    ("inst_pref_size", bits(RSRC3, 4, 6), |target| target.generation() == Generation::Gfx11),
    ("inst_pref_size", bits(RSRC3, 4, 8), |target| !BEFORE_GFX12(target)),
    ("round_robin_scheduling", bits(RSRC1, 21, 1), |target| !BEFORE_GFX12(target)),
    ("exception_fp_ieee_invalid_op", bits(RSRC2, 24, 1), ALWAYS),
    ("exception_fp_denorm_src", bits(RSRC2, 25, 1), ALWAYS),
    ("exception_fp_ieee_div_zero", bits(RSRC2, 26, 1), ALWAYS),
    ("exception_fp_ieee_overflow", bits(RSRC2, 27, 1), ALWAYS),
    ("exception_fp_ieee_underflow", bits(RSRC2, 28, 1), ALWAYS),
    ("exception_fp_ieee_inexact", bits(RSRC2, 29, 1), ALWAYS),
    ("exception_int_div_zero", bits(RSRC2, 30, 1), ALWAYS),
];

/// The record, and the exact register counts that it rounds up to blocks.
pub(crate) struct Descriptor {
    pub bytes: [u8; SIZE],
    pub next_free_vgpr: u32,
    pub next_free_sgpr: u32,
    pub reserve_vcc: bool,
    pub reserve_flat_scratch: bool,
}

/// Reads a descriptor or an `amd_kernel_code_t`, which keep this bit in the same place.
pub(crate) fn wave_size(record: &[u8]) -> u8 {
    if WAVE32.get(record) == 1 { 32 } else { 64 }
}

/// The field of a descriptor that counts user SGPRs.
fn user_sgpr_count(target: &Target) -> BitField {
    field(RSRC2, 1, user_sgpr_bits(target) as u8)
}

/// The width of that field, which starts at bit 1 of `PGM_RSRC2`.
pub(crate) fn user_sgpr_bits(target: &Target) -> u32 {
    target.max_user_sgprs().ilog2() + 1
}

/// The VGPR field of `PGM_RSRC1`.
pub(crate) fn vgpr_blocks(vgprs: u32, target: &Target) -> u32 {
    vgprs.max(1).div_ceil(target.vgpr_encoding_granule()) - 1
}

/// The SGPR field of `PGM_RSRC1`. `sgprs` includes vcc and the like.
pub(crate) fn sgpr_blocks(sgprs: u32, target: &Target) -> u32 {
    let sgprs = if target.has(Features::SGPR_INIT_BUG) { target.addressable_sgprs() } else { sgprs.max(1) };
    if RDNA(target) { 0 } else { sgprs.div_ceil(8) - 1 }
}

impl Descriptor {
    /// Reads a record. Counts come out as the largest that give the same blocks.
    pub fn from_bytes(bytes: [u8; SIZE], target: &Target) -> Descriptor {
        let target = Target { wave_size: wave_size(&bytes), ..*target };
        let total = 8 * (SGPR_BLOCKS.get(&bytes) as u32 + 1);
        // gfx6 has no directive to turn flat scratch off.
        let reserves = total > target.addressable_sgprs() || !target.has(Features::FLAT);
        let sgprs = total - target.extra_sgprs(reserves, reserves);
        Descriptor {
            bytes,
            next_free_vgpr: (VGPR_BLOCKS.get(&bytes) as u32 + 1) * target.vgpr_encoding_granule(),
            next_free_sgpr: sgprs.min(target.addressable_sgprs()),
            reserve_vcc: reserves,
            reserve_flat_scratch: reserves,
        }
    }

    /// Builds a record from the directives of a block, given without `.amdhsa_`. An error names the one at fault.
    pub fn from_directives(given: &[(&str, i64)], target: &Target) -> Result<Descriptor, (Option<usize>, String)> {
        let mut descriptor = Descriptor {
            bytes: [0; SIZE],
            next_free_vgpr: 0,
            next_free_sgpr: 0,
            reserve_vcc: true,
            reserve_flat_scratch: true,
        };
        let defaults = [
            ("float_denorm_mode_16_64", 3),
            ("dx10_clamp", 1),
            ("ieee_mode", 1),
            ("system_sgpr_workgroup_id_x", 1),
            ("wavefront_size32", target.is_wave32().into()),
            ("workgroup_processor_mode", (!target.cumode).into()),
            ("memory_ordered", 1),
            ("forward_progress", 1),
        ];
        for (name, value) in defaults {
            // Each applies to only some processors.
            descriptor.set(name, value, target).ok();
        }
        for (index, &(name, value)) in given.iter().enumerate() {
            descriptor.set(name, value, target).map_err(|reason| (Some(index), format!(".amdhsa_{name} {reason}")))?;
        }
        let has = |wanted: &str| given.iter().any(|(name, _)| *name == wanted);
        let required = ["next_free_vgpr", "next_free_sgpr", "accum_offset"];
        if let Some(name) = required[..2 + usize::from(CDNA2(target))].iter().find(|name| !has(name)) {
            return Err((None, format!("the kernel lacks .amdhsa_{name}")));
        }
        descriptor.count_registers(has("user_sgpr_count"), target).map_err(|reason| (None, reason.to_string()))?;
        Ok(descriptor)
    }

    fn set(&mut self, name: &str, value: i64, target: &Target) -> Result<(), &'static str> {
        if name == "reserve_xnack_mask" {
            return if (value != 0) == target.xnack.may_be_on() {
                Ok(())
            } else {
                Err("contradicts the target's xnack")
            };
        }
        let mut rows = DIRECTIVES.iter().filter(|row| row.0 == name).peekable();
        rows.peek().ok_or("is no directive of a kernel descriptor")?;
        let place = rows.find(|row| row.2(target)).ok_or("does not apply to this processor")?.1;
        let within =
            |most: u64| u32::try_from(value).ok().filter(|&value| u64::from(value) <= most).ok_or("is out of range");
        match place {
            Place::Bits(field) => field.set(&mut self.bytes, within(field.max())?.into()),
            Place::UserSgprCount => {
                let field = user_sgpr_count(target);
                field.set(&mut self.bytes, within(field.max())?.into())
            }
            Place::NextFreeVgpr => self.next_free_vgpr = within(target.addressable_vgprs().into())?,
            Place::NextFreeSgpr => self.next_free_sgpr = within(target.max_sgprs(1).into())?,
            Place::ReserveVcc => self.reserve_vcc = within(1)? == 1,
            Place::ReserveFlatScratch => self.reserve_flat_scratch = within(1)? == 1,
            Place::AccumOffset if value % 4 != 0 || value == 0 => return Err("must be a multiple of 4, from 4 to 256"),
            Place::AccumOffset => ACCUM_OFFSET.set(&mut self.bytes, (within(256)? / 4 - 1).into()),
        }
        Ok(())
    }

    fn count_registers(&mut self, has_user_count: bool, target: &Target) -> Result<(), &'static str> {
        let target = Target { wave_size: wave_size(&self.bytes), ..*target };
        let sgprs = self.next_free_sgpr + target.extra_sgprs(self.reserve_vcc, self.reserve_flat_scratch);
        VGPR_BLOCKS.set(&mut self.bytes, vgpr_blocks(self.next_free_vgpr, &target).into());
        SGPR_BLOCKS.set(&mut self.bytes, sgpr_blocks(sgprs, &target).into());

        let enabled =
            (0..).zip(USER_SGPR_SIZES).map(|(bit, size)| field(PROPERTIES, bit, 1).get(&self.bytes) * u64::from(size));
        let implied = enabled.sum::<u64>() + PRELOAD_LENGTH.get(&self.bytes);
        if !has_user_count {
            user_sgpr_count(&target).set(&mut self.bytes, implied);
        }
        if user_sgpr_count(&target).get(&self.bytes) < implied {
            Err("the user SGPR count is less than the kernel enables")
        } else {
            Ok(())
        }
    }

    pub fn write(&self, kernel: &str, target: &Target, code_object_version: u32, out: &mut String) {
        _ = writeln!(out, "\t.amdhsa_kernel {}", symbol_name(kernel));
        for &(name, place, applies) in DIRECTIVES {
            if !applies(target) || name == "uses_dynamic_stack" && code_object_version < 5 {
                continue;
            }
            let value = match place {
                Place::Bits(field) => field.get(&self.bytes),
                Place::UserSgprCount => user_sgpr_count(target).get(&self.bytes),
                Place::NextFreeVgpr => self.next_free_vgpr.into(),
                Place::NextFreeSgpr => self.next_free_sgpr.into(),
                Place::AccumOffset => 4 * (ACCUM_OFFSET.get(&self.bytes) + 1),
                Place::ReserveVcc => self.reserve_vcc.into(),
                Place::ReserveFlatScratch => self.reserve_flat_scratch.into(),
            };
            out.extend(["\t\t.amdhsa_", name, " "]);
            gfxc_isa::decimal(value as i64, out);
            out.push('\n');
        }
        out.push_str("\t.end_amdhsa_kernel\n");
    }
}
