//! The driver's sum: the most stack that an entry point can use, and the chain of calls that uses it.
//!
//! Components of the call graph are solved callees first. Within a cycle, round `n` finds for each function the
//! deepest chain that has at most `n` frames of that cycle. All calls through pointers go to one extra node, the
//! *dispatcher*, which has no frame and calls every function that the user allows.

use gfxc_object::abi;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::Assumptions;
use crate::graph::strongly_connected;

/// Time and memory grow with the depth.
pub const MAX_RECURSION_DEPTH: u32 = 1024;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stack {
    /// An index into the report's functions, here and in the path.
    pub function: usize,
    /// Only a minimum, unless `unbounded` is empty.
    #[cfg_attr(feature = "typescript", ts(type = "number"))]
    pub bytes_per_lane: u64,
    /// Rounded up to the unit in which the processor allocates scratch.
    #[cfg_attr(feature = "typescript", ts(type = "number"))]
    pub bytes_per_wave: u64,
    /// It is more than the processor can give a wave.
    pub exceeds_limit: bool,
    /// The frames that attain it, outermost first.
    pub path: Vec<Step>,
    /// The last function's outgoing arguments, where no known callee's frame holds them.
    pub outgoing_bytes: u32,
    /// A cycle of calls can be reached, so the recursion depth matters.
    pub is_recursive: bool,
    /// One example of each reason why there is no bound.
    pub unbounded: Vec<Unbounded>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    pub function: usize,
    /// How many of its frames follow one another.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Unbounded {
    pub reason: UnboundedReason,
    pub function: usize,
    /// The name of an external callee.
    pub callee: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum UnboundedReason {
    /// The function is in a cycle of calls, and the request gives no depth.
    Recursion,
    /// It calls through a pointer, and the request names no callees, or one that the module lacks.
    IndirectCall,
    ExternalCall,
    DynamicFrame,
}

/// A function, as the call graph needs it.
pub struct Caller<'a> {
    pub counts: &'a abi::Function,
    /// Indices into the same list.
    pub callees: &'a [usize],
    pub external_callees: &'a [String],
    pub calls_indirectly: bool,
    pub outgoing_bytes: u32,
}

struct Graph {
    /// The functions, then the dispatcher.
    callees: Vec<Vec<usize>>,
    functions: Vec<Node>,
}

struct Node {
    is_entry: bool,
    target: gfxc_isa::Target,
    frame_bytes: u32,
    outgoing_bytes: u32,
    unbounded: Vec<Unbounded>,
}

/// The deepest chain from a function, its own frame included.
#[derive(Clone, Copy, Default)]
struct Chain {
    bytes: u64,
    next: Option<u32>,
}

fn call_graph(callers: &[Caller], assumed: &Assumptions) -> Graph {
    let dispatcher = callers.len();
    let allowed: FxHashSet<&str> = assumed.indirect_callees.into_iter().flatten().map(String::as_str).collect();
    // A name that fits no function may be that of one which was renamed, so the list cannot be trusted to be whole.
    let knows_callees = assumed.indirect_callees.is_some() && unknown_callees(callers, assumed).is_empty();
    let (mut graph, mut dispatched) = (Graph { callees: Vec::new(), functions: Vec::new() }, Vec::new());
    for (index, caller) in callers.iter().enumerate() {
        let function = caller.counts;
        let reasons = [
            (UnboundedReason::IndirectCall, caller.calls_indirectly && !knows_callees, None),
            (UnboundedReason::ExternalCall, !caller.external_callees.is_empty(), caller.external_callees.first()),
            (UnboundedReason::DynamicFrame, function.frame_is_dynamic, None),
        ];
        let reasons = reasons.into_iter().filter(|&(_, holds, _)| holds);
        graph.functions.push(Node {
            is_entry: function.is_entry(),
            target: function.target,
            frame_bytes: function.frame_bytes,
            outgoing_bytes: caller.outgoing_bytes,
            unbounded: reasons
                .map(|(reason, _, callee)| Unbounded { reason, function: index, callee: callee.cloned() })
                .collect(),
        });
        graph
            .callees
            .push(caller.callees.iter().copied().chain(caller.calls_indirectly.then_some(dispatcher)).collect());
        dispatched.extend((!function.is_entry() && allowed.contains(function.name.as_str())).then_some(index));
    }
    graph.callees.push(dispatched);
    graph
}

fn unknown_callees<'a>(callers: &[Caller], assumed: &Assumptions<'a>) -> Vec<&'a String> {
    let callable = callers.iter().map(|caller| caller.counts).filter(|function| !function.is_entry());
    let callable: FxHashSet<&str> = callable.map(|function| function.name.as_str()).collect();
    assumed.indirect_callees.into_iter().flatten().filter(|name| !callable.contains(name.as_str())).collect()
}

/// Warns of assumptions that the sum cannot use.
pub fn check_assumptions(callers: &[Caller], assumed: &Assumptions) -> Vec<String> {
    let unknown = unknown_callees(callers, assumed).into_iter().map(|name| {
        format!(
            "@{name} is named as a callee of pointers, but is no callable function here, so such calls have no bound"
        )
    });
    let too_deep = (assumed.recursion_depth > MAX_RECURSION_DEPTH)
        .then(|| format!("the worst-case stack ignores a recursion depth above {MAX_RECURSION_DEPTH}"));
    unknown.chain(too_deep).collect()
}

/// One for each entry point; without any, for each function that only its own cycle calls.
pub fn worst_cases(callers: &[Caller], assumed: &Assumptions) -> Vec<Stack> {
    let graph = &call_graph(callers, assumed);
    let (sum, count) = (add_up(graph, assumed.recursion_depth), graph.callees.len());
    let has_entry = graph.functions.iter().any(|function| function.is_entry);
    let mut is_called = vec![false; count];
    for (caller, callees) in graph.callees[..graph.functions.len()].iter().enumerate() {
        callees.iter().for_each(|&callee| is_called[callee] |= sum.component_of[callee] != sum.component_of[caller]);
    }
    let is_root = |&index: &usize| if has_entry { graph.functions[index].is_entry } else { !is_called[index] };
    (0..graph.functions.len()).filter(is_root).map(|root| sum.stack(root)).collect()
}

/// For every function: the most bytes for each lane from there down, and whether that is a bound.
pub fn worst_case_of_each(callers: &[Caller], assumed: &Assumptions) -> Vec<(u64, bool)> {
    let graph = call_graph(callers, assumed);
    let sum = add_up(&graph, assumed.recursion_depth);
    let worst = |index: usize| {
        let bytes = sum.chains[index].last().map_or(0, |chain| chain.bytes);
        (bytes, sum.facts[sum.component_of[index]].unbounded.is_empty())
    };
    (0..callers.len()).map(worst).collect()
}

fn add_up(graph: &Graph, recursion_depth: u32) -> Sum<'_> {
    let depth = Some(recursion_depth).filter(|depth| (1..=MAX_RECURSION_DEPTH).contains(depth));
    let count = graph.callees.len();
    let components = strongly_connected(&graph.callees);
    let mut sum = Sum { graph, component_of: vec![0; count], chains: vec![Vec::new(); count], facts: Vec::new() };
    for (number, members) in components.iter().enumerate() {
        members.iter().for_each(|&member| sum.component_of[member] = number);
        sum.solve(members, depth);
    }
    sum
}

struct Sum<'a> {
    graph: &'a Graph,
    component_of: Vec<usize>,
    /// For each node, the deepest chain with at most 1, 2, ... frames of its own component.
    chains: Vec<Vec<Chain>>,
    /// For each component.
    facts: Vec<Facts>,
}

#[derive(Default)]
struct Facts {
    is_recursive: bool,
    unbounded: Vec<Unbounded>,
}

impl Facts {
    fn add(&mut self, reasons: &[Unbounded]) {
        for found in reasons {
            if !self.unbounded.iter().any(|known| known.reason == found.reason) {
                self.unbounded.push(found.clone());
            }
        }
    }
}

impl Sum<'_> {
    fn solve(&mut self, members: &[usize], depth: Option<u32>) {
        let (graph, dispatcher) = (self.graph, self.graph.functions.len());
        let functions = || members.iter().copied().filter(|&member| member != dispatcher);
        let is_cycle = members.len() > 1 || graph.callees[members[0]].contains(&members[0]);
        for round in 0..if is_cycle { depth.unwrap_or(1) as usize } else { 1 } {
            // The dispatcher comes last, because it takes no frame from the round's allowance.
            for member in functions().chain(members.contains(&dispatcher).then_some(dispatcher)) {
                let chain = self.deepest(member, round);
                self.chains[member].push(chain);
            }
        }

        let mut facts = Facts { is_recursive: is_cycle, ..Facts::default() };
        if let Some(function) = functions().min().filter(|_| is_cycle && depth.is_none()) {
            facts.add(&[Unbounded { reason: UnboundedReason::Recursion, function, callee: None }]);
        }
        functions().for_each(|member| facts.add(&graph.functions[member].unbounded));
        let callees = members.iter().flat_map(|&member| &graph.callees[member]);
        for below in callees.filter_map(|&callee| self.facts.get(self.component_of[callee])) {
            facts.is_recursive |= below.is_recursive;
            facts.add(&below.unbounded);
        }
        self.facts.push(facts);
    }

    /// The round of `callee` that a chain goes on with, unless its cycle has no frames left.
    fn next_round(&self, caller: usize, round: usize, callee: usize) -> Option<usize> {
        if self.component_of[caller] != self.component_of[callee] {
            return Some(self.chains[callee].len() - 1);
        }
        round.checked_sub(usize::from(caller < self.graph.functions.len()))
    }

    fn deepest(&self, node: usize, round: usize) -> Chain {
        let function = self.graph.functions.get(node);
        let mut below = Chain { bytes: function.map_or(0, |function| function.outgoing_bytes.into()), next: None };
        for &callee in &self.graph.callees[node] {
            let Some(next_round) = self.next_round(node, round, callee) else { continue };
            let bytes = self.chains[callee][next_round].bytes;
            if bytes >= below.bytes && bytes > 0 {
                below = Chain { bytes, next: Some(callee as u32) };
            }
        }
        Chain { bytes: below.bytes + function.map_or(0, |function| u64::from(function.frame_bytes)), ..below }
    }

    fn stack(&self, root: usize) -> Stack {
        let (mut node, mut round) = (root, self.chains[root].len() - 1);
        let bytes_per_lane = self.chains[node][round].bytes;
        let mut path: Vec<Step> = Vec::new();
        loop {
            match path.last_mut() {
                Some(step) if step.function == node => step.count += 1,
                _ if node < self.graph.functions.len() => path.push(Step { function: node, count: 1 }),
                _ => {}
            }
            let callee = self.chains[node][round].next.map(|callee| callee as usize);
            let Some(next) = callee.and_then(|callee| Some((callee, self.next_round(node, round, callee)?))) else {
                break;
            };
            (node, round) = next;
        }
        let (target, facts) = (self.graph.functions[root].target, &self.facts[self.component_of[root]]);
        Stack {
            function: root,
            bytes_per_lane,
            bytes_per_wave: (bytes_per_lane * u64::from(target.wave_size))
                .next_multiple_of(target.scratch_granule().into()),
            exceeds_limit: bytes_per_lane > target.max_scratch_bytes().into(),
            path,
            outgoing_bytes: self.graph.functions.get(node).map_or(0, |last| last.outgoing_bytes),
            is_recursive: facts.is_recursive,
            unbounded: facts.unbounded.clone(),
        }
    }
}
