//! `gfxc FILE`: compiles, as llc does.

use std::path::{Path, PathBuf};

use gfxc_driver::internal::{self, Effort};
use gfxc_driver::{FileType, Report, Request};

use crate::target::{Assumptions, TargetFlags};
use crate::{Failed, Result, crash, fail, files, machine_code, target, terminal};

#[derive(clap::Args)]
pub struct Flags {
    /// IR, FILE.bc, FILE.hip or FILE.cl to compile, a listing to assemble, an object, bundle or library to disassemble, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: OutputType,
    /// Write assembly, frames and metadata as JSON
    #[arg(long)]
    report: bool,
    /// Add why a function's code is as it is to the report
    #[arg(long, value_name = "FUNCTION")]
    explain: Option<String>,
    /// Add that function after each pass too
    #[arg(long, requires = "explain")]
    explain_passes: bool,
    /// Write the IR that would be compiled
    #[arg(long)]
    emit_llvm: bool,
    /// Only read and check the IR
    #[arg(long)]
    verify: bool,
    /// Print each function after each pass
    #[arg(long)]
    print_after_all: bool,
    /// Check the machine IR after each pass
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Compile this many functions at once
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    assumptions: Assumptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum OutputType {
    Asm,
    Obj,
    Hsaco,
    Null,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, output, filetype, threads, .. } = flags;
    let mut request = flags.assumptions.add_to(flags.target.request());
    if request.cpu == "help" {
        return files::write_stdout(&target::list_of_processors());
    }
    request.file_type = match filetype {
        OutputType::Asm | OutputType::Null => FileType::Asm,
        OutputType::Obj => FileType::Obj,
        OutputType::Hsaco => FileType::Hsaco,
    };
    request.explain = flags.explain.as_deref().map_or(String::new(), target::function_name);
    request.explain_passes = flags.explain_passes;
    let verify = flags.verify_machineinstrs || Effort::default().verify;
    let effort = Effort { threads, verify, dump: flags.print_after_all, ..Effort::default() };
    let wants_report = flags.report || !request.explain.is_empty();
    if wants_report && request.file_type != FileType::Asm {
        return Err(fail("`--report` writes JSON".into(), Some("give no `-filetype`")));
    }
    let is_listing = machine_code::is_machine_code(&input) && request.file_type == FileType::Asm;
    let beside = || {
        if wants_report || is_listing || flags.emit_llvm {
            "-".into()
        } else {
            default_output(&input, request.file_type)
        }
    };
    let output = output.unwrap_or_else(beside);
    files::check_distinct(&input, &output)?;
    let write = |bytes: &[u8]| if filetype == OutputType::Null { Ok(()) } else { files::write(&output, bytes) };
    if machine_code::is_machine_code(&input) {
        if wants_report {
            return write_report(&machine_code::listing(&input, &request)?, internal::inspect, &input, &output);
        }
        return write(&machine_code::convert(&input, &request)?);
    }
    request.source = flags.target.front_end.read(&input, &request)?;
    if flags.emit_llvm {
        return files::write(&output, request.source.as_bytes());
    }
    if flags.verify {
        return files::report(&gfxc_driver::verify(&request), &input, &request.source);
    }
    if wants_report {
        return write_report(&request, gfxc_driver::compile, &input, &output);
    }
    write(&compile_with(&request, &input, effort)?)
}

/// The report is written after an error too, as it holds the diagnostics.
fn write_report(request: &Request, describe: fn(&Request) -> Report, input: &Path, output: &Path) -> Result<()> {
    let report = crash::with_link(request, || describe(request));
    let json = serde_json::to_string(&report).expect("a report holds only what JSON can");
    files::write(output, (json + "\n").as_bytes())?;
    files::report(&report.diagnostics, input, &request.source)
}

pub fn compile(request: &Request, input: &Path) -> Result<Vec<u8>> {
    compile_with(request, input, Effort::default())
}

fn compile_with(request: &Request, input: &Path, effort: Effort) -> Result<Vec<u8>> {
    let effort = Effort { progress: |name, count| terminal::show_progress("compiling", name, count), ..effort };
    let compilation = crash::with_link(request, || internal::compile(request, effort));
    terminal::end_progress();
    for dump in compilation.output.iter().flat_map(|output| &output.functions).flat_map(|function| &function.dumps) {
        terminal::write(&format!("; *** After {} ***\n{}\n", dump.pass, dump.text));
    }
    files::report(&compilation.diagnostics, input, &request.source)?;
    compilation.into_bytes().ok_or(Failed)
}

/// `name.ll` gives `name.s`, and `name.s` gives `name.o`. Any other extension is kept, so the input is never replaced.
fn default_output(input: &Path, file_type: FileType) -> PathBuf {
    if files::is_standard(input) {
        return input.into();
    }
    let is_source = files::has_extension(input, &["ll", "s", "bc", "hip", "cl"]);
    let mut name = if is_source { input.with_extension("") } else { input.into() }.into_os_string();
    name.push(match file_type {
        FileType::Asm => ".s",
        FileType::Obj => ".o",
        FileType::Hsaco => ".hsaco",
    });
    name.into()
}
