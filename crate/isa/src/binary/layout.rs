//! Where each encoding keeps each field, on each generation.

use super::Encoding;
use super::fields::Field::{self, *};
use super::fields::Fields;
use crate::InstructionSet::{self, *};
use crate::target::LATEST;

/// `width` bits of a field, from its bit `from` on, at bit `at` of the instruction.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    field: Field,
    at: u8,
    width: u8,
    from: u8,
    first: InstructionSet,
    last: InstructionSet,
}

const fn bits(field: Field, at: u8, width: u8) -> Slot {
    Slot { field, at, width, from: 0, first: Gfx6, last: LATEST }
}

const fn bit(field: Field, at: u8) -> Slot {
    bits(field, at, 1)
}

const fn glc(at: u8) -> Slot {
    bit(CacheBits, at)
}

const fn slc(at: u8) -> Slot {
    bit(CacheBits, at).from(1)
}

const fn dlc(at: u8) -> Slot {
    bit(CacheBits, at).from(2)
}

const fn scc(at: u8) -> Slot {
    bit(CacheBits, at).from(4).on(Gfx90a, Gfx950)
}

const fn nv(at: u8) -> Slot {
    bit(CacheBits, at).from(5).since(Gfx1250)
}

const fn acc(at: u8) -> Slot {
    bit(Acc, at).on(Gfx90a, Gfx950)
}

impl Slot {
    const fn from(self, from: u8) -> Slot {
        Slot { from, ..self }
    }

    const fn on(self, first: InstructionSet, last: InstructionSet) -> Slot {
        Slot { first, last, ..self }
    }

    const fn since(self, first: InstructionSet) -> Slot {
        Slot { first, ..self }
    }

    const fn until(self, last: InstructionSet) -> Slot {
        Slot { last, ..self }
    }
}

/// Groups of slots, so that layouts can share them.
pub(super) type Slots = &'static [&'static [Slot]];

pub(super) struct Layout {
    pub encoding: Encoding,
    first: InstructionSet,
    last: InstructionSet,
    /// The bits of the first dword that tell the encoding, and their value.
    mask: u32,
    pub prefix: u32,
    /// Other bits that are always set.
    pub ones: u128,
    pub dwords: u8,
    pub slots: Slots,
}

const fn layout(
    encoding: Encoding,
    sets: (InstructionSet, InstructionSet),
    prefix: (u32, u32),
    dwords: u8,
    slots: Slots,
) -> Layout {
    Layout { encoding, first: sets.0, last: sets.1, prefix: prefix.0, mask: prefix.1, ones: 0, dwords, slots }
}

/// A prefix in the `count` highest bits.
const fn top(count: u32, value: u32) -> (u32, u32) {
    (value, !0 << (32 - count))
}

/// The flat family's prefix, with its segment.
const fn segment(number: u32, at: u32) -> (u32, u32) {
    (0xdc00_0000 | number << at, 0xfc00_0000 | 3 << at)
}

const ALL: (InstructionSet, InstructionSet) = (Gfx6, LATEST);
const GCN1: (InstructionSet, InstructionSet) = (Gfx6, Gfx7);
const GCN3: (InstructionSet, InstructionSet) = (Gfx8, Gfx950);
const GCN: (InstructionSet, InstructionSet) = (Gfx6, Gfx950);
const RDNA: (InstructionSet, InstructionSet) = (Gfx1010, LATEST);
const TO_GFX10: (InstructionSet, InstructionSet) = (Gfx6, Gfx1030);
const GFX11: (InstructionSet, InstructionSet) = (Gfx11, Gfx1150);
const GFX12: (InstructionSet, InstructionSet) = (Gfx12, LATEST);
const RDNA4: (InstructionSet, InstructionSet) = (Gfx12, Gfx12);
const GFX1250: (InstructionSet, InstructionSet) = (Gfx1250, LATEST);

/// Longer prefixes come before the shorter ones that they start with.
static LAYOUTS: &[Layout] = &[
    layout(Encoding::Sop1, ALL, top(9, 0xbe80_0000), 1, &[&[bits(Src0, 0, 8), bits(Opcode, 8, 8), bits(Dst, 16, 7)]]),
    layout(Encoding::Sopc, ALL, top(9, 0xbf00_0000), 1, &[SCALAR_SOURCES, &[bits(Opcode, 16, 7)]]),
    layout(Encoding::Sopp, ALL, top(9, 0xbf80_0000), 1, &[&[bits(Imm, 0, 16), bits(Opcode, 16, 7)]]),
    layout(Encoding::Sopk, ALL, top(4, 0xb000_0000), 1, &[&[bits(Imm, 0, 16), bits(Dst, 16, 7), bits(Opcode, 23, 5)]]),
    layout(Encoding::Sop2, ALL, top(2, 0x8000_0000), 1, &[SCALAR_SOURCES, &[bits(Dst, 16, 7), bits(Opcode, 23, 7)]]),
    layout(Encoding::Vop1, ALL, top(7, 0x7e00_0000), 1, &[&[bits(Src0, 0, 9), bits(Opcode, 9, 8), bits(Dst, 17, 8)]]),
    layout(Encoding::Vopc, ALL, top(7, 0x7c00_0000), 1, &[E32_SOURCES, &[bits(Opcode, 17, 8)]]),
    layout(Encoding::Vop2, ALL, top(1, 0), 1, &[E32_SOURCES, &[bits(Dst, 17, 8), bits(Opcode, 25, 6)]]),
    layout(Encoding::Vop3p, GCN3, top(9, 0xd380_0000), 2, &[E64_OPERANDS, VOP3P, PACKED]),
    layout(Encoding::Vop3p, RDNA, top(8, 0xcc00_0000), 2, &[E64_OPERANDS, VOP3P, PACKED]),
    layout(Encoding::Vop3, GCN, top(6, 0xd000_0000), 2, &[VOP3, E64_OPERANDS, NEG_OMOD, ABS_OP_SEL]),
    layout(Encoding::Vop3, RDNA, top(6, 0xd400_0000), 2, &[VOP3, E64_OPERANDS, NEG_OMOD, ABS_OP_SEL]),
    layout(Encoding::Vopd, (Gfx11, LATEST), top(6, 0xc800_0000), 2, &[E32_SOURCES, VOPD]),
    layout(Encoding::Vopd3, GFX1250, top(8, 0xcf00_0000), 3, &[VOPD3]),
    layout(Encoding::Vintrp, GCN3, top(6, 0xd400_0000), 1, &[VINTRP]),
    layout(Encoding::Vintrp, TO_GFX10, top(6, 0xc800_0000), 1, &[VINTRP]),
    layout(Encoding::Vinterp, (Gfx11, Gfx12), top(8, 0xcd00_0000), 2, &[E64_OPERANDS, VINTERP]),
    layout(Encoding::Ldsdir, (Gfx11, Gfx12), top(8, 0xce00_0000), 1, &[LDSDIR]),
    layout(Encoding::Smem, GCN1, top(5, 0xc000_0000), 1, &[SMEM_GCN1]),
    layout(Encoding::Smem, GCN3, top(6, 0xc000_0000), 2, &[SMEM]),
    layout(Encoding::Smem, RDNA, top(6, 0xf400_0000), 2, &[SMEM]),
    layout(Encoding::Ds, GCN3, top(6, 0xd800_0000), 2, &[DS, &[bit(Gds, 16), bits(Opcode, 17, 8), acc(25)]]),
    layout(Encoding::Ds, ALL, top(6, 0xd800_0000), 2, &[DS, &[bit(Gds, 17), bits(Opcode, 18, 8)]]),
    layout(Encoding::Flat, TO_GFX10, segment(0, 14), 2, &[FLAT, FLAT_TO_GFX10]),
    layout(Encoding::Scratch, TO_GFX10, segment(1, 14), 2, &[FLAT, FLAT_TO_GFX10]),
    layout(Encoding::Global, TO_GFX10, segment(2, 14), 2, &[FLAT, FLAT_TO_GFX10]),
    layout(Encoding::Flat, GFX11, segment(0, 16), 2, &[FLAT, FLAT_GFX11]),
    layout(Encoding::Scratch, GFX11, segment(1, 16), 2, &[FLAT, FLAT_GFX11]),
    layout(Encoding::Global, GFX11, segment(2, 16), 2, &[FLAT, FLAT_GFX11]),
    layout(Encoding::Flat, GFX12, top(8, 0xec00_0000), 3, &[CACHE_GFX12, FLAT_GFX12]),
    layout(Encoding::Scratch, GFX12, top(8, 0xed00_0000), 3, &[CACHE_GFX12, FLAT_GFX12]),
    layout(Encoding::Global, GFX12, top(8, 0xee00_0000), 3, &[CACHE_GFX12, FLAT_GFX12]),
    layout(Encoding::Mtbuf, RDNA4, (0xc420_0000, 0xfc20_0000), 3, &[CACHE_GFX12, BUFFER_GFX12]),
    layout(Encoding::Mubuf, GFX12, top(6, 0xc400_0000), 3, &[CACHE_GFX12, BUFFER_GFX12]),
    layout(Encoding::Mubuf, (Gfx6, Gfx1150), top(6, 0xe000_0000), 2, &[RESOURCE, BUFFER, MUBUF]),
    layout(Encoding::Mtbuf, (Gfx6, Gfx1150), top(6, 0xe800_0000), 2, &[RESOURCE, BUFFER, MTBUF]),
    layout(Encoding::Mimg, TO_GFX10, top(6, 0xf000_0000), 2, &[RESOURCE, IMAGE_TO_GFX10]),
    layout(Encoding::Mimg, GFX11, top(6, 0xf000_0000), 2, &[RESOURCE, IMAGE_GFX11]),
    layout(Encoding::Mimg, RDNA4, top(6, 0xd000_0000), 3, &[CACHE_GFX12, IMAGE_GFX12, VIMAGE]),
    layout(Encoding::Vsample, RDNA4, top(6, 0xe400_0000), 3, &[CACHE_GFX12, IMAGE_GFX12, VSAMPLE]),
    layout(Encoding::Tensor, GFX1250, top(6, 0xd000_0000), 3, &[CACHE_GFX12, TENSOR]).with(0x7c << 56 | 0x40_0001),
    layout(Encoding::Exp, GCN3, top(6, 0xc400_0000), 2, &[EXP]),
    layout(Encoding::Exp, ALL, top(6, 0xf800_0000), 2, &[EXP]),
    // Their opcodes are in the third dword, so the decoder asks for them by name.
    layout(Encoding::Vop3px, (Gfx950, Gfx950), top(16, 0xd3ac_0000), 4, &[SCALED_MFMA]).with(SCALED_MFMA_BITS),
    layout(Encoding::Vop3px, GFX1250, top(8, 0xcc00_0000), 4, &[WMMA_SCALES, SCALED_WMMA])
        .with(0xcc << 88 | NO_THIRD_SCALE),
];

const SCALAR_SOURCES: &[Slot] = &[bits(Src0, 0, 8), bits(Src1, 8, 8)];
const E32_SOURCES: &[Slot] = &[bits(Src0, 0, 9), bits(Src1, 9, 8)];
const E64_OPERANDS: &[Slot] = &[bits(Dst, 0, 8), bits(Src0, 32, 9), bits(Src1, 41, 9), bits(Src2, 50, 9)];

const VOP3: &[Slot] = &[bits(Opcode, 17, 9).until(Gfx7), bits(Opcode, 16, 10).since(Gfx8), bit(Clamp, 15).since(Gfx8)];
const NEG_OMOD: &[Slot] = &[bits(Multiplier, 59, 2), bits(Neg, 61, 3)];
const ABS_OP_SEL: &[Slot] = &[bits(Abs, 8, 3), bit(Clamp, 11).until(Gfx7), bits(OpSel, 11, 4).since(Gfx9Generic)];
const VOP3_INTERP: &[Slot] = &[
    bits(Dst, 0, 8),
    bits(Abs, 9, 2),
    bits(OpSel, 11, 4),
    bits(Attr, 32, 6),
    bits(AttrChan, 38, 2),
    bit(High, 40),
    bits(Src0, 41, 9),
    bits(Src1, 50, 9),
    bits(Multiplier, 59, 2),
    bits(Neg, 62, 2),
];
const VOP3_BITOP: &[Slot] =
    &[bits(Bitop3, 61, 3), bits(Bitop3, 8, 3).from(3), bits(Bitop3, 59, 2).from(6), bits(OpSel, 11, 4)];

const VOP3P: &[Slot] = &[
    bit(OpSelHi, 14).from(2),
    bit(Clamp, 15),
    bits(Opcode, 16, 7),
    bit(Opcode, 23).from(7).since(Gfx1250),
    bits(OpSelHi, 59, 2),
    bits(Neg, 61, 3),
];
const PACKED: &[Slot] = &[bits(NegHi, 8, 3), bits(OpSel, 11, 3)];
const MFMA: &[Slot] =
    &[bits(Cbsz, 8, 3), bits(Abid, 11, 4), acc(15), bits(Opcode, 16, 7), bits(AccSources, 59, 2), bits(Blgp, 61, 3)];
const SCALED_MFMA: &[Slot] = &[
    bits(OpSel, 11, 2),
    bits(Src3, 32, 9),
    bits(Src4, 41, 9),
    bits(OpSelHi, 59, 2),
    bits(Dst, 64, 8),
    bits(Cbsz, 72, 3),
    acc(79),
    bits(Opcode, 80, 7),
    bits(Src0, 96, 9),
    bits(Src1, 105, 9),
    bits(Src2, 114, 9),
    bits(AccSources, 123, 2),
    bits(Blgp, 125, 3),
];
/// The third dword of a scaled MFMA: the VOP3P prefix, and the `abid` bit that turns scaling on.
const SCALED_MFMA_BITS: u128 = 0xd380_0800 << 64;

const WMMA: &[Slot] = &[bits(NegHi, 8, 3), bits(Opcode, 16, 8), bits(Neg, 61, 3)];
const WMMA_REUSE: &[Slot] =
    &[bits(IndexKey, 11, 1), bit(ReuseA, 13), bit(ReuseB, 14), bit(Clamp, 15), bits(OpSelHi, 59, 2)];
const WMMA_FORMATS: &[Slot] = &[bits(FormatA, 11, 3), bit(FormatB, 14).from(2), bits(FormatB, 59, 2)];
const WMMA_SCALES: &[Slot] = &[
    bits(ScaleFormatB, 8, 2),
    bit(ScaleRowA, 11),
    bit(ReuseA, 13),
    bit(ReuseB, 14),
    bit(ScaleRowB, 59),
    bits(ScaleFormatA, 61, 2),
];
/// The prefix that loads scales names v0 as its third source.
pub(super) const NO_THIRD_SCALE: u128 = 1 << 58;
const SCALED_WMMA: &[Slot] = &[
    bits(Opcode, 16, 8).from(8),
    bits(Src3, 32, 9),
    bits(Src4, 41, 9),
    bits(Dst, 64, 8),
    bits(NegHi, 72, 3),
    bits(FormatA, 75, 3),
    bit(FormatB, 78).from(2),
    bits(Opcode, 80, 8),
    bits(Src0, 96, 9),
    bits(Src1, 105, 9),
    bits(Src2, 114, 9),
    bits(FormatB, 123, 2),
    bits(Neg, 125, 3),
];

const VOPD3: &[Slot] = &[
    bits(Src0, 0, 9),
    bits(OpcodeY, 12, 6),
    bits(Opcode, 18, 6),
    bits(Src0Y, 32, 9),
    bits(Neg, 41, 3),
    bits(NegY, 44, 3),
    bits(Src1, 48, 8),
    bits(Src2, 56, 8),
    bits(Dst, 64, 8),
    bits(Src1Y, 72, 8),
    bits(Src2Y, 80, 8),
    bits(DstY, 88, 8),
];
const VOPD: &[Slot] = &[
    bits(OpcodeY, 17, 5),
    bits(Opcode, 22, 4),
    bits(Src0Y, 32, 9),
    bits(Src1Y, 41, 8),
    bits(DstY, 49, 7).from(1),
    bits(Dst, 56, 8),
];
const VINTRP: &[Slot] =
    &[bits(Src0, 0, 8), bits(AttrChan, 8, 2), bits(Attr, 10, 6), bits(Opcode, 16, 2), bits(Dst, 18, 8)];
const VINTERP: &[Slot] =
    &[bits(WaitExp, 8, 3), bits(OpSel, 11, 4), bit(Clamp, 15), bits(Opcode, 16, 7), bits(Neg, 61, 3)];
const LDSDIR: &[Slot] = &[
    bits(Dst, 0, 8),
    bits(AttrChan, 8, 2),
    bits(Attr, 10, 6),
    bits(WaitVaVdst, 16, 4),
    bits(Opcode, 20, 2),
    bit(WaitVmVsrc, 23).since(Gfx12),
];

// These extend a VALU instruction, and count their bits from its end.
const SDWA_SOURCES: &[Slot] = &[
    bits(MovedSrc0, 0, 8),
    bits(Src0Sel, 16, 3),
    bit(Sext, 19),
    bit(Neg, 20),
    bit(Abs, 21),
    bit(ScalarSources, 23).since(Gfx9Generic),
    bits(Src1Sel, 24, 3),
    bit(Sext, 27).from(1),
    bit(Neg, 28).from(1),
    bit(Abs, 29).from(1),
    bit(ScalarSources, 31).from(1).since(Gfx9Generic),
];
pub(super) const SDWA: Slots = &[
    SDWA_SOURCES,
    &[bits(DstSel, 8, 3), bits(DstUnused, 11, 2), bit(Clamp, 13), bits(Multiplier, 14, 2).since(Gfx9Generic)],
];
pub(super) const SDWA_COMPARE: Slots = &[
    SDWA_SOURCES,
    &[bit(Clamp, 13).until(Gfx810), bits(Dst, 8, 7).since(Gfx9Generic), bit(HasScalarDst, 15).since(Gfx9Generic)],
];
const DPP_CONTROL: &[Slot] = &[
    bits(MovedSrc0, 0, 8),
    bits(DppCtrl, 8, 9),
    bit(Fi, 18).since(Gfx1010),
    bit(BoundCtrl, 19),
    bits(BankMask, 24, 4),
    bits(RowMask, 28, 4),
];
pub(super) const DPP: Slots = &[DPP_CONTROL, &[bit(Neg, 20), bit(Abs, 21), bit(Neg, 22).from(1), bit(Abs, 23).from(1)]];
pub(super) const E64_DPP: Slots = &[DPP_CONTROL];
pub(super) const DPP8: Slots = &[&[bits(MovedSrc0, 0, 8), bits(DppCtrl, 8, 24)]];

const SMEM_GCN1: &[Slot] =
    &[bits(Offset, 0, 8), bit(HasConstantOffset, 8), bits(Base, 9, 6).from(1), bits(Data, 15, 7), bits(Opcode, 22, 5)];
const SMEM: &[Slot] = &[
    bits(Base, 0, 6).from(1),
    bits(Data, 6, 7),
    bit(HasScalarOffset, 14).on(Gfx9Generic, Gfx950),
    dlc(14).on(Gfx1010, Gfx1030),
    glc(16).until(Gfx1030),
    dlc(13).on(Gfx11, Gfx1150),
    glc(14).on(Gfx11, Gfx1150),
    bit(HasConstantOffset, 17).until(Gfx950),
    bits(Opcode, 18, 8).until(Gfx1150),
    bits(Opcode, 13, 6).since(Gfx12),
    bits(CacheBits, 21, 2).from(3).since(Gfx12),
    bits(CacheBits, 23, 2).since(Gfx12),
    nv(20),
    bit(ScaleOffset, 56).since(Gfx1250),
    bits(Offset, 32, 21).until(Gfx1150),
    bits(Offset, 32, 24).since(Gfx12),
    bits(ScalarOffset, 57, 7).since(Gfx9Generic),
];
const DS: &[Slot] =
    &[bits(Offset, 0, 16), bits(Address, 32, 8), bits(Data, 40, 8), bits(Data1, 48, 8), bits(Dst, 56, 8)];

const FLAT: &[Slot] = &[
    bits(Opcode, 18, 7),
    bits(Address, 32, 8),
    bits(Data, 40, 8),
    bits(Base, 48, 7).since(Gfx9Generic),
    bits(Dst, 56, 8),
];
const FLAT_TO_GFX10: &[Slot] = &[
    bits(Offset, 0, 13).on(Gfx9Generic, Gfx950),
    bits(Offset, 0, 12).since(Gfx1010),
    dlc(12).since(Gfx1010),
    bit(Lds, 13).on(Gfx9Generic, Gfx90a),
    bit(HasAddress, 13).on(Gfx94Generic, Gfx950),
    bit(Lds, 13).since(Gfx1010),
    glc(16),
    slc(17),
    scc(25),
    acc(55),
];
const FLAT_GFX11: &[Slot] = &[bits(Offset, 0, 13), dlc(13), glc(14), slc(15), bit(HasAddress, 55)];

const CACHE_GFX12: &[Slot] = &[nv(7), bits(CacheBits, 50, 2).from(3), bits(CacheBits, 52, 3)];
const TENSOR: &[Slot] =
    &[bits(Opcode, 14, 8), bits(Src0, 64, 8), bits(Src1, 72, 8), bits(Src2, 80, 8), bits(Src3, 88, 8)];
const FLAT_GFX12: &[Slot] = &[
    bits(Base, 0, 7),
    bits(Opcode, 14, 8),
    bits(Dst, 32, 8),
    bit(ScaleOffset, 48).since(Gfx1250),
    bit(HasAddress, 49),
    bits(Data, 55, 8),
    bits(Address, 64, 8),
    bits(Offset, 72, 24),
];
const BUFFER_GFX12: &[Slot] = &[
    bits(ScalarOffset, 0, 7),
    bits(Opcode, 14, 7),
    bit(Tfe, 22),
    bits(Data, 32, 8),
    bits(Base, 41, 7),
    bits(BufferFormat, 55, 7),
    bit(Offen, 62),
    bit(Idxen, 63),
    bits(Address, 64, 8),
    bits(Offset, 72, 24),
];

const RESOURCE: &[Slot] = &[bits(Address, 32, 8), bits(Data, 40, 8), bits(Base, 48, 5).from(2)];
const BUFFER: &[Slot] = &[
    bits(Offset, 0, 12),
    bit(Offen, 12).until(Gfx1030),
    bit(Idxen, 13).until(Gfx1030),
    glc(14),
    bit(Addr64, 15).until(Gfx7),
    dlc(15).on(Gfx1010, Gfx1030),
    slc(12).since(Gfx11),
    dlc(13).since(Gfx11),
    bit(Tfe, 53).since(Gfx11),
    bit(Offen, 54).since(Gfx11),
    bit(Idxen, 55).since(Gfx11),
    bit(Tfe, 55).until(Gfx908),
    acc(55),
    bit(Tfe, 55).on(Gfx1010, Gfx1030),
    bits(ScalarOffset, 56, 8),
];
const MUBUF: &[Slot] = &[
    scc(15),
    bit(Lds, 16).until(Gfx1030),
    slc(54).until(Gfx7),
    slc(17).on(Gfx8, Gfx950),
    slc(54).on(Gfx1010, Gfx1030),
    bits(Opcode, 18, 8),
];
const MTBUF: &[Slot] = &[
    bits(Opcode, 16, 3).until(Gfx7),
    bits(Opcode, 15, 4).on(Gfx8, Gfx950),
    bits(Opcode, 16, 3).on(Gfx1010, Gfx1030),
    bit(Opcode, 53).from(3).on(Gfx1010, Gfx1030),
    bits(Opcode, 15, 4).since(Gfx11),
    bits(BufferFormat, 19, 7),
    scc(53),
    slc(54).until(Gfx1030),
];

const IMAGE_TO_GFX10: &[Slot] = &[
    bit(Opcode, 0).from(7).since(Gfx1010),
    bits(NsaDwords, 1, 2).since(Gfx1010),
    bits(Dimension, 3, 3).since(Gfx1010),
    scc(7),
    dlc(7).since(Gfx1010),
    bits(Dmask, 8, 4),
    bit(Unorm, 12),
    glc(13),
    bit(Da, 14).until(Gfx950),
    bit(R128, 15).until(Gfx810),
    bit(A16, 15).on(Gfx9Generic, Gfx950),
    bit(R128, 15).since(Gfx1010),
    bit(Tfe, 16).until(Gfx908),
    acc(16),
    bit(Tfe, 16).since(Gfx1010),
    bit(Lwe, 17),
    bits(Opcode, 18, 7),
    slc(25),
    bits(Sampler, 53, 5).from(2),
    bit(A16, 62).since(Gfx1010),
    bit(D16, 63).since(Gfx8),
];
const IMAGE_GFX11: &[Slot] = &[
    bit(NsaDwords, 0),
    bits(Dimension, 2, 3),
    bit(Unorm, 7),
    bits(Dmask, 8, 4),
    slc(12),
    dlc(13),
    glc(14),
    bit(R128, 15),
    bit(A16, 16),
    bit(D16, 17),
    bits(Opcode, 18, 8),
    bit(Tfe, 53),
    bit(Lwe, 54),
    bits(Sampler, 58, 5).from(2),
];
const IMAGE_GFX12: &[Slot] = &[
    bits(Dimension, 0, 3),
    bit(R128, 4),
    bit(D16, 5),
    bit(A16, 6),
    bits(Opcode, 14, 8),
    bits(Dmask, 22, 4),
    bits(Data, 32, 8),
    bits(Base, 41, 7),
    bits(Address, 64, 8),
    bits(MoreAddresses, 72, 24),
];
const VIMAGE: &[Slot] = &[bit(Tfe, 55), bits(MoreAddresses, 56, 8).from(24)];
const VSAMPLE: &[Slot] = &[bit(Tfe, 3), bit(Unorm, 13), bit(Lwe, 40), bits(Sampler, 55, 7)];

const EXP: &[Slot] = &[
    bits(ExportMask, 0, 4),
    bits(ExportTarget, 4, 6),
    bit(Compr, 10).until(Gfx1030),
    bit(Done, 11),
    bit(Vm, 12).until(Gfx1030),
    bit(RowEn, 13).since(Gfx11),
    bits(Src0, 32, 8),
    bits(Src1, 40, 8),
    bits(Src2, 48, 8),
    bits(Src3, 56, 8),
];

/// Where each encoding's layout is in `LAYOUTS`, by instruction set. Sizes are asked of every line of a listing.
static LAYOUT_INDICES: [[u8; 64]; 32] = {
    let mut indices = [[u8::MAX; 64]; 32];
    let mut index = LAYOUTS.len();
    while index > 0 {
        index -= 1;
        let (layout, mut set) = (&LAYOUTS[index], LAYOUTS[index].first as usize);
        while set <= layout.last as usize {
            indices[set][layout.encoding as usize] = index as u8;
            set += 1;
        }
    }
    indices
};

impl Layout {
    const fn with(self, ones: u128) -> Layout {
        Layout { ones, ..self }
    }

    fn on(set: InstructionSet) -> impl Iterator<Item = &'static Layout> {
        LAYOUTS.iter().filter(move |layout| layout.first <= set && set <= layout.last)
    }

    pub fn of(encoding: Encoding, set: InstructionSet) -> Option<&'static Layout> {
        LAYOUTS.get(usize::from(LAYOUT_INDICES[set as usize][encoding as usize]))
    }

    pub fn matching(first_dword: u32, set: InstructionSet) -> Option<&'static Layout> {
        Layout::on(set).find(|layout| first_dword & layout.mask == layout.prefix)
    }

    /// The slots of a refinement of this layout's encoding.
    pub fn slots_for(&self, refined: Encoding) -> Slots {
        match refined {
            Encoding::Vop3Carry => const { &[VOP3, E64_OPERANDS, NEG_OMOD, &[bits(CarryOut, 8, 7)]] },
            Encoding::Vop3Interp => &[VOP3, VOP3_INTERP],
            Encoding::Vop3Bitop => &[VOP3, E64_OPERANDS, VOP3_BITOP],
            Encoding::Vop3ByteSource => {
                const {
                    &[
                        VOP3,
                        E64_OPERANDS,
                        &[bit(ByteSel, 12), bit(ByteSel, 11).from(1), bit(OpSel, 14).from(3).since(Gfx1250)],
                    ]
                }
            }
            Encoding::Vop3ByteResult => {
                const {
                    &[
                        VOP3,
                        E64_OPERANDS,
                        NEG_OMOD,
                        &[bits(Abs, 8, 3), bit(OpSel, 11).since(Gfx1250), bits(ByteSel, 13, 2)],
                    ]
                }
            }
            Encoding::Mix => const { &[E64_OPERANDS, VOP3P, &[bits(Abs, 8, 3), bits(OpSel, 11, 3)]] },
            Encoding::Swmmac => const { &[E64_OPERANDS, VOP3P, &[bits(NegHi, 8, 3), bits(IndexKey, 11, 2)]] },
            Encoding::Vop3ScaleSel => const { &[VOP3, E64_OPERANDS, &[bits(ScaleSel, 11, 4)]] },
            Encoding::Vop3Swap => const { &[VOP3, E64_OPERANDS, &[bit(Fi, 11), bit(BoundCtrl, 12)]] },
            Encoding::WmmaReuse => &[E64_OPERANDS, WMMA, WMMA_REUSE],
            Encoding::WmmaFormats => &[E64_OPERANDS, WMMA, WMMA_FORMATS],
            Encoding::WmmaScales => const { &[E64_OPERANDS, WMMA_SCALES, &[bits(Opcode, 16, 8)]] },
            Encoding::Mfma => &[E64_OPERANDS, MFMA],
            _ => self.slots,
        }
    }
}

fn active(slots: Slots, set: InstructionSet) -> impl Iterator<Item = &'static Slot> {
    slots.iter().copied().flatten().filter(move |slot| slot.first <= set && set <= slot.last)
}

/// Moves every bit that has a slot out of `fields`, and into the result.
pub(super) fn pack(slots: Slots, set: InstructionSet, fields: &mut Fields) -> u128 {
    active(slots, set).fold(0, |packed, slot| {
        let taken = fields[slot.field] & ((1 << slot.width) - 1) << slot.from;
        fields[slot.field] ^= taken;
        packed | u128::from(taken >> slot.from) << slot.at
    })
}

pub(super) fn unpack(slots: Slots, set: InstructionSet, packed: u128, fields: &mut Fields) {
    for slot in active(slots, set) {
        fields[slot.field] |= ((packed >> slot.at) as u32 & ((1 << slot.width) - 1)) << slot.from;
    }
}

/// How many bits of the field these slots hold.
pub(super) fn width(slots: Slots, set: InstructionSet, field: Field) -> u32 {
    active(slots, set).filter(|slot| slot.field == field).map(|slot| u32::from(slot.width)).sum()
}
