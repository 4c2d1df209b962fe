//! Changes of the float mode.
//!
//! Plain IR does not order its arithmetic with such a change, so in a function that makes one, any operation may see
//! either mode. Its result then stands for both.

use gfxc_ir::{Body, CastOp, Inst, Intrinsic, Op};

use crate::float::{F16, Format};
use crate::hardware::alu::Mode;
use crate::hardware::bits::ones;
use crate::interpreter::value::{Note, Scalar};

const HW_REG_MODE: u64 = 1;
const ROUNDING: u32 = 0xf;
pub(crate) const DENORMALS: u32 = 0xf0;
/// Division and roots are expanded for rounding to nearest, and are this many units off under another.
const ROUNDING_ERROR: f32 = 4.0;

/// The bits of MODE that an instruction may change. `None` if it is no change of the mode that we can follow.
pub(crate) fn changed_bits(body: &Body, inst: &Inst) -> Option<u32> {
    match inst.op {
        Op::Intrinsic(Intrinsic::SetRounding) => Some(ROUNDING),
        Op::Target(intrinsic) if intrinsic.name() == "s.setreg" => {
            let selector =
                body.as_int(inst.args[0]).map(|bits| bits as u64).filter(|selector| selector & 63 == HW_REG_MODE)?;
            let bits = (ones((selector >> 11 & 31) as u32 + 1) << (selector >> 6 & 31)) as u32;
            (bits & !(ROUNDING | DENORMALS | Mode::F16_SATURATES) == 0).then_some(bits)
        }
        _ => None,
    }
}

/// Widens the results of `inst` to all that the `open` bits of MODE allow.
pub(crate) fn loosen(inst: &Inst, open: u32, results: &mut [Scalar]) {
    let computes = match inst.op {
        Op::Cast(cast) => cast != CastOp::Bitcast,
        Op::Target(intrinsic) => intrinsic.effects().is_removable(),
        other => matches!(other, Op::Binary(_) | Op::Intrinsic(_)),
    };
    let Some(format) = Format::of(inst.ty).filter(|_| computes) else { return };
    for scalar in results.iter_mut().filter(|scalar| scalar.undefined == 0) {
        let magnitude = format.widen(scalar.bits as u64).abs();
        let may_saturate = open & ROUNDING != 0 || open & Mode::F16_SATURATES != 0 && format == F16;
        if may_saturate && magnitude >= format.largest()
            || open & DENORMALS != 0 && magnitude < format.smallest_normal()
        {
            *scalar = Scalar::unknown(format.bits());
        } else if open & ROUNDING != 0 {
            let ulps = if let Note::Near(_, ulps) = scalar.note { ulps } else { 0.0 };
            scalar.note = Note::Near(format, ulps + ROUNDING_ERROR);
        }
    }
}
