//! A module that follows edits to its text, reading only the one function body that changed.

use super::lexer::{Kind, lex};
use super::{Item, Reader};
use crate::{Diagnostic, FuncId, Module, Shift, Span, limit, verify, verify_function};

/// Each edit reads its body's metadata anew. Past this many such nodes, the whole text is read again.
const MOST_SPARE_NODES: usize = 20_000;

/// A module that has passed the verifier, and its text.
pub struct EditableModule {
    text: String,
    pub module: Module,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// Each definition, where its parameters start, and its body from brace to brace.
    definitions: Vec<(FuncId, u32, Span)>,
    /// How many metadata nodes the whole text gave.
    node_count: usize,
}

impl EditableModule {
    /// Gives nothing if the text has an error; [`crate::read`] and [`verify`] say which.
    pub fn read(text: &str) -> Option<EditableModule> {
        let mut reader = Reader::new(Some(text).filter(|text| text.len() <= limit::INPUT_SIZE)?);
        reader.read_module();
        if reader.errors > 0 || !verify(&reader.module).is_empty() {
            return None;
        }
        reader.sort_diagnostics();
        let body = |id: FuncId, start| Span { start, end: reader.function_extents[id.as_u32() as usize].end };
        // A function that the text calls but does not declare was made by some body's reading.
        let is_self_contained = reader.module.functions.len() == reader.function_extents.len();
        let definitions = reader.definitions.iter().filter(|_| is_self_contained);
        let definitions = definitions.map(|&(id, params, start)| (id, params, body(id, start))).collect();
        let (module, diagnostics) = (reader.module, reader.diagnostics);
        Some(EditableModule { text: text.into(), node_count: module.metadata.len(), module, diagnostics, definitions })
    }

    /// Takes on a new text, if that differs only inside one body and is as valid. Else it stays with the old one.
    /// Gives the function that has changed, unless the text is the same.
    pub fn edit(&mut self, text: &str) -> Option<(Shift, Option<FuncId>)> {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let same_start = common_start(old, new);
        if same_start == old.len().max(new.len()) {
            return Some((Shift { old_end: u32::MAX, new_end: u32::MAX }, None));
        }
        let &(id, params, body) = self.definitions.iter().find(|(.., body)| holds(*body, same_start as u32))?;
        let after = &old[body.end as usize - 1..];
        let new_end = new.len().checked_sub(after.len()).filter(|&end| end > body.start as usize)? as u32 + 1;
        let is_plain = new.len() <= limit::INPUT_SIZE
            && common_start(&new[new_end as usize - 1..], after) == after.len()
            && self.module.metadata.len() <= self.node_count + MOST_SPARE_NODES
            && !self.diagnostics.iter().any(|diagnostic| holds(body, diagnostic.span.start))
            // Else a source file might stay in the module that nothing names any more.
            && (self.node_count == 0 || node_names(&self.text, body).eq(node_names(text, Span { end: new_end, ..body })));
        let shift = Shift { old_end: body.end, new_end };
        let new_body = is_plain.then(|| self.read_body(text, id, params, Span { end: new_end, ..body }, shift))??;

        shift.module(&mut self.module);
        self.diagnostics.iter_mut().for_each(|diagnostic| shift.span(&mut diagnostic.span));
        for (_, params, body) in &mut self.definitions {
            shift.place(params);
            shift.span(body);
        }
        self.module.functions[id].body = Some(new_body);
        text.clone_into(&mut self.text);
        Some((shift, Some(id)))
    }

    /// Adds only types and metadata to the module.
    fn read_body(&mut self, text: &str, id: FuncId, params: u32, span: Span, shift: Shift) -> Option<crate::Body> {
        let mut reader = Reader::new(text);
        reader.known_bodies = self.definitions.iter().filter(|other| other.0 != id).map(|other| other.2).collect();
        reader.known_bodies.iter_mut().for_each(|body| shift.span(body));
        let groups = reader.scan().into_iter().filter(|&(item, _)| item == Item::AttributeGroup);
        groups.for_each(|(_, start)| reader.attempt(start, &mut Reader::attribute_group));
        let count = self.module.functions.len();
        if reader.errors > 0
            || reader.function_extents.len() != count
            || reader.function_extents[id.as_u32() as usize].end != span.end
        {
            return None;
        }
        reader.diagnostics.clear();
        reader.module = std::mem::take(&mut self.module);
        let old_body = reader.module.functions[id].body.take();
        reader.attempt(params, &mut |reader| reader.function_body(id, span.start));
        self.module = reader.module;
        let body = std::mem::replace(&mut self.module.functions[id].body, old_body);
        if self.module.functions.len() > count {
            self.module.functions =
                std::mem::take(&mut self.module.functions).into_iter().take(count).map(|(_, f)| f).collect();
            return None;
        }
        let is_valid = |body: &_| verify_function(&self.module, &self.module.functions[id], body).is_ok();
        body.filter(|body| reader.diagnostics.is_empty() && is_valid(body))
    }
}

/// Whether a place lies after a body's opening brace, and not after its closing one.
fn holds(body: Span, place: u32) -> bool {
    body.start < place && place < body.end
}

/// It goes by words, because WebAssembly's `memcmp` goes by bytes.
fn common_start(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    let start =
        size_of::<u128>() * words.take_while(|&(a, b)| u128::from_ne_bytes(*a) == u128::from_ne_bytes(*b)).count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

/// The metadata that a stretch of text names.
fn node_names(text: &str, span: Span) -> impl Iterator<Item = &str> {
    let tokens =
        std::iter::successors(Some(lex(text, span.start as usize)), |token| Some(lex(text, token.span.end as usize)));
    let inside = tokens.take_while(move |token| token.span.start < span.end && token.kind != Kind::End);
    inside.filter(|token| token.kind == Kind::Meta).map(|token| token.text)
}
