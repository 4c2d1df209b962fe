//! The instructions that convert and look up elements of eight bits or fewer.

use gfxc_isa::{Form, Inst, OP_SEL_DST, Select};

use super::destination;
use crate::float::F32;
use crate::hardware::alu::Mode;
use crate::hardware::bits::Bits;
use crate::hardware::lookup::{self, element, pack};
use crate::hardware::narrow::Conversion;
use crate::machine::wave::Wave;

pub(super) fn execute(wave: &mut Wave, inst: &Inst, conversion: &Conversion) {
    let (to, sources, mods) = (destination(inst), inst.sources(), &inst.mods);
    let ((from_bits, to_bits), packed_bits) = (conversion.widths(), conversion.narrow_width());
    let saturates = wave.mode.0 & Mode::F16_SATURATES != 0 && conversion.narrows();
    if conversion.count > 2 {
        return convert_tuple(wave, inst, conversion, saturates);
    }
    // Which byte or half of a register the narrow elements are in.
    let part = u32::from(match (conversion.narrows(), packed_bits) {
        (true, 8) => mods.op_sel >> 2 & 3,
        (true, _) => u8::from(mods.op_sel & OP_SEL_DST != 0),
        (false, 8) if inst.form == Form::Sdwa => mods.src_sel[0] as u8 % 4 * u8::from(mods.src_sel[0] != Select::Dword),
        (false, _) if inst.form == Form::Sdwa => u8::from(mods.src_sel[0] == Select::Word1),
        (false, 8) if !conversion.is_scaled => mods.byte_sel,
        (false, 8) => mods.op_sel & 3,
        (false, _) => mods.op_sel & 1,
    });
    for lane in wave.active() {
        let scale = wave.read(sources[sources.len() - 1], lane);
        let mut result = Bits::ZERO;
        for index in 0..conversion.count {
            let (source, offset) = match conversion.narrows() {
                true if conversion.from == F32 => (index, 0),
                true => (0, index * from_bits),
                false => (0, part * packed_bits + index * from_bits),
            };
            let bits = wave.read(sources[source as usize], lane).field(offset, from_bits);
            let value = conversion.from.widen(bits.value);
            let value = if mods.abs >> source & 1 == 1 { value.abs() } else { value };
            let value = if mods.neg >> source & 1 == 1 { -value } else { value };
            result =
                result.with_field(index * to_bits, to_bits, conversion.apply(value, scale, saturates).chosen_by(bits));
        }
        if conversion.narrows() {
            result = wave.vector(to, lane).with_field(part * packed_bits, packed_bits, result);
        } else if conversion.count * to_bits == 16 {
            result = wave.vector(to, lane).with_field(2 * u32::from(mods.op_sel & OP_SEL_DST), 16, result);
        }
        wave.set_vector(to, lane, result);
    }
}

fn convert_tuple(wave: &mut Wave, inst: &Inst, conversion: &Conversion, saturates: bool) {
    let (sources, (from_bits, to_bits)) = (inst.sources(), conversion.widths());
    write_tuples(wave, inst, |wave, lane| {
        let scale = match conversion.has_byte_scale {
            true => Conversion::byte_scale(lane, |from| wave.read(sources[1], from)),
            false => wave.read(sources[1], lane),
        };
        let dwords = wave.read_dwords(sources[0], (conversion.count * from_bits / 32) as usize, lane);
        let convert =
            |bits: Bits| conversion.apply(conversion.from.widen(bits.value), scale, saturates).chosen_by(bits);
        pack((0..conversion.count).map(|index| convert(element(&dwords, from_bits, index))), to_bits)
    });
}

pub(super) fn look_up(wave: &mut Wave, inst: &Inst, width: u32) {
    let dwords = |index: usize| usize::from(inst.op.sources()[index].dwords);
    write_tuples(wave, inst, |wave, lane| {
        lookup::look_up(width, [0, 1, 2].map(|index| wave.read_dwords(inst.sources()[index], dwords(index), lane)))
    });
}

/// Every lane reads its sources before any writes.
fn write_tuples(wave: &mut Wave, inst: &Inst, result: impl Fn(&Wave, usize) -> Vec<Bits>) {
    let results: Vec<_> = wave.active().map(|lane| (lane, result(wave, lane))).collect();
    for (lane, dwords) in results {
        (0..).zip(dwords).for_each(|(index, bits)| wave.set_vector(destination(inst).part(index, 1), lane, bits));
    }
}
