//! Variadic calls. Front ends step through a `va_list` by hand, so its layout is part of the IR's meaning: it is a flat
//! pointer to the arguments, each of which starts at a multiple of four bytes.

use gfxc_ir::{Body, Inst, Intrinsic, Op, Type, space};

use super::Location;
use super::access::Use;
use crate::Stop;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::Scalar;
use crate::interpreter::{Interpreter, Wave, not_modelled};

const LIST: Type = Type::Ptr(space::FLAT);

impl Interpreter<'_> {
    fn slot_size(&self, ty: Type) -> u64 {
        self.subject.module.types.alloc_size(ty).next_multiple_of(4)
    }

    fn place(&mut self, wave: &Wave, lane: usize, pointer: Scalar, space: u32, ty: Type) -> Result<Location, Stop> {
        let usage = Use { pointer, space, size: self.subject.module.types.store_size(ty), align: 4, writes: false };
        self.locate(wave, lane, usage)?.ok_or_else(|| not_modelled("a `va_list` in a buffer"))
    }

    /// Stores the arguments in the new frame, and returns their private address. Each argument has its lanes' scalars in turn.
    pub(crate) fn pack_variadic_arguments(
        &mut self,
        wave: &mut Wave,
        types: &[Type],
        arguments: &[Vec<Scalar>],
    ) -> Result<Scalar, Stop> {
        let (size, lanes) = (types.iter().map(|&ty| self.slot_size(ty)).sum(), wave.frame().active);
        let start = self.allocate(wave, size, size, 16)?;
        let mut slot = start;
        for (&ty, scalars) in types.iter().zip(arguments) {
            for (lane, own) in Lanes(lanes).zip(scalars.chunks((scalars.len() / lanes.count_ones() as usize).max(1))) {
                let location = self.place(wave, lane, slot, space::PRIVATE, ty)?;
                self.store(location, &wave.accessor(lane, self.clock, false), ty, own)?;
            }
            slot.bits += u128::from(self.slot_size(ty));
        }
        Ok(start)
    }

    /// `va_start`, `va_copy` or `va_arg`.
    pub(crate) fn use_variadic_list(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let (accessor, mut lists) = (wave.accessor(lane, self.clock, false), Vec::new());
        for &argument in &inst.args {
            let space = body.ty(argument).address_space().unwrap_or(space::FLAT);
            lists.push(self.place(wave, lane, wave.frame().scalar(argument, lane), space, LIST)?);
        }
        let mut next = Vec::new();
        match inst.op {
            Op::Intrinsic(Intrinsic::VaStart) => {
                next.push(self.cast_pointer(wave.frame().variadic_arguments, Type::Ptr(space::PRIVATE), LIST, lane)?)
            }
            _ => self.load(lists[lists.len() - 1], &accessor, LIST, None, &mut next)?,
        }
        if inst.op == Op::VaArg {
            let location = self.place(wave, lane, next[0], space::FLAT, inst.ty)?;
            self.load(location, &accessor, inst.ty, None, out)?;
            next[0].bits += u128::from(self.slot_size(inst.ty));
        }
        self.store(lists[0], &accessor, LIST, &next)
    }
}
