//! Orders of a region that keep few values alive.

use std::collections::VecDeque;

use super::graph::{CLASSES, Graph, Level};

/// More SGPRs than this would spill.
const CAREFREE_SGPRS: i32 = 88;
/// The last strategy is slow, so it is tried only above this many VGPRs. It looks at so many nodes, with so many before them.
const CROWDED: i32 = 64;
const MOST_CANDIDATES: usize = 48;
const LARGEST_SLICE: usize = 6;

/// Builds an order, tracking the pressure.
struct Walk<'a> {
    graph: &'a Graph,
    readers_left: Vec<u32>,
    is_placed: Vec<bool>,
    /// Only strategies have it.
    growth: Option<Growth>,
    level: [i32; CLASSES + 1],
    /// The highest pressures so far of SGPRs and of the others, but no lower than those that cost nothing.
    peak: [i32; 2],
    /// It gives up on reaching this cost.
    to_beat: i32,
    order: Vec<u32>,
    levels: Vec<Level>,
    stack: Vec<(u32, usize)>,
}

/// How many more VGPRs and SGPRs would be live after each node, kept up as others are placed.
#[derive(Clone)]
struct Growth {
    /// One more stands for the reader beyond the region.
    by_node: Vec<i32>,
    /// For each value the exclusive or of the readers that are left, which names the last.
    readers: Vec<u32>,
}

impl Growth {
    fn new(graph: &Graph) -> Growth {
        let outside = graph.nodes.len() as u32;
        let (mut by_node, mut readers) = (vec![0; graph.nodes.len() + 1], vec![0; graph.values.len()]);
        let mut beyond: Vec<u32> = graph.values.iter().map(|value| value.readers).collect();
        for node in 0..outside {
            by_node[node as usize] = graph.defs(node).iter().map(|&value| weight(graph, value)).sum();
            for &value in graph.uses(node) {
                readers[value as usize] ^= node;
                beyond[value as usize] -= 1;
                by_node[node as usize] -= i32::from(graph.values[value as usize].readers == 1) * weight(graph, value);
            }
        }
        readers.iter_mut().zip(beyond).for_each(|(readers, beyond)| *readers ^= beyond * outside);
        Growth { by_node, readers }
    }

    fn note_read(&mut self, graph: &Graph, value: u32, reader: u32, readers_left: u32) {
        let readers = &mut self.readers[value as usize];
        *readers ^= reader;
        if readers_left == 1 {
            self.by_node[*readers as usize] -= weight(graph, value);
        }
    }
}

fn weight(graph: &Graph, value: u32) -> i32 {
    [1, 4, 4, 0][graph.values[value as usize].class()]
}

/// An order, with the pressure at each of its nodes: before it or after it, whichever is higher.
pub struct Plan {
    pub order: Vec<u32>,
    pub levels: Vec<Level>,
}

/// The given order stays unless another is better.
pub fn for_low_pressure(graph: &Graph, start: Level, carefree_vgprs: i32) -> Plan {
    let carefree = [CAREFREE_SGPRS, carefree_vgprs];
    let mut best = Walk::new(graph, start, carefree, i32::MAX);
    (0..graph.nodes.len() as u32).for_each(|node| best.place(node));
    // Every order ends with the same values alive.
    let least_cost = carefree[0].max(best.level[0]) + carefree[1].max(best.level[1] + best.level[2]);
    if best.cost() > least_cost {
        let strategies: [fn(&mut Walk); 4] = [
            |walk| walk.greedily(true),
            |walk| walk.greedily(false),
            |walk| walk.depth_first(),
            |walk| walk.cheapest_first(),
        ];
        let growth = Growth::new(graph);
        for (index, strategy) in strategies.iter().enumerate() {
            if best.cost() <= least_cost || (index + 1 == strategies.len() && best.peak[1] <= CROWDED) {
                break;
            }
            let mut candidate = Walk { growth: Some(growth.clone()), ..Walk::new(graph, start, carefree, best.cost()) };
            strategy(&mut candidate);
            if !candidate.has_lost() {
                best = candidate;
            }
        }
    }
    Plan { order: best.order, levels: best.levels }
}

pub fn measure(graph: &Graph, order: impl IntoIterator<Item = u32>, start: Level) -> Plan {
    let mut walk = Walk::new(graph, start, [0; 2], i32::MAX);
    order.into_iter().for_each(|node| walk.place(node));
    Plan { order: walk.order, levels: walk.levels }
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, [scalars, vectors, accumulators]: Level, carefree: [i32; 2], to_beat: i32) -> Self {
        let count = graph.nodes.len();
        Walk {
            graph,
            readers_left: graph.values.iter().map(|value| value.readers).collect(),
            is_placed: vec![false; count],
            growth: None,
            level: [scalars, vectors, accumulators, 0],
            peak: carefree,
            to_beat,
            order: Vec::with_capacity(count),
            levels: Vec::with_capacity(count),
            stack: Vec::new(),
        }
    }

    fn cost(&self) -> i32 {
        self.peak[0] + self.peak[1]
    }

    fn has_lost(&self) -> bool {
        self.cost() >= self.to_beat
    }

    fn place(&mut self, node: u32) {
        let (graph, values, before) = (self.graph, &self.graph.values, self.level);
        for &value in graph.uses(node) {
            let left = &mut self.readers_left[value as usize];
            *left -= 1;
            self.level[values[value as usize].class()] -= i32::from(*left == 0);
            if let Some(growth) = &mut self.growth {
                growth.note_read(graph, value, node, *left);
            }
        }
        let mut level = self.level;
        for value in graph.defs(node).iter().map(|&value| &values[value as usize]) {
            level[value.class()] += 1;
            self.level[value.class()] += i32::from(value.readers > 0);
        }
        self.levels.push(std::array::from_fn(|class| level[class].max(before[class])));
        self.peak = [self.peak[0].max(level[0]), self.peak[1].max(level[1] + level[2])];
        self.is_placed[node as usize] = true;
        self.order.push(node);
    }

    /// Places a node, after whatever it still waits for.
    fn demand(&mut self, root: u32) {
        let mut next = (!self.is_placed[root as usize]).then_some((root, 0));
        while let Some((node, done)) = next {
            let rest = &self.graph.predecessors(node)[done..];
            next = match rest.iter().position(|&earlier| !self.is_placed[earlier as usize]) {
                Some(at) => {
                    self.stack.push((node, done + at + 1));
                    Some((rest[at], 0))
                }
                None => {
                    self.place(node);
                    self.stack.pop()
                }
            };
        }
    }

    fn growth(&self, node: u32) -> i32 {
        self.growth.as_ref().map_or(0, |growth| growth.by_node[node as usize])
    }

    fn is_root(&self, node: u32) -> bool {
        self.graph.nodes[node as usize].has_effect || self.graph.successors(node).is_empty()
    }

    /// Each result is computed just before what needs it.
    fn depth_first(&mut self) {
        for node in 0..self.graph.nodes.len() as u32 {
            if self.has_lost() {
                return;
            }
            if self.is_root(node) {
                self.demand(node);
            }
        }
    }

    /// Goes on with whichever reader of a recent result needs the fewest new registers. In a matrix product that finishes
    /// with one slice of the factors before it fetches the next.
    fn cheapest_first(&mut self) {
        let graph = self.graph;
        let (mut candidates, mut seen, mut next) = (VecDeque::new(), 0, 0);
        let mut weighed_at = vec![usize::MAX; graph.nodes.len()];
        while !self.has_lost() && self.order.len() < graph.nodes.len() {
            for &placed in self.order[std::mem::replace(&mut seen, self.order.len())..]
                .iter()
                .filter(|&&it| !graph.defs(it).is_empty())
            {
                candidates.extend(graph.successors(placed).iter().take(MOST_CANDIDATES));
            }
            candidates.retain(|&node| !self.is_placed[node as usize]);
            candidates.drain(..candidates.len().saturating_sub(MOST_CANDIDATES));
            // A node is a candidate once for each of its sources.
            let is_new = |&&node: &&u32| std::mem::replace(&mut weighed_at[node as usize], seen) != seen;
            let costs =
                candidates.iter().filter(is_new).filter_map(|&node| Some((self.growth_with_sources(node)?, node)));
            while self.is_placed[next] {
                next += 1;
            }
            // Effects keep their place, and without a candidate the first that needs its sources starts afresh.
            let fresh = || graph.successors(next as u32).first().copied().filter(|_| !graph.nodes[next].has_effect);
            self.demand(costs.min().map(|cheapest| cheapest.1).or_else(fresh).unwrap_or(next as u32));
        }
    }

    /// The growth of a node and of what it still waits for, if that is little.
    fn growth_with_sources(&self, node: u32) -> Option<i32> {
        let (mut slice, mut length, mut next, mut growth) = ([node; LARGEST_SLICE], 1, 0, 0);
        while next < length {
            for &earlier in self.graph.predecessors(slice[next]).iter().filter(|&&it| !self.is_placed[it as usize]) {
                if length == LARGEST_SLICE || self.graph.nodes[earlier as usize].has_effect {
                    return None;
                } else if !slice.contains(&earlier) {
                    slice[length] = earlier;
                    length += 1;
                }
            }
            growth += self.growth(slice[next]);
            next += 1;
        }
        Some(growth)
    }

    /// Putting off a node pays only if it does not keep its sources alive instead.
    fn is_worth_putting_off(&self, node: u32) -> bool {
        let holds_vgpr = |&id: &u32| {
            let value = &self.graph.values[id as usize];
            self.readers_left[id as usize] == 1
                && value.class() == 1
                && value.definition.is_none_or(|node| self.is_placed[node as usize])
        };
        self.growth(node) > 0 || !self.graph.uses(node).iter().any(holds_vgpr)
    }

    /// The given order, but what frees registers goes at once. If lazy, what takes them waits until it is needed.
    fn greedily(&mut self, is_lazy: bool) {
        let nodes = 0..self.graph.nodes.len() as u32;
        let mut waiting_for: Vec<u32> = nodes.clone().map(|node| self.graph.predecessors(node).len() as u32).collect();
        let mut seen = 0;
        for node in nodes.clone() {
            if self.has_lost() {
                return;
            }
            if self.is_placed[node as usize] {
                continue;
            }
            if !is_lazy || self.is_root(node) || !self.is_worth_putting_off(node) {
                self.demand(node);
            }
            while let Some(&placed) = self.order.get(seen) {
                seen += 1;
                for &next in self.graph.successors(placed) {
                    waiting_for[next as usize] -= 1;
                    let is_ready = waiting_for[next as usize] == 0 && !self.is_placed[next as usize];
                    if is_ready && self.growth(next) <= 0 {
                        self.place(next);
                    }
                }
            }
        }
        nodes.for_each(|node| self.demand(node));
    }
}
