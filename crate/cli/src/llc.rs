//! Runs the user's own llc on the input.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use gfxc_driver::{Request, internal};

use crate::{Result, fail, terminal};

#[derive(clap::Args)]
pub struct LlcFlags {
    /// Take the code of this llc, which gets the target and all flags that gfxc does not know
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    llc_flag: Vec<OsString>,
}

pub struct Made {
    pub listing: String,
    /// Such as `LLVM version 22.1.0`.
    pub version: String,
    /// For a shell, with `input.ll` as the input.
    pub command: String,
}

impl LlcFlags {
    /// What llc makes of the request's source, if one is named.
    pub fn run(&self, request: &Request) -> Result<Option<Made>> {
        let Some(program) = &self.llc else { return Ok(None) };
        let flags: Vec<OsString> =
            target_flags(request).into_iter().map(Into::into).chain(self.llc_flag.clone()).collect();
        let output =
            execute(program, flags.iter().cloned().chain(["-o".into(), "-".into()]).collect(), &request.source)?;
        terminal::write(&String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            return Err(fail(format!("`{}` did not compile the input: {}", program.display(), output.status), None));
        }
        let about = execute(program, vec!["--version".into()], "")?.stdout;
        let about = String::from_utf8_lossy(&about);
        let version = about.lines().find(|line| line.contains("version")).unwrap_or("an unknown version").trim();
        let words: Vec<String> = flags.iter().map(|flag| shell_word(&flag.to_string_lossy())).collect();
        Ok(Some(Made {
            listing: String::from_utf8_lossy(&output.stdout).into_owned(),
            version: version.into(),
            command: format!("llc {} input.ll -o -", words.join(" ")),
        }))
    }
}

/// The target as gfxc settles it, so that a `RUN` line and a product's name count for llc too.
fn target_flags(request: &Request) -> Vec<String> {
    let [triple, cpu, features] = match internal::target_of(request) {
        Some(target) => [target.triple, target.processor.into(), target.features.join(",")],
        None => request.target_flags().map(String::from),
    };
    let version = Some(request.code_object_version).filter(|&version| version > 0).map(|version| version.to_string());
    let flags = [
        ("mtriple", triple),
        ("mcpu", cpu),
        ("mattr", features),
        ("amdhsa-code-object-version", version.unwrap_or_default()),
    ];
    let given = flags.into_iter().filter(|flag| !flag.1.is_empty()).map(|(name, value)| format!("-{name}={value}"));
    given.chain([format!("-O{}", request.opt_level)]).collect()
}

fn execute(program: &Path, arguments: Vec<OsString>, input: &str) -> Result<Output> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let outcome = command.spawn().and_then(|mut child| {
        let pipe = child.stdin.take();
        std::thread::scope(|scope| {
            // A program that stops reading says why itself.
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input.as_bytes())));
            child.wait_with_output()
        })
    });
    outcome.map_err(|error| {
        fail(format!("cannot run `{}`: {error}", program.display()), Some("give llc's path, or a name on PATH"))
    })
}

fn shell_word(word: &str) -> String {
    let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_+,.:=-/".contains(letter));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}
