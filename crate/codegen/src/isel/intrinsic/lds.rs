//! LDS and GDS intrinsics: counters, global wave sync, transposing loads, and loads straight into LDS.

use gfxc_ir::{Access as IrAccess, Align, CallConv, IntPred, Type, Value, space};
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Generation, Modifiers, Op, op};

use super::{Selected, one};
use crate::isel::build::{Element, Shift};
use crate::isel::memory::{Family, load_op};
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Direction, Inst, Memories, Opcode, Operand, Pending, PhysReg, Word};

const TRANSPOSING_LOADS: [(&str, Op); 12] = [
    ("ds.load.tr16.b128", op::DS_LOAD_TR16_B128),
    ("ds.load.tr4.b64", op::DS_LOAD_TR4_B64),
    ("ds.load.tr6.b96", op::DS_LOAD_TR6_B96),
    ("ds.load.tr8.b64", op::DS_LOAD_TR8_B64),
    ("ds.read.tr16.b64", op::DS_READ_B64_TR_B16),
    ("ds.read.tr4.b64", op::DS_READ_B64_TR_B4),
    ("ds.read.tr6.b96", op::DS_READ_B96_TR_B6),
    ("ds.read.tr8.b64", op::DS_READ_B64_TR_B8),
    ("global.load.tr.b128", op::GLOBAL_LOAD_TR_B128),
    ("global.load.tr.b64", op::GLOBAL_LOAD_TR_B64),
    ("global.load.tr4.b64", op::GLOBAL_LOAD_TR4_B64),
    ("global.load.tr6.b96", op::GLOBAL_LOAD_TR6_B96),
];

fn ordered(memories: Memories) -> Access {
    Access { ordered: true, ..Access::new(memories, true) }
}

impl Selector<'_> {
    pub(super) fn lds_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let ty = self.body.ty(call);
        if let Some(&(_, op)) = TRANSPOSING_LOADS.iter().find(|row| row.0 == name) {
            let dwords = self.loaded_dwords(call, self.require(op, name)?)?;
            let (pointer, result) = (self.pointer(self.arg(call, 0))?, self.b.new_words(Bank::Vector, dwords));
            let access = pointer.touching(ty.bits() / 8, IrAccess::plain(Align::DWORD), Direction::Load);
            let inst = self.address(&pointer, op).inst(op, &[(&result).into()], &[]);
            self.b.push(inst.accessing(Access { extent: None, ..access }));
            return Ok(Some(self.unpack_words(ty, &result)));
        }
        Ok(Some(match name {
            "ds.append" | "ds.consume" => {
                one(self.counter(call, if name == "ds.append" { op::DS_APPEND } else { op::DS_CONSUME }))
            }
            "ds.ordered.add" | "ds.ordered.swap" => one(self.ordered_count(call, name == "ds.ordered.swap")),
            "ds.add.gs.reg.rtn" => self.streamout_register(call, op::DS_ADD_GS_REG_RTN),
            "ds.sub.gs.reg.rtn" => self.streamout_register(call, op::DS_SUB_GS_REG_RTN),
            "ds.bvh.stack.rtn" | "ds.bvh.stack.push4.pop1.rtn" => self.ray_stack(call, op::DS_BVH_STACK_RTN_B32),
            "ds.bvh.stack.push8.pop1.rtn" => self.ray_stack(call, op::DS_BVH_STACK_PUSH8_POP1_RTN_B32),
            "ds.bvh.stack.push8.pop2.rtn" => self.ray_stack(call, op::DS_BVH_STACK_PUSH8_POP2_RTN_B64),
            "global.atomic.ordered.add.b64" => {
                let op = self.require(op::GLOBAL_ATOMIC_ORDERED_ADD_B64, name)?;
                let (pointer, data) = (self.pointer(self.arg(call, 0))?, self.words(self.arg(call, 1)));
                let (result, defs, data) = self.atomic_operands(op, vec![data.into()], 2, true);
                let inst = self.address(&pointer, op).inst(op, &defs, &data);
                self.b.push(inst.accessing(ordered(Memories::GLOBAL)));
                vec![result.into()]
            }
            "global.load.lds" | "global.load.async.lds" | "load.to.lds" | "load.async.to.lds" => {
                self.global_to_lds(call)?;
                Vec::new()
            }
            "global.atomic.fmin.num" | "flat.atomic.fmin.num" | "global.atomic.fmax.num" | "flat.atomic.fmax.num" => {
                let operation = if name.contains("fmin") { gfxc_ir::RmwOp::FMin } else { gfxc_ir::RmwOp::FMax };
                self.atomic(call, Some(operation), IrAccess::plain(Align::covering(8)))?
            }
            _ => match name
                .strip_prefix("ds.gws.")
                .and_then(|operation| Op::by_name(&format!("ds_gws_{}", operation.replace('.', "_"))))
            {
                Some(op) => self.global_wave_sync(call, op),
                None => return Ok(None),
            },
        }))
    }

    fn counter(&mut self, call: Value, op: Op) -> Word {
        let gds = self.body.ty(self.arg(call, 0)).address_space() == Some(space::REGION);
        let address = self.arg_word(call, 0);
        let (m0, result) = (self.b.set_m0(address), self.b.new_word(Bank::Vector));
        let inst = Inst::real(op, &[result.into()], &[m0]).with(Modifiers { gds, ..Modifiers::default() });
        self.b.push(inst.accessing(ordered(Memories::LDS | Memories::GDS)));
        result
    }

    fn streamout_register(&mut self, call: Value, op: Op) -> Vec<Element> {
        let (value, result) = (self.arg_word(call, 0), self.b.new_words(Bank::Vector, 2));
        let mods = Modifiers { offset: self.immediate(call, 1) as i32, gds: true, ..Modifiers::default() };
        self.b.push(Inst::real(op, &[(&result).into()], &[value.into()]).with(mods).accessing(ordered(Memories::GDS)));
        self.unpack_words(self.body.ty(call), &result)
    }

    /// The stack's address is updated in place, and is the second result.
    fn ray_stack(&mut self, call: Value, op: Op) -> Vec<Element> {
        let [address, last, children] = [0, 1, 2].map(|at| Operand::from(self.words(self.arg(call, at))));
        let popped = self.b.new_words(Bank::Vector, op.operands()[0].dwords.into());
        let moved = self.b.new_word(Bank::Vector);
        let defs = [(&popped).into(), Operand::from(moved).hidden()];
        let mods = Modifiers { offset: self.immediate(call, 3) as i32, ..Modifiers::default() };
        let inst = Inst::real(op, &defs, &[address.tied_to(1), last, children]).with(mods);
        self.b.push(inst.accessing(ordered(Memories::LDS)));
        vec![popped.into(), moved.into()]
    }

    /// Its two offsets hold the counter's index and what to do.
    fn ordered_count(&mut self, call: Value, swaps: bool) -> Word {
        let (index, releases, is_done) = (self.immediate(call, 5), self.flag(call, 6), self.flag(call, 7));
        let stage = [CallConv::Ps, CallConv::Vs, CallConv::Gs]
            .iter()
            .position(|&conv| conv == self.cx.function.conv)
            .map_or(0, |at| at as u32 + 1);
        let mut control = u32::from(releases) | u32::from(is_done) << 1 | u32::from(swaps) << 4;
        if self.b.since(Generation::Gfx10) {
            control |= ((index >> 24).wrapping_sub(1) & 3) << 6;
        }
        if !self.b.since(Generation::Gfx11) {
            control |= stage << 2;
        }
        let (address, value, result) = (self.arg_word(call, 0), self.arg_word(call, 1), self.b.new_word(Bank::Vector));
        let mods = Modifiers { offset: ((index & 63) << 2 | control << 8) as i32, gds: true, ..Modifiers::default() };
        let inst = Inst::real(op::DS_ORDERED_COUNT, &[result.into()], &[value.into(), self.b.set_m0(address)]);
        self.b.push(inst.with(mods).accessing(ordered(Memories::GDS)));
        result
    }

    fn global_wave_sync(&mut self, call: Value, op: Op) -> Vec<Element> {
        let count = op.sources().len();
        let resource = self.arg_scalar(call, count);
        let (base, offset) = match resource {
            Word::Const(offset) => (Word::ZERO, offset & 0xffff),
            _ => (self.b.shift(Shift::Left, resource, 16), 0),
        };
        let mut uses: Vec<Operand> = (0..count).map(|at| self.arg_word(call, at).into()).collect();
        if count == 1 && self.b.has(Features::ALIGNED_VGPR_TUPLES) {
            // The data must be in an even register, which the allocator knows only of tuples.
            uses[0] = self.b.pin(PhysReg::vector(0), &uses[0].words).into();
        }
        let mods = Modifiers { offset: offset as i32, gds: true, ..Modifiers::default() };
        let mut attempt = |this: &mut Self| {
            uses.push(this.b.set_m0(base));
            this.b.push(Inst::real(op, &[], &uses).with(mods).accessing(ordered(Memories::all())));
            this.pseudo(Opcode::Wait(Pending::LDS | Pending::SCALAR_LOADS));
        };
        if self.b.has(Features::GWS_NEEDS_RETRY) {
            self.repeat_while_refused(attempt);
        } else {
            attempt(self);
        }
        Vec::new()
    }

    fn repeat_while_refused(&mut self, attempt: impl FnOnce(&mut Self)) {
        const MEMORY_VIOLATION: Hwreg = Hwreg { id: hwreg::TRAPSTS, offset: 8, width: 1 };
        let head = self.b.continue_in_new_block();
        self.b.set_hardware_register(MEMORY_VIOLATION.pack().into(), Word::ZERO);
        attempt(self);
        let violation = self.hardware_register(MEMORY_VIOLATION);
        let was_refused = self.b.compare(IntPred::Ne, violation, 0);
        self.b.branch_on(was_refused, true, head);
        self.b.func.blocks[self.b.block].logical_successors.push(head);
        self.b.continue_in_new_block();
    }

    pub(super) fn lds_transfer_size(&self, call: Value) -> Result<u32> {
        let bytes = self.immediate(call, 2);
        let is_possible =
            matches!(bytes, 1 | 2 | 4) || (matches!(bytes, 12 | 16) && self.b.has(Features::GFX950_INSTS));
        if !is_possible || !self.b.has(Features::LOAD_TO_LDS) {
            let error = self
                .refuse(format!("{} cannot load {bytes} bytes a lane straight into LDS", self.b.target.processor.name));
            return Err(error.with_help("gfx9 and gfx10 move 1, 2 or 4 bytes, and gfx950 also 12 or 16; gfx1250 has llvm.amdgcn.global.load.async.to.lds"));
        }
        Ok(bytes)
    }

    fn global_to_lds(&mut self, call: Value) -> Result<()> {
        if !matches!(
            self.body.ty(self.arg(call, 0)),
            Type::Ptr(space::GLOBAL | space::CONSTANT | space::CONSTANT_32BIT)
        ) {
            let error = self.refuse("this load to LDS needs a pointer to global memory");
            return Err(
                error.with_help("use a `ptr addrspace(1)`, or for a buffer llvm.amdgcn.raw.ptr.buffer.load.lds")
            );
        }
        let (bytes, source, destination) =
            (self.lds_transfer_size(call)?, self.pointer(self.arg(call, 0))?, self.arg_word(call, 1));
        let plain = load_op(Family::Global, bytes, false);
        let own = Op::by_name(&plain.name().replace("load", "load_lds")).filter(|&op| self.b.has_op(op));
        // The immediate moves both addresses, so the pointer's own constant cannot go there.
        let source = self.without_offset(&source);
        let (op, defs) = own.map_or((plain, vec![Operand::off()]), |op| (op, Vec::new()));
        let aux = self.immediate(call, 4);
        let mut inst = self.address(&source, op).inst(op, &defs, &[]);
        inst.mods.cache = self.intrinsic_policy(aux, Direction::Load);
        (inst.mods.offset, inst.mods.lds) = (self.immediate(call, 3) as i32, own.is_none());
        inst.operands.push(self.b.set_m0(destination));
        let semantics = self.intrinsic_semantics(call, aux, Direction::Load);
        self.b.push(inst.accessing(Access { semantics, ..self.filling(call) }));
        Ok(())
    }
}
