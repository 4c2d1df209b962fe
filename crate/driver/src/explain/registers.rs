//! Register pressure along the listing, and the values that were spilled.

use gfxc_codegen::{CompiledFunction, Home};
use serde::Serialize;

use super::line_of;
use crate::diagnostic::LineIndex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum RegisterFile {
    Sgpr,
    Vgpr,
    Agpr,
}

const FILES: [RegisterFile; 3] = [RegisterFile::Sgpr, RegisterFile::Vgpr, RegisterFile::Agpr];

/// It counts registers that hold a value. The function's total also counts gaps between them, those that are set aside,
/// such as the stack pointer, and its callees'.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Pressure {
    pub file: RegisterFile,
    /// How many the function may use.
    pub limit: u32,
    pub why_limit: String,
    /// One count for each of the function's instructions.
    pub live: Vec<u16>,
    /// The same for dwords that are spilled, and not also in a register.
    pub spilled: Vec<u16>,
    /// The first line at which the most are live.
    pub peak_line: u32,
    /// In the order of their registers.
    pub live_at_peak: Vec<LiveValue>,
    /// The most registers that values want at once, spilled ones included, and the first line at which they do.
    pub most_wanted: u32,
    pub most_wanted_line: u32,
    /// For each instruction: the time, as `stays` count it, at which `live` and `spilled` are taken.
    pub times: Vec<usize>,
    /// Every value that is ever in this file, or spilled from it.
    pub values: Vec<Resident>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resident {
    /// As in `liveAtPeak`.
    pub name: String,
    pub ir_line: Option<u32>,
    /// For one dword each: the time at which it comes, the time by which it has left, and the number of its register, or
    /// none while it is spilled. A value and its copy may share a register.
    pub stays: Vec<(usize, usize, Option<u16>)>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LiveValue {
    /// With its `%`. It is empty for a value that the compiler made, and a phrase for an input that IR has no name for.
    pub name: String,
    pub ir_line: Option<u32>,
    /// Such as `v[0:3], v7`.
    pub registers: String,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SpillHome {
    Scratch,
    Agpr,
    VgprLane,
}

/// The dwords of one IR value that went to one kind of home.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Spill {
    /// With its `%`. It is empty for a value that the compiler made.
    pub name: String,
    pub ir_line: Option<u32>,
    pub file: RegisterFile,
    pub home: SpillHome,
    pub dwords: u32,
    /// Those of its slots in the frame. Values that are never live together share slots.
    pub offsets: Vec<u32>,
    /// The line of its life at which the most registers are wanted.
    pub peak_line: u32,
    /// The registers that the values live there would take, spilled ones included.
    pub wanted: u32,
    /// Those that a call or inline assembly on that line destroys.
    pub destroyed: u32,
    /// The file's limit, less the registers that are set aside.
    pub available: u32,
}

pub(super) fn pressure(
    compiled: &CompiledFunction,
    found: &gfxc_codegen::Explanation,
    ir: &LineIndex,
) -> Vec<Pressure> {
    let live_value = |live: &gfxc_codegen::Live| LiveValue {
        name: live.value.name.clone(),
        ir_line: ir.line_of(live.value.span),
        registers: live.registers.clone(),
        count: live.count,
    };
    let resident = |resident: &gfxc_codegen::Resident| Resident {
        name: resident.value.name.clone(),
        ir_line: ir.line_of(resident.value.span),
        stays: resident.stays.iter().map(|stay| (stay.halves.start, stay.halves.end, stay.register)).collect(),
    };
    let mut all = Vec::new();
    for name in [RegisterFile::Vgpr, RegisterFile::Agpr, RegisterFile::Sgpr] {
        let file = &found.files[name as usize];
        if name != RegisterFile::Agpr || !file.live_at_peak.is_empty() {
            let wanted =
                file.live.iter().zip(&file.spilled).map(|(&live, &spilled)| u32::from(live) + u32::from(spilled));
            let (fullest, most_wanted) = wanted.enumerate().rev().max_by_key(|&(_, wanted)| wanted).unwrap_or_default();
            all.push(Pressure {
                file: name,
                limit: file.limit,
                why_limit: file.why_limit.clone(),
                live: file.live.clone(),
                spilled: file.spilled.clone(),
                peak_line: line_of(compiled, file.peak),
                live_at_peak: file.live_at_peak.iter().map(live_value).collect(),
                most_wanted,
                most_wanted_line: line_of(compiled, fullest),
                times: file.halves.clone(),
                values: file.residents.iter().map(resident).collect(),
            });
        }
    }
    all
}

pub(super) fn spill(compiled: &CompiledFunction, spill: &gfxc_codegen::Spill, ir: &LineIndex) -> Spill {
    Spill {
        name: spill.value.name.clone(),
        ir_line: ir.line_of(spill.value.span),
        file: FILES[spill.file],
        home: match spill.home {
            Home::Scratch => SpillHome::Scratch,
            Home::Agpr => SpillHome::Agpr,
            Home::VgprLane => SpillHome::VgprLane,
        },
        dwords: spill.dwords,
        offsets: spill.offsets.clone(),
        peak_line: line_of(compiled, spill.forced_at),
        wanted: spill.wanted,
        destroyed: spill.destroyed,
        available: spill.available,
    }
}
