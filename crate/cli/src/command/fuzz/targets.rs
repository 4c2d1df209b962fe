//! The targets that random programs are compiled for.

use gfxc_sim::EntryKind;

pub(super) const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";
const MESA: &str = "amdgcn-mesa-mesa3d";
const NO_OS: &str = "amdgcn--";
pub(super) const WAVE64: &str = "+wavefrontsize64";
const FLAT_SCRATCH: &str = "+enable-flat-scratch";

/// A program's seed picks its row. Every tenth is compiled at `-O0`, so the count shares no factor with ten.
pub(super) const TARGETS: [(&str, &str, &str, EntryKind); 43] = [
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
    (PAL, "gfx900", "", EntryKind::Shader),
    (NO_OS, "gfx1030", "", EntryKind::Shader),
    (PAL, "gfx900", "", EntryKind::Kernel),
    (PAL, "gfx1030", "", EntryKind::Kernel),
    (PAL, "gfx1201", "", EntryKind::Kernel),
    (MESA, "gfx1100", "", EntryKind::Kernel),
    (NO_OS, "gfx1102", "", EntryKind::Kernel),
    (HSA, "gfx9-4-generic", "", EntryKind::Kernel),
    (HSA, "gfx900", FLAT_SCRATCH, EntryKind::Kernel),
    (HSA, "gfx90a", FLAT_SCRATCH, EntryKind::Kernel),
    (HSA, "gfx1010", FLAT_SCRATCH, EntryKind::Kernel),
    (PAL, "gfx1030", FLAT_SCRATCH, EntryKind::Shader),
    (MESA, "gfx900", FLAT_SCRATCH, EntryKind::Kernel),
    (HSA, "gfx700", "-flat-for-global,-enable-ds128,-mad-mac-f32-insts", EntryKind::Kernel),
    (HSA, "gfx942", "-packed-fp32-ops,-sdwa,-lshl-add-u64-inst,-mai-insts,+precise-memory,+tgsplit", EntryKind::Kernel),
    (HSA, "gfx1151", "-vopd,-salu-float,-dl-insts,-fma-mix-insts,-unaligned-access-mode,+cumode", EntryKind::Kernel),
    (HSA, "gfx1250", "", EntryKind::Kernel),
    (HSA, "gfx1250", "-xnack", EntryKind::Kernel),
    (HSA, "gfx1251", "", EntryKind::Kernel),
    (PAL, "gfx1250", "", EntryKind::Kernel),
];
