//! Mesa, and no OS: `.AMDGPU.config`, and the header of a Mesa kernel.

use super::{Function, Kernel, Os, Stage};
use crate::kernel_code::KernelCode;
use crate::metadata::registers::*;

/// The registers of the function's `.AMDGPU.config` entry.
pub(super) fn config(function: &Function, os: Os) -> Vec<(u32, u32)> {
    let (stage, scratch) = (function.stage(), function.scratch_blocks() << 12);
    let mut registers = match stage {
        // Readers find an entry by its function's place in the file, so every function has one.
        _ if !function.is_entry() => vec![(COMPUTE_PGM_RSRC1, 0), (COMPUTE_PGM_RSRC2, 0), (COMPUTE_TMPRING_SIZE, 0)],
        Stage::Cs => vec![
            (COMPUTE_PGM_RSRC1, function.rsrc1()),
            (COMPUTE_PGM_RSRC2, function.rsrc2(os)),
            (COMPUTE_TMPRING_SIZE, scratch),
        ],
        _ => vec![
            (stage.rsrc1_register(), function.vgpr_blocks() | function.sgpr_blocks() << 6),
            (SPI_TMPRING_SIZE, scratch),
        ],
    };
    if stage == Stage::Ps {
        registers.extend([
            (stage.rsrc1_register() + 1, function.extra_lds_blocks() << 8),
            (SPI_PS_INPUT_ENA, function.inputs.ps_input_ena),
            (SPI_PS_INPUT_ADDR, function.inputs.ps_input_addr),
        ]);
    }
    registers.extend([(SPILLED_SGPRS, function.spilled_sgprs), (SPILLED_VGPRS, function.spilled_vgprs)]);
    registers
}

pub(super) fn kernel_code(function: &Function, kernel: &Kernel) -> KernelCode {
    let mut code = KernelCode::new(&function.target);
    code.set_registers(function.rsrc1(), function.rsrc2(Os::Mesa), function.inputs.user_sgprs.bits());
    code.set_all(&[
        ("private_element_size", 1),
        ("is_ptr64", 1),
        ("is_dynamic_callstack", function.stack_is_dynamic.into()),
        ("is_xnack_enabled", function.target.xnack.may_be_on().into()),
        ("workitem_private_segment_byte_size", function.scratch_bytes),
        ("workgroup_group_segment_byte_size", function.lds_bytes),
        ("kernarg_segment_byte_size", kernel.segment_bytes(Os::Mesa)),
        ("wavefront_sgpr_count", function.total_sgprs()),
        ("workitem_vgpr_count", function.total_vgprs()),
        ("kernarg_segment_alignment", kernel.alignment.max(16).ilog2()),
    ]);
    code
}
