//! Intrinsics that steer the wave or read its hardware registers: messages, waits and clocks.

use gfxc_ir::{Type, Value};
use gfxc_isa::hwreg::Hwreg;
use gfxc_isa::{Features, Generation, Modifiers, Op, Reg, op};

use super::{Selected, one};
use crate::isel::build::Element;
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Flags, Inst, Memories, Opcode, Operand, Pending, PhysReg, Word, Words};

/// Instructions without a result whose argument, if any, is their immediate.
const COMMANDS: &[(&str, Op)] = &[
    ("buffer.wbinvl1", op::BUFFER_WBINVL1),
    ("buffer.wbinvl1.sc", op::BUFFER_WBINVL1_SC),
    ("buffer.wbinvl1.vol", op::BUFFER_WBINVL1_VOL),
    ("endpgm", op::S_ENDPGM),
    ("s.barrier.leave", op::S_BARRIER_LEAVE),
    ("s.barrier.signal", op::S_BARRIER_SIGNAL),
    ("s.barrier.wait", op::S_BARRIER_WAIT),
    ("s.dcache.inv", op::S_DCACHE_INV),
    ("s.dcache.inv.vol", op::S_DCACHE_INV_VOL),
    ("s.dcache.wb", op::S_DCACHE_WB),
    ("s.dcache.wb.vol", op::S_DCACHE_WB_VOL),
    ("s.decperflevel", op::S_DECPERFLEVEL),
    ("s.incperflevel", op::S_INCPERFLEVEL),
    ("s.monitor.sleep", op::S_MONITOR_SLEEP),
    ("s.nop", op::S_NOP),
    ("s.sethalt", op::S_SETHALT),
    ("s.setprio", op::S_SETPRIO),
    ("s.setprio.inc.wg", op::S_SETPRIO_INC_WG),
    ("s.sleep", op::S_SLEEP),
    ("s.sleep.var", op::S_SLEEP_VAR),
    ("s.ttracedata.imm", op::S_TTRACEDATA_IMM),
    ("s.wait.asynccnt", op::S_WAIT_ASYNCCNT),
    ("s.wait.bvhcnt", op::S_WAIT_BVHCNT),
    ("s.wait.dscnt", op::S_WAIT_DSCNT),
    ("s.wait.expcnt", op::S_WAIT_EXPCNT),
    ("s.wait.kmcnt", op::S_WAIT_KMCNT),
    ("s.wait.loadcnt", op::S_WAIT_LOADCNT),
    ("s.wait.samplecnt", op::S_WAIT_SAMPLECNT),
    ("s.wait.storecnt", op::S_WAIT_STORECNT),
    ("s.wait.tensorcnt", op::S_WAIT_TENSORCNT),
    ("s.waitcnt", op::S_WAITCNT),
];

impl Selector<'_> {
    pub(super) fn control_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let inst = &self.body[call];
        if let Some(&(_, op)) = COMMANDS.iter().find(|row| row.0 == name) {
            if name.starts_with("buffer.wbinvl1") {
                self.pseudo(Opcode::Wait(Pending::LOADS));
            }
            let uses: Vec<Operand> = (0..op.sources().len()).map(|at| self.arg_scalar(call, at).into()).collect();
            self.b.effect(op, &uses);
            return Ok(Some(Vec::new()));
        }
        match name {
            "wave.barrier" => self.pseudo(Opcode::MemoryFence),
            "sched.barrier" => self.directive(call, Opcode::ScheduleBarrier),
            "sched.group.barrier" => self.directive(call, Opcode::ScheduleGroup),
            "iglp.opt" => self.directive(call, Opcode::Interleave),
            // Markers that another place has acted on.
            "unreachable" | "init.exec" => {}
            "asyncmark" => {
                let place_among_loads = Access { ordered: true, ..Access::new(Memories::empty(), false) };
                self.b.push(Inst::new(Opcode::AsyncMark, &[], &[]).accessing(place_among_loads));
            }
            "init.exec.from.input" if self.is_scalar_parameter(inst.args[0]) => {}
            // A function that returns would have to give its caller's inactive lanes back.
            "init.whole.wave" if self.cx.function.conv.is_chain() || self.cx.function.conv.is_shader() => {
                return Ok(self.exec.entry_lanes.map(one));
            }
            // Further arguments pick kinds of operation, which we do not tell apart.
            "wait.asyncmark" if inst.args.len() > 1 => self.pseudo(Opcode::Wait(Pending::TRANSFERS)),
            "wait.asyncmark" => self.directive(call, Opcode::WaitForMark),
            "s.wait.event.export.ready" => {
                self.b.effect(op::S_WAIT_EVENT, &[if self.b.since(Generation::Gfx12) { 2 } else { 0 }.into()])
            }
            "s.sendmsg" | "s.sendmsghalt" | "s.ttracedata" => {
                let payload = self.arg_word(call, inst.args.len() - 1);
                let (message, m0) = (self.immediate(call, 0).into(), self.b.set_m0(payload));
                match name {
                    "s.ttracedata" => self.b.effect(op::S_TTRACEDATA, &[m0]),
                    _ => self
                        .b
                        .effect(if name == "s.sendmsg" { op::S_SENDMSG } else { op::S_SENDMSGHALT }, &[message, m0]),
                }
            }
            "s.setreg" => {
                let value = self.arg_scalar(call, 1);
                self.b.set_hardware_register(self.immediate(call, 0), value);
            }
            "s.prefetch.data" | "s.buffer.prefetch.data" => self.prefetch(call, name)?,
            "cs.chain" => self.chain(call)?,
            _ => return Ok(self.state_intrinsic(call, name)),
        }
        Ok(Some(Vec::new()))
    }

    /// The last argument counts cache lines. A short constant fits in the instruction.
    fn prefetch(&mut self, call: Value, name: &str) -> Result<()> {
        let args = &self.body[call].args;
        let op = self.require(if args.len() == 2 { op::S_PREFETCH_DATA } else { op::S_BUFFER_PREFETCH_DATA }, name)?;
        let base = self.words(args[0]);
        if base.len() != usize::from(op.sources()[0].dwords) {
            return Err(self.refuse(format!("llvm.amdgcn.{name} needs a 64-bit pointer")));
        }
        let (base, length) = (self.b.as_scalars(&base), self.arg_scalar(call, args.len() - 1));
        let (register, constant) = match length {
            Word::Const(lines) => (Operand::off(), lines & 31),
            _ => (length.into(), 0),
        };
        let offset = if args.len() == 2 { 0 } else { self.immediate(call, 1) as i32 };
        let inst = Inst::real(op, &[], &[base.into(), register, constant.into()]);
        self.b.push(inst.with(Modifiers { offset, ..Modifiers::default() }).flagged(Flags::EFFECT));
        Ok(())
    }

    fn state_intrinsic(&mut self, call: Value, name: &str) -> Option<Vec<Element>> {
        let width = self.body.ty(call).bits().div_ceil(32) as usize;
        let op = match name {
            "s.getreg" => op::S_GETREG_B32,
            "s.memtime" => op::S_MEMTIME,
            "s.memrealtime" => op::S_MEMREALTIME,
            "s.get.waveid.in.workgroup" => op::S_GET_WAVEID_IN_WORKGROUP,
            "s.get.barrier.state" if self.body.is_const(self.arg(call, 0)) => op::S_GET_BARRIER_STATE,
            "s.sendmsg.rtn" if self.body.ty(call) == Type::I32 => op::S_SENDMSG_RTN_B32,
            "s.sendmsg.rtn" if self.body.ty(call) == Type::I64 => op::S_SENDMSG_RTN_B64,

            "pops.exiting.wave.id" if self.b.since(Generation::Gfx9) && !self.b.since(Generation::Gfx11) => {
                let source = Word::Fixed(PhysReg::scalar(Reg::POPS_EXITING_WAVE_ID.index));
                return Some(vec![self.read_state(op::S_MOV_B32, 1, &[source.into()]).into()]);
            }
            "s.getpc" => {
                let mut pc = self.read_state(op::S_GETPC_B64, 2, &[]);
                if self.b.has(Features::GETPC_ZERO_EXTENDS) {
                    pc[1] = self.b.extract(pc[1], 0, 16, true);
                }
                return Some(vec![pc.into()]);
            }
            _ => return None,
        };
        let uses: Vec<Operand> = (0..op.sources().len()).map(|at| self.immediate(call, at).into()).collect();
        Some(vec![self.read_state(op, width, &uses).into()])
    }

    pub(super) fn read_state(&mut self, op: Op, width: usize, uses: &[Operand]) -> Words {
        self.emit(op, Bank::Scalar, width, uses, Modifiers::default(), Flags::EFFECT)
    }

    pub(super) fn hardware_register(&mut self, field: Hwreg) -> Word {
        self.read_state(op::S_GETREG_B32, 1, &[u32::from(field.pack()).into()])[0]
    }

    pub(super) fn pseudo(&mut self, opcode: Opcode) {
        self.b.push(Inst::new(opcode, &[], &[]).flagged(Flags::EFFECT));
    }

    fn directive(&mut self, call: Value, opcode: Opcode) {
        let arguments: Vec<Operand> =
            (0..self.body[call].args.len()).map(|at| self.immediate(call, at).into()).collect();
        self.b.push(Inst::new(opcode, &[], &arguments).flagged(Flags::EFFECT));
    }
}
