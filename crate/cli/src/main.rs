//! The `gfxc` program: flags, files and exit codes around `gfxc_driver`. It must not know how code is made.
//!
//! It exits with 0 on success, 1 after an error in the input or the flags, and 70 after a bug of ours.

mod command;
mod crash;
mod files;
mod front_end;
mod llc;
mod llc_flags;
mod machine_code;
mod program;
mod table;
mod target;
mod terminal;

use std::process::ExitCode;

use gfxc_driver::{Diagnostic, Severity};

const INTERNAL_ERROR: u8 = 70;

/// The run has failed, and the user has been told why.
struct Failed;

type Result<T> = std::result::Result<T, Failed>;

fn main() -> ExitCode {
    crash::report_panics();
    match std::panic::catch_unwind(|| command::run(std::env::args_os().skip(1).collect())) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(Failed)) => ExitCode::FAILURE,
        Err(_) => ExitCode::from(INTERNAL_ERROR),
    }
}

/// Tells the user something that concerns no place in the input.
fn say(severity: Severity, message: String, help: Option<&str>) {
    terminal::show(&Diagnostic::new(severity, message, help.map(str::to_owned)), "", "");
}

fn fail(message: String, help: Option<&str>) -> Failed {
    say(Severity::Error, message, help);
    Failed
}
