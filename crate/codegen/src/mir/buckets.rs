//! Many short lists in one allocation.

/// For each key below a bound, its items in the order in which they were given.
pub struct Buckets<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Buckets<T> {
    pub fn new(keys: usize, pairs: &[(u32, T)]) -> Buckets<T> {
        if pairs.is_empty() {
            return Buckets { starts: Vec::new(), items: Vec::new() };
        }
        let (mut starts, mut total) = (vec![0; keys + 1], 0);
        pairs.iter().for_each(|pair| starts[pair.0 as usize] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![pairs[0].1; pairs.len()];
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Buckets { starts, items }
    }

    pub fn of(&self, key: usize) -> &[T] {
        match self.starts.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Buckets;

    #[test]
    fn items_keep_their_order() {
        let buckets = Buckets::new(4, &[(3, 'a'), (0, 'b'), (3, 'c'), (2, 'd'), (3, 'e')]);
        let lists: Vec<String> = (0..5).map(|key| buckets.of(key).iter().collect()).collect();
        assert_eq!(lists, ["b", "", "d", "ace", ""]);
    }
}
