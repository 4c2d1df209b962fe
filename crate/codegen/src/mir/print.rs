//! Machine IR as text, for dumps and for the verifier's complaints.

use std::fmt::{self, Display, Write};

use gfxc_isa::Modifiers;

use super::{Bank, Function, Inst, Opcode, Operand, Place, Word};

impl Display for Place {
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
    /// A variable is `%` with the letter of its bank and its number; a hidden operand is in braces.
    pub fn display(&self, inst: &Inst) -> String {
        let list = |operands: &[Operand]| {
            operands.iter().map(|operand| self.operand_text(operand)).collect::<Vec<_>>().join(", ")
        };
        let name = match inst.opcode {
            Opcode::Real(op) => op.name().to_string(),
            other => format!("{other:?}").to_lowercase(),
        };
        let mut text = match inst.def_count {
            0 => format!("{name} {}", list(inst.uses())),
            _ => format!("{} = {name} {}", list(inst.defs()), list(inst.uses())),
        };
        let Modifiers { neg, abs, op_sel, clamp, offset, .. } = inst.mods;
        let shown = [
            ("neg", neg.into()),
            ("abs", abs.into()),
            ("op_sel", op_sel.into()),
            ("clamp", clamp.into()),
            ("offset", offset),
        ];
        for (name, value) in shown.into_iter().filter(|&(_, value)| value != 0) {
            _ = write!(text, " {name}:{value}");
        }
        text.trim_end().into()
    }

    fn operand_text(&self, operand: &Operand) -> String {
        let words: Vec<String> = operand.words.iter().map(|&word| self.word_text(word)).collect();
        match (words.as_slice(), operand.hidden) {
            (_, true) => format!("{{{}}}", words.join(" ")),
            ([], _) => "off".into(),
            ([only], _) => only.clone(),
            _ => format!("[{}]", words.join(" ")),
        }
    }

    fn word_text(&self, word: Word) -> String {
        match word {
            Word::Var(var) => {
                let data = &self.vars[var];
                let pinned = data.pinned.map_or(String::new(), |place| format!(":{place}"));
                format!("%{}{}{pinned}", ["s", "v", "a", "c", "l", "m"][data.bank as usize], var.as_u32())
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
