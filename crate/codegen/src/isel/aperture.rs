//! Where LDS and private memory lie among the flat addresses.
//!
//! Each has an aperture: one value of the high word. On gfx12.5 a lane's private memory has an address of its own
//! instead, which any other lane may use: the wave's base, plus the lane's number from bit 52 on, plus the offset.

use gfxc_ir::{Access, Align, IntPred, space};
use gfxc_isa::{Features, op};

use super::build::Shift;
use super::memory::Pointer;
use super::{Result, Selector};
use crate::mir::{Bank, PhysReg, Word, Words};
use crate::target::abi::Needs;

const LANE_SHIFT: u32 = 52 - 32;
/// The bits above these mark an address as private.
const PRIVATE_BITS: u32 = 58 - 32;

impl Selector<'_> {
    fn has_lane_addresses(&self, address_space: u32) -> bool {
        address_space == space::PRIVATE && self.b.has(Features::GLOBAL_SCRATCH_ADDRESSES)
    }

    fn read_base(&mut self, register: PhysReg) -> Words {
        self.b.pure(op::S_MOV_B64, Bank::Scalar, 2, &[Word::Fixed(register).into()], Default::default())
    }

    pub(super) fn flat_address(&mut self, address_space: u32, offset: Word) -> Result<Words> {
        if !self.has_lane_addresses(address_space) {
            return Ok([offset, self.aperture(address_space)?].into());
        }
        let lane = self.b.vector_op(op::V_MBCNT_LO_U32_B32, &[Word::ONES, Word::ZERO]);
        let (lane, base) = (self.b.shift(Shift::Left, lane, LANE_SHIFT), self.read_base(PhysReg::FLAT_SCRATCH_BASE));
        Ok(self.b.add_words(&base, &[offset, lane]))
    }

    pub(super) fn segment_address(&mut self, address_space: u32, low: Word) -> Word {
        if !self.has_lane_addresses(address_space) {
            return low;
        }
        let base = self.read_base(PhysReg::FLAT_SCRATCH_BASE);
        self.b.sub(low, base[0])
    }

    /// A lane mask, from the high word of a flat address.
    pub(super) fn is_in_segment(&mut self, address_space: u32, high: Word) -> Result<Word> {
        if !self.has_lane_addresses(address_space) {
            let aperture = self.aperture(address_space)?;
            return Ok(self.b.compare(IntPred::Eq, high, aperture));
        }
        let base = self.read_base(PhysReg::FLAT_SCRATCH_BASE);
        let difference = self.b.xor(high, base[1]);
        Ok(self.b.compare(IntPred::Ult, difference, 1 << PRIVATE_BITS))
    }

    /// The high word of the flat addresses of LDS or private memory.
    fn aperture(&mut self, address_space: u32) -> Result<Word> {
        let is_shared = address_space == space::LOCAL;
        if self.b.has(Features::APERTURE_REGISTERS) {
            return Ok(self.read_base(if is_shared { PhysReg::SHARED_BASE } else { PhysReg::PRIVATE_BASE })[1]);
        }
        let pointer = match self.cx.code_object_version {
            5.. => self.implicit_argument_pointer().map(|pointer| pointer.plus(if is_shared { 196 } else { 192 })),
            _ => self
                .scalar_input(Needs::QUEUE_PTR)
                .map(|queue| Pointer::new(space::CONSTANT, queue, if is_shared { 0x40 } else { 0x44 }, true)),
        };
        let pointer = pointer.ok_or_else(|| {
            self.refuse("before gfx9, only kernels and the functions they call can make flat pointers")
        })?;
        Ok(self.scalar_load(&pointer, 1, 1, Access::plain(Align::DWORD))[0])
    }
}
