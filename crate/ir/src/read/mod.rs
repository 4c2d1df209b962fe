//! Text to [`Module`], for every dialect from typed pointers on.
//!
//! A first scan only notes where each top-level item starts. Items are then read in the order in which they depend
//! on each other, so nothing but local values is ever a forward reference. Named types and metadata are read when
//! first used, which leaves most debug information unread.

mod asm;
mod attribute;
mod call;
mod constant;
mod editable;
mod function;
mod global;
mod initializer;
mod instruction;
mod intrinsic;
mod lexer;
mod literal;
mod locals;
mod memory;
mod metadata;
mod predicated;
mod recover;
mod spellings;
mod types;
mod unfinished;

use rustc_hash::FxHashMap;

pub use self::editable::EditableModule;
pub use self::intrinsic::unknown_intrinsic;
use self::lexer::{Kind, Token};
use self::unfinished::Unread;
use crate::{AliasId, Attributes, Diagnostic, FuncId, Module, SharedSort, Span, Symbol, Type, VarId, limit};

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Reads a module, adding any errors, warnings and notes to `diagnostics`. There is no module after an error.
/// The result has yet to pass [`crate::verify`].
pub fn read(text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Module> {
    if text.len() > limit::INPUT_SIZE {
        let message = format!("the input is larger than the limit of {} MiB", limit::INPUT_SIZE >> 20);
        diagnostics.push(Diagnostic::error(Span::NONE, message));
        return None;
    }
    let mut reader = Reader::new(text);
    reader.read_module();
    reader.sort_diagnostics();
    diagnostics.append(&mut reader.diagnostics);
    (reader.errors == 0).then_some(reader.module)
}

#[cold]
fn error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(span, message))
}

#[cold]
fn error_with_help(span: Span, message: String, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(span, message).with_help(help))
}

/// What the first scan finds, in the order in which it is read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Directive,
    AttributeGroup,
    Function,
    Variable,
    Alias,
    NamedMetadata,
}

struct Reader<'a> {
    text: &'a str,
    token: Token<'a>,
    last_end: u32,
    /// How deeply the current constant or inline metadata is nested, and how deeply the current type is.
    depth: u32,
    type_depth: u32,
    /// Some bracket is never closed.
    lacks_bracket: bool,
    /// The stretch of text last searched for a `define`, which ends at one.
    until_define: std::ops::Range<usize>,
    /// Function bodies whose ends an earlier reading found, from brace to brace and in order.
    known_bodies: Vec<Span>,
    module: Module,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Whether we have said that something the input refers to is not in it.
    noted_missing: bool,
    splat_dwords: usize,
    symbols: FxHashMap<&'a str, Symbol>,
    groups: FxHashMap<&'a str, Attributes>,
    named_types: types::NamedTypes<'a>,
    spellings: spellings::Spellings,
    nodes: metadata::Nodes<'a>,
    intrinsics: FxHashMap<&'a str, intrinsic::Known>,
    /// Each definition, and where its parameters and its body start.
    definitions: Vec<(FuncId, u32, u32)>,
    /// The text that each function takes.
    function_extents: Vec<std::ops::Range<u32>>,
    function: function::State<'a>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Reader<'a> {
        let mut module = Module::default();
        for ty in [Type::I32, Type::I64] {
            module.types.intern_struct(vec![ty, Type::I1], false);
        }
        Reader {
            text,
            token: lexer::lex(text, 0),
            last_end: 0,
            depth: 0,
            type_depth: 0,
            lacks_bracket: false,
            until_define: 0..0,
            known_bodies: Vec::new(),
            module,
            diagnostics: Vec::new(),
            errors: 0,
            noted_missing: false,
            splat_dwords: 0,
            symbols: FxHashMap::default(),
            groups: FxHashMap::default(),
            named_types: types::NamedTypes::default(),
            spellings: spellings::Spellings::default(),
            nodes: metadata::Nodes::default(),
            intrinsics: FxHashMap::default(),
            definitions: Vec::new(),
            function_extents: Vec::new(),
            function: function::State::default(),
        }
    }

    fn read_module(&mut self) {
        let mut items = self.scan();
        items.sort_shared_by_key(|&(item, _)| item);
        for (item, start) in items {
            self.attempt(start, &mut |reader| {
                let read = match item {
                    Item::Directive => reader.directive(),
                    Item::AttributeGroup => reader.attribute_group(),
                    Item::Function => reader.function_header(),
                    Item::Variable => reader.variable(),
                    Item::Alias => reader.alias(),
                    Item::NamedMetadata => reader.named_metadata(),
                };
                read.and_then(|()| reader.end_of_item()).map_err(|error| reader.blame_unfinished(start, error))
            });
        }
        if self.errors > 0 {
            return;
        }
        self.attempt(0, &mut Reader::follow_aliases);
        for (id, params, body) in self.definitions.clone() {
            self.attempt(params, &mut |reader| reader.function_body(id, body));
        }
    }

    fn sort_diagnostics(&mut self) {
        self.diagnostics.sort_shared_by_key(|diagnostic| diagnostic.span);
        self.diagnostics.dedup();
    }

    fn attempt(&mut self, start: u32, read: &mut dyn FnMut(&mut Self) -> Result<()>) {
        if self.errors < limit::ERRORS {
            self.seek(start);
            (self.depth, self.type_depth) = (0, 0);
            if let Err(diagnostic) = read(self) {
                self.report(*diagnostic);
            }
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.errors < limit::ERRORS {
            self.errors += usize::from(diagnostic.is_error());
            self.diagnostics.push(diagnostic);
        }
    }

    fn note_missing(&mut self, span: Span, assumption: &str) {
        if !std::mem::replace(&mut self.noted_missing, true) {
            let name = &self.text[span.start as usize..span.end as usize];
            let note = Diagnostic::note(span, format!("`{name}` is not in the input, so {assumption}"));
            self.report(note.with_help("paste the whole module, as what is left out can change the code"));
        }
    }

    fn at_item(&self) -> bool {
        match self.token.kind {
            Kind::End => true,
            Kind::Word => {
                matches!(
                    self.token.text,
                    "define"
                        | "declare"
                        | "attributes"
                        | "module"
                        | "source_filename"
                        | "uselistorder"
                        | "uselistorder_bb"
                ) || (self.token.text == "target" && self.peek().kind == Kind::Word)
            }
            Kind::Local | Kind::Global | Kind::Meta | Kind::Comdat => self.peek().kind == Kind::Punct(b'='),
            // The summary of link-time optimisation.
            Kind::Punct(b'^') => true,
            _ => false,
        }
    }

    fn end_of_item(&self) -> Result<()> {
        if self.at_item() { Ok(()) } else { Err(self.expected_item()) }
    }

    /// Finds the items, and numbers the symbols.
    fn scan(&mut self) -> Vec<(Item, u32)> {
        let mut items = Vec::new();
        let (mut functions, mut variables, mut aliases) = (0, 0, 0);
        self.attempt(0, &mut |reader| reader.end_of_item());
        let mut has_stray_code = false;
        while self.token.kind != Kind::End {
            let first = self.next();
            let after_equals = self.token.span.end;
            let (mut first_global, mut is_alias, mut stray) = (None, false, None);
            let mut unread = Unread::new(first);
            while !self.at_item() {
                is_alias |= matches!(self.word(), "alias" | "ifunc");
                if self.token.kind == Kind::Global && first_global.is_none() && first.kind == Kind::Word {
                    first_global = Some(self.token);
                } else if matches!(self.token.kind, Kind::Global | Kind::Punct(b'}')) {
                    stray = stray.or(Some(self.token.span));
                }
                self.skip_part(&mut unread);
            }
            let item = match (first.kind, first.text) {
                (Kind::Word, "declare") if first_global.is_some_and(|name| name.text.starts_with("llvm.")) => None,
                (Kind::Word, "define" | "declare") => {
                    if let Some(name) = first_global {
                        self.function_extents.push(first.span.start..self.last_end);
                        self.define_symbol(name, Symbol::Function(FuncId::from_u32(post_increment(&mut functions))));
                    }
                    Some(Item::Function)
                }
                (Kind::Word, "attributes") => Some(Item::AttributeGroup),
                (Kind::Word, "target" | "module" | "source_filename") => Some(Item::Directive),
                (Kind::Global, _) if is_alias => {
                    self.define_symbol(first, Symbol::Alias(AliasId::from_u32(post_increment(&mut aliases))));
                    Some(Item::Alias)
                }
                (Kind::Global, _) => {
                    self.define_symbol(first, Symbol::Variable(VarId::from_u32(post_increment(&mut variables))));
                    Some(Item::Variable)
                }
                (Kind::Meta, name) if name.starts_with(|c: char| c.is_ascii_digit()) => {
                    let earlier = self.nodes.declare(name, after_equals);
                    self.check_repetition(first, earlier, after_equals);
                    None
                }
                (Kind::Meta, _) => Some(Item::NamedMetadata),
                (Kind::Local, _) if lexer::lex(self.text, after_equals as usize).text != "type" => {
                    if !std::mem::replace(&mut has_stray_code, true) {
                        let message = "this instruction is outside any function".into();
                        let help = "the text may have been cut short; copy the whole function, from its `define`";
                        self.report(*error_with_help(first.span, message, help));
                    }
                    continue;
                }
                (Kind::Local, name) => {
                    let earlier = self.named_types.declare(name, after_equals);
                    self.check_repetition(first, earlier, after_equals);
                    None
                }
                (Kind::Comdat | Kind::Punct(b'^'), _) => None,
                _ => continue,
            };
            match (item, stray) {
                (Some(item), _) => items.push((item, first.span.start)),
                // Nothing will read this item to its end, so whatever ran into it would be lost in silence.
                (None, Some(span)) => {
                    let help = "look for a `define` that is misspelt or missing";
                    self.report(*error_with_help(span, "this is outside any function or global".into(), help));
                }
                (None, None) => self.fault_of(unread).into_iter().for_each(|fault| self.report(*fault)),
            }
        }
        items
    }

    /// A type or a node may be pasted twice, but two modules run together give one name two meanings.
    fn check_repetition(&mut self, name: Token<'a>, earlier: Option<u32>, start: u32) {
        let Some(earlier) = earlier else { return };
        let definition = self.text.get(start as usize..self.last_end as usize).unwrap_or_default();
        if !self.text[earlier as usize..].starts_with(definition) {
            let message =
                format!("`{}` is defined twice", &self.text[name.span.start as usize..name.span.end as usize]);
            self.report(*error_with_help(name.span, message, "if the text holds several modules, keep only one"));
        }
    }

    fn define_symbol(&mut self, name: Token<'a>, symbol: Symbol) {
        if self.symbols.insert(name.text, symbol).is_some() {
            let help = "if the text holds several dumps of one function, keep only one";
            self.report(*error_with_help(name.span, format!("`@{}` is defined twice", name.text), help));
        }
    }

    fn directive(&mut self) -> Result<()> {
        let start = self.token.span;
        if self.eat_word("module") {
            self.expect_word("asm")?;
            // After LLVM 22 it restates the module's target in parentheses, and may have many lines.
            self.skip_parentheses()?;
            loop {
                let line = self.string()?;
                self.module.asm += &line;
                self.module.asm.push('\n');
                if self.token.kind != Kind::String {
                    break;
                }
            }
            if self.module.asm_span.is_none() {
                self.module.asm_span = self.span_from(start);
            }
            return Ok(());
        }
        self.eat_word("target");
        let key = self.word();
        if !self.advance_if(matches!(key, "triple" | "datalayout" | "source_filename")) {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        self.expect(b'=')?;
        let span = self.token.span;
        let value = Some(self.string()?);
        match key {
            "triple" => (self.module.triple, self.module.triple_span) = (value, span),
            "source_filename" => self.module.source_filename = value,
            _ => {}
        }
        Ok(())
    }

    /// Counts one level of recursion; the caller takes it off `depth` again unless it fails.
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limit::NESTING { Err(too_deep(self.token.span)) } else { Ok(()) }
    }

    fn type_name(&self, ty: Type) -> String {
        self.module.types.display(ty).to_string()
    }
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    error(span, format!("this is nested more deeply than the limit of {} levels", limit::NESTING))
}

fn post_increment(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}
