//! `gfxc fuzz`, for those who work on gfxc: checks random programs, and shrinks the ones that fail.

mod judge;
mod targets;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use gfxc_driver::{FileType, Request};
use gfxc_sim::{Abilities, RandomProgram};

use self::judge::{Outcome, judge, kind_of};
use self::targets::{HSA, TARGETS, WAVE64};
use crate::{Failed, Result, fail, files};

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

#[derive(clap::Args)]
pub struct Flags {
    /// The first program's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to check
    #[arg(long)]
    count: Option<u64>,
    /// How long to go on
    #[arg(long)]
    seconds: Option<u64>,
    /// Only the targets that hold this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Compile with this llc rather than with gfxc
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// Where to save the programs that fail
    #[arg(long, value_name = "FOLDER", default_value_os_t = std::env::temp_dir())]
    out: PathBuf,
    /// Only print the programs
    #[arg(long)]
    print: bool,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { seed: first, count, seconds, only, llc, out: folder, print: only_print } = flags;
    let targets: Vec<_> =
        TARGETS.iter().filter(|(triple, cpu, mattr, _)| format!("{triple} {cpu} {mattr}").contains(&only)).collect();
    if targets.is_empty() {
        return Err(fail("`--only` must be part of a target".into(), None));
    }
    // Found out now, and not after hours of searching.
    std::fs::create_dir_all(&folder)
        .map_err(|error| fail(format!("cannot make the folder `{}`: {error}", folder.display()), None))?;
    judge::silence_panics();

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
        let wave_size = if cpu.starts_with("gfx1") && mattr != WAVE64 { 32 } else { 64 };
        let program = RandomProgram::new(
            seed,
            Abilities {
                entry,
                wave_size,
                flat_pointers: triple == HSA,
                dpp: !["gfx6", "gfx7"].iter().any(|old| cpu.starts_with(old)),
                many_vgprs: cpu.starts_with("gfx125"),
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
        judge(seed, &request, self.llc.as_deref())
    }
}
