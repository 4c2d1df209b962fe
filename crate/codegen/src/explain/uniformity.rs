//! Which values and branches are divergent, each with one cause that leads back to where divergence starts.
//!
//! The verdicts are those that selection acted on. The causes are found by a breadth-first search from the sources,
//! so each chain is a shortest one and never goes round a loop.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, CallConv, Op, Type, Value, space};

use super::{Named, named};
use crate::analysis::flow::{Class, Flow, Rules};
use crate::target::Context;

#[derive(Clone, Debug)]
pub struct Uniformity {
    pub value: Named,
    pub is_branch: bool,
    pub is_divergent: bool,
    pub why: &'static str,
    /// An index into the same list. There is none where divergence starts.
    pub cause: Option<usize>,
}

const OPERAND: &str = "An operand is divergent.";
const CONDITION: &str = "Its condition is divergent, so the wave may have to run both sides.";
const ADDRESS: &str = "Its address is divergent.";
const JOIN: &str = "Lanes arrive by different paths from a divergent branch.";
const LOOP_EXIT: &str = "It uses a value from a loop that lanes leave at different times.";

pub fn explain(cx: &Context, body: &Body) -> Vec<Uniformity> {
    let scalar_params = crate::isel::scalar_params(cx);
    let rules = Rules { function: cx.function, scalar_params: &scalar_params, target: &cx.settings.target };
    let flow = Flow::new(body, &rules);
    let insts = flow.nodes.iter().flat_map(|node| &body[node.block].insts);
    let is_listed = |value: &Value| body.ty(*value) != Type::Void || body[*value].op == Op::CondBr;
    let values: Vec<Value> = body.params.iter().chain(insts).copied().filter(is_listed).collect();
    let mut index_of: SecondaryMap<Value, u32> = SecondaryMap::new();
    values.iter().zip(0..).for_each(|(&value, index)| index_of[value] = index);

    let blamed = branches_that_split(body, &flow);
    let (mut list, mut queue) = (Vec::new(), Vec::new());
    let mut effects: Vec<Vec<(usize, &'static str)>> = vec![Vec::new(); values.len()];
    for (index, &value) in values.iter().enumerate() {
        let is_divergent = flow.classes[value] == Class::Divergent;
        let is_source = is_divergent
            && (matches!(body[value].op, Op::Param(_)) || rules.class(body, value, Class::Scalar) == Class::Divergent);
        let why = match () {
            _ if is_source => why_source(body, value),
            _ if is_divergent => "The wave reaches it with some lanes waiting elsewhere.",
            _ => why_uniform(cx, body, &flow, value),
        };
        if is_source {
            queue.push(index);
        } else if is_divergent {
            for (cause, why) in causes(body, &flow, &blamed, value) {
                effects[index_of[cause] as usize].push((index, why));
            }
        }
        let is_branch = body[value].op == Op::CondBr;
        list.push(Uniformity { value: named(body, Some(value)), is_branch, is_divergent, why, cause: None });
    }
    let mut next = 0;
    while let Some(&cause) = queue.get(next) {
        for &(effect, why) in &effects[cause] {
            if list[effect].cause.is_none() {
                (list[effect].cause, list[effect].why) = (Some(cause), why);
                queue.push(effect);
            }
        }
        next += 1;
    }
    list
}

/// For each position: the innermost and the outermost divergent branch whose sides have not met before it.
fn branches_that_split(body: &Body, flow: &Flow) -> Vec<[Option<Value>; 2]> {
    let count = flow.nodes.len();
    // Where all paths from a block meet. An edge back to a header leads, in the end, to what follows the loop.
    let mut meets = vec![count; count + 1];
    for (position, node) in flow.nodes.iter().enumerate().rev() {
        let onward = node.successors.iter().map(|&to| if to > position { to } else { flow.nodes[to].loop_end });
        let meet = |mut a: usize, mut b: usize| {
            while a != b {
                (a, b) = (meets[a.min(b)], a.max(b));
            }
            a
        };
        meets[position] = onward.reduce(meet).unwrap_or(count);
    }
    let (mut open, mut blamed): (Vec<usize>, _) = (Vec::new(), Vec::new());
    for position in 0..=count {
        while open.last().is_some_and(|&branch| meets[branch] < position) {
            open.pop();
        }
        let terminator = |branch: Option<&usize>| branch.map(|&branch| body.terminator(flow.nodes[branch].block));
        blamed.push([terminator(open.last()), terminator(open.first())]);
        open.extend(flow.nodes.get(position).filter(|node| node.divergent_branch).map(|_| position));
    }
    blamed
}

/// Each would be enough to make the value divergent.
fn causes(body: &Body, flow: &Flow, blamed: &[[Option<Value>; 2]], value: Value) -> Vec<(Value, &'static str)> {
    let (inst, position) = (&body[value], flow.homes[value] as usize);
    let mut causes = Vec::new();
    let by_operand = match inst.op {
        Op::CondBr => CONDITION,
        Op::Load(_) => ADDRESS,
        _ => OPERAND,
    };
    for (index, &arg) in inst.args.iter().enumerate() {
        let used_at = if inst.op.is_phi() { position.max(flow.positions[inst.blocks[index]]) } else { position };
        if flow.classes[arg] == Class::Divergent {
            causes.push((arg, by_operand));
        } else if let Some(header) = flow.escaped_loop(arg, used_at) {
            causes.extend(blamed[flow.nodes[header].loop_end].iter().flatten().map(|&branch| (branch, LOOP_EXIT)));
        }
    }
    if inst.op.is_phi() && flow.nodes[position].masked {
        causes.extend(blamed[position].iter().flatten().map(|&branch| (branch, JOIN)));
    }
    causes
}

fn why_source(body: &Body, value: Value) -> &'static str {
    let inst = &body[value];
    match inst.op {
        Op::Param(_) => "It is an argument that is not inreg, so each lane has its own.",
        Op::AtomicRmw(..) | Op::CmpXchg(..) => "Each lane's atomic finds a different old value.",
        Op::Load(_) if body.ty(inst.args[0]).address_space() == Some(space::PRIVATE) => {
            "It loads from private memory, of which each lane has its own."
        }
        Op::Load(_) => "It loads through a flat pointer, which may point into each lane's private memory.",
        Op::Target(intrinsic) if intrinsic.name().starts_with("workitem.id") => "Each lane has its own work-item ID.",
        Op::Target(_) => "This intrinsic may give each lane its own result.",
        _ => "A call or inline assembly may give each lane its own result.",
    }
}

fn why_uniform(cx: &Context, body: &Body, flow: &Flow, value: Value) -> &'static str {
    let inst = &body[value];
    let position = flow.homes[value] as usize;
    match inst.op {
        Op::Param(_) if cx.function.conv == CallConv::Kernel => "All lanes get the same kernel argument.",
        Op::Param(_) => "It is an argument in SGPRs, or marked inreg.",
        Op::CondBr => "Its condition is uniform, so the whole wave goes one way.",
        Op::Alloca { .. } => "Each lane has the variable at the same private address.",
        Op::Phi => "Its inputs are uniform, and all lanes arrive by the same path.",
        _ if inst.args.is_empty() || inst.args.iter().any(|&arg| flow.class_at(arg, position) == Class::Divergent) => {
            "It gives all lanes one result."
        }
        _ => "Its operands are uniform.",
    }
}
