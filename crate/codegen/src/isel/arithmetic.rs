//! Binary operators and comparisons, element by element or a packed pair at a time.

use gfxc_ir::{BinaryOp, Flags, IntPred, Op, Type, Value, space};
use gfxc_isa::{Features, Modifiers, op};
use smallvec::SmallVec;

use super::{Elements, Result, Selector};
use crate::isel::build::{Accuracy, Builder, Element, Float, Logic, Shift, TRUNC};
use crate::mir::{Bank, Word, Words, copy_words};

pub type Elementwise<'a> = &'a mut dyn FnMut(&mut Builder, &[&Element]) -> Element;

impl Selector<'_> {
    /// Applies a function across lists of elements. A single element stands for a vector of copies.
    pub(super) fn zip(&mut self, sources: &[Elements], compute: Elementwise) -> Vec<Element> {
        self.zip_packed(sources, None, compute)
    }

    /// The same, using a packed instruction (with its element width and `clamp`) for pairs where there is one.
    pub(super) fn zip_packed(
        &mut self,
        sources: &[Elements],
        packed: Option<(gfxc_isa::Op, u32, bool)>,
        compute: Elementwise,
    ) -> Vec<Element> {
        if let [first, second] = sources
            && let ([first], [second]) = (&first[..], &second[..])
        {
            return vec![compute(&mut self.b, &[first, second])];
        }
        let count = sources.iter().map(|source| source.len()).max().unwrap_or(0);
        let at = |index: usize| sources.iter().map(move |source| &source[index.min(source.len() - 1)]);
        let mut results = Vec::with_capacity(count);
        while results.len() < count {
            let index = results.len();
            if let Some((op, bits, clamp)) = packed.filter(|&(op, ..)| index + 1 < count && self.b.has_op(op)) {
                let pairs: SmallVec<[[&Element; 2]; 3]> = at(index).zip(at(index + 1)).map(Into::into).collect();
                if self.is_worth_packing(op, bits, &pairs) {
                    results.extend(self.b.packed_op(op, bits, &pairs, clamp));
                    continue;
                }
            }
            let mut elements = SmallVec::<[_; 3]>::new();
            at(index).for_each(|element| elements.push(element));
            results.push(compute(&mut self.b, &elements));
        }
        results
    }

    fn is_worth_packing(&self, op: gfxc_isa::Op, bits: u32, pairs: &[[&Element; 2]]) -> bool {
        let is_constant = |pair: &[&Element; 2]| pair.iter().all(|element| element.word().var().is_none());
        let scattered = pairs.iter().filter(|[low, high]| {
            let (a, b) = (low.word(), high.word());
            let is_together = a == b || (bits == 32 && (self.b.is_aligned_pair(a, b) || self.b.is_aligned_pair(b, a)));
            !is_together && !is_constant(&[low, high]) && (bits == 16 || self.b.is_in_tuple(a) || self.b.is_in_tuple(b))
        });
        let has_abs = pairs.as_flattened().iter().any(|element| element.abs);
        !pairs.iter().all(is_constant)
            && scattered.count() <= usize::from(bits == 16)
            && !(has_abs && bits == 32 && op.operands()[0].ty.is_float())
    }

    pub(super) fn arguments(&mut self, value: Value) -> SmallVec<[Elements; 3]> {
        let mut arguments = SmallVec::new();
        self.body[value].args.iter().for_each(|&arg| arguments.push(self.get(arg)));
        arguments
    }

    /// An operation on all the arguments, in the format of the first.
    pub(super) fn map_float(
        &mut self,
        value: Value,
        compute: &mut dyn FnMut(&mut Builder, Float, &[&Element]) -> Element,
    ) -> Result<Vec<Element>> {
        let (ty, sources) = (self.float_type(self.body.ty(self.body[value].args[0]))?, self.arguments(value));
        Ok(self.zip(&sources, &mut |b, elements| compute(b, ty, elements)))
    }

    pub(super) fn accuracy(&self, value: Value) -> Accuracy {
        let inst = &self.body[value];
        match inst.max_ulps() {
            _ if inst.flags.contains(Flags::AFN) => Accuracy::Approximate,
            ulps if ulps >= 1.0 => Accuracy::Within(ulps),
            _ => Accuracy::CorrectlyRounded,
        }
    }

    pub(super) fn binary(&mut self, value: Value, op: BinaryOp) -> Result<Vec<Element>> {
        let inst = &self.body[value];
        if op.is_float() {
            return self.float_binary(value, op);
        }
        let (bits, mut sources) = (inst.ty.element_bits(), self.arguments(value));
        let logic = match op {
            BinaryOp::And => Some(Logic::And),
            BinaryOp::Or => Some(Logic::Or),
            BinaryOp::Xor => Some(Logic::Xor),
            _ => None,
        };
        if bits == 1 {
            // What is defined of one-bit shifts and divisions leaves the first operand, or gives zero.
            return Ok(self.zip(&sources, &mut |b, x| match (op, logic) {
                (_, Some(logic)) => b.mask_logic(logic, x[0].word(), x[1].word()).into(),
                (BinaryOp::Add | BinaryOp::Sub, _) => b.mask_logic(Logic::Xor, x[0].word(), x[1].word()).into(),
                (BinaryOp::Mul, _) => b.mask_logic(Logic::And, x[0].word(), x[1].word()).into(),
                (BinaryOp::URem | BinaryOp::SRem, _) => Word::ZERO.into(),
                _ => x[0].clone(),
            }));
        }
        if let Some(logic) = logic {
            return Ok(self.logic(inst.ty, logic, inst.flags.contains(Flags::DISJOINT), &sources));
        }
        if op.is_division() && bits > 64 {
            return Err(self.refuse(format!("division of {} is not supported", self.type_name(inst.ty))));
        }
        let packed = match op {
            BinaryOp::Add => Some(op::V_PK_ADD_U16),
            BinaryOp::Sub => Some(op::V_PK_SUB_U16),
            BinaryOp::Mul => Some(op::V_PK_MUL_LO_U16),
            BinaryOp::Shl => Some(op::V_PK_LSHLREV_B16),
            BinaryOp::LShr => Some(op::V_PK_LSHRREV_B16),
            BinaryOp::AShr => Some(op::V_PK_ASHRREV_I16),
            _ => None,
        };
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        if is_shift {
            sources.reverse();
        }
        let packed = packed.filter(|_| bits == 16).map(|op| (op, 16, false));
        Ok(self.zip_packed(&sources, packed, &mut |b, x| match is_shift {
            true => shift(b, op, bits, x[1], x[0]),
            false => integer(b, op, bits, x[0], x[1]).into(),
        }))
    }

    /// Bitwise operations take narrow elements a word at a time, where those already lie side by side.
    fn logic(&mut self, ty: Type, kind: Logic, disjoint: bool, sources: &[Elements]) -> Vec<Element> {
        let bits = ty.element_bits();
        if ty.is_vector() && matches!(bits, 8 | 16) && sources.iter().all(|source| lies_packed(source, bits)) {
            let (a, b) = (self.b.pack(&sources[0], bits), self.b.pack(&sources[1], bits));
            let words = self.b.logic_words(kind, &a, &b);
            return self.unpack_words(ty, &words);
        }
        self.zip(sources, &mut |b, x| {
            let (first, second) = (b.words(x[0]), b.words(x[1]));
            let words = b.logic_words(kind, &first, &second);
            if disjoint && bits == 32 {
                b.note_sum(words[0], first[0], second[0]);
            }
            words.into()
        })
    }

    fn float_binary(&mut self, value: Value, op: BinaryOp) -> Result<Vec<Element>> {
        let inst = &self.body[value];
        let (ty, accuracy, mut sources) = (self.float_type(inst.ty)?, self.accuracy(value), self.arguments(value));
        if op == BinaryOp::FSub {
            sources[1] = self.negated(ty, &sources[1]);
        }
        Ok(match op {
            BinaryOp::FMul => self.zip_packed(
                &sources,
                packed(ty, [op::V_PK_MUL_F16, op::V_PK_MUL_F32, op::V_PK_MUL_BF16]),
                &mut |b, x| b.fmul(ty, x[0], x[1]),
            ),
            BinaryOp::FDiv => self.zip(&sources, &mut |b, x| b.fdiv(ty, x[0], x[1], accuracy)),
            BinaryOp::FRem if accuracy == Accuracy::Approximate => self.zip(&sources, &mut |b, x| {
                let quotient = b.fdiv(ty, x[0], x[1], accuracy);
                let whole = b.round_to_integral(TRUNC, ty, &quotient);
                b.residual(ty, &whole, x[1], x[0])
            }),
            BinaryOp::FRem => return Err(self.refuse("an exact frem is not supported").with_help("add the afn flag")),
            _ => match (0..2).find_map(|side| Some((side, self.fusable_product(value, ty, inst.args[side])?))) {
                Some((side, (product, negate, may_fuse))) => {
                    let mut terms = self.arguments(product);
                    if negate != (side == 1 && op == BinaryOp::FSub) {
                        terms[0] = self.negated(ty, &terms[0]);
                    }
                    terms.push(sources[1 - side].clone());
                    self.multiply_add(ty, &terms, may_fuse)
                }
                None => self.zip_packed(
                    &sources,
                    packed(ty, [op::V_PK_ADD_F16, op::V_PK_ADD_F32, op::V_PK_ADD_BF16]),
                    &mut |b, x| b.fadd(ty, x[0], x[1]),
                ),
            },
        })
    }

    fn negated(&mut self, ty: Float, elements: &[Element]) -> Elements {
        elements.iter().map(|element| self.b.negate(ty, element)).collect()
    }

    /// A multiplication that only this sum uses; whether it is negated; and whether the two may round just once.
    fn fusable_product(&self, sum: Value, ty: Float, mut term: Value) -> Option<(Value, bool, bool)> {
        let negate = self.look_through(term)?.op == Op::FNeg && self.uses.counts[term] == 1;
        if negate {
            term = self.body[term].args[0];
        }
        let product = self.look_through(term).filter(|inst| inst.op == Op::Binary(BinaryOp::FMul))?;
        let (both, either) = (product.flags & self.body[sum].flags, product.flags | self.body[sum].flags);
        let may_fuse = both.contains(Flags::CONTRACT) && self.b.has_fast_fma(ty);
        let is_near = self.flow.nodes[self.flow.homes[term] as usize].header == self.flow.nodes[self.position].header;
        let pays = (may_fuse || self.b.has_unfused_mad(ty)) && self.uses.counts[term] == 1 && is_near;
        (pays && !either.contains(Flags::STRICT)).then_some((term, negate, may_fuse))
    }

    pub(super) fn multiply_add(&mut self, ty: Float, terms: &[Elements], may_fuse: bool) -> Vec<Element> {
        let packed = packed(ty, [op::V_PK_FMA_F16, op::V_PK_FMA_F32, op::V_PK_FMA_BF16]).filter(|_| may_fuse);
        self.zip_packed(terms, packed, &mut |b, x| b.multiply_add(ty, x[0], x[1], x[2], may_fuse))
    }

    pub(super) fn compare_ints(&mut self, pred: IntPred, left: Value, right: Value) -> Vec<Element> {
        let (bits, sources) = (self.body.ty(left).element_bits(), [self.get(left), self.get(right)]);
        self.zip(&sources, &mut |b, x| compare(b, pred, bits, x[0], x[1]).into())
    }

    pub(super) fn pointer_add(&mut self, value: Value) -> Result<Vec<Element>> {
        let (inst, sources) = (&self.body[value], self.arguments(value));
        if matches!(inst.ty.address_space(), Some(space::BUFFER_FAT | space::BUFFER_RESOURCE | space::BUFFER_STRIDED)) {
            return Err(self.refuse(format!("address arithmetic on {} is not supported", self.type_name(inst.ty))));
        }
        Ok(self.zip(&sources, &mut |b, x| integer(b, BinaryOp::Add, 32, x[0], x[1]).into()))
    }
}

/// Whether narrow elements are each in the part of a word where their vector has them.
pub fn lies_packed(elements: &[Element], bits: u32) -> bool {
    let in_place = |(at, element): (usize, &Element)| {
        element.word().var().is_none() || u32::from(element.shift) == at as u32 * bits % 32
    };
    elements.iter().enumerate().all(in_place)
}

/// The packed form of an operation, given its opcodes for `half`, `float` and `bfloat`.
pub fn packed(ty: Float, [half, single, brain]: [gfxc_isa::Op; 3]) -> Option<(gfxc_isa::Op, u32, bool)> {
    [Some(half), Some(single), None, Some(brain)][ty as usize].map(|op| (op, ty.bits(), false))
}

pub fn integer(b: &mut Builder, op: BinaryOp, bits: u32, x: &Element, y: &Element) -> Words {
    if op.is_division() {
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let (x, y) = (b.extended(x, bits, signed), b.extended(y, bits, signed));
        let (quotient, remainder) = b.divide(&x, &y, signed);
        return if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { quotient } else { remainder };
    }
    let (x, y) = (b.words(x), b.words(y));
    match op {
        BinaryOp::Add => b.add_words(&x, &y),
        BinaryOp::Sub => b.sub_words(&x, &y),
        _ if bits <= 32 => copy_words(&[b.mul_low(x[0], y[0], bits)]),
        _ => b.mul_words(&x, &y),
    }
}

/// Whether a 16-bit vector instruction would save extending these.
pub fn suits_16_bit_unit(b: &Builder, bits: u32, signed: bool, elements: &[&Element]) -> bool {
    let needs_extending = |element: &&Element| {
        let held = if signed { b.signed_bits(element.word()) } else { b.unsigned_bits(element.word()) };
        b.func.is_vector(element.word()) && (element.shift > 0 || held > 16)
    };
    bits == 16 && b.has(Features::INSTS_16_BIT) && elements.iter().any(needs_extending)
}

pub fn shift(b: &mut Builder, op: BinaryOp, bits: u32, value: &Element, amount: &Element) -> Element {
    let (kind, narrow) = match op {
        BinaryOp::Shl => (Shift::Left, op::V_LSHLREV_B16),
        BinaryOp::LShr => (Shift::Right, op::V_LSHRREV_B16),
        _ => (Shift::Arithmetic, op::V_ASHRREV_I16),
    };
    let signed = kind == Shift::Arithmetic;
    // A shift looks at no more than six bits of its amount, so wider amounts need no extending.
    let count = if (6..32).contains(&bits) && amount.word().var().is_some() {
        b.low(amount)
    } else {
        b.extended(amount, bits, false)[0]
    };
    match count {
        Word::Const(count) if count >= bits => Words::from_elem(Word::ZERO, value.words.len()).into(),
        Word::Const(count) if kind != Shift::Left && bits < 32 => {
            let value = b.settle(value);
            b.extract(value.word(), u32::from(value.shift) + count, bits - count, signed).into()
        }
        _ if kind == Shift::Left => {
            let words = b.words(value);
            b.shift_words(kind, &words, count).into()
        }
        _ if suits_16_bit_unit(b, bits, signed, &[value]) => {
            b.with_sources(narrow, Bank::Vector, 1, &[amount, value], Modifiers::default()).into()
        }
        _ => {
            let words = b.extended(value, bits, signed);
            b.shift_words(kind, &words, count).into()
        }
    }
}

pub fn compare(b: &mut Builder, pred: IntPred, bits: u32, x: &Element, y: &Element) -> Word {
    if bits == 1 && matches!(pred, IntPred::Eq | IntPred::Ne) {
        let differ = b.mask_logic(Logic::Xor, x.word(), y.word());
        return if pred == IntPred::Ne { differ } else { b.mask_not(differ) };
    }
    if suits_16_bit_unit(b, bits, pred.is_signed(), &[x, y]) && x.shift == 0 && y.shift == 0 {
        let (x, y) = (b.low(x), b.low(y));
        return b.compare_words(pred, 16, &[x], &[y]);
    }
    let (x, y) = (b.extended(x, bits, pred.is_signed()), b.extended(y, bits, pred.is_signed()));
    b.compare_wide(pred, &x, &y)
}
