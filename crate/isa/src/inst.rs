//! One machine instruction.
//!
//! Operands come in the same order on every generation and in every form: destinations, then sources.
//!
//! | Instructions | Destinations | Sources |
//! |---|---|---|
//! | SALU | `sdst`, if any; SCC is implicit | as in assembly; an immediate or branch target is an operand |
//! | `s_waitcnt`, `s_nop`, `s_sendmsg` | | the packed immediate (`s_endpgm` and `s_barrier` have none) |
//! | `s_waitcnt_vscnt` | | `null`, count |
//! | VALU | `vdst`, then the carry or flag | as in assembly, vcc too; no accumulator for `v_mac`, `v_fmac` |
//! | `v_cmp`, `v_cmpx` | the lane mask; for `v_cmpx` from gfx10 on, `Off` | two |
//! | VOPD | X's, Y's | X's, Y's; `v_dual_bitop2_b32` is `v_bitop3_b32` with a third source of 0 |
//! | Scalar load | `sdata` | `sbase`, `soffset` or `Off` (the constant is `mods.offset`) |
//! | DS | `vdst`, if any | `addr`, `data0`, `data1`, as the opcode has them |
//! | `flat_*` | load: `vdst`; atomic: `vdst` or `Off` | `vaddr`; then for a store or atomic `vdata`; on gfx1250 maybe `saddr` |
//! | `global_*`, `scratch_*` | the same | `vaddr` or `Off`, (`vdata`), `saddr` or `Off` |
//! | `*_load_async_to_lds_*` | | the LDS address, `vaddr`, `saddr` or `Off` |
//! | `*_store_async_from_lds_*` | | `vaddr`, the LDS address, `saddr` or `Off` |
//! | `tensor_load_to_lds` and kin | | four groups of descriptors; the last two may both be `Off` |
//! | `v_wmma_scale*` | `vdst` | A, B, C, A's scales, B's scales |
//! | Buffer | the same; an atomic's starts where `vdata` does | (`vdata`), `vaddr` or `Off`, `srsrc`, `soffset` |
//! | Image | the same | (`vdata`), `srsrc`, (`ssamp`), then one address tuple or several (NSA) |
//! | `v_interp_p1_f32` and kin | `vdst` | as in assembly, without the attribute (`mods.attr`) |
//! | `exp` | | four, each a VGPR or `Off` |

use crate::{Format, Modifiers, Op, Operand, Role, Traits};
use smallvec::SmallVec;

/// Which of an opcode's encodings an instruction uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// The only encoding of most opcodes, and for the VALU the 64-bit one (VOP3 or VOP3P).
    #[default]
    Plain,
    /// VOP1, VOP2, VOPC or VINTRP.
    E32,
    Sdwa,
    /// DPP on the 32-bit encoding.
    Dpp,
    Dpp8,
    /// DPP on the 64-bit encoding.
    E64Dpp,
    E64Dpp8,
    /// VOPD: the instruction's own opcode is X, and this one is Y.
    Dual(Op),
}

impl Form {
    pub fn is_dpp(self) -> bool {
        matches!(self, Form::Dpp | Form::Dpp8 | Form::E64Dpp | Form::E64Dpp8)
    }
}

pub type Operands = SmallVec<[Operand; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub form: Form,
    pub operands: Operands,
    pub mods: Modifiers,
}

impl Inst {
    /// An instruction with no modifiers. One for the VALU needs [`crate::narrowest`] before it is printed or encoded.
    pub fn new(op: Op, operands: &[Operand]) -> Inst {
        Inst { op, form: Form::Plain, operands: Operands::from_slice(operands), mods: op.default_modifiers() }
    }

    pub fn destination_count(&self) -> usize {
        match self.form {
            Form::Dual(_) => 2,
            _ => self.op.destination_count(),
        }
    }

    pub fn destinations(&self) -> &[Operand] {
        &self.operands[..self.destination_count().min(self.operands.len())]
    }

    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.destination_count().min(self.operands.len())..]
    }

    /// The operand in this role, if the opcode has one.
    pub fn operand(&self, role: Role) -> Option<Operand> {
        match self.op.operands().iter().position(|info| info.role == role) {
            Some(index) => self.operands.get(index).copied(),
            None => self.flat_base().filter(|_| role == Role::Base),
        }
    }

    /// The SGPR base of a `flat_*` instruction, which follows the operands that the table lists.
    pub(crate) fn flat_base(&self) -> Option<Operand> {
        self.operands.get(self.op.operands().len()).filter(|_| self.op.format() == Format::Flat).copied()
    }

    /// Whether this is an atomic that returns the old value.
    pub fn is_returning_atomic(&self) -> bool {
        self.op.is(Traits::ATOMIC) && self.destinations().first().is_some_and(|result| *result != Operand::Off)
    }

    /// The two instructions of a VOPD pair. Both read their sources before either writes.
    /// Those of VOPD3 are in [`Form::Plain`], with their modifiers.
    pub fn halves(&self) -> Option<[Inst; 2]> {
        let Form::Dual(y) = self.form else { return None };
        let (x_sources, y_sources) = self.sources().split_at_checked(self.op.sources().len())?;
        let form = if self.mods.vopd3 { Form::Plain } else { Form::E32 };
        let half = |op: Op, destination: Operand, sources: &[Operand], neg: u8, bitop3: u8| {
            let operands = std::iter::once(destination).chain(sources.iter().copied()).collect();
            Inst { op, form, operands, mods: Modifiers { neg, bitop3, ..Modifiers::default() } }
        };
        let (neg, split) = (self.mods.neg, x_sources.len());
        Some([
            half(self.op, *self.operands.first()?, x_sources, neg & ((1 << split) - 1), 0),
            half(y, *self.operands.get(1)?, y_sources, neg >> split, self.mods.bitop3),
        ])
    }
}
