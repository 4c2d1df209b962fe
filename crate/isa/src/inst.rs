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
//! | VOPD | X's, Y's | X's, Y's |
//! | Scalar load | `sdata` | `sbase`, `soffset` or `Off` (the constant is `mods.offset`) |
//! | DS | `vdst`, if any | `addr`, `data0`, `data1`, as the opcode has them |
//! | `flat_*` | load: `vdst`; atomic: `vdst` or `Off` | `vaddr`; then for a store or atomic `vdata` |
//! | `global_*`, `scratch_*` | the same | `vaddr` or `Off`, (`vdata`), `saddr` or `Off` |
//! | Buffer | the same; an atomic's starts where `vdata` does | (`vdata`), `vaddr` or `Off`, `srsrc`, `soffset` |
//! | Image | the same | (`vdata`), `srsrc`, (`ssamp`), then one address tuple or several (NSA) |
//! | `v_interp_p1_f32` and kin | `vdst` | as in assembly, without the attribute (`mods.attr`) |
//! | `exp` | | four, each a VGPR or `Off` |

use crate::{Modifiers, Op, Operand, Role, Traits};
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
        self.operands.get(self.op.operands().iter().position(|info| info.role == role)?).copied()
    }

    /// Whether this is an atomic that returns the old value.
    pub fn is_returning_atomic(&self) -> bool {
        self.op.is(Traits::ATOMIC) && self.destinations().first().is_some_and(|result| *result != Operand::Off)
    }

    /// The two instructions of a VOPD pair. Both read their sources before either writes.
    pub fn halves(&self) -> Option<[Inst; 2]> {
        let Form::Dual(y) = self.form else { return None };
        let (x_sources, y_sources) = self.sources().split_at_checked(self.op.sources().len())?;
        let half = |op: Op, destination: Operand, sources: &[Operand]| {
            let operands = std::iter::once(destination).chain(sources.iter().copied()).collect();
            Inst { op, form: Form::E32, operands, mods: Modifiers::default() }
        };
        Some([half(self.op, *self.operands.first()?, x_sources), half(y, *self.operands.get(1)?, y_sources)])
    }
}
