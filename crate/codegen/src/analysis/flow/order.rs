//! The order in which the wave visits blocks.
//!
//! It is topological, and keeps together both each loop and all that a block dominates. Linearising in such an order
//! preserves dominance (Moll and Hack, "Partial Control-Flow Linearization", PLDI 2018).

use cranelift_entity::SecondaryMap;
use gfxc_ir::analysis::{Cfg, DomTree, LoopForest};
use gfxc_ir::{Block, Body, SharedSort};
use smallvec::SmallVec;

use super::Node;

/// Returns the nodes in order, and the position of each block.
pub fn order(body: &Body) -> (Vec<Node>, SecondaryMap<Block, usize>) {
    let cfg = Cfg::new(body);
    let dom = DomTree::new(&cfg);
    let loops = LoopForest::new(&cfg, &dom);

    // The dominator tree, but with the blocks after a loop hung under its header, behind the loop's own.
    let mut children: SecondaryMap<Block, SmallVec<[(bool, Block); 2]>> = SecondaryMap::new();
    for &block in &cfg.rpo()[1..] {
        let Some(idom) = dom.idom(block) else { continue };
        let around = std::iter::successors(loops.innermost(idom), |&inner| loops.loops[inner].parent);
        match around.take_while(|&left| !loops.contains(left, block)).last() {
            Some(left) => children[loops.loops[left].header].push((true, block)),
            None => children[idom].push((false, block)),
        }
    }

    let mut nodes: Vec<Node> = Vec::with_capacity(cfg.rpo().len());
    let mut positions = SecondaryMap::new();
    let mut parents = Vec::new();
    let mut stack = vec![(body.entry(), 0, false)];
    while let Some((block, parent, after_loop)) = stack.pop() {
        let position = nodes.len();
        positions[block] = position;
        parents.push(parent);
        let header = loops.innermost(block).map(|inner| positions[loops.loops[inner].header]);
        let outer = loops.headed_by(block).and_then(|inner| loops.loops[inner].parent);
        nodes.push(Node {
            // A loop's only way in is from the block just before its header.
            anchor: if after_loop { parent - 1 } else { parent },
            header,
            outer_header: outer.map(|outer| positions[loops.loops[outer].header]),
            depth: loops.depth(block).min(u8::MAX.into()) as u8,
            scope_end: position + 1,
            ..Node::new(block)
        });
        children[block].sort_shared_by_key(|&(after_loop, _)| after_loop);
        stack.extend(children[block].iter().rev().map(|&(after_loop, child)| (child, position, after_loop)));
    }

    for position in 0..nodes.len() {
        let successors: SmallVec<[usize; 2]> =
            body.successors(nodes[position].block).iter().map(|&to| positions[to]).collect();
        if let Some(&header) = successors.iter().find(|&&to| to <= position) {
            nodes[header].loop_end = position + 1;
        }
        nodes[position].successors = successors;
    }
    find_scopes_and_rejoins(&mut nodes, &parents);
    (nodes, positions)
}

fn find_scopes_and_rejoins(nodes: &mut [Node], parents: &[usize]) {
    let own_reach: Vec<usize> = nodes.iter().map(|node| node.successors.iter().copied().max().unwrap_or(0)).collect();
    let mut subtree_reach = own_reach.clone();
    for position in (1..nodes.len()).rev() {
        let parent = parents[position];
        subtree_reach[parent] = subtree_reach[parent].max(subtree_reach[position]);
        nodes[parent].scope_end = nodes[parent].scope_end.max(nodes[position].scope_end);
    }
    // How far the edges of a block and of its children so far lead.
    let mut reach = own_reach;
    for position in 1..nodes.len() {
        let parent = parents[position];
        nodes[position].rejoins = reach[parent] <= position;
        reach[parent] = reach[parent].max(subtree_reach[position]);
        if let Some(header) = nodes[position].header {
            nodes[position].scope_end = nodes[position].scope_end.min(nodes[header].loop_end);
        }
    }
}
