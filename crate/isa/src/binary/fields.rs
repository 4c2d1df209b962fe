//! An instruction taken apart into numbers, whatever their places in an encoding.

use crate::{Cache, Dim, Modifiers, Omod, Role, Select, Unused};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Opcode,

    // Operands.
    Dst,
    CarryOut,
    Src0,
    Src1,
    Src2,
    Src3,
    Src4,
    Imm,
    Address,
    Data,
    Data1,
    Base,
    ScalarOffset,
    Sampler,
    LdsAddress,
    /// Further image addresses, a byte each.
    MoreAddresses,
    /// The opcode and operands of a pair's second half.
    OpcodeY,
    DstY,
    Src0Y,
    Src1Y,
    Src2Y,
    NegY,
    /// The VGPR that SDWA or DPP reads in place of the first source.
    MovedSrc0,

    // What the encoder derives from the operands.
    /// The data, or an MFMA's result, is in AGPRs.
    Acc,
    /// A mask of an MFMA's sources that are AGPRs.
    AccSources,
    /// A mask of SDWA sources that are scalar.
    ScalarSources,
    /// An SDWA comparison writes `Dst` rather than vcc.
    HasScalarDst,
    HasConstantOffset,
    HasScalarOffset,
    HasAddress,
    /// How many dwords of further image addresses follow.
    NsaDwords,
    ExportMask,

    // Modifiers.
    Neg,
    Abs,
    NegHi,
    Sext,
    OpSel,
    OpSelHi,
    Clamp,
    Multiplier,
    Offset,
    Offset1,
    ZeroOffset,
    ScaleOffset,
    CacheBits,
    Offen,
    Idxen,
    Addr64,
    Lds,
    Gds,
    Tfe,
    BufferFormat,
    Dmask,
    Dimension,
    A16,
    D16,
    Unorm,
    Da,
    R128,
    Lwe,
    DppCtrl,
    RowMask,
    BankMask,
    BoundCtrl,
    Fi,
    DstSel,
    DstUnused,
    Src0Sel,
    Src1Sel,
    Cbsz,
    Abid,
    Blgp,
    IndexKey,
    ByteSel,
    Bitop3,
    ScaleSel,
    FormatA,
    FormatB,
    ScaleRowA,
    ScaleRowB,
    ScaleFormatA,
    ScaleFormatB,
    ReuseA,
    ReuseB,
    ExportTarget,
    Done,
    Compr,
    Vm,
    RowEn,
    Attr,
    AttrChan,
    High,
    WaitExp,
    WaitVaVdst,
    WaitVmVsrc,
}

impl Field {
    /// Where an operand goes. A constant that is always a literal has no field.
    pub fn of(role: Role) -> Option<Field> {
        Some(match role {
            Role::Dst => Field::Dst,
            Role::CarryOut => Field::CarryOut,
            Role::Src0 => Field::Src0,
            Role::Src1 => Field::Src1,
            Role::Src2 => Field::Src2,
            Role::Src3 => Field::Src3,
            Role::Src4 => Field::Src4,
            Role::Imm => Field::Imm,
            Role::Address => Field::Address,
            Role::Data => Field::Data,
            Role::Data1 => Field::Data1,
            Role::Base => Field::Base,
            Role::Offset => Field::ScalarOffset,
            Role::Sampler => Field::Sampler,
            Role::LdsAddress => Field::LdsAddress,
            Role::Literal => return None,
        })
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Fields([u32; Field::WaitVmVsrc as usize + 1]);

impl Index<Field> for Fields {
    type Output = u32;

    fn index(&self, field: Field) -> &u32 {
        &self.0[field as usize]
    }
}

impl IndexMut<Field> for Fields {
    fn index_mut(&mut self, field: Field) -> &mut u32 {
        &mut self.0[field as usize]
    }
}

/// Ties each plain number and flag of [`Modifiers`] to its field, for both directions.
macro_rules! plain_modifiers {
    (
        numbers: $($number:ident $([$number_at:literal])? = $number_field:ident),*;
        flags: $($flag:ident $([$flag_at:literal])? = $flag_field:ident),*;
    ) => {
        fn copy_from(fields: &mut Fields, mods: &Modifiers) {
            $(fields[Field::$number_field] = mods.$number$([$number_at])? as _;)*
            $(fields[Field::$flag_field] = mods.$flag$([$flag_at])?.into();)*
        }

        fn copy_to(fields: &Fields, mods: &mut Modifiers) {
            $(mods.$number$([$number_at])? = fields[Field::$number_field] as _;)*
            $(mods.$flag$([$flag_at])? = fields[Field::$flag_field] != 0;)*
        }
    };
}

plain_modifiers! {
    numbers:
        neg = Neg, abs = Abs, neg_hi = NegHi, sext = Sext, op_sel = OpSel, op_sel_hi = OpSelHi,
        offset = Offset, offset1 = Offset1, format = BufferFormat, dmask = Dmask,
        dpp_ctrl = DppCtrl, row_mask = RowMask, bank_mask = BankMask,
        cbsz = Cbsz, abid = Abid, blgp = Blgp, index_key = IndexKey, byte_sel = ByteSel, bitop3 = Bitop3,
        scale_sel = ScaleSel, matrix_fmt[0] = FormatA, matrix_fmt[1] = FormatB,
        matrix_scale[0] = ScaleRowA, matrix_scale[1] = ScaleRowB,
        matrix_scale_fmt[0] = ScaleFormatA, matrix_scale_fmt[1] = ScaleFormatB,
        export_target = ExportTarget, attr = Attr, attr_chan = AttrChan,
        wait_exp = WaitExp, wait_va_vdst = WaitVaVdst, wait_vm_vsrc = WaitVmVsrc;
    flags:
        zero_offset = ZeroOffset, clamp = Clamp, offen = Offen, idxen = Idxen, addr64 = Addr64, lds = Lds, gds = Gds, tfe = Tfe,
        a16 = A16, d16 = D16, unorm = Unorm, da = Da, r128 = R128, lwe = Lwe, bound_ctrl = BoundCtrl, fi = Fi,
        done = Done, compr = Compr, vm = Vm, row_en = RowEn, high = High,
        scale_offset = ScaleOffset, matrix_reuse[0] = ReuseA, matrix_reuse[1] = ReuseB;
}

/// Selects are held XORed with this, so that zero means the default, as in every other field.
pub(crate) const WHOLE: u32 = Select::Dword as u32;

impl Fields {
    pub const EMPTY: Fields = Fields([0; Field::WaitVmVsrc as usize + 1]);

    pub fn from_modifiers(mods: &Modifiers) -> Fields {
        let mut fields = Fields::EMPTY;
        copy_from(&mut fields, mods);
        fields[Field::Multiplier] = mods.omod as u32;
        fields[Field::CacheBits] = mods.cache.0.into();
        fields[Field::Dimension] = mods.dim as u32;
        fields[Field::DstUnused] = mods.dst_unused as u32;
        fields[Field::DstSel] = mods.dst_sel as u32 ^ WHOLE;
        fields[Field::Src0Sel] = mods.src_sel[0] as u32 ^ WHOLE;
        fields[Field::Src1Sel] = mods.src_sel[1] as u32 ^ WHOLE;
        fields
    }

    /// `None` if a field holds a reserved value.
    pub fn to_modifiers(&self) -> Option<Modifiers> {
        let select = |field| Select::ALL.get((self[field] ^ WHOLE) as usize).copied();
        let mut mods = Modifiers {
            omod: *Omod::ALL.get(self[Field::Multiplier] as usize)?,
            cache: Cache(self[Field::CacheBits] as u8),
            dim: *Dim::ALL.get(self[Field::Dimension] as usize)?,
            dst_unused: *Unused::ALL.get(self[Field::DstUnused] as usize)?,
            dst_sel: select(Field::DstSel)?,
            src_sel: [select(Field::Src0Sel)?, select(Field::Src1Sel)?],
            ..Modifiers::default()
        };
        copy_to(self, &mut mods);
        Some(mods)
    }
}
