//! What is worked out once for each function.

use gfxc_ir::{BinaryOp, Body, CallConv, CastOp, Flags, Function, Op, Type, Types, Value};

use super::frame::index;
use super::order::Order;
use crate::float::Format;
use crate::hardware::alu::Mode;
use crate::hardware::texture::{ImageOperation, dim_of_intrinsic};
use crate::interpreter::target::{is_matrix_intrinsic, mode};
use crate::interpreter::value::scalar_count;
use crate::runtime::mode_of;

pub(crate) struct Plan {
    pub(super) order: Order,
    /// For each value, how many scalars it has.
    pub(super) counts: Vec<usize>,
    /// The values that `llvm.amdgcn.strict.wwm` needs in every lane.
    pub(super) whole_wave: Vec<bool>,
    /// Those that a derivative needs in helper lanes. For any other, helpers may be on or off.
    pub whole_quad: Vec<bool>,
    /// It may switch on lanes that we do not run, to fill their quads.
    pub fills_quads: bool,
    /// For a load of integers that stand for floats, the type to invent.
    pub loaded_floats: Vec<Option<Type>>,
    pub uses_atomic_results: bool,
    pub mode: Mode,
    /// The bits of the mode that the run may change.
    pub open_mode: u32,
    /// What the function's attributes add to each float instruction.
    pub float_flags: Flags,
}

fn name_of(body: &Body, value: Value) -> &'static str {
    if let Op::Target(intrinsic) = body[value].op { intrinsic.name() } else { "" }
}

fn takes_derivatives(name: &str) -> bool {
    let image = || ImageOperation::named(name, dim_of_intrinsic(name)?);
    name == "wqm" || name.starts_with("image.") && image().is_some_and(|operation| operation.is_implicit)
}

/// Whether it starts with the rest of each quad switched on.
pub(crate) fn needs_helper_lanes(function: &Function) -> bool {
    let mut bodies = function.body.iter().filter(|_| function.conv == CallConv::Ps);
    bodies.any(|body| body.insts().any(|value| takes_derivatives(name_of(body, value))))
}

impl Plan {
    /// `subject` is the function under test, which alone may change the mode.
    pub(super) fn new(function: &Function, body: &Body, subject: &Body, types: &Types) -> Self {
        let is_whole_wave_root = |value| matches!(name_of(body, value), "wwm" | "strict.wwm");
        let has_no_effect = |value: Value| {
            !matches!(body[value].op, Op::Call(_) | Op::Alloca { .. }) && body[value].op.access().is_none()
        };
        let whole_wave =
            feeding(body, is_whole_wave_root, has_no_effect, |value| name_of(body, value) != "set.inactive");
        let is_quad_root = |value| takes_derivatives(name_of(body, value)) || name_of(body, value) == "softwqm";
        let has_helpers = needs_helper_lanes(function);
        let relaxations = [
            ("unsafe-fp-math", Flags::FAST - Flags::NNAN - Flags::NINF),
            ("no-nans-fp-math", Flags::NNAN),
            ("no-infs-fp-math", Flags::NINF),
            ("no-signed-zeros-fp-math", Flags::NSZ),
        ];
        let granted = relaxations.into_iter().filter(|(name, _)| function.attrs.string(name) == Some("true"));
        let changes = subject.insts().filter_map(|value| mode::changed_bits(subject, &subject[value]));
        let open_mode = changes.fold(0, |all, bits| all | bits);
        let is_dynamic = |name| function.attrs.string(name).is_some_and(|setting| setting.contains("dynamic"));
        let callers_mode =
            if is_dynamic("denormal-fp-math") || is_dynamic("denormal-fp-math-f32") { mode::DENORMALS } else { 0 };
        Self {
            order: Order::new(body),
            counts: body.values.values().map(|inst| scalar_count(types, inst.ty)).collect(),
            whole_wave,
            whole_quad: feeding(body, |value| has_helpers && is_quad_root(value), |_| true, |_| true),
            fills_quads: body
                .insts()
                .any(|value| name_of(body, value) == "strict.wqm" || name_of(body, value) == "wqm" && !has_helpers),
            loaded_floats: loaded_floats(body),
            uses_atomic_results: uses_atomic_results(body),
            // A mode that flushes allows an operation either result.
            mode: Mode(mode_of(function).0 & !((open_mode | callers_mode) & mode::DENORMALS)),
            open_mode,
            float_flags: granted.map(|row| row.1).collect(),
        }
    }
}

/// The values that the roots' operands are computed from, as far as they `belong` and the walk `goes_past` them.
fn feeding(
    body: &Body,
    is_root: impl Fn(Value) -> bool,
    belongs: impl Fn(Value) -> bool,
    goes_past: impl Fn(Value) -> bool,
) -> Vec<bool> {
    let mut found = vec![false; body.values.len()];
    let mut pending: Vec<Value> =
        body.insts().filter(|&value| is_root(value)).flat_map(|root| body[root].args.iter().copied()).collect();
    while let Some(value) = pending.pop() {
        if belongs(value) && !std::mem::replace(&mut found[index(value)], true) && goes_past(value) {
            pending.extend(&body[value].args);
        }
    }
    found
}

/// Front ends often load floats as integers, and cast them or pass them through LDS to a matrix product.
fn loaded_floats(body: &Body) -> Vec<Option<Type>> {
    let (mut types, mut cast) = (vec![None; body.values.len()], Vec::new());
    let factor = body.insts().find(|&value| is_matrix_intrinsic(name_of(body, value))).map(|product| {
        // A WMMA may start with a flag or a format.
        let operands = &body[product].args;
        let is_flag = name_of(body, product).contains("wmma") && !body.ty(operands[0]).is_vector();
        body.ty(operands[usize::from(is_flag)]).element()
    });
    for value in body.insts() {
        let inst = &body[value];
        if inst.op == Op::Cast(CastOp::Bitcast) && Format::of(inst.ty).is_some() {
            cast.push((inst.args[0], inst.ty.element()));
        } else if name_of(body, value).contains("async.to.lds") {
            let element = factor.map(|element| if element.is_float() { element } else { Type::Half });
            types[index(value)] = element.filter(|element| element.bits() == 16).map(|element| element.vector_of(2));
        } else if inst.ty.element().is_int() && inst.ty.is_vector() && inst.ty.bits().is_multiple_of(32) {
            let element = factor.map(|element| if element.is_float() { element } else { Type::Half });
            types[index(value)] = element
                .filter(|element| element.bits() <= 32)
                .map(|element| element.vector_of(inst.ty.bits() / element.bits()));
        }
    }
    let mut seen = vec![false; body.values.len()];
    while let Some((value, element)) = cast.pop() {
        let inst = &body[value];
        let sources = match inst.op {
            _ if std::mem::replace(&mut seen[index(value)], true) || !inst.ty.element().is_int() => continue,
            // This is how a `bfloat` is widened by hand.
            Op::Binary(BinaryOp::Shl) if element == Type::Float => {
                cast.push((inst.args[0], Type::BFloat));
                continue;
            }
            Op::Cast(CastOp::Bitcast | CastOp::ZExt) | Op::ExtractElement => &inst.args[..1],
            Op::Shuffle | Op::InsertElement => &inst.args[..2],
            Op::Select => &inst.args[1..],
            Op::Phi => &inst.args[..],
            _ => &[],
        };
        cast.extend(sources.iter().map(|&source| (source, element)));
        match inst.ty.bits() / element.bits() {
            _ if !inst.ty.bits().is_multiple_of(element.bits()) => {}
            1 => types[index(value)] = Some(element),
            count => types[index(value)] = Some(element.vector_of(count)),
        }
    }
    types
}

fn uses_atomic_results(body: &Body) -> bool {
    let is_atomic = |value: Value| {
        matches!(body[value].op, Op::AtomicRmw(..) | Op::CmpXchg(..)) || name_of(body, value).contains("atomic")
    };
    body.insts().any(|inst| body[inst].args.iter().any(|&argument| is_atomic(argument)))
}
