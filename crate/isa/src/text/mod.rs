//! Instructions as assembly text, spelt as LLVM 22 spells them.

mod cursor;
mod expression;
mod faithful;
mod names;
mod parse;
mod print;

pub use cursor::{Cursor, Parsed, SyntaxError};
pub use expression::{Expression, Operator, Symbols, Term};
pub use faithful::{assembles_to, reassembles};
pub use parse::{parse, parse_and_encode};
pub use print::{Names, decimal, print, print_register};

use crate::{Features, Format, Inst, Role, Target, Traits};

impl Target {
    /// The target with the syntax that names halves, as in `v1.h`, if the processor has them. LLVM 22 reads that
    /// syntax on gfx12 only with `+real-true16`, and then no other.
    pub fn naming_halves(mut self) -> Target {
        self.features.set(Features::HALF_REGISTER_SYNTAX, self.has(Features::TRUE16));
        self
    }
}

/// The indices of the operands that assembly text shows, in its order. An image's address list counts as one.
fn text_order(inst: &Inst) -> smallvec::SmallVec<[usize; 8]> {
    let (op, infos) = (inst.op, inst.op.operands());
    let shown = |&index: &usize| match infos[index].role {
        // These atomics return their result in place.
        Role::Dst if op.is(Traits::ATOMIC) && matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mimg) => {
            false
        }
        Role::Dst => inst.operands.get(index) != Some(&crate::Operand::Off),
        _ if op.format() == Format::Tensor => inst.operands.get(index) != Some(&crate::Operand::Off),
        _ => true,
    };
    let mut order = smallvec::SmallVec::new();
    (0..infos.len()).filter(shown).for_each(|index| order.push(index));
    if op.format() == Format::Mimg && order.len() > 1 {
        order[1..].rotate_right(1);
    }
    order
}
