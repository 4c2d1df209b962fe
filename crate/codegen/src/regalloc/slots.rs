//! Gives spilled values their stack slots or lanes. There is no limit to those, so there may be thousands.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::analysis::liveness::{Range, Segment, unite};

/// It is quickest, and uses the fewest slots, when values come in order of their start.
#[derive(Default)]
pub struct Slots {
    taken: Vec<Range>,
    /// The slots whose latest value is still in its first segment, each after the end of that.
    busy: BinaryHeap<Reverse<(u32, usize)>>,
    /// The others, highest first.
    idle: Vec<usize>,
}

impl Slots {
    /// The lowest slot that is free throughout a range, which is then taken.
    pub fn take(&mut self, range: &Range) -> Option<u16> {
        let Segment { start, end, .. } = range[0];
        while let Some(&Reverse((_, slot))) = self.busy.peek().filter(|Reverse((until, _))| *until <= start) {
            self.busy.pop();
            self.idle.insert(self.idle.partition_point(|&other| other > slot), slot);
        }
        let slot = match self.idle.iter().rposition(|&slot| !overlap(&self.taken[slot], range)) {
            Some(at) => self.idle.remove(at),
            None => {
                self.taken.push(Range::new());
                self.taken.len() - 1
            }
        };
        unite(&mut self.taken[slot], Range::from_slice(range));
        self.busy.push(Reverse((end, slot)));
        u16::try_from(slot).ok().filter(|&slot| slot < u16::MAX)
    }
}

fn overlap(taken: &[Segment], range: &[Segment]) -> bool {
    range.iter().any(|segment| {
        let first = taken.partition_point(|other| other.end <= segment.start);
        taken.get(first).is_some_and(|other| other.start < segment.end)
    })
}
