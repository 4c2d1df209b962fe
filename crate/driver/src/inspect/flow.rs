//! One function's control-flow graph and loops, for the page.

use serde::Serialize;

use super::Reading;
use crate::explain::Block;
use crate::stats::Loop;
use crate::{Diagnostic, Request, Severity};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FlowView {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
}

/// Of the function that the request asks to explain. Its source is a report's assembly.
pub fn flow(request: &Request) -> Result<FlowView, Vec<Diagnostic>> {
    let reading = Reading::new(request)?;
    let listing = reading.listing();
    let refuse = |message: &str| vec![Diagnostic::new(Severity::Error, message, None)];
    let function = listing.functions.iter().find(|own| own.counts.name == request.explain.trim_start_matches('\u{1}'));
    let function = function.ok_or_else(|| refuse("the listing has no such function"))?;
    if function.instructions.iter().any(|own| reading.origin(own.line) != Some(own.line)) {
        return Err(refuse("the listing has macros; open it as the input to see its loops"));
    }
    let block = |(index, block): (usize, &gfxc_analysis::Block)| {
        let line = function.instructions[block.instructions.start].line;
        Block {
            name: listing.label_of(function, index).map_or_else(|| format!("line {line}"), Into::into),
            line,
            instructions: block.instructions.len() as u32,
            is_changed: false,
            successors: block.successors.to_vec(),
            lane_successors: Vec::new(),
        }
    };
    Ok(FlowView {
        blocks: function.flow.blocks.iter().enumerate().map(block).collect(),
        loops: listing.loops(function),
    })
}
