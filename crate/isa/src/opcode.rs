//! Opcodes and what the table says about them.

use crate::table::{self, Variant};
use crate::{Features, Modifiers, Target};

/// An operation, with the same meaning on every generation. The constants are in [`crate::op`].
///
/// It is named by its gfx10 mnemonic, or if gfx10 lacks it, by its first one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub(crate) u16);

/// A family of instructions with one layout of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    /// `Vop1`, `Vop2` and `Vopc` have a 32-bit form on some generation: ask [`Op::has_e32`].
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    /// Packed arithmetic, mixed precision, dot products and matrices.
    Vop3p,
    /// Interpolation from LDS, before gfx11.
    Vintrp,
    /// Interpolation from VGPRs, from gfx11 on.
    Vinterp,
    /// Parameter and direct loads from LDS, from gfx11 on.
    Ldsdir,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Mimg,
    /// Copies of whole tiles between memory and LDS, described by SGPRs alone.
    Tensor,
    Exp,
}

impl Format {
    pub fn is_salu(self) -> bool {
        matches!(self, Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp)
    }

    pub fn is_valu(self) -> bool {
        use Format::*;
        matches!(self, Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vintrp | Vinterp)
    }

    /// Flat, global or scratch.
    pub(crate) fn is_flat_family(self) -> bool {
        matches!(self, Format::Flat | Format::Global | Format::Scratch)
    }

    /// The flat family, buffers and images.
    pub fn is_vmem(self) -> bool {
        self.is_flat_family() || matches!(self, Format::Mubuf | Format::Mtbuf | Format::Mimg)
    }
}

/// How an operand's bits are read, which decides its inline constants and literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I16,
    F16,
    Bf16,
    /// Any 32-bit integer, or registers of untyped data.
    B32,
    F32,
    /// A literal is zero-extended.
    B64,
    /// A literal is sign-extended.
    I64,
    /// A literal is the high dword.
    F64,
    PackedI16,
    PackedF16,
    PackedBf16,
    /// Two dwords; a constant is 32 bits wide.
    PackedF32,
    /// One bit for each lane.
    LaneMask,
    /// An immediate in the instruction word.
    Imm16,
    /// A branch target.
    Label,
}

impl Type {
    /// How many bits of a constant matter.
    pub fn bits(self, target: &Target) -> u32 {
        match self {
            Type::I16 | Type::F16 | Type::Bf16 | Type::Imm16 | Type::Label => 16,
            Type::B64 | Type::I64 | Type::F64 => 64,
            Type::LaneMask => target.wave_size.into(),
            _ => 32,
        }
    }

    pub fn is_float(self) -> bool {
        use Type::*;
        matches!(self, F16 | Bf16 | F32 | F64 | PackedF16 | PackedBf16 | PackedF32)
    }
}

bitflags::bitflags! {
    /// What an operand may be in the widest form of its instruction.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Accepts: u8 {
        const VGPR = 1 << 0;
        const SGPR = 1 << 1;
        /// Where the processor has them; outside MFMA and `v_accvgpr_*`, only in a unified file.
        const AGPR = 1 << 2;
        /// An inline constant.
        const INLINE = 1 << 3;
        /// Any constant or symbol, where the form has room for one.
        const LITERAL = 1 << 4;
        const OFF = 1 << 5;
        /// Takes `neg` and `abs`; if packed, `neg` and `neg_hi`.
        const NEG_ABS = 1 << 6;
        /// Half a VGPR on processors with true16, picked by `op_sel`.
        const HALF = 1 << 7;
    }
}

/// The field of the encoding that holds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The result of an ALU instruction, load or atomic.
    Dst,
    /// A second result: a carry or flag.
    CarryOut,
    Src0,
    Src1,
    Src2,
    Src3,
    Src4,
    /// A constant that is always a literal, as in `v_fmaak_f32`.
    Literal,
    /// The 16-bit immediate of SOPK and SOPP.
    Imm,
    /// A VGPR address.
    Address,
    Data,
    Data1,
    /// An SGPR address, or a buffer or image descriptor.
    Base,
    /// An SGPR offset.
    Offset,
    Sampler,
    /// A VGPR that holds where in LDS an asynchronous copy writes or reads.
    LdsAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandInfo {
    pub role: Role,
    pub ty: Type,
    /// The usual width in registers, or 0 where there is none. [`crate::operand_dwords`] has the last word.
    pub dwords: u8,
    pub accepts: Accepts,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u32 {
        /// The first two sources can be swapped. See also [`Op::reversed`].
        const COMMUTES = 1 << 0;
        /// Runs on the transcendental unit.
        const TRANS = 1 << 1;
        /// Reads its first destination, or may leave part of it as it was.
        const READS_DST = 1 << 2;
        const READS_SCC = 1 << 3;
        const WRITES_SCC = 1 << 4;
        /// Reads vcc without naming it.
        const READS_VCC = 1 << 5;
        /// Always reads m0. DS also does with `gds` or `Features::DS_NEEDS_M0`, and loads do with `lds`.
        const READS_M0 = 1 << 6;
        const WRITES_M0 = 1 << 7;
        /// A scalar instruction that reads exec without naming it. Vector instructions all do.
        const READS_EXEC = 1 << 8;
        /// Writes exec without naming it.
        const WRITES_EXEC = 1 << 9;
        const LOAD = 1 << 10;
        const STORE = 1 << 11;
        /// Reads, changes and writes memory; has neither `LOAD` nor `STORE`.
        const ATOMIC = 1 << 12;
        /// MFMA or SMFMAC.
        const MFMA = 1 << 13;
        /// WMMA or SWMMAC.
        const WMMA = 1 << 14;
        const DOT = 1 << 15;
        /// Has a label.
        const BRANCH = 1 << 16;
        /// Takes `clamp`; on integers, only with `Features::INT_CLAMP`.
        const CLAMP = 1 << 17;
        const OMOD = 1 << 18;
        /// `v_fma_mix` or `v_mad_mix`.
        const MIX = 1 << 19;
        /// An image instruction that takes a sampler.
        const SAMPLER = 1 << 20;
        /// Returns four components whatever `dmask` is.
        const GATHER = 1 << 21;
        const BVH = 1 << 22;
        /// A DS instruction with two offsets.
        const TWO_OFFSETS = 1 << 23;
        /// A DS instruction that always has `gds`.
        const GDS_ONLY = 1 << 24;
        /// A buffer access with 16-bit components, which `Features::UNPACKED_D16` widens.
        const D16_FORMAT = 1 << 25;
        /// Counts on `asynccnt`.
        const ASYNC = 1 << 26;
    }
}

impl Op {
    pub const COUNT: usize = table::OPS.len();

    pub fn all() -> impl Iterator<Item = Op> {
        (0..Op::COUNT as u16).map(Op)
    }

    /// A dense index below [`Op::COUNT`].
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Looks up a canonical name.
    pub fn by_name(name: &str) -> Option<Op> {
        table::spelt_by_bisection(name).find(|op| op.name() == name)
    }

    /// The opcode that has this mnemonic on the target, or else one there that other processors spell so.
    pub fn by_mnemonic(mnemonic: &str, target: &Target) -> Option<Op> {
        let present = table::spelt(mnemonic).filter(|op| op.exists(target));
        present.min_by_key(|op| op.mnemonic(target) != mnemonic)
    }

    /// The canonical name.
    pub fn name(self) -> &'static str {
        table::name(self.row().name)
    }

    /// The name on this target, without `_e32` or `_e64`.
    pub fn mnemonic(self, target: &Target) -> &'static str {
        table::name(self.variant(target).map_or(self.row().name, |variant| variant.name))
    }

    pub fn exists(self, target: &Target) -> bool {
        table::has(self, target.processor.instruction_set) && !target.withholds(self)
    }

    pub fn format(self) -> Format {
        self.row().format
    }

    pub fn traits(self) -> Traits {
        self.row().traits
    }

    /// Whether it has any of these traits.
    pub fn is(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    /// Destinations, then sources. An image instruction repeats the last, its address, for NSA.
    #[inline(always)]
    pub fn operands(self) -> &'static [OperandInfo] {
        table::operands(self.row().signature)
    }

    #[inline(always)]
    pub fn destination_count(self) -> usize {
        self.row().destination_count.into()
    }

    pub fn sources(self) -> &'static [OperandInfo] {
        &self.operands()[self.destination_count()..]
    }

    /// The opcode that gives the same result with the first two sources swapped: itself if it commutes.
    /// The target may lack it.
    pub fn reversed(self) -> Option<Op> {
        if self.is(Traits::COMMUTES) { Some(self) } else { table::reversed(self) }
    }

    pub fn has_e32(self, target: &Target) -> bool {
        self.has_form(table::Forms::E32, target)
    }

    pub(crate) fn has_e64(self, target: &Target) -> bool {
        self.has_form(table::Forms::E64, target)
    }

    pub fn has_sdwa(self, target: &Target) -> bool {
        target.has(Features::SDWA) && self.has_form(table::Forms::SDWA, target)
    }

    /// Whether its 32-bit form takes DPP.
    pub fn has_dpp(self, target: &Target) -> bool {
        target.has(Features::DPP) && self.has_form(table::Forms::DPP, target)
    }

    pub(crate) fn has_e64_dpp(self, target: &Target) -> bool {
        target.has(Features::DPP) && self.has_form(table::Forms::E64_DPP, target)
    }

    /// Whether its 64-bit form takes `op_sel`.
    pub fn has_op_sel(self, target: &Target) -> bool {
        let has_halves = || self.operands().iter().any(|info| info.accepts.contains(Accepts::HALF));
        self.has_form(table::Forms::OP_SEL, target)
            || target.has(Features::HALF_REGISTER_SYNTAX) && self.has_e64(target) && has_halves()
    }

    /// The modifiers of an instruction that is written with none.
    pub fn default_modifiers(self) -> Modifiers {
        let packed = self.format() == Format::Vop3p && !self.is(Traits::MIX | Traits::MFMA | Traits::WMMA);
        let packed = packed && !self.name().starts_with("v_accvgpr") && !self.loads_scales();
        Modifiers {
            op_sel_hi: if packed { (1 << self.sources().len()) - 1 } else { 0 },
            gds: self.is(Traits::GDS_ONLY),
            lds: self == crate::op::BUFFER_STORE_LDS_DWORD,
            ..Modifiers::default()
        }
    }

    /// Whether it only hands scales to the WMMA that follows.
    pub(crate) fn loads_scales(self) -> bool {
        matches!(self, crate::op::V_WMMA_LD_SCALE_PAIRED_B32 | crate::op::V_WMMA_LD_SCALE16_PAIRED_B64)
    }

    /// Whether a 64-bit source can be any constant: in the SALU, or in [`crate::Form::E32`].
    pub fn takes_64_bit_literal(self, target: &Target) -> bool {
        target.has(Features::LITERAL_64) && (self.format().is_salu() || self.has_e32(target))
    }

    fn has_form(self, form: table::Forms, target: &Target) -> bool {
        self.variant(target).is_some_and(|variant| variant.forms.contains(form)) && !target.withholds(self)
    }

    fn row(self) -> &'static table::Row {
        &table::OPS[self.index()]
    }

    pub(crate) fn variant(self, target: &Target) -> Option<&'static Variant> {
        table::variant(self, target.processor.instruction_set)
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
