//! Finds lines that stop too early. The grammar knows no lines, so it would blame the next one, or read on into it.

use super::lexer::{Kind, Token, lex};
use super::{Reader, error, error_with_help};
use crate::{Diagnostic, Span, nearest};

const ITEM_KEYWORDS: [&str; 6] = ["define", "declare", "attributes", "target", "module", "source_filename"];

/// Whether this word can only start an instruction that has no name.
pub(super) fn starts_instruction(word: &str) -> bool {
    matches!(word, "store" | "call" | "tail" | "fence" | "br" | "switch" | "ret" | "unreachable")
}

/// Follows an item that may never be read to its end: an intrinsic's declaration, a type, a comdat or a node.
pub(super) struct Unread<'a> {
    first: Token<'a>,
    last: Token<'a>,
    lacks_parameters: bool,
    fault: Option<Box<Diagnostic>>,
}

impl<'a> Unread<'a> {
    pub fn new(first: Token<'a>) -> Unread<'a> {
        Unread { first, last: first, lacks_parameters: first.kind == Kind::Word, fault: None }
    }

    fn is_whole(&self) -> bool {
        let wants_more = match self.last.kind {
            Kind::Punct(mark) => !b"([{>*".contains(&mark),
            Kind::Word => matches!(self.last.text, "type" | "distinct" | "comdat"),
            Kind::Meta => self.last.text.starts_with("DI"),
            _ => false,
        };
        !wants_more && !self.lacks_parameters
    }
}

impl<'a> Reader<'a> {
    /// Passes over the item's next token, or over its next pair of brackets.
    pub(super) fn skip_part(&mut self, item: &mut Unread<'a>) {
        let token = self.token;
        let is_attribute = matches!(token.kind, Kind::Hash | Kind::String);
        let starts_other = self.is_on_new_line(self.last_end, token) && item.is_whole() && !is_attribute;
        if item.fault.is_none() && (token.kind == Kind::Stray || starts_other && !self.is_indented(token, item.first)) {
            item.fault = Some(self.expected_item());
        }
        item.lacks_parameters &= !(item.last.kind == Kind::Global && self.at(b'('));
        item.last = token;
        let Kind::Punct(open @ (b'(' | b'[' | b'{')) = token.kind else {
            self.next();
            return;
        };
        if !self.skip_brackets() && item.fault.is_none() {
            item.fault = Some(error(token.span, format!("this `{}` is never closed", char::from(open))));
        }
    }

    /// What is wrong with the item, once the scan has come to the next.
    pub(super) fn fault_of(&self, item: Unread) -> Option<Box<Diagnostic>> {
        let help = "the text may have been cut short; copy the whole module";
        let unfinished = || error_with_help(self.span_from(item.first.span), "this is unfinished".into(), help);
        let is_whole = item.is_whole();
        item.fault.or_else(|| (!is_whole).then(unfinished))
    }

    #[cold]
    pub(super) fn expected_item(&self) -> Box<Diagnostic> {
        let mut error = self.expected("a function, global, type or metadata");
        let rest = self.text[self.token.span.start as usize..].trim_start_matches(['/', '#', ' ']);
        if rest.starts_with("RUN:") {
            error.help = Some("a `RUN:` line is a comment, and starts with `;`".into());
        } else if let Some(keyword) = nearest(self.word(), &mut ITEM_KEYWORDS.into_iter()) {
            error.help = (keyword != self.word()).then(|| format!("did you mean `{keyword}`?"));
        }
        error
    }

    /// If what began at `start` failed only because it ran into the next instruction or item, blames its own end.
    #[cold]
    pub(super) fn blame_unfinished(&self, start: u32, found: Box<Diagnostic>) -> Box<Diagnostic> {
        let mut last = lex(self.text, start as usize);
        while last.kind != Kind::End && last.span.end <= found.span.start && found.span.start <= self.token.span.start {
            let token = lex(self.text, last.span.end as usize);
            let after = lex(self.text, token.span.end as usize);
            if self.is_on_new_line(last.span.end, token) && starts_statement(token, after) {
                if found.span.start > after.span.start {
                    break;
                }
                let wanted = found.message.strip_prefix("expected ").and_then(|rest| rest.split(", found ").next());
                let message = format!("expected {}, but the line ends here", wanted.unwrap_or("more"));
                return error(Span { start: last.span.end, end: last.span.end }, message);
            }
            last = token;
        }
        found
    }

    fn is_on_new_line(&self, previous_end: u32, token: Token) -> bool {
        self.text.as_bytes()[previous_end as usize..token.span.start as usize].iter().any(|byte| b"\n\r".contains(byte))
    }

    /// Whether one token has more blanks before it than another.
    fn is_indented(&self, token: Token, beyond: Token) -> bool {
        let indent = |token: Token| {
            self.text[..token.span.start as usize].bytes().rev().take_while(|byte| b" \t".contains(byte)).count()
        };
        indent(token) > indent(beyond)
    }
}

fn starts_statement(token: Token, after: Token) -> bool {
    match token.kind {
        Kind::Label | Kind::Punct(b'}') => true,
        Kind::Word => starts_instruction(token.text) || ITEM_KEYWORDS.contains(&token.text),
        Kind::Local | Kind::Global | Kind::Meta | Kind::Comdat => after.kind == Kind::Punct(b'='),
        _ => false,
    }
}
