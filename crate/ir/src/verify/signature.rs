//! Matches a call of an intrinsic against a signature in the notation of `intrinsic/amdgpu.txt`.

use smallvec::SmallVec;

use super::Verifier;
use crate::{Intrinsic, Op, Type, Value};

/// Says what is wrong, if anything.
pub(super) fn check(verifier: &Verifier, value: Value, signature: &str) -> Result<(), String> {
    let (types, body) = (&verifier.module.types, verifier.body);
    let inst = &body[value];
    let (results, params) = signature.split_once("<-").expect("every signature has an arrow");
    let mut open = SmallVec::new();
    let mut expect = |pattern: &str, ty: Type, what: &dyn Fn() -> String| match matches(pattern, ty, &mut open) {
        Ok(()) => Ok(()),
        Err(Wanted::Kind(kind)) => Err(format!("{} must be {kind}, not `{}`", what(), types.display(ty))),
        Err(Wanted::Type(wanted)) => {
            Err(format!("{} must be `{}`, not `{}`", what(), types.display(wanted), types.display(ty)))
        }
    };

    let result = || "the result".to_owned();
    match (results.split_ascii_whitespace().count(), inst.ty) {
        (0, ty) => expect("void", ty, &result)?,
        (1, ty) => expect(results.trim(), ty, &result)?,
        (count, Type::Struct(id)) if types.structs[id].fields.len() == count => {
            for (pattern, &field) in results.split_ascii_whitespace().zip(&types.structs[id].fields) {
                expect(pattern, field, &|| "a member of the result".to_owned())?;
            }
        }
        (count, _) => return Err(format!("the result must be a struct of {count} members")),
    }

    let patterns = params.split_ascii_whitespace().filter(|&pattern| pattern != "...");
    let (count, given) = (patterns.clone().count(), inst.args.len());
    if given < count || (given > count && !params.ends_with("...")) {
        return Err(format!("it takes {count} arguments, not {given}"));
    }
    for (index, (pattern, &arg)) in patterns.zip(&inst.args).enumerate() {
        let what = || format!("argument {}", index + 1);
        expect(pattern.trim_start_matches('#'), body.ty(arg), &what)?;
        if pattern.starts_with('#') && !verifier.is_immediate(arg) {
            return Err(format!("{} must be a constant", what()));
        }
    }
    match inst.op {
        Op::Intrinsic(intrinsic) if !shapes_agree(verifier, intrinsic, value) => {
            Err("its types do not fit together".into())
        }
        _ => Ok(()),
    }
}

enum Wanted {
    Kind(&'static str),
    Type(Type),
}

fn matches(pattern: &str, ty: Type, open: &mut SmallVec<[Type; 8]>) -> Result<(), Wanted> {
    let (fits, kind) = match pattern {
        "I" => (ty.element().is_int(), "an integer type"),
        "F" => (ty.element().is_float(), "a floating-point type"),
        "P" => (ty.element().is_ptr(), "a pointer"),
        "V" => (ty.is_vector(), "a vector"),
        "T" => (ty.is_sized(), "a value"),
        _ => {
            let wanted = match *pattern.as_bytes() {
                [digit @ b'0'..=b'9'] => open[usize::from(digit - b'0')],
                [b'b', digit @ b'0'..=b'9'] => open[usize::from(digit - b'0')].with_element(Type::I1),
                _ => fixed_type(pattern).expect("the tables hold only known types"),
            };
            return if ty == wanted { Ok(()) } else { Err(Wanted::Type(wanted)) };
        }
    };
    open.push(ty);
    if fits { Ok(()) } else { Err(Wanted::Kind(kind)) }
}

fn fixed_type(pattern: &str) -> Option<Type> {
    Some(match pattern {
        "void" => Type::Void,
        "md" => Type::Metadata,
        "f16" => Type::Half,
        "bf16" => Type::BFloat,
        "f32" => Type::Float,
        "f64" => Type::Double,
        _ => match pattern.split_at_checked(1)? {
            ("i", bits) => Type::Int(bits.parse().ok()?),
            ("p", space) => Type::Ptr(space.parse().ok()?),
            ("v", rest) => {
                let (len, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
                fixed_type(element)?.vector_of(len.parse().ok()?)
            }
            _ => return None,
        },
    })
}

/// The rules that the notation cannot state.
fn shapes_agree(verifier: &Verifier, intrinsic: Intrinsic, value: Value) -> bool {
    use Intrinsic::*;
    let body = verifier.body;
    let (ty, args) = (body.ty(value), &body[value].args);
    let arg = |index: usize| body.ty(args[index]);
    let same_shape = |a: Type, b: Type| a.with_element(Type::I1) == b.with_element(Type::I1);
    let lies_in = |part: Type, whole: Type, at: Value| {
        let end = body.as_uint(at).unwrap_or(0).saturating_add(part.lanes().into());
        part.element() == whole.element() && end <= whole.lanes().into()
    };
    match intrinsic {
        SCmp | UCmp => same_shape(ty, arg(0)) && ty.element_bits() > 1,
        LRound | LlRound | LRint | LlRint | FpToSiSat | FpToUiSat | FpTruncRound | FromSmallFloat | ToSmallFloat => {
            same_shape(ty, arg(0))
        }
        IsFpClass => ty == arg(0).with_element(Type::I1),
        Ldexp | PtrMask => same_shape(ty, arg(1)),
        PowI => arg(1).is_int(),
        BSwap => ty.element_bits() % 16 == 0,
        ReduceFAdd | ReduceFMul => ty == arg(1).element(),
        _ if (ReduceAdd..=ReduceFMinimum).contains(&intrinsic) => ty == arg(0).element(),
        VectorExtract => lies_in(ty, arg(0), args[1]),
        VectorInsert => lies_in(arg(1), ty, args[2]),
        SpliceLeft | SpliceRight => body.as_uint(args[2]).is_some_and(|offset| offset <= ty.lanes().into()),
        _ if (Interleave2..=Interleave8).contains(&intrinsic) => {
            ty == arg(0).vector_of(args.len() as u32 * arg(0).lanes())
        }
        _ if (Deinterleave2..=Deinterleave8).contains(&intrinsic) => {
            let types = &verifier.module.types;
            let joined = |(part, _): (Type, u64)| part.vector_of(types.member_count(ty) as u32 * part.lanes());
            types.member(ty, 0).map(joined) == Some(arg(0))
        }
        PartialAdd | PartialFAdd => {
            ty.is_vector() && arg(1) == ty.vector_of(arg(1).lanes()) && arg(1).lanes().is_multiple_of(ty.lanes())
        }
        ActiveLaneMask => ty.element() == Type::I1 && arg(0).is_int(),
        ReadAfterWriteMask | WriteAfterReadMask => ty.element() == Type::I1 && body.as_int(args[2]) > Some(0),
        CountTrailingZeroElements => ty.is_int() && arg(0).element().is_int(),
        LastActive => ty == arg(0).element(),
        Match => {
            ty == arg(0).with_element(Type::I1) && arg(0).element().is_int() && arg(0).element() == arg(1).element()
        }
        _ if (HistogramAdd..=HistogramMin).contains(&intrinsic) => arg(0).is_vector() && arg(1).is_int(),
        StepVector => ty.element().is_int(),
        _ if (SMulFix..=UDivFixSat).contains(&intrinsic) => {
            let sign_bits = u64::from(intrinsic.name().starts_with('s'));
            let fits = |scale: u64| scale + sign_bits <= ty.element_bits().into();
            body.as_uint(args[2]).is_some_and(fits) && 2 * ty.element_bits() <= crate::limit::INT_BITS
        }
        MemCpy | MemMove => arg(0).is_ptr() && arg(1).is_ptr() && arg(2).is_int(),
        MemSet | MemSetPattern => arg(0).is_ptr() && arg(2).is_int(),
        MaskedLoad | ExpandLoad | VaStart | VaEnd | VaCopy | StackRestore | ObjectSize => arg(0).is_ptr(),
        MaskedStore | CompressStore => arg(1).is_ptr(),
        MaskedGather => same_shape(ty, arg(0)),
        MaskedScatter => same_shape(arg(0), arg(1)),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TargetIntrinsic;

    #[test]
    fn every_signature_is_well_formed() {
        let generic = Intrinsic::ALL.iter().map(|intrinsic| intrinsic.signature());
        for signature in generic.chain(TargetIntrinsic::all().map(TargetIntrinsic::signature)) {
            let mut open = 0;
            for pattern in signature.split(' ').map(|pattern| pattern.trim_start_matches('#')) {
                match pattern.trim_start_matches('b').parse::<u32>() {
                    Ok(index) => assert!(index < open, "{signature}"),
                    _ if "IFPVT".contains(pattern) => open += 1,
                    _ => assert!(matches!(pattern, "<-" | "...") || fixed_type(pattern).is_some(), "{signature}"),
                }
            }
        }
    }

    #[test]
    fn every_target_intrinsic_is_found_by_its_name() {
        for intrinsic in TargetIntrinsic::all() {
            assert_eq!(TargetIntrinsic::from_name(intrinsic.name()), Some(intrinsic));
        }
        assert_eq!(TargetIntrinsic::from_name("workitem.id"), None);
    }
}
