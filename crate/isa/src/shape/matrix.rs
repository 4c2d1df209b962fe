//! The shapes of MFMA and WMMA instructions, read from their names.

use crate::{Features, Generation, Inst, Modifiers, Op, Role, Target, Traits};

/// The shape of an MFMA or WMMA instruction: D[m][n] = A[m][k] * B[k][n] + C, for each block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// The result's element type as the mnemonic spells it, such as `f32`; `bf16f32` sums in `f32`.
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
        // The scheduler asks for each instruction, and going by bytes is several times as fast as `split` and `parse`.
        let name = op.name();
        let last_part = |text: &str| text.bytes().rposition(|byte| byte == b'_');
        let head = &name[..last_part(&name[..name.bytes().position(|byte| byte == b'x')?])?];
        let mut rest = &name[head.len()..];
        let [m, n, k] = [(); 3].map(|()| {
            let digits = rest.bytes().skip(1).take_while(u8::is_ascii_digit);
            let (number, length) =
                digits.fold((0, 1), |(number, length), digit| (10 * number + u32::from(digit - b'0'), length + 1));
            rest = rest.get(length..).unwrap_or_default();
            number
        });
        let (result, input) = (&head[last_part(head)? + 1..], rest.strip_prefix('_').unwrap_or(rest));
        let input = input.strip_suffix("_1k").unwrap_or(input);
        let sparse = op.is(Traits::READS_DST);
        (k > 0).then_some(Matrix { m, n, k, result, input, sparse, op })
    }

    /// How many independent products an MFMA does at once.
    pub fn blocks(&self) -> u32 {
        if self.op.is(Traits::WMMA) {
            return 1;
        }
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
            "f64" if target.has(Features::GFX950_MATRIX_LATENCIES) => 16,
            "f8f6f4" if mods.cbsz < 2 || mods.blgp < 2 => full,
            _ if target.has(Features::GFX942_INSTS) && self.is_xdl(target) && self.blocks() == 1 => full / 2,
            _ => full,
        }
    }
}

pub(super) fn matrix_dwords(inst: &Inst, role: Role, target: &Target) -> u8 {
    let Some(matrix) = Matrix::of(inst.op) else { return 0 };
    if matrix.input == "f8f6f4" {
        let is_wmma = inst.op.is(Traits::WMMA);
        let formats = if is_wmma { inst.mods.matrix_fmt } else { [inst.mods.cbsz, inst.mods.blgp] };
        let format = formats[usize::from(role != Role::Src0)];
        return [8, 6, 4][usize::from(format / 2).min(2)] << u8::from(is_wmma);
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
