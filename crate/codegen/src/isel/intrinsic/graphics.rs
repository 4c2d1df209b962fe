//! Exports, interpolation, and the lives of pixels.

use gfxc_ir::Value;
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Generation, Modifiers, Op, op};

use super::{Selected, one};
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Flags, Inst, Memories, Operand, Word};

/// How `half` and `double` are rounded. The 16-bit interpolation steps before gfx11 must round toward zero.
const OTHER_ROUNDING: Hwreg = Hwreg { id: hwreg::MODE, offset: 2, width: 2 };
const TO_NEAREST: Word = Word::Const(0);
const TOWARD_ZERO: Word = Word::Const(3);

/// The interpolation steps of gfx11, each with its wait for exports and the sources whose high half it may take.
const IN_REGISTERS: [(&str, Op, u8); 6] = [
    ("interp.inreg.p10", op::V_INTERP_P10_F32, 0),
    ("interp.inreg.p2", op::V_INTERP_P2_F32_INREG, 0),
    ("interp.inreg.p10.f16", op::V_INTERP_P10_F16_F32, 0b101),
    ("interp.inreg.p2.f16", op::V_INTERP_P2_F16_F32, 0b001),
    ("interp.p10.rtz.f16", op::V_INTERP_P10_RTZ_F16_F32, 0b101),
    ("interp.p2.rtz.f16", op::V_INTERP_P2_RTZ_F16_F32, 0b001),
];

impl Selector<'_> {
    pub(super) fn graphics_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        if let Some(&(_, op, halves)) = IN_REGISTERS.iter().find(|row| row.0 == name) {
            let uses = [0, 1, 2].map(|at| self.arg_word(call, at).into());
            let op_sel = if halves != 0 && self.flag(call, 3) { halves } else { 0 };
            let mods = Modifiers { op_sel, wait_exp: 7, ..Modifiers::default() };
            return Ok(Some(vec![self.emit(op, Bank::Vector, 1, &uses, mods, Flags::CONVERGENT).into()]));
        }
        Ok(Some(match name {
            "exp" | "exp.compr" | "exp.row" => self.export(call, name).map(|()| Vec::new())?,
            "kill" | "wqm.demote" => {
                let keep = self.word(self.arg(call, 0));
                self.kill(keep, name != "kill");
                Vec::new()
            }
            "ps.live" | "live.mask" => one(self.live_lanes()),
            "interp.mov" => one(self.interpolate(call, op::V_INTERP_MOV_F32, 1)),
            "interp.p1" => one(self.interpolate(call, op::V_INTERP_P1_F32, 1)),
            "interp.p2" => one(self.interpolate(call, op::V_INTERP_P2_F32, 2)),
            "interp.p1.f16" if !self.b.has(Features::LDS_16_BANKS) => {
                one(self.interpolate(call, op::V_INTERP_P1LL_F16, 1))
            }
            "interp.p2.f16" => one(self.interpolate(call, op::V_INTERP_P2_F16, 2)),
            "lds.param.load" | "lds.direct.load" => self.load_parameter(call, name == "lds.param.load"),
            _ => return Ok(None),
        }))
    }

    fn export(&mut self, call: Value, name: &str) -> Result<()> {
        let (compr, row_en, last) = (name == "exp.compr", name == "exp.row", self.body[call].args.len() - 1);
        if compr && self.b.since(Generation::Gfx11) {
            return Err(self
                .refuse("compressed exports end with gfx10")
                .with_help("bitcast each pair to float and use llvm.amdgcn.exp"));
        }
        let data = self.arg(call, 2);
        if self.body.ty(data).is_aggregate() || self.words(data).len() != 1 {
            let error = self.refuse(format!("each source of llvm.amdgcn.{name} must fit one register"));
            return Err(error.with_help("export a `float` or an `i32`, or with exp.compr a `<2 x half>`"));
        }
        let (enabled, vm) =
            (self.immediate(call, 1), !row_en && self.flag(call, last) && !self.b.since(Generation::Gfx11));
        let mut uses: Vec<Operand> = Vec::new();
        let channels = 1 + usize::from(compr);
        for index in 0..4 / channels {
            let is_on = enabled >> (channels * index) & ((1 << channels) - 1) != 0;
            let mut word = is_on.then(|| self.arg_word(call, 2 + index));
            // Both channels of a pair name one register, so they must share its move.
            if let Some(other) = word.filter(|&word| compr && self.b.func.bank(word) != Some(Bank::Vector)) {
                let copy = self.b.new_word(Bank::Vector);
                self.b.assign_all(&[copy], &[if other == Word::Undef { Word::ZERO } else { other }]);
                word = Some(copy);
            }
            uses.extend(vec![word.map_or(Operand::off(), Operand::from); channels]);
        }
        if row_en {
            let row = self.arg_word(call, last);
            uses.push(self.b.set_m0(row));
        }
        let (export_target, done) = (self.immediate(call, 0) as u8, self.flag(call, last - 1));
        let mods = Modifiers { export_target, done, vm, compr, row_en, ..Modifiers::default() };
        self.b.push(Inst::real(op::EXP, &[], &uses).with(mods).flagged(Flags::EFFECT));
        Ok(())
    }

    /// The arguments are `count` values, the channel, the attribute, perhaps which half, and m0.
    fn interpolate(&mut self, call: Value, op: Op, count: usize) -> Word {
        let last = self.body[call].args.len() - 1;
        let (attr_chan, attr) = (self.immediate(call, count) as u8 & 3, self.immediate(call, count + 1) as u8 & 63);
        let mods = Modifiers {
            attr,
            attr_chan,
            high: last == count + 3 && self.flag(call, count + 2),
            ..Modifiers::default()
        };
        let (values, primitive): (Vec<Word>, _) =
            ((0..count).map(|at| self.arg_word(call, at)).collect(), self.arg_word(call, last));
        let mut uses: Vec<Operand> = values.iter().rev().map(|&word| word.into()).collect();
        if op == op::V_INTERP_P2_F32 {
            uses[1] = uses[1].clone().tied_to(0).hidden();
        }
        uses.push(self.b.set_m0(primitive));
        let result = self.b.new_word(Bank::Vector);
        let def = Operand { early: op == op::V_INTERP_P1_F32 && self.b.has(Features::LDS_16_BANKS), ..result.into() };
        let is_16_bit = matches!(op, op::V_INTERP_P1LL_F16 | op::V_INTERP_P2_F16);
        if is_16_bit {
            self.b.set_hardware_register(OTHER_ROUNDING.pack().into(), TOWARD_ZERO);
        }
        self.b.push(Inst::real(op, &[def], &uses).with(mods));
        if is_16_bit {
            self.b.set_hardware_register(OTHER_ROUNDING.pack().into(), TO_NEAREST);
        }
        result
    }

    /// Each lane of a quad gets one of the three values that the others read, so all four must run.
    /// With `wait_va_vdst` at zero it waits for all vector arithmetic, which covers the LdsDirectVALU hazard.
    fn load_parameter(&mut self, call: Value, is_parameter: bool) -> Vec<crate::isel::build::Element> {
        let mut mods = Modifiers { wait_vm_vsrc: u8::from(self.b.since(Generation::Gfx12)), ..Modifiers::default() };
        if is_parameter {
            (mods.attr_chan, mods.attr) = (self.immediate(call, 0) as u8 & 3, self.immediate(call, 1) as u8 & 63);
        }
        let address = self.arg_word(call, self.body[call].args.len() - 1);
        let (m0, result) = (self.b.set_m0(address), self.b.new_word(Bank::Vector));
        let inst =
            Inst::real(if is_parameter { op::LDS_PARAM_LOAD } else { op::LDS_DIRECT_LOAD }, &[result.into()], &[m0]);
        self.b.push(
            inst.with(mods).accessing(Access::new(if is_parameter { Memories::empty() } else { Memories::LDS }, false)),
        );
        self.unpack_words(self.body.ty(call), &[result])
    }
}
