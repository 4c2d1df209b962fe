//! `gfxc completions SHELL`: a script that completes commands, flags and processors.

use std::fmt::Write;

use super::help::{Flag, SECTIONS, Value};
use super::public_commands;
use crate::arguments::Arguments;
use crate::{Result, fail, files};

pub fn run(arguments: Arguments) -> Result<()> {
    let script = match arguments.finish()?.as_deref().and_then(|shell| shell.to_str()) {
        Some("bash") => bash(),
        Some("zsh") => zsh(),
        Some("fish") => fish(),
        _ => return Err(fail("`completions` needs the name of a shell".into(), Some("give bash, zsh or fish"))),
    };
    files::write_stdout(&script)
}

fn flags() -> impl Iterator<Item = Flag> {
    SECTIONS.iter().flat_map(|(_, flags)| flags.iter().copied())
}

/// With spaces between them.
fn choices(value: Value) -> Option<String> {
    match value {
        Value::OneOf(_, choices) => Some(choices.join(" ")),
        Value::Processor => {
            Some(gfxc_isa::PROCESSORS.iter().map(|processor| processor.name).collect::<Vec<_>>().join(" "))
        }
        _ => None,
    }
}

fn command_names() -> String {
    public_commands().map(|command| command.name).collect::<Vec<_>>().join(" ")
}

fn bash() -> String {
    let mut cases = String::new();
    for (name, choices) in flags().filter_map(|(name, value, _)| Some((name, choices(value)?))) {
        _ = writeln!(cases, "    {name} | -{name}) words='{choices}' ;;");
    }
    let (names, commands) = (flags().map(|flag| flag.0).collect::<Vec<_>>().join(" "), command_names());
    format!(
        r#"_gfxc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} words=
  # Bash makes a word of the `=` in `-mcpu=gfx`.
  [[ $word == = ]] && word=
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD-2]}}
  case $before in
{cases}    *) [[ $word == -* ]] && words='{names}' ;;
  esac
  COMPREPLY=()
  if [[ -z $words ]]; then
    [[ $COMP_CWORD == 1 ]] || return 0
    words='{commands}'
    while IFS= read -r before; do COMPREPLY+=("$before"); done < <(compgen -f -- "$word")
  fi
  COMPREPLY+=($(compgen -W "$words" -- "$word"))
}}
complete -o default -o filenames -F _gfxc gfxc
"#
    )
}

fn zsh() -> String {
    let mut out = "#compdef gfxc\n\n_arguments \\\n".to_owned();
    for (name, value, meaning) in flags() {
        let (equals, action) = match (value, choices(value)) {
            (Value::None, _) => ("", String::new()),
            (Value::File, _) => ("", ":file:_files".into()),
            (_, Some(choices)) => ("=", format!(":value:({choices})")),
            (_, None) => ("=", ":value: ".into()),
        };
        _ = writeln!(out, "  '{name}{equals}[{meaning}]{action}' \\");
    }
    let commands = command_names();
    out + &format!(
        "  '1: :{{_alternative \"commands:command:({commands})\" files:file:_files}}' \\\n  '*:file:_files'\n"
    )
}

fn fish() -> String {
    let mut out = String::new();
    for command in public_commands() {
        _ = writeln!(out, "complete -c gfxc -n __fish_use_subcommand -a {} -d '{}'", command.name, command.summary);
    }
    for (name, value, meaning) in flags() {
        let style = if name.starts_with("--") { "-l" } else { "-o" };
        let takes = match (value, choices(value)) {
            (Value::None, _) => String::new(),
            (Value::File, _) => " -r".into(),
            (_, choices) => format!(" -x -a '{}'", choices.unwrap_or_default()),
        };
        _ = writeln!(out, "complete -c gfxc {style} {}{takes} -d '{meaning}'", name.trim_start_matches('-'));
    }
    out
}
