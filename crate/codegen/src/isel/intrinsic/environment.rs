//! The generic intrinsics that reach the wave's state: the stack pointer, traps, counters, registers and modes.

use super::{Selected, one};
use crate::isel::build::{Element, Shift};
use crate::isel::inline_asm::parse_registers;
use crate::isel::{Result, Selector};
use crate::mir::{Bank, Flags, Inst, Operand, PhysReg, Word, Words};
use crate::target::Os;
use crate::target::abi::Needs;
use gfxc_ir::{Access, Align, IntPred, Intrinsic, Type, Value};
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Generation, op};

const INTERRUPT: u32 = 1;
const READ_DOORBELL: u32 = 0x80;
const READ_REAL_TIME: u32 = 0x83;
/// Fields of the interrupt's payload.
const DOORBELL_ID: u32 = 0x3ff;
const QUEUE_WAVE_ABORT: u32 = 0x400;
const FATAL_HALT: u32 = 5;
const ROUNDING: Hwreg = Hwreg { id: hwreg::MODE, offset: 0, width: 4 };

impl Selector<'_> {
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
            Intrinsic::Prefetch => self.generic_prefetch(call)?,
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
            Intrinsic::GetFpMode if inst.ty == Type::I32 => {
                let mode = self.hardware_register(Hwreg { id: hwreg::MODE, offset: 0, width: 19 });
                one(self.b.and(mode, 0x7_f3ff))
            }
            Intrinsic::GetFpEnv if inst.ty == Type::I64 => vec![
                environment().map(|field| self.hardware_register(field))[..].iter().copied().collect::<Words>().into(),
            ],
            Intrinsic::SetFpEnv if self.body.ty(inst.args[0]) == Type::I64 => {
                let words = self.words(inst.args[0]);
                for (field, word) in environment().into_iter().zip(self.b.as_scalars(&words)) {
                    self.b.set_hardware_register(field.pack().into(), word);
                }
                Vec::new()
            }
            Intrinsic::SetRounding => {
                let mode = self.arg_scalar(call, 0);
                let index = self.b.shift(Shift::Left, mode, 2);
                let bits = self.b.shift(Shift::Right, Word::Const(0xa50f), index);
                self.b.set_hardware_register(ROUNDING.pack().into(), bits);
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
        if self.b.has_op(op::S_GET_SHADER_CYCLES_U64) {
            self.read_state(op::S_GET_SHADER_CYCLES_U64, 2, &[])
        } else if self.b.since(Generation::Gfx12) {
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
        let is_named = |&(first, count): &(PhysReg, usize)| {
            first.bank == Bank::Scalar && first.index >= PhysReg::M0.index && 32 * count as u32 == ty.bits()
        };
        let Some((first, count)) = parse_registers(name).filter(|named| is_named(named) && self.has_register(named.0))
        else {
            let error = self
                .refuse(format!("`{name}` is not a register of type {} that can be named here", self.type_name(ty)));
            return Err(error.with_help("use m0, exec or, from gfx7 to gfx9, flat_scratch, or a half of one of those"));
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
        match (self.cx.os == Os::Hsa && self.b.has(Features::TRAP_HANDLER), debug) {
            (false, true) => self.interface.warnings.push(gfxc_ir::Diagnostic::warning(
                self.span(),
                "llvm.debugtrap does nothing without HSA's trap handler",
            )),
            (false, false) => self.b.effect(op::S_ENDPGM, &[]),
            (true, true) => self.b.effect(op::S_TRAP, &[3.into()]),
            (true, false) if self.b.since(Generation::Gfx9) => {
                self.b.effect(op::S_TRAP, &[2.into()]);
                if self.b.target.has(Features::TRAP2_NOP_BUG) {
                    self.abort_queue_and_halt();
                }
            }
            (true, false) => {
                // The handler wants the queue in s[0:1].
                let queue = match self.implicit_argument_pointer().filter(|_| self.cx.code_object_version >= 5) {
                    Some(implicit) => self.scalar_load(&implicit.plus(200), 2, 2, Access::plain(Align::covering(8))),
                    None => self.scalar_input(Needs::QUEUE_PTR).unwrap_or([Word::ZERO; 2].into()),
                };
                let pinned = self.b.pin(PhysReg::scalar(0), &queue);
                self.b.effect(op::S_TRAP, &[2.into(), Operand::from(pinned).hidden()]);
            }
        }
        Ok(())
    }

    /// Does the trap handler's work, for processors on which `s_trap 2` may do nothing.
    fn abort_queue_and_halt(&mut self) {
        let doorbell = self.read_state(op::S_SENDMSG_RTN_B32, 1, &[READ_DOORBELL.into()])[0];
        let queue = self.b.and(doorbell, DOORBELL_ID);
        let payload = self.b.or(queue, QUEUE_WAVE_ABORT);
        let m0 = self.b.set_m0(payload);
        self.b.effect(op::S_SENDMSG, &[INTERRUPT.into(), m0]);
        let halt = self.b.continue_in_new_block();
        self.b.effect(op::S_SETHALT, &[FATAL_HALT.into()]);
        self.b.effect(op::S_CBRANCH_EXECNZ, &[Word::Label(halt).into()]);
        self.b.func.blocks[self.b.block].logical_successors.push(halt);
        self.b.continue_in_new_block();
    }
}

/// The mode and the exception flags.
fn environment() -> [Hwreg; 2] {
    [Hwreg { id: hwreg::MODE, offset: 0, width: 23 }, Hwreg { id: hwreg::TRAPSTS, offset: 0, width: 5 }]
}
