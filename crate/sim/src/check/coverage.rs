//! Which of a function's instructions ran in a run that was compared.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;

use crate::lint::Graph;
use crate::machine::dispatch::entry::Entry;
use crate::machine::step::Code;

/// Agreement on less than this share of a function, in percent, is not shown as a pass.
const ENOUGH: usize = 90;

/// It counts the function, and the callees that get no verdict of their own. Waits, no-ops and hints are left out.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub instructions: usize,
    /// The addresses of those that never ran, or for the vector units, never with a lane on.
    pub missed: Vec<u64>,
}

impl Coverage {
    pub fn executed(&self) -> usize {
        self.instructions - self.missed.len()
    }

    /// Rounded down.
    pub fn percent(&self) -> usize {
        (100 * self.executed()).checked_div(self.instructions).unwrap_or(0)
    }

    pub fn is_enough(&self) -> bool {
        self.percent() >= ENOUGH
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {} instructions covered ({}%)", self.executed(), self.instructions, self.percent())
    }
}

/// The code that one verdict is about.
pub(super) struct Extent {
    /// By their first addresses.
    pub graphs: BTreeMap<u64, Graph>,
    executed: FxHashSet<u64>,
}

impl Extent {
    /// `has_own_verdict` is asked of each callee's name.
    pub fn new(code: &mut Code, entry: &Entry, has_own_verdict: impl Fn(&str) -> bool) -> Self {
        let (program, mut graphs) = (code.program, BTreeMap::new());
        let mut pending = Vec::from_iter(Some(entry.address..entry.end));
        while let Some(addresses) = pending.pop() {
            if !graphs.contains_key(&addresses.start) {
                let graph = Graph::new(code, addresses);
                let is_inner = |&start: &u64| program.name_at(start).is_some_and(|name| !has_own_verdict(name));
                pending.extend(
                    graph.callees.iter().copied().filter(is_inner).filter_map(|start| program.function_at(start)),
                );
                graphs.insert(graph.start, graph);
            }
        }
        Self { graphs, executed: FxHashSet::default() }
    }

    pub fn add(&mut self, executed: &[u64]) {
        self.executed.extend(executed);
    }

    pub fn reads_pc(&self) -> bool {
        self.graphs.values().flat_map(Graph::steps).any(|step| step.inst.op == gfxc_isa::op::S_GETPC_B64)
    }

    pub fn executed_count(&self) -> usize {
        self.executed.len()
    }

    pub fn coverage(&self) -> Coverage {
        let working = || self.graphs.values().flat_map(Graph::steps).filter(|step| step.does_work);
        let missed = working().map(|step| step.address).filter(|address| !self.executed.contains(address));
        Coverage { instructions: working().count(), missed: missed.collect() }
    }
}
