//! How an entry point finds its scratch memory, on processors that do not set it up themselves.

use gfxc_ir::CallConv;
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Generation, Operand, Reg, Reloc, Target, op};

use crate::mir::frame::Frame;
use crate::post::{Out, imm};
use crate::target::Os;
use crate::target::abi::{Entry, Needs, is_merged_stage};
use crate::target::{Context, parse_number};

pub fn set_up_scratch(cx: &Context, entry: &Entry, frame: &Frame, out: &mut Out) {
    let Some(wave_offset) = entry.wave_offset.map(|place| Operand::from(place.register(1))) else { return };
    let (target, init) = (&cx.settings.target, entry.place_of(Needs::FLAT_SCRATCH).map(|place| place.register(2)));
    if target.has(Features::FLAT_SCRATCH_ABI) {
        if frame.uses_scratch {
            let init = init.unwrap_or_else(|| load_flat_scratch_base(cx, frame, out));
            set_flat_scratch(target, init, wave_offset, out);
        }
        return;
    }
    if let Some(init) = init {
        set_flat_scratch(target, init, wave_offset, out);
    }
    if !frame.uses_scratch {
        return;
    }
    let descriptor = Reg::sgpr(frame.descriptor, 4);
    let word = |index: u8| Operand::from(descriptor.part(index, 1));
    if cx.os == Os::Pal {
        const WAVE64_STRIDE_BIT: u32 = 21;
        load_from_global_table(cx, descriptor, out);
        if target.is_wave32() {
            out.emit(op::S_BITSET0_B32, &[word(3), imm(WAVE64_STRIDE_BIT)]);
        }
    } else if !entry.has_scratch_descriptor {
        let (base, pointer) = (descriptor.part(0, 2).into(), Reg::sgpr(0, 2).into());
        match (entry.has_implicit_buffer, cx.function.conv) {
            (true, CallConv::Cs) => out.emit(op::S_MOV_B64, &[base, pointer]),
            (true, _) => out.emit(op::S_LOAD_DWORDX2, &[base, pointer, Operand::Off]),
            (false, _) => {
                for (index, name) in [(0, "SCRATCH_RSRC_DWORD0"), (1, "SCRATCH_RSRC_DWORD1")] {
                    let symbol = out.symbol(name.into(), Reloc::Plain);
                    out.emit(op::S_MOV_B32, &[word(index), symbol]);
                }
            }
        }
        out.emit(op::S_MOV_B32, &[word(2), imm(u32::MAX)]);
        out.emit(op::S_MOV_B32, &[word(3), imm(last_descriptor_word(target))]);
    }
    out.emit(op::S_ADD_U32, &[word(0), word(0), wave_offset]);
    out.emit(op::S_ADDC_U32, &[word(1), word(1), imm(0)]);
}

/// Swizzled by lane, in elements of four bytes.
fn last_descriptor_word(target: &Target) -> u32 {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 => 0xe8_f000,
        Generation::Gfx8 => 0xe8_0000,
        Generation::Gfx9 => 0xe0_0000,
        _ if target.is_wave32() => 0x31c1_6000,
        _ => 0x31e1_6000,
    }
}

/// Loads the start of the scratch descriptor, or all of it, from PAL's global table. PAL passes the low half of the
/// table's address; the high half is the code's own, unless an attribute gives it.
fn load_from_global_table(cx: &Context, result: Reg, out: &mut Out) {
    let (target, table) = (&cx.settings.target, result.part(0, 2));
    match cx.function.attrs.string("amdgpu-git-ptr-high").and_then(parse_number).filter(|&high| high != u32::MAX) {
        Some(high) => out.emit(op::S_MOV_B32, &[table.part(1, 1).into(), imm(high)]),
        None => out.emit(op::S_GETPC_B64, &[table.into()]),
    }
    let low = Reg::sgpr(if is_merged_stage(cx.function.conv, target) { 8 } else { 0 }, 1);
    out.emit(op::S_MOV_B32, &[table.part(0, 1).into(), low.into()]);
    let load = if result.count == 4 { op::S_LOAD_DWORDX4 } else { op::S_LOAD_DWORDX2 };
    out.emit(load, &[result.into(), table.into(), Operand::Off]);
    out.last().inst.mods.offset = if cx.function.conv == CallConv::Cs { 16 } else { 0 };
}

/// PAL passes no base for flat scratch, so it is taken from the low 48 bits of the descriptor.
fn load_flat_scratch_base(cx: &Context, frame: &Frame, out: &mut Out) -> Reg {
    let base = Reg::sgpr(frame.first_free_sgpr.next_multiple_of(2), 2);
    load_from_global_table(cx, base, out);
    out.emit(op::S_AND_B32, &[base.part(1, 1).into(), base.part(1, 1).into(), imm(0xffff)]);
    base
}

fn set_flat_scratch(target: &Target, init: Reg, wave_offset: Operand, out: &mut Out) {
    let (low, high): (Operand, Operand) = (init.part(0, 1).into(), init.part(1, 1).into());
    match target.generation() {
        Generation::Gfx9 => {
            out.emit(op::S_ADD_U32, &[Reg::FLAT_SCRATCH_LO.into(), low, wave_offset]);
            out.emit(op::S_ADDC_U32, &[Reg::FLAT_SCRATCH_HI.into(), high, imm(0)]);
        }
        Generation::Gfx10 => {
            out.emit(op::S_ADD_U32, &[low, low, wave_offset]);
            out.emit(op::S_ADDC_U32, &[high, high, imm(0)]);
            for (id, half) in [(hwreg::FLAT_SCR_LO, low), (hwreg::FLAT_SCR_HI, high)] {
                out.emit(op::S_SETREG_B32, &[imm(Hwreg { id, offset: 0, width: 32 }.pack().into()), half]);
            }
        }
        // Earlier processors take a lane's size, and the wave's offset in units of 256 bytes.
        _ => {
            out.emit(op::S_MOV_B32, &[Reg::FLAT_SCRATCH_LO.into(), high]);
            out.emit(op::S_ADD_I32, &[low, low, wave_offset]);
            out.emit(op::S_LSHR_B32, &[Reg::FLAT_SCRATCH_HI.into(), low, imm(8)]);
        }
    }
}
