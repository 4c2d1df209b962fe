//! Machine IR as text, for dumps, tests and the verifier's complaints.
//!
//! ```text
//! bb1:  ; lanes go to bb1, bb2
//!   %v7 = phi [%v3 bb0], [%v9 bb1]
//!   &[%v8 %v9] = global_load_dwordx2 %v7, [%s0 %s1] | offset:16 reads:global
//!   %v10* = v_mov_b32 %v8, {%v7}~0 | dpp_ctrl:177 dpp convergent whole_wave
//! ```
//!
//! A variable is `%`, the letter of its bank and its number, with `*` if its inactive lanes matter and `:s4` if it is
//! pinned. A tuple is in brackets and a hidden operand in braces. `&` marks an early destination, and `~0` a source
//! that is tied to the first. Modifiers, flags and the memory that is touched follow a bar. Until the memory model
//! has been applied, `load:1/acquire/agent` gives an access's direction, address space, ordering and scope.

use std::fmt::{self, Display, Write};

use super::syntax::{
    BANKS, DIRECTIONS, FORMS, MODES, ORDERINGS, PSEUDO_OPCODES, SCOPES, implied_flags, modifiers_of, name_in,
};
use super::{Bank, Function, Inst, Opcode, OperandRef, Operands, PhysReg, Reason, Word};

/// Names of flags, as in `global+lds`.
fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<Vec<_>>().join("+").to_lowercase()
}

/// As in `seq_cst/agent/volatile`.
fn ordering_text(access: gfxc_ir::Access) -> String {
    let flags = joined(access.flags.iter_names().map(|flag| flag.0));
    let text = [name_in(&ORDERINGS, access.ordering), name_in(&SCOPES, access.scope), &flags].join("/");
    text.trim_end_matches('/').into()
}

fn properties(inst: &Inst) -> Vec<String> {
    let mut words: Vec<String> =
        modifiers_of(inst).into_iter().map(|(name, value)| format!("{name}:{value}")).collect();
    words.extend(FORMS.iter().filter(|row| row.1 == inst.form).map(|row| row.0.into()));
    words.extend((inst.flags - implied_flags(inst)).iter_names().map(|flag| flag.0.to_lowercase()));
    words.extend(MODES.iter().filter(|row| row.1 == inst.mode).map(|row| row.0.into()));
    if let Some(access) = &inst.access {
        let memories = if access.memories.is_empty() {
            "constant".into()
        } else {
            joined(access.memories.iter_names().map(|memory| memory.0))
        };
        words.push(format!("{}:{memories}", if access.writes { "writes" } else { "reads" }));
        words.extend(access.ordered.then(|| "ordered".into()));
        words.extend(
            access
                .semantics
                .map(|it| format!("{}:{}/{}", name_in(&DIRECTIONS, it.direction), it.space, ordering_text(it.access))),
        );
    }
    if let Opcode::Synchronize(access) = inst.opcode {
        words.push(format!("order:{}", ordering_text(access)));
    }
    if let Opcode::Wait(pending) = inst.opcode {
        words.extend((!pending.is_empty()).then(|| format!("for:{}", joined(pending.iter_names().map(|kind| kind.0)))));
    }
    words
}

impl Display for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut name = String::new();
        match self.bank {
            Bank::Condition => name.push_str("scc"),
            Bank::Lane => write!(name, "lane{}", self.index)?,
            Bank::Stack => write!(name, "slot{}", self.index)?,
            _ => gfxc_isa::print_register(self.register(1), &mut name),
        }
        f.write_str(&name)
    }
}

impl Function {
    pub fn display(&self, inst: &Inst) -> String {
        let list =
            |operands: Operands| operands.map(|operand| self.operand_text(operand)).collect::<Vec<_>>().join(", ");
        let name = match inst.opcode {
            Opcode::Real(op) => op.name(),
            Opcode::Call(_) => "call",
            Opcode::InlineAsm(_) => "inline_asm",
            Opcode::Wait(_) => "wait",
            Opcode::Synchronize(_) => "synchronize",
            other => name_in(&PSEUDO_OPCODES, other),
        };
        let mut text = if inst.def_count() == 0 { String::new() } else { list(inst.defs()) + " = " };
        text += format!("{name} {}", list(inst.uses())).trim_end();
        let properties = properties(inst);
        if !properties.is_empty() {
            _ = write!(text, " | {}", properties.join(" "));
        }
        text + match inst.reason {
            Reason::Spill => "  ; spill",
            Reason::Reload => "  ; reload",
            _ => "",
        }
    }

    fn operand_text(&self, operand: OperandRef) -> String {
        let words: Vec<String> = operand.words.iter().map(|&word| self.word_text(word)).collect();
        let text = match (words.as_slice(), operand.hidden) {
            (_, true) => format!("{{{}}}", words.join(" ")),
            ([], _) => "off".into(),
            ([only], _) => only.clone(),
            _ => format!("[{}]", words.join(" ")),
        };
        let tie = operand.tie.map_or(String::new(), |def| format!("~{def}"));
        format!("{}{text}{tie}", if operand.early { "&" } else { "" })
    }

    fn word_text(&self, word: Word) -> String {
        match word {
            Word::Var(var) => {
                let data = &self.vars[var];
                let pinned = data.pinned.map_or(String::new(), |place| format!(":{place}"));
                format!(
                    "%{}{}{}{pinned}",
                    BANKS[data.bank as usize].0,
                    var.as_u32(),
                    if data.whole_wave { "*" } else { "" }
                )
            }
            Word::Const(bits) if (-16..=64).contains(&(bits as i32)) => (bits as i32).to_string(),
            Word::Const(bits) => format!("{bits:#x}"),
            Word::Undef => "undef".into(),
            Word::Fixed(place) => place.to_string(),
            Word::FrameBase => "frame".into(),
            Word::Symbol(index) => format!("@{}", self.symbols[index as usize].name),
            Word::Label(block) => block.to_string(),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &block in &self.order {
            let lanes: Vec<String> = self.blocks[block].logical_successors.iter().map(ToString::to_string).collect();
            writeln!(f, "{block}:{}{}", if lanes.is_empty() { "" } else { "  ; lanes go to " }, lanes.join(", "))?;
            self.insts_of(block).try_for_each(|inst| writeln!(f, "  {}", self.display(inst)))?;
        }
        Ok(())
    }
}
