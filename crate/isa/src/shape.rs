//! Operand widths, types and ranges that depend on the target or on the rest of the instruction.

use crate::{Features, Format, Generation, Inst, Modifiers, Op, OperandInfo, Role, Target, Traits, Type, op};
use smallvec::SmallVec;
use std::ops::RangeInclusive;

/// The table's description of an operand. The addresses of an image instruction share one.
pub(crate) fn operand_info(op: Op, index: usize) -> Option<&'static OperandInfo> {
    let operands = op.operands();
    operands.get(index).or(operands.last().filter(|_| op.format() == Format::Mimg))
}

/// How operand `index` reads a constant. A source of `v_fma_mix` is `f32` unless `op_sel_hi` says otherwise.
pub fn operand_type(inst: &Inst, index: usize) -> Type {
    if inst.op.is(Traits::MIX) && index > 0 && inst.mods.op_sel_hi >> (index - 1) & 1 == 0 {
        return Type::F32;
    }
    operand_info(inst.op, index).map_or(Type::B32, |info| info.ty)
}

/// How many registers operand `index` takes. For an image address, that is the whole address as one tuple.
pub fn operand_dwords(inst: &Inst, index: usize, target: &Target) -> u8 {
    let (op, mods) = (inst.op, &inst.mods);
    let Some(info) = operand_info(op, index) else { return 0 };
    match (op.format(), info.role) {
        _ if info.ty == Type::LaneMask => target.mask_dwords(),
        (Format::Vop3p, role) if info.dwords == 0 => matrix_dwords(inst, role, target),
        (Format::Global, Role::Address) => 2 - u8::from(inst.operands.last().is_some_and(|base| base.reg().is_some())),
        (Format::Global, Role::Dst) if matches!(op, op::GLOBAL_LOAD_TR_B64 | op::GLOBAL_LOAD_TR_B128) => {
            info.dwords * 64 / target.wave_size
        }
        (Format::Mubuf | Format::Mtbuf, Role::Address) => {
            u8::from(mods.offen) + u8::from(mods.idxen) + 2 * u8::from(mods.addr64)
        }
        (Format::Mubuf | Format::Mtbuf, Role::Dst | Role::Data) => {
            let unpacked = op.is(Traits::D16_FORMAT) && target.has(Features::UNPACKED_D16);
            let components = op.name().rsplit('_').next().unwrap_or("x").len() as u8;
            (if unpacked { components } else { info.dwords }) + u8::from(mods.tfe)
        }
        (Format::Mimg, Role::Dst | Role::Data) => image_data_dwords(op, mods, info.role, target),
        (Format::Mimg, Role::Base) => 8 >> u8::from(op.is(Traits::BVH)),
        (Format::Mimg, Role::Address) => ImageAddress::of(op).dwords(mods, target),
        _ => info.dwords,
    }
}

fn image_data_dwords(op: Op, mods: &Modifiers, role: Role, target: &Target) -> u8 {
    let components = match op {
        op::IMAGE_BVH8_INTERSECT_RAY | op::IMAGE_BVH_DUAL_INTERSECT_RAY => 10,
        op::IMAGE_MSAA_LOAD if target.generation() == Generation::Gfx10 => mods.dmask.count_ones() as u8,
        _ if op.is(Traits::GATHER | Traits::BVH) => 4,
        op::IMAGE_ATOMIC_CMPSWAP | op::IMAGE_ATOMIC_FCMPSWAP if role == Role::Dst => mods.dmask.count_ones() as u8 / 2,
        _ => mods.dmask.count_ones() as u8,
    };
    let packed = mods.d16 && !target.has(Features::UNPACKED_D16);
    components.max(1).div_ceil(1 + u8::from(packed)) + u8::from(mods.tfe)
}

/// What an image instruction's address holds, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageAddress {
    pub offset: bool,
    pub bias: bool,
    pub compare: bool,
    pub gradients: bool,
    /// The gradients are 16-bit.
    pub g16: bool,
    pub coordinates: bool,
    /// A level of detail, mip level or clamp.
    pub level: bool,
    /// For ray tracing, the widths of the node, extent, origin, direction and the last part instead.
    ray: Option<[u8; 5]>,
}

impl ImageAddress {
    pub fn of(op: Op) -> ImageAddress {
        let has = |parts: &[&str]| op.name().split('_').any(|part| parts.contains(&part));
        ImageAddress {
            offset: has(&["o"]),
            bias: has(&["b"]),
            compare: has(&["c"]),
            gradients: has(&["d", "cd"]),
            g16: has(&["g16"]),
            coordinates: op != op::IMAGE_GET_RESINFO,
            level: has(&["l", "cl", "mip", "resinfo"]),
            ray: match op {
                op::IMAGE_BVH_INTERSECT_RAY => Some([1, 1, 3, 3, 3]),
                op::IMAGE_BVH64_INTERSECT_RAY => Some([2, 1, 3, 3, 3]),
                op::IMAGE_BVH_DUAL_INTERSECT_RAY => Some([2, 2, 3, 3, 2]),
                op::IMAGE_BVH8_INTERSECT_RAY => Some([2, 2, 3, 3, 1]),
                _ => None,
            },
        }
    }

    /// Before gfx10 the descriptor holds the image's shape, so there this is only a minimum.
    pub fn dwords(&self, mods: &Modifiers, target: &Target) -> u8 {
        if let Some(parts) = self.ray {
            return parts[..5 - usize::from(mods.a16)].iter().sum();
        }
        let pack = |count: u8, packed: bool| count.div_ceil(1 + u8::from(packed));
        let g16 = self.g16 || mods.a16 && !target.has(Features::G16);
        let extras = u8::from(self.offset) + u8::from(self.bias) + u8::from(self.compare);
        let gradients = 2 * pack(u8::from(self.gradients) * mods.dim.gradients(), g16);
        extras + gradients + pack(u8::from(self.coordinates) * mods.dim.coordinates() + u8::from(self.level), mods.a16)
    }

    /// The widths of the address operands when they are given one by one (NSA).
    pub fn parts(op: Op, mods: &Modifiers, target: &Target) -> SmallVec<[u8; 16]> {
        let address = ImageAddress::of(op);
        let dwords = address.dwords(mods, target);
        let most = match (target.generation(), address.ray) {
            (Generation::Gfx11 | Generation::Gfx12, Some(parts)) => return parts[..5 - usize::from(mods.a16)].into(),
            (Generation::Gfx12, None) if op.is(Traits::SAMPLER | Traits::GATHER) => 4,
            (Generation::Gfx11 | Generation::Gfx12, None) => 5,
            _ => dwords,
        };
        let singles = dwords.min(most) - 1;
        std::iter::repeat_n(1, singles.into()).chain([dwords - singles]).collect()
    }
}

/// The shape of an MFMA or WMMA instruction: D[m][n] = A[m][k] * B[k][n] + C, for each block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// The result's element type as the mnemonic spells it, such as `f32`.
    pub result: &'static str,
    /// The inputs' element type, such as `bf16`, `iu8` or `fp8_bf8`.
    pub input: &'static str,
    /// Half of A's elements are left out.
    pub sparse: bool,
    op: Op,
}

impl Matrix {
    pub fn of(op: Op) -> Option<Matrix> {
        if !op.is(Traits::MFMA | Traits::WMMA) {
            return None;
        }
        let name = op.name();
        let mut parts = name.splitn(3, 'x');
        let (head, m) = parts.next()?.rsplit_once('_')?;
        let (n, tail) = (parts.next()?, parts.next()?);
        let (k, input) = tail.split_at(tail.find(|letter: char| !letter.is_ascii_digit())?);
        let (result, input) = (head.rsplit('_').next()?, input.trim_start_matches('_').trim_end_matches("_1k"));
        let sparse = op.is(Traits::READS_DST);
        Some(Matrix { m: m.parse().ok()?, n: n.parse().ok()?, k: k.parse().ok()?, result, input, sparse, op })
    }

    /// How many independent products an MFMA does at once.
    pub fn blocks(&self) -> u32 {
        let elements = u32::from(self.op.operands()[0].dwords) * if self.result == "f64" { 32 } else { 64 };
        (elements / (self.m * self.n)).max(1)
    }

    /// Whether an MFMA runs on the XDL pipeline, as the hazard rules use that word.
    pub fn is_xdl(&self, target: &Target) -> bool {
        self.op.is(Traits::MFMA) && self.input != "f64" && (self.input != "f32" || !target.has(Features::GFX942_INSTS))
    }

    /// How many passes an MFMA takes.
    pub fn passes(&self, mods: &Modifiers, target: &Target) -> u32 {
        let full = (self.m / 2).max(2);
        match self.input {
            "f64" if self.m == 4 => 4,
            "f64" if target.has(Features::GFX950_INSTS) => 16,
            "f8f6f4" if mods.cbsz < 2 || mods.blgp < 2 => full,
            _ if target.has(Features::GFX942_INSTS) && self.is_xdl(target) && self.blocks() == 1 => full / 2,
            _ => full,
        }
    }
}

fn matrix_dwords(inst: &Inst, role: Role, target: &Target) -> u8 {
    let Some(matrix) = Matrix::of(inst.op) else { return 0 };
    if matrix.input == "f8f6f4" {
        let format = if role == Role::Src0 { inst.mods.cbsz } else { inst.mods.blgp };
        return [8, 6, 4][usize::from(format / 2).min(2)];
    }
    let input_bits = match matrix.input {
        "f16" | "bf16" => 16,
        "iu4" => 4,
        _ => 8,
    };
    let lanes = u32::from(target.wave_size);
    let bits_per_lane = match (role, target.generation()) {
        // Each 16 lanes hold a whole copy of A and B, and a 16-bit result takes a whole register.
        (Role::Src0 | Role::Src1, Generation::Gfx11) => matrix.k * input_bits,
        (Role::Src0, _) if matrix.sparse => 8 * matrix.k * input_bits / lanes,
        (Role::Src0 | Role::Src1, _) => 16 * matrix.k * input_bits / lanes,
        (_, Generation::Gfx12) if matrix.result.ends_with("16") => 256 * 16 / lanes,
        _ => 256 * 32 / lanes,
    };
    bits_per_lane.div_ceil(32) as u8
}

/// The values that `Modifiers::offset` can be encoded with. It knows nothing of errata.
/// On gfx6 and gfx7 a scalar load's offset must also be a multiple of 4, and cannot go with an SGPR offset before gfx9.
pub fn offset_range(op: Op, target: &Target) -> RangeInclusive<i32> {
    use Generation::*;
    let unsigned = |bits: u32| 0..=(1 << bits) - 1;
    let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
    let scalar_buffer = || op.name().contains("buffer");
    match (op.format(), target.generation()) {
        (Format::Smem, Gfx6) => 0..=1020,
        (Format::Smem, Gfx7) => 0..=i32::MAX,
        (Format::Smem, Gfx8) => unsigned(20),
        (Format::Smem, Gfx12) if scalar_buffer() => unsigned(23),
        (Format::Smem, _) if scalar_buffer() => unsigned(20),
        (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Gfx12) => signed(24),
        (Format::Smem, _) => signed(21),
        (Format::Ds, _) => unsigned(if op.is(Traits::TWO_OFFSETS) { 8 } else { 16 }),
        (Format::Flat, Gfx9 | Gfx11) => unsigned(12),
        (Format::Flat, Gfx10) => unsigned(11),
        (Format::Global | Format::Scratch, Gfx10) => signed(12),
        (Format::Global | Format::Scratch, _) => signed(13),
        (Format::Mubuf | Format::Mtbuf, Gfx12) => unsigned(23),
        (Format::Mubuf | Format::Mtbuf, _) => unsigned(12),
        _ => 0..=0,
    }
}
