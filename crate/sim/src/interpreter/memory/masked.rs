//! Accesses for those elements of a vector that a mask leaves on.

use gfxc_ir::{Body, Inst, Intrinsic, Type};

use super::access::Use;
use crate::Stop;
use crate::interpreter::arithmetic::{reduce, rules};
use crate::interpreter::value::{Scalar, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};

impl Interpreter<'_> {
    pub(super) fn masked_access(
        &mut self,
        wave: &Wave,
        body: &Body,
        (inst, intrinsic): (&Inst, Intrinsic),
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let update = intrinsic.name().strip_prefix("experimental.vector.histogram.");
        let (is_load, is_packed) =
            (inst.ty != Type::Void, matches!(intrinsic, Intrinsic::ExpandLoad | Intrinsic::CompressStore));
        let (pointer_at, mask_at, data_at) = match update {
            Some(_) => (0, 2, 1),
            None if is_load => (0, 1, 2),
            None => (1, 2, 0),
        };
        let operand = |at: usize| wave.frame().get(inst.args[at], lane);
        let (pointer_ty, ty) = (body.ty(inst.args[pointer_at]), body.ty(inst.args[data_at]).element());
        let (size, space) = (self.subject.module.types.store_size(ty), pointer_ty.address_space().unwrap_or(0));
        if u64::from(ty.bits()) != 8 * size {
            return Err(not_modelled("a masked access of elements that are not whole bytes"));
        }
        let align = if update.is_some() { self.subject.module.types.abi_align(ty) } else { inst.arg_align(pointer_at) };
        let (accessor, mut taken) = (wave.accessor(lane, self.clock, false), 0);
        for (index, is_on) in operand(mask_at).iter().enumerate() {
            let mut data = operand(data_at)[if update.is_some() { 0 } else { index }];
            if is_on.decide("a mask")? == 0 {
                out.extend(is_load.then_some(data));
                continue;
            }
            let (base, offset) = match pointer_ty.is_vector() {
                true => (operand(pointer_at)[index], 0),
                false => (operand(pointer_at)[0], size * if is_packed { taken } else { index as u64 }),
            };
            taken += 1;
            let (pointer, align) = (Scalar { bits: base.bits + u128::from(offset), ..base }, align.bytes());
            let align = if offset.is_multiple_of(align) { align } else { 1 };
            let location = self.locate(wave, lane, Use { pointer, space, size, align, writes: !is_load })?;
            let location = location.ok_or_else(|| not_modelled("a masked access by a helper, or beyond a buffer"))?;
            if is_load {
                self.load(location, &accessor, ty, None, out)?;
                continue;
            }
            if let Some(operation) = update {
                let mut old = Vec::new();
                self.load(location, &accessor, ty, None, &mut old)?;
                data = reduce(operation, rules(wave.frame(), inst, ty), width_of(ty), old[0], data)?;
            }
            self.store(location, &accessor, ty, &[data])?;
        }
        Ok(())
    }
}
