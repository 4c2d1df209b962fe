//! `gfxc FILE`: compiles, as llc does.

use std::path::{Path, PathBuf};

use gfxc_driver::internal::{self, Effort};
use gfxc_driver::{FileType, Request};

use crate::arguments::Arguments;
use crate::{Failed, Result, crash, fail, files, machine_code, target, terminal};

pub fn run(mut arguments: Arguments) -> Result<()> {
    let mut request = target::request_from_flags(&mut arguments)?;
    if request.cpu == "help" {
        return files::write_stdout(&super::help::processors());
    }
    let file_type = arguments.text("filetype")?;
    request.file_type = match file_type.as_deref() {
        None | Some("asm" | "null") => FileType::Asm,
        Some("obj") => FileType::Obj,
        Some("hsaco") => FileType::Hsaco,
        Some(other) => {
            return Err(fail(format!("there is no file type `{other}`"), Some("use asm, obj, hsaco or null")));
        }
    };
    let output = arguments.path("o")?;
    let effort = effort_from_flags(&mut arguments)?;
    let only_verify = arguments.switch("verify");
    target::take_assumptions(&mut arguments, &mut request)?;
    request.explain = arguments.text("explain")?.as_deref().map_or(String::new(), target::function_name);
    request.explain_passes = arguments.switch("explain-passes");
    if request.explain_passes && request.explain.is_empty() {
        return Err(fail("`--explain-passes` needs a function".into(), Some("name one with `--explain FUNCTION`")));
    }
    let wants_report = arguments.switch("report") || !request.explain.is_empty();
    let input = arguments.finish()?.unwrap_or_else(|| "-".into());
    if wants_report && (machine_code::is_machine_code(&input) || request.file_type != FileType::Asm) {
        return Err(fail("`--report` takes IR and writes JSON".into(), Some("give a .ll file, and no `-filetype`")));
    }
    let is_listing = machine_code::is_machine_code(&input) && request.file_type == FileType::Asm;
    let beside = || if wants_report || is_listing { "-".into() } else { default_output(&input, request.file_type) };
    let output = output.unwrap_or_else(beside);
    files::check_distinct(&input, &output)?;
    let write = |bytes: &[u8]| if file_type.as_deref() == Some("null") { Ok(()) } else { files::write(&output, bytes) };
    if machine_code::is_machine_code(&input) {
        return write(&machine_code::convert(&input, &request)?);
    }
    request.source = files::read_text(&input)?;
    if only_verify {
        return files::report(&gfxc_driver::verify(&request), &input, &request.source);
    }
    if wants_report {
        return write_report(&request, &input, &output);
    }
    write(&compile_with(&request, &input, effort)?)
}

/// The report is written after an error too, as it holds the diagnostics.
fn write_report(request: &Request, input: &Path, output: &Path) -> Result<()> {
    let report = crash::with_link(request, || gfxc_driver::compile(request));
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

fn effort_from_flags(arguments: &mut Arguments) -> Result<Effort> {
    let verify = arguments.switch("verify-machineinstrs") || Effort::default().verify;
    let dump = arguments.switch("print-after-all");
    let threads = arguments
        .text("threads")?
        .map(|count| count.parse().map_err(|_| fail(format!("`{count}` is not a number of threads"), None)));
    Ok(Effort { threads: threads.transpose()?, verify, dump, ..Effort::default() })
}

/// `name.ll` gives `name.s`, and `name.s` gives `name.o`. Any other extension is kept, so the input is never replaced.
fn default_output(input: &Path, file_type: FileType) -> PathBuf {
    if files::is_standard(input) {
        return input.into();
    }
    let is_source = files::has_extension(input, &["ll", "s"]);
    let mut name = if is_source { input.with_extension("") } else { input.into() }.into_os_string();
    name.push(match file_type {
        FileType::Asm => ".s",
        FileType::Obj => ".o",
        FileType::Hsaco => ".hsaco",
    });
    name.into()
}
