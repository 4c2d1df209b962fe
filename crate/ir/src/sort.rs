//! One copy of the sort, for the lists that are short or seldom sorted.
//!
//! The standard library's is compiled anew for each type and key, and each copy adds 1.3 KB to the first download.

use std::cmp::Ordering;

/// Both are stable.
pub trait SharedSort<T> {
    fn sort_shared(&mut self)
    where
        T: Ord;

    fn sort_shared_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> SharedSort<T> for [T] {
    fn sort_shared(&mut self)
    where
        T: Ord,
    {
        let swaps = swaps_to_sort(self.len(), &|a, b| self[a].cmp(&self[b]));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }

    fn sort_shared_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let swaps = swaps_to_sort(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b])));
        swaps.into_iter().enumerate().for_each(|(to, from)| self.swap(to, from));
    }
}

/// For each place in turn, where its item is once the earlier places have theirs. None for a list that is in order.
#[inline(never)]
fn swaps_to_sort(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|at| compare(at - 1, at).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for to in 0..count {
        // An item that stood at an earlier place has been swapped away from there.
        while sources[to] < to {
            sources[to] = sources[sources[to]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::SharedSort;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for count in 0..60 {
            let mut ours: Vec<(u32, u32)> = (0..count).map(|at| ((at * at * 7 + count) % 13, at)).collect();
            let mut standard = ours.clone();
            ours.sort_shared_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
            ours.reverse();
            ours.sort_shared();
            assert_eq!(ours, standard);
        }
    }
}
