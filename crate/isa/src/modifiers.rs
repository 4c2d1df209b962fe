//! Everything in an instruction besides its opcode and operands.

/// The bit of [`Modifiers::op_sel`] that picks the destination's high half.
pub const OP_SEL_DST: u8 = 1 << 3;

/// All modifiers of all formats. The default means "none", and those that a format lacks must stay so.
///
/// Masks have a bit for each *source*, counted from the first operand after the destinations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// `-x`; in packed instructions `neg_lo`.
    pub neg: u8,
    /// `|x|`, in `v_fma_mix` and `v_mad_mix` too.
    pub abs: u8,
    pub neg_hi: u8,
    /// `sext(x)`, in SDWA.
    pub sext: u8,
    /// Takes the high half of a source (in packed instructions, for the low result); and [`OP_SEL_DST`].
    /// In `v_permlane16_b32` and `v_permlanex16_b32`, bit 0 is `fi` and bit 1 is `bound_ctrl`.
    pub op_sel: u8,
    /// As in the hardware, so a plain packed instruction has a bit set for each source; `Inst::new` sets them.
    /// In `v_fma_mix` and `v_mad_mix`, a set bit makes that source `f16`.
    pub op_sel_hi: u8,
    pub clamp: bool,
    pub omod: Omod,
    /// `lit64(x)`: a mask of sources that take a 64-bit literal, although a shorter encoding would do.
    pub lit64: u8,
    /// A pair is in the 96-bit encoding. Its `neg` counts X's sources and then Y's, and its `bitop3` is Y's.
    pub vopd3: bool,

    /// In bytes, on every generation. In `ds_read2` and `ds_write2` it is `offset0`, in elements.
    pub offset: i32,
    pub offset1: u8,
    /// A gfx9 scalar load encodes its constant offset beside its SGPR offset, although the constant is zero.
    pub zero_offset: bool,
    /// The offset register (a VGPR, or a scalar load's SGPR) counts in units of the access's size.
    pub scale_offset: bool,
    pub cache: Cache,
    pub offen: bool,
    pub idxen: bool,
    pub addr64: bool,
    /// The load writes LDS, so its destination is `Off`.
    pub lds: bool,
    pub gds: bool,
    pub tfe: bool,
    /// A typed buffer's format: before gfx10 `dfmt | nfmt << 4`, from then on the unified number.
    pub format: u8,

    pub dmask: u8,
    pub dim: Dim,
    pub a16: bool,
    pub d16: bool,
    pub unorm: bool,
    pub da: bool,
    pub r128: bool,
    pub lwe: bool,

    /// The hardware's `dpp_ctrl` (see [`crate::dpp`]), or for DPP8 eight lane numbers of three bits.
    pub dpp_ctrl: u32,
    /// Usually 0xf in DPP.
    pub row_mask: u8,
    /// Usually 0xf in DPP.
    pub bank_mask: u8,
    pub bound_ctrl: bool,
    /// Fetch from inactive lanes.
    pub fi: bool,

    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],

    pub cbsz: u8,
    pub abid: u8,
    /// In the `f64` MFMAs of gfx942 and gfx950 it is a mask of sources to negate.
    pub blgp: u8,
    /// Which part of the index register a sparse WMMA reads.
    pub index_key: u8,
    /// Which byte an 8-bit float conversion reads or writes, on gfx12.
    pub byte_sel: u8,
    /// The truth table of `v_bitop3`.
    pub bitop3: u8,
    /// Which of the scales in its second source `v_cvt_scale_pk*` uses.
    pub scale_sel: u8,
    /// The elements of A and of B in an `f8f6f4` WMMA. From 0 on: fp8, bf8, fp6, bf6, fp4.
    pub matrix_fmt: [u8; 2],
    /// For A and B: 1 takes the scales from lanes 16 to 31.
    pub matrix_scale: [u8; 2],
    /// For A and B, the type of the scales. From 0 on: E8, E5M3, E4M3.
    pub matrix_scale_fmt: [u8; 2],
    /// For A and B: a hint that the next WMMA reads the same matrix.
    pub matrix_reuse: [bool; 2],

    /// An export's target (see [`crate::export`]).
    pub export_target: u8,
    pub done: bool,
    /// The four sources are spelt `a, a, b, b`, and each holds two 16-bit values.
    pub compr: bool,
    pub vm: bool,
    pub row_en: bool,

    /// The attribute and channel of an interpolation or parameter load.
    pub attr: u8,
    pub attr_chan: u8,
    pub high: bool,
    pub wait_exp: u8,
    pub wait_va_vdst: u8,
    pub wait_vm_vsrc: u8,
}

/// The output multiplier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

/// The part of a register that an SDWA instruction reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

/// What SDWA does with the rest of its destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    Sext,
    Preserve,
}

/// An image's shape, from gfx10 on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Omod {
    /// In the hardware's order.
    pub const ALL: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];
}

impl Select {
    /// In the hardware's order.
    pub const ALL: [Select; 7] =
        [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3, Select::Word0, Select::Word1, Select::Dword];
}

impl Unused {
    /// In the hardware's order.
    pub const ALL: [Unused; 3] = [Unused::Pad, Unused::Sext, Unused::Preserve];
}

impl Dim {
    /// In the hardware's order.
    pub const ALL: [Dim; 8] =
        [Dim::D1, Dim::D2, Dim::D3, Dim::Cube, Dim::D1Array, Dim::D2Array, Dim::D2Msaa, Dim::D2MsaaArray];

    /// Address components, with the slice, face or sample.
    pub fn coordinates(self) -> u8 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// Components of the derivative in one screen direction.
    pub fn gradients(self) -> u8 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }
}

/// Cache policy, laid out as the `aux` argument of LLVM's buffer and image intrinsics.
///
/// An atomic returns a value exactly when it has a destination. The bit that asks for that
/// (`GLC`, `SC0`, or bit 0 of `th`) is then implied, and is not held here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cache(pub u8);

impl Cache {
    pub const NONE: Cache = Cache(0);
    pub const GLC: Cache = Cache(1);
    pub const SLC: Cache = Cache(2);
    /// gfx10 and gfx11.
    pub const DLC: Cache = Cache(4);
    /// gfx90a.
    pub const SCC: Cache = Cache(16);

    // gfx942 and gfx950.
    pub const SC0: Cache = Cache::GLC;
    pub const NT: Cache = Cache::SLC;
    pub const SC1: Cache = Cache::SCC;

    // gfx12: a temporal hint in bits 0 to 2 and a scope in bits 3 and 4.
    pub const TH_NT: Cache = Cache(1);
    pub const TH_LU: Cache = Cache(3);
    pub const TH_ATOMIC_NT: Cache = Cache(2);
    pub const SCOPE_SE: Cache = Cache(1 << 3);
    pub const SCOPE_DEV: Cache = Cache(2 << 3);
    pub const SCOPE_SYS: Cache = Cache(3 << 3);
    /// `nv`, on gfx1250: the data is not volatile, so invalidations and write-backs may pass it over.
    pub const NV: Cache = Cache(1 << 5);

    pub fn contains(self, bits: Cache) -> bool {
        self.0 & bits.0 == bits.0
    }

    pub(crate) fn temporal_hint(self) -> u8 {
        self.0 & 7
    }

    pub fn scope(self) -> u8 {
        self.0 >> 3 & 3
    }
}

impl std::ops::BitOr for Cache {
    type Output = Cache;

    fn bitor(self, other: Cache) -> Cache {
        Cache(self.0 | other.0)
    }
}

impl std::ops::BitOrAssign for Cache {
    fn bitor_assign(&mut self, other: Cache) {
        self.0 |= other.0;
    }
}
