//! Intrinsics that make a mask of a vector's elements, or pick elements by one.

use gfxc_ir::{Inst, Intrinsic};

use crate::Stop;
use crate::interpreter::value::{Scalar, ones, width_of};

/// `None` for any other intrinsic. What is not fully defined, where it decides, makes the whole result poison.
pub(super) fn evaluate(intrinsic: Intrinsic, inst: &Inst, operands: [&[Scalar]; 3]) -> Option<Vec<Scalar>> {
    let has_meaning = (Intrinsic::ActiveLaneMask..=Intrinsic::Match).contains(&intrinsic);
    let poison = |_| vec![Scalar::POISON; inst.ty.lanes() as usize];
    has_meaning.then(|| meaning(intrinsic, inst, operands).unwrap_or_else(poison))
}

fn meaning(intrinsic: Intrinsic, inst: &Inst, [a, b, c]: [&[Scalar]; 3]) -> Result<Vec<Scalar>, Stop> {
    let numbers =
        |scalars: &[Scalar]| scalars.iter().map(|scalar| scalar.decide("a mask")).collect::<Result<Vec<_>, _>>();
    let mask = |is_set: &dyn Fn(u128) -> bool| {
        (0..inst.ty.lanes()).map(|at| Scalar::exact(is_set(at.into()).into())).collect()
    };
    let chosen =
        || Ok::<Vec<_>, Stop>(a.iter().zip(numbers(b)?).filter(|pair| pair.1 == 1).map(|pair| *pair.0).collect());
    Ok(match intrinsic {
        Intrinsic::ActiveLaneMask => {
            let (base, end) = (numbers(a)?[0], numbers(b)?[0]);
            mask(&|at| base.checked_add(at).is_some_and(|index| index < end))
        }
        Intrinsic::ReadAfterWriteMask | Intrinsic::WriteAfterReadMask => {
            let distance = i128::from(numbers(b)?[0].wrapping_sub(numbers(a)?[0]) as i64) / numbers(c)?[0] as i128;
            let is_harmless = distance == 0 || (distance < 0 && intrinsic == Intrinsic::WriteAfterReadMask);
            mask(&|at| is_harmless || at < distance.unsigned_abs())
        }
        Intrinsic::CountTrailingZeroElements => {
            let zeros = numbers(a)?.iter().take_while(|&&element| element == 0).count();
            let is_poison = (zeros == a.len() && b[0].bits == 1) || a.len() as u128 > ones(width_of(inst.ty));
            vec![if is_poison { Scalar::POISON } else { Scalar::exact(zeros as u128) }]
        }
        Intrinsic::LastActive => vec![chosen()?.pop().unwrap_or(c[0])],
        Intrinsic::Compress => {
            let packed = chosen()?;
            [&packed, &c[packed.len()..]].concat()
        }
        _ => {
            let (elements, needles, is_on) = (numbers(a)?, numbers(b)?, numbers(c)?);
            mask(&|at| is_on[at as usize] == 1 && needles.contains(&elements[at as usize]))
        }
    })
}
