//! Holds machine code to the hardware's rules along every path, with no IR and no inputs.

mod finding;
mod graph;

use std::collections::{BTreeMap, BTreeSet};

use gfxc_isa::{Format, Generation, Reg, Target, Traits, op};

use crate::machine::step::Code;
use crate::program::Program;
use crate::rules::catalogue::VGPR_MSB;
use crate::rules::{self, Breach, Chip, Footprint, Tracker};
pub use finding::{Finding, Site};
use graph::Flow;
pub(crate) use graph::Graph;

/// What [`lint`] made of one function.
pub struct Linted {
    pub name: String,
    /// Those on some path from its start.
    pub instructions: usize,
    pub findings: Vec<Finding>,
    /// Where a path met bytes that are no instruction of the processor. What follows them was not looked at.
    pub unreadable: Option<Site>,
}

/// Each function of the program, in the order of their addresses.
pub fn lint(program: &Program) -> Vec<Linted> {
    let (mut all, mut seen) = (Vec::new(), BTreeSet::<u64>::new());
    for (name, addresses) in program.functions() {
        // In a listing without directives, a label may be a function's or a block's.
        if seen.contains(&addresses.start) {
            continue;
        }
        let mut code = Code::new(program, program.target);
        let mut graph = Graph::new(&mut code, addresses.clone());
        let wave_size = program.kernel_wave_size(name).or_else(|| apparent_wave_size(&graph, &program.target));
        if let Some(wave_size) = wave_size.filter(|&size| size != program.target.wave_size) {
            code = Code::new(program, Target { wave_size, ..program.target });
            graph = Graph::new(&mut code, addresses);
        }
        seen.extend(graph.nodes.keys());
        let breaches = walk(&graph, &code.target, graph.returns());
        all.push(Linted {
            name: name.into(),
            instructions: graph.nodes.len(),
            findings: breaches.into_iter().map(|breach| Finding::new(&mut code, breach)).collect(),
            unreadable: graph.unreadable.map(|address| Site::new(&mut code, address)),
        });
    }
    all
}

/// Only a kernel's descriptor records its wave size. Other code shows it by how it saves exec.
fn apparent_wave_size(graph: &Graph, target: &Target) -> Option<u8> {
    let scalar = graph.steps().filter(|step| step.format.is_salu() && target.generation() >= Generation::Gfx10);
    let mut sizes = scalar.filter_map(|step| match step.inst.op.name().ends_with("64") {
        true => (step.reads_any(&[Reg::EXEC]) || step.writes_any(&[Reg::EXEC])).then_some(64),
        false => (step.is(Traits::WRITES_EXEC) || step.inst.op == op::S_WQM_B32).then_some(32),
    });
    sizes.next()
}

/// Follows what may be in flight or open at each instruction, to a fixed point.
pub(crate) fn walk(graph: &Graph, target: &Target, is_callable: bool) -> Vec<Breach> {
    let chip = Chip { has_lds_direct: graph.steps().any(|step| step.format == Format::Ldsdir), ..Chip::of(target) };
    let vgprs = graph.steps().map(|step| step.register_ends[1]).max().unwrap_or(0);
    let (mut breaches, mut new) = (Vec::new(), Vec::new());
    graph.steps().for_each(|step| rules::check_instruction(step, &chip, vgprs, &mut new));
    let what = "the high bits of VGPR numbers are not the same on every path to it, or not zero as it leaves";
    new.extend(graph.wrong_msbs.iter().map(|&at| Breach { rule: &VGPR_MSB, first: None, at, what: what.into() }));

    let first = if is_callable {
        Tracker::at_call(&chip)
    } else if chip.is_12_5 && graph.steps().all(|step| step.inst.op != op::S_ENDPGM) {
        // It always traps or jumps on, so it need not be where a wave starts.
        Tracker::after_call(&chip)
    } else {
        Tracker::at_launch(graph.start, &chip)
    };
    let (mut entering, mut pending) = (BTreeMap::from([(graph.start, first)]), BTreeSet::from([graph.start]));
    while let Some(start) = pending.pop_first() {
        let mut tracker = entering[&start].clone();
        for successor in walk_block(graph, start, &mut tracker, &chip, &mut new) {
            let is_first_visit = !entering.contains_key(&successor);
            if entering.entry(successor).or_default().unite(&tracker) || is_first_visit {
                pending.insert(successor);
            }
        }
        rules::collect(&mut breaches, new.drain(..));
    }
    breaches
}

/// Returns where the wave may go from the block.
fn walk_block(graph: &Graph, mut address: u64, tracker: &mut Tracker, chip: &Chip, out: &mut Vec<Breach>) -> Vec<u64> {
    while let Some((step, flow)) = graph.nodes.get(&address) {
        tracker.observe_hazards(step, chip, out);
        tracker.waits.observe(step, chip, out);
        // A compiler may know that a flat address is global, and we cannot.
        tracker.waits.issue(step, Footprint::default(), chip);
        if !matches!(flow, Flow::Next | Flow::To(_)) {
            tracker.check_leaving(step, chip, out);
        }
        match flow {
            Flow::Next => {}
            Flow::To(targets) => return targets.to_vec(),
            Flow::Call => *tracker = Tracker::after_call(chip),
            Flow::TailCall => break,
            Flow::Return => {
                out.extend(tracker.waits.check_return(address));
                break;
            }
        }
        address += step.size;
        if graph.joins.contains(&address) {
            return vec![address];
        }
    }
    Vec::new()
}
