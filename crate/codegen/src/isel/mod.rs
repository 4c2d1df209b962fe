//! Instruction selection: IR to machine IR, in one walk over the blocks in the wave's order.
//!
//! Each IR value becomes a list of elements, so vectors and aggregates need no instructions of their own. Every
//! instruction is selected as it comes; when a user finds a better form, such as an addressing mode, the first is
//! left for dead-code removal.
//!
//! Needs: a body that [`shape`] has been over.
//! Leaves: explicit exec masks, and a variable for each phi and each mask that gathers lanes. Operands may still be
//! ones that their encoding cannot take.

mod aperture;
mod arithmetic;
mod build;
mod call;
mod cast;
mod chain;
mod control;
mod elements;
mod exec;
mod helpers;
mod implicit;
mod inline_asm;
mod inputs;
mod intrinsic;
mod memory;
mod shape;
mod symbol;
mod uses;
mod value;
mod vector;
mod waterfall;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, CallConv, Diagnostic, FuncId, Module, Op, Span, Symbol, Type, Value};
use rustc_hash::FxHashMap;

pub use inputs::scalar_params;
pub use memory::{SCALAR_LOADS, is_native_atomic};
pub use shape::shape;

use crate::analysis::flow::{Class, Flow, Lanes, Rules};
use crate::isel::build::{Builder, Element};
use crate::mir::frame::{Frame, Object};
use crate::mir::{Flags, Function, Inst, Opcode, RegisterSet, Words};
use crate::target::Context;
use crate::target::abi::{Entry, KernargLayout};
use elements::Elements;
use uses::Uses;

type Result<T> = std::result::Result<T, Diagnostic>;

/// What selection learns of a function's dealings with its callers, its callees and the driver.
#[derive(Default)]
pub struct Interface {
    /// Empty but for kernels and shaders.
    pub entry: Entry,
    pub kernargs: KernargLayout,
    /// Each call's callee, where it is known.
    pub callees: Vec<Option<FuncId>>,
    /// Registers that hold results, which the epilogue must not restore.
    pub results: RegisterSet,
    /// The callee and convention of each of `Function::calls`, and of each jump that it ends with.
    calls: Vec<(Option<FuncId>, CallConv)>,
    tail_calls: Vec<(Option<FuncId>, CallConv)>,
    pub warnings: Vec<Diagnostic>,
}

impl Interface {
    /// Only allocation needs to know what calls destroy, so the passes before it need not wait for the callees.
    pub fn settle_calls(&self, cx: &Context, func: &mut Function) {
        func.calls = self.calls.iter().map(|&(callee, conv)| cx.clobbers_of(callee, conv)).collect();
    }

    /// What the functions that it ends by jumping to destroy.
    pub fn tail_clobbers(&self, cx: &Context) -> RegisterSet {
        let each = self.tail_calls.iter().map(|&(callee, conv)| cx.clobbers_of(callee, conv));
        each.fold(RegisterSet::default(), RegisterSet::union)
    }
}

struct Selector<'a> {
    cx: &'a Context<'a>,
    module: &'a Module,
    body: &'a Body,
    flow: &'a Flow,
    lanes: &'a Lanes,
    uses: &'a Uses,
    b: Builder,
    interface: Interface,
    /// The position of the block being selected.
    position: usize,
    values: SecondaryMap<Value, Option<Elements>>,
    control: control::State,
    exec: exec::State,
    inputs: inputs::Inputs,
    /// The frame objects of allocas and of `byval` parameters.
    objects: FxHashMap<Value, Object>,
    sharing: memory::Sharing,
    /// For an array's base, an index, a shift and the index's signedness: the first element seen, and its step.
    arrays: FxHashMap<(Value, Value, u8, bool), (Value, i64)>,
    /// Addresses already formed, each with the end of its scope.
    addresses: FxHashMap<Symbol, (Words, usize)>,
}

pub fn select(cx: &Context, body: &Body) -> Result<(Function, Interface)> {
    let scalar_params = inputs::scalar_params(cx);
    let flow =
        Flow::new(body, &Rules { function: cx.function, scalar_params: &scalar_params, target: &cx.settings.target });
    let (lanes, uses) = (Lanes::of(cx.module, cx.function, body, &flow), Uses::of(body, &flow));
    let mut func = Function::new(cx.settings.target, Frame::new(cx.function, &cx.settings.target));
    // Instructions are large, so growing their table by steps would cost more than the pages that stay untouched.
    func.insts.reserve(3 * body.values.len() + 8 * flow.nodes.len());
    let mut selector = Selector {
        cx,
        module: cx.module,
        body,
        flow: &flow,
        lanes: &lanes,
        uses: &uses,
        b: Builder::new(func, cx.settings.float_mode, body.values.len()),
        interface: Interface::default(),
        position: 0,
        values: SecondaryMap::new(),
        control: control::State::default(),
        exec: exec::State::default(),
        inputs: inputs::Inputs::default(),
        objects: FxHashMap::default(),
        sharing: memory::Sharing::plan(cx.module, body),
        arrays: FxHashMap::default(),
        addresses: FxHashMap::default(),
    };
    selector.values.resize(body.values.len());
    selector.plan_control();
    selector.receive_inputs()?;
    selector.start_exec();
    for position in 0..flow.nodes.len() {
        selector.block(position)?;
    }
    selector.finish_exec();
    selector.apply_alias_scopes();
    selector.keep_stack_registers_apart()?;
    Ok((selector.b.func, selector.interface))
}

impl Selector<'_> {
    fn block(&mut self, position: usize) -> Result<()> {
        self.enter_block(position);
        let insts = &self.body[self.flow.nodes[position].block].insts;
        self.b.func.blocks[self.b.block].insts.reserve(2 * insts.len() + 8);
        for (index, &value) in insts.iter().enumerate() {
            self.b.origin = Some(value);
            self.b.is_strict = self.body[value].flags.contains(gfxc_ir::Flags::STRICT);
            self.before_instruction(value);
            if self.body[value].op.is_terminator() {
                return self.leave_block(value);
            }
            if self.is_folded_offset(value) {
                continue;
            }
            self.check_callee_is_known(value)?;
            if self.is_tail_call(value, insts[index + 1]) {
                return self.call(value, true).map(drop);
            }
            let first = self.b.func.insts.len();
            let elements = self.instruction(value)?;
            self.define(value, elements);
            self.after_instruction(value, first);
        }
        Ok(())
    }

    fn instruction(&mut self, value: Value) -> Result<Vec<Element>> {
        let inst = &self.body[value];
        let args = inst.args.as_slice();
        match inst.op {
            Op::Binary(op) => self.binary(value, op),
            Op::FNeg => self.map_float(value, &mut |b, ty, x| b.negate(ty, x[0])),
            Op::ICmp(pred) => Ok(self.compare_ints(pred, args[0], args[1])),
            Op::FCmp(pred) => self.map_float(value, &mut |b, ty, x| b.compare_floats(pred, ty, x[0], x[1]).into()),
            Op::Cast(op) => self.cast(value, op),
            Op::Select => Ok(self.select(value)),
            Op::Freeze => Ok(self.freeze(args[0])),
            Op::Phi => Ok(self.phi(value)),
            Op::PtrAdd => self.pointer_add(value),
            Op::Alloca { ty, align } => self.alloca(value, ty, align),
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access).map(|()| Vec::new()),
            Op::AtomicRmw(op, access) => self.atomic(value, Some(op), access),
            Op::CmpXchg(access, on_failure) => self.compare_exchange(value, access, on_failure),
            Op::Fence(access) => {
                self.b.push(Inst::new(Opcode::Synchronize(access), &[], &[]).flagged(Flags::EFFECT));
                Ok(Vec::new())
            }
            Op::ExtractElement => Ok(vec![self.extract_element(args[0], args[1])]),
            Op::InsertElement => Ok(self.insert_element(args[0], args[1], args[2])),
            Op::Shuffle => Ok(self.shuffle(value)),
            Op::ExtractValue(index) => Ok(self.get(args[0])[self.member_range(self.body.ty(args[0]), index)].to_vec()),
            Op::InsertValue(index) => {
                let mut elements = self.get(args[0]).to_vec();
                elements[self.member_range(inst.ty, index)].clone_from_slice(&self.get(args[1]));
                Ok(elements)
            }
            Op::Call(_) if self.is_exact_call(value) => self.call_without_helpers(value),
            Op::Call(_) => self.call(value, false),
            Op::Intrinsic(intrinsic) => self.generic_intrinsic(value, intrinsic),
            Op::Target(intrinsic) => self.target_intrinsic(value, intrinsic),
            _ => Err(self.refuse("this instruction is not supported")),
        }
    }

    /// The instruction that gives a value, if its arguments can be used from here just as they were there.
    fn look_through(&self, value: Value) -> Option<&gfxc_ir::Inst> {
        let inst = &self.body[value];
        let same_lanes = self.lanes.mode_of(value) == self.b.mode;
        (inst.op.is_instruction() && same_lanes && self.flow.reaches(self.flow.homes[value] as usize, self.position))
            .then_some(inst)
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.flow.class_at(value, self.position) != Class::Divergent
    }

    fn span(&self) -> Span {
        let span = self.b.origin.map_or(Span::NONE, |value| self.body[value].span);
        if span.is_none() { self.cx.function.global.span } else { span }
    }

    /// An error at the instruction being selected.
    fn refuse(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(), message)
    }

    fn type_name(&self, ty: Type) -> String {
        self.module.types.display(ty).to_string()
    }
}
