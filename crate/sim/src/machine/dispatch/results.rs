//! Collects what a shader or function returns, and checks that a function put back what it had to.

use gfxc_isa::{File, Reg};

use super::convention::{self, Assignment, Home, Piece};
use super::entry::Source;
use super::{Dispatch, RESULT_AREA};
use crate::Stop;
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::layout;
use crate::machine::memory::{Byte, join};
use crate::machine::wave::{Wave, leftover};
use crate::rules::spell;

impl Dispatch<'_> {
    /// Each lane's result, and which of its bytes came in SGPRs.
    pub(super) fn results(&self, wave: &mut Wave, source: Source) -> Result<(Vec<Vec<Byte>>, Vec<bool>), Stop> {
        let Some(assignment) = &self.assignment else { return Ok(Default::default()) };
        let size = if source.function.ret.is_sized() { source.module.types.store_size(source.function.ret) } else { 0 };
        let (mut results, mut uniform) =
            (vec![vec![Byte::UNDEFINED; size as usize]; self.lanes], vec![false; size as usize]);
        let has_returned = wave.pc == layout::CALLER;
        if has_returned {
            self.check_preserved(wave, assignment)?;
        }
        for lane in Lanes(if has_returned || wave.pc == self.entry.end { wave.exec() } else { 0 }) {
            match &assignment.result {
                None => results[lane] = wave.read_stack(lane, RESULT_AREA, size),
                Some(pieces) => pieces
                    .iter()
                    .try_for_each(|piece| read_piece(wave, lane, piece, &mut results[lane], &mut uniform))?,
            }
        }
        Ok((results, uniform))
    }

    fn check_preserved(&self, wave: &mut Wave, assignment: &Assignment) -> Result<(), Stop> {
        let active = self.active_lanes(0);
        if wave.exec() != active || wave.mode != self.entry.mode {
            return Err(Stop::Fault("the function returns with exec or the float mode changed".into()));
        }
        let mut before = Wave::new(0, &self.entry.target, self.entry.mode, wave.scratch_offset);
        before.set_mask(Reg::EXEC, Bits::known(active));
        self.set_preserved_sgprs(&mut before);
        self.pass_arguments(&mut before, assignment);
        let returned = |register| {
            assignment.result.iter().flatten().any(|piece| matches!(piece.home, Home::Register(own) if own == register))
        };
        for (file, count) in [File::Sgpr, File::Vgpr, File::Agpr].into_iter().zip(wave.register_counts()) {
            for register in (0..count).map(|index| Reg { file, index, count: 1 }) {
                let lanes = convention::preserved_lanes(self.entry, self.entry.conv, register, active)
                    & if returned(register) { !active } else { u64::MAX };
                let expected =
                    |lane| if register.is_vector() { leftover(register, lane) } else { before.scalar(register) };
                if let Some(lane) =
                    Lanes(lanes).find(|&lane| wave.read(register.into(), lane).value != expected(lane).value)
                {
                    let place = if register.is_vector() { format!(" in lane {lane}") } else { String::new() };
                    return Err(Stop::Fault(format!(
                        "the function returns with {} not restored{place}",
                        spell(register)
                    )));
                }
            }
        }
        Ok(())
    }
}

fn read_piece(
    wave: &mut Wave,
    lane: usize,
    piece: &Piece,
    bytes: &mut [Byte],
    uniform: &mut [bool],
) -> Result<(), Stop> {
    let Home::Register(register) = piece.home else { return Ok(()) };
    if register.is_vector() {
        wave.provide(File::Vgpr, register.end());
    }
    let bits = piece.read_register(wave.read(register.into(), lane));
    let bits = bits.ok_or_else(|| {
        Stop::Fault(format!("the result in {} is not extended as declared, in lane {lane}", spell(register)))
    })?;
    uniform[bytes_of(piece)].fill(!register.is_vector());
    merge_piece(piece, bits, bytes);
    Ok(())
}

fn bytes_of(piece: &Piece) -> std::ops::Range<usize> {
    piece.offset as usize / 8..(piece.offset + piece.width).div_ceil(8) as usize
}

/// Puts a piece into the value that it is part of.
pub(super) fn merge_piece(piece: &Piece, bits: Bits, value: &mut [Byte]) {
    let bytes = &mut value[bytes_of(piece)];
    let merged = join(bytes).with_field(piece.offset % 8, piece.width, bits);
    bytes.iter_mut().zip(0..).for_each(|(byte, index)| *byte = Byte::from_bits(merged >> (8 * index)));
}
