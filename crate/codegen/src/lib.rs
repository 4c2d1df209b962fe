//! Internal to gfxc: IR to AMDGPU machine code.
