//! Invents arguments, and the memory that they lead to, by the type that the program reads.

use gfxc_ir::{Range, Type, space};
use gfxc_isa::{Dim, Generation, Target};

use super::value::{Scalar, ones, regroup};
use crate::float::Format;
use crate::hardware::buffer::Descriptor;
use crate::layout;
use crate::rng::Rng;

/// What sort of numbers a run gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Sizes and strides agree: each integer argument is `side`, or `trips` if it bounds a loop. Floats are positive.
    Square { side: u16, trips: u16, first_group: u16 },
    /// Integers in memory are zero, as counters and flags start.
    Cleared,
    /// Integers are the constants that the program compares with, as opcodes and tags must be.
    Compared,
}

impl Style {
    pub const fn square(side: u16, trips: u16) -> Self {
        Self::Square { side, trips, first_group: 0 }
    }
}

pub(crate) struct Inventor {
    pub rng: Rng,
    pub style: Style,
    /// Ordinary floats are scaled by this power of two. A wrong first guess in a division shows only far from 1.
    pub exponent: i32,
    target: Target,
    /// Those of the images that the program uses.
    pub image_shapes: Vec<Dim>,
    constants: Vec<u64>,
    /// The LDS that no variable takes.
    lds: std::ops::Range<u64>,
    /// How many pointers have been made into global memory, into LDS and into the stack.
    pointers: [u64; 3],
}

impl Inventor {
    pub fn new(seed: u64, style: Style, target: Target, constants: Vec<u64>, lds: std::ops::Range<u64>) -> Self {
        Self {
            rng: Rng::new(seed),
            style,
            exponent: 0,
            target,
            image_shapes: Vec::new(),
            constants,
            lds,
            pointers: [0; 3],
        }
    }

    /// Keeps the pointers that it makes from now on apart from those of so many arguments.
    pub fn avoid_arguments(&mut self, count: usize) {
        self.pointers = self.pointers.map(|made| made + count as u64);
    }

    /// The bytes of a scalar or a vector.
    pub fn leaf(&mut self, ty: Type, range: Option<Range>, is_loaded: bool) -> Vec<u8> {
        let may_be_descriptor = ty == Type::I32.vector_of(4) && self.style != Style::Wild;
        if may_be_descriptor || ty == Type::Ptr(space::BUFFER_RESOURCE) {
            let descriptor = Descriptor::unbounded(self.global_pointer(is_loaded), 16, &self.target);
            return descriptor.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        }
        if ty == Type::I32.vector_of(8) && !self.image_shapes.is_empty() {
            let mut words = [(); 8].map(|()| self.rng.bits() as u32);
            if self.target.generation() < Generation::Gfx10 {
                words[3] = words[3] >> 4 | (8 + self.rng.pick(&self.image_shapes) as u32) << 28;
            }
            return words.iter().flat_map(|word| word.to_le_bytes()).collect();
        }
        let scalars: Vec<_> =
            (0..ty.lanes()).map(|_| Scalar::exact(self.scalar(ty.element(), range, is_loaded))).collect();
        regroup(&scalars, ty.element_bits(), 8, ty.bits().div_ceil(8) as usize).map(|byte| byte.bits as u8).collect()
    }

    fn scalar(&mut self, ty: Type, range: Option<Range>, is_loaded: bool) -> u128 {
        let is_tame = self.style != Style::Wild && (self.style != Style::Mixed || self.rng.percent(60));
        let size = if let Style::Square { side, .. } = self.style { Some(side.into()) } else { None };
        let value = match (ty, Format::of(ty)) {
            (_, Some(format)) if self.style == Style::Tiny => {
                format.nearest(self.rng.pick(&[0.5, 1.0, 1.0, 2.0])).into()
            }
            (_, Some(format)) if size.is_some() => {
                let value = (1 + self.rng.below(48)) as f64 / 32.0;
                self.scaled(value, format, is_loaded)
            }
            (_, Some(format)) if is_tame => {
                let value = format.widen(self.rng.ordinary_float(format));
                self.scaled(value, format, is_loaded)
            }
            (_, Some(format)) => self.rng.float(format).into(),
            (Type::Ptr(space), _) => self.pointer(space, is_loaded).into(),
            _ if self.style == Style::Cleared && is_loaded => 0,
            _ if self.style == Style::Tiny => self.rng.below(2) as u128,
            _ if self.style == Style::Round => self.rng.pick(&[16, 32, 64]),
            _ if !is_loaded && size.is_some() => size.unwrap_or_default(),
            _ if self.style == Style::Compared && !self.constants.is_empty() && self.rng.percent(80) => {
                self.rng.pick(&self.constants).into()
            }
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

    /// A small argument is often a guard against dividing by zero, and must not drown sums of squares.
    fn scaled(&self, value: f64, format: Format, is_loaded: bool) -> u128 {
        let wanted = if is_loaded { self.exponent } else { 3 * self.exponent.min(0) };
        let exponent = wanted.clamp(4 - format.bias() - format.mantissa_bits(), format.bias() - 4);
        format.nearest(value * 2f64.powi(exponent)).into()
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
            index if index + 1 < shared && !is_loaded => layout::buffer(index),
            index => layout::buffer(shared) + ((index as u64) << 22),
        }
    }
}

pub(crate) fn is_in_range(value: u128, range: Range, width: u32) -> bool {
    let from_start = |value: u128| value.wrapping_sub(range.start.into()) & ones(width);
    width > 64 || from_start(value) < from_start(range.end.into())
}
