//! Assembly text to a relocatable object.
//!
//! An instruction's size never depends on a symbol's value, so one pass lays everything out. What refers to
//! symbols is noted as it is met, and filled in at the end.

mod amdgpu;
mod data;
mod directive;
mod export;
mod lines;
mod macros;
mod resolve;
mod symbols;

use crate::Error;
use crate::abi::{Os, S_NOP};
use crate::elf::{MAX_SECTION_BYTES, MAX_STORED_BYTES, Object, Section, kind, too_large};
use gfxc_isa::{Cursor, Encoded, Expression, Features, Fixup, Inst, Operator, Parsed, SyntaxError, Target, Term};
use lines::Lines;
use macros::Macro;
use resolve::{Pending, Use};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;
use symbols::SymbolTable;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub triple: &'a str,
    /// A target directive in the text must name the same processor, and may settle `xnack` and `sramecc`.
    pub target: Target,
    /// Takes lane masks of either width, for text whose wave size is unknown or differs between functions.
    pub any_wave_size: bool,
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub object: Object,
    /// One for each instruction, in the order of the text. Those that a macro makes have the line of its use.
    pub lines: Vec<Line>,
    /// The labels in code, each with its name and with no bytes.
    pub labels: Vec<(String, Line)>,
    /// If the text has macros, repetition or conditions: the text without them, and where each of its lines is from.
    pub expanded: Option<(String, Vec<u32>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Counts from 1.
    pub number: u32,
    /// An index into [`Object::sections`].
    pub section: usize,
    pub bytes: Range<usize>,
}

impl Assembly {
    pub fn bytes_of(&self, line: &Line) -> &[u8] {
        &self.object.sections[line.section].bytes[line.bytes.clone()]
    }
}

pub fn assemble(text: &str, options: &Options) -> Result<Assembly, Error> {
    // gfx10.1 cannot branch by exactly 0x3f dwords. A no-op after such a branch cures it, but may move others onto it.
    const MAX_ROUNDS: usize = 100;
    let mut padded = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let mut assembler = Assembler::new(text, options, &padded);
        let unlucky = assembler.run().and_then(|()| assembler.resolve()).map_err(located)?;
        if unlucky.is_empty() {
            assembler.object.check_size()?;
            return assembler.into_assembly().map_err(located);
        }
        padded.extend(unlucky);
    }
    Err("branches keep landing on the distance that gfx10.1 cannot encode".into())
}

/// The triple and target ID of the text's `.amdgcn_target` or `.amd_amdgpu_isa`, such as
/// `amdgcn-amd-amdhsa` and `gfx90a:xnack+`.
pub fn declared_target(text: &str) -> Option<(&str, &str)> {
    let argument =
        |line: &'_ str| [".amdgcn_target", ".amd_amdgpu_isa"].iter().any(|name| line.trim_start().starts_with(name));
    amdgpu::split_target_id(text.lines().find(|line| argument(line))?.split('"').nth(1)?)
}

fn located(error: SyntaxError) -> Error {
    Error { message: error.message, help: None, span: Some(error.span) }
}

fn fail<T>(span: Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(SyntaxError { message: message.into(), span })
}

/// Spans are relative to the current line while a statement is read, and absolute once stored.
struct Assembler<'a> {
    lines: Lines<'a>,
    object: Object,
    any_wave_size: bool,
    /// The text spells its triple as later versions do, so it gets their bytes.
    is_after_llvm_22: bool,
    /// The target, with the wave size that last fitted an instruction.
    instruction_target: Target,
    symbols: SymbolTable,
    section: usize,
    previous_section: usize,
    section_stack: Vec<usize>,
    section_indices: FxHashMap<(String, Option<usize>), usize>,
    /// The bytes of all sections together: those that the file holds, and those that are only zeros in memory.
    stored_bytes: u64,
    zero_bytes: u64,
    pending: Vec<Pending>,
    listing: Vec<Line>,
    labels: Vec<(String, Line)>,
    /// The branches that get a no-op after them, as indices into the listing.
    padded: &'a FxHashSet<usize>,
    macros: FxHashMap<String, Rc<Macro<'a>>>,
    macros_used: usize,
    /// How many `.if`s the current line is inside.
    open_conditions: usize,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a str, options: &Options, padded: &'a FxHashSet<usize>) -> Assembler<'a> {
        let Options { triple, target, any_wave_size } = *options;
        let (sections, symbols) = (Vec::new(), Vec::new());
        let mut assembler = Assembler {
            lines: Lines::new(text),
            object: Object {
                os: Os::of_triple(triple),
                target,
                code_object_version: 6,
                is_linked: false,
                omits_xnack: false,
                sections,
                symbols,
            },
            any_wave_size: any_wave_size && target.has(Features::WAVE32 | Features::WAVE64),
            instruction_target: target,
            symbols: SymbolTable::new(&target),
            section: 0,
            previous_section: 0,
            section_stack: Vec::new(),
            section_indices: FxHashMap::default(),
            is_after_llvm_22: false,
            stored_bytes: 0,
            zero_bytes: 0,
            pending: Vec::new(),
            listing: Vec::new(),
            labels: Vec::new(),
            padded,
            macros: FxHashMap::default(),
            macros_used: 0,
            open_conditions: 0,
        };
        assembler.section_index(Section { alignment: 4, ..directive::usual_section(".text") });
        assembler
    }

    fn run(&mut self) -> Parsed<()> {
        while let Some(line) = self.lines.next() {
            self.statement(&mut Cursor::new(&line, 0)).map_err(|SyntaxError { span, message }| SyntaxError {
                span: self.lines.absolute(span),
                message: match self.lines.expansion() {
                    Some(line) => format!("{message}, where this expands to `{line:.200}`"),
                    None => message,
                },
            })?;
        }
        if self.open_conditions > 0 { fail(self.lines.absolute(0..0), "an `.if` lacks its `.endif`") } else { Ok(()) }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        self.symbols.here = (self.section, self.here());
        while !cursor.is_at_end() {
            let (start, mut ahead) = (cursor.position(), *cursor);
            let name = if ahead.rest().starts_with('"') { ahead.name()? } else { ahead.word().into() };
            let span = ahead.since(start);
            if !name.is_empty() && ahead.eat(":") {
                self.symbols.define_label(&name).or_else(|reason| fail(span, format!("`{name}` {reason}")))?;
                if self.object.sections[self.section].is_code() {
                    let (number, here) = (self.lines.number(), self.here() as usize);
                    self.labels.push((name.into(), Line { number, section: self.section, bytes: here..here }));
                }
                *cursor = ahead;
                continue;
            }
            if ahead.eat("=") {
                *cursor = ahead;
                self.assign(&name, span, cursor)?;
            } else if self.macro_statement(&name, span.clone(), &mut ahead)? {
                *cursor = ahead;
            } else if name.starts_with('.') {
                *cursor = ahead;
                self.directive(&name, span, cursor)?;
            } else {
                self.instruction(cursor)?;
            }
            return cursor.expect_end();
        }
        Ok(())
    }

    fn parse_instruction(&mut self, cursor: &mut Cursor) -> Parsed<(Inst, Encoded)> {
        let mut retry = *cursor;
        let first_try = gfxc_isa::parse_and_encode(cursor, &self.instruction_target, &mut self.symbols);
        if first_try.is_ok() || !self.any_wave_size {
            return first_try;
        }
        let other =
            Target { wave_size: if self.instruction_target.is_wave32() { 64 } else { 32 }, ..self.instruction_target };
        let parsed = gfxc_isa::parse_and_encode(&mut retry, &other, &mut self.symbols).or(first_try)?;
        (self.instruction_target, *cursor) = (other, retry);
        Ok(parsed)
    }

    fn instruction(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.position();
        let (inst, mut encoded) = self.parse_instruction(cursor)?;
        let span = cursor.since(start);
        if self.is_after_llvm_22 {
            gfxc_isa::fill_unused_sources(&inst, &self.instruction_target, &mut encoded);
        }
        let section = &self.object.sections[self.section];
        if section.kind == kind::NOBITS {
            return fail(span, format!("`{}` cannot hold instructions", section.name));
        }
        let (number, offset) = (self.lines.number(), self.here());
        let end = offset + 4 * encoded.dwords.len() as u64;
        let used = encoded.fixup.map(|fixup| match fixup {
            Fixup::Branch(symbol) => (symbol, Use::Branch { index: self.listing.len() }, offset),
            Fixup::Literal(symbol) => (symbol, Use::Literal { width: 4 }, end - 4),
            Fixup::Literal64(symbol) => (symbol, Use::Literal { width: 8 }, end - 8),
        });
        if let Some((symbol, usage, offset)) = used {
            let terms = [
                Term::Symbol(symbol.id, symbol.reloc),
                Term::Number(symbol.addend.into()),
                Term::Apply(Operator::Add, 2),
            ];
            self.postpone(usage, offset, Expression(terms.into()), span.clone());
        }
        encoded.dwords.extend(self.padded.contains(&self.listing.len()).then_some(S_NOP));
        for dword in encoded.dwords {
            self.emit(&dword.to_le_bytes(), 1, span.clone())?;
        }
        self.listing.push(Line { number, section: self.section, bytes: offset as usize..self.here() as usize });
        Ok(())
    }

    fn here(&self) -> u64 {
        self.object.sections[self.section].size()
    }

    /// Appends `count` copies of `bytes`.
    fn emit(&mut self, bytes: &[u8], count: u64, span: Range<usize>) -> Parsed<()> {
        let section = &mut self.object.sections[self.section];
        let size = count.saturating_mul(bytes.len() as u64);
        let (total, limit) = match section.kind {
            kind::NOBITS => (&mut self.zero_bytes, MAX_SECTION_BYTES),
            _ => (&mut self.stored_bytes, MAX_STORED_BYTES),
        };
        *total = total.saturating_add(size);
        if *total > limit {
            return fail(span, too_large(limit));
        }
        if section.kind != kind::NOBITS {
            match bytes {
                _ if count == 1 => section.bytes.extend_from_slice(bytes),
                [] => {}
                [byte] => section.bytes.resize(section.bytes.len() + size as usize, *byte),
                _ => section.bytes.extend(bytes.repeat(count as usize)),
            }
        } else if bytes.iter().all(|&byte| byte == 0) {
            section.zero_bytes += size;
        } else {
            return fail(span, format!("`{}` can hold only zeros", section.name));
        }
        Ok(())
    }

    fn postpone(&mut self, usage: Use, offset: u64, value: Expression, span: Range<usize>) {
        self.pending.push(Pending { usage, section: self.section, offset, value, span: self.lines.absolute(span) });
    }

    fn expression(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        Expression::parse(cursor, &mut self.symbols, &self.object.target)
    }

    /// A number that is known here, from 0 to `most`.
    fn number(&mut self, cursor: &mut Cursor, most: u64) -> Parsed<u64> {
        let start = cursor.position();
        let value = Expression::parse_number(cursor, &mut self.symbols, &self.object.target)? as u64;
        if value <= most { Ok(value) } else { fail(cursor.since(start), format!("expected a number from 0 to {most}")) }
    }

    /// Finds the section with this name and group, or adds this one.
    fn section_index(&mut self, section: Section) -> usize {
        *self.section_indices.entry((section.name.clone(), section.group)).or_insert_with(|| {
            self.object.sections.push(section);
            self.object.sections.len() - 1
        })
    }
}
