//! Flags as llc takes them: with one dash or two, and with a value after `=` or a space.
//!
//! A command takes the flags that it knows, and then [`Arguments::finish`] deals with the rest.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxc_driver::Severity;

use crate::{Result, fail, say};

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

pub struct Arguments {
    words: Vec<OsString>,
    /// The flags that were asked for, to suggest in place of a misspelt one.
    known: Vec<&'static str>,
}

/// A flag's name, and its value if that follows `=`.
fn split_flag(word: &OsString) -> Option<(&str, Option<&str>)> {
    // Word processors and chats turn hyphens into dashes.
    let flag = word.to_str()?.strip_prefix(['-', '\u{2013}', '\u{2014}']).filter(|flag| !flag.is_empty())?;
    let flag = flag.strip_prefix('-').unwrap_or(flag);
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

impl Arguments {
    pub fn new(words: impl Iterator<Item = OsString>) -> Arguments {
        Arguments { words: words.collect(), known: Vec::new() }
    }

    /// The first word that is left, unless it is no text.
    pub fn first(&self) -> Option<&str> {
        self.words.first().map(|word| word.to_str().unwrap_or_default())
    }

    /// Takes the first word if it is `name`.
    pub fn subcommand(&mut self, name: &str) -> bool {
        let is_there = self.words.first().is_some_and(|word| word == name);
        self.words.drain(..usize::from(is_there));
        is_there
    }

    /// Takes a flag that is on or off. As in llc, it may end in `=1`, `=true`, `=0` or `=false`, and the last use wins.
    pub fn switch(&mut self, name: &'static str) -> bool {
        self.known.push(name);
        let mut is_on = false;
        self.words.retain(|word| {
            match split_flag(word).filter(|&(flag, _)| flag == name) {
                Some((_, None | Some("1" | "true"))) => is_on = true,
                Some((_, Some("0" | "false"))) => is_on = false,
                _ => return true,
            }
            false
        });
        is_on
    }

    /// Takes `-O2`, `-O=2` and `-O 2`, and gives the last level.
    pub fn level(&mut self) -> Result<Option<String>> {
        for word in &mut self.words {
            if let Some((name, None)) = split_flag(word)
                && let Some(level) = name.strip_prefix('O').filter(|level| level.len() == 1)
            {
                *word = format!("-O={level}").into();
            }
        }
        self.text("O")
    }

    /// Takes every use of a flag that has a value.
    pub fn values(&mut self, name: &'static str) -> Result<Vec<OsString>> {
        self.known.push(name);
        let mut values = Vec::new();
        let mut words = std::mem::take(&mut self.words).into_iter();
        while let Some(word) = words.next() {
            match split_flag(&word).filter(|&(flag, _)| flag == name) {
                Some((_, Some(value))) => values.push(value.into()),
                Some(_) => values.push(words.next().ok_or_else(|| fail(format!("`-{name}` needs a value"), None))?),
                None => self.words.push(word),
            }
        }
        Ok(values)
    }

    /// The last value given for a flag.
    pub fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        Ok(self.values(name)?.pop().map(|value| value.to_string_lossy().into_owned()))
    }

    pub fn path(&mut self, name: &'static str) -> Result<Option<PathBuf>> {
        Ok(self.values(name)?.pop().map(PathBuf::from))
    }

    /// The one word that is no flag, if there is one. Fails on any flag that neither we nor llc know.
    pub fn finish(self) -> Result<Option<PathBuf>> {
        let mut operand: Option<PathBuf> = None;
        let mut words = self.words.iter().peekable();
        while let Some(word) = words.next() {
            match (split_flag(word), &operand) {
                (Some((name, value)), _) if HARMLESS_WITH_VALUE.contains(&name) => {
                    _ = words.next_if(|_| value.is_none())
                }
                (None, None) => operand = Some(word.into()),
                (None, Some(first)) => {
                    let message = format!("there are two inputs, `{}` and `{}`", first.display(), word.display());
                    return Err(fail(message, Some("give one at a time, and name the output with `-o`")));
                }
                (Some((name, value)), _) => {
                    self.other_flag(name)?;
                    // We cannot know whether such a flag has a value, but a bare word that is no file must be one.
                    let is_value = |next: &&OsString| {
                        let is_bare =
                            next.to_str().is_some_and(|text| !text.starts_with('-') && !text.contains(['.', '/']));
                        value.is_none() && is_bare && !Path::new(next).exists()
                    };
                    words.next_if(is_value);
                }
            }
        }
        Ok(operand)
    }

    fn other_flag(&self, name: &str) -> Result<()> {
        if self.known.contains(&name) {
            return Err(fail(format!("`-{name}` is either on or off"), Some("give it alone, or with `=0` or `=1`")));
        }
        if HARMLESS.split(' ').any(|harmless| harmless == name) {
            return Ok(());
        }
        if UNSUPPORTED.split(' ').any(|prefix| name.starts_with(prefix)) {
            say(Severity::Warning, format!("`-{name}` is ignored, so the code may differ from llc's"), None);
            return Ok(());
        }
        let help = match gfxc_ir::nearest(name, &mut self.known.iter().copied()) {
            Some(known) => format!("did you mean `-{known}`?"),
            None => "`gfxc --help` lists the flags".into(),
        };
        Err(fail(format!("there is no flag `-{name}`"), Some(&help)))
    }
}
