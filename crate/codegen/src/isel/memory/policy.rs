//! The memory model: cache policy, waits, write-backs and invalidations for each ordering and scope.
//!
//! The sequences are those of "Memory Model" in LLVM's AMDGPUUsage. Waits are asked for here, and are dropped later
//! where nothing can be in flight.

use gfxc_ir::{Access, AccessFlags, Align, Ordering, Scope, Value, space};
use gfxc_isa::{Cache, Features, Generation, Modifiers, Op, op};

use super::Pointer;
use crate::isel::Selector;
use crate::mir::{Flags, Inst, Opcode, Pending};

/// A bit of the `aux` argument of buffer and image intrinsics.
pub const VOLATILE: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    /// An atomic, and whether it returns the old value.
    Update(bool),
}

impl Direction {
    pub fn of(writes: bool, is_atomic: bool) -> Direction {
        match (is_atomic, writes) {
            (true, _) => Direction::Update(true),
            (false, true) => Direction::Store,
            (false, false) => Direction::Load,
        }
    }
}

/// The memories that an operation orders.
#[derive(Clone, Copy)]
struct Ordered {
    global: bool,
    /// LDS operations of one wave stay in order by themselves; only ordering them against others takes a wait.
    lds: bool,
    scope: Scope,
}

fn is_cached(address_space: u32) -> bool {
    !matches!(address_space, space::LOCAL | space::REGION)
}

impl Selector<'_> {
    fn ordered_by(&self, address_space: u32, access: Access) -> Ordered {
        let scope = match address_space {
            space::PRIVATE => Scope::SingleThread,
            space::LOCAL => access.scope.min(Scope::Workgroup),
            space::REGION => access.scope.min(Scope::Agent),
            _ => access.scope,
        };
        let crosses = !access.flags.contains(AccessFlags::ONE_ADDRESS_SPACE);
        Ordered { global: crosses || is_cached(address_space), lds: crosses, scope }
    }

    /// Whether the waves of a work-group may sit behind different first-level caches.
    fn group_spans_caches(&self) -> bool {
        self.b.target.is_wgp_mode() || self.b.has(Features::TG_SPLIT)
    }

    pub(in crate::isel) fn cache_policy(&self, address_space: u32, access: Access, direction: Direction) -> Cache {
        if !is_cached(address_space) {
            return Cache::NONE;
        }
        let updates = matches!(direction, Direction::Update(_));
        match () {
            _ if access.ordering == Ordering::Unordered => Cache::NONE,
            _ if access.is_atomic() => self.coherent_at(self.ordered_by(address_space, access).scope, direction),
            _ if access.is_volatile() && !updates => self.volatile_policy(access, direction),
            _ if access.flags.contains(AccessFlags::LAST_USE) && self.b.since(Generation::Gfx12) => Cache::TH_LU,
            _ if access.flags.contains(AccessFlags::NONTEMPORAL) => self.streaming_policy(direction),
            _ => Cache::NONE,
        }
    }

    /// The bits that make an access go past every cache that is narrower than a scope.
    fn coherent_at(&self, scope: Scope, direction: Direction) -> Cache {
        let beyond_unit = scope > Scope::Workgroup || (scope == Scope::Workgroup && self.group_spans_caches());
        match (self.b.target.generation(), scope, direction) {
            (Generation::Gfx12, Scope::System, _) => Cache::SCOPE_SYS,
            (Generation::Gfx12, Scope::Agent | Scope::Cluster, _) => Cache::SCOPE_DEV,
            (Generation::Gfx12, ..) if beyond_unit => Cache::SCOPE_SE,
            _ if self.b.has(Features::GFX942_INSTS) => match (scope, direction) {
                (Scope::System, Direction::Update(_)) => Cache::SC1,
                (_, Direction::Update(_)) | (Scope::SingleThread | Scope::Wavefront, _) => Cache::NONE,
                (Scope::System, _) => Cache::SC0 | Cache::SC1,
                (Scope::Workgroup, _) => Cache::SC0,
                _ => Cache::SC1,
            },
            (Generation::Gfx10, _, Direction::Load) if scope > Scope::Workgroup => Cache::GLC | Cache::DLC,
            (.., Direction::Load) if beyond_unit => Cache::GLC,
            _ => Cache::NONE,
        }
    }

    fn volatile_policy(&self, access: Access, direction: Direction) -> Cache {
        let coherent = self.coherent_at(Scope::System, direction);
        match self.b.target.generation() {
            Generation::Gfx11 => coherent | Cache::DLC,
            Generation::Gfx12 if access.flags.contains(AccessFlags::LAST_USE) => coherent | Cache::TH_LU,
            Generation::Gfx12 if access.flags.contains(AccessFlags::NONTEMPORAL) => coherent | Cache::TH_NT,
            _ => coherent,
        }
    }

    fn streaming_policy(&self, direction: Direction) -> Cache {
        let store_bit = if direction == Direction::Store { Cache::GLC } else { Cache::NONE };
        match self.b.target.generation() {
            Generation::Gfx12 => Cache::TH_NT,
            Generation::Gfx11 => store_bit | Cache::SLC | Cache::DLC,
            Generation::Gfx10 => store_bit | Cache::SLC,
            _ if self.b.has(Features::GFX942_INSTS) => Cache::NT,
            _ => Cache::GLC | Cache::SLC,
        }
    }

    pub(in crate::isel) fn before_access(&mut self, pointer: &Pointer, access: Access, direction: Direction) {
        let ordered = self.ordered_by(pointer.space, access);
        if direction == Direction::Load && access.ordering == Ordering::SeqCst {
            self.wait_for_scope(ordered, Pending::LOADS | Pending::STORES);
        } else if direction != Direction::Load && access.ordering.releases() {
            self.release(ordered);
        }
    }

    pub(in crate::isel) fn after_access(&mut self, pointer: &Pointer, access: Access, direction: Direction) {
        let own = match direction {
            Direction::Load | Direction::Update(true) => Pending::LOADS,
            _ => Pending::STORES,
        };
        if direction != Direction::Store && access.ordering.acquires() {
            let ordered = self.ordered_by(pointer.space, access);
            let may_be_lds = !is_cached(pointer.space) || pointer.space == space::FLAT;
            self.wait_for_scope(
                Ordered { global: is_cached(pointer.space), lds: ordered.lds && may_be_lds, ..ordered },
                own,
            );
            self.invalidate(ordered);
        } else if access.is_volatile() && !access.is_atomic() && is_cached(pointer.space) {
            self.wait(own);
        }
    }

    /// What an intrinsic's volatile bit and metadata ask for.
    fn intrinsic_access(&self, call: Value, aux: u32) -> Access {
        let hints = self.body[call].hints.as_deref().cloned().unwrap_or_default();
        let mut access = Access { flags: hints.access, ..Access::plain(Align::DWORD) };
        access.flags.set(AccessFlags::VOLATILE, aux & VOLATILE != 0);
        hints.scope.map_or(access, |scope| Access { ordering: Ordering::Monotonic, scope, ..access })
    }

    /// The bits of an intrinsic's `aux` argument that this processor has, and those that the memory model adds.
    pub(in crate::isel) fn intrinsic_policy(&self, call: Value, aux: u32, direction: Direction) -> Cache {
        const TEMPORAL_HINT: u8 = 0x7;
        let known = match self.b.target.generation() {
            Generation::Gfx12 => 0x1f,
            Generation::Gfx10 | Generation::Gfx11 => 0x7,
            _ if self.b.has(Features::GFX90A_INSTS) => 0x13,
            _ => 0x3,
        };
        let (access, updates) = (self.intrinsic_access(call, aux), matches!(direction, Direction::Update(_)));
        // An atomic's lowest bit says whether it returns.
        let asked = aux as u8 & known & !u8::from(updates);
        let added = match self.cache_policy(space::GLOBAL, access, direction).0 {
            _ if updates && !access.is_atomic() => 0,
            added if self.b.since(Generation::Gfx12) && asked & TEMPORAL_HINT != 0 => added & !TEMPORAL_HINT,
            added => added,
        };
        Cache(asked | added)
    }

    pub(in crate::isel) fn after_intrinsic(&mut self, call: Value, aux: u32, direction: Direction) {
        let access = self.intrinsic_access(call, aux);
        match direction {
            _ if !access.is_volatile() || access.is_atomic() => {}
            Direction::Load => self.wait(Pending::LOADS),
            Direction::Store => self.wait(Pending::STORES),
            Direction::Update(_) => {}
        }
    }

    pub(in crate::isel) fn fence(&mut self, access: Access) {
        let named = access.flags & (AccessFlags::SYNC_GLOBAL | AccessFlags::SYNC_LOCAL);
        let ordered = Ordered {
            global: named != AccessFlags::SYNC_LOCAL,
            lds: named != AccessFlags::SYNC_GLOBAL && !access.flags.contains(AccessFlags::ONE_ADDRESS_SPACE),
            scope: access.scope,
        };
        if access.ordering.releases() {
            self.release(ordered);
        } else {
            self.wait_for_scope(ordered, Pending::LOADS | Pending::STORES);
        }
        if access.ordering.acquires() {
            self.invalidate(ordered);
        }
    }

    /// Also keeps the scheduler from moving memory accesses across this point.
    pub(in crate::isel) fn wait(&mut self, pending: Pending) {
        self.b.push(Inst::new(Opcode::Wait(pending), &[], &[]).flagged(Flags::EFFECT));
    }

    fn wait_for_scope(&mut self, ordered: Ordered, of_global: Pending) {
        // Up to gfx9, the waves of a group share one cache, which keeps their vector accesses in order.
        let group_needs_it = self.b.since(Generation::Gfx10) || self.b.has(Features::TG_SPLIT);
        let mut pending = match ordered.scope {
            _ if !ordered.global || ordered.scope < Scope::Workgroup => Pending::empty(),
            Scope::Workgroup if !group_needs_it => of_global - Pending::LOADS - Pending::STORES,
            _ => of_global,
        };
        if ordered.lds && ordered.scope >= Scope::Workgroup {
            pending |= Pending::LDS;
        }
        self.wait(pending);
    }

    fn release(&mut self, ordered: Ordered) {
        let cache = self.coherent_at(ordered.scope, Direction::Store);
        match ordered.scope {
            _ if !ordered.global => {}
            Scope::System if self.b.since(Generation::Gfx12) => {
                self.wait(Pending::LOADS | Pending::STORES);
                self.cache_control(op::GLOBAL_WB, cache);
            }
            Scope::Cluster | Scope::Agent if self.b.has(Features::GFX942_INSTS) => {
                self.cache_control(op::BUFFER_WBL2, cache)
            }
            Scope::System if self.b.has(Features::GFX90A_INSTS) => self.cache_control(op::BUFFER_WBL2, cache),
            _ => {}
        }
        // Another wave may overwrite what a scalar load reads as soon as it sees the release.
        self.wait_for_scope(ordered, Pending::LOADS | Pending::STORES | Pending::SCALAR_LOADS_OF_VARIABLES);
    }

    fn invalidate(&mut self, ordered: Ordered) {
        let beyond_group = ordered.scope > Scope::Workgroup;
        if !ordered.global || !(beyond_group || (ordered.scope == Scope::Workgroup && self.group_spans_caches())) {
            return;
        }
        let is_graphics = matches!(self.cx.os, crate::target::Os::Pal | crate::target::Os::Mesa);
        let first_level = if is_graphics || !self.b.has_op(op::BUFFER_WBINVL1_VOL) {
            op::BUFFER_WBINVL1
        } else {
            op::BUFFER_WBINVL1_VOL
        };
        let (ops, scoped): (&[Op], _) = match self.b.target.generation() {
            Generation::Gfx12 => (&[op::GLOBAL_INV], true),
            Generation::Gfx10 | Generation::Gfx11 if beyond_group => (&[op::BUFFER_GL1_INV, op::BUFFER_GL0_INV], false),
            Generation::Gfx10 | Generation::Gfx11 => (&[op::BUFFER_GL0_INV], false),
            _ if self.b.has(Features::GFX942_INSTS) => (&[op::BUFFER_INV], true),
            _ if self.b.has(Features::GFX90A_INSTS) && ordered.scope == Scope::System => {
                (&[op::BUFFER_INVL2, first_level], false)
            }
            _ => (&[first_level], false),
        };
        let cache = if scoped { self.coherent_at(ordered.scope, Direction::Store) } else { Cache::NONE };
        // These do not wait their turn, so an earlier load could fill the cache again with old data.
        if !scoped {
            self.wait(if self.b.since(Generation::Gfx10) { Pending::LOADS } else { Pending::LOADS | Pending::STORES });
        }
        ops.iter().for_each(|&op| self.cache_control(op, cache));
    }

    fn cache_control(&mut self, op: Op, cache: Cache) {
        self.b.push(Inst::real(op, &[], &[]).with(Modifiers { cache, ..Modifiers::default() }).flagged(Flags::EFFECT));
    }
}
