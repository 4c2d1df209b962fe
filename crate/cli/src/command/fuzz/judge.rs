//! Compiles one program, with gfxc or with llc, and holds its machine code against its IR.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use gfxc_driver::{Request, internal};
use gfxc_object::Object;
use gfxc_sim::{Effort, Program, Verdict};

pub(super) enum Outcome {
    Agrees,
    Skipped(String),
    /// A summary that stays the same while the program shrinks, and the whole message.
    Fails(String, String),
}

thread_local! {
    static PANIC: std::cell::Cell<String> = const { std::cell::Cell::new(String::new()) };
}

/// A panic in the compiler is a finding like any other.
pub(super) fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| PANIC.set(panic.to_string())));
}

/// The request must ask for an object.
pub(super) fn judge(seed: u64, request: &Request, llc: Option<&Path>) -> Outcome {
    let attempt = std::panic::catch_unwind(|| compile_and_check(seed, request, llc));
    attempt.unwrap_or_else(|_| {
        let message = PANIC.take().lines().take(2).collect::<Vec<_>>().join(" ");
        Outcome::Fails(format!("{} {}", message.split(": ").next().unwrap_or_default(), kind_of(&message)), message)
    })
}

/// A message without its places, names and numbers.
pub(super) fn kind_of(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let last = if line.contains("the IR gives") {
        "a wrong value"
    } else {
        line.rsplit(": ").find(|part| part.len() > 20).unwrap_or(line)
    };
    let words: Vec<_> = last.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit())).take(12).collect();
    words.join(" ")
}

fn compile_and_check(seed: u64, request: &Request, llc: Option<&Path>) -> Outcome {
    let fails = |message: String| Outcome::Fails(kind_of(&message), message);
    let mut found = Vec::new();
    let Some(module) = internal::read(&request.source, &mut found) else {
        return fails(format!("the program is not valid: {}", found.first().map_or("", |first| &first.message)));
    };
    let elf = match (llc, llc.map_or_else(|| compile(request), |llc| compile_with(llc, request))) {
        (_, Ok(elf)) => elf,
        (Some(_), Err(why)) => return Outcome::Skipped(why),
        (None, Err(why)) => return fails(why),
    };
    let program = match Object::from_bytes(&elf).and_then(|object| Program::load(&object, &request.mattr)) {
        Ok(program) => program,
        Err(error) => return fails(error.message),
    };
    let mut outcome = Outcome::Agrees;
    for function in gfxc_sim::checkable(&module) {
        let name = &module.functions[function].global.name;
        let effort = Effort { seed, useful_runs: if name == "main" { 2 } else { 1 }, most_runs: 4 };
        let mut checked = gfxc_sim::check(&module, &program, function, effort);
        if llc.is_none() {
            checked.blame_errata();
        }
        match checked.verdict {
            Verdict::Differ(what, _) => return fails(format!("@{name}: {what}")),
            Verdict::Skipped(why) if name == "main" => outcome = Outcome::Skipped(why),
            _ => {}
        }
    }
    outcome
}

fn compile(request: &Request) -> Result<Vec<u8>, String> {
    let compilation = internal::compile(request, internal::Effort { verify: true, ..Default::default() });
    let error = compilation.diagnostics.iter().find(|found| found.is_error()).map(|error| error.message.clone());
    compilation.into_bytes().ok_or(error.unwrap_or_default())
}

fn compile_with(llc: &Path, request: &Request) -> Result<Vec<u8>, String> {
    let Request { triple, cpu, mattr, opt_level, .. } = request;
    let flags =
        [format!("-mtriple={triple}"), format!("-mcpu={cpu}"), format!("-mattr={mattr}"), format!("-O{opt_level}")];
    let run = || {
        let mut command = Command::new(llc);
        command.args(flags).arg("-filetype=obj").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        child.stdin.take().map_or(Ok(()), |mut input| input.write_all(request.source.as_bytes()))?;
        child.wait_with_output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(_) => Err("llc does not compile it".into()),
        Err(error) => Err(format!("cannot run llc: {error}")),
    }
}
