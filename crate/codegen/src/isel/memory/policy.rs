//! What a memory intrinsic's `aux` argument and metadata ask of the caches.

use gfxc_ir::{Access, AccessFlags, Align, Ordering, Value, space};
use gfxc_isa::{Cache, Features, Generation};

use crate::isel::Selector;
use crate::mir::{Direction, Semantics};

/// A bit of the `aux` argument of buffer and image intrinsics.
pub const VOLATILE: u32 = 1 << 31;

pub fn direction_of(writes: bool, is_atomic: bool) -> Direction {
    match (is_atomic, writes) {
        (true, _) => Direction::Update(true),
        (false, true) => Direction::Store,
        (false, false) => Direction::Load,
    }
}

impl Selector<'_> {
    /// The bits that this processor has.
    pub(in crate::isel) fn intrinsic_policy(&self, aux: u32, direction: Direction) -> Cache {
        let known = match self.b.target.generation() {
            Generation::Gfx12 => 0x1f,
            Generation::Gfx10 | Generation::Gfx11 => 0x7,
            _ if self.b.has(Features::GFX90A_INSTS) => 0x13,
            _ => 0x3,
        };
        // An atomic's lowest bit says whether it returns.
        Cache(aux as u8 & known & !u8::from(matches!(direction, Direction::Update(_))))
    }

    pub(in crate::isel) fn intrinsic_semantics(
        &self,
        call: Value,
        aux: u32,
        direction: Direction,
    ) -> Option<Semantics> {
        let hints = self.body[call].hints.as_deref().cloned().unwrap_or_default();
        let mut access = Access { flags: hints.access, ..Access::plain(Align::DWORD) };
        access.flags.set(AccessFlags::VOLATILE, aux & VOLATILE != 0);
        match hints.scope {
            Some(scope) => (access.ordering, access.scope) = (Ordering::Monotonic, scope),
            None if matches!(direction, Direction::Update(_)) => return None,
            None => {}
        }
        Semantics::of(direction, space::GLOBAL, access)
    }
}
