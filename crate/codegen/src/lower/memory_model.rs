//! The memory model: cache policy, waits, write-backs and invalidations for each ordering and scope.
//!
//! A GPU's caches are not coherent and its accesses end out of order, so an ordering is a sequence of instructions.
//! The sequences are those of "Memory Model" in LLVM's AMDGPUUsage. Waits are asked for here, and are dropped later
//! where nothing can be in flight.
//!
//! Needs: accesses that carry their semantics, and `synchronize`.
//! Leaves: neither.

use gfxc_ir::{Access, AccessFlags, Ordering, Scope, space};
use gfxc_isa::{Cache, Features, Generation, Modifiers, Op, Target, op};

use crate::mir::{Direction, Flags, Function, Inst, InstId, Opcode, Pending, Semantics};
use crate::target::Os;

pub fn apply_memory_model(func: &mut Function, os: Os) {
    let target = func.target;
    let mut model = Model { target: &target, os, sequence: Vec::new() };
    let is_concerned = |inst: &Inst| {
        matches!(inst.opcode, Opcode::Synchronize(_))
            || inst.access.as_ref().is_some_and(|access| access.semantics.is_some())
    };
    for block in func.order.clone() {
        if !func.insts_of(block).any(is_concerned) {
            continue;
        }
        let mut insts = Vec::new();
        // The wait after the last volatile access, by its index, and the IR's access that this was a piece of.
        let mut volatile_wait = None;
        for id in std::mem::take(&mut func.blocks[block].insts) {
            let inst = &mut func.insts[id];
            if let Opcode::Synchronize(access) = inst.opcode {
                model.fence(access);
                insts.extend(add_for(func, id, &mut model.sequence));
            } else if let Some(semantics) = inst.access.as_mut().and_then(|access| access.semantics.take()) {
                inst.mods.cache = model.add_policy(inst.mods.cache, semantics);
                let is_volatile = semantics.access.is_volatile() && !semantics.access.is_atomic();
                let whole = inst.origin.filter(|_| is_volatile).map(|origin| (origin, semantics.direction));
                // The pieces of one access need no order among themselves.
                if let Some((at, _)) = volatile_wait.take().filter(|&(_, earlier)| Some(earlier) == whole) {
                    insts.remove(at);
                }
                model.before_access(semantics);
                insts.extend(add_for(func, id, &mut model.sequence));
                insts.push(id);
                model.after_access(semantics);
                volatile_wait = whole.filter(|_| model.sequence.len() == 1).map(|whole| (insts.len(), whole));
                insts.extend(add_for(func, id, &mut model.sequence));
            } else {
                insts.push(id);
            }
        }
        func.blocks[block].insts = insts;
    }
}

fn add_for(func: &mut Function, served: InstId, sequence: &mut Vec<Inst>) -> Vec<InstId> {
    sequence.drain(..).map(|inst| func.insts.push(inst.serving(&func.insts[served]))).collect()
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

struct Model<'a> {
    target: &'a Target,
    os: Os,
    /// What is to stand before or after the instruction at hand.
    sequence: Vec<Inst>,
}

impl Model<'_> {
    fn since(&self, generation: Generation) -> bool {
        self.target.generation() >= generation
    }

    /// Adds to the bits that an intrinsic's own argument asks for. A temporal hint is a number, so that one wins.
    fn add_policy(&self, asked: Cache, Semantics { direction, space, access }: Semantics) -> Cache {
        const TEMPORAL_HINT: u8 = 0x7;
        let added = self.cache_policy(space, access, direction).0;
        let has_hint = self.since(Generation::Gfx12) && asked.0 & TEMPORAL_HINT != 0;
        Cache(asked.0 | if has_hint { added & !TEMPORAL_HINT } else { added })
    }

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
        self.target.is_wgp_mode() || self.target.has(Features::TG_SPLIT)
    }

    fn cache_policy(&self, address_space: u32, access: Access, direction: Direction) -> Cache {
        if !is_cached(address_space) {
            return Cache::NONE;
        }
        let updates = matches!(direction, Direction::Update(_));
        match () {
            _ if access.ordering == Ordering::Unordered => Cache::NONE,
            _ if access.is_atomic() => self.coherent_at(self.ordered_by(address_space, access).scope, direction),
            _ if access.is_volatile() && !updates => self.volatile_policy(access, direction),
            _ if access.flags.contains(AccessFlags::LAST_USE) && self.since(Generation::Gfx12) => Cache::TH_LU,
            _ if access.flags.contains(AccessFlags::NONTEMPORAL) => self.streaming_policy(direction),
            _ => Cache::NONE,
        }
    }

    /// The bits that make an access go past every cache that is narrower than a scope.
    fn coherent_at(&self, scope: Scope, direction: Direction) -> Cache {
        let beyond_unit = scope > Scope::Workgroup || (scope == Scope::Workgroup && self.group_spans_caches());
        match (self.target.generation(), scope, direction) {
            (Generation::Gfx12, Scope::System, _) => Cache::SCOPE_SYS,
            (_, Scope::Cluster, _) if self.target.has(Features::CLUSTERS) => Cache::SCOPE_SE,
            (Generation::Gfx12, Scope::Agent | Scope::Cluster, _) => Cache::SCOPE_DEV,
            (Generation::Gfx12, ..) if beyond_unit => Cache::SCOPE_SE,
            _ if self.target.has(Features::GFX942_INSTS) => match (scope, direction) {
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
        match self.target.generation() {
            Generation::Gfx11 => coherent | Cache::DLC,
            Generation::Gfx12 if access.flags.contains(AccessFlags::LAST_USE) => coherent | Cache::TH_LU,
            Generation::Gfx12 if access.flags.contains(AccessFlags::NONTEMPORAL) => coherent | Cache::TH_NT,
            _ => coherent,
        }
    }

    fn streaming_policy(&self, direction: Direction) -> Cache {
        let store_bit = if direction == Direction::Store { Cache::GLC } else { Cache::NONE };
        match self.target.generation() {
            Generation::Gfx12 => Cache::TH_NT,
            Generation::Gfx11 => store_bit | Cache::SLC | Cache::DLC,
            Generation::Gfx10 => store_bit | Cache::SLC,
            _ if self.target.has(Features::GFX942_INSTS) => Cache::NT,
            _ => Cache::GLC | Cache::SLC,
        }
    }

    fn before_access(&mut self, Semantics { direction, space: address_space, access }: Semantics) {
        let ordered = self.ordered_by(address_space, access);
        if direction == Direction::Load && access.ordering == Ordering::SeqCst {
            self.wait_for_scope(ordered, Pending::LOADS | Pending::STORES);
        } else if direction != Direction::Load && access.ordering.releases() {
            self.release(ordered);
        }
    }

    fn after_access(&mut self, Semantics { direction, space: address_space, access }: Semantics) {
        let own = match direction {
            Direction::Load | Direction::Update(true) => Pending::LOADS,
            _ => Pending::STORES,
        };
        if direction != Direction::Store && access.ordering.acquires() {
            let ordered = self.ordered_by(address_space, access);
            let may_be_lds = !is_cached(address_space) || address_space == space::FLAT;
            self.wait_for_scope(
                Ordered { global: is_cached(address_space), lds: ordered.lds && may_be_lds, ..ordered },
                own,
            );
            self.invalidate(ordered);
        } else if access.is_volatile() && !access.is_atomic() && is_cached(address_space) {
            self.wait(own);
        }
    }

    fn fence(&mut self, access: Access) {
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
    fn wait(&mut self, pending: Pending) {
        self.sequence.push(Inst::new(Opcode::Wait(pending), &[], &[]).flagged(Flags::EFFECT));
    }

    fn wait_for_scope(&mut self, ordered: Ordered, of_global: Pending) {
        // Up to gfx9, the waves of a group share one cache, which keeps their vector accesses in order.
        let group_needs_it = self.since(Generation::Gfx10) || self.target.has(Features::TG_SPLIT);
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
            // An agent of gfx12.5 may have several second-level caches.
            Scope::Agent | Scope::System
                if self.since(Generation::Gfx12)
                    && (ordered.scope == Scope::System || self.target.has(Features::GFX1250_INSTS)) =>
            {
                self.wait(Pending::LOADS | Pending::STORES);
                self.cache_control(op::GLOBAL_WB, cache);
            }
            Scope::Cluster | Scope::Agent if self.target.has(Features::GFX942_INSTS) => {
                self.cache_control(op::BUFFER_WBL2, cache)
            }
            Scope::System if self.target.has(Features::GFX90A_INSTS) => self.cache_control(op::BUFFER_WBL2, cache),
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
        let is_graphics = matches!(self.os, Os::Pal | Os::Mesa);
        let first_level = if is_graphics || !op::BUFFER_WBINVL1_VOL.exists(self.target) {
            op::BUFFER_WBINVL1
        } else {
            op::BUFFER_WBINVL1_VOL
        };
        let (ops, scoped): (&[Op], _) = match self.target.generation() {
            Generation::Gfx12 => (&[op::GLOBAL_INV], true),
            Generation::Gfx10 | Generation::Gfx11 if beyond_group => (&[op::BUFFER_GL1_INV, op::BUFFER_GL0_INV], false),
            Generation::Gfx10 | Generation::Gfx11 => (&[op::BUFFER_GL0_INV], false),
            _ if self.target.has(Features::GFX942_INSTS) => (&[op::BUFFER_INV], true),
            _ if self.target.has(Features::GFX90A_INSTS) && ordered.scope == Scope::System => {
                (&[op::BUFFER_INVL2, first_level], false)
            }
            _ => (&[first_level], false),
        };
        let cache = if scoped { self.coherent_at(ordered.scope, Direction::Store) } else { Cache::NONE };
        // These do not wait their turn, so an earlier load could fill the cache again with old data.
        if !scoped {
            self.wait(if self.since(Generation::Gfx10) { Pending::LOADS } else { Pending::LOADS | Pending::STORES });
        }
        ops.iter().for_each(|&op| self.cache_control(op, cache));
        // There a later load may overtake the invalidation of another cache.
        if self.target.has(Features::GFX1250_INSTS) && ordered.scope > Scope::Cluster {
            self.wait(Pending::LOADS);
        }
    }

    fn cache_control(&mut self, op: Op, cache: Cache) {
        self.sequence
            .push(Inst::real(op, &[], &[]).with(Modifiers { cache, ..Modifiers::default() }).flagged(Flags::EFFECT));
    }
}
