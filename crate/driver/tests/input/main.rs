//! Input as people bring it: wrapped, wrong, or far too large.

mod limits;
mod mistakes;
mod targets;
mod variations;

use gfxc_driver::{FileType, Report, Request};

/// Makes a code object, on a stack as small as a browser's.
fn compile(source: &str) -> Report {
    let mut request = Request::new(source);
    request.file_type = FileType::Obj;
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(move || gfxc_driver::compile(&request)).unwrap().join().unwrap()
}

/// Each diagnostic as `line: message; help`.
fn messages(source: &str) -> Vec<String> {
    let describe = |found: gfxc_driver::Diagnostic| {
        let line = found.location.map_or(0, |location| location.start.line);
        format!("{line}: {}; {}", found.message, found.help.unwrap_or_default())
    };
    compile(source).diagnostics.into_iter().map(describe).collect()
}

/// There is no code, and the first error says this.
#[track_caller]
fn check_refused(source: &str, words: &str) {
    let report = compile(source);
    let error = report.diagnostics.iter().find(|found| found.is_error()).unwrap_or_else(|| panic!("no `{words}`"));
    assert!(error.render("", source).contains(words), "`{words}` is not in {error:?}");
    assert_eq!(report.assembly, None);
}

fn function(body: &str) -> String {
    format!("define void @f(ptr %p, i32 %i) {{\n{body}\n  ret void\n}}\n")
}
