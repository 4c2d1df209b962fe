//! A function's instructions, and the ways between them, found by following its branches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use gfxc_isa::{Reg, Traits, op};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::layout;
use crate::machine::step::{Code, Step};

const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
const DEBUG_TRAP: u32 = 3;

/// What an instruction does to the flow of control.
#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    /// The wave goes on at one of these. There are none where it ends.
    To(SmallVec<[u64; 2]>),
    Call,
    TailCall,
    Return,
}

pub(crate) struct Graph {
    pub start: u64,
    pub(super) nodes: BTreeMap<u64, (Rc<Step>, Flow)>,
    /// The instructions that a branch leads to.
    pub(super) joins: BTreeSet<u64>,
    /// The functions whose addresses it computes.
    pub callees: BTreeSet<u64>,
    /// The first address on a path at which no instruction could be decoded.
    pub unreadable: Option<u64>,
    /// The instructions whose VGPRs depend on the path to them, and the calls and returns that leave high bits set.
    pub(super) wrong_msbs: BTreeSet<u64>,
}

impl Graph {
    pub fn new(code: &mut Code, addresses: Range<u64>) -> Self {
        let (start, nodes, callees) = (addresses.start, BTreeMap::new(), BTreeSet::new());
        let mut graph = Self {
            start,
            nodes,
            joins: BTreeSet::from([start]),
            callees,
            unreadable: None,
            wrong_msbs: BTreeSet::new(),
        };
        let (mut pending, mut seen) = (vec![(start, 0)], FxHashSet::default());
        while let Some((mut address, mut msbs)) = pending.pop() {
            let mut sums = Sums::default();
            while addresses.contains(&address) && seen.insert((address, msbs)) {
                let Ok(step) = code.with_msbs(address, msbs) else {
                    graph.unreadable = graph.unreadable.or(Some(address));
                    break;
                };
                graph
                    .callees
                    .extend(sums.follow(&step).into_iter().filter_map(|sum| code.program.function_behind(sum)));
                let flow = flow_of(&step, &sums, &addresses);
                let goes_on = matches!(flow, Flow::Next | Flow::Call);
                let leaves = !matches!(flow, Flow::Next | Flow::To(_));
                if leaves && msbs != 0 || graph.nodes.get(&address).is_some_and(|(other, _)| other.inst != step.inst) {
                    graph.wrong_msbs.insert(address);
                }
                msbs = step.new_msbs(&code.target).unwrap_or(if leaves { 0 } else { msbs });
                if let Flow::To(targets) = &flow {
                    pending.extend(targets.iter().map(|&target| (target, msbs)));
                    graph.joins.extend(targets);
                }
                let next = address + step.size;
                graph.nodes.entry(address).or_insert((step, flow));
                if !goes_on {
                    break;
                }
                address = next;
            }
        }
        graph
    }

    pub fn steps(&self) -> impl Iterator<Item = &Rc<Step>> {
        self.nodes.values().map(|(step, _)| step)
    }

    pub(super) fn returns(&self) -> bool {
        self.nodes.values().any(|(_, flow)| *flow == Flow::Return)
    }
}

/// Follows the addresses that code builds from `s_getpc_b64` and a constant.
#[derive(Default)]
struct Sums(SmallVec<[(Reg, u64); 2]>);

impl Sums {
    /// The addresses that `step` may have completed.
    fn follow(&mut self, step: &Step) -> SmallVec<[u64; 1]> {
        let constant = step.inst.sources().iter().find_map(|source| source.imm());
        match (step.inst.op, step.writes.first(), constant) {
            (op::S_GETPC_B64, Some(&pair), _) => {
                self.0.retain(|(other, _)| !other.overlaps(pair));
                self.0.push((pair, step.address + step.size));
                SmallVec::new()
            }
            (op::S_ADD_U32 | op::S_SUB_U32 | op::S_ADD_NC_U64, Some(low), Some(distance)) => {
                let distance = match step.inst.op {
                    op::S_ADD_U32 => i64::from(distance as i32),
                    op::S_SUB_U32 => -i64::from(distance as i32),
                    _ => distance as i64,
                };
                let sum = self.0.iter_mut().find(|(pair, _)| pair.index == low.index);
                let moved = |(_, sum): &mut (Reg, u64)| {
                    *sum = sum.wrapping_add_signed(distance);
                    *sum
                };
                sum.map(moved).into_iter().collect()
            }
            // PAL and Mesa have absolute addresses.
            (op::S_MOV_B32, _, Some(low)) if step.size == 8 => smallvec![layout::IMAGE >> 32 << 32 | low & 0xffff_ffff],
            (op::S_MOV_B64, _, Some(address)) if step.size == 12 => smallvec![address],
            _ => SmallVec::new(),
        }
    }
}

fn flow_of(step: &Step, sums: &Sums, function: &Range<u64>) -> Flow {
    let next = step.address + step.size;
    let label = next.wrapping_add_signed(4 * i64::from(step.immediate() as i16));
    match step.inst.op {
        op::S_SWAPPC_B64 | op::S_CALL_B64 => Flow::Call,
        op::S_SETPC_B64 => match sums.0.iter().find(|(pair, _)| Some(*pair) == step.source(0)) {
            Some(&(_, target)) if function.contains(&target) && target != function.start => Flow::To(smallvec![target]),
            None if step.source(0) == Some(RETURN_ADDRESS) => Flow::Return,
            _ => Flow::TailCall,
        },
        op::S_ADD_PC_I64 => match step.inst.sources()[0].imm().map(|distance| next.wrapping_add(distance)) {
            Some(target) if function.contains(&target) => Flow::To(smallvec![target]),
            _ => Flow::TailCall,
        },
        op::S_BRANCH => Flow::To(smallvec![label]),
        _ if step.is(Traits::BRANCH) => Flow::To(smallvec![label, next]),
        op::S_TRAP if step.immediate() == DEBUG_TRAP => Flow::Next,
        op::S_TRAP | op::S_CODE_END | op::S_RFE_B64 => Flow::To(SmallVec::new()),
        other if other.name().starts_with("s_endpgm") => Flow::To(SmallVec::new()),
        _ => Flow::Next,
    }
}
