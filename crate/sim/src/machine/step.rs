//! An instruction decoded once into what it does and which registers it touches.

use std::cell::Cell;
use std::rc::Rc;

use gfxc_isa::{Features, File, Format, Inst, Operand, Reg, Target, Traits, hwreg, op, vgpr_msb};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::execute::Action;
use crate::Stop;
use crate::hardware::alu::Mode;
use crate::program::Program;

const IDLE_PREFIXES: [&str; 6] =
    ["s_wait", "s_nop", "s_delay_alu", "s_clause", "s_inst_prefetch", "s_set_inst_prefetch"];

pub(crate) struct Step {
    pub address: u64,
    pub inst: Inst,
    pub format: Format,
    pub traits: Traits,
    pub size: u64,
    /// `None` if the instruction is not modelled.
    pub action: Option<Action>,
    /// Named or implied, but for SCC and a vector instruction's use of exec.
    pub reads: SmallVec<[Reg; 5]>,
    pub writes: SmallVec<[Reg; 3]>,
    /// One past the highest numbered SGPR, VGPR and AGPR.
    pub register_ends: [u16; 3],
    /// It is no wait, no-op or hint.
    pub does_work: bool,
    /// The number of the last run in which it had an effect.
    pub last_run: Cell<u32>,
}

impl Step {
    pub fn new(inst: Inst, address: u64, size: u64, target: &Target) -> Self {
        let (format, traits) = (inst.op.format(), inst.op.traits());
        let stored = |operand: &Operand| operand.reg().filter(|register| !register.fits_any_width());
        let mut reads: SmallVec<_> = inst.sources().iter().filter_map(stored).collect();
        let mut writes: SmallVec<_> = inst.destinations().iter().filter_map(stored).collect();
        for part in inst.halves().map_or_else(|| vec![inst.clone()], Vec::from) {
            if part.op.is(Traits::READS_DST) && format.is_valu() | format.is_salu() {
                reads.extend(part.destinations().first().and_then(stored));
            }
            if part.op.is(Traits::READS_VCC) {
                reads.push(Reg::vcc(target));
            }
        }
        if matches!(inst.op, op::V_SWAP_B32 | op::V_SWAP_B16 | op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32) {
            writes.extend(inst.sources().iter().filter_map(stored));
        }
        let bounded_by_m0 = format == Format::Ds && target.has(Features::DS_NEEDS_M0);
        let needs_m0 = traits.contains(Traits::READS_M0) || inst.mods.lds || inst.mods.gds || bounded_by_m0;
        reads.extend(needs_m0.then_some(Reg::M0));
        reads.extend(traits.contains(Traits::READS_EXEC).then(|| Reg::exec(target)));
        writes.extend(traits.contains(Traits::WRITES_M0).then_some(Reg::M0));
        writes.extend(traits.contains(Traits::WRITES_EXEC).then(|| Reg::exec(target)));

        let register_ends = [File::Sgpr, File::Vgpr, File::Agpr].map(|file| {
            let is_numbered =
                |register: &&Reg| register.file == file && (file != File::Sgpr || register.index < Reg::VCC.index);
            reads.iter().chain(&writes).filter(is_numbered).map(|register| register.end()).max().unwrap_or(0)
        });
        let does_work = !IDLE_PREFIXES.iter().any(|prefix| inst.op.name().starts_with(prefix));
        let (action, last_run) = (Action::new(&inst, target), Cell::new(0));
        Self { address, inst, format, traits, size, action, reads, writes, register_ends, does_work, last_run }
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn reads_any(&self, registers: &[Reg]) -> bool {
        overlap(&self.reads, registers)
    }

    pub fn writes_any(&self, registers: &[Reg]) -> bool {
        overlap(&self.writes, registers)
    }

    /// Whether it acts whatever exec is.
    pub fn is_scalar(&self) -> bool {
        self.format.is_salu()
            || self.format == Format::Smem
            || matches!(self.inst.op, op::V_READLANE_B32 | op::V_WRITELANE_B32)
    }

    /// A source that is a register.
    pub fn source(&self, index: usize) -> Option<Reg> {
        self.inst.sources().get(index)?.reg()
    }

    /// Whether it is an image instruction with a list of addresses.
    pub fn is_nsa(&self) -> bool {
        self.format == Format::Mimg && self.inst.operands.len() > self.inst.op.operands().len()
    }

    /// Whether it is `s_setreg` of MODE.
    pub fn sets_mode(&self) -> bool {
        matches!(self.inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) && self.immediate() as u8 & 63 == hwreg::MODE
    }

    /// The high bits of VGPR numbers that it sets. On gfx1250, a constant for MODE sets them whichever field it names.
    pub fn new_msbs(&self, target: &Target) -> Option<u8> {
        match self.inst.op {
            op::S_SET_VGPR_MSB => Some(self.immediate() as u8),
            op::S_SETREG_IMM32_B32 if self.sets_mode() && target.has(Features::SETREG_VGPR_MSB_FIXUP) => {
                Some(Mode(self.inst.sources()[1].imm()? as u32).vgpr_msbs())
            }
            _ => None,
        }
    }

    /// Whether it copies between memory and LDS behind the wave's back, lane by lane.
    pub fn is_async(&self) -> bool {
        self.is(Traits::ASYNC)
    }

    pub fn is_tensor(&self) -> bool {
        self.format == Format::Tensor
    }

    pub fn is_prefetch(&self) -> bool {
        matches!(self.inst.op, op::GLOBAL_PREFETCH_B8 | op::FLAT_PREFETCH_B8)
    }

    /// The first source, where that is an immediate.
    pub fn immediate(&self) -> u32 {
        self.inst.sources().iter().find_map(|operand| operand.imm()).unwrap_or(0) as u16 as u32
    }
}

fn overlap(these: &[Reg], those: &[Reg]) -> bool {
    these.iter().any(|this| those.iter().any(|that| this.overlaps(*that)))
}

/// A program's instructions, decoded as they are first reached.
pub(crate) struct Code<'a> {
    pub program: &'a Program,
    pub target: Target,
    /// How many runs have started.
    pub runs: u32,
    /// By address, and by the high bits that their VGPRs get.
    steps: FxHashMap<(u64, u8), Rc<Step>>,
}

impl<'a> Code<'a> {
    pub fn new(program: &'a Program, target: Target) -> Self {
        Self { program, target, runs: 0, steps: FxHashMap::default() }
    }

    /// The instruction as it is encoded.
    pub fn at(&mut self, address: u64) -> Result<Rc<Step>, Stop> {
        self.with_msbs(address, 0)
    }

    /// The instruction as a wave in this mode takes it.
    pub fn in_mode(&mut self, address: u64, mode: Mode) -> Result<Rc<Step>, Stop> {
        self.with_msbs(address, if self.target.has(Features::VGPR_MSB) { mode.vgpr_msbs() } else { 0 })
    }

    pub fn with_msbs(&mut self, address: u64, msbs: u8) -> Result<Rc<Step>, Stop> {
        if let Some(step) = self.steps.get(&(address, msbs)) {
            return Ok(step.clone());
        }
        if let Some(name) = self.program.name_at(address).filter(|_| address >= crate::layout::BUFFER_SPACING) {
            return Err(Stop::NotModelled(format!("the code calls @{name}, which it does not define")));
        }
        let bytes =
            self.program.code_at(address).ok_or_else(|| Stop::Fault("the wave left the program's code".into()))?;
        let (inst, size) = gfxc_isa::decode(bytes, &self.target).map_err(|error| Stop::Fault(error.to_string()))?;
        let inst = if msbs == 0 { inst } else { vgpr_msb::resolve(&inst, vgpr_msb::Mode(msbs)) };
        let step = Rc::new(Step::new(inst, address, size as u64, &self.target));
        self.steps.insert((address, msbs), step.clone());
        Ok(step)
    }
}
