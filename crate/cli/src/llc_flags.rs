//! Respells llc's flags as clap takes them, and drops those that only llc has, unless an llc is to get them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Command;
use gfxc_driver::Severity;

use crate::say;

/// llc's flags that have no effect on what it emits, or that ask for what we do anyway.
const HARMLESS: &str = "verify-each verify-regalloc verify-coalescing verify-misched verify-dom-info \
    verify-loop-info verify-machine-dom-info verify-region-info verify-scev asm-verbose disable-verify global-isel \
    new-reg-bank-select fast-isel enable-new-pm opaque-pointers stats time-passes color compile-twice \
    discard-value-names amdgpu-enable-delay-alu";

/// The same, for those that have a value, which may follow a space.
const HARMLESS_WITH_VALUE: [&str; 4] = ["global-isel-abort", "fast-isel-abort", "relocation-model", "x"];

/// The names of llc's flags that can change what it emits start with one of these.
const UNSUPPORTED: &str = "amdgpu- amdhsa- enable- disable- denormal-fp fp-contract misched regalloc sgpr-regalloc \
    vgpr-regalloc wwm-regalloc stop- start- run-pass passes print- debug frame-pointer function-sections data-sections \
    code-model tailcallopt pass-remarks stress- join- combiner- machine- structurizecfg- simplifycfg- show-mc- \
    asm-show- addrsig align- basic-block- dwarf emit- emulated-tls exception-model experimental- float-abi force- \
    greedy- no- post-RA- pre-RA- simplify-mir split- stack- tail- trap-unreachable unique- use-";

/// `words` follow the program's name. llc takes one dash or two, `=0` and `=1` after a switch, and a value that starts
/// with a dash after a space.
pub fn respell(words: Vec<OsString>, program: &Command) -> Vec<OsString> {
    let mut subcommand = words.first().and_then(|word| program.find_subcommand(word)).cloned();
    subcommand.iter_mut().for_each(Command::build);
    let command = subcommand.as_ref().unwrap_or(program);
    let has_llc = words.iter().any(|word| split_flag(word).is_some_and(|(name, _)| name == "llc"));
    let (mut respelt, mut words) = (Vec::new(), words.into_iter().peekable());
    while let Some(word) = words.next() {
        let Some((name, value)) = split_flag(&word) else {
            respelt.push(word);
            continue;
        };
        let flag = if name.len() == 1 { format!("-{name}") } else { format!("--{name}") };
        match (takes_value(command, name), value) {
            (Some(true), None) => respelt.push(joined(&flag, words.next().as_deref())),
            (Some(false), Some("1" | "true")) => respelt.push(flag.into()),
            (Some(false), Some("0" | "false")) => respelt.retain(|earlier| *earlier != *flag),
            (None, _) if has_llc && !["help", "h"].contains(&name) => {
                let value = words.next_if(|next| value.is_none() && is_bare_value(next));
                respelt.extend([&word].into_iter().chain(&value).map(|word| joined("--llc-flag", Some(word))));
            }
            (None, _) if HARMLESS_WITH_VALUE.contains(&name) => _ = words.next_if(|_| value.is_none()),
            (None, _) if HARMLESS.split(' ').any(|harmless| harmless == name) => {
                words.next_if(|next| value.is_none() && is_bare_value(next));
            }
            (None, _) if UNSUPPORTED.split(' ').any(|prefix| name.starts_with(prefix)) => {
                say(Severity::Warning, format!("`-{name}` is ignored, so the code may differ from llc's"), None);
                words.next_if(|next| value.is_none() && is_bare_value(next));
            }
            _ => respelt.push(joined(&flag, value.map(OsStr::new))),
        }
    }
    respelt
}

/// A flag's name, and its value if that is in the same word.
fn split_flag(word: &OsStr) -> Option<(&str, Option<&str>)> {
    // Word processors and chats turn hyphens into dashes.
    let flag = word.to_str()?.strip_prefix(['-', '\u{2013}', '\u{2014}']).filter(|flag| !flag.is_empty())?;
    let flag = flag.strip_prefix('-').unwrap_or(flag);
    Some(match (flag.split_once('='), flag.strip_prefix('O')) {
        (Some((name, value)), _) => (name, Some(value)),
        (None, Some(level)) if level.len() == 1 => ("O", Some(level)),
        _ => (flag, None),
    })
}

/// `None` if the command has no such flag.
fn takes_value(command: &Command, name: &str) -> Option<bool> {
    let mut flags = command.get_arguments();
    let flag = flags.find(|flag| flag.get_long() == Some(name) || name.chars().eq(flag.get_short()))?;
    Some(flag.get_action().takes_values())
}

fn joined(flag: &str, value: Option<&OsStr>) -> OsString {
    [OsStr::new(flag)].into_iter().chain(value).collect::<Vec<_>>().join(OsStr::new("="))
}

/// We cannot know whether a flag of llc's has a value, but a bare word that is no file must be one.
fn is_bare_value(word: &OsStr) -> bool {
    word.to_str().is_some_and(|text| !text.starts_with('-') && !text.contains(['.', '/'])) && !Path::new(word).exists()
}
