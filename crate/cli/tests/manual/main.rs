//! The manual is true: its commands run, its links open, and what it promises to keep is kept.

mod commands;
mod compatibility;
mod links;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: &str) -> String {
    fs::read_to_string(project().join(path)).unwrap()
}

/// Each page's path from the project's root.
fn pages() -> Vec<String> {
    let names = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let docs = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    docs.chain(["README.md".into(), "crate/driver/README.md".into()]).collect()
}

/// The text of each code block in this language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A new folder that holds the manual's example files.
struct Shell(PathBuf);

impl Shell {
    fn new(name: &str) -> Shell {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual").join(name.replace('/', "-"));
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        for example in fs::read_dir(project().join("docs/examples")).unwrap().map(Result::unwrap) {
            fs::copy(example.path(), folder.join(example.file_name())).unwrap();
        }
        Shell(folder)
    }

    /// The standard output if the command succeeds, and else its standard error.
    fn try_run(&self, line: &str) -> Result<String, String> {
        const PRELUDE: &str = r#"set -o pipefail
            gfxc() { "$GFXC" "$@"; }
            llvm() { command "$(type -P "$1-22" || echo "$1")" "${@:2}"; }
            llc() { llvm llc "$@"; }; clang() { llvm clang "$@"; }; FileCheck() { llvm FileCheck "$@"; }"#;
        let line = line.replace("--llc llc", r#"--llc "$(type -P llc-22 || echo llc)""#);
        let mut command = Command::new("bash");
        command.args(["-c", &format!("{PRELUDE}\n{line}")]).current_dir(&self.0).env("TMPDIR", &self.0);
        let output = command.env("GFXC", env!("CARGO_BIN_EXE_gfxc")).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.try_run(line).unwrap_or_else(|said| panic!("`{line}` fails in {}:\n{said}", self.0.display()))
    }
}
