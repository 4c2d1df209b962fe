//! What each kind of instruction does to uniformity.

use gfxc_ir::{
    Access, AccessFlags, AttrFlags, Body, CallConv, Callee, CastOp, Effects, Function, Intrinsic, Op, Value, space,
};
use gfxc_isa::{Features, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    #[default]
    Scalar,
    /// The same in all lanes, but computed by the vector unit. This only guides the choice of a phi's register.
    UniformVector,
    Divergent,
}

/// Intrinsics whose result is the same in all lanes, whatever they are given. Each stands for its whole family.
const UNIFORM: &[&str] = &["readfirstlane", "readlane", "ballot", "icmp", "fcmp", "wave.reduce"];

/// Intrinsics that differ between lanes although they are neither convergent nor write memory.
const PER_LANE: &[&str] = &[
    "workitem.id",
    "r600.read.tidig",
    "mbcnt",
    "interp",
    "lds.param.load",
    "lds.direct.load",
    "ps.live",
    "live.mask",
    "image.bvh",
    "dead",
];

/// Families that the scalar unit handles.
const SCALAR: &[&str] = &[
    "s.",
    "workgroup.id",
    "cluster.id",
    "cluster.workgroup",
    "r600.read",
    "make.buffer.rsrc",
    "groupstaticsize",
    "wave.id",
    "ubfe",
    "sbfe",
];

pub struct Rules<'a> {
    pub function: &'a Function,
    /// The parameters that arrive in SGPRs or in the kernel's argument block.
    pub scalar_params: &'a [bool],
    pub target: &'a Target,
}

impl Rules<'_> {
    pub fn param_class(&self, index: usize) -> Class {
        let promised = match self.function.conv {
            CallConv::Kernel => true,
            // Its caller wrote only some lanes of a VGPR.
            CallConv::GfxWholeWave => false,
            _ => self.function.params[index].attrs.has(AttrFlags::INREG),
        };
        match (self.scalar_params[index], promised) {
            (true, _) => Class::Scalar,
            (false, true) => Class::UniformVector,
            (false, false) => Class::Divergent,
        }
    }

    /// On gfx12.5, each lane has its own flat address for one private pointer.
    fn holds_lane_number(&self, body: &Body, inst: &gfxc_ir::Inst) -> bool {
        let is_cast = match inst.op {
            Op::Target(intrinsic) => intrinsic.name() == "addrspacecast.nonnull",
            op => op == Op::Cast(CastOp::AddrSpaceCast),
        };
        is_cast
            && self.target.has(Features::GLOBAL_SCRATCH_ADDRESSES)
            && body.ty(inst.args[0]).address_space() == Some(space::PRIVATE)
    }

    /// The class of an instruction, given the highest among its arguments.
    pub fn class(&self, body: &Body, value: Value, inputs: Class) -> Class {
        let inst = &body[value];
        let in_vector_unit = inputs.max(Class::UniformVector);
        match inst.op {
            Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::VaArg => Class::Divergent,
            Op::Alloca { .. } => Class::Scalar,
            _ if self.holds_lane_number(body, inst) => Class::Divergent,
            Op::Call(call) => match &body.calls[call].callee {
                Callee::Asm(asm) if has_only_scalar_outputs(&asm.constraints) => Class::Scalar,
                _ => Class::Divergent,
            },
            Op::Load(access) => match body.ty(inst.args[0]).address_space() {
                Some(space::PRIVATE | space::FLAT) => Class::Divergent,
                Some(space) if inputs != Class::Divergent && is_scalar_load(space, access) => Class::Scalar,
                _ => in_vector_unit,
            },
            Op::Binary(op) if op.is_float() => in_vector_unit,
            Op::Cast(
                CastOp::FpExt | CastOp::FpTrunc | CastOp::FpToSi | CastOp::FpToUi | CastOp::SiToFp | CastOp::UiToFp,
            ) => in_vector_unit,
            Op::Intrinsic(Intrinsic::FAbs) => inputs,
            Op::Intrinsic(_) if inst.ty.element().is_float() => in_vector_unit,
            // A comparison leaves a mask in SGPRs, wherever it was made.
            Op::ICmp(_) | Op::FCmp(_) if inputs != Class::Divergent => Class::Scalar,
            Op::Target(intrinsic) => {
                let is_in = |families: &[&str]| families.iter().any(|family| intrinsic.name().starts_with(family));
                match () {
                    _ if is_in(UNIFORM) => Class::Scalar,
                    _ if is_in(SCALAR) || inst.ty.is_ptr() && inst.args.is_empty() => inputs,
                    _ if is_in(PER_LANE) || intrinsic.effects().intersects(Effects::CONVERGENT | Effects::WRITES) => {
                        Class::Divergent
                    }
                    _ => in_vector_unit,
                }
            }
            _ => inputs,
        }
    }
}

/// Whether a load from a uniform address may go through the scalar cache, which does not see vector stores.
pub fn is_scalar_load(space: u32, access: Access) -> bool {
    let unchanging = access.flags.intersects(AccessFlags::INVARIANT | AccessFlags::NOCLOBBER);
    !access.is_atomic()
        && (space::is_constant(space) || (space == space::GLOBAL && unchanging && !access.is_volatile()))
}

fn has_only_scalar_outputs(constraints: &str) -> bool {
    let mut outputs = constraints.split(',').filter_map(|constraint| constraint.strip_prefix('='));
    outputs.all(|output| output.trim_start_matches(['&', '{']).starts_with('s'))
}
