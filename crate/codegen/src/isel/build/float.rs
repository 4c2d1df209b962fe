//! Basic floating-point operations.
//!
//! `bfloat`, and `half` before gfx8, are computed in `float` and rounded after each operation.

use gfxc_ir::{FloatPred, IntPred};
use gfxc_isa::{Accepts, Features, Modifiers, Op, op};
use smallvec::SmallVec;

use super::wide::constant_words;
use super::{Builder, Element, Logic, Shift};
use crate::mir::{Bank, Operand, Word, Words, operands};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Half,
    Single,
    Double,
    Bf16,
}

/// An operation's opcodes for `half`, `float` and `double`.
pub type FloatOps = [Op; 3];

pub const ADD: FloatOps = [op::V_ADD_F16, op::V_ADD_F32, op::V_ADD_F64];
pub const MUL: FloatOps = [op::V_MUL_F16, op::V_MUL_F32, op::V_MUL_F64];
pub const FMA: FloatOps = [op::V_FMA_F16, op::V_FMA_F32, op::V_FMA_F64];
const MIN: FloatOps = [op::V_MIN_F16, op::V_MIN_F32, op::V_MIN_F64];
const MAX: FloatOps = [op::V_MAX_F16, op::V_MAX_F32, op::V_MAX_F64];

impl Float {
    pub fn bits(self) -> u32 {
        [16, 32, 64, 16][self as usize]
    }

    /// A number that is zero or normal, and exact, in this format.
    pub fn constant(self, value: f64) -> Element {
        let single = (value as f32).to_bits();
        match self {
            Float::Double => Words::from_buf(constant_words(value.to_bits())).into(),
            Float::Single => Word::Const(single).into(),
            Float::Bf16 => Word::Const(single >> 16).into(),
            Float::Half if !value.is_normal() => Word::Const(single >> 16 & 0xfe00).into(),
            Float::Half => Word::Const(single >> 16 & 0x8000 | ((single & 0x7fff_ffff) - (112 << 23)) >> 13).into(),
        }
    }
}

impl Builder {
    /// The format that the hardware computes `ty` in.
    pub fn native(&self, ty: Float) -> Float {
        match ty {
            Float::Bf16 => Float::Single,
            Float::Half if !self.has(Features::INSTS_16_BIT) => Float::Single,
            _ => ty,
        }
    }

    pub fn promote(&mut self, ty: Float, value: &Element) -> Element {
        self.convert_float(ty, self.native(ty), value)
    }

    pub fn negate(&mut self, ty: Float, value: &Element) -> Element {
        let value = self.viewed_as(ty, value);
        self.fold_sign(Element { neg: !value.neg, ..value })
    }

    pub fn absolute(&mut self, ty: Float, value: &Element) -> Element {
        let value = self.viewed_as(ty, value);
        self.fold_sign(Element { neg: false, abs: true, ..value })
    }

    fn viewed_as(&mut self, ty: Float, value: &Element) -> Element {
        let value = if u32::from(value.float_bits) == ty.bits() { value.clone() } else { self.settle(value) };
        Element { float_bits: ty.bits() as u8, ..value }
    }

    fn fold_sign(&mut self, value: Element) -> Element {
        if value.words[value.words.len() - 1].var().is_some() { value } else { self.settle(&value) }
    }

    /// A pure instruction whose sources keep their signs and halves as modifiers, where it can take them.
    pub fn with_sources(
        &mut self,
        op: Op,
        bank: Bank,
        width: usize,
        sources: &[&Element],
        mut mods: Modifiers,
    ) -> Words {
        let uses = self.source_operands(op, sources, &mut mods);
        self.pure(op, bank, width, &uses, mods)
    }

    pub fn source_operands(&mut self, op: Op, sources: &[&Element], mods: &mut Modifiers) -> SmallVec<[Operand; 3]> {
        let mut uses = SmallVec::new();
        for (index, (&source, info)) in sources.iter().zip(op.sources()).enumerate() {
            let bits = info.ty.bits(&self.target);
            // A packed source has a sign bit for each element, and an integer dot product has other uses for them.
            let is_one_float =
                op.format() != gfxc_isa::Format::Vop3p || matches!(info.ty, gfxc_isa::Type::F16 | gfxc_isa::Type::F32);
            let takes_sign =
                is_one_float && info.accepts.contains(Accepts::NEG_ABS) && u32::from(source.float_bits) == bits;
            let mut source = source.clone();
            if takes_sign {
                mods.neg |= u8::from(std::mem::take(&mut source.neg)) << index;
                mods.abs |= u8::from(std::mem::take(&mut source.abs)) << index;
            }
            let names_halves = self.has(Features::HALF_REGISTER_SYNTAX) && info.accepts.contains(Accepts::HALF);
            if (source.shift, bits) == (16, 16)
                && self.func.is_vector(source.word())
                && (names_halves || op.has_op_sel(&self.target))
            {
                mods.op_sel |= 1 << index;
                source.shift = 0;
            }
            uses.push(self.words(&source).into());
        }
        uses
    }

    /// One instruction in a format that the hardware has.
    pub fn float_op(&mut self, op: Op, result: Float, sources: &[&Element]) -> Element {
        let words =
            self.with_sources(op, Bank::Vector, result.bits().div_ceil(32) as usize, sources, Modifiers::default());
        self.learn(words[0], |facts| facts.canonical = true);
        words.into()
    }

    /// An operation in any format.
    pub fn arithmetic(&mut self, ops: FloatOps, ty: Float, sources: &[&Element]) -> Element {
        self.in_native(ty, sources, &mut |this, ty, sources| this.float_op(ops[ty as usize], ty, sources))
    }

    pub fn in_native(&mut self, ty: Float, sources: &[&Element], compute: Computation) -> Element {
        self.in_format(ty, self.native(ty), sources, compute)
    }

    /// Converts the sources, computes, and converts back.
    pub fn in_format(&mut self, ty: Float, wide: Float, sources: &[&Element], compute: Computation) -> Element {
        if ty == wide {
            return compute(self, ty, sources);
        }
        let promoted: Vec<Element> = sources.iter().map(|source| self.convert_float(ty, wide, source)).collect();
        let result = compute(self, wide, &promoted.iter().collect::<Vec<_>>());
        self.convert_float(wide, ty, &result)
    }

    pub fn fadd(&mut self, ty: Float, a: &Element, b: &Element) -> Element {
        // Subtraction has a short encoding, which a negated source would forbid.
        let subtract = [op::V_SUB_F16, op::V_SUB_F32, op::V_ADD_F64];
        match (a.neg, b.neg) {
            (false, true) if ty != Float::Double => {
                self.arithmetic(subtract, ty, &[a, &Element { neg: false, ..b.clone() }])
            }
            (true, false) if ty != Float::Double => self.fadd(ty, b, a),
            _ => self.arithmetic(ADD, ty, &[a, b]),
        }
    }

    pub fn fsub(&mut self, ty: Float, a: &Element, b: &Element) -> Element {
        let negated = self.negate(ty, b);
        self.fadd(ty, a, &negated)
    }

    pub fn fmul(&mut self, ty: Float, a: &Element, b: &Element) -> Element {
        self.arithmetic(MUL, ty, &[a, b])
    }

    pub fn fma(&mut self, ty: Float, a: &Element, b: &Element, c: &Element) -> Element {
        // In `float` the sum of a narrow product could be rounded twice.
        let wide = if ty == Float::Half && self.native(ty) != ty { Float::Double } else { self.native(ty) };
        self.in_format(ty, wide, &[a, b, c], &mut |this, ty, sources| this.float_op(FMA[ty as usize], ty, sources))
    }

    /// `c - a * b`, rounded once.
    pub fn residual(&mut self, ty: Float, a: &Element, b: &Element, c: &Element) -> Element {
        let negated = self.negate(ty, a);
        self.fma(ty, &negated, b, c)
    }

    /// Whether `v_mad_f32` gives just what a multiplication and an addition would.
    pub fn has_unfused_mad(&self, ty: Float) -> bool {
        ty == Float::Single && self.has(Features::MAD_MAC_F32) && self.float_mode.flushes_single()
    }

    pub fn has_fast_fma(&self, ty: Float) -> bool {
        self.native(ty) != Float::Single || (ty != Float::Half && self.has(Features::FAST_FMA_F32))
    }

    /// A multiplication and an addition that may or may not be fused.
    pub fn multiply_add(&mut self, ty: Float, a: &Element, b: &Element, c: &Element, may_fuse: bool) -> Element {
        let prefers_fma = may_fuse && self.has_fast_fma(ty) && self.has_op(op::V_FMAC_F32);
        if self.has_unfused_mad(ty) && !prefers_fma {
            self.float_op(op::V_MAD_F32, ty, &[a, b, c])
        } else if may_fuse && self.has_fast_fma(ty) {
            self.fma(ty, a, b, c)
        } else {
            let product = self.fmul(ty, a, b);
            self.fadd(ty, &product, c)
        }
    }

    pub fn is_canonical(&self, ty: Float, value: &Element) -> bool {
        match (ty, value.words[value.words.len() - 1]) {
            (_, Word::Const(top)) => {
                let exponent = [0x7c00, 0x7f80_0000, 0x7ff0_0000, 0x7f80][ty as usize];
                top & exponent != exponent
                    && (top & exponent != 0 || value.words.iter().all(|&word| word == Word::ZERO))
            }
            // The same bits may have been made in another format.
            _ => self.definition(value.word()).is_some_and(|inst| {
                let format = inst.op().map(|op| op.operands()[0].ty.bits(&self.target));
                let is_packed = inst.op().is_some_and(|op| op.format() == gfxc_isa::Format::Vop3p);
                let matches = ty != Float::Bf16
                    && (format == Some(ty.bits()) && value.shift == 0 || is_packed && ty == Float::Half);
                matches && value.word().var().is_some_and(|var| self.facts[var].canonical)
            }),
        }
    }

    pub fn mark_canonical(&mut self, word: Word) {
        self.learn(word, |facts| facts.canonical = true);
    }

    pub fn canonicalize(&mut self, ty: Float, value: &Element) -> Element {
        match () {
            _ if self.is_canonical(ty, value) => value.clone(),
            // Before gfx9 the maximum does not flush denormals.
            _ if self.has(Features::VOP3P) && self.float_mode.ieee => self.arithmetic(MAX, ty, &[value, value]),
            _ => self.fmul(ty, &ty.constant(1.0), value),
        }
    }

    /// The minimum or maximum that passes over a NaN.
    pub fn min_max_number(&mut self, ty: Float, a: &Element, b: &Element, max: bool, may_be_nan: bool) -> Element {
        if ty == Float::Bf16 {
            // The result is one of the two, so it needs no rounding.
            let [a, b] = [a, b].map(|source| self.convert_float(ty, Float::Single, source));
            return Element::at(self.min_max_number(Float::Single, &a, &b, max, may_be_nan).word(), 16);
        }
        self.in_native(ty, &[a, b], &mut |this, ty, sources| {
            let needs_quieting = may_be_nan && this.float_mode.ieee;
            let [a, b] =
                [0, 1].map(|at| if needs_quieting { this.canonicalize(ty, sources[at]) } else { sources[at].clone() });
            let op = if max { MAX } else { MIN }[ty as usize];
            let words = this.with_sources(op, Bank::Vector, a.words.len(), &[&a, &b], Modifiers::default());
            if this.is_canonical(ty, &a) && this.is_canonical(ty, &b) {
                this.mark_canonical(words[0]);
            }
            words.into()
        })
    }

    /// The minimum or maximum that passes a NaN on.
    pub fn min_max_propagating(&mut self, ty: Float, a: &Element, b: &Element, max: bool, may_be_nan: bool) -> Element {
        let direct = match max {
            true => [op::V_MAXIMUM_F16, op::V_MAXIMUM_F32, op::V_MAXIMUM_F64],
            false => [op::V_MINIMUM_F16, op::V_MINIMUM_F32, op::V_MINIMUM_F64],
        };
        let of_three = if max { op::V_MAXIMUM3_F32 } else { op::V_MINIMUM3_F32 };
        if self.has_op(direct[1]) {
            return self.arithmetic(direct, ty, &[a, b]);
        } else if ty == Float::Single && self.has_op(of_three) {
            return self.float_op(of_three, ty, &[a, b, b]);
        }
        let number = self.min_max_number(ty, a, b, max, false);
        let ordered = if may_be_nan { self.compare_floats(FloatPred::Ord, ty, a, b) } else { Word::ONES };
        self.select_element(ordered, &number, &ty.constant(f64::NAN))
    }

    pub fn select_element(&mut self, mask: Word, if_true: &Element, if_false: &Element) -> Element {
        let is_single = |element: &Element| !element.has_modifiers() || element.float_bits == 32;
        let in_vector_unit = !self.is_uniform(mask) || !self.all_scalar(&[if_true.word(), if_false.word()]);
        let has_signs = if_true.has_modifiers() || if_false.has_modifiers();
        if has_signs && is_single(if_true) && is_single(if_false) && in_vector_unit && mask.var().is_some() {
            let mut mods = Modifiers::default();
            let mut uses = self.source_operands(op::V_CNDMASK_B32, &[if_false, if_true], &mut mods);
            uses.push(self.mask(mask).into());
            return self.pure(op::V_CNDMASK_B32, Bank::Vector, 1, &uses, mods).into();
        }
        let (a, b) = (self.settle(if_true), self.settle(if_false));
        if a.shift == b.shift {
            return Element { shift: a.shift, ..self.select_words(mask, &a.words, &b.words).into() };
        }
        let (a, b) = (self.words(&a), self.words(&b));
        self.select_words(mask, &a, &b).into()
    }

    pub fn copy_sign(&mut self, ty: Float, magnitude: &Element, sign: &Element) -> Element {
        let bare = Element { neg: false, abs: false, ..magnitude.clone() };
        let (mut words, sign) = (self.words(&bare), self.words(sign));
        let top = words.len() - 1;
        words[top] = self.blend(Word::Const((1 << ((ty.bits() - 1) % 32)) - 1), words[top], sign[top]);
        words.into()
    }

    /// Tests for the classes in a mask of `llvm.is.fpclass`, which the hardware shares.
    pub fn is_class(&mut self, ty: Float, value: &Element, classes: Word) -> Word {
        let value = if ty == Float::Half && self.native(ty) != ty {
            // Converting would make denormals normal. Moving the fields keeps each class, once infinity is mended.
            let bits = self.low(value);
            let (sign, size) = (self.and(bits, 0x8000), self.and(bits, 0x7fff));
            let is_special = self.compare(IntPred::Uge, size, 0x7c00);
            let padding = self.select(is_special, 0x7000_0000.into(), Word::ZERO);
            let (sign, size) = (self.shift(Shift::Left, sign, 16), self.shift(Shift::Left, size, 13));
            [size, padding].into_iter().fold(sign, |all, part| self.logic(Logic::Or, all, part)).into()
        } else {
            self.promote(ty, value)
        };
        let op = [op::V_CMP_CLASS_F16, op::V_CMP_CLASS_F32, op::V_CMP_CLASS_F64][self.native(ty) as usize];
        self.with_sources(op, Bank::Scalar, self.func.mask_words(), &[&value, &classes.into()], Modifiers::default())[0]
    }

    /// One packed instruction for two 16-bit elements of each source, or for two `float`s.
    pub fn packed_op(&mut self, op: Op, bits: u32, sources: &[[&Element; 2]], clamp: bool) -> [Element; 2] {
        let mut mods = Modifiers { clamp, ..Modifiers::default() };
        let mut uses: SmallVec<[Operand; 3]> = SmallVec::new();
        let is_float = op.operands()[0].ty.is_float();
        // gfx950 cannot swap the halves of a later source alone, so a source that needs that goes first if it can.
        let is_fussy = bits == 32 && self.has(gfxc_isa::Features::PACKED_F32_OP_SEL_BUG);
        let mut sources: SmallVec<[[&Element; 2]; 3]> = sources.into();
        if is_fussy && self.is_swapped_pair(sources[1].map(Element::word)) {
            sources.swap(0, 1);
        }
        for (index, pair) in sources.iter().enumerate() {
            let mut pair = pair.map(Element::clone);
            for (half, mask) in pair.iter_mut().zip([&mut mods.neg, &mut mods.neg_hi]) {
                let takes_sign = is_float && u32::from(half.float_bits) == bits;
                *mask |= u8::from(takes_sign && std::mem::take(&mut half.neg)) << index;
                *half = self.settle(half);
            }
            let (words, halves) = self.packed_source(bits, pair, index == 0 || !is_fussy);
            mods.op_sel |= halves[0] << index;
            mods.op_sel_hi |= halves[1] << index;
            uses.push(words.into());
        }
        let result = self.pure(op, Bank::Vector, bits as usize / 16, &uses, mods);
        if is_float && !matches!(op, op::V_PK_MIN_F16 | op::V_PK_MAX_F16) && !op.name().ends_with("bf16") {
            self.mark_canonical(result[0]);
        }
        [Element::at(result[0], 0), Element::at(result[result.len() - 1], bits % 32)]
    }

    fn is_swapped_pair(&self, [low, high]: [Word; 2]) -> bool {
        self.is_pair(&[high, low]) && low.var().is_some()
    }

    /// A source, and which of its halves feeds each half of the result.
    fn packed_source(&mut self, bits: u32, [low, high]: [Element; 2], may_swap: bool) -> (Words, [u8; 2]) {
        let (a, b) = (low.word(), high.word());
        let is_half = |element: &Element| element.shift.is_multiple_of(16);
        match bits {
            32 if a == b => (Words::from_buf([a, Word::Undef]), [0, 0]),
            32 if may_swap && self.is_swapped_pair([a, b]) => (Words::from_buf([b, a]), [1, 0]),
            32 => (Words::from_buf([a, b]), [0, 1]),
            _ if a == b && is_half(&low) && is_half(&high) => {
                let word = a.constant().map_or(a, |bits| Word::Const(bits & 0xffff));
                (operands![word][0].words.clone(), [low.shift / 16, high.shift / 16])
            }
            _ => (self.pack(&[low, high], 16), [0, 1]),
        }
    }
}

pub type Computation<'a> = &'a mut dyn FnMut(&mut Builder, Float, &[&Element]) -> Element;
