//! Each lane's stack.

use gfxc_ir::{Type, space};

use super::ObjectKind;
use super::access::{Use, undefined};
use crate::Stop;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::{Note, Scalar};
use crate::interpreter::{Interpreter, Wave, not_modelled};

const LARGEST_STACK: u64 = 1 << 17;

impl Interpreter<'_> {
    pub(crate) fn allocate(&mut self, wave: &mut Wave, usable: u64, size: u64, align: u64) -> Result<Scalar, Stop> {
        let base = wave.stack_top.next_multiple_of(align);
        if base.saturating_add(size) > LARGEST_STACK {
            return Err(not_modelled("so large a stack"));
        }
        wave.stack_top = base + size + 1;
        wave.frame_mut().objects.push(self.outcome.memory.objects.len() as u32);
        Ok(self.outcome.memory.create(base, usable, ObjectKind::Private))
    }

    pub(super) fn restore_stack(&mut self, wave: &mut Wave, marker: Scalar) -> Result<(), Stop> {
        let Note::Address(first) = marker.note else {
            return Err(undefined("the stack is restored to a place never saved"));
        };
        while let Some(object) = wave.frame_mut().objects.pop_if(|object| *object > first) {
            self.outcome.memory.objects[object as usize].kind = ObjectKind::Freed;
        }
        wave.stack_top = marker.bits as u64 + 1;
        Ok(())
    }

    /// Copies a `byval` argument, and returns each lane's pointer to its copy.
    pub(crate) fn copy_to_stack(
        &mut self,
        wave: &mut Wave,
        ty: Type,
        pointers: &[Scalar],
    ) -> Result<Vec<Scalar>, Stop> {
        let size = self.subject.module.types.alloc_size(ty);
        let copy = self.allocate(wave, size, size, 256)?;
        for (lane, &pointer) in Lanes(wave.frame().active).zip(pointers) {
            let source = Use { pointer, space: space::PRIVATE, size, align: 1, writes: false };
            if let Some(location) = self.locate(wave, lane, source)? {
                for (leaf, offset) in self.subject.module.types.leaves(ty) {
                    self.outcome.memory.invent(location.plus(offset), leaf, None, self.inventor);
                }
            }
            self.copy(wave, lane, Use { pointer: copy, writes: true, ..source }, source)?;
        }
        Ok(vec![copy; pointers.len()])
    }
}
