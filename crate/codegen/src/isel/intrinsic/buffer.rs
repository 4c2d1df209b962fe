//! Buffer intrinsics: `{raw,struct}[.ptr].{buffer,tbuffer}.OPERATION`, scalar buffer loads, and descriptors.

use gfxc_ir::{RmwOp, Type, Value};
use gfxc_isa::{Cache, Features, Generation, Modifiers, Op, offset_range};
use smallvec::smallvec;

use super::Selected;
use crate::isel::build::{BitReader, Element, Shift};
use crate::isel::memory::{Family, SCALAR_LOADS, VOLATILE, WIDTHS, atomic_op, direction_of, load_op};
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Direction, Inst, Memories, Operand, Word, Words};

const ATOMICS: [(&str, RmwOp); 17] = [
    ("swap", RmwOp::Xchg),
    ("add", RmwOp::Add),
    ("sub", RmwOp::Sub),
    ("smin", RmwOp::Min),
    ("umin", RmwOp::UMin),
    ("smax", RmwOp::Max),
    ("umax", RmwOp::UMax),
    ("and", RmwOp::And),
    ("or", RmwOp::Or),
    ("xor", RmwOp::Xor),
    ("inc", RmwOp::UIncWrap),
    ("dec", RmwOp::UDecWrap),
    ("fadd", RmwOp::FAdd),
    ("fmin", RmwOp::FMin),
    ("fmax", RmwOp::FMax),
    ("cond.sub.u32", RmwOp::USubCond),
    ("sub.clamp.u32", RmwOp::USubSat),
];

/// Where a buffer instruction goes.
#[derive(Clone)]
struct Site {
    descriptor: (Words, bool),
    index: Option<Word>,
    offset: Word,
    scalar_offset: (Words, bool),
    mods: Modifiers,
    access: Access,
}

impl Selector<'_> {
    pub(super) fn buffer_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        match name {
            "make.buffer.rsrc" if self.body.ty(call).bits() == 128 => {
                return Ok(Some(vec![self.make_descriptor(call).into()]));
            }
            "s.buffer.load" => return Ok(Some(self.scalar_buffer_load(call))),
            _ => {}
        }
        let Some((kind @ ("raw" | "struct"), rest)) = name.split_once('.') else { return Ok(None) };
        let rest = rest.trim_start_matches("ptr.");
        let (is_ordered, rest) = rest.strip_prefix("atomic.").map_or((false, rest), |rest| (true, rest));
        let Some((unit, operation)) = rest.split_once('.') else { return Ok(None) };
        let (inst, is_typed, atomic) = (&self.body[call], unit == "tbuffer", operation.strip_prefix("atomic."));
        let to_lds = operation.ends_with("lds");
        let data_count = if atomic == Some("cmpswap") { 2 } else { usize::from(!operation.starts_with("load")) };
        let first_address = data_count + if to_lds { 3 } else { 1 };
        let first_offset = first_address + usize::from(kind == "struct");
        let (aux, writes) = (self.immediate(call, inst.args.len() - 1), data_count > 0);
        let direction = direction_of(writes, atomic.is_some());
        let mut site = Site {
            descriptor: self.scalar_operand(inst.args[data_count]),
            index: (kind == "struct").then(|| self.arg_word(call, first_address)),
            offset: self.arg_word(call, first_offset),
            scalar_offset: self.scalar_operand(inst.args[first_offset + 1]),
            mods: Modifiers { cache: self.intrinsic_policy(aux, direction), ..Modifiers::default() },
            access: Access {
                ordered: is_ordered || atomic.is_some() || aux & VOLATILE != 0,
                semantics: self.intrinsic_semantics(call, aux, direction),
                ..Access::new(Memories::GLOBAL, writes)
            },
        };
        if inst.hints.as_ref().is_some_and(|hints| hints.access.contains(gfxc_ir::AccessFlags::INVARIANT)) && !writes {
            site.access.memories = Memories::empty();
        }
        if is_typed {
            site.mods.format = self.immediate(call, first_offset + 2) as u8 & 0x7f;
        }
        let elements = match atomic {
            Some(operation) => self.buffer_atomic(call, operation, data_count, &site)?,
            None if to_lds => self.buffer_to_lds(call, site)?,
            None if is_typed || operation.ends_with("format") => self.formatted(call, unit, writes, site)?,
            None if writes => self.buffer_store(inst.args[0], &site),
            None => self.buffer_load(inst.ty, &site)?,
        };
        Ok(Some(elements))
    }

    fn make_descriptor(&mut self, call: Value) -> Words {
        let [base, stride, records, flags] = [0, 1, 2, 3].map(|at| self.words(self.arg(call, at)));
        if self.b.has(Features::BUFFER_RECORDS_45_BIT) {
            // From the lowest bit: 57 of the base, 45 of the count, 6 spare, 16 of the stride and 4 of the flags.
            let (base_high, records_high) =
                (self.b.and(base.get(1).copied().unwrap_or(Word::ZERO), 0x1ff_ffff), self.b.and(records[1], 0x1fff));
            let (stride, records_low) = (self.b.and(stride[0], 0xffff), self.b.shift(Shift::Left, records[0], 25));
            let records = self.b.shift_words(Shift::Right, &[records[0], records_high], 7.into());
            let (stride, flags) = (self.b.shift(Shift::Left, stride, 12), self.b.shift(Shift::Left, flags[0], 28));
            let control = self.b.or(stride, flags);
            return smallvec![base[0], self.b.or(base_high, records_low), records[0], self.b.or(records[1], control)];
        }
        let (high, stride) =
            (self.b.and(base.get(1).copied().unwrap_or(Word::ZERO), 0xffff), self.b.shift(Shift::Left, stride[0], 16));
        smallvec![base[0], self.b.or(high, stride), records[0], flags[0]]
    }

    /// Emits one instruction, `extra` bytes further on. `last` is a hidden operand: m0, or what the result overwrites.
    fn buffer_access(
        &mut self,
        op: Op,
        site: &Site,
        extra: u32,
        defs: &[Operand],
        data: &[Operand],
        last: Option<Operand>,
    ) {
        let most = *offset_range(op, &self.b.target).end() as u32;
        let whole = self.b.add(site.offset, extra);
        let (base, constant) = match self.b.split_constant(whole, 1) {
            // For a load into LDS the immediate moves the destination too.
            _ if site.mods.lds => (whole, site.mods.offset as u32),
            (base, constant @ ..0x8000_0000) => (self.b.add(base, constant & !most), constant & most),
            _ => (whole, 0),
        };
        let mods =
            Modifiers { offset: constant as i32, offen: base != Word::ZERO, idxen: site.index.is_some(), ..site.mods };
        let address: Words = site.index.into_iter().chain(mods.offen.then_some(base)).collect();
        self.with_scalars(&[site.descriptor.clone(), site.scalar_offset.clone()], |this, scalars| {
            let mut inst = Inst::real(op, defs, data).with(mods).accessing(site.access);
            inst.operands.extend([address.into(), (&scalars[0]).into(), (&scalars[1]).into()].into_iter().chain(last));
            this.b.push(inst);
        });
    }

    fn buffer_pieces(&self, bytes: u32) -> Vec<(u32, u32)> {
        let mut start = 0;
        let next = || {
            let fits = |&size: &u32| start + size <= bytes && self.b.has_op(load_op(Family::Buffer, size, false));
            let size = WIDTHS.into_iter().find(fits)?;
            start += size;
            Some((start - size, size))
        };
        std::iter::from_fn(next).collect()
    }

    fn buffer_load(&mut self, ty: Type, site: &Site) -> Result<Vec<Element>> {
        if ty.is_aggregate() {
            return self.buffer_load_with_status(ty, site.clone());
        }
        let mut reader = BitReader::default();
        for (start, size) in self.buffer_pieces(ty.bits().div_ceil(8)) {
            let result = self.b.new_words(Bank::Vector, size.div_ceil(4) as usize);
            self.buffer_access(load_op(Family::Buffer, size, false), site, start, &[(&result).into()], &[], None);
            self.note_extension(result[0], size, false);
            reader.push_words(&result, 8 * size);
        }
        Ok((0..ty.lanes()).map(|_| reader.take(&mut self.b, ty.element_bits())).collect())
    }

    fn buffer_load_with_status(&mut self, ty: Type, mut site: Site) -> Result<Vec<Element>> {
        let [data, Type::I32] = self.leaves(ty)[..] else {
            return Err(self.refuse("a buffer load gives a value, or a value and an `i32` status"));
        };
        let [(_, size)] = self.buffer_pieces(data.bits().div_ceil(8))[..] else {
            return Err(self.refuse("a buffer load that also returns a status must fit one instruction"));
        };
        site.mods.tfe = true;
        let dwords = size.div_ceil(4) as usize;
        let result = self.b.new_words(Bank::Vector, dwords + 1);
        let cleared = Operand::from(Words::from_elem(Word::ZERO, result.len())).tied_to(0).hidden();
        self.buffer_access(load_op(Family::Buffer, size, false), &site, 0, &[(&result).into()], &[], Some(cleared));
        let mut elements = self.unpack_words(data, &result[..dwords]);
        elements.push(result[dwords].into());
        Ok(elements)
    }

    fn buffer_store(&mut self, value: Value, site: &Site) -> Vec<Element> {
        let (ty, mut reader) = (self.body.ty(value), BitReader::default());
        self.get(value).iter().for_each(|element| reader.push(&mut self.b, element, ty.element_bits()));
        for (start, size) in self.buffer_pieces(ty.bits().div_ceil(8)) {
            let data = reader.take(&mut self.b, 8 * size);
            let (op, words) = self.store_op(Family::Buffer, size, &data);
            self.buffer_access(op, site, start, &[], &[words.into()], None);
        }
        Vec::new()
    }

    /// The registers of texel data: packed, or on the first processors with `d16` one for each component.
    pub(super) fn texel_words(&mut self, value: Value) -> Words {
        if self.body.ty(value).element_bits() == 16 && self.b.has(Features::UNPACKED_D16) {
            return self.get(value).iter().map(|element| self.b.low(element)).collect();
        }
        self.words(value)
    }

    pub(super) fn texel_dwords(&self, components: u32, is_16_bit: bool) -> usize {
        components.div_ceil(1 + u32::from(is_16_bit && !self.b.has(Features::UNPACKED_D16))) as usize
    }

    /// A load's result from its registers, the last of which is the status if `has_status`.
    pub(super) fn texel_result(&mut self, ty: Type, words: &[Word], has_status: bool) -> Vec<Element> {
        let (data, (words, status)) = (self.leaves(ty)[0], words.split_at(words.len() - usize::from(has_status)));
        let mut elements = match data.element_bits() == 16 && self.b.has(Features::UNPACKED_D16) {
            true => (0..data.lanes() as usize).map(|at| words.get(at).copied().unwrap_or(Word::Undef).into()).collect(),
            false => self.unpack_words(data, words),
        };
        elements.extend(ty.is_aggregate().then(|| status.first().copied().unwrap_or(Word::ZERO).into()));
        elements
    }

    fn formatted(&mut self, call: Value, unit: &str, writes: bool, mut site: Site) -> Result<Vec<Element>> {
        let inst = &self.body[call];
        let data = if writes { self.body.ty(inst.args[0]) } else { self.leaves(inst.ty)[0] };
        let is_16_bit = data.element_bits() == 16;
        let components = if is_16_bit { data.lanes() } else { data.bits().div_ceil(32) };
        let (verb, d16) = (if writes { "store" } else { "load" }, if is_16_bit { "_d16" } else { "" });
        let op = "xyzw"
            .get(..components as usize)
            .and_then(|channels| Op::by_name(&format!("{unit}_{verb}_format{d16}_{channels}")));
        let op = op.ok_or_else(|| {
            self.refuse(format!("a formatted access takes up to four components, not {}", self.type_name(data)))
        })?;
        if writes {
            let words = self.texel_words(inst.args[0]);
            self.buffer_access(op, &site, 0, &[], &[words.into()], None);
            return Ok(Vec::new());
        }
        site.mods.tfe = inst.ty.is_aggregate();
        let result =
            self.b.new_words(Bank::Vector, self.texel_dwords(components, is_16_bit) + usize::from(site.mods.tfe));
        let cleared =
            site.mods.tfe.then(|| Operand::from(Words::from_elem(Word::ZERO, result.len())).tied_to(0).hidden());
        self.buffer_access(op, &site, 0, &[(&result).into()], &[], cleared);
        Ok(self.texel_result(inst.ty, &result, site.mods.tfe))
    }

    fn buffer_atomic(&mut self, call: Value, operation: &str, data_count: usize, site: &Site) -> Result<Vec<Element>> {
        let (ty, returns) = (self.body.ty(call), self.uses.counts[call] > 0);
        let operation = ATOMICS.iter().find(|row| row.0 == operation).map(|row| row.1);
        let cannot_return =
            returns && operation == Some(RmwOp::FAdd) && self.b.has(Features::FLOAT_ATOMICS_NEVER_RETURN);
        let op = atomic_op(Family::Buffer, operation, ty, returns, false).filter(|_| !cannot_return);
        let op = op.ok_or_else(|| {
            self.refuse(format!("this processor has no such buffer atomic on {}", self.type_name(ty)))
        })?;
        let data: Words = (0..data_count).flat_map(|at| self.words(self.arg(call, at))).collect();
        let (result, defs, data) = self.atomic_operands(op, vec![data.into()], ty.bits() as usize / 32, returns);
        self.buffer_access(op, site, 0, &defs, &data, None);
        Ok(self.unpack_words(ty, &result))
    }

    fn buffer_to_lds(&mut self, call: Value, mut site: Site) -> Result<Vec<Element>> {
        let bytes = self.lds_transfer_size(call)?;
        site.mods =
            Modifiers { lds: true, offset: self.immediate(call, self.body[call].args.len() - 2) as i32, ..site.mods };
        site.access = self.filling(call);
        let destination = self.arg_word(call, 1);
        let m0 = self.b.set_m0(destination);
        self.buffer_access(load_op(Family::Buffer, bytes, false), &site, 0, &[Operand::off()], &[], Some(m0));
        Ok(Vec::new())
    }

    /// With an offset that differs between lanes, it has to be a vector load after all.
    fn scalar_buffer_load(&mut self, call: Value) -> Vec<Element> {
        let (inst, unchanging) = (&self.body[call], Access::new(Memories::empty(), false));
        let (descriptor, offset) = (self.scalar_operand(inst.args[0]), self.arg_word(call, 1));
        let cache = self.intrinsic_policy(self.immediate(call, 2), Direction::Load);
        if !descriptor.1 || !self.is_uniform(inst.args[1]) || !inst.ty.bits().is_multiple_of(32) {
            let (scalar_offset, mods) = ((smallvec![Word::ZERO], true), Modifiers { cache, ..Modifiers::default() });
            let access = Access {
                semantics: self.intrinsic_semantics(call, self.immediate(call, 2), Direction::Load),
                ..unchanging
            };
            let site = Site { descriptor, index: None, offset, scalar_offset, mods, access };
            return self.buffer_load(inst.ty, &site).unwrap_or_default();
        }
        let (descriptor, offset) = (self.b.as_scalars(&descriptor.0), self.b.as_scalar(offset));
        let scalar_cache_bits = match self.b.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 0,
            Generation::Gfx12 => 0x1b,
            _ => 0x5,
        };
        let mut words = Words::new();
        while let Some(left @ 1..) = (inst.ty.bits() / 32).checked_sub(words.len() as u32) {
            let covering = SCALAR_LOADS.iter().rfind(|&&(width, [_, op])| width >= left && self.b.has_op(op));
            let &(width, [_, op]) = covering.unwrap_or(&SCALAR_LOADS[0]);
            let whole = self.b.add(offset, 4 * words.len() as u32);
            let (register, constant) = match whole {
                Word::Const(constant)
                    if constant % 4 == 0 && offset_range(op, &self.b.target).contains(&(constant as i32)) =>
                {
                    (Operand::off(), constant as i32)
                }
                _ => (whole.into(), 0),
            };
            let result = self.b.new_words(Bank::Scalar, width as usize);
            let mods =
                Modifiers { offset: constant, cache: Cache(cache.0 & scalar_cache_bits), ..Modifiers::default() };
            self.b.push(
                Inst::real(op, &[self.scalar_load_result(&result)], &[(&descriptor).into(), register])
                    .with(mods)
                    .accessing(unchanging),
            );
            words.extend(result);
        }
        self.unpack_words(inst.ty, &words)
    }
}
