//! The resource comments after a function.

use super::Function;
use gfxc_isa::Features;
use std::fmt::Write;

pub(super) fn write(function: &Function, out: &mut String) {
    let target = &function.target;
    let lines = |lines: &[(&str, u32)], applies: bool, out: &mut String| {
        for &(name, value) in lines.iter().filter(|_| applies) {
            out.extend(["; ", name, ": "]);
            gfxc_isa::decimal(value.into(), out);
            out.push('\n');
        }
    };
    let kind = if function.is_entry() { "Kernel" } else { "Function" };
    _ = writeln!(
        out,
        "\t.section\t.AMDGPU.csdata,\"\",@progbits\n; {kind} info:\n; codeLenInByte = {}",
        function.code_bytes
    );
    lines(&[("TotalNumSgprs", function.total_sgprs()), ("NumVgprs", function.vgprs)], true, out);
    lines(&[("NumAgprs", function.agprs), ("TotalNumVgprs", function.total_vgprs())], target.has(Features::AGPRS), out);
    lines(&[("ScratchSize", function.scratch_bytes)], true, out);
    if !function.is_entry() {
        return;
    }

    let (inputs, unified) = (&function.inputs, target.has(Features::UNIFIED_VGPRS));
    lines(&[("FloatMode", function.float_mode()), ("IeeeMode", function.modes.ieee.into())], true, out);
    _ = writeln!(out, "; LDSByteSize: {} bytes/workgroup (compile time only)", function.lds_bytes);
    let blocks = [
        ("SGPRBlocks", function.sgpr_blocks()),
        ("VGPRBlocks", function.vgpr_blocks()),
        ("NumSGPRsForWavesPerEU", function.allocated_sgprs()),
        ("NumVGPRsForWavesPerEU", function.allocated_vgprs()),
    ];
    lines(&blocks, true, out);
    lines(&[("NamedBarCnt", function.named_barrier_blocks())], target.has(Features::NAMED_BARRIERS), out);
    lines(&[("AccumOffset", function.accum_offset())], unified, out);
    let rsrc2 = [
        ("Occupancy", function.occupancy()),
        ("COMPUTE_PGM_RSRC2:SCRATCH_EN", function.enables_scratch().into()),
        ("COMPUTE_PGM_RSRC2:USER_SGPR", inputs.user_sgpr_count),
        ("COMPUTE_PGM_RSRC2:TRAP_HANDLER", 0),
        ("COMPUTE_PGM_RSRC2:TGID_X_EN", inputs.workgroup_id[0].into()),
        ("COMPUTE_PGM_RSRC2:TGID_Y_EN", inputs.workgroup_id[1].into()),
        ("COMPUTE_PGM_RSRC2:TGID_Z_EN", inputs.workgroup_id[2].into()),
        ("COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", inputs.last_work_item_id),
    ];
    lines(&rsrc2, true, out);
    let rsrc3 = [
        ("COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET", function.accum_offset() / 4 - 1),
        ("COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT", function.modes.tg_split.into()),
    ];
    lines(&rsrc3, unified, out);
}
