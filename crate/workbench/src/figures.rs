//! What a code object tells its driver about each function, whoever compiled it.

use gfxc_ir::{Function, Module};
use gfxc_isa::{Features, Generation, Target};
use gfxc_object::abi::{self, Os};
use gfxc_object::metadata::registers::{self, COMPUTE_PGM_RSRC2, SPILLED_SGPRS, SPILLED_VGPRS};
use gfxc_object::metadata::{Style, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::subject::Loaded;

/// A figure is missing if the object does not state it.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub wave_size: u8,
    pub sgprs: Option<u32>,
    /// With the AGPRs.
    pub vgprs: Option<u32>,
    pub spilled_sgprs: Option<u32>,
    pub spilled_vgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
    pub code_bytes: u32,
    /// Waves per SIMD. Only entry points have one.
    pub occupancy: Option<u32>,
}

/// Of each function that both the IR and the machine code define. `features` is the `-mattr` that they were built with.
pub(crate) fn of_all<'a>(loaded: &Loaded, module: &'a Module, features: &str) -> FxHashMap<&'a str, Figures> {
    let object = &loaded.code.object;
    let metadata = object.metadata().unwrap_or(Value::Nil);
    let kernels = at(&metadata, "amdhsa.kernels").items().iter();
    let kernels: FxHashMap<_, _> = kernels.filter_map(|kernel| Some((at(kernel, ".name").as_str()?, kernel))).collect();
    let symbols: FxHashMap<_, _> = object.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect();
    let figures = |function: &'a Function| {
        let name: &str = &function.global.name;
        let symbol = symbols.get(name.trim_start_matches('\u{1}'))?;
        let mut target = target_of(function, object.target, features);
        let mut figures = match object.os {
            Os::Hsa => {
                kernels.get(symbol.name.as_str()).map(|kernel| from_hsa(kernel, &mut target)).unwrap_or_default()
            }
            Os::Pal => from_pal(&metadata, function),
            _ if function.conv.is_entry() => from_config(loaded.program.config_of(name), &target),
            _ => Figures::default(),
        };
        (figures.wave_size, figures.code_bytes) = (target.wave_size, symbol.size as u32);
        // A descriptor may ask for more VGPRs than are used, to hold the occupancy down.
        let descriptor = symbols.get(format!("{name}.kd").as_str()).and_then(|symbol| object.bytes_at(symbol, 64));
        let allocated = descriptor.map(|bytes| (u32::from(bytes[48] & 63) + 1) * target.vgpr_encoding_granule());
        figures.occupancy = allocated.or(figures.vgprs).filter(|_| function.conv.is_entry()).map(|vgprs| {
            let mut counts = abi::Function::new(name, abi::Kind::Callable, target);
            let extra_sgprs = counts.total_sgprs();
            (counts.vgprs, counts.sgprs) = (vgprs, figures.sgprs.unwrap_or(0).saturating_sub(extra_sgprs));
            counts.lds_bytes = figures.lds_bytes.unwrap_or(0);
            counts.group_size = match function.conv.is_shader() && function.conv != gfxc_ir::CallConv::Cs {
                true => [1, target.wave_size.into()],
                false => group_sizes(module, function),
            };
            counts.occupancy()
        });
        Some((name, figures))
    };
    module.functions.values().filter(|function| function.body.is_some()).filter_map(figures).collect()
}

fn target_of(function: &Function, mut target: Target, features: &str) -> Target {
    let own = function.attrs.string("target-features").unwrap_or_default();
    for feature in features.split(',').chain(own.split(',')) {
        match feature {
            "+wavefrontsize32" if target.has(Features::WAVE32) => target.wave_size = 32,
            "+wavefrontsize64" => target.wave_size = 64,
            "+cumode" => target.cumode = true,
            _ => {}
        }
    }
    target
}

fn from_hsa(kernel: &Value, target: &mut Target) -> Figures {
    if let Some(size @ (32 | 64)) = number(kernel, ".wavefront_size") {
        target.wave_size = size as u8;
    }
    if let Some(mode) = number(kernel, ".workgroup_processor_mode") {
        target.cumode = mode == 0;
    }
    Figures {
        sgprs: number(kernel, ".sgpr_count"),
        vgprs: number(kernel, ".vgpr_count"),
        spilled_sgprs: number(kernel, ".sgpr_spill_count"),
        spilled_vgprs: number(kernel, ".vgpr_spill_count"),
        lds_bytes: number(kernel, ".group_segment_fixed_size"),
        scratch_bytes: number(kernel, ".private_segment_fixed_size"),
        ..Figures::default()
    }
}

fn from_pal(metadata: &Value, function: &Function) -> Figures {
    let name: &str = &function.global.name;
    let pipeline = at(metadata, "amdpal.pipelines").items().first().unwrap_or(&Value::Nil);
    let mut stages = at(pipeline, ".hardware_stages").entries().iter().map(|(_, stage)| stage);
    let is_own = |stage: &&Value| {
        [".entry_point_symbol", ".entry_point"].map(|key| at(stage, key).as_str()).contains(&Some(name))
    };
    let entry = stages.find(is_own).unwrap_or_else(|| at(at(pipeline, ".shader_functions"), name));
    Figures {
        sgprs: number(entry, ".sgpr_count"),
        vgprs: number(entry, ".vgpr_count"),
        lds_bytes: number(entry, ".lds_size"),
        scratch_bytes: number(entry, ".scratch_memory_size").or(number(entry, ".stack_frame_size_in_bytes")),
        ..Figures::default()
    }
}

/// These registers count in blocks, so the figures are rounded up.
fn from_config(words: &[(u32, u32)], target: &Target) -> Figures {
    let mut figures = Figures::default();
    for &(address, word) in words {
        let name = registers::name(address / 4).unwrap_or_default();
        match address / 4 {
            SPILLED_SGPRS => figures.spilled_sgprs = Some(word),
            SPILLED_VGPRS => figures.spilled_vgprs = Some(word),
            COMPUTE_PGM_RSRC2 => figures.lds_bytes = Some((word >> 15 & 0x1ff) * target.lds_granule()),
            _ if name.contains("PGM_RSRC1") => {
                figures.vgprs = Some(((word & 63) + 1) * target.vgpr_encoding_granule());
                figures.sgprs = (target.generation() < Generation::Gfx10).then_some(((word >> 6 & 15) + 1) * 8);
            }
            _ if name.ends_with("TMPRING_SIZE") => {
                figures.scratch_bytes = Some((word >> 12) * target.scratch_granule() / u32::from(target.wave_size));
            }
            _ => {}
        }
    }
    figures
}

/// The metadata as YAML, or else the registers that stand for it.
pub(crate) fn metadata_text(loaded: &Loaded) -> String {
    let object = &loaded.code.object;
    let line = |(number, word): (u32, u32)| {
        format!("{}: {word:#010x}\n", registers::name(number).unwrap_or_else(|| format!("{number:#x}")))
    };
    match (object.metadata().unwrap_or(Value::Nil), object.os) {
        (Value::Nil, Os::Pal) => object.legacy_pal_registers().into_iter().map(line).collect(),
        (Value::Nil, _) => object.config().into_iter().map(|(address, word)| line((address / 4, word))).collect(),
        (tree, os) => tree.to_yaml(if os == Os::Pal { Style::Pal } else { Style::Hsa }),
    }
}

pub(crate) fn required_group_size(module: &Module, function: &Function) -> Option<[u32; 3]> {
    let sizes = module.md_operands(function.global.metadata.get("reqd_work_group_size")?);
    let sizes: Vec<u32> = sizes.iter().filter_map(|&size| u32::try_from(module.md_int(size)?).ok()).collect();
    sizes.try_into().ok().filter(|sizes: &[u32; 3]| sizes.iter().all(|size| (1..=1024).contains(size)))
}

/// The fewest and the most work-items that a group may have.
pub(crate) fn group_sizes(module: &Module, function: &Function) -> [u32; 2] {
    let range = function.attrs.string("amdgpu-flat-work-group-size").and_then(|range| range.split_once(','));
    let stated = range.and_then(|(least, most)| Some([least.trim().parse().ok()?, most.trim().parse().ok()?]));
    let required = required_group_size(module, function).map(|sizes| [sizes.iter().product(); 2]);
    stated.or(required).filter(|&[least, most]| 1 <= least && least <= most && most <= 1024).unwrap_or([1, 1024])
}

fn at<'a>(map: &'a Value, key: &str) -> &'a Value {
    map.get(key).unwrap_or(&Value::Nil)
}

/// A count too large to be real is left out, so that sums of them cannot overflow.
fn number(map: &Value, key: &str) -> Option<u32> {
    at(map, key).as_u64().filter(|&number| number < 1 << 30).map(|number| number as u32)
}
