//! Binary files of machine code: a code object, an offload bundle, or a host program or library.

use gfxc_analysis::Declarations;
use gfxc_object::Object;
use gfxc_object::elf::{Place, Symbol};
use serde::Serialize;

use crate::machine_code::{report, wave_size};
use crate::{Diagnostic, Request};

type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// A function of one code object, as its metadata describes it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LibraryEntry {
    /// Which of the file's code objects has it.
    pub object: usize,
    /// Such as `gfx90a:xnack-`.
    pub target: String,
    pub name: String,
    pub demangled: String,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub spilled_vgprs: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub occupancy: Option<u32>,
    pub code_bytes: u32,
}

/// The entry points of each code object, or of one that has none, its functions. No instruction is decoded.
pub fn entries(file: &[u8]) -> Result<Vec<LibraryEntry>> {
    let mut all = Vec::new();
    for (index, object) in objects(file)? {
        let declarations = Declarations::new(&object);
        let is_function =
            |own: &&Symbol| own.is_code() && own.place != Place::Undefined && !own.name.ends_with("$local");
        let entry = |symbol: &Symbol| {
            let counts = declarations.counts_of(&symbol.name);
            LibraryEntry {
                object: index,
                target: object.target.id(),
                name: symbol.name.clone(),
                demangled: demangle(&symbol.name),
                vgprs: counts.vgprs,
                agprs: counts.agprs,
                sgprs: counts.total_sgprs(),
                spilled_vgprs: counts.spilled_vgprs,
                lds_bytes: counts.lds_bytes,
                scratch_bytes: counts.scratch_bytes,
                occupancy: counts.is_entry().then(|| counts.occupancy()),
                code_bytes: counts.code_bytes,
            }
        };
        let own: Vec<LibraryEntry> = object.symbols.iter().filter(is_function).map(entry).collect();
        let has_entry_points = own.iter().any(|entry| entry.occupancy.is_some());
        all.extend(own.into_iter().filter(|entry| entry.occupancy.is_some() || !has_entry_points));
    }
    Ok(all)
}

/// Each with its place among them. One for a processor that we do not know is passed over, unless all are.
pub fn objects(file: &[u8]) -> Result<Vec<(usize, Object)>> {
    let images = gfxc_object::code_objects(file).map_err(|error| report(error, ""))?;
    let (mut objects, mut unknown) = (Vec::new(), None);
    for (index, image) in images.iter().enumerate() {
        match Object::from_bytes(image) {
            Ok(object) => objects.push((index, object)),
            Err(error) if !Object::is_for_known_processor(image) => unknown = Some(error),
            Err(error) => return Err(report(error, "")),
        }
    }
    unknown.filter(|_| objects.is_empty()).map_or(Ok(objects), |error| Err(report(error, "")))
}

/// The listing of one function of the file's code object number `object`, with all that it uses; or of all of them.
pub fn listing_in(file: &[u8], object: usize, function: Option<&str>) -> Result<String> {
    let images = gfxc_object::code_objects(file).map_err(|error| report(error, ""))?;
    let image = images.get(object).ok_or_else(|| report("the file has no such code object".into(), ""))?;
    listing(&Object::from_bytes(image).map_err(|error| report(error, ""))?, function, &Request::default())
}

/// The request may give the wave size of code that does not state its own.
pub fn listing(object: &Object, function: Option<&str>, request: &Request) -> Result<String> {
    gfxc_object::excerpt(object, function, wave_size(&request.mattr)).map_err(|error| report(error, ""))
}

/// A name that is not mangled stays as it is, and so does one that would grow without bound.
pub fn demangle(name: &str) -> String {
    struct Bounded(String);

    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            const LONGEST: usize = 1 << 14;
            self.0.push_str(text);
            if self.0.len() > LONGEST { Err(std::fmt::Error) } else { Ok(()) }
        }
    }

    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let (mut text, options) = (Bounded(String::new()), cpp_demangle::DemangleOptions::new().no_return_type());
    symbol
        .and_then(|symbol| symbol.structured_demangle(&mut text, &options).ok())
        .map_or_else(|| name.into(), |()| text.0)
}
