//! The widths of an image instruction's data and address.

use crate::{Features, Generation, Modifiers, Op, Role, Target, Traits, op};
use smallvec::SmallVec;

pub(super) fn image_data_dwords(op: Op, mods: &Modifiers, role: Role, target: &Target) -> u8 {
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
