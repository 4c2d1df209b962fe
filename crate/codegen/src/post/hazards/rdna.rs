//! From gfx10 on, a hazard lasts until something cures it, mostly a wait on one of the ALU's own counters.
//!
//! Rules that start from `v_cmpx` or another vector write of exec are absent, as we emit none.

use gfxc_isa::depctr::{self, Counter, SA_SDST, VA_SDST, VA_VCC, VA_VDST, VM_VSRC};
use gfxc_isa::{Features, File, Format, Generation, Op, Operand, Reg, Target, Traits, Type, op};
use smallvec::SmallVec;

use super::names::{Cover, Hazard};
use super::overlap;
use crate::post::filler::Filler;
use crate::post::scan::Scan;
use crate::post::{Line, Role, imm};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Accesses: u8 {
        const LDS = 1;
        const VECTOR_MEMORY = 2;
    }
}

/// One bit for each SGPR, vcc, m0 and exec.
type Scalars = u128;

const VCC: Scalars = 3 << Reg::VCC.index;
const EXEC: Scalars = 3 << Reg::EXEC.index;
/// The numbered registers and vcc.
const GENERAL: Scalars = (1 << (Reg::VCC.index + 2)) - 1;

fn scalars(registers: impl IntoIterator<Item = Reg>) -> Scalars {
    let is_scalar = |reg: &Reg| reg.file == File::Sgpr && reg.end() <= 128;
    registers.into_iter().filter(is_scalar).fold(0, |set, reg| set | ((1 << reg.count) - 1) << reg.index)
}

fn whole_pairs(set: Scalars) -> Scalars {
    const EVEN: Scalars = u128::MAX / 3;
    ((set | set >> 1) & EVEN) * 3
}

const MANY_CHANGES: u8 = 3;
/// The message that gives a wave's VGPRs back early.
const DEALLOCATE_VGPRS: u32 = 3;

/// A recent vector result.
#[derive(Clone, Copy, PartialEq)]
struct Written {
    register: Reg,
    line: u32,
    is_trans: bool,
    /// How often exec has changed since, up to [`MANY_CHANGES`].
    exec_changes: u8,
    valus_since: u8,
    trans_since: u8,
}

#[derive(Clone, Default, PartialEq)]
struct Sets {
    /// VMEMtoScalarWrite and SMEMtoVectorWrite.
    read_by_vmem: Scalars,
    read_by_smem: Scalars,
    /// VALUMaskWrite and VALUReadSGPR: what the VALU has read, and which of those each unit has written since.
    read_by_valu: Scalars,
    written_by_salu: Scalars,
    written_by_valu: Scalars,
    /// LdsBranchVmemWAR: the kinds of access seen so far, and those seen before a branch.
    accesses: Accesses,
    accesses_before_branch: Accesses,
    /// LdsDirectVMEM.
    memory_reads_vgprs: bool,
    /// FPAtomicToDenormMode: the wait states still owed.
    after_float_atomic: u8,
    after_long_nsa: bool,
    after_writelane: bool,
    after_scalar_exec_write: bool,
}

#[derive(Clone)]
pub struct State<'a> {
    target: &'a Target,
    sets: Sets,
    results: SmallVec<[Written; 8]>,
    /// The result of a WMMA that no other vector instruction has followed.
    matrix_results: SmallVec<[Reg; 1]>,
}

/// What the rules look at in an instruction.
struct Facts<'a> {
    line: &'a Line,
    format: Format,
    reads: SmallVec<[Reg; 6]>,
    scalar_reads: Scalars,
    scalar_writes: Scalars,
    /// Control passes to code that we cannot see.
    leaves: bool,
}

impl Facts<'_> {
    /// Whether it may write one of these scalars; `applies` tells if it is of the kind that matters.
    fn overwrites(&self, set: Scalars, applies: bool) -> bool {
        set != 0 && (self.leaves || (applies && set & self.scalar_writes != 0))
    }
}

/// What is to stand before one line.
struct Covers<'a> {
    fillers: &'a mut Vec<Filler>,
    origin: Option<gfxc_ir::Value>,
    /// All waits on the ALU's counters share one instruction.
    counters: SmallVec<[Counter; 3]>,
    of_counters: Cover,
}

impl Covers<'_> {
    fn emit(&mut self, hazard: Hazard, op: Op, operands: &[Operand]) {
        self.fillers.push(Filler::covering(hazard.into(), op, operands, self.origin));
    }

    fn wait(&mut self, hazard: Hazard, counter: Counter) {
        self.counters.push(counter);
        if !self.of_counters.hazards.contains(&hazard) {
            self.of_counters.hazards.push(hazard);
        }
    }
}

impl<'a> State<'a> {
    pub fn new(target: &'a Target, is_entry: bool) -> Self {
        let sets = Sets { read_by_valu: if is_entry { 0 } else { GENERAL }, ..Sets::default() };
        let sets = if target.has(Features::VALU_READ_SGPR_HAZARD) { sets } else { Sets::default() };
        State { target, sets, results: SmallVec::new(), matrix_results: SmallVec::new() }
    }

    /// Where no rule looks at SGPRs, plain arithmetic matters only while a result is being watched.
    fn is_unconcerned_with(&self, line: &Line) -> bool {
        let (op, target) = (line.inst.op, self.target);
        target.generation() == Generation::Gfx11
            && target.is_wave32()
            && !target.has(Features::VALU_READ_SGPR_HAZARD)
            && (op.format().is_valu() || matches!(op.format(), Format::Sop1 | Format::Sop2 | Format::Sopc))
            && !op.is(Traits::TRANS | Traits::WMMA)
            && self.results.is_empty()
            && self.matrix_results.is_empty()
            && !self.sets.memory_reads_vgprs
    }

    fn float_atomic_to_denorm_mode(&mut self, facts: &Facts, covers: &mut Covers) {
        let (owed, format, op) = (&mut self.sets.after_float_atomic, facts.format, facts.line.inst.op);
        if op == op::S_DENORM_MODE && *owed > 0 {
            covers.emit(Hazard::FloatAtomicToDenormMode, op::S_NOP, &[imm(u32::from(*owed) - 1)]);
        }
        *owed = match () {
            _ if format.is_vmem() && op.is(Traits::ATOMIC) && op.name().contains("atomic_f") => 3,
            _ if format.is_valu() => 0,
            _ => owed.saturating_sub(1),
        };
    }

    /// An image instruction with a list of addresses must keep its distance from three kinds of neighbour.
    fn address_lists(&mut self, facts: &Facts, covers: &mut Covers) {
        let (sets, format, inst) = (&mut self.sets, facts.format, &facts.line.inst);
        let is_list = format == Format::Mimg && inst.operands.len() > inst.op.operands().len();
        let is_long = is_list && gfxc_isa::size(inst, self.target) >= 16;
        let has_odd_offset = matches!(format, Format::Mubuf | Format::Mtbuf) && inst.mods.offset & 6 != 0;
        let is_gfx10_1 = self.target.has(Features::NSA_TO_VMEM_BUG);
        let rules = [
            (Hazard::ExecToAddressList, is_long && sets.after_scalar_exec_write),
            (Hazard::WriteLaneToAddressList, is_gfx10_1 && is_list && sets.after_writelane),
            (Hazard::AddressListToBuffer, is_gfx10_1 && has_odd_offset && sets.after_long_nsa),
        ];
        if let Some((hazard, _)) = rules.into_iter().find(|rule| rule.1) {
            covers.emit(hazard, op::S_NOP, &[imm(0)]);
        }
        sets.after_scalar_exec_write = format.is_salu() && facts.scalar_writes & EXEC != 0;
        (sets.after_long_nsa, sets.after_writelane) = (is_long, inst.op == op::V_WRITELANE_B32);
    }

    fn vmem_to_scalar_write(&mut self, facts: &Facts, covers: &mut Covers) {
        let (read, format) = (&mut self.sets.read_by_vmem, facts.format);
        let is_overwritten = facts.overwrites(*read, format.is_salu() || format == Format::Smem);
        if is_overwritten {
            covers.wait(Hazard::VmemToScalarWrite, VM_VSRC);
        }
        if is_overwritten || format.is_valu() {
            *read = 0;
        }
        if format == Format::Ds || format.is_vmem() {
            *read |= facts.scalar_reads | EXEC;
        }
    }

    fn smem_to_vector_write(&mut self, facts: &Facts, covers: &mut Covers) {
        let (read, format) = (&mut self.sets.read_by_smem, facts.format);
        let is_cure = format.is_salu() && format != Format::Sopp && facts.line.inst.op != op::S_WAITCNT_VSCNT;
        let is_overwritten = facts.overwrites(*read, format.is_valu());
        if is_overwritten && !is_cure {
            covers.emit(Hazard::SmemToVectorWrite, op::S_MOV_B32, &[Reg::NULL.into(), imm(0)]);
        }
        if is_overwritten || is_cure {
            *read = 0;
        }
        if format == Format::Smem {
            *read |= facts.scalar_reads;
        }
    }

    fn lds_branch_vmem_war(&mut self, facts: &Facts, covers: &mut Covers) {
        let sets = &mut self.sets;
        let mut access = Accesses::empty();
        access.set(Accesses::LDS, facts.format == Format::Ds);
        access.set(Accesses::VECTOR_MEMORY, facts.format.is_vmem());
        let follows_other_kind = !access.is_empty() && !(sets.accesses_before_branch - access).is_empty();
        if follows_other_kind || (facts.leaves && !sets.accesses.is_empty()) {
            covers.emit(Hazard::LdsBranchVmem, op::S_WAITCNT_VSCNT, &[Reg::NULL.into(), imm(0)]);
            (sets.accesses, sets.accesses_before_branch) = Default::default();
        }
        sets.accesses |= access;
        if facts.line.branch_target().is_some() {
            sets.accesses_before_branch = sets.accesses;
        }
    }

    fn gfx10(&mut self, facts: &Facts, covers: &mut Covers) {
        self.float_atomic_to_denorm_mode(facts, covers);
        self.address_lists(facts, covers);
        if self.target.has(Features::VMEM_TO_SCALAR_WRITE_HAZARD) {
            self.vmem_to_scalar_write(facts, covers);
        }
        if self.target.has(Features::SMEM_TO_VECTOR_WRITE_HAZARD) {
            self.smem_to_vector_write(facts, covers);
        }
        if self.target.has(Features::LDS_BRANCH_VMEM_WAR_HAZARD) {
            self.lds_branch_vmem_war(facts, covers);
        }
    }

    /// VALUTransUse and VALUPartialForwarding.
    fn vector_forwarding(&mut self, facts: &Facts, covers: &mut Covers) {
        let (format, op) = (facts.format, facts.line.inst.op);
        let has_trans_hazard = self.target.has(Features::VALU_TRANS_USE_HAZARD);
        let has_partial_hazard = self.target.has(Features::VALU_PARTIAL_FORWARDING_HAZARD) && !self.target.is_wave32();
        if (format.is_valu() || facts.leaves) && !self.results.is_empty() {
            let is_read = |result: &&Written| facts.leaves || overlap(&[result.register], &facts.reads);
            let read = || self.results.iter().filter(is_read);
            let trans = read().find(|result| {
                has_trans_hazard && result.is_trans && result.valus_since <= 5 && result.trans_since <= 1
            });
            let straddle = |a: &Written, b: &Written| {
                a.register != b.register && (a.exec_changes != b.exec_changes || a.exec_changes == MANY_CHANGES)
            };
            let mixes = has_partial_hazard && read().any(|a| read().any(|b| straddle(a, b)));
            if trans.is_some() || mixes || (facts.leaves && has_partial_hazard && !self.results.is_empty()) {
                covers.wait(if trans.is_some() { Hazard::TransUse } else { Hazard::PartialForwarding }, VA_VDST);
                covers.of_counters.cause = trans.map(|result| result.line);
                self.results.clear();
            }
        }
        if format.is_valu() {
            let is_trans = op.is(Traits::TRANS);
            self.results.retain(|result| {
                (result.valus_since, result.trans_since) =
                    (result.valus_since + 1, result.trans_since + u8::from(is_trans));
                result.valus_since < 8
            });
            let matters = has_partial_hazard || (has_trans_hazard && is_trans);
            if !matters {
                return;
            }
            let written = facts.line.writes().filter(|reg| reg.is_vector());
            written.for_each(|register| {
                self.results.push(Written {
                    register,
                    line: facts.line.number,
                    is_trans,
                    exec_changes: 0,
                    valus_since: 0,
                    trans_since: 0,
                })
            });
        } else if format.is_vmem() || matches!(format, Format::Ds | Format::Exp) {
            self.results.clear();
        } else if facts.scalar_writes & EXEC != 0 {
            self.results.iter_mut().for_each(|result| result.exec_changes = MANY_CHANGES.min(result.exec_changes + 1));
        }
    }

    /// VALUMaskWrite on gfx11, and VALUReadSGPR on gfx12: an SGPR that the VALU once read is slow to take a new value.
    fn scalar_forwarding(&mut self, facts: &Facts, covers: &mut Covers) {
        let (sets, format, is_gfx12) = (&mut self.sets, facts.format, self.target.has(Features::VALU_READ_SGPR_HAZARD));
        let hazard = if is_gfx12 { Hazard::ReadSgpr } else { Hazard::MaskWrite };
        let is_alu = format.is_valu() || format.is_salu();
        let needed = if facts.leaves {
            GENERAL
        } else if is_alu {
            facts.scalar_reads
        } else {
            0
        };
        if needed & sets.written_by_salu != 0 {
            covers.wait(hazard, SA_SDST);
            sets.written_by_salu = 0;
        }
        for (registers, counter) in [(VCC, VA_VCC), (!VCC, VA_SDST)] {
            if needed & sets.written_by_valu & registers != 0 && (format.is_valu() || facts.leaves || !is_gfx12) {
                covers.wait(hazard, counter);
                sets.written_by_valu &= !registers;
            }
        }
        if is_gfx12 && matches!(format, Format::Smem | Format::Mubuf | Format::Mtbuf) {
            (sets.written_by_salu, sets.written_by_valu) = (0, 0);
        }
        if format.is_valu() {
            let inst = &facts.line.inst;
            let masks = inst.sources().iter().zip(inst.op.sources()).filter(|(_, info)| info.ty == Type::LaneMask);
            let masks =
                scalars(masks.filter_map(|(mask, _)| mask.reg())) | if inst.op.is(Traits::READS_VCC) { VCC } else { 0 };
            sets.read_by_valu |= GENERAL & if is_gfx12 { whole_pairs(facts.scalar_reads) } else { masks };
            sets.written_by_valu |= facts.scalar_writes & sets.read_by_valu;
        } else if is_alu {
            sets.written_by_salu |= facts.scalar_writes & sets.read_by_valu;
        }
        if let Role::Asm(_) = facts.line.role {
            let operands = scalars(facts.line.implicit.iter().copied()) & sets.read_by_valu;
            (sets.written_by_salu, sets.written_by_valu) =
                (sets.written_by_salu | operands, sets.written_by_valu | operands);
        }
        if facts.line.role == Role::Call {
            (sets.read_by_valu, sets.written_by_salu) = (GENERAL, 0);
        }
    }

    fn matrix_and_parameters(&mut self, facts: &Facts, covers: &mut Covers) {
        let (inst, format) = (&facts.line.inst, facts.format);
        if inst.op.is(Traits::WMMA) {
            let factors = inst.sources().iter().take(if inst.op.is(Traits::READS_DST) { 3 } else { 2 });
            if overlap(&self.matrix_results, &factors.filter_map(|factor| factor.reg()).collect::<SmallVec<[Reg; 3]>>())
            {
                covers.emit(Hazard::Wmma, op::V_NOP, &[]);
            }
            self.matrix_results = facts.line.writes().collect();
        } else if format.is_valu() || facts.leaves {
            // The code that we leave for may start with a WMMA.
            if facts.leaves && !self.matrix_results.is_empty() {
                covers.emit(Hazard::Wmma, op::V_NOP, &[]);
            }
            self.matrix_results.clear();
        }
        if format == Format::Ldsdir && self.sets.memory_reads_vgprs {
            covers.wait(Hazard::LdsDirectVmem, VM_VSRC);
        }
        if format.is_vmem() || format.is_valu() || matches!(format, Format::Ds | Format::Exp | Format::Ldsdir) {
            self.sets.memory_reads_vgprs = format.is_vmem() || format == Format::Ds;
        }
    }
}

impl Scan for State<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let (ours, theirs) = (self.sets.clone(), &other.sets);
        self.sets = Sets {
            read_by_vmem: ours.read_by_vmem | theirs.read_by_vmem,
            read_by_smem: ours.read_by_smem | theirs.read_by_smem,
            read_by_valu: ours.read_by_valu | theirs.read_by_valu,
            written_by_salu: ours.written_by_salu | theirs.written_by_salu,
            written_by_valu: ours.written_by_valu | theirs.written_by_valu,
            accesses: ours.accesses | theirs.accesses,
            accesses_before_branch: ours.accesses_before_branch | theirs.accesses_before_branch,
            memory_reads_vgprs: ours.memory_reads_vgprs | theirs.memory_reads_vgprs,
            after_float_atomic: ours.after_float_atomic.max(theirs.after_float_atomic),
            after_long_nsa: ours.after_long_nsa | theirs.after_long_nsa,
            after_writelane: ours.after_writelane | theirs.after_writelane,
            after_scalar_exec_write: ours.after_scalar_exec_write | theirs.after_scalar_exec_write,
        };
        let counts = (self.results.len(), self.matrix_results.len());
        for result in &other.results {
            // Which line wrote it is only for explaining, and must not make the list grow with the number of paths.
            let is_known = self.results.iter().any(|ours| Written { line: result.line, ..*ours } == *result);
            self.results.extend((!is_known).then_some(*result));
        }
        for result in &other.matrix_results {
            self.matrix_results.extend((!self.matrix_results.contains(result)).then_some(*result));
        }
        self.sets != ours || counts != (self.results.len(), self.matrix_results.len())
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Filler>) {
        let leaves = matches!(line.role, Role::Call | Role::Return | Role::Jump | Role::ReturnToEpilog | Role::Asm(_));
        let target = self.target;
        if !leaves && self.is_unconcerned_with(line) {
            return;
        }
        let reads = line.reads();
        let (scalar_reads, scalar_writes) = (scalars(reads.iter().copied()), scalars(line.writes()));
        let facts = Facts { line, format: line.inst.op.format(), reads, scalar_reads, scalar_writes, leaves };
        let mut covers =
            Covers { fillers: before, origin: line.origin, counters: SmallVec::new(), of_counters: Cover::default() };
        match target.generation() {
            Generation::Gfx10 => self.gfx10(&facts, &mut covers),
            Generation::Gfx11 => self.vector_forwarding(&facts, &mut covers),
            _ => {}
        }
        if target.has(Features::VALU_READ_SGPR_HAZARD)
            || (target.has(Features::VALU_MASK_WRITE_HAZARD) && !target.is_wave32())
        {
            self.scalar_forwarding(&facts, &mut covers);
        }
        if target.generation() >= Generation::Gfx11 {
            self.matrix_and_parameters(&facts, &mut covers);
            if line.inst.op == op::S_SENDMSG
                && line.inst.operands[0] == imm(DEALLOCATE_VGPRS)
                && !target.has(Features::GFX1250_INSTS)
            {
                covers.emit(Hazard::DeallocateVgprs, op::S_NOP, &[imm(0)]);
            }
        }
        if !covers.counters.is_empty() {
            let bits = covers.counters.iter().fold(depctr::none(target), |bits, counter| counter.set(bits, 0));
            covers.fillers.push(Filler::covering(
                covers.of_counters,
                op::S_WAITCNT_DEPCTR,
                &[imm(bits.into())],
                line.origin,
            ));
        }
    }
}
