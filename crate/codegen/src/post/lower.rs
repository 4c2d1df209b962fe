//! Replaces variables by their registers, and pseudo instructions by real ones.

use cranelift_entity::{EntityRef, SecondaryMap};
use gfxc_isa::{Features, Operand, Reg, Reloc, op};

use super::frame::{FrameCode, set_up_scratch};
use super::{Code, Demand, Line, Out, Reach, Role, imm};
use crate::mir::{self, Bank, Block, Function, Inst, Opcode, OperandRef, PhysReg, Reason, Relocation, Word};
use crate::opt::constant_bits;
use crate::target::Context;

struct Lowerer<'a> {
    func: &'a Function,
    frame: &'a FrameCode<'a>,
    positions: SecondaryMap<Block, u32>,
    out: Out<'a>,
    /// Counts inline assembly, for `${:uid}`.
    asm_count: usize,
}

/// Fails with an instruction whose inline assembly names an operand that it lacks.
pub fn lower(
    cx: &Context,
    func: &Function,
    frame: &FrameCode,
    entry: &crate::target::abi::Entry,
) -> Result<Code, Option<gfxc_ir::Value>> {
    let (mut blocks, mut symbols) = (Vec::new(), Vec::new());
    let out = Out { lines: Vec::new(), symbols: &mut symbols, reason: Reason::Frame, origin: None };
    let mut lowerer = Lowerer { func, frame, positions: SecondaryMap::new(), out, asm_count: cx.id.index() << 16 };
    func.order.iter().zip(0..).for_each(|(&block, position)| lowerer.positions[block] = position);
    set_up_scratch(cx, entry, &func.frame, &mut lowerer.out);
    frame.prologue(&mut lowerer.out);
    for &block in &func.order {
        // Waits and hints are still to come, and lines are too large to move for them.
        let count = func.blocks[block].insts.len();
        lowerer.out.lines.reserve_exact(count + count / 4 + 1);
        for inst in func.insts_of(block) {
            lowerer.instruction(inst).ok_or(inst.origin)?;
        }
        blocks.push(std::mem::take(&mut lowerer.out.lines));
    }
    Ok(Code { blocks, symbols })
}

impl Lowerer<'_> {
    fn place(&self, word: Word) -> Option<PhysReg> {
        match word {
            Word::Var(var) => self.frame.allocation.places[var.index()],
            Word::Fixed(place) => Some(place),
            Word::FrameBase => self.frame.base(),
            _ => None,
        }
    }

    fn operand(&mut self, operand: OperandRef) -> Operand {
        let words = operand.words;
        if let Some((offset, place)) =
            words.iter().enumerate().find_map(|(offset, &word)| Some((offset, self.place(word)?)))
        {
            return PhysReg { index: place.index - offset as u16, ..place }.register(words.len()).into();
        }
        match words {
            [Word::Label(block)] => Operand::label(self.positions[*block]),
            [Word::Symbol(index)] => {
                let symbol = &self.func.symbols[*index as usize];
                let reloc = if symbol.relocation == Relocation::AbsoluteHigh { Reloc::Abs32Hi } else { Reloc::Abs32Lo };
                self.out.symbol(symbol.name.clone(), reloc)
            }
            _ => constant_bits(words).map_or(Operand::Off, Operand::Imm),
        }
    }

    /// The registers of an instruction's hidden sources.
    fn implicit_reads(&self, inst: &Inst) -> Box<[Reg]> {
        if inst.uses().all(|source| !source.hidden) {
            return Box::default();
        }
        let mut reads = Vec::new();
        for hidden in inst.uses().filter(|source| source.hidden && source.tie.is_none()) {
            reads.extend(hidden.words.iter().filter_map(|&word| self.place(word)).map(|place| place.register(1)));
        }
        reads.into()
    }

    fn instruction(&mut self, inst: &Inst) -> Option<()> {
        (self.out.reason, self.out.origin) = (inst.reason, inst.origin);
        match inst.opcode {
            Opcode::Real(op) => {
                let mut operands = gfxc_isa::Operands::new();
                for operand in inst.operands.iter().filter(|operand| !operand.hidden) {
                    operands.push(self.operand(operand));
                }
                self.out.lines.push(Line {
                    inst: gfxc_isa::Inst { op, form: inst.form, operands, mods: *inst.mods },
                    role: Role::Plain,
                    implicit: self.implicit_reads(inst),
                    reason: inst.reason,
                    origin: inst.origin,
                    second_origin: None.into(),
                    frame_object: inst.access.as_ref().and_then(|access| access.frame_object).into(),
                    reach: inst.access.as_deref().map_or(Reach::Nothing, Reach::in_global_memory),
                    lds_reach: inst.access.as_deref().map_or(Reach::Anything, Reach::in_lds),
                    is_ordered: inst.access.as_ref().is_some_and(|access| access.ordered && access.fill.is_none()),
                    number: 0,
                    cover: None,
                });
            }
            Opcode::Copy => self.copy(inst),
            Opcode::Address => self.address(inst),
            Opcode::ReadIndexed | Opcode::WriteIndexed => self.indexed(inst),
            Opcode::Call(_) => {
                let target = self.operand(inst.uses().at(0));
                self.out.emit(op::S_SWAPPC_B64, &[PhysReg::RETURN_ADDRESS.register(2).into(), target]);
                self.out.last().role = Role::Call;
            }
            Opcode::Leave => self.leave(inst),
            Opcode::ReturnToEpilog => self.out.emit_role(Role::ReturnToEpilog),
            Opcode::Wait(pending) => self.out.emit_role(Role::Wait(Demand::Drain(pending))),
            Opcode::AsyncMark => self.out.emit_role(Role::Wait(Demand::Mark)),
            Opcode::WaitForMark => {
                let marks = inst.source(0).constant().map_or(0, |marks| marks.min(u8::MAX.into()) as u8);
                self.out.emit_role(Role::Wait(Demand::AllButMarks(marks)));
            }
            Opcode::InlineAsm(index) => {
                let asm = &self.func.inline_asm[index as usize];
                let operands: Vec<Operand> = inst.operands.iter().map(|operand| self.operand(operand)).collect();
                self.asm_count += 1;
                let text = self.fill_in(&asm.text, inst, &operands)?;
                let text = self.out.text(text);
                self.out.emit_role(Role::Asm(text));
                let clobbered = Bank::REGISTERS
                    .into_iter()
                    .flat_map(|bank| asm.clobbers.of_bank(bank))
                    .map(|place| place.register(1));
                self.out.last().implicit =
                    operands.iter().filter_map(|operand| operand.reg()).chain(clobbered).collect();
            }
            Opcode::Inputs
            | Opcode::Undefined
            | Opcode::ScheduleBarrier
            | Opcode::ScheduleGroup
            | Opcode::Interleave
            | Opcode::MemoryFence => {}
            Opcode::Phi
            | Opcode::LiveLanes
            | Opcode::OuterLanes
            | Opcode::Synchronize(_)
            | Opcode::Waterfall
            | Opcode::EndWaterfall => {
                unreachable!("an earlier pass replaces {:?}", inst.opcode)
            }
        }
        Some(())
    }

    fn copy(&mut self, inst: &Inst) {
        let (Some(to), from) = (self.place(inst.result()), self.place(inst.source(0))) else { return };
        if from == Some(to) {
            return;
        }
        let (destination, source, frame) = (to.register(1).into(), self.operand(inst.operands.at(1)), self.frame);
        let slot = |place: PhysReg| frame.layout.spill_slots[usize::from(place.index)];
        match (to.bank, from.map(|from| (from.bank, from))) {
            (Bank::Lane, _) => frame.write_lane(&mut self.out, to.index.into(), source),
            (_, Some((Bank::Lane, lane))) => frame.read_lane(&mut self.out, lane.index.into(), destination),
            (Bank::Stack, Some((_, from))) => frame.transfer(&mut self.out, from, slot(to), true),
            (_, Some((Bank::Stack, from))) => frame.transfer(&mut self.out, to, slot(from), false),
            (Bank::Scalar, _) => self.out.emit(op::S_MOV_B32, &[destination, source]),
            (Bank::Accum, Some((Bank::Accum, _))) => {
                match frame.allocation.spare_vgpr.map(|spare| spare.register(1).into()) {
                    Some(spare) => {
                        self.out.emit(op::V_ACCVGPR_READ_B32, &[spare, source]);
                        self.out.emit(op::V_ACCVGPR_WRITE_B32, &[destination, spare]);
                    }
                    None => self.out.emit(op::V_ACCVGPR_MOV_B32, &[destination, source]),
                }
            }
            (Bank::Accum, _) => self.out.emit(op::V_ACCVGPR_WRITE_B32, &[destination, source]),
            (_, Some((Bank::Accum, _))) => self.out.emit(op::V_ACCVGPR_READ_B32, &[destination, source]),
            _ => self.out.emit(op::V_MOV_B32, &[destination, source]),
        }
    }

    /// gfx9 has no relative moves, but a mode in which any move is one.
    fn indexed(&mut self, inst: &Inst) {
        const INDEXES_SOURCE: u32 = 1;
        const INDEXES_DESTINATION: u32 = 8;
        let is_write = inst.opcode == Opcode::WriteIndexed;
        let (tuple, single) =
            if is_write { (inst.operands.at(0), inst.uses().at(2)) } else { (inst.uses().at(0), inst.operands.at(0)) };
        let (Operand::Reg(tuple), single, index) =
            (self.operand(tuple), self.operand(single), self.operand(inst.uses().at(1)))
        else {
            return;
        };
        let (relative, mode, operands) = match is_write {
            true => (op::V_MOVRELD_B32, INDEXES_DESTINATION, [tuple.part(0, 1).into(), single]),
            false => (op::V_MOVRELS_B32, INDEXES_SOURCE, [single, tuple.part(0, 1).into()]),
        };
        let has_relative = relative.exists(&self.func.target);
        if has_relative {
            self.out.emit(op::S_MOV_B32, &[Reg::M0.into(), index]);
        } else {
            self.out.emit(op::S_SET_GPR_IDX_ON, &[index, imm(mode)]);
        }
        self.out.emit(if has_relative { relative } else { op::V_MOV_B32 }, &operands);
        let line = self.out.last();
        (line.implicit, line.role) =
            ([tuple, Reg::M0].into(), if is_write { Role::IndexedWrite } else { Role::IndexedRead });
        if !has_relative {
            self.out.emit(op::S_SET_GPR_IDX_OFF, &[]);
        }
    }

    /// The addends depend on what hazards put between these, so they are filled in when the text is written.
    fn address(&mut self, inst: &Inst) {
        let (Operand::Reg(pair), Word::Symbol(index)) = (self.operand(inst.operands.at(0)), inst.source(0)) else {
            return;
        };
        let (symbol, low, high) = (&self.func.symbols[index as usize], pair.part(0, 1).into(), pair.part(1, 1).into());
        if self.func.target.has(Features::LITERAL_64) {
            let reloc = if symbol.relocation == Relocation::OffsetTable { Reloc::GotPcRel } else { Reloc::Rel64 };
            let distance = self.out.symbol(symbol.name.clone(), reloc);
            self.out.emit(op::S_GETPC_B64, &[pair.into()]);
            return self.out.emit(op::S_ADD_NC_U64, &[pair.into(), pair.into(), distance]);
        }
        let halves = match symbol.relocation {
            Relocation::OffsetTable => [Reloc::GotPcRel32Lo, Reloc::GotPcRel32Hi],
            _ => [Reloc::Rel32Lo, Reloc::Rel32Hi],
        };
        let halves = halves.map(|reloc| self.out.symbol(symbol.name.clone(), reloc));
        self.out.emit(op::S_GETPC_B64, &[pair.into()]);
        if self.func.target.has(Features::GETPC_ZERO_EXTENDS) {
            self.out.emit(op::S_SEXT_I32_I16, &[high, high]);
        }
        self.out.emit(op::S_ADD_U32, &[low, low, halves[0]]);
        self.out.emit(op::S_ADDC_U32, &[high, high, halves[1]]);
    }

    fn leave(&mut self, inst: &Inst) {
        self.out.reason = Reason::Frame;
        self.frame.epilogue(&mut self.out);
        self.out.reason = inst.reason;
        let (address, target) = (self.operand(inst.uses().at(0)), &self.func.target);
        let exec = Reg::exec(target).into();
        match inst.uses().skip(2).map(|operand| self.operand(operand)).collect::<Vec<_>>()[..] {
            [mask] => self.out.emit(if target.is_wave32() { op::S_MOV_B32 } else { op::S_MOV_B64 }, &[exec, mask]),
            [mask, vgprs, fallback_mask, fallback] => {
                // Nothing may still be on its way to a register that is given back.
                self.out.emit_role(Role::Wait(Demand::Drain(mir::Pending::LOADS | mir::Pending::LDS)));
                self.out.emit(op::S_ALLOC_VGPR, &[vgprs]);
                self.out.emit(op::S_CSELECT_B32, &[exec, mask, fallback_mask]);
                self.out.emit(op::S_CSELECT_B64, &[address, address, fallback]);
            }
            _ => {}
        }
        self.out.emit(op::S_SETPC_B64, &[address]);
        self.out.last().role =
            if inst.source(0) == Word::Fixed(PhysReg::RETURN_ADDRESS) { Role::Return } else { Role::Jump };
    }

    /// Replaces `$N`, `${N}`, `${N:c}`, `${N:n}`, `${:uid}` and `$$`.
    fn fill_in(&self, template: &str, inst: &Inst, operands: &[Operand]) -> Option<String> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let name;
            (name, rest) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}')?,
                None if after.starts_with('$') => after.split_at(1),
                None => after.split_at(after.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(after.len())),
            };
            let (number, modifier) = name.split_once(':').unwrap_or((name, ""));
            match (number, modifier) {
                ("$", _) => text.push('$'),
                ("", "uid") => text.push_str(&self.asm_count.to_string()),
                ("", "comment") => text.push(';'),
                _ => {
                    let index: usize = number.parse().ok()?;
                    self.write_operand(*operands.get(index)?, inst.operands.at(index).words.len(), modifier, &mut text);
                }
            }
        }
        Some(text + rest)
    }

    fn write_operand(&self, operand: Operand, dwords: usize, modifier: &str, text: &mut String) {
        match operand {
            Operand::Reg(reg) => gfxc_isa::print_register(reg, text),
            Operand::Symbol(symbol) => text.push_str(&self.out.symbols[(symbol.id - super::FIRST_SYMBOL) as usize]),
            Operand::Imm(bits) => text.push_str(&match (gfxc_ir::sign_extend(bits, 32 * dwords as u32), modifier) {
                (value, "n") => value.wrapping_neg().to_string(),
                (value, "c") | (value @ -16..=64, _) => value.to_string(),
                _ => format!("{bits:#x}"),
            }),
            Operand::Off => text.push_str("off"),
        }
    }
}
