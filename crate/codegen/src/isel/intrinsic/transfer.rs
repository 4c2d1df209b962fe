//! The memory intrinsics of gfx12.5: asynchronous and tensor transfers, loads for a whole cluster, monitored loads,
//! prefetches, cooperative atomics, and barriers that lie in LDS.

use gfxc_ir::{Access as IrAccess, Align, Ordering, Scope, Value, space};
use gfxc_isa::{Cache, Modifiers, Op, Traits, op, operand_dwords};

use super::Selected;
use crate::isel::build::Element;
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Direction, Fill, Flags, Inst, Memories, Operand};

/// C's memory orders, from `relaxed` to `seq_cst`.
const ORDERINGS: [Ordering; 6] =
    [Ordering::Monotonic, Ordering::Acquire, Ordering::Acquire, Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];

/// By `llvm.prefetch`'s locality. The nearest cache is left out, as a bad address would fault there.
const PREFETCH_SCOPES: [Cache; 4] = [Cache::SCOPE_SYS, Cache::SCOPE_DEV, Cache::SCOPE_SE, Cache::SCOPE_SE];

impl Selector<'_> {
    pub(super) fn transfer_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let stem = name.trim_end_matches(".d2").replace('.', "_");
        let own_op = |this: &Self, suffix: &str| {
            this.require(Op::by_name(&format!("{stem}{suffix}")).unwrap_or(op::V_ILLEGAL), name)
        };
        Ok(Some(match name.split('.').collect::<Vec<_>>()[..] {
            [_, _, "async", "to" | "from", "lds", _] => self.asynchronous_copy(call, own_op(self, "")?)?,
            ["tensor", ..] => self.tensor_copy(call, own_op(self, "")?),
            ["cluster", "load", _] | [_, "load", "monitor", _] => self.announced_load(call, own_op(self, "")?)?,
            ["flat" | "global", "prefetch"] => {
                let cache = self.intrinsic_policy(self.immediate(call, 1), Direction::Load);
                self.prefetch_line(call, own_op(self, "_b8")?, cache)?
            }
            ["cooperative", "atomic", direction, _] => {
                self.require(op::S_WAIT_XCNT, name)?;
                self.cooperative_atomic(call, direction == "store")?
            }
            ["ds", "atomic", .., "b64"] => self.arrive_in_lds(call, own_op(self, "")?)?,
            _ => return Ok(None),
        }))
    }

    /// `llvm.prefetch`, where there is an instruction that is safe on any address.
    pub(super) fn generic_prefetch(&mut self, call: Value) -> Result<Vec<Element>> {
        let op = match self.body.ty(self.arg(call, 0)).address_space() {
            _ if !self.b.has_op(op::GLOBAL_PREFETCH_B8) || !self.flag(call, 3) => return Ok(Vec::new()),
            Some(space::FLAT) => op::FLAT_PREFETCH_B8,
            Some(space::GLOBAL | space::CONSTANT) => op::GLOBAL_PREFETCH_B8,
            _ => return Ok(Vec::new()),
        };
        self.prefetch_line(call, op, PREFETCH_SCOPES[self.immediate(call, 2) as usize & 3])
    }

    fn prefetch_line(&mut self, call: Value, op: Op, cache: Cache) -> Result<Vec<Element>> {
        let pointer = self.pointer(self.arg(call, 0))?;
        let mut inst = self.address(&pointer, op).inst(op, &[], &[]);
        inst.mods.cache = cache;
        self.b.push(inst.accessing(Access::new(Memories::empty(), false)).flagged(Flags::EFFECT));
        Ok(Vec::new())
    }

    /// A cluster's load names in m0 the work-groups that ask for the same data.
    fn cluster_mask(&mut self, call: Value, index: usize) -> Option<Operand> {
        let mask = (index < self.body[call].args.len()).then(|| self.arg_word(call, index))?;
        Some(self.b.set_m0(mask))
    }

    fn asynchronous_copy(&mut self, call: Value, op: Op) -> Result<Vec<Element>> {
        // The immediate moves both addresses, so the pointer's own constant cannot go there.
        let (pointer, in_lds) = (self.pointer(self.arg(call, 0))?, self.arg_word(call, 1));
        let pointer = self.without_offset(&pointer);
        let mut inst = self.address(&pointer, op).inst(op, &[], &[in_lds.into()]);
        inst.mods.cache = self.intrinsic_policy(self.immediate(call, 3), Direction::Load);
        inst.mods.offset = self.immediate(call, 2) as i32;
        if op.is(Traits::LOAD) {
            inst.operands.swap_first_sources();
        }
        inst.operands.extend(self.cluster_mask(call, 4));
        self.b.push(inst.accessing(self.filling(call)));
        Ok(Vec::new())
    }

    /// The descriptor comes in two groups of SGPRs, or in four for more than two dimensions.
    fn tensor_copy(&mut self, call: Value, op: Op) -> Vec<Element> {
        let count = self.body[call].args.len() - 1;
        let mut uses = vec![Operand::off(); 4];
        for (at, group) in uses.iter_mut().enumerate().take(count) {
            let words = self.words(self.arg(call, at));
            *group = self.b.as_scalars(&words).into();
        }
        let cache = self.intrinsic_policy(self.immediate(call, count), Direction::Load);
        let fill = Some(Fill { is_async: true, allocation: None });
        let access = Access { fill, ordered: true, ..Access::new(Memories::GLOBAL | Memories::LDS, true) };
        self.b.push(Inst::real(op, &[], &uses).with(Modifiers { cache, ..Modifiers::default() }).accessing(access));
        Vec::new()
    }

    /// A load that others know of: the cluster's other work-groups, or the monitor that `s_monitor_sleep` waits on.
    fn announced_load(&mut self, call: Value, op: Op) -> Result<Vec<Element>> {
        let (ty, pointer) = (self.body.ty(call), self.pointer(self.arg(call, 0))?);
        let result = self.b.new_words(Bank::Vector, self.loaded_dwords(call, op)?);
        let mut inst = self.address(&pointer, op).inst(op, &[(&result).into()], &[]);
        inst.mods.cache = self.intrinsic_policy(self.immediate(call, 1), Direction::Load);
        inst.operands.extend(self.cluster_mask(call, 2));
        let access = pointer.touching(ty.bits() / 8, IrAccess::plain(Align::DWORD), Direction::Load);
        self.b.push(inst.accessing(Access { ordered: true, ..access }));
        Ok(self.unpack_words(ty, &result))
    }

    /// The width of a load's result, whose type the intrinsic leaves open.
    pub(super) fn loaded_dwords(&self, call: Value, op: Op) -> Result<usize> {
        let dwords = operand_dwords(&gfxc_isa::Inst::new(op, &[]), 0, &self.b.target);
        let (ty, bits) = (self.body.ty(call), 32 * u32::from(dwords));
        if ty.bits() != bits && bits > 0 {
            let error = self.refuse(format!("{} loads {bits} bits, which `{}` is not", op.name(), self.type_name(ty)));
            return Err(error.with_help(format!("give the call a type of {bits} bits")));
        }
        Ok(ty.bits() as usize / 32)
    }

    /// Neighbouring lanes make one atomic access of a cache line, which works only from the agent's cache outwards.
    fn cooperative_atomic(&mut self, call: Value, is_store: bool) -> Result<Vec<Element>> {
        let first = 1 + usize::from(is_store);
        let is_system =
            self.metadata_text(self.arg(call, first + 1)).is_none_or(|scope| matches!(scope, "" | "one-as"));
        let access = IrAccess {
            ordering: ORDERINGS.get(self.immediate(call, first) as usize).copied().unwrap_or(Ordering::SeqCst),
            scope: if is_system { Scope::System } else { Scope::Agent },
            ..IrAccess::plain(Align::covering(16))
        };
        let pointer = self.pointer(self.arg(call, 0))?;
        if !is_store {
            let ty = self.body.ty(call);
            let words = self.load_piece(&pointer, ty.bits() / 8, access, false);
            return Ok(self.unpack_words(ty, &words));
        }
        let data = self.words(self.arg(call, 1));
        self.store_piece(&pointer, 4 * data.len() as u32, &data.into(), access);
        Ok(Vec::new())
    }

    fn arrive_in_lds(&mut self, call: Value, op: Op) -> Result<Vec<Element>> {
        let (pointer, returns) = (self.pointer(self.arg(call, 0))?, op.destination_count() > 0);
        let result = returns.then(|| self.b.new_words(Bank::Vector, 2));
        let data = returns.then(|| Operand::from(self.words(self.arg(call, 1))));
        let inst = self.address(&pointer, op).inst(op, result.as_ref().map(Operand::from).as_slice(), data.as_slice());
        self.b.push(inst.accessing(Access { ordered: true, ..Access::new(Memories::GLOBAL | Memories::LDS, true) }));
        Ok(result.into_iter().map(Element::from).collect())
    }
}
