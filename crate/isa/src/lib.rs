//! Internal to gfxc: AMDGPU processors and instructions.
