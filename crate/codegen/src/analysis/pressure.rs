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
        // A spare leaf at each end lets a range be walked from just outside it.
        let leaves = (levels.len() + 2).next_power_of_two();
        let mut maxima = vec![0; 2 * leaves];
        maxima[leaves + 1..][..levels.len()].copy_from_slice(levels);
        for node in (1..leaves).rev() {
            maxima[node] = maxima[2 * node].max(maxima[2 * node + 1]);
        }
        Pressure { leaves, maxima, addends: vec![0; 2 * leaves] }
    }

    pub fn peak(&self) -> i32 {
        self.maxima[1]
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
