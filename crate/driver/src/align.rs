//! Lines up two sequences so that many equal items face each other.
//!
//! Short sequences get a longest common subsequence. That is quadratic, so long ones are first cut at items that occur
//! once in each (Cohen's patience diff), and what is still long is taken a window at a time.

use rustc_hash::FxHashMap;

const WINDOW: usize = 600;

/// An index into each sequence. An item that faces nothing has only its own.
pub type Pair = [Option<usize>; 2];

/// Gives equal texts equal numbers, counting from 0.
#[derive(Default)]
pub struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    pub fn number(&mut self, text: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }
}

/// Every item of both, in order. Between two matches, the left's items come first.
pub fn align(left: &[u32], right: &[u32]) -> Vec<Pair> {
    let anchors = if left.len().max(right.len()) > WINDOW { anchors(left, right) } else { Vec::new() };
    let (mut matches, mut start) = (Vec::new(), [0, 0]);
    for end in anchors.into_iter().chain([[left.len(), right.len()]]) {
        match_by_windows(&left[..end[0]], &right[..end[1]], start, &mut matches);
        matches.push(end);
        start = end.map(|at| at + 1);
    }
    let (mut pairs, mut next) = (Vec::new(), [0, 0]);
    for [a, b] in matches {
        pairs.extend((next[0]..a).map(|at| [Some(at), None]));
        pairs.extend((next[1]..b).map(|at| [None, Some(at)]));
        pairs.push([Some(a), Some(b)]);
        next = [a + 1, b + 1];
    }
    // The last match is that of the two ends.
    pairs.pop();
    pairs
}

/// The longest rising run among the items that occur once in each.
fn anchors(left: &[u32], right: &[u32]) -> Vec<[usize; 2]> {
    let kinds = left.iter().chain(right).max().map_or(0, |&most| most as usize + 1);
    let (mut counts, mut place_in_right) = (vec![[0u32; 2]; kinds], vec![0; kinds]);
    left.iter().for_each(|&item| counts[item as usize][0] += 1);
    for (at, &item) in right.iter().enumerate() {
        counts[item as usize][1] += 1;
        place_in_right[item as usize] = at;
    }
    // `tails[n]` ends the run of length n + 1 that ends lowest.
    let (mut tails, mut previous): (Vec<[usize; 2]>, _) = (Vec::new(), vec![None; left.len()]);
    for (at, &item) in left.iter().enumerate().filter(|&(_, &item)| counts[item as usize] == [1, 1]) {
        let anchor = [at, place_in_right[item as usize]];
        let length = tails.partition_point(|tail| tail[1] < anchor[1]);
        previous[at] = length.checked_sub(1).map(|shorter| tails[shorter]);
        match tails.get_mut(length) {
            Some(tail) => *tail = anchor,
            None => tails.push(anchor),
        }
    }
    let mut run: Vec<[usize; 2]> = std::iter::successors(tails.pop(), |anchor| previous[anchor[0]]).collect();
    run.reverse();
    run
}

fn match_by_windows(left: &[u32], right: &[u32], [mut a, mut b]: [usize; 2], matches: &mut Vec<[usize; 2]>) {
    while a < left.len() && b < right.len() {
        if left[a] == right[b] {
            matches.push([a, b]);
            (a, b) = (a + 1, b + 1);
            continue;
        }
        let (ours, theirs) = (&left[a..left.len().min(a + WINDOW)], &right[b..right.len().min(b + WINDOW)]);
        let width = theirs.len() + 1;
        let mut longest = vec![0u16; (ours.len() + 1) * width];
        for i in (0..ours.len()).rev() {
            for j in (0..theirs.len()).rev() {
                let at = i * width + j;
                longest[at] = if ours[i] == theirs[j] {
                    longest[at + width + 1] + 1
                } else {
                    longest[at + 1].max(longest[at + width])
                };
            }
        }
        // The far half of a window cannot see what follows it, so the next window decides that again.
        let is_last = a + ours.len() == left.len() && b + theirs.len() == right.len();
        let reach = if is_last { WINDOW } else { WINDOW / 2 };
        let (mut i, mut j) = (0, 0);
        while i < ours.len().min(reach) && j < theirs.len().min(reach) {
            let (down, across) = (longest[(i + 1) * width + j], longest[i * width + j + 1]);
            if ours[i] == theirs[j] {
                matches.push([a + i, b + j]);
                (i, j) = (i + 1, j + 1);
            } else if down > across || (down == across && left.len() - a - i >= right.len() - b - j) {
                i += 1;
            } else {
                j += 1;
            }
        }
        (a, b) = (a + i, b + j);
    }
}

#[cfg(test)]
mod tests {
    use super::align;

    /// Checks that the result is an alignment, and counts its matches.
    fn matches(left: &[u32], right: &[u32]) -> usize {
        let pairs = align(left, right);
        assert!(pairs.iter().filter_map(|pair| pair[0]).eq(0..left.len()));
        assert!(pairs.iter().filter_map(|pair| pair[1]).eq(0..right.len()));
        let facing: Vec<_> = pairs.iter().filter_map(|pair| pair[0].zip(pair[1])).collect();
        assert!(facing.iter().all(|&(a, b)| left[a] == right[b]));
        facing.len()
    }

    #[test]
    fn short_sequences_get_the_most_matches() {
        assert_eq!(matches(&[0, 1, 2, 0, 1, 1, 0], &[2, 1, 0, 1, 0, 2]), 4);
        assert_eq!(matches(&[], &[1, 2]), 0);
        assert_eq!(matches(&[1], &[]), 0);
    }

    #[test]
    fn long_sequences_stay_in_step() {
        let repeating: Vec<u32> = (0..5000u32).map(|at| at.wrapping_mul(2_654_435_761) >> 28).collect();
        let thinned: Vec<u32> = (0..5000).filter(|at| at % 50 != 0).map(|at| repeating[at]).collect();
        assert_eq!(matches(&repeating, &thinned), thinned.len());

        let unique: Vec<u32> = (0..5000).collect();
        let widened = [&unique[..100], &[5000; 3000], &unique[100..]].concat();
        assert_eq!(matches(&unique, &widened), unique.len());
        assert_eq!(matches(&[1; 2000], &[2; 2000]), 0);
    }
}
