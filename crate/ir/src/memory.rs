//! What a memory access says besides its address: alignment, ordering, scope and hints.

use bitflags::bitflags;

use crate::keywords;

/// AMDGPU's address spaces.
pub mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    /// GDS.
    pub const REGION: u32 = 2;
    /// LDS.
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32BIT: u32 = 6;
    pub const BUFFER_FAT: u32 = 7;
    pub const BUFFER_RESOURCE: u32 = 8;
    pub const BUFFER_STRIDED: u32 = 9;

    pub fn pointer_bits(space: u32) -> u32 {
        match space {
            REGION | LOCAL | PRIVATE | CONSTANT_32BIT => 32,
            BUFFER_FAT => 160,
            BUFFER_RESOURCE => 128,
            BUFFER_STRIDED => 192,
            _ => 64,
        }
    }

    /// The width of the offset in a `PtrAdd`.
    pub fn index_bits(space: u32) -> u32 {
        match space {
            BUFFER_FAT | BUFFER_STRIDED => 32,
            BUFFER_RESOURCE => 48,
            _ => pointer_bits(space),
        }
    }

    /// A small memory of its own, in which zero is a valid address.
    pub fn is_segment(space: u32) -> bool {
        matches!(space, LOCAL | PRIVATE | REGION)
    }

    pub fn is_constant(space: u32) -> bool {
        matches!(space, CONSTANT | CONSTANT_32BIT)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Align = Align(0);
    pub const DWORD: Align = Align(2);

    /// The smallest alignment of at least `bytes`.
    pub fn covering(bytes: u64) -> Align {
        Align::from_log2(bytes.checked_next_power_of_two().map_or(u32::MAX, u64::trailing_zeros))
    }

    pub fn from_log2(log2: u32) -> Align {
        Align(log2.min(32) as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn log2(self) -> u32 {
        self.0.into()
    }

    /// The alignment of an address that lies `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        self.min(Align::from_log2(offset.trailing_zeros()))
    }

    /// Saturates.
    pub fn round_up(self, size: u64) -> u64 {
        size.checked_next_multiple_of(self.bytes()).unwrap_or(u64::MAX)
    }
}

keywords! {
    Ordering {
        NotAtomic = "notatomic",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}

keywords! {
    /// Narrowest first. The `one-as` forms set [`AccessFlags::ONE_ADDRESS_SPACE`].
    Scope {
        SingleThread = "singlethread",
        Wavefront = "wavefront",
        Workgroup = "workgroup",
        Cluster = "cluster",
        Agent = "agent",
        System = "",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        (RmwOp::FAdd..=RmwOp::FMinimum).contains(&self)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u16 {
        const VOLATILE = 1 << 0;
        const NONTEMPORAL = 1 << 1;
        /// `!invariant.load`: the memory never changes.
        const INVARIANT = 1 << 2;
        /// `!amdgpu.noclobber`: nothing earlier in the kernel can have written the memory.
        const NOCLOBBER = 1 << 3;
        const NO_FINE_GRAINED_MEMORY = 1 << 4;
        const NO_REMOTE_MEMORY = 1 << 5;
        const IGNORE_DENORMAL_MODE = 1 << 6;
        /// `!noalias.addrspace` rules out private memory.
        const NOT_PRIVATE = 1 << 7;
        /// The scope ends in `one-as`.
        const ONE_ADDRESS_SPACE = 1 << 8;
        /// `!mmra` names LDS. A fence with neither this flag nor the next orders all address spaces.
        const SYNC_LOCAL = 1 << 9;
        /// `!mmra` names global memory.
        const SYNC_GLOBAL = 1 << 10;
        /// A `cmpxchg` that may fail spuriously.
        const WEAK = 1 << 11;
        /// `!amdgpu.last.use`.
        const LAST_USE = 1 << 12;
        /// `!amdgpu.uniform`: the front end promises that all lanes use one address.
        const UNIFORM = 1 << 13;
    }
}

impl AccessFlags {
    /// The flags that an attachment sets by being there.
    pub(crate) const ATTACHMENTS: [(&str, AccessFlags); 9] = [
        ("nontemporal", AccessFlags::NONTEMPORAL),
        ("invariant.load", AccessFlags::INVARIANT),
        ("amdgpu.noclobber", AccessFlags::NOCLOBBER),
        ("amdgpu.no.fine.grained.memory", AccessFlags::NO_FINE_GRAINED_MEMORY),
        ("amdgpu.no.remote.memory", AccessFlags::NO_REMOTE_MEMORY),
        ("amdgpu.ignore.denormal.mode", AccessFlags::IGNORE_DENORMAL_MODE),
        ("atomic.ignore.denormal.mode", AccessFlags::IGNORE_DENORMAL_MODE),
        ("amdgpu.last.use", AccessFlags::LAST_USE),
        ("amdgpu.uniform", AccessFlags::UNIFORM),
    ];

    pub(crate) fn from_attachment(name: &str) -> AccessFlags {
        AccessFlags::ATTACHMENTS
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(AccessFlags::empty(), |&(_, flag)| flag)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub ordering: Ordering,
    pub scope: Scope,
    pub flags: AccessFlags,
}

impl Access {
    pub fn plain(align: Align) -> Access {
        Access { align, ordering: Ordering::NotAtomic, scope: Scope::System, flags: AccessFlags::empty() }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    pub fn is_volatile(self) -> bool {
        self.flags.contains(AccessFlags::VOLATILE)
    }

    /// Neither volatile nor atomic, so it may be moved, merged or removed.
    pub fn is_simple(self) -> bool {
        !self.is_atomic() && !self.is_volatile()
    }

    /// The same kind of access, `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: self.align.at_offset(offset), ..self }
    }
}
