//! Loads and stores: each is cut into the widest pieces that its alignment and address space allow.

mod address;
mod atomic;
mod fills;
mod indexed;
mod policy;
mod sharing;
mod stack;

pub use sharing::Sharing;

use gfxc_ir::{Access, Align, CastOp, Op, Type, Value};
use gfxc_isa::{Traits, op};

pub use address::{Family, Pointer};
pub use atomic::{atomic_op, is_native_atomic};
pub use policy::{VOLATILE, direction_of};

use super::{Result, Selector};
use crate::analysis::flow::is_scalar_load;
use crate::isel::build::{BitReader, Element};
use crate::mir::{Bank, Direction, Inst, Operand, Word, Words};

/// An access's opcodes, in the order of [`Family`].
type Ops = [gfxc_isa::Op; 5];

macro_rules! by_family {
    ($($name:ident: $($op:ident)*;)*) => { $(const $name: Ops = [$(op::$op),*];)* };
}

by_family! {
    LOAD_U8: FLAT_LOAD_UBYTE GLOBAL_LOAD_UBYTE SCRATCH_LOAD_UBYTE BUFFER_LOAD_UBYTE DS_READ_U8;
    LOAD_I8: FLAT_LOAD_SBYTE GLOBAL_LOAD_SBYTE SCRATCH_LOAD_SBYTE BUFFER_LOAD_SBYTE DS_READ_I8;
    LOAD_U16: FLAT_LOAD_USHORT GLOBAL_LOAD_USHORT SCRATCH_LOAD_USHORT BUFFER_LOAD_USHORT DS_READ_U16;
    LOAD_I16: FLAT_LOAD_SSHORT GLOBAL_LOAD_SSHORT SCRATCH_LOAD_SSHORT BUFFER_LOAD_SSHORT DS_READ_I16;
    LOAD_32: FLAT_LOAD_DWORD GLOBAL_LOAD_DWORD SCRATCH_LOAD_DWORD BUFFER_LOAD_DWORD DS_READ_B32;
    LOAD_64: FLAT_LOAD_DWORDX2 GLOBAL_LOAD_DWORDX2 SCRATCH_LOAD_DWORDX2 BUFFER_LOAD_DWORDX2 DS_READ_B64;
    LOAD_96: FLAT_LOAD_DWORDX3 GLOBAL_LOAD_DWORDX3 SCRATCH_LOAD_DWORDX3 BUFFER_LOAD_DWORDX3 DS_READ_B96;
    LOAD_128: FLAT_LOAD_DWORDX4 GLOBAL_LOAD_DWORDX4 SCRATCH_LOAD_DWORDX4 BUFFER_LOAD_DWORDX4 DS_READ_B128;
    STORE_8: FLAT_STORE_BYTE GLOBAL_STORE_BYTE SCRATCH_STORE_BYTE BUFFER_STORE_BYTE DS_WRITE_B8;
    STORE_16: FLAT_STORE_SHORT GLOBAL_STORE_SHORT SCRATCH_STORE_SHORT BUFFER_STORE_SHORT DS_WRITE_B16;
    STORE_8_HIGH: FLAT_STORE_BYTE_D16_HI GLOBAL_STORE_BYTE_D16_HI SCRATCH_STORE_BYTE_D16_HI BUFFER_STORE_BYTE_D16_HI
        DS_WRITE_B8_D16_HI;
    STORE_16_HIGH: FLAT_STORE_SHORT_D16_HI GLOBAL_STORE_SHORT_D16_HI SCRATCH_STORE_SHORT_D16_HI
        BUFFER_STORE_SHORT_D16_HI DS_WRITE_B16_D16_HI;
    STORE_32: FLAT_STORE_DWORD GLOBAL_STORE_DWORD SCRATCH_STORE_DWORD BUFFER_STORE_DWORD DS_WRITE_B32;
    STORE_64: FLAT_STORE_DWORDX2 GLOBAL_STORE_DWORDX2 SCRATCH_STORE_DWORDX2 BUFFER_STORE_DWORDX2 DS_WRITE_B64;
    STORE_96: FLAT_STORE_DWORDX3 GLOBAL_STORE_DWORDX3 SCRATCH_STORE_DWORDX3 BUFFER_STORE_DWORDX3 DS_WRITE_B96;
    STORE_128: FLAT_STORE_DWORDX4 GLOBAL_STORE_DWORDX4 SCRATCH_STORE_DWORDX4 BUFFER_STORE_DWORDX4 DS_WRITE_B128;
}

/// The widths of a vector access in bytes, widest first.
pub const WIDTHS: [u32; 6] = [16, 12, 8, 4, 2, 1];

/// Scalar loads by their dwords, widest first: from an address, and through a buffer descriptor.
pub const SCALAR_LOADS: [(u32, [gfxc_isa::Op; 2]); 6] = [
    (16, [op::S_LOAD_DWORDX16, op::S_BUFFER_LOAD_DWORDX16]),
    (8, [op::S_LOAD_DWORDX8, op::S_BUFFER_LOAD_DWORDX8]),
    (4, [op::S_LOAD_DWORDX4, op::S_BUFFER_LOAD_DWORDX4]),
    (3, [op::S_LOAD_B96, op::S_BUFFER_LOAD_B96]),
    (2, [op::S_LOAD_DWORDX2, op::S_BUFFER_LOAD_DWORDX2]),
    (1, [op::S_LOAD_DWORD, op::S_BUFFER_LOAD_DWORD]),
];

pub fn load_op(family: Family, bytes: u32, signed: bool) -> gfxc_isa::Op {
    let ops = match (bytes, signed) {
        (1, _) => [LOAD_U8, LOAD_I8][usize::from(signed)],
        (2, _) => [LOAD_U16, LOAD_I16][usize::from(signed)],
        _ => [LOAD_32, LOAD_64, LOAD_96, LOAD_128][bytes as usize / 4 - 1],
    };
    ops[family as usize]
}

/// The bytes that a plain global or scalar access moves, or a global atomic.
fn bytes_of(op: gfxc_isa::Op) -> Option<u32> {
    const BY_WIDTH: [&[Ops]; 6] = [
        &[LOAD_128, STORE_128],
        &[LOAD_96, STORE_96],
        &[LOAD_64, STORE_64],
        &[LOAD_32, STORE_32],
        &[LOAD_U16, LOAD_I16, STORE_16, STORE_16_HIGH],
        &[LOAD_U8, LOAD_I8, STORE_8, STORE_8_HIGH],
    ];
    let is_among = |rows: &&[Ops]| rows.iter().any(|ops| ops[Family::Global as usize] == op);
    let of_scalar = || SCALAR_LOADS.iter().find(|row| row.1[0] == op).map(|row| 4 * row.0);
    let of_atomic = || op.is(Traits::ATOMIC).then(|| 4 * u32::from(op.operands()[0].dwords));
    BY_WIDTH.iter().position(is_among).map(|at| WIDTHS[at]).or_else(of_scalar).or_else(of_atomic)
}

impl Selector<'_> {
    pub(super) fn load(&mut self, value: Value, access: Access) -> Result<Vec<Element>> {
        let inst = &self.body[value];
        let pointer = self.pointer(inst.args[0])?;
        self.check_atomic_width(inst.ty, access)?;
        let extends_sign = self.uses.sole_user(value).is_some_and(|user| self.body[user].op == Op::Cast(CastOp::SExt));
        Ok(self.load_value(&pointer, inst.ty, access, extends_sign && inst.ty.is_int()))
    }

    pub(super) fn store(&mut self, value: Value, access: Access) -> Result<()> {
        let [address, stored] = [0, 1].map(|index| self.body[value].args[index]);
        let (pointer, ty, elements) = (self.pointer(address)?, self.body.ty(stored), self.get(stored));
        self.check_atomic_width(ty, access)?;

        self.store_value(&pointer, ty, &elements, access);

        Ok(())
    }

    fn check_atomic_width(&self, ty: Type, access: Access) -> Result<()> {
        let bytes = self.module.types.store_size(ty);
        if access.is_atomic() && (bytes > 8 || access.align.bytes() < bytes) {
            let message = format!(
                "an atomic access of {bytes} bytes with an alignment of {} is not possible",
                access.align.bytes()
            );
            return Err(self.refuse(message).with_help("atomics take at most 8 bytes, aligned to their size"));
        }
        Ok(())
    }

    /// Each scalar or vector in a type, with its offset and bytes.
    fn stored_leaves(&self, ty: Type) -> smallvec::SmallVec<[(Type, u64, u32); 1]> {
        let sized = |(leaf, offset): (Type, u64)| (leaf, offset, leaf.bits().div_ceil(8));
        if ty.is_aggregate() {
            self.module.types.leaves(ty).into_iter().map(sized).collect()
        } else {
            [sized((ty, 0))].into()
        }
    }

    pub(super) fn load_value(&mut self, pointer: &Pointer, ty: Type, access: Access, signed: bool) -> Vec<Element> {
        let mut elements = Vec::new();
        for (leaf, offset, bytes) in self.stored_leaves(ty) {
            let (at, access, mut reader) =
                (pointer.plus(offset as i64), access.at_offset(offset), BitReader::default());
            if !self.try_scalar_load(&at, bytes, access, &mut reader) {
                for (start, size) in self.pieces(at.space, bytes, access.align) {
                    let signed = signed && size == bytes && leaf.bits() == 8 * bytes;
                    let words = self.load_piece(&at.plus(start.into()), size, access, signed);
                    reader.push_words(&words, 8 * size);
                }
            }
            elements.extend((0..leaf.lanes()).map(|_| reader.take(&mut self.b, leaf.element_bits())));
        }
        elements
    }

    pub(super) fn store_value(&mut self, pointer: &Pointer, ty: Type, mut elements: &[Element], access: Access) {
        for (leaf, offset, bytes) in self.stored_leaves(ty) {
            let (at, access, mut reader) =
                (pointer.plus(offset as i64), access.at_offset(offset), BitReader::default());
            for element in elements.split_off(..leaf.lanes() as usize).unwrap_or_default() {
                reader.push(&mut self.b, element, leaf.element_bits());
            }
            if 8 * bytes > leaf.bits() {
                reader.push_word(Word::ZERO, 0, 8 * bytes - leaf.bits());
            }
            for (start, size) in self.pieces(at.space, bytes, access.align) {
                let data = reader.take(&mut self.b, 8 * size);
                self.store_piece(&at.plus(start.into()), size, &data, access);
            }
        }
    }

    /// Offsets and sizes.
    fn pieces(&self, address_space: u32, bytes: u32, align: Align) -> smallvec::SmallVec<[(u32, u32); 4]> {
        let (mut pieces, mut start) = (smallvec::SmallVec::new(), 0);
        while start < bytes {
            let align = align.at_offset(start.into()).bytes().min(16) as u32;
            let fits =
                |&size: &u32| size <= bytes - start && self.cx.settings.allows_access(address_space, size, align);
            let size = WIDTHS.into_iter().find(fits).unwrap_or(1);
            pieces.push((start, size));
            start += size;
        }
        pieces
    }

    pub(super) fn load_piece(&mut self, pointer: &Pointer, bytes: u32, access: Access, signed: bool) -> Words {
        let op = load_op(self.family(pointer.space), bytes, signed);
        let address = self.address(pointer, op);
        let result = self.b.new_words(Bank::Vector, bytes.div_ceil(4) as usize);

        self.b.push(address.inst(op, &[(&result).into()], &[]).accessing(pointer.touching(
            bytes,
            access,
            Direction::Load,
        )));
        self.note_extension(result[0], bytes, signed);
        result
    }

    pub(super) fn note_extension(&mut self, loaded: Word, bytes: u32, signed: bool) {
        if signed {
            self.b.with_signed_bits(loaded, 8 * bytes)
        } else {
            self.b.with_unsigned_bits(loaded, 8 * bytes)
        };
    }

    /// The opcode that stores an element, from the upper half of its word if that is where it lies.
    pub(super) fn store_op(&mut self, family: Family, bytes: u32, data: &Element) -> (gfxc_isa::Op, Words) {
        let high = if bytes == 1 { STORE_8_HIGH } else { STORE_16_HIGH }[family as usize];
        match bytes {
            1 | 2 if data.shift == 16 && self.b.has_op(high) => (high, self.b.settle(data).words),
            1 | 2 => ([STORE_8, STORE_16][bytes as usize - 1][family as usize], self.b.words(data)),
            _ => {
                ([STORE_32, STORE_64, STORE_96, STORE_128][bytes as usize / 4 - 1][family as usize], self.b.words(data))
            }
        }
    }

    pub(super) fn store_piece(&mut self, pointer: &Pointer, bytes: u32, data: &Element, access: Access) {
        let (op, words) = self.store_op(self.family(pointer.space), bytes, data);
        if access.is_simple() && words.iter().all(|&word| word == Word::Undef) {
            return;
        }
        let address = self.address(pointer, op);
        self.b.push(address.inst(op, &[], &[words.into()]).accessing(pointer.touching(
            bytes,
            access,
            Direction::Store,
        )));
    }

    fn try_scalar_load(&mut self, pointer: &Pointer, bytes: u32, access: Access, reader: &mut BitReader) -> bool {
        if !pointer.is_uniform || !is_scalar_load(pointer.space, access) {
            return false;
        }
        // A narrow load may read the whole dword around it, if we can tell where that starts.
        let base_is_aligned = self.b.known_zeros(pointer.words[0]) & 3 == 3;
        let skew = match access.align >= Align::DWORD {
            _ if access.is_volatile() && !bytes.is_multiple_of(4) => return false,
            true => 0,
            false if base_is_aligned => pointer.offset.rem_euclid(4) as u32,
            false => return self.try_narrow_scalar_load(pointer, bytes, access, reader),
        };
        let (start, dwords) = (pointer.plus(-i64::from(skew)), (skew + bytes).div_ceil(4));
        let may_read =
            if access.is_volatile() { dwords } else { access.align.round_up(bytes.into()).min(256) as u32 / 4 };
        let words = self.scalar_load(&start, dwords, may_read.max(dwords), access);
        reader.push_words(&words, 32 * dwords);
        reader.skip(8 * skew);
        true
    }

    fn try_narrow_scalar_load(
        &mut self,
        pointer: &Pointer,
        bytes: u32,
        access: Access,
        reader: &mut BitReader,
    ) -> bool {
        let op = if bytes == 1 { op::S_LOAD_U8 } else { op::S_LOAD_U16 };
        let possible = self.b.has_op(op) && bytes <= 2 && access.align.bytes() >= bytes.into();
        if possible {
            let word = self.emit_scalar_load(op, pointer, 1, access)[0];
            self.note_extension(word, bytes, false);
            reader.push_word(word, 0, 8 * bytes);
        }
        possible
    }

    /// Loads `dwords`, reading no more than `may_read` of them.
    pub(super) fn scalar_load(&mut self, pointer: &Pointer, dwords: u32, may_read: u32, access: Access) -> Words {
        let mut words = Words::new();
        while let Some(left @ 1..) = dwords.checked_sub(words.len() as u32) {
            let done = words.len() as u32;
            let suits = |&&(width, [op, _]): &&(u32, [gfxc_isa::Op; 2])| {
                self.b.has_op(op)
                    && width <= may_read - done
                    && (width <= left || (4 * left >= 3 * width && !self.has_exact_scalar_load(left)))
            };
            let &(width, [op, _]) = SCALAR_LOADS.iter().find(suits).unwrap_or(&SCALAR_LOADS[5]);
            words.extend(self.emit_scalar_load(op, &pointer.plus(4 * i64::from(done)), width, access));
        }
        words
    }

    fn has_exact_scalar_load(&self, dwords: u32) -> bool {
        SCALAR_LOADS.iter().any(|&(width, [op, _])| width == dwords && self.b.has_op(op))
    }

    fn emit_scalar_load(&mut self, op: gfxc_isa::Op, pointer: &Pointer, dwords: u32, access: Access) -> Words {
        let (base, offset_register, mods) = self.scalar_address(pointer, op);
        let result = self.b.new_words(Bank::Scalar, dwords as usize);
        let def = self.scalar_load_result(&result);
        let inst = Inst::real(op, &[def], &[base.into(), offset_register]).with(mods);
        // The scalar cache has no policy to choose.
        self.b.push(inst.accessing(crate::mir::Access {
            semantics: None,
            ..pointer.touching(4 * dwords, access, Direction::Load)
        }));
        result
    }

    /// With XNACK, a load that is replayed halfway must find its address intact.
    pub(super) fn scalar_load_result(&self, result: &Words) -> Operand {
        Operand { early: result.len() > 1 && self.b.target.xnack.may_be_on(), ..result.into() }
    }

    pub(super) fn family(&self, address_space: u32) -> Family {
        Family::of(address_space, &self.b.target)
    }
}
