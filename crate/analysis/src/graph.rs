//! Strongly connected components, for call graphs and loops.

/// Loops nested deeper count as part of the loop at this depth, so that time stays linear.
const MAX_LOOP_DEPTH: u32 = 32;

/// Tarjan's algorithm, on a heap stack. A component comes after all that it can reach.
pub fn strongly_connected(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = 0;
    const FINISHED: usize = usize::MAX;
    let mut lowest = vec![UNSEEN; edges.len()];
    let (mut open, mut components) = (Vec::new(), Vec::new());
    for root in 0..edges.len() {
        // Each frame holds a node, its height on `open` and how many of its edges have been followed.
        let mut path: Vec<(usize, usize, usize)> = Vec::new();
        let mut entering = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), 0));
            }
            let Some((node, height, followed)) = path.last_mut() else { break };
            match edges[*node].get(*followed) {
                Some(&next) if lowest[next] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    lowest[*node] = lowest[*node].min(lowest[next]);
                    *followed += 1;
                }
                None => {
                    if lowest[*node] == *height {
                        let component = open.split_off(*height - 1);
                        component.iter().for_each(|&member| lowest[member] = FINISHED);
                        components.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    components
}

/// A cycle of the graph. One with several entries has the first of them as its header.
#[derive(Debug, PartialEq, Eq)]
pub struct Cycle {
    pub header: usize,
    /// In order, with those of the loops inside it.
    pub nodes: Vec<usize>,
    pub depth: u32,
    pub parent: Option<usize>,
}

/// The loops in the order of their first nodes, each before those inside it. Node 0 is the entry.
pub fn loop_nest(edges: &[Vec<usize>]) -> Vec<Cycle> {
    let mut predecessors = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    // The cycles among `nodes`, the last first.
    let cycles_in = |nodes: &[usize], depth: u32, parent: Option<usize>| {
        let inner = |node: &usize| edges[*node].iter().filter_map(|to| nodes.binary_search(to).ok()).collect();
        let mut cycles = Vec::new();
        for component in strongly_connected(&nodes.iter().map(inner).collect::<Vec<_>>()) {
            let mut nodes: Vec<usize> = component.into_iter().map(|index| nodes[index]).collect();
            nodes.sort_unstable();
            if nodes.len() > 1 || edges[nodes[0]].contains(&nodes[0]) {
                let is_entered = |node: &usize| {
                    *node == 0 || predecessors[*node].iter().any(|from| nodes.binary_search(from).is_err())
                };
                cycles.push(Cycle {
                    header: nodes.iter().copied().find(is_entered).unwrap_or(nodes[0]),
                    nodes,
                    depth,
                    parent,
                });
            }
        }
        cycles.sort_unstable_by_key(|cycle| std::cmp::Reverse(cycle.nodes[0]));
        cycles
    };
    let (mut work, mut nest) = (cycles_in(&Vec::from_iter(0..edges.len()), 1, None), Vec::new());
    while let Some(cycle) = work.pop() {
        if cycle.depth < MAX_LOOP_DEPTH {
            let inside: Vec<usize> = cycle.nodes.iter().copied().filter(|&node| node != cycle.header).collect();
            work.extend(cycles_in(&inside, cycle.depth + 1, Some(nest.len())));
        }
        nest.push(cycle);
    }
    nest
}

#[cfg(test)]
mod tests {
    use super::Cycle;

    #[test]
    fn a_loop_may_be_entered_in_its_middle() {
        let edges = [vec![2], vec![2, 4], vec![3], vec![3, 1], vec![]];
        let outer = Cycle { header: 2, nodes: vec![1, 2, 3], depth: 1, parent: None };
        assert_eq!(super::loop_nest(&edges), [outer, Cycle { header: 3, nodes: vec![3], depth: 2, parent: Some(0) }]);
    }

    #[test]
    fn callees_come_first_and_cycles_stay_together() {
        let edges = [vec![1], vec![2, 3], vec![1], vec![3], vec![0]];
        assert_eq!(super::strongly_connected(&edges), [vec![3], vec![1, 2], vec![0], vec![4]]);
    }
}
