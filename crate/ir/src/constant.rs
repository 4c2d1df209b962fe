//! Constants. Each body interns its own, so equal constants are the same [`Value`].

use smallvec::SmallVec;

use crate::{Args, Body, Inst, MdId, Op, Symbol, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const {
    /// An integer of any width whose value, zero-extended, fits in 64 bits.
    Int(u64),
    /// Any other integer, or an `fp128`: see [`Body::const_words`].
    Wide(u32),
    /// The bits of a `half`, `bfloat`, `float` or `double`, in that type's own format.
    Float(u64),
    /// A pointer, vector, aggregate or token of zero bits. Scalar numbers are never `Zero`.
    Zero,
    Undef,
    Poison,
    /// The address of a function, variable or alias.
    Symbol(Symbol),
    /// A vector, array or struct whose members are the value's `args`, all constants.
    Aggregate,
    /// A metadata argument of an intrinsic.
    Metadata(MdId),
}

/// `value` cut to `bits`.
pub fn low_bits(value: u64, bits: u32) -> u64 {
    if bits >= 64 { value } else { value & ((1 << bits) - 1) }
}

/// The low `bits` of `value` as a signed number.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    let spare = 64 - bits.clamp(1, 64);
    ((value << spare) as i64) >> spare
}

impl Body {
    /// Interns a constant as it is. The functions below also bring it into canonical form.
    pub fn constant(&mut self, ty: Type, constant: Const) -> Value {
        self.intern(ty, constant, &[])
    }

    /// An integer, or a vector of copies of it. `value` is truncated or sign-extended to the width.
    pub fn const_int(&mut self, ty: Type, value: i64) -> Value {
        let bits = ty.element_bits();
        if bits <= 64 || value >= 0 {
            return self.const_bits(ty, value as u64);
        }
        let mut words = vec![u64::MAX; bits.div_ceil(64) as usize];
        words[0] = value as u64;
        let scalar = self.const_wide(ty.element(), &words);
        self.const_splat(ty, scalar)
    }

    /// An integer or float with these bits, zero-extended, or a vector of copies of it.
    pub fn const_bits(&mut self, ty: Type, bits: u64) -> Value {
        let element = ty.element();
        let bits = low_bits(bits, element.bits());
        let scalar = match element {
            Type::Fp128 => self.const_wide(element, &[bits]),
            _ if element.is_float() => self.constant(element, Const::Float(bits)),
            _ => self.constant(element, Const::Int(bits)),
        };
        self.const_splat(ty, scalar)
    }

    pub fn const_i32(&mut self, value: u32) -> Value {
        self.constant(Type::I32, Const::Int(value.into()))
    }

    pub fn const_bool(&mut self, value: bool) -> Value {
        self.constant(Type::I1, Const::Int(value.into()))
    }

    /// A scalar number from its 64-bit words, least significant first, truncated or zero-extended.
    pub fn const_wide(&mut self, ty: Type, words: &[u64]) -> Value {
        let count = ty.bits().div_ceil(64);
        let mut words = words.to_vec();
        words.resize(count as usize, 0);
        words[count as usize - 1] = low_bits(words[count as usize - 1], ty.bits() - 64 * (count - 1));
        if ty != Type::Fp128 && words[1..].iter().all(|&word| word == 0) {
            return self.const_bits(ty, words[0]);
        }
        let wide = &mut self.wide_constants;
        let index = *self.wide_indices.entry(words).or_insert_with_key(|words| {
            wide.push(words.clone());
            wide.len() as u32 - 1
        });
        self.constant(ty, Const::Wide(index))
    }

    pub fn const_zero(&mut self, ty: Type) -> Value {
        if ty.is_int() || ty.is_float() { self.const_bits(ty, 0) } else { self.constant(ty, Const::Zero) }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constant(ty, Const::Undef)
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.constant(ty, Const::Poison)
    }

    /// A vector, array or struct of constants.
    pub fn const_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.constant(ty, Const::Zero);
        }
        for blank in [Const::Undef, Const::Poison] {
            if members.iter().all(|&member| self.as_const(member) == Some(blank)) {
                return self.constant(ty, blank);
            }
        }
        self.intern(ty, Const::Aggregate, members)
    }

    /// A vector of copies of a constant, or the constant itself if `ty` is no vector.
    pub fn const_splat(&mut self, ty: Type, scalar: Value) -> Value {
        match ty {
            Type::Vector(_, len) => self.const_aggregate(ty, &vec![scalar; len as usize]),
            _ => scalar,
        }
    }

    /// Member `index`, of type `member_ty`, of a constant vector or aggregate.
    pub fn const_member(&mut self, value: Value, index: usize, member_ty: Type) -> Option<Value> {
        match self.as_const(value)? {
            Const::Aggregate => self[value].args.get(index).copied(),
            Const::Zero => Some(self.const_zero(member_ty)),
            blank @ (Const::Undef | Const::Poison) => Some(self.constant(member_ty, blank)),
            _ => None,
        }
    }

    pub fn as_const(&self, value: Value) -> Option<Const> {
        match self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn is_const(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_))
    }

    /// A scalar integer constant, zero-extended.
    pub fn as_uint(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(Const::Int(bits)) => Some(bits),
            _ => None,
        }
    }

    /// A scalar integer constant of at most 64 bits, sign-extended.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        let bits = self.ty(value).bits();
        self.as_uint(value).filter(|_| bits <= 64).map(|value| sign_extend(value, bits))
    }

    /// [`Body::as_int`] of a scalar, or of a vector whose elements are all the same.
    pub fn as_splat_int(&self, value: Value) -> Option<i64> {
        let inst = &self[value];
        match inst.op {
            Op::Const(Const::Zero) if inst.ty.element().is_int() => Some(0),
            Op::Const(Const::Aggregate) if inst.ty.is_vector() => {
                self.as_int(inst.args[0]).filter(|_| inst.args.iter().all(|&lane| lane == inst.args[0]))
            }
            _ => self.as_int(value),
        }
    }

    /// The 64-bit words of a scalar number, least significant first.
    pub fn const_words(&self, value: Value) -> Option<SmallVec<[u64; 2]>> {
        let mut words = match self.as_const(value)? {
            Const::Int(bits) | Const::Float(bits) => SmallVec::from_slice(&[bits]),
            Const::Wide(index) => SmallVec::from_slice(&self.wide_constants[index as usize]),
            _ => return None,
        };
        words.resize(self.ty(value).bits().div_ceil(64) as usize, 0);
        Some(words)
    }

    /// Whether this is a constant of zero bits.
    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(Const::Int(0) | Const::Float(0) | Const::Zero))
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(Const::Undef | Const::Poison))
    }

    /// For each lane of a `Shuffle`, its index into the two inputs laid end to end; `None` is poison.
    pub fn shuffle_mask(&self, shuffle: Value) -> Vec<Option<u32>> {
        let mask = &self[self[shuffle].args[2]];
        match mask.op {
            Op::Const(Const::Aggregate) => mask.args.iter().map(|&lane| self.as_uint(lane).map(|i| i as u32)).collect(),
            Op::Const(Const::Zero) => vec![Some(0); mask.ty.lanes() as usize],
            _ => vec![None; mask.ty.lanes() as usize],
        }
    }

    /// The same constant as `value` is in `other`. Recurses only as deep as types nest.
    pub fn import_const(&mut self, other: &Body, value: Value) -> Value {
        let ty = other.ty(value);
        match other.as_const(value).expect("only constants are imported") {
            Const::Wide(index) => self.const_wide(ty, &other.wide_constants[index as usize]),
            constant => {
                let members: Args = other[value].args.iter().map(|&member| self.import_const(other, member)).collect();
                self.intern(ty, constant, &members)
            }
        }
    }

    fn intern(&mut self, ty: Type, constant: Const, members: &[Value]) -> Value {
        let values = &mut self.values;
        let add = || values.push(Inst::new(Op::Const(constant), ty, members));
        match constant {
            Const::Aggregate => *self.aggregates.entry((ty, Args::from_slice(members))).or_insert_with(add),
            _ => *self.constants.entry((ty, constant)).or_insert_with(add),
        }
    }
}
