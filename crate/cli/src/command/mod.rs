//! The commands, in a file each.

mod check;
mod compare;
pub mod compile;
mod damage;
mod fuzz;
mod link;
mod lint;
mod run;
mod stats;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
pub use link::default_base;

use crate::{Failed, Result, fail, files, llc_flags};

const EXAMPLES: &str = "\
Examples:
  gfxc saxpy.ll -mcpu=gfx1100 -o -
  gfxc saxpy.ll -mcpu=gfx942 -filetype=hsaco
  gfxc saxpy.hsaco
  gfxc saxpy.ll -mtriple=amdgcn-amd-amdpal --report
  gfxc stats saxpy.ll -mcpu=gfx942,gfx1100 --max-vgprs=32
  gfxc compare saxpy.ll -mcpu=gfx1201 --baseline-mcpu=gfx1100
  gfxc run saxpy.ll -mcpu=gfx1100 --launch launch.json
  gfxc check saxpy.ll -mcpu=gfx90a

Flags take one dash or two, and a value after `=` or a space. `gfxc COMMAND --help` lists a command's flags.";

/// Compiles LLVM IR for AMD GPUs, as llc does. Also assembles, and disassembles.
#[derive(Parser)]
#[command(name = "gfxc", version, propagate_version = true, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Flags,
}

// Only the command that is run has its flags defined, as defining them all is a quarter of the start-up's work.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a kernel in the simulator
    Run(run::Flags),
    /// Compare machine code with its IR
    Check(check::Flags),
    /// Find missing waits, hazards and errata in machine code
    Lint(lint::Flags),
    /// Print the figures of each function; -mcpu may be a list, or `all`
    Stats(stats::Flags),
    /// Print what differs from a baseline
    Compare(compare::Flags),
    /// Print a link to the playground
    Link(link::Flags),
    /// Print the IR in a link
    Unlink {
        /// The link, or - for standard input
        #[arg(default_value = "-")]
        url: String,
    },
    /// Print a script that completes commands, flags and processors
    Completions { shell: Shell },
    // These two are only for those who work on gfxc.
    #[command(hide = true)]
    Fuzz(fuzz::Flags),
    #[command(hide = true)]
    Damage(damage::Flags),
}

/// `words` follow the program's name.
pub fn run(mut words: Vec<OsString>) -> Result<()> {
    if words.is_empty() && std::io::stdin().is_terminal() {
        words.push("--help".into());
    }
    let definition = Program::command().no_binary_name(true).bin_name("gfxc");
    refuse_misspelt_command(&words, &definition)?;
    let words = llc_flags::respell(words, &definition);
    let program = match definition.try_get_matches_from(words).and_then(|found| Program::from_arg_matches(&found)) {
        Ok(program) => program,
        Err(help) if !help.use_stderr() => return files::write_stdout(&help.to_string()),
        Err(error) => {
            _ = error.print();
            return Err(Failed);
        }
    };
    match program.command {
        None => compile::run(program.compile),
        Some(Command::Run(flags)) => run::run(flags),
        Some(Command::Check(flags)) => check::run(flags),
        Some(Command::Lint(flags)) => lint::run(flags),
        Some(Command::Stats(flags)) => stats::run(flags),
        Some(Command::Compare(flags)) => compare::run(flags),
        Some(Command::Link(flags)) => link::link(flags),
        Some(Command::Unlink { url }) => link::unlink(url),
        Some(Command::Completions { shell }) => print_completions(shell),
        Some(Command::Fuzz(flags)) => fuzz::run(flags),
        Some(Command::Damage(flags)) => damage::run(flags),
    }
}

/// clap would take it for the name of the input.
fn refuse_misspelt_command(words: &[OsString], program: &clap::Command) -> Result<()> {
    let is_bare = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !Path::new(word).exists();
    let mut names = program.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
    if let Some(word) = words.first().and_then(|word| word.to_str()).filter(is_bare)
        && program.find_subcommand(word).is_none()
        && let Some(name) = gfxc_ir::nearest(word, &mut names)
    {
        return Err(fail(format!("there is no command or file `{word}`"), Some(&format!("did you mean `{name}`?"))));
    }
    Ok(())
}

fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "gfxc", &mut script);
    files::write(Path::new("-"), &script)
}
