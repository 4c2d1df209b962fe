//! Intrinsics, by family.
//!
//! No family asks whether the processor has the instruction that it picks: `legalize` refuses those that it lacks,
//! in one place and one wording.

mod alu;
mod barrier;
mod buffer;
mod cluster;
mod environment;
mod float;
mod graphics;
mod ids;
mod image;
mod integer;
mod lanes;
mod lds;
mod matrix;
mod system;
mod transfer;
mod wmma;

use gfxc_ir::{Callee, Const, Intrinsic, Symbol, TargetIntrinsic, Type, Value};
use gfxc_isa::Op;

use super::{Result, Selector};
use crate::isel::build::Element;
use crate::mir::{Bank, Flags, Inst, Operand, Word, Words};

/// Nothing if the intrinsic belongs to another family.
type Selected = Result<Option<Vec<Element>>>;

/// These pass their value on, whatever its type.
const TAKE_AGGREGATES: [&str; 7] = ["call.whole.wave", "dead", "softwqm", "strict.wqm", "strict.wwm", "wqm", "wwm"];

fn one(word: Word) -> Vec<Element> {
    vec![word.into()]
}

impl<'a> Selector<'a> {
    pub(super) fn generic_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) -> Result<Vec<Element>> {
        let families: [fn(&mut Self, Value, Intrinsic) -> Selected; 3] =
            [Self::float_intrinsic, Self::integer_intrinsic, Self::environment_intrinsic];
        for family in families {
            if let Some(elements) = family(self, call, intrinsic)? {
                return Ok(elements);
            }
        }
        Err(self.refuse(format!("llvm.{} is not supported with these types", intrinsic.name())))
    }

    pub(super) fn target_intrinsic(&mut self, call: Value, intrinsic: TargetIntrinsic) -> Result<Vec<Element>> {
        self.check_moved_types(call, intrinsic)?;
        let families: [fn(&mut Self, Value, &str) -> Selected; 13] = [
            Self::input_intrinsic,
            Self::wmma_intrinsic,
            Self::matrix_intrinsic,
            Self::buffer_intrinsic,
            Self::image_intrinsic,
            Self::lane_intrinsic,
            Self::barrier_intrinsic,
            Self::cluster_intrinsic,
            Self::control_intrinsic,
            Self::graphics_intrinsic,
            Self::lds_intrinsic,
            Self::transfer_intrinsic,
            Self::alu_intrinsic,
        ];
        for family in families {
            if let Some(elements) = family(self, call, intrinsic.name())? {
                return Ok(elements);
            }
        }
        Err(self
            .refuse(format!("{} is not supported", intrinsic.full_name()))
            .with_help("check its types, and see docs/intrinsics.md"))
    }

    /// Many signatures allow any type, but the hardware moves only scalars and vectors.
    fn check_moved_types(&self, call: Value, intrinsic: TargetIntrinsic) -> Result<()> {
        let (inst, name) = (&self.body[call], intrinsic.name());
        let has_aggregate_data = inst.args.first().is_some_and(|&data| self.body.ty(data).is_aggregate());
        if !inst.ty.is_aggregate() && !has_aggregate_data {
            return Ok(());
        }
        let moves_texels = (name.contains("buffer.") || name.starts_with("image.")) && !name.contains("bvh");
        let (is_refused, help) = if moves_texels {
            let has_status = matches!(self.leaves(inst.ty)[..], [_, Type::I32]);
            (has_aggregate_data || !has_status, "use a scalar or a vector; a load may pair it with an `i32` status")
        } else {
            let has_open_result = intrinsic.signature().starts_with("T <-") && !TAKE_AGGREGATES.contains(&name);
            (has_open_result && self.leaves(inst.ty).len() > 1, "call it once for each member")
        };
        if is_refused {
            return Err(self.refuse(format!("llvm.amdgcn.{name} cannot move an array or a struct")).with_help(help));
        }
        Ok(())
    }

    /// The reader takes an `llvm.*` name that it does not know for a function, which no library will define.
    pub(super) fn check_callee_is_known(&self, value: Value) -> Result<()> {
        let inst = &self.body[value];
        let gfxc_ir::Op::Call(site) = inst.op else { return Ok(()) };
        let callee = match (&self.body.calls[site].callee, inst.args.last().and_then(|&last| self.body.as_const(last)))
        {
            (&Callee::Direct(id), _) | (Callee::Indirect, Some(Const::Symbol(Symbol::Function(id)))) => id,
            _ => return Ok(()),
        };
        let name = &self.module.functions[callee].global.name;
        if name.starts_with("llvm.") { Err(gfxc_ir::unknown_intrinsic(name, self.span())) } else { Ok(()) }
    }

    /// For an instruction whose operands cannot even be formed on a processor that lacks it.
    pub(super) fn require(&self, op: Op, name: &str) -> Result<Op> {
        if self.b.has_op(op) {
            return Ok(op);
        }
        Err(crate::target::lacks(&self.b.target, op, &format!("llvm.amdgcn.{name}"), self.span()))
    }

    fn arg(&self, call: Value, index: usize) -> Value {
        self.body[call].args[index]
    }

    /// An argument that the verifier has seen to be constant.
    fn immediate(&self, call: Value, index: usize) -> u32 {
        self.body.as_uint(self.arg(call, index)).unwrap_or(0) as u32
    }

    fn flag(&self, call: Value, index: usize) -> bool {
        self.immediate(call, index) != 0
    }

    fn arg_word(&mut self, call: Value, index: usize) -> Word {
        self.words(self.arg(call, index))[0]
    }

    /// An argument that the instruction takes from an SGPR, where the first active lane speaks for all.
    fn arg_scalar(&mut self, call: Value, index: usize) -> Word {
        let word = self.arg_word(call, index);
        self.b.as_scalar(word)
    }

    fn metadata_text(&self, value: Value) -> Option<&'a str> {
        let Const::Metadata(id) = self.body.as_const(value)? else { return None };
        self.module.md_str(self.module.md_operands(id).first().copied().unwrap_or(id))
    }

    /// Emits an instruction that is never shared with another like it, and returns its result.
    fn emit(
        &mut self,
        op: Op,
        bank: Bank,
        width: usize,
        uses: &[Operand],
        mods: gfxc_isa::Modifiers,
        flags: Flags,
    ) -> Words {
        let result = self.b.new_words(bank, width);
        self.b.push(Inst::real(op, &[(&result).into()], uses).with(mods).flagged(flags));
        result
    }

    /// The same, for one that writes over `old` and may leave some of it.
    fn emit_over(&mut self, op: Op, old: &[Word], uses: &[Operand], mods: gfxc_isa::Modifiers, flags: Flags) -> Words {
        let mut uses = uses.to_vec();
        uses.push(Operand::from(old).tied_to(0).hidden());
        self.emit(op, Bank::Vector, old.len(), &uses, mods, flags)
    }
}
