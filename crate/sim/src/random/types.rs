//! How random programs spell types and constants.

use gfxc_ir::Type;

use crate::float::Format;
use crate::rng::Rng;

pub(super) fn spell(ty: Type) -> String {
    match ty {
        Type::Vector(element, length) => format!("<{length} x {}>", spell(element.ty())),
        Type::Half => "half".into(),
        Type::BFloat => "bfloat".into(),
        Type::Float => "float".into(),
        Type::Double => "double".into(),
        _ => format!("i{}", ty.bits()),
    }
}

/// The type's part of an intrinsic's name.
pub(super) fn mangle(ty: Type) -> String {
    let vector = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
    let kind = match ty.element() {
        Type::BFloat => "bf",
        element if element.is_float() => "f",
        _ => "i",
    };
    format!("{vector}{kind}{}", ty.element_bits())
}

/// An integer constant with `value` in every element.
pub(super) fn splat(ty: Type, value: i128) -> String {
    elements(ty, || value.to_string())
}

pub(super) fn constant(ty: Type, rng: &mut Rng) -> String {
    let width = ty.element_bits();
    elements(ty, || match Format::of(ty) {
        Some(format) => {
            let bits = if rng.percent(85) { rng.ordinary_float(format) } else { rng.float(format) };
            format!("0x{:016X}", format.widen(bits).to_bits())
        }
        None => ((rng.integer(width) << (128 - width)) as i128 >> (128 - width)).to_string(),
    })
}

fn elements(ty: Type, mut element: impl FnMut() -> String) -> String {
    if !ty.is_vector() {
        return element();
    }
    let elements: Vec<_> = (0..ty.lanes()).map(|_| format!("{} {}", spell(ty.element()), element())).collect();
    format!("<{}>", elements.join(", "))
}
