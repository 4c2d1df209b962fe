//! What a function's attributes and features decide: its modes, its work-group, and its register budget.

use gfxc_ir::{CallConv, Diagnostic, Function, Module, space};
use gfxc_isa::{Features, Generation, Target, op};

use super::parse_number;
use super::target::{TargetChoice, apply_mode, parse_feature, unknown_feature};
use crate::Os;
use crate::build::FloatMode;
use crate::regalloc::Budget;

#[derive(Clone, Debug)]
pub struct Settings {
    pub target: Target,
    pub float_mode: FloatMode,
    /// The fewest and the most work-items in a group.
    pub group_size: (u32, u32),
    pub required_group_size: Option<[u32; 3]>,
    /// The occupancy that its registers must allow, and the most that it wants.
    pub waves: (u32, Option<u32>),
    /// `tgsplit`: the waves of a group may run on different compute units.
    pub splits_groups: bool,
    unaligned_access: bool,
    requested_sgprs: Option<u32>,
    requested_vgprs: Option<u32>,
}

fn denormal_bits(mode: &str) -> u8 {
    let (output, input) = mode.split_once(',').unwrap_or((mode, mode));
    let keeps = |half: &str| u8::from(!matches!(half.trim(), "preserve-sign" | "positive-zero"));
    keeps(input) | keeps(output) << 1
}

/// Three sizes from function metadata such as `!reqd_work_group_size`.
pub fn sizes_in(module: &Module, function: &Function, name: &str) -> Option<[u32; 3]> {
    let operands = module.md_operands(function.global.metadata.get(name)?).iter();
    operands.map(|&size| Some(module.md_int(size)? as u32)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl Settings {
    pub fn new(
        module: &Module,
        function: &Function,
        choice: &TargetChoice,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Settings> {
        let wave_size = choice.wave_size(Some(function)).map_err(|error| diagnostics.push(error)).ok()?;
        let mut target = Target { wave_size, ..choice.target };
        let (mut splits_groups, mut unaligned_access) = (false, choice.os == Os::Hsa);
        for (name, is_on) in
            choice.features.iter().map(|feature| parse_feature(feature)).chain(choice.features_of(function))
        {
            match name {
                "cumode" => apply_mode(&mut target, name, is_on),
                "tgsplit" => splits_groups = is_on && target.has(Features::GFX90A_INSTS),
                "unaligned-access-mode" => unaligned_access = is_on,
                _ => {}
            }
        }

        let attribute = |key: &str| function.attrs.string(key);
        let pair = |key: &str| {
            let mut numbers = attribute(key)?.split(',').map(parse_number);
            Some((numbers.next()??, numbers.next().flatten()))
        };
        let flag = |key: &str, default: bool| attribute(key).map_or(default, |value| value == "true");
        let other_denormals = attribute("denormal-fp-math").map_or(3, denormal_bits);
        let has_mode_bits = target.generation() < Generation::Gfx12;
        let float_mode = FloatMode {
            single_denormals: attribute("denormal-fp-math-f32").map_or(other_denormals, denormal_bits),
            other_denormals,
            ieee: !has_mode_bits || flag("amdgpu-ieee", !function.conv.is_shader() && !function.conv.is_chain()),
            dx10_clamp: !has_mode_bits || flag("amdgpu-dx10-clamp", true),
        };

        let is_graphics = function.conv.is_shader() && function.conv != CallConv::Cs;
        let stated = pair("amdgpu-flat-work-group-size").and_then(|(least, most)| Some((least, most?)));
        let stated = stated.filter(|&(least, most)| 1 <= least && least <= most && most <= 1024);
        let group_size = stated.unwrap_or((1, if is_graphics { wave_size.into() } else { 1024 }));
        let forced_waves = target.min_waves_for_group(group_size.1);
        let is_possible = |&(least, most): &(u32, Option<u32>)| {
            (forced_waves..=target.max_waves()).contains(&least)
                && most.is_none_or(|most| (least..=target.max_waves()).contains(&most))
        };
        Some(Settings {
            target,
            float_mode,
            group_size,
            required_group_size: sizes_in(module, function, "reqd_work_group_size"),
            waves: pair("amdgpu-waves-per-eu").filter(is_possible).unwrap_or((forced_waves, None)),
            splits_groups,
            unaligned_access,
            requested_sgprs: attribute("amdgpu-num-sgpr").and_then(parse_number).filter(|&count| count > 0),
            requested_vgprs: attribute("amdgpu-num-vgpr").and_then(parse_number).filter(|&count| count > 0),
        })
    }

    /// Warns of features that LLVM does not have, and refuses instruction sets that the processor lacks.
    pub fn check_features(function: &Function, choice: &TargetChoice, diagnostics: &mut Vec<Diagnostic>) {
        let (processor, span) = (choice.target.processor, function.global.span);
        for (name, is_on) in choice.features_of(function) {
            match processor.implies(name) {
                None => diagnostics.push(unknown_feature(name, span)),
                Some(false) if is_on && name.ends_with("-insts") => {
                    let message = format!(
                        "@{} asks for +{name} in its target-features, but {} lacks those instructions",
                        function.global.name, processor.name
                    );
                    diagnostics.push(
                        Diagnostic::error(span, message)
                            .with_help("drop the feature, or choose a processor that has it"),
                    );
                }
                _ => {}
            }
        }
    }

    pub fn largest_item_id(&self, axis: usize) -> u32 {
        self.required_group_size.map_or(self.group_size.1, |sizes| sizes[axis]).clamp(1, 1024) - 1
    }

    /// Whether one instruction can access this many bytes at this alignment.
    pub fn allows_access(&self, address_space: u32, bytes: u32, align: u32) -> bool {
        let target = &self.target;
        let may_be_unaligned = |feature| self.unaligned_access && target.has(feature);
        let splits_in_lds = target.has(Features::LDS_MISALIGNED_BUG) && target.is_wgp_mode();
        let (is_natural, is_dword_aligned) = (align >= bytes.next_power_of_two(), align >= bytes.min(4));
        match address_space {
            _ if bytes == 12 && target.generation() == Generation::Gfx6 => false,
            space::LOCAL | space::REGION if bytes > 8 && !op::DS_READ_B128.exists(target) => false,
            // Two aligned halves are faster than one access that is not aligned.
            space::LOCAL | space::REGION => {
                is_natural || (align < 4 && may_be_unaligned(Features::UNALIGNED_DS_ACCESS) && !splits_in_lds)
            }
            space::PRIVATE if target.has(Features::ARCHITECTED_FLAT_SCRATCH) => {
                is_dword_aligned || may_be_unaligned(Features::UNALIGNED_SCRATCH_ACCESS)
            }
            space::PRIVATE => bytes <= 4 && is_natural,
            space::FLAT if splits_in_lds && bytes > 4 => is_natural,
            space::FLAT => is_dword_aligned || may_be_unaligned(Features::UNALIGNED_SCRATCH_ACCESS),
            _ => is_dword_aligned || may_be_unaligned(Features::UNALIGNED_BUFFER_ACCESS),
        }
    }

    pub fn widest_useful_access(&self, address_space: u32, align: u32) -> u32 {
        [16, 8, 4, 2].into_iter().find(|&bytes| self.allows_access(address_space, bytes, align)).unwrap_or(1)
    }

    pub fn array_registers(&self, conv: CallConv) -> u32 {
        if conv.is_entry() { (self.target.max_vgprs(self.waves.0) / 2).min(96) } else { 32 }
    }

    /// `obeys_requests` applies `amdgpu-num-sgpr`, `amdgpu-num-vgpr` and `amdgpu-waves-per-eu`.
    pub fn budget(&self, conv: CallConv, uses_agprs: bool, obeys_requests: bool) -> Budget {
        let target = &self.target;
        let waves = if obeys_requests { self.waves.0 } else { target.min_waves_for_group(self.group_size.1) };
        let request = |count: Option<u32>| count.filter(|_| obeys_requests).unwrap_or(u32::MAX / 2);
        let extra = target.extra_sgprs(true, target.has(Features::FLAT));
        let sgprs = target
            .max_sgprs(waves)
            .min(request(self.requested_sgprs))
            .saturating_sub(extra)
            .min(target.addressable_sgprs());
        let is_unified = target.has(Features::UNIFIED_VGPRS);
        let total = target.max_vgprs(waves).min(request(self.requested_vgprs) << u32::from(is_unified));
        let (vgprs, agprs) = match (is_unified, target.has(Features::AGPRS)) {
            (true, _) if uses_agprs => (total / 8 * 4, total - total / 8 * 4),
            (true, _) => (total.min(256), total.saturating_sub(256)),
            (false, has_agprs) => (total, if has_agprs { total } else { 0 }),
        };
        let limits = [sgprs, vgprs, agprs].map(|limit| limit.min(256) as u16);
        Budget { limits, reserved: Default::default(), preserved: crate::abi::preserved(conv, target) }
    }
}
