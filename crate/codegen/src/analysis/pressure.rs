//! How many registers are live in each half of an instruction: `2 * number` for its sources, and one more for its
//! destinations.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::liveness::{Liveness, POINTS};
use crate::mir::{Bank, Function, Var};

pub fn halves(live: &Liveness, var: Var) -> impl Iterator<Item = Range<usize>> + '_ {
    let half = POINTS / 2;
    live.ranges[var.index()]
        .iter()
        .map(move |segment| (segment.start / half) as usize..segment.end.div_ceil(half) as usize)
}

/// How many of these variables are live in each half.
pub fn levels(live: &Liveness, vars: impl Iterator<Item = Var>) -> Vec<i32> {
    let mut levels = vec![0; 2 * live.numbered.len() + 1];
    for halves in vars.flat_map(|var| halves(live, var)) {
        levels[halves.start] += 1;
        levels[halves.end] -= 1;
    }
    (1..levels.len()).for_each(|half| levels[half] += levels[half - 1]);
    levels
}

pub fn peak(func: &Function, live: &Liveness, bank: Bank) -> i32 {
    levels(live, func.vars.keys().filter(|&var| func.vars[var].bank == bank)).into_iter().max().unwrap_or(0)
}

/// A segment tree that adds to a range and finds a range's maximum, each in logarithmic time.
pub struct Pressure {
    leaves: usize,
    /// For each node, the maximum below it, counting its own addend.
    maxima: Vec<i32>,
    addends: Vec<i32>,
}

impl Pressure {
    pub fn new(levels: &[i32]) -> Pressure {
        // A spare leaf at each end lets a range be walked from just outside it.
        let leaves = (levels.len() + 2).next_power_of_two();
        let mut maxima = vec![0; 2 * leaves];
        maxima[leaves + 1..][..levels.len()].copy_from_slice(levels);
        for node in (1..leaves).rev() {
            maxima[node] = maxima[2 * node].max(maxima[2 * node + 1]);
        }
        Pressure { leaves, maxima, addends: vec![0; 2 * leaves] }
    }

    /// Adds one register over each range, unless that would take more than `limit` somewhere.
    pub fn try_add(&mut self, ranges: &[Range<usize>], limit: i32) -> bool {
        ranges.iter().for_each(|range| self.add(range.start, range.end, 1));
        let fits = ranges.iter().all(|range| self.max(range.start, range.end) <= limit);
        ranges.iter().filter(|_| !fits).for_each(|range| self.add(range.start, range.end, -1));
        fits
    }

    pub fn add(&mut self, start: usize, end: usize, amount: i32) {
        if start >= end || amount == 0 {
            return;
        }
        let (mut left, mut right) = (self.leaves + start, self.leaves + end + 1);
        while left ^ right != 1 {
            for (inner, is_inside) in [(left ^ 1, left % 2 == 0), (right ^ 1, right % 2 == 1)] {
                let amount = if is_inside { amount } else { 0 };
                self.addends[inner] += amount;
                self.maxima[inner] += amount;
            }
            (left, right) = (left / 2, right / 2);
            self.refresh(left);
            self.refresh(right);
        }
        while left > 1 {
            left /= 2;
            self.refresh(left);
        }
    }

    pub fn max(&self, start: usize, end: usize) -> i32 {
        const NONE: i32 = i32::MIN / 2;
        if start >= end {
            return NONE;
        }
        let (mut left, mut right) = (self.leaves + start, self.leaves + end + 1);
        let (mut left_max, mut right_max) = (NONE, NONE);
        while left ^ right != 1 {
            left_max = left_max.max(if left % 2 == 0 { self.maxima[left ^ 1] } else { NONE });
            right_max = right_max.max(if right % 2 == 1 { self.maxima[right ^ 1] } else { NONE });
            (left, right) = (left / 2, right / 2);
            left_max += self.addends[left];
            right_max += self.addends[right];
        }
        let ancestors = std::iter::successors(Some(left / 2), |&node| (node > 1).then_some(node / 2));
        left_max.max(right_max) + ancestors.map(|node| self.addends[node]).sum::<i32>()
    }

    /// The first place in a range that has the range's maximum.
    pub fn first_max(&self, mut start: usize, mut end: usize) -> usize {
        let max = self.max(start, end);
        while end - start > 1 {
            let middle = (start + end) / 2;
            if self.max(start, middle) == max { end = middle } else { start = middle }
        }
        start
    }

    fn refresh(&mut self, node: usize) {
        self.maxima[node] = self.maxima[2 * node].max(self.maxima[2 * node + 1]) + self.addends[node];
    }
}

#[cfg(test)]
mod tests {
    use super::Pressure;

    #[test]
    fn follows_a_plain_array() {
        let mut plain = vec![3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5];
        let mut tree = Pressure::new(&plain);
        for (start, end, amount) in [(0, 11, 2), (4, 6, -7), (3, 4, 5), (7, 11, 1), (1, 9, -1)] {
            tree.add(start, end, amount);
            plain[start..end].iter_mut().for_each(|level| *level += amount);
            for from in 0..plain.len() {
                for to in from + 1..=plain.len() {
                    assert_eq!(tree.max(from, to), *plain[from..to].iter().max().unwrap());
                    let first = plain[from..to].iter().position(|&level| level == tree.max(from, to));
                    assert_eq!(tree.first_max(from, to), from + first.unwrap());
                }
            }
        }
    }
}
