//! Calls of functions that the module does not define, by name or through a pointer that is an input.
//!
//! Such a function is taken to touch no memory, and to return something that we invent. The call itself is a result:
//! the machine code must make it too, with the same arguments.

use std::rc::Rc;

use gfxc_ir::{AttrFlags, Body, CallConv, CallSite, Function, Inst, Param, Type, Value, space};

use crate::Stop;
use crate::float::Format;
use crate::hardware::lanes::Lanes;
use crate::interpreter::memory::access::Use;
use crate::interpreter::memory::part::{Part, decode, in_memory};
use crate::interpreter::value::{Note, Scalar, scalar_count};
use crate::interpreter::{Interpreter, Wave, not_modelled};
use crate::layout;
use crate::rng::Rng;

/// The most bytes in one argument or result.
const LARGEST_VALUE: u64 = 1 << 12;

/// One lane's call.
pub(crate) struct ForeignCall {
    pub address: u64,
    /// As the call site has it.
    pub signature: Rc<Function>,
    /// It may be dropped, repeated or moved.
    pub is_pure: bool,
    /// Each as it would lie in memory; for one that is `byval`, what it points to.
    pub arguments: Vec<Vec<Part>>,
    pub result: Vec<u8>,
}

impl Interpreter<'_> {
    /// `declared` is the callee, unless the call is through an input. Gives the result of each of `lanes` in turn.
    pub(super) fn call_foreign(
        &mut self,
        wave: &Wave,
        (body, inst, site): (&Body, &Inst, &CallSite),
        (address, declared): (u64, Option<&Function>),
        arguments: &[Value],
        lanes: u64,
    ) -> Result<Vec<Scalar>, Stop> {
        let types = &self.subject.module.types;
        let signature = Rc::new(self.signature(body, inst, site, declared, arguments));
        let is_small = |ty: Type| ty == Type::Void || ty.is_sized() && types.store_size(ty) <= LARGEST_VALUE;
        let is_plain = matches!(site.conv, CallConv::C | CallConv::Fast | CallConv::Gfx) && site.fixed_args.is_none();
        let passed = signature.params.iter().map(|param| param.attrs.byval.unwrap_or(param.ty));
        if !is_plain
            || !passed.chain([inst.ty]).all(is_small)
            || lanes & !wave.live != 0
            || signature.global.name.starts_with("llvm.")
        {
            return Err(not_modelled(&format!("this call of @{}, which has no body", signature.global.name)));
        }
        let is_pure =
            [&site.attrs, &signature.attrs].iter().any(|attrs| attrs.has(AttrFlags::READNONE | AttrFlags::READONLY));
        let mut results = Vec::new();
        for lane in Lanes(lanes) {
            let passed =
                arguments.iter().zip(&signature.params).map(|(&value, param)| self.pass(wave, lane, value, param));
            let arguments = passed.collect::<Result<Vec<_>, _>>()?;
            let thread = wave.accessor.thread + lane as u16;
            let calls = self.outcome.calls.entry(thread).or_default();
            let is_vague = |part: &Part| part.undefined == 0xff || matches!(part.note, Note::Address(_) | Note::Poison);
            if is_pure && arguments.iter().flatten().any(is_vague) {
                results.extend(std::iter::repeat_n(Scalar::POISON, scalar_count(types, inst.ty)));
                continue;
            }
            // A pure function gives one result for all arguments that the machine code might not tell apart.
            let is_blurred = |arguments: &[Vec<Part>]| arguments.iter().flatten().any(|part| part.note != Note::Exact);
            let is_alike = |call: &&ForeignCall| {
                is_pure
                    && call.address == address
                    && (call.arguments == arguments || is_blurred(&arguments) || is_blurred(&call.arguments))
            };
            let result = match calls.iter().find(is_alike) {
                Some(call) => call.result.clone(),
                None => invent_result(types, &signature, thread, calls.len())?,
            };
            let parts: Vec<_> = result.iter().copied().map(Part::known).collect();
            for (leaf, offset) in if inst.ty == Type::Void { Vec::new() } else { types.leaves(inst.ty) } {
                decode(&parts[offset as usize..][..leaf.bits().div_ceil(8) as usize], leaf, &mut results);
            }
            calls.push(ForeignCall { address, signature: signature.clone(), is_pure, arguments, result });
        }
        Ok(results)
    }

    fn signature(
        &self,
        body: &Body,
        inst: &Inst,
        site: &CallSite,
        declared: Option<&Function>,
        arguments: &[Value],
    ) -> Function {
        let param = |(index, &argument): (usize, &Value)| {
            let mut attrs = site.arg_attrs.get(index).cloned().unwrap_or_default();
            if let Some(own) = declared.and_then(|declared| declared.params.get(index)) {
                (attrs.flags, attrs.byval, attrs.align) =
                    (attrs.flags | own.attrs.flags, attrs.byval.or(own.attrs.byval), attrs.align.or(own.attrs.align));
            }
            Param { ty: body.ty(argument), attrs, name: String::new() }
        };
        let mut global = declared.unwrap_or(&self.subject.module.functions[self.subject.function]).global.clone();
        let mut ret_attrs = site.ret_attrs.clone();
        match declared {
            Some(declared) => {
                ret_attrs.flags |= declared.ret_attrs.flags;
                ret_attrs.range = ret_attrs.range.or(declared.ret_attrs.range);
            }
            None => global.name = "(a pointer)".into(),
        }
        Function {
            global,
            conv: site.conv,
            ret: inst.ty,
            ret_attrs,
            params: arguments.iter().enumerate().map(param).collect(),
            variadic: false,
            attrs: declared.map(|declared| declared.attrs.clone()).unwrap_or_default(),
            is_definition: false,
            body: None,
        }
    }

    fn pass(&mut self, wave: &Wave, lane: usize, value: Value, param: &Param) -> Result<Vec<Part>, Stop> {
        let (frame, types) = (wave.frame(), &self.subject.module.types);
        if param.attrs.has(AttrFlags::INREG)
            && frame.get(value, lane) != frame.get(value, frame.active.trailing_zeros() as usize)
        {
            return Err(Stop::Fault("an `inreg` argument is not uniform".into()));
        }
        if param.attrs.has(AttrFlags::RETURNED) {
            return Err(not_modelled("a callee without a body that returns an argument"));
        }
        let Some(ty) = param.attrs.byval else { return Ok(in_memory(self.subject, param.ty, frame.get(value, lane))) };
        let mut parts = vec![Part::UNDEFINED; types.store_size(ty) as usize];
        let source = Use {
            pointer: frame.scalar(value, lane),
            space: space::PRIVATE,
            size: parts.len() as u64,
            align: 1,
            writes: false,
        };
        if let Some(location) = self.locate(wave, lane, source)? {
            self.outcome.memory.read(location, &wave.accessor(lane, self.clock, false), &mut parts)?;
        }
        Ok(parts)
    }
}

/// It depends on nothing but the callee, the lane and the count of its calls, so that a saved launch repeats it.
/// Integers are small and differ between lanes, as the ids that such functions often give do.
fn invent_result(
    types: &gfxc_ir::Types,
    callee: &Function,
    thread: u16,
    earlier_calls: usize,
) -> Result<Vec<u8>, Stop> {
    if callee.ret == Type::Void {
        return Ok(Vec::new());
    }
    let seed = callee
        .global
        .name
        .bytes()
        .fold(earlier_calls as u64, |seed, byte| Rng::new(seed ^ u64::from(byte) << 32).bits());
    let (mut common, mut own) = (Rng::new(seed), Rng::new(seed ^ u64::from(thread)));
    let mut bytes = vec![0; types.store_size(callee.ret) as usize];
    for (leaf, offset) in types.leaves(callee.ret) {
        let mut element = || match (leaf.element(), Format::of(leaf)) {
            (_, Some(format)) => Ok(own.ordinary_float(format)),
            (Type::Ptr(space::FLAT | space::GLOBAL | space::CONSTANT), _) => {
                Ok(layout::FOREIGN_MEMORY + ((earlier_calls as u64 % 256) << 28) + (u64::from(thread) << 12))
            }
            (Type::Int(_), _) => {
                Ok(callee.ret_attrs.range.map_or(u64::from(thread) + common.below(4) as u64, |range| range.start))
            }
            _ => Err(not_modelled("a callee without a body that returns this type")),
        };
        let scalars = (0..leaf.lanes())
            .map(|_| Ok(Scalar::partly(element()?.into(), 0, leaf.element_bits())))
            .collect::<Result<Vec<_>, Stop>>()?;
        let parts = crate::interpreter::memory::part::encode(&scalars, leaf);
        bytes[offset as usize..].iter_mut().zip(parts).for_each(|(byte, part)| *byte = part.value);
    }
    Ok(bytes)
}
