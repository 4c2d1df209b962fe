//! How a function is started, from what the code object tells a driver about it.
//!
//! On HSA that is all there is to know. Other systems leave some of it to the IR: which inputs a kernel gets in
//! SGPRs, and where its arguments lie.

use gfxc_ir::{CallConv, Function, Module};
use gfxc_isa::{Features, Generation, Target};
use gfxc_object::metadata::Value;

use crate::Stop;
use crate::hardware::alu::Mode;
use crate::hardware::cluster::{self, Promise};
use crate::machine::Limits;
use crate::program::{Os, Program};
use crate::runtime::{ArgumentLayout, DynamicVgprs, Slot, mode_of};

/// Scratch bytes for each lane where the program states no bound.
pub(crate) const OPEN_STACK: u32 = 1 << 18;

const COMPUTE_PGM_RSRC1: u32 = 0xb848;
const COMPUTE_PGM_RSRC2: u32 = 0xb84c;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const SPI_TMPRING_SIZE: u32 = 0x286e8;
const SPI_PS_INPUT_ADDR: u32 = 0x286d0;
/// The bits of RSRC2 that enable the three ids of a work-group.
const ALL_GROUP_IDS: u32 = 7 << 7;
/// The first resource register of each graphics stage.
const GRAPHICS_RSRC1: [u32; 6] = [0xb028, 0xb128, 0xb228, 0xb328, 0xb428, 0xb528];

/// The user SGPRs of a kernel, as bits in the order in which they arrive.
pub(crate) mod user_sgpr {
    pub const SCRATCH_DESCRIPTOR: u32 = 1;
    pub const DISPATCH_PTR: u32 = 2;
    pub const QUEUE_PTR: u32 = 4;
    pub const KERNARG_PTR: u32 = 8;
    pub const DISPATCH_ID: u32 = 16;
    pub const FLAT_SCRATCH_INIT: u32 = 32;
    pub const PRIVATE_SEGMENT_SIZE: u32 = 64;
}

/// A function's IR, where the caller has it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

pub(crate) struct Entry<'a> {
    pub source: Option<Source<'a>>,
    pub conv: CallConv,
    pub address: u64,
    pub end: u64,
    pub target: Target,
    pub features: String,
    pub mode: Mode,
    pub limits: Limits,
    pub user_sgprs: u32,
    /// The first dword and the count of the kernel arguments that arrive in SGPRs.
    pub preloaded: (u32, u32),
    pub rsrc2: u32,
    pub arguments: ArgumentLayout,
    /// `SPI_PS_INPUT_ADDR`: which of a pixel shader's first 16 vector arguments get registers.
    pub pixel_inputs: Option<u32>,
    /// Its work-groups may be split over compute units (`tgsplit`).
    pub splits_groups: bool,
    /// The shape of its clusters, unless the launch gives one.
    pub cluster: Option<[u32; 3]>,
    /// Why part of how it starts had to be worked out from the IR.
    pub guess: Option<&'static str>,
}

impl<'a> Entry<'a> {
    pub fn find(program: &Program, name: &str, source: Option<Source<'a>>) -> Result<Self, Stop> {
        let symbol = program.symbol(name).filter(|symbol| symbol.is_code || program.code_at(symbol.address).is_some());
        let symbol =
            symbol.ok_or_else(|| Stop::NotModelled(format!("the machine code has no function named `{name}`")))?;
        // Features that were meant for another processor do not carry over.
        let is_retargeted = |source: &Source| {
            let own = source.function.attrs.string("target-cpu").and_then(gfxc_isa::Processor::by_name);
            own.is_some_and(|own| own != program.target.processor)
        };
        let own_features = source
            .filter(|source| !is_retargeted(source))
            .and_then(|source| source.function.attrs.string("target-features"));
        let vgprs = program.target.nameable_vgprs();
        let mut entry = Self {
            source,
            conv: source.map_or(CallConv::Kernel, |source| source.function.conv),
            address: symbol.address,
            end: match (symbol.size, source) {
                (0, Some(source)) => {
                    program.end_of_unsized(symbol.address, |name| source.module.find_function(name).is_some())
                }
                (size, _) => symbol.address.saturating_add(size),
            },
            target: program.target,
            features: format!("{},{}", program.features, own_features.unwrap_or("")),
            mode: source.map_or(Mode(0), |source| mode_of(source.function)),
            limits: Limits {
                registers: [106, vgprs, 256],
                lds: 0,
                scratch: OPEN_STACK,
                may_chain: false,
                dynamic_vgprs: None,
                trap_save: 0,
                named_barriers: 16,
            },
            user_sgprs: 0,
            preloaded: (0, 0),
            rsrc2: ALL_GROUP_IDS,
            arguments: match source {
                Some(source) => ArgumentLayout::of(source.module, source.function, program.os),
                None => ArgumentLayout { slots: Vec::new(), hidden_offset: 0, size: 0 },
            },
            pixel_inputs: None,
            splits_groups: false,
            cluster: source.and_then(|source| Promise::of(source.function).default_shape()),
            guess: (symbol.size == 0 && !symbol.is_code).then_some("the listing has no `.type` and `.size` for it"),
        };
        if entry.target.has(Features::WAVE32)
            && (entry.has_feature("wavefrontsize64") || entry.has_feature("wavefrontsize32"))
        {
            entry.target.wave_size = if entry.has_feature("wavefrontsize64") { 64 } else { 32 };
        }
        entry.target.cumode |= entry.has_feature("cumode");
        if own_features.is_some_and(|features| features.contains("-xnack")) {
            entry.target.xnack.set(false);
        }
        match (program.os, source) {
            (Os::Hsa, Some(source))
                if entry.conv == CallConv::Kernel && program.symbol(&format!("{name}.kd")).is_none() =>
            {
                entry.guess_descriptor(source)
            }
            (Os::Hsa, _) if entry.conv == CallConv::Kernel => entry.read_descriptor(program, name)?,
            (_, None) => return Err(Stop::NotModelled("only an HSA kernel can be started without its IR".into())),
            (_, Some(source)) if !entry.conv.is_entry() => {
                if uses_lds_variables(source) {
                    entry.limits.lds = most_static_lds(source.module, &program.target);
                    entry.guess = Some("only a kernel says where the LDS variables that it uses lie");
                }
            }
            (Os::Pal, Some(source)) => entry.read_pal_metadata(program, source),
            (_, Some(source)) => entry.read_config(program, source),
        }
        entry.limits.lds = entry.limits.lds.max(program.placed_lds);
        source.inspect(|source| entry.allow_for_chains(source.function));
        Ok(entry)
    }

    /// A driver makes room for the functions that a shader chains to, and for the trap handler.
    fn allow_for_chains(&mut self, function: &gfxc_ir::Function) {
        let is_chain = |inst: &gfxc_ir::Inst| matches!(inst.op, gfxc_ir::Op::Target(it) if it.name() == "cs.chain");
        self.limits.may_chain = function.body.iter().any(|body| body.values.values().any(is_chain));
        if self.limits.may_chain {
            (self.limits.registers, self.limits.scratch) = ([106, 256, 256], OPEN_STACK);
        }
        let vgprs = DynamicVgprs::of(function).filter(|_| gfxc_isa::op::S_ALLOC_VGPR.exists(&self.target));
        self.limits.dynamic_vgprs = vgprs;
        if let (Some(vgprs), CallConv::Kernel | CallConv::Cs) = (vgprs, self.conv) {
            self.limits.trap_save = vgprs.trap_save_bytes();
        }
    }

    pub fn has_feature(&self, name: &str) -> bool {
        let setting = self.features.rsplit(',').find(|setting| setting.get(1..) == Some(name));
        setting.is_some_and(|setting| setting.starts_with('+'))
    }

    /// Whether the stack is reached with `scratch_*` instructions, and its pointer counts one lane's bytes.
    pub fn uses_flat_scratch(&self) -> bool {
        let is_asked_for = self.has_feature("enable-flat-scratch") && self.target.has(Features::GLOBAL_SCRATCH);
        self.target.has(Features::ARCHITECTED_FLAT_SCRATCH) || is_asked_for
    }

    /// Under `enable-flat-scratch`, only PAL finds its scratch memory without a pair of user SGPRs.
    pub fn gets_flat_scratch_init(&self, os: Os) -> bool {
        self.uses_flat_scratch() && !self.target.has(Features::ARCHITECTED_FLAT_SCRATCH) && os != Os::Pal
    }

    /// How many SGPRs come before a shader's arguments.
    pub fn reserved_sgprs(&self, os: Os) -> u16 {
        2 * (u16::from(os == Os::Mesa) + u16::from(self.gets_flat_scratch_init(os)))
    }

    /// The descriptor that llc would give an HSA kernel.
    fn guess_descriptor(&mut self, source: Source) {
        let has_stack_registers = !self.target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let may_need_flat = source.function.attrs.string("amdgpu-no-flat-scratch-init").is_none();
        let descriptor = u32::from(!self.uses_flat_scratch()) * user_sgpr::SCRATCH_DESCRIPTOR;
        let init = u32::from(has_stack_registers && may_need_flat) * user_sgpr::FLAT_SCRATCH_INIT;
        self.assume_kernel_inputs(source, descriptor | init);
        self.limits.lds = most_static_lds(source.module, &self.target);
        self.guess = Some("the listing has no `.amdhsa_kernel` block for it");
    }

    fn read_descriptor(&mut self, program: &Program, name: &str) -> Result<(), Stop> {
        let missing = |what: &str| Stop::NotModelled(format!("the code has no {what} for kernel `{name}`"));
        let descriptor =
            program.symbol(&format!("{name}.kd")).ok_or_else(|| missing("descriptor (`.amdhsa_kernel`)"))?.address;
        let field = |offset: u64, size: u64| program.number_at(descriptor.wrapping_add(offset), size);
        let (properties, rsrc1) = (field(56, 2) as u32, field(48, 4) as u32);
        self.address = descriptor.wrapping_add(field(16, 8));
        self.target.wave_size = if properties >> 10 & 1 == 1 { 32 } else { 64 };
        self.target.cumode = rsrc1 >> 29 & 1 == 0;
        (self.user_sgprs, self.preloaded) = (properties & 127, (field(58, 2) as u32 >> 7, field(58, 2) as u32 & 127));
        self.read_compute_registers(rsrc1, field(52, 4) as u32);
        if self.target.has(Features::UNIFIED_VGPRS) {
            let (all, vgprs) = (self.limits.registers[1], (field(44, 1) as u16 % 64 + 1) * 4);
            self.limits.registers[1..].copy_from_slice(&[vgprs.min(all), all.saturating_sub(vgprs)]);
            self.splits_groups = field(44, 4) >> 16 & 1 == 1;
        }
        if self.target.has(Features::GFX1250_INSTS) {
            self.limits.named_barriers = 4 * (field(44, 4) as u32 >> 14 & 7);
        } else if self.preloaded.1 > 0 {
            // The first 256 bytes are for firmware that cannot preload.
            self.address = self.address.wrapping_add(256);
        }
        self.limits.lds = field(0, 4) as u32;
        self.limits.scratch =
            (field(4, 4) as u32).saturating_add(if properties >> 11 & 1 == 1 { OPEN_STACK } else { 0 });
        self.limits.scratch *= self.rsrc2 & 1;

        let kernels = at(&program.metadata, "amdhsa.kernels").items();
        let kernel = match kernels
            .iter()
            .find(|kernel| at(kernel, ".name").as_str() == Some(name.trim_start_matches('\u{1}')))
        {
            Some(kernel) => kernel,
            // The IR gives the same layout.
            None if self.source.is_some() && kernels.is_empty() => return Ok(()),
            None => return Err(missing("metadata (`.amdgpu_metadata`)")),
        };
        let slot = |argument: &Value| Slot {
            kind: at(argument, ".value_kind").as_str().unwrap_or_default().into(),
            offset: number(at(argument, ".offset")),
            size: number(at(argument, ".size")),
        };
        let shape = <[u32; 3]>::try_from(at(kernel, ".cluster_dims").items().iter().map(number).collect::<Vec<_>>());
        self.cluster = shape.ok().filter(|&shape| cluster::is_valid_shape(shape)).or(self.cluster);
        self.arguments.slots = at(kernel, ".args").items().iter().map(slot).collect();
        self.arguments.size = number(at(kernel, ".kernarg_segment_size")).min(1 << 24);
        Ok(())
    }

    fn read_register_counts(&mut self, rsrc1: u32) {
        let vgprs = ((rsrc1 & 63) + 1) * self.target.vgpr_encoding_granule();
        let sgprs = if self.target.generation() < Generation::Gfx10 { ((rsrc1 >> 6 & 15) + 1) * 8 } else { 106 };
        self.limits.registers = [sgprs as u16, vgprs as u16, vgprs as u16];
    }

    fn read_compute_registers(&mut self, rsrc1: u32, rsrc2: u32) {
        self.read_register_counts(rsrc1);
        let has_switches = self.target.generation() < Generation::Gfx12;
        let (ieee, dx10_clamp) = (has_switches && rsrc1 >> 23 & 1 == 1, !has_switches || rsrc1 >> 21 & 1 == 1);
        self.mode =
            Mode(Mode::new(0, 0, ieee, dx10_clamp).0 | rsrc1 >> 12 & 0xff | ((rsrc1 >> 26 & 1) * Mode::F16_SATURATES));
        self.rsrc2 = rsrc2;
        self.limits.lds = (rsrc2 >> 15 & 0x1ff) * self.target.lds_granule();
    }

    /// Reads the function's part of `.AMDGPU.config`, and a Mesa kernel's header.
    fn read_config(&mut self, program: &Program, source: Source) {
        let registers = program.config_of(&source.function.global.name);
        let register = |wanted: u32| registers.iter().find(|(name, _)| *name == wanted).map(|&(_, value)| value);
        self.assume_kernel_inputs(
            source,
            u32::from(self.gets_flat_scratch_init(program.os)) * user_sgpr::FLAT_SCRATCH_INIT,
        );
        self.guess = self.guess.or((!program.has_config()).then_some("the listing has no `.AMDGPU.config` section"));
        if let (Some(rsrc1), Some(rsrc2)) = (register(COMPUTE_PGM_RSRC1), register(COMPUTE_PGM_RSRC2)) {
            self.read_compute_registers(rsrc1, rsrc2);
        } else if let Some(rsrc1) = GRAPHICS_RSRC1.into_iter().find_map(register) {
            self.read_register_counts(rsrc1);
            self.limits.lds = most_static_lds(source.module, &program.target);
        }
        if let Some(ring) = register(COMPUTE_TMPRING_SIZE).or(register(SPI_TMPRING_SIZE)) {
            let declared = (ring >> 12) * self.target.scratch_granule() / u32::from(self.target.wave_size);
            self.limits.scratch = declared + if may_need_more_stack(source) { OPEN_STACK } else { 0 };
        }
        self.pixel_inputs = register(SPI_PS_INPUT_ADDR);
        if program.os == Os::Mesa && self.conv == CallConv::Kernel {
            self.user_sgprs = program.number_at(self.address + 56, 1) as u32 & 127;
            self.address += program.number_at(self.address + 16, 4);
        }
    }

    /// PAL has one set of figures for each stage, so they describe this function only if no other shares its stage.
    fn read_pal_metadata(&mut self, program: &Program, source: Source) {
        let stage_of = |conv| if conv == CallConv::Kernel { CallConv::Cs } else { conv };
        let sharers = source
            .module
            .functions
            .values()
            .filter(|other| other.is_definition && stage_of(other.conv) == stage_of(source.function.conv));
        self.assume_kernel_inputs(source, 0);
        self.limits.lds = most_static_lds(source.module, &program.target);
        if sharers.count() > 1 {
            return;
        }
        let pipeline = at(&program.metadata, "amdpal.pipelines").items().first().unwrap_or(&Value::Nil);
        let stage = at(at(pipeline, ".hardware_stages"), &stage_of(self.conv).name().replace("amdgpu_", "."));
        let register = |address: u32| {
            let listed = at(pipeline, ".registers").entries().iter().map(|(name, value)| (number(name), number(value)));
            listed
                .chain(program.legacy_pal_registers.iter().copied())
                .find(|&(name, _)| name == address / 4)
                .map(|(_, value)| value)
        };
        if let (Some(rsrc1), Some(rsrc2), CallConv::Kernel) =
            (register(COMPUTE_PGM_RSRC1), register(COMPUTE_PGM_RSRC2), self.conv)
        {
            self.read_compute_registers(rsrc1, rsrc2);
        }
        if self.conv == CallConv::Cs {
            self.rsrc2 = register(COMPUTE_PGM_RSRC2).unwrap_or(ALL_GROUP_IDS);
        }
        self.read_pal_compute_fields(at(pipeline, ".compute_registers"), stage);
        self.pixel_inputs = register(SPI_PS_INPUT_ADDR);
        if stage.get(".vgpr_count").is_some() {
            let vgprs =
                number(at(stage, ".vgpr_count")).clamp(1, 1024).next_multiple_of(self.target.vgpr_granule()) as u16;
            self.limits.registers = [106, vgprs, vgprs];
            self.limits.scratch = number(at(stage, ".scratch_memory_size"))
                .saturating_add(if may_need_more_stack(source) { OPEN_STACK } else { 0 });
        }
    }

    /// From version 3 on, PAL's metadata names the fields of RSRC2.
    fn read_pal_compute_fields(&mut self, registers: &Value, stage: &Value) {
        let fields = [
            (stage, ".scratch_en", 0, 1),
            (stage, ".user_sgprs", 1, 31),
            (registers, ".tgid_x_en", 7, 1),
            (registers, ".tgid_y_en", 8, 1),
            (registers, ".tgid_z_en", 9, 1),
            (registers, ".tg_size_en", 10, 1),
            (registers, ".tidig_comp_cnt", 11, 3),
        ];
        for (map, key, offset, mask) in fields {
            let value = map.get(key).map(|value| if *value == Value::Bool(true) { 1 } else { number(value) });
            self.rsrc2 = value.map_or(self.rsrc2, |value| self.rsrc2 & !(mask << offset) | (value & mask) << offset);
        }
    }

    /// What a kernel gets when nothing records it: each input that no `amdgpu-no-` attribute rules out.
    fn assume_kernel_inputs(&mut self, source: Source, for_scratch: u32) {
        let wants = |input: &str| u32::from(source.function.attrs.string(&format!("amdgpu-no-{input}")).is_none());
        let has_arguments = !source.function.params.is_empty() || wants("implicitarg-ptr") == 1;
        self.user_sgprs = for_scratch
            | (wants("dispatch-ptr") * user_sgpr::DISPATCH_PTR)
            | (wants("queue-ptr") * user_sgpr::QUEUE_PTR)
            | (u32::from(has_arguments) * user_sgpr::KERNARG_PTR)
            | (wants("dispatch-id") * user_sgpr::DISPATCH_ID);
        let mut count = 2 * (self.user_sgprs.count_ones() + (for_scratch & user_sgpr::SCRATCH_DESCRIPTOR));
        let (y, z) = (wants("workgroup-id-y"), wants("workgroup-id-z"));
        if self.target.has(Features::USER_SGPR_INIT16_BUG) && self.target.is_wave32() {
            count = 15 - y - z;
        }
        self.rsrc2 = 1 | count << 1 | 1 << 7 | y << 8 | z << 9 | 2 << 11;
    }
}

fn at<'a>(map: &'a Value, key: &str) -> &'a Value {
    map.get(key).unwrap_or(&Value::Nil)
}

fn number(value: &Value) -> u32 {
    value.as_u64().map_or(0, |number| number.min(u32::MAX.into()) as u32)
}

/// Only HSA's metadata can say that a declared size is just a minimum.
fn may_need_more_stack(source: Source) -> bool {
    use gfxc_ir::{Callee, Op};
    let mut bodies = source.module.functions.values().filter_map(|function| Some((function, function.body.as_ref()?)));
    let has_calls = source.function.body.iter().any(|body| !body.calls.is_empty());
    bodies.any(|(function, body)| {
        let is_reachable = has_calls || std::ptr::eq(function, source.function);
        let grows = |inst: gfxc_ir::Value| {
            matches!(body[inst].op, Op::Alloca { .. })
                && !(body.is_const(body[inst].args[0]) && body[body.entry()].insts.contains(&inst))
        };
        let may_recurse = body.calls.values().any(|call| call.callee == Callee::Indirect || !function.conv.is_entry());
        is_reachable && (may_recurse || body.insts().any(grows))
    })
}

/// Whether it names an LDS variable, or may call a function that does.
fn uses_lds_variables(source: Source) -> bool {
    let is_in_lds = |body: &gfxc_ir::Body, value| match body.as_const(value) {
        Some(gfxc_ir::Const::Symbol(gfxc_ir::Symbol::Variable(id))) => {
            source.module.variables[id].global.address_space == gfxc_ir::space::LOCAL
        }
        _ => false,
    };
    let names_one =
        |function: &Function| function.body.iter().any(|body| body.values.keys().any(|value| is_in_lds(body, value)));
    let has_calls = source.function.body.iter().any(|body| !body.calls.is_empty());
    names_one(source.function)
        || has_calls && source.module.functions.values().any(|other| !other.conv.is_entry() && names_one(other))
}

/// Room for all of the module's LDS variables, however they are laid out.
fn most_static_lds(module: &Module, target: &Target) -> u32 {
    let variables = module.variables.values().filter(|variable| variable.global.address_space == gfxc_ir::space::LOCAL);
    let sizes = variables.map(|variable| {
        module.types.alloc_size(variable.ty).saturating_add(variable.align(&module.types).bytes().clamp(16, 4096))
    });
    sizes.fold(0, u64::saturating_add).min(target.max_lds_bytes().max(1 << 16).into()) as u32
}
