//! Instruction to bytes.

use super::fields::Field::{self, *};
use super::fields::{Fields, WHOLE};
use super::layout::{self, Layout, Slots};
use super::register::{null_code, scalar_code};
use super::{DPP, DPP8, DPP8_FETCH_INACTIVE, Encoding, HIGH_HALF, NO_BASE, SDWA, VGPR_SOURCE};
use crate::form::op_sel_bit;
use crate::{Accepts, Error, Features, File, Form, Format, Generation, Inst, Operand, Reg, Role, Symbol, Target};
use crate::{Traits, Type, constant, offset_range, op, operand_type, vopd};
use smallvec::SmallVec;

/// An instruction's dwords, which are stored little-endian.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    pub dwords: SmallVec<[u32; 5]>,
    pub fixup: Option<Fixup>,
}

/// A place left zero, for the value of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// The low 16 bits of the first dword: the distance from the next instruction, in dwords.
    Branch(Symbol),
    /// The last dword.
    Literal(Symbol),
    /// The last two dwords.
    Literal64(Symbol),
}

const LACKING: &str = "the processor lacks this instruction";

/// The instruction's length in bytes.
pub fn size(inst: &Inst, target: &Target) -> u32 {
    let has_literal = |inst: &Inst| {
        inst.operands.iter().zip(inst.op.operands()).enumerate().any(|(index, (operand, info))| match *operand {
            Operand::Reg(_) | Operand::Off => false,
            _ if matches!(info.ty, Type::Imm16 | Type::Label) => false,
            Operand::Imm(bits) => {
                !info.accepts.contains(Accepts::INLINE) || !crate::is_inline(bits, operand_type(inst, index), target)
            }
            Operand::Symbol(_) => true,
        })
    };
    if let Form::Dual(_) = inst.form
        && let Some(halves) = inst.halves()
    {
        return if inst.mods.vopd3 || halves.iter().any(has_literal) { 12 } else { 8 };
    }
    let encoding = inst.op.variant(target).map(|variant| super::locate(variant, inst.form, target).0);
    let fixed = encoding.and_then(|encoding| Layout::of(encoding, target.processor.instruction_set));
    let further = match (inst.op.format(), target.generation()) {
        (Format::Mimg, Generation::Gfx12) => 0,
        (Format::Mimg, _) => inst.operands.len().saturating_sub(inst.op.operands().len()).div_ceil(4) as u32,
        (Format::Smem, Generation::Gfx7) => u32::from(inst.mods.offset > 1020),
        (_, Generation::Gfx12)
            if (0..inst.operands.len()).any(|index| constant::is_wide_literal(inst, index, target)) =>
        {
            2
        }
        _ => u32::from(inst.form == Form::Sdwa || inst.form.is_dpp() || has_literal(inst)),
    };
    4 * (fixed.map_or(0, |layout| u32::from(layout.dwords)) + further)
}

/// Refuses what the encoding has no bits for; [`crate::validate`] checks the rest.
pub fn encode(inst: &Inst, target: &Target) -> Result<Encoded, Error> {
    let set = target.processor.instruction_set;
    let mut encoder =
        Encoder { target, fields: Fields::from_modifiers(&inst.mods), tail: SmallVec::new(), fixup: None };
    let encoding = match inst.halves() {
        Some(halves) => encoder.pair(&halves)?,
        None => encoder.single(inst)?,
    };
    let layout = Layout::of(encoding, set).ok_or(LACKING)?;
    let slots = layout.slots_for(super::refine(encoding, inst.op, target));
    encoder.offset(inst, slots)?;

    let Encoder { mut fields, tail, fixup, .. } = encoder;
    let mut bits = u128::from(layout.prefix) | layout.ones | layout::pack(slots, set, &mut fields);
    let mut count = u32::from(layout.dwords);
    if let Some(slots) = extension(inst.form, encoding) {
        bits |= layout::pack(slots, set, &mut fields) << (32 * count);
        count += 1;
    }
    if inst.op.loads_scales() {
        bits |= layout::NO_THIRD_SCALE;
    }
    if fields != Fields::EMPTY {
        return Err("a modifier or operand is out of range, or does not apply to this instruction here".into());
    }
    Ok(Encoded { dwords: (0..count).map(|index| (bits >> (32 * index)) as u32).chain(tail).collect(), fixup })
}

/// Makes the source fields that a 64-bit VALU instruction does not use name the constant 0, as LLVM does after
/// version 22. [`encode`] leaves them naming `s0` (`v0` beside scales), as LLVM 22 does. The instruction means the same either way.
pub fn fill_unused_sources(inst: &Inst, target: &Target, encoded: &mut Encoded) {
    let single = inst.op.variant(target).filter(|_| !matches!(inst.form, Form::Dual(_)));
    let encoding = single.map(|variant| super::locate(variant, inst.form, target).0);
    if target.has(Features::GFX1250_INSTS) && (encoding == Some(Encoding::Vop3px) || inst.op.loads_scales()) {
        encoded.dwords[1] ^= (VGPR_SOURCE | constant::ZERO) << 18;
    } else if target.generation() >= Generation::Gfx10 && matches!(encoding, Some(Encoding::Vop3 | Encoding::Vop3p)) {
        for (role, shift) in [(Role::Src0, 0), (Role::Src1, 9), (Role::Src2, 18)] {
            if inst.operand(role).is_none() && !super::reads_attribute(inst.op) {
                encoded.dwords[1] |= constant::ZERO << shift;
            }
        }
    }
}

/// The slots of the dword that SDWA or DPP adds.
pub(super) fn extension(form: Form, encoding: Encoding) -> Option<Slots> {
    match form {
        Form::Sdwa if encoding == Encoding::Vopc => Some(layout::SDWA_COMPARE),
        Form::Sdwa => Some(layout::SDWA),
        Form::Dpp => Some(layout::DPP),
        Form::E64Dpp => Some(layout::E64_DPP),
        Form::Dpp8 | Form::E64Dpp8 => Some(layout::DPP8),
        _ => None,
    }
}

struct Encoder<'a> {
    target: &'a Target,
    fields: Fields,
    /// A literal, or NSA addresses.
    tail: SmallVec<[u32; 3]>,
    fixup: Option<Fixup>,
}

impl Encoder<'_> {
    fn single(&mut self, inst: &Inst) -> Result<Encoding, Error> {
        let (encoding, opcode) = super::locate(inst.op.variant(self.target).ok_or(LACKING)?, inst.form, self.target);
        self.fields[Opcode] = opcode;
        self.operands(inst)?;
        match encoding {
            Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vintrp => self.narrow_alu(inst, encoding),
            Encoding::Vop3 | Encoding::Vop3p | Encoding::Vop3px | Encoding::Vinterp => self.wide_alu(inst, encoding),
            Encoding::Exp => self.export(inst),
            _ if inst.op.format().is_salu() => {}
            _ => self.memory(inst)?,
        }
        Ok(encoding)
    }

    fn pair(&mut self, [x, y]: &[Inst; 2]) -> Result<Encoding, Error> {
        let is_wide = x.form == Form::Plain;
        self.half(y)?;
        if !is_wide {
            // The low bit of Y's destination is the opposite of X's.
            self.fields[Dst] &= !1;
        }
        if y.op == op::V_BITOP3_B32 {
            self.fields[Src2] = self.take(Bitop3);
        }
        for (x_field, y_field) in super::PAIRED_FIELDS {
            self.fields[y_field] = self.take(x_field);
        }
        self.half(x)?;
        Ok(if is_wide { Encoding::Vopd3 } else { Encoding::Vopd })
    }

    fn half(&mut self, half: &Inst) -> Result<(), Error> {
        self.operands(half)?;
        if half.form == Form::E32 {
            self.narrow_alu(half, Encoding::Vop2);
        }
        self.fields[Src1] &= !VGPR_SOURCE;
        self.fields[Src2] &= !VGPR_SOURCE;
        self.fields[Neg] = half.mods.neg.into();
        self.fields[Opcode] = vopd::opcode(half.op).ok_or(LACKING)?;
        Ok(())
    }

    fn take(&mut self, field: Field) -> u32 {
        std::mem::take(&mut self.fields[field])
    }

    /// Puts each operand's code in its field. Vector registers get [`VGPR_SOURCE`] as sources of the VALU.
    fn operands(&mut self, inst: &Inst) -> Result<(), Error> {
        if inst.operands.len() < inst.op.operands().len() {
            return Err("wrong number of operands".into());
        }
        for (index, (&operand, info)) in inst.operands.iter().zip(inst.op.operands()).enumerate() {
            let ty = operand_type(inst, index);
            let code = match operand {
                Operand::Off if inst.op.format() == Format::Tensor => Ok(null_code(self.target).unwrap_or(0)),
                Operand::Off => Ok(0),
                Operand::Reg(reg) => {
                    self.register(reg, inst.op.format().is_valu() && index >= inst.op.destination_count())
                }
                Operand::Imm(bits) if matches!(ty, Type::Imm16 | Type::Label) => Ok(bits as u32 & 0xffff),
                Operand::Imm(bits) if constant::is_wide_literal(inst, index, self.target) => self.literal64(bits, None),
                Operand::Imm(bits) => match constant::inline_code(bits, ty, self.target) {
                    Some(code) if info.accepts.contains(Accepts::INLINE) => Ok(code),
                    _ => self.literal(constant::to_literal(bits, ty, self.target), None),
                },
                Operand::Symbol(symbol) if ty == Type::Label => {
                    self.fixup = Some(Fixup::Branch(symbol));
                    Ok(0)
                }
                Operand::Symbol(symbol) if constant::is_wide_literal(inst, index, self.target) => {
                    self.literal64(0, Some(Fixup::Literal64(symbol)))
                }
                Operand::Symbol(symbol) => self.literal(0, Some(Fixup::Literal(symbol))),
            };
            let code = code.map_err(|reason| Error { reason, operand: Some(index) })?;
            if let Some(field) = Field::of(info.role) {
                self.fields[field] = code;
            }
        }
        Ok(())
    }

    fn register(&self, reg: Reg, is_vector_source: bool) -> Result<u32, &'static str> {
        let code = match reg.file {
            File::Sgpr => scalar_code(reg, self.target),
            _ if reg.end() > self.target.nameable_vgprs() => None,
            _ => Some(u32::from(reg.index as u8) + if is_vector_source { VGPR_SOURCE } else { 0 }),
        };
        code.ok_or("the processor lacks this register")
    }

    fn literal(&mut self, value: u32, fixup: Option<Fixup>) -> Result<u32, &'static str> {
        self.append(&[value], fixup).map(|()| constant::LITERAL)
    }

    fn literal64(&mut self, value: u64, fixup: Option<Fixup>) -> Result<u32, &'static str> {
        self.append(&[value as u32, (value >> 32) as u32], fixup).map(|()| constant::LITERAL_64)
    }

    fn append(&mut self, literal: &[u32], fixup: Option<Fixup>) -> Result<(), &'static str> {
        if self.tail.is_empty() {
            (self.tail, self.fixup) = (literal.into(), fixup);
        }
        if self.tail[..] == *literal && self.fixup == fixup {
            Ok(())
        } else {
            Err("an instruction can have only one literal")
        }
    }

    fn narrow_alu(&mut self, inst: &Inst, encoding: Encoding) {
        for (index, (operand, info)) in inst.operands.iter().zip(inst.op.operands()).enumerate() {
            let Some(field) = Field::of(info.role) else { continue };
            let half = u32::from(op_sel_bit(inst, index));
            if info.ty == Type::LaneMask {
                let names_mask = inst.form == Form::Sdwa
                    && field == Dst
                    && operand.reg().is_some_and(|reg| reg.index != Reg::VCC.index);
                if names_mask { self.fields[HasScalarDst] = 1 } else { self.fields[field] = 0 }
            } else if info.accepts.contains(Accepts::HALF)
                && operand.is_in(File::Vgpr)
                && self.fields[OpSel] & half != 0
            {
                self.fields[OpSel] ^= half;
                self.fields[field] |= HIGH_HALF;
            }
        }
        if inst.form == Form::Sdwa {
            self.sdwa(inst, encoding);
        }
        self.fields[Src1] &= !VGPR_SOURCE;
        if encoding == Encoding::Vintrp {
            self.fields[Src0] &= !VGPR_SOURCE;
        }
        self.move_first_source(inst);
    }

    fn sdwa(&mut self, inst: &Inst, encoding: Encoding) {
        for (index, (source, select)) in inst.sources().iter().zip([Src0Sel, Src1Sel]).enumerate() {
            self.fields[ScalarSources] |= u32::from(!source.is_in(File::Vgpr)) << index;
            self.fields[select] ^= WHOLE;
        }
        if encoding != Encoding::Vopc && inst.op != op::V_NOP {
            self.fields[DstSel] ^= WHOLE;
        }
    }

    fn move_first_source(&mut self, inst: &Inst) {
        let marker = match inst.form {
            Form::Sdwa => SDWA,
            Form::Dpp | Form::E64Dpp => DPP,
            Form::Dpp8 | Form::E64Dpp8 if self.take(Fi) != 0 => DPP8_FETCH_INACTIVE,
            Form::Dpp8 | Form::E64Dpp8 => DPP8,
            _ => return,
        };
        self.fields[MovedSrc0] = std::mem::replace(&mut self.fields[Src0], marker) & !VGPR_SOURCE;
    }

    fn wide_alu(&mut self, inst: &Inst, encoding: Encoding) {
        let op = inst.op;
        if op.is(Traits::WRITES_EXEC) && inst.operands[0] == Operand::Off {
            self.fields[Dst] = Reg::EXEC.index.into();
        }
        if op.is(Traits::MFMA) {
            let is_agpr = |index: usize| u32::from(inst.operands[index].is_in(File::Agpr));
            self.fields[Acc] = is_agpr(0) & u32::from(self.target.has(Features::UNIFIED_VGPRS));
            self.fields[AccSources] = is_agpr(1) | is_agpr(2) << 1;
        } else if encoding == Encoding::Vop3p {
            self.fields[OpSelHi] |= super::unused_op_sel_hi(op, self.target);
        } else if encoding == Encoding::Vop3px {
            self.fields[FormatB] |= super::unused_format(op);
        }
        self.move_first_source(inst);
    }

    fn export(&mut self, inst: &Inst) {
        for (index, source) in inst.operands.iter().enumerate() {
            self.fields[ExportMask] |= u32::from(*source != Operand::Off) << index;
        }
        if inst.mods.compr {
            self.fields[Src1] = self.take(Src2);
            self.fields[Src3] = 0;
        }
    }

    fn memory(&mut self, inst: &Inst) -> Result<(), Error> {
        let (op, target) = (inst.op, self.target);
        let given = |role| inst.operand(role).and_then(Operand::reg);
        self.fields[Acc] = inst.operands.iter().any(|operand| operand.is_in(File::Agpr)).into();
        if op.is(Traits::ATOMIC) && op.format() != Format::Ds {
            if self.fields[CacheBits] & 1 != 0 {
                return Err("an atomic that returns a value needs a destination".into());
            }
            self.fields[CacheBits] |= u32::from(inst.is_returning_atomic());
        }
        if matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Mimg) {
            self.fields[Data] |= self.take(Dst);
        }
        match op.format() {
            Format::Smem => self.scalar_offset(inst, given(Role::Offset).is_some())?,
            Format::Ds => self.fields[Offset] |= self.take(Offset1) << 8,
            Format::Flat => {
                self.fields[Base] = match given(Role::Base) {
                    Some(base) => self.register(base, false)?,
                    None => null_code(target).unwrap_or(0),
                }
            }
            Format::Global | Format::Scratch => {
                self.fields[if op.is(Traits::STORE) { Data } else { Dst }] |= self.take(LdsAddress);
                let (has_address, is_scratch) = (given(Role::Address).is_some(), op.format() == Format::Scratch);
                if given(Role::Base).is_none() {
                    // gfx10.3 tells an address in a VGPR from none at all by the code for the missing SGPR.
                    let offset_only = is_scratch && !has_address && target.generation() == Generation::Gfx10;
                    self.fields[Base] = null_code(target).filter(|_| !offset_only).unwrap_or(NO_BASE);
                }
                self.fields[HasAddress] =
                    (is_scratch && has_address && target.has(Features::SCRATCH_SGPR_AND_VGPR)).into();
            }

            Format::Mubuf if target.generation() == Generation::Gfx12 => self.fields[BufferFormat] |= 1,
            Format::Mimg => self.image(inst)?,
            _ => {}
        }
        Ok(())
    }

    fn scalar_offset(&mut self, inst: &Inst, has_register: bool) -> Result<(), Error> {
        let (generation, offset) = (self.target.generation(), inst.mods.offset);
        if !inst.op.operands().iter().any(|info| info.role == Role::Offset) {
            return Ok(());
        }
        if generation >= Generation::Gfx10 {
            if !has_register {
                self.fields[ScalarOffset] = null_code(self.target).unwrap_or(0);
            }
        } else if has_register && offset == 0 && self.take(ZeroOffset) == 0 {
            self.fields[Offset] = self.take(ScalarOffset);
        } else if has_register {
            self.fields[HasScalarOffset] = 1;
            self.fields[HasConstantOffset] = 1;
        } else if generation >= Generation::Gfx8 {
            self.fields[HasConstantOffset] = 1;
        } else if offset % 4 != 0 {
            return Err("the offset of a scalar load must be a multiple of 4 before gfx8".into());
        } else if offset <= 1020 {
            self.fields[Offset] /= 4;
            self.fields[HasConstantOffset] = 1;
        } else {
            self.fields[Offset] = self.literal(offset as u32 / 4, None)?;
        }
        Ok(())
    }

    fn image(&mut self, inst: &Inst) -> Result<(), Error> {
        let gfx12 = self.target.generation() == Generation::Gfx12;
        if inst.op.is(Traits::BVH) {
            self.fields[Dmask] = 0xf;
            self.fields[R128] = 1;
            self.fields[Unorm] = (!gfx12).into();
        }
        for group in inst.operands[inst.op.operands().len()..].chunks(4) {
            let mut dword = 0;
            for (index, address) in group.iter().enumerate() {
                dword |= self.register(address.reg().ok_or("an image address must be a VGPR")?, false)? << (8 * index);
            }
            self.tail.push(dword);
        }
        if gfx12 {
            self.fields[MoreAddresses] = self.tail.pop().unwrap_or(0);
        }
        self.fields[NsaDwords] = self.tail.len() as u32;
        Ok(())
    }

    /// Checks the constant offset, and cuts a negative one to the width of its field.
    fn offset(&mut self, inst: &Inst, slots: Slots) -> Result<(), Error> {
        if !offset_range(inst.op, self.target).contains(&inst.mods.offset) {
            return Err("the offset is out of range".into());
        }
        if inst.mods.offset < 0 {
            self.fields[Offset] &= (1 << layout::width(slots, self.target.processor.instruction_set, Offset)) - 1;
        }
        Ok(())
    }
}
