//! What a function's attributes and features decide: its modes, its work-group, and its register budget.

use gfxc_ir::{CallConv, Diagnostic, Function, Module, space};
use gfxc_isa::{Features, Generation, InstructionSet, Target, op};

use super::TargetChoice;
use super::attributes::{AttributeReader, Bounds, parse_number};
use super::register::{Bank, RegisterSet, file_size};

#[derive(Clone, Debug)]
pub struct Budget {
    /// How many SGPRs, VGPRs and AGPRs may be used.
    pub limits: [u16; 3],
    /// With more VGPRs than this, fewer waves would fit than the schedule was made for.
    pub vgpr_goal: u16,
    pub reserved: RegisterSet,
    /// Registers that the function would have to save and restore.
    pub preserved: RegisterSet,
}

impl Budget {
    pub fn limit(&self, bank: Bank) -> u16 {
        self.limits.get(bank as usize).copied().unwrap_or(u16::MAX)
    }

    pub fn available(&self, bank: Bank) -> i32 {
        i32::from(self.limit(bank))
            - self.reserved.of_bank(bank).filter(|place| place.index < self.limit(bank)).count() as i32
    }
}

/// The floating-point modes that a function runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// The hardware's two bits for `float`: bit 0 keeps denormal inputs and bit 1 denormal results.
    pub single_denormals: u8,
    /// The same for `half` and `double`.
    pub other_denormals: u8,
    /// The caller decides, and the field above says only that denormals may be kept.
    pub is_single_dynamic: bool,
    pub is_other_dynamic: bool,
    /// Minimum and maximum make a signalling NaN quiet instead of ignoring it.
    pub ieee: bool,
    /// `clamp` turns NaN into zero.
    pub dx10_clamp: bool,
}

impl FloatMode {
    pub fn flushes_single(self) -> bool {
        self.single_denormals == 0
    }
}

/// How many work-groups make a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterSize {
    /// The dispatch decides whether there are clusters at all.
    Unknown,
    None,
    /// There are clusters, and the dispatch decides their size.
    Variable,
    Fixed([u32; 3]),
}

fn cluster_size(reader: &mut AttributeReader, target: &Target) -> ClusterSize {
    const MOST_GROUPS: u32 = 16;
    let Some(text) = reader.function.attrs.string("amdgpu-cluster-dims") else {
        return if target.has(Features::CLUSTERS) { ClusterSize::Unknown } else { ClusterSize::None };
    };
    let sizes: Option<Vec<u32>> = text.split(',').map(parse_number).collect();
    match sizes.as_deref() {
        _ if !target.has(Features::CLUSTERS) => ClusterSize::None,
        Some([0, 0, 0]) => ClusterSize::None,
        Some([1024, 1024, 1024]) => ClusterSize::Variable,
        Some(&[x, y, z]) if (1..=MOST_GROUPS).contains(&x.saturating_mul(y).saturating_mul(z)) => {
            ClusterSize::Fixed([x, y, z])
        }
        _ => {
            let global = &reader.function.global;
            let error = Diagnostic::error(
                global.span,
                format!("\"amdgpu-cluster-dims\"=\"{text}\" on @{} is no size of a cluster", global.name),
            );
            reader
                .diagnostics
                .push(error.with_help(format!("give three sizes, of at most {MOST_GROUPS} work-groups in all")));
            ClusterSize::Unknown
        }
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub target: Target,
    pub float_mode: FloatMode,
    /// The fewest and the most work-items in a group.
    pub group_size: (u32, u32),
    pub required_group_size: Option<[u32; 3]>,
    pub cluster_size: ClusterSize,
    /// The occupancy that its registers must allow, and the most that it wants.
    pub waves: Bounds,
    /// Float atomics may flush denormals, and never meet fine-grained memory.
    pub unsafe_float_atomics: bool,
    /// The stack size above which the user wants a warning.
    pub stack_warning: Option<u32>,
    requested_sgprs: Option<u32>,
    requested_vgprs: Option<u32>,
    /// How much of a unified file is set aside for AGPRs.
    requested_agprs: Option<Bounds>,
}

/// The mode register's two bits for `output,input`; nothing if the caller decides.
fn denormal_bits(mode: &str) -> Option<u8> {
    let (output, input) = mode.split_once(',').unwrap_or((mode, mode));
    let keeps = |half: &str| match half.trim() {
        "dynamic" => None,
        half => Some(u8::from(!matches!(half, "preserve-sign" | "positive-zero"))),
    };
    Some(keeps(input)? | keeps(output)? << 1)
}

fn float_mode(reader: &AttributeReader, target: &Target) -> FloatMode {
    let Function { attrs, conv, .. } = reader.function;
    let other = attrs.string("denormal-fp-math").map_or(Some(3), denormal_bits);
    let single = attrs.string("denormal-fp-math-f32").map_or(other, denormal_bits);
    let has_mode_bits = target.generation() < Generation::Gfx12;
    FloatMode {
        single_denormals: single.unwrap_or(3),
        other_denormals: other.unwrap_or(3),
        // An entry point starts in the mode that we ask the driver for.
        is_single_dynamic: single.is_none() && !conv.is_entry(),
        is_other_dynamic: other.is_none() && !conv.is_entry(),
        ieee: !has_mode_bits || reader.flag("amdgpu-ieee", !conv.is_shader() && !conv.is_chain()),
        dx10_clamp: !has_mode_bits || reader.flag("amdgpu-dx10-clamp", true),
    }
}

/// Three sizes from function metadata such as `!reqd_work_group_size`.
pub fn sizes_in(module: &Module, function: &Function, name: &str) -> Option<[u32; 3]> {
    let operands = module.md_operands(function.global.metadata.get(name)?).iter();
    operands.map(|&size| Some(module.md_int(size)? as u32)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl Settings {
    /// `target` has the function's features, but not yet its wave size.
    pub fn new(
        module: &Module,
        function: &Function,
        choice: &TargetChoice,
        mut target: Target,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Settings> {
        target.wave_size = choice.wave_size(Some(function)).map_err(|error| diagnostics.push(error)).ok()?;
        if function.attrs.string("amdgpu-tg-split").is_some() {
            _ = target.set_feature("tgsplit", true);
        }
        let mut reader = AttributeReader { function, diagnostics };
        let block = reader.bounds(
            "amdgpu-dynamic-vgpr-block-size",
            |(size, _)| matches!(size, 16 | 32) && op::S_ALLOC_VGPR.exists(&target),
            || "dynamic VGPRs come with gfx12, in blocks of 16 or 32".into(),
        );
        if let Some((size, _)) = block {
            (target.dynamic_vgprs, target.dynamic_vgpr_block) = (true, size as u8);
        }

        let is_graphics = function.conv.is_shader() && function.conv != CallConv::Cs;
        let stated_size = reader.bounds(
            "amdgpu-flat-work-group-size",
            |(least, most)| least >= 1 && most.is_some_and(|most| (least..=1024).contains(&most)),
            || "it must be a least and a most size from 1 to 1024".into(),
        );
        let stated_size = stated_size.and_then(|(least, most)| Some((least, most?)));
        let group_size = stated_size.unwrap_or((1, if is_graphics { target.wave_size.into() } else { 1024 }));
        let (forced_waves, most_waves) = (target.min_waves_for_group(group_size.1), target.max_waves());
        let waves = reader.bounds(
            "amdgpu-waves-per-eu",
            |(least, most)| {
                (forced_waves..=most_waves).contains(&least)
                    && most.is_none_or(|most| (least..=most_waves).contains(&most))
            },
            || format!("groups of {} work-items run at {forced_waves} to {most_waves} waves", group_size.1),
        );
        let no_agprs = function.attrs.string("amdgpu-no-agpr").map(|_| (0, None));
        Some(Settings {
            target,
            float_mode: float_mode(&reader, &target),
            group_size,
            required_group_size: sizes_in(module, function, "reqd_work_group_size"),
            cluster_size: cluster_size(&mut reader, &target),
            waves: waves.unwrap_or((forced_waves, None)),
            unsafe_float_atomics: reader.flag("amdgpu-unsafe-fp-atomics", false),
            stack_warning: reader.number("warn-stack-size"),
            requested_sgprs: reader.number("amdgpu-num-sgpr").filter(|&count| count > 0),
            requested_vgprs: reader.number("amdgpu-num-vgpr").filter(|&count| count > 0),
            requested_agprs: reader.bounds("amdgpu-agpr-alloc", |_| true, || "it must be a number".into()).or(no_agprs),
        })
    }

    pub fn largest_item_id(&self, axis: usize) -> u32 {
        self.required_group_size.map_or(self.group_size.1, |sizes| sizes[axis]).clamp(1, 1024) - 1
    }

    /// Whether one instruction can access this many bytes at this alignment.
    pub fn allows_access(&self, address_space: u32, bytes: u32, align: u32) -> bool {
        let target = &self.target;
        let may_be_unaligned = |feature| target.has(Features::UNALIGNED_ACCESS_MODE | feature);
        let splits_in_lds = target.has(Features::LDS_MISALIGNED_BUG) && target.is_wgp_mode();
        let (is_natural, is_dword_aligned) = (align >= bytes.next_power_of_two(), align >= bytes.min(4));
        match address_space {
            _ if bytes == 12 && target.generation() == Generation::Gfx6 => false,
            space::LOCAL | space::REGION if bytes > 8 && !target.has(Features::DS_128) => false,
            // Two aligned halves are faster than one access that is not aligned.
            space::LOCAL | space::REGION => {
                is_natural || (align < 4 && may_be_unaligned(Features::UNALIGNED_DS_ACCESS) && !splits_in_lds)
            }
            space::PRIVATE if target.has(Features::FLAT_SCRATCH_ABI) => {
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

    /// The formats that the `fp8` and `bf8` instructions read.
    pub fn native_float8(&self) -> &'static [&'static str] {
        match () {
            _ if !op::V_CVT_F32_FP8.exists(&self.target) => &[],
            _ if self.target.processor.instruction_set == InstructionSet::Gfx942 => {
                &["Float8E4M3FNUZ", "Float8E5M2FNUZ"]
            }
            _ => &["Float8E4M3FN", "Float8E5M2"],
        }
    }

    pub fn array_registers(&self, conv: CallConv) -> u32 {
        if conv.is_entry() { (self.target.max_vgprs(self.waves.0) / 2).min(96) } else { 32 }
    }

    /// `obeys_requests` applies the attributes that count registers, and `amdgpu-waves-per-eu`.
    pub fn register_limits(&self, uses_agprs: bool, obeys_requests: bool) -> [u16; 3] {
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
        let set_aside = self.requested_agprs.filter(|&(least, _)| obeys_requests && (least > 0 || !uses_agprs));
        let (vgprs, agprs) = match set_aside {
            _ if !op::V_ACCVGPR_WRITE_B32.exists(target) => (total, 0),
            _ if !is_unified => (total, total),
            Some((least, most)) => {
                let least = least.min(256).next_multiple_of(4);
                let vgprs = total.saturating_sub(least).min(256);
                (vgprs, (total - vgprs).min(most.map_or(total, |most| most.max(least))))
            }
            None if uses_agprs => (total / 8 * 4, total - total / 8 * 4),
            None => (total.min(256), total.saturating_sub(256)),
        };
        Bank::REGISTERS.map(|bank| [sgprs, vgprs, agprs][bank as usize].min(file_size(target, bank) as u32) as u16)
    }

    pub fn budget(&self, conv: CallConv, uses_agprs: bool, obeys_requests: bool) -> Budget {
        let (limits, preserved) =
            (self.register_limits(uses_agprs, obeys_requests), super::abi::preserved(conv, &self.target));
        Budget { limits, vgpr_goal: u16::MAX, reserved: RegisterSet::default(), preserved }
    }
}
