//! List scheduling for latency, within a number of registers.
//!
//! It starts from an order that fits. A node is *due* at its place in that order, or earlier if a successor would have
//! to wait for it. Each cycle takes the node that is due first among those that can issue at once. So chains are
//! interleaved only as far as their latencies need. A node may leave its turn only if the rest of the given order would
//! still fit, which means that the next node of that order can always go.

use super::cost::{Clock, Readiness, Results};
use super::graph::{CLASSES, Graph, Level};
use crate::analysis::pressure::Pressure;
use crate::mir::{Function, InstId};

/// How far ahead of its turn a node may go, and how many nodes compete for one cycle.
const WINDOW: usize = 512;
const MOST_CANDIDATES: usize = 96;

pub struct Registers {
    /// The pressure at each node of the given order.
    pub levels: Vec<Level>,
    pub room: Level,
}

pub struct Scheduler<'a> {
    func: &'a Function,
    ids: &'a [InstId],
    graph: &'a Graph,
    due: Vec<i32>,
    /// For each class that could run out, the pressure along what is left of the given order.
    pressures: [Option<Pressure>; CLASSES],
    room: Level,
    /// By value: how many readers are left, and the position of the last.
    readers_left: Vec<u32>,
    last_read: Vec<usize>,
    waiting_for: Vec<u32>,
    needs: Vec<Readiness>,
    /// The nodes within the window whose predecessors are placed, those due last first.
    ready: Vec<u32>,
    /// The position of the first node that is not placed, and of the first beyond the window.
    head: usize,
    horizon: usize,
    is_placed: Vec<bool>,
}

impl<'a> Scheduler<'a> {
    /// After allocation there is no pressure to mind.
    pub fn new(func: &'a Function, ids: &'a [InstId], graph: &'a Graph, registers: Option<Registers>) -> Self {
        let mut last_read = vec![0; graph.values.len()];
        for node in 0..graph.nodes.len() {
            graph.uses(node as u32).iter().for_each(|&value| last_read[value as usize] = node);
        }
        let pressure = |class: usize| {
            let Registers { levels, room } = registers.as_ref()?;
            let made = graph.values.iter().filter(|value| value.class == class && value.definition.is_some()).count();
            let levels: Vec<i32> = levels.iter().map(|level| level[class]).collect();
            (made > 0 && levels.iter().max()? + made as i32 > room[class]).then(|| Pressure::new(&levels))
        };
        Scheduler {
            func,
            ids,
            graph,
            due: due_times(graph),
            pressures: std::array::from_fn(pressure),
            room: registers.map_or([0; CLASSES], |registers| registers.room),
            readers_left: graph.values.iter().map(|value| value.readers).collect(),
            last_read,
            waiting_for: (0..graph.nodes.len() as u32).map(|node| graph.predecessors(node).len() as u32).collect(),
            needs: vec![Readiness::default(); graph.nodes.len()],
            ready: Vec::new(),
            head: 0,
            horizon: 0,
            is_placed: vec![false; graph.nodes.len()],
        }
    }

    pub fn run(mut self, clock: &mut Clock, results: &mut Results) -> Vec<u32> {
        let (graph, mut order) = (self.graph, Vec::with_capacity(self.graph.nodes.len()));
        while self.head < self.graph.nodes.len() {
            while self.horizon < self.graph.nodes.len().min(self.head + WINDOW) {
                self.horizon += 1;
                self.admit(self.horizon as u32 - 1, clock, results);
            }
            let node = self.choose(clock);
            self.ready.remove(self.rank(node));
            self.take_registers(node);
            let insts = graph.nodes[node as usize].insts.clone();
            for at in insts.clone() {
                let (inst, cost) = (&self.func.insts[self.ids[at]], &graph.costs[at]);
                match insts.len() {
                    1 => clock.issue(self.needs[node as usize], inst, cost, results),
                    _ => clock.run(self.func, inst, cost, results),
                }
            }
            for &next in graph.successors(node) {
                self.waiting_for[next as usize] -= 1;
                self.admit(next, clock, results);
            }
            self.is_placed[node as usize] = true;
            order.push(node);
            self.head += self.is_placed[self.head..].iter().take_while(|&&is_placed| is_placed).count();
        }
        order
    }

    /// Where a node is, or belongs, in `ready`.
    fn rank(&self, node: u32) -> usize {
        let key = |node: u32| (self.due[node as usize], node as usize);
        self.ready.partition_point(|&other| key(other) > key(node))
    }

    fn admit(&mut self, node: u32, clock: &Clock, results: &Results) {
        if self.waiting_for[node as usize] > 0 || (node as usize) >= self.horizon {
            return;
        }
        for at in self.graph.nodes[node as usize].insts.clone() {
            let (inst, cost) = (&self.func.insts[self.ids[at]], &self.graph.costs[at]);
            clock.add_needs(&mut self.needs[node as usize], self.func, inst, cost, results);
        }
        self.ready.insert(self.rank(node), node);
    }

    fn choose(&self, clock: &Clock) -> u32 {
        let earliest = |node: u32| clock.earliest(self.needs[node as usize], self.graph.cost(node));
        let mut best: Option<(i32, u32)> = None;
        // A node that did not fit: none fits that grows as much and comes from as far.
        let mut misfit = (usize::MAX, [0; CLASSES]);
        let candidates = self.ready.iter().rev().take(MOST_CANDIDATES);
        for &node in candidates.chain([&(self.head as u32)]) {
            let (at, position) = (earliest(node), node as usize);
            if best.is_some_and(|best| best.0 <= at) {
                continue;
            }
            let growth = self.growth(node);
            let is_hopeless = position >= misfit.0 && growth.iter().zip(misfit.1).all(|(&own, other)| own >= other);
            if is_hopeless || !self.fits(position, growth) {
                misfit = if is_hopeless { misfit } else { (position, growth) };
                continue;
            }
            best = Some((at, node));
            if at == clock.now {
                break;
            }
        }
        best.map_or(self.head as u32, |best| best.1)
    }

    /// How many more registers of each class would be live after a node.
    fn growth(&self, node: u32) -> Level {
        let (graph, mut growth) = (self.graph, [0; CLASSES + 1]);
        if self.pressures.iter().any(Option::is_some) {
            let freed = graph.uses(node).iter().filter(|&&value| self.readers_left[value as usize] == 1);
            freed.for_each(|&value| growth[graph.values[value as usize].class] -= 1);
            graph.defs(node).iter().for_each(|&value| growth[graph.values[value as usize].class] += 1);
        }
        std::array::from_fn(|class| growth[class])
    }

    fn fits(&self, position: usize, growth: Level) -> bool {
        self.pressures.iter().zip(growth).zip(self.room).all(|((pressure, growth), room)| {
            growth <= 0 || pressure.as_ref().is_none_or(|pressure| pressure.max(self.head, position) + growth <= room)
        })
    }

    fn take_registers(&mut self, node: u32) {
        let (graph, position) = (self.graph, node as usize);
        let mut add = |value: u32, end: usize, amount: i32| {
            let pressure = self.pressures.get_mut(graph.values[value as usize].class).and_then(Option::as_mut);
            pressure.into_iter().for_each(|pressure| pressure.add(self.head, end, amount));
        };
        for &value in graph.uses(node) {
            self.readers_left[value as usize] -= 1;
            if self.readers_left[value as usize] == 0 {
                add(value, self.last_read[value as usize], -1);
            }
        }
        let lasting = graph.defs(node).iter().filter(|&&value| graph.values[value as usize].readers > 0);
        lasting.for_each(|&value| add(value, position, 1));
    }
}

/// The latest cycle at which each node can issue without holding up the given order.
fn due_times(graph: &Graph) -> Vec<i32> {
    let (end, mut due) = (graph.nodes.len() as i32, vec![i32::MAX; graph.nodes.len()]);
    // The matrix unit takes its instructions in turn.
    let mut next_matrix = i32::MAX;

    for node in (0..end as u32).rev() {
        let cost = graph.cost(node);

        let mut own = due[node as usize].min(node as i32).min(end - i32::from(cost.latency));
        if cost.passes > 0 {
            own = own.min(next_matrix - i32::from(cost.passes));
            next_matrix = own;
        }
        due[node as usize] = own;
        let mut pull = |earlier: u32, by: u16| due[earlier as usize] = due[earlier as usize].min(own - i32::from(by));
        graph.predecessors(node).iter().for_each(|&earlier| pull(earlier, graph.cost(earlier).unit.is_some().into()));
        for source in graph.uses(node).iter().filter_map(|&value| graph.values[value as usize].definition) {
            pull(source, graph.cost(source).latency);
        }
    }
    due
}
