//! Invents arguments, and the memory that they lead to, by the type that the program reads.

use gfxc_ir::{Module, Op, Range, Type, space};

use super::value::{Scalar, ones, regroup};
use crate::float::Format;
use crate::hardware::buffer::Descriptor;
use crate::layout;
use crate::rng::Rng;

/// What sort of numbers a run gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Good as indices, sizes and loop bounds.
    Small,
    /// Zeros and ones, which index any vector.
    Tiny,
    /// Multiples of 16, as sizes and strides often must be.
    Round,
    /// Mostly small, or next to a constant that the program compares with.
    Mixed,
    /// Edge values and any bits at all.
    Wild,
}

pub(crate) struct Inventor {
    pub rng: Rng,
    pub style: Style,
    generation: u32,
    constants: Vec<u64>,
    /// The LDS that no variable takes.
    lds: std::ops::Range<u64>,
    /// How many pointers have been made into global memory, into LDS and into the stack.
    pointers: [u64; 3],
}

impl Inventor {
    pub fn new(seed: u64, style: Style, generation: u32, constants: Vec<u64>, lds: std::ops::Range<u64>) -> Self {
        Self { rng: Rng::new(seed), style, generation, constants, lds, pointers: [0; 3] }
    }

    /// The bytes of a scalar or a vector.
    pub fn leaf(&mut self, ty: Type, range: Option<Range>, is_loaded: bool) -> Vec<u8> {
        let may_be_descriptor = ty == Type::I32.vector_of(4) && self.style != Style::Wild;
        if may_be_descriptor || ty == Type::Ptr(space::BUFFER_RESOURCE) {
            let descriptor = Descriptor::unbounded(self.global_pointer(is_loaded), 16, self.generation);
            return descriptor.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        }
        let scalars: Vec<_> =
            (0..ty.lanes()).map(|_| Scalar::exact(self.scalar(ty.element(), range, is_loaded))).collect();
        regroup(&scalars, ty.element_bits(), 8, ty.bits().div_ceil(8) as usize).map(|byte| byte.bits as u8).collect()
    }

    fn scalar(&mut self, ty: Type, range: Option<Range>, is_loaded: bool) -> u128 {
        let is_tame = self.style != Style::Wild && (self.style != Style::Mixed || self.rng.percent(60));
        let value = match (ty, Format::of(ty)) {
            (_, Some(format)) if is_tame => self.rng.ordinary_float(format).into(),
            (_, Some(format)) => self.rng.float(format).into(),
            (Type::Ptr(space), _) => self.pointer(space, is_loaded).into(),
            _ if self.style == Style::Tiny => self.rng.below(2) as u128,
            _ if self.style == Style::Round => self.rng.pick(&[16, 32, 64]),
            _ if is_tame => self.rng.pick(&[0, 1, 1, 2, 3, 3, 4, 5, 7, 8, 13, 16, 33]),
            _ if !self.constants.is_empty() && self.rng.percent(if self.style == Style::Mixed { 75 } else { 15 }) => {
                self.rng.pick(&self.constants).wrapping_add(self.rng.pick(&[0, 0, 1, u64::MAX])).into()
            }
            _ => self.rng.integer(ty.bits()),
        } & ones(ty.bits());
        match range {
            Some(range) if !is_in_range(value, range, ty.bits()) => range.start.into(),
            _ => value,
        }
    }

    fn pointer(&mut self, space: u32, is_loaded: bool) -> u64 {
        match space {
            space::LOCAL | space::REGION => {
                self.pointers[1] += 1;
                self.lds.start + (self.lds.end - self.lds.start) / 8 / 256 * 256 * (self.pointers[1] % 8)
            }
            space::PRIVATE => {
                self.pointers[2] += 1;
                layout::CALLER_STACK / 8 * (self.pointers[2] % 7 + 1)
            }
            space::CONSTANT_32BIT => 0x1000_0000 + 0x10_0000 * self.rng.below(1024) as u64,
            _ => self.global_pointer(is_loaded),
        }
    }

    /// Arguments get a buffer each. There may be too many loaded pointers for that, so they share one.
    fn global_pointer(&mut self, is_loaded: bool) -> u64 {
        self.pointers[0] += 1;
        let shared = layout::FIRST_EXTERNAL_BUFFER - 1;
        match self.pointers[0] as usize - 1 {
            index if index < shared && !is_loaded => layout::buffer(index),
            index => layout::buffer(shared) + ((index as u64) << 22),
        }
    }
}

pub(crate) fn is_in_range(value: u128, range: Range, width: u32) -> bool {
    let from_start = |value: u128| value.wrapping_sub(range.start.into()) & ones(width);
    width > 64 || from_start(value) < from_start(range.end.into())
}

/// The constants that the function's comparisons and switches look for.
pub(crate) fn compared_constants(module: &Module, function: gfxc_ir::FuncId) -> Vec<u64> {
    let bodies = module.functions[function].body.iter();
    let operands = bodies.flat_map(|body| {
        let decisions = body.insts().filter(|&inst| matches!(body[inst].op, Op::ICmp(_) | Op::Switch));
        decisions.flat_map(|inst| body[inst].args.iter().filter_map(|&operand| body.as_int(operand)))
    });
    operands.map(|constant| constant as u64).collect()
}
