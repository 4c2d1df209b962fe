//! LDS and GDS intrinsics: counters, global wave sync, transposing loads, and loads straight into LDS.

use gfxc_ir::{Access as IrAccess, Align, CallConv, Value, space};
use gfxc_isa::{Features, Generation, Modifiers, Op, op};

use super::{Selected, one};
use crate::build::Shift;
use crate::mir::{Access, Bank, Inst, Memories, Operand, Pending, Word};
use crate::select::memory::{Family, load_op};
use crate::select::{Result, Selector};

const TRANSPOSING_LOADS: [(&str, Op); 6] = [
    ("ds.read.tr16.b64", op::DS_READ_B64_TR_B16),
    ("ds.read.tr4.b64", op::DS_READ_B64_TR_B4),
    ("ds.read.tr6.b96", op::DS_READ_B96_TR_B6),
    ("ds.read.tr8.b64", op::DS_READ_B64_TR_B8),
    ("global.load.tr.b128", op::GLOBAL_LOAD_TR_B128),
    ("global.load.tr.b64", op::GLOBAL_LOAD_TR_B64),
];

fn ordered(memories: Memories) -> Access {
    Access { ordered: true, ..Access::new(memories, true) }
}

impl Selector<'_> {
    pub(super) fn lds_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let ty = self.body.ty(call);
        if let Some(&(_, op)) = TRANSPOSING_LOADS.iter().find(|row| row.0 == name) {
            let (pointer, result) =
                (self.pointer(self.arg(call, 0))?, self.b.new_words(Bank::Vector, ty.bits() as usize / 32));
            let access = pointer.touching(ty.bits() / 8, IrAccess::plain(Align::DWORD), false);
            let inst = self.address(&pointer, op).inst(op, &[(&result).into()], &[], Default::default());
            self.b.push(inst.accessing(Access { extent: None, ..access }));
            return Ok(Some(self.unpack_words(ty, &result)));
        }
        Ok(Some(match name {
            "ds.append" | "ds.consume" => {
                one(self.counter(call, if name == "ds.append" { op::DS_APPEND } else { op::DS_CONSUME }))
            }
            "ds.ordered.add" | "ds.ordered.swap" => one(self.ordered_count(call, name == "ds.ordered.swap")),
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

    fn global_wave_sync(&mut self, call: Value, op: Op) -> Vec<crate::build::Element> {
        let count = op.sources().len();
        let resource = self.arg_scalar(call, count);
        let (base, offset) = match resource {
            Word::Const(offset) => (Word::ZERO, offset & 0xffff),
            _ => (self.b.shift(Shift::Left, resource, 16), 0),
        };
        let mut uses: Vec<Operand> = (0..count).map(|at| self.arg_word(call, at).into()).collect();
        if count == 1 && self.b.has(Features::ALIGNED_VGPR_TUPLES) {
            // The data must be in an even register, as the first of a pair is.
            let pair = self.b.new_words(Bank::Vector, 2);
            self.b.assign_all(&pair, &[uses[0].words[0], Word::Undef]);
            uses = vec![pair[0].into(), Operand::from(pair).hidden()];
        }
        uses.push(self.b.set_m0(base));
        let mods = Modifiers { offset: offset as i32, gds: true, ..Modifiers::default() };
        self.b.push(Inst::real(op, &[], &uses).with(mods).accessing(ordered(Memories::all())));
        self.wait(Pending::LDS | Pending::SCALAR_LOADS);
        Vec::new()
    }

    pub(super) fn lds_transfer_size(&self, call: Value) -> Result<u32> {
        let bytes = self.immediate(call, 2);
        let is_possible =
            matches!(bytes, 1 | 2 | 4) || (matches!(bytes, 12 | 16) && self.b.has(Features::GFX950_INSTS));
        if !is_possible || !self.b.has(Features::LOAD_TO_LDS) {
            let error = self
                .refuse(format!("{} cannot load {bytes} bytes a lane straight into LDS", self.b.target.processor.name));
            return Err(error.with_help("gfx9 and gfx10 move 1, 2 or 4 bytes, and gfx950 also 12 or 16"));
        }
        Ok(bytes)
    }

    fn global_to_lds(&mut self, call: Value) -> Result<()> {
        let (bytes, source, destination) =
            (self.lds_transfer_size(call)?, self.pointer(self.arg(call, 0))?, self.arg_word(call, 1));
        let plain = load_op(Family::Global, bytes, false);
        let own = Op::by_name(&plain.name().replace("load", "load_lds")).filter(|&op| self.b.has_op(op));
        // The immediate moves both addresses, so the pointer's own constant cannot go there.
        let source = self.without_offset(&source);
        let (op, defs) = own.map_or((plain, vec![Operand::off()]), |op| (op, Vec::new()));
        let mut inst = self.address(&source, op).inst(op, &defs, &[], self.cache_bits(self.immediate(call, 4), false));
        (inst.mods.offset, inst.mods.lds) = (self.immediate(call, 3) as i32, own.is_none());
        inst.operands.push(self.b.set_m0(destination));
        self.b.push(inst.accessing(Access::new(Memories::GLOBAL | Memories::LDS, true)));
        Ok(())
    }
}
