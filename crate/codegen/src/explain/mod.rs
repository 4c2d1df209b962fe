//! Why one function's code is as it is. Nothing here runs unless `Options::explain` names the function, and nothing
//! here changes the code.

pub mod dump;
mod hazards;
mod listing;
mod reasons;
mod registers;
mod residence;
mod uniformity;
mod waits;

use cranelift_entity::EntityRef;
use gfxc_ir::{Body, Span, Type, Value};
use gfxc_isa::{Form, Op};

pub use registers::{Home, Live, RegisterFile, Spill};
pub use residence::{Resident, Stay};
pub use uniformity::Uniformity;

use crate::analysis::liveness::Liveness;
use crate::mir::{self, Function};
use crate::post::frame::FrameCode;
use crate::post::{Code, Line};
use crate::target::Budget;
use crate::target::Context;
use listing::Listing;

/// Instructions are named by their indices in `CompiledFunction::instructions`.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// One for each instruction.
    pub notes: Vec<Note>,
    /// SGPRs, VGPRs and AGPRs.
    pub files: Vec<RegisterFile>,
    pub spills: Vec<Spill>,
    pub values: Vec<Uniformity>,
}

#[derive(Clone, Debug)]
pub struct Note {
    /// None for inline assembly, and two for a dual-issue pair.
    pub opcodes: [Option<Op>; 2],
    /// Empty for an instruction that simply does what the IR asks.
    pub why: String,
    /// What a wait waits for, the start of a hazard, or the other ends of a spill or reload.
    pub causes: Vec<usize>,
    /// A file, line and column from debug information.
    pub source: Option<(String, u32, u32)>,
}

/// An IR value, as the user knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    /// With its `%`. It is empty for a value that the compiler made, and a phrase for an input that IR has no name for.
    pub name: String,
    pub span: Span,
}

/// What ties the final lines to the allocated machine IR.
pub struct Tags {
    live: Liveness,
    first: usize,
}

/// Gives each instruction a copy of its origin that no other has. Lines keep their origins through every later pass,
/// so each then tells which instruction it came from, at no cost to a compilation that does not ask.
pub fn tag(body: &mut Body, func: &mut Function) -> Tags {
    let tags = Tags { live: Liveness::compute(func), first: body.values.len() };
    for &(id, _) in &tags.live.numbered {
        let blank = gfxc_ir::Inst::new(gfxc_ir::Op::Unreachable, Type::Void, &[]);
        // Without its operands: a phi becomes an instruction for each, so whole copies would take quadratic room.
        let copy = match func.insts[id].origin.map(|origin| &body[origin]) {
            Some(&gfxc_ir::Inst { op, ty, span, loc, name, .. }) => gfxc_ir::Inst { op, ty, span, loc, name, ..blank },
            None => blank,
        };
        func.insts[id].origin = Some(body.values.push(copy));
    }
    tags
}

/// All that is known of a finished function.
pub struct Study<'a> {
    pub cx: &'a Context<'a>,
    pub body: &'a Body,
    pub func: &'a Function,
    pub frame: &'a FrameCode<'a>,
    pub budget: &'a Budget,
    pub tags: Tags,
}

impl Study<'_> {
    pub fn explain(&self, code: &Code) -> Explanation {
        let listing = Listing::new(self, code);
        let transfers = reasons::Transfers::new(self, &listing);
        let awaited = gfxc_analysis::waits::awaited_by_each(&listing, listing.lines.len(), &self.func.target);
        let mut notes = Vec::new();
        for (at, line) in listing.lines.iter().enumerate() {
            let (why, causes) = reasons::why(self, &listing, &transfers, at, &awaited[at]);
            let second = if let Form::Dual(second) = line.inst.form { Some(second) } else { None };
            let attachment = line.origin.and_then(|origin| self.body[origin].loc.expand());
            let source = attachment.and_then(|id| self.cx.module.source_location(id)).filter(|at| at.line > 0);
            let note = Note {
                opcodes: [line.is_instruction().then_some(line.inst.op), second],
                why,
                causes: causes.iter().map(|&cause| listing.instructions[cause]).collect(),
                source: source.map(|at| (at.file.into(), at.line, at.column)),
            };
            notes.resize(listing.instructions[at + 1], note);
        }
        let (files, spills) = registers::explain(self, &listing);
        Explanation { notes, files, spills, values: uniformity::explain(self.cx, self.body) }
    }

    /// The number of the machine instruction that a line came from. The prologue's lines have none.
    fn number_of(&self, line: &Line) -> Option<usize> {
        line.origin?.index().checked_sub(self.tags.first)
    }

    fn inst(&self, number: usize) -> &mir::Inst {
        &self.func.insts[self.tags.live.numbered[number].0]
    }
}

fn named(body: &Body, value: Option<Value>) -> Named {
    let Some(inst) = value.map(|value| &body[value]) else {
        return Named { name: String::new(), span: Span::NONE };
    };
    let name = body.name(inst.name);
    Named { name: if name.is_empty() { String::new() } else { format!("%{name}") }, span: inst.span }
}
