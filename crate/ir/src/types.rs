//! Types, and their sizes in AMDGPU's data layout. As in llc, a module's own `target datalayout` has no effect.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Align, space};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId, "array");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StructId(u32);
entity_impl!(StructId, "struct");

/// What a vector can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    Ptr(u32),
}

/// Equal types compare equal: structs are interned by their fields, whatever their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    /// A pointer into one of the address spaces in [`space`].
    Ptr(u32),
    Vector(Scalar, u32),
    Array(ArrayId),
    Struct(StructId),
    Token,
    Metadata,
}

impl Scalar {
    pub fn ty(self) -> Type {
        match self {
            Scalar::Int(bits) => Type::Int(bits),
            Scalar::Half => Type::Half,
            Scalar::BFloat => Type::BFloat,
            Scalar::Float => Type::Float,
            Scalar::Double => Type::Double,
            Scalar::Fp128 => Type::Fp128,
            Scalar::Ptr(space) => Type::Ptr(space),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) => bits,
            Scalar::Half | Scalar::BFloat => 16,
            Scalar::Float => 32,
            Scalar::Double => 64,
            Scalar::Fp128 => 128,
            Scalar::Ptr(space) => space::pointer_bits(space),
        }
    }
}

impl Type {
    pub const I1: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);

    /// A scalar itself, or a vector's element.
    pub fn scalar(self) -> Option<Scalar> {
        Some(match self {
            Type::Int(bits) => Scalar::Int(bits),
            Type::Half => Scalar::Half,
            Type::BFloat => Scalar::BFloat,
            Type::Float => Scalar::Float,
            Type::Double => Scalar::Double,
            Type::Fp128 => Scalar::Fp128,
            Type::Ptr(space) => Scalar::Ptr(space),
            Type::Vector(element, _) => element,
            _ => return None,
        })
    }

    /// A vector's element type; any other type is returned as it is.
    pub fn element(self) -> Type {
        match self {
            Type::Vector(element, _) => element.ty(),
            _ => self,
        }
    }

    /// A vector's length, else 1.
    pub fn lanes(self) -> u32 {
        match self {
            Type::Vector(_, len) => len,
            _ => 1,
        }
    }

    /// A type of the same shape, scalar or vector, that holds `element`.
    pub fn with_element(self, element: Type) -> Type {
        match self {
            Type::Vector(_, len) => element.vector_of(len),
            _ => element,
        }
    }

    /// A vector of `len` of this scalar type.
    pub fn vector_of(self, len: u32) -> Type {
        Type::Vector(self.scalar().expect("vectors hold scalars"), len)
    }

    /// The bits in a scalar or a whole vector; 0 for other types.
    pub fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bits in a scalar or in one element of a vector; 0 for other types.
    pub fn element_bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits,
            _ => self.scalar().map_or(0, Scalar::bits),
        }
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn address_space(self) -> Option<u32> {
        match self.element() {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// A scalar integer. Ask `ty.element().is_int()` to include vectors.
    pub fn is_int(self) -> bool {
        matches!(self, Type::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Half | Type::BFloat | Type::Float | Type::Double | Type::Fp128)
    }

    pub fn is_ptr(self) -> bool {
        matches!(self, Type::Ptr(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    /// An array or a struct.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Array(_) | Type::Struct(_))
    }

    /// Whether values of this type can be in memory.
    pub fn is_sized(self) -> bool {
        !matches!(self, Type::Void | Type::Token | Type::Metadata)
    }
}

#[derive(Clone, Debug)]
pub struct ArrayType {
    pub element: Type,
    pub len: u64,
    shape: Shape,
}

#[derive(Clone, Debug)]
pub struct StructType {
    pub fields: Vec<Type>,
    /// Each field's offset in bytes.
    pub offsets: Vec<u64>,
    pub packed: bool,
    /// The first name that the input gave to a struct with these fields.
    pub name: Option<String>,
    shape: Shape,
}

/// Facts about an aggregate that would take a walk to find. The counts saturate.
#[derive(Clone, Copy, Debug)]
struct Shape {
    size: u64,
    align: Align,
    depth: u32,
    nodes: u64,
    named_barriers: u64,
}

/// A module's arrays and structs.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub arrays: PrimaryMap<ArrayId, ArrayType>,
    pub structs: PrimaryMap<StructId, StructType>,
    array_ids: FxHashMap<(Type, u64), ArrayId>,
    struct_ids: FxHashMap<(Vec<Type>, bool), StructId>,
    /// `target("amdgcn.named.barrier", 0)`, which is laid out as a struct of four dwords but equals no other.
    named_barrier: Option<StructId>,
}

impl Types {
    /// Whether each id stands for the same type in both.
    pub fn is_same_as(&self, other: &Types) -> bool {
        self.array_ids == other.array_ids
            && self.struct_ids == other.struct_ids
            && self.named_barrier == other.named_barrier
    }

    pub fn intern_named_barrier(&mut self) -> Type {
        let shape = Shape { size: 16, align: Align::covering(4), depth: 1, nodes: 5, named_barriers: 1 };
        let (fields, offsets) = (vec![Type::I32; 4], vec![0, 4, 8, 12]);
        let structs = &mut self.structs;
        let add = || structs.push(StructType { fields, offsets, packed: false, name: None, shape });
        Type::Struct(*self.named_barrier.get_or_insert_with(add))
    }

    pub fn is_named_barrier(&self, ty: Type) -> bool {
        self.named_barrier.map(Type::Struct) == Some(ty)
    }

    /// How many named barriers `ty` holds. Each takes 16 bytes of it.
    pub fn named_barriers(&self, ty: Type) -> u64 {
        self.shape(ty).named_barriers
    }

    pub fn intern_array(&mut self, element: Type, len: u64) -> Type {
        let inner = self.shape(element);
        let shape = Shape {
            size: inner.size.saturating_mul(len),
            align: inner.align,
            depth: inner.depth + 1,
            nodes: inner.nodes.saturating_mul(len).saturating_add(1),
            named_barriers: inner.named_barriers.saturating_mul(len),
        };
        let arrays = &mut self.arrays;
        Type::Array(
            *self.array_ids.entry((element, len)).or_insert_with(|| arrays.push(ArrayType { element, len, shape })),
        )
    }

    pub fn intern_struct(&mut self, fields: Vec<Type>, packed: bool) -> Type {
        let key = (fields, packed);
        if let Some(&id) = self.struct_ids.get(&key) {
            return Type::Struct(id);
        }
        let mut shape = Shape { size: 0, align: Align::BYTE, depth: 1, nodes: 1, named_barriers: 0 };
        let mut offsets = Vec::with_capacity(key.0.len());
        for &field in &key.0 {
            let inner = self.shape(field);
            let align = if packed { Align::BYTE } else { inner.align };
            let offset = align.round_up(shape.size);
            offsets.push(offset);
            shape.size = offset.saturating_add(inner.size);
            shape.align = shape.align.max(align);
            shape.depth = shape.depth.max(inner.depth + 1);
            shape.nodes = shape.nodes.saturating_add(inner.nodes);
            shape.named_barriers = shape.named_barriers.saturating_add(inner.named_barriers);
        }
        shape.size = shape.align.round_up(shape.size);
        let id = self.structs.push(StructType { fields: key.0.clone(), offsets, packed, name: None, shape });
        self.struct_ids.insert(key, id);
        Type::Struct(id)
    }

    /// The unpacked struct of these fields, if the module has it. `{T, i1}` exists for `i32`, `i64` and the type of
    /// every `atomicrmw`, so that passes can make a `cmpxchg`.
    pub fn find_struct(&self, fields: &[Type]) -> Option<Type> {
        self.struct_ids.get(&(fields.to_vec(), false)).map(|&id| Type::Struct(id))
    }

    /// The bytes that a load or store of `ty` touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        if ty.is_aggregate() { self.shape(ty).size } else { u64::from(ty.bits().div_ceil(8)) }
    }

    /// The distance between elements in an array of `ty`.
    pub fn alloc_size(&self, ty: Type) -> u64 {
        self.shape(ty).size
    }

    pub fn abi_align(&self, ty: Type) -> Align {
        self.shape(ty).align
    }

    /// How deeply arrays and structs nest in `ty`. The reader bounds this, so a walk over a type may recurse.
    pub fn depth(&self, ty: Type) -> u32 {
        self.shape(ty).depth
    }

    /// How many members a full walk of `ty` visits, itself included. The reader bounds this for the types of values.
    pub fn node_count(&self, ty: Type) -> u64 {
        self.shape(ty).nodes
    }

    /// How many members an array, struct or vector has; 0 for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Array(id) => self.arrays[id].len,
            Type::Struct(id) => self.structs[id].fields.len() as u64,
            Type::Vector(_, len) => len.into(),
            _ => 0,
        }
    }

    /// The type and byte offset of a member of an array, struct or vector; `None` if out of range.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        if index >= self.member_count(ty) {
            return None;
        }
        Some(match ty {
            Type::Array(id) => (self.arrays[id].element, index.wrapping_mul(self.alloc_size(self.arrays[id].element))),
            Type::Struct(id) => (self.structs[id].fields[index as usize], self.structs[id].offsets[index as usize]),
            _ => (ty.element(), index * u64::from(ty.element_bits()) / 8),
        })
    }

    /// The scalars and vectors in `ty`, in order, each with its byte offset.
    pub fn leaves(&self, ty: Type) -> Vec<(Type, u64)> {
        let mut leaves = Vec::new();
        let mut pending = vec![(ty, 0)];
        while let Some((ty, offset)) = pending.pop() {
            if ty.is_aggregate() {
                let members = (0..self.member_count(ty)).rev().filter_map(|index| self.member(ty, index));
                pending.extend(members.map(|(member, at)| (member, offset + at)));
            } else if ty.is_sized() {
                leaves.push((ty, offset));
            }
        }
        leaves
    }

    fn shape(&self, ty: Type) -> Shape {
        let bytes = u64::from(ty.bits().div_ceil(8));
        let align = match ty {
            Type::Array(id) => return self.arrays[id].shape,
            Type::Struct(id) => return self.structs[id].shape,
            Type::Int(_) => Align::covering(bytes.min(8)),
            _ => Align::covering(bytes),
        };
        Shape { size: align.round_up(bytes), align, depth: 0, nodes: 1, named_barriers: 0 }
    }
}
