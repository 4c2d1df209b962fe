//! The symbols of a text, and the values of expressions over them.

use crate::elf::{Binding, Place, Symbol, SymbolKind};
use gfxc_isa::{Expression, Operator, Reloc, Symbols, Target, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

pub(super) struct Entry {
    /// A label's section and offset are here. The name is empty for the symbols that the assembler makes up.
    pub symbol: Symbol,
    /// From `.set`.
    pub definition: Option<Expression>,
    /// Where it was set, or given its size.
    pub span: Range<usize>,
    pub size: Option<Expression>,
    /// `.globl`, `.weak` or `.local` has named it.
    pub has_binding: bool,
    /// It goes into the symbol table even if its name marks it as temporary.
    pub is_needed: bool,
    /// A later `.set` has taken its name.
    pub is_replaced: bool,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Unknown,
    InProgress,
    Known(Value),
}

/// `plus - minus + offset`, over symbols that are not defined by `.set`.
#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub plus: Option<(u32, Reloc)>,
    pub minus: Option<u32>,
    pub offset: i64,
}

impl Value {
    pub fn number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }
}

pub(super) struct SymbolTable {
    pub entries: Vec<Entry>,
    ids: FxHashMap<String, u32>,
    /// The section and offset that `.` stands for.
    pub here: (usize, u64),
    target: Target,
}

impl Symbols for SymbolTable {
    fn id(&mut self, name: &str) -> u32 {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let id = self.add(name);
        if name == "." {
            self.place_here(id);
        } else {
            self.ids.insert(name.to_string(), id);
        }
        id
    }

    fn constant(&mut self, id: u32) -> Option<i64> {
        self[id].definition.as_ref()?.number()
    }

    fn defer(&mut self, expression: Expression) -> u32 {
        let id = self.add("");
        self[id].definition = Some(expression);
        id
    }
}

impl std::ops::Index<u32> for SymbolTable {
    type Output = Entry;

    fn index(&self, id: u32) -> &Entry {
        &self.entries[id as usize]
    }
}

impl std::ops::IndexMut<u32> for SymbolTable {
    fn index_mut(&mut self, id: u32) -> &mut Entry {
        &mut self.entries[id as usize]
    }
}

impl Entry {
    pub fn is_temporary(&self) -> bool {
        let name = self.symbol.name.as_str();
        let is_numbered = name.strip_suffix(['b', 'f']).is_some_and(|number| number.parse::<u32>().is_ok());
        matches!(name, "" | ".")
            || name.starts_with(".L")
            || name.starts_with(".amdgcn.gfx_")
            || is_numbered && !self.has_binding && self.symbol.kind == SymbolKind::default()
    }

    pub fn is_local(&self) -> bool {
        self.symbol.binding == Binding::Local && self.symbol.place != Place::Undefined
    }

    pub fn set_binding(&mut self, binding: Binding) {
        (self.symbol.binding, self.has_binding) = (binding, true);
    }
}

impl SymbolTable {
    pub fn new(target: &Target) -> SymbolTable {
        let mut table = SymbolTable { entries: Vec::new(), ids: FxHashMap::default(), here: (0, 0), target: *target };
        let (major, minor, stepping) = target.processor.version();
        for (name, value) in [("number", major), ("minor", minor), ("stepping", stepping)] {
            let id = table.id(&format!(".amdgcn.gfx_generation_{name}"));
            table[id].definition = Some(Expression([Term::Number(value.into())][..].into()));
        }
        table
    }

    /// A symbol that no name finds.
    pub fn add(&mut self, name: &str) -> u32 {
        self.entries.push(Entry {
            symbol: Symbol { name: name.to_string(), ..Symbol::default() },
            definition: None,
            span: 0..0,
            size: None,
            has_binding: false,
            is_needed: false,
            is_replaced: false,
            state: State::Unknown,
        });
        self.entries.len() as u32 - 1
    }

    fn place_here(&mut self, id: u32) {
        (self[id].symbol.place, self[id].symbol.value) = (Place::Section(self.here.0), self.here.1);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.ids.get(name).is_some_and(|&id| self[id].symbol.place != Place::Undefined || self[id].definition.is_some())
    }

    /// The id of a name that is about to be defined.
    pub fn undefined(&mut self, name: &str) -> Result<u32, &'static str> {
        let id = self.id(name);
        let is_free = self[id].symbol.place == Place::Undefined && self[id].definition.is_none();
        if is_free { Ok(id) } else { Err("is already defined") }
    }

    pub fn define_label(&mut self, name: &str) -> Result<u32, &'static str> {
        // A number that a directive has named before is a symbol in quotes.
        let is_numbered = name.parse::<u32>().is_ok() && !self.ids.contains_key(name);
        let id = if is_numbered {
            // What was the next label of this number is now the last.
            let id = self.id(&format!("{name}f"));
            self.ids.remove(&format!("{name}f"));
            self.ids.insert(format!("{name}b"), id);
            id
        } else {
            self.undefined(name)?
        };
        self.place_here(id);
        Ok(id)
    }

    /// Setting a name again makes a new symbol, so that earlier uses keep the old value.
    pub fn assign(&mut self, name: &str, value: Expression, span: Range<usize>) -> Result<(), &'static str> {
        let old = self.id(name);
        if self[old].definition.is_some() {
            self[old].is_replaced = true;
            self.ids.remove(name);
        }
        let id = self.undefined(name)?;
        self[id].symbol = self[old].symbol.clone();
        (self[id].definition, self[id].span) = (Some(value), span);
        Ok(())
    }

    /// Call this only once every label is defined.
    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value, &'static str> {
        // Definitions may chain as deep as a call graph does, so they are settled from a stack of our own.
        let mut stack = self.unsettled(expression);
        while let Some(&id) = stack.last() {
            match (self[id].state, &self.entries[id as usize].definition) {
                (State::Known(_), _) | (_, None) => _ = stack.pop(),
                (State::InProgress, Some(definition)) => self[id].state = State::Known(self.compute(definition)?),
                (State::Unknown, Some(definition)) => {
                    stack.extend(self.unsettled(definition));
                    self[id].state = State::InProgress;
                }
            }
        }
        self.compute(expression)
    }

    fn unsettled(&self, expression: &Expression) -> Vec<u32> {
        let is_unsettled = |id: u32| self[id].definition.is_some() && matches!(self[id].state, State::Unknown);
        let symbol = |term: &Term| if let Term::Symbol(id, _) = *term { Some(id) } else { None };
        expression.0.iter().filter_map(symbol).filter(|&id| is_unsettled(id)).collect()
    }

    fn compute(&self, expression: &Expression) -> Result<Value, &'static str> {
        let mut stack: SmallVec<[Value; 8]> = SmallVec::new();
        for &term in &expression.0 {
            let value = match term {
                Term::Number(offset) => Value { offset, ..Value::default() },
                Term::Symbol(id, reloc) => self.symbol_value(id, reloc)?,
                Term::Apply(operator, count) => {
                    let arguments: SmallVec<[Value; 4]> = stack.drain(stack.len() - count as usize..).collect();
                    self.apply(operator, &arguments)?
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }

    fn symbol_value(&self, id: u32, reloc: Reloc) -> Result<Value, &'static str> {
        let itself = Value { plus: Some((id, reloc)), ..Value::default() };
        let value = match self[id].state {
            _ if self[id].definition.is_none() => return Ok(itself),
            State::Known(value) => value,
            _ => return Err("a symbol is defined in terms of itself"),
        };
        Ok(match (value.number(), reloc) {
            (Some(number), Reloc::Abs32Lo) => Value { offset: number & 0xffff_ffff, ..value },
            (Some(number), Reloc::Abs32Hi) => Value { offset: number >> 32 & 0xffff_ffff, ..value },
            (Some(_), _) => value,
            // An alias that others can see is relocated under its own name.
            _ if self[id].symbol.binding != Binding::Local && reloc != Reloc::Plain => itself,
            _ if reloc == Reloc::Plain => value,
            _ => Value { plus: value.plus.map(|(base, _)| (base, reloc)), ..value },
        })
    }

    fn apply(&self, operator: Operator, arguments: &[Value]) -> Result<Value, &'static str> {
        const NOT_A_NUMBER: &str = "this needs numbers, or the distance between two labels of one section";
        if let Some(numbers) = arguments.iter().map(|value| value.number()).collect::<Option<SmallVec<[i64; 4]>>>() {
            let offset = operator
                .apply(&numbers, &self.target)
                .ok_or("this divides by zero, or gives a function the wrong arguments")?;
            return Ok(Value { offset, ..Value::default() });
        }
        let (left, right) = match (operator, arguments) {
            (Operator::Add, &[left, right]) => (left, right),
            (Operator::Subtract, &[left, Value { plus, minus: None, offset }]) => {
                (left, Value { plus: None, minus: plus.map(|plus| plus.0), offset: offset.wrapping_neg() })
            }
            _ => return Err(NOT_A_NUMBER),
        };
        if left.plus.and(right.plus).is_some() || left.minus.and(right.minus).is_some() {
            return Err(NOT_A_NUMBER);
        }
        let sum = Value {
            plus: left.plus.or(right.plus),
            minus: left.minus.or(right.minus),
            offset: left.offset.wrapping_add(right.offset),
        };
        let Value { plus: Some((plus, Reloc::Plain)), minus: Some(minus), offset } = sum else { return Ok(sum) };
        let (plus, minus) = (&self[plus].symbol, &self[minus].symbol);
        let is_distance = matches!(plus.place, Place::Section(_)) && plus.place == minus.place;
        Ok(if is_distance {
            Value { offset: offset.wrapping_add(plus.value as i64 - minus.value as i64), ..Value::default() }
        } else {
            sum
        })
    }
}
