//! Assembly text and code objects as input.

use std::borrow::Cow;

use gfxc_codegen::{Triple, find_processor};
use gfxc_ir::Span;
use gfxc_isa::{Features, Target};
use gfxc_object::{Assembly, Object, Options};

use crate::{Diagnostic, FileType, Request, diagnostic};

/// Assembles `request.source`. What the request leaves open comes from the text's target directive.
pub fn assemble(request: &Request) -> Result<Object, Vec<Diagnostic>> {
    assemble_lines(request).map(|assembly| assembly.object)
}

/// Also tells which bytes each line became.
pub fn assemble_lines(request: &Request) -> Result<Assembly, Vec<Diagnostic>> {
    let text = with_line_feeds(&request.source);
    let assembly = options(request, &text).and_then(|options| gfxc_object::assemble(&text, &options));
    assembly.map_err(|error| report(error, &request.source))
}

/// The assembler ends lines only at LF. Every byte keeps its offset.
fn with_line_feeds(source: &str) -> Cow<'_, str> {
    if source.contains('\r') { source.replace("\r\n", " \n").replace('\r', "\n").into() } else { source.into() }
}

/// The object as the kind of file that the request asks for.
pub fn write_object(object: &Object, request: &Request) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let written = match request.file_type {
        FileType::Asm => gfxc_object::disassemble(object, wave_size(&request.mattr)).map(String::into_bytes),
        FileType::Obj if object.is_linked => Err("a linked code object cannot be made relocatable again".into()),
        FileType::Obj => Ok(object.to_bytes()),
        FileType::Hsaco => gfxc_object::link(object),
    };
    written.map_err(|error| report(error, ""))
}

pub(crate) fn report(error: gfxc_object::Error, source: &str) -> Vec<Diagnostic> {
    // An empty span at the very start would mean "nowhere".
    let span = error.span.map_or(Span::NONE, |span| Span::new(span.start, span.end.max(1)));
    diagnostic::locate(
        source,
        vec![gfxc_ir::Diagnostic { help: error.help, ..gfxc_ir::Diagnostic::error(span, error.message) }],
    )
}

/// The last word of `features` on this one.
fn setting(features: &str, name: &str) -> Option<bool> {
    features
        .rsplit(',')
        .map(str::trim)
        .find(|feature| feature.get(1..) == Some(name))
        .map(|feature| feature.starts_with('+'))
}

/// The wave size, if the features ask for exactly one.
pub(crate) fn wave_size(features: &str) -> Option<u8> {
    match ["wavefrontsize32", "wavefrontsize64"].map(|name| setting(features, name) == Some(true)) {
        [true, false] => Some(32),
        [false, true] => Some(64),
        _ => None,
    }
}

fn options<'a>(request: &'a Request, text: &'a str) -> Result<Options<'a>, gfxc_object::Error> {
    let (declared_triple, declared_id) = gfxc_object::declared_target(text).unwrap_or(("amdgcn-amd-amdhsa", ""));
    let triple = if request.triple.is_empty() { declared_triple } else { &request.triple };
    let refuse = |message: String, help: &str| gfxc_object::Error { message, help: Some(help.into()), span: None };
    let unplaced =
        |error: gfxc_ir::Diagnostic| gfxc_object::Error { message: error.message, help: error.help, span: None };
    let named = Triple::parse(triple, Span::NONE).map_err(unplaced)?;
    let is_allowed = Target::from_id(declared_id).is_none_or(|declared| named.covers(declared.processor));
    let of_triple = named.processor.as_deref().filter(|_| declared_id.is_empty() || !is_allowed);
    let mut target = match if request.cpu.is_empty() { of_triple.unwrap_or(declared_id) } else { &request.cpu } {
        "" => {
            let message = "the assembly does not say which processor it is for";
            return Err(refuse(message.into(), "give one, such as -mcpu=gfx1100"));
        }
        id => find_processor(id, Span::NONE).map_err(unplaced)?,
    };

    let features = request.mattr.as_str();
    for (name, mode) in [("xnack", &mut target.xnack), ("sramecc", &mut target.sramecc)] {
        if let Some(on) = setting(features, name) {
            mode.set(on);
        }
    }
    target.cumode |= setting(features, "cumode") == Some(true);
    match wave_size(features) {
        Some(32) if !target.is_wave32() => {
            return Err(refuse(format!("{} has no wave32", target.processor.name), "leave out +wavefrontsize32"));
        }
        Some(64) if !target.has(Features::WAVE64) => {
            return Err(refuse(format!("{} has no wave64", target.processor.name), "leave out +wavefrontsize64"));
        }
        size => target.wave_size = size.unwrap_or(target.wave_size),
    }
    Ok(Options { triple, target, any_wave_size: wave_size(features).is_none() })
}
