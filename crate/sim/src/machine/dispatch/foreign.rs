//! Plays a callee that the program does not hold: it takes the arguments, destroys all that the convention lets it,
//! and returns.

use gfxc_ir::Function;
use gfxc_isa::{File, Reg};

use super::convention::{self, Home, Piece};
use super::entry::{Entry, Source};
use super::results::merge_piece;
use crate::Stop;
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::machine::Machine;
use crate::machine::memory::{Byte, join};
use crate::machine::wave::Wave;
use crate::rules::Tracker;

const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);

/// What is known of the functions outside the program.
pub(crate) trait Callees {
    /// `None` if no lane is meant to call `address`.
    fn signature(&self, address: u64, thread: u32) -> Option<std::rc::Rc<Function>>;

    /// The bytes of the result, unless they are undefined; or why the call is wrong.
    fn call(&mut self, address: u64, thread: u32, arguments: &[Vec<Byte>]) -> Result<Option<Vec<u8>>, String>;
}

impl Machine<'_> {
    /// Tells whether the wave had just jumped to such a callee.
    pub(crate) fn play_callee(&mut self, entry: &Entry, wave: &mut Wave) -> Result<bool, Stop> {
        let (address, first) = (wave.pc, wave.first_thread + wave.exec().trailing_zeros() % 64);
        let (Some(callees), Some(caller)) = (&mut self.callees, entry.source) else { return Ok(false) };
        let Some(callee) = callees.signature(address, first) else { return Ok(false) };
        let types = &caller.module.types;
        let assignment =
            convention::assign(entry, Source { module: caller.module, function: &callee }, self.program.os)?;
        wave.provide(File::Vgpr, 136);
        let unit = if entry.uses_flat_scratch() { 1 } else { wave.lanes as u64 };
        let stack = wave.scalar(Reg::sgpr(32, 1)).defined().map(|pointer| (pointer / unit) as u32);
        let stack = stack.ok_or_else(|| Stop::Fault("the stack pointer is undefined at the call".into()))?;

        let mut results = Vec::new();
        for lane in wave.active() {
            let mut arguments = Vec::new();
            for (param, pieces) in callee.params.iter().zip(&assignment.arguments) {
                arguments.push(match (param.attrs.byval, pieces.first().map(|piece| piece.home)) {
                    (Some(ty), Some(Home::Stack(offset))) => {
                        wave.read_stack(lane, stack + offset, types.store_size(ty))
                    }
                    _ => read_value(wave, lane, stack, pieces, types.store_size(param.ty))?,
                });
            }
            let result = callees.call(address, wave.first_thread + lane as u32, &arguments);
            results.push((
                result.map_err(|why| Stop::Fault(format!("{why}, in lane {lane}")))?,
                wave.vector(Reg::vgpr(0, 1), lane),
            ));
        }

        wave.pc = wave.decide(RETURN_ADDRESS.into(), 0, "the return address")?;
        destroy_registers(entry, &callee, wave);
        for (lane, (result, pointer)) in wave.active().zip(results) {
            let Some(bytes) = result else { continue };
            let bytes: Vec<_> = bytes.into_iter().map(Byte::known).collect();
            match &assignment.result {
                None => wave.write_stack(lane, pointer.value as u32, bytes.into_iter()),
                Some(pieces) => pieces.iter().for_each(|piece| {
                    if let Home::Register(register) = piece.home {
                        wave.set_vector(register, lane, piece.to_register(piece.cut_from(&bytes)));
                    }
                }),
            }
        }
        (wave.rules, wave.is_calling) = (Tracker::after_call(&self.chip), false);
        Ok(true)
    }
}

fn read_value(wave: &Wave, lane: usize, stack: u32, pieces: &[Piece], size: u64) -> Result<Vec<Byte>, Stop> {
    let mut bytes = vec![Byte::UNDEFINED; size as usize];
    for piece in pieces {
        let bits = match piece.home {
            Home::Register(register) => piece.read_register(wave.read(register.into(), lane)),
            // A narrow value is not extended in memory.
            Home::Stack(offset) => Some(piece.read_slot(join(&wave.read_stack(lane, stack + offset, 4)))),
            Home::Nowhere => continue,
        };
        let bits =
            bits.ok_or_else(|| Stop::Fault(format!("an argument is not extended as declared, in lane {lane}")))?;
        merge_piece(piece, bits, &mut bytes);
    }
    Ok(bytes)
}

fn destroy_registers(entry: &Entry, callee: &Function, wave: &mut Wave) {
    let (active, all) = (wave.exec(), crate::hardware::bits::ones(wave.lanes as u32));
    for (file, count) in [File::Sgpr, File::Vgpr, File::Agpr].into_iter().zip(wave.register_counts()) {
        for register in
            (0..count).map(|index| Reg { file, index, count: 1 }).filter(|register| !register.overlaps(RETURN_ADDRESS))
        {
            match convention::preserved_lanes(entry, callee.conv, register, active) {
                kept if register.is_vector() => {
                    Lanes(all & !kept).for_each(|lane| wave.set_vector(register, lane, Bits::UNDEFINED))
                }
                0 => wave.set_scalar(register, Bits::UNDEFINED),
                _ => {}
            }
        }
    }
    [Reg::VCC, Reg::M0, Reg::SCC].into_iter().for_each(|register| wave.set_scalar(register, Bits::UNDEFINED));
}
