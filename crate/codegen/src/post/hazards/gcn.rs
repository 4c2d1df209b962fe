//! Up to gfx9, and on CDNA, some pairs of instructions must be a number of wait states apart.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{
    Features, File, Form, Format, Generation, Matrix, OP_SEL_DST, Op, Reg, Role as Field, Select, Target, Traits, op,
};
use smallvec::SmallVec;

use super::names::{Cover, Distance, Hazard};
use super::{matrix, overlap};
use crate::post::filler::Filler;
use crate::post::scan::Scan;
use crate::post::{Line, Role, imm};

/// The bit of the mode register that makes the wave skip vector instructions.
const VSKIP_BIT: u8 = 28;

/// What the rules look at in an instruction.
#[derive(Clone, PartialEq)]
pub struct Facts {
    pub op: Op,
    pub writes: SmallVec<[Reg; 2]>,
    pub reads: SmallVec<[Reg; 6]>,
    /// An MFMA's accumulator, a lane select, or the data of a wide store.
    pub special: Option<Reg>,
    pub passes: u8,
    pub is_xdl: bool,
    pub is_f64_matrix: bool,
    /// Inline assembly, a call or a return: it might be, or be followed by, anything.
    pub is_opaque: bool,
    is_dpp: bool,
    writes_part: bool,
    uses_m0_early: bool,
    has_scalar_offset: bool,
    hardware_register: Option<u8>,
    sets_vskip: bool,
}

impl Facts {
    fn of(line: &Line, target: &Target) -> Facts {
        let inst = &line.inst;
        let (op, mods, format) = (inst.op, &inst.mods, inst.op.format());
        let field =
            |role| op.operands().iter().position(|info| info.role == role).and_then(|at| inst.operands[at].reg());
        let shape = op.is(Traits::MFMA).then(|| Matrix::of(op)).flatten();
        let is_asm = matches!(line.role, Role::Asm(_));
        let has_scalar_offset = matches!(format, Format::Mubuf | Format::Mtbuf) && field(Field::Offset).is_some();
        let special = match op {
            op::V_READLANE_B32 | op::V_WRITELANE_B32 => inst.operands[2].reg(),
            _ if shape.is_some() => field(if op.is(Traits::READS_DST) { Field::Dst } else { Field::Src2 }),
            _ if format.is_vmem() && (format != Format::Mimg || mods.r128) => {
                field(Field::Data).filter(|data| data.count > 2)
            }
            _ => None,
        };
        let mut writes = SmallVec::new();
        if is_asm {
            writes.extend_from_slice(&line.implicit);
        } else {
            line.writes().for_each(|reg| writes.push(reg));
        }
        let is_lds_load = format.is_vmem() && op.is(Traits::LOAD) && writes.is_empty();
        let selects_register = matches!(op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 | op::S_GETREG_B32);
        let selected =
            selects_register.then(|| inst.sources()[0].imm().map(|bits| Hwreg::unpack(bits as u16))).flatten();
        let holds_vskip =
            |field: Hwreg| field.id == hwreg::MODE && (field.offset..field.offset + field.width).contains(&VSKIP_BIT);
        Facts {
            op: if is_asm { op::V_NOP } else { op },
            writes,
            reads: line.reads(),
            special,
            passes: shape.map_or(0, |shape| shape.passes(mods, target) as u8),
            is_xdl: shape.is_some_and(|shape| shape.is_xdl(target)),
            is_f64_matrix: shape.is_some_and(|shape| shape.input == "f64"),
            is_opaque: is_asm || matches!(line.role, Role::Call | Role::Return | Role::Jump | Role::ReturnToEpilog),
            is_dpp: inst.form.is_dpp(),
            writes_part: is_asm
                || (inst.form == Form::Sdwa && mods.dst_sel != Select::Dword)
                || op == op::V_FMA_MIXHI_F16
                || (format != Format::Vop3p
                    && (mods.op_sel & OP_SEL_DST != 0 || (op.is(Traits::READS_DST) && op.name().starts_with("v_cvt")))),
            uses_m0_early: mods.gds
                || is_lds_load
                || (op.is(Traits::READS_M0) && format != Format::Ds)
                || matches!(op, op::DS_APPEND | op::DS_CONSUME),
            has_scalar_offset,
            hardware_register: selected.map(|field| field.id),
            sets_vskip: op != op::S_GETREG_B32 && selected.is_some_and(holds_vskip),
        }
    }

    /// Most neighbours are a plain vector instruction and one that has nothing to do with its result.
    fn is_unrelated_to(&self, then: &Facts) -> bool {
        let is_plain =
            self.is_valu() && self.passes == 0 && !(self.is_opaque || then.is_opaque) && !then.op.is(Traits::READS_VCC);
        is_plain
            && ![&then.reads[..], &then.writes, &[Reg::EXEC]].into_iter().any(|others| overlap(&self.writes, others))
    }

    pub fn is_valu(&self) -> bool {
        self.op.format().is_valu()
    }

    /// After this many wait states no rule applies to it.
    fn horizon(&self, target: &Target) -> u8 {
        match () {
            _ if self.passes > 0 => 20,
            _ if self.is_valu() && self.writes.iter().any(|reg| reg.file == File::Sgpr) => 5,
            _ if self.is_valu() => 2 + u8::from(target.has(Features::AGPRS)),
            _ if self.op.format().is_salu() && target.generation() == Generation::Gfx6 => 4,
            _ if self.special.is_some() || self.hardware_register.is_some() || self.writes.contains(&Reg::M0) => 2,
            _ => 0,
        }
    }
}

/// How many wait states must lie between two instructions.
fn distance(first: &Facts, then: &Facts, target: &Target) -> Distance {
    let (generation, format, is_942) = (target.generation(), then.op.format(), target.has(Features::GFX942_INSTS));
    let writes_any = |file: File, registers: &[Reg]| {
        first.writes.iter().any(|written| written.file == file && overlap(&[*written], registers))
    };
    let mut most =
        if target.has(Features::AGPRS) { matrix::distance(first, then, target) } else { Distance::default() };
    let (reads_scalar, reads_vector) = (writes_any(File::Sgpr, &then.reads), writes_any(File::Vgpr, &then.reads));
    if first.is_valu() {
        let reads_lane = matches!(then.op, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
        let writes_exec = writes_any(File::Sgpr, &[Reg::EXEC]);
        most.require(Hazard::SgprToVectorMemory, reads_scalar && (format.is_vmem() || then.is_opaque), 5);
        most.require(
            Hazard::SgprToScalarMemory,
            reads_scalar && format == Format::Smem && generation == Generation::Gfx6,
            4,
        );
        most.require(
            Hazard::LaneSelect,
            then.is_valu() && then.passes == 0 && writes_any(File::Sgpr, then.special.as_slice()),
            4,
        );
        most.require(
            Hazard::VccToDivFmas,
            then.op.is(Traits::READS_VCC) && then.is_valu() && writes_any(File::Sgpr, &[Reg::VCC]),
            4,
        );
        most.require(Hazard::VgprToDpp, reads_vector && (then.is_dpp || then.is_opaque), 2);
        most.require(Hazard::ExecToDpp, writes_exec && then.is_dpp, 5);
        most.require(
            Hazard::InterpToReadLane,
            first.op.format() == Format::Vintrp && reads_vector && reads_lane && generation == Generation::Gfx6,
            1,
        );
        if is_942 && then.is_valu() {
            most.require(
                Hazard::TransForwarding,
                first.op.is(Traits::TRANS) && reads_vector && !then.op.is(Traits::TRANS),
                1,
            );
            most.require(
                Hazard::PartialWrite,
                first.writes_part && (reads_vector || writes_any(File::Vgpr, &then.writes)),
                1,
            );
            most.require(Hazard::SgprToValu, reads_scalar, 2);
            most.require(Hazard::LaneAccess, reads_vector && reads_lane, 1);
            most.require(Hazard::LaneAccess, writes_exec && (reads_lane || then.op == op::V_WRITELANE_B32), 4);
            most.require(
                Hazard::LaneAccess,
                reads_vector && matches!(then.op, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32),
                2,
            );
        }
    } else if first.op.format().is_salu() {
        most.require(
            Hazard::SgprToScalarMemory,
            reads_scalar && format == Format::Smem && generation == Generation::Gfx6,
            4,
        );
        most.require(Hazard::M0, first.writes.contains(&Reg::M0) && then.uses_m0_early, 1);
        let sets = first.hardware_register.filter(|_| first.op != op::S_GETREG_B32);
        most.require(Hazard::Setreg, sets.is_some() && sets == then.hardware_register, 2);
        most.require(Hazard::Vskip, first.sets_vskip && !format.is_salu() && format != Format::Smem, 2);
        most.require(Hazard::Setreg, sets == Some(hwreg::TRAPSTS) && then.op == op::S_RFE_B64, 1);
    } else if generation > Generation::Gfx6 {
        // Reading an SGPR offset takes the store a cycle, which counts as one of the wait states.
        let states = 1 + u8::from(is_942) - u8::from(first.has_scalar_offset);
        most.require(Hazard::WideStoreData, then.is_valu() && overlap(first.special.as_slice(), &then.writes), states);
    }
    most
}

#[derive(Clone)]
struct Recent {
    facts: Facts,
    /// The wait states since.
    age: u8,
    horizon: u8,
    line: u32,
}

#[derive(Clone)]
pub struct State<'a> {
    target: &'a Target,
    recent: Vec<Recent>,
    /// The unbroken run of scalar (`true`) or vector memory instructions just passed.
    clause: Option<bool>,
    clause_reads: Vec<Reg>,
    clause_writes: Vec<Reg>,
}

impl<'a> State<'a> {
    pub fn new(target: &'a Target) -> Self {
        State { target, recent: Vec::new(), clause: None, clause_reads: Vec::new(), clause_writes: Vec::new() }
    }

    fn pass(&mut self, states: u8) {
        self.recent.retain_mut(|Recent { age, horizon, .. }| {
            *age = age.saturating_add(states);
            age < horizon
        });
    }

    /// The wait states that an instruction lacks, and why.
    fn greatest_need(&self, facts: &Facts) -> Option<(u8, Cover)> {
        let need = |first: &Recent| {
            let (states, hazard) = distance(&first.facts, facts, self.target).0.filter(|rule| rule.0 > first.age)?;
            Some((states - first.age, Cover { cause: Some(first.line), wait_states: Some(states), ..hazard.into() }))
        };
        let related = self.recent.iter().filter(|first| !first.facts.is_unrelated_to(facts));
        let greatest = related.filter_map(need).max_by_key(|need| need.0);
        greatest.or_else(|| self.reads_across_f64_matrix(facts).then(|| (1, Hazard::AcrossF64Matrix.into())))
    }

    /// On gfx90a an f64 MFMA does not count as a wait state between a vector result and its use by memory.
    fn reads_across_f64_matrix(&self, facts: &Facts) -> bool {
        let format = facts.op.format();
        (format.is_vmem() || format == Format::Ds)
            && self.recent.iter().any(|last| last.facts.is_f64_matrix && last.age == 0)
            && !self.target.has(Features::GFX942_INSTS)
            && self
                .recent
                .iter()
                .any(|first| first.facts.is_valu() && first.age == 1 && overlap(&first.facts.writes, &facts.reads))
    }

    /// With XNACK a run of loads may be replayed from its start, so none may write what any of them reads.
    fn breaks_clause(&mut self, facts: &Facts) -> bool {
        let format = facts.op.format();
        let has_vector_clauses = self.target.generation() < Generation::Gfx10;
        let kind =
            (format == Format::Smem || (format.is_vmem() && has_vector_clauses)).then_some(format == Format::Smem);
        let continues = kind.is_some() && kind == self.clause;
        let conflicts = continues
            && !self.clause_writes.is_empty()
            && (facts.op.is(Traits::STORE | Traits::ATOMIC)
                || overlap(&facts.writes, &facts.reads)
                || overlap(&facts.writes, &self.clause_reads)
                || overlap(&self.clause_writes, &facts.reads)
                || overlap(&self.clause_writes, &self.clause_reads));
        let conflicts = conflicts || (continues && overlap(&facts.writes, &self.clause_reads));
        if !continues || conflicts {
            self.clause_reads.clear();
            self.clause_writes.clear();
        }
        self.clause = kind;
        if kind.is_some() {
            add_new(&mut self.clause_reads, &facts.reads);
            add_new(&mut self.clause_writes, &facts.writes);
        }
        conflicts
    }
}

/// Whether any was new. Without repeats, a list stays short however long its clause is.
fn add_new(known: &mut Vec<Reg>, more: &[Reg]) -> bool {
    let count = known.len();
    for reg in more {
        if !known.contains(reg) {
            known.push(*reg);
        }
    }
    known.len() > count
}

impl Scan for State<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for theirs in &other.recent {
            match self.recent.iter_mut().find(|ours| ours.facts == theirs.facts) {
                Some(ours) if ours.age <= theirs.age => continue,
                Some(ours) => *ours = theirs.clone(),
                None => self.recent.push(theirs.clone()),
            }
            changed = true;
        }
        // Only the path that falls through can be inside a clause.
        if self.clause.is_none() && other.clause.is_some() {
            (self.clause, changed) = (other.clause, true);
        }
        changed |= add_new(&mut self.clause_reads, &other.clause_reads);
        changed | add_new(&mut self.clause_writes, &other.clause_writes)
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Filler>) {
        if matches!(line.role, Role::Label(_)) {
            return;
        }
        let (target, format) = (self.target, line.inst.op.format());
        // From gfx10 on only runs of scalar loads matter here.
        if target.generation() >= Generation::Gfx10 && format != Format::Smem && self.clause.is_none() {
            return;
        }
        let facts = Facts::of(line, target);
        let mut need = self.greatest_need(&facts);
        if need.is_some() {
            self.clause = None;
        }
        if target.xnack.may_be_on() && self.breaks_clause(&facts) {
            need = Some((1, Hazard::XnackReplay.into()));
        }
        let own = match line.inst.op {
            _ if !line.is_instruction() => 0,
            op::S_NOP => line.inst.operands[0].imm().map_or(0, |count| count as u8 & 7) + 1,
            _ => 1,
        };
        self.pass(need.as_ref().map_or(0, |need| need.0) + own);
        while let Some((missing @ 1.., cover)) = &mut need {
            let states = (*missing).min(if target.generation() < Generation::Gfx8 { 8 } else { 16 });
            before.push(Filler::covering(cover.clone(), op::S_NOP, &[imm(u32::from(states) - 1)], line.origin));
            *missing -= states;
        }
        let horizon = facts.horizon(target);
        if target.generation() < Generation::Gfx10 && horizon > 0 {
            self.recent.push(Recent { facts, age: 0, horizon, line: line.number });
        }
    }
}
