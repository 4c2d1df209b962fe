//! Receives what a function starts with: its parameters, and what the hardware or its caller adds to them.

use gfxc_ir::{Access, Align, AttrFlags, CallConv, Op, Type, Value, space};
use gfxc_isa::Features;

use super::memory::{Pointer, SCALAR_LOADS};
use super::{Result, Selector};
use crate::isel::build::BitReader;
use crate::mir::{Flags, Inst, Opcode, Operand, PhysReg, Word, Words};
use crate::target::Context;
use crate::target::Os;
use crate::target::abi::{Argument, Entry, KernargLayout, Location, Needs, Signature, word_count};

const PACKED_ITEM_IDS: PhysReg = PhysReg::vector(31);
#[derive(Default)]
pub struct Inputs {
    pub scalars: Vec<(Needs, Words)>,
    /// Three ids, or one word that holds them ten bits apart.
    pub item_ids: Words,
    pub implicit_buffer: Words,
    /// Where a result that is too large for registers goes.
    pub result_pointer: Option<Word>,
    pub stack_argument_bytes: u32,
    pub return_address: Words,
    /// In a whole-wave function, the lanes that called it.
    pub caller_lanes: Words,
    /// What arrives in s32, and whether a parameter that is used holds it.
    in_stack_pointer: Option<Word>,
    receives_stack_pointer: bool,
    /// The registers as they arrive.
    received: Words,
}

pub fn signature_of(cx: &Context) -> Signature {
    let mut params = cx.function.params.iter().map(|param| (param.ty, &param.attrs));
    Signature::new(
        cx.function.conv,
        &cx.function.attrs,
        cx.function.ret,
        &mut params,
        &cx.module.types,
        &cx.settings.target,
    )
}

/// Which parameters arrive in scalar form.
pub fn scalar_params(cx: &Context) -> Vec<bool> {
    let params = cx.function.params.iter();
    match cx.function.conv {
        CallConv::Kernel => vec![true; params.len()],
        conv if conv.is_shader() => params.map(|param| param.attrs.has(AttrFlags::INREG)).collect(),
        _ => {
            let signature = signature_of(cx);
            let is_scalar =
                |location: &Location| matches!(location, Location::Register(place) if !place.bank.is_per_lane());
            let arguments = signature.arguments[usize::from(signature.result_in_memory)..].iter();
            let mut scalar: Vec<bool> = arguments
                .map(|argument| if let Argument::Words(words) = argument { words.iter().all(is_scalar) } else { true })
                .collect();
            if cx.function.conv == CallConv::GfxWholeWave {
                scalar[0] = false;
            }
            scalar
        }
    }
}

impl Selector<'_> {
    pub(super) fn receive_inputs(&mut self) -> Result<()> {
        let function = self.cx.function;
        let is_overaligned = |value: gfxc_ir::Value| matches!(self.body[value].op, Op::Alloca { align, .. } if align.bytes() > crate::mir::frame::STACK_ALIGN.into());
        let is_asked = self.b.func.frame.least_align > crate::mir::frame::STACK_ALIGN
            || function.attrs.string("stackrealign").is_some();
        self.b.func.frame.is_realigned = (is_asked && !self.b.func.frame.is_bottom)
            || (!function.conv.is_entry() && self.body.insts().any(is_overaligned));
        let inputs = self.b.push(Inst::new(Opcode::Inputs, &[Operand::off().hidden()], &[]).flagged(Flags::EFFECT));
        match function.conv {
            CallConv::Kernel => self.receive_kernel_inputs(),
            conv if conv.is_shader() => self.receive_shader_inputs()?,
            _ => self.receive_arguments()?,
        }
        self.choose_scratch_descriptor();
        self.b.func.insts[inputs].operands.set_words(0, &std::mem::take(&mut self.inputs.received));
        Ok(())
    }

    fn receive(&mut self, first: PhysReg, count: usize) -> Words {
        let pinned: Words = first.run(count).map(|place| self.b.new_pinned(place)).collect();
        let free = self.b.new_words(first.bank, count);
        self.b.assign_all(&free, &pinned);
        self.inputs.received.extend(pinned);
        if let Some(at) = first.run(count).position(|place| place == PhysReg::STACK_POINTER) {
            self.inputs.in_stack_pointer = Some(free[at]);
        }
        free
    }

    fn receive_scalar_input(&mut self, need: Needs, first: u16, count: usize) {
        let words = self.receive(PhysReg::scalar(first), count);
        if count == 2 && need != Needs::DISPATCH_ID {
            self.b.with_zeros(words[0], 3);
        }
        self.inputs.scalars.push((need, words));
    }

    fn receive_kernel_inputs(&mut self) {
        let (cx, needs) = (self.cx, self.cx.plan.needs[self.cx.id]);
        let kernargs = KernargLayout::new(cx.function, &self.module.types, cx.os);
        let entry = Entry::for_kernel(cx.function, &kernargs, needs, cx.os, &self.b.target);
        entry.inputs.iter().for_each(|&(need, first, count)| self.receive_scalar_input(need, first, count));
        self.inputs.item_ids = self.receive(PhysReg::vector(0), entry.vgprs.into());
        let preloaded = self.receive(PhysReg::scalar(entry.preloaded.1), entry.preloaded.0 as usize);
        (self.interface.entry, self.interface.kernargs) = (entry, kernargs.clone());
        let Some(segment) = self.scalar_input(Needs::KERNARG_PTR) else { return };

        let is_loaded = |&index: &usize| {
            self.uses.counts[self.body.params[index]] > 0 && cx.function.params[index].attrs.byref.is_none()
        };
        let mut wanted: Vec<u32> = Vec::new();
        for index in (0..kernargs.arguments.len()).filter(is_loaded) {
            let (offset, size) =
                (kernargs.arguments[index].0, self.module.types.store_size(cx.function.params[index].ty));
            wanted.extend((offset / 4).max(preloaded.len() as u32)..(offset + size as u32).div_ceil(4));
        }
        wanted.dedup();
        let loaded = self.load_kernargs(&segment, &wanted, &kernargs);
        let dword = |index: u32| {
            preloaded.get(index as usize).copied().or_else(|| Some(loaded[wanted.binary_search(&index).ok()?]))
        };
        for (index, &param) in self.body.params.iter().enumerate().filter(|&(_, &param)| self.uses.counts[param] > 0) {
            let (start, ty) = (kernargs.arguments[index].0, self.body.ty(param));
            self.b.origin = Some(param);
            let mut elements = Vec::new();
            if cx.function.params[index].attrs.byref.is_some() {
                elements.push(
                    self.b.add_offset(&segment, start.into())[..ty.bits() as usize / 32]
                        .iter()
                        .copied()
                        .collect::<Words>()
                        .into(),
                );
            }
            for (leaf, offset) in
                self.module.types.leaves(ty).into_iter().filter(|_| cx.function.params[index].attrs.byref.is_none())
            {
                let (at, mut reader) = (start + offset as u32, BitReader::default());
                (at / 4..(at + leaf.bits().div_ceil(8)).div_ceil(4))
                    .filter_map(dword)
                    .for_each(|word| reader.push_word(word, 0, 32));
                reader.skip(at % 4 * 8);
                elements.extend((0..leaf.lanes()).map(|_| reader.take(&mut self.b, leaf.element_bits())));
            }
            self.define(param, elements);
        }
    }

    /// Covers the wanted dwords with few loads, and returns a word for each.
    fn load_kernargs(&mut self, segment: &Words, wanted: &[u32], layout: &KernargLayout) -> Words {
        let starts_pair = |dword: u32| layout.arguments.iter().any(|&(offset, size)| offset == 4 * dword && size >= 8);
        let mut words = Words::new();
        while let Some(rest @ [first, ..]) = wanted.get(words.len()..) {
            // A pair must land in an even register, so a load that holds one starts at an even distance from it.
            let covered = |width: u32| rest.iter().take_while(|&&dword| dword < first + width).count();
            let suits = |&&(width, [op, _]): &&(u32, [gfxc_isa::Op; 2])| {
                let keeps_pairs =
                    !rest[..covered(width)].iter().any(|&dword| (dword - first) % 2 == 1 && starts_pair(dword));
                let is_readable =
                    4 * (first + width) <= layout.size.next_multiple_of(if self.cx.os == Os::Hsa { 16 } else { 4 });
                self.b.has_op(op)
                    && 8 * covered(width) as u32 >= 5 * width
                    && rest[covered(width) - 1] >= first + width / 2
                    && keeps_pairs
                    && is_readable
            };
            let width = SCALAR_LOADS.iter().find(suits).map_or(1, |row| row.0);
            let pointer = Pointer::new(space::CONSTANT, segment.clone(), 4 * i64::from(*first), true);
            let loaded = self.scalar_load(&pointer, width, width, Access::plain(Align::DWORD));
            words.extend(rest[..covered(width)].iter().map(|dword| loaded[(dword - first) as usize]));
        }
        words
    }

    fn receive_shader_inputs(&mut self) -> Result<()> {
        let (function, types) = (self.cx.function, &self.module.types);
        let is_used = |index: usize| self.uses.counts[self.body.params[index]] > 0;
        let entry =
            Entry::for_shader(function, &is_used, self.cx.plan.needs[self.cx.id], types, self.cx.os, &self.b.target);
        if entry.sgprs > 44 || entry.vgprs > 136 {
            return Err(self.refuse("this shader has more parameters than there are registers to receive them"));
        }
        if entry.has_implicit_buffer {
            self.inputs.implicit_buffer = self.receive(PhysReg::scalar(0), 2);
        }
        let received: Vec<Words> = (function.params.iter().zip(&entry.params))
            .map(|(param, first)| {
                first.map_or(Words::new(), |first| self.receive(first, word_count(types, param.ty, &self.b.target)))
            })
            .collect();
        for (index, words) in received.iter().enumerate().filter(|&(index, _)| is_used(index)) {
            self.define_param(index, words);
        }
        self.interface.entry = entry;
        Ok(())
    }

    fn define_param(&mut self, index: usize, words: &[Word]) {
        let (param, value) = (&self.cx.function.params[index], self.body.params[index]);
        self.b.origin = Some(value);
        self.inputs.receives_stack_pointer |=
            self.uses.counts[value] > 0 && self.inputs.in_stack_pointer.is_some_and(|word| words.contains(&word));
        let elements = self.unpack_abi(param.ty, words, &param.attrs);
        self.define(value, elements);
    }

    /// A `byval` copy is on the stack, which a pointer of another address space can reach only if we see through it.
    fn check_copy_is_reachable(&self, param: Value) -> Result<()> {
        let escapes = |user: Value| {
            let is_access = matches!(self.body[user].op, Op::Load(_) | Op::Store(_));
            self.body[user].args[usize::from(is_access)..].contains(&param)
        };
        if self.body.ty(param) != Type::Ptr(space::PRIVATE) && self.body.insts().any(escapes) {
            let error = self.refuse("a `byval` pointer that is not private can only be loaded from and stored to");
            return Err(error.with_help("give it the type `ptr addrspace(5)`"));
        }
        Ok(())
    }

    fn receive_arguments(&mut self) -> Result<()> {
        let (signature, needs) = (signature_of(self.cx), self.cx.plan.needs[self.cx.id]);
        let is_whole_wave = self.cx.function.conv == CallConv::GfxWholeWave;
        if is_whole_wave && signature.result_in_memory {
            // The lanes that it turns on have no pointer to store through.
            return Err(self.refuse("the result of a whole-wave function must fit in 136 registers"));
        }
        if signature.stack_bytes > self.b.target.max_scratch_bytes() {
            return Err(crate::mir::frame::too_large(
                self.span(),
                "the arguments",
                signature.stack_bytes.into(),
                &self.b.target,
            ));
        }
        if has_implicit_inputs(self.cx.function.conv) {
            let in_sgprs = |need: Needs| {
                !Needs::GROUPS.contains(&need) || !self.cx.settings.target.has(Features::ARCHITECTED_SGPRS)
            };
            for (need, first, count) in
                Needs::PASSED.into_iter().filter(|&(need, ..)| needs.contains(need) && in_sgprs(need))
            {
                self.receive_scalar_input(need, first, count);
            }
            if needs.intersects(Needs::ITEMS) {
                self.inputs.item_ids = self.receive(PACKED_ITEM_IDS, 1);
            }
        }
        self.inputs.return_address = self.b.new_words(crate::mir::Bank::Scalar, 2);
        let return_address: Words = PhysReg::RETURN_ADDRESS.run(2).map(Word::Fixed).collect();
        self.b.assign_all(&self.inputs.return_address.clone(), &return_address);
        let registers: Words = signature.registers().map(|place| self.receive(place, 1)[0]).collect();
        let mut registers = registers.into_iter();
        self.inputs.result_pointer = signature.result_in_memory.then(|| registers.next()).flatten();
        self.inputs.stack_argument_bytes = signature.stack_bytes;
        for (index, argument) in signature.arguments[usize::from(signature.result_in_memory)..].iter().enumerate() {
            let value = self.body.params[index];
            self.b.origin = Some(value);
            match *argument {
                _ if is_whole_wave && index == 0 => {
                    self.inputs.caller_lanes = self.receive(PhysReg::CALLER_LANES, self.b.func.mask_words());
                    self.define(value, vec![self.inputs.caller_lanes[0].into()]);
                }
                Argument::Copied { offset, size, align } => {
                    self.check_copy_is_reachable(value)?;
                    let object = self.b.func.frame.add_incoming(value, offset, size, align);
                    self.objects.insert(value, object);
                    let address = self.object_address(object);
                    self.define(value, vec![address.into()]);
                }
                Argument::Words(ref locations) => {
                    let receive = |location: &Location| match *location {
                        Location::Register(_) => registers.next().unwrap_or(Word::Undef),
                        Location::Stack(offset) => {
                            let object = self.b.func.frame.add_incoming(value, offset, 4, Align::DWORD);
                            let pointer = Pointer::on_stack(self.b.func.frame.address_of(object).0, offset, object);
                            self.load_piece(&pointer.owned_by(Some(value)), 4, Access::plain(Align::DWORD), false)[0]
                        }
                    };
                    let words: Words = locations.iter().map(receive).collect();
                    self.define_param(index, &words);
                }
            }
        }
        Ok(())
    }

    /// The prologue of a shader or a chain function sets registers in which very many arguments would lie.
    pub(super) fn keep_stack_registers_apart(&mut self) -> Result<()> {
        let crate::mir::Function { frame, vars, .. } = &mut self.b.func;
        if frame.trap_save_bytes > 0 && vars.values().any(|data| data.pinned == Some(frame.own_base)) {
            frame.own_base = crate::mir::frame::Frame::SPARE_BASE;
        }
        if self.inputs.receives_stack_pointer && frame.advances_stack_pointer() {
            self.b.origin = None;
            let error = self.refuse("an argument arrives in s32, which this function needs as its stack pointer");
            return Err(error.with_help("pass at most 32 dwords `inreg`, or do without calls and dynamic allocas"));
        }
        Ok(())
    }

    /// A shader's descriptor goes above its inputs and results, and where calls leave it alone.
    fn choose_scratch_descriptor(&mut self) {
        let (entry, conv) = (&self.interface.entry, self.cx.function.conv);
        self.b.func.frame.first_free_sgpr = (entry.sgprs + 1).max(9);
        // A callable function hands its caller's descriptor on unchanged, whether it uses it or not.
        let is_chain_call = |value: Value| matches!(self.body[value].op, Op::Target(it) if it.name() == "cs.chain");
        let is_in_chain = conv.is_chain() || (conv.is_shader() && self.body.insts().any(is_chain_call));
        self.b.func.frame.uses_scratch |= !conv.is_entry() || is_in_chain;
        if self.b.has(Features::FLAT_SCRATCH_ABI) {
            self.b.func.frame.uses_scratch |= self.cx.plan.needs[self.cx.id].contains(Needs::FLAT_SCRATCH);
            return;
        }
        if (conv.is_entry() && !entry.has_scratch_descriptor) || conv.is_chain() {
            let is_integer = |leaf: &&Type| !crate::target::abi::is_returned_in_vgprs(**leaf, &self.b.target);
            let results: usize = self
                .leaves(self.cx.function.ret)
                .iter()
                .filter(is_integer)
                .map(|&leaf| word_count(&self.module.types, leaf, &self.b.target))
                .sum();
            let above = (entry.sgprs + 1).max(entry.wave_offset.map_or(0, |place| place.index + 1)).max(results as u16);
            let above = if crate::target::abi::is_merged_stage(conv, &self.b.target) { above.max(9) } else { above };
            self.b.func.frame.descriptor = match self.cx.plan.makes_calls[self.cx.id] {
                _ if is_in_chain => PhysReg::CHAIN_DESCRIPTOR.index,
                // Both the C convention and `amdgpu_gfx` preserve s64, s80 and s96, and the three after each.
                true => above.max(64).next_multiple_of(16).min(96),
                false => above.next_multiple_of(4),
            };
        }
    }
}

/// The graphics conventions pass nothing but their arguments.
pub fn has_implicit_inputs(conv: CallConv) -> bool {
    matches!(conv, CallConv::C | CallConv::Fast | CallConv::Cold)
}
