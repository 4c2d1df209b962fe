//! The matrix intrinsics.

use gfxc_ir::{Body, Inst, Type, Value};

use crate::Stop;
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;
use crate::hardware::matrix::{Fragments, Matrix, Scales};
use crate::interpreter::control::frame::Frame;
use crate::interpreter::value::{Scalar, ones, regroup, to_pieces, width_of};
use crate::interpreter::{Interpreter, not_modelled};

/// So many multiplications cost as much as one lane of a plain instruction.
const PRODUCTS_PER_WORK: usize = 32;

pub(crate) fn is_matrix_intrinsic(name: &str) -> bool {
    ["mfma.", "smfmac.", "wmma.", "swmmac."].iter().any(|start| name.starts_with(start))
}

impl Interpreter<'_> {
    pub(super) fn multiply_matrices(
        &mut self,
        frame: &Frame,
        body: &Body,
        inst: &Inst,
        name: &str,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let lanes = self.lane_count();
        let unknown = || not_modelled(&format!("llvm.amdgcn.{name} on these types in wave{lanes}"));
        if frame.active != ones(lanes as u32) as u64 {
            return Err(not_modelled(&format!("llvm.amdgcn.{name} with some lanes off")));
        }
        let is_flag = |&argument: &Value| body.ty(argument) == Type::I1;
        let (flags, mut operands): (Vec<Value>, Vec<Value>) = inst.args.iter().copied().partition(is_flag);
        let constant = |value: Value| frame.scalar(value, 0).bits as usize;
        let mut matrix = Matrix::named(&name.replace('.', "_"), &self.subject.target).ok_or_else(unknown)?;
        let mut formats = [0; 3];
        if matrix.is_gfx12_5() {
            // Without the formats and the signs of C, the operands are in the usual order.
            if matrix.is_mixed {
                formats = [constant(operands.remove(0)), 0, constant(operands.remove(1))];
            }
            if body.ty(operands[2]) == Type::I16 {
                matrix.addend_signs = constant(operands.remove(2)) as u8;
            }
        }
        match flags.iter().copied().map(constant).collect::<Vec<_>>()[..] {
            // The last two flags, or those before `clamp`, are hints.
            [a, b, _, _] if a | b != 0 => return Err(not_modelled("a product of negated factors")),
            [a, b, _, _, clamp] | [a, b, clamp] => {
                matrix.make_signed((a | b << 1) as u32);
                matrix.clamp = clamp == 1;
            }
            [high] => matrix.high_half = high == 1,
            _ => {}
        }
        let controls = match operands[3..] {
            _ if !matrix.is_mfma() => formats,
            [cbsz, blgp, ..] if matrix.is_mixed => [constant(cbsz), 0, constant(blgp)],
            [_, cbsz, abid] if matrix.is_sparse => [constant(cbsz), constant(abid), 0],
            [cbsz, abid, blgp] => [cbsz, abid, blgp].map(constant),
            _ => return Err(unknown()),
        };
        let matrix = matrix.with_controls(controls).ok_or_else(unknown)?;
        self.spend(matrix.work() / PRODUCTS_PER_WORK)?;

        let fragments = |value: Value, kind: Kind, (first, pitch): (usize, usize)| -> Fragments {
            let (ty, width) = (body.ty(value), kind.width());
            let elements = |lane| regroup(frame.get(value, lane), width_of(ty), width, (ty.bits() / width) as usize);
            let used = |lane| elements(lane).skip(first / width as usize).step_by(pitch / width as usize);
            (0..lanes).flat_map(used).map(|scalar| scalar.to_number(kind)).collect()
        };
        let bits = |value: Value, lane: usize| to_pieces(frame.get(value, lane), body.ty(value), 64)[0];
        let mut factors = [0, 1]
            .map(|side| fragments(operands[side], matrix.inputs[side], (0, matrix.inputs[side].width() as usize)));
        if matrix.is_sparse {
            factors[0] = matrix.densify(&factors[0], lanes, |lane| bits(operands[3], lane));
        }
        if matrix.is_gfx12_5() && name.contains("scale") {
            for (side, factor) in factors.iter_mut().enumerate() {
                let [half, format, scale] = [3, 4, 5].map(|index| operands[index + 3 * side]);
                let scales = Scales { half: constant(half), format: constant(format) };
                // The constant zero scales by one.
                let is_one = body.as_int(scale) == Some(0);
                let bytes = |lane| if is_one { Bits::known(u64::MAX / 0xff * 0x7f) } else { bits(scale, lane) };
                matrix.scale_lines(side, factor, scales, bytes).ok_or_else(unknown)?;
            }
        }
        // Two constant zeros ask for no scaling.
        if matrix.is_mixed && matrix.is_mfma() && [6, 8].iter().any(|&scale| body.as_int(operands[scale]) != Some(0)) {
            for (side, factor) in factors.iter_mut().enumerate() {
                let (byte, scale) = (constant(operands[5 + 2 * side]) as u32 & 3, operands[6 + 2 * side]);
                (factor.len() >= 32 * lanes).then_some(()).ok_or_else(unknown)?;
                matrix.scale(side, factor, lanes, |lane| bits(scale, lane) >> (8 * byte));
            }
        }
        let (first, pitch) = matrix.spacing(matrix.result);
        let mut sums = fragments(operands[2], matrix.addend, matrix.spacing(matrix.addend));
        matrix.multiply_add(lanes, &factors[0], &factors[1], &mut sums).ok_or_else(unknown)?;

        let width = matrix.result.width();
        for (lane, sums) in sums.chunks(sums.len() / lanes).enumerate() {
            // gfx11 leaves the other halves undefined, unless the result is tied to C.
            let kept =
                regroup(frame.get(operands[2], lane), width_of(inst.ty), width, (inst.ty.bits() / width) as usize);
            let mut elements: Vec<_> =
                kept.map(|old| if name.ends_with("tied") { old } else { Scalar::unknown(width) }).collect();
            let places = elements.iter_mut().skip(first / width as usize).step_by(pitch / width as usize);
            places.zip(sums).for_each(|(place, &sum)| *place = Scalar::from_number(matrix.result, sum));
            out.extend(regroup(&elements, width, width_of(inst.ty), inst.ty.lanes() as usize));
        }
        Ok(())
    }
}
