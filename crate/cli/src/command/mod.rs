//! The commands, in a file each.

mod check;
mod compare;
pub mod compile;
mod completions;
mod damage;
mod fuzz;
mod help;
mod link;
mod run;
mod stats;

use std::io::IsTerminal;
use std::path::Path;

pub use link::default_base;

use crate::arguments::Arguments;
use crate::{Result, fail, files};

struct Command {
    name: &'static str,
    /// What follows the name.
    usage: &'static str,
    /// Empty for a command that is only for those who work on gfxc, which help and completions leave out.
    summary: &'static str,
    run: fn(Arguments) -> Result<()>,
}

/// With none of these as its first word, the program compiles.
const COMMANDS: &[Command] = &[
    Command { name: "run", usage: "FILE --launch FILE", summary: "run a kernel in the simulator", run: run::run },
    Command { name: "check", usage: "FILE.ll", summary: "compare machine code with its IR", run: check::run },
    Command { name: "stats", usage: "FILE.ll", summary: "print the figures of each function", run: stats::run },
    Command { name: "compare", usage: "FILE.ll", summary: "print what differs from a baseline", run: compare::run },
    Command { name: "link", usage: "FILE.ll", summary: "print a link to the playground", run: link::link },
    Command { name: "unlink", usage: "URL|-", summary: "print the IR in a link", run: link::unlink },
    Command { name: "completions", usage: "bash|zsh|fish", summary: "print shell completions", run: completions::run },
    Command { name: "fuzz", usage: "", summary: "", run: fuzz::run },
    Command { name: "damage", usage: "", summary: "", run: damage::run },
];

fn public_commands() -> impl Iterator<Item = &'static Command> {
    COMMANDS.iter().filter(|command| !command.summary.is_empty())
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let would_wait = arguments.first().is_none() && std::io::stdin().is_terminal();
    if would_wait || arguments.switch("help") || arguments.switch("h") || arguments.subcommand("help") {
        return files::write_stdout(&help::text());
    }
    if arguments.switch("version") {
        return files::write_stdout(concat!("gfxc ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    if let Some(command) = COMMANDS.iter().find(|command| arguments.subcommand(command.name)) {
        return (command.run)(arguments);
    }
    let bare_word = arguments.first().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    if let Some(word) = bare_word.filter(|word| !Path::new(word).exists())
        && let Some(name) = gfxc_ir::nearest(word, &mut public_commands().map(|command| command.name))
    {
        return Err(fail(format!("there is no command or file `{word}`"), Some(&format!("did you mean `{name}`?"))));
    }
    compile::run(arguments)
}
