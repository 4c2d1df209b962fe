//! Reading input and writing output. The path `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use gfxc_driver::Diagnostic;
use gfxc_ir::limit::INPUT_SIZE;

use crate::{Failed, Result, fail, terminal};

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the file's extension is one of these, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Fails if writing to `output` would destroy the input.
pub fn check_distinct(input: &Path, output: &Path) -> Result<()> {
    let is_same = !is_standard(input)
        && !is_standard(output)
        && output.is_file()
        && fs::canonicalize(input).is_ok_and(|from| fs::canonicalize(output).is_ok_and(|to| to == from));
    if is_same {
        return Err(fail(
            format!("the output would replace the input, `{}`", input.display()),
            Some("give `-o` another name"),
        ));
    }
    Ok(())
}

/// What was read to tell the kind of standard input.
static START_OF_INPUT: OnceLock<Vec<u8>> = OnceLock::new();

/// Enough of a file to tell its kind. Standard input keeps those bytes for [`read`].
pub fn start_of(path: &Path) -> Vec<u8> {
    const TELLING_BYTES: u64 = 64 << 10;
    let first_bytes = |reader: &mut dyn Read| {
        let mut start = Vec::new();
        // To read the whole will meet the error again, and tell it.
        _ = reader.take(TELLING_BYTES).read_to_end(&mut start);
        start
    };
    if is_standard(path) {
        // A terminal would ask for a second end of input.
        let start = || if io::stdin().is_terminal() { Vec::new() } else { first_bytes(&mut io::stdin()) };
        return START_OF_INPUT.get_or_init(start).clone();
    }
    // To look into a named pipe would use it up.
    path.is_file().then(|| File::open(path).ok()).flatten().map_or(Vec::new(), |mut file| first_bytes(&mut file))
}

/// A binary file of machine code may be larger than other input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    const MAGIC_BYTES: u64 = 32;
    let (mut bytes, mut limit) = (Vec::new(), INPUT_SIZE);
    let mut read_within_limit = |reader: &mut dyn Read, size: u64| {
        reader.take(MAGIC_BYTES).read_to_end(&mut bytes)?;
        limit = if gfxc_object::is_container(&bytes) { gfxc_object::MAX_CONTAINER_BYTES } else { INPUT_SIZE };
        if size > limit as u64 {
            return Ok(false);
        }
        bytes.reserve(size as usize);
        reader.take(limit as u64).read_to_end(&mut bytes).map(|_| bytes.len() <= limit)
    };
    let outcome = if is_standard(path) {
        read_within_limit(&mut START_OF_INPUT.get().map_or(&[][..], Vec::as_slice).chain(io::stdin()), 0)
    } else {
        File::open(path).and_then(|file| read_within_limit(&mut &file, file.metadata()?.len()))
    };
    match outcome {
        Ok(true) => Ok(bytes),
        Ok(false) => Err(fail(format!("`{}` is larger than the limit of {} MiB", path.display(), limit >> 20), None)),
        Err(error) => Err(fail(format!("cannot read `{}`: {error}", path.display()), None)),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    decode(read(path)?)
}

pub fn decode(bytes: Vec<u8>) -> Result<String> {
    gfxc_driver::decode(bytes).map_err(|diagnostic| fail(diagnostic.message, diagnostic.help.as_deref()))
}

/// Prints diagnostics about the text that came from `path`, and fails if one is an error.
pub fn report(diagnostics: &[Diagnostic], path: &Path, source: &str) -> Result<()> {
    let name = if is_standard(path) { "<stdin>".into() } else { path.to_string_lossy() };
    // The lines are those that `--emit-llvm` writes.
    let name = if has_extension(path, &["bc", "hip", "cl"]) { format!("{name} as IR").into() } else { name };
    diagnostics.iter().for_each(|diagnostic| terminal::show(diagnostic, &name, source));
    if diagnostics.iter().any(Diagnostic::is_error) { Err(Failed) } else { Ok(()) }
}

pub fn write_stdout(text: &str) -> Result<()> {
    write(Path::new("-"), text.as_bytes())
}

/// A regular file is replaced only once all is written. A reader that closes its pipe early has had what it wanted.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let outcome = if is_standard(path) {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        fs::write(path, bytes)
    } else {
        replace(path, bytes)
    };
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(fail(format!("cannot write `{}`: {error}", path.display()), None))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary = path.with_file_name(format!(".gfxc-{}.tmp", std::process::id()));
    let outcome = File::create_new(&temporary)?.write_all(bytes).and_then(|()| fs::rename(&temporary, path));
    if outcome.is_err() {
        _ = fs::remove_file(&temporary);
    }
    outcome
}
