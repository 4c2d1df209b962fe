//! `gfxc fuzz`, for those who work on gfxc: checks random programs, and shrinks the ones that fail.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use gfxc_driver::{FileType, Request, internal};
use gfxc_object::Object;
use gfxc_sim::{Abilities, Effort, EntryKind, Program, RandomProgram, Verdict};

use crate::arguments::Arguments;
use crate::{Failed, Result, fail, files};

const USAGE: &str =
    "gfxc fuzz [--seed N] [--count N] [--seconds N] [--only TEXT] [--llc PROGRAM] [--out FOLDER] [--print]";

const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";
const MESA: &str = "amdgcn-mesa-mesa3d";
const NO_OS: &str = "amdgcn--";
const WAVE64: &str = "+wavefrontsize64";

/// A program's seed picks its row.
const TARGETS: [(&str, &str, &str, EntryKind); 23] = [
    (HSA, "gfx700", "", EntryKind::Kernel),
    (HSA, "gfx803", "", EntryKind::Kernel),
    (HSA, "gfx900", "", EntryKind::Kernel),
    (HSA, "gfx908", "", EntryKind::Kernel),
    (HSA, "gfx90a", "", EntryKind::Kernel),
    (HSA, "gfx942", "", EntryKind::Kernel),
    (HSA, "gfx950", "", EntryKind::Kernel),
    (HSA, "gfx1010", "", EntryKind::Kernel),
    (HSA, "gfx1030", "", EntryKind::Kernel),
    (HSA, "gfx1030", WAVE64, EntryKind::Kernel),
    (HSA, "gfx1100", "", EntryKind::Kernel),
    (HSA, "gfx1100", WAVE64, EntryKind::Kernel),
    (HSA, "gfx1151", "", EntryKind::Kernel),
    (HSA, "gfx1201", "", EntryKind::Kernel),
    (HSA, "gfx1201", WAVE64, EntryKind::Kernel),
    (NO_OS, "gfx600", "", EntryKind::Kernel),
    (NO_OS, "gfx802", "", EntryKind::Kernel),
    (MESA, "gfx900", "", EntryKind::Kernel),
    (MESA, "gfx803", "", EntryKind::Shader),
    (MESA, "gfx1010", WAVE64, EntryKind::Shader),
    (PAL, "gfx1030", "", EntryKind::Shader),
    (PAL, "gfx1100", "", EntryKind::Shader),
    (PAL, "gfx1201", "", EntryKind::Shader),
];

/// After this many failures of one kind, more of them are counted but not shrunk.
const SHRUNK_PER_KIND: usize = 2;

const PATIENCE: Duration = Duration::from_secs(20);

struct Fuzzer {
    /// Compiles with this llc rather than with gfxc, to test the judges.
    llc: Option<PathBuf>,
    folder: PathBuf,
    counts: BTreeMap<String, usize>,
    watchdog: Sender<(PathBuf, String)>,
}

enum Outcome {
    Agrees,
    Skipped(String),
    /// A summary that stays the same while the program shrinks, and the whole message.
    Fails(String, String),
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let mut number = |flag| match arguments.text(flag)?.map(|text| text.parse::<u64>()) {
        Some(Err(_)) => Err(fail(format!("`--{flag}` needs a number"), Some(USAGE))),
        parsed => Ok(parsed.and_then(std::result::Result::ok)),
    };
    let (first, count, seconds) = (number("seed")?.unwrap_or(0), number("count")?, number("seconds")?);
    let (only, only_print) = (arguments.text("only")?.unwrap_or_default(), arguments.switch("print"));
    let (llc, folder) = (arguments.path("llc")?, arguments.path("out")?.unwrap_or_else(std::env::temp_dir));
    let targets: Vec<_> =
        TARGETS.iter().filter(|(triple, cpu, mattr, _)| format!("{triple} {cpu} {mattr}").contains(&only)).collect();
    if arguments.finish()?.is_some() || targets.is_empty() {
        return Err(fail("`fuzz` takes no input, and `--only` must be part of a target".into(), Some(USAGE)));
    }
    // A panic in the compiler is a finding like any other.
    std::panic::set_hook(Box::new(|panic| PANIC.set(panic.to_string())));

    let (mut fuzzer, start) =
        (Fuzzer { llc, folder, counts: BTreeMap::new(), watchdog: start_watchdog() }, Instant::now());
    let count = count.unwrap_or(if seconds.is_some() { u64::MAX } else { 1000 });
    let mut failures = 0;
    for seed in (first..first.saturating_add(count))
        .take_while(|_| seconds.is_none_or(|limit| start.elapsed().as_secs() < limit))
    {
        let &(triple, cpu, mattr, entry) = targets[seed as usize % targets.len()];
        let mut request = Request::default();
        (request.triple, request.cpu, request.mattr) = (triple.into(), cpu.into(), mattr.into());
        request.file_type = FileType::Obj;
        request.opt_level = if seed % 10 == 9 { 0 } else { 2 };
        let wave_size = if cpu.len() == "gfx1000".len() && mattr.is_empty() { 32 } else { 64 };
        let program = RandomProgram::new(
            seed,
            Abilities {
                entry,
                wave_size,
                flat_pointers: triple == HSA,
                dpp: !["gfx6", "gfx7"].iter().any(|old| cpu.starts_with(old)),
            },
        );
        if only_print {
            files::write_stdout(&with_run_line(&request, &program.to_string()))?;
        } else {
            failures += usize::from(fuzzer.test(seed, &program, &request)?);
        }
    }
    fuzzer.counts.iter().try_for_each(|(what, count)| files::write_stdout(&format!("{count:7} {what}\n")))?;
    if failures > 0 { Err(Failed) } else { Ok(()) }
}

thread_local! {
    static PANIC: std::cell::Cell<String> = const { std::cell::Cell::new(String::new()) };
}

/// Is told of each program before it is judged. If the next one is long in coming, it saves this one and gives up.
fn start_watchdog() -> Sender<(PathBuf, String)> {
    let (sender, receiver) = mpsc::channel::<(PathBuf, String)>();
    std::thread::spawn(move || {
        let mut latest = None;
        loop {
            match (receiver.recv_timeout(PATIENCE), latest) {
                (Ok(next), _) => latest = Some(next),
                (Err(RecvTimeoutError::Timeout), Some((path, text))) => {
                    _ = files::write(&path, text.as_bytes());
                    _ = files::write_stdout(&format!("{}: no answer in {} s\n", path.display(), PATIENCE.as_secs()));
                    std::process::exit(1);
                }
                (Err(_), _) => return,
            }
        }
    });
    sender
}

fn with_run_line(request: &Request, text: &str) -> String {
    let Request { triple, cpu, mattr, opt_level, .. } = request;
    let features = if mattr.is_empty() { String::new() } else { format!(" -mattr={mattr}") };
    format!("; RUN: llc -mtriple={triple} -mcpu={cpu}{features} -O{opt_level}\n{text}")
}

/// A message without its places, names and numbers.
fn kind_of(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let last = if line.contains("the IR gives") {
        "a wrong value"
    } else {
        line.rsplit(": ").find(|part| part.len() > 20).unwrap_or(line)
    };
    let words: Vec<_> = last.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit())).take(12).collect();
    words.join(" ")
}

impl Fuzzer {
    /// Whether the program fails.
    fn test(&mut self, seed: u64, program: &RandomProgram, request: &Request) -> Result<bool> {
        let outcome = self.judge(seed, &program.to_string(), request);
        let label = match &outcome {
            Outcome::Agrees => "agree".into(),
            Outcome::Skipped(why) => format!("skipped: {}", kind_of(why)),
            Outcome::Fails(kind, _) => format!("FAILED: {kind}"),
        };
        let count = *self.counts.entry(label).and_modify(|count| *count += 1).or_insert(1);
        let Outcome::Fails(kind, mut message) = outcome else { return Ok(false) };
        if count <= SHRUNK_PER_KIND || (kind == "a wrong value" && count <= 10 * SHRUNK_PER_KIND) {
            let small = program.shrink(&mut |text| match self.judge(seed, text, request) {
                Outcome::Fails(other, said) if other == kind => {
                    message = said;
                    true
                }
                _ => false,
            });
            let (path, message) = (self.folder.join(format!("fuzz-{seed}.ll")), message.replace('\n', " "));
            files::write(&path, with_run_line(request, &format!("; {message}\n{small}")).as_bytes())?;
            files::write_stdout(&format!("{} ({} {}): {message}\n", path.display(), request.cpu, request.mattr))?;
        }
        Ok(true)
    }

    fn judge(&self, seed: u64, text: &str, request: &Request) -> Outcome {
        let mut request = request.clone();
        request.source = text.into();
        _ = self.watchdog.send((self.folder.join(format!("fuzz-{seed}-endless.ll")), with_run_line(&request, text)));
        let attempt = std::panic::catch_unwind(|| self.compile_and_check(seed, &request));
        attempt.unwrap_or_else(|_| {
            let message = PANIC.take().lines().take(2).collect::<Vec<_>>().join(" ");
            Outcome::Fails(format!("{} {}", message.split(": ").next().unwrap_or_default(), kind_of(&message)), message)
        })
    }

    fn compile_and_check(&self, seed: u64, request: &Request) -> Outcome {
        let fails = |message: String| Outcome::Fails(kind_of(&message), message);
        let mut found = Vec::new();
        let Some(module) = internal::read(&request.source, &mut found) else {
            return fails(format!("the program is not valid: {}", found.first().map_or("", |first| &first.message)));
        };
        let elf =
            match (&self.llc, self.llc.as_ref().map_or_else(|| compile(request), |llc| compile_with(llc, request))) {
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
            match gfxc_sim::check(&module, &program, function, effort) {
                Verdict::Differ(what, _) => return fails(format!("@{name}: {what}")),
                Verdict::Skipped(why) if name == "main" => outcome = Outcome::Skipped(why),
                _ => {}
            }
        }
        outcome
    }
}

fn compile(request: &Request) -> std::result::Result<Vec<u8>, String> {
    let mut request = request.clone();
    request.file_type = gfxc_driver::FileType::Obj;
    let compilation = internal::compile(&request, internal::Effort { verify: true, ..Default::default() });
    let error = compilation.diagnostics.iter().find(|found| found.is_error()).map(|error| error.message.clone());
    compilation.into_bytes().ok_or(error.unwrap_or_default())
}

fn compile_with(llc: &PathBuf, request: &Request) -> std::result::Result<Vec<u8>, String> {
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
