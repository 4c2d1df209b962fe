//! One function's text, and the resources that its final instructions use.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use gfxc_analysis::graph::loop_nest;
use gfxc_ir::{Body, Diagnostic, FuncId, MdId, Op};
use gfxc_isa::{Features, Format, Inst, Operand, Reg, Reloc, op, operand_dwords, print, size, validate};
use gfxc_opt::KeptAlloca;

use super::{describe, slots};
use crate::emit::{CompiledFunction, LineInfo};
use crate::mir::frame::{Kind, Object};
use crate::mir::{Bank, PhysReg, Reason, RegisterSet};
use crate::post::frame::FrameCode;
use crate::post::{Code, FIRST_SYMBOL, Line, Role};
use crate::target::{Context, SourcePlace};
use gfxc_object::abi;

use crate::isel::{Interface, SCALAR_LOADS};

/// With kernel arguments preloaded, firmware enters this far after the label; older firmware enters at the label.
const PRELOAD_ENTRY_ALIGNMENT: u32 = 8;

#[derive(Clone)]
pub struct Compiled {
    /// From after the function's label to its last instruction.
    pub text: String,
    pub report: CompiledFunction,
    pub abi: abi::Function,
    /// The registers that a call of it destroys.
    pub clobbers: RegisterSet,
    pub callees: Vec<Option<FuncId>>,
    pub outgoing_bytes: u32,
    pub warnings: Vec<Diagnostic>,
}

struct Writer<'a> {
    cx: &'a Context<'a>,
    body: &'a Body,
    code: &'a Code,
    label_prefix: &'a str,
    slot_of: SecondaryMap<Object, u32>,
    text: String,
    line: u32,
    infos: Vec<LineInfo>,
    bytes: u32,
    /// Where the program counter was last read.
    pc: u32,
    mentioned: RegisterSet,
    written: RegisterSet,
    uses_flat: bool,
    /// What the last `.loc` said.
    source_place: Option<SourcePlace>,
    attachment: Option<MdId>,
}

pub fn write_function(
    cx: &Context,
    body: &Body,
    code: &Code,
    frame: &FrameCode,
    interface: Interface,
    kept: &[KeptAlloca],
    label_prefix: &str,
) -> Result<Compiled, Diagnostic> {
    let (slots, slot_of) = slots::table(body, frame, kept);
    let line_count = code.blocks.iter().map(Vec::len).sum::<usize>();
    let (text, infos) = (String::with_capacity(40 * line_count), Vec::with_capacity(line_count));
    let (mentioned, written) = Default::default();
    let mut writer = Writer {
        cx,
        body,
        code,
        label_prefix,
        slot_of,
        text,
        line: 0,
        infos,
        bytes: 0,
        pc: 0,
        mentioned,
        written,
        uses_flat: false,
        source_place: None,
        attachment: None,
    };
    writer.locate(cx.function.global.metadata.get("dbg"));
    // The firmware of gfx12.5 has always preloaded.
    if !cx.settings.target.has(Features::GFX1250_INSTS) {
        writer.preload_header(&interface);
    }
    writer.blocks()?;

    let (entry, allocation, is_entry) = (&interface.entry, frame.allocation, cx.function.conv.is_entry());
    let used = writer.mentioned.union(allocation.pinned);
    let mut abi = describe::function(cx, &interface);
    let has_wave_offset = entry.wave_offset.is_some()
        && (frame.layout.size > 0 || frame.frame.uses_scratch || abi.inputs.scratch_wave_offset);
    abi.inputs.scratch_wave_offset = has_wave_offset && is_entry;
    abi.code_bytes = writer.bytes;
    abi.sgprs = used.extent(Bank::Scalar).max(u32::from(entry.sgprs) + u32::from(has_wave_offset));
    (abi.vgprs, abi.agprs) = (used.extent(Bank::Vector).max(entry.vgprs.into()), used.extent(Bank::Accum));
    abi.uses_vcc = used.contains(PhysReg::VCC) || used.contains(PhysReg::VCC.plus(1));
    abi.uses_flat_scratch = used.contains(PhysReg::FLAT_SCRATCH) || (writer.uses_flat && !is_entry);
    (abi.spilled_sgprs, abi.spilled_vgprs) = (allocation.spilled_sgprs, allocation.spilled_vgprs);
    (abi.frame_bytes, abi.frame_is_dynamic) = (frame.layout.size, frame.frame.is_dynamic);
    abi.trap_save_bytes = frame.frame.trap_save_bytes;

    let restored = crate::target::abi::preserved(cx.function.conv, &abi.target).without(interface.results);
    let tail_clobbers = interface.tail_clobbers(cx);
    let outgoing = frame.frame.objects.values().find(|object| object.kind == Kind::OutgoingArguments);
    Ok(Compiled {
        text: writer.text,
        report: CompiledFunction {
            span: cx.function.global.span,
            instructions: writer.infos,
            slots,
            ..CompiledFunction::default()
        },
        abi,
        clobbers: writer.written.union(allocation.clobbered).union(tail_clobbers).without(restored),
        callees: interface.callees,
        outgoing_bytes: outgoing.map_or(0, |object| object.size),
        warnings: interface.warnings,
    })
}

impl Writer<'_> {
    fn plain_line(&mut self, text: std::fmt::Arguments) {
        _ = writeln!(self.text, "{text}");
        self.line += 1;
    }

    /// Loads the preloaded arguments for firmware that does not, and joins the real entry.
    fn preload_header(&mut self, interface: &Interface) {
        let (entry, prefix) = (&interface.entry, self.label_prefix);
        let (Some(segment), (dwords @ 1.., first)) =
            (entry.place_of(crate::target::abi::Needs::KERNARG_PTR), entry.preloaded)
        else {
            return;
        };
        let (target, mut done) = (&self.cx.settings.target, 0);
        while done < dwords {
            let start = u32::from(first) + done;
            let fits = |&(width, [op, _]): &(u32, [gfxc_isa::Op; 2])| {
                width <= dwords - done && start.is_multiple_of(width.next_power_of_two().min(4)) && op.exists(target)
            };
            let Some((width, [op, _])) = SCALAR_LOADS.into_iter().find(fits) else { break };
            let result = Reg::sgpr(start as u16, width as u8);
            let mut load = Inst::new(op, &[result.into(), segment.register(2).into(), Operand::Off]);
            load.mods.offset = 4 * done as i32;
            let mut text = String::new();
            print(&load, target, &|_, _| {}, &mut text);
            self.plain_line(format_args!("\t{text}"));
            done += width;
        }
        self.plain_line(format_args!("\ts_waitcnt lgkmcnt(0)"));
        self.plain_line(format_args!("\ts_branch {prefix}entry"));
        self.plain_line(format_args!("\t.p2align\t{PRELOAD_ENTRY_ALIGNMENT}"));
        self.plain_line(format_args!("{prefix}entry:"));
        self.bytes = 1 << PRELOAD_ENTRY_ALIGNMENT;
    }

    fn blocks(&mut self) -> Result<(), Diagnostic> {
        let (code, prefix) = (self.code, self.label_prefix);
        let (mut is_target, mut has_loop) = (vec![false; code.blocks.len()], false);
        for (index, lines) in code.blocks.iter().enumerate() {
            for target in lines.iter().filter_map(Line::branch_target) {
                (is_target[target], has_loop) = (true, has_loop || target <= index);
            }
        }
        let last = code.blocks.iter().rposition(|lines| !lines.is_empty());
        let (depths, mut leaves_early) = (if has_loop { loop_depths(&code.blocks) } else { Default::default() }, false);
        for (index, lines) in code.blocks.iter().enumerate() {
            match depths.get(&index) {
                Some(depth) => self.plain_line(format_args!("{prefix}{index}: ; loop header, depth {depth}")),
                None if is_target[index] => self.plain_line(format_args!("{prefix}{index}:")),
                None => {}
            }
            for line in lines {
                self.note_registers(line);
                match &line.role {
                    Role::Asm(text) => self.inline_asm(code.text(*text), line),
                    Role::Label(name) => self.plain_line(format_args!("{}:", code.text(*name))),
                    Role::Align => {
                        self.plain_line(format_args!("\t.p2align\t{}", crate::post::CACHE_LINE.ilog2()));
                        self.bytes = self.bytes.next_multiple_of(crate::post::CACHE_LINE);
                    }
                    Role::ReturnToEpilog if Some(index) == last => {
                        self.plain_line(format_args!("\t; return to shader part epilog"))
                    }
                    Role::ReturnToEpilog => {
                        self.plain_line(format_args!("\ts_branch {prefix}end"));
                        (self.bytes, leaves_early) = (self.bytes + 4, true);
                    }
                    _ => self.instruction(line)?,
                }
            }
        }
        if leaves_early {
            self.plain_line(format_args!("{prefix}end:"));
        }
        Ok(())
    }

    fn note_registers(&mut self, line: &Line) {
        let named = line.inst.operands.iter().filter_map(|operand| operand.reg()).chain(line.implicit.iter().copied());
        named.filter(|reg: &Reg| !reg.fits_any_width()).for_each(|reg| self.mentioned.insert_tuple(reg));
        line.writes().for_each(|reg| self.written.insert_tuple(reg));
        if matches!(line.role, Role::Asm(_)) {
            line.implicit.iter().for_each(|&reg| self.written.insert_tuple(reg));
        }
        self.uses_flat |= matches!(line.inst.op.format(), Format::Flat | Format::Scratch);
    }

    fn locate(&mut self, attachment: Option<MdId>) {
        if attachment.is_none() || std::mem::replace(&mut self.attachment, attachment) == attachment {
            return;
        }
        let place = attachment.and_then(|id| self.cx.plan.source_files.place(self.cx.module, id));
        if let Some([file, line, column]) = place.filter(|_| place != self.source_place) {
            self.text.push_str("\t.loc\t");
            for (number, after) in [(file, ' '), (line, ' '), (column, '\n')] {
                gfxc_isa::decimal(number.into(), &mut self.text);
                self.text.push(after);
            }
            self.line += 1;
            self.source_place = place;
        }
    }

    fn describe_line(&mut self, line: &Line) {
        self.locate(line.origin.and_then(|value| self.body[value].loc.expand()));
        let span = |origin: Option<gfxc_ir::Value>| origin.map_or(gfxc_ir::Span::NONE, |value| self.body[value].span);
        self.infos.push(LineInfo {
            line: self.line,
            span: span(line.origin),
            second_span: span(line.second_origin.expand()),
            reason: line.reason,
            slot: line.frame_object.map(|object| self.slot_of[object]),
        });
    }

    fn inline_asm(&mut self, text: &str, line: &Line) {
        self.plain_line(format_args!("\t;;#ASMSTART"));
        for statement in text.lines().map(str::trim) {
            self.describe_line(line);
            self.plain_line(format_args!("\t{statement}"));
            self.bytes += if statement.starts_with([';', '.']) || statement.is_empty() { 0 } else { 8 };
        }
        self.plain_line(format_args!("\t;;#ASMEND"));
    }

    fn instruction(&mut self, line: &Line) -> Result<(), Diagnostic> {
        let (target, symbols, prefix) = (&self.cx.settings.target, &self.code.symbols, self.label_prefix);
        let adjusted = self.with_addend(&line.inst).or_else(|| self.without_padding(&line.inst));
        let inst = adjusted.as_ref().unwrap_or(&line.inst);
        let names = |id: u32, out: &mut String| match id.checked_sub(FIRST_SYMBOL) {
            Some(index) => out.push_str(&symbols[index as usize]),
            None => _ = write!(out, "{prefix}{id}"),
        };
        self.describe_line(line);
        let start = self.text.len() + 1;
        self.text.push('\t');
        print(inst, target, &names, &mut self.text);

        // An intrinsic's immediates come from the input, and may be ones that no encoding holds.
        let is_asked_for = line.reason == Reason::Selected
            && line.origin.is_some_and(|value| matches!(self.body[value].op, Op::Target(_)));
        if let Some(Err(error)) = (is_asked_for || self.cx.options.verify).then(|| validate(inst, target)) {
            let message = format!("{} cannot encode `{}`: {error}", target.processor.name, &self.text[start..]);
            assert!(is_asked_for, "in @{}: {message}", self.cx.function.global.name);
            return Err(Diagnostic::error(self.cx.span_of(self.body, line.origin), message));
        }
        self.text.push_str(match line.reason {
            Reason::Spill => " ; spill\n",
            Reason::Reload => " ; reload\n",
            _ => "\n",
        });
        self.line += 1;
        self.bytes += size(inst, target);
        if inst.op == op::S_GETPC_B64 {
            self.pc = self.bytes;
        }
        Ok(())
    }

    /// Some processors need 16-bit image data to be followed by registers that the assembler does not count.
    fn without_padding(&self, inst: &Inst) -> Option<Inst> {
        let (Format::Mimg, true, Some(&Operand::Reg(data))) = (inst.op.format(), inst.mods.d16, inst.operands.first())
        else {
            return None;
        };
        let has_warning = inst.mods.lwe && !inst.mods.tfe && inst.op.destination_count() > 0;
        let count = data.count.min(operand_dwords(inst, 0, &self.cx.settings.target) + u8::from(has_warning));
        let mut inst = inst.clone();
        inst.operands[0] = Operand::Reg(Reg { count, ..data });
        Some(inst)
    }

    /// A relative relocation counts from its own literal, but is added to the program counter read earlier.
    fn with_addend(&self, inst: &Inst) -> Option<Inst> {
        let Some(&Operand::Symbol(symbol)) = inst.operands.last() else { return None };
        (!matches!(symbol.reloc, Reloc::Plain | Reloc::Abs32Lo | Reloc::Abs32Hi | Reloc::Abs64)).then(|| {
            let mut inst = inst.clone();
            inst.operands[2] =
                Operand::Symbol(gfxc_isa::Symbol { addend: (self.bytes + 4 - self.pc) as i32, ..symbol });
            inst
        })
    }
}

/// By the block that heads each loop.
fn loop_depths(blocks: &[Vec<Line>]) -> std::collections::BTreeMap<usize, u32> {
    let successors = |(index, lines): (usize, &Vec<Line>)| {
        let falls_through = index + 1 < blocks.len() && !lines.last().is_some_and(Line::ends_flow);
        lines.iter().filter_map(Line::branch_target).chain(falls_through.then_some(index + 1)).collect()
    };
    let edges: Vec<Vec<usize>> = blocks.iter().enumerate().map(successors).collect();
    loop_nest(&edges).into_iter().map(|cycle| (cycle.header, cycle.depth)).collect()
}
