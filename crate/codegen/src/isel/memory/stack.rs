//! Allocas and the stack pointer.
//!
//! A private pointer counts one lane's bytes. With buffer instructions the stack registers count the whole wave's,
//! so they are scaled on the way in and out.

use gfxc_ir::{Align, Type, Value};

use crate::isel::build::{Element, Shift};
use crate::isel::{Result, Selector};
use crate::mir::frame::{Kind, Object, STACK_ALIGN};
use crate::mir::{Bank, Flags, Inst, PhysReg, Reason, Word};

const STACK_POINTER: Word = Word::Fixed(PhysReg::STACK_POINTER);

impl Selector<'_> {
    fn stack_scale(&self) -> u32 {
        crate::mir::frame::scale(&self.b.target).trailing_zeros()
    }

    /// The pointer to a place at a fixed distance from a stack register.
    pub(in crate::isel) fn stack_address(&mut self, base: Word, offset: u32) -> Word {
        let base = self.b.shift(Shift::Right, base, self.stack_scale());
        let base = if base.var().is_some() || base == Word::ZERO { base } else { self.b.copy_to(Bank::Scalar, base) };
        self.b.with_zeros(base, 0xf000_0003);
        self.b.add(base, offset)
    }

    pub(in crate::isel) fn object_address(&mut self, object: Object) -> Word {
        let (base, offset) = self.b.func.frame.address_of(object);
        self.stack_address(base, offset)
    }

    pub(in crate::isel) fn alloca(&mut self, value: Value, ty: Type, align: Align) -> Result<Vec<Element>> {
        let (count, node) = (self.body[value].args[0], &self.flow.nodes[self.position]);
        let size = self.module.types.alloc_size(ty);
        let constant_size = self.body.as_uint(count).map(|count| count.saturating_mul(size));
        if constant_size.unwrap_or(size) > self.b.target.max_scratch_bytes().into() {
            return Err(crate::mir::frame::too_large(
                self.span(),
                "this variable",
                constant_size.unwrap_or(size),
                &self.b.target,
            ));
        }
        let frame = &mut self.b.func.frame;
        frame.has_late_variable |= self.position > 0;
        if let (Some(size), 0) = (constant_size, node.depth) {
            frame.needs_emergency_slot |= self.position == 0;
            let object = match self.sharing.place_of(value) {
                Some(place) => {
                    *place.object.get_or_insert_with(|| frame.add_shared(&place.allocas, place.size, place.align))
                }
                None => frame.add_placed(Kind::Variable, Some(value), size as u32, align),
            };
            self.objects.insert(value, object);
            return Ok(vec![self.object_address(object).into()]);
        }
        frame.add_dynamic(value, constant_size.unwrap_or(0) as u32, align);

        let mut count = self.index(count, false);
        if !self.is_uniform(self.body[value].args[0]) {
            count = self.reduce_lanes(&[count], &[Word::ZERO], &mut |b, most, next| {
                smallvec::smallvec![b.min_max(most[0], next[0], false, true)]
            })[0];
        }
        let count = self.b.as_scalar(count);
        let bytes = self.b.mul(count, Word::Const(size as u32));
        let (bytes, mut start) = (self.round_up(bytes, STACK_ALIGN), self.stack_save());
        if align.bytes() > STACK_ALIGN.into() {
            start = self.round_up(start, align.bytes() as u32);
        }
        let end = self.b.add(start, bytes);
        self.stack_restore(end);
        Ok(vec![start.into()])
    }

    fn round_up(&mut self, word: Word, multiple: u32) -> Word {
        if self.b.known_zeros(word) & (multiple - 1) == multiple - 1 {
            return word;
        }
        let biased = self.b.add(word, multiple - 1);
        self.b.and(biased, multiple.wrapping_neg())
    }

    pub(in crate::isel) fn stack_save(&mut self) -> Word {
        self.b.func.frame.reads_stack_pointer = true;
        // What is computed from the register itself might be folded into a later read of it.
        let now = self.b.copy_to(Bank::Scalar, STACK_POINTER);
        self.stack_address(now, 0)
    }

    pub(in crate::isel) fn stack_restore(&mut self, pointer: Word) {
        let pointer = self.b.as_scalar(pointer);
        let scaled = self.b.shift(Shift::Left, pointer, self.stack_scale());
        self.b.func.frame.moves_stack_pointer = true;
        self.b.push(Inst::copy(STACK_POINTER, scaled).because(Reason::Frame).flagged(Flags::EFFECT));
    }
}
