//! `amd_kernel_code_t`, the 256 bytes before the code of a Mesa kernel.

use crate::bit_field::{BitField, field};
use gfxc_isa::{Generation, Target};
use std::fmt::Write;

pub(crate) const SIZE: usize = 256;

const RSRC1: u16 = 48;
const RSRC2: u16 = 52;
const PROPERTIES: u16 = 56;

/// In llc's order.
const FIELDS: &[(&str, BitField)] = &[
    ("amd_code_version_major", field(0, 0, 32)),
    ("amd_code_version_minor", field(4, 0, 32)),
    ("amd_machine_kind", field(8, 0, 16)),
    ("amd_machine_version_major", field(10, 0, 16)),
    ("amd_machine_version_minor", field(12, 0, 16)),
    ("amd_machine_version_stepping", field(14, 0, 16)),
    ("kernel_code_entry_byte_offset", field(16, 0, 64)),
    ("kernel_code_prefetch_byte_size", field(32, 0, 64)),
    ("granulated_workitem_vgpr_count", field(RSRC1, 0, 6)),
    ("granulated_wavefront_sgpr_count", field(RSRC1, 6, 4)),
    ("priority", field(RSRC1, 10, 2)),
    ("float_mode", field(RSRC1, 12, 8)),
    ("priv", field(RSRC1, 20, 1)),
    ("enable_dx10_clamp", field(RSRC1, 21, 1)),
    ("debug_mode", field(RSRC1, 22, 1)),
    ("enable_ieee_mode", field(RSRC1, 23, 1)),
    ("enable_wgp_mode", field(RSRC1, 29, 1)),
    ("enable_mem_ordered", field(RSRC1, 30, 1)),
    ("enable_fwd_progress", field(RSRC1, 31, 1)),
    ("enable_sgpr_private_segment_wave_byte_offset", field(RSRC2, 0, 1)),
    ("user_sgpr_count", field(RSRC2, 1, 5)),
    ("enable_trap_handler", field(RSRC2, 6, 1)),
    ("enable_sgpr_workgroup_id_x", field(RSRC2, 7, 1)),
    ("enable_sgpr_workgroup_id_y", field(RSRC2, 8, 1)),
    ("enable_sgpr_workgroup_id_z", field(RSRC2, 9, 1)),
    ("enable_sgpr_workgroup_info", field(RSRC2, 10, 1)),
    ("enable_vgpr_workitem_id", field(RSRC2, 11, 2)),
    ("enable_exception_msb", field(RSRC2, 13, 2)),
    ("granulated_lds_size", field(RSRC2, 15, 9)),
    ("enable_exception", field(RSRC2, 24, 7)),
    ("enable_sgpr_private_segment_buffer", field(PROPERTIES, 0, 1)),
    ("enable_sgpr_dispatch_ptr", field(PROPERTIES, 1, 1)),
    ("enable_sgpr_queue_ptr", field(PROPERTIES, 2, 1)),
    ("enable_sgpr_kernarg_segment_ptr", field(PROPERTIES, 3, 1)),
    ("enable_sgpr_dispatch_id", field(PROPERTIES, 4, 1)),
    ("enable_sgpr_flat_scratch_init", field(PROPERTIES, 5, 1)),
    ("enable_sgpr_private_segment_size", field(PROPERTIES, 6, 1)),
    ("enable_sgpr_grid_workgroup_count_x", field(PROPERTIES, 7, 1)),
    ("enable_sgpr_grid_workgroup_count_y", field(PROPERTIES, 8, 1)),
    ("enable_sgpr_grid_workgroup_count_z", field(PROPERTIES, 9, 1)),
    ("enable_wavefront_size32", field(PROPERTIES, 10, 1)),
    ("enable_ordered_append_gds", field(PROPERTIES, 16, 1)),
    ("private_element_size", field(PROPERTIES, 17, 2)),
    ("is_ptr64", field(PROPERTIES, 19, 1)),
    ("is_dynamic_callstack", field(PROPERTIES, 20, 1)),
    ("is_debug_enabled", field(PROPERTIES, 21, 1)),
    ("is_xnack_enabled", field(PROPERTIES, 22, 1)),
    ("workitem_private_segment_byte_size", field(60, 0, 32)),
    ("workgroup_group_segment_byte_size", field(64, 0, 32)),
    ("gds_segment_byte_size", field(68, 0, 32)),
    ("kernarg_segment_byte_size", field(72, 0, 64)),
    ("workgroup_fbarrier_count", field(80, 0, 32)),
    ("wavefront_sgpr_count", field(84, 0, 16)),
    ("workitem_vgpr_count", field(86, 0, 16)),
    ("reserved_vgpr_first", field(88, 0, 16)),
    ("reserved_vgpr_count", field(90, 0, 16)),
    ("reserved_sgpr_first", field(92, 0, 16)),
    ("reserved_sgpr_count", field(94, 0, 16)),
    ("debug_wavefront_private_segment_offset_sgpr", field(96, 0, 16)),
    ("debug_private_segment_buffer_sgpr", field(98, 0, 16)),
    ("kernarg_segment_alignment", field(100, 0, 8)),
    ("group_segment_alignment", field(101, 0, 8)),
    ("private_segment_alignment", field(102, 0, 8)),
    ("wavefront_size", field(103, 0, 8)),
    ("call_convention", field(104, 0, 32)),
    ("runtime_loader_kernel_symbol", field(120, 0, 64)),
];

pub(crate) struct KernelCode(pub [u8; SIZE]);

impl KernelCode {
    /// What an empty `.amd_kernel_code_t` block gives.
    pub fn new(target: &Target) -> KernelCode {
        let (major, minor, stepping) = target.processor.version();
        let rdna = u32::from(target.generation() >= Generation::Gfx10);
        let mut code = KernelCode([0; SIZE]);
        code.set_all(&[
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", 2),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", major),
            ("amd_machine_version_minor", minor),
            ("amd_machine_version_stepping", stepping),
            ("kernel_code_entry_byte_offset", SIZE as u32),
            ("enable_wgp_mode", target.is_wgp_mode().into()),
            ("enable_mem_ordered", rdna),
            ("enable_fwd_progress", rdna),
            ("enable_wavefront_size32", target.is_wave32().into()),
            ("kernarg_segment_alignment", 4),
            ("group_segment_alignment", 4),
            ("private_segment_alignment", 4),
            ("wavefront_size", target.wave_size.ilog2()),
            ("call_convention", u32::MAX),
        ]);
        // LLVM's assembler sets this reserved bit too, and no field can clear it. The bytes must be the same.
        field(RSRC2, 31, 1).set(&mut code.0, rdna.into());
        code
    }

    /// `None` if there is no such field.
    pub fn set(&mut self, name: &str, value: u64) -> Option<()> {
        FIELDS.iter().find(|row| row.0 == name).map(|row| row.1.set(&mut self.0, value))
    }

    pub fn set_all(&mut self, values: &[(&str, u32)]) {
        for &(name, value) in values {
            let known = self.set(name, value.into());
            debug_assert!(known.is_some(), "{name} is a field");
        }
    }

    /// Sets `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`, and the bits that enable user SGPRs.
    pub fn set_registers(&mut self, rsrc1: u32, rsrc2: u32, user_sgprs: u8) {
        field(RSRC1, 0, 64).set(&mut self.0, u64::from(rsrc2) << 32 | u64::from(rsrc1));
        field(PROPERTIES, 0, 7).set(&mut self.0, user_sgprs.into());
    }

    pub fn write(&self, out: &mut String) {
        out.push_str("\t.amd_kernel_code_t\n");
        for &(name, field) in FIELDS {
            let value = field.get(&self.0);
            _ = writeln!(
                out,
                "\t\t{name} = {}",
                if name == "call_convention" { (value as i32).into() } else { value as i64 }
            );
        }
        out.push_str("\t.end_amd_kernel_code_t\n");
    }
}
