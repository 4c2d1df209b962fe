//! Finds the facing lines that look the same, register numbers aside, and yet work on other values.
//!
//! Both listings are walked together. Facing lines that write registers make them *partners*, which hold the same value
//! until either is written again. Where paths meet, only the partners of all paths stay. Facing lines must read
//! partners, and branch to facing labels.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::operands::{self, FIRST_VGPR, Operands, REGISTERS, Register};

/// The code of a row's two lines, and whether they are the same but for their numbers.
pub(super) struct Facing<'a> {
    pub code: [Option<&'a str>; 2],
    pub looks_same: bool,
}

/// The registers that can hold arguments and results.
const ARGUMENTS: [std::ops::Range<Register>; 2] = [0..30, FIRST_VGPR..FIRST_VGPR + 32];

/// For each row, whether its lines read other values or branch to other places.
pub(super) fn mismatches(rows: &[Facing]) -> Vec<bool> {
    let walk = Walk::new(rows);
    let mut found = vec![false; rows.len()];
    let mut unread = Unread::default();
    for (start, mut partners) in walk.solve() {
        for (row, found) in walk.rows[start..walk.block_end(start)].iter().zip(&mut found[start..]) {
            let is_out_of_place = unread.follow(row, &partners);
            *found = row.looks_same && (is_out_of_place || row.parts_ways || !partners.agree(row));
            partners.execute(row);
        }
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Control {
    Next,
    Label,
    /// A function starts, and nothing is known but that the inputs are the same.
    Entry,
    Branch {
        is_conditional: bool,
    },
    Call,
    Return,
    End,
}

struct Row {
    sides: [Operands; 2],
    looks_same: bool,
    control: Control,
    /// The row of the label that each side branches to.
    targets: [Option<usize>; 2],
    parts_ways: bool,
    names_exec: bool,
}

fn control_of(code: &str) -> Control {
    match code.split([' ', '\t']).next().unwrap_or_default() {
        label if label.ends_with(':') && label.starts_with('.') => Control::Label,
        label if label.ends_with(':') => Control::Entry,
        "s_branch" => Control::Branch { is_conditional: false },
        "s_swappc_b64" | "s_swap_pc_i64" => Control::Call,
        "s_setpc_b64" | "s_set_pc_i64" => Control::Return,
        "s_endpgm" => Control::End,
        // It skips code only while no lane is on, so no value comes that way.
        "s_cbranch_execz" => Control::Next,
        other if other.starts_with("s_cbranch") => Control::Branch { is_conditional: true },
        _ => Control::Next,
    }
}

struct Walk {
    rows: Vec<Row>,
    is_branched_to: Vec<bool>,
}

impl Walk {
    fn new(facing: &[Facing]) -> Walk {
        let labels: [FxHashMap<&str, usize>; 2] = [0, 1].map(|side| {
            facing.iter().zip(0..).filter_map(|(row, at)| Some((row.code[side]?.strip_suffix(':')?, at))).collect()
        });
        let row = |Facing { code, looks_same }: &Facing| {
            let targets = [0, 1].map(|side| labels[side].get(code[side]?.rsplit([' ', '\t']).next()?).copied());
            let is_facing = |target: Option<usize>| target.is_some_and(|target| facing[target].looks_same);
            let [left, right] = code.map(|code| code.map_or(Control::Next, control_of));
            Row {
                sides: code.map(|code| code.map(operands::of).unwrap_or_default()),
                looks_same: *looks_same,
                control: if right == Control::Next { left } else { right },
                targets,
                parts_ways: targets[0] != targets[1] && targets.into_iter().all(is_facing),
                names_exec: code[1].is_some_and(|code| code.contains("exec") || code.starts_with("v_cmpx")),
            }
        };
        let rows: Vec<Row> = facing.iter().map(row).collect();
        let mut is_branched_to = vec![false; rows.len()];
        for row in rows.iter().filter(|row| matches!(row.control, Control::Branch { .. })) {
            row.targets.iter().flatten().for_each(|&target| is_branched_to[target] = true);
        }
        Walk { rows, is_branched_to }
    }

    /// A block runs from one label to the next.
    fn block_end(&self, start: usize) -> usize {
        let is_label = |&at: &usize| matches!(self.rows[at].control, Control::Label | Control::Entry);
        (start + 1..self.rows.len()).find(is_label).unwrap_or(self.rows.len())
    }

    /// The partners at the start of each block, in order.
    fn solve(&self) -> impl Iterator<Item = (usize, Partners)> {
        let mut entries: Vec<Option<Partners>> = vec![None; self.rows.len()];
        let mut work = BTreeSet::new();
        for root in (0..self.rows.len()).filter(|&at| at == 0 || self.rows[at].control == Control::Entry) {
            entries[root] = Some(Partners::of_inputs());
            work.insert(root);
        }
        // In sweeps, so that the many edges back to one loop's head are followed together.
        let mut next = 0;
        while let Some(start) = work.range(next..).next().or(work.first()).copied() {
            work.remove(&start);
            next = self.block_end(start);
            let Some(mut partners) = entries[start].clone() else { continue };
            let mut arrive = |at: usize, partners: &Partners| match entries.get_mut(at) {
                Some(Some(known)) => work.extend(known.meet(partners).then_some(at)),
                Some(unknown) => {
                    *unknown = Some(partners.clone());
                    work.insert(at);
                }
                None => {}
            };
            let mut goes_on = true;
            for row in &self.rows[start..next] {
                partners.execute(row);
                if let Control::Branch { .. } = row.control {
                    row.targets.iter().flatten().for_each(|&target| arrive(target, &partners));
                }
                let ends =
                    matches!(row.control, Control::Branch { is_conditional: false } | Control::Return | Control::End);
                goes_on &= !(ends && row.looks_same);
            }
            // A label that no branch has reached is that of a skipped or a long branch.
            let is_named = self.rows.get(next).is_some_and(|row| row.control == Control::Label);
            if is_named && (goes_on || !self.is_branched_to[next]) {
                arrive(next, &partners);
            }
        }
        entries.into_iter().enumerate().filter_map(|(start, entry)| Some((start, entry?)))
    }
}

/// The register holds what a line that differs wrote. That line shows already, so its users need not.
const CHANGED: Register = Register::MAX;
const ALONE: Register = Register::MAX - 1;

/// For each side and register: its partner on the other side, or one of the two values above.
#[derive(Clone)]
struct Partners(Box<[[Register; REGISTERS]; 2]>);

impl Partners {
    fn of_inputs() -> Partners {
        Partners(Box::new([std::array::from_fn(|register| register as Register); 2]))
    }

    fn of(&self, side: usize, register: Register) -> Register {
        self.0[side][usize::from(register)]
    }

    fn set(&mut self, side: usize, register: Register, partner: Register) {
        let old = std::mem::replace(&mut self.0[side][usize::from(register)], partner);
        if let Some(left_behind) = self.0[1 - side].get_mut(usize::from(old)).filter(|_| old != partner)
            && *left_behind == register
        {
            *left_behind = ALONE;
        }
    }

    fn join(&mut self, left: Register, right: Register) {
        self.set(0, left, right);
        self.set(1, right, left);
    }

    fn agree(&self, Row { sides: [left, right], .. }: &Row) -> bool {
        let agree =
            |(&left, &right)| self.of(0, left) == right || [self.of(0, left), self.of(1, right)] == [CHANGED; 2];
        left.reads.iter().zip(&right.reads).all(agree)
    }

    fn execute(&mut self, row: &Row) {
        let [left, right] = &row.sides;
        if row.looks_same {
            left.writes.iter().zip(&right.writes).for_each(|(&left, &right)| self.join(left, right));
        } else {
            for (side, operands) in row.sides.iter().enumerate() {
                operands.writes.iter().for_each(|&register| self.set(side, register, CHANGED));
            }
        }
        if row.control == Control::Call {
            for register in ARGUMENTS.into_iter().flatten() {
                if self.of(0, register) >= ALONE && self.of(1, register) >= ALONE {
                    self.join(register, register);
                }
            }
        }
    }

    /// Returns whether that changed anything.
    fn meet(&mut self, other: &Partners) -> bool {
        let mut is_changed = false;
        for (own, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            let met = match (*own, other) {
                (own, other) if own == other => own,
                (CHANGED, _) | (_, CHANGED) => CHANGED,
                _ => ALONE,
            };
            is_changed |= std::mem::replace(own, met) != met;
        }
        is_changed
    }
}

/// Results that no line has read. Their readers are out of sight: a callee, the caller, or the lanes of the other side
/// of a divergent branch.
#[derive(Default)]
struct Unread {
    /// By left register: its partner, and the count of changes of exec before it was written.
    written: FxHashMap<Register, (Register, u32)>,
    exec_changes: u32,
}

impl Unread {
    /// Returns whether the row hands on a value in another register on each side.
    fn follow(&mut self, row: &Row, partners: &Partners) -> bool {
        let [left, right] = &row.sides;
        left.reads.iter().for_each(|register| _ = self.written.remove(register));
        self.exec_changes += u32::from(row.names_exec);
        let mut is_out_of_place = false;
        if matches!(row.control, Control::Call | Control::Return) {
            let is_argument = |register| ARGUMENTS.iter().any(|range| range.contains(register));
            // The first result is in v0, whoever else has read it.
            is_out_of_place = ![FIRST_VGPR, CHANGED].contains(&partners.of(0, FIRST_VGPR))
                || self.written.iter().any(|(left, (right, _))| left != right && is_argument(left));
        }
        if !matches!(row.control, Control::Next | Control::Label) {
            self.written.clear();
        }
        for (index, &register) in left.writes.iter().enumerate() {
            let earlier = match right.writes.get(index).filter(|_| row.looks_same) {
                Some(&partner) => self.written.insert(register, (partner, self.exec_changes)).zip(Some(partner)),
                None => self.written.remove(&register).and(None),
            };
            is_out_of_place |= earlier.is_some_and(|((old, exec_changes), new)| {
                register >= FIRST_VGPR && old != new && exec_changes != self.exec_changes
            });
        }
        is_out_of_place
    }
}
