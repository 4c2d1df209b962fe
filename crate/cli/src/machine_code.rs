//! Machine code as an input file: a listing, a code object, an offload bundle, or a host program or library.

use std::fs::{File, Metadata};

use std::path::Path;

use gfxc_driver::internal::{self, Reading, library};
use gfxc_driver::{Diagnostic, FileType, InputKind, Request};
use gfxc_isa::{Setting, Target};
use gfxc_object::Object;

use crate::{Failed, Result, fail, files};

const OBJECT_EXTENSIONS: [&str; 3] = ["o", "hsaco", "co"];

/// A file of another name, and standard input, are known by their first bytes.
pub fn is_machine_code(path: &Path) -> bool {
    let looks_like_it = || {
        let start = files::start_of(path);
        gfxc_object::is_container(&start)
            || gfxc_driver::decode(start).is_ok_and(|text| InputKind::of(&text) == InputKind::Assembly)
    };
    files::has_extension(path, &["s", "asm", "amdgcn"])
        || files::has_extension(path, &OBJECT_EXTENSIONS)
        || !files::has_extension(path, &["ll"]) && looks_like_it()
}

pub enum Code {
    Text(String),
    /// Those for the processors that were asked for. There is at least one.
    Objects(Vec<Object>),
}

impl Code {
    /// Of a file with several code objects, `-mcpu` picks some. It may be a list.
    pub fn read(path: &Path, request: &Request) -> Result<Code> {
        let wanted: Vec<Target> = request.cpu.split(',').filter_map(|id| Target::from_id(id.trim())).collect();
        if let Some(objects) = only_wanted(path, &wanted) {
            return Ok(Code::Objects(objects));
        }
        let bytes = files::read(path)?;
        if !gfxc_object::is_container(&bytes) {
            return match files::has_extension(path, &OBJECT_EXTENSIONS) {
                true => Err(fail(format!("`{}` is no ELF file and no offload bundle", path.display()), None)),
                false => files::decode(bytes).map(Code::Text),
            };
        }
        let mut objects: Vec<Object> =
            reported(library::objects(&bytes), path, "")?.into_iter().map(|row| row.1).collect();
        if objects.len() > 1 && !["", "all"].contains(&request.cpu.as_str()) {
            let help = format!("it has code for {}", targets_of(&objects));
            objects.retain(|object| wanted.iter().any(|wanted| serves(&object.target, wanted)));
            if objects.is_empty() {
                return Err(fail(format!("`{}` has no code for {}", path.display(), request.cpu), Some(&help)));
            }
        }
        Ok(Code::Objects(objects))
    }

    /// Each as the source of a request.
    pub fn listings(self, path: &Path, request: &Request) -> Result<Vec<Request>> {
        let with_source = |source: String| {
            let mut request = request.clone();
            request.source = source;
            request
        };
        match self {
            Code::Text(text) => Ok(vec![with_source(text)]),
            Code::Objects(objects) => {
                let listing = |object| reported(library::listing(object, None, request), path, "").map(with_source);
                objects.iter().map(listing).collect()
            }
        }
    }

    /// Narrows a file's code objects to the one that is meant, which has `function` if that is given.
    pub fn only_one(self, path: &Path, function: Option<&str>) -> Result<Code> {
        let Code::Objects(mut objects) = self else { return Ok(self) };
        let has_it = |object: &Object| object.symbols.iter().any(|symbol| Some(symbol.name.as_str()) == function);
        if objects.iter().any(has_it) {
            objects.retain(has_it);
        }
        if objects.len() > 1 {
            let help = format!("choose with -mcpu among {}; the playground opens any one kernel", targets_of(&objects));
            return Err(fail(format!("`{}` holds {} code objects", path.display(), objects.len()), Some(&help)));
        }
        Ok(Code::Objects(objects))
    }

    /// A listing comes with the line of each instruction.
    pub fn objects(self, path: &Path, request: &Request) -> Result<Vec<(Object, Option<Reading>)>> {
        match self {
            Code::Objects(objects) => Ok(objects.into_iter().map(|object| (object, None)).collect()),
            Code::Text(text) => {
                let mut request = request.clone();
                request.source = text;
                let reading = reported(Reading::new(&request), path, &request.source)?;
                files::report(&reading.notes, path, &request.source)?;
                Ok(vec![(reading.assembly.object.clone(), Some(reading))])
            }
        }
    }
}

/// Most of a library is for other processors, and stays unread. If this gives nothing, the whole file tells why.
fn only_wanted(path: &Path, wanted: &[Target]) -> Option<Vec<Object>> {
    let is_worth_it =
        |metadata: Metadata| metadata.is_file() && metadata.len() <= gfxc_object::MAX_CONTAINER_BYTES as u64;
    if wanted.is_empty() || files::is_standard(path) || !path.metadata().is_ok_and(is_worth_it) {
        return None;
    }
    let processors: Vec<_> = wanted.iter().map(|target| target.processor).collect();
    let mut objects = gfxc_object::objects_for(File::open(path).ok()?, &processors).ok()?;
    objects.retain(|object| wanted.iter().any(|wanted| serves(&object.target, wanted)));
    (!objects.is_empty()).then_some(objects)
}

fn serves(own: &Target, wanted: &Target) -> bool {
    let agree = |own, wanted| own == wanted || own == Setting::Any || wanted == Setting::Any;
    own.processor == wanted.processor && agree(own.xnack, wanted.xnack) && agree(own.sramecc, wanted.sramecc)
}

fn targets_of(objects: &[Object]) -> String {
    let ids: std::collections::BTreeSet<String> = objects.iter().map(|object| object.target.id()).collect();
    Vec::from_iter(ids).join(", ")
}

/// The file at `path` as the kind of file that the request asks for. Here nothing is assumed about a listing.
pub fn convert(path: &Path, request: &Request) -> Result<Vec<u8>> {
    let code = Code::read(path, request)?;
    let objects = match if request.file_type == FileType::Asm { code } else { code.only_one(path, None)? } {
        Code::Objects(objects) => objects,
        Code::Text(text) => {
            let mut request = request.clone();
            request.source = text;
            vec![reported(internal::assemble(&request), path, &request.source)?]
        }
    };
    let written = objects.iter().map(|object| reported(internal::write_object(object, request), path, ""));
    Ok(written
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .reduce(|mut all, next| {
            all.extend(next);
            all
        })
        .unwrap_or_default())
}

/// The file's one listing, as the source of a request.
pub fn listing(path: &Path, request: &Request) -> Result<Request> {
    let function = Some(request.explain.as_str());
    Ok(Code::read(path, request)?.only_one(path, function)?.listings(path, request)?.remove(0))
}

fn reported<T>(outcome: std::result::Result<T, Vec<Diagnostic>>, path: &Path, source: &str) -> Result<T> {
    outcome.or_else(|diagnostics| files::report(&diagnostics, path, source).and(Err(Failed)))
}
