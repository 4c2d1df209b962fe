//! Function bodies: blocks, and the names of local values.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use rustc_hash::FxHashMap;

use super::global::is_hidden;
use super::lexer::{Kind, Token, unescape_text};
use super::locals::{Key, Local, Locals, Target};
use super::{Reader, Result, error, error_with_help};
use crate::{
    Access, Align, Block, BlockData, Body, Builder, Flags, FuncId, Inst, Name, Op, Replacements, Span, TargetIntrinsic,
    Type, Value, space,
};

/// Few blocks have more instructions.
const USUAL_BLOCK: usize = 16;

#[derive(Default)]
pub(super) struct State<'a> {
    pub body: Body,
    /// False for the body that only holds the expressions of an initialiser.
    pub is_real: bool,
    block: PackedOption<Block>,
    /// Holds hidden arguments and the constant expressions in phis, which end up at the top of the entry block.
    preamble: PackedOption<Block>,
    locals: Locals<'a>,
    undefined: usize,
    next_number: u32,
    forward: Replacements,
    /// Constant vectors, by their text.
    pub vectors: FxHashMap<(Type, &'a str), Value>,
    /// The last phi that listed each block, and the value that it gave.
    listed: SecondaryMap<Block, Option<(Value, Value)>>,
}

impl<'a> Reader<'a> {
    pub(super) fn builder(&mut self) -> Builder<'_> {
        Builder::at_end(&mut self.function.body, self.function.block.unwrap())
    }

    pub(super) fn start_scratch_body(&mut self) {
        self.function = State::default();
        self.start_spare_block();
    }

    /// Instructions go to a new block, which no label names.
    pub(super) fn start_spare_block(&mut self) -> Block {
        let block = self.function.body.add_block();
        self.function.block = block.into();
        block
    }

    /// Starts at the parameters.
    pub(super) fn function_body(&mut self, id: FuncId, body_start: u32) -> Result<()> {
        const BYTES_PER_VALUE: usize = 32;
        const MOST_RESERVED: usize = 1 << 16;
        self.function = State { is_real: true, ..State::default() };
        let expected = self.function_extents[id.as_u32() as usize].len() / BYTES_PER_VALUE;
        let expected = expected.min(MOST_RESERVED);
        self.function.body.values.reserve(expected);
        self.function.body.constants.reserve(expected / 8);
        self.function.locals = Locals::expecting(expected);
        let mut hidden_offset = 0;
        for (param, token) in self.params()?.0 {
            if is_hidden(&param) {
                let value = self.hidden_argument(param.ty, hidden_offset, self.module.functions[id].global.span)?;
                hidden_offset += i64::from(param.ty.bits() / 8);
                self.define_value(token, value)?;
                continue;
            }
            let value = self.function.body.add_param(param.ty);
            let inst = &mut self.function.body[value];
            inst.span = token.map_or(self.module.functions[id].global.span, |token| token.span);
            if param.attrs.range.is_some() {
                inst.hints_mut().range = param.attrs.range;
            }
            self.define_value(token, value)?;
        }
        self.seek(body_start);
        self.expect(b'{')?;
        loop {
            if let Err(first) = self.block() {
                self.report(*first);
                // The error may have been in a type or in metadata, elsewhere in the text.
                let end = self.function_extents[id.as_u32() as usize].end;
                if (body_start..end).contains(&self.last_end) {
                    self.report_later_errors(end);
                }
                return Ok(());
            }
            while self.advance_if(self.word().starts_with("uselistorder")) {
                while !self.skip_brackets() && self.next().kind != Kind::End {}
            }
            if self.eat(b'}') {
                break;
            }
        }
        self.end_of_item()?;
        self.module.functions[id].body = Some(self.finish_body()?);
        Ok(())
    }

    /// They come in their order in memory: three counts of groups, and then three sizes and three remainders.
    fn hidden_argument(&mut self, ty: Type, offset: i64, span: Span) -> Result<Value> {
        if offset >= 24 || ty != if offset < 12 { Type::I32 } else { Type::I16 } {
            return Err(error(
                span,
                "its hidden arguments must be three `i32` and then up to six `i16`, in that order",
            ));
        }
        let state = &mut self.function;
        let preamble = state.preamble.expand().unwrap_or_else(|| state.body.blocks.push(BlockData::default()));
        state.preamble = preamble.into();
        let mut b = Builder::at_end(&mut state.body, preamble);
        let intrinsic = TargetIntrinsic::from_name("implicitarg.ptr").expect("it is in the table");
        let start = b.emit(Op::Target(intrinsic), Type::Ptr(space::CONSTANT), &[]);
        let place = b.ptr_add_imm(start, offset, Flags::empty());
        Ok(b.load(ty, place, Access::plain(Align::DWORD).at_offset(offset as u64)))
    }

    fn finish_body(&mut self) -> Result<Body> {
        let mut state = std::mem::take(&mut self.function);
        if state.undefined > 0 {
            let wanted = state.locals.all().filter_map(|local| Some((local.wanted_at?, local.target)));
            let (span, target) = wanted.min_by_key(|&(span, _)| span).expect("the count is right");
            let what = if matches!(target, Target::Block(_)) { "block" } else { "value" };
            let name = &self.text[span.start as usize..span.end as usize];
            return Err(error(span, format!("this function has no {what} `{name}`")));
        }
        if let Some(preamble) = state.preamble.expand() {
            let (entry, expressions) = (state.body.entry(), std::mem::take(&mut state.body[preamble].insts));
            state.body[entry].insts.splice(0..0, expressions);
        }
        state.body.apply(&mut state.forward);
        Ok(state.body)
    }

    fn block(&mut self) -> Result<()> {
        let span = self.token.span;
        let label = (self.token.kind == Kind::Label).then(|| self.next());
        let key = self.key_for(label);
        let state = &mut self.function;
        let block = match *state.locals.slot(key) {
            None => state.body.blocks.push(BlockData::default()),
            Some(Local { target: Target::Block(block), wanted_at: Some(_) }) => {
                state.undefined -= 1;
                block
            }
            Some(_) => return Err(error(span, "this block's name is already in use")),
        };
        *state.locals.slot(key) = Some(Local { target: Target::Block(block), wanted_at: None });
        state.body.layout.push(block);
        state.block = block.into();
        let name = self.local_name(label);
        self.function.body[block] = BlockData { insts: Vec::with_capacity(USUAL_BLOCK), name, span };
        while !self.statement(block)? {}
        Ok(())
    }

    /// Reads one instruction with its name and attachments, and tells whether it ends the block.
    pub(super) fn statement(&mut self, block: Block) -> Result<bool> {
        let start = self.token.span.start;
        self.statement_on_any_lines(block).map_err(|error| self.blame_unfinished(start, error))
    }

    fn statement_on_any_lines(&mut self, block: Block) -> Result<bool> {
        while self.advance_if(self.token.kind == Kind::Hash && self.token.text.starts_with("dbg_")) {
            self.skip_parentheses()?;
        }
        let start = self.token.span;
        if self.token.kind == Kind::Label || self.at(b'}') {
            let help = "end it with `br`, `switch`, `ret` or `unreachable`";
            return Err(error_with_help(start, "the block before this has no terminator".into(), help));
        }
        let name = (self.token.kind == Kind::Local).then(|| self.next());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let first_new = self.function.body[block].insts.len();
        let first_value = self.function.body.values.next_key();
        let result = self.instruction()?;
        let span = self.span_from(start);
        let attached = self.instruction_attachments()?;

        let body = &mut self.function.body;
        for &new in &body.blocks[block].insts[first_new..] {
            let inst = &mut body.values[new];
            inst.loc = attached.loc.into();
            if inst.span.is_none() {
                inst.span = span;
            }
        }
        let ends_block = body[block].insts.last().is_some_and(|&last| body[last].op.is_terminator());
        let is_new = |&value: &Value| value >= first_value && body[block].insts[first_new..].contains(&value);
        if let Some(value) = result.filter(is_new) {
            let is_in_lds =
                body[value].pointer().is_some_and(|pointer| body.ty(pointer) == Type::Ptr(crate::space::LOCAL));
            let inst = &mut body[value];
            if attached.alias_scopes.or(attached.noalias).is_some() && (is_in_lds || matches!(inst.op, Op::Target(_))) {
                let hints = inst.hints_mut();
                (hints.alias_scopes, hints.noalias) = (attached.alias_scopes, attached.noalias);
            }
            inst.flags |= attached.flags;
            match inst.op.access_mut() {
                Some(access) => access.flags |= attached.access,
                None if attached.access.is_empty() => {}
                None => inst.hints_mut().access = attached.access,
            }
            if attached.range.is_some() || attached.max_ulps > 0.0 || attached.align.bytes() > 1 {
                let hints = inst.hints_mut();
                hints.range = attached.range.or(hints.range);
                hints.max_ulps = attached.max_ulps;
                hints.result_align = hints.result_align.max(attached.align);
            }
        }
        match (result.filter(|&value| body.ty(value) != Type::Void), name) {
            (Some(value), _) => self.define_value(name, value)?,
            (None, Some(name)) => return Err(error(name.span, "this instruction gives no value to name")),
            (None, None) => {}
        }
        Ok(ends_block)
    }

    /// The key of a definition. One without a name takes the next number.
    fn key_for(&mut self, token: Option<Token<'a>>) -> Key<'a> {
        let key = token.map_or(Key::Number(self.function.next_number), |token| Key::of(token.text));
        if let Key::Number(number) = key {
            self.function.next_number = number.saturating_add(1);
        }
        key
    }

    fn local_name(&mut self, token: Option<Token>) -> Name {
        match token {
            Some(token) if token.text.as_bytes().contains(&b'\\') => {
                self.function.body.add_name(&unescape_text(token.text))
            }
            Some(token) => self.function.body.add_name(token.text),
            None => Name::NONE,
        }
    }

    fn define_value(&mut self, token: Option<Token<'a>>, value: Value) -> Result<()> {
        let key = self.key_for(token);
        let span = token.map_or(self.function.body[value].span, |token| token.span);
        if self.function.body[value].name == Name::NONE && !self.function.body.is_const(value) {
            self.function.body[value].name = self.local_name(token);
        }
        let state = &mut self.function;
        match state.locals.slot(key).replace(Local { target: Target::Value(value), wanted_at: None }) {
            None => Ok(()),
            Some(Local { target: Target::Value(placeholder), wanted_at: Some(used_at) }) => {
                state.undefined -= 1;
                state.forward.insert(placeholder, value);
                let (found, wanted) = (state.body.ty(value), state.body.ty(placeholder));
                if found == wanted { Ok(()) } else { Err(self.wrong_type(used_at, found, wanted)) }
            }
            Some(Local { wanted_at: Some(used_at), .. }) => Err(error(used_at, "this is a value, not a block")),
            Some(_) => Err(error(span, "this name is already in use; each value is defined once")),
        }
    }

    pub(super) fn local_value(&mut self, name: Token<'a>, ty: Type) -> Result<Value> {
        if self.at(b'=') {
            let message = format!("expected a value of type `{}`, found the next instruction", self.type_name(ty));
            return Err(error(name.span, message));
        }
        let state = &mut self.function;
        if !state.is_real {
            return Err(error(name.span, "a local value cannot be used outside its function"));
        }
        let local = *state.locals.slot(Key::of(name.text)).get_or_insert_with(|| {
            state.undefined += 1;
            let placeholder = state.body.values.push(Inst::new(Op::Freeze, ty, &[]));
            Local { target: Target::Value(placeholder), wanted_at: Some(name.span) }
        });
        match local.target {
            Target::Value(value) if state.body.ty(value) == ty => Ok(value),
            Target::Value(value) => Err(self.wrong_type(name.span, self.function.body.ty(value), ty)),
            Target::Block(_) => Err(error(name.span, "this is a block, not a value")),
        }
    }

    pub(super) fn block_reference(&mut self) -> Result<Block> {
        let name = self.take(Kind::Local, "a block such as `%exit`")?;
        if self.at(b'=') {
            return Err(error(name.span, "expected a block such as `%exit`, found the next instruction"));
        }
        let state = &mut self.function;
        let local = state.locals.slot(Key::of(name.text)).get_or_insert_with(|| {
            state.undefined += 1;
            Local { target: Target::Block(state.body.blocks.push(BlockData::default())), wanted_at: Some(name.span) }
        });
        match local.target {
            Target::Block(block) => Ok(block),
            Target::Value(_) => Err(error(name.span, "this is a value, not a block")),
        }
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Result<Block> {
        self.expect_word("label")?;
        self.block_reference()
    }

    pub(super) fn phi(&mut self) -> Result<Value> {
        let flags = self.flags()?;
        let ty = self.value_type()?;
        let phi = self.builder().emit_with(Op::Phi, ty, &[], flags);
        let mut has_more = self.at(b'[');
        while has_more {
            let start = self.token.span;
            self.expect(b'[')?;
            let value = self.incoming_value(ty)?;
            self.expect(b',')?;
            let from = self.block_reference()?;
            self.expect(b']')?;
            let state = &mut self.function;
            match state.listed[from].replace((phi, value)) {
                Some((last, other)) if last == phi => {
                    // Each copy of a constant expression is an instruction of its own.
                    let is_expression =
                        state.preamble.expand().is_some_and(|block| state.body[block].insts.last() == Some(&value));
                    if other != value && !is_expression {
                        return Err(error(self.span_from(start), "this block is listed before with another value"));
                    }
                }
                _ => state.body[phi].add_incoming(from, value),
            }
            has_more = self.eat_list_comma();
        }
        Ok(phi)
    }

    fn incoming_value(&mut self, ty: Type) -> Result<Value> {
        if self.token.kind == Kind::Local || self.at_literal() {
            return self.value(ty);
        }
        let state = &mut self.function;
        if state.preamble.is_none() {
            state.preamble = state.body.blocks.push(BlockData::default()).into();
        }
        let block = std::mem::replace(&mut state.block, state.preamble);
        let value = self.value(ty);
        self.function.block = block;
        value
    }
}
