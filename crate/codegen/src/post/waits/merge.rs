//! Lets one wait do the work of the next, where that loses next to no overlap. Each wait takes a cycle to issue.

use gfxc_isa::{Target, Traits};

use super::{COUNTERS, Counter, Wait, counters_raised_by, counts_awaited_by, is_arithmetic, write};
use crate::mir::Reason;
use crate::post::{Line, Role, filler};

/// Accesses that issued this close together arrive together, and this few instructions are not worth starting early.
const CLOSE: usize = 3;
/// An LDS access that issued this many instructions ago has arrived.
const LDS_AGE: usize = 24;

#[derive(Default)]
struct History {
    /// When each operation on the counter issued.
    issued: Vec<usize>,
    /// The last wait: its index, when it came, and how many operations had issued by then.
    last_wait: Option<(usize, usize, usize)>,
}

impl History {
    /// When the youngest operation issued that a count waits for, after so many. Earlier blocks are at time 0.
    fn time_of_awaited(&self, issued: usize, count: u8) -> usize {
        issued.checked_sub(usize::from(count) + 1).map_or(0, |index| self.issued[index])
    }
}

pub fn merge_waits(lines: &mut Vec<Line>, target: &Target) {
    if lines.iter().filter(|line| line.reason == Reason::Wait).nth(1).is_none() {
        return;
    }
    let mut histories: [History; COUNTERS] = Default::default();
    let (mut waits, mut now, mut changed) = (Vec::<(usize, Wait)>::new(), 0, false);
    for (at, line) in lines.iter().enumerate() {
        if line.reason != Reason::Wait {
            now += if line.inst.op.is(Traits::MFMA | Traits::WMMA) { CLOSE + 1 } else { 1 };
            if is_arithmetic(line) {
                continue;
            }
            let raised = counters_raised_by(line, target);
            for (history, is_raised) in histories.iter_mut().zip(raised) {
                if is_raised {
                    history.issued.push(now);
                }
                history.last_wait.take_if(|_| line.role != Role::Plain || line.branch_target().is_some());
            }
            continue;
        }
        let mut wait = counts_awaited_by(line, target);
        for (counter, history) in histories.iter_mut().enumerate() {
            let Some(count) = wait[counter] else { continue };
            let merged = history.last_wait.and_then(|(index, then, issued)| {
                // So many stay in flight there that the count holds here by itself.
                let earlier_count = count.checked_sub(u8::try_from(history.issued.len() - issued).ok()?)?;
                let old = waits[index].1[counter]?;
                let [first, second] = [old, earlier_count].map(|count| history.time_of_awaited(issued, count));
                let is_close = now - then <= CLOSE && second <= first + CLOSE;
                let has_arrived = counter == Counter::Ds as usize && second + LDS_AGE <= then;
                (is_close || has_arrived).then_some((index, old.min(earlier_count), issued))
            });
            history.last_wait = Some(match merged {
                Some((index, count, issued)) => {
                    (waits[index].1[counter], wait[counter], changed) = (Some(count), None, true);
                    (index, now, issued)
                }
                None => (waits.len(), now, history.issued.len()),
            });
        }
        waits.push((at, wait));
    }
    if !changed {
        return;
    }
    let (mut fillers, mut written) = (Vec::new(), Vec::new());
    for (earlier, &(at, wait)) in waits.iter().enumerate() {
        write(wait, lines[at].origin, target, &mut written);
        fillers.extend(written.drain(..).map(|filler| (at - earlier, filler)));
    }
    lines.retain(|line| line.reason != Reason::Wait);
    filler::insert(lines, &fillers);
}
