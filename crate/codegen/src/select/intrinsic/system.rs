//! Intrinsics that read the wave's inputs and state, or steer it: ids, barriers, messages, traps, modes.

use gfxc_ir::{Access, Align, CallConv, IntPred, Intrinsic, Type, Value, space};
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Generation, Modifiers, Op, op};

use super::{Selected, one};
use crate::Os;
use crate::abi::Needs;
use crate::build::{Element, Shift};
use crate::mir::{Bank, Flags, Inst, Opcode, Operand, Pending, Place, Relocation, Word, Words};
use crate::select::inline_asm::parse_registers;
use crate::select::memory::Pointer;
use crate::select::{Result, Selector};

/// Instructions without a result whose argument, if any, is their immediate.
const COMMANDS: &[(&str, Op)] = &[
    ("buffer.wbinvl1", op::BUFFER_WBINVL1),
    ("buffer.wbinvl1.sc", op::BUFFER_WBINVL1_SC),
    ("buffer.wbinvl1.vol", op::BUFFER_WBINVL1_VOL),
    ("endpgm", op::S_ENDPGM),
    ("s.barrier.signal", op::S_BARRIER_SIGNAL),
    ("s.barrier.wait", op::S_BARRIER_WAIT),
    ("s.dcache.inv", op::S_DCACHE_INV),
    ("s.dcache.inv.vol", op::S_DCACHE_INV_VOL),
    ("s.dcache.wb", op::S_DCACHE_WB),
    ("s.dcache.wb.vol", op::S_DCACHE_WB_VOL),
    ("s.decperflevel", op::S_DECPERFLEVEL),
    ("s.incperflevel", op::S_INCPERFLEVEL),
    ("s.nop", op::S_NOP),
    ("s.sethalt", op::S_SETHALT),
    ("s.setprio", op::S_SETPRIO),
    ("s.sleep", op::S_SLEEP),
    ("s.sleep.var", op::S_SLEEP_VAR),
    ("s.ttracedata.imm", op::S_TTRACEDATA_IMM),
    ("s.wait.bvhcnt", op::S_WAIT_BVHCNT),
    ("s.wait.dscnt", op::S_WAIT_DSCNT),
    ("s.wait.expcnt", op::S_WAIT_EXPCNT),
    ("s.wait.kmcnt", op::S_WAIT_KMCNT),
    ("s.wait.loadcnt", op::S_WAIT_LOADCNT),
    ("s.wait.samplecnt", op::S_WAIT_SAMPLECNT),
    ("s.wait.storecnt", op::S_WAIT_STORECNT),
    ("s.waitcnt", op::S_WAITCNT),
];

const READ_REAL_TIME: u32 = 0x83;
const ROUNDING: Hwreg = Hwreg { id: hwreg::MODE, offset: 0, width: 4 };

fn axis_of(name: &str) -> usize {
    usize::from(name.as_bytes()[name.len() - 1] - b'x')
}

impl Selector<'_> {
    pub(super) fn input_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let stem = name.strip_suffix(['x', 'y', 'z']).and_then(|stem| stem.strip_suffix('.')).unwrap_or(name);
        let is_kernel = self.cx.function.conv == CallConv::Kernel;
        let has_packet = self.cx.os == Os::Hsa || (self.cx.os == Os::Mesa && !self.cx.function.conv.is_shader());
        let words: Option<Words> = match stem {
            "workitem.id" | "r600.read.tidig" => self.item_id(axis_of(name)).map(|id| [id][..].into()),
            "workgroup.id" | "r600.read.tgid" => self.group_id(axis_of(name)).map(|id| [id][..].into()),
            "dispatch.ptr" | "queue.ptr" if !has_packet => {
                let error =
                    self.refuse(format!("llvm.amdgcn.{name} needs an HSA dispatch, which this target has none of"));
                return Err(error.with_help("use the amdhsa operating system, or a mesa3d kernel"));
            }
            "dispatch.ptr" => self.scalar_input(Needs::DISPATCH_PTR),
            "queue.ptr" => self.scalar_input(Needs::QUEUE_PTR),
            "dispatch.id" => self.scalar_input(Needs::DISPATCH_ID),
            "implicitarg.ptr" => self.implicit_arguments(),
            "kernarg.segment.ptr" => {
                return Ok(Some(
                    self.scalar_input(Needs::KERNARG_PTR).map_or_else(Self::null_pointer, |words| vec![words.into()]),
                ));
            }
            "implicit.buffer.ptr" if self.inputs.implicit_buffer.is_empty() => {
                let error = self.refuse("llvm.amdgcn.implicit.buffer.ptr exists only in mesa3d shaders");
                return Err(
                    error.with_help("amdhsa and amdpal pass no such pointer; use the triple amdgcn-mesa-mesa3d")
                );
            }
            "implicit.buffer.ptr" => Some(self.inputs.implicit_buffer.clone()),
            "r600.read.ngroups" | "r600.read.global.size" | "r600.read.local.size"
                if is_kernel && self.cx.os == Os::None =>
            {
                let first =
                    ["r600.read.ngroups", "r600.read.global.size"].iter().position(|&size| size == stem).unwrap_or(2);
                let pointer =
                    |segment| Pointer::new(space::CONSTANT, segment, (12 * first + 4 * axis_of(name)) as i64, true);
                self.scalar_input(Needs::KERNARG_PTR)
                    .map(|segment| self.scalar_load(&pointer(segment), 1, 1, Access::plain(Align::DWORD)))
            }
            _ => return self.constant_input(call, name),
        };
        match words {
            Some(words) => Ok(Some(vec![words.into()])),
            None => {
                Err(self
                    .refuse(format!("llvm.amdgcn.{name} is not passed to {} functions", self.cx.function.conv.name())))
            }
        }
    }

    fn constant_input(&mut self, call: Value, name: &str) -> Selected {
        Ok(Some(match name {
            "wavefrontsize" => one(Word::Const(self.b.target.wave_size.into())),
            "groupstaticsize" if matches!(self.cx.os, Os::Hsa | Os::Pal) => {
                one(self.cx.plan.lds.static_size_seen_by(self.cx.id).into())
            }
            "groupstaticsize" => one(self.relocated("llvm.amdgcn.groupstaticsize", Relocation::AbsoluteLow)),
            "reloc.constant" => {
                let Some(symbol) = self.metadata_text(self.arg(call, 0)) else { return Ok(None) };
                one(self.relocated(&crate::emit::quoted(symbol), Relocation::AbsoluteLow))
            }
            "wave.id" if self.b.has(Features::ARCHITECTED_SGPRS) => {
                one(self.b.extract(Word::Fixed(Place::TRAP_TEMPORARY.plus(8)), 25, 5, false))
            }
            "dead" => {
                let count = self.register_kinds(self.body.ty(call)).len();
                self.unpack_registers(self.body.ty(call), &vec![Word::Undef; count])
            }
            "is.shared" | "is.private" => {
                let (pointer, aperture) = (
                    self.words(self.arg(call, 0)),
                    self.aperture(if name == "is.shared" { space::LOCAL } else { space::PRIVATE })?,
                );
                one(self.b.compare(IntPred::Eq, pointer[1], aperture))
            }
            "addrspacecast.nonnull" => {
                let (from, pointer) = (self.body.ty(self.arg(call, 0)), self.element(self.arg(call, 0)));
                vec![self.cast_pointer(&pointer, from, self.body.ty(call), true)?]
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn control_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let inst = &self.body[call];
        if let Some(&(_, op)) = COMMANDS.iter().find(|row| row.0 == name) {
            if name.starts_with("buffer.wbinvl1") {
                self.wait(Pending::LOADS);
            }
            let uses: Vec<Operand> = (0..op.sources().len()).map(|at| self.arg_scalar(call, at).into()).collect();
            self.b.effect(op, &uses);
            return Ok(Some(Vec::new()));
        }
        match name {
            "s.barrier" => self.barrier(),
            "wave.barrier" => self.pseudo(Opcode::MemoryFence),
            "sched.barrier" => {
                self.pseudo(if self.immediate(call, 0) == 0 { Opcode::Fence } else { Opcode::MemoryFence })
            }
            // Hints for llc's scheduler, and markers that another place has acted on.
            "sched.group.barrier" | "iglp.opt" | "unreachable" | "init.exec" | "asyncmark" => {}
            "init.exec.from.input" if self.is_scalar_parameter(inst.args[0]) => {}
            // A function that returns would have to give its caller's inactive lanes back.
            "init.whole.wave" if self.cx.function.conv.is_chain() || self.cx.function.conv.is_shader() => {
                return Ok(self.exec.entry_lanes.map(one));
            }
            "wait.asyncmark" => self.wait(Pending::LOADS),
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
                self.set_hardware_register(self.immediate(call, 0), value);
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
            "s.sendmsg.rtn" => [op::S_SENDMSG_RTN_B32, op::S_SENDMSG_RTN_B64][usize::from(width > 1)],
            "s.barrier.signal.isfirst" => return Some(one(self.signal_barrier_and_ask_if_first(call))),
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

    fn read_state(&mut self, op: Op, width: usize, uses: &[Operand]) -> Words {
        self.emit(op, Bank::Scalar, width, uses, Modifiers::default(), Flags::EFFECT)
    }

    fn hardware_register(&mut self, field: Hwreg) -> Word {
        self.read_state(op::S_GETREG_B32, 1, &[u32::from(field.pack()).into()])[0]
    }

    fn set_hardware_register(&mut self, field: u32, value: Word) {
        self.b.effect(
            if value.constant().is_some() { op::S_SETREG_IMM32_B32 } else { op::S_SETREG_B32 },
            &[field.into(), value.into()],
        );
    }

    fn pseudo(&mut self, opcode: Opcode) {
        self.b.push(Inst::new(opcode, &[], &[]).flagged(Flags::EFFECT));
    }

    /// In a group of one wave the instruction does nothing, so SCC is set beforehand.
    fn signal_barrier_and_ask_if_first(&mut self, call: Value) -> Word {
        let (preset, is_first) = (self.b.new_condition(), self.b.new_condition());
        self.b.push(Inst::real(op::S_CMP_EQ_U32, std::slice::from_ref(&preset), &[0.into(), 0.into()]));
        let uses = [self.immediate(call, 0).into(), preset];
        let inst = Inst::real(op::S_BARRIER_SIGNAL_ISFIRST, std::slice::from_ref(&is_first), &uses);
        self.b.push(inst.flagged(Flags::EFFECT));
        self.b.mask_from_condition(is_first)
    }

    fn barrier(&mut self) {
        if self.cx.settings.group_size.1 <= self.b.target.wave_size.into() {
            self.pseudo(Opcode::MemoryFence);
        } else if self.b.since(Generation::Gfx12) {
            self.b.effect(op::S_BARRIER_SIGNAL, &[Word::ONES.into()]);
            self.b.effect(op::S_BARRIER_WAIT, &[0xffff.into()]);
        } else {
            self.b.effect(op::S_BARRIER, &[]);
        }
    }

    pub(super) fn environment_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) -> Selected {
        let inst = &self.body[call];
        Ok(Some(match intrinsic {
            Intrinsic::StackSave if inst.ty.bits() == 32 => one(self.stack_save()),
            Intrinsic::StackRestore => {
                let pointer = self.arg_word(call, 0);
                self.stack_restore(pointer);
                Vec::new()
            }
            Intrinsic::Trap | Intrinsic::DebugTrap => {
                self.trap(intrinsic == Intrinsic::DebugTrap).map(|()| Vec::new())?
            }
            Intrinsic::Prefetch => Vec::new(),
            Intrinsic::ReturnAddress if self.immediate(call, 0) == 0 && !self.cx.function.conv.is_entry() => {
                vec![self.inputs.return_address.clone().into()]
            }
            Intrinsic::ReturnAddress => Self::null_pointer(),
            Intrinsic::ReadCycleCounter => vec![self.cycle_counter().into()],
            Intrinsic::ReadSteadyCounter if self.b.has_op(op::S_MEMREALTIME) => {
                vec![self.read_state(op::S_MEMREALTIME, 2, &[]).into()]
            }
            Intrinsic::ReadSteadyCounter => {
                vec![self.read_state(op::S_SENDMSG_RTN_B64, 2, &[READ_REAL_TIME.into()]).into()]
            }
            Intrinsic::ReadRegister | Intrinsic::WriteRegister => self.named_register(call)?,
            Intrinsic::GetRounding => one(self.rounding_mode()),
            Intrinsic::GetFpMode => {
                let mode = self.hardware_register(Hwreg { id: hwreg::MODE, offset: 0, width: 19 });
                one(self.b.and(mode, 0x7_f3ff))
            }
            Intrinsic::GetFpEnv if inst.ty == Type::I64 => vec![
                environment().map(|field| self.hardware_register(field))[..].iter().copied().collect::<Words>().into(),
            ],
            Intrinsic::SetFpEnv if self.body.ty(inst.args[0]) == Type::I64 => {
                let words = self.words(inst.args[0]);
                for (field, word) in environment().into_iter().zip(self.b.as_scalars(&words)) {
                    self.set_hardware_register(field.pack().into(), word);
                }
                Vec::new()
            }
            Intrinsic::SetRounding => {
                let mode = self.arg_scalar(call, 0);
                let index = self.b.shift(Shift::Left, mode, 2);
                let bits = self.b.shift(Shift::Right, Word::Const(0xa50f), index);
                self.set_hardware_register(ROUNDING.pack().into(), bits);
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }

    /// C numbers the modes toward zero, nearest, up and down from 0; the hardware starts at nearest.
    fn rounding_mode(&mut self) -> Word {
        let mode = self.hardware_register(Hwreg { width: 2, ..ROUNDING });
        let next = self.b.add(mode, 1);
        self.b.and(next, 3)
    }

    fn cycle_counter(&mut self) -> Words {
        let whole = |id| Hwreg { id, offset: 0, width: 32 };
        if self.b.since(Generation::Gfx12) {
            // If the high word changed meanwhile, the time was when the low word wrapped.
            let [before, low, high] = [hwreg::SHADER_CYCLES_HI, hwreg::SHADER_CYCLES, hwreg::SHADER_CYCLES_HI]
                .map(|id| self.hardware_register(whole(id)));
            let is_steady = self.b.compare(IntPred::Eq, before, high);
            [self.b.select(is_steady, low, Word::ZERO), high].into()
        } else if self.b.has_op(op::S_MEMTIME) {
            self.read_state(op::S_MEMTIME, 2, &[])
        } else {
            [self.hardware_register(Hwreg { width: 20, ..whole(hwreg::SHADER_CYCLES) }), Word::ZERO].into()
        }
    }

    fn named_register(&mut self, call: Value) -> Result<Vec<Element>> {
        let inst = &self.body[call];
        let (name, ty) = (
            self.metadata_text(inst.args[0]).unwrap_or_default(),
            inst.args.get(1).map_or(inst.ty, |&arg| self.body.ty(arg)),
        );
        let is_named = |&(first, count): &(Place, usize)| {
            first.bank == Bank::Scalar && first.index >= Place::M0.index && 32 * count as u32 == ty.bits()
        };
        let Some((first, count)) = parse_registers(name).filter(is_named) else {
            let error = self
                .refuse(format!("`{name}` is not a register of type {} that can be named here", self.type_name(ty)));
            return Err(error.with_help("use m0, exec or flat_scratch, or a half of one of those"));
        };
        let (register, op): (Words, _) =
            (first.run(count).map(Word::Fixed).collect(), [op::S_MOV_B32, op::S_MOV_B64][count - 1]);
        let Some(&value) = inst.args.get(1) else {
            return Ok(vec![self.read_state(op, count, &[register.into()]).into()]);
        };
        let words = self.words(value);
        let words = self.b.as_scalars(&words);
        self.b.push(Inst::real(op, &[register.into()], &[words.into()]).flagged(Flags::EFFECT));
        self.b.continue_in_new_block();
        Ok(Vec::new())
    }

    /// Only HSA has a trap handler; elsewhere a trap ends the wave.
    fn trap(&mut self, debug: bool) -> Result<()> {
        match (self.cx.os == Os::Hsa, debug) {
            (false, true) => self.interface.warnings.push(gfxc_ir::Diagnostic::warning(
                self.span(),
                "llvm.debugtrap does nothing without HSA's trap handler",
            )),
            (false, false) => self.b.effect(op::S_ENDPGM, &[]),
            (true, true) => self.b.effect(op::S_TRAP, &[3.into()]),
            (true, false) if self.b.since(Generation::Gfx9) => self.b.effect(op::S_TRAP, &[2.into()]),
            (true, false) => {
                // The handler wants the queue in s[0:1].
                let queue = match self.implicit_argument_pointer().filter(|_| self.cx.code_object_version >= 5) {
                    Some(implicit) => self.scalar_load(&implicit.plus(200), 2, 2, Access::plain(Align::covering(8))),
                    None => self.scalar_input(Needs::QUEUE_PTR).unwrap_or([Word::ZERO; 2].into()),
                };
                let pinned = self.b.pin(Place::scalar(0), &queue);
                self.b.effect(op::S_TRAP, &[2.into(), Operand::from(pinned).hidden()]);
            }
        }
        Ok(())
    }
}

/// The mode and the exception flags.
fn environment() -> [Hwreg; 2] {
    [Hwreg { id: hwreg::MODE, offset: 0, width: 23 }, Hwreg { id: hwreg::TRAPSTS, offset: 0, width: 5 }]
}
