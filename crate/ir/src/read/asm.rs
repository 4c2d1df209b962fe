//! Inline assembly. `callbr` and indirect outputs become plain calls that return more, so no later stage knows them.

use super::{Reader, Result, error};
use crate::{Access, Args, Block, CallSite, Callee, InlineAsm, Op, Span, Type, Value};

/// Of `$(a$|b$)`, AMDGPU has only the first dialect.
fn first_dialect(text: &str) -> String {
    let (mut kept, mut is_skipping, mut rest) = (String::new(), false, text);
    while !rest.is_empty() {
        let length = rest.chars().take(if rest.starts_with('$') { 2 } else { 1 }).map(char::len_utf8).sum();
        match &rest[..length] {
            "$(" | "$)" => is_skipping = false,
            "$|" => is_skipping = true,
            piece if !is_skipping => kept += piece,
            _ => {}
        }
        rest = &rest[length..];
    }
    kept
}

/// Gives the assembly a last output, which says how it ended: 0 by running out, or N by a jump to its Nth label.
fn catch_jumps(asm: &mut InlineAsm) {
    let constraints: Vec<&str> = asm.constraints.split(',').collect();
    let exit = constraints.iter().take_while(|constraint| constraint.starts_with('=')).count();
    let labels_before = |end: usize| constraints[..end].iter().filter(|code| code.starts_with('!')).count();
    let (label, count) = (|number: usize| format!(".Lgoto${{:uid}}_{number}"), labels_before(constraints.len()));
    let mut text = InlineAsm::replace_operands(&asm.text, &|index, modifier| match constraints.get(index)? {
        code if code.starts_with('!') => Some(label(labels_before(index) + 1)),
        _ => Some(format!("${{{}{modifier}}}", index + usize::from(index >= exit) - labels_before(index))),
    });
    for number in 0..=count {
        text += &format!("\ns_mov_b32 ${exit}, {number}\n");
        text += &if number < count { format!("s_branch {}\n{}:", label(0), label(number + 1)) } else { label(0) + ":" };
    }
    let mut kept: Vec<&str> = constraints.iter().copied().filter(|code| !code.starts_with('!')).collect();
    kept.insert(exit, "=s");
    *asm = InlineAsm { text, constraints: kept.join(","), side_effects: true };
}

impl Reader<'_> {
    pub(super) fn inline_asm(&mut self) -> Result<InlineAsm> {
        self.next();
        let side_effects = self.eat_word("sideeffect");
        while self.advance_if(matches!(self.word(), "alignstack" | "inteldialect" | "unwind")) {}
        let text = first_dialect(&self.string()?);
        self.expect(b',')?;
        Ok(InlineAsm { text, constraints: self.string()?, side_effects })
    }

    /// `to label %next [label %first, ...]`
    pub(super) fn callbr_targets(&mut self) -> Result<Vec<Block>> {
        self.expect_word("to")?;
        let mut targets = vec![self.label()?];
        self.expect(b'[')?;
        while self.list_item(b']', targets.len() == 1)? {
            targets.push(self.label()?);
        }
        Ok(targets)
    }

    /// Goes to the target that `exit` numbers.
    pub(super) fn end_callbr(&mut self, exit: Value, targets: Vec<Block>) {
        let body = &mut self.function.body;
        let cases: Args =
            [exit].into_iter().chain((1..targets.len() as u32).map(|case| body.const_i32(case))).collect();
        let switch = self.builder().emit(Op::Switch, Type::Void, &cases);
        self.function.body[switch].blocks = targets.into();
    }

    /// Gives the result as it was written, and which of `labels` was taken.
    pub(super) fn asm_call(
        &mut self,
        mut asm: InlineAsm,
        (ty, labels, span): (Type, usize, Span),
        mut args: Args,
        mut site: CallSite,
    ) -> Result<[Option<Value>; 2]> {
        let mismatch = || error(span, "the constraints of this inline assembly do not match its operands");
        if asm.constraints.split(',').filter(|code| code.starts_with('!')).count() != labels {
            return Err(mismatch());
        }
        // Each output's type, and the pointer that it is stored through.
        let mut outputs: Vec<(Type, Option<Value>)> = Vec::new();
        let types = &mut self.module.types;
        let mut direct =
            if let Type::Struct(id) = ty { types.structs[id].fields.clone() } else { vec![ty] }.into_iter();
        let mut constraints: Vec<String> = asm.constraints.split(',').map(String::from).collect();
        let is_plain = labels == 0 && !constraints.iter().any(|code| code.starts_with("=*"));
        for code in constraints.iter_mut().filter(|code| !is_plain && code.starts_with('=')) {
            outputs.push(match site.arg_attrs.first().and_then(|attrs| attrs.element_type) {
                Some(pointee) if code.starts_with("=*") && pointee.bits() > 0 => {
                    code.remove(1);
                    site.arg_attrs.remove(0);
                    (pointee, Some(args.remove(0)))
                }
                _ => (direct.next().filter(|ty| ty.is_sized()).ok_or_else(mismatch)?, None),
            });
        }
        if !is_plain && direct.any(|ty| ty != Type::Void) {
            return Err(mismatch());
        }
        asm.constraints = constraints.join(",");
        let mut fields: Vec<Type> = outputs.iter().map(|output| output.0).collect();
        if labels > 0 {
            catch_jumps(&mut asm);
            fields.push(Type::I32);
        }
        let whole = match fields[..] {
            [] => ty,
            [only] => only,
            _ => types.intern_struct(fields.clone(), false),
        };
        site.callee = Callee::Asm(Box::new(asm));
        let id = self.function.body.calls.push(site);
        let mut b = self.builder();
        let call = b.emit(Op::Call(id), whole, &args);
        if is_plain {
            return Ok([Some(call), None]);
        }
        let part = |(index, &field): (u32, &Type)| match fields.len() {
            1 => call,
            _ => b.emit(Op::ExtractValue(index), field, &[call]),
        };
        let parts: Vec<Value> = (0..).zip(&fields).map(part).collect();
        let (mut result, mut members) = (ty.is_sized().then(|| b.body.poison(ty)), 0..);
        for (&(_, pointer), &part) in outputs.iter().zip(&parts) {
            match (pointer, result) {
                (Some(pointer), _) => _ = b.store(pointer, part, Access::plain(crate::Align::BYTE)),
                (None, Some(so_far)) if matches!(ty, Type::Struct(_)) => {
                    result = members.next().map(|member| b.emit(Op::InsertValue(member), ty, &[so_far, part]));
                }
                (None, _) => result = Some(part),
            }
        }
        Ok([result, parts.get(outputs.len()).copied()])
    }
}
