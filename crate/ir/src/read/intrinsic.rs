//! Finds the intrinsic that a name means, and brings calls of retired ones into today's form.

use super::lexer::Token;
use super::{Reader, Result, error};
use crate::{
    Access, AccessFlags, Align, Args, Attributes, BinaryOp, Builder, CastOp, Const, Diagnostic, Flags, FloatPred,
    Intrinsic, Op, Ordering, RmwOp, Scope, Span, TargetIntrinsic, Type, Value, nearest, space,
};

#[derive(Clone, Copy)]
pub(super) enum Known {
    Plain(Op),
    Constrained(Op),
    Predicated(Op),
    /// A hint. Its result, if it has one, is a token that nothing looks into.
    Dropped,
    FirstArgument,
    /// A question that always has this answer, such as whether a sanitiser's check is to be made.
    Answered(u8),
    VectorLength,
    LoadRelative,
    FromHalfBits,
    ToHalfBits,
    SinCos,
    /// Became `atomicrmw`.
    Atomic(RmwOp),
    /// A buffer access with one offset and a flag for each cache bit, given here as its `struct` successor.
    Buffer(TargetIntrinsic),
}

const DROPPED: &[&str] = &[
    "assume",
    "codeview.annotation",
    "donothing",
    "eh.sjlj.callsite",
    "experimental.convergence.anchor",
    "experimental.convergence.entry",
    "experimental.convergence.loop",
    "experimental.noalias.scope.decl",
    "fake.use",
    "invariant.end",
    "invariant.start",
    "pseudoprobe",
    "seh.scope.begin",
    "seh.scope.end",
    "seh.try.begin",
    "seh.try.end",
    "sideeffect",
    "var.annotation",
    "xray.customevent",
    "xray.typedevent",
];

const FIRST_ARGUMENT: &[&str] = &[
    "annotation",
    "callbr.landingpad",
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "ptr.annotation",
    "ssa.copy",
    "strip.invariant.group",
    "threadlocal.address",
];

/// The first parameters of a WMMA of floats on gfx12.5.
const NEGATABLE: &str = "<- #i1 F #i1 1 #i16";

fn lookup(name: &str) -> Option<Known> {
    if let Some(name) = name.strip_prefix("amdgcn.").or(name.starts_with("r600.").then_some(name)) {
        return TargetIntrinsic::from_name(name).map(|found| Known::Plain(Op::Target(found))).or_else(|| retired(name));
    }
    if let Some(name) = name.strip_prefix("experimental.constrained.") {
        let op = BinaryOp::from_name(name).map(Op::Binary).or(CastOp::from_name(name).map(Op::Cast));
        let compare = matches!(name, "fcmp" | "fcmps").then_some(Op::FCmp(FloatPred::False));
        return op.or(compare).or(Intrinsic::from_name(name).map(Op::Intrinsic)).map(Known::Constrained);
    }
    if let Some(name) = name.strip_prefix("vp.") {
        return super::predicated::plain_operation(name).map(Known::Predicated);
    }
    let current = match name {
        "memcpy.inline" => "memcpy",
        "memset.inline" => "memset",
        "stackaddress" => "stacksave",
        "read_volatile_register" => "read_register",
        "vector.splice" | "experimental.vector.splice" => "vector.splice.left",
        "flt.rounds" => "get.rounding",
        "convert.from.fp16" => return Some(Known::FromHalfBits),
        "convert.to.fp16" => return Some(Known::ToHalfBits),
        "ubsantrap" => "trap",
        "allow.ubsan.check" | "allow.runtime.check" | "experimental.widenable.condition" => {
            return Some(Known::Answered(1));
        }
        "type.test" | "public.type.test" => return Some(Known::Answered(1)),
        "get.dynamic.area.offset" => return Some(Known::Answered(0)),
        "experimental.get.vector.length" => return Some(Known::VectorLength),
        "load.relative" => return Some(Known::LoadRelative),
        "sincos" => return Some(Known::SinCos),
        _ if DROPPED.contains(&name) => return Some(Known::Dropped),
        _ if FIRST_ARGUMENT.contains(&name) => return Some(Known::FirstArgument),
        _ => name,
    };
    let found = Intrinsic::from_name(current).or_else(|| Intrinsic::from_name(name.strip_prefix("experimental.")?));
    found.map(|intrinsic| Known::Plain(Op::Intrinsic(intrinsic)))
}

fn retired(name: &str) -> Option<Known> {
    Some(Known::Atomic(match name {
        "atomic.inc" => RmwOp::UIncWrap,
        "atomic.dec" => RmwOp::UDecWrap,
        "atomic.cond.sub" | "atomic.cond.sub.u32" => RmwOp::USubCond,
        "global.atomic.csub" => RmwOp::USubSat,
        "ds.fadd" | "global.atomic.fadd" | "flat.atomic.fadd" => RmwOp::FAdd,
        "ds.fmin" | "global.atomic.fmin" | "flat.atomic.fmin" => RmwOp::FMin,
        "ds.fmax" | "global.atomic.fmax" | "flat.atomic.fmax" => RmwOp::FMax,
        "ldexp" => return Some(Known::Plain(Op::Intrinsic(Intrinsic::Ldexp))),
        _ if name.starts_with("buffer.") || name.starts_with("tbuffer.") => {
            let successor = format!("struct.{}", name.replace("csub", "sub.clamp.u32"));
            return TargetIntrinsic::from_name(&successor).map(Known::Buffer);
        }
        _ => return None,
    }))
}

/// Whether a part of a name, between dots, spells a type.
fn is_type_suffix(part: &str) -> bool {
    matches!(part.as_bytes(), [b'i' | b'f' | b'v' | b'p' | b'a', b'0'..=b'9', ..])
        || matches!(part, "bf16" | "half" | "float" | "double")
        || part.starts_with("sl_")
        || part.starts_with("s_")
}

/// A name without `llvm.`, and then with each of its type suffixes taken off in turn.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(name.strip_prefix("llvm."), |stem| {
        stem.rsplit_once('.').filter(|(_, suffix)| is_type_suffix(suffix)).map(|(shorter, _)| shorter)
    })
}

/// The error for a call of an `llvm.*` name that we do not know, which is read as a call of an external function.
pub fn unknown_intrinsic(name: &str, span: Span) -> Diagnostic {
    let base = stems(name).last().unwrap_or(name);
    let suggestion = match base.strip_prefix("amdgcn.") {
        Some(base) => {
            nearest(base, &mut TargetIntrinsic::all().map(TargetIntrinsic::name)).map(|name| format!("amdgcn.{name}"))
        }
        None => nearest(base, &mut Intrinsic::ALL.iter().map(|intrinsic| intrinsic.name())).map(str::to_owned),
    };
    let help = match suggestion {
        _ if ["nvvm.", "x86.", "aarch64.", "arm.", "spv."].iter().any(|prefix| base.starts_with(prefix)) => {
            "it belongs to another target; compile the source for amdgcn".to_owned()
        }
        Some(name) => format!("did you mean `llvm.{name}`?"),
        None => "write it in terms of other operations, or link a library that defines it".to_owned(),
    };
    Diagnostic::error(span, format!("the intrinsic `{name}` is unknown or not supported")).with_help(help)
}

impl<'a> Reader<'a> {
    pub(super) fn known_intrinsic(&mut self, name: &'a str) -> Option<Known> {
        let known = self.intrinsics.get(name).copied().or_else(|| stems(name).find_map(lookup))?;
        self.intrinsics.insert(name, known);
        Some(known)
    }

    pub(super) fn intrinsic_call(
        &mut self,
        known: Known,
        name: Token<'a>,
        ty: Type,
        args: Args,
        attrs: &[Attributes],
    ) -> Result<Option<Value>> {
        let value = match known {
            Known::Dropped => return Ok((ty != Type::Void).then(|| self.function.body.const_zero(ty))),
            Known::Answered(answer) => ty.is_int().then(|| self.function.body.const_bits(ty, answer.into())),
            Known::Predicated(op) => self.predicated(op, ty, args, attrs),
            Known::VectorLength | Known::LoadRelative => self.shorthand(known, ty, &args),
            Known::Plain(op) => Some(self.plain_intrinsic(op, ty, args, attrs)),
            Known::Constrained(op) => self.constrained(op, ty, args),
            Known::FirstArgument => args.first().copied().filter(|&first| self.function.body.ty(first) == ty),
            Known::FromHalfBits | Known::ToHalfBits | Known::SinCos => {
                args.first().and_then(|&arg| self.composite(known, ty, arg))
            }
            Known::Atomic(op) => self.retired_atomic(op, ty, &args),
            Known::Buffer(successor) => self.retired_buffer(successor, ty, &args),
        };
        value.map(Some).ok_or_else(|| error(name.span, format!("`{}` does not take these arguments", name.text)))
    }

    fn plain_intrinsic(&mut self, mut op: Op, ty: Type, mut args: Args, attrs: &[Attributes]) -> Value {
        use Intrinsic::*;
        let mut aligns = [0, 1].map(|index| attrs.get(index).and_then(|attrs| attrs.align).unwrap_or_default());
        let mut builder = self.builder();
        // The size of what lives used to be an argument.
        if matches!(op, Op::Intrinsic(LifetimeStart | LifetimeEnd)) && args.len() == 2 {
            args.remove(0);
        }
        // Alignment used to be an argument.
        let align_index = match (op, args.len()) {
            (Op::Intrinsic(MemCpy | MemMove | MemSet), 5) => Some(3),
            (Op::Intrinsic(MaskedLoad | MaskedGather), 4) => Some(1),
            (Op::Intrinsic(MaskedStore | MaskedScatter), 4) => Some(2),
            _ => None,
        };
        if let Some(index) = align_index {
            aligns = [Align::covering(builder.body.as_uint(args.remove(index)).unwrap_or(1)); 2];
        }
        match (op, args.len()) {
            (Op::Intrinsic(ObjectSize), 2 | 3) => args.resize(4, builder.body.const_bool(false)),
            // The one splice that there used to be counted from the end if its offset was negative.
            (Op::Intrinsic(SpliceLeft), 3) => {
                if let Some(offset @ ..0) = builder.body.as_int(args[2]).filter(|_| builder.ty(args[2]) == Type::I32) {
                    (op, args[2]) = (Op::Intrinsic(SpliceRight), builder.body.const_int(Type::I32, -offset));
                }
            }
            (Op::Intrinsic(Trap), 1) => args.clear(),
            (Op::Intrinsic(Ctlz | Cttz), 1) => args.push(builder.body.const_bool(false)),
            (Op::Target(target), 4) if target.name() == "make.buffer.rsrc" && builder.ty(args[2]).is_int() => {
                args[2] = builder.resize(args[2], Type::I64, false);
            }
            // After LLVM 22, these lost the flags that negate A and B...
            (Op::Target(target), 6) if target.name().starts_with("wmma.") && target.signature().contains(NEGATABLE) => {
                let plain = builder.body.const_bool(false);
                args.insert(1, plain);
                args.insert(0, plain);
            }
            // ...and these gained a fifth group of the descriptor, which no processor reads.
            (Op::Target(target), 6) if matches!(target.name(), "tensor.load.to.lds" | "tensor.store.from.lds") => {
                args.remove(4);
            }
            _ => {}
        }
        let value = builder.emit(op, ty, &args);
        if aligns != [Align::BYTE; 2] {
            builder.body[value].hints_mut().arg_aligns = aligns;
        }
        value
    }

    fn constrained(&mut self, mut op: Op, ty: Type, mut args: Args) -> Option<Value> {
        let body = &self.function.body;
        if let Op::FCmp(pred) = &mut op {
            let Const::Metadata(name) = body.as_const(*args.get(2)?)? else { return None };
            *pred = FloatPred::from_name(self.module.md_str(name)?)?;
        }
        args.retain(|&mut arg| body.ty(arg) != Type::Metadata);
        Some(self.builder().emit_with(op, ty, &args, Flags::STRICT))
    }

    fn composite(&mut self, known: Known, ty: Type, arg: Value) -> Option<Value> {
        let mut builder = self.builder();
        Some(match known {
            Known::FromHalfBits => {
                let half = builder.cast(CastOp::Bitcast, arg, Type::Half);
                builder.cast(CastOp::FpExt, half, ty)
            }
            Known::ToHalfBits => {
                let half = builder.cast(CastOp::FpTrunc, arg, Type::Half);
                builder.cast(CastOp::Bitcast, half, ty)
            }
            _ => {
                let mut pair = builder.body.poison(ty);
                for (index, part) in (0..).zip([Intrinsic::Sin, Intrinsic::Cos]) {
                    let part = builder.intrinsic(part, builder.ty(arg), &[arg]);
                    pair = builder.emit(Op::InsertValue(index), ty, &[pair, part]);
                }
                pair
            }
        })
    }

    fn shorthand(&mut self, known: Known, ty: Type, args: &[Value]) -> Option<Value> {
        let mut b = self.builder();
        match (known, args) {
            (Known::VectorLength, &[count, most, is_scalable]) if b.body.is_zero(is_scalable) && ty == Type::I32 => {
                let wide = Type::Int(b.ty(count).is_int().then(|| b.ty(count).bits().max(32))?);
                let operands = [b.resize(count, wide, false), b.body.const_bits(wide, b.body.as_uint(most)?)];
                let length = b.intrinsic(Intrinsic::UMin, wide, &operands);
                Some(b.resize(length, ty, false))
            }
            (Known::LoadRelative, &[base, offset]) if ty.is_ptr() && b.ty(base) == ty && b.ty(offset).is_int() => {
                let from_base = |b: &mut Builder, offset| {
                    let offset = b.resize(offset, b.index_type(base), true);
                    b.ptr_add(base, offset, Flags::empty())
                };
                let entry = from_base(&mut b, offset);
                let distance = b.load(Type::I32, entry, Access::plain(Align::DWORD));
                Some(from_base(&mut b, distance))
            }
            _ => None,
        }
    }

    /// `(pointer, value)`, and for some also `(ordering, scope, volatile)`, of which the scope never worked.
    fn retired_atomic(&mut self, op: RmwOp, ty: Type, args: &[Value]) -> Option<Value> {
        let (&pointer, &value) = (args.first()?, args.get(1)?);
        let body = &self.function.body;
        let ordering = match args.get(2).and_then(|&ordering| body.as_uint(ordering)) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let space = body.ty(pointer).address_space()?;
        let mut flags = AccessFlags::empty();
        flags.set(AccessFlags::VOLATILE, args.get(4).is_some_and(|&volatile| !body.is_zero(volatile)));
        flags.set(AccessFlags::NO_FINE_GRAINED_MEMORY, space != space::LOCAL);
        flags.set(AccessFlags::IGNORE_DENORMAL_MODE, space != space::LOCAL && op == RmwOp::FAdd && ty == Type::Float);
        flags.set(AccessFlags::NOT_PRIVATE, space == space::FLAT);
        let access = Access { align: self.natural_alignment(ty), ordering, scope: Scope::Agent, flags };
        // The forms for `bfloat` took integers.
        let operand_ty = if op.is_float() && ty.element() == Type::I16 { ty.with_element(Type::BFloat) } else { ty };
        self.module.types.intern_struct(vec![operand_ty, Type::I1], false);
        let mut builder = self.builder();
        let value = builder.cast(CastOp::Bitcast, value, operand_ty);
        let old = builder.emit(Op::AtomicRmw(op, access), operand_ty, &[pointer, value]);
        Some(builder.cast(CastOp::Bitcast, old, ty))
    }

    /// `(data..., resource, index, offset, [scalar offset, constant offset, data format, number format], [glc], slc)`
    fn retired_buffer(&mut self, successor: TargetIntrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        let name = successor.name();
        let (is_typed, is_atomic) = (name.contains("tbuffer"), name.contains("atomic"));
        let (rest, &slc) = args.split_last().map(|(last, rest)| (rest, last))?;
        let mut builder = self.builder();
        let (rest, glc) = if is_atomic {
            (rest, 0)
        } else {
            (&rest[..rest.len().checked_sub(1)?], builder.body.as_uint(*rest.last()?)?)
        };
        let policy = glc | builder.body.as_uint(slc)? << 1;
        let (address, typed) = rest.split_at(rest.len().checked_sub(if is_typed { 4 } else { 0 })?);
        let mut new_args = Args::from_slice(address);
        if let &[scalar_offset, constant_offset, data_format, number_format] = typed {
            let offset = new_args.last_mut()?;
            *offset = builder.binary(BinaryOp::Add, *offset, constant_offset);
            let format = builder.body.as_uint(data_format)? | builder.body.as_uint(number_format)? << 4;
            new_args.extend([scalar_offset, builder.body.const_i32(format as u32)]);
        } else {
            new_args.push(builder.body.const_i32(0));
        }
        new_args.push(builder.body.const_i32(policy as u32));
        // A constant index of zero meant that indexing was off.
        let index = address.len().checked_sub(2)?;
        let mut intrinsic = successor;
        if builder.body.is_zero(new_args[index]) {
            new_args.remove(index);
            intrinsic = TargetIntrinsic::from_name(&name.replace("struct.", "raw."))?;
        }
        Some(builder.emit(Op::Target(intrinsic), ty, &new_args))
    }
}
