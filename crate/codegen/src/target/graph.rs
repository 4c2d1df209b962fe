//! Strongly connected components, for call graphs and irreducible loops.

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

#[cfg(test)]
mod tests {
    #[test]
    fn callees_come_first_and_cycles_stay_together() {
        let edges = [vec![1], vec![2, 3], vec![1], vec![3], vec![0]];
        assert_eq!(super::strongly_connected(&edges), [vec![3], vec![1, 2], vec![0], vec![4]]);
    }
}
