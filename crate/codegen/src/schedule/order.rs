//! Orders of a region that keep few values alive.

use super::graph::{Graph, Node};

/// Builds an order, tracking the pressure.
struct Walk<'a> {
    graph: &'a Graph,
    readers_left: Vec<u32>,
    is_placed: Vec<bool>,
    level: [i32; 3],
    order: Vec<u32>,
    levels: Vec<[i32; 2]>,
}

/// The order, and the pressure at each of its nodes. The given order stays unless another is better.
pub fn for_low_pressure<'a>(graph: &'a Graph, start: [i32; 2], carefree: i32) -> (Vec<u32>, Vec<[i32; 2]>) {
    let count = graph.nodes.len() as u32;
    let mut best = Walk::new(graph, start);
    (0..count).for_each(|node| best.place(node));
    if best.cost(carefree) > 0 {
        for strategy in [|walk: Walk<'a>| walk.greedily(true), |walk: Walk<'a>| walk.greedily(false), Walk::depth_first]
        {
            let candidate = strategy(Walk::new(graph, start));
            if candidate.cost(carefree) < best.cost(carefree) {
                best = candidate;
            }
        }
    }
    (best.order, best.levels)
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, [scalars, vectors]: [i32; 2]) -> Self {
        let (count, readers_left) = (graph.nodes.len(), graph.values.iter().map(|value| value.readers).collect());
        let (order, levels) = (Vec::with_capacity(count), Vec::with_capacity(count));
        Walk { graph, readers_left, is_placed: vec![false; count], level: [scalars, vectors, 0], order, levels }
    }

    /// VGPRs beyond those that cost nothing, and SGPRs that would spill.
    fn cost(&self, carefree: i32) -> i32 {
        const CAREFREE_SGPRS: i32 = 88;
        let peak = |class: usize| self.levels.iter().map(|level| level[class]).max().unwrap_or(0);
        (peak(1) - carefree).max(0) + (peak(0) - CAREFREE_SGPRS).max(0)
    }

    fn place(&mut self, index: u32) {
        let (node, values) = (&self.graph.nodes[index as usize], &self.graph.values);
        for &value in &node.uses {
            self.readers_left[value as usize] -= 1;
            self.level[values[value as usize].class] -= i32::from(self.readers_left[value as usize] == 0);
        }
        node.defs.iter().for_each(|&value| self.level[values[value as usize].class] += 1);
        self.levels.push([self.level[0], self.level[1]]);
        for value in node.defs.iter().map(|&value| &values[value as usize]).filter(|value| value.readers == 0) {
            self.level[value.class] -= 1;
        }
        self.is_placed[index as usize] = true;
        self.order.push(index);
    }

    /// Places a node, after whatever it still waits for.
    fn demand(&mut self, root: u32) {
        let mut stack = smallvec::SmallVec::<[(u32, usize); 16]>::from_slice(&[(root, 0)]);
        while let Some((index, next)) = stack.last_mut() {
            match self.graph.nodes[*index as usize].predecessors.get(*next) {
                _ if self.is_placed[*index as usize] => drop(stack.pop()),
                Some(&predecessor) => {
                    *next += 1;
                    stack.push((predecessor, 0));
                }
                None => self.place(*index),
            }
        }
    }

    /// How many more VGPRs and SGPRs would be live after a node.
    fn growth(&self, node: &Node) -> i32 {
        let weight = |&value: &u32| [1, 4, 0][self.graph.values[value as usize].class];
        let freed = node.uses.iter().filter(|&&value| self.readers_left[value as usize] == 1);
        node.defs.iter().map(weight).sum::<i32>() - freed.map(weight).sum::<i32>()
    }

    /// Each result is computed just before what needs it.
    fn depth_first(mut self) -> Self {
        let mut has_successor = vec![false; self.graph.nodes.len()];
        self.graph
            .nodes
            .iter()
            .flat_map(|node| &node.predecessors)
            .for_each(|&node| has_successor[node as usize] = true);
        let is_root = |&index: &usize| self.graph.nodes[index].has_effect || !has_successor[index];
        let roots: Vec<usize> = (0..has_successor.len()).filter(is_root).collect();
        roots.into_iter().for_each(|root| self.demand(root as u32));
        self
    }

    /// The given order, but what frees registers goes at once. If lazy, what takes them waits until it is needed.
    fn greedily(mut self, is_lazy: bool) -> Self {
        let nodes = &self.graph.nodes;
        let mut successors = vec![smallvec::SmallVec::<[u32; 4]>::new(); nodes.len()];
        let mut waiting_for: Vec<usize> = nodes.iter().map(|node| node.predecessors.len()).collect();
        for (index, node) in nodes.iter().enumerate() {
            node.predecessors.iter().for_each(|&predecessor| successors[predecessor as usize].push(index as u32));
        }
        let mut seen = 0;
        for (index, node) in nodes.iter().enumerate() {
            // Putting off a node pays only if it does not keep its sources alive instead.
            let is_placed = |&&value: &&u32| {
                self.graph.values[value as usize].definition.is_none_or(|node| self.is_placed[node as usize])
            };
            let frees =
                node.uses.iter().filter(is_placed).filter(|&&value| self.graph.values[value as usize].class == 1);
            let held = frees.filter(|&&value| self.readers_left[value as usize] == 1).count();
            if !is_lazy || node.has_effect || successors[index].is_empty() || (held > 0 && self.growth(node) <= 0) {
                self.demand(index as u32);
            }
            while let Some(&placed) = self.order.get(seen) {
                seen += 1;
                for &next in &successors[placed as usize] {
                    waiting_for[next as usize] -= 1;
                    let is_ready = waiting_for[next as usize] == 0 && !self.is_placed[next as usize];
                    if is_ready && self.growth(&nodes[next as usize]) <= 0 {
                        self.place(next);
                    }
                }
            }
        }
        (0..nodes.len() as u32).for_each(|node| self.demand(node));
        self
    }
}
