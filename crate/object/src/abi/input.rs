//! What the code generator says about a module and its functions.

use crate::metadata::Value;
use gfxc_isa::Target;

/// Whose conventions the code follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Os {
    #[default]
    None,
    Hsa,
    Pal,
    Mesa,
}

impl Os {
    /// The OS of a triple such as `amdgcn-amd-amdhsa`.
    pub fn of_triple(triple: &str) -> Os {
        let named = |part| {
            [("amdhsa", Os::Hsa), ("amdpal", Os::Pal), ("mesa3d", Os::Mesa)].into_iter().find(|row| row.0 == part)
        };
        triple.split('-').find_map(named).map_or(Os::None, |row| row.1)
    }

    /// Its usual triple.
    pub fn triple(self) -> &'static str {
        match self {
            Os::None => "amdgcn-unknown-unknown",
            Os::Hsa => "amdgcn-amd-amdhsa",
            Os::Pal => "amdgcn-amd-amdpal",
            Os::Mesa => "amdgcn-mesa-mesa3d",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Module {
    /// As given, such as `amdgcn--amdpal`.
    pub triple: String,
    pub os: Os,
    pub target: Target,
    /// 4, 5 or 6.
    pub code_object_version: u32,
    /// The strings of `!llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    /// `!opencl.ocl.version`.
    pub opencl_version: Option<[u32; 2]>,
    pub pal: PalMetadata,
    /// Every function that is defined, in the order of the text.
    pub functions: Vec<Function>,
}

impl Module {
    pub fn new(triple: &str, target: Target) -> Module {
        Module {
            triple: triple.to_string(),
            os: Os::of_triple(triple),
            target,
            code_object_version: 6,
            printf_formats: Vec::new(),
            opencl_version: None,
            pal: PalMetadata::Tree(Value::Nil),
            functions: Vec::new(),
        }
    }
}

/// PAL metadata: what a module brings, and that with its functions merged in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PalMetadata {
    /// `!amdgpu.pal.metadata.msgpack`, read with [`Value::from_msgpack`]; `Nil` if the module has none.
    Tree(Value),
    /// `!amdgpu.pal.metadata`: registers and their values.
    Legacy(Vec<(u32, u32)>),
}

/// A hardware shader stage. Graphics stages are in the order of their registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ps,
    Vs,
    Gs,
    Es,
    Hs,
    Ls,
    Cs,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Kernel(Box<Kernel>),
    Shader(Stage),
    /// No entry point, whatever its calling convention.
    Callable,
}

/// Counts include callees, except where a field says otherwise.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol's name, unquoted.
    pub name: String,
    pub kind: Kind,
    /// The module's target, with this function's wave size and modes.
    pub target: Target,
    pub code_bytes: u32,

    /// One past the highest numbered SGPR, so without vcc and the like. Count those that arrive filled.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// The upper bound of `amdgpu-waves-per-eu`. Registers are padded to enforce it.
    pub max_waves: Option<u32>,

    /// Bytes per lane of this function's own frame.
    pub frame_bytes: u32,
    /// No constant bounds this function's own frame.
    pub frame_is_dynamic: bool,
    /// Bytes per lane, with the deepest known chain of callees.
    pub scratch_bytes: u32,
    /// `scratch_bytes` is only a minimum: there is a dynamic frame, recursion or an unknown callee.
    pub stack_is_dynamic: bool,
    /// Bytes per lane that lie below the stack on a compute queue, where the trap handler saves dynamic VGPRs.
    pub trap_save_bytes: u32,
    pub lds_bytes: u32,
    /// How many named barriers a work-group needs, on gfx1250.
    pub named_barriers: u32,
    /// The least and the most work-items in a group.
    pub group_size: [u32; 2],

    pub modes: Modes,
    pub inputs: Inputs,
}

impl Function {
    /// A function that uses nothing.
    pub fn new(name: &str, kind: Kind, target: Target) -> Function {
        let is_shader = matches!(kind, Kind::Shader(_));
        let is_graphics = matches!(kind, Kind::Shader(stage) if stage != Stage::Cs);
        Function {
            name: name.to_string(),
            kind,
            target,
            code_bytes: 0,
            sgprs: 0,
            vgprs: 0,
            agprs: 0,
            uses_vcc: false,
            uses_flat_scratch: false,
            spilled_sgprs: 0,
            spilled_vgprs: 0,
            max_waves: None,
            frame_bytes: 0,
            frame_is_dynamic: false,
            scratch_bytes: 0,
            stack_is_dynamic: false,
            trap_save_bytes: 0,
            lds_bytes: 0,
            named_barriers: 0,
            group_size: [1, if is_graphics { target.wave_size.into() } else { 1024 }],
            modes: Modes { denorm_32: 3, denorm_16_64: 3, ieee: !is_shader, dx10_clamp: true, tg_split: false },
            inputs: Inputs::default(),
        }
    }
}

/// The mode register as the function finds it. Rounding is always to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes {
    /// Bit 0 keeps denormal inputs, and bit 1 denormal results.
    pub denorm_32: u8,
    pub denorm_16_64: u8,
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub tg_split: bool,
}

bitflags::bitflags! {
    /// The user SGPRs that a kernel asks for. They arrive in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UserSgprs: u8 {
        const PRIVATE_SEGMENT_BUFFER = 1 << 0;
        const DISPATCH_PTR = 1 << 1;
        const QUEUE_PTR = 1 << 2;
        const KERNARG_SEGMENT_PTR = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const FLAT_SCRATCH_INIT = 1 << 5;
        const PRIVATE_SEGMENT_SIZE = 1 << 6;
    }
}

impl UserSgprs {
    /// How many SGPRs these take.
    pub fn count(self) -> u32 {
        (0..)
            .zip(crate::descriptor::USER_SGPR_SIZES)
            .filter(|(bit, _)| self.bits() >> bit & 1 != 0)
            .map(|row| row.1)
            .sum()
    }
}

/// The registers that an entry point finds filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    pub user_sgprs: UserSgprs,
    /// All user SGPRs, with preloaded arguments and any padding. llc does not count a shader's `inreg` arguments.
    pub user_sgpr_count: u32,
    pub preloaded_dwords: u32,
    pub preload_offset_dwords: u32,
    pub workgroup_id: [bool; 3],
    pub workgroup_info: bool,
    /// Scratch is enabled even if the function has none, so the wave's offset still follows the other SGPRs.
    pub scratch_wave_offset: bool,
    /// The last work-item id that is needed: 0 for x, 1 for y, 2 for z.
    pub last_work_item_id: u32,
    pub ps_input_ena: u32,
    pub ps_input_addr: u32,
}

bitflags::bitflags! {
    /// The hidden arguments that a kernel may leave out.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Hidden: u8 {
        const HOSTCALL_BUFFER = 1 << 0;
        const MULTIGRID_SYNC = 1 << 1;
        const HEAP = 1 << 2;
        const DEFAULT_QUEUE = 1 << 3;
        const COMPLETION_ACTION = 1 << 4;
        const DYNAMIC_LDS_SIZE = 1 << 5;
        const QUEUE_PTR = 1 << 6;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub arguments: Vec<Argument>,
    /// Where the last argument ends, counted from the start of the segment.
    pub explicit_bytes: u32,
    /// The largest alignment of an argument.
    pub alignment: u32,
    /// The size of the hidden arguments: 0 if none is used, else as a rule 256 (56 in version 4, 16 on Mesa).
    pub hidden_bytes: u32,
    pub hidden: Hidden,
    pub required_group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    /// `amdgpu-max-num-workgroups`.
    pub max_groups: Option<[u32; 3]>,
    /// `amdgpu-cluster-dims`.
    pub cluster_size: Option<[u32; 3]>,
    pub uniform_group_size: bool,
    /// The OpenCL name of `!vec_type_hint`'s type, such as `uint4`.
    pub vector_type_hint: Option<String>,
    /// `init` for `device-init`, `fini` for `device-fini`.
    pub special_kind: Option<&'static str>,
    pub device_enqueue_symbol: Option<String>,
}

impl Kernel {
    /// Where the hidden arguments start.
    pub fn hidden_offset(&self, os: Os) -> u32 {
        self.explicit_bytes.next_multiple_of(if os == Os::Hsa { 8 } else { 4 })
    }

    pub(super) fn segment_bytes(&self, os: Os) -> u32 {
        let end = if self.hidden_bytes == 0 { self.explicit_bytes } else { self.hidden_offset(os) + self.hidden_bytes };
        end.next_multiple_of(4)
    }
}

/// An explicit kernel argument. Strings are empty where the IR gives none.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    /// From `!kernel_arg_name`, else the IR's name.
    pub name: String,
    pub offset: u32,
    pub size: u32,
    /// The address space of a pointer that is not `byref`.
    pub address_space: Option<u32>,
    /// The `align` attribute of an LDS pointer.
    pub pointee_alignment: Option<u32>,
    /// `read_only` or `write_only`, for a `noalias` pointer that is `readonly` or `writeonly`.
    pub actual_access: Option<&'static str>,
    /// `!kernel_arg_type`.
    pub type_name: String,
    /// `!kernel_arg_base_type`.
    pub base_type_name: String,
    /// `!kernel_arg_access_qual`.
    pub access_qualifier: String,
    /// `!kernel_arg_type_qual`.
    pub type_qualifiers: String,
}
