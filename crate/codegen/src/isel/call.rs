//! Calls, tail calls and returns.

use gfxc_ir::{
    Access, Align, AttrFlags, Attributes, CallConv, CallSite, Callee, FuncId, Op, Symbol, Tail, Type, Value, space,
};
use gfxc_isa::op;

use super::inputs::has_implicit_inputs;
use super::memory::Pointer;
use super::{Result, Selector};
use crate::isel::build::Element;
use crate::mir::frame::Kind;
use crate::mir::{Bank, Flags, Inst, Opcode, Operand, PhysReg, RegisterSet, Word, Words};
use crate::target::abi::{Argument, Location, Needs, Signature, preserved, word_count};

/// Larger `byval` arguments would need a loop to copy.
const LARGEST_COPY: u32 = 16 << 10;

/// Values, each with the register that it must be in.
pub(super) type Placed = Vec<(PhysReg, Word)>;

fn known_callee(site: &CallSite) -> Option<FuncId> {
    match site.callee {
        Callee::Direct(callee) => Some(callee),
        _ => None,
    }
}

impl Selector<'_> {
    /// Attributes that decide how an argument is passed may stand on the call or on the callee.
    fn argument_attrs(&self, site: &CallSite) -> Vec<Attributes> {
        let declared = known_callee(site).map_or(&[][..], |callee| &self.module.functions[callee].params);
        let merge = |(index, attrs): (usize, &Attributes)| {
            let mut merged = attrs.clone();
            if let Some(param) = declared.get(index) {
                merged.flags |= param.attrs.flags;
                (merged.byval, merged.align) = (attrs.byval.or(param.attrs.byval), attrs.align.or(param.attrs.align));
            }
            merged
        };
        site.arg_attrs.iter().enumerate().map(merge).collect()
    }

    fn signature(&self, call: Value, site: &CallSite, attrs: &[Attributes]) -> Signature {
        let (inst, callee_attrs) =
            (&self.body[call], known_callee(site).map_or(&site.attrs, |callee| &self.module.functions[callee].attrs));
        let mut params = inst.args.iter().map(|&arg| self.body.ty(arg)).zip(attrs);
        Signature::new(site.conv, callee_attrs, inst.ty, &mut params, &self.module.types, &self.b.target)
    }

    /// Whether a call can be a jump that leaves its callee to return to our caller.
    pub(super) fn is_tail_call(&self, call: Value, next: Value) -> bool {
        let Some(site) = self.body.call_site(call).filter(|site| matches!(site.tail, Tail::Tail | Tail::MustTail))
        else {
            return false;
        };
        let (function, ret) = (self.cx.function, &self.body[next]);
        let passes_result = ret.op == Op::Ret && ret.args.first().is_none_or(|&result| result == call);
        let same_rules = match (function.conv, site.conv) {
            // A jump gives exec back first, but this callee is to be told that all lanes called it.
            (CallConv::GfxWholeWave, CallConv::GfxWholeWave) => false,
            (ours, theirs) if ours.is_gfx() => theirs.is_gfx(),
            (ours, theirs) => ours == theirs || (has_implicit_inputs(ours) && has_implicit_inputs(theirs)),
        };
        let is_banned = site.tail != Tail::MustTail && function.attrs.string("disable-tail-calls") == Some("true");
        if !passes_result || !same_rules || is_banned || function.conv.is_entry() || known_callee(site).is_none() {
            return false;
        }
        let signature = self.signature(call, site, &self.argument_attrs(site));
        let saved = preserved(function.conv, &self.b.target);
        let extension = AttrFlags::ZEROEXT | AttrFlags::SIGNEXT;
        !signature.result_in_memory
            && signature.stack_bytes <= self.inputs.stack_argument_bytes
            && signature.arguments.iter().all(|argument| matches!(argument, Argument::Words(_)))
            && function.params.iter().all(|param| param.attrs.byval.is_none())
            && !signature.registers().any(|place| saved.contains(place))
            && site.ret_attrs.flags.contains(function.ret_attrs.flags & extension)
            && word_count(&self.module.types, self.body.ty(call), &self.b.target) <= 32
    }

    pub(super) fn call(&mut self, call: Value, is_tail: bool) -> Result<Vec<Element>> {
        let (inst, Some(site)) = (&self.body[call], self.body.call_site(call)) else { return Ok(Vec::new()) };
        if let Callee::Asm(asm) = &site.callee {
            return self.inline_asm(call, asm);
        }
        let (callee, attrs) = (known_callee(site), self.argument_attrs(site));
        let callee_conv = callee.map_or(site.conv, |callee| self.module.functions[callee].conv);
        if let Some(conv) =
            [site.conv, callee_conv].into_iter().find(|conv| !has_implicit_inputs(*conv) && !conv.is_gfx())
        {
            return Err(self.refuse(format!("a function with the {} convention cannot be called", conv.name())));
        }
        if site.fixed_args.is_some() {
            return Err(self.refuse("this call with a variable number of arguments is not supported"));
        }
        let signature = self.signature(call, site, &attrs);
        let types = &self.module.types;
        let result_object = signature.result_in_memory.then(|| {
            let size = types.alloc_size(inst.ty).min(1 << 28) as u32;
            self.b.func.frame.add_placed(
                Kind::Result,
                Some(call),
                size,
                types.abi_align(inst.ty).clamp(Align::DWORD, Align::covering(16)),
            )
        });
        let mut placed = self.implicit_call_inputs(site);
        // Only if the call and its callee disagree about `inreg` can an argument have an input's register.
        placed.retain(|&(input, _)| signature.registers().all(|argument| argument != input));
        placed.extend(result_object.map(|object| (PhysReg::vector(0), self.object_address(object))));
        self.place_arguments(call, &signature, &attrs, is_tail, &mut placed)?;

        let target = match callee {
            Some(callee) => (self.symbol_address(Symbol::Function(callee)), true),
            None => self.scalar_operand(inst.args[inst.args.len() - 1]),
        };

        self.interface.callees.push(callee);
        if is_tail {
            self.interface.tail_calls.push((callee, site.conv));
            self.jump_away(&target.0, placed, &[]);
            return Ok(Vec::new());
        }
        if site.tail == Tail::MustTail {
            let message = "this `musttail` call cannot be a jump, so it takes stack as any call does";
            self.interface.warnings.push(gfxc_ir::Diagnostic::warning(self.span(), message));
        }
        self.b.func.frame.has_calls = true;
        let result_words = if signature.result_in_memory { 0 } else { word_count(types, inst.ty, &self.b.target) };
        let words = self.with_scalars(&[target], |this, target| {
            this.emit_call(&target[0], &placed, result_words, (callee, site.conv))
        });
        Ok(match result_object {
            Some(object) => {
                let (base, offset) = self.b.func.frame.address_of(object);
                self.load_value(&Pointer::on_stack(base, offset, object), inst.ty, Access::plain(Align::DWORD), false)
            }
            None => self.unpack_abi(inst.ty, &words, &site.ret_attrs),
        })
    }

    /// The ids and pointers that the callee, or what it calls, reads.
    fn implicit_call_inputs(&mut self, site: &CallSite) -> Placed {
        let mut placed = Placed::new();
        let own = self.b.func.frame.descriptor;
        self.b.func.frame.uses_scratch = true;
        if own != 0 {
            placed.extend(PhysReg::scalar(0).run(4).zip(PhysReg::scalar(own).run(4).map(Word::Fixed)));
        }
        let needs = self.cx.plan.needs_of_call(self.module, site);
        for (need, first, _) in Needs::PASSED.into_iter().filter(|&(need, ..)| needs.contains(need)) {
            let words = if need == Needs::IMPLICIT_ARGS { self.implicit_arguments() } else { self.scalar_input(need) };
            placed.extend(PhysReg::scalar(first).run(2).zip(words.unwrap_or_default()));
        }
        if needs.intersects(Needs::ITEMS) {
            placed.push((PhysReg::vector(31), self.packed_item_ids(needs)));
        }
        placed
    }

    fn place_arguments(
        &mut self,
        call: Value,
        signature: &Signature,
        attrs: &[Attributes],
        is_tail: bool,
        placed: &mut Placed,
    ) -> Result<()> {
        let arguments = &signature.arguments[usize::from(signature.result_in_memory)..];
        let stack = (signature.stack_bytes > 0).then(|| match is_tail {
            true => self.b.func.frame.first_incoming(),
            false => (Word::Fixed(PhysReg::STACK_POINTER), self.b.func.frame.add_outgoing(signature.stack_bytes)),
        });
        // A tail call writes over our own arguments; any other has an area to itself.
        let owner = (!is_tail).then_some(call);
        let slot = |offset: u32| stack.map(|(base, object)| Pointer::on_stack(base, offset, object).owned_by(owner));
        for ((argument, &value), attrs) in arguments.iter().zip(&self.body[call].args).zip(attrs) {
            match *argument {
                Argument::Copied { size: LARGEST_COPY.., .. } => {
                    return Err(self.refuse(format!("a byval argument may take at most {} bytes", LARGEST_COPY - 4)));
                }
                Argument::Copied { offset, .. } => {
                    let (types, pointee) = (&self.module.types, attrs.byval.unwrap_or(Type::I8));
                    let (bytes, align) =
                        (types.alloc_size(pointee) as u32, attrs.align.unwrap_or(types.abi_align(pointee)));
                    let (ty, access) = (Type::I8.vector_of(bytes.max(1)), Access::plain(align));
                    if let (Some(to), true) = (slot(offset), bytes > 0) {
                        let from = self.pointer(value)?;
                        let contents = self.load_value(&from, ty, access, false);
                        self.store_value(&to, ty, &contents, Access::plain(Align::DWORD));
                    }
                }
                Argument::Words(ref locations) => {
                    let elements = self.get(value);
                    for (location, word) in locations.iter().zip(self.pack_abi(self.body.ty(value), &elements, attrs)) {
                        match *location {
                            Location::Register(place) => placed.push((place, word)),
                            Location::Stack(offset) => {
                                slot(offset)
                                    .inspect(|to| self.store_piece(to, 4, &word.into(), Access::plain(Align::DWORD)));
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// One hidden operand of all the values, each in its register.
    fn pin_all(&mut self, placed: &[(PhysReg, Word)]) -> Operand {
        let pin = |&(place, word): &(PhysReg, Word)| {
            let word = if place.bank == Bank::Scalar { self.b.as_scalar(word) } else { word };
            self.b.pin(place, &[word])[0]
        };
        Operand::from(placed.iter().filter(|(_, word)| *word != Word::Undef).map(pin).collect::<Words>()).hidden()
    }

    fn emit_call(
        &mut self,
        target: &Words,
        placed: &[(PhysReg, Word)],
        result_words: usize,
        (callee, conv): (Option<FuncId>, CallConv),
    ) -> Words {
        let cx = self.cx;
        let destroys = |place: PhysReg| cx.clobbers_of(callee, conv).contains(place);
        let arguments = self.pin_all(placed);
        let results: Words = PhysReg::vector(0).run(result_words).map(|place| self.b.new_pinned(place)).collect();
        // A chain function's scratch descriptor is in registers that `amdgpu_gfx` may destroy. Every callee leaves
        // its own copy in s[0:3], so it comes back from there.
        let own = PhysReg::scalar(self.b.func.frame.descriptor);
        let is_lost = self.b.func.frame.uses_descriptor(&self.b.target)
            && own == PhysReg::CHAIN_DESCRIPTOR
            && own.run(4).any(destroys);
        let kept: Words = PhysReg::scalar(0).run(if is_lost { 4 } else { 0 }).map(|at| self.b.new_pinned(at)).collect();
        let outputs = Operand::from(results.iter().chain(&kept).copied().collect::<Words>()).hidden();
        // `amdgpu_gfx` does not preserve the base pointer either.
        let base = Word::Fixed(PhysReg::BASE_POINTER);
        let loses_base = self.b.func.frame.is_realigned && destroys(PhysReg::BASE_POINTER);
        let saved_base = loses_base.then(|| self.b.copy_to(Bank::Scalar, base));
        self.b.func.calls.push(RegisterSet::default());
        self.interface.calls.push((callee, conv));
        let opcode = Opcode::Call(self.b.func.calls.len() as u32 - 1);
        self.b.push(Inst::new(opcode, &[outputs], &[target.into(), arguments]).flagged(Flags::EFFECT));
        own.run(4).zip(kept).for_each(|(place, word)| self.b.assign(Word::Fixed(place), word));
        saved_base.inspect(|&saved| self.b.assign(base, saved));
        results.into_iter().map(|result| self.b.copy_to(Bank::Vector, result)).collect()
    }

    /// The target's address, and each further operand, goes in a pair that neither an argument nor the epilogue writes.
    pub(super) fn jump_away(&mut self, target: &[Word], mut placed: Placed, further: &[Words]) {
        placed.extend(self.caller_lanes());
        let mut taken = preserved(self.cx.function.conv, &self.b.target);
        taken.extend(placed.iter().map(|&(place, _)| place).chain((30..36).chain(48..52).map(PhysReg::scalar)));
        let mut pairs =
            (16..100).step_by(2).map(PhysReg::scalar).filter(|pair| !pair.run(2).any(|place| taken.contains(place)));
        let arguments = self.pin_all(&placed);
        let target = self.b.as_scalars(target);
        let target = self.b.pin(pairs.next().unwrap_or(PhysReg::scalar(100)), &target);
        let mut uses = vec![target.into(), arguments];
        uses.extend(
            further.iter().map(|words| pairs.next().map_or(words.clone(), |pair| self.b.pin(pair, words)).into()),
        );
        self.b.push(Inst::new(Opcode::Leave, &[], &uses).flagged(Flags::EFFECT));
    }

    /// What the epilogue of a whole-wave function puts back in exec.
    fn caller_lanes(&self) -> impl Iterator<Item = (PhysReg, Word)> {
        PhysReg::CALLER_LANES.run(2).zip(self.inputs.caller_lanes.clone())
    }

    pub(super) fn leave_function(&mut self, terminator: Value) -> Result<()> {
        let (function, inst) = (self.cx.function, &self.body[terminator]);
        let elements = inst.args.first().map(|&result| self.get(result)).unwrap_or_default();
        let ty = if inst.args.is_empty() { Type::Void } else { function.ret };
        let never_returns =
            || function.conv.is_entry() || self.body.insts().all(|other| self.body[other].op != Op::Ret);
        if function.conv.is_chain()
            || (function.conv.is_entry() && function.ret == Type::Void)
            || (inst.op == Op::Unreachable && never_returns())
        {
            self.b.effect(op::S_ENDPGM, &[]);
            return Ok(());
        }
        let mut placed = Placed::new();
        if let Some(pointer) = self.inputs.result_pointer {
            let pointer = Pointer::new(space::PRIVATE, [pointer].as_slice().into(), 0, false);
            self.store_value(&pointer, ty, &elements, Access::plain(self.module.types.abi_align(ty).min(Align::DWORD)));
        } else {
            // A shader part hands integers to the next in SGPRs, and floats in VGPRs.
            let mut next = [PhysReg::scalar(0), PhysReg::vector(0)];
            for (leaf, elements) in self.split(ty, &elements) {
                let next = &mut next[usize::from(
                    !function.conv.is_shader() || crate::target::abi::is_returned_in_vgprs(leaf, &self.b.target),
                )];
                let words = self.pack_abi(leaf, elements, &function.ret_attrs);
                placed.extend(next.run(words.len()).zip(words.iter().copied()));
                *next = next.plus(words.len());
            }
            if next[0].index > 44 || next[1].index > 136 {
                return Err(self.refuse("this shader returns more values than there are registers for"));
            }
        }
        self.interface.results = placed.iter().map(|&(place, _)| place).collect();
        placed.extend(self.caller_lanes());
        let results = self.pin_all(&placed);
        self.mask_helpers();
        let return_address: Words = PhysReg::RETURN_ADDRESS.run(2).map(Word::Fixed).collect();
        let leave = match function.conv.is_shader() {
            true => Inst::new(Opcode::ReturnToEpilog, &[], &[results]),
            false => Inst::new(Opcode::Leave, &[], &[return_address.into(), results]),
        };
        self.b.push(leave.flagged(Flags::EFFECT));
        Ok(())
    }
}
