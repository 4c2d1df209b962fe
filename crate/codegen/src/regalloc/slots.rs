//! Gives spilled values their stack slots or lanes. There is no limit to those, so there may be thousands.

use super::liveness::{Range, Segment, unite};

#[derive(Default)]
pub struct Slots {
    taken: Vec<Range>,
    /// For each slot, the end of its latest value's first segment. Values come in order of their start.
    busy_until: Vec<u32>,
}

impl Slots {
    /// The lowest slot that is free throughout a range, which is then taken.
    pub fn take(&mut self, range: &Range) -> Option<u16> {
        let Segment { start, end, .. } = range[0];
        let idle = self.busy_until.iter().enumerate().filter(|&(_, &until)| until <= start);
        let slot = idle.map(|(slot, _)| slot).find(|&slot| !overlap(&self.taken[slot], range));
        let slot = slot.unwrap_or_else(|| {
            self.taken.push(Range::new());
            self.busy_until.push(0);
            self.taken.len() - 1
        });
        unite(&mut self.taken[slot], Range::from_slice(range));
        self.busy_until[slot] = end;
        u16::try_from(slot).ok().filter(|&slot| slot < u16::MAX)
    }
}

fn overlap(taken: &[Segment], range: &[Segment]) -> bool {
    range.iter().any(|segment| {
        let first = taken.partition_point(|other| other.end <= segment.start);
        taken.get(first).is_some_and(|other| other.start < segment.end)
    })
}
