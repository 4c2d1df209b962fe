//! The machine code that a job is about, and the ways between its text, its bytes and its addresses.

use base64::Engine;
use gfxc_driver::report::Encoding;
use gfxc_driver::{Request, internal};
use gfxc_ir::Module;

use gfxc_object::{Assembly, Object};
use gfxc_sim::Program;

use serde::Deserialize;

use crate::{Result, error, first_error};

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Subject {
    /// The IR, and the target that it was compiled for.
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

/// The kind of file that the request asks for.
pub fn code_object(subject: Subject) -> Result<Vec<u8>> {
    internal::write_object(&MachineCode::read(&subject)?.object, &subject.request).map_err(first_error)
}

/// Each instruction's line, offset and bytes.
pub fn encodings(subject: Subject) -> Result<Vec<(u32, Encoding)>> {
    let code = MachineCode::read(&subject)?;
    let of = |assembly: Assembly| {
        assembly.lines.iter().map(|line| (line.number, internal::encoding(&assembly, line))).collect()
    };
    Ok(code.assembly.map_or(Vec::new(), of))
}

pub(crate) struct MachineCode {
    pub object: Object,
    /// The assembly, or the object's disassembly.
    pub text: String,
    /// Missing if a disassembly does not assemble again.
    assembly: Option<Assembly>,
}

impl MachineCode {
    pub fn read(subject: &Subject) -> Result<Self> {
        match &subject.code {
            Code::Assembly(text) => {
                let assembly = assemble(text, &subject.request)?;
                Ok(Self { object: assembly.object.clone(), text: text.clone(), assembly: Some(assembly) })
            }
            Code::Object(digits) => {
                let bytes = base64::engine::general_purpose::STANDARD.decode(digits);
                let bytes = bytes.map_err(|_| error("the code object is garbled"))?;
                let object = internal::read_object(&bytes).map_err(first_error)?;
                let mut as_text = Request::default();
                as_text.mattr = subject.request.mattr.clone();
                let text = internal::write_object(&object, &as_text).map_err(first_error)?;
                let text = String::from_utf8_lossy(&text).into_owned();
                Ok(Self { assembly: assemble(&text, &subject.request).ok(), object, text })
            }
        }
    }
}

/// A text that names its own target is assembled for that one.
fn assemble(text: &str, target: &Request) -> Result<Assembly> {
    let mut request = Request::new(text);
    (request.triple, request.cpu, request.mattr) = (target.triple.clone(), target.cpu.clone(), target.mattr.clone());
    if let Some((triple, id)) = gfxc_object::declared_target(text) {
        (request.triple, request.cpu) = (triple.into(), id.into());
    }
    internal::assemble_lines(&request).map_err(first_error)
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
        let finder = self.code.assembly.as_ref().map(|assembly| self.program.line_finder(assembly));
        move |address| finder.as_ref()?(address)
    }
}
