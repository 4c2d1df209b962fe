//! Cuts values into pieces, and joins them, as if through memory. Pieces travel as lanes of a vector, which costs
//! nothing for whole dwords.

use gfxc_ir::{Builder, CastOp, Type, Value};

/// Whether every bit of the type's bytes in memory belongs to the value.
pub(crate) fn is_whole_bytes(ty: Type) -> bool {
    ty.element_bits() > 0 && ty.element_bits().is_multiple_of(8)
}

/// A type of this many bytes: dwords if possible.
pub(crate) fn bytes_type(bytes: u64) -> Type {
    let unit = 1 << bytes.trailing_zeros().min(2);
    lanes_type(unit * 8, bytes as u32 / unit)
}

fn lanes_type(bits: u32, count: u32) -> Type {
    if count == 1 { Type::Int(bits) } else { Type::Int(bits).vector_of(count) }
}

/// The lane width that divides all the pieces, and their total width.
fn measure(types: &mut dyn Iterator<Item = Type>) -> (u32, u32) {
    types.fold((32, 0), |(unit, total), ty| (unit.min(1 << ty.bits().trailing_zeros()), total + ty.bits()))
}

/// The pieces of `whole`, lowest first. Their sizes add up to its size.
pub(crate) fn split(b: &mut Builder, whole: Value, types: &[Type]) -> Vec<Value> {
    if let [ty] = *types {
        return vec![b.reinterpret(whole, ty)];
    }
    let (unit, total) = measure(&mut types.iter().copied());
    let element = b.ty(whole).element();
    let keeps_lanes = b.ty(whole).is_vector() && types.iter().all(|ty| ty.element() == element);
    let lanes = if keeps_lanes { whole } else { b.reinterpret(whole, lanes_type(unit, total / unit)) };
    let unit = b.ty(lanes).element_bits();
    let mut next = 0;
    let mut take = |b: &mut Builder, ty: Type| {
        let parts: Vec<Value> = (next..next + ty.bits() / unit).map(|lane| b.extract_element(lanes, lane)).collect();
        next += parts.len() as u32;
        let piece = if let [part] = parts[..] { part } else { b.vector(&parts) };
        b.reinterpret(piece, ty)
    };
    types.iter().map(|&ty| take(b, ty)).collect()
}

/// The type in which it is cheapest to hold these pieces side by side.
pub(crate) fn joined_type(types: &[Type]) -> Type {
    let (unit, total) = measure(&mut types.iter().copied());
    let element = types[0].element();
    let is_uniform = types.iter().all(|ty| ty.element() == element);
    if is_uniform { element.vector_of(total / element.bits()) } else { lanes_type(unit, total / unit) }
}

/// The reverse of [`split`].
pub(crate) fn join(b: &mut Builder, pieces: &[Value], ty: Type) -> Value {
    if let [piece] = *pieces {
        return b.reinterpret(piece, ty);
    }
    let types: Vec<Type> = pieces.iter().map(|&piece| b.ty(piece)).collect();
    let element = joined_type(&types).element();
    let mut lanes = Vec::new();
    for &piece in pieces {
        lanes.extend(lanes_of(b, piece, element));
    }
    let whole = b.vector(&lanes);
    b.reinterpret(whole, ty)
}

/// `value` as a list of scalars of type `element`.
pub(crate) fn lanes_of(b: &mut Builder, value: Value, element: Type) -> Vec<Value> {
    match b.ty(value).bits() / element.bits() {
        1 => vec![b.reinterpret(value, element)],
        count => {
            let vector = b.reinterpret(value, element.vector_of(count));
            (0..count).map(|lane| b.extract_element(vector, lane)).collect()
        }
    }
}

/// The type whose bytes a store of `ty` writes: itself, or a wider integer.
pub(crate) fn padded_type(ty: Type) -> Type {
    if is_whole_bytes(ty) { ty } else { Type::Int(ty.bits().next_multiple_of(8)) }
}

pub(crate) fn pad(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    if is_whole_bytes(ty) {
        return value;
    }
    let bits = b.reinterpret(value, Type::Int(ty.bits()));
    b.cast(CastOp::ZExt, bits, padded_type(ty))
}

/// The reverse of [`pad`].
pub(crate) fn unpad(b: &mut Builder, value: Value, ty: Type) -> Value {
    if is_whole_bytes(ty) {
        return value;
    }
    let bits = b.cast(CastOp::Trunc, value, Type::Int(ty.bits()));
    b.reinterpret(bits, ty)
}
