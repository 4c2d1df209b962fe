//! Runs a state along every path of a function, to a fixed point, and inserts the lines that it asks for.

use super::filler::{self, Filler};
use super::{Code, Line};

pub trait Scan: Clone {
    /// Takes in what holds on another path, and says whether that was news.
    fn merge(&mut self, other: &Self) -> bool;

    /// Passes a line, first adding to `before` whatever must precede it.
    fn step(&mut self, line: &Line, before: &mut Vec<Filler>);
}

pub fn run<S: Scan>(code: &mut Code, start: S) {
    let count = code.blocks.len();
    let mut entries: Vec<Option<S>> = vec![None; count + 1];
    let mut is_stale = vec![false; count + 1];
    let mut insertions: Vec<Vec<(usize, Filler)>> = vec![Vec::new(); count];
    (entries[0], is_stale[0]) = (Some(start), true);
    let (mut index, mut before) = (0, Vec::new());
    while index < count {
        let mut next = index + 1;
        if let Some(mut state) = entries[index].as_ref().filter(|_| std::mem::take(&mut is_stale[index])).cloned() {
            let mut flow_to = |target: usize, state: &S| {
                let is_news = entries[target].as_mut().is_none_or(|known| known.merge(state));
                entries[target].get_or_insert_with(|| state.clone());
                is_stale[target] |= is_news;
                next = if is_news { next.min(target) } else { next };
            };
            insertions[index].clear();
            for (at, line) in code.blocks[index].iter().enumerate() {
                state.step(line, &mut before);
                if !before.is_empty() {
                    insertions[index].extend(before.drain(..).map(|inserted| (at, inserted)));
                }
                line.branch_target().inspect(|&target| flow_to(target, &state));
            }
            if !code.blocks[index].last().is_some_and(Line::ends_flow) {
                flow_to(index + 1, &state);
            }
        }
        index = next;
    }
    code.blocks.iter_mut().zip(insertions).for_each(|(lines, insertions)| filler::insert(lines, &insertions));
}
