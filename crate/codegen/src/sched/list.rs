//! List scheduling for latency, within a number of registers.
//!
//! It starts from an order that fits. A node is *due* at its place in that order, or earlier if a successor would have
//! to wait for it. Each cycle takes the node that is due first among those that can issue at once. So chains are
//! interleaved only as far as their latencies need. A node may leave its turn only if the rest of the given order would
//! still fit, which means that the next node of that order can always go.

use std::ops::Range;

use super::cost::{Clock, Readiness, Results};
use super::graph::{CLASSES, Graph, Level};
use crate::mir::{Function, InstId};

/// How far ahead of its turn a node may go, and how many nodes compete for one cycle.
const WINDOW: usize = 512;
const MOST_CANDIDATES: usize = 96;

pub struct Registers {
    /// The pressure at each node of the given order.
    pub levels: Vec<Level>,
    pub room: Level,
}

#[derive(Clone, Copy)]
struct NodeState {
    due: i32,
    waiting_for: u32,
    needs: Readiness,
    is_placed: bool,
}

/// A node, in a number that orders nodes by when they are due.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(i64);

impl Turn {
    fn new(due: i32, node: u32) -> Turn {
        Turn(i64::from(due) << 32 | i64::from(node))
    }

    fn node(self) -> u32 {
        self.0 as u32
    }
}

/// The registers along what is left of the given order. No stretch that is asked about is longer than the window.
struct Pressures {
    /// Empty for a class that cannot run out.
    levels: [Vec<i32>; CLASSES],
    room: Level,
    /// By value.
    readers_left: Vec<u32>,
}

impl Pressures {
    /// Nothing if no class can run out.
    fn new(graph: &Graph, Registers { levels, room }: Registers) -> Option<Pressures> {
        let mut made = [0; CLASSES + 1];
        graph.values.iter().for_each(|value| made[value.class()] += i32::from(value.definition.is_some()));
        let peaks = super::highest(&levels);
        let is_tight = |class: usize| made[class] > 0 && peaks[class] + made[class] > room[class];
        let of_class =
            |class| if is_tight(class) { levels.iter().map(|level| level[class]).collect() } else { Vec::new() };
        (0..CLASSES).any(is_tight).then(|| Pressures {
            levels: std::array::from_fn(of_class),
            room,
            readers_left: graph.values.iter().map(|value| value.readers).collect(),
        })
    }

    /// How many more registers of each class would be live after a node.
    fn growth(&self, graph: &Graph, node: u32) -> Level {
        let mut growth = [0; CLASSES + 1];
        for &value in graph.uses(node) {
            growth[graph.values[value as usize].class()] -= i32::from(self.readers_left[value as usize] == 1);
        }
        graph.defs(node).iter().for_each(|&value| growth[graph.values[value as usize].class()] += 1);
        std::array::from_fn(|class| growth[class])
    }

    fn fits(&self, passed: Range<usize>, growth: Level) -> bool {
        (0..CLASSES).filter(|&class| growth[class] > 0).all(|class| {
            let (levels, most) = (self.levels[class].get(passed.clone()), self.room[class] - growth[class]);
            // Without a branch the compiler can use vector instructions.
            levels.unwrap_or_default().iter().fold(true, |fits, &level| fits & (level <= most))
        })
    }

    /// `head` is the first position that is not placed.
    fn place(&mut self, graph: &Graph, node: u32, head: usize) {
        let mut add = |class: usize, end: u32, amount: i32| {
            let levels = self.levels.get_mut(class).and_then(|levels| levels.get_mut(head..end as usize));
            levels.unwrap_or_default().iter_mut().for_each(|level| *level += amount);
        };
        for &id in graph.uses(node) {
            let (left, value) = (&mut self.readers_left[id as usize], &graph.values[id as usize]);
            *left -= 1;
            if *left == 0 && value.last_reader as usize > head {
                add(value.class(), value.last_reader, -1);
            }
        }
        if node as usize > head {
            let mut lasting = [0; CLASSES + 1];
            for value in graph.defs(node).iter().map(|&id| &graph.values[id as usize]) {
                lasting[value.class()] += i32::from(value.readers > 0);
            }
            (0..CLASSES).filter(|&class| lasting[class] > 0).for_each(|class| add(class, node, lasting[class]));
        }
    }
}

pub struct Scheduler<'a> {
    func: &'a Function,
    ids: &'a [InstId],
    graph: &'a Graph,
    nodes: Vec<NodeState>,
    pressures: Option<Pressures>,
    /// The nodes within the window whose predecessors are placed, those due last first.
    ready: Vec<Turn>,
    /// The position of the first node that is not placed, and of the first beyond the window.
    head: usize,
    horizon: usize,
}

impl<'a> Scheduler<'a> {
    /// After allocation there is no pressure to mind.
    pub fn new(func: &'a Function, ids: &'a [InstId], graph: &'a Graph, registers: Option<Registers>) -> Self {
        let state = |node: u32| NodeState {
            due: i32::MAX,
            waiting_for: graph.predecessors(node).len() as u32,
            needs: Readiness::default(),
            is_placed: false,
        };
        let mut nodes: Vec<NodeState> = (0..graph.nodes.len() as u32).map(state).collect();
        find_due_times(graph, &mut nodes);
        let pressures = registers.and_then(|registers| Pressures::new(graph, registers));
        let ready = Vec::with_capacity(nodes.len().min(WINDOW));
        Scheduler { func, ids, graph, nodes, pressures, ready, head: 0, horizon: 0 }
    }

    pub fn run(mut self, clock: &mut Clock, results: &mut Results) -> Vec<u32> {
        let (graph, count) = (self.graph, self.nodes.len());
        let mut order = Vec::with_capacity(count);
        while self.head < count {
            while self.horizon < count.min(self.head + WINDOW) {
                if self.nodes[self.horizon].waiting_for == 0 {
                    self.admit(self.horizon as u32, clock, results);
                }
                self.horizon += 1;
            }
            let node = self.ready.remove(self.choose(clock)).node();
            self.pressures.iter_mut().for_each(|pressures| pressures.place(graph, node, self.head));
            let insts = graph.nodes[node as usize].insts();
            for at in insts.clone() {
                let (inst, cost) = (&self.func.insts[self.ids[at]], &graph.costs[at]);
                match insts.len() {
                    1 => clock.issue(self.nodes[node as usize].needs, inst, cost, results),
                    _ => clock.run(self.func, inst, cost, results),
                }
            }
            for &next in graph.successors(node) {
                let waiting_for = &mut self.nodes[next as usize].waiting_for;
                *waiting_for -= 1;
                if *waiting_for == 0 && (next as usize) < self.horizon {
                    self.admit(next, clock, results);
                }
            }
            self.nodes[node as usize].is_placed = true;
            order.push(node);
            self.head += self.nodes[self.head..].iter().take_while(|node| node.is_placed).count();
        }
        order
    }

    /// Where a node is, or belongs, in `ready`.
    fn rank(&self, node: u32) -> (usize, Turn) {
        let turn = Turn::new(self.nodes[node as usize].due, node);
        (self.ready.partition_point(|&other| other > turn), turn)
    }

    fn admit(&mut self, node: u32, clock: &Clock, results: &Results) {
        for at in self.graph.nodes[node as usize].insts() {
            let (inst, cost) = (&self.func.insts[self.ids[at]], &self.graph.costs[at]);
            clock.add_needs(&mut self.nodes[node as usize].needs, self.func, inst, cost, results);
        }
        let (rank, turn) = self.rank(node);
        self.ready.insert(rank, turn);
    }

    /// An index into `ready`.
    fn choose(&self, clock: &Clock) -> usize {
        let earliest = |node: u32| clock.earliest(self.nodes[node as usize].needs, self.graph.cost(node));
        let (mut best_time, mut best) = (i32::MAX, 0);
        // A node that did not fit: none fits that grows as much and comes from as far.
        let mut misfit = (usize::MAX, [0; CLASSES]);
        for (index, turn) in self.ready.iter().enumerate().rev().take(MOST_CANDIDATES) {
            let (at, position) = (earliest(turn.node()), turn.node() as usize);
            if best_time <= at {
                continue;
            }
            if let Some(pressures) = self.pressures.as_ref().filter(|_| position > self.head) {
                let growth = pressures.growth(self.graph, turn.node());
                if position >= misfit.0 && growth.iter().zip(misfit.1).all(|(&own, other)| own >= other) {
                    continue;
                }
                if !pressures.fits(self.head..position, growth) {
                    misfit = (position, growth);
                    continue;
                }
            }
            if at == clock.now {
                return index;
            }
            (best_time, best) = (at, index);
        }
        if earliest(self.head as u32) < best_time { self.rank(self.head as u32).0 } else { best }
    }
}

/// The latest cycle at which each node can issue without holding up the given order.
fn find_due_times(graph: &Graph, nodes: &mut [NodeState]) {
    let end = nodes.len() as i32;
    // The matrix unit takes its instructions in turn.
    let mut next_matrix = i32::MAX;
    for node in (0..end as u32).rev() {
        let cost = graph.cost(node);
        let mut own = nodes[node as usize].due.min(node as i32).min(end - i32::from(cost.latency));
        if cost.passes > 0 {
            own = own.min(next_matrix - i32::from(cost.passes));
            next_matrix = own;
        }
        nodes[node as usize].due = own;
        let mut pull = |earlier: u32, by: u16| {
            let due = &mut nodes[earlier as usize].due;
            *due = (*due).min(own - i32::from(by));
        };
        graph.predecessors(node).iter().for_each(|&earlier| pull(earlier, graph.cost(earlier).unit.is_some().into()));
        for source in graph.uses(node).iter().filter_map(|&value| graph.values[value as usize].definition) {
            pull(source, graph.cost(source).latency);
        }
    }
}
