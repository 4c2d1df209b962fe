//! One decoded instruction, with its line and the registers that it touches.

use std::ops::Range;

use gfxc_isa::{File, Inst, Operand, Reg, Target, Traits, op};
use smallvec::SmallVec;

pub struct Instruction<'a> {
    pub line: u32,
    /// In its section.
    pub offset: usize,
    pub size: usize,
    /// The whole line, with its comment.
    pub text: &'a str,
    /// With the high bits of its VGPRs, on gfx1250.
    pub inst: Inst,
    /// Named or implied, but for a vector instruction's use of exec.
    pub reads: SmallVec<[Reg; 4]>,
    pub writes: SmallVec<[Reg; 2]>,
}

impl<'a> Instruction<'a> {
    pub(crate) fn new(inst: Inst, line: &gfxc_object::Line, text: &'a str, target: &Target) -> Instruction<'a> {
        let (reads, writes) = Default::default();
        let mut own = Instruction {
            line: line.number,
            offset: line.bytes.start,
            size: line.bytes.len(),
            text,
            inst,
            reads,
            writes,
        };
        own.find_registers(target);
        own
    }

    pub(crate) fn set_inst(&mut self, inst: Inst, target: &Target) {
        self.inst = inst;
        self.find_registers(target);
    }

    fn find_registers(&mut self, target: &Target) {
        let inst = &self.inst;
        let stored = |operand: &Operand| operand.reg().filter(|register| !register.fits_any_width());
        let mut reads: SmallVec<_> = inst.sources().iter().filter_map(stored).collect();
        let mut writes: SmallVec<_> = inst.destinations().iter().filter_map(stored).collect();
        let halves = inst.halves();
        for part in halves.as_ref().map_or(std::slice::from_ref(inst), |halves| halves) {
            reads.extend(part.destinations().first().and_then(stored).filter(|_| part.op.is(Traits::READS_DST)));
            let implied = [
                (Traits::READS_VCC, Traits::empty(), Reg::vcc(target)),
                (Traits::READS_SCC, Traits::WRITES_SCC, Reg::SCC),
                (Traits::READS_M0, Traits::WRITES_M0, Reg::M0),
                (Traits::READS_EXEC, Traits::WRITES_EXEC, Reg::exec(target)),
            ];
            for (if_read, if_written, register) in implied {
                reads.extend(part.op.is(if_read).then_some(register));
                writes.extend(part.op.is(if_written).then_some(register));
            }
        }
        if matches!(inst.op, op::V_SWAP_B32 | op::V_SWAP_B16 | op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32) {
            writes.extend(inst.sources().iter().filter_map(stored));
        }
        (self.reads, self.writes) = (reads, writes);
    }

    pub fn comment(&self) -> &'a str {
        self.text.split_once(';').map_or("", |(_, comment)| comment)
    }

    /// The symbol whose address it takes a part of, as in `callee@rel32@lo+4`.
    pub(crate) fn symbol(&self) -> Option<&'a str> {
        let code = self.text.split(';').next()?;
        let before = &code[..["@rel", "@gotpcrel", "@abs"].iter().find_map(|kind| code.find(kind))?];
        let name = match before.strip_suffix('"') {
            Some(quoted) => quoted.rsplit('"').next(),
            None => before.rsplit([' ', '\t', ',', '(']).next(),
        };
        name.map(|name| name.trim_start_matches(".L").trim_end_matches("$local"))
    }

    pub fn is_call(&self) -> bool {
        matches!(self.inst.op, op::S_SWAPPC_B64 | op::S_CALL_B64)
    }

    /// Its first constant source.
    pub(crate) fn constant(&self) -> Option<u64> {
        self.inst.sources().iter().find_map(|source| source.imm())
    }
}

/// How many dwords [`dwords`] numbers.
pub(crate) const DWORDS: usize = 256 + 256 + 1024;

/// The numbers that [`dwords`] gives a file.
pub(crate) fn dwords_of(file: File) -> Range<usize> {
    match file {
        File::Sgpr => 0..256,
        File::Agpr => 256..512,
        File::Vgpr => 512..DWORDS,
    }
}

/// A dense number for each dword of the registers.
pub(crate) fn dwords(registers: &[Reg]) -> impl Iterator<Item = usize> + '_ {
    let of = |register: &Reg| {
        let file = dwords_of(register.file);
        file.start + usize::from(register.index)..file.end.min(file.start + usize::from(register.end()))
    };
    registers.iter().flat_map(of)
}

/// How many registers of a file have numbers, and not names such as `vcc`.
pub(crate) fn numbered(file: File) -> u16 {
    if file == File::Sgpr { Reg::VCC.index } else { dwords_of(file).len() as u16 }
}
