//! Where arguments and results go, and which registers survive a call.

use smallvec::SmallVec;
use std::cell::LazyCell;

use gfxc_ir::{Align, AttrFlags, Attributes, CallConv, Type, Types};
use gfxc_isa::{Features, Reg, Target};

use super::Needs;
use crate::target::register::{PhysReg, RegisterSet};

/// The registers that a function of this convention must leave as it found them.
pub fn preserved(conv: CallConv, target: &Target) -> RegisterSet {
    let mut set = RegisterSet::default();
    let mut add = |tuples: &[Reg]| tuples.iter().for_each(|&tuple| set.insert_tuple(tuple));
    match conv {
        CallConv::C | CallConv::Fast | CallConv::Cold => {
            add(&[Reg::sgpr(30, 10), Reg::sgpr(48, 8), Reg::sgpr(64, 8), Reg::sgpr(80, 8), Reg::sgpr(96, 10)]);
        }
        CallConv::Gfx | CallConv::GfxWholeWave => add(&[Reg::sgpr(4, 30), Reg::sgpr(64, 42)]),
        CallConv::CsChainPreserve => return (8..256).map(PhysReg::vector).collect(),
        _ => return set,
    }
    (40..256).step_by(16).for_each(|first| add(&[Reg::vgpr(first, 8)]));
    if target.has(Features::GFX90A_INSTS) {
        (32..256).step_by(32).for_each(|first| add(&[Reg::agpr(first, 32)]));
    }
    set
}

/// How many registers or stack slots a value takes. Narrow elements get one each, but for pairs of 16-bit ones.
pub fn word_count(types: &Types, ty: Type, target: &Target) -> usize {
    let count = |(leaf, _): (Type, u64)| match leaf.element_bits() {
        16 if target.has(Features::INSTS_16_BIT) => leaf.lanes().div_ceil(2),
        bits => leaf.lanes() * bits.div_ceil(32),
    };
    match ty {
        _ if ty.is_aggregate() => types.leaves(ty).into_iter().map(count).sum::<u32>() as usize,
        _ if ty.is_sized() => count((ty, 0)) as usize,
        _ => 0,
    }
}

/// Whether a shader returns a scalar or vector in VGPRs. A `double`, and a pair of `bfloat`, travel as integers.
pub fn is_returned_in_vgprs(leaf: Type, target: &Target) -> bool {
    match leaf.element() {
        Type::BFloat => !leaf.is_vector() || !target.has(Features::INSTS_16_BIT),
        element => matches!(element, Type::Half | Type::Float),
    }
}

/// A result that is too large for the registers is stored through a pointer, passed before the other arguments.
pub fn is_result_in_memory(conv: CallConv, types: &Types, ty: Type, target: &Target) -> bool {
    !conv.is_entry() && word_count(types, ty, target) > if conv.is_gfx() { 136 } else { 32 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(PhysReg),
    /// Bytes from the stack pointer at the call.
    Stack(u32),
}

#[derive(Clone, Debug)]
pub enum Argument {
    Words(SmallVec<[Location; 2]>),
    /// `byval`: a copy of the pointee lies on the stack.
    Copied {
        offset: u32,
        size: u32,
        align: Align,
    },
}

pub struct Signature {
    /// The pointer to a large result comes first.
    pub arguments: Vec<Argument>,
    pub result_in_memory: bool,
    pub stack_bytes: u32,
}

impl Signature {
    /// For callable and chain functions. `attrs` are the function's, where they are known.
    pub fn new(
        conv: CallConv,
        attrs: &Attributes,
        result: Type,
        params: &mut dyn Iterator<Item = (Type, &Attributes)>,
        types: &Types,
        target: &Target,
    ) -> Signature {
        let (scalars, vectors, has_implicit_inputs) = match conv {
            CallConv::Gfx | CallConv::GfxWholeWave => (4..30, 0..32, false),
            _ if conv.is_chain() => (0..105, 8..256, false),
            _ => (if target.has(Features::FLAT_SCRATCH_ABI) { 0 } else { 4 }..30, 0..31, true),
        };
        // An attribute that rules an implicit input out frees its registers.
        let allowed = LazyCell::new(|| Needs::allowed_by(attrs));
        let is_implicit = |index: u16| {
            Needs::PASSED
                .into_iter()
                .any(|(need, first, count)| (first..first + count as u16).contains(&index) && allowed.contains(need))
        };
        let mut scalars = scalars.filter(|&index| !(has_implicit_inputs && is_implicit(index))).map(PhysReg::scalar);
        let mut vectors = vectors.map(PhysReg::vector);
        let result_in_memory = is_result_in_memory(conv, types, result, target);
        let mut arguments = Vec::new();
        if result_in_memory {
            arguments.push(Argument::Words(vectors.next().map(Location::Register).into_iter().collect()));
        }
        let mut stack_bytes = 0u64;
        let mut reserve = |size: u64, align: Align| {
            let offset = align.round_up(stack_bytes);
            stack_bytes = offset.saturating_add(size).min(u32::MAX.into());
            offset as u32
        };
        for (index, (ty, attrs)) in params.enumerate() {
            arguments.push(match attrs.byval {
                // The callee takes it from exec.
                _ if index == 0 && conv == CallConv::GfxWholeWave => Argument::Words(SmallVec::new()),
                Some(pointee) => {
                    let align = attrs.align.unwrap_or(types.abi_align(pointee)).max(Align::DWORD);
                    let size = Align::DWORD.round_up(types.alloc_size(pointee).max(4)).min(u32::MAX.into());
                    Argument::Copied { offset: reserve(size, align), size: size as u32, align }
                }
                None => {
                    let place = |_| {
                        if conv.is_gfx() && ty == Type::I1 {
                            return Location::Stack(reserve(4, Align::DWORD));
                        }
                        let scalar = attrs.has(AttrFlags::INREG).then(|| scalars.next()).flatten();
                        let register = scalar.or_else(|| vectors.next());
                        register.map_or_else(|| Location::Stack(reserve(4, Align::DWORD)), Location::Register)
                    };
                    Argument::Words((0..word_count(types, ty, target)).map(place).collect())
                }
            });
        }
        Signature { arguments, result_in_memory, stack_bytes: stack_bytes as u32 }
    }

    pub fn registers(&self) -> impl Iterator<Item = PhysReg> + '_ {
        let words = self.arguments.iter().flat_map(|argument| match argument {
            Argument::Words(words) => words.as_slice(),
            Argument::Copied { .. } => &[],
        });
        words.filter_map(|location| match *location {
            Location::Register(place) => Some(place),
            Location::Stack(_) => None,
        })
    }
}
