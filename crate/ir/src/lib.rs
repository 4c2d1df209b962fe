//! Internal to gfxc: reads, verifies and prints LLVM IR.
