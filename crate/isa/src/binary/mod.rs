//! Instructions to bytes and back. Both ways go through [`fields::Fields`], and [`layout`] says where each field lies.

mod decode;
mod encode;
pub(crate) mod fields;
mod layout;
mod register;

pub use decode::decode;
pub use encode::{Encoded, Fixup, encode, fill_unused_sources, size};

use crate::table::Variant;
use crate::{Features, Form, Format, Generation, Op, Role, Target, Traits};
use fields::Field;

/// A layout of bits. Each of the first group has opcode numbers of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// An MFMA or WMMA behind a prefix that holds its scales.
    Vop3px,
    Vopd,
    Vopd3,
    Vintrp,
    Vinterp,
    Ldsdir,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Mimg,
    Vsample,
    Tensor,
    Exp,

    // Other uses of the bits of VOP3 and VOP3P.
    Vop3Carry,
    Vop3Interp,
    Vop3Bitop,
    Vop3ByteSource,
    Vop3ByteResult,
    Vop3ScaleSel,
    Vop3Swap,
    Mix,
    Mfma,
    Swmmac,
    /// The WMMAs of gfx1250: dense or sparse, with formats, and with formats and scales.
    WmmaReuse,
    WmmaFormats,
    WmmaScales,
}

/// The encoding and opcode number of one form.
fn locate(variant: &Variant, form: Form, target: &Target) -> (Encoding, u32) {
    let gcn3 = matches!(target.generation(), Generation::Gfx8 | Generation::Gfx9);
    let promoted = match variant.encoding {
        _ if !matches!(form, Form::Plain | Form::E64Dpp | Form::E64Dpp8) => None,
        Encoding::Vopc => Some(0),
        Encoding::Vop2 => Some(0x100),
        Encoding::Vop1 => Some(if gcn3 { 0x140 } else { 0x180 }),
        Encoding::Vintrp => Some(if gcn3 { 0x270 } else { 0x200 }),
        _ => None,
    };
    let opcode = u32::from(variant.opcode);
    promoted.map_or((variant.encoding, opcode), |base| (Encoding::Vop3, base + opcode))
}

/// The layout that this opcode uses, where several share its encoding.
fn refine(encoding: Encoding, op: Op, target: &Target) -> Encoding {
    use crate::op::*;
    let gfx12 = target.generation() == Generation::Gfx12;
    match (encoding, op) {
        (Encoding::Vop3, V_BITOP3_B16 | V_BITOP3_B32) => Encoding::Vop3Bitop,
        (Encoding::Vop3, V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_F16_FP8 | V_CVT_F16_BF8) if gfx12 => {
            Encoding::Vop3ByteSource
        }
        (Encoding::Vop3, V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 | V_CVT_SR_FP8_F16 | V_CVT_SR_BF8_F16) if gfx12 => {
            Encoding::Vop3ByteResult
        }
        (Encoding::Vop3, _) if (V_CVT_SCALE_PK16_BF16_BF6..=V_CVT_SCALE_PK8_F32_FP8).contains(&op) => {
            Encoding::Vop3ScaleSel
        }
        (Encoding::Vop3, V_PERMLANE16_SWAP_B32 | V_PERMLANE32_SWAP_B32) => Encoding::Vop3Swap,
        (Encoding::Vop3, _) if reads_attribute(op) => Encoding::Vop3Interp,
        (Encoding::Vop3, _) if op.operands().get(1).is_some_and(|info| info.role == Role::CarryOut) => {
            Encoding::Vop3Carry
        }
        (Encoding::Vop3p, _) if op.is(Traits::MIX) => Encoding::Mix,
        (Encoding::Vop3p, _) if op.is(Traits::MFMA) => Encoding::Mfma,
        (Encoding::Vop3p, V_WMMA_F32_16X16X128_F8F6F4) => Encoding::WmmaFormats,
        (Encoding::Vop3p, V_WMMA_F32_32X16X128_F4) => encoding,
        (Encoding::Vop3p, _) if op.loads_scales() => Encoding::WmmaScales,
        (Encoding::Vop3p, _) if op.is(Traits::WMMA) && target.has(Features::GFX1250_INSTS) => Encoding::WmmaReuse,
        (Encoding::Vop3p, _) if op.traits().contains(Traits::WMMA | Traits::READS_DST) => Encoding::Swmmac,
        _ => encoding,
    }
}

/// Whether it interpolates an attribute that it reads from LDS.
pub(crate) fn reads_attribute(op: Op) -> bool {
    op.format() == Format::Vintrp || op.format() == Format::Vop3 && op.is(Traits::READS_M0)
}

/// The `op_sel_hi` bits of VOP3P that the instruction gives no meaning, which are encoded as ones.
fn unused_op_sel_hi(op: Op, target: &Target) -> u32 {
    match refine(Encoding::Vop3p, op, target) {
        Encoding::WmmaFormats | Encoding::WmmaScales => 0,
        Encoding::WmmaReuse => 3,
        _ if op.has_op_sel(target) && !op.is(Traits::WMMA) => 7 << op.sources().len() & 7,
        _ => 7,
    }
}

/// What the field for B's format holds in a scaled WMMA that has no choice of formats.
fn unused_format(op: Op) -> u32 {
    use crate::op::*;
    7 * u32::from(matches!(op, V_WMMA_SCALE_F32_32X16X128_F4 | V_WMMA_SCALE16_F32_32X16X128_F4))
}

/// The fields of a pair's halves: X's, and Y's.
const PAIRED_FIELDS: [(Field, Field); 6] = {
    use Field::*;
    [(Opcode, OpcodeY), (Dst, DstY), (Src0, Src0Y), (Src1, Src1Y), (Src2, Src2Y), (Neg, NegY)]
};

// Values of the first source that announce a further dword.
const SDWA: u32 = 0xf9;
const DPP: u32 = 0xfa;
const DPP8: u32 = 0xe9;
const DPP8_FETCH_INACTIVE: u32 = 0xea;
/// Added to a VGPR's number where a source may also be scalar.
const VGPR_SOURCE: u32 = 256;
/// Added to a VGPR's number to pick its high half, in 32-bit encodings.
const HIGH_HALF: u32 = 128;
/// The SGPR address that means none, before gfx10 had `null`.
const NO_BASE: u32 = 0x7f;

/// Whether the SDWA form of a VOP1 or VOP2 instruction can write part of its result.
pub(crate) fn has_dst_sel(op: Op) -> bool {
    use crate::op::*;
    !matches!(op, V_NOP | V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8)
}
