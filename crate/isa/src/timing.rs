//! How long instructions take: the one table behind the scheduler and the cycle estimates.
//!
//! A cycle here is one chance for a wave to issue: one clock on RDNA, and four on GCN and CDNA. The figures are those
//! that AMD's ISA manuals give, and that LLVM's and Mesa's machine models record. Memory is taken to hit in its caches.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Features, Format, Generation, Matrix, Modifiers, Op, Target, Traits, Type, op};

/// The part of a compute unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Scalar,
    Branch,
    Vector,
    Transcendental,
    Matrix,
    ScalarMemory,
    Lds,
    VectorMemory,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub unit: Unit,
    /// Cycles until its unit takes another instruction.
    pub busy: u16,
    /// Cycles until its result can be read, or its access is over.
    pub latency: u16,
}

#[derive(Clone, Copy)]
enum Class {
    Scalar,
    ScalarFloat,
    Branch,
    Vector,
    Conversion,
    /// 64-bit shifts and comparisons of integers.
    WideInteger,
    /// 32-bit multiplication of integers, and conversions of many values at once.
    Multiply,
    Transcendental,
    Double,
    DoubleTranscendental,
    ScalarMemory,
    Lds,
    VectorMemory,
    Export,
}

/// By class: its unit, then its busy cycles and latency on GCN, on CDNA 2 and later, on gfx10, on later RDNA, on
/// gfx1250 and on gfx1251.
#[rustfmt::skip]
const TABLE: [(Unit, [(u16, u16); 6]); 14] = [
    (Unit::Scalar,         [(1, 1),   (1, 1),   (1, 2),   (1, 2),   (1, 2),   (1, 2)]),
    (Unit::Scalar,         [(1, 1),   (1, 1),   (1, 4),   (1, 4),   (1, 4),   (1, 4)]),
    (Unit::Branch,         [(1, 8),   (1, 8),   (1, 32),  (1, 32),  (1, 32),  (1, 32)]),
    (Unit::Vector,         [(1, 1),   (1, 1),   (1, 5),   (1, 5),   (1, 5),   (1, 5)]),
    (Unit::Vector,         [(1, 4),   (1, 4),   (1, 5),   (1, 5),   (1, 5),   (1, 5)]),
    (Unit::Vector,         [(2, 2),   (1, 1),   (2, 6),   (2, 6),   (2, 7),   (2, 7)]),
    (Unit::Vector,         [(4, 4),   (1, 1),   (4, 8),   (4, 8),   (4, 11),  (4, 11)]),
    (Unit::Transcendental, [(4, 4),   (4, 4),   (4, 10),  (4, 10),  (2, 7),   (2, 7)]),
    (Unit::Vector,         [(8, 8),   (1, 1),   (16, 22), (32, 38), (32, 32), (1, 6)]),
    (Unit::Transcendental, [(16, 16), (4, 4),   (16, 24), (32, 40), (32, 38), (2, 7)]),
    (Unit::ScalarMemory,   [(1, 5),   (1, 5),   (1, 20),  (1, 20),  (1, 20),  (1, 20)]),
    (Unit::Lds,            [(1, 5),   (1, 5),   (1, 20),  (1, 20),  (1, 20),  (1, 20)]),
    (Unit::VectorMemory,   [(1, 80),  (1, 80),  (1, 320), (1, 320), (1, 320), (1, 320)]),
    (Unit::Export,         [(1, 4),   (1, 4),   (1, 16),  (1, 16),  (1, 16),  (1, 16)]),
];

/// A matrix result is there this long after its last pass.
const MATRIX_WRITE_BACK: u16 = 4;

impl Timing {
    pub fn of(op: Op, mods: &Modifiers, target: &Target) -> Timing {
        if let Some(shape) = Matrix::of(op) {
            let busy =
                if op.is(Traits::MFMA) { shape.passes(mods, target) as u16 } else { wmma_cycles(&shape, mods, target) };
            return Timing { unit: Unit::Matrix, busy, latency: busy + MATRIX_WRITE_BACK };
        }
        let column = match target.generation() {
            _ if target.has(Features::GFX1250_INSTS) => 4 + usize::from(target.has(Features::FULL_RATE_F64)),
            Generation::Gfx10 => 2,
            Generation::Gfx11 | Generation::Gfx12 => 3,
            _ => usize::from(target.has(Features::GFX90A_INSTS)),
        };
        let (unit, columns) = TABLE[known_class_of(op)];
        let (busy, latency) = columns[column];
        Timing { unit, busy, latency }
    }
}

impl Target {
    /// How many clocks a cycle of [`Timing`] lasts.
    pub fn clocks_per_cycle(&self) -> u32 {
        if self.generation() >= Generation::Gfx10 { 1 } else { 4 }
    }
}

/// From the peak rates: gfx12 is twice as fast as gfx11 on 16-bit inputs, and four times on narrower ones.
fn wmma_cycles(shape: &Matrix, mods: &Modifiers, target: &Target) -> u16 {
    const FP4: u8 = 4;
    if target.has(Features::GFX1250_INSTS) {
        let on_gfx1250_and_gfx1251 = match shape.input {
            "f32" => [16, 16],
            "iu8" => [16, 32],
            "f16" | "bf16" => [8, 16],
            _ if shape.sparse => [8, 16],
            _ if shape.k == 64 || mods.matrix_fmt == [FP4; 2] => [4, 16],
            _ => [8, 32],
        };
        return on_gfx1250_and_gfx1251[usize::from(target.has(Features::FULL_RATE_F64))];
    }
    match (target.generation(), shape.input) {
        (Generation::Gfx11, "iu4") => 16,
        (Generation::Gfx11, _) => 32,
        (_, "f16" | "bf16") => 16,
        _ => 8,
    }
}

/// An index into [`TABLE`]. To find it takes a look at each operand and at the name, so it is found once.
fn known_class_of(op: Op) -> usize {
    /// One more than the index, or 0 until it is known.
    static CLASSES: [AtomicU8; Op::COUNT] = [const { AtomicU8::new(0) }; Op::COUNT];
    let mut known = CLASSES[op.index()].load(Relaxed);
    if known == 0 {
        known = class_of(op) as u8 + 1;
        CLASSES[op.index()].store(known, Relaxed);
    }
    usize::from(known - 1)
}

fn class_of(op: Op) -> Class {
    let format = op.format();
    match format {
        Format::Smem => Class::ScalarMemory,
        Format::Ds | Format::Ldsdir => Class::Lds,
        Format::Exp => Class::Export,
        _ if format.is_vmem() || format == Format::Tensor => Class::VectorMemory,
        _ if op.is(Traits::BRANCH) => Class::Branch,
        _ if format.is_salu() && op.operands().iter().any(|info| info.ty.is_float()) => Class::ScalarFloat,
        _ if format.is_salu() => Class::Scalar,
        _ => vector_class_of(op),
    }
}

fn vector_class_of(op: Op) -> Class {
    let widest = op.operands().iter().map(|info| info.dwords).max().unwrap_or(0);
    let has_wide = |wanted: &[Type]| widest > 1 && op.operands().iter().any(|info| wanted.contains(&info.ty));
    let is_conversion = || op.name().starts_with("v_cvt_");
    match () {
        _ if op.is(Traits::TRANS) && has_wide(&[Type::F64]) => Class::DoubleTranscendental,
        _ if op.is(Traits::TRANS) => Class::Transcendental,
        _ if has_wide(&[Type::F64]) || op == op::V_MUL_U64 => Class::Double,
        _ if MULTIPLICATIONS.contains(&op) || (widest > 2 && is_conversion()) => Class::Multiply,
        _ if has_wide(&[Type::B64, Type::I64]) => Class::WideInteger,
        _ if op.format() == Format::Vop1 && is_conversion() => Class::Conversion,
        _ => Class::Vector,
    }
}

const MULTIPLICATIONS: [Op; 8] = [
    op::V_MUL_LO_U32,
    op::V_MUL_HI_U32,
    op::V_MUL_HI_I32,
    op::V_MAD_U64_U32,
    op::V_MAD_I64_I32,
    op::V_MAD_U32,
    op::V_MAD_NC_U64_U32,
    op::V_MAD_NC_I64_I32,
];
