//! The function after each pass, with what the pass changed.

use gfxc_codegen::Dump;
use serde::Serialize;

use crate::align::{Numbering, align};

/// The passes, and the form of machine IR, may change in any release.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Pass {
    pub name: String,
    /// The function after it. Each line starts with a space, with `+` if it is new, or with `-` if the pass removed
    /// it. The text is empty if the pass changed nothing.
    pub text: String,
    pub added: u32,
    pub removed: u32,
    /// It is the first in IR, in machine IR or in assembly, so no line is marked.
    pub starts_form: bool,
    /// The control-flow graph, in the order of the text. It is empty if the text is.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Block {
    pub name: String,
    /// The line of its label in the pass's text.
    pub line: u32,
    pub instructions: u32,
    pub is_changed: bool,
    /// Where the wave can go next, as indices into the same list.
    pub successors: Vec<usize>,
    /// In machine IR: where a lane goes on, if the wave does not go straight there.
    pub lane_successors: Vec<usize>,
}

const FIRST_OF_A_FORM: [&str; 3] = ["prepare-module", "select", "lower"];

pub(super) fn passes(dumps: &[Dump]) -> Vec<Pass> {
    let (mut passes, mut before) = (Vec::new(), "");
    for dump in dumps {
        let starts_form = FIRST_OF_A_FORM.contains(&dump.pass.as_str());
        let mut pass = Pass {
            name: dump.pass.clone(),
            text: String::new(),
            added: 0,
            removed: 0,
            starts_form,
            blocks: Vec::new(),
        };
        if starts_form || before != dump.text {
            mark_changes(&mut pass, if starts_form { &dump.text } else { before }, dump);
        }
        passes.push(pass);
        before = &dump.text;
    }
    passes
}

fn mark_changes(pass: &mut Pass, before: &str, dump: &Dump) {
    let [old, new]: [Vec<&str>; 2] = [before, &dump.text].map(|text| text.lines().collect());
    let mut numbering = Numbering::default();
    let [old_keys, new_keys]: [Vec<u32>; 2] =
        [&old, &new].map(|lines| lines.iter().map(|line| numbering.number(line)).collect());
    let mut edges = dump.blocks.iter();
    for (pair, number) in align(&old_keys, &new_keys).into_iter().zip(1..) {
        let (mark, line) = match pair {
            [Some(_), Some(at)] => (" ", new[at]),
            [None, Some(at)] => ("+", new[at]),
            [at, None] => ("-", old[at.unwrap_or_default()]),
        };
        pass.text.extend([mark, line, "\n"]);
        pass.added += u32::from(mark == "+");
        pass.removed += u32::from(mark == "-");
        let is_instruction = line.starts_with(' ');
        let label = line.rsplit_once(':').filter(|_| !is_instruction && !line.starts_with("define ") && mark != "-");
        if let Some(((name, _), edges)) = label.and_then(|label| Some((label, edges.next()?))) {
            pass.blocks.push(Block {
                name: name.into(),
                line: number,
                instructions: 0,
                is_changed: false,
                successors: edges.successors.clone(),
                lane_successors: edges.lane_successors.clone(),
            });
        }
        if let Some(block) = pass.blocks.last_mut() {
            block.instructions += u32::from(is_instruction && mark != "-");
            block.is_changed |= mark != " ";
        }
    }
}
