//! MFMA and WMMA. An intrinsic's name, with underscores, is its instruction's.

use gfxc_ir::Value;
use gfxc_isa::{Modifiers, Op, Type, operand_dwords};

use super::Selected;
use crate::isel::{Result, Selector};
use crate::mir::{Bank, Flags, Inst, Operand, Word};

impl Selector<'_> {
    pub(super) fn matrix_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let Some((family @ ("mfma" | "smfmac" | "wmma" | "swmmac"), _)) = name.split_once('.') else { return Ok(None) };
        let Some(op) = Op::by_name(&format!("v_{}", name.trim_end_matches(".tied").replace('.', "_"))) else {
            return Ok(None);
        };
        let (inst, mut mods) = (&self.body[call], Modifiers::default());
        // Where the sources are among the arguments: A, B, the accumulator, then any others.
        let mixed_signs = name.contains(".iu");
        let mut positions: Vec<usize> = if mixed_signs { vec![1, 3, 4] } else { vec![0, 1, 2] };
        let after = positions[2] + 1;
        let field = |index: usize| self.immediate(call, index) as u8;
        match family {
            "mfma" if name.starts_with("mfma.scale") => {
                (mods.cbsz, mods.blgp) = (field(3) & 7, field(4) & 7);
                (mods.op_sel, mods.op_sel_hi) = (field(5) & 1 | (field(7) & 1) << 1, field(5) >> 1 & 1 | field(7) & 2);
                positions.extend([6, 8]);
            }
            "mfma" => (mods.cbsz, mods.abid, mods.blgp) = (field(3) & 7, field(4) & 15, field(5) & 7),
            "smfmac" => (mods.cbsz, mods.abid) = (field(4) & 7, field(5) & 15),
            "wmma" if !mixed_signs && inst.args.len() > after => mods.op_sel = field(after) << 2,
            _ => {}
        }
        if mixed_signs {
            (mods.neg, mods.clamp) = (field(0) | field(2) << 1, field(inst.args.len() - 1) != 0);
        }
        let is_sparse = family.starts_with('s');
        positions.extend(is_sparse.then_some(after));

        let mut uses: Vec<Operand> = positions.iter().map(|&at| self.words(inst.args[at]).into()).collect();
        if family.ends_with("mma") || family == "swmmac" {
            self.check_wmma_types(call, self.require(op, name)?, &positions[..3])?;
        }
        let mut op = op;
        if uses.len() == 5 {
            // Narrow formats use only the first registers of their arguments, and zero scales mean no scaling.
            for (operand, format) in uses.iter_mut().zip([mods.cbsz, mods.blgp]) {
                operand.words.truncate([8, 6, 4][usize::from(format / 2).min(2)]);
            }
            if let Some(unscaled) = Op::by_name(&op.name().replace("_scale", ""))
                .filter(|_| uses[3..].iter().all(|scale| scale.words[0] == Word::ZERO))
            {
                (op, mods.op_sel, mods.op_sel_hi) = (unscaled, 0, 0);
                uses.truncate(3);
            }
        }
        let result = self.b.new_words(Bank::Vector, uses[2].words.len());
        let is_zero = uses[2].words.iter().all(|&word| word == Word::ZERO)
            && !self.b.has(gfxc_isa::Features::MFMA_INLINE_LITERAL_BUG);
        let mut def = Operand::from(&result);
        if is_zero
            && !is_sparse
            && !name.ends_with(".tied")
            && op.sources()[2].accepts.contains(gfxc_isa::Accepts::INLINE)
        {
            uses[2].words.truncate(1 + usize::from(op.sources()[2].ty == Type::F64));
            def.early = true;
        } else {
            uses[2].tie = Some(0);
        }
        if is_sparse {
            let accumulator = uses.remove(2).hidden();
            uses.push(accumulator);
        }
        self.b.push(Inst::real(op, &[def], &uses).with(mods).flagged(Flags::CONVERGENT));
        Ok(Some(self.unpack_words(inst.ty, &result)))
    }

    /// One intrinsic takes other types on each generation and in each wave size.
    fn check_wmma_types(&self, call: Value, op: Op, positions: &[usize]) -> Result<()> {
        let (target, blank) = (&self.b.target, gfxc_isa::Inst::new(op, &[]));
        // The accumulator is as wide as the result.
        for (&position, operand) in positions.iter().zip([1, 2, 0]) {
            let (given, dwords) =
                (self.body.ty(self.arg(call, position)), u32::from(operand_dwords(&blank, operand, target)));
            if given.bits() != 32 * dwords {
                return Err(self.wrong_matrix_type(position, given, dwords));
            }
        }
        Ok(())
    }

    pub(super) fn wrong_matrix_type(&self, position: usize, given: gfxc_ir::Type, dwords: u32) -> gfxc_ir::Diagnostic {
        let lanes = (32 * dwords / given.element_bits().max(1)).max(1);
        let wanted = if lanes == 1 { given.element() } else { given.element().vector_of(lanes) };
        let (place, [wanted, given]) = (position + 1, [wanted, given].map(|ty| self.type_name(ty)));
        let (processor, wave_size) = (self.b.target.processor.name, self.b.target.wave_size);
        self.refuse(format!("on {processor} in wave{wave_size}, argument {place} must be `{wanted}`, not `{given}`"))
            .with_help("matrices are laid out differently on each generation, and in each wave size")
    }
}
