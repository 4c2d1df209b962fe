//! The numbers of scalar registers, which move between generations.

use crate::Generation::{self, *};
use crate::{Features, Reg, Target};

/// Named registers: where they are in [`Reg`], their first code, and the generations that have them there.
const NAMED: &[(Reg, u16, Generation, Generation)] = &[
    (Reg::VCC, 106, Gfx6, Gfx12),
    (Reg::EXEC, 126, Gfx6, Gfx12),
    (Reg::M0, 124, Gfx6, Gfx10),
    (Reg::M0, 125, Gfx11, Gfx12),
    (Reg::NULL, 125, Gfx10, Gfx10),
    (Reg::NULL, 124, Gfx11, Gfx12),
    (Reg::FLAT_SCRATCH, 104, Gfx7, Gfx7),
    (Reg::FLAT_SCRATCH, 102, Gfx8, Gfx9),
    (Reg::XNACK_MASK, 104, Gfx8, Gfx9),
    (Reg::TBA, 108, Gfx6, Gfx8),
    (Reg::TMA, 110, Gfx6, Gfx8),
    (Reg::ttmp(0, 12), 112, Gfx6, Gfx8),
    (Reg::ttmp(0, 16), 108, Gfx9, Gfx12),
    (Reg { count: 4, ..Reg::SHARED_BASE }, 235, Gfx9, Gfx12),
    (Reg::POPS_EXITING_WAVE_ID, 239, Gfx9, Gfx10),
    (Reg { count: 2, ..Reg::VCCZ }, 251, Gfx6, Gfx10),
    (Reg::SCC, 253, Gfx6, Gfx12),
    (Reg::LDS_DIRECT, 254, Gfx6, Gfx10),
];

/// Each run of scalar registers that the processor has, with its first code.
fn runs(target: &Target) -> impl Iterator<Item = (Reg, u16)> {
    let numbered = if target.has(Features::SGPR_INIT_BUG) { 102 } else { target.addressable_sgprs() as u8 };
    let generation = target.generation();
    let named = NAMED.iter().filter(move |row| (row.2..=row.3).contains(&generation)).map(|row| (row.0, row.1));
    let scratch_base = (Reg { count: 2, ..Reg::FLAT_SCRATCH_BASE_LO }, Reg::FLAT_SCRATCH_BASE_LO.index);
    let scratch_base = target.has(Features::GLOBAL_SCRATCH_ADDRESSES).then_some(scratch_base);
    std::iter::once((Reg::sgpr(0, numbered), 0)).chain(named).chain(scratch_base)
}

pub(super) fn scalar_code(reg: Reg, target: &Target) -> Option<u32> {
    let (run, code) = runs(target).find(|(run, _)| run.index <= reg.index && reg.end() <= run.end())?;
    Some((code + reg.index - run.index).into())
}

pub(super) fn scalar_register(code: u32, count: u8, target: &Target) -> Option<Reg> {
    let code = code as u16;
    let (run, first) = runs(target).find(|&(run, first)| (first..first + u16::from(run.count)).contains(&code))?;
    let reg = Reg::sgpr(run.index + code - first, count);
    if reg.fits_any_width() { Some(reg.part(0, 1)) } else { Some(reg).filter(|reg| reg.end() <= run.end()) }
}

/// The code of `null`, on processors that have it.
pub(super) fn null_code(target: &Target) -> Option<u32> {
    scalar_code(Reg::NULL, target)
}
