//! Finds which instructions run for other lanes than control flow has left on: helper lanes, whole quads, or all.
//!
//! Helper lanes start with the shader and run until nothing needs them. They must not be seen to: what writes memory
//! runs without them, and so they cannot take part in a loop that waits for such a write.

use gfxc_ir::{Body, CallConv, Callee, Effects, Function, Module, Op, Value, space};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flow;
use crate::mir::ExecMode;

#[derive(Default)]
pub struct Lanes {
    pub kills: bool,
    /// Something asks which lanes are neither helpers nor killed.
    pub asks_alive: bool,
    /// The calls of `init.exec` and its kin.
    pub initialisers: Vec<Value>,
    pub helpers: Option<Helpers>,
    /// Values that are computed for more lanes than are active.
    strict: FxHashMap<Value, ExecMode>,
}

pub struct Helpers {
    /// The last instruction that needs them.
    pub last_user: Value,
    /// The block by which they are turned off.
    pub end: usize,
    /// Calls that may write memory, and whose results helpers do not need.
    pub exact_calls: FxHashSet<Value>,
    /// The headers of the loops that helpers sit out.
    pub skipped_loops: FxHashSet<usize>,
    /// The blocks at whose end they leave a loop that needs them, but which they could never finish.
    pub forced_exits: FxHashSet<usize>,
}

/// Whether an intrinsic reads the other pixels of its quad.
fn reads_quad(name: &str, conv: CallConv) -> bool {
    let is_sampling =
        ["image.sample.", "image.gather4.", "image.getlod."].iter().any(|family| name.starts_with(family));
    let has_own_level = || name.split('.').any(|part| matches!(part, "l" | "lz" | "d" | "cd"));
    name == "wqm" || (conv == CallConv::Ps && is_sampling && !has_own_level())
}

impl Lanes {
    pub fn of(module: &Module, function: &Function, body: &Body, flow: &Flow) -> Lanes {
        let (mut lanes, mut users, mut needs_helpers) = (Lanes::default(), Vec::new(), false);
        let outputs_quads = function.conv == CallConv::Ps && function.attrs.string("amdgpu-ps-wqm-outputs").is_some();
        for value in flow.insts(body) {
            let inst = &body[value];
            let name = match inst.op {
                Op::Target(intrinsic) => intrinsic.name(),
                Op::Ret if outputs_quads && !inst.args.is_empty() => "wqm",
                _ => continue,
            };
            let mut mark = |mode| lanes.mark_strict(module, body, flow, inst.args[0], mode);
            match name {
                "wwm" | "strict.wwm" => mark(ExecMode::WholeWave),
                "strict.wqm" => mark(ExecMode::WholeQuad),
                "kill" | "wqm.demote" => lanes.kills = true,
                "ps.live" | "live.mask" => lanes.asks_alive = true,
                "lds.param.load" | "lds.direct.load" => _ = lanes.strict.entry(value).or_insert(ExecMode::WholeQuad),
                "set.inactive" | "set.inactive.chain.arg" => {
                    lanes.strict.insert(value, ExecMode::WholeWave);
                    lanes.mark_strict(module, body, flow, inst.args[1], ExecMode::WholeWave);
                }
                "init.exec" | "init.exec.from.input" | "init.whole.wave" => lanes.initialisers.push(value),
                "softwqm" => users.push(value),
                _ if reads_quad(name, function.conv) => {
                    users.push(value);
                    needs_helpers = true;
                }
                _ => {}
            }
        }
        lanes.helpers = needs_helpers.then(|| Helpers::for_users(module, body, flow, &users));
        lanes
    }

    pub fn mode_of(&self, value: Value) -> ExecMode {
        self.strict.get(&value).copied().unwrap_or_default()
    }

    pub fn is_never_strict(&self) -> bool {
        self.strict.is_empty()
    }

    /// Marks what a value is computed from, back to where inactive lanes were given their values.
    fn mark_strict(&mut self, module: &Module, body: &Body, flow: &Flow, root: Value, mode: ExecMode) {
        let mut work = vec![root];
        while let Some(value) = work.pop() {
            let inst = &body[value];
            let ends_here = match inst.op {
                Op::Const(_) => true,
                Op::Param(_) => false,
                Op::Target(intrinsic) if intrinsic.name().starts_with("set.inactive") => true,
                // Where lanes arrive by different edges, a copy for all lanes on one edge would undo the others.
                Op::Phi => flow.nodes[flow.homes[value] as usize].masked,
                _ => body.effects(module, value).intersects(Effects::WRITES | Effects::SIDE_EFFECTS),
            };
            if !ends_here && ![mode, ExecMode::WholeWave].contains(&self.mode_of(value)) {
                self.strict.insert(value, mode);
                work.extend(&inst.args);
            }
        }
    }
}

impl Helpers {
    /// `users` are the instructions that need helpers, in order.
    fn for_users(module: &Module, body: &Body, flow: &Flow, users: &[Value]) -> Helpers {
        let (mut needed, mut work) = (FxHashSet::default(), users.to_vec());
        while let Some(value) = work.pop() {
            work.extend(body[value].args.iter().filter(|&&arg| needed.insert(arg)));
        }
        let writes = |value: Value| body.effects(module, value).contains(Effects::WRITES);
        let is_call = |value: Value| body.call_site(value).is_some_and(|site| !matches!(site.callee, Callee::Asm(_)));
        let exact_calls: FxHashSet<Value> =
            flow.insts(body).filter(|&value| is_call(value) && writes(value) && !needed.contains(&value)).collect();
        let is_exact = |value: Value| match body[value].op {
            Op::AtomicRmw(..) | Op::CmpXchg(..) => body.ty(body[value].args[0]).address_space() != Some(space::PRIVATE),
            Op::Target(intrinsic) => intrinsic.name().contains("atomic") && writes(value),
            _ => exact_calls.contains(&value),
        };
        let unknown = dependents(body, flow, flow.insts(body).filter(|&value| is_exact(value)).collect());

        let (mut skipped_loops, mut forced_exits) = (FxHashSet::default(), FxHashSet::default());
        let homes: Vec<usize> = users.iter().map(|&user| flow.homes[user] as usize).collect();
        for (position, node) in flow.nodes.iter().enumerate() {
            if !node.divergent_branch || !unknown.contains(&body.terminator(node.block)) {
                continue;
            }
            let left = node.successors.iter().flat_map(|&successor| flow.loops_left(position, successor));
            let Some(header) = left.min() else { continue };
            let first_user = homes.get(homes.partition_point(|&home| home < header));
            if first_user.is_some_and(|&home| home < flow.nodes[header].loop_end) {
                forced_exits.insert(position);
            } else {
                skipped_loops.insert(header);
            }
        }
        let last_user = users[users.len() - 1];
        let end = flow.first_common_block(flow.homes[last_user] as usize);
        Helpers { last_user, end, exact_calls, skipped_loops, forced_exits }
    }
}

/// These values, and all that are computed from them.
fn dependents(body: &Body, flow: &Flow, mut work: Vec<Value>) -> FxHashSet<Value> {
    let mut found: FxHashSet<Value> = work.iter().copied().collect();
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for user in flow.insts(body).filter(|_| !found.is_empty()) {
        body[user].args.iter().for_each(|&arg| users.entry(arg).or_default().push(user));
    }
    while let Some(value) = work.pop() {
        work.extend(users.remove(&value).into_iter().flatten().filter(|&user| found.insert(user)));
    }
    found
}

impl Flow {
    fn insts<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = Value> + 'a {
        self.nodes.iter().flat_map(|node| body[node.block].insts.iter().copied())
    }

    /// The first block, from `position` on, that all lanes run together and exactly once.
    fn first_common_block(&self, position: usize) -> usize {
        let nodes = &self.nodes;
        let is_common = |&at: &usize| {
            nodes[at].scope_end == nodes.len() && nodes[at].depth == 0 && nodes[at].first_deferred.is_none()
        };
        let dominators = std::iter::successors(Some(nodes.len() - 1), |&at| (at > 0).then(|| nodes[at].anchor));
        dominators.take_while(|&at| at >= position).filter(is_common).last().unwrap_or(nodes.len() - 1)
    }
}
