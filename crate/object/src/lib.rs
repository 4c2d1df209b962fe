//! Internal to gfxc: assembler, metadata, ELF and linker.
