//! From a request to assembly or a code object.

use gfxc_codegen::{Options, Output, Progress, Recall, TargetChoice, choose_target};
use gfxc_ir::Span;

use crate::{Diagnostic, FileType, Request, diagnostic, input};

/// What does not change the code, and so is no part of a [`Request`].
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub threads: Option<usize>,
    /// Check the compiler's own work after each pass, as every debug build does.
    pub verify: bool,
    /// Keep each function's text after each pass.
    pub dump: bool,
    pub progress: Progress,
}

impl Default for Effort {
    fn default() -> Effort {
        Effort { threads: Some(1), verify: cfg!(debug_assertions), dump: false, progress: |_, _| {} }
    }
}

/// Each part is there if the compiler got that far.
#[derive(Default)]
pub struct Compilation {
    pub diagnostics: Vec<Diagnostic>,
    pub target: Option<TargetChoice>,
    pub output: Option<Output>,
    /// The code object, if the request asks for one.
    pub object: Option<Vec<u8>>,
}

impl Compilation {
    /// The file that the request asked for.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        self.object.or(self.output.map(|output| output.assembly.into_bytes()))
    }
}

pub fn compile(request: &Request, effort: Effort) -> Compilation {
    let mut compilation = generate(request, effort);
    if let Some(output) = compilation.output.as_ref().filter(|_| request.file_type != FileType::Asm) {
        match make_object(output, request.file_type) {
            Ok(object) => compilation.object = Some(object),
            Err(error) => {
                compilation.diagnostics.extend(diagnostic::locate(&request.source, vec![error]));
                compilation.output = None;
            }
        }
    }
    compilation
}

/// Stops at the assembly, whatever the request's file type. The page's compiler is built without the assembler.
pub fn generate(request: &Request, effort: Effort) -> Compilation {
    let (mut found, mut compilation) = (Vec::new(), Compilation::default());
    if let Some(module) = input::read_to_compile(request, &mut found) {
        run_stages(module, request, effort, None, &mut compilation, &mut found);
    }
    compilation.diagnostics = diagnostic::locate(&request.source, found);
    compilation
}

pub(crate) fn run_stages(
    module: gfxc_ir::Module,
    request: &Request,
    effort: Effort,
    recall: Option<&mut Recall>,
    done: &mut Compilation,
    found: &mut Vec<gfxc_ir::Diagnostic>,
) -> Option<()> {
    let target = done.target.insert(choose_target(&module, request.target_flags(), found)?);
    match request.code_object_version {
        0 => {}
        6 => target.code_object_version = 6,
        version @ (4 | 5) if !target.target.processor.is_generic() => target.code_object_version = version.into(),
        version => {
            let error =
                gfxc_ir::Diagnostic::error(Span::NONE, format!("this target has no code object version {version}"));
            found.push(error.with_help("use 4, 5 or 6; a generic processor needs 6"));
            return None;
        }
    }
    let Effort { threads, verify, dump, progress } = effort;
    let explain = if request.explain.is_empty() { None } else { module.find_function(&request.explain) };
    let dump = if explain.is_some() { request.explain_passes } else { dump };
    let output = gfxc_codegen::compile(
        module,
        target,
        Options { optimize: request.opt_level > 0, verify, dump, explain, threads, progress },
        recall,
        found,
    )?;
    done.output = Some(output);
    Some(())
}

/// Our own text through our own assembler, so that the object cannot differ from the listing.
pub fn assemble_output(output: &Output) -> Result<gfxc_object::Assembly, gfxc_object::Error> {
    let (module, wave_size) = (&output.abi, output.abi.functions.first().map(|function| function.target.wave_size));
    let target = gfxc_isa::Target { wave_size: wave_size.unwrap_or(module.target.wave_size), ..module.target };
    let any_wave_size = module.functions.iter().any(|function| function.target.wave_size != target.wave_size);
    gfxc_object::assemble(&output.assembly, &gfxc_object::Options { triple: &module.triple, target, any_wave_size })
}

fn make_object(output: &Output, file_type: FileType) -> Result<Vec<u8>, gfxc_ir::Diagnostic> {
    let bytes = assemble_output(output).and_then(|assembly| match file_type {
        FileType::Hsaco => gfxc_object::link(&assembly.object),
        _ => Ok(assembly.object.to_bytes()),
    });
    bytes.map_err(|error| {
        // The fault is in inline assembly, or a symbol that is missing: point at the IR that it came from.
        let before = error.span.and_then(|span| output.assembly.get(..span.start));
        let line = before.map(|before| before.matches('\n').count() as u32);
        let mut instructions = output.functions.iter().flat_map(|function| &function.instructions);
        let span = instructions.find(|info| Some(info.line) == line).map_or(Span::NONE, |info| info.span);
        gfxc_ir::Diagnostic { help: error.help, ..gfxc_ir::Diagnostic::error(span, error.message) }
    })
}
