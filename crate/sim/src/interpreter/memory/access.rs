//! Instructions that touch memory: where a pointer lands, and what is loaded, stored or copied there.

use gfxc_ir::{Access, AccessFlags, Body, Flags, Inst, Intrinsic, Op, Range, Scope, Type, space};
use gfxc_isa::Features;

use super::atomic::Change;
use super::part::{Part, decode, encode, stored_bytes};
use super::{Accessor, Circle, Content, LDS_KEYS, Location, ObjectKind, PRIVATE_KEYS};
use crate::Stop;
use crate::hardware::buffer::Position;
use crate::hardware::lanes::Lanes;
use crate::interpreter::arithmetic::{integer, rules};
use crate::interpreter::value::{Note, Scalar, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};
use crate::layout;
use crate::program::Os;

const LARGEST_COPY: u128 = 1 << 16;
/// One lane's view of a pointer that is about to be used.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub pointer: Scalar,
    pub space: u32,
    pub size: u64,
    pub align: u64,
    pub writes: bool,
}

pub(super) fn undefined(what: &str) -> Stop {
    Stop::Fault(what.into())
}

fn orders_global_memory(access: Access) -> bool {
    access.flags.contains(AccessFlags::SYNC_GLOBAL) || !access.flags.contains(AccessFlags::SYNC_LOCAL)
}

impl Wave {
    pub(crate) fn accessor(&self, lane: usize, now: u32, is_atomic: bool) -> Accessor {
        Accessor { thread: self.accessor.thread + lane as u16, now, is_atomic, ..self.accessor }
    }
}

impl Interpreter<'_> {
    /// Runs an instruction that touches memory or the stack, and tells whether it was one.
    pub(crate) fn touch_memory(
        &mut self,
        wave: &mut Wave,
        body: &Body,
        inst: &Inst,
        out: &mut Vec<Scalar>,
    ) -> Result<bool, Stop> {
        let active = wave.frame().active;
        if let Some(access) = inst.op.access().filter(|access| access.is_atomic() && !inst.args.is_empty()) {
            let widest = if self.launch.groups == [1; 3] { Scope::Workgroup } else { Scope::Agent };
            self.outcome.is_loosely_ordered |=
                access.scope < widest && body.ty(inst.args[0]) != Type::Ptr(space::LOCAL);
        }
        match inst.op {
            Op::Alloca { ty, align } => {
                let counts: Result<Vec<_>, _> =
                    Lanes(active).map(|lane| wave.frame().scalar(inst.args[0], lane).decide("a size")).collect();
                // The least count bounds the object, so that no lane can use more than it asked for.
                let (counts, size) = (counts?, self.subject.module.types.alloc_size(ty));
                let bytes = |count: Option<&u128>| size.saturating_mul(count.map_or(0, |&count| count as u64));
                let pointer =
                    self.allocate(wave, bytes(counts.iter().min()), bytes(counts.iter().max()), align.bytes())?;
                out.extend(Lanes(active).map(|_| pointer));
            }
            Op::Load(access) | Op::Store(access) => {
                self.release(wave, access);
                Lanes(active).try_for_each(|lane| self.load_or_store(wave, body, inst, access, lane, out))?;
                self.acquire(wave, access);
            }
            Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => {
                self.release(wave, access);
                for lane in Lanes(active) {
                    let (frame, ty) = (wave.frame(), body.ty(inst.args[1]));
                    let location = self.locate(wave, lane, self.use_of(wave, body, inst, lane, ty, access))?;
                    let change = match inst.op {
                        Op::AtomicRmw(op, _) => Change::Combine(op, frame.get(inst.args[1], lane)),
                        _ => Change::Exchange {
                            expected: frame.scalar(inst.args[1], lane),
                            new: frame.scalar(inst.args[2], lane),
                        },
                    };
                    let old = self.atomic(wave, lane, location, ty, change, rules(frame, inst, ty))?;
                    out.extend(&old);
                    if let Change::Exchange { expected, .. } = change {
                        out.push(integer::compare(
                            gfxc_ir::IntPred::Eq,
                            Flags::empty(),
                            width_of(ty),
                            old[0],
                            expected,
                        ));
                    }
                }
                self.acquire(wave, access);
            }
            Op::Fence(access) => {
                self.synchronise_wave(wave);
                self.release(wave, access);
                self.acquire(wave, access);
                let is_whole = !access.flags.intersects(AccessFlags::ONE_ADDRESS_SPACE | AccessFlags::SYNC_GLOBAL)
                    || access.flags.contains(AccessFlags::SYNC_LOCAL);
                wave.has_unreleased_writes &=
                    !(access.ordering.releases() && access.scope >= Scope::Workgroup && is_whole);
            }
            Op::Intrinsic(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) => {
                Lanes(active).try_for_each(|lane| self.fill_or_copy(wave, body, inst, lane))?;
            }
            Op::Intrinsic(masked) if (Intrinsic::MaskedLoad..=Intrinsic::HistogramMin).contains(&masked) => {
                Lanes(active).try_for_each(|lane| self.masked_access(wave, body, (inst, masked), lane, out))?;
            }
            Op::Intrinsic(Intrinsic::StackSave) => {
                let marker = self.allocate(wave, 0, 0, 1)?;
                out.extend(Lanes(active).map(|_| marker));
            }
            Op::Intrinsic(Intrinsic::StackRestore) => {
                self.restore_stack(wave, wave.frame().scalar(inst.args[0], active.trailing_zeros() as usize))?
            }
            Op::VaArg | Op::Intrinsic(Intrinsic::VaStart | Intrinsic::VaCopy) => {
                Lanes(active).try_for_each(|lane| self.use_variadic_list(wave, body, inst, lane, out))?;
            }
            Op::Intrinsic(Intrinsic::Prefetch | Intrinsic::DebugTrap | Intrinsic::VaEnd) => {}
            Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {}
            Op::Intrinsic(Intrinsic::Trap) => {
                // Elsewhere there is no handler, and the wave just ends.
                self.outcome.has_trapped = self.subject.os == Os::Hsa;
                return Err(undefined("the run traps"));
            }
            Op::Intrinsic(other)
                if inst.ty == Type::Void || !other.effects().is_removable() && !other.name().ends_with("counter") =>
            {
                return Err(not_modelled(&format!("llvm.{}", other.name())));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn release(&mut self, wave: &Wave, access: Access) {
        if access.ordering.releases() && access.scope >= Scope::Agent && orders_global_memory(access) {
            let Circle { first_thread, threads, .. } = wave.accessor.group;
            let (released, group) = (&mut self.outcome.memory.released, usize::from(first_thread / threads));
            self.clock += 1;
            released.resize(group + 1, 0);
            released[group] = self.clock;
        }
    }

    fn acquire(&mut self, wave: &mut Wave, access: Access) {
        if access.ordering.acquires() && access.scope >= Scope::Workgroup && orders_global_memory(access) {
            self.clock += 1;
            wave.accessor.acquired_at = self.clock;
            if access.scope >= Scope::Agent {
                wave.accessor.agent_acquired_at = self.clock;
            }
        }
    }

    fn use_of(&self, wave: &Wave, body: &Body, inst: &Inst, lane: usize, ty: Type, access: Access) -> Use {
        Use {
            pointer: wave.frame().scalar(inst.args[0], lane),
            space: body.ty(inst.args[0]).address_space().unwrap_or(0),
            size: self.subject.module.types.store_size(ty),
            align: access.align.bytes(),
            writes: !matches!(inst.op, Op::Load(_)),
        }
    }

    fn load_or_store(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        access: Access,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let ty = inst.args.get(1).map_or(inst.ty, |&stored| body.ty(stored));
        let location = self.locate(wave, lane, self.use_of(wave, body, inst, lane, ty, access))?;
        let accessor = wave.accessor(lane, self.clock, access.is_atomic());
        let is_promised_constant = access.flags.intersects(AccessFlags::INVARIANT | AccessFlags::NOCLOBBER)
            || body.ty(inst.args[0]).address_space().is_some_and(space::is_constant);
        self.outcome.is_loosely_ordered |= is_promised_constant
            && location.is_some_and(|location| self.outcome.memory.cells.get(location.key).is_written());
        match (inst.args.get(1), location) {
            (Some(&stored), Some(location)) => self.store(location, &accessor, ty, wave.frame().get(stored, lane)),
            (Some(_), None) => Ok(()),
            (None, Some(location)) => self.load(location, &accessor, ty, inst.range(), out),
            (None, None) => Err(not_modelled("a load beyond the end of a buffer pointer")),
        }
    }

    /// Where a use lands; none for a write that is dropped, or an access beyond a buffer's range.
    pub(crate) fn locate(&mut self, wave: &Wave, lane: usize, usage: Use) -> Result<Option<Location>, Stop> {
        let Use { pointer, size, writes, .. } = usage;
        if pointer.undefined != 0 || matches!(pointer.note, Note::Near(..)) {
            return Err(undefined("an address is poison or undefined"));
        }
        let address = pointer.bits as u64;
        let in_scratch = self.private_in_flat(address).filter(|_| usage.space == space::FLAT);
        let thread = in_scratch.map_or(u32::from(wave.accessor.thread) + lane as u32, |(thread, _)| thread);
        if in_scratch.is_some() && thread / 32 != u32::from(wave.accessor.thread) / 32 {
            return Err(not_modelled("an access to another wave's private memory"));
        }
        let (space, address) = match (usage.space, address & !(u32::MAX as u64)) {
            _ if in_scratch.is_some() => (space::PRIVATE, in_scratch.map_or(0, |(_, offset)| offset.into())),
            (space::FLAT, layout::SHARED_APERTURE) => (space::LOCAL, address as u32 as u64),
            (space::FLAT, layout::PRIVATE_APERTURE) => (space::PRIVATE, address as u32 as u64),
            (space::CONSTANT_32BIT, _) => (space::GLOBAL, address | self.high_address_bits()),
            (space::FLAT | space::CONSTANT, _) => (space::GLOBAL, address),
            (space::GLOBAL | space::LOCAL | space::PRIVATE | space::BUFFER_FAT | space::BUFFER_STRIDED, _) => {
                (usage.space, address)
            }
            (other, _) => return Err(not_modelled(&format!("address space {other}"))),
        };
        if !address.is_multiple_of(usage.align) || (writes && space::is_constant(usage.space)) {
            return Err(undefined("an access is misaligned, or writes to constant memory"));
        }
        let key = match space {
            space::LOCAL => LDS_KEYS | u64::from(wave.accessor.group.first_thread) << 32 | address,
            space::PRIVATE => PRIVATE_KEYS | u64::from(thread) << 32 | address,
            _ => address,
        };
        let (content, owner) = match pointer.note {
            Note::Address(index) => {
                let object = &self.outcome.memory.objects[index as usize];
                let fits =
                    address.checked_sub(object.base).is_some_and(|offset| offset.saturating_add(size) <= object.size);
                match (object.kind, space) {
                    (ObjectKind::Buffer(descriptor), _) => {
                        return self.locate_in_buffer(
                            wave,
                            lane,
                            descriptor,
                            // Only bits from elsewhere could give a strided pointer another index.
                            Position {
                                offset: address as u32,
                                index: (space == space::BUFFER_STRIDED).then_some(0),
                                scalar_offset: 0,
                            },
                            size,
                            writes,
                        );
                    }
                    (ObjectKind::Global { content, writable }, space::GLOBAL) if fits && (writable || !writes) => {
                        (content, index + 1)
                    }
                    (ObjectKind::Lds, space::LOCAL) | (ObjectKind::Private, space::PRIVATE) if fits => {
                        (Content::Undefined, index + 1)
                    }
                    _ => return Err(undefined("an access is out of its object's bounds")),
                }
            }
            _ => (self.check_input_address(space, address, size, usage.space)?, 0),
        };
        self.has_written_shared |= writes && space != space::PRIVATE;
        let is_dropped = writes && space != space::PRIVATE && wave.live >> lane & 1 == 0;
        let (dropped, mut bytes) =
            (&mut self.outcome.memory.dropped, (key..).take(size as usize).map(|key| (thread, key)));
        if is_dropped {
            dropped.extend(bytes);
        } else if !writes && !dropped.is_empty() && bytes.any(|byte| dropped.contains(&byte)) {
            // A compiler may forward the value or load the old one, and the lane's path depends on which.
            return Err(not_modelled("a helper lane's load of what it would have stored"));
        }
        Ok((!is_dropped).then_some(Location { key, content, owner }))
    }

    /// On gfx12.5, the thread and the offset that a flat address stands for, if it is private.
    pub(crate) fn private_in_flat(&self, address: u64) -> Option<(u32, u32)> {
        layout::private_in_flat(address).filter(|_| self.subject.target.has(Features::GLOBAL_SCRATCH_ADDRESSES))
    }

    fn check_input_address(&mut self, space: u32, address: u64, size: u64, named: u32) -> Result<Content, Stop> {
        if space == space::GLOBAL && [layout::HOST_CALLS, layout::HEAP].iter().any(|own| own.contains(&address)) {
            return Ok(Content::Zero);
        }
        let is_32_bit = named == space::CONSTANT_32BIT;
        let valid = match space {
            space::LOCAL if self.dynamic_lds.is_none() => self.subject.free_lds.clone(),
            space::PRIVATE if !self.subject.module.functions[self.subject.function].conv.is_entry() => {
                256..layout::CALLER_STACK
            }
            space::GLOBAL
                if is_32_bit || (0x1000_0000..0x8000_0000).contains(&(address ^ self.high_address_bits())) =>
            {
                self.high_address_bits() + 0x1000_0000..self.high_address_bits() + 0x8000_0000
            }
            space::GLOBAL if named != space::FLAT && layout::NEAR_NULL.contains(&address) => layout::NEAR_NULL,
            space::GLOBAL if layout::TABLES.contains(&address) => layout::TABLES,
            space::GLOBAL => layout::BUFFER_SPACING..layout::IMAGES.end,
            _ => 0..0,
        };
        self.outcome.uses_free_lds |= space == space::LOCAL;
        match address >= valid.start && address.saturating_add(size) <= valid.end {
            true => Ok(Content::Invented),
            false => Err(undefined("an access is outside all memory that the inputs provide")),
        }
    }

    pub(crate) fn load(
        &mut self,
        location: Location,
        accessor: &Accessor,
        ty: Type,
        range: Option<Range>,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        if ty.is_aggregate() {
            let leaves = self.subject.module.types.leaves(ty);
            return leaves
                .into_iter()
                .try_for_each(|(leaf, offset)| self.load(location.plus(offset), accessor, leaf, None, out));
        }
        let mut parts = smallvec::SmallVec::<[Part; 16]>::from_elem(Part::UNDEFINED, stored_bytes(ty)?);
        let invented = self.invented_type.filter(|other| other.bits() == ty.bits() && range.is_none());
        self.outcome.memory.invent(location, invented.unwrap_or(ty), range, self.inventor);
        self.outcome.memory.read(location, accessor, &mut parts)?;
        decode(&parts, ty, out);
        Ok(())
    }

    pub(crate) fn store(
        &mut self,
        location: Location,
        accessor: &Accessor,
        ty: Type,
        mut scalars: &[Scalar],
    ) -> Result<(), Stop> {
        if !ty.is_aggregate() {
            stored_bytes(ty)?;
            return self.outcome.memory.write(location, accessor, &encode(scalars, ty));
        }
        // Storing an aggregate may clobber its padding.
        let types = &self.subject.module.types;
        let mut parts = vec![Part::UNDEFINED; types.store_size(ty) as usize];
        for (leaf, offset) in types.leaves(ty) {
            let (own, rest) = scalars.split_at(leaf.lanes() as usize);
            parts[offset as usize..][..stored_bytes(leaf)?].copy_from_slice(&encode(own, leaf));
            scalars = rest;
        }
        self.outcome.memory.write(location, accessor, &parts)
    }

    fn fill_or_copy(&mut self, wave: &Wave, body: &Body, inst: &Inst, lane: usize) -> Result<(), Stop> {
        let (frame, size) = (wave.frame(), wave.frame().scalar(inst.args[2], lane).decide("a length")?);
        if size > LARGEST_COPY {
            return Err(not_modelled("so long a copy"));
        }
        self.spend(size as usize / 2)?;
        let [to, from] = [0, 1].map(|index| Use {
            pointer: frame.scalar(inst.args[index], lane),
            space: body.ty(inst.args[index]).address_space().unwrap_or(0),
            size: size as u64,
            align: inst.arg_align(index).bytes(),
            writes: index == 0,
        });
        let overlaps = to.space == from.space && (1..size).contains(&to.pointer.bits.abs_diff(from.pointer.bits));
        match inst.op {
            _ if size == 0 => Ok(()),
            Op::Intrinsic(Intrinsic::MemCpy) if overlaps => Err(undefined("the operands of `memcpy` overlap")),
            Op::Intrinsic(Intrinsic::MemSet) => {
                self.write_parts(wave, lane, to, &vec![Part::of(from.pointer, 8, 0); size as usize])
            }
            _ => self.copy(wave, lane, to, from),
        }
    }

    pub(crate) fn copy(&mut self, wave: &Wave, lane: usize, to: Use, from: Use) -> Result<(), Stop> {
        let mut parts = vec![Part::known(0); from.size as usize];
        if let Some(location) = self.locate(wave, lane, from)? {
            for offset in (0..from.size).step_by(4) {
                let bits = 8 * (from.size - offset).min(4) as u32;
                let ty = self.invented_type.filter(|ty| ty.bits() == bits).unwrap_or(Type::Int(bits));
                self.outcome.memory.invent(location.plus(offset), ty, None, self.inventor);
            }
            self.outcome.memory.read(location, &wave.accessor(lane, self.clock, false), &mut parts)?;
        }
        self.write_parts(wave, lane, to, &parts)
    }

    pub(crate) fn write_parts(&mut self, wave: &Wave, lane: usize, to: Use, parts: &[Part]) -> Result<(), Stop> {
        let Some(location) = self.locate(wave, lane, to)? else { return Ok(()) };
        self.outcome.memory.write(location, &wave.accessor(lane, self.clock, false), parts)
    }
}
