//! Where each value is, and when: in which register, or spilled.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Named;

#[derive(Clone, Debug)]
pub struct Resident {
    pub value: Named,
    pub stays: Vec<Stay>,
}

/// One dword of a value, for some halves of instructions.
#[derive(Clone, Debug)]
pub struct Stay {
    pub halves: Range<usize>,
    /// None while it is spilled, and in no register.
    pub register: Option<u16>,
}

/// Gathers stays by value.
#[derive(Default)]
pub(super) struct Residents {
    pub list: Vec<Resident>,
    indices: FxHashMap<(String, u32), usize>,
}

impl Residents {
    pub fn add(&mut self, value: Named, stay: Stay) {
        let index = *self.indices.entry((value.name.clone(), value.span.start)).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(Resident { value, stays: Vec::new() });
        }
        match self.list[index].stays.last_mut() {
            Some(last) if last.register == stay.register && last.halves.end == stay.halves.start => {
                last.halves.end = stay.halves.end;
            }
            _ => self.list[index].stays.push(stay),
        }
    }

    /// How many dwords are spilled in each of the first `count` halves.
    pub fn spilled(&self, count: usize) -> Vec<i32> {
        let mut levels = vec![0; count + 1];
        for stay in self.list.iter().flat_map(|resident| &resident.stays).filter(|stay| stay.register.is_none()) {
            levels[stay.halves.start] += 1;
            levels[stay.halves.end] -= 1;
        }
        (1..count).for_each(|half| levels[half] += levels[half - 1]);
        levels
    }
}

/// What is left of `whole` without the `holes`, which are in the order of their starts.
pub(super) fn without(whole: impl Iterator<Item = Range<usize>>, mut holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut left = Vec::new();
    for Range { mut start, end } in whole {
        while let Some(hole) = holes.first().filter(|hole| hole.start < end) {
            left.extend((start < hole.start).then_some(start..hole.start));
            start = start.max(hole.end);
            if hole.end > end {
                break;
            }
            holes = &holes[1..];
        }
        left.extend((start < end).then_some(start..end));
    }
    left
}
