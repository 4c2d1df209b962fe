//! The ids and pointers that a function has without naming them as parameters.

use super::Selector;
use super::memory::Pointer;
use crate::isel::build::{Element, Shift};
use crate::mir::{PhysReg, Word, Words};
use crate::target::abi::Needs;
use crate::target::lds_kernel_id;
use gfxc_ir::space;
use gfxc_isa::Features;
use smallvec::smallvec;

/// From gfx12 on the work-group ids arrive in `ttmp9` (x) and the two halves of `ttmp7` (y, z).
const GROUP_X: PhysReg = PhysReg::TRAP_TEMPORARY.plus(9);
const GROUP_YZ: PhysReg = PhysReg::TRAP_TEMPORARY.plus(7);

impl Selector<'_> {
    pub(super) fn scalar_input(&self, need: Needs) -> Option<Words> {
        if need == Needs::LDS_KERNEL_ID && self.cx.function.conv.is_entry() {
            return Some(smallvec![lds_kernel_id(self.module, self.cx.function)?.into()]);
        }
        self.inputs.scalars.iter().find(|input| input.0 == need).map(|input| input.1.clone())
    }

    pub(super) fn implicit_arguments(&mut self) -> Option<Words> {
        match self.scalar_input(Needs::KERNARG_PTR) {
            Some(segment) => Some(self.b.add_offset(&segment, self.interface.kernargs.implicit_offset.into())),
            None => self.scalar_input(Needs::IMPLICIT_ARGS),
        }
    }

    /// The same, in a form that lets a load fold the distance from the kernel's arguments.
    pub(super) fn implicit_argument_pointer(&self) -> Option<Pointer> {
        let from_segment = self.scalar_input(Needs::KERNARG_PTR).zip(Some(self.interface.kernargs.implicit_offset));
        let (base, offset) = from_segment.or_else(|| self.scalar_input(Needs::IMPLICIT_ARGS).zip(Some(0)))?;
        Some(Pointer::new(space::CONSTANT, base, offset.into(), true))
    }

    /// Where work-groups come in clusters, this counts the clusters.
    pub(super) fn dispatched_id(&mut self, axis: usize) -> Option<Word> {
        match axis {
            _ if !self.b.has(Features::ARCHITECTED_SGPRS) => Some(self.scalar_input(Needs::GROUPS[axis])?[0]),
            0 => Some(Word::Fixed(GROUP_X)),
            _ => Some(self.b.extract(Word::Fixed(GROUP_YZ), 16 * (axis as u32 - 1), 16, false)),
        }
    }

    pub(super) fn item_id(&mut self, axis: usize) -> Option<Word> {
        let bits = 32 - self.cx.settings.largest_item_id(axis).leading_zeros();
        let supplied = usize::from(self.interface.entry.item_ids);
        let id = match self.inputs.item_ids[..] {
            [] => return None,
            _ if bits == 0 => Word::ZERO,
            [packed] if supplied != 1 => self.b.extract(packed, 10 * axis as u32, 10, false),
            ref ids => *ids.get(axis)?,
        };
        Some(self.b.with_unsigned_bits(id, bits))
    }

    /// The ids that a callee needs, as it takes them.
    pub(super) fn packed_item_ids(&mut self, needs: Needs) -> Word {
        if let [packed] = self.inputs.item_ids[..] {
            return packed;
        }
        (0..3).filter(|&axis| needs.contains(Needs::ITEM_IDS[axis])).fold(Word::ZERO, |packed, axis| {
            let id = self.item_id(axis).unwrap_or(Word::ZERO);
            let moved = self.b.shift(Shift::Left, id, 10 * axis as u32);
            self.b.or(packed, moved)
        })
    }

    pub(super) fn null_pointer() -> Vec<Element> {
        let words: Words = smallvec![Word::ZERO; 2];
        vec![words.into()]
    }
}
