//! The machine code that a job is about, and the ways between its text, its bytes and its addresses.

use base64::Engine;
use gfxc_driver::internal::{self, Reading, library};
use gfxc_driver::report::Encoding;
use gfxc_driver::{InputKind, Request};
use gfxc_ir::Module;
use gfxc_object::Object;
use gfxc_sim::Program;
use serde::Deserialize;

use crate::{Result, error, first_error};

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Subject {
    /// The IR, and the target that it was compiled for. Where there is no IR, its source is assembly.
    #[cfg_attr(test, ts(type = "Request"))]
    pub request: Request,
    pub code: Code,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Code {
    Assembly(String),
    /// In base64.
    Object(String),
}

pub(crate) fn has_ir(request: &Request) -> bool {
    InputKind::of(&request.source) != InputKind::Assembly
}

impl Subject {
    pub(crate) fn module(&self) -> Result<Option<Module>> {
        has_ir(&self.request).then(|| read_ir(&self.request.source)).transpose()
    }

    /// The request, with the assembly or the object's disassembly as its source.
    pub(crate) fn listing(&self) -> Result<Request> {
        Ok(self.read()?.0)
    }

    fn read(&self) -> Result<(Request, Option<Object>)> {
        let mut request = self.request.clone();
        let object = match &self.code {
            Code::Assembly(text) => {
                request.source.clone_from(text);
                None
            }
            Code::Object(digits) => {
                let bytes = base64::engine::general_purpose::STANDARD.decode(digits);
                let mut objects =
                    library::objects(&bytes.map_err(|_| error("the code object is garbled"))?).map_err(first_error)?;
                let own = objects.iter().position(|(_, object)| object.target.processor.name == request.cpu);
                let (_, object) = objects.swap_remove(own.unwrap_or(0));
                request.source = library::listing(&object, None, &request).map_err(first_error)?;
                Some(object)
            }
        };
        Ok((request, object))
    }
}

/// The kind of file that the request asks for.
pub fn code_object(subject: Subject) -> Result<Vec<u8>> {
    internal::write_object(&MachineCode::read(&subject)?.object, &subject.request).map_err(first_error)
}

/// Each instruction's line, offset and bytes.
pub fn encodings(subject: Subject) -> Result<Vec<(u32, Encoding)>> {
    let Some(reading) = MachineCode::read(&subject)?.reading else { return Ok(Vec::new()) };
    let of =
        |line: &gfxc_object::Line| Some((reading.origin(line.number)?, internal::encoding(&reading.assembly, line)));
    Ok(reading.assembly.lines.iter().filter_map(of).collect())
}

pub(crate) struct MachineCode {
    pub object: Object,
    /// Its source is the assembly, or the object's disassembly.
    pub listing: Request,
    /// Missing if a disassembly does not assemble again.
    pub reading: Option<Reading>,
}

impl MachineCode {
    pub fn read(subject: &Subject) -> Result<Self> {
        let (listing, object) = subject.read()?;
        let reading = Reading::new(&listing).map_err(first_error);
        match object {
            Some(object) => Ok(Self { object, listing, reading: reading.ok() }),
            None => {
                reading.map(|reading| Self { object: reading.assembly.object.clone(), listing, reading: Some(reading) })
            }
        }
    }
}

pub(crate) fn read_ir(source: &str) -> Result<Module> {
    let mut found = Vec::new();
    internal::read(source, &mut found).ok_or_else(|| first_error(internal::locate(source, found)))
}

/// Machine code that is ready to run.
pub(crate) struct Loaded {
    pub code: MachineCode,
    pub program: Program,
}

impl Loaded {
    pub fn new(subject: &Subject) -> Result<Self> {
        let code = MachineCode::read(subject)?;
        let program = Program::load(&code.object, &subject.request.mattr)
            .map_err(|failure| error(format!("the machine code cannot be loaded: {failure}")))?;
        Ok(Self { code, program })
    }

    /// Gives the line of the text that an address belongs to.
    pub fn line_finder(&self) -> impl Fn(u64) -> Option<u32> {
        let finder = self.code.reading.as_ref().map(|reading| (reading, self.program.line_finder(&reading.assembly)));
        move |address| finder.as_ref().and_then(|(reading, line_of)| reading.origin(line_of(address)?))
    }
}
