//! A function between two passes: its text and its control-flow graph.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use gfxc_ir::Body;
use gfxc_isa::Target;

use crate::mir::{self, Function};
use crate::post::{Code, FIRST_SYMBOL, Line, Role};
use crate::target::Context;

#[derive(Clone, Debug)]
pub struct Dump {
    pub pass: String,
    /// Each block starts with a label at the margin. Its instructions are indented.
    pub text: String,
    /// In the order of the text.
    pub blocks: Vec<Edges>,
}

/// Where a block leads, as indices into `Dump::blocks`.
#[derive(Clone, Debug, Default)]
pub struct Edges {
    pub successors: Vec<usize>,
    /// Where a single lane goes on, if the function has two graphs and this is no successor of the wave's.
    pub lane_successors: Vec<usize>,
}

impl Edges {
    fn add(&mut self, successor: usize) {
        self.successors.extend((!self.successors.contains(&successor)).then_some(successor));
    }
}

pub fn of_ir(pass: &str, cx: &Context, body: &Body) -> Dump {
    let mut positions: SecondaryMap<gfxc_ir::Block, usize> = SecondaryMap::new();
    body.layout.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut blocks = vec![Edges::default(); body.layout.len()];
    for (edges, &block) in blocks.iter_mut().zip(&body.layout) {
        body.successors(block).iter().for_each(|&to| edges.add(positions[to]));
    }
    Dump { pass: pass.into(), text: gfxc_ir::print_function(cx.module, cx.function, body), blocks }
}

pub fn of_machine_ir(pass: &str, func: &Function) -> Dump {
    let mut positions: SecondaryMap<mir::Block, usize> = SecondaryMap::new();
    func.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut blocks = vec![Edges::default(); func.order.len()];
    for (edges, &block) in blocks.iter_mut().zip(&func.order) {
        func.linear_successors(block).for_each(|to| edges.add(positions[to]));
        for &to in &func.blocks[block].logical_successors {
            edges.lane_successors.extend((!edges.successors.contains(&positions[to])).then_some(positions[to]));
        }
    }
    Dump { pass: pass.into(), text: func.to_string(), blocks }
}

/// Blocks that have become empty are left out, and their labels stand for the next.
pub fn of_code(pass: &str, code: &Code, target: &Target, label_prefix: &str) -> Dump {
    let is_shown = |lines: &Vec<Line>| !lines.is_empty();
    let mut positions = vec![0];
    for (index, lines) in code.blocks.iter().enumerate() {
        positions.push(positions[index] + usize::from(is_shown(lines)));
    }
    let count = positions[code.blocks.len()];
    let names = |id: u32, out: &mut String| match id.checked_sub(FIRST_SYMBOL) {
        Some(index) => out.push_str(&code.symbols[index as usize]),
        None => {
            let skipped = code.blocks[id as usize..].iter().position(is_shown).unwrap_or(0);
            _ = write!(out, "{label_prefix}{}", id as usize + skipped);
        }
    };
    let (mut text, mut blocks) = (String::new(), Vec::new());
    for (index, lines) in code.blocks.iter().enumerate().filter(|(_, lines)| is_shown(lines)) {
        _ = writeln!(text, "{label_prefix}{index}:");
        for line in lines {
            text.push_str("  ");
            match &line.role {
                Role::Asm(asm) => text.push_str(&code.text(*asm).replace('\n', "\n  ")),
                Role::Label(name) => _ = write!(text, "{}:", code.text(*name)),
                Role::Align => text.push_str("; the loop starts on a cache line"),
                Role::Wait(_) => text.push_str("; the memory model needs a wait"),
                Role::ReturnToEpilog => text.push_str("; return to shader part epilog"),
                _ => gfxc_isa::print(&line.inst, target, &names, &mut text),
            }
            text.push('\n');
        }
        let falls_into = (!lines.last().is_some_and(Line::ends_flow)).then_some(index + 1);
        let mut edges = Edges::default();
        let targets = lines.iter().filter_map(Line::branch_target).chain(falls_into).map(|to| positions[to]);
        targets.filter(|&to| to < count).for_each(|to| edges.add(to));
        blocks.push(edges);
    }
    Dump { pass: pass.into(), text, blocks }
}
