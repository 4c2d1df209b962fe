//! Integer expressions, with the GNU assembler's operators and LLVM's functions for register counts.

use super::cursor::{Cursor, Parsed, fail};
use crate::{Generation, Reloc, Setting, Target};
use smallvec::SmallVec;

/// Gives numbers to the names that a text uses.
pub trait Symbols {
    /// The id of a name. `.`, and local labels such as `1b` and `1f`, also come here.
    fn id(&mut self, name: &str) -> u32;

    /// The symbol's value, if it is already known to be a number.
    fn constant(&mut self, id: u32) -> Option<i64>;

    /// An id for an expression that has no value yet, and is more than a symbol plus a number.
    fn defer(&mut self, expression: Expression) -> u32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Negate,
    Complement,
    Not,
    OrElse,
    AndThen,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Max,
    AlignTo,
    ExtraSgprs,
    TotalVgprs,
    Occupancy,
    InstPrefSize,
    Min,
}

use Operator::*;

/// With their precedence. Longer spellings come before their prefixes.
const BINARY: [(&str, u8, Operator); 19] = [
    ("||", 1, OrElse),
    ("&&", 2, AndThen),
    ("<<", 6, ShiftLeft),
    (">>", 6, ShiftRight),
    ("==", 3, Equal),
    ("!=", 3, NotEqual),
    ("<>", 3, NotEqual),
    ("<=", 3, LessOrEqual),
    (">=", 3, GreaterOrEqual),
    ("<", 3, Less),
    (">", 3, Greater),
    ("+", 4, Add),
    ("-", 4, Subtract),
    ("|", 5, Or),
    ("^", 5, Xor),
    ("&", 5, And),
    ("*", 6, Multiply),
    ("/", 6, Divide),
    ("%", 6, Remainder),
];
const FUNCTIONS: [(&str, Operator); 8] = [
    ("max", Max),
    ("min", Min),
    ("instprefsize", InstPrefSize),
    ("or", Or),
    ("alignto", AlignTo),
    ("extrasgprs", ExtraSgprs),
    ("totalnumvgprs", TotalVgprs),
    ("occupancy", Occupancy),
];
const MAX_DEPTH: u32 = 64;

impl Operator {
    /// `None` for a division by zero, or the wrong number of arguments.
    pub fn apply(self, arguments: &[i64], target: &Target) -> Option<i64> {
        let truth = |holds: bool| -i64::from(holds);
        let count = |value: i64| value.clamp(0, 1 << 20) as u32;
        Some(match (self, arguments) {
            (Max, _) => *arguments.iter().max()?,
            (Min, _) => *arguments.iter().min()?,
            (Or, _) => arguments.iter().fold(0, |all, value| all | value),
            (Negate, &[a]) => a.wrapping_neg(),
            (Complement, &[a]) => !a,
            (Not, &[a]) => (a == 0).into(),
            (OrElse, &[a, b]) => (a != 0 || b != 0).into(),
            (AndThen, &[a, b]) => (a != 0 && b != 0).into(),
            (Equal, &[a, b]) => truth(a == b),
            (NotEqual, &[a, b]) => truth(a != b),
            (Less, &[a, b]) => truth(a < b),
            (LessOrEqual, &[a, b]) => truth(a <= b),
            (Greater, &[a, b]) => truth(a > b),
            (GreaterOrEqual, &[a, b]) => truth(a >= b),
            (Add, &[a, b]) => a.wrapping_add(b),
            (Subtract, &[a, b]) => a.wrapping_sub(b),
            (Xor, &[a, b]) => a ^ b,
            (And, &[a, b]) => a & b,
            (Multiply, &[a, b]) => a.wrapping_mul(b),
            (Divide, &[a, b]) => a.checked_div(b)?,
            (Remainder, &[a, b]) => a.checked_rem(b)?,
            (ShiftLeft, &[a, b]) => a.wrapping_shl(b as u32),
            (ShiftRight, &[a, b]) => (a as u64).wrapping_shr(b as u32) as i64,
            (AlignTo, &[a, b]) => (a as u64).checked_next_multiple_of(b as u64)? as i64,
            (ExtraSgprs, &[vcc, flat_scratch, xnack]) => {
                let xnack = if xnack != 0 { Setting::On } else { Setting::Off };
                Target { xnack, ..*target }.extra_sgprs(vcc != 0, flat_scratch != 0).into()
            }
            // Cache lines of 128 bytes, up to what the descriptor's field holds.
            (InstPrefSize, &[bytes]) => {
                count(bytes).div_ceil(128).min(if target.generation() < Generation::Gfx12 { 63 } else { 255 }).into()
            }
            (TotalVgprs, &[agprs, vgprs]) => target.combined_vgprs(count(vgprs), count(agprs)).into(),
            (Occupancy, &[_, _, _, _, most, sgprs, vgprs]) => {
                most.min(target.waves_for_sgprs(count(sgprs)).min(target.waves_for_vgprs(count(vgprs))).into())
            }
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Number(i64),
    Symbol(u32, Reloc),
    /// Takes this many values.
    Apply(Operator, u32),
}

/// In postfix order, with whatever is already known folded into numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression(pub SmallVec<[Term; 3]>);

impl Expression {
    pub fn parse(cursor: &mut Cursor, symbols: &mut dyn Symbols, target: &Target) -> Parsed<Expression> {
        Expression::parse_from(0, cursor, symbols, target)
    }

    /// Stops at an operator that binds less tightly than `precedence`.
    pub(super) fn parse_from(
        precedence: u8,
        cursor: &mut Cursor,
        symbols: &mut dyn Symbols,
        target: &Target,
    ) -> Parsed<Expression> {
        let mut parser = Parser { start: cursor.position(), cursor, symbols, target, terms: SmallVec::new() };
        parser.binary(precedence, 0)?;
        Ok(Expression(parser.terms))
    }

    /// Reads an expression whose value must be known here.
    pub fn parse_number(cursor: &mut Cursor, symbols: &mut dyn Symbols, target: &Target) -> Parsed<i64> {
        let start = cursor.position();
        let value = Expression::parse(cursor, symbols, target)?.number();
        value.map_or_else(|| fail(cursor.since(start), "expected a number that is known at this point"), Ok)
    }

    pub fn number(&self) -> Option<i64> {
        if let [Term::Number(value)] = self.0[..] { Some(value) } else { None }
    }
}

struct Parser<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    symbols: &'a mut dyn Symbols,
    target: &'a Target,
    start: usize,
    terms: SmallVec<[Term; 3]>,
}

impl Parser<'_, '_> {
    fn binary(&mut self, lowest: u8, depth: u32) -> Parsed<()> {
        self.primary(depth)?;
        while let Some(&(mark, precedence, operator)) = BINARY.iter().find(|row| self.cursor.rest().starts_with(row.0))
        {
            if precedence < lowest {
                break;
            }
            self.cursor.eat(mark);
            self.binary(precedence + 1, depth + 1)?;
            self.apply(operator, 2)?;
        }
        Ok(())
    }

    fn apply(&mut self, operator: Operator, count: u32) -> Parsed<()> {
        let first = self.terms.len() - count as usize;
        let known =
            self.terms[first..].iter().map(|term| if let Term::Number(value) = term { Some(*value) } else { None });
        let Some(arguments) = known.collect::<Option<SmallVec<[i64; 4]>>>() else {
            self.terms.push(Term::Apply(operator, count));
            return Ok(());
        };
        let Some(value) = operator.apply(&arguments, self.target) else {
            return fail(
                self.cursor.since(self.start),
                "this divides by zero, or gives a function the wrong number of arguments",
            );
        };
        self.terms.truncate(first);
        self.terms.push(Term::Number(value));
        Ok(())
    }

    fn primary(&mut self, depth: u32) -> Parsed<()> {
        if depth > MAX_DEPTH {
            return fail(self.cursor.since(self.start), "the expression is nested too deeply");
        }
        if let Some(&(_, operator)) =
            [("-", Negate), ("~", Complement), ("!", Not)].iter().find(|row| self.cursor.eat(row.0))
        {
            self.primary(depth + 1)?;
            return self.apply(operator, 1);
        }
        if self.cursor.eat("+") {
            return self.primary(depth + 1);
        }
        if self.cursor.eat("(") {
            self.binary(0, depth + 1)?;
            return self.cursor.expect(")");
        }
        if let Some(&(_, operator)) = FUNCTIONS.iter().find(|row| self.cursor.eat_call(row.0)) {
            let mut count = 0;
            while count == 0 || self.cursor.eat(",") {
                self.binary(0, depth + 1)?;
                count += 1;
            }
            self.cursor.expect(")")?;
            return self.apply(operator, count);
        }
        let term = self.leaf()?;
        self.terms.push(term);
        Ok(())
    }

    fn leaf(&mut self) -> Parsed<Term> {
        let word = self.cursor.peek_word();
        let is_local_label = word.strip_suffix(['b', 'f']).is_some_and(|number| number.parse::<u32>().is_ok());
        if word.starts_with(|first: char| first.is_ascii_digit()) && !is_local_label {
            let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0", 8), ("", 10)];
            let value = prefixes
                .iter()
                .find_map(|&(prefix, radix)| u64::from_str_radix(word.strip_prefix(prefix)?, radix).ok());
            let Some(value) = value else { return self.cursor.expected("an integer of at most 64 bits") };
            self.cursor.word();
            return Ok(Term::Number(value as i64));
        }
        let id = match word {
            _ if is_local_label => self.symbols.id(self.cursor.word()),
            "" if !self.cursor.rest().starts_with('"') => return self.cursor.expected("a number or a name"),
            _ => self.symbols.id(&self.cursor.name()?),
        };
        // From the end, so that `@gotpcrel32@lo` is tried before `@gotpcrel`, and the empty suffix last.
        let reloc =
            Reloc::ALL.into_iter().rfind(|reloc| self.cursor.rest().starts_with(reloc.suffix())).unwrap_or_default();
        if reloc != Reloc::Plain {
            self.cursor.eat(reloc.suffix());
        }
        Ok(self.symbols.constant(id).filter(|_| reloc == Reloc::Plain).map_or(Term::Symbol(id, reloc), Term::Number))
    }
}
