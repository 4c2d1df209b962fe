//! The scalar ALU.

use gfxc_isa::{Format, Inst, Operand, Reg, Target, Traits, op};

use super::destination;
use crate::hardware::alu::{Kind, Operation, Output};
use crate::machine::step::Step;
use crate::machine::wave::Wave;

pub(crate) struct Scalar {
    operation: Operation,
    sources: [Operand; 3],
    effect: Effect,
}

/// Where the result goes, and what SCC becomes if the instruction writes it.
#[derive(Clone, Copy)]
enum Effect {
    Nonzero,
    Compare,
    Carry,
    Overflow,
    /// SCC tells whether this comparison holds between the sources, which is whether the first was chosen.
    ChoseFirst {
        less: bool,
    },
    SaveExec,
    WriteExec,
    /// The source is the high half of its register.
    FromHighHalf,
}

impl Scalar {
    pub fn new(inst: &Inst, target: &Target) -> Option<Self> {
        let name = &inst.op.name()[2..];
        let mut sources = inst.sources().to_vec();
        let own = Operand::Reg(destination(inst));
        if let (Format::Sopk, Some(Operand::Imm(constant))) = (inst.op.format(), sources.last_mut()) {
            *constant = if name.ends_with("u32") { u64::from(*constant as u16) } else { *constant as i16 as u64 };
        }
        sources.extend(inst.op.is(Traits::READS_DST).then_some(own));
        sources.extend(inst.op.is(Traits::READS_SCC).then_some(Operand::Reg(Reg::SCC)));

        let (stem, ty) = name.rsplit_once('_')?;
        let on_exec = [("_saveexec", Effect::SaveExec), ("_wrexec", Effect::WriteExec)];
        let on_exec = on_exec.into_iter().find_map(|(suffix, effect)| Some((stem.strip_suffix(suffix)?, effect)));
        let (stem, effect) = match (stem, ty) {
            _ if on_exec.is_some() => on_exec?,
            ("cmov" | "cmovk", _) => ("cselect", Effect::Nonzero),
            ("cvt_hi_f32", _) => ("cvt_f32", Effect::FromHighHalf),
            ("add" | "sub" | "addk", "i32") => (stem, Effect::Overflow),
            ("add" | "sub" | "addc" | "subb" | "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add", _) => {
                (stem, Effect::Carry)
            }
            ("min" | "max", _) => (stem, Effect::ChoseFirst { less: stem == "min" }),
            _ if inst.destinations().is_empty() => (stem, Effect::Compare),
            _ => (stem, Effect::Nonzero),
        };
        let mut operation = Operation::named(&format!("{stem}_{ty}"), true, target.generation() as u32)?;
        if on_exec.is_some() {
            sources.push(Reg { count: (operation.result.width() / 32) as u8, ..Reg::EXEC }.into());
        }
        if matches!(inst.op, op::S_BFE_I32 | op::S_BFE_I64) {
            operation.sources[1] = Kind::Unsigned(32);
        }
        sources.resize(3, Operand::Imm(0));
        Some(Self { operation, sources: sources.try_into().ok()?, effect })
    }

    pub fn execute(&self, wave: &mut Wave, step: &Step) {
        let mut sources = self.sources.map(|source| match source {
            Operand::Reg(Reg::SCC) => wave.scc(),
            _ => wave.read(source, 0),
        });
        if let Effect::FromHighHalf = self.effect {
            sources[0] = sources[0] >> 16;
        }
        let kind = self.operation.result;
        let wide = self.operation.apply(&self.operation.context(wave.mode), sources, Output::default());
        let result = wide.low(kind.width());
        let scc = match self.effect {
            Effect::Compare => result,
            Effect::Carry => (wide >> 32).is_nonzero(),
            Effect::Overflow => wide.bit(32) ^ wide.bit(31),
            Effect::ChoseFirst { less } => {
                let [a, b, _] = sources.map(|source| source.extend(32, kind.is_signed()));
                if less { a.is_less(b) } else { b.is_less(a) }
            }
            _ => result.is_nonzero(),
        };
        if step.is(Traits::WRITES_SCC) {
            wave.set_scc(scc);
        }
        wave.set_scalar(destination(&step.inst), if let Effect::SaveExec = self.effect { sources[1] } else { result });
        if let (Effect::SaveExec | Effect::WriteExec, Operand::Reg(exec)) = (self.effect, self.sources[1]) {
            wave.set_scalar(exec, result);
        }
    }
}
