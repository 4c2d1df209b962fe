//! The types that each operation takes and gives.

use smallvec::SmallVec;

use super::{Verifier, signature};
use crate::{
    Access, Attributes, CallConv, CallSite, Callee, CastOp, Const, Op, Ordering, RmwOp, SharedSort, Type, Value, space,
};

fn require(holds: bool, message: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

impl Verifier<'_> {
    fn name(&self, ty: Type) -> String {
        format!("`{}`", self.module.types.display(ty))
    }

    fn same(&self, found: Type, wanted: Type, what: &str) -> Result<(), String> {
        if found == wanted {
            Ok(())
        } else {
            Err(format!("{what} must be {}, not {}", self.name(wanted), self.name(found)))
        }
    }

    /// Fails unless `holds`, saying that `what` is needed instead of `ty`.
    fn needs(&self, holds: bool, what: &str, ty: Type) -> Result<(), String> {
        if holds { Ok(()) } else { Err(format!("this needs {what}, not {}", self.name(ty))) }
    }

    pub(super) fn operand_types(&self, value: Value) -> Result<(), String> {
        let inst = &self.body[value];
        let ty = inst.ty;
        let mut types = SmallVec::<[Type; 8]>::new();
        inst.args.iter().for_each(|&arg| types.push(self.body.ty(arg)));
        match (inst.op, &types[..]) {
            (Op::Binary(op), &[left, right]) => {
                match op.is_float() {
                    true => self.needs(ty.element().is_float(), "floating-point operands", ty)?,
                    false => self.needs(ty.element().is_int(), "integer operands", ty)?,
                }
                self.same(left, ty, "the first operand")?;
                self.same(right, ty, "the second operand")
            }
            (Op::FNeg, &[operand]) => {
                self.needs(ty.element().is_float() && operand == ty, "a floating-point operand", operand)
            }
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                match inst.op {
                    Op::FCmp(_) => self.needs(left.element().is_float(), "floating-point operands", left)?,
                    _ => {
                        self.needs(left.element().is_int() || left.element().is_ptr(), "integers or pointers", left)?
                    }
                }
                self.same(right, left, "the second operand")?;
                self.same(ty, left.with_element(Type::I1), "the result")
            }
            (Op::Cast(op), &[from]) if is_valid_cast(op, from, ty) => Ok(()),
            (Op::Cast(op), &[from]) => {
                Err(format!("`{}` cannot turn {} into {}", op.name(), self.name(from), self.name(ty)))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                if condition != Type::I1 {
                    self.same(condition, ty.with_element(Type::I1), "the condition")?;
                }
                self.same(if_true, ty, "the first choice")?;
                self.same(if_false, ty, "the second choice")
            }
            (Op::Freeze, &[operand]) => self.same(operand, ty, "the operand"),
            (Op::Phi, _) => types.iter().try_for_each(|&incoming| self.same(incoming, ty, "each value")),
            (Op::PtrAdd, &[pointer, offset]) => {
                self.same(pointer, ty, "the pointer")?;
                let space = ty.address_space().ok_or("this needs a pointer")?;
                self.same(offset, ty.with_element(Type::Int(space::index_bits(space))), "the offset")
            }
            (Op::Alloca { .. }, &[count]) => self.same(count, Type::I32, "the count"),
            (
                Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::VaArg,
                &[pointer, ref data @ ..],
            ) => {
                self.needs(pointer.is_ptr(), "a pointer", pointer)?;
                self.memory_access(inst.op, ty, data)
            }
            (Op::Fence(access), []) => {
                require(access.ordering > Ordering::Monotonic, "a fence must acquire or release")
            }
            (Op::ExtractElement, &[vector, index]) => self.element_access(vector, ty, index),
            (Op::InsertElement, &[vector, element, index]) => {
                self.same(vector, ty, "the vector")?;
                self.element_access(vector, element, index)
            }
            (Op::Shuffle, &[first, second, mask]) => self.shuffle(value, first, second, mask),
            (Op::ExtractValue(index), &[aggregate]) => self.member_access(aggregate, index, ty),
            (Op::InsertValue(index), &[aggregate, member]) => {
                self.same(aggregate, ty, "the aggregate")?;
                self.member_access(aggregate, index, member)
            }
            (Op::Call(id), _) => self.call(&self.body.calls[id], ty, &types),
            (Op::Intrinsic(intrinsic), _) => signature::check(self, value, intrinsic.signature())
                .map_err(|why| format!("wrong signature for `llvm.{}`: {why}", intrinsic.name())),
            (Op::Target(intrinsic), _) => signature::check(self, value, intrinsic.signature())
                .map_err(|why| format!("wrong signature for `{}`: {why}", intrinsic.full_name())),
            (Op::Br, []) if inst.blocks.len() == 1 => Ok(()),
            (Op::CondBr, &[condition]) if inst.blocks.len() == 2 => self.same(condition, Type::I1, "the condition"),
            (Op::Switch, &[selector, ref cases @ ..]) if inst.blocks.len() == types.len() => {
                self.needs(selector.is_int(), "an integer", selector)?;
                cases.iter().try_for_each(|&case| self.same(case, selector, "each case"))?;
                let mut cases = inst.args[1..].to_vec();
                require(cases.iter().all(|&case| self.body.const_words(case).is_some()), "each case must be a number")?;
                cases.sort_shared();
                require(cases.windows(2).all(|pair| pair[0] != pair[1]), "this switch has the same case twice")
            }
            (Op::Ret, [] | [_]) => {
                self.same(types.first().copied().unwrap_or(Type::Void), self.function.ret, "the result")
            }
            (Op::Unreachable, []) => Ok(()),
            _ => Err("this has the wrong number of operands".into()),
        }
    }

    fn memory_access(&self, op: Op, ty: Type, data: &[Type]) -> Result<(), String> {
        let atomic_size = |access: Access, ty: Type| {
            let fits = !access.is_atomic() || (ty.bits() >= 8 && ty.bits().is_power_of_two());
            self.needs(ty.is_sized() && fits, "a type whose size is a power of two in bytes", ty)
        };
        match (op, data) {
            (Op::VaArg, []) => self.needs(ty.is_sized(), "a type with a size", ty),
            (Op::Load(access), []) => {
                require(!matches!(access.ordering, Ordering::Release | Ordering::AcqRel), "a load cannot release")?;
                atomic_size(access, ty)
            }
            (Op::Store(access), &[value]) => {
                require(!matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel), "a store cannot acquire")?;
                atomic_size(access, value)
            }
            (Op::AtomicRmw(op, access), &[value]) => {
                require(access.ordering >= Ordering::Monotonic, "`atomicrmw` must be at least `monotonic`")?;
                match op {
                    RmwOp::Xchg => {}
                    _ if op.is_float() => self.needs(value.element().is_float(), "a floating-point operand", value)?,
                    _ => self.needs(value.is_int(), "an integer operand", value)?,
                }
                self.same(value, ty, "the operand")?;
                atomic_size(access, value)
            }
            (Op::CmpXchg(access, failure), &[expected, new]) => {
                require(access.ordering.min(failure) >= Ordering::Monotonic, "`cmpxchg` must be at least `monotonic`")?;
                require(!matches!(failure, Ordering::Release | Ordering::AcqRel), "a failed `cmpxchg` cannot release")?;
                self.needs(new.is_int() || new.is_ptr(), "integers or pointers", new)?;
                self.same(expected, new, "the expected value")?;
                self.member_access(ty, 0, new)?;
                atomic_size(access, new)
            }
            _ => Err("this has the wrong number of operands".into()),
        }
    }

    fn element_access(&self, vector: Type, element: Type, index: Type) -> Result<(), String> {
        self.needs(vector.is_vector(), "a vector", vector)?;
        self.needs(index.is_int(), "an integer index", index)?;
        self.same(element, vector.element(), "the element")
    }

    fn member_access(&self, aggregate: Type, index: u32, member: Type) -> Result<(), String> {
        let found = self.module.types.member(aggregate, index.into()).filter(|_| aggregate.is_aggregate());
        let (wanted, _) = found.ok_or_else(|| format!("{} has no member {index}", self.name(aggregate)))?;
        self.same(member, wanted, "the member")
    }

    fn shuffle(&self, value: Value, first: Type, second: Type, mask: Type) -> Result<(), String> {
        self.needs(first.is_vector(), "vectors", first)?;
        self.same(second, first, "the second vector")?;
        self.same(mask, Type::I32.vector_of(mask.lanes()), "the mask")?;
        self.same(self.body.ty(value), first.vector_of(mask.lanes()), "the result")?;
        let mask = &self.body[self.body[value].args[2]];
        require(matches!(mask.op, Op::Const(_)), "the mask must be a constant")?;
        let in_range = |&lane: &Value| self.body.as_uint(lane).is_none_or(|index| index < 2 * u64::from(first.lanes()));
        require(mask.args.iter().all(in_range), "the mask picks an element beyond the two vectors")
    }

    fn call(&self, site: &CallSite, ty: Type, args: &[Type]) -> Result<(), String> {
        require(args.iter().all(|arg| arg.is_sized()), "only intrinsics take metadata or tokens")?;
        require(site.conv != CallConv::Kernel, "a kernel cannot be called")?;
        args.iter().zip(&site.arg_attrs).try_for_each(|(&arg, attrs)| self.parameter_attributes(arg, attrs))?;
        match site.callee {
            Callee::Direct(id) => {
                let callee = &self.module.functions[id];
                let mut fixed = args.iter().copied().take(site.fixed_args.map_or(args.len(), |count| count as usize));
                require(callee.accepts(ty, &mut fixed, site), "this call does not have its function's type")
            }
            Callee::Indirect => {
                let callee = args.last().copied().unwrap_or(Type::Void);
                self.needs(callee.is_ptr() && callee.bits() == 64, "a function or a 64-bit pointer to call", callee)
            }
            Callee::Asm(_) => Ok(()),
        }
    }

    pub(super) fn parameter_attributes(&self, ty: Type, attrs: &Attributes) -> Result<(), String> {
        match [("byval", attrs.byval), ("byref", attrs.byref)].into_iter().find(|(_, pointee)| pointee.is_some()) {
            Some((name, _)) if !ty.is_ptr() || ty.bits() > 64 => {
                Err(format!("`{name}` needs a pointer of up to 64 bits, not {}", self.name(ty)))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_immediate(&self, value: Value) -> bool {
        matches!(self.body.as_const(value), Some(Const::Int(_) | Const::Float(_)))
    }
}

fn is_valid_cast(op: CastOp, from: Type, to: Type) -> bool {
    let (a, b) = (from.element(), to.element());
    if op == CastOp::Bitcast {
        return from.bits() == to.bits() && from.bits() > 0 && a.address_space() == b.address_space();
    }
    let same_shape = from.is_vector() == to.is_vector() && from.lanes() == to.lanes();
    same_shape
        && match op {
            CastOp::Trunc => a.is_int() && b.is_int() && a.bits() > b.bits(),
            CastOp::ZExt | CastOp::SExt => a.is_int() && b.is_int() && a.bits() < b.bits(),
            CastOp::FpTrunc => a.is_float() && b.is_float() && a.bits() > b.bits(),
            CastOp::FpExt => a.is_float() && b.is_float() && a.bits() < b.bits(),
            CastOp::FpToUi | CastOp::FpToSi => a.is_float() && b.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => a.is_int() && b.is_float(),
            CastOp::PtrToInt => a.is_ptr() && b.is_int(),
            CastOp::IntToPtr => a.is_int() && b.is_ptr(),
            CastOp::AddrSpaceCast | CastOp::Bitcast => a.is_ptr() && b.is_ptr() && a != b,
        }
}
