//! Registers, constants and symbols.

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum File {
    /// Numbered SGPRs, and from [`Reg::VCC`] up the named scalar registers.
    Sgpr,
    Vgpr,
    Agpr,
}

/// `count` consecutive registers. Named registers have the same index on every generation, always below 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg {
    pub file: File,
    pub index: u16,
    pub count: u8,
}

impl Reg {
    pub const VCC: Reg = Reg::sgpr(106, 2);
    pub const VCC_LO: Reg = Reg::sgpr(106, 1);
    pub const VCC_HI: Reg = Reg::sgpr(107, 1);
    pub const M0: Reg = Reg::sgpr(124, 1);
    /// Reads as zero and discards writes, from gfx10 on. It fits an operand of any width.
    pub const NULL: Reg = Reg::sgpr(125, 1);
    pub const EXEC: Reg = Reg::sgpr(126, 2);
    pub const EXEC_LO: Reg = Reg::sgpr(126, 1);
    pub const EXEC_HI: Reg = Reg::sgpr(127, 1);
    pub const FLAT_SCRATCH: Reg = Reg::sgpr(128, 2);
    pub const FLAT_SCRATCH_LO: Reg = Reg::sgpr(128, 1);
    pub const FLAT_SCRATCH_HI: Reg = Reg::sgpr(129, 1);
    pub const XNACK_MASK: Reg = Reg::sgpr(130, 2);
    pub const TBA: Reg = Reg::sgpr(132, 2);
    pub const TMA: Reg = Reg::sgpr(134, 2);
    // The rest are read-only values rather than storage. Like `NULL`, each fits an operand of any width.
    /// As a 64-bit operand, the whole address.
    pub const FLAT_SCRATCH_BASE_LO: Reg = Reg::sgpr(230, 1);
    pub const FLAT_SCRATCH_BASE_HI: Reg = Reg::sgpr(231, 1);
    pub const SHARED_BASE: Reg = Reg::sgpr(235, 1);
    pub const SHARED_LIMIT: Reg = Reg::sgpr(236, 1);
    pub const PRIVATE_BASE: Reg = Reg::sgpr(237, 1);
    pub const PRIVATE_LIMIT: Reg = Reg::sgpr(238, 1);
    pub const POPS_EXITING_WAVE_ID: Reg = Reg::sgpr(239, 1);
    pub const VCCZ: Reg = Reg::sgpr(251, 1);
    pub const EXECZ: Reg = Reg::sgpr(252, 1);
    pub const SCC: Reg = Reg::sgpr(253, 1);
    pub const LDS_DIRECT: Reg = Reg::sgpr(254, 1);

    pub const fn sgpr(index: u16, count: u8) -> Reg {
        Reg { file: File::Sgpr, index, count }
    }

    pub const fn vgpr(index: u16, count: u8) -> Reg {
        Reg { file: File::Vgpr, index, count }
    }

    pub const fn agpr(index: u16, count: u8) -> Reg {
        Reg { file: File::Agpr, index, count }
    }

    /// Trap temporaries, from `ttmp{index}` on.
    pub const fn ttmp(index: u16, count: u8) -> Reg {
        Reg::sgpr(108 + index, count)
    }

    /// vcc, as wide as a lane mask.
    pub fn vcc(target: &crate::Target) -> Reg {
        Reg { count: target.mask_dwords(), ..Reg::VCC }
    }

    /// exec, as wide as a lane mask.
    pub fn exec(target: &crate::Target) -> Reg {
        Reg { count: target.mask_dwords(), ..Reg::EXEC }
    }

    /// One past the last index.
    pub const fn end(self) -> u16 {
        self.index + self.count as u16
    }

    /// `count` registers of this tuple, from its register `offset` on.
    pub const fn part(self, offset: u8, count: u8) -> Reg {
        Reg { file: self.file, index: self.index + offset as u16, count }
    }

    pub fn overlaps(self, other: Reg) -> bool {
        self.file == other.file && self.index < other.end() && other.index < self.end()
    }

    pub fn is_vector(self) -> bool {
        self.file != File::Sgpr
    }

    /// Whether this is `null`, an aperture or another value that has no width of its own.
    pub fn fits_any_width(self) -> bool {
        self.file == File::Sgpr && (self.index == Reg::NULL.index || self.index >= Reg::FLAT_SCRATCH_BASE_LO.index)
    }
}

/// Which part of a symbol's address an operand wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reloc {
    /// A branch target, or the plain value of an expression.
    #[default]
    Plain,
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32Lo,
    Rel32Hi,
    Rel64,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
}

impl Reloc {
    pub const ALL: [Reloc; 10] = [
        Reloc::Plain,
        Reloc::Abs32Lo,
        Reloc::Abs32Hi,
        Reloc::Abs64,
        Reloc::Rel32Lo,
        Reloc::Rel32Hi,
        Reloc::Rel64,
        Reloc::GotPcRel,
        Reloc::GotPcRel32Lo,
        Reloc::GotPcRel32Hi,
    ];

    /// What follows the symbol's name in assembly.
    pub fn suffix(self) -> &'static str {
        match self {
            Reloc::Plain => "",
            Reloc::Abs32Lo => "@abs32@lo",
            Reloc::Abs32Hi => "@abs32@hi",
            Reloc::Abs64 => "@abs64",
            Reloc::Rel32Lo => "@rel32@lo",
            Reloc::Rel32Hi => "@rel32@hi",
            Reloc::Rel64 => "@rel64",
            Reloc::GotPcRel => "@gotpcrel",
            Reloc::GotPcRel32Lo => "@gotpcrel32@lo",
            Reloc::GotPcRel32Hi => "@gotpcrel32@hi",
        }
    }
}

/// A label, symbol or expression. Whoever made the instruction knows what `id` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub id: u32,
    pub reloc: Reloc,
    pub addend: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Absent: `off`, or the result of an atomic that returns nothing.
    Off,
    Reg(Reg),
    /// The bits that the instruction sees; those beyond the operand's width are ignored.
    /// A 64-bit operand holds its whole value, so 1.0 as `f64` is `0x3ff0_0000_0000_0000`.
    /// A branch holds its signed distance in dwords from the next instruction.
    Imm(u64),
    Symbol(Symbol),
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn imm(self) -> Option<u64> {
        match self {
            Operand::Imm(bits) => Some(bits),
            _ => None,
        }
    }

    /// A branch target.
    pub fn label(id: u32) -> Operand {
        Operand::Symbol(Symbol { id, reloc: Reloc::Plain, addend: 0 })
    }

    pub fn is_in(self, file: File) -> bool {
        matches!(self, Operand::Reg(reg) if reg.file == file)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}
