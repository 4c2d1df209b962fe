//! Bytes to instruction.

use super::encode::extension;
use super::fields::Field::{self, *};
use super::fields::{Fields, WHOLE};
use super::layout::{self, Layout};
use super::register::{null_code, scalar_register};
use super::{DPP, DPP8, DPP8_FETCH_INACTIVE, Encoding, HIGH_HALF, NO_BASE, SDWA, VGPR_SOURCE};
use crate::form::op_sel_bit;
use crate::{Accepts, Error, Features, File, Form, Format, Generation, ImageAddress, Inst, InstructionSet, Op};
use crate::{Operand, OperandInfo, Reg, Role, Target, Traits, Type};
use crate::{constant, offset_range, operand_dwords, operand_type, vopd};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

const UNKNOWN: &str = "these bytes are no instruction of this processor";
const TRUNCATED: &str = "the instruction is cut short";

/// The instruction that `bytes` start with, and its length in bytes. Lane masks get the target's width.
pub fn decode(bytes: &[u8], target: &Target) -> Result<(Inst, usize), Error> {
    let set = target.processor.instruction_set;
    let mut decoder = Decoder { bytes, target, length: 0, fields: Fields::EMPTY, literal: None };
    let first = decoder.dword(0)?;
    let mut layout = Layout::matching(first, set).ok_or(UNKNOWN)?;
    let third = || decoder.dword(2).unwrap_or(0) >> 16;
    let is_scaled = match first >> 16 {
        0xd3ac => matches!(third(), 0xd3ad | 0xd3ae),
        0xcc35 | 0xcc3a => matches!(third(), 0xcc33 | 0xcc88),
        _ => false,
    };
    if is_scaled {
        layout = Layout::of(Encoding::Vop3px, set).unwrap_or(layout);
    }
    let mut bits = 0;
    for index in 0..layout.dwords {
        bits |= u128::from(decoder.next_dword()?) << (32 * index);
    }
    layout::unpack(layout.slots, set, bits, &mut decoder.fields);
    if matches!(layout.encoding, Encoding::Vopd | Encoding::Vopd3) {
        let form = if layout.encoding == Encoding::Vopd { Form::E32 } else { Form::Plain };
        return Ok((decoder.pair(form)?, 4 * decoder.length));
    }

    let op = *opcodes(target).get(&(layout.encoding, decoder.fields[Opcode])).ok_or(UNKNOWN)?;
    let slots = layout.slots_for(super::refine(layout.encoding, op, target));
    decoder.fields = Fields::EMPTY;
    layout::unpack(slots, set, bits, &mut decoder.fields);
    if *offset_range(op, target).start() < 0 {
        let spare = 32 - layout::width(slots, set, Offset);
        decoder.fields[Offset] = ((decoder.fields[Offset] << spare) as i32 >> spare) as u32;
    }
    Ok((decoder.single(op, layout.encoding)?, 4 * decoder.length))
}

/// Each encoding's opcodes, indexed on first use.
fn opcodes(target: &Target) -> &'static FxHashMap<(Encoding, u32), Op> {
    type Index = OnceLock<FxHashMap<(Encoding, u32), Op>>;
    static BY_SET: [Index; InstructionSet::COUNT] = [const { OnceLock::new() }; InstructionSet::COUNT];
    BY_SET[target.processor.instruction_set as usize].get_or_init(|| {
        let mut index = FxHashMap::default();
        for (op, variant) in Op::all().filter_map(|op| Some((op, op.variant(target)?))) {
            index.insert(super::locate(variant, Form::E32, target), op);
            if op.has_e64(target) {
                index.insert(super::locate(variant, Form::Plain, target), op);
            }
        }
        index
    })
}

struct Decoder<'a> {
    bytes: &'a [u8],
    target: &'a Target,
    /// Dwords read so far.
    length: usize,
    fields: Fields,
    /// Its value, and whether it has 64 bits.
    literal: Option<(u64, bool)>,
}

impl Decoder<'_> {
    fn dword(&self, index: usize) -> Result<u32, &'static str> {
        let bytes = self.bytes.get(4 * index..).and_then(|rest| rest.first_chunk());
        bytes.map(|bytes| u32::from_le_bytes(*bytes)).ok_or(TRUNCATED)
    }

    fn next_dword(&mut self) -> Result<u32, &'static str> {
        self.length += 1;
        self.dword(self.length - 1)
    }

    fn literal(&mut self, is_wide: bool) -> Result<u64, &'static str> {
        if self.literal.is_none() {
            let (low, high) = (self.next_dword()?, if is_wide { self.next_dword()? } else { 0 });
            self.literal = Some((u64::from(high) << 32 | u64::from(low), is_wide));
        }
        self.literal.filter(|known| known.1 == is_wide).map(|known| known.0).ok_or(UNKNOWN)
    }

    fn take(&mut self, field: Field) -> u32 {
        std::mem::take(&mut self.fields[field])
    }

    /// `form` is that of the halves.
    fn pair(&mut self, form: Form) -> Result<Inst, &'static str> {
        if form == Form::E32 {
            self.fields[DstY] |= !self.fields[Dst] & 1;
        }
        let x = self.half(vopd::X, form)?;
        for (x_field, y_field) in super::PAIRED_FIELDS {
            self.fields[x_field] = self.fields[y_field];
        }
        Ok(vopd::join(&x, &self.half(vopd::Y, form)?))
    }

    fn half(&mut self, slot: u8, form: Form) -> Result<Inst, &'static str> {
        let op = vopd::by_opcode(self.fields[Opcode], slot, form, self.target).ok_or(UNKNOWN)?;
        self.fields[Src1] |= VGPR_SOURCE;
        match op {
            crate::op::V_BITOP3_B32 => {
                self.fields[Bitop3] = std::mem::replace(&mut self.fields[Src2], constant::ZERO);
            }
            crate::op::V_CNDMASK_B32 => {}
            _ => self.fields[Src2] |= VGPR_SOURCE,
        }
        self.fields[Neg] &= (1 << op.sources().len()) - 1;
        self.instruction(op, form)
    }

    fn single(&mut self, op: Op, encoding: Encoding) -> Result<Inst, &'static str> {
        let mut form = Form::Plain;
        match op.format() {
            format if format.is_valu() => form = self.vector_alu(op, encoding)?,
            Format::Smem => self.scalar_offset()?,
            Format::Ds if op.is(Traits::TWO_OFFSETS) => {
                self.fields[Offset1] = self.fields[Offset] >> 8;
                self.fields[Offset] &= 0xff;
            }
            Format::Mubuf => self.fields[BufferFormat] = 0,
            Format::Global => self.fields[LdsAddress] = self.fields[if op.is(Traits::STORE) { Data } else { Dst }],
            Format::Mimg if op.is(Traits::BVH) => {
                [Dmask, Unorm, R128].into_iter().for_each(|field| self.fields[field] = 0)
            }
            Format::Exp if self.fields[Compr] != 0 => {
                let (low, high) = (self.fields[Src0], self.fields[Src1]);
                [(Src1, low), (Src2, high), (Src3, high)]
                    .into_iter()
                    .for_each(|(field, code)| self.fields[field] = code);
            }
            _ => {}
        }
        if matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Mimg) {
            self.fields[Dst] = self.fields[Data];
        }
        let mut inst = self.instruction(op, form)?;
        if op.format() == Format::Mimg {
            self.image_addresses(&mut inst)?;
        }
        Ok(inst)
    }

    /// Reads any SDWA or DPP dword, and leaves all vector sources with [`VGPR_SOURCE`].
    fn vector_alu(&mut self, op: Op, encoding: Encoding) -> Result<Form, &'static str> {
        let target = self.target;
        let narrow = matches!(encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vintrp);
        let has_dpp = if narrow { op.has_dpp(target) } else { op.has_e64_dpp(target) };
        let marker = self.fields[Src0];
        let form = match marker {
            SDWA if narrow && op.has_sdwa(target) => Form::Sdwa,
            DPP if has_dpp => [Form::E64Dpp, Form::Dpp][usize::from(narrow)],
            DPP8 | DPP8_FETCH_INACTIVE if has_dpp => [Form::E64Dpp8, Form::Dpp8][usize::from(narrow)],
            _ => [Form::Plain, Form::E32][usize::from(narrow)],
        };
        if let Some(slots) = extension(form, encoding) {
            let dword = self.next_dword()?;
            layout::unpack(slots, target.processor.instruction_set, dword.into(), &mut self.fields);
            self.fields[Fi] |= u32::from(marker == DPP8_FETCH_INACTIVE);
            self.fields[Src0] = self.fields[MovedSrc0] | ((!self.fields[ScalarSources] & 1) * VGPR_SOURCE);
        }
        let vector_source =
            |role| op.sources().iter().any(|info| info.role == role && info.accepts.contains(Accepts::VGPR));
        if narrow && vector_source(Role::Src1) && self.fields[ScalarSources] & 2 == 0 {
            self.fields[Src1] |= VGPR_SOURCE;
        }
        if encoding == Encoding::Vintrp && vector_source(Role::Src0) {
            self.fields[Src0] |= VGPR_SOURCE;
        }
        if form == Form::Sdwa {
            let selects = [
                (DstSel, encoding != Encoding::Vopc && op != crate::op::V_NOP),
                (Src0Sel, !op.sources().is_empty()),
                (Src1Sel, op.sources().len() > 1),
            ];
            for (select, applies) in selects {
                self.fields[select] = if applies { self.fields[select] ^ WHOLE } else { 0 };
            }
        }
        if encoding == Encoding::Vop3px {
            self.fields[FormatB] &= !super::unused_format(op);
        }
        if encoding == Encoding::Vop3p && !op.is(Traits::MFMA) {
            let unused = super::unused_op_sel_hi(op, target);
            self.fields[OpSelHi] =
                self.fields[OpSelHi] & !unused | u32::from(op.default_modifiers().op_sel_hi) & unused;
        }
        Ok(form)
    }

    /// Leaves the offset in bytes, and `HasScalarOffset` set if there is an SGPR.
    fn scalar_offset(&mut self) -> Result<(), &'static str> {
        let generation = self.target.generation();
        if generation >= Generation::Gfx10 {
            self.fields[HasScalarOffset] = (Some(self.fields[ScalarOffset]) != null_code(self.target)).into();
        } else if self.fields[HasConstantOffset] != 0 {
            self.fields[ZeroOffset] = u32::from(self.fields[Offset] == 0) & self.fields[HasScalarOffset];
            self.fields[Offset] = self.fields[Offset].wrapping_mul(if generation < Generation::Gfx8 { 4 } else { 1 });
        } else if generation == Generation::Gfx7 && self.fields[Offset] == constant::LITERAL {
            self.fields[Offset] = (self.literal(false)? as u32).wrapping_mul(4);
        } else if self.fields[HasScalarOffset] == 0 {
            self.fields[ScalarOffset] = self.take(Offset) & 0x7f;
            self.fields[HasScalarOffset] = 1;
        }
        Ok(())
    }

    fn instruction(&mut self, op: Op, form: Form) -> Result<Inst, &'static str> {
        let mods = self.fields.to_modifiers().ok_or(UNKNOWN)?;
        let mut inst = Inst { op, form, operands: op.operands().iter().map(|_| Operand::Off).collect(), mods };
        if op.format() == Format::Flat && self.target.has(Features::FLAT_SGPR_BASE) {
            let base = scalar_register(self.fields[Base], 2, self.target).ok_or(UNKNOWN)?;
            inst.operands.extend((base != Reg::NULL).then_some(base.into()));
        }
        // Backwards, since the width of a global address depends on the operand after it.
        for (index, info) in op.operands().iter().enumerate().rev() {
            if !self.is_off(&inst, info) {
                inst.operands[index] = self.operand(&mut inst, index, info)?;
            }
        }
        if op.is(Traits::ATOMIC) {
            inst.mods.cache.0 &= !1;
        }
        Ok(inst)
    }

    fn is_off(&self, inst: &Inst, info: &OperandInfo) -> bool {
        let (target, fields) = (self.target, &self.fields);
        let no_base = || fields[Base] == NO_BASE || Some(fields[Base]) == null_code(target);
        info.accepts.contains(Accepts::OFF)
            && match (inst.op.format(), info.role) {
                (Format::Exp, role) => fields[ExportMask] >> (role as u8 - Role::Src0 as u8) & 1 == 0,
                (Format::Tensor, _) => [fields[Src2], fields[Src3]].map(Some) == [null_code(target); 2],
                (Format::Vopc, _) => target.has(Features::CMPX_WRITES_ONLY_EXEC),
                (_, Role::Dst) if inst.op.is(Traits::ATOMIC) => fields[CacheBits] & 1 == 0,
                (_, Role::Dst) => inst.mods.lds,
                (_, Role::Base) => no_base(),
                (_, Role::Offset) => fields[HasScalarOffset] == 0,
                (Format::Scratch, _) if target.has(Features::SCRATCH_SGPR_AND_VGPR) => fields[HasAddress] == 0,
                (Format::Scratch, _) => fields[Base] != null_code(target).unwrap_or(NO_BASE),
                _ => !(inst.mods.offen || inst.mods.idxen || inst.mods.addr64),
            }
    }

    fn operand(&mut self, inst: &mut Inst, index: usize, info: &OperandInfo) -> Result<Operand, &'static str> {
        let (op, target) = (inst.op, self.target);
        let (ty, count) = (operand_type(inst, index), operand_dwords(inst, index, target));
        let code = Field::of(info.role).map_or(constant::LITERAL, |field| self.fields[field]);
        let narrow = matches!(inst.form, Form::E32 | Form::Sdwa | Form::Dpp | Form::Dpp8);
        let is_vector = if op.format().is_valu() && index >= op.destination_count() {
            code >= VGPR_SOURCE
        } else {
            info.accepts.intersects(Accepts::VGPR | Accepts::AGPR)
        };
        match ty {
            Type::Imm16 => return Ok(Operand::Imm(code.into())),
            Type::Label => return Ok(Operand::Imm(code as i16 as u64)),
            Type::LaneMask if narrow && self.fields[HasScalarDst] == 0 => return Ok(Reg::vcc(target).into()),
            _ => {}
        }
        if is_vector {
            let mut number = code & !VGPR_SOURCE;
            if narrow && info.accepts.contains(Accepts::HALF) && target.has(Features::TRUE16) && number >= HIGH_HALF {
                number -= HIGH_HALF;
                inst.mods.op_sel |= op_sel_bit(inst, index);
            }
            let reg = Reg { file: self.vector_file(op, info), index: number as u16, count };
            return if reg.end() <= target.nameable_vgprs() { Ok(reg.into()) } else { Err(UNKNOWN) };
        }
        let takes_64_bits = ty.bits(target) == 64 && target.has(Features::LITERAL_64);
        if takes_64_bits && (code == constant::LITERAL_64 || info.role == Role::Literal) {
            inst.operands[index] = Operand::Imm(self.literal(true)?);
            if !constant::is_wide_literal(inst, index, target) {
                inst.mods.lit64 |= op_sel_bit(inst, index);
            }
            return Ok(inst.operands[index]);
        }
        if code == constant::LITERAL {
            return Ok(Operand::Imm(constant::from_literal(self.literal(false)? as u32, ty, target)));
        }
        let register = || scalar_register(code, count, target).map(Operand::Reg);
        constant::from_inline_code(code, ty, target).map(Operand::Imm).or_else(register).ok_or(UNKNOWN)
    }

    fn vector_file(&self, op: Op, info: &OperandInfo) -> File {
        let is_agpr = match info.role {
            _ if !info.accepts.contains(Accepts::AGPR) => false,
            _ if !info.accepts.contains(Accepts::VGPR) => true,
            Role::Src0 => self.fields[AccSources] & 1 != 0,
            Role::Src1 => self.fields[AccSources] & 2 != 0,
            Role::Address if !op.is(Traits::GDS_ONLY) => false,
            _ => self.fields[Acc] != 0 || op.is(Traits::MFMA) && !self.target.has(Features::UNIFIED_VGPRS),
        };
        if is_agpr { File::Agpr } else { File::Vgpr }
    }

    /// Replaces the one address tuple with the NSA list, if there is one.
    fn image_addresses(&mut self, inst: &mut Inst) -> Result<(), &'static str> {
        let mut numbers = vec![self.fields[Address] as u8];
        if self.target.generation() == Generation::Gfx12 {
            numbers.extend(self.fields[MoreAddresses].to_le_bytes());
        }
        for _ in 0..self.fields[NsaDwords] {
            numbers.extend(self.next_dword()?.to_le_bytes());
        }
        if numbers.len() > 1 {
            let parts = ImageAddress::parts(inst.op, &inst.mods, self.target);
            let numbers = numbers.get(..parts.len()).ok_or(UNKNOWN)?;
            inst.operands.pop();
            inst.operands
                .extend(numbers.iter().zip(parts).map(|(&number, count)| Reg::vgpr(number.into(), count).into()));
        }
        Ok(())
    }
}
