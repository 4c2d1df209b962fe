//! Reads the text that `print` writes, so that a pass can be tested alone.
//!
//! Calls, inline assembly and symbols refer to tables that the text leaves out, and cannot be read.

use cranelift_entity::EntityRef;
use gfxc_isa::{Op, Target};

use super::frame::Frame;
use super::syntax::{
    BANKS, DIRECTIONS, FORMS, MODES, ORDERINGS, PSEUDO_OPCODES, SCOPES, default_modifiers, find_in, implied_flags,
    set_modifier,
};
use super::{
    Access, Bank, Block, Cfg, Flags, Function, Graph, Inst, Memories, Opcode, Operand, Pending, PhysReg, Reason,
    Semantics, Var, Word,
};

/// The function is an entry point, and in SSA form if no variable has two definitions.
pub fn parse(text: &str, target: Target) -> Result<Function, String> {
    let mut func = Function::new(target, Frame::at_bottom());
    for (line, number) in text.lines().zip(1..) {
        parse_line(&mut func, line).ok_or_else(|| format!("line {number} is no machine IR: `{}`", line.trim()))?;
    }
    let cfg = Cfg::new(&func, Graph::Linear);
    for position in (0..func.order.len()).flat_map(|header| header..cfg.loop_end(header).unwrap_or(header)) {
        func.blocks[func.order[position]].loop_depth += 1;
    }
    func.is_ssa = !func.redefined_vars().contains(&true);
    Ok(func)
}

fn parse_line(func: &mut Function, line: &str) -> Option<()> {
    let (code, comment) = line.split_once(';').unwrap_or((line, ""));
    if let Some(label) = code.trim().strip_suffix(':') {
        let block = parse_block(func, label)?;
        let lanes = comment.trim().strip_prefix("lanes go to").into_iter().flat_map(|list| list.split(','));
        func.blocks[block].logical_successors =
            lanes.map(|label| parse_block(func, label.trim())).collect::<Option<_>>()?;
        func.order.push(block);
    } else if !code.trim().is_empty() {
        let mut inst = parse_inst(func, code)?;
        inst.reason = match comment.trim() {
            "spill" => Reason::Spill,
            "reload" => Reason::Reload,
            _ if inst.opcode == Opcode::Copy => Reason::Copy,
            _ => Reason::Selected,
        };
        let id = func.insts.push(inst);
        func.blocks[*func.order.last()?].insts.push(id);
    }
    Some(())
}

fn parse_block(func: &mut Function, label: &str) -> Option<Block> {
    let number: u16 = label.strip_prefix("bb")?.parse().ok()?;
    while func.blocks.len() <= number.into() {
        func.blocks.push(Default::default());
    }
    Some(Block::new(number.into()))
}

fn parse_inst(func: &mut Function, text: &str) -> Option<Inst> {
    let (text, properties) = text.split_once('|').unwrap_or((text, ""));
    let (defs, rest) = text.split_once('=').unwrap_or(("", text));
    let (name, uses) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
    let opcode = match find_in(&PSEUDO_OPCODES, name) {
        Some(opcode) => opcode,
        // A property completes these.
        None if name == "wait" || name == "synchronize" => Opcode::Wait(Pending::empty()),
        None => Opcode::Real(Op::by_name(name)?),
    };
    let mut operands = |list: &str| {
        let texts = list.split(',').map(str::trim).filter(|text| !text.is_empty());
        texts.map(|text| parse_operand(func, text)).collect::<Option<Vec<_>>>()
    };
    let mut inst = Inst::new(opcode, &operands(defs)?, &operands(uses)?);
    inst.mods = default_modifiers(&inst).into();
    properties.split_whitespace().try_for_each(|property| parse_property(&mut inst, property))?;
    inst.flags |= implied_flags(&inst);
    Some(inst)
}

fn parse_flags<T: bitflags::Flags>(names: &str) -> Option<T> {
    names.split('+').try_fold(T::empty(), |all, name| Some(all.union(T::from_name(&name.to_uppercase())?)))
}

fn parse_ordering(text: &str) -> Option<gfxc_ir::Access> {
    let mut parts = text.split('/');
    let (ordering, scope) = (find_in(&ORDERINGS, parts.next()?)?, find_in(&SCOPES, parts.next()?)?);
    let flags = parts.next().map_or(Some(gfxc_ir::AccessFlags::empty()), parse_flags)?;
    Some(gfxc_ir::Access { align: gfxc_ir::Align::DWORD, ordering, scope, flags })
}

fn parse_property(inst: &mut Inst, property: &str) -> Option<()> {
    match property.split_once(':') {
        Some((verb @ ("reads" | "writes"), names)) => {
            let memories = if names == "constant" { Memories::empty() } else { parse_flags(names)? };
            inst.access = Some(Box::new(Access::new(memories, verb == "writes")));
        }
        Some(("for", names)) => inst.opcode = Opcode::Wait(parse_flags(names)?),
        Some(("order", text)) => inst.opcode = Opcode::Synchronize(parse_ordering(text)?),
        Some((name, text)) if text.contains('/') => {
            let (space, ordering) = text.split_once('/')?;
            inst.access.as_mut()?.semantics =
                Semantics::of(find_in(&DIRECTIONS, name)?, space.parse().ok()?, parse_ordering(ordering)?);
        }
        Some((name, number)) => set_modifier(&mut inst.mods, name, number.parse().ok()?)?,
        None if property == "ordered" => inst.access.as_mut()?.ordered = true,
        None => match (find_in(&FORMS, property), find_in(&MODES, property)) {
            (Some(form), _) => inst.form = form,
            (_, Some(mode)) => inst.mode = mode,
            _ => inst.flags |= parse_flags::<Flags>(property)?,
        },
    }
    Some(())
}

fn parse_operand(func: &mut Function, text: &str) -> Option<Operand> {
    let (text, tie) = match text.split_once('~') {
        Some((text, def)) => (text, Some(def.parse().ok()?)),
        None => (text, None),
    };
    let (early, text) = (text.starts_with('&'), text.trim_start_matches('&'));
    let words = text.trim_matches(['[', ']', '{', '}']).split_whitespace().filter(|&word| word != "off");
    let words = words.map(|word| parse_word(func, word)).collect::<Option<_>>()?;
    Some(Operand { words, tie, hidden: text.starts_with('{'), early })
}

fn parse_word(func: &mut Function, text: &str) -> Option<Word> {
    Some(match text {
        "undef" => Word::Undef,
        "frame" => Word::FrameBase,
        _ if text.starts_with('%') => Word::Var(parse_var(func, &text[1..])?),
        _ if text.starts_with("bb") => Word::Label(parse_block(func, text)?),
        _ if text.starts_with("0x") => Word::Const(u32::from_str_radix(&text[2..], 16).ok()?),
        _ => text
            .parse::<i32>()
            .ok()
            .map(|number| Word::Const(number as u32))
            .or_else(|| parse_place(text).map(Word::Fixed))?,
    })
}

fn parse_var(func: &mut Function, text: &str) -> Option<Var> {
    let (name, pinned) = match text.split_once(':') {
        Some((name, place)) => (name, Some(parse_place(place)?)),
        None => (text, None),
    };
    let &(_, bank) = BANKS.iter().find(|row| name.starts_with(row.0))?;
    let var = Var::new(name[1..].trim_end_matches('*').parse::<u16>().ok()?.into());
    while func.vars.len() <= var.index() {
        func.new_var(Bank::Scalar, None);
    }
    let data = &mut func.vars[var];
    (data.bank, data.pinned, data.whole_wave) = (bank, pinned, name.ends_with('*'));
    Some(var)
}

fn parse_place(name: &str) -> Option<PhysReg> {
    Bank::REGISTERS
        .into_iter()
        .chain([Bank::Condition, Bank::Lane, Bank::Stack])
        .flat_map(|bank| PhysReg { bank, index: 0 }.run(1024))
        .find(|place| place.to_string() == name)
}
