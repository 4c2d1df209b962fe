//! Lines up two sequences so that many equal items face each other.

use rustc_hash::FxHashMap;
use similar::DiffOp;
use similar::algorithms::{Capture, Replace, myers};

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
    let mut hook = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut hook, left, 0..left.len(), right, 0..right.len());
    let mut pairs = Vec::new();
    for step in hook.into_inner().into_ops() {
        let (ours, theirs) = (step.old_range().map(Some), step.new_range().map(Some));
        match step {
            DiffOp::Equal { .. } => pairs.extend(ours.zip(theirs).map(Pair::from)),
            _ => pairs.extend(ours.map(|at| [at, None]).chain(theirs.map(|at| [None, at]))),
        }
    }
    pairs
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
