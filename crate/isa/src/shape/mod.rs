//! Operand widths, types and ranges that depend on the target or on the rest of the instruction.

mod image;
mod matrix;

pub use image::ImageAddress;
pub use matrix::Matrix;

use crate::{Accepts, Features, Format, Generation, Inst, Op, OperandInfo, Role, Target, Traits, Type, op};
use image::image_data_dwords;
use matrix::matrix_dwords;
use std::ops::RangeInclusive;

const FLAT_BASE: OperandInfo = OperandInfo { role: Role::Base, ty: Type::B32, dwords: 2, accepts: Accepts::SGPR };

/// The table's description of an operand. The addresses of an image instruction share one.
pub(crate) fn operand_info(op: Op, index: usize) -> Option<&'static OperandInfo> {
    let operands = op.operands();
    operands.get(index).or_else(|| match op.format() {
        Format::Mimg => operands.last(),
        Format::Flat if index == operands.len() => Some(&FLAT_BASE),
        _ => None,
    })
}

/// How operand `index` reads a constant. A source of `v_fma_mix` is `f32` unless `op_sel_hi` says otherwise.
pub fn operand_type(inst: &Inst, index: usize) -> Type {
    if inst.op.is(Traits::MIX) && index > 0 && inst.mods.op_sel_hi >> (index - 1) & 1 == 0 {
        return Type::F32;
    }
    operand_info(inst.op, index).map_or(Type::B32, |info| info.ty)
}

/// How many registers operand `index` takes. For an image address, that is the whole address as one tuple.
pub fn operand_dwords(inst: &Inst, index: usize, target: &Target) -> u8 {
    let (op, mods) = (inst.op, &inst.mods);
    let Some(info) = operand_info(op, index) else { return 0 };
    match (op.format(), info.role) {
        _ if info.ty == Type::LaneMask => target.mask_dwords(),
        (Format::Vop3p, role) if info.dwords == 0 => matrix_dwords(inst, role, target),
        (Format::Flat, Role::Address) => 2 - u8::from(inst.flat_base().is_some()),
        (Format::Global, Role::Address) => 2 - u8::from(inst.operands.last().is_some_and(|base| base.reg().is_some())),
        (Format::Global, Role::Dst) if matches!(op, op::GLOBAL_LOAD_TR_B64 | op::GLOBAL_LOAD_TR_B128) => {
            info.dwords * 64 / target.wave_size
        }
        (Format::Mubuf | Format::Mtbuf, Role::Address) => {
            u8::from(mods.offen) + u8::from(mods.idxen) + 2 * u8::from(mods.addr64)
        }
        (Format::Mubuf | Format::Mtbuf, Role::Dst | Role::Data) => {
            let unpacked = op.is(Traits::D16_FORMAT) && target.has(Features::UNPACKED_D16);
            let components = op.name().rsplit('_').next().unwrap_or("x").len() as u8;
            (if unpacked { components } else { info.dwords }) + u8::from(mods.tfe)
        }
        (Format::Mimg, Role::Dst | Role::Data) => image_data_dwords(op, mods, info.role, target),
        (Format::Mimg, Role::Base) => 8 >> u8::from(op.is(Traits::BVH)),
        (Format::Mimg, Role::Address) => ImageAddress::of(op).dwords(mods, target),
        _ => info.dwords,
    }
}

/// The values that `Modifiers::offset` can be encoded with. It knows nothing of errata.
/// On gfx6 and gfx7 a scalar load's offset must also be a multiple of 4, and cannot go with an SGPR offset before gfx9.
pub fn offset_range(op: Op, target: &Target) -> RangeInclusive<i32> {
    use Generation::*;
    let unsigned = |bits: u32| 0..=(1 << bits) - 1;
    let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
    let scalar_buffer = || op.name().contains("buffer");
    match (op.format(), target.generation()) {
        (Format::Smem, Gfx6) => 0..=1020,
        (Format::Smem, Gfx7) => 0..=i32::MAX,
        (Format::Smem, Gfx8) => unsigned(20),
        (Format::Smem, Gfx12) if scalar_buffer() => unsigned(23),
        (Format::Smem, _) if scalar_buffer() => unsigned(20),
        (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Gfx12) => signed(24),
        (Format::Smem, _) => signed(21),
        (Format::Ds, _) => unsigned(if op.is(Traits::TWO_OFFSETS) { 8 } else { 16 }),
        (Format::Flat, Gfx9 | Gfx11) => unsigned(12),
        (Format::Flat, Gfx10) => unsigned(11),
        (Format::Global | Format::Scratch, Gfx10) => signed(12),
        (Format::Global | Format::Scratch, _) => signed(13),
        (Format::Mubuf | Format::Mtbuf, Gfx12) => unsigned(23),
        (Format::Mubuf | Format::Mtbuf, _) => unsigned(12),
        _ => 0..=0,
    }
}
