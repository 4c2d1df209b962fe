//! How many registers are live at each instruction, under changes to whole stretches.

/// A segment tree that adds to a range and finds a range's maximum, each in logarithmic time.
pub struct Pressure {
    leaves: usize,
    /// For each node, the maximum below it, counting its own addend.
    maxima: Vec<i32>,
    addends: Vec<i32>,
}

impl Pressure {
    pub fn new(levels: &[i32]) -> Pressure {
        let leaves = levels.len().next_power_of_two();
        let mut maxima = vec![0; 2 * leaves];
        maxima[leaves..leaves + levels.len()].copy_from_slice(levels);
        for node in (1..leaves).rev() {
            maxima[node] = maxima[2 * node].max(maxima[2 * node + 1]);
        }
        Pressure { leaves, maxima, addends: vec![0; 2 * leaves] }
    }

    pub fn peak(&self) -> i32 {
        self.maxima[1]
    }

    pub fn add(&mut self, start: usize, end: usize, amount: i32) {
        self.add_below(1, (0, self.leaves), (start, end), amount);
    }

    pub fn max(&self, start: usize, end: usize) -> i32 {
        self.max_below(1, (0, self.leaves), (start, end))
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

    fn add_below(&mut self, node: usize, (low, high): (usize, usize), range: (usize, usize), amount: i32) {
        if range.1 <= low || high <= range.0 {
            return;
        }
        if range.0 <= low && high <= range.1 {
            self.addends[node] += amount;
            self.maxima[node] += amount;
            return;
        }
        let middle = (low + high) / 2;
        self.add_below(2 * node, (low, middle), range, amount);
        self.add_below(2 * node + 1, (middle, high), range, amount);
        self.maxima[node] = self.maxima[2 * node].max(self.maxima[2 * node + 1]) + self.addends[node];
    }

    fn max_below(&self, node: usize, (low, high): (usize, usize), range: (usize, usize)) -> i32 {
        if range.1 <= low || high <= range.0 {
            return i32::MIN / 2;
        }
        if range.0 <= low && high <= range.1 {
            return self.maxima[node];
        }
        let middle = (low + high) / 2;
        let left = self.max_below(2 * node, (low, middle), range);
        left.max(self.max_below(2 * node + 1, (middle, high), range)) + self.addends[node]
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
