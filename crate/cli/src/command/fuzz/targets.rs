//! The targets that random programs are compiled for.

use gfxc_sim::EntryKind;

pub(super) const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";
const MESA: &str = "amdgcn-mesa-mesa3d";
const NO_OS: &str = "amdgcn--";
const WAVE64: &str = "+wavefrontsize64";

/// A program's seed picks its row.
pub(super) const TARGETS: [(&str, &str, &str, EntryKind); 23] = [
    (HSA, "gfx700", "", EntryKind::Kernel),
    (HSA, "gfx803", "", EntryKind::Kernel),
    (HSA, "gfx900", "", EntryKind::Kernel),
    (HSA, "gfx908", "", EntryKind::Kernel),
    (HSA, "gfx90a", "", EntryKind::Kernel),
    (HSA, "gfx942", "", EntryKind::Kernel),
    (HSA, "gfx950", "", EntryKind::Kernel),
    (HSA, "gfx1010", "", EntryKind::Kernel),
    (HSA, "gfx1030", "", EntryKind::Kernel),
    (HSA, "gfx1030", WAVE64, EntryKind::Kernel),
    (HSA, "gfx1100", "", EntryKind::Kernel),
    (HSA, "gfx1100", WAVE64, EntryKind::Kernel),
    (HSA, "gfx1151", "", EntryKind::Kernel),
    (HSA, "gfx1201", "", EntryKind::Kernel),
    (HSA, "gfx1201", WAVE64, EntryKind::Kernel),
    (NO_OS, "gfx600", "", EntryKind::Kernel),
    (NO_OS, "gfx802", "", EntryKind::Kernel),
    (MESA, "gfx900", "", EntryKind::Kernel),
    (MESA, "gfx803", "", EntryKind::Shader),
    (MESA, "gfx1010", WAVE64, EntryKind::Shader),
    (PAL, "gfx1030", "", EntryKind::Shader),
    (PAL, "gfx1100", "", EntryKind::Shader),
    (PAL, "gfx1201", "", EntryKind::Shader),
];
