//! PAL: pipeline metadata. Up to version 2 it holds register words; from version 3 on, named fields.

use super::{Function, Kind, Module, Os, PalMetadata, Stage};
use crate::metadata::Value;
use crate::metadata::registers::*;
use gfxc_isa::Generation;

/// By [`Stage`].
const STAGE_NAMES: [&str; 7] = ["ps", "vs", "gs", "es", "hs", "ls", "cs"];

// The legacy form keeps counts in made-up registers, one for each stage: LS to PS, then CS.
const LEGACY_VGPRS: u32 = 0x1000_0021;
const LEGACY_SGPRS: u32 = 0x1000_0028;
const LEGACY_SCRATCH: u32 = 0x1000_0044;

/// The module's own metadata, with its functions merged in.
pub(super) fn metadata(module: &Module) -> PalMetadata {
    match &module.pal {
        PalMetadata::Legacy(given) => PalMetadata::Legacy(legacy(module, given)),
        PalMetadata::Tree(given) => PalMetadata::Tree(tree(module, given.clone())),
    }
}

/// The registers that an entry point sets, which are ORed into the module's.
pub(super) fn registers(function: &Function) -> Vec<(u32, u32)> {
    let stage = function.stage();
    let mut registers =
        vec![(stage.rsrc1_register(), function.rsrc1()), (stage.rsrc1_register() + 1, function.rsrc2(Os::Pal))];
    if stage == Stage::Ps {
        registers.extend([
            (SPI_PS_INPUT_ENA, function.inputs.ps_input_ena),
            (SPI_PS_INPUT_ADDR, function.inputs.ps_input_addr),
        ]);
    }
    let wave32 = match function.kind {
        Kind::Shader(Stage::Cs) => Some((COMPUTE_DISPATCH_INITIATOR, 1 << 15)),
        Kind::Shader(Stage::Ps) => Some((SPI_PS_IN_CONTROL, 1 << 15)),
        Kind::Shader(Stage::Hs) => Some((VGT_SHADER_STAGES_EN, 1 << 21)),
        Kind::Shader(Stage::Gs) => Some((VGT_SHADER_STAGES_EN, 1 << 22)),
        Kind::Shader(Stage::Vs) => Some((VGT_SHADER_STAGES_EN, 1 << 23)),
        _ => None,
    };
    registers.extend(wave32.filter(|_| function.target.is_wave32()));
    registers
}

fn merge_registers(map: &mut Value, registers: &[(u32, u32)]) {
    for &(number, bits) in registers {
        let entry = map.entry(number);
        *entry = Value::UInt(entry.as_u64().unwrap_or(0) | u64::from(bits));
    }
}

fn legacy(module: &Module, given: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut map = Value::Nil;
    merge_registers(&mut map, given);
    for function in module.functions.iter().filter(|function| function.is_entry()) {
        merge_registers(&mut map, &registers(function));
        let place = if function.stage() == Stage::Cs { 6 } else { Stage::Ls as u32 - function.stage() as u32 };
        *map.entry(LEGACY_VGPRS + place) = function.allocated_vgprs().into();
        *map.entry(LEGACY_SGPRS + place) = function.allocated_sgprs().into();
        *map.entry(LEGACY_SCRATCH + place) = function.scratch_bytes.next_multiple_of(16).into();
    }
    map.entries().iter().filter_map(|(number, bits)| Some((number.as_u64()? as u32, bits.as_u64()? as u32))).collect()
}

fn tree(module: &Module, mut root: Value) -> Value {
    let part = |index: usize| root.get("amdpal.version").and_then(|version| version.items().get(index)?.as_u64());
    let version = (part(0).unwrap_or(2), part(1).unwrap_or(6));
    let pipeline = root.entry("amdpal.pipelines").first_item();
    if pipeline.get(".registers").is_none() {
        pipeline.set(".registers", Value::Map(Vec::new()));
    }
    for function in &module.functions {
        if function.is_entry() {
            hardware_stage(pipeline, function, version);
        } else {
            shader_function(pipeline.entry(".shader_functions").entry(function.name.as_str()), function);
        }
    }
    let is_dynamic = |function: &Function| function.target.dynamic_vgprs && function.stage() == Stage::Cs;
    if version.0 >= 3 && module.functions.iter().any(is_dynamic) {
        pipeline.entry(".compute_registers").set(".dynamic_vgpr_en", true);
    }
    // A library of functions still tells the driver what the compute shader that calls them must provide.
    if !module.functions.iter().any(|function| function.is_entry() && function.stage() == Stage::Cs) {
        let callables = module.functions.iter().filter(|function| !function.is_entry());
        if let Some(widest) = widest(callables) {
            stage_settings(pipeline, &widest, version);
        }
    }
    root
}

/// A function that needs as much as any of these.
fn widest<'a>(mut functions: impl Iterator<Item = &'a Function>) -> Option<Function> {
    let first = functions.next()?.clone();
    Some(functions.fold(first, |mut widest, function| {
        widest.sgprs = widest.sgprs.max(function.sgprs);
        widest.vgprs = widest.vgprs.max(function.vgprs);
        widest.agprs = widest.agprs.max(function.agprs);
        widest.lds_bytes = widest.lds_bytes.max(function.lds_bytes);
        widest.scratch_bytes = widest.scratch_bytes.max(function.scratch_bytes);
        widest.uses_vcc |= function.uses_vcc;
        widest.uses_flat_scratch |= function.uses_flat_scratch;
        widest.stack_is_dynamic |= function.stack_is_dynamic;
        widest
    }))
}

fn shader_function(entry: &mut Value, function: &Function) {
    entry.set(".backend_stack_size", function.frame_bytes);
    entry.set(".lds_size", function.lds_bytes);
    entry.set(".sgpr_count", function.allocated_sgprs());
    entry.set(".stack_frame_size_in_bytes", function.frame_bytes);
    entry.set(".vgpr_count", function.allocated_vgprs());
    if function.frame_is_dynamic {
        entry.set(".stack_frame_size_dynamic", true);
    }
}

fn stage_entry<'a>(pipeline: &'a mut Value, function: &Function) -> &'a mut Value {
    pipeline.entry(".hardware_stages").entry(format!(".{}", STAGE_NAMES[function.stage() as usize]).as_str())
}

fn hardware_stage(pipeline: &mut Value, function: &Function, version: (u64, u64)) {
    let stage = stage_entry(pipeline, function);
    if version < (3, 6) {
        stage.set(".entry_point", format!("_amdgpu_{}_main", STAGE_NAMES[function.stage() as usize]).as_str());
    }
    stage.set(".entry_point_symbol", function.name.as_str());
    stage.set(".scratch_memory_size", function.scratch_bytes.next_multiple_of(16));
    stage.set(".sgpr_count", function.allocated_sgprs());
    stage.set(".vgpr_count", function.allocated_vgprs());
    if function.target.has(gfxc_isa::Features::AGPRS) {
        stage.set(".agpr_count", function.agprs);
    }
    if function.trap_save_bytes > 0 {
        stage.set(".dynamic_vgpr_saved_count", function.trap_save_bytes / 4);
    }
    if version.0 >= 3 {
        stage.set(".debug_mode", false);
        stage.set(".scratch_en", function.enables_scratch());
    }
    stage_settings(pipeline, function, version);
}

/// Modes and sizes, as registers or as named fields.
fn stage_settings(pipeline: &mut Value, function: &Function, version: (u64, u64)) {
    if version.0 < 3 {
        return merge_registers(pipeline.entry(".registers"), &registers(function));
    }
    let target = &function.target;
    let stage = stage_entry(pipeline, function);
    if target.generation() < Generation::Gfx12 {
        stage.set(".ieee_mode", function.modes.ieee);
    }
    stage.set(".wgp_mode", target.is_wgp_mode());
    stage.set(".mem_ordered", target.generation() >= Generation::Gfx10);
    stage.set(".forward_progress", target.generation() >= Generation::Gfx10);
    let given_lds = stage.get(".lds_size").and_then(Value::as_u64).unwrap_or(0);
    stage.set(".lds_size", Value::UInt(given_lds.max((function.lds_blocks() * target.lds_granule()).into())));
    if function.stage() == Stage::Cs {
        stage.set(".trap_present", target.has(gfxc_isa::Features::TRAP_HANDLER));
        stage.set(".excp_en", 0);
    }
    if function.stage() == Stage::Ps {
        let graphics = pipeline.entry(".graphics_registers");
        let block_bytes = if target.generation() >= Generation::Gfx11 { 1024 } else { 512 };
        graphics.set(".ps_extra_lds_size", function.extra_lds_blocks() * block_bytes);
        for (key, mask) in
            [(".spi_ps_input_ena", function.inputs.ps_input_ena), (".spi_ps_input_addr", function.inputs.ps_input_addr)]
        {
            for (bit, name) in PS_INPUTS.iter().enumerate() {
                graphics.entry(key).set(&format!(".{}", name.to_ascii_lowercase()), mask >> bit & 1 != 0);
            }
        }
    }
}
