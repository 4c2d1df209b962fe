//! Atomics that the hardware has. The others have become compare-and-swap loops by now.

use gfxc_ir::{Access, AccessFlags, IntPred, Ordering, RmwOp, Scalar, Scope, Type, Value, space};
use gfxc_isa::{Features, Op};

use super::Family;
use crate::isel::build::Element;
use crate::isel::{Result, Selector};
use crate::mir::Direction;
use crate::mir::{Bank, Operand, Words};
use crate::target::Settings;

/// How an operation is spelt: in global memory, and in LDS with the letter of its type.
const NAMES: [(RmwOp, &str, &str, char); 17] = [
    (RmwOp::Xchg, "swap", "wrxchg", 'b'),
    (RmwOp::Add, "add", "add", 'u'),
    (RmwOp::Sub, "sub", "sub", 'u'),
    (RmwOp::And, "and", "and", 'b'),
    (RmwOp::Or, "or", "or", 'b'),
    (RmwOp::Xor, "xor", "xor", 'b'),
    (RmwOp::Max, "smax", "max", 'i'),
    (RmwOp::Min, "smin", "min", 'i'),
    (RmwOp::UMax, "umax", "max", 'u'),
    (RmwOp::UMin, "umin", "min", 'u'),
    (RmwOp::UIncWrap, "inc", "inc", 'u'),
    (RmwOp::UDecWrap, "dec", "dec", 'u'),
    (RmwOp::USubCond, "cond_sub_u32", "cond_sub", 'u'),
    (RmwOp::USubSat, "csub", "sub_clamp", 'u'),
    (RmwOp::FAdd, "add", "add", 'f'),
    (RmwOp::FMax, "fmax", "max", 'f'),
    (RmwOp::FMin, "fmin", "min", 'f'),
];

/// The opcode of an atomic on any processor; no operation means compare-and-swap.
pub fn atomic_op(family: Family, operation: Option<RmwOp>, ty: Type, returns: bool, has_cmpstore: bool) -> Option<Op> {
    let (global, lds, letter) = match operation {
        Some(operation) => NAMES.iter().find(|row| row.0 == operation).map(|row| (row.1, row.2, row.3))?,
        None => ("cmpswap", if has_cmpstore { "cmpstore" } else { "cmpst" }, 'b'),
    };
    let (bits, adds_floats) = (ty.bits(), operation == Some(RmwOp::FAdd));
    let packed = match ty {
        Type::Vector(Scalar::Half, 2) if adds_floats => Some("f16"),
        Type::Vector(Scalar::BFloat, 2) if adds_floats => Some("bf16"),
        _ if !matches!(bits, 32 | 64) || (ty.is_vector() && letter != 'b') => return None,
        _ => None,
    };
    let prefix = ["flat", "global", "scratch", "buffer", "ds"][family as usize];
    let returns = if returns || operation == Some(RmwOp::Xchg) { "_rtn" } else { "" };
    Op::by_name(&match (family, packed) {
        (Family::Ds, Some(element)) => format!("ds_pk_add{returns}_{element}"),
        (Family::Ds, None) => format!("ds_{lds}{returns}_{letter}{bits}"),
        (_, Some(element)) => format!("{prefix}_atomic_pk_add_{element}"),
        _ if adds_floats => format!("{prefix}_atomic_add_f{bits}"),
        _ => format!("{prefix}_atomic_{global}{}", if bits == 64 { "_x2" } else { "" }),
    })
}

/// Whether one instruction does an `atomicrmw` right, on whatever memory it may be given.
pub fn is_native_atomic(settings: &Settings, operation: RmwOp, ty: Type, address_space: u32, access: Access) -> bool {
    let target = &settings.target;
    if address_space == space::PRIVATE {
        return false;
    }
    let family = Family::of(address_space, target);
    let exists = atomic_op(family, Some(operation), ty, true, false).is_some_and(|op| op.exists(target));
    // gfx12.5 does in hardware what the bus cannot.
    if !exists
        || family == Family::Ds
        || target.has(Features::GFX1250_INSTS)
        || matches!(operation, RmwOp::Add | RmwOp::Xchg)
    {
        return exists;
    }
    // PCIe carries only additions, exchanges and compare-and-swap, and fine-grained memory may lack float atomics.
    let (is_local, is_coarse) = [AccessFlags::NO_REMOTE_MEMORY, AccessFlags::NO_FINE_GRAINED_MEMORY]
        .map(|flag| access.flags.contains(flag))
        .into();
    let is_vouched_for = settings.unsafe_float_atomics && operation.is_float();
    let stays_on_agent =
        target.has(Features::FINE_GRAINED_REMOTE_ATOMICS) && (access.scope < Scope::System || is_local);
    let keeps_denormals = target.has(Features::ATOMIC_F32_DENORMALS)
        || access.flags.contains(AccessFlags::IGNORE_DENORMAL_MODE)
        || is_vouched_for
        || settings.float_mode.flushes_single();
    match operation {
        RmwOp::FAdd if target.has(Features::FLOAT_ATOMICS_NEVER_RETURN) || (ty == Type::Float && !keeps_denormals) => {
            false
        }
        _ => is_coarse || is_vouched_for || stays_on_agent || (is_local && !operation.is_float()),
    }
}

impl Selector<'_> {
    pub(in crate::isel) fn atomic(
        &mut self,
        value: Value,
        operation: Option<RmwOp>,
        access: Access,
    ) -> Result<Vec<Element>> {
        let args = &self.body[value].args;
        let (pointer, ty) = (self.pointer(args[0])?, self.body.ty(args[1]));
        let (family, has_cmpstore) = (self.family(pointer.space), self.b.has_op(gfxc_isa::op::DS_CMPSTORE_B32));
        let returns = self.uses.counts[value] > 0;
        let Some(op) =
            atomic_op(family, operation, ty, returns, has_cmpstore).filter(|_| pointer.space != space::PRIVATE)
        else {
            return Err(self.refuse(format!("this atomic on {} is not supported", self.type_name(ty))));
        };
        self.check_atomic_width(ty, access)?;
        // The new value comes first, except in the older LDS instructions.
        let mut data: Vec<Words> = args[1..].iter().rev().map(|&arg| self.words(arg)).collect();
        let data: Vec<Operand> = match family {
            Family::Ds if has_cmpstore => data.into_iter().map(Operand::from).collect(),
            Family::Ds => data.into_iter().rev().map(Operand::from).collect(),
            _ => vec![data.drain(..).flatten().collect::<Words>().into()],
        };
        let address = self.address(&pointer, op);
        let (result, defs, data) = self.atomic_operands(op, data, ty.bits() as usize / 32, returns);
        let direction = Direction::Update(returns);

        self.b.push(address.inst(op, &defs, &data).accessing(pointer.touching(ty.bits() / 8, access, direction)));

        Ok(self.unpack_words(ty, &result))
    }

    /// The result's words, the destinations and the data. Buffer and image atomics return in their data's registers.
    pub(in crate::isel) fn atomic_operands(
        &mut self,
        op: Op,
        mut data: Vec<Operand>,
        width: usize,
        returns: bool,
    ) -> (Words, Vec<Operand>, Vec<Operand>) {
        let in_place = matches!(op.format(), gfxc_isa::Format::Mubuf | gfxc_isa::Format::Mimg);
        if op.destination_count() == 0 || (!returns && op.format() != gfxc_isa::Format::Ds) {
            return (Words::new(), vec![Operand::off(); op.destination_count()], data);
        }
        let result = self.b.new_words(Bank::Vector, if in_place { data[0].words.len() } else { width });
        data[0].tie = in_place.then_some(0);
        (result[..width].into(), vec![result.into()], data)
    }

    pub(in crate::isel) fn compare_exchange(
        &mut self,
        value: Value,
        mut access: Access,
        on_failure: Ordering,
    ) -> Result<Vec<Element>> {
        access.ordering = match (access.ordering, on_failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (success, failure) => success.max(failure),
        };
        let expected = self.words(self.body[value].args[1]);
        let mut results = self.atomic(value, None, access)?;
        let old = self.b.pack(&results, self.body.ty(self.body[value].args[1]).element_bits());
        results.push(self.b.compare_wide(IntPred::Eq, &old, &expected).into());
        Ok(results)
    }
}
