//! Internal to gfxc: LLVM bitcode to IR text, as LLVM 15 to 22 write it.
//!
//! It goes from records straight to text and builds no IR, so the text reader is the one judge of what is valid, and
//! the user gets something to edit. Pointers are always printed opaque. This crate knows no processor, and does no I/O.

mod attributes;
mod call;
mod constants;
mod debug_info;
mod excerpt;
mod function;
mod instruction;
mod metadata;
mod module;
mod print;
mod stream;
mod syntax;
mod types;

pub use excerpt::{Excerpt, Import};
use gfxc_ir::{Diagnostic, Span, limit};
pub use module::Module;
pub use print::Numbering;

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Starts a header that says where in the file the bitcode lies.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The whole module, as `llvm-dis` would print it but for comments and numbering.
pub fn to_text(bytes: Vec<u8>) -> std::result::Result<String, Diagnostic> {
    let module = Module::read(bytes)?;
    print::whole(&module).map_err(|fault| fault.describe(&module.producer))
}

#[derive(Debug)]
enum Fault {
    CutShort,
    /// What is wrong with it.
    Damaged(&'static str),
    /// What it holds.
    Unsupported(String),
    TooDeep,
    TooLarge,
}

type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    /// `producer` is what the file says wrote it, such as `LLVM22.1.0`.
    fn describe(self, producer: &str) -> Diagnostic {
        const AGAIN: &str = "copy or make the file again; a transfer as text damages it";
        let from = if producer.is_empty() { String::new() } else { format!(" from {}", producer.escape_debug()) };
        let (message, help) = match self {
            Fault::CutShort => ("the bitcode is cut short".into(), AGAIN),
            Fault::Damaged(what) => (format!("the bitcode{from} is damaged: {what}"), AGAIN),
            Fault::Unsupported(what) => (
                format!("the bitcode{from} holds {what}, which gfxc cannot read"),
                "gfxc reads GPU code from LLVM 15 to 22; for other versions, give it the text from their `llvm-dis`",
            ),
            Fault::TooDeep => (
                format!(
                    "a type or constant in the bitcode is nested more deeply than the limit of {} levels",
                    limit::NESTING
                ),
                "flatten it",
            ),
            Fault::TooLarge => (
                format!("as text, the bitcode is larger than the limit of {} MiB", limit::INPUT_SIZE >> 20),
                "take out debug information with `opt -strip-debug`, or pick functions with `llvm-extract`",
            ),
        };
        Diagnostic::error(Span::NONE, message).with_help(help)
    }
}

/// The entry of a table that a record names by its index.
fn entry<'a, T>(table: &'a [T], index: u64, what: &'static str) -> Result<&'a T> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or(Fault::Damaged(what))
}

/// The word with this index, in a list that spaces separate.
fn word(list: &'static str, index: u64, what: &str) -> Result<&'static str> {
    let found = usize::try_from(index).ok().and_then(|index| list.split(' ').nth(index));
    found.ok_or_else(|| Fault::Unsupported(format!("{what} number {index}")))
}
